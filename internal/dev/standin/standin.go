// Package standin stands in for a model in tests and drills of package catalog.
package standin

import (
	"context"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay"
)

// statement is how a page states a field: "lead is Ada Rehberg;". One that ends
// in "?" is read with a confidence of 0.4, and the others with 0.9.
var statement = regexp.MustCompile(`(\w+) is ([^;?\n]+)([;?])`)

type schema struct {
	Properties map[string]schema
	Items      *schema
	Enum       []any
}

// Asked returns the sorted fields that a request extracts. Phase two has none.
func Asked(req *assay.Request) (names []string) {
	var s schema
	_ = json.Unmarshal(req.Schema, &s) // Another request asks for no field.
	for name := range s.Properties["value"].Properties {
		names = append(names, name)
	}
	slices.Sort(names)
	return names
}

// Read answers both phases of package extract for string fields, from the
// statements in the request's document.
func Read(_ context.Context, req *assay.Request) (*assay.Response, error) {
	var s schema
	if err := json.Unmarshal(req.Schema, &s); err != nil {
		return nil, assay.Errorf(assay.KindBadRequest, "the stand-in needs a schema: %w", err)
	}
	values, list := map[string]any{}, []any{}
	answer := map[string]any{}
	if verdicts := s.Properties["verdicts"].Items; verdicts != nil {
		for _, path := range verdicts.Properties["path"].Enum {
			list = append(list, map[string]any{
				"path": path, "notes": "The page says so.", "score": 0.95, "level": "HIGH", "cleaned": nil,
			})
		}
		answer["verdicts"] = list
	} else {
		for name := range s.Properties["value"].Properties {
			values[name] = ""
		}
		document, _, _ := strings.Cut(req.Messages[0].Text, "</document>")
		for _, m := range statement.FindAllStringSubmatch(document, -1) {
			if values[m[1]] == "" {
				values[m[1]] = m[2]
				confidence := map[string]float64{";": 0.9, "?": 0.4}[m[3]]
				list = append(list, map[string]any{"path": "/" + m[1], "quote": m[0], "confidence": confidence})
			}
		}
		answer["value"], answer["evidence"] = values, list
	}
	text, err := json.Marshal(answer)
	usage := assay.Usage{Calls: 1, InputTokens: req.Size() / 4, OutputTokens: len(text) / 4}
	return &assay.Response{Text: string(text), Usage: usage, Origin: assay.Origin{Model: "stand-in"}}, err
}
