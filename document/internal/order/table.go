package order

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
)

// line is a row cut into cells. In a table, cells[i] is in column i and may be empty.
type line struct {
	row
	cells []run
}

var listMark = regexp.MustCompile(`^([^\pL\pN€$£¥%]|\(?(\d{1,2}(\.\d{1,2})*|[a-z]|[ivx]+)[.)]|\[\d+\])$`)

// cut returns rows[i] in cells. A gap of middling width may be a stretched space, so it
// counts only if something else speaks for it. Space is the usual one, as a share of the font's size.
func cut(rows []row, i int, space float64, rules Rules) line {
	r := rows[i]
	stretched := justified(rows, i)
	narrowest := math.Inf(1)
	for k := 1; k < len(r.run); k++ {
		if gap := r.run[k].Start - r.run[k-1].End; gap > 0.15*r.size {
			narrowest = min(narrowest, gap)
		}
	}
	wide := len(r.gaps(1.5*r.size)) - 2
	l, start := line{row: r}, 0
	for k := 1; k < len(r.run); k++ {
		before, w := r.run[k-1], r.run[k]
		gap, size := w.Start-before.End, max(min(w.Size, before.Size), 0.8*r.size)
		neighbour := func(holds func(gap gutter) bool) bool {
			return slices.ContainsFunc([]int{i - 2, i - 1, i + 1, i + 2}, func(n int) bool {
				return n >= 0 && n < len(rows) && holds(rows[n].gapAt((before.End+w.Start)/2))
			})
		}
		sameEdge := func(g gutter) bool {
			return g.right-g.left >= 0.7*size && min(math.Abs(g.right-w.Start), math.Abs(g.left-before.End)) < 0.02*size
		}
		ends := gap > 2.2*size
		switch {
		case rules.parts(before, w):
			ends = true
		case stretched, k == 1 && gap < 3*size && wide <= 1 && listMark.MatchString(before.Text):
			ends = false
		case wide >= 2 && gap > 1.6*space*size: // The row is a table's anyway.
			ends = gap > size || neighbour(func(g gutter) bool { return g.right-g.left > 1.6*space*size })
		case gap >= 0.7*size && !ends:
			loose := gap < 3*narrowest || strings.ContainsAny(before.Text[len(before.Text)-1:], ".,;:!?")
			ends = !loose || (run{before}.numeric() && run{w}.numeric()) || neighbour(sameEdge)
		}
		if ends {
			l.cells, start = append(l.cells, r.run[start:k:k]), k
		}
	}
	l.cells = append(l.cells, r.run[start:])
	return l
}

// justified reports whether rows[i] is a line of a paragraph that is stretched to both margins: its
// spaces are all alike, and so are those of a full line near it, where they are narrow.
func justified(rows []row, i int) bool {
	const reach, maxSpace = 3, 9
	r := rows[i]
	if space := r.evenSpace(); space == 0 || space > maxSpace*r.size || r.numeric() ||
		(len(r.run) == 2 && r.run[1:].numeric()) {
		return false
	}
	return slices.ContainsFunc(rows[max(i-reach, 0):min(i+reach+1, len(rows))], func(near row) bool {
		space := near.evenSpace()
		return near.baseline != r.baseline && space > 0 && space < 1.5*r.size &&
			len(near.run) >= 4 && !near.numeric() &&
			math.Abs(near.baseline-r.baseline) < 1.5*reach*r.size &&
			max(math.Abs(near.start()-r.start()), math.Abs(near.end()-r.end())) < 0.2*r.size
	})
}

// evenSpace returns the width of the row's spaces, or 0 if they differ.
func (r row) evenSpace() float64 {
	least, most := math.Inf(1), 0.0
	for k := 1; k < len(r.run); k++ {
		if gap := r.run[k].Start - r.run[k-1].End; gap > 0.1*r.size {
			least, most = min(least, gap), max(most, gap)
		}
	}
	if most-least > 0.2*r.size {
		return 0
	}
	return most
}

