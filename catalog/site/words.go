package site

import (
	"cmp"
	"fmt"
	"time"
	"unicode"
)

// german translates the site's own words.
var german = map[string]string{
	"Catalog": "Katalog", "Search": "Suche", "Index": "Register", "Downloads": "Downloads", "Related": "Verknüpft",
	"Category": "Kategorie", "Categories": "Kategorien", "Filters": "Filter", "All": "Alle", "Reset": "Zurücksetzen",
	"Skip to the content": "Zum Inhalt", "Last updated": "Stand", "yes": "ja", "no": "nein",
	"Organization": "Organisation", "Place": "Ort", "Person": "Person", "Technology": "Technologie",
	"1 profile": "1 Profil", "%d profiles": "%d Profile", "All profiles": "Alle Profile", "Show more": "Mehr anzeigen",
	"Sources": "Quellen", "Last checked": "Zuletzt geprüft", "Last changed": "Zuletzt geändert",
	"Also known as": "Auch bekannt als", "Out of date": "Veraltet", "Search in these": "Darin suchen",

	"Name, institution, place or topic": "Name, Einrichtung, Ort oder Thema",
	"Nothing is published yet.":         "Es ist noch nichts veröffentlicht.",
	"No profile names an entity yet.":   "Noch kein Profil ist mit einem Namen verknüpft.",

	"Nothing found. Try fewer words or filters.": "" +
		"Nichts gefunden. Versuchen Sie es mit weniger Wörtern oder Filtern.",
	"The search needs JavaScript and a web server. The categories list every profile.": "" +
		"Die Suche braucht JavaScript und einen Webserver. Die Kategorien führen jedes Profil auf.",
	"The website could not be read last time. This profile may be out of date.": "" +
		"Die Website war zuletzt nicht erreichbar. Dieses Profil ist möglicherweise veraltet.",
	"Profiles are drawn automatically from the websites that they name.": "" +
		"Die Profile werden automatisch aus den genannten Websites erstellt.",
	"CSV is for spreadsheets. JSON keeps each value's type.": "" +
		"CSV eignet sich für Tabellenkalkulationen. JSON bewahrt den Typ jedes Werts.",
}

func (b *builder) word(english string) string {
	if b.Language == "de" {
		return cmp.Or(german[english], english)
	}
	return english
}

func (b *builder) countProfiles(n int) string {
	if n == 1 {
		return b.word("1 profile")
	}
	return fmt.Sprintf(b.word("%d profiles"), n)
}

func (b *builder) typeName(e *entity) string {
	name := []rune(string(e.kind()))
	name[0] = unicode.ToUpper(name[0])
	return b.word(string(name))
}

func (b *builder) choiceName(value string) string {
	switch value {
	case "true":
		return b.word("yes")
	case "false":
		return b.word("no")
	}
	return value
}

func (b *builder) date(t time.Time) string {
	if b.Language == "de" {
		return t.UTC().Format("02.01.2006")
	}
	return t.UTC().Format("2 January 2006")
}

func isoDate(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.DateOnly)
}
