package mention

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

type class uint8

const (
	nothing   class = iota // beyond either end of the text
	letters                // a word
	digits                 // a run of digits
	ideograph              // one character of a script without spaces
	mark                   // any other character
)

// gap is what stands between a token and the one before.
type gap uint8

const (
	touching gap = iota
	thin         // a space that does not break, and so may group digits
	spaced
	wide
	newLine
	newBlock // an empty line
	barrier  // struck-out text, a link's target, or an end of the text
)

// token is a word, a run of digits or a mark, without the Markdown around it.
type token struct {
	// raw is in Unicode's compatibility form, and text is that in lower case, with one kind of dash and apostrophe.
	raw, text  string
	start, end int
	line, cell int32
	class      class
	gap        gap
	// bound says that it continues the same whole as the token before, and taken that a mention has it.
	bound, taken bool
}

var beyond = token{gap: barrier, line: -1}

// at returns a token. There is one at any index.
func (t *Text) at(i int) *token {
	if i < 0 || i >= len(t.tokens) {
		return &beyond
	}
	return &t.tokens[i]
}

func (k *token) is(texts ...string) bool { return slices.Contains(texts, k.text) }

// tight reports whether k touches the token before and is one of texts.
func (k *token) tight(texts ...string) bool { return k.gap == touching && k.is(texts...) }

// near reports whether at most one space parts k from the token before.
func (k *token) near() bool { return k.gap <= spaced }

func (k *token) alnum() bool { return k.class == letters || k.class == digits }

// glued reports whether k is a word or digits that touch the token before.
func (k *token) glued() bool { return k.gap == touching && k.alnum() }

func (k *token) tightDigits() bool { return k.gap == touching && k.class == digits }

func (k *token) upper() bool {
	return k.class == letters && k.raw != k.text && !strings.ContainsFunc(k.raw, unicode.IsLower)
}

func (k *token) capital() bool {
	r, _ := utf8.DecodeRuneInString(k.raw)
	return unicode.IsUpper(r)
}

// ends reports whether the line or cell ends before k.
func (k *token) ends() bool { return k.gap >= wide || k.text == "|" }

// join returns the texts of the tokens from up to to, without spaces.
func (t *Text) join(from, to int) string {
	var out strings.Builder
	for i := from; i < to; i++ {
		out.WriteString(t.at(i).text)
	}
	return out.String()
}

var (
	linkTarget = regexp.MustCompile(`^\]\(((?:[^()\s]|\([^()\s]*\))*)(?: "[^"\n]*")?\)`)
	lineBreak  = regexp.MustCompile(`^<br ?/?>`)
	// hyphenation is a hyphen at a line's end, before the rest of its word.
	hyphenation = regexp.MustCompile(`^(?:\x{ad}[ \t]*\r?\n[ \t]*(\pL+)|[-\x{2010}¬][ \t]*\r?\n[ \t]*(\p{Ll}+))`)
	// conjunctions follow a hyphen that stands for a word left out: "Luft- und Raumfahrt".
	conjunctions = setOf("und oder bzw sowie bis and or to")
	strikes      = [][2]string{{"~~", "~~"}, {"<del>", "</del>"}, {"<s>", "</s>"}, {"<strike>", "</strike>"}}
)

const (
	maxLink   = 2048
	maxStruck = 2048
)

// tokenize fills t.tokens. The targets of links come last, so that they do not part the words around them.
func (t *Text) tokenize() {
	t.tokens = make([]token, 0, len(t.source)/4+1)
	t.findMasked()
	targets := t.cut(0, len(t.source))
	t.shown = len(t.tokens)
	for _, target := range targets {
		t.cut(target[0], target[1])
	}
	t.findLines()
}

// cut adds the tokens of a passage, and returns the link targets in it.
func (t *Text) cut(i, end int) (targets [][2]int) {
	text, space := t.source[:end], barrier
	for i < end {
		k, ok := plainToken(text, i)
		if !ok && t.masks != nil {
			k, ok = t.maskToken(i)
		}
		if ok {
			k.gap, space, i = space, touching, k.end
			t.push(k)
			continue
		}
		r, size := utf8.DecodeRuneInString(text[i:])
		if n := struckLength(text[i:]); n > 0 {
			if end == len(t.source) {
				t.struck = append(t.struck, Span{i, i + n})
			}
			i, space = i+n, barrier
			continue
		}
		var link []int
		if strings.HasPrefix(text[i:], "](") {
			link = linkTarget.FindStringSubmatchIndex(text[i:min(end, i+maxLink)])
		}
		switch {
		case link != nil:
			targets, size = append(targets, [2]int{i + link[2], i + link[3]}), link[1]
		case r == '<' && lineBreak.MatchString(text[i:min(end, i+6)]):
			space, size = max(space, newLine), strings.IndexByte(text[i:], '>')+1
		case unicode.IsSpace(r):
			space = widen(space, r, strings.HasPrefix(text[i:], "\r\n"))
		case isEmphasis(text, i, r):
		default:
			k = cutToken(text, i)
			if size = k.end - i; strings.ContainsAny(k.raw, "\u0335\u0336") { // A stroke through each character.
				space = barrier
			} else {
				k.gap, space = space, touching
				t.push(k)
			}
		}
		i += size
	}
	return targets
}

// push adds a token, or joins it to one from which only markup parts it.
func (t *Text) push(k token) {
	if last := t.at(len(t.tokens) - 1); k.glued() && last.class == k.class {
		const longest = 256 // Beyond it, joining would take quadratic time.
		if len(last.raw) < longest {
			last.raw, last.text, last.end = last.raw+k.raw, last.text+k.text, k.end
			return
		}
	}
	t.tokens = append(t.tokens, k)
}

