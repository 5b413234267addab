package extract

import (
	"cmp"
	"context"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
)

const defaultChunkTokens = 2000

// SplitOptions configure [Split]. The zero value works.
type SplitOptions struct {
	// Tokens caps a chunk, its overlap included. Zero means 2,000.
	Tokens int
	// Overlap is how many tokens a chunk may repeat of the one before. Zero
	// means 200, or a tenth of Tokens if that is less. Negative means none.
	Overlap int
	// CountTokens returns the tokens of a text. Nil estimates one for every 3.5 bytes.
	CountTokens func(text string) int
}

func (o SplitOptions) withDefaults() (SplitOptions, error) {
	o.Tokens = cmp.Or(o.Tokens, defaultChunkTokens)
	o.Overlap = cmp.Or(o.Overlap, min(200, o.Tokens/10))
	if o.CountTokens == nil {
		o.CountTokens = func(text string) int { return (2*len(text) + 6) / 7 }
	}
	if o.Tokens < 0 || o.Overlap >= o.Tokens {
		return o, invalidf("chunks of %d tokens cannot overlap by %d: the size must be positive and above the overlap",
			o.Tokens, o.Overlap)
	}
	return o, nil
}

// Chunk is a part of a text: text[Start:End].
type Chunk struct {
	Text  string `json:"text"`
	Start int    `json:"start"`
	End   int    `json:"end"`
}

// Split cuts text into overlapping chunks that together cover every byte of it.
// It cuts between paragraphs. Only a paragraph that is itself over the limit is
// cut inside: after a line, sentence or word if it can be, and never inside a
// character. A single character over the limit is a chunk of its own.
func Split(text string, opts *SplitOptions) ([]Chunk, error) {
	o, err := cmp.Or(opts, &SplitOptions{}).withDefaults()
	if err != nil {
		return nil, err
	}
	return assay.Stage[string, []Chunk](func(_ context.Context, text string) ([]Chunk, error) {
		return o.split(text), nil
	}).Run(context.Background(), text) // Count is the host's, and may panic.
}

var (
	paragraphEnd = regexp.MustCompile(`\n(?:[ \t\r]*\n)+`)
	innerBreaks  = []*regexp.Regexp{
		regexp.MustCompile(`\n`), regexp.MustCompile(`[.!?]\s+|[。！？]`), regexp.MustCompile(`\s+`),
	}
)

func (o SplitOptions) split(text string) []Chunk {
	var chunks []Chunk
	for start, done := 0, 0; done < len(text); {
		var end int
		start, end = o.next(text, start, done)
		chunks = append(chunks, Chunk{text[start:end], start, end})
		start, done = o.tail(text, start+1, end, o.Overlap), end
	}
	return chunks
}

// next returns the chunk that begins at or after start and goes beyond done.
func (o SplitOptions) next(text string, start, done int) (int, int) {
	limit := o.reach(text, start)
	if limit == len(text) {
		return start, limit
	}
	if limit > done {
		if end := done + lastEnd(paragraphEnd, text[done:limit]); end > done &&
			o.CountTokens(text[start:end]) <= o.Tokens {
			if end-start >= (limit-start)/4 || o.paragraphAt(text, end) > 0 {
				return start, end // Otherwise a heading would stand alone before a paragraph that is cut anyway.
			}
			return start, o.force(text, start, end, limit)
		}
	}
	if end := o.paragraphAt(text, done); end > 0 { // It stays whole, at the cost of overlap.
		return min(o.tail(text, start, end, o.Tokens), done), end
	}
	if limit <= done {
		start, limit = done, o.reach(text, done)
	}
	return start, o.force(text, start, done, limit)
}

// paragraphAt returns the end of the paragraph at start if it fits a chunk, or 0.
func (o SplitOptions) paragraphAt(text string, start int) int {
	limit := o.reach(text, start)
	if limit == len(text) {
		return limit
	}
	loc := paragraphEnd.FindStringIndex(text[start:min(limit+4, len(text))])
	if loc == nil || loc[0] == 0 || start+loc[0] > limit {
		return 0
	}
	if end := min(start+loc[1], limit); o.CountTokens(text[start:end]) <= o.Tokens {
		return end
	}
	return 0
}

// force returns the best cut after done and up to limit, inside a paragraph.
func (o SplitOptions) force(text string, start, done, limit int) int {
	if limit <= done {
		_, size := utf8.DecodeRuneInString(text[done:])
		return done + size
	}
	for i, breaks := range innerBreaks {
		end := done + lastEnd(breaks, text[done:limit])
		wellFilled := i == len(innerBreaks)-1 || end-done >= (limit-done)/2
		if end > done && wellFilled && o.CountTokens(text[start:end]) <= o.Tokens {
			return end
		}
	}
	for end := limit; end > done; end = runeStart(text, end-1) {
		if !joined(text, end) && o.CountTokens(text[start:end]) <= o.Tokens {
			return end
		}
	}
	return limit
}

// reach returns how far a chunk that begins at start can go.
func (o SplitOptions) reach(text string, start int) int {
	over := func(n int) bool { return o.CountTokens(text[start:max(start, runeStart(text, start+n))]) > o.Tokens }
	rest := len(text) - start
	span := min(o.Tokens, rest)
	for !over(span) {
		if span == rest {
			return len(text)
		}
		span = min(2*span, rest)
	}
	return max(start, runeStart(text, start+max(sort.Search(span, over)-1, 0)))
}

// tail returns where the longest end of text[from:end] begins that has at most
// the given tokens and, if the text has words, begins with one.
func (o SplitOptions) tail(text string, from, end, tokens int) int {
	if tokens <= 0 {
		return end
	}
	start := from + sort.Search(end-from, func(n int) bool {
		return o.CountTokens(text[runeStart(text, from+n):end]) <= tokens
	})
	if start > 0 && !strings.ContainsRune(" \n", rune(text[start-1])) {
		if i := strings.IndexAny(text[start:end], " \n"); i >= 0 && start+i+1 < end {
			start += i + 1
		}
	}
	for start < end && (runeStart(text, start) != start || joined(text, start) ||
		o.CountTokens(text[start:end]) > tokens) {
		start++
	}
	return start
}

func lastEnd(re *regexp.Regexp, text string) int {
	all := re.FindAllStringIndex(text, -1)
	if len(all) == 0 {
		return 0
	}
	return all[len(all)-1][1]
}

// runeStart returns the start of the character that holds the byte at i.
func runeStart(text string, i int) int {
	if i >= len(text) {
		return len(text)
	}
	for j := i; j >= 0 && j > i-utf8.UTFMax; j-- {
		if utf8.RuneStart(text[j]) {
			if _, size := utf8.DecodeRuneInString(text[j:]); j+size > i {
				return j
			}
			break
		}
	}
	return i
}

// joined reports whether the code points on both sides of i read as one
// character, as a letter does with its accent or an emoji with its modifier.
func joined(text string, i int) bool {
	const zeroWidthJoiner = '\u200d'
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i:])
	return before == zeroWidthJoiner || after == zeroWidthJoiner || unicode.IsMark(after) ||
		(after >= 0x1F3FB && after <= 0x1F3FF)
}
