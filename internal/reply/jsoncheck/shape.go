package jsoncheck

import (
	"cmp"
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"golang.org/x/text/unicode/norm"
)

// Shape is a schema with $ref and allOf resolved: what a repair needs to know
// of the value that belongs in one place. A nil Shape allows anything. Shapes
// are read-only, and may form cycles.
type Shape struct {
	Kinds    Kind
	Props    map[string]*Shape
	Required []string
	// Folded finds property names by their [Fold].
	Folded map[string][]string
	// Closed forbids members that are neither in Props nor matched by a pattern.
	Closed bool
	// Items describes the items of an array after those in Prefix.
	Prefix []*Shape
	Items  *Shape
	// Enum holds the strings of enum or const.
	Enum   []string
	Format string
	// Alts are the branches of anyOf or oneOf.
	Alts []*Shape

	extra  *Shape
	source *jsonschema.Schema
	// rules is the one schema behind source, if accepts knows all its keywords.
	rules  *jsonschema.Schema
	format func(any) bool
	parts  []*jsonschema.Schema
	// listed holds the strings of Enum, and spelled has them by their [foldListed].
	listed  map[string]bool
	spelled map[string][]string
	*whole
}

// whole is what the shapes of one schema share.
type whole struct {
	enums    enums
	sessions sync.Pool
}

// Spelled returns the members of Enum that text spells: itself, or else those that differ
// from it only in what [Fold] drops, in emphasis or in a full stop.
func (s *Shape) Spelled(text string) []string {
	if s.listed[text] {
		return []string{text}
	}
	return s.spelled[foldListed(text)]
}

func foldListed(text string) string {
	if text = strings.TrimSpace(text); len(text) > 4 && strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") {
		text = text[2 : len(text)-2]
	}
	return Fold(strings.TrimSuffix(text, "."))
}

// Member returns the shape of an object's member, and whether the schema names
// it or matches it with a pattern.
func (s *Shape) Member(key string) (shape *Shape, known bool) {
	if s == nil {
		return nil, false
	}
	if p, ok := s.Props[key]; ok {
		return p, true
	}
	for _, part := range s.parts {
		for pattern := range part.PatternProperties {
			if pattern.MatchString(key) {
				return nil, true
			}
		}
	}
	return s.extra, false
}

// IsMap reports whether the schema describes members that it does not name.
func (s *Shape) IsMap() bool { return s.extra != nil }

// Item returns the shape of an array's item.
func (s *Shape) Item(i int) *Shape {
	switch {
	case s == nil:
		return nil
	case i < len(s.Prefix):
		return s.Prefix[i]
	}
	return s.Items
}

// Allows reports whether any of the kinds may stand here.
func (s *Shape) Allows(kinds Kind) bool { return s == nil || s.Kinds&kinds != 0 }

// Fold returns a name in composed form, without its case, spaces, hyphens,
// underscores and backslashes. A hyphen before a digit or at the end stays, since it may be a sign.
func Fold(name string) string {
	var b strings.Builder
	name = norm.NFC.String(strings.TrimSpace(name))
	for i, r := range name {
		sign := r == '-' && (i+1 == len(name) || '0' <= name[i+1] && name[i+1] <= '9')
		if sign || r != '-' && r != '_' && r != '\\' && !unicode.IsSpace(r) {
			b.WriteRune(unicode.ToLower(r))
		}
	}
	return b.String()
}

var kindsByType = map[string]Kind{
	"null": Null, "boolean": Bool, "number": Number | Integer, "integer": Integer,
	"string": String, "array": Array, "object": Object,
}

type builder struct {
	formats map[string]func(any) bool
	shapes  map[*jsonschema.Schema]*Shape
	*whole
}

func (b builder) shape(source *jsonschema.Schema) *Shape {
	if source == nil {
		return nil
	}
	if s, ok := b.shapes[source]; ok {
		return s
	}
	s := &Shape{Kinds: Any, source: source, whole: b.whole, parts: conjuncts(nil, source)}
	b.shapes[source] = s
	for _, part := range s.parts { // First, so that a cycle back to s finds its kinds.
		s.Kinds &= kindsOf(part)
	}
	var stating []*jsonschema.Schema
	for _, part := range s.parts {
		b.add(s, part)
		if part.Ref == nil || !onlyRef(part) {
			stating = append(stating, part)
		}
	}
	if len(stating) == 1 && simple(stating[0]) {
		s.rules = stating[0]
		if s.format = b.formats[s.Format]; s.format == nil {
			s.format = jsonschema.Formats[s.Format]
		}
	}
	return s
}

