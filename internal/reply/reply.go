// Package reply reads the JSON value out of a model's reply. Guided by the
// schema, it repairs what has exactly one reading and refuses the rest.
//
// It works in three steps: scan finds the values in the text, a fitter brings
// each into the schema's form, and choose makes sure that there is one answer.
package reply

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// maxRivals is how many invalid attempts may stand beside an answer.
const maxRivals = 64

// The kinds of repair, which the comment of package extract explains.
const (
	kindText        = "surrounding_text"
	kindReasoning   = "reasoning"
	kindComment     = "comment"
	kindComma       = "comma"
	kindPunctuation = "punctuation"
	kindQuotes      = "quotes"
	kindEscape      = "escape"
	kindUnquoted    = "unquoted"
	kindLiteral     = "literal"
	kindEncoded     = "double_encoded"
	kindWrapper     = "wrapper"
	kindItems       = "loose_items"
	kindSingleItem  = "single_item"
	kindKey         = "key_spelling"
	kindDuplicate   = "duplicate"
	kindType        = "scalar_type"
	kindNumber      = "number_format"
	kindEnum        = "enum_spelling"
	kindDate        = "date_format"
	kindIdentifier  = "identifier_format"
	kindNull        = "null"
)

// Repair is one change to a reply.
type Repair struct {
	Kind string `json:"kind"`
	// Path is a JSON pointer into the result. Repairs of the text have none.
	Path string `json:"path,omitempty"`
}

// Result is what a reply says.
type Result struct {
	// JSON is compact, and its integers are written as Go decodes them.
	JSON    json.RawMessage
	Repairs []Repair
	// Problems are the places where JSON fails the schema or cannot be trusted.
	Problems validate.Problems
}

var (
	errNoAnswer  = errors.New("the reply holds no JSON value that answers the schema")
	errEcho      = errors.New("the reply repeats the schema instead of filling it in")
	errSeveral   = errors.New("the reply holds several different answers; give exactly one")
	errWithdrawn = errors.New("the text around the JSON corrects it or calls it an example; give only the final answer")
)

// Parse returns the one value in text that is valid under s. Its error is of
// [assay.KindTruncated] for a reply that is cut off, and otherwise of
// [assay.KindInvalidResponse]. If the reply has one reading, but that fails the
// schema, the Result is filled in beside the error.
func Parse(text string, s *validate.Schema) (Result, error) {
	res, err := Partial(text, s)
	if err == nil && res.Problems != nil {
		err = &assay.Error{Kind: assay.KindInvalidResponse, Err: res.Problems}
	}
	return res, err
}

// Partial is like [Parse], but Problems alone are no error. Whatever lies at or
// under a problem's path must not be used.
func Partial(text string, s *validate.Schema) (Result, error) {
	if s == nil || jsoncheck.ShapeOf(s) == nil {
		return Result{}, assay.Errorf(assay.KindInvalidInput, "the schema does not come from validate.Compile")
	}
	maxBytes, maxDepth := jsoncheck.LimitsOf(s)
	if len(text) > maxBytes {
		return Result{}, assay.Errorf(assay.KindInvalidResponse, "the reply is larger than %d bytes", maxBytes)
	}
	a, err := read(text, jsoncheck.ShapeOf(s), maxDepth)
	if errors.Is(err, ErrCut) || errors.Is(err, errReasoning) {
		return Result{}, &assay.Error{Kind: assay.KindTruncated, Err: err}
	}
	if err != nil {
		return Result{}, &assay.Error{Kind: assay.KindInvalidResponse, Err: err}
	}
	res := Result{JSON: a.Append(make([]byte, 0, a.end-a.start)), Repairs: a.notes}
	for _, p := range a.problems {
		res.Problems = append(res.Problems, validate.Problem(p))
	}
	return res, nil
}

// answer is a value that has been fitted and checked.
type answer struct {
	found
	problems []jsoncheck.Problem
}

func read(text string, shape *jsoncheck.Shape, maxDepth int) (answer, error) {
	work := &budget{effort: 4*len(text) + 4096, maxDepth: maxDepth}
	if json.Valid([]byte(text)) {
		v, err := jsoncheck.DecodeValid(text, maxDepth)
		if err != nil {
			return answer{}, err
		}
		return choose([]found{{value: v, end: len(text)}}, shape, work)
	}
	text, quoted := unquote(text)
	values, start, err := scan(text, shape, maxDepth)
	if err != nil {
		return answer{}, err
	}
	if !utf8.ValidString(text) {
		return answer{}, jsoncheck.ErrEncoding
	}
	if len(values) == 0 || !shape.Allows(jsoncheck.Array|jsoncheck.Object) {
		if f, ok := scalar(strings.TrimPrefix(text[start:], "\ufeff"), shape, maxDepth); ok {
			f.start, f.end = start, len(text)
			f.notes = []Repair{{Kind: kindText}}
			values = []found{f}
		}
	}
	a, err := choose(gather(text, values, shape), shape, work)
	if err != nil {
		return a, err
	}
	before, after := text[start:a.start], text[a.end:]
	if withdrawn(before, after) {
		return a, errWithdrawn
	}
	if quoted || strings.TrimSpace(before) != "" || strings.TrimSpace(after) != "" {
		a.notes = slices.Insert(a.notes, 0, Repair{Kind: kindText})
	}
	if start > 0 {
		a.notes = slices.Insert(a.notes, 0, Repair{Kind: kindReasoning})
	}
	if a.notes == nil { // Only unusual white space stood around the value.
		a.notes = []Repair{{Kind: kindPunctuation}}
	}
	return a, nil
}