// gapAt returns the white between two of the row's words that holds x, or one without width.
func (r row) gapAt(x float64) gutter {
	at, _ := slices.BinarySearchFunc(r.run, x, func(w Word, x float64) int { return cmp.Compare(w.Start, x) })
	if at == 0 || at == len(r.run) || r.run[at-1].End > x {
		return gutter{}
	}
	return gutter{left: r.run[at-1].End, right: r.run[at].Start}
}

// usualSpace returns the width of a space in rows, as a share of the font's size.
func usualSpace(rows []row) float64 {
	var spaces []float64
	for _, r := range rows {
		for k := 1; k < len(r.run); k++ {
			if space := (r.run[k].Start - r.run[k-1].End) / r.size; space > 0.1 && space < 1 {
				spaces = append(spaces, space)
			}
		}
	}
	return max(median(spaces, func(space float64) float64 { return space }), 0.25)
}

// fit reports whether two lines could be rows of one table: no cell of one runs through two of the other.
func fit(a, b line) bool {
	bridges := func(a, b line) bool {
		return slices.ContainsFunc(a.cells, func(cell run) bool {
			i, _ := slices.BinarySearchFunc(b.cells, cell.start(), func(c run, x float64) int {
				return cmp.Compare(c.end(), x)
			})
			return i+1 < len(b.cells) && b.cells[i+1].start() < cell.end()
		})
	}
	return !bridges(a, b) && !bridges(b, a)
}

// column is where a table's column lies.
type column struct{ start, end float64 }

func (c column) overlap(cell run) float64 { return min(c.end, cell.end()) - max(c.start, cell.start()) }

// columnsOf returns the columns of a table. The lines with the most cells set
// them, and the others widen them or add to them.
func columnsOf(lines []line) (all []column) {
	lines = slices.Clone(lines)
	slices.SortStableFunc(lines, func(a, b line) int { return cmp.Compare(len(b.cells), len(a.cells)) })
	for _, l := range lines {
		for _, cell := range l.cells {
			own := column{cell.start(), cell.end()}
			i, _ := slices.BinarySearchFunc(all, own.start, func(c column, x float64) int {
				return cmp.Compare(c.end, x)
			})
			switch {
			case len(l.cells) < 2:
			case i == len(all) || all[i].start > own.end:
				all = slices.Insert(all, i, own)
			case i+1 == len(all) || all[i+1].start > own.end:
				all[i] = column{min(all[i].start, own.start), max(all[i].end, own.end)}
			}
		}
	}
	return joinNeighbours(all, lines)
}

// joinNeighbours joins two columns that lie close and that no line uses both of,
// such as a heading set to the left and its numbers set to the right. The heading
// is alone in its column, which tells them from a debit and a credit column.
func joinNeighbours(all []column, lines []line) []column {
	used := make([][]int, len(all))
	for n, l := range lines {
		for i, cell := range arrange(l, all) {
			if len(cell) > 0 && len(l.cells) > 1 && i < len(all) {
				used[i] = append(used[i], n)
			}
		}
	}
	for i := len(all) - 2; i >= 0; i-- {
		shared := slices.ContainsFunc(used[i], func(n int) bool { return slices.Contains(used[i+1], n) })
		nearest := i == 0 || len(used[i]) == 1 || all[i+1].start-all[i].end < all[i].start-all[i-1].end
		if min(len(used[i]), len(used[i+1])) == 1 && nearest && !shared {
			all[i].end, used[i] = all[i+1].end, append(used[i], used[i+1]...)
			all, used = slices.Delete(all, i+1, i+2), slices.Delete(used, i+1, i+2)
		}
	}
	return all
}

// cutAt cuts a row's cells where a word starts just as a column does. No more than a space
// may lie between a cell that is set to the right and one that is set to the left.
func (l line) cutAt(columns []column) (cells []run) {
	if len(l.cells) < 3 {
		return l.cells
	}
	for _, cell := range l.cells {
		for k := 1; k < len(cell); k++ {
			i, _ := slices.BinarySearchFunc(columns, cell[k].Start-0.02*l.size, func(c column, x float64) int {
				return cmp.Compare(c.start, x)
			})
			if i > 0 && i < len(columns) && columns[i].start < cell[k].Start+0.02*l.size &&
				columns[i-1].overlap(cell) > 0 {
				cells, cell, k = append(cells, cell[:k:k]), cell[k:], 0
			}
		}
		cells = append(cells, cell)
	}
	return cells
}

