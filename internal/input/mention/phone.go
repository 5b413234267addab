package mention

import (
	"regexp"
	"slices"
	"strings"
)

const (
	minPhoneDigits = 7
	maxPhoneDigits = 15
)

var (
	phoneLabels = setOf(`tel telefon telephone phone fon fax telefax mobil mobile handy call hotline tél téléphone
		teléfono telefono telefoon telefonnummer rufnummer faxnummer whatsapp`)
	// northAmerican is a number of the United States or Canada, which has a fixed length.
	northAmerican = regexp.MustCompile(`^(?:\+?1[-. ]?)?(?:\([2-9]\d\d\) ?|[2-9]\d\d[-.])\d{3}[-. ]\d{4}$|` +
		`^\+1[-. ]?\d{3}[-. ]?\d{3}[-. ]?\d{4}$`)
	// countryCode follows the length of calling codes, none of which starts another.
	countryCode = regexp.MustCompile(`^\+(1|7|2[07]|3[0-469]|4[013-9]|5[1-8]|6[0-6]|8[1246]|9[0-58]|` +
		`(2[1-69]|3[578]|42|5[09]|6[7-9]|8[58]|9[679])\d)`)
)

func (t *Text) phoneLabel(i int) bool {
	label := t.label(i)
	if codeLabels[label] { // As in "Tel.-Nr." and "phone number".
		for j := i - 2; j >= i-7 && t.at(j+1).gap < newLine && t.at(j).class != digits; j-- {
			if phoneLabels[t.at(j).text] {
				return true
			}
		}
	}
	return phoneLabels[label]
}

func (t *Text) readPhone(i int) int {
	first := i
	for first < i+3 && t.at(first).is("+", "(") && t.at(first+1).near() {
		first++
	}
	k := t.at(first)
	if k.class != digits || first == i && !t.startsRun(i) && !phoneLabels[t.label(i)] {
		return 0
	}
	end, american := t.phoneEnd(i, first)
	if end == 0 {
		return 0
	}
	number := t.dialled(i, end)
	grouped := t.at(first+1).tight(".") && (k.text == "0" || first > i && len(t.at(first+2).text) == 3 && !american)
	dialable := american || number[0] == '+' || number[0] == '0' || t.phoneLabel(i)
	if size := len(strings.TrimPrefix(number, "+")); size < minPhoneDigits || grouped || !dialable ||
		t.runEnd(end-1) > end && !t.at(end).is("x", "/") {
		return 0
	}
	if t.at(i).is("(") && !strings.Contains(t.join(i, end), ")") {
		return 0 // The bracket is the sentence's.
	}
	if american {
		number = "+1" + number[len(number)-10:]
	}
	return t.add(certain(Phone, number), i, end)
}

// phoneEnd returns the end of the groups of digits that make one number, or 0.
func (t *Text) phoneEnd(start, i int) (end int, american bool) {
	for size := 0; t.at(i).class == digits && size+len(t.at(i).text) <= maxPhoneDigits+3; {
		if t.at(i+1).tight(",") && t.at(i+2).tightDigits() && len(t.at(i+2).text) <= 2 {
			break // An amount.
		}
		size, end = size+len(t.at(i).text), i+1
		if (size == 10 || size == 11) && northAmerican.MatchString(t.spelled(start, end)) && t.runEnd(i) == end {
			return end, true
		}
		between := ""
		for i = end; len(between) < 4 && t.at(i).near() &&
			t.at(i).is("-", "/", ".", "(", ")", "[", "]", "·", "|"); i++ {
			if t.at(i).is("|") && t.lines[t.at(i).line].table {
				return end, false
			}
			between += t.at(i).text
		}
		date := t.at(i).gap != touching && t.startsDate(i) && isYear(t.at(i+4).text)
		if !t.at(i).near() || date || size >= minPhoneDigits && t.followsPhone(end, i, size, between) {
			break
		}
	}
	return end, false
}

// followsPhone reports whether the digits at i are something else than a further group of the number before.
func (t *Text) followsPhone(end, i, size int, between string) bool {
	k, next := t.at(i), t.at(i+1)
	if k.class != digits || k.gap == touching && t.at(end).gap == touching {
		return between == "/" && size >= 9 && len(k.text) >= minPhoneDigits
	}
	ahead := 0
	for j := i; j < i+10 && (j == i || t.at(j).near()) &&
		(t.at(j).class == digits || t.at(j).is("-", "/", ".", ")")); j++ {
		if t.at(j).class == digits {
			ahead += len(t.at(j).text)
		}
	}
	_, isTime := t.timesAt(i)
	switch {
	case ahead >= minPhoneDigits && (k.text[0] == '0' && size >= 8 || size >= 9), isTime > 0:
		return true
	case size < 9:
		return false
	}
	return strings.ContainsAny(between, "(|·.") || between == "/-" || next.tight("/", ":") ||
		len(k.text) == 5 && next.near() && next.capital() && !phoneLabels[next.text] ||
		next.near() && next.is("h", "hours", "hrs", "stunden", "std", "days", "tage", "cent", "ct")
}

// spelled returns some tokens with single spaces where they have any.
func (t *Text) spelled(from, to int) string {
	var out strings.Builder
	for i := from; i < to; i++ {
		if i > from && t.at(i).gap != touching {
			out.WriteByte(' ')
		}
		out.WriteString(t.at(i).text)
	}
	return out.String()
}

// dialled returns a phone number's digits, after a + if it is international.
func (t *Text) dialled(from, to int) string {
	number := ""
	for i := from; i < to; i++ {
		switch k := t.at(i); {
		case k.is("+"):
			number = "+"
		case k.class != digits:
		case len(number) > 1 && len(number) <= 5 && t.at(i-1).is("(", "[") && (number[0] == '+' || number[:2] == "00"):
			number += strings.TrimPrefix(k.text, "0") // The 0 that is dialled at home only.
		default:
			number += k.text
		}
	}
	if rest, ok := strings.CutPrefix(number, "00"); ok {
		number = "+" + rest
	}
	if len(number) > 4 && slices.Contains([]string{"+490", "+430", "+410", "+440"}, number[:4]) {
		return number[:3] + number[4:] // No number there starts with 0.
	}
	return number
}

// national returns a number without its country's code, or the 0 that stands for it.
func national(number string) string {
	return strings.TrimPrefix(number[len(countryCode.FindString(number)):], "0")
}

// samePhone reports whether two numbers are one, of which one may lack its country.
func samePhone(a, b string) bool {
	return a == b || (a[0] == '+') != (b[0] == '+') && national(a) == national(b)
}
