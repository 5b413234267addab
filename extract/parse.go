package extract

import (
	"encoding/json"
	"slices"

	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/validate"
)

// Repair is one change that was made to a model's reply.
type Repair struct {
	// Kind names the change, such as "surrounding_text", "comma" or
	// "number_format". The package's comment lists them all.
	Kind string `json:"kind"`
	// Path is the JSON pointer of the changed value. Repairs of the reply's
	// text have none, and are listed once for each kind.
	Path string `json:"path,omitempty"`
}

// Parse returns the JSON value in a model's reply, compact and valid under the
// schema. It repairs what has exactly one reading and refuses the rest; a valid
// reply keeps its value. The schema's [validate.Limits] bound the reply.
//
// The error is of kind truncated if the reply is cut off, and otherwise
// invalid_response. If the value fails the schema, it wraps [validate.Problems].
// Its message is fit to be shown to the model.
func Parse(text string, schema *validate.Schema) (json.RawMessage, []Repair, error) {
	res, err := reply.Parse(text, schema)
	if err != nil {
		return nil, nil, err
	}
	repairs := slices.Grow([]Repair(nil), len(res.Repairs))
	for _, r := range res.Repairs {
		repairs = append(repairs, Repair(r))
	}
	return res.JSON, repairs, nil
}
