package compose

import (
	"maps"
	"slices"
)

// Grid writes the cells of a sheet, which come in the order of their rows and
// columns; rows holds the row in which each is shown. Empty rows divide it into
// tables, and a table leaves out its empty columns. A lone cell above a table is
// its title, and not its header.
func (b *Builder) Grid(cells []Span, rows []int) {
	for len(cells) > 0 {
		n := 1
		if len(cells) == 1 || rows[1] != rows[0] {
			b.Line("", cells[:1])
		} else {
			for n < len(cells) && rows[n] <= rows[n-1]+1 {
				n++
			}
			b.gridTable(cells[:n], rows[:n])
		}
		if n < len(cells) && rows[n] > rows[n-1]+1 {
			b.Break()
		}
		cells, rows = cells[n:], rows[n:]
	}
}

func (b *Builder) gridTable(cells []Span, rows []int) {
	index := map[int]int{}
	for _, c := range cells {
		index[c.Column] = 0
	}
	for i, column := range slices.Sorted(maps.Keys(index)) {
		index[column] = i
	}
	b.Break()
	var row []Cell
	first := true
	for i, c := range cells {
		row = append(append(row, make([]Cell, max(index[c.Column]-len(row), 0))...), cells[i:i+1])
		if i+1 == len(cells) || rows[i+1] != rows[i] {
			if b.row(row, len(index), first) {
				first = false
			}
			row = row[:0]
		}
	}
	b.Break()
}
