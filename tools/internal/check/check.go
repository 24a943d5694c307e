// Package check judges a run by its recording.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/tools/internal/memmap"
	"github.com/vsm/vsm/tools/internal/recording"
	"github.com/vsm/vsm/tools/internal/stimulus"
)

// Check is what must hold at every time with Start <= t < End. It has limits, a target,
// an expression or a reference.
type Check struct {
	Name, Place string
	Start, End  time.Duration // an End of 0 takes in the run's horizon
	// Lenient lets it judge samples that were computed from substituted inputs, and a map's stale ones.
	Lenient bool

	Signal           string // a model, a signal or an element
	Min, Max, Target *Number
	Within           time.Duration // that the signal may take to settle on the target
	Tolerance        *recording.Tolerance

	Expression string

	Reference     stimulus.File // or a recording, by its extension
	Column        string
	Interpolation string // "" compares at the table's own times
}

// Result is a check's verdict.
type Result struct {
	Name   string `json:"name"`
	Passed bool   `json:"passed"`
	// Message has, for a failure, the time, the value and the limit.
	Message string         `json:"message"`
	Time    *time.Duration `json:"time_ns,omitempty"` // of the failure
	Place   string         `json:"place"`
}

// Title returns its name, or else what it looks at.
func (c *Check) Title() string { return cmp.Or(c.Name, c.Expression, c.Signal, c.Reference.Path) }

// AgainstRecording reports whether its reference is a recording.
func (c *Check) AgainstRecording() bool {
	return strings.EqualFold(filepath.Ext(c.Reference.Path), ".mcap")
}

// rule is what is particular to one kind of check.
type rule interface {
	// judge looks at a span of time in which no signal of the check changes.
	judge(held *recording.Cursor, span recording.Window) *failure
	// conclude is called if no span has failed. It returns a failure, or what to say of the pass.
	conclude(window recording.Window) (string, *failure)
}

type failure struct {
	time time.Duration
	text string
}

func failAt(t time.Duration, subject any, format string, args ...any) *failure {
	return &failure{t, fmt.Sprintf("%s at %s %s", subject, recording.Seconds(t), fmt.Sprintf(format, args...))}
}

// trial is a check under way.
type trial struct {
	*Check
	rule   rule
	parts  []recording.Part
	guards map[*recording.Model]recording.Part // of maps that say when their equipment is silent
	window recording.Window
	judged time.Duration // up to where
	failed *failure
}

// prepare finds a check's signals, and reads what it refers to.
func (c *Check) prepare(catalog recording.Catalog, reopen func() (*recording.Reader, error)) (t *trial, err error) {
	t = &trial{Check: c}
	if c.Signal != "" {
		if t.parts, err = catalog.Resolve(c.Signal); err != nil {
			return t, err
		}
	}
	switch {
	case c.Expression != "":
		t.rule, t.parts, err = compile(c.Expression, catalog)
	case c.AgainstRecording():
		t.rule, t.parts, err = newGolden(c, catalog, t.parts, reopen)
	case c.Reference.Path != "":
		t.rule, err = newTabled(c, t.parts)
	case c.Target != nil:
		t.rule = &settling{Check: c, parts: t.parts, since: c.Start}
	default:
		t.rule = &limits{Check: c, parts: t.parts, least: math.Inf(1), most: math.Inf(-1)}
	}
	if err == nil && len(t.parts) == 0 {
		err = errors.New("it looks at no signal")
	}
	t.guards = map[*recording.Model]recording.Part{}
	for _, part := range t.parts {
		if guard, found := catalog.Lookup(part.Model.Name + "." + memmap.StaleName); found && part != guard {
			t.guards[part.Model] = guard
		}
	}
	return t, err
}

// Vet finds what is wrong with some checks before a run, and returns the models that they
// look at. The signals of a model that is awaited cannot be known yet.
func Vet(checks []*Check, p *plan.Plan, awaited []string) (models []string, err error) {
	const faultsShown = 20
	catalog, seen := recording.CatalogOf(p), map[string]bool{}
	var faults []error
	for _, c := range checks {
		t, fault := c.prepare(catalog, nil)
		for _, part := range t.parts {
			seen[part.Model.Name] = true
		}
		if fault != nil && slices.ContainsFunc(awaited, func(name string) bool { return strings.Contains(c.Signal+c.Expression, name) }) {
			for _, m := range catalog {
				seen[m.Name] = true
			}
			for _, name := range awaited {
				seen[name] = true
			}
		} else if fault != nil && len(faults) == faultsShown {
			faults = append(faults, errors.New("and more"))
			break
		} else if fault != nil {
			faults = append(faults, fmt.Errorf("%s: check %.255q: %w", c.Place, c.Title(), fault))
		}
	}
	return slices.Sorted(maps.Keys(seen)), errors.Join(faults...)
}

