package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestParseCommand(t *testing.T) {
	schema, file := filepath.Join(t.TempDir(), "schema.json"), filepath.Join(t.TempDir(), "reply.txt")
	require.NoError(t, os.WriteFile(schema, []byte(`{"properties":{"n":{"type":"integer"}}}`), 0o600))
	require.NoError(t, os.WriteFile(file, []byte("\xff\xfe{\x00}\x00"), 0o600))

	assert.Equal(t, result{0, "{\"n\":9007199254741027}\n", "repaired: scalar_type /n\n"},
		runCLI(t, `{"n": "9007199254741027"}`, "parse", "--schema", schema))
	assert.Equal(t, result{0, "{}\n", ""}, runCLI(t, "", "parse", "--schema", schema, file))
	assert.Equal(t, result{1, "", "assay: invalid_response: /n: expected integer, but got number\n"},
		runCLI(t, `{"n": 1.5}`, "parse", "--schema", schema))
	assert.Equal(t, 1, runCLI(t, "{}", "parse", "--schema", schema+".gone").status)
	assert.Equal(t, 2, runCLI(t, "{}", "parse").status)
}
