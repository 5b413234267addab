package match

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// letters spells out the Latin letters that have no Unicode decomposition.
var letters = map[rune]string{
	'ß': "ss", 'æ': "ae", 'œ': "oe", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'þ': "th", 'ı': "i", 'ħ': "h", 'ə': "a",
}

// fold lowers s and drops its accents. "ü", "ue" and "u" all become "u".
func fold(s string) string {
	if strings.ContainsFunc(s, func(r rune) bool { return r >= utf8.RuneSelf }) {
		s = norm.NFKD.String(s)
	}
	var b strings.Builder
	b.Grow(len(s))
	var last rune
	for _, r := range s {
		r = unicode.ToLower(r)
		switch {
		case r < utf8.RuneSelf:
			if r != 'e' || last != 'a' && last != 'o' && last != 'u' {
				b.WriteByte(byte(r))
			}
		case r >= 0x300 && r <= 0x36f || unicode.Is(unicode.Cf, r):
			continue
		case letters[r] != "":
			b.WriteString(fold(letters[r]))
		default:
			b.WriteRune(r)
		}
		last = r
	}
	return b.String()
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

// Words returns the words of s, without case, accents and punctuation.
func Words(s string) []string {
	return strings.FieldsFunc(fold(s), func(r rune) bool { return !inWord(r) })
}

// Key returns s without case, accents, spaces and punctuation.
func Key(s string) string { return strings.Join(Words(s), "") }

// Spelling is like [Key], but keeps the signs that tell C, C++ and C# apart. It
// is the identity of a confirmed or rejected spelling, whatever its type.
func Spelling(s string) string {
	return strings.Map(func(r rune) rune {
		if inWord(r) || r == '+' || r == '#' || r == '*' {
			return r
		}
		return -1
	}, fold(s))
}

// stem drops the endings of inflection: "Freien", "Karlsruher", "Sciences".
func stem(w string) string {
	for _, end := range [...]string{"ern", "ers", "ens", "en", "er", "es", "em", "e", "s"} {
		if len(w) >= len(end)+4 && strings.HasSuffix(w, end) {
			return w[:len(w)-len(end)]
		}
	}
	return w
}

// oneEdit reports whether a and b differ by one letter, or by two swapped ones.
func oneEdit(a, b string) bool {
	if len(a) > len(b) {
		a, b = b, a
	}
	if len(b)-len(a) > 1 || a == b {
		return false
	}
	i := 0
	for i < len(a) && a[i] == b[i] {
		i++
	}
	if len(a) < len(b) {
		return a[i:] == b[i+1:]
	}
	return a[i+1:] == b[i+1:] || a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
}

// trigrams returns the letter triples of a word, with its start and end marked.
func trigrams(w string) []uint32 {
	grams := make([]uint32, 0, len(w))
	g := uint32(0)
	for i := range len(w) + 1 {
		if g = g << 8 & 0xffffff; i < len(w) {
			g |= uint32(w[i])
		}
		if i > 0 {
			grams = append(grams, g)
		}
	}
	return grams
}

// dice returns the share of letter triples that a and b have in common.
func dice(a, b string) float64 {
	if a == "" || b == "" {
		return 0
	}
	left := map[uint32]int{}
	for _, g := range trigrams(a) {
		left[g]++
	}
	shared := 0
	for _, g := range trigrams(b) {
		if left[g] > 0 {
			left[g]--
			shared++
		}
	}
	return 2 * float64(shared) / float64(len(a)+len(b))
}

func hasDigit(s string) bool { return strings.ContainsFunc(s, unicode.IsDigit) }

// set returns the folded words of a list as a set.
func set(list string) map[string]bool {
	words := map[string]bool{}
	for w := range strings.FieldsSeq(list) {
		words[fold(w)] = true
	}
	return words
}

// isAcronym reports whether s is one short word written mostly in capitals.
func isAcronym(s string) bool {
	upper, lower := 0, 0
	for _, r := range s {
		switch {
		case unicode.IsUpper(r):
			upper++
		case unicode.IsLower(r):
			lower++
		case unicode.IsSpace(r):
			return false
		}
	}
	return upper >= 2 && upper >= lower && upper+lower <= 10
}
