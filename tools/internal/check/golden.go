package check

import (
	"errors"
	"fmt"

	"github.com/vsm/vsm/tools/internal/recording"
)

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
