package mention

import (
	"regexp"
	"strings"
)

var (
	// ibanLengths gives the characters of an IBAN by its country.
	ibanLengths = tableOf(map[int]string{
		15: "no", 16: "be", 18: "dk fi fo gl nl", 19: "mk si", 20: "at ba ee kz lt lu xk", 21: "ch hr li lv",
		22: "bg bh de gb ge ie me rs", 23: "ae gi il", 24: "ad cz es md pk ro sa se sk tn", 25: "pt", 26: "is tr",
		27: "fr gr it mc sm", 28: "al az cy hu lb pl", 29: "br eg qa ua", 30: "jo kw", 31: "mt",
	})
	vatID = regexp.MustCompile(`^(?:(?:de|ee|el|pt|gb|che)\d{9}|atu\d{8}|(?:dk|fi|hu|lu|mt|si)\d{8}|` +
		`(?:be|pl|sk)\d{10}|(?:it|hr|lv|fr)\d{11}|se\d{12}|nl\d{9}b\d\d)$`)
	// codeLabels stand before a number that names something, and whose groups so belong together.
	codeLabels = setOf(`nr no nummer number id idnr konto kto account acct blz iban isbn ean gtin ref reference
		referenz code aktenzeichen az karte card siret siren abn`)
	// leadIns may touch a number without making a code of it.
	leadIns = setOf("nr no tel fax ca lot pos art abs vol qty x")
)

// readAccount reads what is printed in groups: an IBAN, a VAT number, a card's number, a labelled number.
func (t *Text) readAccount(i int) int {
	k, end := t.at(i), 0
	switch {
	case k.class == letters && len(k.text) <= 3 && t.at(i+1).class == digits && t.startsRun(i):
		if end = t.ibanEnd(i); end == 0 {
			end = t.vatEnd(i)
		}
	case k.class == letters && k.is("che", "de", "at", "atu") && t.startsRun(i):
		end = t.vatEnd(i)
	case k.class == digits && t.startsRun(i):
		end = t.groupsEnd(i)
	}
	if end == 0 {
		return 0
	}
	return t.add(certain(Identifier, t.compact(i, end)), i, end)
}

// compact returns the letters and digits of some tokens, in upper case.
func (t *Text) compact(from, to int) string {
	var out strings.Builder
	for i := from; i < to; i++ {
		if t.at(i).alnum() {
			out.WriteString(strings.ToUpper(t.at(i).text))
		}
	}
	return out.String()
}

// ibanEnd reads as many characters as the country's IBANs have, also over a line's end.
func (t *Text) ibanEnd(i int) int {
	want := ibanLengths[t.at(i).text]
	if want == 0 || !t.at(i+1).near() || t.at(i+1).gap != touching && !t.at(i).upper() {
		return 0
	}
	size, end, lineEnd := 2, i+1, 0
	for size < want {
		if t.at(end).tight("-") && t.at(end+1).alnum() {
			end++
		}
		k := t.at(end)
		if k.gap > newLine || k.class != digits && !k.glued() && (!k.upper() || len(k.text) > 4) {
			break
		}
		if k.gap >= wide && lineEnd == 0 {
			lineEnd = end
		}
		size, end = size+len(k.text), end+1
	}
	if size != want && lineEnd > 0 {
		end = lineEnd
	}
	for t.at(end).glued() {
		end++
	}
	for size != want && !t.at(end-1).glued() && t.at(end-1).class != digits && end > i+1 {
		end-- // A word after a short one, such as BIC.
	}
	if len(t.compact(i, end)) < 15 {
		return 0
	}
	return end
}

func (t *Text) vatEnd(i int) int {
	text := t.at(i).text
	for end := i + 1; len(text) < 14 && t.at(end).near() && t.at(i).upper(); end++ {
		switch k := t.at(end); {
		case k.alnum():
			text += k.text
		case !k.tight("-", ".") || !t.at(end+1).tightDigits():
			return 0
		}
		if vatID.MatchString(text) && t.runEnd(end) == end+1 {
			return end + 1
		}
	}
	return 0
}

// groupsEnd reads groups of digits with single spaces, if a label or their number shows that they are one.
func (t *Text) groupsEnd(i int) int {
	const maxGroups = 10
	end, fours := i, 0
	for end < i+maxGroups && t.at(end).class == digits && (end == i || t.at(end).near()) && t.runEnd(end) == end+1 &&
		(!t.at(end+1).tight(",", ":") || !t.at(end+2).tightDigits()) {
		if len(t.at(end).text) == 4 && !isYear(t.at(end).text) {
			fours++
		}
		end++
	}
	label := t.label(i)
	named := codeLabels[label] || strings.HasSuffix(label, "nummer") || strings.HasSuffix(label, "nr")
	if end-i >= 2 && len(t.join(i, end)) >= 7 && (named && !t.phoneLabel(i) || fours >= 4 && end-i <= 5) {
		return end
	}
	return 0
}

// label returns the word before a token on its line, across a dot, a colon or the border of a cell.
func (t *Text) label(i int) string {
	for j := i - 1; j >= i-4 && t.at(j+1).gap < newLine; j-- {
		if !t.at(j).is(".", ":", "#", "|") {
			return t.at(j).text
		}
	}
	return ""
}

// runEnd returns the end of the words and digits that touch each other, or one mark between them.
func (t *Text) runEnd(i int) int {
	const maxRun = 100
	end := i + 1
	for end < i+maxRun {
		switch k := t.at(end); {
		case k.glued() && !isKatakana([]rune(k.text)[0]):
			end++
		case k.tight("-", "/", ".", "_") && t.at(end+1).glued():
			end += 2
		case k.tight("-", "/") && t.at(end+1).gap == newLine && t.at(end+1).class == digits && t.at(i).upper():
			end += 2 // A code that is broken at a line's end.
		default:
			return end
		}
	}
	return end
}

// readCode reads a run of letters and digits that starts with a letter: RE-2031-00417, B12.
func (t *Text) readCode(i int) int {
	k := t.at(i)
	if k.class != letters || !t.startsRun(i) {
		return 0
	}
	end, first := t.runEnd(i), i
	for first < end && t.at(first).class != digits {
		first++
	}
	if first == end {
		return 0
	}
	word, next := t.at(first-1), t.at(end)
	if word.class == mark {
		word = t.at(first - 2)
	}
	_, isMoney := t.moneyAt(i)
	_, numeralEnd := t.numeralAt(first)
	switch size := len(t.at(first).text); {
	case isMoney && first <= i+2 && numeralEnd >= end && (!t.at(first-1).is("-") || numeralEnd > first+1):
	case isMoney && first == i+1 && t.scaleAt(numeralEnd, true).end == end:
	case leadIns[word.text] && !t.at(first-1).is("-", "/", "_") && (first <= i+2 || !word.is("x")):
	case len(word.text) > 3 && !word.upper() && !t.at(first-1).is("-", "/", "_"): // A space is missing.
	case first == i+2 && end == i+3 && k.is("d", "a", "ch", "de", "at", "f", "l") && (size == 4 || size == 5) &&
		next.near() && next.capital(): // A postcode after its country.
	default:
		return t.addCode(i, end)
	}
	return 0
}

func (t *Text) addCode(from, to int) int {
	return t.add(certain(Identifier, t.compact(from, to)), from, to)
}
