package normalize

import (
	"errors"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/table"
)

func readCSV(f *table.File, each eachRow) error {
	t, err := f.Table(headings["name"]...)
	if errors.Is(err, table.ErrNoHeader) {
		return assay.Errorf(assay.KindInvalidInput,
			`the file is no JSON, and no CSV with a column "name"; of a ROR dump, take the zip or JSON file`)
	}
	if err != nil {
		return err
	}
	for row, err := range t.Rows() {
		if err != nil && row.Line == 0 {
			return err
		}
		var e Entity
		if err == nil {
			for column, heading := range t.Header {
				e.set(heading, row.Cell(column))
			}
		}
		if err := each(row.Line, e, err); err != nil {
			return err
		}
	}
	return nil
}
