package textenc

import (
	"strings"
	"unicode"
)

// Steers reports whether r steers a terminal or turns the direction of writing: a
// control code other than a line feed or a tab, or a direction override.
func Steers(r rune) bool {
	return unicode.IsControl(r) && r != '\n' && r != '\t' || r >= 0x202a && r <= 0x202e || r >= 0x2066 && r <= 0x2069
}

// Plain returns text without what [Steers]. Such codes that part words become spaces.
func Plain(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case !Steers(r):
			return r
		case unicode.IsSpace(r):
			return ' '
		}
		return -1
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}
