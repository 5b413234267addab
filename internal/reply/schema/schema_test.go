package schema_test

import (
	"encoding/json"
	"image"
	"io"
	"math/big"
	"net/netip"
	"reflect"
	"testing"
	"time"

	"github.com/invopop/jsonschema"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/schema"
	"github.com/assay/assay/validate"
)

// check asserts that good is valid and decodes into T, and that each of bad is invalid.
func check[T any](t *testing.T, good string, bad ...string) string {
	t.Helper()
	data, err := schema.For(reflect.TypeFor[T]())
	require.NoError(t, err)
	s, err := validate.Compile(data)
	require.NoError(t, err)
	assert.NoError(t, s.Validate([]byte(good)), "%s", data)
	assert.NoError(t, json.Unmarshal([]byte(good), new(T)))
	for _, text := range bad {
		assert.Error(t, s.Validate([]byte(text)), "%s under %s", text, data)
	}
	return string(data)
}

func TestFieldsAndTags(t *testing.T) {
	type Base struct {
		Zip  int    `json:"zip"`
		Note string `json:"note,omitempty"`
	}
	type invoice struct {
		Zip   string  `json:"zip" jsonschema:"pattern=^\\d{2,4}$,description=Short, in digits"`
		State *string `json:"state" jsonschema:"enum=open,enum=paid\\, late"`
		Base
		Tags   []string `json:"tags,omitzero" jsonschema:"maxItems=2,enum=a"`
		Hidden chan int `json:"-"`
	}
	assert.Equal(t, `{"properties":{"zip":{"type":"string","pattern":"^\\d{2,4}$","description":"Short, in digits"},`+
		`"state":{"enum":["open","paid, late",null],"type":["string","null"]},"note":{"type":"string"},`+
		`"tags":{"items":{"type":"string","enum":["a"]},"type":"array","maxItems":2}},`+
		`"additionalProperties":false,"type":"object","required":["zip","state"]}`,
		check[*invoice](t, `{"zip":"123","state":null}`, `{"zip":"1","state":null}`, `null`))
}

type (
	Point      struct{ Name string }
	box[T any] struct{ Item T }
	tree       struct {
		Kids []tree
		Up   *tree
	}
	nest   []nest
	loop   *loop
	opaque struct{}
	level  string
)

func (*opaque) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, new(map[string]any)) }

// These types have JSON marshalling alone.
type (
	status          int
	stamp           int64
	person          struct{ Name string }
	money           struct{ units int }
	optional[T any] struct {
		value T
		set   bool
	}
)

func (s status) MarshalJSON() ([]byte, error) { return json.Marshal([]string{"none", "open"}[s]) }

func (s *status) UnmarshalJSON(data []byte) error {
	if *s = 1; string(data[1:5]) != "open" { // It panics on short input, as careless code does.
		return io.ErrUnexpectedEOF
	}
	return nil
}

func (s *stamp) UnmarshalJSON(data []byte) error { return json.Unmarshal(data, (*int64)(s)) }

func (p *person) UnmarshalJSON(data []byte) error {
	type plain person
	return json.Unmarshal(data, (*plain)(p))
}

func (m money) MarshalJSON() ([]byte, error) {
	return json.Marshal(map[string]any{"units": m.units, "currency": "EUR"})
}

func (m *money) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(data, &struct{ Units *int }{&m.units})
}

func (o optional[T]) MarshalJSON() ([]byte, error) {
	if !o.set {
		return []byte("null"), nil
	}
	return json.Marshal(o.value)
}

func (o *optional[T]) UnmarshalJSON(data []byte) error {
	o.set = string(data) != "null"
	return json.Unmarshal(data, &o.value)
}

