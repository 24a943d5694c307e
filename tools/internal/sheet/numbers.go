package sheet

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
)

var (
	// 1.234 and 1,234 are a fraction in one country and a thousand in another.
	eitherWay = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}[.,]\d{3}$`)
	fraction  = regexp.MustCompile(`^[-+]?\d*[.,]\d+([eE][-+]?\d+)?$`)
	// One number has one kind of mark between its groups, so the comma in 1 234,125 is none.
	groupedPoint  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((,\d{3})+|([ '’\x{a0}\x{202f}]\d{3})+)(\.\d*)?$`)
	groupedComma  = regexp.MustCompile(`^[-+]?[1-9]\d{0,2}((\.\d{3})+|([ '’\x{a0}\x{202f}]\d{3})+)(,\d*)?$`)
	groupingMarks = strings.NewReplacer(" ", "", "'", "", "’", "", "\u00a0", "", "\u202f", "")
)

// decimalMark tells a file's decimal mark from the numbers that can be read in
// only one way or, failing those, from its separator. It is 0 if they disagree.
func decimalMark(next source, separator rune) byte {
	var points, commas bool
	for range 10 * headRows {
		row, _ := next()
		for _, cell := range row.Cells {
			if cell = strings.TrimSpace(cell); !row.comment && fraction.MatchString(cell) && !eitherWay.MatchString(cell) {
				points, commas = points || strings.Contains(cell, "."), commas || strings.Contains(cell, ",")
			}
		}
	}
	switch {
	case points && commas:
		return 0
	case commas || !points && separator == ';':
		return ','
	}
	return '.'
}

// doubtfulTexts returns a workbook's texts such as 1.234, if others have a decimal comma. Its
// true numbers always have a point.
func doubtfulTexts(parts ...[]byte) map[string]bool {
	doubted, commas := map[string]bool{}, false
	for _, part := range parts {
		for before := range bytes.SplitSeq(part, []byte("</t>")) {
			switch text := bytes.TrimSpace(before[bytes.LastIndexByte(before, '>')+1:]); {
			case eitherWay.Match(text):
				doubted[string(text)] = bytes.Contains(text, []byte("."))
			case fraction.Match(text):
				commas = commas || bytes.Contains(text, []byte(","))
			}
		}
	}
	if !commas {
		return nil
	}
	return doubted
}

// Float reads a cell as a number, with a decimal point or comma and perhaps
// with its thousands grouped. It refuses one that could be read in two ways.
func (r *Reader) Float(cell string) (float64, error) {
	text := strings.Replace(cell, "−", "-", 1)
	mark := strings.IndexAny(text, ".,")
	if mark >= 0 && (text[mark] != r.decimal || r.doubted[cell]) && text[mark:][:1] != r.named && eitherWay.MatchString(text) {
		if r.named != "" {
			return strconv.ParseFloat(text[:mark]+text[mark+1:], 64)
		}
		return 0, fmt.Errorf("%q could be a fraction or a thousand: write it without grouping or with a fourth decimal, or name the decimal mark", cell)
	}
	value, err := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	switch {
	case err == nil:
	case groupedPoint.MatchString(text):
		value, err = strconv.ParseFloat(strings.ReplaceAll(groupingMarks.Replace(text), ",", ""), 64)
	case groupedComma.MatchString(text):
		value, err = strconv.ParseFloat(strings.Replace(strings.ReplaceAll(groupingMarks.Replace(text), ".", ""), ",", ".", 1), 64)
	}
	if err != nil {
		return 0, fmt.Errorf("%.100q is not a number", cell)
	}
	return value, nil
}

// Int reads a cell as a whole number: decimal, even after a zero, or 0x and
// hexadecimal. It takes 16.0 and 1E+03, which spreadsheets make of whole numbers.
func (r *Reader) Int(cell string) (int64, error) {
	base := 10
	if digits := strings.TrimLeft(cell, "+-"); strings.HasPrefix(digits, "0x") || strings.HasPrefix(digits, "0X") {
		base = 0
	}
	whole, err := strconv.ParseInt(cell, base, 64)
	if err == nil {
		return whole, nil
	} else if errors.Is(err, strconv.ErrRange) {
		return 0, fmt.Errorf("%.100q is too large", cell)
	}
	value, err := r.Float(cell)
	if err != nil && eitherWay.MatchString(cell) && !strings.HasSuffix(cell, "000") { // as a fraction it would not be whole
		return strconv.ParseInt(cell[:len(cell)-4]+cell[len(cell)-3:], 10, 64)
	}
	if err == nil && (value != math.Trunc(value) || math.Abs(value) > 1<<53) {
		err = fmt.Errorf("%q is not a whole number", cell)
	}
	return int64(value), err
}
