package check

import (
	"cmp"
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
	table    *stimulus.Table // shared with the other checks on its file
	columns  []int           // in it, of each element
	row      int             // the next to compare
	compared int
	worst    float64
	covered  time.Duration // by the samples judged so far
}

// newTabled leaves the reading to loadTables.
func newTabled(c *Check, parts []recording.Part) (*tabled, error) {
	t := &tabled{Check: c}
	for _, part := range parts {
		for i := range part.Count {
			t.elements = append(t.elements, part.Element(i))
		}
	}
	if c.Column != "" && len(t.elements) != 1 {
		return nil, fmt.Errorf("column is for a single value, and %s has %d", c.Signal, len(t.elements))
	}
	return t, nil
}

// loadTables reads each table once, with the columns that any check needs of it.
func loadTables(trials []*trial) {
	byFile := map[stimulus.File][]*trial{}
	for _, t := range trials {
		if _, is := t.rule.(*tabled); is && t.fault == nil {
			byFile[t.Reference] = append(byFile[t.Reference], t)
		}
	}
	for file, users := range byFile {
		table, err := stimulus.Load(file, func(columns []stimulus.Column) ([]stimulus.Column, error) {
			choice := newChoice(columns)
			for _, t := range users {
				if err := t.rule.(*tabled).choose(choice); err != nil {
					t.fault = fmt.Errorf("%s: %w", file.Path, err)
				}
			}
			return choice.chosen, nil
		})
		for _, t := range users {
			t.rule.(*tabled).table, t.fault = table, cmp.Or(t.fault, err)
		}
	}
}

// choice gathers the columns that are needed of a table.
type choice struct {
	all, chosen []stimulus.Column
	names       []string
	byName      map[string]int // in all
	taken       map[int]int    // from all to chosen
}

func newChoice(columns []stimulus.Column) *choice {
	c := &choice{all: columns, byName: map[string]int{}, taken: map[int]int{}}
	for i, column := range columns {
		c.names, c.byName[norm.NFC.String(column.Name)] = append(c.names, column.Name), i
	}
	return c
}

func (c *choice) take(column int) int {
	if _, taken := c.taken[column]; !taken {
		c.taken[column], c.chosen = len(c.chosen), append(c.chosen, c.all[column])
	}
	return c.taken[column]
}

// choose finds each element's column by its name, with or without the model's.
func (t *tabled) choose(c *choice) error {
	for _, element := range t.elements {
		name := cmp.Or(t.Column, element.Name())
		i, found := c.byName[norm.NFC.String(cmp.Or(t.Column, element.String()))]
		if !found {
			i, found = c.byName[norm.NFC.String(name)]
		}
		if !found {
			return fmt.Errorf("the table has no column %q%s: the key column names another", name, spell.Hint(name, c.names))
		}
		if ours, theirs := element.Declared().Unit, c.all[i].Unit; norm.NFC.String(ours) != norm.NFC.String(theirs) && ours != "" && theirs != "" {
			return fmt.Errorf("unit mismatch: %s is in %q, but column %q is in %q", element, ours, c.names[i], theirs)
		}
		t.columns = append(t.columns, c.take(i))
	}
	return nil
}

func (t *tabled) judge(held *recording.Cursor, span recording.Window) *failure {
	times := t.table.Times
	t.covered = held.Held(t.elements[0].Model).Until
	if t.Interpolation == "" {
		for ; t.row < len(times) && times[t.row] < span.To; t.row++ {
			if times[t.row] < span.From {
				continue
			}
			if f := t.compare(held, times[t.row], stimulus.Moment{Row: t.row}); f != nil {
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
	return t.compare(held, span.From, t.table.Find(span.From, t.Interpolation == stimulus.Linear))
}

func (t *tabled) compare(held *recording.Cursor, at time.Duration, moment stimulus.Moment) *failure {
	for i, element := range t.elements {
		expected := t.table.Value(moment, t.columns[i])
		value, limit := element.Value(held.Held(element.Model), 0), cmp.Or(t.Tolerance, &recording.Tolerance{}).Around(expected)
		apart := math.Abs((&Number{Float: expected}).excess(value))
		if !(apart <= limit) {
			return failAt(at, element, "is %s, and %v in %s, beyond the tolerance of %g", reading(element, value), expected, t.Reference.Path, limit)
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
