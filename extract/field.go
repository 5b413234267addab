package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// Field defines one thing to extract. It marshals to JSON and YAML in the form
// that [ParseFields] reads.
type Field struct {
	// Name is the field's key in the value.
	Name string `json:"name" yaml:"name"`
	// Type is "string", "integer", "number", "decimal", "boolean", "date", "email",
	// "url", "phone", "iban", "vat_id" or "object". Empty means "object" if there are
	// Fields, or else "string". "list" is short for the empty type with List set.
	// A decimal is an exact number in a string, such as "1190.50".
	Type string `json:"type,omitempty" yaml:"type,omitempty"`
	// List makes the field a list of Type.
	List bool `json:"list,omitempty" yaml:"list,omitempty"`
	// Values are the only strings allowed, if there are any.
	Values []string `json:"values,omitempty" yaml:"values,omitempty"`
	// Pattern is a regular expression that a string must match.
	Pattern string `json:"pattern,omitempty" yaml:"pattern,omitempty"`
	// Fields are the members of an object.
	Fields Fields `json:"fields,omitempty" yaml:"fields,omitempty"`
	// Required makes it an error if the document does not state the field.
	Required bool `json:"required,omitempty" yaml:"required,omitempty"`

	// Extract tells phase one what to look for. Good and Bad are examples.
	Extract string   `json:"extract,omitempty" yaml:"extract,omitempty"`
	Good    []string `json:"good,omitempty" yaml:"good,omitempty"`
	Bad     []string `json:"bad,omitempty" yaml:"bad,omitempty"`
	// Validate tells phase two what to check and how to clean the value.
	Validate string `json:"validate,omitempty" yaml:"validate,omitempty"`
	// DependsOn names the top-level fields whose results this one gets as context.
	DependsOn []string `json:"depends_on,omitempty" yaml:"depends_on,omitempty"`

	// Derived says that the value is concluded, like a summary or a class, and
	// not copied. It still needs a quote, but the quote need not spell it out.
	// Booleans always count as derived. Members inherit it, as they do Critical
	// and Threshold.
	Derived bool `json:"derived,omitempty" yaml:"derived,omitempty"`
	// Critical gives the field [Options].CriticalThreshold.
	Critical bool `json:"critical,omitempty" yaml:"critical,omitempty"`
	// Threshold, if not zero, is the field's own threshold.
	Threshold float64 `json:"threshold,omitempty" yaml:"threshold,omitempty"`

	// Rules find the value without a model; see [NewRules].
	Rules []Rule `json:"rules,omitempty" yaml:"rules,omitempty"`

	// Label, Group and Entity are for the host: a name to show, a section to
	// show it in, and the type of entity that the value names. No model sees them.
	Label  string `json:"label,omitempty" yaml:"label,omitempty"`
	Group  string `json:"group,omitempty" yaml:"group,omitempty"`
	Entity string `json:"entity,omitempty" yaml:"entity,omitempty"`
}

// Fields is a list of field definitions. As a member of a host's own YAML
// document it is checked as by [ParseFields], with that document's lines.
type Fields []Field

// Validate reports every fault in the definitions: an unknown type, a name that
// is used twice, a bad rule, a dependency that is unknown or part of a cycle.
func (fs Fields) Validate() error { return faultsError(fs.faults(), nil) }

// Schema returns the JSON Schema of the value that the fields define. A field
// that is not required may be null, and a list may be empty.
func (fs Fields) Schema() (json.RawMessage, error) {
	if err := fs.Validate(); err != nil {
		return nil, err
	}
	return fs.schema().json(), nil
}

func (fs Fields) schema() *node {
	properties := object()
	for _, f := range fs {
		properties.add(f.Name, f.schema())
	}
	return objectSchema(properties)
}

// objectSchema returns the schema of an object with exactly these properties.
func objectSchema(properties *node) *node {
	return object("type", "object", "properties", properties, "required", stringArray(properties.keys...),
		"additionalProperties", false)
}

