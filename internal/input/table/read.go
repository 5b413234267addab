// Package table reads files of rows (CSV, JSON Lines or a JSON array) as people
// and spreadsheets really save them, and writes cells that a spreadsheet keeps as text.
//
// It reads UTF-8 with or without a byte order mark, UTF-16 and windows-1252;
// commas, semicolons, tabs or bars; any line ending; title rows above the
// header; and blank rows. Cells are trimmed.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
)

// headBytes is how far into a file its header may stand.
const headBytes = 64 << 10

// ErrNoHeader is the cause of Read's error when no row names a wanted column.
var ErrNoHeader = errors.New("no header row")

// Table is a CSV file, read up to its header.
type Table struct {
	Header []string
	csv    *csv.Reader
	row    *rowLimit
}

// Row is one record with the line that it starts on. It has at least as many
// cells as the header.
type Row struct {
	Line  int
	Cells []string
}

// Cell returns the cell of a column, or "" for the column -1.
func (r Row) Cell(column int) string {
	if column < 0 {
		return ""
	}
	return r.Cells[column]
}

// Read is [Open] and [File.Table], for a file that can only be CSV.
func Read(r io.Reader, names ...string) (*Table, error) {
	f, err := Open(r)
	if err != nil {
		return nil, err
	}
	return f.Table(names...)
}

// Table reads f as CSV, up to its header: the first row that has one of the
// given column names, compared as [Table.Column] does.
func (f *File) Table(names ...string) (*Table, error) {
	best := Table{row: f.row}
	head, err := f.text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, assay.Wrap(err)
	}
	var bestComma rune
	bestLine := 0
	for _, comma := range ",;\t|" {
		header, line := findHeader(newCSV(bytes.NewReader(head), comma), names)
		// A title row may name a column too, but it fills fewer cells.
		if filled(header) > filled(best.Header) {
			best.Header, bestComma, bestLine = header, comma, line
		}
	}
	if best.Header == nil {
		return nil, invalidf("%w: the file needs a column named %s", ErrNoHeader, strings.Join(names, " or "))
	}
	best.csv = newCSV(f.text, bestComma)
	for {
		if row, err := next(best.csv); errors.Is(err, io.EOF) || row.Line >= bestLine {
			return &best, nil
		}
	}
}

// findHeader returns the first row with one of the names, unless that row has a
// single cell and a wider one with such a name follows.
func findHeader(r *csv.Reader, names []string) (header []string, line int) {
	for range 100 {
		row, err := next(r)
		if errors.Is(err, io.EOF) || filled(header) > 1 {
			break
		}
		if (&Table{Header: row.Cells}).Column(names...) >= 0 && filled(row.Cells) > filled(header) {
			header, line = row.Cells, row.Line
		}
	}
	return header, line
}

func newCSV(r io.Reader, comma rune) *csv.Reader {
	c := csv.NewReader(r)
	c.Comma, c.FieldsPerRecord, c.TrimLeadingSpace = comma, -1, comma != '\t'
	return c
}

func next(r *csv.Reader) (Row, error) {
	cells, err := r.Read()
	if bad, ok := errors.AsType[*csv.ParseError](err); ok {
		return Row{Line: bad.StartLine}, invalidf(
			"line %d has a stray or unclosed quote mark: put the cell in quotes and double the quote marks in it",
			bad.StartLine)
	}
	if err != nil {
		return Row{}, err
	}
	for i, cell := range cells {
		cells[i] = unguard(norm.NFC.String(strings.TrimFunc(cell, isBlank)))
	}
	line, _ := r.FieldPos(0)
	return Row{line, cells}, nil
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func filled(cells []string) (n int) {
	for _, cell := range cells {
		if cell != "" {
			n++
		}
	}
	return n
}

// Column returns the index of the first of names that the header has, or -1.
// Case, spaces and punctuation do not count.
func (t *Table) Column(names ...string) int {
	for _, name := range names {
		if i := slices.IndexFunc(t.Header, func(h string) bool { return h != "" && fold(h) == fold(name) }); i >= 0 {
			return i
		}
	}
	return -1
}

func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Rows yields the rows below the header, without blank ones and repeats of the
// header. A bad row comes as an error of [assay.KindInvalidInput] that names its
// line, and the listing goes on; it ends after an error whose Row has no Line.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for {
			t.row.next()
			row, err := next(t.csv)
			if errors.Is(err, io.EOF) {
				return
			}
			fence := filled(row.Cells) == 1 && row.Cells[0] == "```" // It closes a table that was pasted from a chat.
			if err == nil && (filled(row.Cells) == 0 || fence || slices.Equal(row.Cells, t.Header)) {
				continue
			}
			for len(row.Cells) < len(t.Header) {
				row.Cells = append(row.Cells, "")
			}
			if filled(row.Cells[len(t.Header):]) > 0 {
				err = invalidf("line %d has more cells than the header's %d: put a cell that holds %q in quotes",
					row.Line, len(t.Header), t.csv.Comma)
			}
			if !yield(row, err) || row.Line == 0 {
				return
			}
		}
	}
}
