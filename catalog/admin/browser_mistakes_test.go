package admin_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/dev/testenv/browser"
	"github.com/assay/assay/normalize"
)

func TestBrowserKeepsInput(t *testing.T) {
	f := filled(t)
	e, bo := signIn(t, f), client{t, f.admin()}

	t.Log("typed addresses and a file")
	file := filepath.Join(t.TempDir(), "liste.txt")
	require.NoError(t, os.WriteFile(file, []byte(f.sites+"/aus-der-datei"), 0o644))
	e.Open(e.root + "sources")
	e.use("#add summary")
	e.Fill("#add textarea", f.sites+"/getippt")
	e.Do(chromedp.SetUploadFiles(chromedp.CSS("#add [type=file]"), []string{file}))
	e.use("#add button")
	e.Wait("#list", "/getippt")
	e.Wait("#list", "/aus-der-datei")
	e.Shot("both-lists")

	t.Log("a roll back asks before it drops typed text")
	bo.expect(200, "PUT /api/prompts/projekt.leitung", object{"version": 1, "extract": "Zweite Fassung"})
	e.Open(e.root + "prompts/projekt.leitung")
	e.Fill("[name=validate]", "Ohne Titel")
	e.use("#rollback-1")
	e.Wait("#confirm", "have not saved")
	e.Press(browser.Enter) // Cancel has the focus.

	t.Log("a colleague's change to another input is merged")
	bo.expect(200, "PUT /api/prompts/projekt.leitung", object{"version": 2, "extract": "Dritte Fassung"}, "User", "bo")
	e.use("#save")
	e.Wait("#history", "Version 4")
	p := call[catalog.Prompt](bo, "GET /api/prompts/projekt.leitung", nil)
	assert.Equal(t, []string{"Dritte Fassung", "Ohne Titel"}, []string{p.Extract, p.Validate})

	t.Log("one to the same input waits for a choice, although its field has moved")
	e.Open(e.root + "categories/projekt/fields/leitung")
	e.Fill("#label", "Chefin")
	category := call[catalog.Category](bo, "GET /api/categories/projekt", nil)
	fields := category.Fields
	fields[4].Label, fields[1].Label = "Vorsitz", "Zweck"
	fields[3], fields[4] = fields[4], fields[3]
	bo.expect(200, "PUT /api/categories/projekt", category, "User", "bo")
	e.Press(browser.Enter)
	e.Wait(".clash", "Vorsitz")
	e.Press(browser.Enter) // Typing decides nothing.
	e.Shot("clash")
	e.use(".clash [data-side=mine]")
	e.Wait("table", "Chefin")
	fields = call[catalog.Category](bo, "GET /api/categories/projekt", nil).Fields
	assert.Equal(t, []string{"Zweck", "Chefin", "Hochschule"},
		[]string{fields[1].Label, fields[3].Label, fields[4].Label})

	t.Log("Esc closes an editor that has lost the focus")
	e.Open(e.root + "review?source=" + f.id("/tutor"))
	e.Press("e" + "x")
	e.Click("h1")
	e.Press(browser.Escape)
	e.Until(`!document.querySelector(".editor[open]")`)

	t.Log("a filter keeps the source")
	e.write("select[name=field]", "Chefin")
	e.use(".filters button")
	e.Wait("#case h2", "Chefin")
	assert.Contains(t, e.Eval("location.search"), "source="+f.id("/tutor"))

	t.Log("on a phone the case starts in the first third")
	e.Do(chromedp.EmulateViewport(390, 660))
	e.Until(`innerWidth === 390 && document.querySelector("#case").getBoundingClientRect().top < 220`)
	e.use(".filters summary")
	e.Wait("select[name=field]", "")
}

