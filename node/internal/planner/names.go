package planner

import "golang.org/x/text/unicode/norm"

// names finds the very name or, failing that, one whose accents are only encoded otherwise.
type names[T any] map[string]T

func (n names[T]) add(name string, value T) {
	n[name] = value
	if composed := norm.NFC.String(name); composed != name {
		if _, taken := n[composed]; !taken {
			n[composed] = value
		}
	}
}

func (n names[T]) find(name string) (value T, found bool) {
	if value, found = n[name]; !found {
		value, found = n[norm.NFC.String(name)]
	}
	return value, found
}

func sameText(a, b string) bool { return a == b || norm.NFC.String(a) == norm.NFC.String(b) }

// byInput returns a model's wires under the names that its inputs have in its code.
func byInput(model Model) map[string]Wire {
	if len(model.Wires) == 0 {
		return nil
	}
	declared, wires := names[string]{}, map[string]Wire{}
	for _, in := range model.Inputs {
		declared.add(in.Name, in.Name)
	}
	for name, wire := range model.Wires {
		own, found := declared.find(name)
		if _, taken := model.Wires[own]; found && !taken {
			name = own
		}
		wires[name] = wire
	}
	return wires
}
