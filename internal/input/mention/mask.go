package mention

import (
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A masked identifier, such as "DE89 **** **** 3000" or "a***@uni.example", is one mention. Only a value
// that hides the same characters states it.

// maskMarks may stand for hidden characters.
const maskMarks = "*_•●#xX.…"

// maxMasked caps the bytes of a masked identifier on either side of its first mask.
const maxMasked = 120

var (
	// maskedGroup is a word that may be one of the groups of a masked identifier.
	maskedGroup = regexp.MustCompile(`^(?:\+|[A-Z]{1,4}-?\d)?[\d*_•●#xX…\\]+(?:[-/][\d*_•●#xX…\\]+)?$|^\.{3}$`)
	codeStart   = regexp.MustCompile(`^(?:[A-Z]{2,4}-?|[+0])\d\d`)
	// bic may have XXX for its branch.
	bic        = regexp.MustCompile(`[A-Z]{6}[A-Z\d]{2}$`)
	looseStars = regexp.MustCompile(`[ \t][\\*]+[ \t]`)
	// ibanStart ends before a mask, with the letters of a bank.
	ibanStart = regexp.MustCompile(`\b[A-Z]{2}\d\d [A-Z]{4} $`)
	// maskedWord hides letters inside a name or an address.
	maskedWord = regexp.MustCompile(`[\pL\d](?:\\?[*•●]){2,}\.?[\pL\d]|[*•●]@`)
	// padded is an amount that is filled up with marks, as on a cheque, or has those of a footnote.
	padded = regexp.MustCompile(`\d[.,]\d\d(?:\D|$)`)
	// lastDigits is all that is left of a card's number. Other figures after one mask follow a hotel's stars.
	lastDigits = regexp.MustCompile(`^\S+ (?:\d{4}$|\D)`)
)

// findMasks returns the runs of marks that are no Markdown, and so may hide characters.
func findMasks(text string) (masks []Span) {
	open := 0 // the length of the run that has opened an emphasis
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		escaped := r == '\\' && strings.HasPrefix(text[i+1:], "*")
		if escaped {
			r, size = '*', 2
		} else if r != '*' && (isPlain(text[i]) && r|0x20 != 'x' || r == ' ' || !strings.ContainsRune(maskMarks, r)) {
			i += size
			continue
		}
		start, n := i, 0
		for ; strings.HasPrefix(text[i:], text[start:start+size]); n++ {
			i += size
		}
		before, _ := around(text, start)
		_, after := around(text, i)
		emphasis := !escaped && (r == '*' || r == '_') && (!unicode.IsDigit(before) || !unicode.IsDigit(after))
		switch {
		case n < 2 && r != '…', r == '.' && n != 3, r == '#' && (n < 3 || start == 0 || before == '\n'):
		case r|0x20 == 'x' && (unicode.IsLetter(after) || unicode.IsLetter(before) && n < 4),
			r == 'X' && n == 3 && bic.MatchString(text[max(start-8, 0):start]):
		case emphasis && open > 0 && (n == open || n <= 2*open && !unicode.IsSpace(before)):
			open = max(n-open, 0) &^ 1
		case emphasis && n <= 3 && opensEmphasis(text[i:min(len(text), i+maxStruck)], text[start:i]):
			open = n
		default:
			masks = append(masks, Span{start, i})
		}
	}
	return masks
}

// opensEmphasis reports whether the text after some marks starts at once, and is closed by the same marks.
func opensEmphasis(text, marks string) bool {
	inside, _, closed := strings.Cut(text, marks)
	inside = strings.TrimSuffix(inside, ": ") // Converters leave the space after a label inside.
	return closed && inside != "" && strings.TrimSpace(inside) == inside && !strings.Contains(inside, "\n\n")
}

// findMasked fills t.maskedCodes with the masked identifiers, and t.masks with their masks.
func (t *Text) findMasked() {
	done := 0
	for masks := findMasks(t.source); len(masks) > 0; {
		code, n := t.groupsAround(masks[0], done), 1
		for n < len(masks) && masks[n].End <= code.End {
			n++
		}
		if t.isMasked(code, masks[:n]) {
			t.maskedCodes, t.masks, done = append(t.maskedCodes, code), append(t.masks, masks[:n]...), code.End
		}
		masks = masks[n:]
	}
}

