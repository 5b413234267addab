package textenc

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// These are the files on which docs/figures.md compares libraries.
func TestShortFilesAndLateUmlauts(t *testing.T) {
	texts := []string{
		"Müller", "Größe: 5 m²", "Straße", "id;name\n1;Müller\n2;Groß\n", "Preis: 5 €", "„Fluß“", "Träger: Büro Süd\n",
		"TU Süderau\n", "name,ort\nJörg,Köln\n", "Übung", "Ärzte für Österreich",
		"Rechnung Nr. 7\nBetrag: 119,00 €\nFällig am 3. März\n", "fields:\n  - name: größe\n", `{"name":"Jürgen"}`,
		"Café – Menü", "§ 5 Abs. 2", "20 °C", "Die Förderung endet im Mai, und der Träger prüft die Maßnahme.",
		"url\nhttps://bücher.example\n", strings.Repeat("a1;Meier;Hamburg\n", 500) + "a2;Müller;Köln\n",
	}
	for _, enc := range []encoding.Encoding{
		unicode.UTF8, charmap.Windows1252, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM), unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	} {
		for _, text := range texts {
			data, err := enc.NewEncoder().Bytes([]byte(text))
			require.NoError(t, err)
			got, err := Decode(data)
			require.NoError(t, err)
			assert.Equal(t, text, got, enc)
		}
	}
}

func TestMixedAndDamagedFiles(t *testing.T) {
	for data, want := range map[string]string{
		BOM + "für f\xfcr": "für für", "Łódź f\xfcr": "Łódź für", "\x84MEN\xdc\x93": "„MENÜ“", "Łódź \ufffd \xe4": "Łódź \ufffd ä",
	} {
		got, err := Decode([]byte(data))
		require.NoError(t, err)
		assert.Equal(t, want, got)
	}
	for _, data := range []string{"a\x81", "\xff\xfea\x00\x00\xd8b\x00", "\xff\xfea\x00b"} {
		_, err := Decode([]byte(data))
		assert.ErrorContains(t, err, "save it as UTF-8", "%q", data)
	}
}
