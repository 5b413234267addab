package admin_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

func TestBrowserReviewing(t *testing.T) {
	f := filled(t)
	e := signIn(t, f)

	t.Log("a key that was pressed by mistake is taken back, and the queue goes on")
	e.Open(e.root + "review")
	e.Press("r")
	e.Wait(".toast", "Rejected: Laufzeit")
	e.Press("z")
	e.Wait(".other", "bis 2026 oder 2027")
	assert.Equal(t, "null", e.Eval(`document.querySelector("[aria-keyshortcuts=A]")`),
		"A would confirm that there is no value")
	e.Shot("evidence")
	e.Press("t")
	e.Wait("#case h2", "Leitung")
	assert.JSONEq(t, `"bis 2026 oder 2027"`, string(f.field("/tutor", "laufzeit").Value))

	t.Log("a colleague decides the case that is on the screen")
	client{t, f.admin()}.expect(200, "POST /api/sources/"+f.id("/tutor")+"/fields/leitung/decision",
		object{"action": "reject", "revision": f.field("/tutor", "leitung").Revision}, "User", "bo")
	e.Press("a")
	e.Wait(".toast.warn", "Somebody else was faster")
	assert.Equal(t, catalog.StateRejected, f.field("/tutor", "leitung").State)

	t.Log("a name that no candidate fits, and a link that is wrong")
	e.use(`.empty a[href$="entity-review"]`)
	e.Wait("#case", "Neustadt im Tal")
	e.Press("e" + "Hochschule Neustadt am See" + browser.Enter)
	e.Wait("main", "Nothing to review")
	assert.Equal(t, "Hochschule Neustadt am See", f.field("/tutor", "hochschule").Links[0].Name)
	e.Press("z")
	e.Wait("#case .notice", "Hochschule Neustadt am See")
	e.Open(e.root + "sources/" + f.id("/lernraum"))
	e.use("#field-hochschule a.badge")
	e.Wait("#case .notice", "Universität Musterstadt")
	e.Shot("link")
	e.Press("r")
	e.Wait("#field-hochschule", "Not linked: 1")

	t.Log("a field with fixed values offers them")
	category, err := f.cat.Category(t.Context(), "projekt")
	require.NoError(t, err)
	category.Fields = append(category.Fields, extract.Field{Name: "stand", Values: []string{"laufend", "beendet"}})
	_, err = f.cat.SaveCategory(t.Context(), "setup", category)
	require.NoError(t, err)
	e.Open(e.root + "sources/" + f.id("/lernraum"))
	e.use("#edit-stand")
	e.Press("b" + browser.Enter)
	e.Wait("#field-stand .state", "Confirmed")
	assert.JSONEq(t, `"beendet"`, string(f.field("/lernraum", "stand").Value))
}

func TestBrowserTemplate(t *testing.T) {
	f := filled(t, "/markup")
	e := signIn(t, f)
	// The browser's own question would block the test, so this asks only the page.
	const warns = `!dispatchEvent(new Event("beforeunload", {cancelable: true}))`

	e.Open(e.root + "categories/projekt?tab=settings&source=" + f.id("/markup"))
	assert.Equal(t, "false", e.Eval(warns))
	e.Fill("[name=template]", "{zeil}")
	e.use("#preview")
	e.Wait("output [role=alert]", "{zeil} is no field")
	e.Fill("[name=template]", "**Ziel:** {ziel}"+browser.Enter+browser.Enter+"[{name}]({laufzeit})")
	assert.Equal(t, "true", e.Eval(warns))
	e.use("#preview")
	e.Wait("output strong", "Ziel:")
	e.Wait("output .prose", "<script>alert(1)</script> Labor")
	assert.Equal(t, "0", e.Eval(`document.querySelectorAll("output :is(a, script, img)").length`))
	e.Shot("settings")
	e.use("#save")
	e.Wait(".toast", "Saved")

	e.use(".tabs a")
	e.Wait("tr:has(#up-leitung)", "not in the template")
	e.use("#up-leitung")
	e.Wait("tbody tr:nth-child(4)", "leitung")
	e.Until(`document.activeElement.id === "up-leitung"`)
}
