// Package eval scores extractions against labelled documents. It serves
// "assay eval" and the fields drill.
package eval

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/validate"
)

// Case is one labelled document.
type Case struct {
	ID  string
	Doc *assay.Document
	// Labels holds the right values by column: a field's name, or "team.role"
	// for a member. An empty list means absent. Other columns are not scored.
	Labels map[string][]string
}

// line is the stored form of a Case. It has one of Text, File and Document.
type line struct {
	ID       any             `json:"id"`
	Text     string          `json:"text"`
	File     string          `json:"file"`
	Document *assay.Document `json:"document"`
	URL      string          `json:"url"`
	Labels   map[string]any  `json:"labels"`
}

// Read reads labelled documents as JSON Lines, or as one JSON list. load turns
// the "file" of a line into a document. Every faulty line is reported.
// The caller bounds r.
func Read(ctx context.Context, r io.Reader, fields extract.Fields, load func(file string) (*assay.Document, error)) ([]Case, error) {
	guard, err := validate.NewGuard(&validate.GuardOptions{MaxChars: math.MaxInt32, Injection: validate.InjectionIgnore})
	if err != nil {
		return nil, err
	}
	file, err := guard.Read(ctx, r)
	if err != nil {
		return nil, err
	}
	text := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(file.Text)
	dec := json.NewDecoder(strings.NewReader(text))
	if strings.HasPrefix(strings.TrimSpace(text), "[") {
		_, _ = dec.Token() // The bracket that was just seen.
	}
	var cases []Case
	var faults []error
	ids, number, counted := map[string]bool{}, 1, 0
	for dec.More() || strings.Trim(text[dec.InputOffset():], "] \t\n") != "" {
		start := len(text) - len(strings.TrimLeft(text[dec.InputOffset():], ", \t\n"))
		number, counted = number+strings.Count(text[counted:start], "\n"), start
		var raw json.RawMessage
		if err := dec.Decode(&raw); err != nil {
			faults = append(faults, fmt.Errorf("line %d: it is not JSON: %w", number, err))
			break
		}
		c, err := readCase(raw, fields, load)
		if c.ID == "" {
			c.ID = "line " + strconv.Itoa(number)
			if ids[c.ID] {
				c.ID += "/" + strconv.Itoa(len(cases)+1)
			}
		}
		if err == nil && ids[c.ID] {
			err = fmt.Errorf("the id %q is used twice", c.ID)
		}
		if err != nil {
			faults = append(faults, fmt.Errorf("line %d: %w", number, err))
		}
		cases, ids[c.ID] = append(cases, c), true
	}
	if len(cases) == 0 && len(faults) == 0 {
		faults = append(faults, errors.New("there are no labelled documents"))
	}
	if len(faults) > 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "%w", errors.Join(faults...))
	}
	return cases, nil
}

func readCase(raw []byte, fields extract.Fields, load func(string) (*assay.Document, error)) (Case, error) {
	var l line
	dec := json.NewDecoder(bytes.NewReader(raw))
	dec.UseNumber()
	if err := dec.Decode(&l); err != nil {
		return Case{}, fmt.Errorf(`it must be an object with "labels" and one of "text", "file" and "document": %w`, err)
	}
	c := Case{Doc: l.Document, Labels: map[string][]string{}}
	if l.ID != nil {
		c.ID = fmt.Sprint(l.ID)
	}
	var err error
	switch {
	case l.Text != "" && l.File == "" && l.Document == nil:
		c.Doc = &assay.Document{Text: l.Text, URL: l.URL}
	case l.Text == "" && l.File != "" && l.Document == nil:
		c.Doc, err = load(l.File)
	case l.Text != "" || l.File != "" || l.Document == nil:
		err = errors.New(`it needs exactly one of "text", "file" and "document"`)
	}
	if err == nil && len(l.Labels) == 0 {
		err = errors.New(`it has no "labels"`)
	}
	if err != nil {
		return c, err
	}
	return c, addLabels(c.Labels, "", fields, l.Labels)
}

func addLabels(columns map[string][]string, parent string, fields extract.Fields, labels map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		i := slices.IndexFunc(fields, func(f extract.Field) bool { return f.Name == name })
		if i < 0 {
			return fmt.Errorf("the label %q is not one of the fields", parent+name)
		}
		values, isList := labels[name].([]any)
		if !isList {
			values = []any{labels[name]}
		}
		values = slices.DeleteFunc(values, func(v any) bool { return v == nil || v == "" })
		if len(values) == 0 {
			for _, c := range columnsOf(fields[i:i+1], parent, false) {
				columns[c.name] = append([]string{}, columns[c.name]...)
			}
		}
		for _, v := range values {
			members, isObject := v.(map[string]any)
			if _, nested := v.([]any); nested || isObject != (len(fields[i].Fields) > 0) {
				return fmt.Errorf("the label %q does not have the shape of its field", parent+name)
			}
			if !isObject {
				label, ok := spelled(fields[i].Type, v)
				if !ok {
					return fmt.Errorf("the label %q is %q, which is not a %s with one reading: write it as 2024-03-01, 1234.5 or true", parent+name, label, fields[i].Type)
				}
				columns[parent+name] = append(columns[parent+name], label)
			} else if err := addLabels(columns, parent+name+".", fields[i].Fields, members); err != nil {
				return err
			}
		}
	}
	return nil
}

// spelled returns a label as a value of the type is written, if it has one reading.
func spelled(fieldType string, v any) (string, bool) {
	text := strings.TrimSpace(fmt.Sprint(v))
	switch _, isNumber := v.(json.Number); {
	case fieldType == "date":
		if date, ok := mention.OneDate(text); ok {
			return date, true
		}
		return text, false
	case fieldType == "boolean":
		return text, strings.EqualFold(text, "true") || strings.EqualFold(text, "false")
	case (fieldType == "number" || fieldType == "integer") && !isNumber:
		digits := strings.TrimPrefix(text, "-")
		if readings := spelling.Number(digits); len(readings) == 1 {
			return strings.TrimSuffix(text, digits) + readings[0], true
		}
		return text, false
	}
	return text, true
}

// column is a field that holds single values.
type column struct {
	name string
	// many says that it is a list or lies in one, so that every label should be found.
	many    bool
	numeric bool
}

func columnsOf(fields extract.Fields, parent string, many bool) []column {
	var all []column
	for _, f := range fields {
		many := many || f.List || f.Type == "list"
		if len(f.Fields) > 0 {
			all = append(all, columnsOf(f.Fields, parent+f.Name+".", many)...)
		} else {
			all = append(all, column{parent + f.Name, many, f.Type == "number" || f.Type == "integer"})
		}
	}
	return all
}