var (
	fieldTypes = []string{
		"string", "integer", "number", "decimal", "boolean", "date", "email", "url", "phone", "iban", "vat_id",
		"object", "list",
	}
	// formats has the types that are strings of a format.
	formats = map[string]string{
		"date": "date", "email": "email", "url": "uri", "decimal": jsoncheck.FormatDecimal,
		"phone": jsoncheck.FormatPhone, "iban": string(checkdigit.IBAN), "vat_id": string(checkdigit.VATID),
	}
)

// shape returns the type of one value of f, and whether f is a list of them.
func (f *Field) shape() (string, bool) {
	switch {
	case f.Type != "" && f.Type != "list":
		return f.Type, f.List
	case len(f.Fields) > 0:
		return "object", f.List || f.Type == "list"
	}
	return "string", f.List || f.Type == "list"
}

func (f *Field) schema() *node {
	typ, list := f.shape()
	s := object("type", typ)
	if typ == "object" {
		s = f.Fields.schema()
	} else if format, ok := formats[typ]; ok {
		s = object("type", "string", "format", format)
	}
	if len(f.Values) > 0 {
		s.set("enum", stringArray(f.Values...))
	}
	if f.Pattern != "" {
		s.set("pattern", scalar(f.Pattern))
	} else if typ == "decimal" {
		s.set("pattern", scalar(jsoncheck.DecimalPattern))
	}
	switch {
	case list && f.Required:
		return object("type", "array", "items", s, "minItems", 1)
	case list:
		return object("type", "array", "items", s)
	case f.Required:
		return s
	}
	return nullable(s)
}

// nullable returns a schema that allows null as well as what s allows.
func nullable(s *node) *node {
	typ := s.get("type").text()
	if typ == "" || slices.ContainsFunc([]string{"$ref", "const", "allOf", "anyOf", "oneOf", "not", "if"},
		func(key string) bool { return s.get(key) != nil }) {
		return object("anyOf", array(s, object("type", null)))
	}
	s = s.without()
	s.set("type", stringArray(typ, null))
	if enum := s.get("enum"); enum != nil {
		s.set("enum", array(append(slices.Clip(enum.kids), scalar(nil))...))
	}
	return s
}

func (fs Fields) find(name string) *Field {
	for i := range fs {
		if fs[i].Name == name {
			return &fs[i]
		}
	}
	return nil
}

// index returns the position of the first field of each name.
func (fs Fields) index() map[string]int {
	index := make(map[string]int, len(fs))
	for i := len(fs) - 1; i >= 0; i-- {
		index[fs[i].Name] = i
	}
	return index
}

func (fs Fields) names() []string {
	names := make([]string, len(fs))
	for i, f := range fs {
		names[i] = f.Name
	}
	return names
}

// fault is a mistake in a definition, at a path of list indexes and keys.
type fault struct {
	at      []any
	message string
}

// faultsError joins faults, each after its line if line is not nil.
func faultsError(faults []fault, line func(at []any) int) error {
	if len(faults) == 0 {
		return nil
	}
	messages := make([]string, len(faults))
	for i, f := range faults {
		messages[i] = f.message
		if line != nil {
			messages[i] = fmt.Sprintf("line %d: %s", line(f.at), f.message)
		}
	}
	return invalidf("%s", strings.Join(messages, "\n"))
}

func (fs Fields) faults() []fault {
	if len(fs) == 0 {
		return []fault{{nil, "no fields are defined"}}
	}
	const mostHints = 20 // Each takes a look at every name.
	faults, index := fs.ownFaults(nil, ""), fs.index()
	for i, f := range fs {
		for j, dep := range f.DependsOn {
			if _, defined := index[dep]; !defined {
				message := fmt.Sprintf("field %q depends on %q, which is not defined", f.Name, dep)
				if len(faults) < mostHints {
					message += suggest(dep, fs.names())
				}
				faults = append(faults, fault{[]any{i, "depends_on", j}, message})
			}
		}
	}
	return append(faults, fs.cycle(index)...)
}

