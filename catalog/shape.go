package catalog

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/validate"
)

// shapeOf stands for the values that a field allows.
func shapeOf(f extract.Field) string {
	shape := typeOf(f)
	if isList(f) {
		shape += "[]"
	}
	if len(f.Values)+len(f.Pattern)+len(f.Fields) == 0 {
		return shape
	}
	parts := []any{f.Values, f.Pattern}
	for _, member := range f.Fields {
		parts = append(parts, member.Name, member.Required, shapeOf(member))
	}
	return shape + " " + digest(parts...)
}

// conform makes the stored fields fit their category, which may have changed since
// they were written. Every reading and writing of a profile goes through it.
func (c *Catalog) conform(cat Category, fields values) {
	for name, s := range fields {
		if f, ok := fieldNamed(cat.Fields, name); ok {
			s = c.reshape(f, s)
		} else {
			s.Removed = true
		}
		fields[name] = s
	}
}

// reshape returns s as a field of f's shape. A value stays if it fits, unless its
// field was removed and f only has the same name. What does not stay is set aside,
// and is back when its shape is: a slip in a form destroys no decision.
func (c *Catalog) reshape(f extract.Field, s stored) stored {
	shape, former := shapeOf(f), s.Former
	switch {
	case s.Shape == shape:
	case s.Shape == "" && s.Decision == nil && !s.published(): // It is an earlier release's, and may be half an answer.
	case former != nil && s.Decision == nil && (former.Shape == shape || former.Shape == "" && c.fits(f, former.Value)):
		s = *former
	case s.Shape != "" && (s.Removed || !looksLike(f, s.Value)), !c.fits(f, s.Value):
		if former == nil || s.Decision != nil || former.Decision == nil && s.Value != nil {
			former = new(s)
			former.Former = nil
		}
		s = values{}.field(f.Name)
		s.Former = former
	case s.Withheld != nil && !c.fits(f, s.Withheld.Value):
		s.Withheld, s.Latest = nil, nil
	}
	s.Shape, s.Removed = shape, false
	return s
}

// fits reports whether a value, or the lack of one, is allowed in a field.
func (c *Catalog) fits(f extract.Field, value json.RawMessage) bool {
	if value == nil {
		return true
	}
	key := f.Name + " " + shapeOf(f)
	cached, _ := c.schemas.Load(key)
	schema, ok := cached.(*validate.Schema)
	if !ok {
		var err error
		if schema, err = schemaOf(f); err != nil {
			return true // The category cannot be run either, and says why there.
		}
		c.schemas.Store(key, schema)
	}
	return schema.Validate(encode(map[string]json.RawMessage{f.Name: value})) == nil
}

// looksLike checks the types that a schema takes for any text, for a value that had another.
func looksLike(f extract.Field, value json.RawMessage) bool {
	return !slices.ContainsFunc(texts(f, value), func(text string) bool {
		switch f.Type {
		case "iban":
			kind, good := checkdigit.Check(text)
			return kind != checkdigit.IBAN || !good
		case "phone", "vat_id":
			return !fiveDigits.MatchString(text)
		}
		return false
	})
}

var fiveDigits = regexp.MustCompile(`(\d\W*){5}`)

// schemaOf returns the schema of an object with the one field.
func schemaOf(f extract.Field) (*validate.Schema, error) {
	f.DependsOn = nil
	definition, err := extract.Fields{f}.Schema()
	if err != nil {
		return nil, err
	}
	return validate.Compile(definition)
}

// sameShapes reports whether two categories have the same fields with the same shapes, in any order.
func sameShapes(a, b Category) bool {
	return len(a.Fields) == len(b.Fields) && !slices.ContainsFunc(a.Fields, func(f extract.Field) bool {
		other, ok := fieldNamed(b.Fields, f.Name)
		return !ok || shapeOf(other) != shapeOf(f)
	})
}
