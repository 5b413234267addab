package extract_test

import (
	"fmt"
	"log"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/validate"
)

func ExampleParse() {
	schema, err := validate.Compile([]byte(`{"type": "object", "properties": {"total": {"type": "number"}}}`))
	if err != nil {
		log.Fatal(err)
	}
	value, repairs, err := extract.Parse(`Here you are: {total: "1.234,56 €"}`, schema)
	fmt.Println(string(value), repairs, err)

	_, _, err = extract.Parse(`{"total": 12`, schema)
	fmt.Println(err)
	// Output:
	// {"total":1234.56} [{surrounding_text } {unquoted } {number_format /total}] <nil>
	// truncated: line 1: the reply ends before its JSON value does
}
