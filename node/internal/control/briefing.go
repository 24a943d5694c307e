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

// Briefing is the part of the orders that changes only during a pause. A plan can
// be many megabytes and goes to every node, so it is encoded once, and deflated.
type Briefing struct {
	Plan *plan.Plan

	once    sync.Once
	encoded []byte
	err     error
}

// MarshalJSON implements json.Marshaler.
func (b *Briefing) MarshalJSON() ([]byte, error) {
	b.once.Do(func() {
		var deflated bytes.Buffer
		w, _ := flate.NewWriter(&deflated, flate.BestSpeed) // the level is valid
		if b.err = errors.Join(json.NewEncoder(w).Encode(b.Plan), w.Close()); b.err == nil {
			b.encoded, b.err = json.Marshal(deflated.Bytes())
		}
	})
	return b.encoded, b.err
}

// UnmarshalJSON implements json.Unmarshaler.
func (b *Briefing) UnmarshalJSON(encoded []byte) error {
	var deflated []byte
	if err := json.Unmarshal(encoded, &deflated); err != nil {
		return err
	}
	if err := json.NewDecoder(io.LimitReader(flate.NewReader(bytes.NewReader(deflated)), maxMessage)).Decode(&b.Plan); err != nil {
		return err
	}
	return planner.Verify(b.Plan)
}
