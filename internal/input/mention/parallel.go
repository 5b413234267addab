package mention

import (
	"slices"
	"sort"
	"strings"
)

// maxRecord caps the lines, and the mentions, by which two records are compared.
const maxRecord = 20

// Parallel reports whether the byte at other stands in another record than that at own, and own's
// record has an entry of its own in that place. Records are the rows of a table, the sections under
// headings of one level, and lines or paragraphs that have the same kinds of mentions.
func (t *Text) Parallel(own, other int) bool {
	a, b := t.Position(own), t.Position(other)
	switch title, l := &t.lines[a.Line], &t.lines[b.Line]; {
	case a.Line == b.Line || l.head:
		return false
	case b.Line == a.Line-1 && t.pricesFollow(a.Line):
		return true
	case title.section == a.Line && title.level > 0 && title.level == l.level && l.section != a.Line:
		entry, ours, theirs := t.Between(other, other+1), t.sectionShape(a.Line), t.sectionShape(l.section)
		return len(entry) > 0 && len(ours) > 0 && len(theirs) > 0 &&
			(slices.Contains(ours, entry[0].shape()) || ours[0] == theirs[0])
	case a.Block != b.Block:
		lastA := t.lastLine(a.Block, func(l *line) bool { return l.block == a.Block })
		lastB := t.lastLine(b.Block, func(l *line) bool { return l.block == b.Block })
		label := strings.TrimRight(t.source[l.start:other], " *")
		labelled := func(l line) bool { return strings.HasPrefix(t.source[l.start:l.end], label) }
		return !a.Table && !b.Table && (lastA-a.Block == lastB-b.Block && t.alike(a.Block, b.Block, lastA-a.Block) ||
			strings.HasSuffix(label, ":") && slices.ContainsFunc(t.lines[a.Block:lastA+1], labelled))
	case !a.Table:
		marks := t.bulletMarks(a.Line)
		return t.alike(a.Line, b.Line, 0) || len(marks) > 1 && marks == t.bulletMarks(b.Line) &&
			t.at(title.from+1).start == own && t.at(l.from+1).start != other
	}
	// An empty cell may stand for the one above it, and a row without a name may go on with the one before.
	return a.Cell != b.Cell && b.Cell <= len(t.lines[a.Line].bars) &&
		(t.filled(a.Line, b.Cell) || b.Line > a.Line && t.filled(b.Line, a.Cell))
}

// pricesFollow reports whether a line is one of some names that take turns with prices, each on a line of its
// own, and a price ends them. The price above it is then that of the name before.
func (t *Text) pricesFollow(n int) bool {
	isName := func(n int) bool { return n >= 0 && n < len(t.lines) && len(t.shape(n, n)) == 0 }
	isPrice := func(n int) bool {
		return n >= 0 && n < len(t.lines) && !t.lines[n].table && t.at(t.lines[n].from).taken &&
			slices.Equal(t.shape(n, n), []Kind{price})
	}
	if !isName(n-2) || !isPrice(n-1) || !isName(n) {
		return false
	}
	last := n + 2*maxRecord
	for n < last && isName(n) && isPrice(n+1) {
		n += 2
	}
	if n == len(t.lines) {
		return true
	}
	next, inOneBlock := &t.lines[n], t.lines[n-1].block < n-1
	return next.section == n || next.block == n && inOneBlock || !isName(n) && !isPrice(n) && !t.at(next.from).taken
}

// Attached returns where the entry starts that a bracket or colon attaches to the name which ends at
// an offset, if other is the like entry of another name: "Ulm (4 %), Jena (3 %)".
func (t *Text) Attached(end, other int) (start int, ok bool) {
	index := func(offset int) int {
		return sort.Search(t.shown, func(i int) bool { return t.tokens[i].start >= offset })
	}
	own, theirs := index(end)+1, index(other)
	opener := t.at(own - 1)
	return t.at(own).start, own != theirs && opener.near() && opener.is("(", ":") && t.at(theirs-1).is(opener.text) &&
		t.at(theirs-2).capital() && t.at(own).class == t.at(theirs).class
}

