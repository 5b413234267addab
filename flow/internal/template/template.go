// Package template evaluates JSON whose strings may hold ${expressions}. A string
// that is one expression becomes its value, of any type. In longer text an
// expression becomes text, and $${ stands for ${. Values are never evaluated again.
package template

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay/internal/input/exactjson"
)

// Template is compiled JSON. It is safe for concurrent use.
type Template struct {
	// Exprs lists the expressions, ordered by their place.
	Exprs []*Expr
	// Texts are the places of the strings that are more than one expression.
	Texts []string
	root  any
}

// Error is a fault at a JSON pointer.
type Error struct {
	Path string
	Err  error
}

// text is a string with expressions: its parts are strings and *Expr.
type text []any

// Compile reads a JSON value. The template is of use only if there are no errors.
func Compile(data []byte) (*Template, []Error) {
	t := &Template{}
	root, err := DecodeExact(data)
	if err != nil {
		return t, []Error{{"", err}}
	}
	var errs []Error
	t.root = t.compile(root, "", &errs)
	return t, errs
}

func (t *Template) compile(v any, path string, errs *[]Error) any {
	switch v := v.(type) {
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			v[key] = t.compile(v[key], path+"/"+strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1"), errs)
		}
	case []any:
		for i := range v {
			v[i] = t.compile(v[i], path+"/"+strconv.Itoa(i), errs)
		}
	case string:
		parts, err := t.split(v, path)
		if err != nil {
			*errs = append(*errs, Error{path, err})
			t.Exprs = append(t.Exprs, &Expr{Path: path})
		}
		if len(parts) > 1 && slices.ContainsFunc(parts, func(p any) bool { _, ok := p.(*Expr); return ok }) {
			t.Texts = append(t.Texts, path)
		}
		return parts
	}
	return v
}

func (t *Template) split(s, path string) (text, error) {
	var parts text
	for s != "" {
		before, after, found := strings.Cut(s, "${")
		if found && strings.HasSuffix(before, "$") {
			parts, s = append(parts, before+"{"), after
			continue
		}
		if before != "" {
			parts = append(parts, before)
		}
		if !found {
			break
		}
		end := closing(after)
		if end < 0 {
			return nil, errors.New("a ${ is not closed; write $${ for the plain characters")
		}
		e, err := compileExpr(path, after[:end])
		if err != nil {
			return nil, err
		}
		t.Exprs = append(t.Exprs, e)
		parts, s = append(parts, e), after[end+1:]
	}
	return parts, nil
}

// Selection returns the expression of a template that only selects a value by
// name, such as "${input.items}", or else nil.
func (t *Template) Selection() *Expr {
	if parts, _ := t.root.(text); len(parts) == 1 && len(t.Exprs) == 1 && t.Exprs[0].selects {
		return t.Exprs[0]
	}
	return nil
}

// Eval returns the JSON, with the value of each expression as run gives it.
func (t *Template) Eval(run func(*Expr) (any, error)) (json.RawMessage, error) {
	v, err := eval(t.root, run)
	if err != nil {
		return nil, err
	}
	return Encode(v)
}

func eval(v any, run func(*Expr) (any, error)) (_ any, err error) {
	switch v := v.(type) {
	case map[string]any:
		out := make(map[string]any, len(v))
		for key := range v {
			if out[key], err = eval(v[key], run); err != nil {
				return nil, err
			}
		}
		return out, nil
	case []any:
		out := make([]any, len(v))
		for i := range v {
			if out[i], err = eval(v[i], run); err != nil {
				return nil, err
			}
		}
		return out, nil
	case text:
		return v.eval(run)
	}
	return v, nil
}

func (t text) eval(run func(*Expr) (any, error)) (any, error) {
	var out strings.Builder
	for _, part := range t {
		e, ok := part.(*Expr)
		if !ok {
			out.WriteString(part.(string))
			continue
		}
		v, err := run(e)
		if d, ok := v.(time.Duration); ok {
			v = d.String()
		}
		switch {
		case err != nil || len(t) == 1:
			return v, err
		case v == nil:
			return nil, e.explain(errors.New(`there is no value to put into the text; ?? "" gives a default`))
		}
		data, err := Encode(v)
		if err != nil {
			return nil, e.explain(err)
		}
		out.WriteString(Text(data))
	}
	return out.String(), nil
}

// Text returns the content of a JSON string, and any other JSON as it is.
func Text(data []byte) string {
	var s string
	if bytes.HasPrefix(data, []byte(`"`)) && json.Unmarshal(data, &s) == nil {
		return s
	}
	return string(data)
}

// Encode writes compact JSON without escaping HTML.
func Encode(v any) (json.RawMessage, error) {
	data, err := exactjson.Encode(v)
	if err != nil {
		return nil, fmt.Errorf("the value cannot be written as JSON: %w", err)
	}
	return data, nil
}

// Decode reads JSON for expressions; no data gives nil. Whole numbers are ints,
// and those too large for one keep their digits.
func Decode(data []byte) (any, error) { return decode(data, number) }

func decode(data []byte, scalar func(any) any) (any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	var v any
	if err := exactjson.Decode(data, &v); err != nil {
		return nil, err
	}
	return Map(v, scalar), nil
}

func number(v any) any {
	n, ok := v.(json.Number)
	if !ok {
		return v
	}
	if i, err := strconv.Atoi(string(n)); err == nil {
		return i
	}
	if f, err := n.Float64(); err == nil && strings.ContainsAny(string(n), ".eE") {
		return f
	}
	return n
}

// Map replaces, in place, each scalar of a decoded value by what f gives.
func Map(v any, f func(any) any) any {
	switch v := v.(type) {
	case map[string]any:
		for key := range v {
			v[key] = Map(v[key], f)
		}
		return v
	case []any:
		for i := range v {
			v[i] = Map(v[i], f)
		}
		return v
	}
	return f(v)
}
