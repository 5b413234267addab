package pages

import (
	"io/fs"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTypedValues(t *testing.T) {
	for _, c := range []struct {
		kind             fieldType
		lang, text, want string
	}{
		{typeDecimal, "de", "1.234,56", `"1234.56"`}, {typeDecimal, "en", "1.234,56 €", `"1234.56"`},
		{typeDecimal, "de", "£1,234.50", `"1234.50"`}, {typeDecimal, "de", "-12,5", `"-12.5"`},
		{typeDecimal, "de", "EUR 1 234,50", `"1234.50"`}, {typeDecimal, "de", "0,125", `"0.125"`},
		{typeNumber, "de", "1.190", "1190"}, {typeNumber, "en", "1,190", "1190"}, {typeNumber, "en", "12.5", "12.5"},
		{typeNumber, "en", "1.190", "1.190 1190"}, {typeNumber, "de", "1,190", "1190 1.190"},
		{typeNumber, "", "1.190", "1.190 1190"}, {typeNumber, "de", "1.000.000", "1000000"},
		{typeNumber, "de", "1,5 Mio.", "1500000"}, {typeNumber, "de", "45,-", "45"}, {typeNumber, "en", "0", "0"},
		{typeNumber, "de", "−3,20 €", "-3.20"}, {typeNumber, "de", "19 %", "19"},
		{typeNumber, "de", "12345678", "12345678"},
		{typeNumber, "de", "12,50", "12.50"}, {typeNumber, "de", "2031", "2031"}, {typeNumber, "en", "12.10", "12.10"},
		{typeNumber, "en", "1,2,3", ""}, {typeNumber, "en", "12 or 13", ""}, {typeNumber, "en", "12x4", ""},
		{typeNumber, "en", "abc", ""}, {typeNumber, "en", " ", "null"},
		{typeInteger, "", "1.190", "1190"}, {typeInteger, "de", "3,00", "3"}, {typeInteger, "de", "3,5", ""},
		{typeDate, "de", "9.4.2031", `"2031-04-09"`}, {typeDate, "en", "09/04/2031", `"2031-04-09"`},
		{typeDate, "de", "9.4.31", `"2031-04-09"`}, {typeDate, "en", "9th April 2031", `"2031-04-09"`},
		{typeDate, "en", "9. März 2031", `"2031-03-09"`}, {typeDate, "en", "9 Apr 2031", `"2031-04-09"`},
		{typeDate, "de", "2031-04-09", `"2031-04-09"`}, {typeDate, "", "09/04/2031", `"2031-04-09" "2031-09-04"`},
		{typeDate, "de", "31.2.2031", ""}, {typeDate, "de", "April 2031", ""},
		{typeBoolean, "de", "Ja", "true"}, {typeBoolean, "de", "vielleicht", ""}, {typeText, "de", " 1,5 ", `"1,5"`},
	} {
		var got []string
		for _, v := range read(c.kind, c.text, c.lang) {
			got = append(got, string(v.Append(nil)))
		}
		assert.Equal(t, c.want, strings.Join(got, " "), "%s %q in %q", c.kind, c.text, c.lang)
	}
}

func TestEverySentenceHasItsGerman(t *testing.T) {
	v, err := newView("de")
	require.NoError(t, err)
	var sentences []string
	names, err := fs.Glob(files, "templates/*.html")
	require.NoError(t, err)
	for _, name := range names {
		page, err := files.ReadFile(name)
		require.NoError(t, err)
		for _, m := range regexp.MustCompile(`\bt "([^"]+)"`).FindAllSubmatch(page, -1) {
			sentences = append(sentences, string(m[1]))
		}
	}
	for _, name := range reasons {
		sentences = append(sentences, name)
	}
	for _, hint := range hints {
		assert.NotEqual(t, hint, v.message(hint))
	}
	for _, sentence := range sentences {
		if sentence != "Text" && sentence != "%d" {
			assert.NotEqual(t, sentence, v.Text(sentence))
		}
	}
}
