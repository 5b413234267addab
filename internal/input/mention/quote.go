package mention

import (
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Quotes is a text in which quotes are looked up. It is indexed once, when a
// quote first needs it, and is safe for concurrent use.
type Quotes struct {
	text  string
	exact index
	// indexes hold the text as a reader sees it, with its link targets, and without hyphenation.
	indexes []func() index
}

// NewQuotes returns the Quotes of plain text or Markdown.
func NewQuotes(text string) *Quotes {
	return &Quotes{text, index{folded: text, finder: newFinder(text)}, []func() index{
		sync.OnceValue(func() index { return newIndex(text, false, false) }),
		sync.OnceValue(func() index { return newIndex(text, true, false) }),
		sync.OnceValue(func() index { return newIndex(text, false, true) }),
	}}
}

// Find returns the places where the text says quote: its exact copies in the order of the
// text, and then the others. It tolerates differences in white space, quote marks, dashes,
// case, Unicode form, hyphenation and Markdown, and a full stop or an ellipsis around the
// quote. It never matches inside a longer word or number, nor a quote with no letter or digit.
func (q *Quotes) Find(quote string) []Span {
	quote = strings.TrimSpace(quote)
	if !strings.ContainsFunc(quote, isAlnum) {
		return nil
	}
	exact := slices.DeleteFunc(q.search(q.exact, quote), func(s Span) bool {
		before, _ := around(q.text, s.Start)
		_, after := around(q.text, s.End)
		return isMarkup(before) || isMarkup(after) // Behind markup, the word may go on.
	})
	for i, get := range q.indexes {
		folded := newIndex(quote, i == 1, i == 2).folded
		loose := q.search(get(), folded)
		if trimmed := strings.TrimRight(strings.TrimPrefix(folded, "..."), ".,;"); loose == nil && trimmed != folded {
			loose = q.search(get(), trimmed)
		}
		if len(loose)+len(exact) > 0 {
			return append(exact, slices.DeleteFunc(loose, func(s Span) bool {
				i, _ := slices.BinarySearchFunc(exact, s.Start, func(e Span, at int) int { return e.End - 1 - at })
				return i < len(exact) && exact[i].Start < s.End
			})...)
		}
	}
	return nil
}

func (q *Quotes) search(x index, needle string) (spans []Span) {
	for _, start := range x.finder.all(needle) {
		end := start + len(needle)
		if splitsWord(x.folded, start) || splitsWord(x.folded, end) {
			continue
		}
		if x.offsets != nil {
			last := x.offsets[end-1]
			_, size := utf8.DecodeRuneInString(q.text[last:])
			start, end = x.offsets[start], last+size
		}
		if !splitsWord(q.text, start) && !splitsWord(q.text, end) && !splitsNumber(q.text, start, end) {
			spans = append(spans, Span{start, end})
		}
	}
	return spans
}

// isPlain reports whether c is a letter or digit of ASCII. Setting its bit 0x20 gives the lower case.
func isPlain(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' || c >= '0' && c <= '9' }

// isMarkup reports whether r is a mark that a quote may leave out.
func isMarkup(r rune) bool {
	return strings.ContainsRune("*_`~\\[]\"'“”„‟‘’‚«»‹›´", r) || isInvisible(r)
}

// inWord reports whether r is part of a word, in a script that has spaces.
func inWord(r rune) bool {
	return (isAlnum(r) || r == '\u00ad' || r >= 0x300 && unicode.IsMark(r)) &&
		(r < 0xe00 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

func splitsWord(text string, i int) bool {
	before, after := around(text, i)
	return inWord(before) && inWord(after) || i < len(text) && !utf8.RuneStart(text[i])
}

// splitsNumber reports whether a passage leaves out the sign or some digits of a number.
func splitsNumber(text string, start, end int) bool {
	// joins reports whether the character at i stands inside a number.
	joins := func(i int) bool {
		before, mark := around(text, i)
		_, size := utf8.DecodeRuneInString(text[i:])
		_, after := around(text, i+size)
		return unicode.IsDigit(before) && unicode.IsDigit(after) &&
			(isDash(mark) || strings.ContainsRune(".,:'’\u202f\u2009", mark))
	}
	for _, i := range []int{start, end} {
		_, size := utf8.DecodeLastRuneInString(text[:i])
		if joins(i) || joins(i-size) {
			return true
		}
	}
	_, size := utf8.DecodeLastRuneInString(text[:start])
	return isSign(text, start-size)
}

// isSign reports whether a minus sign starts at i.
func isSign(text string, i int) bool {
	before, _ := around(text, i)
	r, size := utf8.DecodeRuneInString(text[i:])
	_, after := around(text, i+size)
	return (r == '-' || r == '−' || r == '–') && unicode.IsDigit(after) && !isAlnum(before) && !isDash(before) &&
		!strings.ContainsRune(".%)€", before)
}

// index is a text with everything taken out that a quote may spell differently.
type index struct {
	folded string
	// offsets gives, for each byte of folded, where its character starts in the text.
	offsets []int
	finder  *finder
}

// newIndex folds a text. It may keep the targets of links, and join words that are broken at a line's end.
func newIndex(text string, targets, joined bool) index {
	folded, offsets := make([]byte, 0, len(text)), make([]int, 0, len(text))
	var last rune // the last character put
	gap := false  // whether white space has passed since
	put := func(r rune, offset int) {
		if gap && inWord(last) && inWord(r) { // Next to punctuation, spacing means nothing.
			folded = append(folded, ' ')
		}
		folded, last, gap = utf8.AppendRune(folded, r), r, false
		for len(offsets) < len(folded) {
			offsets = append(offsets, offset)
		}
	}
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		if r == ' ' {
			i, gap = i+1, true
			continue
		}
		if isPlain(text[i]) {
			put(unicode.ToLower(r), i)
			for i++; i < len(text) && isPlain(text[i]); i++ {
				folded, offsets, last = append(folded, text[i]|0x20), append(offsets, i), rune(text[i]|0x20)
			}
			continue
		}
		before, _ := around(text, i)
		_, after := around(text, i+size)
		ahead := text[i:min(len(text), i+2048)]
		switch {
		case joined && unicode.IsLetter(before) && hyphenation.MatchString(ahead):
			size = len(ahead) - len(strings.TrimLeft(ahead[size:], " \t\r\n"))
		case r == '\u0307' && last == 'i':
		case isSign(text, i):
			put('-', i)
		case unicode.IsSpace(r), isDash(r), strings.ContainsRune("|>•·", r), r == '#' && !isAlnum(before):
			gap = true
		case r == '<':
			gap, size = true, max(size, len(lineBreak.FindString(ahead)))
		case r == ']' && after == '(' && !targets:
			size = max(size, len(linkTarget.FindString(ahead)))
		case r == '_' && (isAlnum(before) || before == '\\') && isAlnum(after), r == '*' && unicode.IsDigit(before) &&
			unicode.IsDigit(after):
			put(r, i)
		case strings.ContainsRune("'’‘´`ʼ", r) && isAlnum(before) && isAlnum(after):
			put('\'', i)
		case isMarkup(r), r == '!' && after == '[':
			gap = gap || !isInvisible(r) && !strings.ContainsRune("*_`\\", r) // Quotes and links end a word.
		case r == 'ß', r == 'ẞ':
			put('s', i)
			put('s', i)
		case r == '™', r == '®':
			gap = true
		case r < utf8.RuneSelf, unicode.Is(unicode.No, r): // 10² is not 102.
			put(r, i)
		default:
			for _, part := range norm.NFKD.String(text[i : i+size]) {
				if part != '\u0307' || last != 'i' { // İ is a capital i.
					put(unicode.ToLower(unicode.ToUpper(part)), i)
				}
			}
		}
		i += size
	}
	f := newFinder(string(folded))
	return index{f.text, offsets, f}
}
