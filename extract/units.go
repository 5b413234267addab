package extract

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay/extract/internal/outline"
)

// unit is a stretch of a document that no part of a long list cuts in two: a row,
// a record, a paragraph or a sentence.
type unit struct {
	outline.Span
	// heads are the headings and the table's header that it stands under.
	heads []outline.Span
	// record says that it is one of a run, and so probably one item.
	record bool
	// tokens is its size, and answer about that of a reply to it.
	tokens, answer int
	// depth is how deep in the outline a cut before it goes.
	depth int
}

// maxRecordTokens is the size above which a block, other than a row, is not taken for one item.
const maxRecordTokens = 300

// units takes the document apart, for a reply with the given lists.
func (r *run) units(lists []*slot) []unit {
	c := &cutter{run: r}
	for _, s := range lists {
		c.members = max(c.members, len(s.members))
	}
	c.visit(r.outline(), nil, 0)
	if n := len(c.all); n > 0 {
		c.all[n-1].End = len(r.doc.Text)
	}
	return c.all
}

type cutter struct {
	*run
	// members is how many single values an item has.
	members int
	all     []unit
	// done is where the last unit ends, and depth the least that has been reached since.
	done, depth int
}

func (c *cutter) visit(b *outline.Block, heads []outline.Span, depth int) {
	c.depth = min(c.depth, depth)
	tokens := c.opts.Split.CountTokens(c.doc.Text[b.Start:b.End])
	switch {
	case b.Row && tokens <= c.opts.Window, b.Repeated && tokens <= maxRecordTokens && !holdsRun(b):
		c.add(b.End, heads, depth, true)
	case len(b.Kids) == 0:
		c.prose(b.Span, heads, depth, 0)
	default:
		if b.Head.End > 0 {
			heads = append(slices.Clip(heads), b.Head)
		}
		inGroup := heads
		for i, kid := range b.Kids {
			next := b.Kids[min(i+1, len(b.Kids)-1)]
			switch { // What names the rows under it goes with the first of them, as a heading does.
			case kid.Caption:
				inGroup, c.depth = append(slices.Clip(heads), kid.Span), min(c.depth, depth)
			case next == kid || next.Head.End == 0 || next.Head.Start != kid.Start || len(kid.Kids) > 0 ||
				len(next.Kids) == 0:
				c.visit(kid, inGroup, depth+1)
			}
		}
	}
}

// holdsRun reports whether a block is mostly a run of others, as a department is one of people.
func holdsRun(b *outline.Block) bool {
	size := 0
	b.Walk(func(inner *outline.Block) bool {
		if inner != b && inner.Repeated && inner.Kind != "words" && inner.Kind != "pwords" {
			size += inner.End - inner.Start
			return false
		}
		return true
	})
	return 3*size > 2*(b.End-b.Start)
}

// proseBreaks are the places at which a line may be cut, the best first.
var proseBreaks = []*regexp.Regexp{
	regexp.MustCompile(`\p{Ll}{4}[.!?]\s+|[;。；]\s*`), regexp.MustCompile(`,\s+|[、，]`), regexp.MustCompile(`\s+`),
}

func (c *cutter) prose(s outline.Span, heads []outline.Span, depth, level int) {
	const longest = 200 // bytes
	if s.End-s.Start <= longest || level == len(proseBreaks) {
		c.add(s.End, heads, depth, false)
		return
	}
	start := s.Start
	for _, at := range proseBreaks[level].FindAllStringIndex(c.doc.Text[s.Start:s.End], -1) {
		c.prose(outline.Span{Start: start, End: s.Start + at[1]}, heads, depth+1, level+1)
		start, c.depth = s.Start+at[1], min(c.depth, depth+1)
	}
	if start < s.End {
		c.prose(outline.Span{Start: start, End: s.End}, heads, depth+1, level+1)
	}
}

// add makes a unit of all that is left up to an offset, so that a heading goes with what follows it.
func (c *cutter) add(end int, heads []outline.Span, depth int, record bool) {
	u := unit{Span: outline.Span{Start: c.done, End: end}, heads: heads, record: record, depth: c.depth}
	u.tokens = c.opts.Split.CountTokens(c.doc.Text[u.Start:u.End])
	if u.answer = c.itemTokens(c.members, u.tokens); !record {
		u.answer = u.answer * u.tokens / proseTokensPerItem
	}
	c.all, c.done, c.depth = append(c.all, u), end, depth+len(proseBreaks)+1
}

// proseTokensPerItem is how densely running text is taken to hold the items of a long list.
const proseTokensPerItem = 50

// itemTokens returns about how long the reply is for an item that has some
// members, and stands in a text of some tokens.
func (p *plan) itemTokens(members, text int) int {
	const key, longestValue, citation, longestQuote = 5, 25, 20, 40
	tokens := members*key + min(text, members*longestValue)
	if !p.opts.Lean && !p.opts.NoEvidence {
		tokens += members * (citation + min(text, longestQuote))
	}
	return tokens
}

// pack groups units so that the reply to each group fits with room to spare,
// and none has more than the given number of records.
func (r *run) pack(units []unit, fields, most int) (groups [][]unit) {
	room := r.opts.maxTokens(fields) * 3 / 4
	for len(units) > 0 {
		n, answer, tokens, records := 0, 0, 0, 0
		for ; n < len(units); n++ {
			u := units[n]
			if answer, tokens = answer+u.answer, tokens+u.tokens; u.record {
				records++
			}
			if n > 0 && (answer > room || tokens > r.opts.Split.Tokens || records > most) {
				if rest := units[n:]; len(rest) > 3 || countRecords(rest) > 0 ||
					rest[len(rest)-1].End-rest[0].Start > 200 {
					n = bestCut(units, (n+1)/2, n)
				} else { // A closing remark is not worth a call.
					n = len(units)
				}
				break
			}
		}
		groups, units = append(groups, units[:n]), units[n:]
	}
	return groups
}

// bestCut returns the last of the places from first to last at which a cut goes least deep.
func bestCut(units []unit, first, last int) int {
	best := last
	for i := last - 1; i >= first; i-- {
		if units[i].depth < units[best].depth {
			best = i
		}
	}
	return best
}

func countRecords(units []unit) (n int) {
	for _, u := range units {
		if u.record {
			n++
		}
	}
	return n
}

// partOf returns units as a part, under the headings and the header that stand before them.
func (r *run) partOf(units []unit) *part {
	start, end := units[0].Start, units[len(units)-1].End
	start = end - len(strings.TrimLeft(r.doc.Text[start:end], "\r\n"))
	p := newPart(r.doc, Chunk{r.doc.Text[start:end], start, end}, nil, r.parts[0].whole)
	if p.partial = true; units[0].Start == 0 {
		p.meta = shownMeta(r.doc)
	}
	for _, h := range units[0].heads {
		if h.Start < start { // The rest of it is in the part's own text.
			p.heads = append(p.heads, span{Start: h.Start, End: min(h.End, start)})
		}
	}
	return p
}
