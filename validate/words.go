package validate

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/internal/input/spelling"
)

// word is a word or number in its standard spelling.
type word struct {
	text string
	// opens tells that a comma, a line break or the like stands before it.
	opens bool
	// gap is what stands between it and the word before.
	gap string
}

var (
	wordPattern = regexp.MustCompile(`\d+(?:[.,-]\d+)+[\pL\d]*|[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]|` +
		`[^\P{L}\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}]+(?:\+\+|#)?|\d+\pL*|[&€$£%]`)
	spacedRange = regexp.MustCompile(`(\d)\p{Zs}*[\p{Pd}]\p{Zs}*(\d)`)
	// beforePostcode is a dash that parts two lines of an address.
	beforePostcode = regexp.MustCompile(`\p{Zs}\p{Pd}\p{Zs}(\d{5}\p{Zs}\pL)`)
	// inflected finds the endings that the name of a German institution takes in a sentence.
	inflected = regexp.MustCompile(`^(.{3,}(?:isch|lich)|deutsch|frei|angewandt|.*national|regional|zentral)e[nmrs]?$|` +
		`^(.*(?:zentrum|ministerium|klinikum|museum|verein|verband|amt|lehrstuhl|fachbereich))e?s$|^(.*institut)s$`)
	umlauts = strings.NewReplacer("ä", "ae", "ö", "oe", "ü", "ue", "ß", "ss", "ø", "o", "ł", "l")

	// standardWords holds one spelling for words that have several.
	standardWords = map[string]string{
		"und": "&", "and": "&", "street": "st", "sankt": "st", "saint": "st", "road": "rd", "avenue": "ave",
		"boulevard": "blvd", "lane": "ln", "square": "sq", "suite": "ste", "nummer": "nr", "professor": "prof",
		"professorin": "prof", "doktor": "dr", "doctor": "dr", "drive": "dr", "limited": "ltd", "incorporated": "inc",
		"corporation": "corp", "euro": "€", "eur": "€", "usd": "$", "gbp": "£", "prozent": "%", "percent": "%",
		"germany": "deutschland", "austria": "oesterreich", "switzerland": "schweiz", "munich": "muenchen",
		"cologne": "koeln", "nuremberg": "nuernberg", "hanover": "hannover", "vienna": "wien", "zurich": "zuerich",
	}
	titles = []string{"prof", "dr", "ing", "med", "rer", "nat", "phil", "habil", "dipl"}
)

func wordsOf(text string) (words []word) {
	text = umlauts.Replace(strings.ToLower(norm.NFKC.String(text)))
	text = strings.Map(func(r rune) rune {
		if 0x300 <= r && r <= 0x36f || isInvisible(r) {
			return -1
		}
		return r
	}, norm.NFD.String(text))
	text = spacedRange.ReplaceAllString(beforePostcode.ReplaceAllString(text, ", $1"), "$1-$2")
	end := 0
	for _, m := range wordPattern.FindAllStringIndex(text, -1) {
		w := word{text[m[0]:m[1]], end == 0 || strings.ContainsAny(text[end:m[0]], ",;:|\n()•·"), text[end:m[0]]}
		if standard, ok := standardWords[w.text]; ok {
			w.text = standard
		} else if stem, ok := strings.CutSuffix(w.text, "strasse"); ok {
			w.text = stem + "str"
		} else if stem, ok := strings.CutSuffix(w.text, "platz"); ok {
			w.text = stem + "pl"
		} else if m := inflected.FindStringSubmatch(w.text); m != nil {
			w.text = m[1] + m[2] + m[3] + "e"[:min(len(m[1]), 1)]
		}
		if m[0] > 0 && isSign(text, m[0]-1) {
			w.text = "-" + w.text
		}
		if n := len(words); n > 0 && m[0] == end && unicode.IsDigit(rune(w.text[0])) && len(words[n-1].text) < 3 && isAlnum(rune(text[end-1])) {
			words[n-1].text += w.text // B12 is one word, unlike Hauptstraße12.
		} else {
			words = append(words, w)
		}
		end = m[1]
	}
	return words
}