// groupsAround widens a mask to its word and to the groups beside that, but not to before an offset.
func (t *Text) groupsAround(mask Span, from int) Span {
	from = max(min(from, mask.Start), mask.Start-maxMasked)
	text := t.source[:min(len(t.source), mask.End+maxMasked)]
	parts := func(r rune) bool { return !isAlnum(r) && !strings.ContainsRune(maskMarks+`\-/,@+`, r) }
	wordStart := func(i int) int {
		return from + len(strings.TrimRightFunc(text[from:i], func(r rune) bool { return !parts(r) }))
	}
	wordEnd := func(i int) int {
		word := strings.TrimSuffix(text[i:], strings.TrimLeftFunc(text[i:], func(r rune) bool { return !parts(r) }))
		if !strings.HasSuffix(word, "...") {
			word = strings.TrimRight(word, ".,")
		}
		return i + len(word)
	}
	code := Span{wordStart(mask.Start), max(wordEnd(mask.Start), mask.End)}
	for code.Start > from && text[code.Start-1] == ' ' &&
		maskedGroup.MatchString(text[wordStart(code.Start-1):code.Start-1]) {
		code.Start = wordStart(code.Start - 1)
	}
	code.Start -= len(ibanStart.FindString(text[max(from, code.Start-12):code.Start]))
	for strings.HasPrefix(text[code.End:], " ") && maskedGroup.MatchString(text[code.End+1:wordEnd(code.End+1)]) {
		code.End = wordEnd(code.End + 1)
	}
	return code
}

// isMasked tells masks from a footnote's stars, a hotel's, an ellipsis and mere ornament.
func (t *Text) isMasked(code Span, masks []Span) bool {
	text, first := t.source[code.Start:code.End], t.source[masks[0].Start:masks[0].End]
	shown := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			shown++
		}
	}
	switch {
	case padded.MatchString(text):
		return false
	case maskedWord.MatchString(text):
		return true
	case first[0] == '.' || strings.HasPrefix(first, "…"):
		return codeStart.MatchString(text)
	case len(masks) > 1:
		return shown >= 2 && (masks[0].Start > code.Start || masks[len(masks)-1].End < code.End)
	case strings.HasPrefix(text, first+" "):
		return hidden(first) >= 4 && lastDigits.MatchString(text) && !isYear(text[len(text)-min(len(text), 4):])
	case first[0] == '*' && hidden(first) < 4 && masks[0].End == code.End:
		return shown >= 6
	}
	return shown >= 4 || shown >= 2 && hidden(first) >= 3
}

// hidden returns how many characters a mask stands for.
func hidden(mask string) int {
	return utf8.RuneCountInString(mask) - strings.Count(mask, `\`) + 2*strings.Count(mask, "…")
}

// spanAt returns the one of some ordered spans that holds a byte.
func spanAt(spans []Span, offset int) (Span, bool) {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].End > offset })
	if i == len(spans) || spans[i].Start > offset {
		return Span{}, false
	}
	return spans[i], true
}

// maskToken returns the token of the mask that starts at an offset. All masks of one length have the same text.
func (t *Text) maskToken(offset int) (token, bool) {
	mask, ok := spanAt(t.masks, offset)
	if !ok || t.source[offset]|0x20 == 'x' { // Those are letters like any other.
		return token{}, false
	}
	raw := t.source[offset:mask.End]
	return token{raw: raw, text: strings.Repeat("*", hidden(raw)), start: offset, end: mask.End, class: mark}, true
}

func (k *token) isMask() bool { return strings.HasPrefix(k.text, "**") }

func (t *Text) readMasked(i int) int {
	code, ok := spanAt(t.maskedCodes, t.at(i).start)
	if !ok {
		return 0
	}
	end := i + 1
	for t.at(end).start >= code.Start && t.at(end).start < code.End && t.at(end).gap < barrier {
		end++
	}
	return t.add(certain(Identifier, strings.ToUpper(t.join(i, end))), i, end)
}

// hides reports whether a seam has a run of marks, which may stand for something that is left out.
func (s seam) hides() bool {
	last := rune(0)
	for _, r := range s.marks {
		if r == last && r != '|' {
			return s.gap < newLine
		}
		last = r
	}
	return false
}
