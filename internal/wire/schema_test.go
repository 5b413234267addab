package wire

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/validate"
)

func rendered(schema string, d Dialect) string {
	out, _ := render(parseSchema([]byte(schema)), d)
	return string(out)
}

// holding returns the closed schema of an object with the required property "p".
func holding(p string) string {
	return `{"type":"object","properties":{"p":` + p + `},"required":["p"],"additionalProperties":false}`
}

var propertyCases = []struct {
	name     string
	dialect  Dialect
	in, want string // an empty want means that the dialect cannot hold it
}{
	{"constraints move to the description", Anthropic, `{"type":"integer","format":"int64","minimum":1,"description":"Age."}`, `{"type":"integer","description":"Age. (minimum: 1)"}`},
	{"known constraints stay", OpenAI, `{"type":"string","format":"date","pattern":"^2","maxLength":10,"default":"x"}`,
		`{"type":"string","format":"date","pattern":"^2","description":"(maxLength: 10)"}`},
	{"small counts only", Anthropic, `{"items":{"type":"boolean"},"minItems":2}`,
		`{"type":"array","items":{"type":"boolean"},"description":"(minItems: 2)"}`},
	{"const", OpenAI, `{"const":9007199254740993}`, `{"type":"number","enum":[9007199254740993]}`},
	{"nullable enum", Anthropic, `{"type":["string","null"],"enum":["a",null]}`,
		`{"anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]}`},
	{"oneOf", OpenAI, `{"oneOf":[{"type":"string"},{"type":"null"}],"description":"D"}`,
		`{"type":["string","null"],"description":"D"}`},
	{"allOf", Anthropic,
		`{"allOf":[{"properties":{"b":{"type":"string"}},"required":["b"]},{"properties":{"a":{"type":"string"}}}]}`,
		`{"type":"object","properties":{"b":{"type":"string"},"a":{"type":"string"}},"required":["b"],"additionalProperties":false}`},
	{"optional enum", OpenAI, `{"properties":{"type":{"enum":["a"]},"no":false}}`,
		`{"type":"object","properties":{"type":{"anyOf":[{"type":"string","enum":["a"]},{"type":"null"}]}},"required":["type"],"additionalProperties":false}`},
	{"reference with a sibling", OpenAI, `{"$ref":"#/properties/p/$defs/a~1b","description":"D","$defs":{"a/b":{"type":"string"}}}`, `{"type":"string","description":"D"}`},
	{"map", Grammar, `{"type":"object","additionalProperties":true}`, `{"type":"object"}`},
	{"any", Grammar, `{}`, `{"anyOf":[{"type":"string"},{"type":"number"},{"type":"boolean"},{"type":"object"},{"type":"array"},{"type":"null"}]}`},
	{"extreme bound", Grammar, `{"type":"integer","minimum":-9223372036854775808,"maximum":9}`,
		`{"type":"integer","maximum":9,"description":"(minimum: -9223372036854775808)"}`},
	{"plain pattern", Grammar, `{"type":"string","pattern":"^(\\+?[0-9 ()/-]{6,20})?$"}`,
		`{"type":"string","pattern":"^(\\+?[0-9 ()/-]{6,20})?$"}`},
	{"pattern with a shorthand", Grammar, `{"type":"string","pattern":"^\\d+$"}`,
		`{"type":"string","description":"(pattern: \"^\\\\d+$\")"}`},
	{"pattern that allows a quote mark", Grammar, `{"type":"string","pattern":"^[ -~]+$"}`,
		`{"type":"string","description":"(pattern: \"^[ -~]+$\")"}`},
	{"negated pattern", Grammar, `{"type":"string","pattern":"^[^,]+$"}`,
		`{"type":"string","description":"(pattern: \"^[^,]+$\")"}`},
	{"open pattern", Grammar, `{"type":"string","pattern":"^a"}`,
		`{"type":"string","description":"(pattern: \"^a\")"}`},
	{"tuple", Gemini, `{"items":[{"type":"string"}]}`, `{"type":"array","prefixItems":[{"type":"string"}]}`},
	{"no map", OpenAI, `{"type":"object"}`, ""},
	{"no any", OpenAI, `true`, ""},
	{"no tuple", OpenAI, `{"prefixItems":[{"type":"string"}]}`, ""},
	{"no remote reference", Grammar, `{"$ref":"https://schemas.example/a"}`, ""},
	{"no recursion", Anthropic, `{"items":{"$ref":"#"}}`, ""},
	{"no required property without a schema", OpenAI, `{"properties":{"a":{"type":"string"}},"required":["b"]}`, ""},
	{"too deep", Azure, holding(holding(holding(holding(holding(`{"type":"string"}`))))), ""},
}

