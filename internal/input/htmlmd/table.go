package htmlmd

import (
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	// tableSpare bounds what spans add to a page: one cell can ask for millions.
	tableSpare = 1 << 20
	maxColspan = 100
	// layoutCell is the size from which a cell without headers is a column of the page.
	layoutCell = 600
	// recordCell is that size for a table whose cells hold headings or tables.
	recordCell = 60
)

// grid is a table whose spans are written out.
type grid struct {
	rows [][]string
	// header is true if the first row has only header cells.
	header bool
	// labelled is true once any header cell has been met.
	labelled bool
	// own tells, by column, whether a cell with text starts there.
	own []bool
	// spans holds, by column, the cells that reach into the rows below.
	spans []span
}

type span struct {
	text string
	rows int
}

func (r *renderer) table(n *node) {
	if r.w.joiner == " " || isLayout(n) {
		r.block(n, gapBlock)
		return
	}
	var g grid
	r.w.separate(gapBlock)
	r.rows(n, &g)
	r.w.separate(gapBlock)
	struck := r.w.struck
	if r.w.strike(false); r.inCell { // The cells have their marks already.
		r.writeInnerGrid(&g)
	} else {
		r.writeGrid(&g)
	}
	r.w.strike(struck)
	r.w.separate(gapBlock)
}

// isLayout reports whether a table arranges the page and holds no records.
func isLayout(table *node) bool {
	if role := table.attr("role"); role == "presentation" || role == "none" {
		return true
	}
	const section = holdsHeading | holdsTable
	var headers, large, nested, long, parts bool
	cells := 0
	var inspect func(*node)
	inspect = func(n *node) {
		for c := n.first; c != nil; c = c.next {
			switch c.tag {
			case atom.Thead, atom.Tbody, atom.Tfoot, atom.Tr:
				inspect(c)
			case atom.Td, atom.Th:
				cells++
				headers = headers || c.tag == atom.Th
				large = large || c.size > layoutCell || c.holds&holdsTitle != 0 || c.holds&section == section
				long, parts = long || c.size > recordCell, parts || c.holds&(holdsHeading|holdsTable) != 0
				nested = nested || c.holds&holdsMain != 0 || c.holds&holdsTable != 0 && c.size > layoutCell
			}
		}
	}
	inspect(table)
	return nested || parts && cells == 1 || (large || long && parts) && !headers
}

// rows adds the rows in n to g. It writes all else, such as the caption, at once.
func (r *renderer) rows(n *node, g *grid) {
	for c := n.first; c != nil; c = c.next {
		if c.tag != atom.Tr && !isRowGroup(c.tag) {
			r.node(c)
			continue
		}
		outer, struck := r.place, r.w.struck
		if t := r.traits(c); r.enter(c, t) {
			if r.w.strike(struck || t&traitStruck != 0); c.tag == atom.Tr {
				r.row(c, g)
			} else {
				r.rows(c, g)
				g.spans = nil
			}
		}
		r.place = outer
		r.w.strike(struck)
	}
}

func (r *renderer) row(tr *node, g *grid) {
	var row []string
	spanned := func() bool { return len(row) < len(g.spans) && g.spans[len(row)].rows > 0 }
	continueSpan := func() {
		s := &g.spans[len(row)]
		s.rows--
		row = append(row, r.repeat(s.text))
	}
	header := true
	for c := tr.first; c != nil; c = c.next {
		if c.tag != atom.Td && c.tag != atom.Th {
			r.node(c)
			continue
		}
		for spanned() && r.spare > 0 {
			continueSpan()
		}
		g.labelled = g.labelled || c.tag == atom.Th
		text := r.cell(c, g)
		if text != "" {
			g.own = append(g.own, make([]bool, max(len(row)+1-len(g.own), 0))...)
			g.own[len(row)] = true
		}
		header = header && (c.tag == atom.Th || text == "")
		across, _ := strconv.Atoi(c.attr("colspan"))
		down, err := strconv.Atoi(c.attr("rowspan"))
		if err == nil && down == 0 {
			down = tableSpare // To the end of the row group.
		}
		for i := 0; i == 0 || i < min(across, maxColspan) && r.spare > 0; i++ {
			if i > 0 {
				text = r.repeat(text)
			}
			if down > 1 {
				g.spans = append(g.spans, make([]span, max(len(row)+1-len(g.spans), 0))...)
				g.spans[len(row)] = span{text, down - 1}
			}
			if row = append(row, text); c.tag == atom.Td && len(text) > 40 {
				text = "" // A long cell across columns is a note, not a value of each.
			}
		}
	}
	for len(row) < len(g.spans) && r.spare > 0 {
		if spanned() {
			continueSpan()
		} else {
			row = append(row, r.repeat(""))
		}
	}
	if slices.ContainsFunc(row, func(s string) bool { return s != "" }) {
		g.header = g.header || header && len(g.rows) == 0
		g.rows = append(g.rows, row)
	}
}

// repeat returns text for one more cell, or "" once spans have added too much.
func (r *renderer) repeat(text string) string {
	if !r.spend(len(text) + len(" | ")) {
		return ""
	}
	return text
}

func (r *renderer) spend(bytes int) bool {
	r.spare -= bytes
	return r.spare >= 0
}

func (r *renderer) cell(n *node, g *grid) string {
	outer, place := r.w, r.place
	r.w = writer{joiner: "; ", struck: outer.struck}
	r.inCell, r.inRecord = true, g.labelled
	r.node(n)
	r.w.unmark()
	text := string(r.w.buf)
	r.w, r.place = outer, place
	return text
}

// writeInnerGrid writes a table within a cell, which has only one line: "[a ¦ b] [c ¦ d]".
func (r *renderer) writeInnerGrid(g *grid) {
	for _, row := range g.rows {
		var cells []string
		for column, text := range row {
			if column < len(g.own) && g.own[column] {
				cells = append(cells, text)
			}
		}
		line := strings.Join(cells, " ¦ ")
		if len(g.rows) > 1 {
			line = "[" + line + "]"
		}
		r.w.text(line + " ")
	}
}

// writeGrid writes g without its empty columns, and as plain lines if one is left.
func (r *renderer) writeGrid(g *grid) {
	columns := 0
	for _, own := range g.own {
		if own {
			columns++
		}
	}
	for i, row := range g.rows {
		r.w.separate(gapLine)
		r.w.flush('|')
		for column, text := range row {
			switch {
			case column >= len(g.own) || !g.own[column]:
			case columns == 1:
				r.w.buf = append(r.w.buf, text...)
			case text == "":
				r.w.buf = append(r.w.buf, "| "...)
			default:
				r.w.buf = append(append(append(r.w.buf, "| "...), strings.ReplaceAll(text, "|", `\|`)...), ' ')
			}
		}
		if columns == 1 {
			continue
		}
		if r.w.buf = append(r.w.buf, '|'); i == 0 && g.header {
			r.w.separate(gapLine)
			r.w.text(strings.Repeat("|-", columns) + "|")
		}
	}
}
