package document

import (
	"io"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/internal/input/textenc"
)

// readText reads plain text, or CSV if it is a table.
func (j *job) readText(b *compose.Builder, data []byte, isTable bool) error {
	text, err := textenc.Decode(data)
	if err != nil {
		return err
	}
	var cells []compose.Span
	if isTable && len(text) <= compose.MaxText {
		if cells, err = csvCells(b, text); err != nil {
			return err
		}
	}
	switch {
	case cells == nil:
		b.Paragraph(text)
	case j.opts.KeepCSV:
		b.Verbatim(text, locateCells(text, cells))
	default:
		rows := make([]int, len(cells))
		for i, c := range cells {
			rows[i] = c.Row
		}
		b.Grid(cells, rows)
	}
	return nil
}

func csvCells(b *compose.Builder, text string) (cells []compose.Span, err error) {
	lines, err := table.Text(strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(lines)
	text = string(data)
	separator := table.Separator(text)
	if err != nil || separator == 0 {
		return nil, err
	}
	err = table.Records(text, separator, func(row int, record []string) error {
		before := len(cells)
		for i, value := range record {
			if value != "" {
				cells = append(cells, compose.Span{Text: value, Row: row, Column: i + 1})
			}
		}
		return b.AddCells(len(cells) - before)
	})
	return cells, err
}

// locateCells finds cells in the text that they were read from, word by word,
// since quoting changes what stands between their words.
func locateCells(text string, cells []compose.Span) (found assay.Cells) {
	const reach = 1 << 10
	at := 0
	for _, c := range cells {
		cell := assay.Cell{Start: -1, Row: c.Row, Column: c.Column}
		for word := range strings.FieldsFuncSeq(c.Text, func(r rune) bool { return r <= ' ' || r == '"' }) {
			if i := strings.Index(text[at:min(at+len(word)+reach, len(text))], word); i >= 0 {
				if cell.Start < 0 {
					cell.Start = at + i
				}
				at += i + len(word)
			}
		}
		if cell.End = at; cell.Start >= 0 {
			found = append(found, cell)
		}
	}
	return found
}
