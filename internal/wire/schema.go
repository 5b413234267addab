package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

type value = jsoncheck.Value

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
	root   *value
	open   []string // the references being inlined
	cycles []string // the references that need a definition
	unfit  bool

	nodes, nesting, bytes                   int
	properties, enums, chars, optional, ors int
}

// render returns root in a dialect, or nil if the dialect cannot hold it. Every
// value that root allows can still be written, but for properties that root does
// not name. wrapper names the property that holds the value, if there is one.
func render(root *value, d Dialect) (schema json.RawMessage, wrapper string) {
	r := &renderer{Dialect: d, root: root, open: []string{"#"}}
	out := r.node(root, 0)
	if d.ObjectRoot && typeName(out) != "object" {
		// A server may ignore the schema, so no plain answer may look wrapped.
		source := root.Marshal()
		for wrapper = "value"; bytes.Contains(source, []byte(`"`+wrapper+`"`)); {
			wrapper += "_"
		}
		r = &renderer{Dialect: d, root: root}
		holder := with("properties", with(wrapper, with("$ref", jsoncheck.Text("#"))))
		out = r.node(holder.Add("required", jsoncheck.List(*jsoncheck.Text(wrapper))), 0)
	}
	defs := jsoncheck.NewObject()
	for i := 0; i < len(r.cycles) && !r.unfit; i++ {
		r.open = slices.Clone(r.cycles)
		defs.Set(defName(i), r.node(r.resolve(r.cycles[i]), 0))
		out.Set("$defs", defs)
	}
	if r.unfit || over(r.properties, d.MaxProperties) || over(r.enums, d.MaxEnumValues) ||
		over(r.chars, d.MaxChars) || over(r.optional, d.MaxOptional) || over(r.ors, d.MaxUnions) {
		return nil, ""
	}
	return out.Marshal(), wrapper
}

func over(n, limit int) bool { return limit > 0 && n > limit }

func defName(i int) string { return fmt.Sprint("def", i+1) }

// parseSchema reads valid JSON as a schema.
func parseSchema(data []byte) *value { return asSchema(lastWins(jsoncheck.Parse(string(data)))) }

// lastWins gives a key that is repeated anywhere in v its first place and its last value.
func lastWins(v *value) *value {
	var index jsoncheck.Index
	kept := v.Items[:0]
	for _, item := range v.Items {
		lastWins(&item)
		if first := index.Earlier(kept, item.Key); first >= 0 && v.Is(jsoncheck.Object) {
			kept[first] = item
		} else {
			kept = append(kept, item)
		}
	}
	v.Items = kept
	return v
}

// asSchema returns v as a schema, or nil for one that allows nothing.
func asSchema(v *value) *value {
	switch {
	case v.Is(jsoncheck.Object):
		return v
	case v.Is(jsoncheck.Bool) && !isFalse(v):
		return jsoncheck.NewObject()
	}
	return nil
}

func isFalse(v *value) bool { return v.Is(jsoncheck.Bool) && v.Text == "false" }

// stated reports whether a keyword has a value other than null.
func stated(v *value) bool { return v.Is(^jsoncheck.Null) }

// with returns an object of one member.
func with(name string, v *value) *value { return jsoncheck.NewObject().Add(name, v) }

func ofType(name string) *value { return with("type", jsoncheck.Text(name)) }

// typeName returns the type of a schema that names just one.
func typeName(s *value) string { return s.Member("type").Content() }

// listOf returns the items of a keyword whose value is an array, or else nil.
func listOf(s *value, keyword string) []value { return s.Member(keyword).Elements() }

// beyondDialects are the keywords that no dialect can hold.
var beyondDialects = []string{
	"if", "dependentSchemas", "dependencies", "patternProperties", "$dynamicRef", "$recursiveRef",
}

func (r *renderer) giveUp() *value {
	r.unfit = true
	return jsoncheck.NewObject()
}

// node renders the schema v, which lies inside depth objects and arrays.
func (r *renderer) node(v *value, depth int) *value {
	r.nodes++
	r.nesting++
	defer func() { r.nesting-- }()
	s := asSchema(v)
	if r.unfit || s == nil || r.nodes > maxNodes || r.nesting > maxNesting || r.bytes > maxBytes ||
		slices.ContainsFunc(beyondDialects, s.Has) {
		return r.giveUp()
	}
	if ref := s.Member("$ref"); ref.Is(jsoncheck.String) {
		return r.reference(ref.Text, s, depth)
	}
	if all := listOf(s, "allOf"); len(all) > 0 {
		// From the last, since combine puts the properties of its first schema first.
		rest := s.Without("allOf").Add("allOf", jsoncheck.List(all[:len(all)-1]...))
		return r.node(combine(asSchema(&all[len(all)-1]), rest), depth)
	}
	var branches []value
	types, values := typesOf(s), valuesOf(s)
	switch {
	case s.Has("anyOf") && s.Has("oneOf"):
		return r.giveUp()
	case s.Has("anyOf") || s.Has("oneOf"):
		rest := s.Without("anyOf", "oneOf", "description")
		for _, branch := range slices.Concat(listOf(s, "anyOf"), listOf(s, "oneOf")) {
			branches = append(branches, *r.node(combine(asSchema(&branch), rest), depth))
		}
	case len(types) == 0 && !r.Closed && values == nil:
		// llama.cpp takes a schema without a type for an object, or fails on it.
		for _, name := range []string{"string", "number", "boolean", "object", "array", "null"} {
			branches = append(branches, *ofType(name))
		}
	default:
		for _, name := range types {
			if out := r.typed(s, name, values, depth); out != nil {
				branches = append(branches, *out)
			}
		}
	}
	if len(branches) == 0 {
		return r.giveUp()
	}
	return r.described(r.union(branches), s, nil)
}

