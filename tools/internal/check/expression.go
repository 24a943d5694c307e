package check

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/types"
	"github.com/expr-lang/expr/vm"
	"golang.org/x/text/unicode/norm"

	"github.com/vsm/vsm/node/plan"
	"github.com/vsm/vsm/tools/internal/recording"
)

// clock is the variable that has the time in seconds.
const clock = "time"

const longestExpression = 256 << 10

// expression keeps a condition true. Each signal is a variable under its full name.
type expression struct {
	text      string
	program   *vm.Program
	machine   vm.VM
	names     []string
	parts     []recording.Part
	variables map[string]any
	judged    int
}

// namer turns plant.body.pos[1], plant["gear 2"] and signal("a-b.c") into one identifier each.
type namer struct{ made map[ast.Node]bool }

func (n *namer) Visit(node *ast.Node) {
	name := ""
	switch found := (*node).(type) {
	case *ast.CallNode:
		if callee, ok := found.Callee.(*ast.IdentifierNode); ok && callee.Value == "signal" && len(found.Arguments) == 1 {
			if text, ok := found.Arguments[0].(*ast.StringNode); ok {
				name = text.Value
			}
		}
	case *ast.MemberNode:
		name = n.member(found)
	}
	if name != "" {
		ast.Patch(node, &ast.IdentifierNode{Value: name})
		n.made[*node] = true
	}
}

func (n *namer) member(m *ast.MemberNode) string {
	owner, ok := m.Node.(*ast.IdentifierNode)
	if !ok {
		return ""
	}
	switch property := m.Property.(type) {
	case *ast.StringNode:
		return owner.Value + "." + property.Value
	case *ast.IntegerNode:
		if n.made[owner] {
			return fmt.Sprintf("%s[%d]", owner.Value, property.Value)
		}
	}
	return ""
}

// visitor is a function as an ast.Visitor.
type visitor func(ast.Node)

func (v visitor) Visit(node *ast.Node) { v(*node) }

func compile(text string, catalog recording.Catalog) (_ *expression, parts []recording.Part, err error) {
	if len(text) > longestExpression {
		return nil, nil, errors.New("an expression has at most 256 KiB")
	}
	text = norm.NFC.String(text) // Expr's names have no combining accents
	tree, err := parser.Parse(text)
	if err != nil {
		return nil, nil, err
	}
	e, names := &expression{text: text, variables: map[string]any{}}, &namer{map[ast.Node]bool{}}
	declared := types.Map{clock: types.Float64}
	ast.Walk(&tree.Node, names)
	ast.Walk(&tree.Node, visitor(func(node ast.Node) {
		if !names.made[node] {
			return
		}
		name := node.(*ast.IdentifierNode).Value
		if part, found := catalog.Lookup(name); !found {
			err = cmp.Or(err, catalog.Unknown(name))
		} else if !slices.Contains(e.names, name) {
			e.names, e.parts, declared[name] = append(e.names, name), append(e.parts, part), typeOf(part)
		}
	}))
	if err == nil {
		_, err = expr.Compile(text, expr.Env(declared), expr.Patch(names), expr.AsBool()) // the guards hide the types
	}
	if err == nil {
		e.program, err = expr.Compile(text, expr.Env(declared), expr.Patch(names), expr.Patch(guard{}), expr.Function(guardName, refuseNaN))
	}
	return e, e.parts, err
}

// guard passes the result of each calculation through refuseNaN. A comparison would
// swallow a NaN, and != or ! would then make a pass of it.
type guard struct{}

const guardName = "a number"

func (guard) Visit(node *ast.Node) {
	var name string
	switch found := (*node).(type) {
	case *ast.BinaryNode:
		if slices.Contains([]string{"+", "-", "*", "/", "**", "^"}, found.Operator) {
			name = found.Operator
		}
	case *ast.BuiltinNode:
		name = found.Name
	}
	if name != "" {
		ast.Patch(node, &ast.CallNode{Callee: &ast.IdentifierNode{Value: guardName}, Arguments: []ast.Node{*node, &ast.StringNode{Value: name}}})
	}
}

func refuseNaN(arguments ...any) (any, error) {
	if x, ok := arguments[0].(float64); ok && math.IsNaN(x) {
		return nil, fmt.Errorf("%q gives NaN", arguments[1])
	}
	return arguments[0], nil
}

func typeOf(part recording.Part) types.Type {
	element := types.Int
	switch part.Declared().Type {
	case plan.Bool:
		element = types.Bool
	case plan.Float32, plan.Float64:
		element = types.Float64
	case plan.Uint64:
		element = types.Any
	}
	if part.Count > 1 {
		return types.Array(element)
	}
	return element
}

func native(v recording.Value) any {
	if n, whole := v.Int(); v.Type == plan.Bool {
		return n != 0
	} else if whole {
		return int(n)
	}
	return v.Float()
}

func (e *expression) judge(held *recording.Cursor, span recording.Window) *failure {
	// A span also begins where another check's signal changes.
	if e.judged > 0 && !slices.ContainsFunc(e.parts, func(p recording.Part) bool { return held.Held(p.Model).From == span.From }) {
		return nil
	}
	e.judged++
	e.variables[clock] = float64(span.From) / 1e9
	for n, part := range e.parts {
		elements := make([]any, part.Count)
		for i := range elements {
			elements[i] = native(part.Value(held.Held(part.Model), i))
		}
		if e.variables[e.names[n]] = elements; part.Count == 1 {
			e.variables[e.names[n]] = elements[0]
		}
	}
	holds, err := e.machine.Run(e.program, e.variables)
	if holds == true {
		return nil
	}
	var values []string
	for _, name := range e.names {
		values = append(values, fmt.Sprintf("%s = %.200s", name, fmt.Sprint(e.variables[name])))
	}
	what := "is false"
	if err != nil {
		first, _, _ := strings.Cut(err.Error(), "\n")
		what = "cannot be worked out: " + first
	}
	return failAt(span.From, strings.Join(strings.Fields(e.text), " "), "%s, with %s", what, strings.Join(values, ", "))
}

func (e *expression) conclude(recording.Window) (string, *failure) {
	return fmt.Sprintf("it held at %d times", e.judged), nil
}
