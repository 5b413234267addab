package mention

import (
	"slices"
	"strings"
)

// A table may give the sign of its amounts a column of its own. A dash alone in a cell more often means
// "none", and S may be a size, so the rest of the column decides.

var (
	// cellSigns gives the meaning of what may be all of a cell in a column of signs.
	cellSigns = tableOf(map[sign]string{
		negative: "- s soll dr debit ./. -/- (-) minus (", positive: "+ h haben (+) plus", eitherSign: "d c cr",
	})
	// signTitles name a column of signs, and vagueTitles may do so.
	signTitles  = setOf("vorzeichen vorz vz sign +/- -/+ +- ± s/h sh h/s soll/haben d/c dr/cr cr/dr debit/credit")
	vagueTitles = setOf("typ type art kz kennzeichen richtung direction buchungsart operator")
)

// column is what the cells of a table's column hold.
type column struct {
	title string
	// signs counts the cells with a sign, plus those of them with a positive one, and others the rest.
	signs, plus, others int
}

// cell is the tokens from up to to.
type cell struct{ from, to int }

// cellsOf parts a line at its bars, or else at the semicolons or commas of a CSV file.
func (t *Text) cellsOf(l *line) (cells []cell) {
	from := l.from
	for i := l.from; i < l.to; i++ {
		if k := t.at(i); k.is("|") || !l.table && (k.is(";") || t.commaSeparated && k.is(",") && !k.taken) {
			cells, from = append(cells, cell{from, i}), i+1
		}
	}
	if cells == nil {
		return nil
	}
	return append(cells, cell{from, l.to})
}

// textOf returns the start of what a cell holds, without spaces, quotes and currencies.
func (t *Text) textOf(c cell) (text string) {
	for i := c.from; i < min(c.to, c.from+8); i++ {
		if k := t.at(i); !k.is(`"`) && currencies[k.text] == "" {
			text += k.text
		}
	}
	return text
}

// applySignCells gives the amounts of all tables the signs that stand in the cells beside them.
func (t *Text) applySignCells() {
	for first, n := 0, 1; n <= len(t.lines); n++ {
		if n == len(t.lines) || t.lines[n].block != t.lines[first].block {
			t.applySignColumns(t.lines[first:n])
			first = n
		}
	}
}

func (t *Text) applySignColumns(lines []line) {
	var rows [][]cell
	var columns []column
	for n := range lines {
		cells := t.cellsOf(&lines[n])
		if len(cells) == 0 || n > 0 && lines[n-1].head {
			continue
		}
		// A converter may have made a header of the first row of amounts.
		titles := len(rows) == 0 && !slices.ContainsFunc(t.Between(lines[n].start, lines[n].end), func(m Mention) bool {
			return m.shape() == price || !lines[n].head
		})
		rows, columns = append(rows, cells), append(columns, make([]column, max(len(cells)-len(columns), 0))...)
		for i, c := range cells {
			text := t.textOf(c)
			switch s, ok := cellSigns[text]; {
			case titles && text == "":
				columns[i].title = t.join(c.from, min(c.to, c.from+1))
			case titles:
				columns[i].title = strings.TrimSuffix(text, ".")
			case ok && s == positive:
				columns[i].signs, columns[i].plus = columns[i].signs+1, columns[i].plus+1
			case ok:
				columns[i].signs++
			case text != "" && text != "=":
				columns[i].others++
			}
		}
	}
	for _, cells := range rows {
		for i, c := range cells {
			if s := cellSigns[t.textOf(c)]; s != positive {
				t.applySignCell(cells, i, columns)
			}
		}
	}
}

// applySignCell gives the sign in the i-th cell of a row to the amount beside it.
func (t *Text) applySignCell(cells []cell, i int, columns []column) {
	own, text := columns[i], t.textOf(cells[i])
	before, left := t.amountBeside(cells, i, -1)
	after, right := t.amountBeside(cells, i, 1)
	proven := signTitles[own.title] || own.plus > 0 && own.others < own.signs
	pricedAfter := after != nil && after.shape() == price
	if before != nil && (text == "(" || before.shape() != price && (!proven || pricedAfter)) {
		before = nil // It is more likely a count.
	}
	give := func(m *Mention, title string, sure bool) {
		// A title that spans both columns stands above one of them, or above each.
		named := own.title != "" && title != "" && title != own.title && !vagueTitles[own.title]
		switch {
		case m == nil || m.amount.sign != positive:
		case !proven && (own.others > own.signs || text == "-" && (own.others > 0 || named)):
		case sure:
			m.amount.sign = cellSigns[text]
		default:
			m.amount.sign = eitherSign
		}
	}
	// Between two amounts, a letter is that of the first, and a mark may be that of either.
	letter := t.at(cells[i].from).class == letters || t.at(cells[i].from+1).class == letters
	give(before, columns[left].title, letter && (proven || own.others == 0) || proven && after == nil)
	if before == nil || !letter {
		give(after, columns[right].title, before == nil && (proven || !letter && text != "-"))
	}
}

// amountBeside returns the number that fills the next cell in a direction, or the one beyond a cell that
// is empty or has a currency. It also returns the index of the number's cell.
func (t *Text) amountBeside(cells []cell, i, step int) (*Mention, int) {
	n := i + step
	if n >= 0 && n < len(cells) && t.textOf(cells[n]) == "" {
		n += step
	}
	if n < 0 || n >= len(cells) || cells[n].from == cells[n].to {
		return nil, i
	}
	from, to := cells[n].from, cells[n].to
	if to-from > 2 && t.at(from).is(`"`) {
		from, to = from+1, to-1
	}
	k := t.at(from)
	if step < 0 {
		k = t.at(to - 1)
	}
	if m := t.mentionAt(k.start); m != nil && m.amount != nil && !isYear(m.amount.numeral) {
		return m, n
	}
	return nil, i
}
