package main

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func getenv(name string) string { return map[string]string{"TUTORIAL_PASSWORD": "secret"}[name] }

// The steps print what the manual shows, and the service does what it tells.
func TestTheTutorial(t *testing.T) {
	dir := t.TempDir()
	manual, err := os.ReadFile("../../docs/tutorial.md")
	require.NoError(t, err)
	shown := regexp.MustCompile(`\$ go run ./examples/tutorial (\w+)\n([^`+"`]+)").
		FindAllStringSubmatch(string(manual), -1)
	require.Len(t, shown, 3)
	for _, step := range shown {
		var out strings.Builder
		require.NoError(t, run(t.Context(), []string{"-dir", dir, step[1]}, getenv, &out))
		for line := range strings.Lines(step[2]) {
			assert.Contains(t, out.String(), strings.TrimSpace(line))
		}
	}

	file := func(name string) string {
		data, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		return string(data)
	}
	serving(t, dir, func(send func(method, path, body string) string, printed func() string) {
		assert.Equal(t, "finished\n", send(http.MethodPut, "/invoices/rechnung.pdf", file("rechnung.pdf")))
		assert.Equal(t, `booked "rechnung.pdf": 595.00`, printed())
		assert.Equal(t, "waiting\n", send(http.MethodPut, "/invoices/zweifel.txt", file("zweifel.txt")))
	})
	serving(t, dir, func(send func(method, path, body string) string, printed func() string) {
		assert.Equal(t, "finished\n", send(http.MethodPut, "/invoices/rechnung.pdf", file("rechnung.pdf")))
		assert.Contains(t, send(http.MethodPost, "/review/api/item/decisions?key=zweifel.txt",
			`{"revision":0,"changes":[{"path":"/total","action":"edit","text":"833,00"}]}`), "finished")
		assert.Equal(t, `booked "zweifel.txt": 833.00`, printed())
	})
}

// serving runs the service until use returns. printed waits for its next line.
func serving(t *testing.T, dir string, use func(send func(method, path, body string) string, printed func() string)) {
	ctx, stop := context.WithTimeout(t.Context(), 5*time.Minute)
	in, out := io.Pipe()
	go func() {
		_ = out.CloseWithError(run(ctx, []string{"-dir", dir, "-addr", "127.0.0.1:0", "serve"}, getenv, out))
	}()
	defer func() {
		stop()
		rest, err := io.ReadAll(in)
		assert.NoError(t, err)
		assert.Empty(t, string(rest))
	}()
	lines := bufio.NewScanner(in)
	printed := func() string {
		require.True(t, lines.Scan(), lines.Err())
		return lines.Text()
	}
	printed()
	base := regexp.MustCompile(`http://[^/]+`).FindString(printed())
	use(func(method, path, body string) string {
		req, err := http.NewRequestWithContext(ctx, method, base+path, strings.NewReader(body))
		require.NoError(t, err)
		req.SetBasicAuth("ana", "secret")
		req.Header.Set("Content-Type", "application/json")
		req.Close = true
		res, err := http.DefaultClient.Do(req)
		require.NoError(t, err)
		defer res.Body.Close()
		answer, err := io.ReadAll(res.Body)
		require.NoError(t, err)
		return string(answer)
	}, printed)
}
