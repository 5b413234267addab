package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// field is a struct field as encoding/json sees it.
type field struct {
	reflect.StructField
	name    string
	tagged  bool
	options []string
	within  []reflect.Type // the structs that embed it, outermost first
}

// fields lists the fields of t and of the structs embedded in it.
func fields(t reflect.Type, within []reflect.Type) ([]field, error) {
	if slices.Contains(within, t) {
		return nil, nil
	}
	within = append(slices.Clip(within), t)
	var list []field
	for f := range t.Fields() {
		tag := f.Tag.Get("json")
		name, options, _ := strings.Cut(tag, ",")
		base := f.Type
		if base.Kind() == reflect.Pointer {
			base = base.Elem()
		}
		embedded := f.Anonymous && base.Kind() == reflect.Struct
		switch {
		case tag == "-", f.Tag.Get("jsonschema") == "-", !f.IsExported() && !embedded:
		case !f.IsExported() && base != f.Type:
			return nil, fmt.Errorf("JSON cannot be decoded into the embedded pointer to unexported %v", base)
		case embedded && name == "":
			inner, err := fields(base, within)
			if err != nil {
				return nil, err
			}
			list = append(list, inner...)
		default:
			list = append(list, field{f, cmp.Or(name, f.Name), name != "", strings.Split(options, ","), within})
		}
	}
	return list, nil
}

// hides reports whether encoding/json prefers f to another field of its name.
func (f field) hides(other field) bool {
	return len(f.within) < len(other.within) || len(f.within) == len(other.within) && f.tagged && !other.tagged
}

// visibleFields lists the fields of t that no other hides.
func visibleFields(t reflect.Type) ([]field, error) {
	all, err := fields(t, nil)
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		return slices.ContainsFunc(all, func(other field) bool { return other.name == f.name && other.hides(f) })
	}), err
}

func (w *walker) object(t reflect.Type) (*jsonschema.Schema, error) {
	all, err := visibleFields(t)
	if err != nil {
		return nil, err
	}
	if len(all) == 0 && t.NumField() > 0 {
		return nil, fmt.Errorf("%v has no exported fields", t)
	}
	s := &jsonschema.Schema{
		Type: "object", Properties: jsonschema.NewProperties(), AdditionalProperties: jsonschema.FalseSchema,
	}
	for _, f := range all {
		property, required, err := w.property(f)
		if err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if _, clash := s.Properties.Set(f.name, property); clash {
			return nil, fmt.Errorf("two fields have the JSON name %q", f.name)
		}
		if required {
			s.Required = append(s.Required, f.name)
		}
	}
	return s, nil
}

func (w *walker) property(f field) (s *jsonschema.Schema, required bool, err error) {
	base, err := pointee(f.Type)
	if err != nil {
		return nil, false, err
	}
	tags := splitTag(f.Tag.Get("jsonschema"))
	if s, err = w.tagged(base, tags); err != nil {
		return nil, false, err
	}
	if pattern, ok := quotedPatterns[s.Type]; ok && slices.Contains(f.options, "string") {
		numeric := s.Type != "boolean"
		if s = (&jsonschema.Schema{Type: "string", Pattern: pattern}); numeric && w.reading {
			s.Format = jsoncheck.FormatDecimal
		}
	}
	s.Description = cmp.Or(f.Tag.Get("jsonschema_description"), s.Description)
	required = !slices.Contains(f.options, "omitempty") && !slices.Contains(f.options, "omitzero")
	null := base != f.Type || w.takesNull(base, tags)
	for _, tag := range tags {
		switch tag {
		case "required":
			required = true
		case "nullable":
			null = true
		default:
			if err := applyTag(target(s, base, tag), tag); err != nil {
				return nil, false, fmt.Errorf("jsonschema tag %q: %w", tag, err)
			}
		}
	}
	if f.Tag.Get("jsonschema_extras") != "" {
		return nil, false, errors.New("the jsonschema_extras tag is not supported; use a JSONSchemaExtend method")
	}
	if null {
		s = nullable(s)
	}
	return s, required, nil
}

func declaresType(tags []string) bool {
	return slices.ContainsFunc(tags, func(tag string) bool { return strings.HasPrefix(tag, "type=") })
}

// tagged returns the schema of a field's type, to which its tags are applied next.
func (w *walker) tagged(t reflect.Type, tags []string) (*jsonschema.Schema, error) {
	outer := w.declared
	defer func() { w.declared = outer }()
	w.declared = outer || declaresType(tags)
	s, err := w.schema(t)
	if !errors.Is(err, errOpaque) || !declaresType(tags) {
		return s, err
	}
	if slices.Contains(tags, "type=string") && decodesItself(t) {
		return w.text(probe{t}), nil
	}
	return &jsonschema.Schema{}, nil
}

