package htmlmd

import (
	"math/bits"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
	"unicode"
)

// spoken returns text as lower-case words between single spaces. A question mark is a word.
func spoken(text string) string {
	text = strings.ReplaceAll(strings.ReplaceAll(strings.ToLower(text), "’", "'"), "?", " ? ")
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool {
		return !unicode.IsLetter(r) && !isDigit(r) && r != '\'' && r != '?'
	}), " ")
}

// pattern finds phrases in text that [spoken] has made. Such expressions are slow to
// compile and to run, so each waits for a text that has the words which it needs.
type pattern struct {
	phrases []phrase
	index   func() *phraseIndex
}

type phrase struct {
	needs func() literals
	whole func() *regexp.Regexp
}

// phraseIndex has a bit for each phrase of a pattern, which so has at most 64.
type phraseIndex struct {
	// byHash has the phrases that a text can match if it has three bytes with that [hashAt],
	// and always those that need no such bytes.
	byHash [1024]uint64
	always uint64
}

func hashAt(s string, i int) uint32 {
	return (uint32(s[i]) | uint32(s[i+1])<<8 | uint32(s[i+2])<<16) * 2654435761 >> 22
}

func indexOf(phrases []phrase) *phraseIndex {
	var index phraseIndex
	for i, p := range phrases {
		keys := p.needs().keys()
		if keys == nil {
			index.always |= 1 << i
		}
		for _, key := range keys {
			index.byHash[hashAt(key, (len(key)-3)/2)] |= 1 << i
		}
	}
	return &index
}

// phrases makes a pattern of the lines of list, which are regular expressions. In them,
// "…" stands for up to eight words, "*" for the rest of a word, and PAGE for what a
// site calls itself or its pages.
func phrases(before, list, after string) (p pattern) {
	for line := range strings.Lines(strings.TrimSpace(list)) {
		line = "(?:" + strings.TrimSpace(line) + ")"
		p.phrases = append(p.phrases, phrase{
			needs: sync.OnceValue(func() literals {
				re, err := syntax.Parse(spellOut.Replace(line), syntax.Perl)
				if err != nil {
					return literals{} // The fault shows when it is compiled.
				}
				return literalsOf(re)
			}),
			whole: sync.OnceValue(func() *regexp.Regexp {
				return regexp.MustCompile(before + spellOut.Replace(line) + after)
			}),
		})
	}
	p.index = sync.OnceValue(func() *phraseIndex { return indexOf(p.phrases) })
	return p
}

var spellOut = strings.NewReplacer(" … ", ` (?:\S+ ){0,8}?`, "*", `\S*`,
	"PAGE", `(?:\S*(?:seiten?|site|pages?|shop|präsenz|auftritt)|store|portal|server|service|dienst|url|`+
		`inhalte?|content|bereich|area|dokument|document|resource|ressource)`)

func anywhere(list string) pattern { return phrases(`(?:^| )`, list, `(?: |$)`) }

func alone(list string) pattern {
	return phrases(`^(?:(?:error|fehler|http|oops|ups|hoppla|sorry|\d{3}) )*`, list, `(?: (?:error|fehler|\d{3}))*$`)
}

func (p pattern) matches(words string) bool { return p.find(words) != nil }

// find returns the start and end of the longest phrase in words, or nil.
func (p pattern) find(words string) (found []int) {
	index := p.index()
	possible := index.always
	for i := range len(words) - 2 {
		possible |= index.byHash[hashAt(words, i)]
	}
	for ; possible != 0; possible &= possible - 1 {
		phrase := p.phrases[bits.TrailingZeros64(possible)]
		if !phrase.needs().in(words) {
			continue
		}
		at := phrase.whole().FindStringIndex(words)
		if at != nil && (found == nil || at[1]-at[0] > found[1]-found[0]) {
			found = at
		}
	}
	return found
}

// literals are the parts of an expression without which it cannot match, in any order.
// The zero value is in every text.
type literals struct {
	text string
	// Either all the parts are needed, or any one of them.
	all, any []literals
}

func literalsOf(re *syntax.Regexp) (l literals) {
	switch re.Op {
	case syntax.OpLiteral:
		l.text = string(re.Rune)
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			l.any = append(l.any, literalsOf(sub))
		}
	case syntax.OpConcat:
		for _, sub := range re.Sub {
			l.all = append(l.all, literalsOf(sub))
		}
		// The cheapest part that can fail comes first.
		slices.SortStableFunc(l.all, func(a, b literals) int { return len(a.any) - len(b.any) })
	}
	return l
}

func (l literals) in(text string) bool {
	if l.text != "" {
		return strings.Contains(text, l.text)
	}
	for i := range l.all {
		if !l.all[i].in(text) {
			return false
		}
	}
	for i := range l.any {
		if l.any[i].in(text) {
			return true
		}
	}
	return l.any == nil
}

// keys returns a few texts of at least three bytes, one of which is in every match, or nil.
func (l literals) keys() (keys []string) {
	if len(l.text) >= 3 {
		return []string{l.text}
	}
	for _, one := range l.any {
		more := one.keys()
		if more == nil {
			return nil
		}
		keys = append(keys, more...)
	}
	for _, part := range l.all {
		if more := part.keys(); more != nil && (keys == nil || rarity(more) > rarity(keys)) {
			keys = more
		}
	}
	return keys
}

// rarity guesses how seldom a text has one of the keys.
func rarity(keys []string) int {
	shortest := slices.MinFunc(keys, func(a, b string) int { return len(a) - len(b) })
	return 4*min(len(shortest), 8) - len(keys)
}
