// Package sheet reads a table from a CSV or xlsx file as people save them: with
// any usual separator and line ending, a title above the header, empty rows,
// padded cells and decimal commas. Rows are read one at a time, with the numbers
// that an editor or a spreadsheet shows.
package sheet

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/vsm/vsm/tools/internal/userfile"
)

// headRows is how many filled rows are searched for the header.
const headRows = 100

// Options says how to find the table. Only IsHeader is needed.
type Options struct {
	// IsHeader recognises the header. What stands above it is passed over.
	IsHeader func(cells []string) bool
	// Worksheet chooses among several in a workbook that have such a header.
	Worksheet string
	// Encoding is that of a CSV file with no byte order mark. The default is UTF-8.
	Encoding string
	// Decimal is "." or ",", for text in which 1.234 or 1,234 could mean either.
	Decimal string

	inComment bool // the header may stand behind "# ", as numpy writes it
}

// Row is a row that is not empty. Its cells have no space around them.
type Row struct {
	Number int // from 1
	Cells  []string

	comment bool // it begins with "# "
}

// Cell returns a cell, or "" if the row has no such column.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// NoHeaderError says that IsHeader accepted no row.
type NoHeaderError struct {
	Path   string
	Widest Row // the likeliest header, to quote; without cells if the file is empty
}

func (e *NoHeaderError) Error() string {
	if len(e.Widest.Cells) == 0 {
		return e.Path + ": the file is empty"
	}
	return fmt.Sprintf("%s:%d: this is not the header that was expected: %.200q", e.Path, e.Widest.Number, strings.Join(e.Widest.Cells, ", "))
}

func (e *NoHeaderError) consider(row Row) {
	if filled(row.Cells) > filled(e.Widest.Cells) {
		e.Widest = row
	}
}

// source gives the next row, which may be empty, or io.EOF.
type source func() (Row, error)

// Reader reads the rows below a header.
type Reader struct {
	Header Row
	// Commented is the first few rows that Next took for comments, though they have several cells.
	Commented []Row

	path    string
	next    source
	notes   bool // whether cells may stand to the right of the header
	closers []io.Closer

	decimal byte            // 0 if the file does not tell
	doubted map[string]bool // cells of a workbook that may not follow it
	named   string          // the mark by the user's word, so that the other groups thousands
}

// Open finds the header. A workbook is known by its content, not by its name.
func Open(path string, options Options) (*Reader, error) {
	if !slices.Contains([]string{"", ".", ","}, options.Decimal) {
		return nil, fmt.Errorf(`%s: the decimal mark is "." or ",", not %q`, path, options.Decimal)
	}
	file, err := userfile.Open(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{path: path, named: options.Decimal, closers: []io.Closer{file}}
	content := bufio.NewReader(file)
	switch magic, _ := content.Peek(4); {
	case bytes.Equal(magic, []byte("PK\x03\x04")):
		err = r.openWorkbook(content, options)
	case bytes.Equal(magic, []byte("\xd0\xcf\x11\xe0")):
		err = fmt.Errorf("%s: this is an old .xls workbook, or one with a password: save it as plain .xlsx or CSV", path)
	default:
		err = r.openText(content, options)
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Next returns the next row, or io.EOF. It passes over repeats of the header.
func (r *Reader) Next() (Row, error) {
	for {
		row, err := nextFilled(r.next)
		width := len(r.Header.Cells)
		switch {
		case err == io.EOF:
			return Row{}, err
		case err != nil:
			return Row{}, fmt.Errorf("%s:%d: %w", r.path, row.Number, err)
		case row.comment:
			if filled(row.Cells) > 1 && len(r.Commented) < 10 {
				r.Commented = append(r.Commented, row)
			}
		case !r.notes && len(row.Cells) > width && filled(row.Cells[width:]) > 0:
			return Row{}, fmt.Errorf("%s: the row has %d cells, but the header has %d: put quotes around a cell that contains the separator", r.Place(row), len(row.Cells), width)
		case !slices.Equal(row.Cells, r.Header.Cells):
			return row, nil
		}
	}
}

// Place returns "path:number", to begin a message about a row.
func (r *Reader) Place(row Row) string { return fmt.Sprintf("%s:%d", r.path, row.Number) }

// Close closes the file.
func (r *Reader) Close() {
	for _, c := range r.closers {
		_ = c.Close() // nothing was written
	}
}

func nextFilled(next source) (Row, error) {
	for {
		row, err := next()
		if err != nil {
			return row, err
		}
		for i, cell := range row.Cells {
			row.Cells[i] = strings.TrimFunc(cell, func(c rune) bool { return unicode.IsSpace(c) || c == '\ufeff' || c == '\u200b' })
		}
		if filled(row.Cells) > 0 {
			return row, nil
		}
	}
}

// findHeader reads up to the header, and tells missing about the rows above it.
func findHeader(next source, options Options, missing *NoHeaderError) (header Row, found bool) {
	for range headRows {
		row, err := nextFilled(next)
		for row.comment && !options.inComment {
			row, err = nextFilled(next)
		}
		if row.comment {
			row.Cells[0] = strings.TrimLeft(row.Cells[0], "# ")
		}
		switch {
		case err == io.EOF || err == errLongRow:
			return Row{}, false
		case err != nil: // a title need not be good CSV
		case options.IsHeader(row.Cells):
			return row, true
		default:
			missing.consider(row)
		}
	}
	return Row{}, false
}

func filled(cells []string) (count int) {
	for _, cell := range cells {
		if cell != "" {
			count++
		}
	}
	return count
}

// CheckText refuses a cell with bytes that could not be decoded. Call it on the
// cells that are kept as text, so that a column of remarks stops nothing.
func CheckText(cell string) error {
	if strings.ContainsRune(cell, unicode.ReplacementChar) {
		return errors.New(`it is not UTF-8: save the file as "CSV UTF-8", or name its encoding, such as windows-1252`)
	}
	return nil
}
