package main

import (
	"context"
	"crypto/sha256"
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

// half puts all mentions of one organisation into the same half.
func (m *labelledMention) half() string {
	key := m.Org
	for _, other := range []string{m.Want, m.Text} {
		if key == "" {
			key = other
		}
	}
	if sha256.Sum256([]byte(key))[0]%2 == 0 {
		return "tuning"
	}
	return "held-out"
}

// linkCounts are the outcomes of a set of mentions.
type linkCounts struct{ linkable, right, wrong, listed, review int }

func countLinks(mentions []labelledMention, keep func(*labelledMention) bool) (c linkCounts) {
	for i := range mentions {
		m := &mentions[i]
		if !keep(m) {
			continue
		}
		switch linked := m.result.Decision == normalize.DecisionLink; {
		case linked && m.result.ID == m.Want && !m.Ambiguous:
			c.right++
		case linked:
			c.wrong++
		case m.result.Decision == normalize.DecisionReview:
			c.review++
		}
		if m.Want != "" && !m.Ambiguous {
			c.linkable++
			if slices.ContainsFunc(m.result.Candidates, func(c normalize.Candidate) bool { return c.ID == m.Want }) {
				c.listed++
			}
		}
	}
	return c
}

func (c linkCounts) precision() float64 { return float64(c.right) / float64(c.right+c.wrong) }
func (c linkCounts) recall() float64    { return float64(c.right) / float64(c.linkable) }

func (c linkCounts) String() string {
	return fmt.Sprintf("precision %.3f at recall %.3f (%d right, %d wrong, %d linkable, %d in review)",
		c.precision(), c.recall(), c.right, c.wrong, c.linkable, c.review)
}

func entitiesDrill(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("entities", flag.ContinueOnError)
	show := flags.Bool("errors", false, "list the wrong and missed links of the tuning half")
	model := flags.String("model", "", "also measure what the model `SPEC` adds or breaks, on a sample of the open mentions")
	sample := flags.Int("sample", 40, "the size of that sample")
	batch := flags.Int("batch", 4, "mentions in one call of the model")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: drill entities [flags] DIR, where DIR holds registry.jsonl, mentions.jsonl and german-cases.jsonl")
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

	v := &verdict{out: out}
	if *model != "" {
		if err := measureModel(ctx, v, store, mentions, *model, *sample, *batch); err != nil {
			return err
		}
	}
	if *show {
		listLinkErrors(ctx, v, registry, slices.Concat(mentions, german))
	}
	for _, half := range []string{"tuning", "held-out", "all"} {
		in := func(m *labelledMention) bool { return half == "all" || m.half() == half }
		all, hard := countLinks(mentions, in), countLinks(german, in)
		affiliations := countLinks(mentions, func(m *labelledMention) bool { return in(m) && m.Kind == "affiliation" })
		listed := float64(all.listed) / float64(all.linkable)
		v.printf("%s:", half)
		v.check(all.precision() >= 0.98 && all.recall() >= 0.60, "all mentions: %v; target 0.98 at 0.60", all)
		v.check(affiliations.precision() >= 0.99 && affiliations.recall() >= 0.75,
			"affiliations: %v; target 0.99 at 0.75", affiliations)
		v.check(listed >= 0.93, "right entity among the ten candidates: %.3f; target 0.93", listed)
		v.check(hard.wrong == 0 && hard.right*48 >= hard.linkable*39,
			"German hard cases: %d wrong, %d of %d linked; target none wrong, 39 in 48", hard.wrong, hard.right, hard.linkable)
	}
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

func listLinkErrors(ctx context.Context, v *verdict, registry *normalize.Registry, mentions []labelledMention) {
	for _, m := range mentions {
		res := m.result
		if m.half() != "tuning" || res.ID == m.Want {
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
		case slices.ContainsFunc(res.Candidates, func(c normalize.Candidate) bool { return c.ID == m.Want }):
			outcome = "listed"
		}
		want, _ := registry.Get(ctx, m.Want) // A withheld organisation prints as empty.
		v.printf("%s %s %.2f %q want %q %s, got %q: %s",
			outcome, m.Kind, res.Confidence, m.Text, want.Name, want.City, best.Name, best.Reason)
	}
}
