// Package jsoncheck holds the project's JSON tree, which keeps member order and
// exact digits, and a compiled JSON Schema that checks such a tree.
package jsoncheck

import (
	"encoding/json"
	"math/big"
	"slices"
	"strconv"
	"strings"
)

// Kind is the type of a [Value]. Kinds combine into sets.
type Kind uint8

// The kinds. Integer appears only in sets, and no Value has it. Bare is
// unquoted text in a damaged reply, whose type only a schema can tell.
const (
	Null Kind = 1 << iota
	Bool
	Number
	Integer
	String
	Array
	Object
	Bare

	Any = Null | Bool | Number | Integer | String | Array | Object
)

// Value is a JSON value.
type Value struct {
	// Key is the name of an object's member.
	Key string
	// Text is a string's content, or another scalar's literal.
	Text  string
	Items []Value
	Kind  Kind
}

// Member returns the first member with the given name, or nil. v may be nil.
func (v *Value) Member(key string) *Value {
	if v == nil {
		return nil
	}
	for i := range v.Items {
		if v.Items[i].Key == key {
			return &v.Items[i]
		}
	}
	return nil
}

// Size counts v and all values in it.
func (v *Value) Size() int {
	n := 1
	for i := range v.Items {
		n += v.Items[i].Size()
	}
	return n
}

// Equal reports whether two values say the same, whatever their member order
// and their spelling of numbers.
func (v *Value) Equal(w *Value) bool {
	if v.Kind != w.Kind || len(v.Items) != len(w.Items) {
		return false
	}
	if v.Text != w.Text {
		return v.Kind == Number && Bounded(v.Text) && Bounded(w.Text) && rat(v.Text).Cmp(rat(w.Text)) == 0
	}
	a, b := v.Items, w.Items
	if v.Kind == Object {
		byKey := func(x, y Value) int { return strings.Compare(x.Key, y.Key) }
		a, b = slices.SortedStableFunc(slices.Values(a), byKey), slices.SortedStableFunc(slices.Values(b), byKey)
	}
	for i := range a {
		if v.Kind == Object && a[i].Key != b[i].Key || !a[i].Equal(&b[i]) {
			return false
		}
	}
	return true
}

// Append appends v as compact JSON.
func (v *Value) Append(out []byte) []byte { return v.append(out, appendString) }

// Marshal returns v as compact JSON, with the escapes that [json.Marshal] uses in strings.
func (v *Value) Marshal() []byte {
	return v.append(nil, func(out []byte, s string) []byte {
		quoted, _ := json.Marshal(s) // Every string can be encoded.
		return append(out, quoted...)
	})
}

func (v *Value) append(out []byte, quote func([]byte, string) []byte) []byte {
	switch v.Kind {
	case String, Bare:
		return quote(out, v.Text)
	case Array, Object:
		brackets := "[]"
		if v.Kind == Object {
			brackets = "{}"
		}
		out = append(out, brackets[0])
		for i := range v.Items {
			if i > 0 {
				out = append(out, ',')
			}
			if v.Kind == Object {
				out = append(quote(out, v.Items[i].Key), ':')
			}
			out = v.Items[i].append(out, quote)
		}
		return append(out, brackets[1])
	}
	return append(out, v.Text...)
}

func appendString(out []byte, s string) []byte {
	const hex = "0123456789abcdef"
	out = append(out, '"')
	start := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		out = append(out, s[start:i]...)
		start = i + 1
		if n := strings.IndexByte("\"\\\n\r\t", c); n >= 0 {
			out = append(out, '\\', `"\nrt`[n])
		} else {
			out = append(out, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(out, s[start:]...), '"')
}

// generic returns v as encoding/json would decode it with UseNumber. A number
// that is not [Bounded] becomes 0, as the validator would panic on it.
func (v *Value) generic() any {
	switch v.Kind {
	case Null:
		return nil
	case Bool:
		return v.Text == "true"
	case Number:
		if !Bounded(v.Text) {
			return json.Number("0")
		}
		return json.Number(v.Text)
	case Array:
		items := make([]any, len(v.Items))
		for i := range v.Items {
			items[i] = v.Items[i].generic()
		}
		return items
	case Object:
		members := make(map[string]any, len(v.Items))
		for i := range v.Items {
			members[v.Items[i].Key] = v.Items[i].generic()
		}
		return members
	}
	return v.Text
}

// Bounded reports whether a number literal has at most 300 characters and an
// exponent of at most ±400, and does not overflow a float64.
func Bounded(number string) bool {
	if len(number) > 300 {
		return false
	}
	i := strings.IndexAny(number, "eE")
	if i < 0 {
		return true
	}
	if exp, err := strconv.Atoi(number[i+1:]); err != nil || exp < -400 || exp > 400 {
		return false
	}
	_, err := strconv.ParseFloat(number, 64)
	return err == nil
}

// Whole returns a number literal in the form that Go's integers decode, if its
// value is whole: "12" for 12.0 and for 1.2e1.
func Whole(number string) (string, bool) {
	if !strings.ContainsAny(number, ".eE") && number != "-0" {
		return number, true
	}
	if !Bounded(number) {
		return "", false
	}
	r := rat(number)
	return r.Num().String(), r.IsInt()
}

func rat(number string) *big.Rat {
	r, _ := new(big.Rat).SetString(number)
	return r
}

var pointerEscaper = strings.NewReplacer("~", "~0", "/", "~1")

// Child returns the JSON pointer to a member of the value at path.
func Child(path, key string) string { return path + "/" + pointerEscaper.Replace(key) }

// AppendChild is [Child] for a path that is being built.
func AppendChild(path []byte, key string) []byte {
	return append(append(path, '/'), pointerEscaper.Replace(key)...)
}
