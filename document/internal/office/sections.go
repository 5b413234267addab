package office

import (
	"regexp"
	"strings"
)

// formatToken matches one element of a number format: quoted text, an escape, padding, a bracket or a character.
var formatToken = regexp.MustCompile(`(?s)"[^"]*"|[\\_*].|\[[^\]]*\]|.`)

// sections returns the elements of a format's sections, which are for positive numbers, negative ones, zero and text.
func sections(code string) [][]string {
	all := [][]string{nil}
	for _, token := range formatToken.FindAllString(code, -1) {
		if token == ";" {
			all = append(all, nil)
		} else {
			all[len(all)-1] = append(all[len(all)-1], token)
		}
	}
	return all
}

// literal returns what a section shows, with text in the place of "@". It fails if the section shows a number.
func literal(section []string, text string) (shown string, ok bool) {
	var b strings.Builder
	for _, token := range section {
		switch {
		case token == "@":
			b.WriteString(text)
		case token[0] == '"':
			b.WriteString(strings.Trim(token, `"`))
		case token[0] == '\\':
			b.WriteString(token[1:])
		case strings.HasPrefix(token, "[$"):
			currency, _, _ := strings.Cut(token[2:len(token)-1], "-")
			b.WriteString(currency)
		case strings.Contains("_?", token[:1]):
			b.WriteString(" ")
		case strings.Contains("0dmyhsg", strings.ToLower(token)):
			return "", false
		case !strings.Contains("*[#,", token[:1]):
			b.WriteString(token)
		}
	}
	return strings.TrimSpace(b.String()), true
}

// forZero returns the style of a zero, which Excelize would take for a positive number. If that is
// no more than fixed text, such as a dash, it returns the text.
func (s style) forZero() (zero style, text string, fixed bool) {
	all := sections(s.code)
	if len(all) < 3 || strings.Contains(s.code, "[<") || strings.Contains(s.code, "[>") ||
		strings.Contains(s.code, "[=") || strings.Contains(strings.Join(all[2], ""), "@") {
		return s, "", false
	}
	text, fixed = literal(all[2], "")
	return style{code: strings.Join(all[2], "")}, text, fixed
}

// text returns words as a cell of that style shows them.
func (s style) text(words string) string {
	if strings.Count(s.code, "@") != 1 { // More would let a small file multiply its text.
		return words
	}
	all := sections(s.code)
	if shown, ok := literal(all[len(all)-1], words); ok && strings.Contains(shown, words) {
		return shown
	}
	return words
}
