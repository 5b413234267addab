package admin_test

import (
	"bytes"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

// A replayed letter may fail again so soon that a page sees it gone, and the polls never do.
func TestBrowserLeavesAStateThatNoEventEnds(t *testing.T) {
	h, err := admin.New(filled(t).cat, func(*http.Request) (string, error) { return "ada", nil }, nil)
	require.NoError(t, err)
	var loads atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasSuffix(r.URL.Path, "/events"):
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = w.Write([]byte("event: status\ndata: {}\n\nevent: end\ndata: {}\n\n"))
		case r.URL.Path == "/dead-letters" && loads.Add(1) <= 2: // The page, and its refresh after the only event.
			page := httptest.NewRecorder()
			h.ServeHTTP(page, r)
			_, _ = w.Write(bytes.ReplaceAll(page.Body.Bytes(), []byte("Tries: 1"), []byte("Passing")))
		default:
			h.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	b := browser.Start(t)
	b.Open(server.URL + "/dead-letters")
	b.Wait(".letter", "Tries: 1")
}