func (r *renderer) reference(ref string, s *value, depth int) *value {
	if !slices.Contains(r.open, ref) {
		r.open = append(r.open, ref)
		defer func() { r.open = r.open[:len(r.open)-1] }()
		return r.node(combine(r.resolve(ref), s.Without("$ref")), depth)
	}
	if !r.Recursion || depth == 0 || s.Has("properties") {
		return r.giveUp()
	}
	if !slices.Contains(r.cycles, ref) {
		r.cycles = append(r.cycles, ref)
	}
	return with("$ref", jsoncheck.Text("#/$defs/"+defName(slices.Index(r.cycles, ref))))
}

// resolve follows a JSON pointer into the root. Any other reference gives nil.
func (r *renderer) resolve(ref string) *value {
	pointer, err := url.PathUnescape(ref)
	steps := strings.Split(pointer, "/")
	if err != nil || steps[0] != "#" {
		return nil
	}
	at := r.root
	for _, step := range steps[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(at.Elements()) {
			at = &at.Items[i]
		} else {
			at = asSchema(at).Member(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return asSchema(at)
}

// combine returns one schema that allows whatever both a and b allow, and
// perhaps more, or nil if it finds none. b's word stands where both speak.
func combine(a, b *value) *value {
	if a == nil {
		return nil
	}
	both := a.Without("$defs")
	for _, member := range b.Items {
		name, own, v := member.Key, a.Member(member.Key), &member
		switch {
		case !stated(own):
		case name == "required" || name == "allOf":
			v = jsoncheck.List(slices.Concat(v.Elements(), own.Elements())...)
		case name == "properties" && asSchema(own) != nil && asSchema(v) != nil:
			props := asSchema(own).Without()
			for _, prop := range v.Items {
				if first := props.Member(prop.Key); first != nil {
					props.Set(prop.Key, with("allOf", jsoncheck.List(*first, prop)))
				} else {
					props.Add(prop.Key, &prop)
				}
			}
			v = props
		case name == "type" && v.Is(jsoncheck.Array):
			v = own
		case name == "$ref" || name == "anyOf" || name == "oneOf":
			return nil
		}
		both.Set(name, v)
	}
	return both
}

// valuesOf returns the only values that s allows, or nil.
func valuesOf(s *value) []value {
	if only := s.Member("const"); only != nil {
		return []value{*only}
	}
	return listOf(s, "enum")
}

// typesOf returns the types that s names or implies.
func typesOf(s *value) (types []string) {
	add := func(name string) {
		if !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	switch named := s.Member("type"); {
	case named.Is(jsoncheck.String):
		add(named.Text)
	case named.Is(jsoncheck.Array):
		for _, name := range named.Items {
			add(name.Content())
		}
	case s.Has("properties"):
		add("object")
	case s.Has("items") || s.Has("prefixItems"):
		add("array")
	default:
		for _, v := range valuesOf(s) {
			add(scalarTypes[v.Kind])
		}
	}
	return types
}

// scalarTypes lacks objects and arrays, which no dialect lists in an enum.
var scalarTypes = map[jsoncheck.Kind]string{
	jsoncheck.String: "string", jsoncheck.Number: "number", jsoncheck.Bool: "boolean", jsoncheck.Null: "null",
}

// typed renders s for one of its types. It returns nil if values, the enum of
// s, has nothing of that type.
func (r *renderer) typed(s *value, name string, values []value, depth int) *value {
	keywords, known := constraints[name]
	nested := name == "object" || name == "array"
	if !known || nested && (values != nil || over(depth+1, r.MaxDepth)) {
		return r.giveUp()
	}
	out := ofType(name)
	if values != nil {
		values = slices.DeleteFunc(slices.Clone(values), func(v value) bool {
			return scalarTypes[v.Kind] != name && (name != "integer" || v.Kind != jsoncheck.Number)
		})
		if len(values) == 0 {
			return nil
		}
		if name != "null" {
			out.Add("enum", jsoncheck.List(values...))
			size := len(out.Member("enum").Marshal())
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
		if v := s.Member(keyword); r.keeps(name, keyword, v) {
			out.Add(keyword, v)
		} else if stated(v) {
			notes = append(notes, keyword+": "+string(v.Marshal()))
		}
	}
	return r.described(out, nil, notes)
}

func (r *renderer) keeps(name, keyword string, v *value) bool {
	listed := func(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
	switch {
	case keyword == "format":
		return listed(r.Formats, v.Content())
	case keyword == "pattern":
		return v.Is(jsoncheck.String) &&
			(listed(r.Keywords, keyword) || r.PlainPatterns && plainPattern.MatchString(v.Text))
	case !v.Is(jsoncheck.Number) || !listed(r.Keywords, keyword):
		return false
	case name == "integer": // llama.cpp fails on a bound that is a fraction or near the end of int64.
		_, err := strconv.ParseInt(v.Text, 10, 54)
		return err == nil
	case keyword == "minItems" || keyword == "maxItems":
		n, err := strconv.Atoi(v.Text)
		return err == nil && !over(n, r.MaxCount)
	}
	return true
}

// described puts the description of s, and notes, around the one that out has.
func (r *renderer) described(out, s *value, notes []string) *value {
	outer, inner := s.Member("description").Content(), out.Member("description").Content()
	if notes != nil {
		inner = "(" + strings.Join(notes, ", ") + ")"
	}
	if text := strings.TrimSpace(outer + " " + inner); text != "" && !out.Has("$ref") {
		out.Set("description", jsoncheck.Text(text))
		r.bytes += len(text)
	}
	return out
}

func (r *renderer) object(s, out *value, depth int) {
	wanted := map[string]bool{}
	for _, name := range listOf(s, "required") {
		wanted[name.Content()] = true
	}
	rendered, required, order := jsoncheck.NewObject(), jsoncheck.List(), jsoncheck.List()
	for _, member := range cmp.Or(asSchema(s.Member("properties")), rendered).Items {
		name, needed := member.Key, wanted[member.Key]
		if delete(wanted, name); isFalse(&member) {
			continue
		}
		prop := r.node(&member, depth)
		if !needed && r.AllRequired && !nullable(*prop) {
			prop = r.union([]value{*prop, *ofType("null")})
		}
		if needed || r.AllRequired {
			required.Add("", jsoncheck.Text(name))
		} else {
			r.optional++
		}
		rendered.Add(name, prop)
		order.Add("", jsoncheck.Text(name))
		r.properties, r.chars, r.bytes = r.properties+1, r.chars+len(name), r.bytes+len(name)
	}
	r.unfit = r.unfit || len(wanted) > 0 // These are required, but not described.
	more := s.Member("additionalProperties")
	open := more.Is(jsoncheck.Object) || !isFalse(more) && len(order.Items) == 0
	if len(order.Items) > 0 || !open {
		out.Add("properties", rendered).Add("required", required)
	}
	switch {
	case open && r.Closed:
		r.unfit = true
	case more.Is(jsoncheck.Object):
		out.Add("additionalProperties", r.node(more, depth))
	case r.Closed || isFalse(more):
		out.Add("additionalProperties", &value{Kind: jsoncheck.Bool, Text: "false"})
	}
	if r.Ordering && len(order.Items) > 1 {
		out.Add("propertyOrdering", order)
	}
}

func (r *renderer) array(s, out *value, depth int) {
	if tuple := slices.Concat(listOf(s, "prefixItems"), listOf(s, "items")); len(tuple) > 0 {
		// Grammars take a tuple to have just these items.
		r.unfit = r.unfit || !r.Tuples || asSchema(s.Member("items")) != nil
		for i, item := range tuple {
			tuple[i] = *r.node(&item, depth)
		}
		out.Add("prefixItems", jsoncheck.List(tuple...))
	} else if s.Has("items") {
		out.Add("items", r.node(s.Member("items"), depth))
	} else if r.Closed {
		r.unfit = true
	}
}

// union joins rendered schemas. A plain scalar and null share one "type".
func (r *renderer) union(branches []value) *value {
	first := &branches[0]
	if len(branches) == 1 {
		return first
	}
	r.ors++
	if len(branches) == 2 && typeName(&branches[1]) == "null" && !first.Has("enum") &&
		slices.Contains([]string{"string", "integer", "number", "boolean"}, typeName(first)) {
		return first.Set("type", jsoncheck.List(*first.Member("type"), *jsoncheck.Text("null")))
	}
	return with("anyOf", jsoncheck.List(branches...))
}

// nullable reports whether a rendered schema allows null.
func nullable(s value) bool {
	isNull := func(name value) bool { return name.Text == "null" }
	return typeName(&s) == "null" || slices.ContainsFunc(listOf(&s, "type"), isNull) ||
		slices.ContainsFunc(listOf(&s, "anyOf"), nullable)
}
