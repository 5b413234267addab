package assaytest_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

// collect reads a stream to its end.
func collect(ctx context.Context, p assay.Provider, req *assay.Request) ([]string, *assay.Response, error) {
	var texts []string
	for piece, err := range assay.Stream(ctx, p, req) {
		if err != nil || piece.Response != nil {
			return texts, piece.Response, err
		}
		texts = append(texts, piece.Text)
	}
	return texts, nil, errors.New("the stream had no end")
}

func TestScriptedStreams(t *testing.T) {
	call := assay.ToolCall{ID: "a", Name: "find", Arguments: `{}`}
	for name, c := range map[string]struct {
		step   assay.Provider
		pieces []string
		kind   assay.Kind
	}{
		"reply":  {assaytest.Reply("In  Köln"), []string{"In ", " ", "Köln"}, ""},
		"pieces": {assaytest.Pieces("Kö", "", "ln ist"), []string{"Kö", "ln ist"}, ""},
		"tools":  {assaytest.Midway(assaytest.CallTools(call), "Mo", "ment"), []string{"Mo", "ment"}, ""},
		"more":   {assaytest.Midway(assaytest.Reply("b c"), "a "), []string{"a ", "b ", "c"}, ""},
		"breaks": {assaytest.Midway(assaytest.Fail(assay.KindServer), "a"), []string{"a"}, assay.KindServer},
		"stalls": {assaytest.Midway(assaytest.Hang(), "a"), []string{"a"}, assay.KindTimeout},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				script := assaytest.NewScript(c.step, c.step)
				pieces, streamed, err := collect(ctx, script, ask("a"))
				assert.Equal(t, c.pieces, pieces)
				whole, wholeErr := script.Generate(ctx, ask("a"))
				assert.Equal(t, whole, streamed)
				assert.Equal(t, 2, script.Calls())
				if c.kind != "" {
					assert.Equal(t, c.kind, assay.KindOf(err))
					assert.Equal(t, c.kind, assay.KindOf(wholeErr))
					return
				}
				require.NoError(t, err)
				assert.Equal(t, strings.Join(c.pieces, ""), streamed.Text)
			})
		})
	}
}

func TestReplayStreamsAsRecorded(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	recorder, err := assaytest.Record(path, assaytest.NewScript(assaytest.Pieces("Kö", "ln am Rhein"),
		assaytest.Midway(assaytest.Fail(assay.KindOverloaded), "Bre"), assaytest.Reply("a b"), assaytest.Reply("a b")))
	require.NoError(t, err)
	_, recorded, err := collect(t.Context(), recorder, ask("whole"))
	require.NoError(t, err)
	_, _, err = collect(t.Context(), recorder, ask("broken"))
	require.Error(t, err)
	_, err = recorder.Generate(t.Context(), ask("at once"))
	require.NoError(t, err)
	full, emitted := errors.New("the disk is full"), 0
	_, err = assay.AsStreamer(recorder).Stream(t.Context(), ask("left"), func(assay.Piece) error {
		emitted++
		return full
	})
	require.ErrorIs(t, err, full)
	assert.Equal(t, 1, emitted)

	replay, err := assaytest.Replay(path)
	require.NoError(t, err)
	pieces, resp, err := collect(t.Context(), replay, ask("whole"))
	require.NoError(t, err)
	assert.Equal(t, []string{"Kö", "ln am Rhein"}, pieces)
	assert.Equal(t, recorded, resp)
	pieces, _, err = collect(t.Context(), replay, ask("broken"))
	assert.Equal(t, []string{"Bre"}, pieces)
	assert.Equal(t, assay.KindOverloaded, assay.KindOf(err))
	pieces, _, err = collect(t.Context(), replay, ask("at once"))
	require.NoError(t, err)
	assert.Equal(t, []string{"a ", "b"}, pieces)
	_, _, err = collect(t.Context(), replay, ask("left"))
	assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
}

func TestReplayStreamsAnEditedReply(t *testing.T) {
	path := filepath.Join(t.TempDir(), "calls.jsonl")
	require.NoError(t, os.WriteFile(path, []byte(`{"version":1,"request":{"messages":[{"text":"a"}]},`+
		`"response":{"text":"In Bonn"},"pieces":[{"text":"In Köln"}]}`), 0o600))
	replay, err := assaytest.Replay(path)
	require.NoError(t, err)
	pieces, _, err := collect(t.Context(), replay, ask("a"))
	require.NoError(t, err)
	assert.Equal(t, []string{"In ", "Bonn"}, pieces)
}