// arrange returns the line's cells, each in the first column that it touches and that is still free.
func arrange(l line, columns []column) []run {
	cells := make([]run, 0, len(columns))
	for _, cell := range l.cells {
		for len(cells) < len(columns)-1 && columns[len(cells)].overlap(cell) < 0 &&
			columns[len(cells)].start < cell.start() {
			cells = append(cells, nil)
		}
		cells = append(cells, cell)
	}
	return cells
}

// table returns the lines as the rows of a table. A line that only continues
// the text of cells joins their row.
func table(lines []line, rules Rules) [][]run {
	columns := columnsOf(lines)
	for i := range lines {
		lines[i].cells = lines[i].cutAt(columns)
	}
	columns = columnsOf(lines)
	arranged := make([][]run, len(lines))
	for i, l := range lines {
		arranged[i] = arrange(l, columns)
	}
	sameRow := rules.sameRow(lines, arranged, columns)
	var rows [][]run
	var above []run // the cells of the line before
	for i, l := range lines {
		cells := arranged[i]
		switch {
		case sameRow[i], i > 0 && continues(lines[i-1], l, rows[len(rows)-1], above, cells, columns),
			i > 0 && i+1 < len(lines) && centred(lines[i-1], l, lines[i+1]),
			i > 1 && centred(lines[i-2], lines[i-1], l):
			row := &rows[len(rows)-1]
			*row = append(*row, make([]run, max(len(cells)-len(*row), 0))...)
			for k, cell := range cells {
				(*row)[k] = append(slices.Clip((*row)[k]), cell...)
			}
		default:
			rows = append(rows, slices.Clone(cells))
		}
		above = cells
	}
	return rows
}

// continues reports whether l belongs to the row of the line before: all its cells go on with
// text that had filled their columns, or the row so far is only such text, which goes on in l.
func continues(before, l line, row, above, cells []run, columns []column) bool {
	if l.top()-before.bottom() > 0.45*l.size || max(len(above), len(cells)) > len(columns) {
		return false
	}
	wraps := func(in []run) bool {
		for i := range in {
			if len(in[i]) == 0 {
				continue
			}
			if i >= min(len(above), len(cells)) || len(above[i]) == 0 || len(cells[i]) == 0 {
				return false
			}
			upper, lower := above[i], cells[i]
			if broken(upper[len(upper)-1].Text, lower[0].Text) && math.Abs(lower.start()-upper.start()) < l.size {
				continue
			}
			if upper.numeric() || lower.numeric() || math.Abs(lower.start()-upper.start()) > l.size ||
				(i+1 < len(columns) && max(upper.end(), lower.end()) > columns[i+1].start) ||
				upper.end()+l.size/4+lower[0].End-lower[0].Start < max(columns[i].end, lower.end()) {
				return false
			}
		}
		return true
	}
	filled := len(slices.DeleteFunc(slices.Clone(row), func(c run) bool { return len(c) == 0 }))
	if filled == 1 { // A lone cell in the first column may be a heading, unless it is long.
		return len(columns) >= 3 && (len(above[0]) == 0 || len(above[0]) >= 3) && wraps(above)
	}
	return filled >= 3 && 2*len(l.cells) <= filled && wraps(cells)
}

// centred reports whether the middle line is a row whose wrapped cell lies half a line above and below it.
func centred(above, middle, below line) bool {
	wrapped := func(l line) bool {
		return len(l.cells) < len(middle.cells) && math.Abs(l.baseline-middle.baseline) < 0.85*middle.size &&
			!slices.ContainsFunc(l.cells, run.numeric)
	}
	return wrapped(above) && wrapped(below)
}
