package validate

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

type handle = jsoncheck.Handle

// Schema is a compiled JSON Schema. It is safe for concurrent use. Compiling
// costs far more than validating, so keep it.
type Schema struct {
	handle
	text []byte
}

// Compile compiles a JSON Schema, of draft 2020-12 unless its $schema names
// draft 4, 6, 7 or 2019-09. Formats are asserted, among them "int32", "int64",
// "uint64" and "float" for numbers. Patterns have Go's syntax. A $ref to a file
// or URL is an error: nothing is ever loaded. Errors are of
// [assay.KindInvalidInput].
func Compile(schema []byte) (*Schema, error) {
	if len(schema) > jsoncheck.MaxBytes {
		return nil, assay.Errorf(assay.KindInvalidInput, "schema: it is larger than %d bytes", jsoncheck.MaxBytes)
	}
	text, err := textenc.Decode(schema)
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "schema: %w", err)
	}
	h, compact, err := jsoncheck.Compile([]byte(text))
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "schema: %w", err)
	}
	return &Schema{h, compact}, nil
}

// Limits bound the JSON that is checked against a [Schema], or repaired to fit it.
type Limits struct {
	// MaxBytes caps the size of the text. Zero means 16 MiB.
	MaxBytes int
	// MaxDepth caps how deep arrays and objects nest. Zero means 200; the most is 5,000.
	MaxDepth int
}

// WithLimits returns a copy of s that has the given limits.
func (s *Schema) WithLimits(l Limits) (*Schema, error) {
	if l.MaxBytes < 0 || l.MaxDepth < 0 || l.MaxDepth > 5000 {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"MaxBytes cannot be negative, and MaxDepth must lie between 0 and 5000")
	}
	return &Schema{jsoncheck.Limited(s.handle, l.MaxBytes, l.MaxDepth), s.text}, nil
}

// JSON returns the schema as compact JSON, in its original order.
func (s *Schema) JSON() json.RawMessage { return bytes.Clone(s.text) }

// Validate checks one JSON value. Beyond the schema, it refuses what
// encoding/json would silently change: duplicate keys that disagree, invalid
// UTF-8 and half of a surrogate pair. Its error is of [assay.KindInvalidInput]
// and wraps [Problems].
func (s *Schema) Validate(data []byte) error {
	if s == nil || s.text == nil {
		return assay.Errorf(assay.KindInvalidInput, "the schema does not come from validate.Compile")
	}
	maxBytes, maxDepth := jsoncheck.LimitsOf(s)
	if len(data) > maxBytes {
		return Problems{{Message: fmt.Sprintf("the value is larger than %d bytes", maxBytes)}}.invalid()
	}
	v, err := jsoncheck.Decode(data, maxDepth)
	if err != nil {
		return Problems{{Message: err.Error()}}.invalid()
	}
	var problems Problems
	for _, p := range jsoncheck.ShapeOf(s).Check(&v) {
		problems = append(problems, Problem(p))
	}
	return problems.invalid()
}

// Problem is one failed check.
type Problem struct {
	// Path is a JSON pointer such as "/lines/0/price", and empty for the whole
	// value. A missing or unknown property has its own path. For a [Guard], it
	// names the check.
	Path string `json:"path"`
	// Message says what is wrong, without repeating the value.
	Message string `json:"message"`
}

// Problems lists every failed check, sorted by path. Get it from an error with
// errors.AsType[validate.Problems](err).
type Problems []Problem

// Error returns the first ten problems as one line.
func (ps Problems) Error() string {
	list := make([]jsoncheck.Problem, len(ps))
	for i, p := range ps {
		list[i] = jsoncheck.Problem(p)
	}
	return jsoncheck.Describe(list)
}

// invalid returns ps as the caller's fault, or nil if it is empty.
func (ps Problems) invalid() error {
	if len(ps) == 0 {
		return nil
	}
	return &assay.Error{Kind: assay.KindInvalidInput, Err: ps}
}
