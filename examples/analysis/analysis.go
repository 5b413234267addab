package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/validate"
)

// Report is the analysis of one chunk, of several, or of the whole document.
type Report struct {
	Summary         string   `json:"summary" jsonschema:"maxLength=500"`
	Findings        []string `json:"findings" jsonschema:"maxItems=4"`
	Details         []string `json:"details" jsonschema:"maxItems=4"`
	Gaps            []string `json:"gaps" jsonschema:"maxItems=3"`
	Recommendations []string `json:"recommendations" jsonschema:"maxItems=3"`
}

const sections = "Give a short summary, the main findings, the figures and dates as details, " +
	"what it leaves open as gaps, and recommendations."

// Checked is a report with the outcome of its quality check.
type Checked struct {
	Report  Report
	Quality extract.Verdict
}

func newAnalysis(model assay.Provider) (assay.Stage[io.Reader, Checked], error) {
	opts := &extract.Options{MaxTokens: 1500}
	guard, guardErr := validate.NewGuard(&validate.GuardOptions{Injection: validate.InjectionRefuse})
	reports, reportsErr := extract.New[Report](model, opts)
	verdicts, verdictsErr := extract.New[extract.Verdict](model, opts)

	report := func(ctx context.Context, text, task string) (Report, error) {
		res, err := reports.AskAbout(ctx, text, task+" "+sections)
		if err != nil {
			return Report{}, err
		}
		return res.Value, nil
	}
	split := func(_ context.Context, doc *assay.Document) ([]extract.Chunk, error) {
		return extract.Split(doc.Text, &extract.SplitOptions{Tokens: 3000})
	}
	analyse := func(ctx context.Context, c extract.Chunk) (Report, error) {
		return report(ctx, c.Text, "Analyse the document.")
	}
	synthesise := func(ctx context.Context, parts []Report) (Report, error) {
		var notes strings.Builder
		for _, part := range parts {
			notes.WriteString(part.markdown())
		}
		return report(ctx, notes.String(),
			"These are notes on the parts of one text. Merge them into one report without repeats.")
	}
	// A report that fails its check, or cannot be checked, is still returned.
	check := func(ctx context.Context, r Report) (Checked, error) {
		res, err := verdicts.AskAbout(ctx, r.markdown(), "Is this report clear, specific and free of contradictions?")
		if err != nil {
			return Checked{r, extract.Verdict{Issues: []string{"the check could not run: " + err.Error()}}}, ctx.Err()
		}
		return Checked{r, res.Value}, nil
	}

	whole, err := extract.MapReduce(analyse, synthesise, &extract.MapReduceOptions{Concurrency: 5, Tokens: 3000})
	if err := errors.Join(guardErr, reportsErr, verdictsErr, err); err != nil {
		return nil, err
	}
	return assay.Then(assay.Then(assay.Named("validate", 0, guard.Read), split), assay.Then(whole, check)), nil
}

func (r Report) markdown() string {
	return fmt.Sprintf("## Summary\n\n%s\n\n## Findings\n\n%s\n## Details\n\n%s\n"+
		"## Gaps\n\n%s\n## Recommendations\n\n%s\n",
		r.Summary, bullets(r.Findings), bullets(r.Details), bullets(r.Gaps), bullets(r.Recommendations))
}

func bullets(items []string) string {
	if len(items) == 0 {
		return ""
	}
	return "- " + strings.Join(items, "\n- ") + "\n"
}
