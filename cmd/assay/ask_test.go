package main

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
)

func TestAsk(t *testing.T) {
	first := assaytest.NewServer(assaytest.Pieces("Guten ", "Tag"))
	second := assaytest.NewServer(assaytest.Reply("Hallo"))
	defer first.Close()
	defer second.Close()
	ask := func(stdin string, args ...string) result {
		models := []string{
			"ask", "--attempts", "1", "--model", "ollama:a@" + first.URL, "--model", "ollama:b@" + second.URL,
		}
		return runCLI(t, stdin, append(models, args...)...)
	}
	assert.Equal(t, result{0, "Guten Tag\n", ""}, ask("", "Hi"))
	assert.Equal(t, result{0, "Guten Tag\n", ""}, ask("Hi", "--stream"))
	assert.Equal(t, 2, ask(" \n").status)

	first.SetFault(assaytest.Fault{Kind: assaytest.FaultClosed, Piece: 2})
	broken := ask("", "--stream", "Hi")
	assert.Equal(t, []any{1, "Guten \n"}, []any{broken.status, broken.stdout})
	assert.Contains(t, broken.stderr, "the reply is incomplete")

	first.SetFault(assaytest.Fault{Kind: assaytest.FaultClosed, Piece: 1})
	assert.Equal(t, result{0, "Hallo\n", "A fallback answered: b.\n"}, ask("", "--stream", "Hi"))
}

func TestTextStaysTextOnTheTerminal(t *testing.T) {
	const hostile = "a\x1b[2Jü\u202eb\u009b\x7f\rc\r\n\td"
	server := assaytest.NewServer(assaytest.Reply(hostile))
	defer server.Close()
	assert.Equal(t, `a\u001b[2Jü\u202eb\u009b\u007f\u000dc`+"\r\n\td\n",
		runCLI(t, "", "ask", "--stream", "--model", "ollama:a@"+server.URL, "Hi").stdout)
	assert.NotContains(t, runCLI(t, "", "read", hostile).stderr, "\x1b")

	data, err := json.Marshal(hostile)
	require.NoError(t, err)
	var out strings.Builder
	w := newTerminal(&out)
	for i := range data { // A character may be split between writes.
		_, err := w.Write(data[i : i+1])
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	var back string
	require.NoError(t, json.Unmarshal([]byte(out.String()), &back))
	assert.Equal(t, hostile, back)
	assert.NotContains(t, out.String(), "\u202e")
}
