package admin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/internal/web/webtest"
	"github.com/assay/assay/normalize"
)

var update = flag.Bool("update", false, "rewrite the OpenAPI files")

// described holds the served description, its committed copy and the handler together.
func described(t *testing.T, h http.Handler, address, file, prefix string) (*webtest.Spec, client) {
	var served bytes.Buffer
	require.NoError(t, json.Indent(&served, []byte(client{t, h}.expect(200, "GET "+address, nil)), "", " "))
	if *update {
		require.NoError(t, os.WriteFile(file, served.Bytes(), 0o644))
	}
	committed, err := os.ReadFile(file)
	require.NoError(t, err)
	require.JSONEq(t, string(committed), served.String(), "run go test ./catalog/admin -update")
	var routes []string
	for _, route := range h.(*web.App).Routes() {
		if !strings.Contains(route, " /static/") {
			routes = append(routes, route)
		}
	}
	spec := webtest.OpenAPI(t, committed, routes, prefix)
	c := client{t, spec.Check(h)}
	c.expect(200, "GET "+address, nil)
	return spec, c
}

func TestAdminAPI(t *testing.T) {
	f := filled(t)
	spec, c := described(t, f.admin(), "/api/openapi.json", "openapi/admin.json", "/api/")
	for _, part := range []struct {
		name string
		run  func(*testing.T, *fixture, client)
	}{
		{"reviews", testReviews}, {"prompts", testPrompts}, {"categories", testCategories},
		{"entities", testEntities}, {"dead letters", testDeadLetters}, {"sources", testSources},
	} {
		t.Run(part.name, func(t *testing.T) { part.run(t, f, client{t, c.h}) })
	}

	t.Run("held changes", func(t *testing.T) { testHeldChanges(t, spec.Check) })

	var actions []string
	for _, change := range call[list[catalog.Change]](c, "GET /api/changes?limit=500", nil).Items {
		if change.By == "ada" {
			actions = append(actions, change.Action)
		}
	}
	assert.Subset(t, actions, []string{
		"source.add", "source.import", "source.delete", "category.save", "category.delete",
		"prompt.save", "field.accept", "field.edit",
		"field.link", "run.start", "site.publish", "entity.add", "entity.save",
		"entity.merge", "entity.import", "entity.delete",
		"letter.replay", "letter.discard",
	})
	assert.Empty(t, spec.Untried())
}

func testReviews(t *testing.T, f *fixture, c client) {
	first := call[list[catalog.Review]](c, "GET /api/reviews?limit=1", nil)
	second := call[list[catalog.Review]](c, "GET /api/reviews?limit=1&after="+url.QueryEscape(first.Next), nil)
	assert.Empty(t, second.Next)
	term, lead := first.Items[0].Extraction, second.Items[0].Extraction
	require.Equal(t, []string{"laufzeit", "leitung"}, []string{term.Field, lead.Field})

	fields := "POST /api/sources/" + f.id("/tutor") + "/fields/"
	edited := call[catalog.Extraction](c, fields+"leitung/decision", object{
		"action": "edit", "text": "Dr. Bo Muster", "revision": lead.Revision,
	})
	assert.JSONEq(t, `"Dr. Bo Muster"`, string(edited.Value))
	assert.Equal(t, "ada", edited.Decision.By)
	c.expect(409, fields+"leitung/decision", object{"action": "reject", "revision": lead.Revision}, "User", "bo")
	assert.NotEqual(t, 200, c.send(fields+"leitung/decision", object{"action": "reject"}).Code, "no revision")
	assert.Equal(t, edited.Revision, f.field("/tutor", "leitung").Revision)
	c.expect(400, fields+"laufzeit/decision", object{"action": "accept", "text": "x", "revision": term.Revision})
	c.expect(400, fields+"laufzeit/decision", object{"action": "accept", "by": "bo", "revision": term.Revision})
	c.expect(404, fields+"nothing/decision", object{"action": "edit", "text": "x", "revision": term.Revision})
	c.expect(200, fields+"laufzeit/decision", object{"action": "accept", "revision": term.Revision})
	assert.Contains(t, c.expect(200, "GET /api/categories/projekt/labels", nil), `"leitung":"Dr. Bo Muster"`)

	name := call[list[catalog.EntityReview]](c, "GET /api/entity-reviews", nil).Items[0]
	for status, body := range map[int]object{
		409: {"text": name.Link.Text, "revision": "old"},
		404: {"text": "Another", "revision": name.Extraction.Revision},
		400: {"text": name.Link.Text, "revision": name.Extraction.Revision, "entity": "hn-1"},
	} {
		body["add"] = object{"name": "Waise"}
		c.expect(status, fields+"hochschule/link", body)
	}
	assert.Empty(t, call[list[object]](c, "GET /api/entities?q=waise", nil).Items, "a refused link adds no entity")
	reach := call[catalog.Reach](c,
		"GET"+strings.TrimPrefix(fields, "POST")+"hochschule/link?text=Hochschule+Neustadt", nil)
	assert.Len(t, reach.Owners, 2)
	linked := call[catalog.Extraction](c, fields+"hochschule/link", object{
		"text": name.Link.Text, "entity": "hn-2", "revision": name.Extraction.Revision,
	})
	assert.Equal(t, "hn-2", linked.Links[0].ID)
	assert.JSONEq(t, `{"items": []}`, c.expect(200, "GET /api/entity-reviews", nil))
}

