package mention

import (
	"fmt"
	"strings"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// Locale settles what a text leaves open. The zero value settles nothing.
type Locale struct {
	decimal string // "." or ","
	order   order
}

// ParseLocale reads a language tag such as "de", "de-CH" or "en_US". The empty
// tag is the zero Locale. English without a region leaves the order of dates open.
func ParseLocale(name string) (Locale, error) {
	if name = strings.TrimSpace(name); name == "" {
		return Locale{}, nil
	}
	plain, _, _ := strings.Cut(name, ".") // As in de_DE.UTF-8.
	tag, err := language.Parse(plain)
	base, sure := tag.Base()
	if err != nil || sure != language.Exact {
		return Locale{}, fmt.Errorf(`the locale %q is not a language tag such as "de", "de-CH" or "en-US"`, name)
	}
	l := Locale{decimal: ".", order: dayFirst}
	if strings.Contains(message.NewPrinter(tag).Sprintf("%.1f", 1.5), ",") {
		l.decimal = ","
	}
	switch region, named := tag.Region(); region.String() {
	case "US", "PH":
		if l.order = monthFirst; named != language.Exact || base.String() == "es" {
			l.order = unknownOrder
		}
	case "CA", "ZA", "CN", "JP", "KR", "TW", "HU", "LT": // Both orders are in use, or the year stands first.
		l.order = unknownOrder
	}
	return l, nil
}

// smallWords are frequent words that tell a text's language. None of them changes a number.
var smallWords = tableOf(map[string]string{
	"de": `der die das den dem und oder für von vom mit bei ist sind wird werden wurde nicht ein eine einer im zum zur
		auf aus nach bis je pro wir sie rund etwa inkl zzgl netto brutto preis betrag summe gesamt rechnung kosten
		kostet beträgt umsatz saldo gebühr förderung mwst jahr monat`,
	"en": `the and or for of with by is are was were has have not to from at on this that we you it its each about
		approx plus incl excl net gross price amount total invoice cost costs revenue balance fee due paid tax year
		month only off salary`,
})

func (t *Text) guessLanguage() string {
	counts := map[string]int{}
	for i := range t.tokens {
		if language, ok := smallWords[t.tokens[i].text]; ok {
			counts[language]++
		}
	}
	switch {
	case counts["de"] > 2*counts["en"]:
		return "de"
	case counts["en"] > 2*counts["de"]:
		return "en"
	}
	return ""
}

// votes counts what a text's unambiguous mentions show of one of its conventions.
type votes[T comparable] map[T]int

// agreed returns what all votes are for, or else the zero value.
func (v votes[T]) agreed() (choice T) {
	if len(v) == 1 {
		for choice = range v {
			break
		}
	}
	return choice
}