// gather joins objects that follow each other into the list that shape asks for.
func gather(text string, values []found, shape *jsoncheck.Shape) []found {
	if len(values) < 2 || shape.Allows(jsoncheck.Object) || !shape.Allows(jsoncheck.Array) {
		return values
	}
	var out []found
	joined := false // whether the last of out is such a list
	for _, f := range values {
		if len(out) > 0 && f.Kind == jsoncheck.Object {
			last := &out[len(out)-1]
			item := last.Kind == jsoncheck.Object && !echoes(&last.value, shape) && unwrap(&last.value, shape) == nil
			gap := strings.ReplaceAll(text[last.end:f.start], "`json", "")
			if (joined || item) && !strings.ContainsFunc(gap, unicode.IsLetter) {
				if !joined {
					last.value = value{Kind: jsoncheck.Array, Items: []value{last.value}}
					last.notes = append(last.notes, Repair{Kind: kindItems})
				}
				for _, n := range f.notes {
					if !slices.Contains(last.notes, n) {
						last.notes = append(last.notes, n)
					}
				}
				last.elided = last.elided || f.elided || elides(gap)
				last.Items, last.end, joined = append(last.Items, f.value), f.end, true
				continue
			}
		}
		out, joined = append(out, f), false
	}
	return out
}

// choose returns the only answer among values. One that fails the schema is
// passed over only if it is about something else, or is a template.
func choose(values []found, shape *jsoncheck.Shape, work *budget) (answer, error) {
	var valid, rivals []answer
	none := errNoAnswer
	for _, f := range values {
		if echoes(&f.value, shape) {
			none = errEcho
			continue
		}
		if isFailure(&f.value, shape) {
			continue
		}
		a := fitted(f, shape, work)
		switch {
		case work.effort < 0, len(rivals) > maxRivals:
			return a, errEffort
		case a.problems == nil && !a.elided:
			valid = append(valid, a)
		case len(values) == 1 || resembles(&a.value, shape):
			rivals = append(rivals, a)
		}
	}
	if valid == nil {
		valid, rivals = rivals, nil
	}
	if valid == nil {
		return answer{}, none
	}
	best := valid[len(valid)-1]
	for _, a := range valid[:len(valid)-1] {
		if !a.Equal(&best.value) {
			return best, errSeveral
		}
	}
	for _, a := range rivals {
		if a.elided && a.start > best.start || !agrees(&a.value, &best.value) {
			return best, errSeveral
		}
	}
	if best.elided {
		return best, errElided
	}
	if len(valid) > 1 {
		best.notes = append(best.notes, Repair{Kind: kindDuplicate})
	}
	return best, nil
}

func fitted(f found, shape *jsoncheck.Shape, work *budget) answer {
	fit := fitter{budget: work, path: make([]step, 0, 8)}
	v := fit.root(f.value, shape)
	if fit.renamed && shape.Check(&f.value) == nil { // What is valid stays as it is.
		fit = fitter{budget: work, asIs: true}
		v = fit.root(f.value, shape)
	}
	if work.effort < 0 {
		return answer{}
	}
	f.value, f.notes = v, append(f.notes, fit.notes...)
	return answer{f, shape.Check(&v, fit.problems...)}
}

// resembles reports whether an invalid value is an attempt at the answer.
func resembles(v *value, s *jsoncheck.Shape) bool {
	if v.Kind == jsoncheck.Object {
		n := known(v, s)
		return n > 0 && 2*n >= len(v.Items) || record(s) == nil && s.Allows(jsoncheck.Object)
	}
	return v.Kind == jsoncheck.Array && slices.ContainsFunc(v.Items, func(item value) bool {
		if record(s) != nil {
			return item.Kind == jsoncheck.Object && resembles(&item, s)
		}
		return s.Allows(jsoncheck.Array) && s.Item(0).Allows(kindsOf(&item))
	})
}

// agrees reports whether part holds only placeholders and what whole says too.
func agrees(part, whole *value) bool {
	if part.Kind != jsoncheck.Object && part.Kind != jsoncheck.Array {
		return part.Text == "..." || part.Text == "…" || notText.MatchString(part.Text) ||
			whole != nil && part.Equal(whole)
	}
	var index jsoncheck.Index
	for i := range part.Items {
		var other *value
		switch {
		case whole == nil || whole.Kind != part.Kind:
		case part.Kind == jsoncheck.Object:
			if n := index.Earlier(whole.Items, part.Items[i].Key); n >= 0 {
				other = &whole.Items[n]
			}
		case i < len(whole.Items):
			other = &whole.Items[i]
		}
		if !agrees(&part.Items[i], other) {
			return false
		}
	}
	return true
}
