package memmap

import (
	"errors"
	"fmt"
)

const (
	faultsShown   = 20
	faultsCounted = 100_000 // after which the rest of the sheet is left unread
)

// faults keeps a sheet with one systematic mistake readable.
type faults struct {
	*Map
	shown []error
	count int
}

func (p *faults) add(f *Field, format string, args ...any) {
	if p.count++; p.count > faultsShown {
		return
	}
	place := fmt.Sprintf("%s: row %d", p.Path, f.Row)
	if f.Name != "" {
		place += fmt.Sprintf(": field %.255q", f.Name)
	}
	p.shown = append(p.shown, fmt.Errorf("%s: %s", place, fmt.Sprintf(format, args...)))
}

func (p *faults) err() error {
	if p.count > faultsShown {
		return errors.Join(append(p.shown, fmt.Errorf("and %d more", p.count-faultsShown))...)
	}
	return errors.Join(p.shown...)
}
