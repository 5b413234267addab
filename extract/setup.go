package extract

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
)

// Setup names a way of asking. A [Calibration] holds only for the one that it was made with.
type Setup struct {
	Lean bool `json:"lean,omitempty"`
	// Fields is a digest of the schema, and of which fields are derived or critical, or have rules.
	Fields string `json:"fields"`
	// Prompts is a digest of all that a model is told beside the document.
	Prompts string `json:"prompts"`
	// Signals is the version of the signals.
	Signals int `json:"signals"`
}

// differs says how s was made unlike other, or returns "".
func (s Setup) differs(other Setup) string {
	switch {
	case s.Signals != other.Signals:
		return "with another version of the signals"
	case s.Lean && !other.Lean:
		return "for the lean way of asking"
	case other.Lean && !s.Lean:
		return "without the lean way of asking"
	case s.Fields != other.Fields:
		return "for other fields"
	case s.Prompts != other.Prompts:
		return "with other prompts or options"
	}
	return ""
}

// newSetup digests what a model would be sent, and not the structs that hold it,
// so that a calibration outlives every release that asks the same.
func (p *plan) newSetup() Setup {
	r := p.newRun(&assay.Document{}, p.fields, nil, nil)
	fields, prompts := []any{p.given}, []any{p.opts.Locale, p.opts.Window}
	add := func(req *assay.Request) {
		prompts = append(prompts, req.System, req.Messages[1].Text, req.Schema, req.Temperature)
	}
	for _, s := range p.fields {
		fields = appendSettings(fields, s.Field, 0)
	}
	for _, batch := range p.batches(p.fields) {
		if p.provider == nil {
			break
		}
		add(r.extractRequest(r.parts[0], batch, nil))
		var claims []claim
		for _, s := range batch {
			claims = append(claims, claim{leaf{scalar(nil), s.path, s.traits}, s})
		}
		if p.opts.Lean {
			add(r.secondRequest(r.parts[0], batch[0]))
		} else if !p.opts.NoJudge {
			add(r.judgeRequest(r.parts[0], claims))
		}
	}
	return Setup{Lean: p.opts.Lean, Fields: digest(fields), Prompts: digest(prompts), Signals: certify.SignalsVersion}
}

func appendSettings(to []any, f *Field, depth int) []any {
	to = append(to, f.Name, f.Derived, f.Critical, f.Validate, append([]string{}, f.DependsOn...))
	for _, r := range f.Rules {
		to = append(to, r.Meta, r.Pattern, append([]string{}, r.Keywords...), r.Value, r.Page, r.Confidence)
	}
	for i := 0; i < len(f.Fields) && depth < maxFieldDepth; i++ {
		to = appendSettings(to, &f.Fields[i], depth+1)
	}
	return to
}

func digest(parts []any) string {
	data, _ := json.Marshal(parts) // They are strings, finite numbers and valid JSON.
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// Setup names the way in which e asks.
func (e *Extractor[T]) Setup() Setup { return e.plan.setup() }

// Key returns a digest of what e asks, whom it asks, and how it decides. Store
// results under it, and a change to any of those makes them stale. It does not
// cover the host's checks, nor which of a chain's fallbacks would answer.
func (e *Extractor[T]) Key() string {
	p, o := e.plan, e.plan.opts
	s, model, judge := p.setup(), assay.Describe(p.provider), assay.Describe(cmp.Or(o.Judge, p.provider))
	parts := []any{s.Fields, s.Prompts, s.Signals, model.Vendor, model.Model, judge.Vendor, judge.Model}
	parts = append(parts, o.SecondReading, o.Partial, o.Attempts, o.MaxTokens, o.Threshold, o.CriticalThreshold)
	for _, s := range p.fields {
		parts = append(parts, s.traits.threshold)
	}
	if o.Calibration != nil {
		for _, c := range o.Calibration.Certificates {
			parts = append(parts, c.Model, c.Judge, c.Precision, c.Weights, c.SecondWeights)
			for _, f := range c.Fields {
				parts = append(parts, f.Field, f.Threshold)
			}
		}
	}
	return digest(parts)
}

// WithSignals returns a copy of e that records every signal that costs no call,
// token probabilities included, and uses no calibration. One is made from its results.
func (e *Extractor[T]) WithSignals() *Extractor[T] {
	p := *e.plan
	p.opts.TokenProbs, p.opts.Calibration = true, nil
	return &Extractor[T]{plan: &p, checks: e.checks}
}