// takesNull reports whether a field is optional by its type, as a NullDecimal is.
func (w *walker) takesNull(t reflect.Type, tags []string) bool {
	if t.Kind() != reflect.Struct || !decodesItself(t) || !(probe{t}).optional() {
		return false
	}
	return w.reading || !implements[encoding.TextUnmarshaler](t) && !declaresType(tags) && !describesItself(t)
}

func describesItself(t reflect.Type) bool {
	return implements[interface{ JSONSchema() *jsonschema.Schema }](t) ||
		implements[interface{ JSONSchemaAlias() any }](t)
}

// target returns the part of s that a tag is about. For format=date on a map of
// times, that is its values.
func target(s *jsonschema.Schema, t reflect.Type, tag string) *jsonschema.Schema {
	if values := s.AdditionalProperties; t.Kind() == reflect.Map && values != nil && tag == "format=date" {
		if values.Format == "date-time" || values.Items != nil && values.Items.Format == "date-time" {
			return values
		}
	}
	return s
}

// quotedPatterns describe the values of fields with the json option "string".
var quotedPatterns = map[string]string{
	"integer": `^-?(0|[1-9][0-9]*)$`, "number": `^-?(0|[1-9][0-9]*)(\.[0-9]+)?$`, "boolean": `^(true|false)$`,
}

var tagStart = regexp.MustCompile(`^(\w+=|(required|nullable|uniqueItems)(,|$))`)

// splitTag splits at the commas that start a keyword. Any other comma, and one
// after a backslash, belongs to the value.
func splitTag(tag string) (parts []string) {
	start := 0
	for i := range len(tag) + 1 {
		if i == len(tag) || tag[i] == ',' && (i == 0 || tag[i-1] != '\\') && tagStart.MatchString(tag[i+1:]) {
			if i > start {
				parts = append(parts, tag[start:i])
			}
			start = i + 1
		}
	}
	return parts
}

func applyTag(s *jsonschema.Schema, tag string) (err error) {
	key, raw, _ := strings.Cut(tag, "=")
	value := strings.ReplaceAll(raw, `\,`, ",")
	count := func() *uint64 {
		var n uint64
		n, err = strconv.ParseUint(value, 10, 64)
		return &n
	}
	needs := func(types ...string) {
		if err == nil && !slices.Contains(types, s.Type) {
			err = fmt.Errorf("applies only to type %s", strings.Join(types, " or "))
		}
	}
	switch key {
	case "title":
		s.Title = value
	case "description":
		s.Description = value
	case "type":
		s.Type = value
	case "readOnly", "writeOnly": // These say nothing about a reply.
	case "minItems":
		s.MinItems = count()
		needs("array")
	case "maxItems":
		s.MaxItems = count()
		needs("array")
	case "uniqueItems":
		s.UniqueItems = value != "false"
		needs("array")
	default:
		if s.Type == "array" && s.Items != nil { // All other keywords describe the items.
			s.Items = new(*s.Items)
			return applyTag(s.Items, tag)
		}
		numbers := map[string]*json.Number{
			"minimum": &s.Minimum, "maximum": &s.Maximum, "multipleOf": &s.MultipleOf,
			"exclusiveMinimum": &s.ExclusiveMinimum, "exclusiveMaximum": &s.ExclusiveMaximum,
		}
		var v any
		switch key {
		case "minLength":
			s.MinLength = count()
			needs("string")
		case "maxLength":
			s.MaxLength = count()
			needs("string")
		case "pattern":
			s.Pattern = value
			needs("string")
		case "format":
			s.Format = value
		case "default":
			s.Default, err = literal(s.Type, value)
		case "example":
			v, err = literal(s.Type, value)
			s.Examples = append(slices.Clip(s.Examples), v)
		case "enum":
			if strings.Count(raw, ",") > strings.Count(raw, `\,`) {
				return errors.New(`write enum=a,enum=b for two values, and \\, for a comma inside one`)
			}
			v, err = literal(s.Type, value)
			s.Enum = append(slices.Clip(s.Enum), v)
		default:
			target, ok := numbers[key]
			if !ok {
				return errors.New("unknown keyword")
			}
			v, err = literal("number", value)
			*target, _ = v.(json.Number)
			needs("integer", "number")
		}
	}
	return err
}

// literal reads a tag's value as the given type.
func literal(typ, value string) (any, error) {
	switch typ {
	case "string":
		return value, nil
	case "boolean":
		return strconv.ParseBool(value)
	case "integer", "number":
		var n json.Number
		if json.Unmarshal([]byte(value), &n) != nil || n == "" {
			return nil, errors.New("not a number")
		}
		return n, nil
	}
	return nil, errors.New("applies only to strings, numbers and booleans")
}
