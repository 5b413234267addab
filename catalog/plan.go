package catalog

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// rulesTier is the origin of what the fields' rules filled for want of a model.
const rulesTier = "rules"

// plan is a category, ready to extract.
type plan struct {
	Category
	fields    extract.Fields // the active ones
	extractor *extract.Extractor[json.RawMessage]
	byRules   bool
	// definitions has a digest of each field's definition and of those it depends on.
	definitions map[string]string
	// versions has the version of each prompt by its id. A draft has none.
	versions map[string]int
}

// plan returns the plan of a stored category, which is made once for each revision.
func (c *Catalog) plan(ctx context.Context, name string) (*plan, error) {
	cat, err := c.resolve(ctx, name)
	if err != nil {
		return nil, err
	}
	cached, _ := c.plans.Load(name)
	if p, ok := cached.(*plan); ok && p.Revision == cat.Revision {
		return p, nil
	}
	p, err := c.newPlan(cat.Category)
	if err != nil {
		return nil, err
	}
	for id, prompt := range cat.prompts {
		p.versions[id] = prompt.Value.Version
	}
	c.plans.Store(name, p)
	return p, nil
}

func (c *Catalog) newPlan(cat Category) (p *plan, err error) {
	p = &plan{
		Category: cat, fields: cat.Active(), byRules: c.models == nil,
		definitions: map[string]string{}, versions: map[string]int{},
	}
	if len(p.fields) == 0 {
		return nil, invalidf("the category %q has no active field", cat.Name)
	}
	opts := c.opts.Extract
	if cal := c.opts.Calibrations[cat.Name]; cal != nil {
		opts.Calibration = cal
	}
	opts.Instructions = strings.TrimSpace(opts.Instructions + "\n" + cat.Instructions)
	for _, f := range p.fields {
		p.define(f, opts.Instructions)
	}
	if p.byRules {
		p.extractor, err = extract.NewRules[json.RawMessage](p.fields, &opts)
	} else {
		p.extractor, err = extract.NewFields(c.models.provider, p.fields, &opts)
	}
	return p, err
}

// Extractor returns the extractor of a category as it is now, to evaluate or calibrate it.
func (c *Catalog) Extractor(ctx context.Context, category string) (*extract.Extractor[json.RawMessage], error) {
	cat, err := c.Category(ctx, category)
	if err != nil {
		return nil, err
	}
	p, err := c.newPlan(cat)
	if err != nil {
		return nil, err
	}
	return p.extractor, nil
}

// define returns the digest of a field's definition. Validate has ruled out cycles.
func (p *plan) define(f extract.Field, instructions string) string {
	if p.definitions[f.Name] == "" {
		parts := []any{forModel(f), instructions}
		for _, name := range f.DependsOn {
			parent, _ := fieldNamed(p.fields, name)
			parts = append(parts, p.define(parent, instructions))
		}
		p.definitions[f.Name] = digest(parts...)
	}
	return p.definitions[f.Name]
}

// forModel returns f without what has no bearing on a model's answer.
func forModel(f extract.Field) extract.Field {
	f.Label, f.Group, f.Entity, f.Rules, f.Fields = "", "", "", nil, slices.Clone(f.Fields)
	for i, member := range f.Fields {
		f.Fields[i] = forModel(member)
	}
	return f
}

func (p *plan) input(field, docDigest string) string { return digest(p.definitions[field], docDigest) }

// due returns the fields to extract, with all that depend on them. Fields older
// than force are due in any case. modelBack says that degraded fields are, and
// those that an outage left unanswered.
func (p *plan) due(have values, docDigest string, force time.Time, modelBack bool) []string {
	var names []string
	for _, f := range p.fields {
		s := have[f.Name].latest()
		switch {
		case s.Input != p.input(f.Name, docDigest), s.At.Before(force):
		case p.byRules && s.Finding.Origin.Tier == rulesTier: // Rules are free, and may have changed.
		case !p.byRules && !s.RetryAt.IsZero() && !s.RetryAt.After(now()):
		case modelBack && (s.degraded() || s.Err != nil && s.Decision == nil):
		default:
			continue
		}
		names = append(names, f.Name)
	}
	for i := 0; i < len(names) && !p.byRules; i++ {
		for _, f := range p.fields {
			if slices.Contains(f.DependsOn, names[i]) && !slices.Contains(names, f.Name) {
				names = append(names, f.Name)
			}
		}
	}
	return names
}

// answers holds new extractions by field name.
type answers map[string]Extraction

// extract returns a new extraction of each named field. A failure that is not the
// context's end becomes the failure of every field.
func (p *plan) extract(ctx context.Context, doc *assay.Document, names []string, have values) (answers, error) {
	if len(names) == 0 {
		return nil, nil
	}
	known := map[string]json.RawMessage{}
	for name, s := range have {
		if s.Value != nil && !slices.Contains(names, name) {
			known[name] = s.Value
		}
	}
	res, err := p.extractor.ExtractOnly(ctx, doc, names, known)
	if ctx.Err() != nil {
		return nil, assay.Wrap(ctx.Err())
	}
	fresh := make(answers, len(names))
	for _, name := range names {
		e := Extraction{Field: name, Prompt: p.promptOf(name), PromptVersion: p.versions[p.promptOf(name)], At: now()}
		if err != nil {
			e.Finding = extract.Finding{Err: assay.Wrap(err), Reason: extract.ReasonFailed, Detail: err.Error()}
		} else {
			e.Finding, e.Members = res.Fields["/"+name], membersOf(res.Fields, "/"+name+"/")
		}
		if failed := e.Finding.Err; failed != nil && assay.Temporary(failed) {
			e.Err = failed
		} else if failed == nil && e.unanswered() && res.Outage() != nil {
			e.Err = assay.Wrap(res.Outage())
		}
		if p.byRules {
			e.Finding.Origin = assay.Origin{Tier: rulesTier, Degraded: true}
		}
		f, _ := fieldNamed(p.fields, name)
		e.judge(f)
		fresh[name] = e
	}
	return fresh, nil
}

// membersOf returns the findings of the single values below a path.
func membersOf(findings map[string]extract.Finding, prefix string) (members map[string]extract.Finding) {
	for path, f := range findings {
		if strings.HasPrefix(path, prefix) && !f.Absent && !composite(f.Value) {
			if members == nil {
				members = map[string]extract.Finding{}
			}
			members[path] = f
		}
	}
	return members
}
