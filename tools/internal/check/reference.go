package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"golang.org/x/text/unicode/norm"

	"github.com/vsm/vsm/node/spell"
	"github.com/vsm/vsm/tools/internal/recording"
	"github.com/vsm/vsm/tools/internal/stimulus"
)

// tabled holds each element of some signals against its column in a table.
type tabled struct {
	*Check
	elements []recording.Part
	table    *stimulus.Table
	row      int // the next to compare
	between  []float64
	compared int
	worst    float64
	covered  time.Duration // by the samples judged so far
}

func newTabled(c *Check, parts []recording.Part) (t *tabled, err error) {
	t = &tabled{Check: c}
	for _, part := range parts {
		for i := range part.Count {
			t.elements = append(t.elements, part.Element(i))
		}
	}
	if c.Column != "" && len(t.elements) != 1 {
		return nil, fmt.Errorf("column is for a single value, and %s has %d", c.Signal, len(t.elements))
	}
	t.between = make([]float64, len(t.elements))
	t.table, err = stimulus.Load(c.Reference, t.choose)
	return t, err
}

// choose finds each element's column by its name, with or without the model's.
func (t *tabled) choose(columns []stimulus.Column) (chosen []stimulus.Column, err error) {
	var names []string
	byName := map[string]int{}
	for i, column := range columns {
		names, byName[norm.NFC.String(column.Name)] = append(names, column.Name), i
	}
	for _, element := range t.elements {
		name := cmp.Or(t.Column, element.Name())
		i, found := byName[norm.NFC.String(cmp.Or(t.Column, element.String()))]
		if !found {
			i, found = byName[norm.NFC.String(name)]
		}
		if !found {
			return nil, fmt.Errorf("the table has no column %q%s: the key column names another", name, spell.Hint(name, names))
		}
		if ours, theirs := element.Declared().Unit, columns[i].Unit; norm.NFC.String(ours) != norm.NFC.String(theirs) && ours != "" && theirs != "" {
			return nil, fmt.Errorf("unit mismatch: %s is in %q, but column %q is in %q", element, ours, names[i], theirs)
		}
		chosen = append(chosen, columns[i])
	}
	return chosen, nil
}

func (t *tabled) judge(held *recording.Cursor, span recording.Window) *failure {
	times := t.table.Times
	t.covered = held.Held(t.elements[0].Model).Until
	if t.Interpolation == "" {
		for ; t.row < len(times) && times[t.row] < span.To; t.row++ {
			if times[t.row] < span.From {
				continue
			}
			if f := t.compare(held, times[t.row], t.table.Row(t.row)); f != nil {
				return f
			}
		}
		return nil
	}
	// A span also begins where another check's signal changes.
	if !slices.ContainsFunc(t.elements, func(e recording.Part) bool { return held.Held(e.Model).From == span.From }) {
		return nil
	}
	if span.From < times[0] || span.From > times[len(times)-1] {
		return failAt(span.From, t.elements[0], "has no value to agree with: it is missing from %s, which runs from %s to %s", t.Reference.Path, times[0], times[len(times)-1])
	}
	t.table.At(span.From, t.Interpolation == stimulus.Linear, t.between)
	return t.compare(held, span.From, t.between)
}

func (t *tabled) compare(held *recording.Cursor, at time.Duration, expected []float64) *failure {
	for i, element := range t.elements {
		value, limit := element.Value(held.Held(element.Model), 0), cmp.Or(t.Tolerance, &recording.Tolerance{}).Around(expected[i])
		apart := math.Abs((&Number{Float: expected[i]}).excess(value))
		if !(apart <= limit) {
			return failAt(at, element, "is %s, and %v in %s, beyond the tolerance of %g", reading(element, value), expected[i], t.Reference.Path, limit)
		}
		t.compared, t.worst = t.compared+1, max(t.worst, apart)
	}
	return nil
}

func (t *tabled) conclude(window recording.Window) (string, *failure) {
	switch last := t.table.Times[len(t.table.Times)-1]; {
	case t.compared == 0:
		return "", &failure{window.From, fmt.Sprintf("data is missing: nothing in %s could be compared in the check's window", t.Reference.Path)}
	case t.End == 0 && t.Interpolation == "" && last >= window.To && last > t.covered: // an export's last row may lie up to a step past the horizon
		return "", &failure{window.To - 1, fmt.Sprintf("data is missing: the run ended at %s, and %s goes on to %s (end shortens the check)", recording.Seconds(window.To-1), t.Reference.Path, recording.Seconds(last))}
	}
	return fmt.Sprintf("%d values agree with %s, to within %.3g", t.compared, t.Reference.Path, t.worst), nil
}

// golden holds signals against another recording, sample by sample.
type golden struct {
	*Check
	names []string
	open  func() (*recording.Reader, error)
}

// newGolden takes, for a check that names no signal, all those of the reference.
func newGolden(c *Check, catalog recording.Catalog, parts []recording.Part, open func() (*recording.Reader, error)) (*golden, []recording.Part, error) {
	reference, err := recording.Open(c.Reference.Path)
	if err != nil {
		return nil, nil, err
	}
	defer reference.Close()
	g := &golden{Check: c, open: open}
	if c.Signal != "" {
		if g.names = []string{c.Signal}; reference.Models.Model(c.Signal) == nil {
			if _, found := reference.Models.Lookup(c.Signal); !found {
				return nil, nil, fmt.Errorf("%s: %w", c.Reference.Path, reference.Models.Unknown(c.Signal))
			}
		}
		return g, parts, nil
	}
	for _, m := range reference.Models {
		for _, part := range m.Parts() {
			g.names = append(g.names, part.String())
		}
	}
	if parts, err = catalog.Resolve(g.names...); err != nil {
		err = fmt.Errorf("%s has more than this run: %w", c.Reference.Path, err)
	}
	return g, parts, err
}

func (g *golden) judge(*recording.Cursor, recording.Window) *failure { return nil }

func (g *golden) conclude(window recording.Window) (string, *failure) {
	agreed, err := g.compare(window)
	if difference, ok := errors.AsType[*recording.Difference](err); ok {
		return "", &failure{difference.Time, difference.Error()}
	} else if err == nil && agreed == 0 {
		err = errors.New("no sample begins in the check's window")
	}
	if err != nil {
		return "", &failure{window.From, "data is missing: " + err.Error()}
	}
	return fmt.Sprintf("%d samples agree with %s", agreed, g.Reference.Path), nil
}

func (g *golden) compare(window recording.Window) (agreed int64, err error) {
	run, err := g.open()
	if err != nil {
		return 0, err
	}
	defer run.Close()
	reference, err := recording.Open(g.Reference.Path)
	if err != nil {
		return 0, err
	}
	defer reference.Close()
	run.Path = "this run"
	return recording.Compare(run, reference, recording.Comparison{Names: g.names, Window: window, Tolerance: func(recording.Part) *recording.Tolerance { return g.Tolerance }})
}
