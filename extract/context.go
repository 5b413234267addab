package extract

import (
	"math/big"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/mention"
)

// These bounds keep the work for one value the same in a document of any size.
const (
	maxSpots      = 8    // places of a value that are looked at
	maxValueWords = 20   // words of a value that are noted
	labelReach    = 80   // bytes before a mention in which its label may stand
	rivalReach    = 2000 // bytes on either side of a mention in which rivals count
	maxRivals     = 60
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

// wholeness is 1 if a mention fills its lines or cell, and a half if it only starts or ends there.
func wholeness(s spot) float64 {
	const filler = " \t*_#>-.,;"
	before, after := strings.TrimRight(s.text[:s.at.Start], filler), strings.TrimLeft(s.text[s.at.End:], filler)
	starts := before == "" || strings.ContainsRune("\r\n|:", rune(before[len(before)-1]))
	ends := after == "" || strings.ContainsRune("\r\n|", rune(after[0]))
	return (flag(starts) + flag(ends)) / 2
}

// ofRivals adds how a mention compares with the others of its kind around it.
func (s signals) ofRivals(own spot, labels []string) {
	var self string
	var rivals []mention.Mention
	for _, m := range own.read().Between(own.at.Start-rivalReach, own.at.End+rivalReach) {
		if m.Kind == own.at.Kind && m.Start < own.at.End && own.at.Start < m.End {
			self = m.Value
		} else if m.Kind == own.at.Kind {
			rivals = append(rivals, m)
		}
	}
	distance := func(m mention.Mention) int { return max(m.Start-own.at.Start, own.at.Start-m.Start) }
	slices.SortStableFunc(rivals, func(a, b mention.Mention) int { return distance(a) - distance(b) })
	values := map[string]bool{}
	s[certify.RivalLabel] = 0
	for _, m := range rivals[:min(len(rivals), maxRivals)] {
		if m.Value != self {
			values[m.Value] = true
			at := spot{view: own.view, at: mention.Place{Start: m.Start, End: m.End}}
			s[certify.RivalLabel] = max(s[certify.RivalLabel], nearness(at, labels))
		}
	}
	s[certify.Rivals] = float64(len(values))
	if own.at.Kind == mention.Number {
		s.ofSums(self, values)
	}
}

// ofSums adds whether a number is the sum of two others, or their difference.
func (s signals) ofSums(self string, others map[string]bool) {
	hundredths := func(text string) (int64, bool) {
		x, ok := new(big.Rat).SetString(text)
		if !ok || !x.Abs(x.Mul(x, big.NewRat(100, 1))).IsInt() || x.Num().BitLen() > 60 {
			return 0, false
		}
		return x.Num().Int64(), x.Sign() != 0
	}
	own, ok := hundredths(self)
	if !ok {
		return
	}
	amounts := map[int64]bool{}
	for text := range others {
		if x, ok := hundredths(text); ok && x != own {
			amounts[x] = true
		}
	}
	s[certify.Sum], s[certify.Difference] = 0, 0
	for x := range amounts {
		if amounts[own-x] && own != 2*x {
			s[certify.Sum] = 1
		}
		if amounts[own+x] {
			s[certify.Difference] = 1
		}
	}
}
