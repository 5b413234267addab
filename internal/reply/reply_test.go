package reply_test

import (
	"bytes"
	"encoding/json"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// sample is a line of testdata/cases.jsonl: a model-written, model-labelled
// reply with invented data.
type sample struct {
	ID, Kind, Reply, Why string
	Schema, Want         json.RawMessage
	Refuse               bool
}

func samples(t testing.TB) (all []sample) {
	data, err := os.ReadFile("testdata/cases.jsonl")
	require.NoError(t, err)
	for line := range bytes.Lines(data) {
		var s sample
		require.NoError(t, json.Unmarshal(line, &s))
		all = append(all, s)
	}
	require.Len(t, all, 166)
	return all
}

func compile(t testing.TB, schema string) *validate.Schema {
	s, err := validate.Compile([]byte(schema))
	require.NoError(t, err)
	return s
}

// same compares numbers by their exact value, which assert.JSONEq does not.
func same(a, b []byte) bool {
	x, errX := jsoncheck.Decode(a, jsoncheck.MaxDepth)
	y, errY := jsoncheck.Decode(b, jsoncheck.MaxDepth)
	return errX == nil && errY == nil && x.Equal(&y)
}

func TestSamples(t *testing.T) {
	for _, c := range samples(t) {
		res, err := reply.Parse(c.Reply, compile(t, string(c.Schema)))
		if c.Refuse {
			assert.Error(t, err, "%s: got %s, but: %s", c.ID, res.JSON, c.Why)
		} else if assert.NoError(t, err, c.ID) {
			assert.True(t, same(c.Want, res.JSON), "%s: got %s", c.ID, res.JSON)
			assert.Equal(t, same(c.Want, []byte(c.Reply)) && c.ID != "scalar_type-06", res.Repairs == nil, "%s: %v",
				c.ID, res.Repairs)
		}
	}
}
