package table

import (
	"errors"
	"io"
	"regexp"
	"strings"
)

var (
	separatorLine = regexp.MustCompile(`^"?sep=.?"?[,;]*\n`)
	decimalComma  = regexp.MustCompile(`\d,\d`)
)

// Separator returns what separates the cells of a text from [Text], or 0 if the
// text is no table. In a table, a header and nearly all the rows below it have the same
// number of cells. Only the start of the text is looked at.
func Separator(text string) rune {
	if len(text) > headBytes {
		text = text[:strings.LastIndexByte(text[:headBytes], '\n')+1]
	}
	text = separatorLine.ReplaceAllString(text, "")
	var best rune
	bestWidth := 1
	for _, comma := range "\t;,|" {
		var rows []Row
		counts, width := map[int]int{}, 0
		r := newCSV(strings.NewReader(text), comma)
		for row, err := next(r); !errors.Is(err, io.EOF); row, err = next(r) {
			if n := len(row.Cells); err != nil || filled(row.Cells) > 0 {
				if rows, counts[n] = append(rows, row), counts[n]+1; n > 1 && counts[n] > counts[width] {
					width = n
				}
			}
		}
		for len(rows) > 0 && len(rows[0].Cells) != width {
			rows = rows[1:]
		}
		const maxTitleLines = 20
		if width <= bestWidth || counts[width] < 2 || 4*counts[width] < 3*len(rows) || rows[0].Line > maxTitleLines {
			continue
		}
		// Sentences and amounts hold commas too, and a Markdown table is fine as it is.
		header := strings.Split(text, "\n")[rows[0].Line-1]
		prose := comma != '\t' && width == 2 && strings.Contains(header, string(comma)+" ")
		if !prose && !strings.HasPrefix(header, "|") &&
			(comma != ',' || !decimalComma.MatchString(header)) && isHeader(rows[0]) {
			best, bestWidth = comma, width
		}
	}
	return best
}

// isHeader reports whether a row could name columns: it is neither a sentence nor a line of JSON or HTML.
func isHeader(row Row) bool {
	last := row.Cells[len(row.Cells)-1]
	for _, cell := range row.Cells {
		if strings.Count(cell, " ") > 7 || strings.ContainsAny(cell, "{}") || strings.HasPrefix(cell, "<") {
			return false
		}
	}
	return (last != "" || len(row.Cells) > 2) && (strings.Count(last, " ") < 2 || !strings.HasSuffix(last, "."))
}

// Records calls visit with every record of a text, numbered as a spreadsheet
// numbers its rows. A stray quote mark stays in its cell.
func Records(text string, separator rune, visit func(number int, cells []string) error) error {
	r := newCSV(strings.NewReader(separatorLine.ReplaceAllString(text, "")), separator)
	r.LazyQuotes = true
	wrapped := 0 // the line breaks inside cells so far
	for {
		row, err := next(r)
		if errors.Is(err, io.EOF) {
			return nil
		} else if err == nil {
			err = visit(row.Line-wrapped, row.Cells)
		}
		if err != nil {
			return err
		}
		wrapped += strings.Count(strings.Join(row.Cells, ""), "\n")
	}
}