func TestTypesWithJSONMarshalling(t *testing.T) {
	check[[]status](t, `["open"]`, `[1]`)
	check[map[string]*stamp](t, `{"a":1,"b":null}`, `{"a":1.5}`, `{"a":"1"}`)
	check[person](t, `{"Name":"Ada"}`, `{"Name":1}`, `{}`)
	check[money](t, `{"units":1,"currency":"EUR"}`, `{"units":"1","currency":"EUR"}`, `{"units":1}`)
	check[box[optional[string]]](t, `{"Item":null}`, `{"Item":1}`)
	check[box[optional[float64]]](t, `{"Item":1.5}`, `{"Item":"1.5"}`)
	check[box[optional[time.Time]]](t, `{"Item":"2031-04-09T10:00:00Z"}`, `{"Item":"soon"}`)
	check[box[optional[Point]]](t, `{"Item":{"Name":"x"}}`, `{"Item":{"Name":1}}`)
	check[box[optional[[]int]]](t, `{"Item":[1]}`, `{"Item":["x"]}`)
}

func (level) JSONSchemaExtend(s *jsonschema.Schema) { s.Enum = []any{"low"} }

func TestTypes(t *testing.T) {
	assert.NotContains(t, check[struct {
		A Point
		B image.Point
	}](t, `{"A":{"Name":"x"},"B":{"X":1,"Y":2}}`, `{"A":{"Name":"x"},"B":{"Name":"x"}}`), "$ref")
	check[box[box[image.Point]]](t, `{"Item":{"Item":{"X":1,"Y":2}}}`, `{"Item":{"Item":{}}}`)
	check[tree](t, `{"Kids":[{"Kids":[],"Up":null}],"Up":null}`, `{"Kids":[{"Kids":[1],"Up":null}],"Up":null}`)
	check[box[[]tree]](t, `{"Item":[{"Kids":[],"Up":{"Kids":[],"Up":null}}]}`, `{"Item":[{"Kids":[],"Up":{}}]}`)
	check[nest](t, `[[],[[]]]`, `[[1]]`)
	check[json.Number](t, `1.5`, `"1.5"`)
	check[big.Int](t, `123456789012345678901234567890`, `{}`)
	check[[]*netip.Addr](t, `["192.0.2.1","2001:db8::1",null]`, `[{}]`, `["x"]`)
	check[uint8](t, `255`, `256`, `-1`)
	check[int8](t, `-128`, `128`)
	check[int64](t, `9223372036854775807`, `9223372036854775808`)
	check[uint64](t, `18446744073709551615`, `18446744073709551616`)
	check[float32](t, `1e38`, `1e39`)
	check[time.Time](t, `"2031-04-09T10:00:00Z"`, `"2031-04-09"`)
	check[[2]bool](t, `[true,false]`, `[true]`)
	check[map[int]any](t, `{"-1":[]}`, `{"a":1}`)
	check[[]level](t, `["low"]`, `["high"]`)
	check[any](t, `[1]`)
	check[struct {
		N int    `json:"n,string"`
		O opaque `json:"o" jsonschema:"type=object"`
	}](t, `{"n":"5","o":{}}`, `{"n":"x","o":{}}`)
}

func TestRefusals(t *testing.T) {
	tagged := func(tag reflect.StructTag) reflect.Type {
		return reflect.StructOf([]reflect.StructField{{Name: "A", Type: reflect.TypeFor[string](), Tag: tag}})
	}
	for want, typ := range map[string]reflect.Type{
		"field Item: JSON cannot be decoded into chan int": reflect.TypeFor[box[chan int]](),
		"into func()":          reflect.TypeFor[[]func()](),
		"into io.Reader":       reflect.TypeFor[box[io.Reader]](),
		"key of a JSON":        reflect.TypeFor[map[bool]int](),
		"points to itself":     reflect.TypeFor[loop](),
		"decodes itself":       reflect.TypeFor[box[opaque]](),
		"no exported fields":   reflect.TypeFor[io.SectionReader](),
		"no type":              nil,
		"enum=a,enum=b":        tagged(`jsonschema:"enum=a,b,c"`),
		"unknown keyword":      tagged(`jsonschema:"maxlength=3"`),
		"applies only to type": tagged(`jsonschema:"minimum=3"`),
		"valid regex":          tagged(`jsonschema:"pattern=("`),
	} {
		_, err := schema.For(typ)
		assert.ErrorContains(t, err, want)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}