func TestRenderProperty(t *testing.T) {
	for _, c := range propertyCases {
		want := c.want
		if want != "" {
			want = holding(want)
		}
		assert.Equal(t, want, rendered(holding(c.in), c.dialect), c.name)
	}
}

func TestRenderRecursiveRootThatIsNoObject(t *testing.T) {
	const recursive = `{"type":"array","items":{"anyOf":[{"const":"value"},{"$ref":"#"}]}}`
	schema, err := validate.Compile([]byte(rendered(recursive, OpenAI)))
	require.NoError(t, err)
	assert.NoError(t, schema.Validate([]byte(`{"value_":["value",[["value"],[]]]}`)))
	assert.Error(t, schema.Validate([]byte(`{"value_":[[{"value_":[]}]]}`)))
}

func TestRenderKeepsWithinLimits(t *testing.T) {
	wide := func(n int, prop string) string {
		var props []string
		for i := range n {
			props = append(props, fmt.Sprintf(`"p%d":%s`, i, prop))
		}
		return `{"properties":{` + strings.Join(props, ",") + `}}`
	}
	for _, c := range []struct {
		dialect Dialect
		limit   int
		prop    string
	}{
		{Anthropic, 24, `{"type":"string"}`}, {Anthropic, 16, `{"type":["string","null"]}`},
		{Azure, 100, `{"type":"string"}`}, {OpenAI, 500, `{"enum":[1,2]}`},
	} {
		assert.NotEmpty(t, rendered(wide(c.limit, c.prop), c.dialect))
		assert.Empty(t, rendered(wide(c.limit+1, c.prop), c.dialect))
	}

	var defs strings.Builder
	defs.WriteString(`"d0":{"type":"string"}`)
	for i := range 60 { // Inlined, this has 2^60 strings.
		fmt.Fprintf(&defs, `,"d%d":%s`, i+1, wide(2, fmt.Sprintf(`{"$ref":"#/$defs/d%d"}`, i)))
	}
	assert.Empty(t, rendered(`{"$ref":"#/$defs/d60","$defs":{`+defs.String()+`}}`, Grammar))
}

// FuzzRender checks that whatever comes out obeys OpenAI's strict mode.
func FuzzRender(f *testing.F) {
	for _, c := range propertyCases {
		f.Add(c.in)
		f.Add(holding(c.in))
	}
	f.Fuzz(func(t *testing.T, schema string) {
		if !isObject([]byte(schema)) {
			return
		}
		for _, d := range []Dialect{Anthropic, Gemini, Grammar} {
			out := rendered(schema, d)
			require.True(t, out == "" || json.Valid([]byte(out)), out)
		}
		if out := rendered(schema, OpenAI); out != "" {
			root := parseSchema([]byte(out))
			require.Equal(t, "object", typeName(root))
			requireStrict(t, root, root)
		}
	})
}

func requireStrict(t *testing.T, root, s *value) {
	if s.Has("$ref") {
		require.Len(t, s.Items, 1)
		require.NotNil(t, (&renderer{root: root}).resolve(s.Member("$ref").Content()))
		return
	}
	require.True(t, s.Has("type") || s.Has("anyOf"))
	switch typeName(s) {
	case "array":
		requireStrict(t, root, s.Member("items"))
	case "object":
		require.True(t, isFalse(s.Member("additionalProperties")))
		require.Len(t, listOf(s, "required"), len(s.Member("properties").Items))
	}
	for _, keyword := range []string{"anyOf", "properties", "$defs"} {
		if group := s.Member(keyword); group != nil {
			for _, child := range group.Items {
				requireStrict(t, root, &child)
			}
		}
	}
}
