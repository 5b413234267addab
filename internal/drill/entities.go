package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

func init() {
	drills["entities"] = drill{"link the labelled mentions of a data folder: entities [flags] DIR", entitiesDrill}
}

// labelledMention is a row of mentions.jsonl or german-cases.jsonl.
type labelledMention struct {
	Text, Want, Kind, Org string
	Ambiguous             bool
	result                normalize.Result
}

func (m *labelledMention) linked() bool { return m.result.Decision == normalize.DecisionLink }

func (m *labelledMention) listed() bool {
	return slices.ContainsFunc(m.result.Candidates, func(c normalize.Candidate) bool { return c.ID == m.Want })
}

// linkCounts are the outcomes of a set of mentions.
type linkCounts struct{ all, linkable, right, wrong, listed, review int }

func countLinks(mentions []labelledMention) linkCounts {
	c := linkCounts{all: len(mentions)}
	for _, m := range mentions {
		switch {
		case m.linked() && m.result.ID == m.Want && !m.Ambiguous:
			c.right++
		case m.linked():
			c.wrong++
		case m.result.Decision == normalize.DecisionReview:
			c.review++
		}
		if m.Want != "" && !m.Ambiguous {
			if c.linkable++; m.listed() {
				c.listed++
			}
		}
	}
	return c
}

func where(mentions []labelledMention, keep func(labelledMention) bool) []labelledMention {
	return slices.DeleteFunc(slices.Clone(mentions), func(m labelledMention) bool { return !keep(m) })
}

func (c linkCounts) precision() float64 { return float64(c.right) / float64(c.right+c.wrong) }
func (c linkCounts) recall() float64    { return float64(c.right) / float64(c.linkable) }

func (c linkCounts) String() string {
	return fmt.Sprintf("precision %.3f at recall %.3f (%d right, %d wrong, %d linkable, %d in review)",
		c.precision(), c.recall(), c.right, c.wrong, c.linkable, c.review)
}

func entitiesDrill(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("entities", flag.ContinueOnError)
	show := flags.Bool("errors", false, "list the wrong and missed links")
	model := flags.String("model", "", "also measure what the model `SPEC` adds or breaks, on some open mentions")
	sample := flags.Int("sample", 40, "the size of that sample")
	batch := flags.Int("batch", 4, "mentions in one call of the model")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: drill entities [flags] DIR, where DIR holds registry.jsonl, " +
			"mentions.jsonl and german-cases.jsonl")
	}
	dir := flags.Arg(0)
	if _, err := os.Stat(filepath.Join(dir, "entities")); err == nil {
		dir = filepath.Join(dir, "entities")
	}
	store := memory.NewStore()
	registry, err := importEntities(ctx, store, filepath.Join(dir, "registry.jsonl"))
	if err != nil {
		return err
	}
	mentions, err := linkLabelled(ctx, registry, filepath.Join(dir, "mentions.jsonl"))
	if err != nil {
		return err
	}
	german, err := linkLabelled(ctx, registry, filepath.Join(dir, "german-cases.jsonl"))
	if err != nil {
		return err
	}
	orphans, err := linkWithoutEntity(ctx, registry, mentions)
	if err != nil {
		return err
	}

	v := &verdict{out: out}
	if *model != "" {
		if err := measureModel(ctx, v, store, mentions, *model, *sample, *batch); err != nil {
			return err
		}
	}
	if *show {
		listLinkErrors(ctx, v, registry, slices.Concat(mentions, german, orphans))
	}
	reportFolds(v, mentions, orphans)

	all, hard := countLinks(mentions), countLinks(german)
	affiliations := countLinks(where(mentions, func(m labelledMention) bool { return m.Kind == "affiliation" }))
	listed := float64(all.listed) / float64(all.linkable)
	v.check(affiliations.precision() >= 0.99 && affiliations.recall() >= 0.75,
		"affiliations: %v; target 0.99 at 0.75", affiliations)
	v.check(listed >= 0.93, "right entity among the ten candidates: %.3f; target 0.93", listed)
	v.check(hard.wrong == 0 && hard.right*48 >= hard.linkable*39,
		"German hard cases: %d wrong, %d of %d linked; target none wrong, 39 in 48",
		hard.wrong, hard.right, hard.linkable)
	return v.err()
}

func importEntities(ctx context.Context, store assay.Store, path string) (*normalize.Registry, error) {
	registry, err := normalize.New(store, nil)
	if err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	report, err := registry.Import(ctx, file, nil)
	if err == nil && len(report.Problems) > 0 {
		err = fmt.Errorf("%s, line %d: %s", path, report.Problems[0].Line, report.Problems[0].Message)
	}
	return registry, err
}

// linkLabelled reads a file of mentions and links each by its text alone.
func linkLabelled(ctx context.Context, registry *normalize.Registry, path string) ([]labelledMention, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var mentions []labelledMention
	for dec := json.NewDecoder(file); dec.More(); {
		var m labelledMention
		if err := dec.Decode(&m); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if m.result, err = registry.Link(ctx, normalize.Mention{Text: m.Text}); err != nil {
			return nil, err
		}
		mentions = append(mentions, m)
	}
	return mentions, nil
}

// linkWithoutEntity links each linkable mention again while its entity is deleted. Any link is then wrong.
func linkWithoutEntity(
	ctx context.Context, registry *normalize.Registry, mentions []labelledMention,
) ([]labelledMention, error) {
	orphans := where(mentions, func(m labelledMention) bool { return m.Want != "" })
	for i := range orphans {
		m := &orphans[i]
		e, err := registry.Get(ctx, m.Want)
		if err != nil {
			return nil, fmt.Errorf("the entity of %q: %w", m.Text, err)
		}
		if err := registry.Delete(ctx, e.ID); err != nil {
			return nil, err
		}
		if m.result, err = registry.Link(ctx, normalize.Mention{Text: m.Text}); err != nil {
			return nil, err
		}
		if _, err := registry.Add(ctx, e); err != nil {
			return nil, err
		}
		m.Want, m.Kind = "", "removed "+m.Kind
	}
	return orphans, nil
}

func listLinkErrors(ctx context.Context, v *verdict, registry *normalize.Registry, mentions []labelledMention) {
	for _, m := range mentions {
		res := m.result
		if res.ID == m.Want {
			continue
		}
		outcome, best := "unlisted", normalize.Candidate{}
		if len(res.Candidates) > 0 {
			best = res.Candidates[0]
		}
		switch {
		case res.ID != "":
			outcome = "WRONG"
		case best.ID == m.Want:
			outcome, best.Name = "first", ""
		case m.listed():
			outcome = "listed"
		}
		want, _ := registry.Get(ctx, m.Want) // A withheld organisation prints as empty.
		v.printf("%s %s %.2f %q want %q %s, got %q: %s",
			outcome, m.Kind, res.Confidence, m.Text, want.Name, want.City, best.Name, best.Reason)
	}
}
