// Package outline finds the blocks of a Markdown or plain text, and tells which of
// them repeat: the rows of a table, the items of a list, and runs of like sections,
// paragraphs or lines.
package outline

import (
	"sort"
	"strconv"
	"strings"
)

// MinRun is how many blocks of one kind make a run.
const MinRun = 3

// maxNesting caps how deep lists within lists are taken apart.
const maxNesting = 6

// Span is the bytes of a text from Start up to End.
type Span struct{ Start, End int }

// Block is a section, table, row, list, item, paragraph or line, or several of them that recur together.
type Block struct {
	Span
	// Head says what the kids are: a heading, a table's header, or the line that introduces a list.
	// It is empty, or starts the block, or lies before it.
	Head Span
	// Kind is the same for blocks that look alike.
	Kind string
	// Row says that it is a row of a table, and Repeated that it is one of a run.
	Row, Repeated bool
	// Caption says that it is a row which names the group of rows under it.
	Caption bool
	Parent  *Block
	Kids    []*Block
}

// At returns the kid that holds a byte, or nil.
func (b *Block) At(offset int) *Block {
	i := sort.Search(len(b.Kids), func(i int) bool { return b.Kids[i].End > offset })
	if i == len(b.Kids) || b.Kids[i].Start > offset {
		return nil
	}
	return b.Kids[i]
}

// Walk visits b, and then the blocks in it if visit returns true.
func (b *Block) Walk(visit func(*Block) bool) {
	if visit(b) {
		for _, kid := range b.Kids {
			kid.Walk(visit)
		}
	}
}

// line is a line that is not empty. Its text has no space around it.
type line struct {
	Span
	text   string
	indent int
	// fresh says that an empty line or a rule stands above it.
	fresh bool
}

type reader struct {
	// labels counts the lines that start with the same words and a colon.
	labels map[string]int
	// table is the latest one that had a header.
	table   *Block
	columns int
}

// Read returns the block that is the whole text, in time that is linear in its size.
func Read(text string) *Block {
	r := &reader{labels: map[string]int{}}
	var lines []line
	start, fresh := 0, true
	for raw := range strings.Lines(text) {
		l := line{Span{start, start + len(strings.TrimRight(raw, "\r\n"))}, strings.TrimSpace(raw), 0, fresh}
		if start, fresh = start+len(raw), strings.Trim(l.text, "-=*_ ") == ""; !fresh {
			l.indent = len(raw) - len(strings.TrimLeft(raw, " ")) + 2*(len(raw)-len(strings.TrimLeft(raw, "\t")))
			r.labels[label(l.text)]++
			lines = append(lines, l)
		}
	}
	root := &Block{Span: Span{0, len(text)}}
	root.adopt(r.blocks(lines, 0))
	return root
}

// blocks takes lines apart.
func (r *reader) blocks(lines []line, depth int) (all []*Block) {
	for i := 0; i < len(lines); {
		rest, n := lines[i:], 0
		var b *Block
		switch {
		case level(rest[0].text) > 0:
			b, n = r.section(rest, depth)
		case startsTable(rest):
			if b, n = r.rows(rest); i > 0 && b.Head.Start == rest[0].Start && introduces(lines[i-1].text) {
				b.Head.Start = lines[i-1].Start
			}
		case bullet(rest[0].text) > 0:
			if b, n = r.list(rest, depth); i > 0 && introduces(lines[i-1].text) {
				b.Head = lines[i-1].Span
			}
		default:
			b, n = r.paragraph(rest)
		}
		b.Span = Span{rest[0].Start, rest[n-1].End}
		all, i = append(all, b), i+n
	}
	return all
}

// until returns the index of the first line after the first at which a block ends.
func until(lines []line, ends func(i int) bool) int {
	n := 1
	for n < len(lines) && !ends(n) {
		n++
	}
	return n
}

