package jsoncheck

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v5"
	"github.com/stretchr/testify/require"
)

// Every pair of keywords that holds a reference meets every value.
func TestASessionFindsWhatTheValidatorFinds(t *testing.T) {
	keywords := strings.Fields(`"$ref":"#/$defs/x" "allOf":[X,Y] "anyOf":[X,Y] "oneOf":[X,Y,{"type":"null"}] "not":X
		"if":X,"then":Y,"else":X "properties":{"a":R,"b":X} "patternProperties":{"^b":Y} "additionalProperties":R
		"propertyNames":Y "dependentSchemas":{"a":X} "items":R "prefixItems":[X,Y] "contains":X "unevaluatedItems":X
		"unevaluatedProperties":false "$dynamicAnchor":"n","items":{"$dynamicRef":"#n"},"maxItems":1
		"enum":["a","b","c","d","e","f","g","h","i","j","k","l","m","n","o","100%",null]`)
	values := strings.Fields(`null 1 "a" "zz" [] [1,1] ["a",[1,"zz"],[]] {} {"a":1} {"c":"a"} {"a":{"a":"zz","b":1},"b":"zz"}
		[{"a":{}},{"c":1},{"c":1}] {"a/%":[1]}`)
	refs := strings.NewReplacer("X", `{"$ref":"#/$defs/x"}`, "Y", `{"$ref":"#/$defs/y"}`, "R", `{"$ref":"#"}`)
	const defs = `"$defs":{"x":{"type":["object","string"],"properties":{"c":{"type":"string"}},"maxLength":1},
		"y":{"type":["object","string","array"],"required":["a"],"pattern":"^a","items":{"type":"integer"}}}`
	refused := 0
	for i, a := range keywords {
		for _, b := range keywords[i:] {
			text := strings.ReplaceAll(refs.Replace("{"+a+","+b+","), `$dynamic{"$ref":"#"}`, "$dynamicR") + defs + "}"
			h, _, err := Compile([]byte(text))
			if err != nil {
				require.ErrorContains(t, err, MsgDuplicate, text)
				continue
			}
			for _, value := range values {
				v := Parse(value)
				var want []Problem
				if invalid, ok := errors.AsType[*jsonschema.ValidationError](h.root.source.Validate(v.generic())); ok {
					want, refused = sorted(problemsOf(invalid, h.root.enums)), refused+1
				}
				require.Equal(t, want, h.root.Check(v), "%s under %s", value, text)
			}
		}
	}
	require.Greater(t, refused, 500)
}

func TestALargeSchemaKeepsItsDraft(t *testing.T) {
	padding := fmt.Sprintf(`{"description":%q,`, strings.Repeat("x", 5000))
	for _, rest := range []string{
		`"prefixItems":[{"type":"string"}]}`, `"items":{"type":"string"}}`,
		`"$schema":"https://json-schema.org/draft/2020-12/schema","items":{"format":"int32","minimum":2}}`,
	} {
		h, _, err := Compile([]byte(padding + rest))
		require.NoError(t, err)
		require.Len(t, h.root.Check(Parse("[1]")), 1, rest)
	}
	_, _, err := Compile([]byte(padding + `"items":[{}]}`))
	require.Error(t, err)
}
