package fmu

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"

	"golang.org/x/text/unicode/norm"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/node/spell"
)

// Parameter is a start value for a variable.
type Parameter struct {
	Name   string
	Values []string // one for all elements, or one for each, row by row
	Place  string   // where it was written
}

// override gives variables new start values, and returns those variables.
func (d *description) override(parameters []Parameter) (changed []*variable, err error) {
	named := map[string]*variable{}
	var settable []string
	for _, v := range d.variables {
		for _, name := range append(v.aliases, v.Name) {
			if named[name] = v; v.checkSettable() == nil {
				settable = append(settable, name)
			}
		}
	}
	const faultsShown = 20
	faults := 0
	blame := func(p Parameter, cause error) {
		if cause != nil && faults < faultsShown {
			err, faults = errors.Join(err, fmt.Errorf("%s: parameter %q: %w", p.Place, p.Name, cause)), faults+1
		}
	}
	for _, p := range parameters {
		v := cmp.Or(named[p.Name], named[norm.NFC.String(p.Name)], named[norm.NFD.String(p.Name)])
		if faults == faultsShown {
			return nil, errors.Join(err, errors.New("and perhaps more"))
		} else if v == nil {
			blame(p, fmt.Errorf("the FMU has no such variable%s", spell.Hint(p.Name, settable)))
			continue
		}
		blame(p, v.checkSettable())
		v.start, changed = p.Values, append(changed, v)
	}
	if err != nil {
		return nil, err
	}
	if err := d.measure(); err != nil {
		return nil, err
	}
	for i, v := range changed {
		if len(v.start) != 1 && len(v.start) != v.Count {
			blame(parameters[i], fmt.Errorf("it has %d elements, but %d values are given", v.Count, len(v.start)))
		} else if v.Type != 0 {
			blame(parameters[i], v.encodeStart(make([]byte, v.Size())))
		}
	}
	return changed, err
}

func (v *variable) checkSettable() error {
	switch {
	case v.constant:
		return errors.New("it is a constant")
	case v.clocked || v.Type == 0 && v.fmiType != "String":
		return errors.New("vsm sets no binary, clock or clocked variable")
	case v.start == nil && !slices.Contains([]string{"parameter", "structuralParameter", "input"}, v.causality):
		return errors.New("the FMU calculates it, so it takes no start value")
	}
	return nil
}

func (v *variable) hasStart() bool { return len(v.start) == 1 || len(v.start) == v.Count }

// encodeStart writes the start value in the form of a signal.
func (v *variable) encodeStart(into []byte) error {
	size := v.Type.Size()
	for i := range v.Count {
		bits, err := v.parse(v.start[i%len(v.start)])
		if err != nil {
			return err
		}
		copy(into[i*size:], binary.LittleEndian.AppendUint64(nil, bits)[:size])
	}
	return nil
}

func (v *variable) parse(text string) (bits uint64, err error) {
	var items []string
	for _, item := range v.items {
		if items = append(items, item.Name); item.Name == text {
			text = item.Value
			break
		}
	}
	var number float64
	switch width := 8 * v.Type.Size(); v.Type {
	case plan.Bool:
		var truth bool
		if truth, err = strconv.ParseBool(text); truth {
			bits = 1
		}
	case plan.Float32:
		number, err = strconv.ParseFloat(text, width)
		bits = uint64(math.Float32bits(float32(number)))
	case plan.Float64:
		number, err = strconv.ParseFloat(text, width)
		bits = math.Float64bits(number)
	case plan.Int8, plan.Int16, plan.Int32, plan.Int64:
		var signed int64
		signed, err = strconv.ParseInt(text, 10, width)
		bits = uint64(signed)
	default:
		bits, err = strconv.ParseUint(text, 10, width)
	}
	if err != nil {
		return 0, fmt.Errorf("%q is not a value of type %s%s", text, v.Type, spell.Hint(text, items))
	}
	return bits, nil
}