type trial struct {
	Current string `json:"current_text"`
	Draft   string `json:"draft_text"`
}

func testPrompts(t *testing.T, f *fixture, c client) {
	const prompt = " /api/prompts/projekt.leitung"
	assert.Len(t, call[list[catalog.Prompt]](c, "GET /api/prompts?q=leitung", nil).Items, 1)
	draft := object{"version": 1, "extract": `The line "Laufzeit".`}
	tried := call[list[trial]](c, "POST"+prompt+"/try?source="+f.id("/lernraum"), draft)
	assert.Equal(t, []trial{{"Prof. Dr. Ada Beispiel", "2025 bis 2028"}}, tried.Items)
	assert.Equal(t, 1, call[catalog.Prompt](c, "GET"+prompt, nil).Version, "a trial saves nothing")

	c.expect(200, "PUT"+prompt, draft)
	c.expect(409, "PUT"+prompt, object{"version": 1, "extract": "Another edit of the first version."})
	assert.Contains(t, call[list[catalog.DiffLine]](c, "GET"+prompt+"/diff?from=1&to=2", nil).Items,
		catalog.DiffLine{Part: "extract", Op: "+", Text: `The line "Laufzeit".`})
	c.expect(404, "GET"+prompt+"/diff?from=1&to=9", nil)
	c.expect(409, "POST"+prompt+"/rollback", object{"to": 1, "current": 1})
	assert.Equal(t, `The line "Leitung".`,
		call[catalog.Prompt](c, "POST"+prompt+"/rollback", object{"to": 1, "current": 2}).Extract)
	assert.Len(t, call[list[catalog.Prompt]](c, "GET"+prompt+"/versions", nil).Items, 3)
}

func testCategories(t *testing.T, f *fixture, c client) {
	ready := call[list[catalog.Category]](c, "GET /api/ready-categories", nil).Items[0]
	added := call[catalog.Category](c, "POST /api/categories", ready)
	c.expect(409, "POST /api/categories", added)
	address := " /api/categories/" + added.Name

	shared := call[catalog.Category](c, "PUT"+address+"/fields/"+added.Fields[0].Name+"/prompt", object{
		"prompt": "projekt.name", "revision": added.Revision,
	})
	assert.Equal(t, `The line "Projekt".`, shared.Fields[0].Extract)
	prompt := call[catalog.Prompt](c, "GET /api/prompts/projekt.name", nil)
	assert.Equal(t, 1, prompt.Version, "sharing leaves the prompt as it is")
	assert.Len(t, prompt.UsedBy, 2)

	c.expect(409, "PUT"+address, added)
	c.expect(400, "PUT /api/categories/projekt", shared)
	shared.Title = "Zebrastreifen"
	c.expect(200, "PUT"+address, shared)
	assert.Len(t, call[list[catalog.Category]](c, "GET /api/categories?q=ZEBRA", nil).Items, 1)

	file := c.expect(200, "GET"+address+"/file", nil)
	c.expect(409, "POST /api/import/categories", file)
	c.expect(400, "POST /api/import/categories", "fields: [")
	imported := call[catalog.Category](c, "POST /api/import/categories?replace=true",
		strings.Replace(file, "Zebrastreifen", "Neu", 1))
	assert.Equal(t, "Neu", imported.Title)
	c.expect(409, "DELETE"+address+"?revision="+url.QueryEscape(added.Revision), nil)
	c.expect(204, "DELETE"+address+"?revision="+url.QueryEscape(imported.Revision), nil)
	assert.Empty(t, c.send("GET"+address+"/file", nil).Header().Get("Content-Disposition"), "an error is no download")

	draft := call[catalog.Category](c, "GET /api/categories/projekt", nil)
	draft.Fields[1].Extract = `The line "Projekt".`
	tried := call[list[trial]](c, "POST /api/categories/projekt/try?source="+f.id("/lernraum"), draft)
	require.Len(t, tried.Items, 1)
	assert.Equal(t, "Lernraum KI", tried.Items[0].Draft)

	spent := call[catalog.Status](c, "GET /api/status", nil).Today
	draft.Template = "Bis: {laufzeit}"
	assert.Equal(t, "<h1>Lernraum KI</h1>\n<p>Bis: 2025 bis 2028</p>\n",
		c.expect(200, "POST /api/categories/projekt/preview?source="+f.id("/lernraum"), draft))
	c.expect(400, "POST /api/categories/"+ready.Name+"/preview?source="+f.id("/lernraum"), ready)

	const move = "PUT /api/categories/projekt/fields/ziel/position"
	c.expect(400, move, object{"index": 5, "revision": draft.Revision})
	moved := call[catalog.Category](c, move, object{"index": 0, "revision": draft.Revision})
	assert.Equal(t, []string{"ziel", "name", "name", ""},
		[]string{moved.Fields[0].Name, moved.Fields[1].Name, moved.TitleField, moved.Template})
	c.expect(409, move, object{"index": 1, "revision": draft.Revision})
	assert.Zero(t, call[catalog.Estimate](c, "POST /api/estimate", object{}).Fields, "moving extracts nothing again")
	assert.Equal(t, spent, call[catalog.Status](c, "GET /api/status", nil).Today)
}

