package wire

import (
	"bytes"
	"encoding/json"
)

// object is a JSON object that keeps its order. Its values are *object, []any,
// string, json.Number, bool or nil. A nil *object is empty.
type object struct {
	names  []string
	values map[string]any
}

// newObject takes names and values in turn.
func newObject(pairs ...any) *object {
	o := &object{values: map[string]any{}}
	for i := 0; i < len(pairs); i += 2 {
		o.set(pairs[i].(string), pairs[i+1])
	}
	return o
}

func (o *object) get(name string) any {
	if o == nil {
		return nil
	}
	return o.values[name]
}

func (o *object) has(name string) bool {
	if o == nil {
		return false
	}
	_, ok := o.values[name]
	return ok
}

func (o *object) list(name string) []any {
	list, _ := o.get(name).([]any)
	return list
}

func (o *object) set(name string, value any) {
	if !o.has(name) {
		o.names = append(o.names, name)
	}
	o.values[name] = value
}

// without returns a copy of o that lacks the given name.
func (o *object) without(name string) *object {
	rest := newObject()
	for _, n := range o.names {
		if n != name {
			rest.set(n, o.values[n])
		}
	}
	return rest
}

// parseOrdered decodes data, which must be valid JSON. That also bounds its depth.
func parseOrdered(data []byte) any {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return nextValue(dec)
}

func nextValue(dec *json.Decoder) any {
	token, _ := dec.Token()
	switch token {
	case json.Delim('{'):
		o := newObject()
		for dec.More() {
			name, _ := nextValue(dec).(string)
			o.set(name, nextValue(dec))
		}
		_, _ = dec.Token()
		return o
	case json.Delim('['):
		list := []any{}
		for dec.More() {
			list = append(list, nextValue(dec))
		}
		_, _ = dec.Token()
		return list
	}
	return token
}

func appendJSON(out []byte, v any) []byte {
	switch v := v.(type) {
	case *object:
		out = append(out, '{')
		for i, name := range v.names {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(append(appendJSON(out, name), ':'), v.values[name])
		}
		return append(out, '}')
	case []any:
		out = append(out, '[')
		for i, item := range v {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendJSON(out, item)
		}
		return append(out, ']')
	}
	scalar, _ := json.Marshal(v) // What was decoded can be encoded.
	return append(out, scalar...)
}
