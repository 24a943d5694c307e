package stimulus

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/vsm/vsm/tools/internal/sheet"
)

var (
	timeName = regexp.MustCompile(`(?i)^(t|time|zeit|temps|tiempo|tempo|时间)$`)
	numeric  = regexp.MustCompile(`^[-+−]?[.,]?\d[\d.,]*([eE][-+]?\d+)?$`)
	multiple = regexp.MustCompile(`10|\d[.,]\d`) // as in time_100ms
)

// reader is a sheet whose header has been understood.
type reader struct {
	*sheet.Reader
	timeCell int
	timeUnit time.Duration
	columns  []Column
	first    sheet.Row // of numbers
	firstErr error
}

func filled(cells []string) []string {
	return slices.DeleteFunc(slices.Clone(cells), func(cell string) bool { return cell == "" })
}

func namesTime(heading string) bool {
	name, _ := splitUnit(heading)
	return timeName.MatchString(name)
}

// findTime returns the first column, unless nothing says that it is the time and another is called so.
func findTime(headings []string) int {
	first := filled(headings)[0]
	named := slices.IndexFunc(headings, func(heading string) bool { name, _ := splitUnit(heading); return strings.EqualFold(name, "time") })
	if name, unit := splitUnit(first); named < 0 || namesTime(first) || timeUnit(unit) != 0 || unit == "" && unitsIn(name) != nil {
		return slices.Index(headings, first)
	}
	return named
}

// open finds the header: a row of words that begins with a name for time, or has numbers below it.
func open(file File) (*reader, error) {
	var titles [][]string
	isHeader := func(cells []string) bool {
		words := filled(cells)
		return len(words) > 1 && !strings.ContainsAny(words[0], ";\t") && (namesTime(words[0]) || !slices.ContainsFunc(words, numeric.MatchString)) &&
			!slices.ContainsFunc(titles, func(title []string) bool { return slices.Equal(title, cells) })
	}
	for {
		s, err := sheet.Open(file.Path, sheet.Options{IsHeader: isHeader, Worksheet: file.Worksheet, Encoding: file.Encoding, Decimal: file.Decimal})
		if missing, ok := errors.AsType[*sheet.NoHeaderError](err); ok && len(missing.Widest.Cells) > 0 {
			return nil, fmt.Errorf("%s: found no table: it needs a header such as time,speed [m/s] and below that rows of numbers", file.Path)
		} else if err != nil {
			return nil, err
		}
		r := &reader{Reader: s, timeCell: findTime(s.Header.Cells)}
		var units sheet.Row
		if r.first, r.firstErr = s.Next(); timeUnit(bare(r.first.Cell(r.timeCell))) != 0 {
			units = r.first
			r.first, r.firstErr = s.Next()
		}
		if !namesTime(s.Header.Cell(r.timeCell)) && !numeric.MatchString(r.first.Cell(r.timeCell)) && r.firstErr != io.EOF {
			titles = append(titles, s.Header.Cells)
			s.Close()
			continue
		}
		if err := r.readHeadings(units); err != nil {
			s.Close()
			return nil, fmt.Errorf("%s: %w", s.Place(s.Header), err)
		}
		return r, nil
	}
}

func (r *reader) readHeadings(units sheet.Row) error {
	cells := map[string]int{}
	for cell, heading := range r.Header.Cells {
		name, unit := splitUnit(heading)
		if unit == "" {
			unit = bare(units.Cell(cell))
		}
		if err := sheet.CheckText(name + unit); err != nil {
			return fmt.Errorf("the heading of column %d: %w", cell+1, err)
		}
		switch {
		case heading == "":
		case cell == r.timeCell:
			if err := r.readTimeUnit(heading, unit); err != nil {
				return err
			}
		case cells[name] != 0:
			return fmt.Errorf("columns %d and %d are both called %q", cells[name], cell+1, name)
		default:
			if cells[name] = cell + 1; unit == "-" { // it has none
				unit = ""
			}
			r.columns = append(r.columns, Column{Name: strings.Join(strings.Fields(name), " "), Unit: unit, cell: cell})
		}
	}
	return nil
}

func (r *reader) readTimeUnit(heading, unit string) error {
	switch units := unitsIn(heading); {
	case unit != "":
		r.timeUnit = timeUnit(unit)
	case len(units) > 1 || len(units) == 1 && multiple.MatchString(heading):
		return fmt.Errorf("the first column is the time, and %q gives no single unit: head it as in time [ms]", heading)
	case len(units) == 1:
		r.timeUnit = units[0]
	default:
		r.timeUnit = time.Second
	}
	if r.timeUnit == 0 {
		return fmt.Errorf("the first column is the time, and %q in %q is not one of ns, us, ms, s, min and h", unit, heading)
	}
	return nil
}