func testEntities(t *testing.T, _ *fixture, c client) {
	address := " /api/entities/" + url.PathEscape("https://ror.example/01")
	e := call[normalize.Entity](c, "GET"+address, nil)
	e.Country = "DE"
	c.expect(200, "PUT"+address, e)
	c.expect(409, "PUT"+address, e)
	c.expect(409, "DELETE"+address+"?version="+e.Version, nil)
	c.expect(409, "POST"+address+"/merge", object{"into": "hn-1", "version": e.Version})

	twin := call[normalize.Entity](c, "POST /api/entities", object{"name": "Uni Musterstadt"})
	merged := call[normalize.Entity](c, "POST /api/entities/"+twin.ID+"/merge", object{
		"into": e.ID, "version": twin.Version,
	})
	assert.Contains(t, merged.Variants, "Uni Musterstadt")

	assert.Equal(t, 1,
		call[normalize.ImportReport](c, "POST /api/import/entities?type=place", "id;name\nmu;Müllheim\n").Added)
	found := call[list[normalize.Entity]](c, "GET /api/entities?type=place&q=müll", nil).Items
	require.Len(t, found, 1)
	c.expect(204, "DELETE /api/entities/mu?version="+found[0].Version, nil)
	c.expect(404, "GET /api/entities/mu", nil)
}

func testDeadLetters(t *testing.T, f *fixture, c client) {
	foreign, _, err := f.cat.DeadLetters().Add(t.Context(), dlq.Letter{
		Source: "flow", Name: "other", Payload: []byte("{}"), Err: assay.Errorf(assay.KindServer, "down"),
	})
	require.NoError(t, err)
	c.expect(404, "POST /api/dead-letters/"+foreign.ID+"/discard", object{"reason": "not mine"})

	letters := call[list[dlq.Entry]](c, "GET /api/dead-letters", nil).Items
	require.Len(t, letters, 1)
	c.expect(400, "POST /api/dead-letters/replay", object{"ids": []string{}})
	assert.Equal(t, []string{letters[0].ID},
		call[dlq.Report](c, "POST /api/dead-letters/replay", object{"reason": letters[0].Reason}).Selected)
	require.Eventually(t, func() bool {
		e, err := f.cat.DeadLetters().Get(t.Context(), letters[0].ID)
		return err == nil && e.Status == dlq.Open
	}, time.Minute, 10*time.Millisecond, "the site is still gone")
	discarded := call[dlq.Entry](c, "POST /api/dead-letters/"+letters[0].ID+"/discard", object{
		"reason": "The project has ended.",
	})
	assert.Equal(t, "ada", discarded.History[len(discarded.History)-1].By)
}

