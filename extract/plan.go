package extract

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// plan is the untyped core of an [Extractor]: a schema, taken apart into fields
// that can be asked for and checked one by one. It does not change once built.
type plan struct {
	opts     Options
	provider assay.Provider // nil for rules
	locale   mention.Locale
	// defaultTemperature is opts.Temperature, unless the host has set that.
	defaultTemperature *float64

	schema *validate.Schema
	given  json.RawMessage
	// wrapped says that the schema is no plain object, and so is one field.
	wrapped bool
	// shared holds the definitions that the schema of a part must carry.
	shared *node
	// anchored says that some reference is no JSON pointer.
	anchored bool
	fields   []*slot
	root     traits
	setup    func() Setup
	// decode fails if a value, or a part of one, does not fit the Go type.
	decode func(json.RawMessage) error

	anyObject, envelope, verdicts *validate.Schema
}

// slot is one top-level field.
type slot struct {
	*Field
	path        string
	traits      traits
	description string
	// wire is the field's schema for a model, which can always say "not stated".
	wire *node
	// alone is the schema of an object with only this field.
	alone *validate.Schema
	// empty stands for the field when it is absent: null, [] or nothing.
	empty    json.RawMessage
	required bool
	// concluded names the values in it that are not copied from the document.
	concluded []string
	// members names the single values of an item, if the field holds a list.
	members []string
	// inParts is the field as a part of a long list is asked for it, if that differs.
	inParts *slot
	// finder holds its rules. Beside a model, they give a signal.
	finder *finder
}

const (
	wrapperName = "result"
	rootDef     = "assay_root"
	// maxFieldDepth ends a walk through the fields of a recursive type.
	maxFieldDepth = 5
)

var (
	localRef = regexp.MustCompile(`"\$ref":"#(/[^"]*)?"`)
	// addressRef is a reference that is resolved against the schema's $id.
	addressRef = regexp.MustCompile(`"\$ref"\s*:\s*"[^#]`)
	anchorRef  = regexp.MustCompile(`"\$ref":"([^#]|#[^/"])|"\$(dynamic|recursive)Ref":`)
	// wholeKeywords give an object members that its "properties" do not list.
	wholeKeywords = []string{"$ref", "allOf", "anyOf", "oneOf", "if", "patternProperties", "dependentSchemas"}
)

func (p *plan) compile(schema []byte) (*validate.Schema, error) {
	s, err := validate.Compile(schema)
	if err != nil {
		return nil, err
	}
	return s.WithLimits(p.opts.ReplyLimits)
}

// newPlan plans the extraction of a schema. tags and top give its fields their settings.
func newPlan(schema []byte, tags, top Fields, opts *Options, decode func(json.RawMessage) error) (*plan, error) {
	p := &plan{decode: decode}
	var err error
	if p.opts, err = opts.withDefaults(); err != nil {
		return nil, err
	}
	if opts == nil || opts.Temperature == nil {
		p.defaultTemperature = p.opts.Temperature
	}
	if p.locale, err = mention.ParseLocale(p.opts.Locale); err != nil {
		return nil, invalidf("%w", err)
	}
	if p.schema, err = p.compile(schema); err != nil {
		return nil, err
	}
	p.given = p.schema.JSON()
	for s, text := range map[**validate.Schema]string{
		&p.anyObject: `{"type":"object"}`, &p.envelope: envelopeSchema, &p.verdicts: verdictsSchema,
	} {
		if *s, err = p.compile([]byte(text)); err != nil {
			return nil, err
		}
	}

	root := p.takeApart()
	defs := tags
	for _, layer := range []Fields{top, p.opts.Fields} {
		if err := p.checkNames(layer, root); err != nil {
			return nil, err
		}
		defs = overlay(defs, layer)
	}
	properties := root.get("properties")
	if p.wrapped {
		defs, properties = Fields{{Name: wrapperName, Fields: defs}}, object(wrapperName, root)
	}
	ordered, index := make(Fields, len(properties.keys)), defs.index()
	for i, name := range properties.keys {
		ordered[i].Name = name
		if n, ok := index[name]; ok {
			ordered[i] = defs[n]
		}
	}
	if err := checkDependencies(ordered); err != nil {
		return nil, err
	}
	p.root = traits{field: &Field{Fields: ordered}}
	required := map[string]bool{}
	for _, name := range root.get("required").list() {
		required[name.text()] = true
	}
	for i, name := range properties.keys {
		s, err := p.newSlot(&ordered[i], properties.kids[i], p.wrapped || required[name], root.get("$schema"))
		if err != nil {
			return nil, err
		}
		if p.opts.Lean {
			s.concluded = concludedIn(name, s.shape(), s.traits, nil)
			cmp.Or(s.inParts, s).concluded = s.concluded
		}
		p.fields = append(p.fields, s)
	}
	p.setup = sync.OnceValue(p.newSetup)
	return p, nil
}

