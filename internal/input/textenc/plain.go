package textenc

import (
	"strings"
	"unicode"
)

// Plain returns text without what steers a terminal or turns the direction of
// writing. Line breaks and tabs stay, and other control codes that part words become spaces.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
		case unicode.IsControl(r) && unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r), r >= 0x202a && r <= 0x202e, r >= 0x2066 && r <= 0x2069:
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
