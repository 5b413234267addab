package validate

import (
	"regexp"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Span is a passage of a [Source].
type Span struct {
	// Text is the source's own words: its bytes from Start up to End.
	Text  string `json:"text"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Source is a text in which quotes are looked up. It is indexed once, when a
// quote first needs it, and is safe for concurrent use. Make one with [NewSource].
type Source struct {
	text string
	// indexes hold the text as a reader sees it, and then with its link targets.
	indexes []func() index
}

// NewSource returns a Source for plain text or Markdown.
func NewSource(text string) *Source {
	return &Source{text, []func() index{
		sync.OnceValue(func() index { return newIndex(text, false) }),
		sync.OnceValue(func() index { return newIndex(text, true) }),
	}}
}

// Find returns the first place where the source says quote, preferring an exact
// copy. It tolerates differences in white space, quote marks, dashes, case,
// Unicode form and Markdown, and a full stop or an ellipsis around the quote.
// It never matches inside a longer word or number, nor a quote with no letter
// or digit.
func (s *Source) Find(quote string) (Span, bool) {
	quote = strings.TrimSpace(quote)
	if !strings.ContainsFunc(quote, isAlnum) {
		return Span{}, false
	}
	if span, ok := s.search(index{folded: s.text}, quote); ok {
		before, _ := around(s.text, span.Start)
		_, after := around(s.text, span.End)
		if !isMarkup(before) && !isMarkup(after) { // Behind markup, the word may go on.
			return span, true
		}
	}
	for i, get := range s.indexes {
		folded := newIndex(quote, i == 1).folded
		if span, ok := s.search(get(), folded); ok {
			return span, true
		}
		trimmed := strings.TrimRight(strings.TrimPrefix(folded, "..."), ".,;")
		if trimmed != folded {
			if span, ok := s.search(get(), trimmed); ok {
				return span, true
			}
		}
	}
	return Span{}, false
}

func (s *Source) search(x index, needle string) (Span, bool) {
	for from := 0; needle != ""; from++ {
		i := strings.Index(x.folded[from:], needle)
		if i < 0 {
			break
		}
		from += i
		start, end := from, from+len(needle)
		if splitsWord(x.folded, start) || splitsWord(x.folded, end) {
			continue
		}
		if x.offsets != nil {
			last := x.offsets[end-1]
			_, size := utf8.DecodeRuneInString(s.text[last:])
			start, end = x.offsets[start], last+size
		}
		if !splitsWord(s.text, start) && !splitsWord(s.text, end) && !splitsNumber(s.text, start, end) {
			return Span{s.text[start:end], start, end}, true
		}
	}
	return Span{}, false
}

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDash(r rune) bool { return r == '-' || r == '−' || '\u2010' <= r && r <= '\u2015' }

func isInvisible(r rune) bool { return r >= 0xad && unicode.Is(unicode.Cf, r) }

// isMarkup reports whether r is a mark that a quote may leave out.
func isMarkup(r rune) bool {
	return strings.ContainsRune("*_`~\\[]\"'“”„‟‘’‚«»‹›´", r) || isInvisible(r)
}

// inWord reports whether r is part of a word, in a script that has spaces.
func inWord(r rune) bool {
	return (isAlnum(r) || r == '\u00ad' || r >= 0x300 && unicode.IsMark(r)) &&
		(r < 0xe00 || !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai))
}

// around returns the characters before and after an offset.
func around(text string, i int) (before, after rune) {
	before, _ = utf8.DecodeLastRuneInString(text[:i])
	after, _ = utf8.DecodeRuneInString(text[i:])
	return before, after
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
		return unicode.IsDigit(before) && unicode.IsDigit(after) && (isDash(mark) || strings.ContainsRune(".,:'’\u202f\u2009", mark))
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
	return (r == '-' || r == '−' || r == '–') && unicode.IsDigit(after) && !isAlnum(before) && !isDash(before) && !strings.ContainsRune(".%)€", before)
}

// index is a text with everything taken out that a quote may spell differently.
type index struct {
	folded string
	// offsets gives, for each byte of folded, where its character starts in the text.
	offsets []int
}

var (
	linkTarget = regexp.MustCompile(`^\]\((?:[^()\s]|\([^()\s]*\))*(?: "[^"\n]*")?\)`)
	lineBreak  = regexp.MustCompile(`^<br ?/?>`)
)

func newIndex(text string, targets bool) index {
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
		if r < utf8.RuneSelf && isAlnum(r) {
			put(unicode.ToLower(r), i)
			i++
			continue
		}
		before, _ := around(text, i)
		_, after := around(text, i+size)
		ahead := text[i:min(len(text), i+2048)]
		switch {
		case isSign(text, i):
			put('-', i)
		case unicode.IsSpace(r), isDash(r), strings.ContainsRune("|>•·", r), r == '#' && !isAlnum(before):
			gap = true
		case r == '<':
			gap, size = true, max(size, len(lineBreak.FindString(ahead)))
		case r == ']' && after == '(' && !targets:
			size = max(size, len(linkTarget.FindString(ahead)))
		case r == '_' && (isAlnum(before) || before == '\\') && isAlnum(after), r == '*' && unicode.IsDigit(before) && unicode.IsDigit(after):
			put(r, i)
		case strings.ContainsRune("'’‘´`ʼ", r) && isAlnum(before) && isAlnum(after):
			put('\'', i)
		case isMarkup(r), r == '!' && after == '[':
			gap = gap || !isInvisible(r) && !strings.ContainsRune("*_`\\", r) // Quotes and links end a word.
		case r == 'ß', r == 'ẞ':
			put('s', i)
			put('s', i)
		case r < utf8.RuneSelf, unicode.Is(unicode.No, r): // 10² is not 102.
			put(r, i)
		default:
			for _, part := range norm.NFKD.String(text[i : i+size]) {
				put(unicode.ToLower(unicode.ToUpper(part)), i)
			}
		}
		i += size
	}
	return index{string(folded), offsets}
}