func TestBrowserLinksAndContradictions(t *testing.T) {
	f := filled(t, "/zweites")
	e, ctx := signIn(t, f), t.Context()
	link := func(path string) catalog.Link { return f.field(path, "hochschule").Links[0] }

	t.Log("another entity's own name is relinked only here")
	e.Open(e.root + "sources/" + f.id("/lernraum") + "/fields/hochschule/link?q=Aue")
	e.Wait("#scope .here", "own name of: Universität Musterstadt")
	e.Press("o")
	e.Wait("#scope .everywhere", "Zweites Projekt")
	e.Shot("reach")
	e.Press("o")
	e.use(`form[data-body*="hn-1"] button`)
	e.Wait("#field-hochschule", "Hochschule Neustadt")
	f.rerun()
	assert.Equal(t, []string{"hn-1", "https://ror.example/01"}, []string{link("/lernraum").ID, link("/zweites").ID})

	t.Log("the pages follow a merge")
	kept, err := f.cat.Registry().Add(ctx, normalize.Entity{Name: "Campus Aue"})
	require.NoError(t, err)
	_, err = f.cat.Registry().Merge(ctx, "hn-1", kept.ID)
	require.NoError(t, err)
	e.Open(e.root + "sources/" + f.id("/lernraum"))
	e.Wait("#field-hochschule a.badge", "Campus Aue")
	e.Open(e.root + "entity-review")
	e.Wait("#case .other", "Campus Aue")

	t.Log("A takes the value whose quote is marked, and K keeps the decision")
	for _, name := range []string{"laufzeit", "leitung"} {
		decision := catalog.Decision{Action: catalog.Edit, Value: []byte(`"wie besprochen"`)}
		_, err := f.cat.Decide(ctx, "bo", f.id("/lernraum"), name, assay.IfAny, decision)
		require.NoError(t, err)
	}
	f.edited.Store(true)
	f.rerun()
	e.Open(e.root + "review?source=" + f.id("/lernraum"))
	e.Wait(".value.large", "2025 bis 2030")
	e.Wait("mark", "2025 bis 2030")
	e.Shot("contradicted")
	e.Press("a")
	e.Wait("#case h2", "Leitung")
	e.Press("k")
	e.Wait("main", "Nothing to review")
	assert.JSONEq(t, `"2025 bis 2030"`, string(f.field("/lernraum", "laufzeit").Value))
	assert.JSONEq(t, `"wie besprochen"`, string(f.field("/lernraum", "leitung").Value))

	t.Log("a discarded letter keeps its source and reason")
	e.Open(e.root + "dead-letters")
	e.use(".letter summary")
	e.Press("Projekt beendet" + browser.Enter)
	e.Wait("#list", "No dead letters")
	e.use(`.tabs a[href*=discarded]`)
	e.Wait(".letter", "Projekt beendet")
	e.Shot("discarded")
	e.Open(e.root + "activity")
	e.Wait("#changes li:has(a[href$='"+f.id("/gone")+"'])", "Projekt beendet")
}

func TestBrowserExplainsInGerman(t *testing.T) {
	f := newFixture(t, memory.NewStore(), serveSite)
	client{t, f.admin()}.expect(200, "POST /api/import/categories", projects)
	e := signIn(t, f)
	e.Open(e.root + "?lang=de")
	e.use("#run")
	e.Wait("output [role=alert]", "keine Quellen")

	e.Open(e.root + "sources")
	e.Fill("#add textarea", "keine"+browser.Enter+"ada@uni.example")
	e.use("#add button")
	e.Wait("output [role=alert]", `Zeile 1: "keine" ist keine Webadresse`)
	e.Wait("output [role=alert]", "Zeile 2: eine Adresse darf")
	e.Shot("de-bad-rows")

	f.wrongKey.Store(true)
	e.Fill("#add textarea", f.sites+"/lernraum")
	e.use("#add button")
	e.Wait("#list .problem", "der Schlüssel des Modells line-reader wurde abgelehnt")
	e.Open(e.root)
	e.Wait(".notice.bad", "der Schlüssel des Modells")
	assert.NotContains(t, e.Eval("document.body.innerText"), "Keine Alarme")
	e.Shot("de-wrong-key")
	f.wrongKey.Store(false)
	e.use("#retry")
	e.Until(`!document.querySelector("#waiting, .notice.bad")`)

	e.Open(e.root + "sources/" + f.id("/lernraum"))
	e.Wait("#status", "Fertig")
	e.use("#edit-ziel")
	e.Press("  " + browser.Enter)
	e.Wait("#field-ziel [role=alert]", "der Wert ist leer")
	e.Press(browser.Escape)

	e.Open(e.root + "categories/projekt?tab=settings")
	e.Fill(`[name="selectors.drop"]`, "p[")
	e.use("#save")
	e.Wait("output [role=alert]", "kein CSS-Selektor")
	e.Fill(`[name="selectors.drop"]`, "h2 + p")
	e.use("#save")
	e.Wait(".toast", "Gespeichert")
	f.rerun()
	doc, err := f.cat.Document(t.Context(), f.id("/lernraum"))
	require.NoError(t, err)
	assert.NotContains(t, doc.Text, "Projekt: Lernraum")
	assert.Contains(t, doc.Text, "Ziel: ")
}
