package normalize

import (
	"encoding/csv"
	"io"

	"github.com/assay/assay"
)

func readCSV(in io.Reader, each eachRow) error {
	rows, err := csv.NewReader(in).ReadAll()
	if err != nil {
		return assay.Errorf(assay.KindInvalidInput, "%w", err)
	}
	for i, row := range rows[1:] {
		var e Entity
		for column, value := range row {
			e.set(rows[0][column], value)
		}
		if err := each(i+2, e, nil); err != nil {
			return err
		}
	}
	return nil
}