// conjuncts appends s and every schema that it includes.
func conjuncts(list []*jsonschema.Schema, s *jsonschema.Schema) []*jsonschema.Schema {
	if s == nil || slices.Contains(list, s) {
		return list
	}
	list = conjuncts(append(list, s), s.Ref)
	for _, part := range s.AllOf {
		list = conjuncts(list, part)
	}
	return list
}

func kindsOf(s *jsonschema.Schema) Kind {
	if s.Always != nil && !*s.Always {
		return 0
	}
	var typed, listed Kind
	for _, name := range s.Types {
		typed |= kindsByType[name]
	}
	for _, v := range slices.Concat(s.Enum, s.Constant) {
		switch v.(type) {
		case nil:
			listed |= Null
		case bool:
			listed |= Bool
		case string:
			listed |= String
		case json.Number:
			listed |= Number | Integer
		default:
			listed |= Array | Object
		}
	}
	if typed == 0 {
		typed = Any
	}
	if listed == 0 {
		listed = Any
	}
	return typed & listed
}

// add merges one of its conjuncts into s. Where two describe the same place,
// the first guides the repair; validation still applies both.
func (b builder) add(s *Shape, part *jsonschema.Schema) {
	for _, name := range slices.Sorted(maps.Keys(part.Properties)) {
		if s.Props == nil {
			s.Props, s.Folded = map[string]*Shape{}, map[string][]string{}
		}
		if _, ok := s.Props[name]; !ok {
			s.Props[name] = b.shape(part.Properties[name])
			s.Folded[Fold(name)] = append(s.Folded[Fold(name)], name)
		}
	}
	s.Required = append(s.Required, part.Required...)
	switch extra := part.AdditionalProperties.(type) {
	case bool:
		s.Closed = s.Closed || !extra
	case *jsonschema.Schema:
		s.extra = b.shape(extra)
	}
	prefix, items := part.PrefixItems, part.Items2020
	switch old := part.Items.(type) {
	case *jsonschema.Schema:
		items = old
	case []*jsonschema.Schema:
		prefix = old
	}
	if s.Prefix == nil && s.Items == nil {
		s.Items = b.shape(items)
		for _, item := range prefix {
			s.Prefix = append(s.Prefix, b.shape(item))
		}
	}
	for _, v := range slices.Concat(part.Enum, part.Constant) {
		if text, ok := v.(string); ok && !s.listed[text] {
			if s.Enum == nil {
				s.listed, s.spelled = map[string]bool{}, map[string][]string{}
			}
			s.Enum, s.listed[text] = append(s.Enum, text), true
			if folded := foldListed(text); folded != "" {
				s.spelled[folded] = append(s.spelled[folded], text)
			}
		}
	}
	if part.Enum != nil {
		list, _ := json.Marshal(part.Enum) // It was decoded from JSON.
		b.enums[part.Location+"/enum"] = "must be one of " + string(list)
	}
	if s.Format == "" {
		s.Format = part.Format
	}
	if alts := slices.Concat(part.AnyOf, part.OneOf); len(alts) > 0 && s.Alts == nil {
		var kinds Kind
		for _, alt := range alts {
			s.Alts = append(s.Alts, b.shape(alt))
			kinds |= b.shape(alt).Kinds
		}
		s.Kinds &= kinds
	}
}

// simple reports whether accepts knows every keyword of s.
func simple(s *jsonschema.Schema) bool { return s.Ref == nil && common(s) }

