package admin_test

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/normalize"
)

// All sites, people and institutions here are invented.

const projects = `
name: projekt
title: Forschungsprojekte
description: KI-Projekte an Hochschulen.
language: de
summary_field: ziel
groups:
  - {name: basis, title: Überblick}
  - {name: team, title: Team, display: list}
fields:
  - {name: name, label: Name, group: basis, extract: The line "Projekt".}
  - {name: ziel, label: Ziel, group: basis, extract: The line "Ziel".}
  - {name: laufzeit, label: Laufzeit, group: basis, extract: The line "Laufzeit".}
  - {name: hochschule, label: Hochschule, group: team, entity: organization, extract: The line "Hochschule".}
  - {name: leitung, label: Leitung, group: team, extract: The line "Leitung".}
`

var sites = map[string][]string{
	"/lernraum": {
		"Projekt: Lernraum KI", "Ziel: Sprachmodelle als Lernbegleiter in der Studieneingangsphase erproben",
		"Laufzeit: 2025 bis 2028", "Hochschule: Universität Musterstadt", "Leitung: Prof. Dr. Ada Beispiel",
		"Förderung: Musterstiftung oder Landesmittel",
	},
	"/tutor": {
		"Projekt: Tutor für Statistik", "Ziel: Rückmeldungen zu Übungsblättern in wenigen Minuten geben",
		"Laufzeit: bis 2026 oder 2027", "Hochschule: Hochschule Neustadt", "Leitung: Dr. Bo Muster oder Dr. Cem Probe",
	},
	"/zweites": {"Projekt: Zweites Projekt", "Hochschule: Universität Musterstadt"},
	"/markup": {
		"Projekt: &lt;script&gt;alert(1)&lt;/script&gt; Labor", "Leitung: &lt;img src=x&gt; oder niemand",
		"Ziel: [mehr](javascript:alert(2))", "Laufzeit: javascript:alert(3)",
		`<a href="javascript:alert(4)">Weiter</a>`,
	},
}

func serveSite(w http.ResponseWriter, r *http.Request) {
	lines, ok := sites[r.URL.Path]
	if !ok {
		http.NotFound(w, r)
		return
	}
	if r.URL.Query().Has("edited") {
		edit := strings.NewReplacer("2028", "2030", "Ada Beispiel", "Eva Exempel")
		lines = strings.Split(edit.Replace(strings.Join(lines, "\n")), "\n")
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	fmt.Fprintf(w, `<title>Über das Projekt</title><main><h1>Über das Projekt</h1>
		<p>Gemeinsam mit Lehrenden und Studierenden untersuchen wir, wo künstliche Intelligenz das Lernen wirklich unterstützt.
		Alle Materialien erscheinen unter einer offenen Lizenz.</p><h2>Auf einen Blick</h2><p>%s</p>
		<h2>Mitmachen</h2><p>Wir suchen laufend Lehrveranstaltungen, in denen wir unsere Werkzeuge erproben können.</p></main>`,
		strings.Join(lines, "</p><p>"))
}

// lineReader stands in for a model. Asked for `The line "X"`, it answers with what
// follows "X: " in the document, and as a judge it doubts whatever holds an "oder".
func lineReader(_ context.Context, req *assay.Request) (*assay.Response, error) {
	if len(req.Messages) == 1 {
		return pickFirst(req)
	}
	doc, task := req.Messages[0].Text, req.Messages[1].Text
	var reply map[string]any
	if bytes.Contains(req.Schema, []byte(`"verdicts"`)) {
		var verdicts []any
		for _, m := range regexp.MustCompile(`(?m)^- (/\S+) = (.*)`).FindAllStringSubmatch(task, -1) {
			verdict := map[string]any{
				"path": m[1], "notes": "The page says so.", "level": "HIGH", "score": 0.95, "cleaned": nil,
			}
			if strings.Contains(m[2], " oder ") {
				verdict["notes"], verdict["level"], verdict["score"] = "The page names two possibilities.", "LOW", 0.45
			}
			verdicts = append(verdicts, verdict)
		}
		reply = map[string]any{"verdicts": verdicts}
	} else {
		values, evidence := map[string]any{}, []any{}
		for _, m := range regexp.MustCompile(`(\w+) \(The line "([^"]+)"`).FindAllStringSubmatch(task, -1) {
			values[m[1]] = ""
			if line := regexp.MustCompile(`(?m)^` + m[2] + `: (.*)`).FindStringSubmatch(doc); line != nil {
				values[m[1]] = line[1]
				evidence = append(evidence, map[string]any{"path": "/" + m[1], "quote": line[0], "confidence": 0.92})
			}
		}
		reply = map[string]any{"value": values, "evidence": evidence}
	}
	text, err := json.Marshal(reply)
	return &assay.Response{
		Text: string(text), Usage: assay.Usage{Calls: 1, InputTokens: req.Size() / 4, OutputTokens: len(text) / 4},
	}, err
}

// pickFirst answers the registry's question with each name's first candidate.
func pickFirst(req *assay.Request) (*assay.Response, error) {
	var schema struct{ Required []string }
	if err := json.Unmarshal(req.Schema, &schema); err != nil {
		return nil, err
	}
	return &assay.Response{
		Text: `{"` + strings.Join(schema.Required, `":"1","`) + `":"1"}`, Usage: assay.Usage{Calls: 1},
	}, nil
}

type fixture struct {
	t         testing.TB
	cat       *catalog.Catalog
	sites     string
	published atomic.Int64
	// edited changes two facts of the sites, and wrongKey makes the model refuse.
	edited, wrongKey atomic.Bool
}

func newFixture(t testing.TB, store assay.Store, handler http.HandlerFunc) *fixture {
	f := &fixture{t: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if f.edited.Load() {
			r.URL.RawQuery = "edited"
		}
		handler(w, r)
	}))
	model := func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		if f.wrongKey.Load() {
			return nil, assay.Errorf(assay.KindAuth, "HTTP 401: invalid key")
		}
		return lineReader(ctx, req)
	}
	t.Cleanup(server.Close)
	cat, err := catalog.New(store, &catalog.Options{
		Models: []chain.Model{{Name: "line-reader", Provider: assay.ProviderFunc(model)}},
		Link:   normalize.Options{ReviewPicks: true},
		Crawl:  crawl.Options{AllowPrivate: true, Delay: -1},
	})
	require.NoError(t, err)
	var workers sync.WaitGroup
	workers.Go(func() { _ = cat.Run(t.Context()) })
	t.Cleanup(workers.Wait)
	f.cat, f.sites = cat, server.URL
	return f
}

