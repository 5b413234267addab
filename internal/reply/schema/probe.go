package schema

import (
	"encoding"
	"encoding/json"
	"math/big"
	"reflect"
	"slices"
	"strings"

	"github.com/invopop/jsonschema"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// probe is a type that decodes itself. It is known by the samples of JSON that
// it takes and gives back, so that no package of dates or decimals is imported.
type probe struct{ reflect.Type }

const (
	sampleDate   = `"2031-04-09"`
	sampleMoment = `"2031-04-09T10:00:00Z"`
)

func implements[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func decodesItself(t reflect.Type) bool {
	return implements[json.Unmarshaler](t) || implements[encoding.TextUnmarshaler](t)
}

func encodesItself(t reflect.Type) bool {
	return implements[json.Marshaler](t) || implements[encoding.TextMarshaler](t)
}

// try decodes a sample, and returns the JSON of the value. For "" it returns that of the zero value.
func (p probe) try(sample string) (back string, taken bool) {
	defer func() { _ = recover() }() // The type's methods may not expect this sample.
	v := reflect.New(p.Type).Interface()
	if taken = sample == "" || json.Unmarshal([]byte(sample), v) == nil; taken {
		data, _ := json.Marshal(v) // No JSON says nothing of the type.
		back = string(data)
	}
	return back, taken
}

func (p probe) takes(sample string) bool {
	_, taken := p.try(sample)
	return taken
}

func (p probe) takesAny(samples ...string) bool { return slices.ContainsFunc(samples, p.takes) }

// zero returns the JSON of the zero value, which is null if there is none.
func (p probe) zero() *jsoncheck.Value {
	if text, _ := p.try(""); text != "" {
		return jsoncheck.Parse(text)
	}
	return jsoncheck.Parse("null")
}

// optional reports whether null is a value of the type, as it is of a NullDecimal.
func (p probe) optional() bool {
	text, _ := p.try("")
	return encodesItself(p.Type) && text == "null" && p.takes("null")
}

// unwraps reports whether the type is optional and has the JSON of the value in it, as an Optional[T] has.
func (p probe) unwraps() bool {
	if !p.optional() || wrapped(p.Type) == nil {
		return false
	}
	inner, _ := probe{wrapped(p.Type)}.try("")
	back, taken := p.try(inner)
	return taken && back == inner && inner != "null"
}

// keepsNumber reports whether the type reads a string of digits as that number.
func (p probe) keepsNumber(digits string) bool {
	back, taken := p.try(`"` + digits + `"`)
	want, _ := new(big.Rat).SetString(digits)
	got, isNumber := new(big.Rat).SetString(strings.Trim(back, `"`))
	return taken && (!encodesItself(p.Type) || isNumber && got.Cmp(want) == 0)
}

// format returns the format of the type's strings, or "". A type that reads
// currencies or local spellings itself is no decimal, and gets its text as it is.
func (p probe) format() string {
	switch {
	case p.takes(`"some words"`):
		return ""
	case p.takes(sampleDate) && !p.takes(`"2031-13-45"`):
		return jsoncheck.FormatDay
	case p.keepsNumber("1234") && p.keepsNumber("0.05") && !p.takesAny(`"1,5"`, `"1.5 EUR"`, `"EUR 1.5"`, `"€1.5"`):
		return jsoncheck.FormatDecimal
	}
	return ""
}

// isText reports whether a type with UnmarshalText takes strings in JSON too,
// where its UnmarshalJSON comes first.
func (p probe) isText() bool {
	if !implements[json.Unmarshaler](p.Type) || !encodesItself(p.Type) {
		return true
	}
	zero := p.zero()
	return zero.Is(jsoncheck.String|jsoncheck.Null) || !p.takes(string(zero.Append(nil))) ||
		p.takesAny(`"some words"`, `""`, `"1"`, sampleDate, sampleMoment, p.zeroText())
}

// zeroText returns the zero value's text as a JSON string.
func (p probe) zeroText() (sample string) {
	sample = `""`
	defer func() { _ = recover() }() // A zero value need not have a text.
	if m, ok := reflect.New(p.Type).Interface().(encoding.TextMarshaler); ok {
		text, _ := m.MarshalText()
		quoted, _ := json.Marshal(string(text))
		sample = string(quoted)
	}
	return sample
}

// probed returns the schema of a type with UnmarshalJSON: that of the JSON which
// it writes, or else of the first sample that it takes.
func (w *walker) probed(p probe) (*jsonschema.Schema, error) {
	zero := p.zero()
	hasFields := zero.Is(jsoncheck.Object) && len(zero.Items) > 0 && p.takes(string(zero.Append(nil)))
	if !encodesItself(p.Type) && !hasFields || zero.Is(jsoncheck.Null) {
		zero = p.firstTaken()
	}
	return w.like(p, zero)
}

// firstTaken returns a sample of the type's JSON. A type that takes none is most
// likely a list of names.
func (p probe) firstTaken() *jsoncheck.Value {
	samples := []string{`"some words"`, sampleDate, sampleMoment, `1`, `"1"`, `true`, `[]`, `{}`}
	own := map[reflect.Kind]string{reflect.Slice: `[]`, reflect.Map: `{}`, reflect.Bool: `true`, reflect.Float64: `1`}
	if sample, ok := own[p.Kind()]; ok {
		samples = slices.Insert(samples, 0, sample)
	}
	return jsoncheck.Parse(samples[max(slices.IndexFunc(samples, p.takes), 0)])
}

// like returns the schema of a type whose JSON is like sample.
func (w *walker) like(p probe, sample *jsoncheck.Value) (*jsonschema.Schema, error) {
	s := w.sketch(sample)
	switch {
	case sample.Is(jsoncheck.String):
		if s.Format = p.format(); s.Format == jsoncheck.FormatDay {
			s.Format = "date"
		} else if p.takes(sampleMoment) && !p.takes(`"some words"`) {
			s.Format = "date-time"
		}
	case sample.Is(jsoncheck.Number) && p.takes("1") && !p.takes("1.5"):
		s.Type = "integer"
	case sample.Is(jsoncheck.Array) && (p.Kind() == reflect.Slice || p.Kind() == reflect.Array):
		return w.array(p.Type)
	case sample.Is(jsoncheck.Object) && p.Kind() == reflect.Map:
		return w.dictionary(p.Type)
	case sample.Is(jsoncheck.Object) && p.Kind() == reflect.Struct && writesFields(p.Type, sample) && !p.unwraps():
		return w.object(p.Type)
	case sample.Is(jsoncheck.Object|jsoncheck.Array) && p.optional() && wrapped(p.Type) != nil:
		return w.schema(wrapped(p.Type))
	case sample.Is(jsoncheck.Object|jsoncheck.Array) && len(sample.Items) == 0:
		return nil, opaque(p.Type)
	}
	return s, nil
}

// writesFields reports whether a struct's JSON has its fields' names and kinds, and no others.
func writesFields(t reflect.Type, sample *jsoncheck.Value) bool {
	all, _ := fields(t, nil) // A struct that has none does not write them.
	for _, member := range sample.Items {
		i := slices.IndexFunc(all, func(f field) bool { return f.name == member.Key })
		if i < 0 || !slices.Contains(all[i].options, "string") && (probe{all[i].Type}).zero().Kind != member.Kind {
			return false
		}
	}
	return len(all) > 0
}

// wrapped returns the type of the one field of a struct that is not a flag, as in
// Optional[T], or nil.
func wrapped(t reflect.Type) (inner reflect.Type) {
	if t.Kind() != reflect.Struct {
		return nil
	}
	for f := range t.Fields() {
		switch {
		case f.Type.Kind() == reflect.Bool:
		case inner != nil:
			return nil
		default:
			inner, _ = pointee(f.Type)
		}
	}
	return inner
}

// sketch returns the schema of the values that have a sample's kinds and keys.
func (w *walker) sketch(sample *jsoncheck.Value) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: map[jsoncheck.Kind]string{
		jsoncheck.String: "string", jsoncheck.Number: "number", jsoncheck.Bool: "boolean",
		jsoncheck.Array: "array", jsoncheck.Object: "object",
	}[sample.Kind]}
	if sample.Is(jsoncheck.Object) {
		s.Properties = jsonschema.NewProperties()
		for i, member := range sample.Items {
			inner := w.sketch(&sample.Items[i])
			if w.reading && member.Is(jsoncheck.String) && (member.Text == "0" || member.Text == "0.00") {
				inner.Format = jsoncheck.FormatDecimal
			}
			s.Properties.Set(member.Key, inner)
			s.Required = append(s.Required, member.Key)
		}
	}
	return s
}