func (r *reader) section(lines []line, depth int) (*Block, int) {
	own := level(lines[0].text)
	n := until(lines, func(i int) bool { return level(lines[i].text) > 0 && level(lines[i].text) <= own })
	b := &Block{Head: lines[0].Span, Kind: "#" + strconv.Itoa(own)}
	b.adopt(r.blocks(lines[1:n], depth))
	return b, n
}

func (r *reader) rows(lines []line) (*Block, int) {
	n := until(lines, func(i int) bool { return lines[i].fresh || !strings.Contains(lines[i].text, "|") })
	b, body, columns := &Block{Kind: "|"}, lines[:n], strings.Count(lines[0].text, "|")
	headed := n > 1 && isRule(lines[1].text)
	if headed {
		b.Head, body = Span{lines[0].Start, lines[1].End}, body[2:]
	}
	if names := strings.Join(strings.Fields(strings.ReplaceAll(lines[0].text, "|", " ")), " "); headed && names != "" {
		b.Kind, r.table, r.columns = "|"+names, b, columns
	} else if r.table != nil && columns == r.columns { // It goes on after a page break.
		b.Kind, b.Head = r.table.Kind, r.table.Head
	}
	kind := "row" + b.Kind
	for i, l := range body {
		row := &Block{Span: l.Span, Kind: kind, Row: true, Repeated: true, Parent: b}
		// A record may lack all but its name, so it takes bold letters or a table that starts that way.
		row.Caption = i+1 < len(body) && standsAlone(l.text) && !standsAlone(body[i+1].text) &&
			(i == 0 || b.Kids[0].Caption || strings.Contains(l.text, "**"))
		b.Kids = append(b.Kids, row)
	}
	return b, n
}

func (r *reader) list(lines []line, depth int) (*Block, int) {
	var items []*Block
	n, indent := 0, lines[0].indent
	for n < len(lines) && bullet(lines[n].text) > 0 {
		rest := lines[n:]
		size := until(rest, func(i int) bool {
			l := rest[i]
			return l.indent < indent+2 &&
				(l.fresh || bullet(l.text) > 0 || level(l.text) > 0 || introduces(l.text) || startsTable(rest[i:]))
		})
		item := &Block{Span: Span{rest[0].Start, rest[size-1].End}, Kind: "-" + r.recurring(rest[0].text)}
		if size > 1 && depth < maxNesting {
			item.Head = rest[0].Span
			item.adopt(r.blocks(rest[1:size], depth+1))
		}
		items, n = append(items, item), n+size
	}
	b := &Block{Kind: "list"}
	b.adopt(items)
	return b, n
}

func (r *reader) paragraph(lines []line) (*Block, int) {
	n := until(lines, func(i int) bool {
		return lines[i].fresh || level(lines[i].text) > 0 || bullet(lines[i].text) > 0 || startsTable(lines[i:])
	})
	b := &Block{Kind: "p" + r.look(lines[0].text)}
	if n == 1 {
		return b, n
	}
	var kids []*Block
	for _, l := range lines[:n] {
		kids = append(kids, &Block{Span: l.Span, Kind: r.look(l.text)})
	}
	if n > 2*MinRun && kids[1].Kind == kids[2].Kind && kids[2].Kind == kids[3].Kind &&
		(kids[0].Kind != kids[1].Kind || separated(lines[0].text)) && !holdsData(lines[0].text, lines[1].text) {
		b.Head, kids = lines[0].Span, kids[1:]
	}
	b.adopt(kids)
	return b, n
}

// adopt makes blocks the kids of b, with those that recur together as one.
func (b *Block) adopt(blocks []*Block) { b.own(grouped(blocks)) }

func (b *Block) own(kids []*Block) {
	b.Kids = kids
	counts := map[string]int{}
	for _, kid := range kids {
		counts[kid.Kind]++
	}
	for _, kid := range kids {
		kid.Parent, kid.Repeated = b, counts[kid.Kind] >= MinRun
	}
}
