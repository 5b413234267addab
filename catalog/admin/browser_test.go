package admin_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/admin"
	"github.com/assay/assay/catalog/site"
	"github.com/assay/assay/internal/dev/testenv/browser"
	"github.com/assay/assay/internal/web"
)

// editor is a person at a keyboard, signed in as with "assay serve".
type editor struct {
	*browser.Browser
	root string
}

func signIn(t *testing.T, f *fixture) editor {
	dir, login := filepath.Join(t.TempDir(), "site"), web.NewLogin("ada", "")
	h, err := admin.New(f.cat, login.User, &admin.Options{SiteURL: "/map/", Poll: 100 * time.Millisecond,
		Publish: func(ctx context.Context) error {
			_, err := site.Build(ctx, f.cat, dir, nil)
			return err
		}})
	require.NoError(t, err)
	mux := http.NewServeMux()
	mux.Handle("/tools/admin/", http.StripPrefix("/tools/admin", h))
	mux.Handle("/map/", http.StripPrefix("/map", http.FileServer(http.Dir(dir))))
	server := httptest.NewServer(login.Wrap(mux))
	t.Cleanup(server.Close)
	e := editor{browser.Start(t), server.URL + "/tools/admin/"}
	e.Open(login.Link(e.root))
	return e
}

// use reaches a link or button with the Tab key and presses Enter.
func (e editor) use(selector string) { e.write(selector, browser.Enter) }

func (e editor) write(selector, text string) {
	e.TabTo(selector)
	e.Press(text)
}

func TestBrowserFromNewFieldToSearch(t *testing.T) {
	f := filled(t)
	e := signIn(t, f)
	e.Wait("#connection", "Live")
	assert.Equal(t, e.root, e.Eval("location.href"), "the token leaves the address")

	e.use(`nav a[href$="categories"]`)
	e.use(`a.title[href$="categories/projekt"]`)
	e.use("#new-field")
	e.write("#label", "Förderung")
	e.write(`[name$=".extract"]`, `The line "Förderung".`)
	e.write(`[name="?source"]`, "Lernraum")
	e.use("#try")
	e.Wait("output", "Musterstiftung oder Landesmittel")
	e.Shot("field")
	e.use("#save")
	e.Wait("table", "foerderung")
	e.Shot("category")

	e.use("#run")
	e.Wait("#in-review", "3")
	f.awaitRuns()
	e.use(`nav a[href$="review"]`)
	e.Wait("#case", "")
	for range 3 { // The queue's order follows from the sites' port.
		field := e.Eval(`document.querySelector("#case h2").textContent`)
		e.Wait("#case", "The page names two possibilities.")
		e.Wait("mark", field+": ")
		switch field {
		case "Förderung":
			e.Shot("review")
			e.Press("e" + "rasch" + browser.Escape) // Letters in the editor are no shortcuts.
			e.Press("e" + "Quellwasserstiftung" + browser.Enter)
		case "Laufzeit":
			e.Press("a")
		case "Leitung":
			e.Press("r")
		}
		e.Wait(".toast", field)
	}
	e.Wait("main", "Nothing to review")
	assert.Equal(t, catalog.StateConfirmed, f.field("/tutor", "laufzeit").State)
	assert.Equal(t, catalog.StateRejected, f.field("/tutor", "leitung").State)
	assert.Equal(t, "ada", f.field("/lernraum", "foerderung").Decision.By)
	assert.JSONEq(t, `"Quellwasserstiftung"`, string(f.field("/lernraum", "foerderung").Value))

	e.use(`.tabs a[href$="entity-review"]`)
	e.Wait("#case", "Neustadt im Tal")
	e.Shot("entity-review")
	e.Press("2")
	e.Wait("main", "Nothing to review")
	assert.NotEmpty(t, f.field("/tutor", "hochschule").Links[0].ID)

	e.use("a.brand")
	e.use("#publish")
	e.Wait("#published", "just now")
	e.Eval(`document.querySelector("#toasts").replaceChildren()`)
	e.Shot("dashboard")
	e.use("#estimate")
	e.Wait("output", "2 unchanged, 1 unreadable")
	e.use("#site")
	e.write("#q", "quellwasser")
	e.Until(`document.querySelectorAll("#results li").length === 1`)
	e.use("#results li a")
	e.Wait("h1", "Lernraum KI")
	e.Wait("main", "Quellwasserstiftung")
}

