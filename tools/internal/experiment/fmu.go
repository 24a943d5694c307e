package experiment

import (
	"math"
	"strconv"
	"strings"

	"github.com/vsm/vsm/tools/internal/fmu"
)

func fmuKind() (Builtin, schema) {
	c := &fmu.Config{}
	return c, schema{
		"fmu":        func(v value) { c.Path = v.text() },
		"step":       func(v value) { c.Step = v.rate() },
		"logging":    func(v value) { c.Logging = v.truth() },
		"parameters": func(v value) { c.Parameters = parameters(nil, v, len(v.keys()), map[string]string{}) },
	}
}

// parameters adds those of a table, in which "a.b" and the dotted key a.b are one name.
func parameters(found []fmu.Parameter, table value, depth int, places map[string]string) []fmu.Parameter {
	for _, entry := range table.entries() {
		if entry.table() != nil {
			found = parameters(found, entry, depth, places)
			continue
		}
		name := strings.Join(entry.keys()[depth:], ".")
		if former, seen := places[name]; seen {
			entry.fail("duplicate name: parameter %q is also set at %s", name, former)
		}
		places[name] = entry.place()
		found = append(found, fmu.Parameter{Name: name, Values: entry.elements(entry.data), Place: entry.place()})
	}
	return found
}

// elements flattens nested lists row by row, into text that loses no bit.
func (v value) elements(data any) (texts []string) {
	switch data := data.(type) {
	case []any:
		for _, item := range data {
			texts = append(texts, v.elements(item)...)
		}
		return texts
	case string:
		return []string{data}
	case bool:
		return []string{strconv.FormatBool(data)}
	case int64:
		return []string{strconv.FormatInt(data, 10)}
	case float64:
		if data == math.Trunc(data) && math.Abs(data) < 1e20 { // so that 1e6 can set an integer
			return []string{strconv.FormatFloat(data, 'f', 0, 64)}
		}
		return []string{strconv.FormatFloat(data, 'g', -1, 64)}
	}
	v.fail("expected a number, true or false, text in quotes or a list of these")
	return nil
}
