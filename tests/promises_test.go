package tests

import (
	"flag"
	"fmt"
	"go/importer"
	"go/token"
	"go/types"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	module       = "github.com/vsm/vsm/"
	promisesFile = "testdata/promises.txt"
)

var promise = flag.Bool("promise", false, "add all that is public now to "+promisesFile)

// What has once been public stays, in the same form.
func TestNoPromiseIsBroken(t *testing.T) {
	t.Parallel()
	need(t, "cc")
	present := slices.Concat(goAPI(t), cAPI(t), commandLine(t, "vsm"))
	promised := strings.Split(strings.TrimSpace(readFile(t, promisesFile)), "\n")
	if *promise {
		promised = slices.Compact(slices.Sorted(slices.Values(append(promised, present...))))
		must(t, os.WriteFile(promisesFile, []byte(strings.TrimSpace(strings.Join(promised, "\n"))+"\n"), 0o644))
	}
	for _, line := range promised {
		if !slices.Contains(present, line) {
			t.Errorf("gone or changed: %s", line)
		}
	}
	for _, line := range present {
		if !slices.Contains(promised, line) {
			t.Errorf("new, and to be kept for ever; if that is meant, run this test with -promise: %s", line)
		}
	}
}

func goAPI(t *testing.T) (lines []string) {
	compiled := map[string]string{}
	list := start(t, "go", "list", "-export", "-f", `{{if ne .Name "main"}}{{.ImportPath}} {{.Export}}{{end}}`, "../hal/...", "../net/...", "../node/...", "../rt/...")
	for line := range strings.Lines(list.expect(0)) {
		if path, file, _ := strings.Cut(strings.TrimSpace(line), " "); strings.HasPrefix(path, module) && !strings.Contains(path, "/internal") {
			compiled[path] = file
		}
	}
	load := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	for path := range compiled {
		pkg, err := load.Import(path)
		must(t, err)
		for _, name := range pkg.Scope().Names() {
			if object := pkg.Scope().Lookup(name); object.Exported() {
				for _, part := range partsOf(object) {
					lines = append(lines, fmt.Sprintf("go %s.%s%s", strings.TrimPrefix(path, module), name, part))
				}
			}
		}
	}
	return lines
}

func partsOf(object types.Object) (parts []string) {
	parameterName := regexp.MustCompile(`([(,] ?)\w+ `)
	spell := func(t types.Type) string {
		return " " + parameterName.ReplaceAllString(types.TypeString(t, (*types.Package).Name), "$1")
	}
	if constant, is := object.(*types.Const); is && !strings.HasPrefix(spell(object.Type()), " untyped") {
		return []string{spell(object.Type()), " = " + constant.Val().ExactString()}
	}
	if _, isType := object.(*types.TypeName); !isType {
		return []string{spell(object.Type())}
	}
	switch underlying := object.Type().Underlying().(type) {
	case *types.Struct:
		parts = append(parts, " struct")
		for i := range underlying.NumFields() {
			if field := underlying.Field(i); field.Exported() {
				parts = append(parts, strings.TrimSpace("."+field.Name()+spell(field.Type())+" "+underlying.Tag(i)))
			}
		}
	case *types.Interface: // whole, since another method would break those who implement it
		return []string{spell(underlying)}
	default:
		parts = append(parts, spell(underlying))
	}
	for method := range types.NewMethodSet(types.NewPointer(object.Type())).Methods() {
		if method.Obj().Exported() {
			parts = append(parts, "."+method.Obj().Name()+spell(method.Type()))
		}
	}
	return parts
}

// cAPI lists the header's declarations. Members of a struct or an enum are
// numbered, since their order is part of the binary interface.
func cAPI(t *testing.T) (lines []string) {
	header := start(t, "sh", "-c", `grep -v '^#include' ../c/vsm.h | cc -E -P -x c -`).expect(0)
	header = strings.Join(strings.Fields(header), " ")
	header = regexp.MustCompile(`[^;{]*\{[^}]*\}[^;]*;`).ReplaceAllStringFunc(header, func(declaration string) string {
		parts := regexp.MustCompile(`[{}]`).Split(declaration, 3)
		for i, member := range regexp.MustCompile(`[^ ,;][^,;]*`).FindAllString(parts[1], -1) {
			lines = append(lines, fmt.Sprintf("c %s{%d: %s}%s", strings.TrimLeft(parts[0], " "), i, strings.TrimSpace(member), parts[2]))
		}
		return ""
	})
	for _, declaration := range regexp.MustCompile(`[^ ;][^;]*;`).FindAllString(header, -1) {
		lines = append(lines, "c "+declaration)
	}
	header = start(t, "sh", "-c", `grep -v '^#include' ../c/vsm.h | cc -E -P -D__cplusplus -x c -`).expect(0)
	for _, declaration := range regexp.MustCompile(`template ?<> ?struct[^}]*\}|template [^{;]*\)`).FindAllString(strings.Join(strings.Fields(header), " "), -1) {
		lines = append(lines, "c++ "+declaration)
	}
	return lines
}

// commandLine lists a command, its flags and its subcommands, from their help.
func commandLine(t *testing.T, command string) []string {
	help, lines := start(t, append(strings.Fields(command), "--help")...).expect(0), []string{command}
	for _, flag := range regexp.MustCompile(`(?m)^ +((?:-\w, )?--[\w-]+)`).FindAllStringSubmatch(help[strings.Index(help, "Flags:"):], -1) {
		if flag[1] != "-h, --help" {
			lines = append(lines, command+" "+flag[1])
		}
	}
	checkExamples(t, command, help)
	_, subcommands, _ := strings.Cut(help, "Available Commands:\n")
	subcommands, _, _ = strings.Cut(subcommands, "\n\n")
	for line := range strings.Lines(subcommands) {
		if name := strings.Fields(line)[0]; name != "help" && name != "completion" {
			lines = append(lines, commandLine(t, command+" "+name)...)
		}
	}
	return lines
}
