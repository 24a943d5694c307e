package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/tools/internal/memmap"
	"github.com/vsm/vsm/tools/internal/recording"
)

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
	fault  error // that keeps it from being judged
	rule   rule
	parts  []recording.Part
	guards map[*recording.Model]recording.Part // of maps that say when their equipment is silent
	window recording.Window
	judged time.Duration // up to where
	failed *failure
}

// prepare finds a check's signals. Its table is left to loadTables.
func (c *Check) prepare(catalog recording.Catalog, reopen func() (*recording.Reader, error)) *trial {
	t := &trial{Check: c}
	if c.Signal != "" {
		if t.parts, t.fault = catalog.Resolve(c.Signal); t.fault != nil {
			return t
		}
	}
	switch {
	case c.Expression != "":
		t.rule, t.parts, t.fault = compile(c.Expression, catalog)
	case c.AgainstRecording():
		t.rule, t.parts, t.fault = newGolden(c, catalog, t.parts, reopen)
	case c.Reference.Path != "":
		t.rule, t.fault = newTabled(c, t.parts)
	case c.Target != nil:
		t.rule = &settling{Check: c, parts: t.parts, since: c.Start}
	default:
		t.rule = &limits{Check: c, parts: t.parts, least: math.Inf(1), most: math.Inf(-1)}
	}
	if t.fault == nil && len(t.parts) == 0 {
		t.fault = errors.New("it looks at no signal")
	}
	t.guards = map[*recording.Model]recording.Part{}
	for _, part := range t.parts {
		if guard, found := catalog.Lookup(part.Model.Name + "." + memmap.StaleName); found && part != guard {
			t.guards[part.Model] = guard
		}
	}
	return t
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
