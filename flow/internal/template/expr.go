package template

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/expr-lang/expr"
	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"
	"github.com/expr-lang/expr/vm"
)

// Expr is one ${…}.
type Expr struct {
	// Path is the JSON pointer of the string that holds it.
	Path string
	// Refs are the names that it reads, each followed by the members that it
	// selects by name: nodes.a.b[i] gives {"nodes", "a", "b"}.
	Refs    [][]string
	source  string
	program *vm.Program
	// selects is true if the expression is its one reference and nothing more.
	selects bool
}

func compileExpr(path, source string) (e *Expr, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("the expression cannot be read: %v", p)
		}
	}()
	if strings.TrimSpace(source) == "" {
		return nil, errors.New("the expression is empty")
	}
	e = &Expr{Path: path, source: strings.TrimSpace(source)}
	tree, err := parser.Parse(source)
	if err == nil {
		options := []expr.Option{expr.Patch(ticking{})}
		for name, f := range functions {
			options = append(options, expr.Function(name, f))
		}
		e.program, err = expr.Compile(source, options...)
	}
	if err != nil {
		return nil, e.explain(err)
	}
	r := refs{at: map[ast.Node]int{}}
	ast.Walk(&tree.Node, &r)
	e.Refs = slices.DeleteFunc(r.paths, func(path []string) bool {
		return slices.Contains(r.declared, path[0]) || functions[path[0]] != nil
	})
	_, e.selects = r.at[tree.Node]
	return e, nil
}

// explain drops the several lines of source that expr's errors carry.
func (e *Expr) explain(err error) error {
	message := err.Error()
	if located, ok := errors.AsType[*file.Error](err); ok {
		message = located.Message
	}
	return fmt.Errorf("${%.80s}: %.200s", e.source, message)
}

// refs collects paths. It sees the children of a node before the node.
type refs struct {
	paths    [][]string
	at       map[ast.Node]int
	declared []string
}

func (r *refs) Visit(node *ast.Node) {
	switch n := (*node).(type) {
	case *ast.IdentifierNode:
		r.at[n] = len(r.paths)
		r.paths = append(r.paths, []string{n.Value})
	case *ast.MemberNode:
		i, known := r.at[n.Node]
		if name, ok := n.Property.(*ast.StringNode); ok && known {
			r.at[n], r.paths[i] = i, append(r.paths[i], name.Value)
		}
	case *ast.ChainNode:
		if i, ok := r.at[n.Node]; ok {
			r.at[n] = i
		}
	case *ast.VariableDeclaratorNode:
		r.declared = append(r.declared, n.Name)
	}
}

// Selects reports whether e only passes on a value that it names, and computes nothing.
func (e *Expr) Selects() bool { return e.selects }

// tick is the function that each round of a predicate calls. No expression can spell its name.
const tick = "a tick"

// ticking lets predicates be stopped. Nested ones can run for ever and allocate nothing.
type ticking struct{}

func (ticking) Visit(node *ast.Node) {
	if p, ok := (*node).(*ast.PredicateNode); ok {
		p.Node = &ast.SequenceNode{Nodes: []ast.Node{&ast.CallNode{Callee: &ast.IdentifierNode{Value: tick}}, p.Node}}
	}
}

// Run evaluates e until ctx ends. It adds a member to env.
func (e *Expr) Run(ctx context.Context, env map[string]any) (any, error) {
	env[tick] = func(...any) (any, error) { return nil, ctx.Err() }
	v, err := expr.Run(e.program, env)
	if err != nil {
		return nil, e.explain(err)
	}
	return v, nil
}

// closing returns the index of the brace that ends an expression, or -1.
func closing(s string) int {
	depth := 0
	var quote byte
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case quote != 0 && quote != '`' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'' || c == '`':
			quote = c
		case c == '{':
			depth++
		case c == '}' && depth == 0:
			return i
		case c == '}':
			depth--
		}
	}
	return -1
}
