package web

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestMessagesAreTranslatedByTheirFormats(t *testing.T) {
	m := NewMessages(map[string]string{
		"is required":            "fehlt",
		"there is no %s":         "es gibt kein %s",
		"there is no node %.80q": "es gibt keinen Knoten %q",
		"row %d of %s: %w":       "%[2]s, Zeile %[1]d: %[3]w",
		"%s is too long":         "%s ist zu lang",
	})
	for english, german := range map[string]string{
		`there is no node "a: is required"`:  `es gibt keinen Knoten "a: is required"`,
		"there is no is required":            "es gibt kein is required",
		"row 7 of a.csv: is required":        "a.csv, Zeile 7: fehlt",
		"row 7 of a.csv: odd":                "a.csv, Zeile 7: odd",
		"url: is required; key: is required": "url: fehlt; key: fehlt",
		"there is no %d\nis required":        "es gibt kein %d\nfehlt",
		"name: 100% is too long":             "name: 100% ist zu lang",
		"the request is larger than 5 bytes": "die Anfrage ist größer als 5 Bytes",
		"":                                   "",
	} {
		assert.Equal(t, german, m.In(German, english))
		assert.Equal(t, english, m.In(English, english))
	}
}
