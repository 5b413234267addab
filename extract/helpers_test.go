package extract_test

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
)

// All documents in these tests are invented.
const page = "# Projekt Lernraum KI\n\nLeitung: **Dr. Jörg Müller**\n\nBudget: 1.250.000 € seit dem 1. März 2024.\n\nTeam: Ana Lind (Technik), Bo Kern (Didaktik)"

var (
	doc     = &assay.Document{URL: "https://lernraum.example", Text: page}
	plain   = extract.Options{NoEvidence: true, NoJudge: true}
	unasked = extract.Options{NoJudge: true, Attempts: 1}
)

type project struct {
	Name   string  `json:"name"`
	Lead   *string `json:"lead"`
	Budget *int    `json:"budget"`
}

func toJSON(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

// cite returns a reply of phase one. Evidence comes as path, quote and confidence.
func cite(value string, evidence ...any) string {
	list := []any{}
	for i := 0; i < len(evidence); i += 3 {
		list = append(list, map[string]any{"path": evidence[i], "quote": evidence[i+1], "confidence": evidence[i+2]})
	}
	return `{"value":` + value + `,"evidence":` + toJSON(list) + `}`
}

// rule returns a reply of phase two. Verdicts come as path, level, score and cleaned value.
func rule(verdicts ...any) string {
	list := []any{}
	for i := 0; i < len(verdicts); i += 4 {
		list = append(list, map[string]any{
			"path": verdicts[i], "level": verdicts[i+1], "score": verdicts[i+2], "cleaned": verdicts[i+3],
			"notes": "seen",
		})
	}
	return toJSON(map[string]any{"verdicts": list})
}

func script(replies ...string) *assaytest.Script {
	steps := make([]assay.Provider, len(replies))
	for i, text := range replies {
		steps[i] = assaytest.Reply(text)
	}
	return assaytest.NewScript(steps...)
}

func extractWith[T any](
	t *testing.T, model assay.Provider, opts extract.Options, doc *assay.Document,
) (*extract.Result[T], error) {
	t.Helper()
	e, err := extract.New[T](model, &opts)
	require.NoError(t, err)
	return e.Extract(t.Context(), doc)
}

func mustExtract[T any](
	t *testing.T, model assay.Provider, opts extract.Options, doc *assay.Document,
) *extract.Result[T] {
	t.Helper()
	res, err := extractWith[T](t, model, opts, doc)
	require.NoError(t, err)
	return res
}

// question is a request as far as its schema tells what it wants.
type question struct {
	Properties struct {
		Value    struct{ Required []string }
		Verdicts struct {
			Items struct {
				Properties struct{ Path struct{ Enum []string } }
			}
		}
	}
}

func questionOf(req *assay.Request) (fields, judged []string) {
	var q question
	_ = json.Unmarshal(req.Schema, &q)
	return q.Properties.Value.Required, q.Properties.Verdicts.Items.Properties.Path.Enum
}

// reader is a model that reads lines of the form "name=value", and approves of everything.
type reader struct {
	// limit, if set, is the longest document that fits.
	limit int
	lists []string

	mu       sync.Mutex
	requests []*assay.Request
}

func (r *reader) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	r.mu.Lock()
	r.requests = append(r.requests, req)
	r.mu.Unlock()
	if r.limit > 0 && len(req.Messages[0].Text) > r.limit {
		return nil, assay.Errorf(assay.KindContextLength, "too long")
	}
	fields, judged := questionOf(req)
	var rest []any
	for _, path := range judged {
		rest = append(rest, path, "HIGH", 0.9, nil)
	}
	if len(judged) > 0 {
		return &assay.Response{Text: rule(rest...)}, nil
	}
	values := map[string]any{}
	for _, name := range fields {
		var found []string
		isList := strings.Contains(strings.Join(r.lists, " "), name)
		for line := range strings.SplitSeq(req.Messages[0].Text, "\n") {
			if value, ok := strings.CutPrefix(line, name+"="); ok && isList {
				rest, found = append(rest, "/"+name+"/"+toJSON(len(found)), line, 0.9), append(found, value)
				values[name] = found
			} else if ok && values[name] == nil {
				rest, values[name] = append(rest, "/"+name, line, 0.9), value
			}
		}
	}
	return &assay.Response{Text: cite(toJSON(values), rest...)}, nil
}

func lastText(req *assay.Request) string { return req.Messages[len(req.Messages)-1].Text }
