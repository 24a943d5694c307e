package tests

import (
	"path"
	"regexp"
	"strings"
	"testing"
)

func TestImportsRunOneWay(t *testing.T) {
	t.Parallel()
	layers := map[string]int{"rt": 1, "hal": 2, "net": 2, "node": 3, "c": 4, "tools": 4, "examples": 4, "tests": 5}
	top := func(path string) string { return strings.Split(strings.TrimPrefix(path, module), "/")[0] }
	seen := 0
	for line := range strings.Lines(start(t, "go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "../...").expect(0)) {
		paths := strings.Fields(line)
		for _, imported := range paths[1:] {
			if from, to := top(paths[0]), top(imported); strings.HasPrefix(imported, module) && from != to {
				if seen++; layers[from] <= layers[to] {
					t.Errorf("%s imports %s", paths[0], imported)
				}
			}
		}
	}
	if seen == 0 {
		t.Error("no package imports another")
	}
}

func TestTheArchitecturePageNamesEveryPackage(t *testing.T) {
	t.Parallel()
	table, _, _ := strings.Cut(readFile(t, "../docs/architecture.md"), "## The path of one sample")
	for _, imported := range strings.Fields(start(t, "go", "list", "../rt/...", "../hal/...", "../net/...", "../node/...", "../c/...", "../tools/...").expect(0)) {
		if !regexp.MustCompile("[`/]" + path.Base(imported) + "`").MatchString(table) {
			t.Errorf("it lacks %s", imported)
		}
	}
}
