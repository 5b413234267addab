// Package schema derives the JSON Schema of a Go type.
//
// It reads the struct tags and the JSONSchema, JSONSchemaAlias and
// JSONSchemaExtend methods of github.com/invopop/jsonschema, but walks the type
// itself, by the rules of encoding/json: that package's reflector confuses
// types of the same name, and overflows the stack when it inlines a recursive one.
package schema

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"net/netip"
	"reflect"
	"strconv"
	"time"

	"github.com/invopop/jsonschema"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// For returns the schema of the JSON that decodes into t. Properties are in
// field order, and required unless tagged omitempty or omitzero. Pointers below
// the root are nullable, objects are closed, and only recursive types use $defs.
// A type that cannot be expressed is an error of [assay.KindInvalidInput].
func For(t reflect.Type) (json.RawMessage, error) { return derive(t, false) }

// Reading returns the schema by which a reply to [For]'s is read. It also gives
// the types with UnmarshalText the format that they are found to have, and null if
// they take it. That is not sent, since hosts' caches and recordings match whole requests.
func Reading(t reflect.Type) (json.RawMessage, error) { return derive(t, true) }

func derive(t reflect.Type, reading bool) (data json.RawMessage, err error) {
	defer func() {
		if p := recover(); p != nil { // A type's own schema methods run in here.
			err = fmt.Errorf("panic: %v", p)
		}
		if err != nil {
			data, err = nil, assay.Errorf(assay.KindInvalidInput, "schema of %v: %w", t, err)
		}
	}()
	if t == nil {
		return nil, errors.New("there is no type")
	}
	if t, err = pointee(t); err != nil {
		return nil, err
	}
	w := walker{open: map[reflect.Type]bool{}, names: map[reflect.Type]string{}, defs: jsonschema.Definitions{}}
	w.reading = reading
	root, err := w.schema(t)
	if err != nil {
		return nil, err
	}
	if name, ok := w.names[t]; ok { // Vendors want a type at the root, not a $ref.
		root = new(*w.defs[name])
	}
	if len(w.defs) > 0 {
		root.Definitions = w.defs
	}
	if data, err = json.Marshal(root); err != nil {
		return nil, err
	}
	if string(data) == "true" {
		data = []byte("{}")
	}
	_, data, err = jsoncheck.Compile(data)
	return data, err
}

func pointee(t reflect.Type) (reflect.Type, error) {
	for depth := 0; t.Kind() == reflect.Pointer; depth++ {
		if depth > 8 {
			return nil, fmt.Errorf("%v points to itself", t)
		}
		t = t.Elem()
	}
	return t, nil
}

type walker struct {
	open  map[reflect.Type]bool   // the types being walked
	names map[reflect.Type]string // the recursive types
	defs  jsonschema.Definitions

	reading bool // see [Reading]
	// declared is set within a field whose tag names its type, which then stands in for probing.
	declared bool
}

// schema returns a node that the caller may change.
func (w *walker) schema(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() == reflect.Pointer {
		elem, err := pointee(t)
		if err != nil {
			return nil, err
		}
		s, err := w.schema(elem)
		if err != nil {
			return nil, err
		}
		return nullable(s), nil
	}
	if _, named := w.names[t]; !named && w.open[t] && t.Name() != "" {
		w.names[t] = "Type" + strconv.Itoa(len(w.names)+1) // Go's names may clash or hold brackets.
	}
	if _, named := w.names[t]; !named {
		w.open[t] = true
		s, err := w.inline(t)
		delete(w.open, t)
		if err != nil {
			return nil, err
		}
		if x, ok := reflect.New(t).Interface().(interface{ JSONSchemaExtend(*jsonschema.Schema) }); ok {
			x.JSONSchemaExtend(s)
		}
		if _, named = w.names[t]; !named {
			return s, nil
		}
		w.defs[w.names[t]] = s
	}
	return &jsonschema.Schema{Ref: "#/$defs/" + w.names[t]}, nil
}