// sendAs makes p send the schemas of told, a plan for the same fields, and still
// read the replies by its own.
func (p *plan) sendAs(told *plan) {
	p.given, p.shared = told.given, told.shared
	for i, s := range p.fields {
		if s.wire = told.fields[i].wire; s.inParts != nil {
			s.inParts.wire = cmp.Or(told.fields[i].inParts, s).wire
		}
	}
}

// takeApart sets p.shared and p.wrapped, and returns the schema with references
// that still hold when a part of it stands in another schema.
func (p *plan) takeApart() *node {
	moved := false
	root := parseTree(localRef.ReplaceAllFunc(parseTree(p.given).json(), func(ref []byte) []byte {
		target := strings.TrimPrefix(string(ref), `"$ref":"#`)
		if strings.HasPrefix(target, "/$defs/") || strings.HasPrefix(target, "/definitions/") {
			return ref
		}
		moved = true
		return []byte(`"$ref":"#/$defs/` + rootDef + target)
	}))
	p.shared, p.anchored = object(), anchorRef.Match(p.given)
	for _, key := range []string{"$defs", "definitions"} {
		if defs := root.get(key); defs != nil {
			p.shared.set(key, defs)
		}
	}
	if id := root.get("$id"); id != nil && addressRef.Match(p.given) {
		p.shared.set("$id", id)
	}
	root = root.without("$defs", "definitions", "$id")
	if moved {
		defs := cmp.Or(p.shared.get("$defs"), object())
		defs.set(rootDef, root.without("$schema"))
		p.shared.set("$defs", defs)
	}
	if ref := root.get("$ref"); ref != nil && len(root.without("$ref", "$schema", "title", "description").keys) == 0 {
		dialect := root.get("$schema")
		if root = p.resolve(root).without(); dialect != nil && root.delim == '{' {
			root.set("$schema", dialect)
		}
	}
	properties, extra := root.get("properties"), root.get("additionalProperties")
	unlisted := func(name *node) bool { return properties.get(name.text()) == nil }
	p.wrapped = properties == nil || len(properties.keys) == 0 || (extra != nil && len(extra.keys) > 0) ||
		slices.ContainsFunc(root.get("required").list(), unlisted) ||
		slices.ContainsFunc(wholeKeywords, func(key string) bool { return root.get(key) != nil })
	return root
}

// resolve returns the definition that s refers to, or else s.
func (p *plan) resolve(s *node) *node {
	if s.get("$ref") == nil {
		return s
	}
	if steps := strings.Split(s.get("$ref").text(), "/"); len(steps) == 3 {
		return cmp.Or(p.shared.get(steps[1]).get(steps[2]), s)
	}
	return s
}

// member returns the first value of a keyword in s, its definition or its alternatives.
func (p *plan) member(s *node, keyword string) *node {
	if s == nil {
		return nil
	}
	for _, option := range slices.Concat([]*node{s}, s.get("anyOf").list(), s.get("oneOf").list(),
		s.get("allOf").list()) {
		if found := cmp.Or(option.get(keyword), p.resolve(option).get(keyword)); found != nil {
			return found
		}
	}
	return nil
}

// checkNames fails if a definition has no counterpart in the schema s, or cannot work.
func (p *plan) checkNames(defs Fields, s *node) error {
	properties := cmp.Or(p.member(s, "properties"), p.member(p.member(s, "items"), "properties"), object())
	for _, f := range defs {
		if properties.get(f.Name) == nil {
			return invalidf("the value has no field %q%s", f.Name, suggest(f.Name, properties.keys))
		}
		if !isShare(f.Threshold) {
			return invalidf("field %q: the threshold must lie between 0 and 1", f.Name)
		}
		if err := p.checkNames(f.Fields, properties.get(f.Name)); err != nil {
			return err
		}
	}
	return nil
}

func checkDependencies(defs Fields) error {
	bare := make(Fields, len(defs))
	for i, f := range defs {
		bare[i] = Field{Name: cmp.Or(f.Name, `""`), DependsOn: f.DependsOn}
	}
	return bare.Validate()
}

func (p *plan) newSlot(def *Field, schema *node, required bool, dialect *node) (*slot, error) {
	s := &slot{Field: def, path: pointer("", def.Name), traits: p.root.with(def), required: required}
	s.description = cmp.Or(schema.get("description").text(), schema.get("title").text())
	s.wire = schema.without("description", "$schema")
	alone := p.withReferred(object("type", "object", "properties", object(def.Name, s.wire)))
	if dialect != nil {
		alone.set("$schema", dialect)
	}
	var err error
	if s.alone, err = p.compile(alone.json()); err != nil {
		return nil, err
	}
	switch {
	case s.allows(scalar(nil)):
		s.empty = json.RawMessage(null)
	case s.wire.get("type").text() == "array" && s.allows(array()):
		s.empty = json.RawMessage("[]")
	default:
		s.wire = nullable(s.wire)
	}
	s.members = p.itemMembers(p.alternatives(s.wire))
	if relaxed := p.forParts(schema, 0); relaxed != schema {
		s.inParts, err = p.newSlot(def, relaxed, required, dialect)
	}
	return s, err
}

