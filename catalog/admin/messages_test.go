package admin_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/catalog"
)

// The translations are found by the English text, so each everyday error is provoked here.
func TestEverydayErrorsAreGerman(t *testing.T) {
	f := filled(t)
	c := client{t, f.admin()}
	c.expect(200, "POST /api/import/categories?replace=true", projects+`
  - {name: start, type: date}
  - {name: zahl, type: integer}
  - {name: offen, type: boolean}
  - {name: post, type: email}
  - {name: seite, type: url}
  - {name: konto, type: iban}
  - {name: stand, values: [neu, alt]}
  - {name: plz, pattern: '^\d{5}$'}
`)
	says := func(want, route string, body any) {
		t.Helper()
		var german, english struct{ Detail string }
		require.NoError(t, json.Unmarshal(c.send(route, body, "Assay-Language", "de").Body.Bytes(), &german))
		require.NoError(t, json.Unmarshal(c.send(route, body, "Accept-Language", "de").Body.Bytes(), &english))
		assert.Contains(t, german.Detail, want)
		assert.NotRegexp(t, `\b(the|is|not|must|invalid_input)\b`, german.Detail)
		assert.NotContains(t, english.Detail, want, "programs get English")
	}
	for _, v := range [][3]string{
		{"start", "bald", "Datum"}, {"zahl", "viele", "Zahl"}, {"zahl", "2,5", "ganze Zahl"},
		{"offen", "jein", "weder ja"},
		{"post", "ada", "E-Mail"}, {"seite", "keine Seite", "Webadresse"},
		{"konto", "DE00370400440532013000", "Prüfziffern"},
		{"stand", "mittel", "einer dieser Werte"}, {"plz", "12", "Muster"},
	} {
		says(v[2], "POST /api/sources/"+f.id("/tutor")+"/fields/"+v[0]+"/decision", object{
			"action": "edit", "revision": "*", "text": v[1],
		})
	}
	for file, want := range map[string]string{
		projects + "  - {name: ziel}":                                   "schon vergeben",
		projects + "  - {name: a, type: datum}":                         "unbekannter Typ",
		projects + "  - {name: a, type: object}":                        "Bestandteile",
		projects + "  - {name: a, type: date, values: [x]}":             "nur ein Text",
		projects + "  - {name: a, depends_on: [zeil]}":                  "meinten Sie",
		projects + "  - {name: a, depends_on: [a]}":                     "Kreis",
		projects + "  - {name: a, pattern: '('}":                        "reguläre Ausdruck",
		projects + "  - {name: a b}":                                    "Feldschlüssel",
		projects + "  - {name: a, lable: A}":                            "unbekannter Schlüssel",
		projects + "template: '{zeil}'":                                 "Vorlage",
		strings.Replace(projects, "language: de", "language: 1", 1):     "Sprache",
		strings.Replace(projects, "{name: basis,", "{name: anders,", 1): "Gruppe",
		projects: "gibt es schon",
		"":       "leer",
	} {
		says(want, "POST /api/import/categories", file)
	}
	says("Arbeitsmappe", "POST /api/import/sources?category=projekt", "PK\x03\x04\x00")
	says("Zeile 2: \"keine\"", "POST /api/import/sources?category=projekt", "Name;URL\nA;keine")
	says("Spalte", "POST /api/import/entities", "Ort;Land\nA;B")
	says("braucht einen Namen", "POST /api/entities", object{"name": " "})
	says("inzwischen", "DELETE /api/entities/hn-1?version=old", nil)
	says("noch Quellen", "DELETE /api/categories/projekt?revision=*", nil)
}

func TestPagesKeepTheirPlace(t *testing.T) {
	f := filled(t)
	c, first := client{t, f.admin()}, f.id("/lernraum")
	c.expect(204, "DELETE /api/sources/"+first, nil)
	assert.Contains(t, c.expect(200, "GET /sources?after="+first, nil), "Tutor für Statistik")
	assert.Equal(t, "./dead-letters?after=", c.send("GET /dead-letters?after=gone", nil).Header().Get("Location"))

	t.Log("Z opens the name that was decided last, not the last of the field")
	c.expect(200, "POST /api/import/categories?replace=true",
		projects+"  - {name: partner, list: true, entity: organization}")
	field := "/sources/" + f.id("/tutor") + "/fields/partner"
	x := call[catalog.Extraction](c, "POST /api"+field+"/decision", object{
		"action": "edit", "revision": "*", "text": "Alpha\nBeta",
	})
	for _, name := range []string{"Beta", "Alpha"} {
		x = call[catalog.Extraction](c, "POST /api"+field+"/link", object{
			"revision": x.Revision, "text": name, "only_here": true,
		})
		assert.Contains(t, c.expect(200, "GET "+field+"/link", nil), `<div class="value large">`+name)
	}
}