func (w *walker) inline(t reflect.Type) (*jsonschema.Schema, error) {
	switch v := reflect.New(t).Interface().(type) {
	case interface{ JSONSchema() *jsonschema.Schema }:
		return new(*v.JSONSchema()), nil
	case interface{ JSONSchemaAlias() any }:
		return w.schema(reflect.TypeOf(v.JSONSchemaAlias()))
	case *time.Time:
		return &jsonschema.Schema{Type: "string", Format: "date-time"}, nil
	case *json.Number:
		return &jsonschema.Schema{Type: "number"}, nil
	case *big.Int:
		return &jsonschema.Schema{Type: "integer"}, nil
	case *json.RawMessage:
		return &jsonschema.Schema{}, nil
	case *netip.Addr:
		return &jsonschema.Schema{Type: "string", AnyOf: []*jsonschema.Schema{
			{Type: "string", Format: "ipv4"}, {Type: "string", Format: "ipv6"},
		}}, nil
	case encoding.TextUnmarshaler:
		if p := (probe{t}); w.declared || p.isText() {
			return w.text(p), nil
		}
	}
	if implements[json.Unmarshaler](t) {
		if w.declared {
			return nil, opaque(t)
		}
		return w.probed(probe{t})
	}
	switch t.Kind() {
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}, nil
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}, nil
	case reflect.Float64:
		return &jsonschema.Schema{Type: "number"}, nil
	case reflect.Float32:
		return &jsonschema.Schema{Type: "number", Format: "float"}, nil
	case reflect.Struct:
		return w.object(t)
	case reflect.Slice, reflect.Array:
		return w.array(t)
	case reflect.Map:
		return w.dictionary(t)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return &jsonschema.Schema{}, nil
		}
	default:
		if s := integer(t); s != nil {
			return s, nil
		}
	}
	return nil, fmt.Errorf(`JSON cannot be decoded into %v; tag the field json:"-"`, t)
}

// text returns the schema of a type that decodes itself from a string.
func (w *walker) text(p probe) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	if w.reading {
		s.Format = p.format()
	}
	return s
}

var errOpaque = errors.New(`decodes itself, and its JSON is unknown; ` +
	`give it a method JSONSchemaAlias() any, or tag the field jsonschema:"type=object"`)

func opaque(t reflect.Type) error { return fmt.Errorf("%v %w", t, errOpaque) }

// integer returns nil for other types. Wide integers are bounded by a format,
// as 19-digit limits would cost tokens and break servers' grammars.
func integer(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "integer"}
	number := func(n int64) json.Number { return json.Number(strconv.FormatInt(n, 10)) }
	switch v := reflect.Zero(t); {
	case v.CanInt() && t.Bits() >= 32:
		s.Format = "int" + strconv.Itoa(t.Bits())
	case v.CanInt():
		s.Minimum, s.Maximum = number(-1<<(t.Bits()-1)), number(1<<(t.Bits()-1)-1)
	case v.CanUint() && t.Bits() == 64:
		s.Minimum, s.Format = "0", "uint64"
	case v.CanUint():
		s.Minimum, s.Maximum = "0", number(1<<t.Bits()-1)
	default:
		return nil
	}
	return s
}

func (w *walker) array(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Kind() == reflect.Slice && t.Elem() == reflect.TypeFor[byte]() {
		return &jsonschema.Schema{Type: "string", ContentEncoding: "base64"}, nil
	}
	items, err := w.schema(t.Elem())
	s := &jsonschema.Schema{Type: "array", Items: items}
	if t.Kind() == reflect.Array {
		s.MinItems, s.MaxItems = new(uint64(t.Len())), new(uint64(t.Len()))
	}
	return s, err
}

func (w *walker) dictionary(t reflect.Type) (*jsonschema.Schema, error) {
	values, err := w.schema(t.Elem())
	s := &jsonschema.Schema{Type: "object", AdditionalProperties: values}
	_, text := reflect.New(t.Key()).Interface().(encoding.TextUnmarshaler)
	switch key := reflect.Zero(t.Key()); {
	case text, key.Kind() == reflect.String:
	case key.CanInt():
		s.PropertyNames = &jsonschema.Schema{Pattern: "^-?[0-9]+$"}
	case key.CanUint():
		s.PropertyNames = &jsonschema.Schema{Pattern: "^[0-9]+$"}
	default:
		return nil, fmt.Errorf("%v cannot be the key of a JSON object", t.Key())
	}
	return s, err
}

func nullable(s *jsonschema.Schema) *jsonschema.Schema {
	if reflect.DeepEqual(s, &jsonschema.Schema{}) {
		return s
	}
	if s.Type == "" || s.Const != nil || s.Extras != nil || s.AnyOf != nil || s.OneOf != nil || s.AllOf != nil {
		outer := &jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
		s.Description = ""
		return outer
	}
	s.Type, s.Extras = "", map[string]any{"type": []string{s.Type, "null"}}
	if s.Enum != nil {
		s.Enum = append(s.Enum[:len(s.Enum):len(s.Enum)], nil)
	}
	return s
}