func testSources(t *testing.T, f *fixture, c client) {
	added := call[catalog.Source](c, "POST /api/sources", object{"category": "projekt", "url": f.sites + "/markup"})
	c.expect(400, "POST /api/sources", object{"category": "projekt", "url": "javascript:alert(1)"})
	assert.Equal(t, 1, call[catalog.Estimate](c, "POST /api/estimate", object{"sources": []string{added.ID}}).Sources)

	report := call[struct {
		catalog.ImportReport
		Run string
	}](c, "POST /api/import/sources?category=projekt&run=true",
		"\ufeffName;URL\r\nA;"+f.sites+"/markup\r\nB;kein Link\r\n")
	assert.Equal(t, []string{added.ID}, report.IDs)
	assert.Equal(t, 3, report.Problems[0].Line)
	_, err := f.cat.Wait(t.Context(), report.Run, nil)
	require.NoError(t, err)
	done := call[catalog.Report](c, "GET /api/runs/"+report.Run, nil)
	assert.Equal(t, 1, done.Changed)
	changed := call[list[catalog.Source]](c,
		"GET /api/sources?limit=1&changed_since="+url.QueryEscape(done.Started.Format(time.RFC3339Nano)), nil)
	assert.Equal(t, []string{added.ID, ""}, []string{changed.Items[0].ID, changed.Next})
	assert.Len(t, call[catalog.Profile](c, "GET /api/sources/"+added.ID, nil).Fields, 5)
	assert.Contains(t, call[assay.Document](c, "GET /api/sources/"+added.ID+"/document", nil).Text, "Labor")

	assert.Len(t, call[list[catalog.Source]](c, "GET /api/sources?q=statistik&status=done", nil).Items, 1)
	for _, bad := range []string{"status=ripe", "limit=0", "limit=501", "in_review=maybe", "changed_since=monday"} {
		c.expect(400, "GET /api/sources?"+bad, nil)
	}
	c.expect(204, "DELETE /api/sources/"+added.ID, nil)
	c.expect(404, "GET /api/sources/"+added.ID+"/document", nil)
	assert.Equal(t, 3, call[catalog.Status](c, "GET /api/status", nil).Total)

	assert.NotContains(t, c.expect(200, "POST /api/import/sources?category=projekt", f.sites+"/later"), `"run"`)
	run := call[catalog.Report](c, "POST /api/runs", object{"category": "projekt"})
	assert.Equal(t, run.ID, call[list[catalog.Report]](c, "GET /api/runs?limit=1", nil).Items[0].ID)
	c.expect(204, "POST /api/publish", nil)
	assert.EqualValues(t, 1, f.published.Load())
	assert.Equal(t, "ada", call[catalog.Publication](c, "GET /api/publication", nil).By)
	c.expect(204, "POST /api/models/retry", nil)

	ctx, cancel := context.WithCancel(t.Context())
	r, w := httptest.NewRequestWithContext(ctx, http.MethodGet, "/api/events", nil),
		leavingClient{httptest.NewRecorder(), cancel}
	r.Header.Set("User", "ada")
	c.h.ServeHTTP(w, r)
	assert.Contains(t, w.Body.String(), "event: status\ndata: {\"total\":4,")
}

// leavingClient hangs up after the first event.
type leavingClient struct {
	*httptest.ResponseRecorder
	leave func()
}

func (c leavingClient) Flush() { c.leave() }

func TestPublicAPI(t *testing.T) {
	f := filled(t)
	_, err := f.cat.SaveCategory(t.Context(), "setup", catalog.ReadyCategories()[0])
	require.NoError(t, err)
	h, err := admin.NewPublic(f.cat, nil)
	require.NoError(t, err)
	spec, c := described(t, h, "/openapi.json", "openapi/public.json", "/")

	first := call[list[catalog.Published]](c, "GET /profiles?limit=1", nil)
	second := call[list[catalog.Published]](c, "GET /profiles?after="+first.Next, nil)
	assert.ElementsMatch(t, []string{"Lernraum KI", "Tutor für Statistik"},
		[]string{first.Items[0].Title, second.Items[0].Title})
	assert.Len(t, call[list[object]](c, "GET /categories", nil).Items, 1, "a category without profiles is not public")
	for _, address := range []string{"/profiles", "/profiles/" + f.id("/tutor"), "/categories"} {
		body := c.expect(200, "GET "+address, nil, "User", "")
		for _, secret := range []string{"Bo Muster", "2027", "The line", "setup", "possibilities"} {
			assert.NotContains(t, body, secret, address)
		}
		c.expect(405, "DELETE "+address, nil)
	}
	assert.Equal(t, c.expect(404, "GET /profiles/0000000000000000", nil),
		c.expect(404, "GET /profiles/"+f.id("/gone"), nil))
	c.expect(404, "GET /api/sources", nil)
	assert.Equal(t, "*", c.send("GET /profiles", nil).Header().Get("Access-Control-Allow-Origin"))
	assert.Empty(t, spec.Untried())
}
