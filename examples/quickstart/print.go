package main

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"reflect"
	"strings"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

const howToAddAModel = `No model was asked: ASSAY_MODELS is not set, so the rules tier answered from metadata
and patterns. To add a model, with fallbacks after commas, set for example

  ASSAY_MODELS=ollama:MODEL       for a local Ollama
  ASSAY_MODELS=openai:MODEL       with OPENAI_API_KEY; likewise anthropic: and gemini:

or run scripts/local-model, which serves a small open model and prints the value.
`

// printer shows what the pipeline does.
type printer struct {
	mu  sync.Mutex
	out io.Writer
}

func (p *printer) printf(format string, args ...any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, _ = fmt.Fprintf(p.out, format, args...)
}

// document is a stage that shows a document and passes it on.
func (p *printer) document(_ context.Context, doc *assay.Document) (*assay.Document, error) {
	var types []string
	for _, page := range doc.Pages {
		types = append(types, page.Type)
	}
	p.printf("\n%s\n  read %s: %d bytes of Markdown\n", doc.URL, strings.Join(types, ", "), len(doc.Text))
	for _, w := range doc.Warnings {
		p.printf("  skipped %s: %s\n", pathOf(w.URL), w.Message)
	}
	return doc, nil
}

// Observe shows each failed call of a model, so that a fallback is never a surprise.
func (p *printer) Observe(_ context.Context, e assay.Event) {
	if e.Type == assay.EventAttempt && e.Err != nil && e.Origin.Model != "" {
		p.printf("  call failed: %.200v\n", e.Err)
	}
}

func (p *printer) result(res result) {
	by := "rules, without a model"
	if res.Origin.Tier != "rules" {
		by = fmt.Sprintf("the model %s, %d tokens in and %d out",
			res.Origin.Model, res.Usage.InputTokens, res.Usage.OutputTokens)
	}
	if res.Origin.Degraded {
		by += " (degraded)"
	}
	p.printf("  answered by %s\n", by)
	for field := range reflect.TypeFor[Project]().Fields() {
		name := field.Tag.Get("json")
		p.printf("    %-12s %s\n", name, describe(res.Fields["/"+name]))
	}
}

func describe(f extract.Finding) string {
	switch {
	case f.Absent:
		return "not found"
	case f.Err != nil:
		return "failed: " + string(f.Err.Kind)
	}
	var value string
	_ = json.Unmarshal(f.Value, &value) // Every field of Project is a string.
	verdict := "accepted"
	if !f.Accepted {
		verdict = "REVIEW: " + strings.ReplaceAll(string(f.Reason), "_", " ")
	}
	if f.Confidence != nil {
		verdict += fmt.Sprintf(" (%.2f)", *f.Confidence)
	}
	if f.Meta != "" {
		verdict += ", from " + f.Meta
	} else if f.Quote != "" {
		verdict += ", quoted from " + pathOf(f.URL)
	}
	return fmt.Sprintf("%-36q %s", value, verdict)
}

func pathOf(address string) string {
	if u, err := url.Parse(address); err == nil {
		return u.RequestURI()
	}
	return address
}
