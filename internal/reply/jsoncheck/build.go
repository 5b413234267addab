package jsoncheck

import "slices"

// Text returns a string.
func Text(s string) *Value { return &Value{Kind: String, Text: s} }

// List returns an array.
func List(items ...Value) *Value { return &Value{Kind: Array, Items: items} }

// NewObject returns an object without members.
func NewObject() *Value { return &Value{Kind: Object} }

// Has reports whether v has a member of the given name. v may be nil.
func (v *Value) Has(key string) bool { return v.Member(key) != nil }

// Is reports whether v is of one of the kinds. v may be nil.
func (v *Value) Is(kinds Kind) bool { return v != nil && v.Kind&kinds != 0 }

// Content returns the content of a string, or else "". v may be nil.
func (v *Value) Content() string {
	if !v.Is(String) {
		return ""
	}
	return v.Text
}

// Elements returns the items of an array, or else nil. v may be nil.
func (v *Value) Elements() []Value {
	if !v.Is(Array) {
		return nil
	}
	return v.Items
}

// Add appends a copy of item to an object or, with the key "", to an array. It returns v.
func (v *Value) Add(key string, item *Value) *Value {
	v.Items = append(v.Items, Value{key, item.Text, item.Items, item.Kind})
	return v
}

// Set is [Value.Add], but a member of that name is replaced where it stands.
func (v *Value) Set(key string, item *Value) *Value {
	if old := v.Member(key); old != nil {
		*old = Value{key, item.Text, item.Items, item.Kind}
		return v
	}
	return v.Add(key, item)
}

// Without returns a shallow copy of an object that lacks the given members.
func (v *Value) Without(keys ...string) *Value {
	named := func(member Value) bool { return slices.Contains(keys, member.Key) }
	return &Value{Kind: Object, Items: slices.DeleteFunc(slices.Clone(v.Items), named)}
}