func TestBrowserEditing(t *testing.T) {
	f := filled(t)
	e := signIn(t, f)

	t.Log("an inline edit, and a colleague who is faster")
	id := f.id("/lernraum")
	e.Open(e.root + "sources/" + id)
	e.use("#preview summary")
	e.use("#edit-laufzeit")
	e.Press("2025 bis 2029" + browser.Enter)
	e.Wait("#field-laufzeit .state", "Confirmed")
	e.Wait("#preview .prose", "2025 bis 2029")
	assert.Equal(t, "edit-laufzeit", e.Eval("document.activeElement.id"))
	e.use("#edit-leitung")
	e.Press("Ada B.")
	for _, name := range []string{"leitung", "ziel"} {
		_, err := f.cat.Decide(t.Context(), "bo", id, name, f.field("/lernraum", name).Revision, catalog.Decision{
			Action: catalog.Reject,
		})
		require.NoError(t, err)
	}
	e.Wait("#field-ziel .state", "Rejected") // Live, while the open editor stays.
	e.use("#field-leitung button")
	e.Wait("#field-leitung [role=alert]", "somebody else has changed this")
	assert.Equal(t, "Ada B.", e.Eval(`document.querySelector("#field-leitung textarea").value`))
	assert.Equal(t, "bo", f.field("/lernraum", "leitung").Decision.By)
	e.Shot("profile")
	e.Press(browser.Escape)
	e.use("#edit-hochschule")
	e.use("#field-hochschule .danger")
	e.Wait("#field-hochschule .state", "Rejected")

	t.Log("an uploaded list with a bad row, and deleting a source")
	file := filepath.Join(t.TempDir(), "liste.csv")
	require.NoError(t, os.WriteFile(file, []byte("Name;URL\r\nT\xfcr;"+f.sites+"/markup\r\nLeer;kein Link\r\n"), 0o644))
	e.Open(e.root + "sources")
	e.use("#add summary")
	e.Do(chromedp.SetUploadFiles(chromedp.CSS("#add [type=file]"), []string{file}))
	e.use("#add button")
	e.Wait("output", "Line 3")
	e.Wait("#list", "alert(1)")
	e.Shot("sources")
	f.awaitRuns()
	e.Open(e.root + "sources/" + f.id("/markup"))
	e.use("#delete")
	e.use("#confirm [value=yes]")
	e.Wait(".toast", "Deleted")
	assert.NotContains(t, e.Eval("document.body.innerText"), "/markup")

	t.Log("a prompt's new version, and rolling it back")
	e.Open(e.root + "prompts/projekt.leitung")
	e.Fill("[name=extract]", `The line "Projekt".`)
	e.use("#save")
	e.Wait("#history ins", `The line "Projekt".`)
	e.use("#try")
	e.Wait("output", "Prof. Dr. Ada Beispiel") // The current version's answer, although bo has rejected it.
	e.Shot("prompt")
	e.use("#rollback-1")
	e.Wait("#history", "Version 3")

	t.Log("a new group leaves the rest of the category as it is")
	before, err := f.cat.Category(t.Context(), "projekt")
	require.NoError(t, err)
	e.Open(e.root + "categories/projekt?tab=settings")
	e.Fill(`[name="groups.2.name"]`, "details")
	e.use("#save")
	e.Wait(`[name="groups.3.name"]`, "")
	e.Eval("window.unsaved = true")
	e.use("#save") // With the empty row, which is no group.
	e.Until("!window.unsaved")
	e.Open(e.root + "categories/projekt/fields/hochschule")
	e.use("#save")
	e.Wait("#new-field", "")
	e.Open(e.root + "categories/projekt?tab=file")
	e.use("#save")
	e.Wait(".toast", "Saved")
	after, err := f.cat.Category(t.Context(), "projekt")
	require.NoError(t, err)
	assert.Len(t, after.Groups, 3)
	assert.Equal(t, before.Fields, after.Fields)

	t.Log("a ready category, a new one, and removing a field")
	e.Open(e.root + "categories")
	e.Shot("categories")
	e.use("#ready-initiative")
	e.Wait("#new-field", "")
	e.Open(e.root + "categories")
	e.use("#add summary")
	e.Press(browser.Tab + "Kurse" + browser.Enter)
	e.Wait("h1", "Kurse")
	e.Open(e.root + "categories/projekt/fields/laufzeit")
	e.use("#remove")
	e.use("#confirm [value=yes]")
	e.Wait(".tabs .count", "4")

	t.Log("an entity whose id is a URL")
	e.Open(e.root + "entity?id=" + url.QueryEscape("https://ror.example/01"))
	e.Fill("[name=name]", "Neue Universität Musterstadt"+browser.Enter)
	e.Wait("h1", "Neue Universität")
	e.Shot("entity")

	t.Log("dead letters, and the other pages in German and in the dark")
	e.Open(e.root + "dead-letters")
	e.use("#replay")
	e.Wait(".toast", "Handed back")
	e.Wait(".letter", "Tries: 2")
	e.Shot("dead-letters")
	_, err = chromedp.Call(e.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: "dark"}},
	})
	require.NoError(t, err)
	e.Open(e.root + "?lang=de")
	for name, page := range map[string]string{
		"dashboard": "", "review": "review", "entities": "entities", "prompts": "prompts?q=projekt",
		"activity": "activity", "text": "sources/" + id + "/text",
		"file": "categories/projekt?tab=file", "error": "sources/none",
	} {
		e.Open(e.root + page)
		e.Wait("nav", "Quellen")
		e.Shot("de-" + name)
	}
}