// match returns the end of the words from start that spell want, or -1. Words
// may be joined or split differently; numbers may not.
func match(words []word, start int, want []word) int {
	var got, wanted string
	i, j := start, 0
	for {
		n := min(len(got), len(wanted))
		if got[:n] != wanted[:n] {
			return -1
		}
		splitsNumber := n > 0 && unicode.IsDigit(rune(got[n-1]))
		got, wanted = got[n:], wanted[n:]
		switch rest := got + wanted; {
		case splitsNumber && rest != "" && unicode.IsDigit(rune(rest[0])):
			return -1
		case rest == "" && j == len(want):
			return i
		case wanted == "" && j < len(want):
			wanted = want[j].text
			j++
		case got == "" && i < len(words):
			got = words[i].text
			i++
		default:
			return -1
		}
	}
}

// goesOn reports whether the words from start to end, which spell want, are only
// a piece of a name, a house number or an amount.
func goesOn(words []word, start, end int, want []word) bool {
	var next word
	if end < len(words) {
		next = words[end]
	}
	if isNumeric(want[len(want)-1]) && next.text != "" {
		last := end+1 == len(words) || words[end+1].opens
		letter := len(next.text) == 1 && next.text >= "a" && next.text <= "h" && next.gap == " " && last
		return len(want) > 1 && (letter || next.gap == "/" && isNumeric(next)) || len(scales[next.text]) == 1 && !next.opens
	}
	if len(want) < 2 || slices.ContainsFunc(want, isNumeric) {
		return false
	}
	// In "Anna Roth, Jan Lang" there is no "Roth Jan".
	straddles := end-start == 2 && !want[1].opens && strings.Contains(words[start+1].gap, ",") && !words[start].opens && next.gap == " "
	return straddles || next.gap == "-" || start > 0 && words[start].gap == "-"
}

func isNumeric(w word) bool { return w.text[0] >= '0' && w.text[0] <= '9' }

// find returns the end of the first match of want at or after from, or -1.
func find(words []word, from int, want []word) int {
	for start := from; start < len(words); start++ {
		if end := match(words, start, want); end >= 0 && !goesOn(words, start, end, want) {
			return end
		}
	}
	return -1
}

// hasWords reports whether quote holds the words of value.
func hasWords(quote, value string) bool {
	words, want := wordsOf(quote), wordsOf(value)
	if len(want) == 0 {
		return value != "" && strings.Contains(quote, value)
	}
	if find(words, 0, want) >= 0 {
		return true
	}
	if strings.ContainsFunc(value, unicode.IsDigit) {
		return hasAddress(words, want)
	}
	return hasName(words, want)
}

// hasAddress finds the lines of an address in order, with others between them.
func hasAddress(words, want []word) bool {
	from := 0
	for len(want) > 0 && from >= 0 {
		n := 1
		for n < len(want) && !want[n].opens {
			n++
		}
		end := find(words, from, want[:n])
		for i := from; from > 0 && i+1 < end-n; i++ {
			if len(words[i].text) == 5 && spelling.Digits(words[i].text) && !words[i+1].opens {
				return false // A postcode and its town end an address; this line is of the next.
			}
		}
		from, want = end, want[n:]
	}
	return from >= 0
}

// hasName finds a name with fewer titles, or with the family name first.
func hasName(words, want []word) bool {
	isTitle := func(w word) bool { return slices.Contains(titles, w.text) }
	for _, w := range want {
		if isTitle(w) && find(words, 0, []word{w}) < 0 {
			return false
		}
	}
	words, want = withoutTitles(words, isTitle), withoutTitles(want, isTitle)
	if len(want) < 2 || len(want) > 5 {
		return false
	}
	if find(words, 0, want) >= 0 {
		return true
	}
	for cut := 1; cut < len(want); cut++ {
		turned := slices.Concat(want[cut:], want[:cut])
		if want[cut].opens && find(words, 0, turned) >= 0 {
			return true
		}
		// "Müller, Anna" must stand by itself, unlike "Jan Müller, Anna Roth".
		for start, w := range words {
			end := match(words, start, turned)
			if w.opens && end == start+len(want) && words[end-cut].opens && (end == len(words) || words[end].opens) {
				return true
			}
		}
	}
	return false
}

func withoutTitles(words []word, isTitle func(word) bool) (kept []word) {
	opens := false
	for _, w := range words {
		if opens = opens || w.opens; !isTitle(w) {
			kept, opens = append(kept, word{w.text, opens, w.gap}), false
		}
	}
	return kept
}
