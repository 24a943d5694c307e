package source

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/node/spell"
	"github.com/vsm/vsm/tools/internal/recording"
)

// listedElements is how many of an array's a search lists. Any other is found by its name.
const listedElements = 64

// Signal is what one curve shows: a scalar output, or an element of an array.
type Signal struct {
	Name string    `json:"name"`
	Type plan.Type `json:"type"`
	Unit string    `json:"unit"`

	ref     plan.Ref
	output  string // its name
	element int
}

// number reads the signal from the bytes of its output.
func (s *Signal) number(output []byte) float64 {
	return recording.ValueOf(s.Type, output[s.element*s.Type.Size():]).Float()
}

// Catalogue finds the signals of a plan. The zero value has none.
type Catalogue struct {
	plan          *plan.Plan
	names, folded []string // of the outputs
	refs          map[string]plan.Ref
	size          int // in signals
	connections   []Connection
}

func newCatalogue(p *plan.Plan) *Catalogue {
	c := &Catalogue{plan: p, refs: map[string]plan.Ref{}, connections: connectionsOf(p)}
	for m, model := range p.Models {
		for o, output := range model.Outputs {
			ref := plan.Ref{Model: m, Output: o}
			name := p.Name(ref)
			c.names, c.folded = append(c.names, name), append(c.folded, strings.ToLower(name+" "+output.Unit))
			c.refs[name], c.size = ref, c.size+output.Count
		}
	}
	return c
}

func (c *Catalogue) signal(ref plan.Ref, element int) Signal {
	output := c.plan.Output(ref)
	s := Signal{Name: c.plan.Name(ref), Type: output.Type, Unit: output.Unit, ref: ref, output: c.plan.Name(ref), element: element}
	if output.Count > 1 {
		s.Name += fmt.Sprintf("[%d]", element)
	}
	return s
}

var elementName = regexp.MustCompile(`^(.+)\[(0|[1-9][0-9]{0,8})\]$`)

func (c *Catalogue) find(name string) (Signal, error) {
	ref, found := c.refs[name]
	element := -1
	if parts := elementName.FindStringSubmatch(name); !found && parts != nil {
		ref, found = c.refs[parts[1]]
		element, _ = strconv.Atoi(parts[2])
	}
	if !found {
		return Signal{}, fmt.Errorf("there is no signal %q%s", name, c.hint(name))
	}
	switch count := c.plan.Output(ref).Count; {
	case count == 1 && element >= 0:
		return Signal{}, fmt.Errorf("%s is no array", c.plan.Name(ref))
	case count > 1 && (element < 0 || element >= count):
		return Signal{}, fmt.Errorf("%s is an array: add an index, from [0] to [%d]", c.plan.Name(ref), count-1)
	}
	return c.signal(ref, max(element, 0)), nil
}

// hint is left out for a large rig, since a page asks ten times a second.
func (c *Catalogue) hint(name string) string {
	if len(c.names) > 100 {
		return ""
	}
	return spell.Hint(name, c.names)
}

// Search returns the first signals whose name or unit has every word of a text, in
// any case, and counts them all.
func (c *Catalogue) Search(text string, limit int) (found []Signal, total int) {
	found = []Signal{}
	if exact, err := c.find(text); err == nil && c.plan.Output(exact.ref).Count > 1 {
		return append(found, exact), 1
	}
	words := strings.Fields(strings.ToLower(text))
outputs:
	for i, name := range c.names {
		for _, word := range words {
			if !strings.Contains(c.folded[i], word) {
				continue outputs
			}
		}
		count := c.plan.Output(c.refs[name]).Count
		for element := range min(count, listedElements, limit-len(found)) {
			found = append(found, c.signal(c.refs[name], element))
		}
		total += count
	}
	return found, total
}
