package experiment

import (
	"github.com/vsm/vsm/tools/internal/stimulus"
)

func csvKind() (Builtin, schema) {
	c := &stimulus.Config{}
	return c, schema{
		"csv":  func(v value) { c.Path = v.text() },
		"step": func(v value) { c.Step = v.rate() },
	}.withTable(&c.File, &c.Interpolation)
}

// withTable adds the keys that say how to read a table over time.
func (s schema) withTable(file *stimulus.File, interpolation *string) schema {
	s["worksheet"] = func(v value) { file.Worksheet = v.text() }
	s["encoding"] = func(v value) { file.Encoding = v.text() }
	s["decimal"] = func(v value) { file.Decimal = v.text() }
	s["interpolation"] = func(v value) { *interpolation = v.oneOf("hold", stimulus.Linear) }
	return s
}

// IsLocalTable reports whether a model plays a table on this host.
func (e *Experiment) IsLocalTable(model string) bool {
	_, table := e.Programs[model].Builtin.(*stimulus.Config)
	_, remote := e.Remotes[model]
	return table && !remote
}
