//go:build unix

package admin_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/catalog/site"
)

// BenchmarkPages times the pages and the site's build on SQLite, after a run of 5,000
// sources of 20 fields.
// Every tenth source has a field in review, and every hundredth is gone.
func BenchmarkPages(b *testing.B) {
	store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "catalog.db"), nil)
	require.NoError(b, err)
	b.Cleanup(func() { _ = store.Close() })
	f := newFixture(b, store, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" || strings.HasSuffix(r.URL.Path, "99") {
			http.NotFound(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<p>%s</p>", strings.Repeat("Wir erproben Werkzeuge in der Lehre. ", 50))
		for i := range 20 {
			fmt.Fprintf(w, "<p>Zeile%d: Angabe %d zu Projekt %s", i, i, r.URL.Path[1:])
			if i == 7 && strings.HasSuffix(r.URL.Path, "0") {
				fmt.Fprint(w, " oder keine")
			}
		}
	})
	definition, paths := "name: projekt\nfields:\n", make([]string, 5000)
	for i := range 20 {
		definition += fmt.Sprintf("  - {name: f%d, extract: The line \"Zeile%d\".}\n", i, i)
	}
	for i := range paths {
		paths[i] = fmt.Sprint("/", i)
	}
	f.run(definition, paths)
	h, last := f.admin(), f.id("/4990")
	for _, page := range [][2]string{
		{"dashboard", "/"}, {"sources", "/sources"}, {"sources-last-page", "/sources?after=" + last},
		{"sources-search", "/sources?q=nirgends"},
		{"profile", "/sources/" + last}, {"review", "/review"}, {"entity-review", "/entity-review"},
		{"category", "/categories/projekt"},
		{"prompt", "/prompts/projekt.f7"}, {"dead-letters", "/dead-letters"}, {"activity", "/activity"},
		{"sources-changed", "/sources?changed_since=2100-01-01T00:00:00Z"},
		{"sources-search-all", "/sources?q=projekt"},
		{"review-field", "/review?field=f3"},
	} {
		b.Run(page[0], func(b *testing.B) {
			loop(b, func() { client{b, h}.expect(200, "GET "+page[1], nil) })
		})
	}
	b.Run("site", func(b *testing.B) {
		dir := filepath.Join(b.TempDir(), "site")
		loop(b, func() {
			_, err := site.Build(b.Context(), f.cat, dir, nil)
			require.NoError(b, err)
		})
		index, err := os.Stat(filepath.Join(dir, "search.json"))
		require.NoError(b, err)
		b.ReportMetric(float64(index.Size())/1e6, "index-MB")
	})
}

func loop(b *testing.B, work func()) {
	before := cpuTime(b)
	for b.Loop() {
		work()
	}
	b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

// cpuTime is what the whole process has used, which other load hardly changes.
func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