// filled returns a catalog that has run: /lernraum is all accepted, /tutor has two
// fields and a name in review, and /gone is a dead letter.
func filled(t testing.TB, more ...string) *fixture {
	f := newFixture(t, memory.NewStore(), serveSite)
	for _, e := range []normalize.Entity{
		{ID: "https://ror.example/01", Name: "Universität Musterstadt", Variants: []string{"UMS"}, City: "Musterstadt"},
		{ID: "hn-1", Name: "Hochschule Neustadt", City: "Neustadt an der Aue"},
		{ID: "hn-2", Name: "Hochschule Neustadt", City: "Neustadt im Tal"},
	} {
		_, err := f.cat.Registry().Add(t.Context(), e)
		require.NoError(t, err)
	}
	f.run(projects, append([]string{"/lernraum", "/tutor", "/gone"}, more...))
	return f
}

func (f *fixture) run(definition string, paths []string) {
	ctx := f.t.Context()
	category, err := catalog.ParseCategory([]byte(definition))
	require.NoError(f.t, err)
	_, err = f.cat.SaveCategory(ctx, "setup", category)
	require.NoError(f.t, err)
	_, err = f.cat.ImportSources(ctx, "setup", category.Name,
		strings.NewReader(f.sites+strings.Join(paths, "\n"+f.sites)))
	require.NoError(f.t, err)
	f.rerun()
}

func (f *fixture) rerun() {
	ctx := f.t.Context()
	run, err := f.cat.Start(ctx, "setup", nil)
	require.NoError(f.t, err)
	_, err = f.cat.Wait(ctx, run.ID, nil)
	require.NoError(f.t, err)
}

// awaitRuns returns once the runs that a page has started have ended.
func (f *fixture) awaitRuns() {
	status, err := f.cat.Status(f.t.Context())
	require.NoError(f.t, err)
	for _, run := range status.Runs {
		_, err = f.cat.Wait(f.t.Context(), run.ID, nil)
		require.NoError(f.t, err)
	}
}

func (f *fixture) id(path string) string {
	for source, err := range f.cat.Sources(f.t.Context(), catalog.SourceFilter{}) {
		require.NoError(f.t, err)
		if strings.HasSuffix(source.URL, path) {
			return source.ID
		}
	}
	f.t.Fatalf("no source %s", path)
	return ""
}

func (f *fixture) field(path, name string) catalog.Extraction {
	profile, err := f.cat.Profile(f.t.Context(), f.id(path))
	require.NoError(f.t, err)
	for _, e := range profile.Fields {
		if e.Field == name {
			return e
		}
	}
	f.t.Fatalf("no field %s", name)
	return catalog.Extraction{}
}

// byHeader trusts the header User, as a host behind its own proxy might.
func byHeader(r *http.Request) (string, error) { return r.Header.Get("User"), nil }

func (f *fixture) admin() http.Handler {
	h, err := admin.New(f.cat, byHeader, &admin.Options{
		Publish: func(context.Context) error { f.published.Add(1); return nil },
		Poll:    20 * time.Millisecond, Logger: slog.New(slog.NewTextHandler(f.t.Output(), nil)),
	})
	require.NoError(f.t, err)
	return h
}

// client calls a handler as the user "ada".
type client struct {
	t testing.TB
	h http.Handler
}

// send takes a string as a file to upload, and headers as names and values.
func (c client) send(route string, body any, headers ...string) *httptest.ResponseRecorder {
	method, target, _ := strings.Cut(route, " ")
	var reader io.Reader
	media := "application/json"
	if file, ok := body.(string); ok {
		reader, media = strings.NewReader(file), "application/octet-stream"
	} else if body != nil {
		data, err := json.Marshal(body)
		require.NoError(c.t, err)
		reader = bytes.NewReader(data)
	}
	r := httptest.NewRequest(method, target, reader)
	r.Header.Set("Content-Type", media)
	r.Header.Set("User", "ada")
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	w := httptest.NewRecorder()
	c.h.ServeHTTP(w, r)
	return w
}

func (c client) expect(status int, route string, body any, headers ...string) string {
	c.t.Helper()
	w := c.send(route, body, headers...)
	require.Equal(c.t, status, w.Code, "%s: %s", route, w.Body)
	return w.Body.String()
}

func call[T any](c client, route string, body any) T {
	c.t.Helper()
	var v T
	require.NoError(c.t, json.Unmarshal([]byte(c.expect(http.StatusOK, route, body)), &v))
	return v
}

type (
	object      = map[string]any
	list[T any] struct {
		Items []T
		Next  string
	}
)
