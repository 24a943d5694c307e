package control

import (
	"bytes"
	"compress/flate"
	"encoding/json"
	"errors"
	"io"
	"sync"

	"github.com/vsm/vsm/node/internal/planner"
	"github.com/vsm/vsm/node/plan"
)

// mostWithoutExcerpts is the number of models up to which each is given the whole plan to read.
const mostWithoutExcerpts = 32

// Briefing is the part of the orders that changes only during a pause. A plan can
// be many megabytes and goes to every node, so it is encoded once, and deflated.
type Briefing struct {
	Plan *plan.Plan // for a model, perhaps only its planner.Excerpt

	deflating sync.Once
	deflated  []byte
	err       error

	// An excerpt comes with the whole plan, which stays deflated until it is asked for.
	enclosure []byte
	inflating sync.Once
	whole     *plan.Plan
}

// For returns the briefing for a model that takes an excerpt. If each of many
// models read the whole plan, a start would take the square of their time and memory.
func (b *Briefing) For(model int) *Briefing {
	if len(b.Plan.Models) <= mostWithoutExcerpts || model < 0 || b.deflate() != nil {
		return b
	}
	return &Briefing{Plan: planner.Excerpt(b.Plan, model), enclosure: b.deflated}
}

// Whole returns the plan with nothing left out, or nil if that is damaged.
func (b *Briefing) Whole() *plan.Plan {
	if b.enclosure == nil {
		return b.Plan
	}
	b.inflating.Do(func() {
		if p, err := inflate(b.enclosure); err == nil {
			b.whole = p
		}
	})
	return b.whole
}

var deflaters = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

func (b *Briefing) deflate() error {
	b.deflating.Do(func() {
		var deflated bytes.Buffer
		w := deflaters.Get().(*flate.Writer)
		defer deflaters.Put(w)
		w.Reset(&deflated)
		b.err = errors.Join(json.NewEncoder(w).Encode(b.Plan), w.Close())
		b.deflated = deflated.Bytes()
	})
	return b.err
}

func inflate(deflated []byte) (p *plan.Plan, err error) {
	if err = json.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(deflated)), maxMessage)).Decode(&p); err != nil {
		return nil, err
	}
	return p, planner.Verify(p)
}

// MarshalJSON implements json.Marshaler.
func (b *Briefing) MarshalJSON() ([]byte, error) {
	if err := b.deflate(); err != nil {
		return nil, err
	}
	return json.Marshal(b.deflated)
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Briefing) UnmarshalJSON(encoded []byte) (err error) {
	var deflated []byte
	if err = json.Unmarshal(encoded, &deflated); err == nil {
		b.Plan, err = inflate(deflated)
	}
	return err
}
