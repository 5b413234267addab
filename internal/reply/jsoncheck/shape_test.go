package jsoncheck

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// Every pair of keywords, plain and beside a $ref, meets every value.
func TestFastPathNeverAcceptsMoreThanTheValidator(t *testing.T) {
	keywords := strings.Fields(`"type":"integer" "type":["string","null"] "enum":["a",1] "enum":[null] "const":"a"
		"minimum":2 "minimum":1.25 "maximum":-1e19 "exclusiveMaximum":1 "multipleOf":2 "minLength":2 "maxLength":0 "pattern":"^b" "format":"date" "format":"int32"
		"items":{"type":"string"} "prefixItems":[false] "minItems":2 "uniqueItems":true "contains":{"type":"null"}
		"required":["b"] "properties":{"a":{"type":"string"}} "additionalProperties":false "additionalProperties":{"type":"null"}
		"patternProperties":{"a":false} "minProperties":2 "not":{} "anyOf":[{"type":"null"},{"minimum":5}] "oneOf":[{},{}]
		"allOf":[{"type":"array"}] "unevaluatedProperties":false "dependentRequired":{"a":["b"]}`)
	values := strings.Fields(`null true 1 1.5 3 -3 1e1 4294967296 9223372036854775808 "" "a" "bb" [] [1] ["a","a"] {} {"a":1} {"a":"x","b":null}`)
	accepted := 0
	for i, a := range keywords {
		for _, b := range keywords[i:] {
			for _, text := range []string{
				"{" + a + "," + b + "}", `{"$ref":"#/$defs/x","$defs":{"x":{` + a + "}}," + b + "}",
			} {
				h, _, err := Compile([]byte(text))
				if err != nil {
					require.ErrorContains(t, err, MsgDuplicate, text)
					continue
				}
				for _, value := range values {
					v, err := Decode([]byte(value), MaxDepth)
					require.NoError(t, err)
					if h.root.accepts(&v) {
						accepted++
						require.NoError(t, h.root.source.Validate(v.generic()), "%s under %s", value, text)
					}
				}
			}
		}
	}
	require.Greater(t, accepted, 1000)
}