// Judge holds checks against the recording of a run that was to reach some horizon.
func Judge(checks []*Check, open func() (*recording.Reader, error), horizon time.Duration) ([]Result, error) {
	r, err := open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	var trials []*trial
	var parts []recording.Part
	for _, c := range checks {
		t, err := c.prepare(r.Models, open)
		if err != nil {
			t.failed = &failure{c.Start, "data is missing: " + err.Error()}
		}
		t.window, t.judged = recording.Window{From: c.Start, To: min(cmp.Or(c.End, recording.Never), horizon+1)}, c.Start
		trials, parts = append(trials, t), append(parts, t.parts...)
	}
	if err := hear(trials, r, parts); err != nil {
		return nil, err
	}
	var results []Result
	for _, t := range trials {
		results = append(results, t.verdict(horizon))
	}
	return results, nil
}

// hear goes through the recording once for all trials.
func hear(trials []*trial, r *recording.Reader, parts []recording.Part) error {
	cursor, err := r.Cursor(parts, 0)
	for err == nil {
		now, open := cursor.Upcoming(), false
		for _, t := range trials {
			open = t.advance(cursor, now) || open
		}
		if !open {
			break
		}
		err = cursor.Advance(now)
	}
	return err
}

// advance judges up to some time, and reports whether more remains.
func (t *trial) advance(held *recording.Cursor, to time.Duration) (open bool) {
	if span := (recording.Window{From: t.judged, To: min(to, t.window.To)}); t.failed == nil && span.From < span.To {
		missing := t.inspect(held, span)
		if missing != nil {
			span.To = missing.time
		}
		if t.judged = span.To; span.From < span.To {
			t.failed = t.rule.judge(held, span)
		}
		t.failed = cmp.Or(t.failed, missing)
	}
	return t.failed == nil && t.judged < t.window.To
}

// inspect returns the first time in a span at which the data is not fit to be judged.
func (t *trial) inspect(held *recording.Cursor, span recording.Window) (first *failure) {
	for _, part := range t.parts {
		s := held.Held(part.Model)
		switch guard, guarded := t.guards[part.Model]; {
		case !s.Covers(span.From):
			return failAt(span.From, part, "is missing: there is no sample for that time")
		case s.Marks&plan.Substituted != 0 && !t.Lenient:
			return failAt(span.From, part, "is stale: it was computed from an input whose writer was late or absent (allow_stale = true accepts that)")
		case guarded && guard.Value(s, 0).Float() != 0 && !t.Lenient:
			return failAt(span.From, part, "is stale: %s is true, as it is before the equipment's first frame and when its frames stop (a later start avoids the one, and allow_stale = true accepts both)", guard)
		case s.Until < span.To && (first == nil || s.Until < first.time):
			first = failAt(s.Until, part, "is missing or stale: its last sample ends there")
		}
		for i := range part.Count {
			if math.IsNaN(part.Value(s, i).Float()) {
				return failAt(span.From, part.Element(i), "is NaN")
			}
		}
	}
	return first
}

func (t *trial) verdict(horizon time.Duration) Result {
	result := Result{Name: t.Title(), Place: t.Place}
	if needed := max(t.Start+t.Within, t.End-1); t.failed == nil && needed > horizon {
		t.failed = &failure{horizon, fmt.Sprintf("data is missing: the run ended at %s, and the check reaches to %s", recording.Seconds(horizon), recording.Seconds(max(needed, t.End)))}
	}
	if t.failed == nil {
		result.Message, t.failed = t.rule.conclude(t.window)
	}
	if result.Passed = t.failed == nil; !result.Passed {
		result.Message, result.Time = t.failed.text, &t.failed.time
	}
	return result
}

// reading words an element's value.
func reading(part recording.Part, value recording.Value) string {
	return strings.TrimSpace(value.String() + " " + part.Declared().Unit)
}
