package jsoncheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v5"
)

const schemaURL = "assay:///schema.json"

// Handle lets a public type carry a compiled schema without exporting any of
// it: the type embeds a Handle, and [ShapeOf] reads it.
type Handle struct {
	root               *Shape
	maxBytes, maxDepth int
}

func (h Handle) limits() (maxBytes, maxDepth int) { return h.maxBytes, h.maxDepth }

// LimitsOf returns the limits of the values of a type that embeds a [Handle].
func LimitsOf(h interface{ limits() (int, int) }) (maxBytes, maxDepth int) { return h.limits() }

// Limited returns h with other limits. Zero means the default.
func Limited(h Handle, maxBytes, maxDepth int) Handle {
	return Handle{h.root, cmp.Or(maxBytes, MaxBytes), cmp.Or(maxDepth, MaxDepth)}
}

func (h Handle) shape() *Shape { return h.root }

// ShapeOf returns the schema of a type that embeds a [Handle], or nil for a zero one.
func ShapeOf(h interface{ shape() *Shape }) *Shape { return h.shape() }

// Compile compiles a JSON Schema, and also returns it as compact JSON. It reads
// no files and no URLs.
func Compile(data []byte) (h Handle, compact []byte, err error) {
	defer func() {
		if p := recover(); p != nil { // The compiler trusts parts that no meta-schema has checked.
			err = fmt.Errorf("cannot be compiled: %v", p)
		}
	}()
	doc, err := Decode(data, MaxDepth)
	if err != nil {
		return h, nil, err
	}
	if doc.Kind != Object && doc.Kind != Bool {
		return h, nil, errors.New("must be a JSON object")
	}
	if problems := flaws(&doc); problems != nil {
		return h, nil, errors.New(Describe(problems))
	}
	compact = doc.Append(nil)

	c := jsonschema.NewCompiler()
	c.Draft = jsonschema.Draft2020
	c.AssertFormat = true
	c.LoadURL = func(url string) (io.ReadCloser, error) {
		return nil, fmt.Errorf("%q lies outside the schema and is not loaded; put it under $defs", url)
	}
	c.Formats["int32"] = integerFormat(func(s string) error { _, err := strconv.ParseInt(s, 10, 32); return err })
	c.Formats["int64"] = integerFormat(func(s string) error { _, err := strconv.ParseInt(s, 10, 64); return err })
	c.Formats["uint64"] = integerFormat(func(s string) error { _, err := strconv.ParseUint(s, 10, 64); return err })
	c.Formats["float"] = func(v any) bool {
		n, ok := v.(json.Number)
		_, err := strconv.ParseFloat(string(n), 32)
		return !ok || err == nil
	}
	if err := c.AddResource(schemaURL, bytes.NewReader(compact)); err != nil {
		return h, nil, err
	}
	compiled, err := c.Compile(schemaURL)
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return h, nil, errors.New(Describe(sorted(enums{}.leaves(invalid))))
	}
	if err != nil {
		if outer, ok := errors.AsType[*jsonschema.SchemaError](err); ok && outer.Err != nil {
			err = outer.Err
		}
		internals := strings.NewReplacer("jsonschema: ", "", schemaURL, "", "assay:///", "")
		return h, nil, errors.New(internals.Replace(err.Error()))
	}
	root := builder{c.Formats, map[*jsonschema.Schema]*Shape{}, enums{}}.shape(compiled)
	return Handle{root, MaxBytes, MaxDepth}, compact, nil
}

// integerFormat returns a format that bounds whole numbers and ignores all else.
func integerFormat(parse func(string) error) func(any) bool {
	return func(v any) bool {
		n, ok := v.(json.Number)
		if !ok {
			return true
		}
		digits, ok := Whole(string(n))
		return !ok || parse(digits) == nil
	}
}
