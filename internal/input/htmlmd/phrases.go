package htmlmd

import (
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
type pattern []phrase

type phrase struct {
	needs func() *syntax.Regexp
	whole func() *regexp.Regexp
}

// phrases makes a pattern of the lines of list, which are regular expressions. In them,
// "…" stands for up to eight words, "*" for the rest of a word, and PAGE for what a
// site calls itself or its pages.
func phrases(before, list, after string) (p pattern) {
	for line := range strings.Lines(strings.TrimSpace(list)) {
		line = "(?:" + strings.TrimSpace(line) + ")"
		p = append(p, phrase{
			needs: sync.OnceValue(func() *syntax.Regexp {
				re, _ := syntax.Parse(spellOut.Replace(line), syntax.Perl) // A fault shows when it is compiled.
				return re
			}),
			whole: sync.OnceValue(func() *regexp.Regexp {
				return regexp.MustCompile(before + spellOut.Replace(line) + after)
			}),
		})
	}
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
	for _, phrase := range p {
		if !hasLiterals(words, phrase.needs()) {
			continue
		}
		at := phrase.whole().FindStringIndex(words)
		if at != nil && (found == nil || at[1]-at[0] > found[1]-found[0]) {
			found = at
		}
	}
	return found
}

// hasLiterals reports whether text holds, in any order, the literal parts without which re cannot match.
func hasLiterals(text string, re *syntax.Regexp) bool {
	switch {
	case re == nil:
	case re.Op == syntax.OpLiteral:
		return strings.Contains(text, string(re.Rune))
	case re.Op == syntax.OpAlternate:
		return slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return hasLiterals(text, sub) })
	case re.Op == syntax.OpConcat:
		return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !hasLiterals(text, sub) })
	}
	return true
}
