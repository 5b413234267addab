package main

import (
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/dev/testenv"
)

func TestCrawlURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/" {
			w.WriteHeader(http.StatusNotFound)
		}
		_, _ = io.WriteString(w,
			`<html><meta name="author" content="Ada"><h1>Moorlicht</h1><nav><a href="/team">Team</a></nav>`)
	}))
	defer server.Close()

	got := runCLI(t, "", "crawl", server.URL)
	assert.Equal(t, 1, got.status)
	assert.Contains(t, got.stderr, "--allow-private")

	got = runCLI(t, "", "crawl", server.URL, "--allow-private", "--delay", "0")
	assert.Equal(t, 0, got.status)
	assert.Regexp(t, `^\[Page: http://\S+/ \| type: home \| fetched: \S+Z\]\n\n# Moorlicht\n$`, got.stdout)
	assert.Equal(t, "skipped "+server.URL+"/team: HTTP 404 Not Found\n", got.stderr)

	got = runCLI(t, "", "crawl", server.URL, "--allow-private", "--delay", "0", "--pages", "1", "--json")
	var doc assay.Document
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &doc))
	assert.Equal(t, "Ada", doc.Metadata[0].Value)
	assert.Empty(t, doc.Warnings)
}

func TestCrawlFile(t *testing.T) {
	const page = "<p>J\xf6rg: j [at] moor.example"
	file := filepath.Join(t.TempDir(), "seite.html")
	require.NoError(t, os.WriteFile(file, []byte(page), 0o600))

	assert.Equal(t, result{0, "Jörg: j [at] moor.example\n", ""}, runCLI(t, "", "crawl", file))
	assert.Equal(t, result{0, "Jörg: j@moor.example\n", ""}, runCLI(t, page, "crawl", "--decode-emails"))
	assert.Contains(t, runCLI(t, "%PDF-1.7", "crawl").stderr, "PDF")
	assert.Contains(t, runCLI(t, page, "crawl", "--max-bytes", "5").stderr, "too large")
	assert.Equal(t, 1, runCLI(t, "", "crawl", file+".missing").status)
	assert.Equal(t, 2, runCLI(t, "", "crawl", file, "--pages", "0").status)
}

func TestSelectorFlags(t *testing.T) {
	const page = "<p>a<main><p>b<p class=x>c<p id=y>d</main>"
	assert.Equal(t, result{0, "b\n", ""}, runCLI(t, page, "crawl", "--keep", "main", "--drop", ".x", "--drop", "#y"))
	assert.Equal(t, 1, runCLI(t, page, "crawl", "--keep", "article").status)
	assert.Equal(t, 2, runCLI(t, page, "crawl", "--keep", "p[").status)
}

func TestBrowserFlag(t *testing.T) {
	testenv.Program(t, "chromium", "install Chromium")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<div id=app></div><script>app.append("Ada " + "Roth")</script>`)
	}))
	defer server.Close()
	assert.Contains(t, runCLI(t, "", "crawl", server.URL, "--allow-private").stderr, "--browser")
	assert.Contains(t, runCLI(t, "", "crawl", "--browser", server.URL).stderr, "--allow-private")
	assert.Equal(t, 2, runCLI(t, "", "crawl", "--browser=all", server.URL).status)
	got := runCLI(t, "", "crawl", "--browser", server.URL, "--allow-private")
	assert.Contains(t, got.stdout, "\n\nAda Roth\n", got.stderr)
}
