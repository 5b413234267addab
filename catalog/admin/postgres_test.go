package admin_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/internal/dev/testenv/browser"
	"github.com/assay/assay/normalize"
)

// host puts the admin behind sessions of its own, and returns a client that has one.
func host(t *testing.T, f *fixture, session string) client {
	users := map[string]string{"s-1": "Ada Beispiel", "s-2": "Bo Müller"}
	h, err := admin.New(f.cat, func(r *http.Request) (string, error) {
		if cookie, err := r.Cookie("session"); err == nil && users[cookie.Value] != "" {
			return users[cookie.Value], nil
		}
		return "", errors.New("no session")
	}, nil)
	require.NoError(t, err)
	return client{t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		r.AddCookie(&http.Cookie{Name: "session", Value: session})
		h.ServeHTTP(w, r)
	})}
}

// together makes requests at the same time, and returns their statuses in order.
func together(requests ...func() *httptest.ResponseRecorder) []int {
	statuses := make([]int, len(requests))
	var all sync.WaitGroup
	for i, request := range requests {
		all.Go(func() { statuses[i] = request().Code })
	}
	all.Wait()
	return statuses
}

func TestTwoEditorsOnPostgres(t *testing.T) {
	url := testenv.Postgres(t)
	var servers [2]*fixture // Each has connections, caches and workers of its own.
	for i := range servers {
		store, closeStore, err := opendb.Store(t.Context(), url)
		require.NoError(t, err)
		t.Cleanup(func() { assert.NoError(t, closeStore()) })
		servers[i] = newFixture(t, store, serveSite)
	}
	f := servers[0]
	ada, bo := host(t, f, "s-1"), host(t, servers[1], "s-2")
	host(t, f, "expired").expect(401, "GET /api/sources", nil)
	assert.Empty(t, call[list[catalog.Source]](bo, "GET /api/sources?q=statistik", nil).Items)
	f.run(projects, []string{"/lernraum", "/tutor"})
	assert.Len(t, call[list[catalog.Source]](bo, "GET /api/sources?q=statistik", nil).Items, 1)
	by := func(c client, route string, body any) func() *httptest.ResponseRecorder {
		return func() *httptest.ResponseRecorder { return c.send(route, body) }
	}
	decide := func(c client, field, text string) func() *httptest.ResponseRecorder {
		body := object{"action": "edit", "text": text, "revision": f.field("/tutor", field).Revision}
		return by(c, "POST /api/sources/"+f.id("/tutor")+"/fields/"+field+"/decision", body)
	}

	for range 10 {
		assert.Equal(t, []int{200, 200}, together(decide(ada, "ziel", "A"), decide(bo, "laufzeit", "B")), "two fields")
		statuses := together(decide(ada, "leitung", "Ada Beispiel"), decide(bo, "leitung", "Bo Müller"))
		require.ElementsMatch(t, []int{200, 409}, statuses, "one field")
		winner, got := []string{"Ada Beispiel", "Bo Müller"}[slices.Index(statuses, 200)], f.field("/tutor", "leitung")
		assert.Equal(t, []string{winner, `"` + winner + `"`}, []string{got.Decision.By, string(got.Value)})

		for _, remove := range []string{"merge", "delete"} {
			e := call[normalize.Entity](ada, "POST /api/entities", object{"name": "Alpha"})
			into := call[normalize.Entity](ada, "POST /api/entities", object{"name": "Beta"})
			removal := by(bo, "DELETE /api/entities/"+e.ID+"?version="+e.Version, nil)
			if remove == "merge" {
				removal = by(bo, "POST /api/entities/"+e.ID+"/merge", object{"into": into.ID, "version": e.Version})
			}
			e.City = "Neustadt"
			statuses := together(by(ada, "PUT /api/entities/"+e.ID, e), removal)
			assert.NotEqual(t, statuses[0] < 300, statuses[1] < 300, "an edit and a %s: %v", remove, statuses)
		}
	}

	t.Log("in a browser, one editor sees the other's value and name, and then overrules it")
	server := httptest.NewServer(ada.h)
	t.Cleanup(server.Close)
	e := editor{browser.Start(t), server.URL + "/"}
	e.Open(e.root + "sources/" + f.id("/tutor"))
	e.Wait(".user", "Ada Beispiel")
	e.use("#edit-leitung")
	require.Equal(t, 200, decide(bo, "leitung", "Dr. Cem Probe")().Code)
	e.Wait("#facts .log li:first-child", "Bo Müller")
	e.Press("Dr. Bo Muster" + browser.Enter)
	e.Wait(".clash", "Dr. Cem Probe")
	e.use(".clash [data-side=mine]")
	e.Wait("#field-leitung > div > .value", "Dr. Bo Muster")
	e.Wait("#field-leitung .state", "Ada Beispiel")
}
