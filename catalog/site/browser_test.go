package site

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/dev/testenv/browser"
)

func TestSearchInChromiumUnderASubPath(t *testing.T) {
	dir := t.TempDir()
	_, err := build(t.Context(), sample(), dir, Options{
		Title: "KI-Landkarte", Description: "Erfundene Projekte und Dienste an Hochschulen.",
	})
	require.NoError(t, err)
	server := httptest.NewServer(http.StripPrefix("/a/map/", http.FileServer(http.Dir(dir))))
	t.Cleanup(server.Close)
	b, home := browser.Start(t), server.URL+"/a/map/"
	count := func(want string) {
		t.Helper()
		b.Until(fmt.Sprintf(`document.querySelector("#count").textContent === %q`, want))
	}

	b.Open(home)
	count("35 Profile")
	b.Shot("site-start")
	assert.Equal(t, "0", b.Eval(`document.querySelectorAll("main img").length`))
	b.Click("#more")
	b.Until(`document.querySelectorAll("#results li").length === 35 && document.activeElement.matches("#results a")`)

	for query, title := range map[string]string{
		"uebersetzung": "Übersetzung", "UBERSETZUNG fur": "Übersetzung", "strassenbaeume": "Straßenbäume",
		"bäume tubbach": "Straßenbäume", "onerror": markup,
	} {
		b.Fill("#q", query)
		count("1 Profil")
		b.Wait("#results a", title)
	}
	b.Fill("#q", "xyz")
	b.Wait("#none", "Nichts gefunden")

	b.Fill("#q", "TUB")
	count("1 Profil")
	b.Wait("#names a", "Technische Universität Beispielstadt")
	b.Shot("site-search")
	b.Press(browser.Enter + browser.Enter)
	b.Wait("article h1", "Übersetzung für alle")
	b.Shot("site-profile")
	b.TabTo(`aside a[href*="entities/"]`)
	b.Press(browser.Enter)
	b.Wait(".lead", "TUB")
	b.Shot("site-entity")

	b.Open(home + "categories/projekt.html")
	b.Shot("site-category")
	b.Click(`a[href*="category="]`)
	b.Wait("#count", "34 Profile")
	b.TabTo(`select[name="field.projekt.status"]`)
	b.Press("b")
	count("1 Profil")
	b.Open(b.Eval("location.href"))
	count("1 Profil")
	b.Wait("#results a", "Straßenbäume")
	b.Click("#reset")
	count("35 Profile")

	for _, name := range []string{"entities", "downloads"} {
		b.Open(home + name + ".html")
		b.Shot("site-" + name)
	}
}