// Continues reports whether the byte at other is in a row of a table that goes on with the one before it,
// as its empty first cell shows, while own's row is one that starts a record. A bold row names a group instead.
func (t *Text) Continues(own, other int) bool {
	a, b := t.Position(own), t.Position(other)
	l := &t.lines[b.Line]
	return b.Table && t.filled(a.Line, 1) && !t.filled(b.Line, 1) && !strings.Contains(t.source[l.start:l.end], "**")
}

// Forerunners returns the mentions, from own's line on, that have the kind and the label of the one at
// other, and a line of words alone between them and it. That line may be the name of the next record.
func (t *Text) Forerunners(own, other int) (found []Mention) {
	first, last, entry := t.lineAt(own), t.lineAt(other), t.Between(other, other+1)
	if len(entry) == 0 || t.lines[last].table {
		return nil
	}
	named := false
	for n := min(last-1, first+maxRecord); n >= first; n-- {
		mentions := t.Between(t.lines[n].start, t.lines[n].end)
		named = named || len(mentions) == 0 && !t.at(t.lines[n].to-1).is(":")
		for _, m := range mentions[:min(len(mentions), maxRecord)] {
			if named && m.shape() == entry[0].shape() && t.label(m.from) == t.label(entry[0].from) {
				found = append(found, m)
			}
		}
	}
	return found
}

// bulletMarks returns the bullet of a line in a list, and the marks that part its fields.
func (t *Text) bulletMarks(n int) (marks string) {
	l := &t.lines[n]
	for i := l.from; i < min(l.to, l.from+4*maxRecord) && t.at(l.from).is("-", "•"); i++ {
		if k := t.at(i); k.is(",", ":", ";", "(", "|", "•") || k.is("-") && k.gap != touching {
			marks += k.text
		}
	}
	return marks
}

// lastLine returns the last of the lines from first on that belong together.
func (t *Text) lastLine(first int, belongs func(*line) bool) int {
	last := first
	for last+1 < min(len(t.lines), first+maxRecord) && belongs(&t.lines[last+1]) {
		last++
	}
	return last
}

// filled reports whether a table's row has something in a cell.
func (t *Text) filled(row, cell int) bool {
	l := &t.lines[row]
	start, end := l.start, l.end
	if cell > len(l.bars) {
		return false
	}
	if cell > 0 {
		start = l.bars[cell-1] + 1
	}
	if cell < len(l.bars) {
		end = l.bars[cell]
	}
	return strings.TrimSpace(t.source[start:end]) != ""
}

// alike reports whether two lines, each with some more after it, have the same kinds of mentions.
// One mention is too little to tell, unless it has the same label, or is a price in one paragraph.
func (t *Text) alike(a, b, more int) bool {
	shape := t.shape(a, a+more)
	if len(shape) == 0 || !slices.Equal(shape, t.shape(b, b+more)) {
		return false
	}
	label := func(n int) string { return t.label(t.Between(t.lines[n].start, t.lines[n+more].end)[0].from) }
	return len(shape) > 1 || label(a) == label(b) || shape[0] == price && t.lines[a].block == t.lines[b].block
}

// price is the shape of a number that has a currency or decimals.
const price Kind = "price"

// shape returns the shapes of the first mentions in the lines from first to last.
func (t *Text) shape(first, last int) (shape []Kind) {
	mentions := t.Between(t.lines[first].start, t.lines[last].end)
	for _, m := range mentions[:min(len(mentions), maxRecord)] {
		shape = append(shape, m.shape())
	}
	return shape
}

// sectionShape returns the shape of the section under a heading, with the sections in it.
func (t *Text) sectionShape(n int) []Kind {
	return t.shape(n, t.lastLine(n, func(l *line) bool { return l.section == n || l.level > t.lines[n].level }))
}

func (m *Mention) shape() Kind {
	if m.amount != nil && (m.Currency != "" || strings.ContainsAny(m.amount.numeral, ".,")) {
		return price
	}
	return m.Kind
}
