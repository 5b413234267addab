package validate_test

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/validate"
)

func TestProblems(t *testing.T) {
	for _, c := range []struct{ schema, value, want string }{
		{`{"type":"integer","maximum":5}`, `1e9999999`, "(root): the number is too large or too long"},
		{`{"maximum":5}`, `77`, "(root): must be <= 5"},
		{`{"format":"email"}`, `"secret"`, "(root): is not a valid email"},
		{`{"format":"int64"}`, `9223372036854775808`, "(root): is not a valid int64"},
		{`{"enum":["5%","7% off"]}`, `"x"`, `(root): must be one of ["5%","7% off"]`},
		{`{}`, `{"a":[{"b":1,"b":2}]}`, "/a/0/b: appears twice with different values"},
		{`{}`, `"\ud83d"`, "(root): a string holds half of a surrogate pair"},
		{`{}`, "\"\xff\"", "(root): the text is not UTF-8"},
		{`{}`, "{\n1", "(root): not JSON: line 2: invalid character '1' looking for beginning of object key string"},
		{
			`{"required":["it's, \"x\"","a/b"],"properties":{"größe":false},"additionalProperties":false}`,
			`{"größe":1,"z":1}`,
			`/a~1b: is required but missing; /größe: not allowed; /it's, "x": is required but missing; /z: is not a property of the schema`,
		},
		{`{"items":{"type":"integer"}}`, `[0,0,"",0,0,0,0,0,0,0,""]`,
			"/2: expected integer, but got string; /10: expected integer, but got string"},
		{`{"anyOf":[{"required":["a"],"type":"object"},{"type":"null"}]}`, `{}`, "/a: is required but missing"},
		{`{"oneOf":[{"type":"string"},{"type":"null"}]}`, `1`, "(root): expected string or null, but got number"},
		{`{"$schema":"http://json-schema.org/draft-07/schema#","items":[{"type":"null"}]}`, `[1]`,
			"/0: expected null, but got number"},
	} {
		s, err := validate.Compile([]byte(c.schema))
		require.NoError(t, err)
		err = s.Validate([]byte(c.value))
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		problems, _ := errors.AsType[validate.Problems](err)
		assert.Equal(t, c.want, problems.Error())
	}
}

func TestCompileRefuses(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	file := filepath.Join(dir, "other.json")
	require.NoError(t, os.WriteFile(file, []byte(`{}`), 0o600))
	for schema, want := range map[string]string{
		`{"$ref":"file://` + filepath.ToSlash(file) + `"}`: "is not loaded",
		`{"$ref":"other.json"}`:                            "is not loaded",
		`{"$ref":"#/$defs/gone"}`:                          "not found",
		`{"$ref":"#"}`:                                     "loop",
		`{"maximum":1e9999999}`:                            "/maximum: the number is too large",
		`{"type":"strnig"}`:                                "/type: value must be one of",
		`{"pattern":"(?=a)"}`:                              "/pattern: is not a valid regex",
		`[]`:                                               "must be a JSON object",
		``:                                                 "not JSON",
	} {
		_, err := validate.Compile([]byte(schema))
		assert.ErrorContains(t, err, want)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	assert.Error(t, new(validate.Schema).Validate([]byte(`1`)))
}

func TestSchemaWithByteOrderMark(t *testing.T) {
	s, err := validate.Compile([]byte("\ufeff{\"type\": \"array\", \"maxItems\": 1}"))
	require.NoError(t, err)
	assert.Equal(t, `{"type":"array","maxItems":1}`, string(s.JSON()))
	assert.NoError(t, s.Validate([]byte(`[1]`)))
	assert.Error(t, s.Validate([]byte(`[1, 2]`)))
}
