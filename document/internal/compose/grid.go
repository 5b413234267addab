package compose

import (
	"maps"
	"slices"
	"strings"
	"unicode"
)

// Grid writes the cells of a sheet, which come in the order of their rows and
// columns; rows holds the row in which each is shown. Empty rows divide it into
// tables, unless the next row fits the table. A table leaves out its empty columns.
// A lone cell above a table is its title, and not its header.
func (b *Builder) Grid(cells []Span, rows []int) {
	for len(cells) > 0 {
		n := 1
		if len(cells) == 1 || rows[1] != rows[0] {
			b.Line("", cells[:1])
		} else {
			used := map[int]bool{cells[0].Column: true}
			for ; n < len(cells) && (rows[n] <= rows[n-1]+1 || fits(cells[n:], rows[n:], used)); n++ {
				used[cells[n].Column] = true
			}
			b.gridTable(cells[:n], rows[:n])
		}
		if n < len(cells) && rows[n] > rows[n-1]+1 {
			b.Break()
		}
		cells, rows = cells[n:], rows[n:]
	}
}

// fits reports whether the first row goes on with a table: it has just its columns, or some and a figure.
func fits(cells []Span, rows []int, used map[int]bool) bool {
	n, figure := 0, false
	for ; n < len(cells) && rows[n] == rows[0]; n++ {
		if !used[cells[n].Column] {
			return false
		}
		figure = figure || strings.ContainsFunc(cells[n].Text, unicode.IsDigit)
	}
	return n == len(used) || (n > 1 && figure)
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