// common reports whether s has none of the rare keywords.
func common(s *jsonschema.Schema) bool {
	return s.Always == nil && s.RecursiveRef == nil && s.DynamicRef == nil && s.Constant == nil &&
		s.Not == nil && s.AllOf == nil && s.OneOf == nil && s.If == nil &&
		s.MinProperties < 0 && s.MaxProperties < 0 && s.PropertyNames == nil && s.PatternProperties == nil &&
		s.Dependencies == nil && s.DependentRequired == nil && s.DependentSchemas == nil &&
		s.UnevaluatedProperties == nil && s.UnevaluatedItems == nil && !s.UniqueItems &&
		s.AdditionalItems == nil && s.Contains == nil && s.MultipleOf == nil &&
		s.ContentEncoding == "" && s.ContentMediaType == ""
}

// onlyRef reports whether s states nothing beside its $ref.
func onlyRef(s *jsonschema.Schema) bool {
	return common(s) && s.Types == nil && s.Enum == nil && s.Format == "" && s.AnyOf == nil &&
		s.Required == nil && s.Properties == nil && s.AdditionalProperties == nil &&
		s.Items == nil && s.Items2020 == nil && s.PrefixItems == nil && s.MinItems < 0 && s.MaxItems < 0 &&
		s.MinLength < 0 && s.MaxLength < 0 && s.Pattern == nil && !hasRange(s)
}

func hasRange(s *jsonschema.Schema) bool {
	return s.Minimum != nil || s.Maximum != nil || s.ExclusiveMinimum != nil || s.ExclusiveMaximum != nil
}

// accepts is the fast path of validation. True means that v is valid; false
// means that the full validator must decide.
func (s *Shape) accepts(v *Value) bool {
	return s.acceptsWithin(v, new(16*v.Size()+256))
}

// acceptsWithin gives up after some steps, since alternatives may visit a value again and again.
func (s *Shape) acceptsWithin(v *Value, steps *int) bool {
	if s == nil {
		return true
	}
	r := s.rules
	if *steps--; *steps < 0 || r == nil || r.Enum != nil && v.Kind != Null && (v.Kind != String || !s.listed[v.Text]) {
		return false
	}
	if s.Kinds&v.Kind == 0 && (v.Kind != Number || s.Kinds&Integer == 0 || strings.ContainsAny(v.Text, ".eE")) {
		return false
	}
	if s.Alts != nil && !slices.ContainsFunc(s.Alts, func(alt *Shape) bool { return alt.acceptsWithin(v, steps) }) {
		return false
	}
	if s.format != nil && v.Kind&(String|Number) != 0 && !s.format(v.generic()) {
		return false
	}
	switch v.Kind {
	case String:
		return (r.MinLength < 0 && r.MaxLength < 0 ||
			within(utf8.RuneCountInString(v.Text), r.MinLength, r.MaxLength)) &&
			(r.Pattern == nil || r.Pattern.MatchString(v.Text))
	case Number:
		return !hasRange(r) || Bounded(v.Text) && inRange(v.Text, r)
	case Array:
		for i := range v.Items {
			if !s.Item(i).acceptsWithin(&v.Items[i], steps) {
				return false
			}
		}
		return within(len(v.Items), r.MinItems, r.MaxItems)
	case Object:
		for i := range v.Items {
			if member, known := s.Member(v.Items[i].Key); !known && s.Closed ||
				!member.acceptsWithin(&v.Items[i], steps) {
				return false
			}
		}
		var index Index
		return !slices.ContainsFunc(s.Required, func(name string) bool { return index.Earlier(v.Items, name) < 0 })
	}
	return true
}

func within(n, low, high int) bool { return n >= low && (high < 0 || n <= high) }

func inRange(number string, r *jsonschema.Schema) bool {
	return (r.Minimum == nil || compare(number, r.Minimum) >= 0) &&
		(r.Maximum == nil || compare(number, r.Maximum) <= 0) &&
		(r.ExclusiveMinimum == nil || compare(number, r.ExclusiveMinimum) > 0) &&
		(r.ExclusiveMaximum == nil || compare(number, r.ExclusiveMaximum) < 0)
}

// compare orders a [Bounded] number and a bound exactly. Integers, the usual
// case, need no big numbers.
func compare(number string, bound *big.Rat) int {
	if bound.IsInt() && bound.Num().IsInt64() && !strings.Contains(number, ".") {
		if n, err := strconv.ParseInt(number, 10, 64); err == nil {
			return cmp.Compare(n, bound.Num().Int64())
		}
	}
	return rat(number).Cmp(bound)
}
