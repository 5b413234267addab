package main

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The cases are model-written and model-labelled, with invented details.
func TestFilesAsPeopleSaveThem(t *testing.T) {
	data, err := os.ReadFile("testdata/saved.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var c struct {
			ID, Why string
			Args    []string
			Files   map[string]string
			Want    any
			Exit    int
		}
		require.NoError(t, json.Unmarshal(line, &c))
		t.Run(c.ID, func(t *testing.T) {
			t.Chdir(t.TempDir())
			for name, text := range c.Files {
				require.NoError(t, os.WriteFile(name, []byte(text), 0o600))
			}
			res := runCLI(t, "", c.Args...)
			require.Equal(t, c.Exit, res.status, res.stderr)
			var got any
			require.NoError(t, json.Unmarshal([]byte(res.stdout), &got))
			assert.Equal(t, c.Want, partLike(got, c.Want), c.Why)
		})
	}
}

// partLike returns got without the members that want lacks.
func partLike(got, want any) any {
	members, isObject := got.(map[string]any)
	wanted, _ := want.(map[string]any)
	if !isObject {
		return got
	}
	part := map[string]any{}
	for key := range wanted {
		part[key] = partLike(members[key], wanted[key])
	}
	return part
}
