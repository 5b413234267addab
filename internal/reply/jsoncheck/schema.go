package jsoncheck

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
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

	c := newCompiler()
	compiled := compileLarge(c, &doc, compact)
	if compiled == nil {
		c = newCompiler()
		compiled, err = compile(c, compact)
	}
	if invalid, ok := errors.AsType[*jsonschema.ValidationError](err); ok {
		return h, nil, errors.New(Describe(sorted(problemsOf(invalid, nil))))
	}
	if err != nil {
		if outer, ok := errors.AsType[*jsonschema.SchemaError](err); ok && outer.Err != nil {
			err = outer.Err
		}
		internals := strings.NewReplacer("jsonschema: ", "", schemaURL, "", "assay:///", "")
		return h, nil, errors.New(internals.Replace(err.Error()))
	}
	anchors := bytes.Count(compact, []byte(`"$dynamicAnchor":`)) + bytes.Count(compact, []byte(`"$recursiveAnchor":`))
	static := anchors < 2 &&
		!bytes.Contains(compact, []byte(`"$ref":"http`))
	shared := &whole{enums: enums{}}
	shared.sessions.New = func() any { return &session{static: static, copies: map[use]*jsonschema.Schema{}} }
	root := builder{c.Formats, map[*jsonschema.Schema]*Shape{}, shared}.shape(compiled)
	return Handle{root, MaxBytes, MaxDepth}, compact, nil
}

func newCompiler() *jsonschema.Compiler {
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
	return c
}

func compile(c *jsonschema.Compiler, schema []byte) (*jsonschema.Schema, error) {
	if err := c.AddResource(schemaURL, bytes.NewReader(schema)); err != nil {
		return nil, err
	}
	return c.Compile(schemaURL)
}

// draftBound matches what drafts 2019-09 and 2020-12 read differently.
var draftBound = regexp.MustCompile(
	`"(\$(schema|anchor|vocabulary|dynamic\w+|recursive\w+)|prefixItems|additionalItems|unevaluatedItems)":|"items":\[`)

// compileLarge compiles a large schema of draft 2020-12 as one of 2019-09, if it means the same
// there, and else returns nil. For the later draft the compiler takes quadratic time.
func compileLarge(c *jsonschema.Compiler, doc *Value, compact []byte) *jsonschema.Schema {
	const large = 4 << 10
	if len(compact) < large {
		return nil
	}
	if strings.TrimSuffix(doc.Member("$schema").Content(), "#") == jsonschema.Draft2020.URL() {
		compact = doc.Without("$schema").Append(nil)
	}
	if draftBound.Match(compact) {
		return nil
	}
	c.Draft = jsonschema.Draft2019
	compiled, err := compile(c, compact)
	if err != nil {
		return nil // The schema's own draft explains the fault.
	}
	return compiled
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
