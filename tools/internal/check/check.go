// Package check judges a run by its recording.
package check

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/tools/internal/recording"
	"github.com/vsm/vsm/tools/internal/stimulus"
)

const faultsShown = 20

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

// Vet finds what is wrong with some checks before a run, and returns the models that they
// look at. The signals of a model that is awaited cannot be known yet.
func Vet(checks []*Check, p *plan.Plan, awaited []string) (models []string, err error) {
	catalog, seen := recording.CatalogOf(p), map[string]bool{}
	excused := func(c *Check) bool {
		return slices.ContainsFunc(awaited, func(name string) bool { return strings.Contains(c.Signal+c.Expression, name) })
	}
	var trials []*trial
	for i, wrong := 0, 0; i < len(checks) && wrong <= faultsShown; i++ {
		if trials = append(trials, checks[i].prepare(catalog, nil)); trials[i].fault != nil && !excused(checks[i]) {
			wrong++
		}
	}
	loadTables(trials)
	var faults []error
	for _, t := range trials {
		for _, part := range t.parts {
			seen[part.Model.Name] = true
		}
		if t.fault != nil && excused(t.Check) {
			for _, m := range catalog {
				seen[m.Name] = true
			}
			for _, name := range awaited {
				seen[name] = true
			}
		} else if t.fault != nil {
			faults = append(faults, fmt.Errorf("%s: check %.255q: %.2000v", t.Place, t.Title(), t.fault))
		}
	}
	if len(faults) > faultsShown {
		faults = append(faults[:faultsShown], errors.New("and more"))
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
	for _, c := range checks {
		trials = append(trials, c.prepare(r.Models, open))
	}
	loadTables(trials)
	var parts []recording.Part
	for _, t := range trials {
		if t.fault != nil {
			t.failed = &failure{t.Start, "data is missing: " + t.fault.Error()}
		}
		t.window, t.judged = recording.Window{From: t.Start, To: min(cmp.Or(t.End, recording.Never), horizon+1)}, t.Start
		parts = append(parts, t.parts...)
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
