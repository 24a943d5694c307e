package memmap

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/vsm/vsm/node/spell"
	"github.com/vsm/vsm/tools/internal/sheet"
)

type column int

// In the order in which Show prints them, which has no block offset.
const (
	nameColumn column = iota
	offsetColumn
	typeColumn
	countColumn
	bitsColumn
	accessColumn
	orderColumn
	scaleColumn
	biasColumn
	unitColumn
	defaultColumn
	safeColumn
	overlapsColumn
	blockColumn
	columnCount
)

var plainHeadings = [columnCount]string{
	"name", "offset", "type", "count", "bits", "access", "byte order", "scale", "bias", "unit", "default", "safe", "overlaps", "block offset",
}

// columns has the index of each column in the sheet, or -1.
type columns [columnCount]int

// heading returns what a column is called in the sheet, or "" if it has none.
func (s *Settings) heading(c column) string {
	if heading, mapped := s.Columns[plainHeadings[c]]; mapped || c == blockColumn {
		return heading
	}
	for _, taken := range s.Columns { // as when "Offset" is the bias
		if fold(taken) == fold(plainHeadings[c]) {
			return ""
		}
	}
	return plainHeadings[c]
}

func (s *Settings) heads(c column) func(cell string) bool {
	heading := fold(s.heading(c))
	return func(cell string) bool {
		cell = fold(cell)
		return heading != "" && (cell == heading || heading == "offset" && (cell == "offset(bytes)" || cell == "offset[bytes]"))
	}
}

func (s *Settings) isHeader(cells []string) bool {
	return slices.ContainsFunc(cells, s.heads(nameColumn)) && slices.ContainsFunc(cells, s.heads(offsetColumn))
}

// explainNoHeader adds the remedy.
func (s *Settings) explainNoHeader(missing *sheet.NoHeaderError) error {
	cells := missing.Widest.Cells
	switch {
	case len(cells) == 0:
		return missing
	case slices.Contains(cells, veriStand["offset"]):
		return fmt.Errorf("%w\nif it is a VeriStand channel list, whose offsets count doubles and whose fields are all float64, say %s", missing, setting("preset", "veristand"))
	}
	return fmt.Errorf("%w\na map needs the headings %q and %q; give the sheet's own in columns, such as --column name=Signal --column offset=Address",
		missing, s.heading(nameColumn), s.heading(offsetColumn))
}

var (
	blockHeading  = regexp.MustCompile(`^(block|base|section)(base|start)?(offset|addr)|^base($|\W)`)
	remarkHeading = regexp.MustCompile(`^$|descr|comment|note|remark|blockname`)
	unitInHeading = regexp.MustCompile(`word|double|long`)
)

// locate finds the columns, and returns the headings that a user may expect to be read but are not.
func (s *Settings) locate(header []string) (found columns, unused []string, err error) {
	for c := range columnCount {
		found[c] = slices.IndexFunc(header, s.heads(c))
		if found[c] < 0 && s.Columns[plainHeadings[c]] != "" {
			err = errors.Join(err, fmt.Errorf("there is no column %q%s", s.heading(c), spell.Hint(s.heading(c), header)))
		} else if found[c] >= 0 && slices.ContainsFunc(header[found[c]+1:], s.heads(c)) {
			err = errors.Join(err, fmt.Errorf("two columns are headed %q", s.heading(c)))
		}
	}
	if found[typeColumn] < 0 && s.DefaultType == 0 {
		err = errors.Join(err, fmt.Errorf(`there is no column "type": give the sheet's heading in columns (--column type=HEADING), or say %s`, setting("default_type", "TYPE")))
	}
	_, blockSettled := s.Columns[plainHeadings[blockColumn]]
	for i, heading := range header {
		switch folded := fold(heading); {
		case i == found[offsetColumn] || i == found[blockColumn]:
			err = errors.Join(err, s.checkOffsetHeading(heading))
		case slices.Contains(found[:], i):
		case blockHeading.MatchString(folded) && !blockSettled:
			err = errors.Join(err, fmt.Errorf("is column %q to be added to the offsets? If so, say columns.block_offset = %[1]q (--column 'block_offset=%[1]s'); if not, leave that heading empty", heading))
		case !remarkHeading.MatchString(folded):
			unused = append(unused, heading)
		}
	}
	return found, unused, err
}

// checkOffsetHeading neither overrules a heading such as "Offset (words)" nor acts on it.
func (s *Settings) checkOffsetHeading(heading string) error {
	switch folded := fold(heading); {
	case s.OffsetUnit == 0 && unitInHeading.MatchString(folded):
		return fmt.Errorf("say what the offsets in column %q count: %s, with bytes, halfwords, words or doubles", heading, setting("offset_unit", "UNIT"))
	case s.OffsetRadix == 0 && strings.Contains(folded, "hex"):
		return fmt.Errorf("if the offsets in column %q are hexadecimal even without 0x, say %s; if not, say 10", heading, setting("offset_radix", "16"))
	}
	return nil
}

// lookalikes are what other tools call our columns. They are not read unasked, since a
// direction may be the equipment's or ours, and a factor may multiply or divide.
var lookalikes = []struct {
	column  column
	heading *regexp.Regexp
	without string
}{
	{accessColumn, regexp.MustCompile(`^(dir(ection)?|r/?w|i/?o|accesstype)$`), "vsm writes no field"},
	{scaleColumn, regexp.MustCompile(`^((scal(e|ing))?factor|scaling|gain|resolution|lsb)$`), "no value is scaled"},
	{orderColumn, regexp.MustCompile(`^endian(n?ess)?$`), "all fields have one byte order"},
	{unitColumn, regexp.MustCompile(`^(eng(ineering)?)?units?$`), "no field has a unit"},
	{countColumn, regexp.MustCompile(`^(length|elements|dimension|arraysize)$`), "only a type such as float[3] is an array"},
	{bitsColumn, regexp.MustCompile(`^bit(s|position|range)?$`), "no field is cut to its bits"},
}

// notesOnUnread gives the remedy for each column that looks like one that the sheet lacks.
func notesOnUnread(headings []string, found columns) (notes []string) {
	headings = slices.DeleteFunc(headings, func(heading string) bool {
		for _, like := range lookalikes {
			if found[like.column] < 0 && like.heading.MatchString(fold(heading)) {
				ours := strings.ReplaceAll(plainHeadings[like.column], " ", "_")
				notes = append(notes, fmt.Sprintf("column %q is not read, so %s; to read it, say columns.%s = %[1]q (--column '%[3]s=%[1]s')", heading, like.without, ours))
				return true
			}
		}
		return false
	})
	if len(headings) > 0 {
		notes = append(notes, fmt.Sprintf("the columns %.255q are not read; columns (--column) can say what they mean", headings[:min(len(headings), faultsShown)]))
	}
	return notes
}
