package admin_test

import (
	"fmt"
	"net/http"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
)

// testHeldChanges has a catalog of its own, whose handler goes through check.
func testHeldChanges(t *testing.T, check func(http.Handler) http.Handler) {
	var closed atomic.Bool
	f := newFixture(t, memory.NewStore(), func(w http.ResponseWriter, r *http.Request) {
		if closed.Load() && r.URL.Path == "/lernraum" {
			fmt.Fprint(w, "<html><body><p>Unsere Hamster holen gerade Luft, gleich geht es weiter.</p></body></html>")
			return
		}
		serveSite(w, r)
	})
	f.run(projects, []string{"/lernraum"})
	closed.Store(true)
	run, err := f.cat.Start(t.Context(), "setup", nil)
	assert.NoError(t, err)
	_, err = f.cat.Wait(t.Context(), run.ID, nil)
	assert.NoError(t, err)

	c, pages, source := client{t, check(f.admin())}, client{t, f.admin()}, "/sources/"+f.id("/lernraum")
	assert.Contains(t, pages.expect(200, "GET "+source, nil), "Prof. Dr. Ada Beispiel → No value")
	assert.Contains(t, pages.expect(200, "GET /review", nil), "It stays published for now.")
	held := call[catalog.Profile](c, "GET /api"+source, nil)
	assert.Equal(t, catalog.SourceStale, held.Source.Status)

	c.expect(409, "POST /api"+source+"/confirm", object{"revision": "old"})
	confirmed := call[catalog.Profile](c, "POST /api"+source+"/confirm", object{"revision": held.Revision})
	assert.Equal(t, catalog.SourceDone, confirmed.Source.Status)
	assert.Equal(t, catalog.StateAbsent, f.field("/lernraum", "leitung").State)
	assert.NotContains(t, pages.expect(200, "GET "+source, nil), "Confirm the changes")
}
