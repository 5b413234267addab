package table

import (
	"encoding/csv"
	"io"
	"strings"

	"github.com/assay/assay/internal/input/textenc"
)

// Writer writes CSV that a spreadsheet opens as UTF-8 and never runs as a formula.
type Writer struct {
	out     io.Writer
	csv     *csv.Writer
	started bool
}

// NewWriter returns a Writer. Call Flush at the end.
func NewWriter(w io.Writer) *Writer { return &Writer{out: w, csv: csv.NewWriter(w)} }

// Write writes one row, without control codes or direction overrides. A cell that
// starts like a formula gets an apostrophe in front, which [Read] takes off again.
func (w *Writer) Write(cells ...string) error {
	if !w.started {
		w.started = true
		if _, err := io.WriteString(w.out, "\ufeff"); err != nil {
			return err
		}
	}
	safe := make([]string, len(cells))
	for i, cell := range cells {
		if safe[i] = textenc.Plain(cell); startsFormula(safe[i]) {
			safe[i] = "'" + safe[i]
		}
	}
	return w.csv.Write(safe)
}

// Flush writes what is buffered and returns any earlier error.
func (w *Writer) Flush() error {
	w.csv.Flush()
	return w.csv.Error()
}

// startsFormula looks past apostrophes, so that guarding a cell can be undone.
func startsFormula(cell string) bool {
	cell = strings.TrimLeftFunc(strings.TrimLeft(cell, "'"), isBlank)
	return strings.IndexAny(cell, "=+-@＝＋－＠") == 0
}

// unguard undoes the two ways of keeping a cell as text: '=1 and ="007".
func unguard(cell string) string {
	if strings.HasPrefix(cell, "'") && startsFormula(cell) {
		return cell[1:]
	}
	if len(cell) > 2 && strings.HasPrefix(cell, `="`) && strings.IndexByte(cell[2:], '"') == len(cell)-3 {
		return cell[2 : len(cell)-1]
	}
	return cell
}