func (fs Fields) ownFaults(at []any, parent string) []fault {
	var faults []fault
	index := fs.index()
	for i, f := range fs {
		name := cmp.Or(f.Name, fmt.Sprintf("#%d", i+1))
		here := slices.Concat(at, []any{i})
		add := func(bad bool, message string, key ...any) {
			if bad {
				faults = append(faults, fault{
					slices.Concat(here, key), fmt.Sprintf("field %q: %s", parent+name, message),
				})
			}
		}
		typ, list := f.shape()
		add(strings.TrimSpace(f.Name) == "", "it has no name")
		add(f.Name != "" && index[f.Name] < i, "the name is used twice", "name")
		if !slices.Contains(fieldTypes, typ) {
			add(true, fmt.Sprintf("unknown type %q%s", typ, suggest(typ, fieldTypes)), "type")
		}
		add(typ == "object" && len(f.Fields) == 0, "an object needs fields", "type")
		add(typ != "object" && len(f.Fields) > 0, "only an object has fields", "fields")
		add(typ != "string" && len(f.Values) > 0, "only a string has values", "values")
		add(f.Pattern != "" && (typ == "decimal" || typ != "string" && formats[typ] == ""),
			"only a string has a pattern", "pattern")
		add(!isShare(f.Threshold), "the threshold must lie between 0 and 1", "threshold")
		add(parent != "" && len(f.DependsOn) > 0, "only a top-level field can depend on others", "depends_on")
		add(typ == "object" && len(f.Rules) > 0, "an object has no rules: give them to its fields", "rules")
		add(list && slices.ContainsFunc(f.Fields, hasTextRule),
			`rules cannot fill a list of objects from the text: give each a "meta"`, "fields")
		if _, err := regexp.Compile(f.Pattern); err != nil {
			add(true, err.Error(), "pattern")
		}
		for j, rule := range f.Rules {
			if _, err := rule.compile(); err != nil {
				add(true, err.Error(), "rules", j)
			}
			if len(f.Values) > 0 && rule.Value != "" && !slices.ContainsFunc(f.Values, func(allowed string) bool {
				return norm.NFC.String(allowed) == norm.NFC.String(rule.Value)
			}) {
				hint := suggest(rule.Value, f.Values)
				add(true, fmt.Sprintf("the rule's value %q is not allowed%s", rule.Value, hint), "rules", j, "value")
			}
		}
		faults = append(faults, f.Fields.ownFaults(slices.Concat(here, []any{"fields"}), parent+name+".")...)
	}
	return faults
}

// cycle returns a fault for the first cycle of dependencies.
func (fs Fields) cycle(index map[string]int) []fault {
	var trail []string
	entered, done := map[string]bool{}, map[string]bool{}
	var visit func(name string) []fault
	visit = func(name string) []fault {
		i, defined := index[name]
		if !defined || done[name] {
			return nil
		}
		trail, entered[name] = append(trail, name), true
		for j, dep := range fs[i].DependsOn {
			if entered[dep] && !done[dep] {
				names := strings.Join(trail[slices.Index(trail, dep):], " -> ")
				return []fault{{[]any{i, "depends_on", j}, "the dependencies form a cycle: " + names + " -> " + dep}}
			}
			if faults := visit(dep); faults != nil {
				return faults
			}
		}
		trail, done[name] = trail[:len(trail)-1], true
		return nil
	}
	for i := range fs {
		if faults := visit(fs[i].Name); faults != nil {
			return faults
		}
	}
	return nil
}

// suggest returns a hint at the known word that a typo is closest to, or at all of them.
func suggest(word string, known []string) string { return spelling.Suggest(word, known) }

// traits are the settings in force at one place in a value.
type traits struct {
	field             *Field // nil where nothing is defined
	derived, critical bool
	threshold         float64
}

// member returns the traits of a member of the object that t describes.
func (t traits) member(name string) traits {
	if t.field == nil {
		return t
	}
	return t.with(t.field.Fields.find(name))
}

// with returns the traits of a member that has a definition, or nil.
func (t traits) with(f *Field) traits {
	if t.field = f; f != nil {
		t.derived = t.derived || f.Derived
		t.critical = t.critical || f.Critical
		if f.Critical || f.Threshold != 0 {
			t.threshold = f.Threshold
		}
	}
	return t
}
