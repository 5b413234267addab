package assaytest_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

func TestScriptFailsAfterItsLastStep(t *testing.T) {
	script := assaytest.NewScript(assaytest.Reply("eins"))
	_, err := script.Generate(t.Context(), ask("a"))
	require.NoError(t, err)
	_, err = script.Generate(t.Context(), ask("b"))
	require.ErrorContains(t, err, "call 2 to a script of 1 steps")
	assert.Equal(t, []*assay.Request{ask("a"), ask("b")}, script.Requests())
}

func TestReplayGivesWhatWasRecorded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "calls.jsonl")
	recorder, err := assaytest.Record(path, assaytest.NewScript(
		assaytest.Fail(assay.KindRateLimit), assaytest.Reply("eins"), assaytest.Reply("zwei"), assaytest.Hang()))
	require.NoError(t, err)
	odd := ask("<b>Gr\xfc\xdfe</b>")
	odd.Schema = json.RawMessage("{ \"description\": \"a < b\" }")
	_, err = recorder.Generate(t.Context(), ask("a"))
	require.Error(t, err)
	first, err := recorder.Generate(t.Context(), ask("a"))
	require.NoError(t, err)
	second, err := recorder.Generate(t.Context(), odd)
	require.NoError(t, err)
	canceled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = recorder.Generate(canceled, ask("canceled"))
	require.ErrorIs(t, err, context.Canceled)

	replay, err := assaytest.Replay(path)
	require.NoError(t, err)
	resp, err := replay.Generate(t.Context(), odd)
	require.NoError(t, err)
	assert.Equal(t, second, resp)
	_, err = replay.Generate(t.Context(), ask("a"))
	assert.Equal(t, assay.KindRateLimit, assay.KindOf(err))
	for range 2 {
		resp, err = replay.Generate(t.Context(), ask("a"))
		require.NoError(t, err)
		assert.Equal(t, first, resp)
	}
	_, err = replay.Generate(t.Context(), ask("canceled"))
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}

func TestReplayChecksItsFile(t *testing.T) {
	const call = `"request":{"messages":[{"text":"a"}]},"response":{"text":"b"}}`
	for content, want := range map[string]string{
		"\ufeff{\"version\":1," + call + "\r\n\r\n": "",
		`{"version":2,` + call:                      "has format 2",
		`{"version":1,` + call + "\n{\"vers":        "call 2",
		`{"version":1,"request":{}}`:                "a response or an error",
	} {
		path := filepath.Join(t.TempDir(), "calls.jsonl")
		require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
		if _, err := assaytest.Replay(path); want == "" {
			assert.NoError(t, err)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}
}
