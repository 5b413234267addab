package record

import (
	"bytes"
	"cmp"
	"encoding/json"
	"iter"
	"reflect"
	"strings"
	"sync"

	"github.com/assay/assay"
)

// shape is the member names of a type's JSON form. It shows in one quick scan that
// a record has no unknown members, which is nearly always so. A name that it lacks
// costs time, but does no harm. A nil shape takes any JSON as it is.
type shape struct {
	members map[string]*shape // of a struct, by their quoted names
	each    *shape            // of a list or map
}

var shapes sync.Map // from reflect.Type to *shape

func shapeOf[T any]() *shape {
	t := reflect.TypeFor[T]()
	s, ok := shapes.Load(t)
	if !ok {
		s, _ = shapes.LoadOrStore(t, newShape(t, map[reflect.Type]*shape{}))
	}
	return s.(*shape)
}

// errorShape has the members that [assay.Error.MarshalJSON] writes.
func errorShape(seen map[reflect.Type]*shape) *shape {
	s := &shape{members: map[string]*shape{`"usage"`: newShape(reflect.TypeFor[assay.Usage](), seen)}}
	for name := range strings.FieldsSeq("kind message stage retry_after_ns status attempts exhausted id") {
		s.members[`"`+name+`"`] = nil
	}
	s.members[`"causes"`] = &shape{each: s}
	return s
}

func newShape(t reflect.Type, seen map[reflect.Type]*shape) *shape {
	switch kind := t.Kind(); {
	case seen[t] != nil:
	case kind == reflect.Pointer:
		return newShape(t.Elem(), seen)
	case t == reflect.TypeFor[assay.Error]():
		return errorShape(seen)
	case t == reflect.TypeFor[json.RawMessage]():
	case kind == reflect.Slice || kind == reflect.Array || kind == reflect.Map:
		seen[t] = &shape{}
		seen[t].each = newShape(t.Elem(), seen)
	case kind == reflect.Struct:
		seen[t] = &shape{members: map[string]*shape{}}
		for _, f := range reflect.VisibleFields(t) {
			name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
			if f.IsExported() && name != "-" && (name != "" || !f.Anonymous) && !belowNamed(t, f) {
				seen[t].members[`"`+cmp.Or(name, f.Name)+`"`] = newShape(f.Type, seen)
			}
		}
	}
	return seen[t]
}

// belowNamed reports whether f comes from an embedded struct that is a member itself.
func belowNamed(t reflect.Type, f reflect.StructField) bool {
	return len(f.Index) > 1 && t.FieldByIndex(f.Index[:len(f.Index)-1]).Tag.Get("json") != ""
}

// covers reports whether s knows every member in a JSON value.
func (s *shape) covers(value []byte) bool {
	if s == nil || s.members == nil && s.each == nil {
		return true
	}
	for quoted, part := range parts(value) {
		inner, known := s.each, true
		if s.members != nil {
			inner, known = s.members[string(quoted)]
		}
		if !known || !inner.covers(part) {
			return false
		}
	}
	return true
}

// parts yields the quoted names and the values of an object, or the elements of an
// array, without decoding them. The JSON must be valid, and have no space around it.
func parts(value []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(quoted, part []byte) bool) {
		if len(value) == 0 || value[0] != '{' && value[0] != '[' {
			return
		}
		var quoted []byte
		for i, start, depth := 1, 1, 0; i < len(value); i++ {
			switch c := value[i]; {
			case c == '"':
				i = closingQuote(value, i)
			case c == '{' || c == '[':
				depth++
			case depth > 0:
				if c == '}' || c == ']' {
					depth--
				}
			case c == ':':
				quoted, start = bytes.TrimSpace(value[start:i]), i+1
			case c == ',' || c == '}' || c == ']':
				if part := bytes.TrimSpace(value[start:i]); len(part) > 0 && !yield(quoted, part) {
					return
				}
				start = i + 1
			}
		}
	}
}

func closingQuote(value []byte, i int) int {
	for i++; value[i] != '"'; i++ {
		if value[i] == '\\' {
			i++
		}
	}
	return i
}
