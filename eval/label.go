package eval

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

var errNoLabels = errors.New(`it has no "labels"`)

// labelled is an example whose labels have been checked against a schema.
type labelled struct {
	Example
	label *jsoncheck.Value
}

// check reads the labels of all examples, and reports every one that is faulty.
func check(examples []Example, shape *jsoncheck.Shape) ([]labelled, error) {
	if len(examples) == 0 {
		return nil, invalid(errNoExamples)
	}
	all, ids := make([]labelled, len(examples)), map[string]bool{}
	var faults []error
	for i, ex := range examples {
		ex.ID = cmp.Or(ex.ID, strconv.Itoa(i+1))
		label, err := readLabels(ex.Labels, shape)
		switch {
		case ex.Document == nil:
			err = errors.New("it has no document")
		case ids[ex.ID]:
			err = errors.New("its id is used twice")
		}
		if err != nil && ex.line > 0 {
			faults = append(faults, fmt.Errorf("line %d: %w", ex.line, err))
		} else if err != nil {
			faults = append(faults, fmt.Errorf("example %s: %w", ex.ID, err))
		}
		all[i], ids[ex.ID] = labelled{ex, label}, true
	}
	if len(faults) > 0 {
		return nil, invalid(errors.Join(faults...))
	}
	return all, nil
}

func readLabels(labels any, shape *jsoncheck.Shape) (*jsoncheck.Value, error) {
	data, err := json.Marshal(labels)
	if err != nil {
		return nil, fmt.Errorf("its labels are not JSON: %w", err)
	}
	label := jsoncheck.Parse(string(data))
	if formOf(shape, label) == object && len(label.Items) == 0 && !shape.Sole().IsMap() {
		return nil, errNoLabels
	}
	return label, normalise(label, "", shape)
}

// form is whether a place holds a list, an object or a single value.
type form int

const (
	single form = iota
	list
	object
)

// formOf returns what the schema has at a place or, if it allows several forms, what v is.
func formOf(shape *jsoncheck.Shape, v *jsoncheck.Value) form {
	kinds := jsoncheck.Any
	if shape = shape.Sole(); shape != nil {
		kinds = shape.Kinds &^ jsoncheck.Null
	}
	switch {
	case kinds == jsoncheck.Array || kinds&jsoncheck.Array != 0 && v.Is(jsoncheck.Array):
		return list
	case kinds == jsoncheck.Object || kinds&jsoncheck.Object != 0 && v.Is(jsoncheck.Object):
		return object
	}
	return single
}

// answers returns the items of a list, or else the label alone, without those that are empty.
func answers(label *jsoncheck.Value) []*jsoncheck.Value {
	all := []*jsoncheck.Value{label}
	if label.Is(jsoncheck.Array) {
		all = make([]*jsoncheck.Value, len(label.Items))
		for i := range label.Items {
			all[i] = &label.Items[i]
		}
	}
	return slices.DeleteFunc(all, func(v *jsoncheck.Value) bool {
		return v.Is(jsoncheck.Null) || v.Is(jsoncheck.String) && strings.TrimSpace(v.Text) == ""
	})
}

// normalise checks that a label has the shape of its field, and respells it as a value of the field's type.
func normalise(label *jsoncheck.Value, name string, shape *jsoncheck.Shape) error {
	form := formOf(shape, label)
	for _, v := range answers(label) {
		var err error
		switch {
		case form == list:
			err = normalise(v, name, shape.Sole().Item(0))
		case v.Is(jsoncheck.Array) || v.Is(jsoncheck.Object) != (form == object):
			err = fmt.Errorf("the label %q does not have the shape of its field", cmp.Or(name, "labels"))
		case form == object:
			err = normaliseMembers(v, name, shape.Sole())
		default:
			err = respell(v, name, shape.Sole())
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func normaliseMembers(label *jsoncheck.Value, parent string, shape *jsoncheck.Shape) error {
	seen := map[string]bool{}
	for i := range label.Items {
		member := &label.Items[i]
		name, inner := shape.Field(parent, member.Key)
		if inner == nil && shape != nil && len(shape.Props) > 0 {
			name = strings.TrimSuffix(name, jsoncheck.AnyKey) + member.Key
			return fmt.Errorf("the label %q is not one of the fields", name)
		}
		if seen[member.Key] {
			return fmt.Errorf("the label %q stands twice", member.Key)
		}
		seen[member.Key] = true
		if err := normalise(member, name, inner); err != nil {
			return err
		}
	}
	return nil
}

// respell turns a label that a person typed, such as "1. März 2024" or "1.234,5", into a value of its type.
func respell(label *jsoncheck.Value, name string, shape *jsoncheck.Shape) error {
	if shape == nil {
		return nil
	}
	text, ok, typ := strings.TrimSpace(label.Text), true, ""
	switch kinds := shape.Kinds &^ jsoncheck.Null; {
	case shape.Format == "date" || shape.Format == jsoncheck.FormatDay:
		day, _, _ := strings.Cut(text, "T00:00:00") // That is how a time.Time encodes one.
		typ = "date"
		label.Text, ok = mention.OneDate(day)
	case kinds == jsoncheck.Bool:
		typ, label.Kind, label.Text = "boolean", jsoncheck.Bool, strings.ToLower(text)
		ok = label.Text == "true" || label.Text == "false"
	case label.Is(jsoncheck.Number):
	case shape.Format == jsoncheck.FormatDecimal && jsoncheck.IsDecimal(text):
		label.Kind, label.Text = jsoncheck.Number, text
	case shape.Format == jsoncheck.FormatDecimal || kinds&^(jsoncheck.Number|jsoncheck.Integer) == 0:
		digits := strings.TrimPrefix(text, "-")
		readings := spelling.Number(digits)
		if typ, ok = "number", len(readings) == 1; ok {
			label.Kind, label.Text = jsoncheck.Number, strings.TrimSuffix(text, digits)+readings[0]
		}
	}
	if !ok {
		return fmt.Errorf("the label %q is %q, which is not a %s with one reading: "+
			"write it as 2024-03-01, 1234.5 or true", name, text, typ)
	}
	return nil
}

// same reports whether two scalars are one value of a field's type.
func same(a, b *jsoncheck.Value, shape *jsoncheck.Shape) bool {
	if a.Text == b.Text {
		return true
	}
	typed := func(v *jsoncheck.Value) mention.Value {
		if shape = shape.Sole(); v.Is(jsoncheck.Number) {
			return mention.Value{Text: v.Text, Format: "number"}
		} else if shape != nil {
			return mention.Value{Text: v.Text, Format: shape.Format}
		}
		return mention.Value{Text: v.Text}
	}
	return mention.Same(typed(a), typed(b))
}
