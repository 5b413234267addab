package extract

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// These bounds keep the work for one value the same in a document of any size.
const (
	maxSpots      = 8    // places of a value that are looked at
	maxValueWords = 20   // words of a value that are noted
	labelReach    = 80   // bytes before a mention in which its label may stand
	rivalReach    = 2000 // bytes on either side of a mention in which rivals count
)

// wordsOf returns the words of a text in lower case. Each run of digits is the word "0".
func wordsOf(text string) []string {
	var words []string
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool {
		return !unicode.In(r, unicode.L, unicode.M, unicode.N)
	}) {
		if strings.ContainsFunc(word, unicode.IsDigit) {
			word = "0"
		}
		words = append(words, word)
	}
	return slices.Compact(words)
}

func firstWords(text string, n int) []string {
	words := wordsOf(text[:min(len(text), n*30)])
	return words[:min(len(words), n)]
}

// lead returns the text before a mention: its own line's, or the line above if it starts one.
func lead(s spot) string {
	text := s.meta + " " + s.text[max(s.at.Start-labelReach, 0):s.at.Start]
	text = strings.TrimRightFunc(text, func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) })
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}

func wordsBefore(s spot) []string {
	words := wordsOf(lead(s))
	return words[max(len(words)-4, 0):]
}

func wordsAfter(s spot) []string { return firstWords(s.text[s.at.End:], 2) }

var innerCapital = regexp.MustCompile(`(\p{Ll})(\p{Lu})`)

// labelWords returns the words that may label a value: those of its key, and the long ones of its description.
func labelWords(s *slot, t traits, path string) []string {
	key := strings.TrimRight(path, "/0123456789")
	words := wordsOf(innerCapital.ReplaceAllString(key[strings.LastIndexByte(key, '/')+1:], "$1 $2"))
	var told string
	if t.field == s.Field || t.field != nil && t.field.Name == s.Name {
		told = s.description
	}
	if t.field != nil {
		told += " " + t.field.Extract
	}
	const shortest = 5 // Shorter words are mostly those that every sentence has.
	return append(words, slices.DeleteFunc(wordsOf(told), func(word string) bool { return len(word) < shortest })...)
}

// nearness is 1 if a label stands right before a mention, less if words stand between, and else 0.
func nearness(s spot, labels []string) float64 {
	words := wordsOf(lead(s))
	for i, word := range slices.Backward(words) {
		// A German label is often a part of a compound: "Gesamtbetrag".
		if slices.ContainsFunc(labels, func(label string) bool {
			return word == label || len(label) > 4 && strings.Contains(word, label)
		}) {
			return 1 / (1 + float64(len(words)-1-i)/4)
		}
	}
	return 0
}

// rivalsOf counts the other values of a mention's kind around it.
func rivalsOf(own spot) int {
	values := map[string]bool{}
	for _, m := range own.read().Between(own.at.Start-rivalReach, own.at.End+rivalReach) {
		if m.Kind == own.at.Kind {
			values[m.Value] = true
		}
	}
	return max(len(values)-1, 0)
}
