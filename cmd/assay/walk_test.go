package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestWalk(t *testing.T) {
	pages := map[string]string{
		"/":        `<p><a href=/p/ada>Ada</a></p><a href="?page=2">Weiter</a>`,
		"/?page=2": `<p><a href=/p/bo>Bo</a>`, "/p/ada": "<p>Ada Roth", "/p/bo": "<p>Bo Lind",
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, pages[r.URL.RequestURI()])
	}))
	defer server.Close()
	db := filepath.Join(t.TempDir(), "pages.db")
	args := []string{"walk", server.URL, "--allow-private", "--delay", "0", "--match", "/p/", "--db", db}

	got := runCLI(t, "", append(args, "--entries-only")...)
	require.Equal(t, 0, got.status, got.stderr)
	var lines []string
	for line := range strings.Lines(got.stdout) {
		var doc struct{ Type, URL, Text, Digest string }
		require.NoError(t, json.Unmarshal([]byte(line), &doc))
		assert.Len(t, doc.Digest, 64)
		lines = append(lines, doc.Type+" "+strings.TrimPrefix(doc.URL, server.URL))
	}
	assert.Equal(t, []string{"entry /p/ada", "entry /p/bo"}, lines)

	got = runCLI(t, "", append(args, "--pages", "3")...)
	assert.Equal(t, 1, got.status)
	assert.Equal(t, 3, strings.Count(got.stdout, "\n"))
	assert.Contains(t, got.stderr, "/p/bo: not read from here on, since the limit of 3 pages is reached")

	assert.Equal(t, result{0, "", "copies deleted: 4\n"},
		runCLI(t, "", "walk", "prune", "--db", db, "--older-than", "1ns"))
	assert.Equal(t, 2, runCLI(t, "", append(args, "--match", "(")...).status)
	assert.Contains(t, runCLI(t, "", "walk", server.URL).stderr, "--allow-private")
}
