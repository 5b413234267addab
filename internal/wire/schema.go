package wire

import (
	"bytes"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Inlined references can multiply a schema's size. Past these it goes in the prompt.
const (
	maxNodes   = 20_000
	maxNesting = 200
	maxBytes   = 4 << 20
)

// constraints lists the keywords that narrow a value of each type.
var constraints = map[string][]string{
	"string":  {"format", "pattern", "minLength", "maxLength"},
	"integer": {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"number":  {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"},
	"array":   {"minItems", "maxItems", "uniqueItems", "contains"},
	"object":  {"minProperties", "maxProperties", "propertyNames", "dependentRequired"},
	"boolean": nil,
	"null":    nil,
}

// renderer rewrites one schema. It inlines references, since servers resolve
// them badly, and keeps a definition only for a cycle.
type renderer struct {
	Dialect
	root   *object
	open   []string // the references being inlined
	cycles []string // the references that need a definition
	unfit  bool

	nodes, nesting, bytes                   int
	properties, enums, chars, optional, ors int
}

// render returns root in a dialect, or nil if the dialect cannot hold it. Every
// value that root allows can still be written, but for properties that root does
// not name. wrapper names the property that holds the value, if there is one.
func render(root *object, d Dialect) (schema json.RawMessage, wrapper string) {
	r := &renderer{Dialect: d, root: root, open: []string{"#"}}
	out := r.node(root, 0)
	if d.ObjectRoot && out.get("type") != "object" {
		// A server may ignore the schema, so no plain answer may look wrapped.
		source := appendJSON(nil, root)
		for wrapper = "value"; bytes.Contains(source, []byte(`"`+wrapper+`"`)); {
			wrapper += "_"
		}
		r = &renderer{Dialect: d, root: root}
		out = r.node(newObject("properties", newObject(wrapper, newObject("$ref", "#")), "required", []any{wrapper}), 0)
	}
	defs := newObject()
	for i := 0; i < len(r.cycles) && !r.unfit; i++ {
		r.open = slices.Clone(r.cycles)
		defs.set(defName(i), r.node(r.resolve(r.cycles[i]), 0))
		out.set("$defs", defs)
	}
	if r.unfit || over(r.properties, d.MaxProperties) || over(r.enums, d.MaxEnumValues) ||
		over(r.chars, d.MaxChars) || over(r.optional, d.MaxOptional) || over(r.ors, d.MaxUnions) {
		return nil, ""
	}
	return appendJSON(nil, out), wrapper
}

func over(n, limit int) bool { return limit > 0 && n > limit }

func defName(i int) string { return fmt.Sprint("def", i+1) }

// asSchema returns v as a schema, or nil for one that allows nothing.
func asSchema(v any) *object {
	if v == true {
		return newObject()
	}
	s, _ := v.(*object)
	return s
}

func (r *renderer) giveUp() *object {
	r.unfit = true
	return newObject()
}

// node renders the schema v, which lies inside depth objects and arrays.
func (r *renderer) node(v any, depth int) *object {
	r.nodes++
	r.nesting++
	defer func() { r.nesting-- }()
	s := asSchema(v)
	if r.unfit || s == nil || r.nodes > maxNodes || r.nesting > maxNesting || r.bytes > maxBytes ||
		slices.ContainsFunc([]string{"if", "dependentSchemas", "dependencies", "patternProperties", "$dynamicRef", "$recursiveRef"}, s.has) {
		return r.giveUp()
	}
	if ref, ok := s.get("$ref").(string); ok {
		return r.reference(ref, s, depth)
	}
	if all := s.list("allOf"); len(all) > 0 {
		// From the last, since combine puts the properties of its first schema first.
		rest := s.without("allOf")
		rest.set("allOf", all[:len(all)-1])
		return r.node(combine(asSchema(all[len(all)-1]), rest), depth)
	}
	var branches []any
	types, values := typesOf(s), valuesOf(s)
	switch {
	case s.has("anyOf") && s.has("oneOf"):
		return r.giveUp()
	case s.has("anyOf") || s.has("oneOf"):
		rest := s.without("anyOf").without("oneOf").without("description")
		for _, branch := range slices.Concat(s.list("anyOf"), s.list("oneOf")) {
			branches = append(branches, r.node(combine(asSchema(branch), rest), depth))
		}
	case len(types) == 0 && !r.Closed && values == nil:
		// llama.cpp takes a schema without a type for an object, or fails on it.
		for _, name := range []string{"string", "number", "boolean", "object", "array", "null"} {
			branches = append(branches, newObject("type", name))
		}
	default:
		for _, name := range types {
			if out := r.typed(s, name, values, depth); out != nil {
				branches = append(branches, out)
			}
		}
	}
	if len(branches) == 0 {
		return r.giveUp()
	}
	return r.described(r.union(branches), s, nil)
}

func (r *renderer) reference(ref string, s *object, depth int) *object {
	if !slices.Contains(r.open, ref) {
		r.open = append(r.open, ref)
		defer func() { r.open = r.open[:len(r.open)-1] }()
		return r.node(combine(r.resolve(ref), s.without("$ref")), depth)
	}
	if !r.Recursion || depth == 0 || s.has("properties") {
		return r.giveUp()
	}
	if !slices.Contains(r.cycles, ref) {
		r.cycles = append(r.cycles, ref)
	}
	return newObject("$ref", "#/$defs/"+defName(slices.Index(r.cycles, ref)))
}

// resolve follows a JSON pointer into the root. Any other reference gives nil.
func (r *renderer) resolve(ref string) *object {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	var at any = r.root
	for _, step := range steps[1:] {
		list, isList := at.([]any)
		if i, err := strconv.Atoi(step); isList && err == nil && i >= 0 && i < len(list) {
			at = list[i]
		} else {
			at = asSchema(at).get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return asSchema(at)
}

// combine returns one schema that allows whatever both a and b allow, and
// perhaps more, or nil if it finds none. b's word stands where both speak.
func combine(a, b *object) *object {
	if a == nil {
		return nil
	}
	both := a.without("$defs")
	for _, name := range b.names {
		own, value := a.get(name), b.get(name)
		switch {
		case own == nil:
		case name == "required" || name == "allOf":
			value = slices.Concat(b.list(name), a.list(name))
		case name == "properties" && asSchema(own) != nil && asSchema(value) != nil:
			props := newObject()
			for _, side := range []*object{asSchema(own), asSchema(value)} {
				for _, prop := range side.names {
					if props.has(prop) {
						props.set(prop, newObject("allOf", []any{props.get(prop), side.get(prop)}))
					} else {
						props.set(prop, side.get(prop))
					}
				}
			}
			value = props
		case name == "type" && b.list(name) != nil:
			value = own
		case name == "$ref" || name == "anyOf" || name == "oneOf":
			return nil
		}
		both.set(name, value)
	}
	return both
}

// valuesOf returns the only values that s allows, or nil.
func valuesOf(s *object) []any {
	if s.has("const") {
		return []any{s.get("const")}
	}
	return s.list("enum")
}

// typesOf returns the types that s names or implies.
func typesOf(s *object) []string {
	var types []string
	names := s.list("type")
	switch name, ok := s.get("type").(string); {
	case ok:
		names = []any{name}
	case names != nil:
	case s.has("properties"):
		names = []any{"object"}
	case s.has("items") || s.has("prefixItems"):
		names = []any{"array"}
	default:
		for _, v := range valuesOf(s) {
			names = append(names, typeOf(v))
		}
	}
	for _, v := range names {
		if name, _ := v.(string); !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	return types
}

func typeOf(v any) string {
	switch v.(type) {
	case string:
		return "string"
	case json.Number:
		return "number"
	case bool:
		return "boolean"
	case nil:
		return "null"
	}
	return "" // No dialect lists objects or arrays in an enum.
}

// typed renders s for one of its types. It returns nil if values, the enum of
// s, has nothing of that type.
func (r *renderer) typed(s *object, name string, values []any, depth int) *object {
	keywords, known := constraints[name]
	nested := name == "object" || name == "array"
	if !known || nested && (values != nil || over(depth+1, r.MaxDepth)) {
		return r.giveUp()
	}
	out := newObject("type", name)
	if values != nil {
		values = slices.DeleteFunc(slices.Clone(values), func(v any) bool {
			return typeOf(v) != name && (name != "integer" || typeOf(v) != "number")
		})
		if len(values) == 0 {
			return nil
		}
		if name != "null" {
			out.set("enum", values)
			size := len(appendJSON(nil, values))
			r.enums, r.chars, r.bytes = r.enums+len(values), r.chars+size, r.bytes+size
		}
		return out
	}
	switch name {
	case "object":
		r.object(s, out, depth+1)
	case "array":
		r.array(s, out, depth+1)
	case "null":
		return out
	}
	var notes []string
	for _, keyword := range slices.Concat(keywords, []string{"not"}) {
		if value := s.get(keyword); r.keeps(name, keyword, value) {
			out.set(keyword, value)
		} else if value != nil {
			notes = append(notes, keyword+": "+string(appendJSON(nil, value)))
		}
	}
	return r.described(out, nil, notes)
}

func (r *renderer) keeps(typeName, keyword string, value any) bool {
	listed := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	text, isText := value.(string)
	number, isNumber := value.(json.Number)
	switch keyword {
	case "format":
		return listed(r.Formats, text)
	case "pattern":
		return isText && (listed(r.Keywords, keyword) || r.PlainPatterns && plainPattern.MatchString(text))
	case "minItems", "maxItems":
		n, err := strconv.Atoi(string(number))
		isNumber = err == nil && !over(n, r.MaxCount)
	}
	if typeName == "integer" { // llama.cpp fails on a bound that is a fraction or near the end of int64.
		_, err := strconv.ParseInt(string(number), 10, 54)
		isNumber = err == nil
	}
	return isNumber && listed(r.Keywords, keyword)
}

// described puts the description of s, and notes, around the one that out has.
func (r *renderer) described(out, s *object, notes []string) *object {
	outer, _ := s.get("description").(string)
	inner, _ := out.get("description").(string)
	if notes != nil {
		inner = "(" + strings.Join(notes, ", ") + ")"
	}
	if text := strings.TrimSpace(outer + " " + inner); text != "" && !out.has("$ref") {
		out.set("description", text)
		r.bytes += len(text)
	}
	return out
}

func (r *renderer) object(s, out *object, depth int) {
	props, _ := s.get("properties").(*object)
	if props == nil {
		props = newObject()
	}
	wanted := map[any]bool{}
	for _, v := range s.list("required") {
		name, _ := v.(string)
		wanted[name] = true
		r.unfit = r.unfit || !props.has(name)
	}
	rendered, required, order := newObject(), []any{}, []any{}
	for _, name := range props.names {
		if props.get(name) == false {
			continue
		}
		prop := r.node(props.get(name), depth)
		if !wanted[name] && r.AllRequired && !nullable(prop) {
			prop = r.union([]any{prop, newObject("type", "null")})
		}
		if wanted[name] || r.AllRequired {
			required = append(required, name)
		} else {
			r.optional++
		}
		rendered.set(name, prop)
		order = append(order, name)
		r.properties, r.chars, r.bytes = r.properties+1, r.chars+len(name), r.bytes+len(name)
	}
	more := s.get("additionalProperties")
	_, isMap := more.(*object)
	open := isMap || more != false && len(order) == 0
	if len(order) > 0 || !open {
		out.set("properties", rendered)
		out.set("required", required)
	}
	switch {
	case open && r.Closed:
		r.unfit = true
	case isMap:
		out.set("additionalProperties", r.node(more, depth))
	case r.Closed || more == false:
		out.set("additionalProperties", false)
	}
	if r.Ordering && len(order) > 1 {
		out.set("propertyOrdering", order)
	}
}

func (r *renderer) array(s, out *object, depth int) {
	if tuple := slices.Concat(s.list("prefixItems"), s.list("items")); len(tuple) > 0 {
		// Grammars take a tuple to have just these items.
		r.unfit = r.unfit || !r.Tuples || asSchema(s.get("items")) != nil
		for i, item := range tuple {
			tuple[i] = r.node(item, depth)
		}
		out.set("prefixItems", tuple)
	} else if s.has("items") {
		out.set("items", r.node(s.get("items"), depth))
	} else if r.Closed {
		r.unfit = true
	}
}

// union joins rendered schemas. A plain scalar and null share one "type".
func (r *renderer) union(branches []any) *object {
	first := branches[0].(*object)
	if len(branches) == 1 {
		return first
	}
	r.ors++
	if name, _ := first.get("type").(string); len(branches) == 2 && branches[1].(*object).get("type") == "null" &&
		!first.has("enum") && slices.Contains([]string{"string", "integer", "number", "boolean"}, name) {
		first.set("type", []any{name, "null"})
		return first
	}
	return newObject("anyOf", branches)
}

// nullable reports whether a rendered schema allows null.
func nullable(s *object) bool {
	return s.get("type") == "null" || slices.Contains(s.list("type"), any("null")) ||
		slices.ContainsFunc(s.list("anyOf"), func(branch any) bool { return nullable(branch.(*object)) })
}