// widen returns a gap with one more white space in it.
func widen(space gap, r rune, beforeLF bool) gap {
	switch {
	case beforeLF:
		return space
	case r == '\n' || r == '\r' || r == '\f' || r == '\u2028':
		if space >= newLine {
			return max(space, newBlock)
		}
		return newLine
	case space > touching || r == '\t':
		return max(space, wide)
	case r == ' ':
		return spaced
	}
	return thin
}

// struckLength returns the length of the struck-out passage that text starts with, or 0.
func struckLength(text string) int {
	if text[0] != '~' && text[0] != '<' {
		return 0
	}
	for _, marks := range strikes {
		if rest, ok := strings.CutPrefix(text[:min(len(text), maxStruck)], marks[0]); ok {
			inside, _, closed := strings.Cut(rest, marks[1])
			if closed && inside != "" && inside[0] != '~' && inside[0] != '\n' && !strings.Contains(inside, "\n\n") {
				return len(marks[0]) + len(inside) + len(marks[1])
			}
		}
	}
	return 0
}

// isEmphasis reports whether the character r at i is Markdown, or invisible.
func isEmphasis(text string, i int, r rune) bool {
	if r != '*' && r != '_' {
		return r == '`' || r == '\\' || isInvisible(r) || r == '\ufe0f'
	}
	before, _ := around(text, i)
	_, after := around(text, i+1)
	if r == '*' {
		return !unicode.IsDigit(before) || !unicode.IsDigit(after)
	}
	return before != '\\' && (!isAlnum(before) || !isAlnum(after))
}

// plainToken is [cutToken] for the usual case: ASCII letters or digits, with nothing after them that may go on.
func plainToken(text string, i int) (k token, ok bool) {
	end, number := i, text[i] <= '9'
	for end < len(text) && isPlain(text[end]) && (text[end] <= '9') == number {
		end++
	}
	if end == i || end < len(text) && (text[end] == '-' || text[end] >= utf8.RuneSelf) {
		return k, false
	}
	k = token{raw: text[i:end], text: strings.ToLower(text[i:end]), start: i, end: end, class: letters}
	if number {
		k.class = digits
	}
	return k, true
}

// cutToken returns the token that starts at i.
func cutToken(text string, i int) token {
	first, size := utf8.DecodeRuneInString(text[i:])
	k := token{start: i, end: i + size, class: classOf(first)}
	broken := false
	for k.end < len(text) {
		r, size := utf8.DecodeRuneInString(text[k.end:])
		if k.class == letters && (r == '-' || r == '\u00ad' || r == '\u2010' || r == '¬') {
			m := hyphenation.FindStringSubmatch(text[k.end:min(len(text), k.end+80)])
			if m == nil || conjunctions[m[2]] {
				break
			}
			size, broken = len(m[0]), true
		} else if !isCombining(r) && (!k.alnum() || classOf(r) != k.class || isKatakana(r) != isKatakana(first)) {
			break
		}
		k.end += size
	}
	if k.raw = text[i:k.end]; broken {
		k.raw = strings.Map(func(r rune) rune {
			if unicode.IsLetter(r) || isCombining(r) {
				return r
			}
			return -1
		}, k.raw)
	}
	if !unicode.Is(unicode.No, first) && !strings.ContainsRune("™℠´", first) { // 10² is not 102.
		k.raw = norm.NFKC.String(k.raw)
	}
	switch k.text = strings.ToLower(k.raw); {
	case k.class == digits:
		k.text = strings.Map(asciiDigit, k.raw)
	case isDash(first):
		k.text = "-"
	case strings.ContainsRune("’‘´", first):
		k.text = "'"
	}
	return k
}

func classOf(r rune) class {
	switch {
	case unicode.IsDigit(r):
		return digits
	case !unicode.IsLetter(r) || r == 'º' || r == 'ª':
		return mark
	case r >= 0xe00 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Thai):
		return ideograph
	}
	return letters
}

// asciiDigit relies on Unicode, which gives each script's digits in a row from zero.
func asciiDigit(r rune) rune {
	if r < utf8.RuneSelf || !unicode.IsDigit(r) {
		return r
	}
	zero := r
	for unicode.IsDigit(zero - 1) {
		zero--
	}
	return '0' + (r-zero)%10
}

func isKatakana(r rune) bool { return 0x30a1 <= r && r <= 0x30ff || 0xff66 <= r && r <= 0xff9f }

func isCombining(r rune) bool { return r >= 0x300 && r != '\ufe0f' && unicode.IsMark(r) }

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isDash(r rune) bool {
	return r == '-' || r == '−' || '\u2010' <= r && r <= '\u2015' || r == '－' || r == '﹣'
}

func isInvisible(r rune) bool { return r >= 0xad && unicode.Is(unicode.Cf, r) }

// around returns the characters before and after an offset.
func around(text string, i int) (before, after rune) {
	before, _ = utf8.DecodeLastRuneInString(text[:i])
	after, _ = utf8.DecodeRuneInString(text[i:])
	return before, after
}

// setOf returns the set of the words in a list.
func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// tableOf maps each word of a list to the key of that list.
func tableOf[V comparable](lists map[V]string) map[string]V {
	table := map[string]V{}
	for value, list := range lists {
		for word := range strings.FieldsSeq(list) {
			table[word] = value
		}
	}
	return table
}
