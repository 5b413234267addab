package match

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// conflict names a difference that forbids a link, however well the other words fit, or returns "".
func (c *candidate) conflict(f *fit) string {
	// What follows the name may still belong to it, also behind its city or a comma.
	end, follows := f.to, false
	for ; end < len(c.tokens) && !follows; end++ {
		t := &c.tokens[end]
		if t.class&(label|filler) == label && !c.named[end] && !isPostcode(t.text) {
			// Behind a comma, digits are those of a street or a district.
			spelled := numeral(t.raw) != "" && !hasDigit(t.raw)
			follows = spelled || t.class&bracketed != 0 || t.segment == c.tokens[f.to-1].segment
		} else if !c.explained(end) {
			break
		}
	}
	adds := slices.ContainsFunc(f.added, func(w word) bool { return w.class&label != 0 && !isPostcode(w.text) })
	if follows || adds || f.lacked.has(label) || f.lacksInitial && f.addsInitial {
		return "a number or letter differs"
	}
	form := legalForm(c.tokens[c.segments[f.first].from:max(end, c.segments[f.last].to)])
	if form != "" && len(c.entry.forms) > 0 && !slices.Contains(c.entry.forms, form) {
		return "the legal form differs"
	}
	return ""
}

// legalForm returns the legal forms among tokens as one text, so that a GmbH & Co. KG is no GmbH.
func legalForm(tokens []token) string {
	var forms []string
	for _, t := range tokens {
		if t.class&legal != 0 && (forms == nil || t.class&bracketed == 0) && !slices.Contains(forms, t.text) {
			forms = append(forms, t.text)
		}
	}
	return strings.Join(forms, " ")
}

var (
	roman   = regexp.MustCompile(`^(x{0,3})(ix|iv|v?i{0,3})$`)
	ordinal = regexp.MustCompile(`^0*(\d+)(?:st|nd|rd|th|e|er|eme)?$`)
)

// numeral returns a folded Roman numeral or ordinal in plain digits, or else "".
func numeral(w string) string {
	if hasDigit(w) {
		if m := ordinal.FindStringSubmatch(w); m != nil && !isPostcode(w) {
			return m[1]
		}
	} else if w != "" && strings.Trim(w, "ivx") == "" {
		if m := roman.FindStringSubmatch(w); m != nil {
			ones := []string{"", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"}
			return strconv.Itoa(10*len(m[1]) + slices.Index(ones, m[2]))
		}
	}
	return ""
}

func notDigit(r rune) bool { return !unicode.IsDigit(r) }

// isPostcode reports whether w is a number long enough for a postcode.
func isPostcode(w string) bool { return len(w) >= 4 && !strings.ContainsFunc(w, notDigit) }

// sameDigits tells "1/2" from "12", which have the same key.
func sameDigits(a, b string) bool {
	return slices.Equal(strings.FieldsFunc(fold(a), notDigit), strings.FieldsFunc(fold(b), notDigit))
}

var blanks, blankParts = set(list("blanks")), set(list("blank parts"))

// isPlaceholder reports whether text stands for a missing name, as "n/a" does.
func isPlaceholder(text string) bool {
	words := Words(text)
	if blanks[strings.Join(words, "")] {
		return true
	}
	return slices.ContainsFunc(words, func(w string) bool { return blanks[w] }) &&
		!slices.ContainsFunc(words, func(w string) bool { return !blanks[w] && !blankParts[w] })
}
