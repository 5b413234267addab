package review

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// form is a definition that is ready for use.
type form struct {
	definition
	key    string
	schema *validate.Schema
	shape  *jsoncheck.Shape
}

func newForm(def definition) (*form, error) {
	schema, err := validate.Compile(def.Schema)
	if err != nil {
		return nil, err
	}
	data, err := json.Marshal([]any{def.Schema, def.Fields, def.Hosted})
	return &form{definition: def, key: sum(data), schema: schema, shape: jsoncheck.ShapeOf(schema)}, err
}

// problems returns how a value fails the schema.
func (f *form) problems(value *jsoncheck.Value) validate.Problems {
	err := f.schema.Validate(value.Append(nil))
	problems, ok := errors.AsType[validate.Problems](err)
	if err != nil && !ok {
		return validate.Problems{{Message: err.Error()}}
	}
	return problems
}

func refuse(problems ...validate.Problem) error {
	return &assay.Error{Kind: assay.KindInvalidInput, Err: validate.Problems(problems)}
}

func refuseAt(path, message string) error {
	return refuse(validate.Problem{Path: path, Message: message})
}

// only reports whether a shape allows one kind of value, and perhaps null.
func only(shape *jsoncheck.Shape, kind jsoncheck.Kind) bool {
	shape = shape.Sole()
	return shape != nil && shape.Kinds&^jsoncheck.Null == kind
}

// shapeAt returns the shape of a place, or refuses one that the value cannot have.
func (f *form) shapeAt(value *jsoncheck.Value, path string) (*jsoncheck.Shape, error) {
	if path != "" && path[0] != '/' {
		return nil, refuseAt(path, `is no JSON pointer; write it like "/total" or "/lines/0/amount"`)
	}
	shape := f.shape
	for _, step := range steps(path) {
		inner, outer := child(value, step), shape.Sole()
		if value.Is(jsoncheck.Array) || only(shape, jsoncheck.Array) {
			if inner == nil {
				return nil, refuseAt(path, "is no item of the list; items count from 0")
			}
			shape = outer.Item(index(step))
		} else {
			var named bool
			shape, named = outer.Member(step)
			if !named && inner == nil && (outer == nil || !outer.IsMap()) {
				return nil, refuseAt(path, "is not one of the fields")
			}
		}
		value = inner
	}
	return shape, nil
}

func null() *jsoncheck.Value { return &jsoncheck.Value{Kind: jsoncheck.Null, Text: "null"} }

// emptyOf returns what stands for "not stated" in a place, or nil if nothing does.
func emptyOf(shape *jsoncheck.Shape) *jsoncheck.Value {
	for _, v := range []*jsoncheck.Value{null(), jsoncheck.List()} {
		if len(shape.Check(v)) == 0 {
			return v
		}
	}
	return nil
}

// blankOf returns a value that is yet to be filled in.
func blankOf(shape *jsoncheck.Shape) *jsoncheck.Value {
	switch {
	case only(shape, jsoncheck.Array):
		return jsoncheck.List()
	case !only(shape, jsoncheck.Object):
		return null()
	}
	object := jsoncheck.NewObject()
	for _, key := range shape.Sole().Required {
		if member, _ := shape.Sole().Member(key); emptyOf(member) != nil {
			object.Add(key, emptyOf(member))
		}
	}
	return object
}

// unstated reports whether a value says nothing. v may be nil.
func unstated(v *jsoncheck.Value) bool {
	return v == nil || v.Is(jsoncheck.Null) || v.Is(jsoncheck.String) && strings.TrimSpace(v.Text) == ""
}

// places returns all that a person checks in a value: its single values, stated or
// not, and behind the items of a list or map the list or map itself, which may lack one.
func places(path string, v *jsoncheck.Value, shape *jsoncheck.Shape) (paths []string) {
	shape = shape.Sole()
	switch {
	case v.Is(jsoncheck.Array):
		for i := range v.Items {
			paths = append(paths, places(path+"/"+strconv.Itoa(i), &v.Items[i], shape.Item(i))...)
		}
	case v.Is(jsoncheck.Object):
		for i, member := range v.Items {
			inner, _ := shape.Member(member.Key)
			paths = append(paths, places(jsoncheck.Child(path, member.Key), &v.Items[i], inner)...)
		}
		for key := range shape.Members() {
			if key != jsoncheck.AnyKey && !v.Has(key) {
				paths = append(paths, jsoncheck.Child(path, key))
			}
		}
		if len(paths) > 0 && (shape == nil || !shape.IsMap()) {
			return paths
		}
	}
	return append(paths, path)
}

// placeOf returns the step to an item or member of v, and its shape.
func placeOf(v *jsoncheck.Value, i int, shape *jsoncheck.Shape) (step string, inner *jsoncheck.Shape) {
	if v.Is(jsoncheck.Object) {
		inner, _ = shape.Member(v.Items[i].Key)
		return v.Items[i].Key, inner
	}
	return strconv.Itoa(i), shape.Item(i)
}

// settle gives the decimals, identifiers and unstated members in a correction their
// stored spelling, and refuses an identifier with a typing error.
func settle(path string, v *jsoncheck.Value, shape *jsoncheck.Shape) error {
	if shape = shape.Sole(); shape == nil {
		return nil
	}
	format := checkdigit.Kind(shape.Format)
	switch {
	case v.Is(jsoncheck.Number) && shape.Format == jsoncheck.FormatDecimal && !shape.Allows(jsoncheck.Number):
		if jsoncheck.Bounded(v.Text) {
			v.Kind, v.Text = jsoncheck.String, jsoncheck.Decimal(v.Text)
		}
	case v.Is(jsoncheck.Number) && !shape.Allows(jsoncheck.Number) && jsoncheck.Bounded(v.Text):
		if whole, ok := jsoncheck.Whole(v.Text); ok {
			v.Text = whole
		}
	case v.Is(jsoncheck.String) && slices.Contains([]checkdigit.Kind{checkdigit.IBAN, checkdigit.VATID}, format):
		kind, good := checkdigit.Check(v.Text)
		if kind == format && !good || kind != format && format == checkdigit.IBAN {
			return refuseAt(path, "has the wrong length or check digits; look for a typing error")
		}
		if kind == format {
			v.Text = checkdigit.Compact(v.Text)
		}
	case v.Is(jsoncheck.Object):
		for _, key := range shape.Required {
			if inner, _ := shape.Member(key); unstated(v.Member(key)) && emptyOf(inner).Is(jsoncheck.Null) {
				v.Set(key, null())
			}
		}
	}
	for i := range v.Items {
		step, inner := placeOf(v, i, shape)
		if err := settle(jsoncheck.Child(path, step), &v.Items[i], inner); err != nil {
			return err
		}
	}
	return nil
}
