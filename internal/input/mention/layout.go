package mention

import (
	"sort"
	"strings"
)

// line is a line of the text that is not empty.
type line struct {
	start, end int
	// from and to are its tokens.
	from, to int
	// block is the first line of its paragraph or table.
	block int
	// section is the line of the Markdown heading that it is or stands under, and level that heading's, or 0.
	section, level int
	// table says that bars part it into cells, and head that it names a table's columns.
	table, head bool
	bars        []int
}

// findLines fills t.lines, and tells each token its line and cell.
func (t *Text) findLines() {
	fresh, section, level := true, 0, 0
	for start := 0; start < len(t.source); {
		text := t.source[start:]
		if n := strings.IndexAny(text, "\r\n"); n >= 0 {
			text = text[:n]
		}
		l := line{start: start, end: start + len(text), block: len(t.lines)}
		if start = l.end + 1; strings.HasPrefix(t.source[l.end:], "\r\n") {
			start++
		}
		if text = strings.TrimSpace(text); text == "" {
			fresh = true
			continue
		}
		if title := strings.TrimLeft(text, "#"); title != text && strings.HasPrefix(title, " ") {
			section, level = len(t.lines), len(text)-len(title)
		}
		l.table, l.section, l.level = text[0] == '|', section, level
		if n := len(t.lines); !fresh && text[0] != '#' {
			last := &t.lines[n-1]
			if strings.Trim(text, "|-: ") == "" && strings.Contains(text, "|") {
				last.table, last.head, l.table = true, true, true
			}
			if l.table = l.table || last.table && strings.Contains(text, "|"); l.table == last.table {
				l.block = last.block
			}
		}
		t.lines, fresh = append(t.lines, l), false
	}
	n := 0
	for i := range t.tokens {
		k := &t.tokens[i]
		if k.start < t.lines[n].start || k.start >= t.lines[n].end {
			n = t.lineAt(k.start)
		}
		k.line = int32(n)
		l := &t.lines[n]
		if l.to == 0 {
			l.from, l.to = i, i
		}
		if l.to == i { // The targets of links stand apart.
			l.to++
		}
		if l.table && k.text == "|" && (k.start == 0 || t.source[k.start-1] != '\\') {
			l.bars = append(l.bars, k.start)
		}
		k.cell = int32(sort.SearchInts(l.bars, k.start))
	}
}

func (t *Text) lineAt(offset int) int {
	return max(sort.Search(len(t.lines), func(i int) bool { return t.lines[i].start > offset })-1, 0)
}

// Position is where in its layout a text has a byte.
type Position struct {
	// Line counts the lines that are not empty, and Block is the first of the paragraph or table.
	Line, Block int
	// Table says that the line is a row of a Markdown table.
	Table bool
	// Cell counts the bars before the byte in a table's row.
	Cell int
}

// Position returns the position of a byte offset.
func (t *Text) Position(offset int) Position {
	if len(t.lines) == 0 {
		return Position{}
	}
	n := t.lineAt(offset)
	l := &t.lines[n]
	return Position{n, l.block, l.table, sort.SearchInts(l.bars, offset)}
}

// LineStart returns the byte offset of a line.
func (t *Text) LineStart(line int) int { return t.lines[max(line, 0)].start }

// LineEnd returns the byte offset at which a line ends.
func (t *Text) LineEnd(line int) int { return t.lines[line].end }

// looksCommaSeparated reports whether the first line is like the header of a CSV file, and the second like its row.
func (t *Text) looksCommaSeparated() bool {
	if len(t.lines) < 2 {
		return false
	}
	head, row := t.source[t.lines[0].start:t.lines[0].end], t.source[t.lines[1].start:t.lines[1].end]
	commas := strings.Count(head, ",")
	for i := t.lines[0].from; i < t.lines[0].to; i++ {
		if t.at(i).is(",") && (t.at(i+1).gap != touching || t.at(i+1).class == digits) {
			return false
		}
	}
	return commas > 0 && strings.Count(row, ",") >= commas && !strings.ContainsAny(head, ";|\t")
}
