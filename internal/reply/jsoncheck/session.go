package jsoncheck

import (
	"maps"
	"reflect"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

// session validates one value at a time, in time that is about linear.
//
// The validator checks a value again on every path that leads to a $ref, so a recursive oneOf
// with four branches takes four times as long for each level. A session therefore works on a copy
// of the schema in which references remember their results, and long enums are sets.
type session struct {
	// static says that $dynamicRef and $recursiveRef have only one schema to lead to.
	static  bool
	copies  map[use]*jsonschema.Schema
	results map[visit]error
}

// use is a schema in a place. tracked says that an unevaluatedProperties or
// unevaluatedItems around it must learn which members it has seen.
type use struct {
	*jsonschema.Schema
	tracked bool
}

// visit is a schema and a value: a scalar, or the address of a map or slice.
type visit struct {
	schema *jsonschema.Schema
	value  any
}

// msgReferred marks an error whose one cause has locations that are relative to its own.
const msgReferred = "referred"

func (s *session) validate(schema *jsonschema.Schema, v any) error {
	s.results = map[visit]error{}
	defer func() { s.results = nil }()
	return s.copy(use{schema, false}).Validate(v)
}

// keyword is a check that the validator calls.
type keyword func(jsonschema.ValidationContext, any) error

func (k keyword) Validate(ctx jsonschema.ValidationContext, v any) error { return k(ctx, v) }

// remembering returns a schema that means the same as target, and checks each value once.
func (s *session) remembering(target *jsonschema.Schema) *jsonschema.Schema {
	check := func(ctx jsonschema.ValidationContext, v any) error {
		at := visit{target, v}
		switch v.(type) {
		case map[string]any, []any:
			at.value = reflect.ValueOf(v).UnsafePointer()
		}
		err, known := s.results[at]
		if !known {
			s.results[at] = jsonschema.InfiniteLoopError(target.Location)
			err = s.copy(use{target, false}).Validate(v)
			s.results[at] = err
		}
		if err == nil {
			return nil
		}
		cause, ok := err.(*jsonschema.ValidationError) //nolint:errorlint // The validator wraps nothing.
		if !ok {
			panic(err) // This is how the validator ends a loop, and it recovers.
		}
		referred := ctx.Error("", msgReferred)
		referred.Causes = []*jsonschema.ValidationError{cause}
		return referred
	}
	return &jsonschema.Schema{
		Location: target.Location, Extensions: map[string]jsonschema.ExtSchema{"": keyword(check)},
		MinProperties: -1, MaxProperties: -1, MinItems: -1, MaxItems: -1, MinLength: -1, MaxLength: -1,
	}
}

func tracks(s *jsonschema.Schema) bool {
	return s.UnevaluatedProperties != nil || s.UnevaluatedItems != nil
}

func (s *session) copy(u use) *jsonschema.Schema {
	if u.Schema == nil || s.copies[u] != nil {
		return s.copies[u]
	}
	c := new(*u.Schema)
	s.copies[u] = c
	tracked := u.tracked || tracks(c)
	beside := func(sub *jsonschema.Schema) *jsonschema.Schema { return s.copy(use{sub, tracked}) }
	inside := func(sub *jsonschema.Schema) *jsonschema.Schema {
		if sub != nil && tracks(sub) { // Its own references cannot remember.
			return s.remembering(sub)
		}
		return s.copy(use{sub, false})
	}
	refs := []**jsonschema.Schema{&c.Ref}
	if s.static {
		refs = append(refs, &c.DynamicRef, &c.RecursiveRef)
	}
	c.AllOf, c.AnyOf, c.OneOf = mapped(c.AllOf, beside), mapped(c.AnyOf, beside), mapped(c.OneOf, beside)
	for _, ref := range refs {
		if *ref != nil && tracked {
			c.AllOf, *ref = append(c.AllOf, beside(*ref)), nil
		} else if *ref != nil {
			c.AllOf, *ref = append(c.AllOf, s.remembering(*ref)), nil
		}
	}
	c.Not, c.If, c.Then, c.Else = beside(c.Not), beside(c.If), beside(c.Then), beside(c.Else)
	c.DependentSchemas, c.Dependencies = mappedValues(c.DependentSchemas, beside), maps.Clone(c.Dependencies)
	for name, dependency := range c.Dependencies {
		c.Dependencies[name] = mappedAny(dependency, beside)
	}
	c.Properties = mappedValues(c.Properties, inside)
	c.PatternProperties = mappedValues(c.PatternProperties, inside)
	c.AdditionalProperties, c.PropertyNames = mappedAny(c.AdditionalProperties, inside), inside(c.PropertyNames)
	c.Items, c.AdditionalItems = mappedAny(c.Items, inside), mappedAny(c.AdditionalItems, inside)
	c.PrefixItems, c.Items2020, c.Contains = mapped(c.PrefixItems, inside), inside(c.Items2020), inside(c.Contains)
	c.UnevaluatedProperties, c.UnevaluatedItems = inside(c.UnevaluatedProperties), inside(c.UnevaluatedItems)
	enumAsSet(c)
	return c
}

// enumAsSet replaces a long enum of strings and null by a look-up.
func enumAsSet(s *jsonschema.Schema) {
	const long = 16
	other := func(v any) bool { _, text := v.(string); return !text && v != nil }
	if len(s.Enum) < long || slices.ContainsFunc(s.Enum, other) {
		return
	}
	set := map[any]bool{}
	for _, member := range s.Enum {
		set[member] = true
	}
	check := func(ctx jsonschema.ValidationContext, v any) error {
		if other(v) || !set[v] {
			return ctx.Error("enum", "is not listed")
		}
		return nil
	}
	s.Enum, s.Extensions = nil, map[string]jsonschema.ExtSchema{"": keyword(check)}
}

type mapper = func(*jsonschema.Schema) *jsonschema.Schema

func mapped(list []*jsonschema.Schema, f mapper) (out []*jsonschema.Schema) {
	for _, s := range list {
		out = append(out, f(s))
	}
	return out
}

func mappedValues[K comparable](m map[K]*jsonschema.Schema, f mapper) map[K]*jsonschema.Schema {
	m = maps.Clone(m)
	for key, s := range m {
		m[key] = f(s)
	}
	return m
}

// mappedAny maps a keyword that holds a schema, a list of them, or something else.
func mappedAny(v any, f mapper) any {
	switch v := v.(type) {
	case *jsonschema.Schema:
		return f(v)
	case []*jsonschema.Schema:
		return mapped(v, f)
	}
	return v
}