func (s *slot) allows(value *node) bool { return s.alone.Validate(object(s.Name, value).json()) == nil }

// convert returns text as a value of the field, such as a number, or nil if it is none.
func (s *slot) convert(text string) *node {
	parsed, err := reply.Parse(string(object(s.Name, text).json()), s.alone)
	value := parseTree(parsed.JSON).get(s.Name)
	if err != nil || value.absent() || value.delim != 0 {
		return nil
	}
	s.setFormats(value)
	if value.format == jsoncheck.FormatDecimal && len(spelling.Number(strings.TrimPrefix(text, "-"))) > 1 {
		return nil // In a document, 1.190 has two readings.
	}
	return value
}

// withShared adds the shared definitions to a schema that refers to any.
func (p *plan) withShared(schema *node) *node {
	if strings.Contains(string(schema.json()), `"$ref":`) {
		for i, key := range p.shared.keys {
			schema.set(key, p.shared.kids[i])
		}
	}
	return schema
}

// withReferred is like withShared, but adds only the definitions that the schema leads to.
func (p *plan) withReferred(schema *node) *node {
	if p.anchored {
		return p.withShared(schema)
	}
	needed := object()
	for queue := []*node{schema}; len(queue) > 0; queue = queue[1:] {
		for _, ref := range localRef.FindAllSubmatch(queue[0].json(), -1) {
			steps := append(strings.Split(string(ref[1]), "/"), "", "")
			def := p.shared.get(steps[1]).get(steps[2])
			if def == nil { // Its name is escaped.
				return p.withShared(schema)
			}
			if defs := cmp.Or(needed.get(steps[1]), object()); defs.get(steps[2]) == nil {
				defs.add(steps[2], def)
				needed.set(steps[1], defs)
				queue = append(queue, def)
			}
		}
	}
	for i, key := range needed.keys {
		schema.set(key, needed.kids[i])
	}
	return schema
}

// fit repairs and checks one field's value against its schema and Go type.
func (p *plan) fit(s *slot, value *node) (*node, []reply.Repair, error) {
	parsed, err := reply.Parse(string(object(s.Name, value).json()), s.alone)
	if err != nil {
		return nil, nil, err
	}
	fitted := parseTree(parsed.JSON)
	s.setFormats(fitted.get(s.Name))
	if err := p.decode(p.unwrap(fitted)); err != nil {
		return nil, nil, err
	}
	return cmp.Or(fitted.get(s.Name), scalar(nil)), parsed.Repairs, nil
}

// unwrap returns the JSON of the value whose fields root holds.
func (p *plan) unwrap(root *node) json.RawMessage {
	if p.wrapped {
		return cmp.Or(root.get(wrapperName), scalar(nil)).json()
	}
	return root.json()
}

// public returns a path as the host knows it.
func (p *plan) public(path string) string {
	if p.wrapped {
		return strings.TrimPrefix(path, "/"+wrapperName)
	}
	return path
}

// fieldName returns the name of a top-level field as the host knows it.
func (p *plan) fieldName(s *slot) string {
	if p.wrapped {
		return ""
	}
	return s.Name
}

// pick returns the named fields in the schema's order.
func (p *plan) pick(names []string) ([]*slot, error) {
	for _, name := range names {
		if p.wrapped || p.root.field.Fields.find(name) == nil {
			return nil, invalidf("there is no field %q%s", name, suggest(name, p.root.field.Fields.names()))
		}
	}
	return slices.DeleteFunc(slices.Clone(p.fields), func(s *slot) bool { return !slices.Contains(names, s.Name) }), nil
}

// rounds groups fields so that each comes after those of them that it depends on.
func rounds(fields []*slot) (all [][]*slot) {
	byName, known := map[string]*slot{}, map[*slot]int{}
	for _, s := range fields {
		byName[s.Name] = s
	}
	var round func(s *slot) int
	round = func(s *slot) int {
		n, ok := known[s]
		for i := 0; !ok && i < len(s.DependsOn); i++ {
			if other := byName[s.DependsOn[i]]; other != nil {
				n = max(n, round(other)+1)
			}
		}
		known[s] = n
		return n
	}
	for _, s := range fields {
		for len(all) <= round(s) {
			all = append(all, nil)
		}
		all[round(s)] = append(all[round(s)], s)
	}
	return all
}

func (p *plan) batches(fields []*slot) [][]*slot {
	return slices.Collect(slices.Chunk(fields, cmp.Or(p.opts.BatchSize, max(len(fields), 1))))
}
