package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/normalize"
)

func init() { register(newLinkCommand) }

// linkWindow is how many lines are collected for a model's batches.
const linkWindow = 200

// linkCommand holds the flags and state of "assay link".
type linkCommand struct {
	file     string
	models   []string
	explain  bool
	defaults normalize.Mention
	opts     normalize.Options

	local, full *normalize.Registry // without and with the model
	types       []normalize.Type    // that the registry has entities of
}

// linkLine is one line of output.
type linkLine struct {
	Text       string             `json:"text"`
	ID         *string            `json:"id"`
	Confidence float64            `json:"confidence"`
	Decision   normalize.Decision `json:"decision"`
	Candidates []string           `json:"candidates"`
	Name       string             `json:"name,omitempty"`
	Reason     string             `json:"reason,omitempty"`
}

func newLinkCommand() *cobra.Command {
	var c linkCommand
	cmd := &cobra.Command{
		Use:   "link --registry FILE [FILE]",
		Short: "Link names to the entities of a registry",
		Long: `Link each line of FILE to an entity, and print one line of JSON for it:
{"text", "id", "confidence", "decision", "candidates"}. The decision is link,
review or none; id is null unless it is link; candidates are the ten best ids.

A line is a mention in plain text, or a JSON object with "text" and optionally
"type", "city", "country" and "domain". FILE may also be a JSON array of either,
or a .csv or .tsv file with those columns. The registry is CSV, JSON Lines or a
ROR data dump. No model is used unless --model names one.`,
		Example: "  echo 'TU Berlin' | assay link --registry registry.jsonl\n" +
			"  assay link --registry ror-data.zip --explain affiliations.txt",
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&c.file, "registry", "", "`FILE` of entities")
	flags.StringVar((*string)(&c.defaults.Type), "type", "",
		"organization, place, person or technology, for rows and lines that name no type")
	flags.StringVar(&c.defaults.City, "city", "", "city that settles ambiguous mentions")
	flags.StringVar(&c.defaults.Country, "country", "", "country that settles ambiguous mentions")
	flags.StringVar(&c.defaults.Domain, "domain", "", "domain or URL that the mentions come from")
	flags.Float64Var(&c.opts.LinkAbove, "link-above", 0.9, "confidence above which a mention is linked")
	flags.Float64Var(&c.opts.ReviewFrom, "review-from", 0,
		"confidence from which a mention is for review (default 0.6)")
	flags.StringArrayVar(&c.models, "model", nil,
		"`SPEC` of a model that picks from the shortlists; repeat it for a fallback chain")
	flags.BoolVar(&c.opts.ReviewPicks, "review-picks", false,
		"mark the model's picks for review instead of linking them")
	flags.BoolVar(&c.explain, "explain", false, `add "name" and "reason" to each line`)
	_ = cmd.MarkFlagRequired("registry") // The flag exists.
	return cmd
}

func (c *linkCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.configure(); err != nil {
		return usagef("%w", err)
	}
	in, err := openInput(cmd, args)
	if err != nil {
		return err
	}
	defer in.Close()
	if err := c.load(cmd); err != nil {
		return err
	}

	rows, err := c.readMentions(in, strings.Join(args, ""))
	if err != nil {
		return err
	}
	var waiting []normalize.Mention
	wrong := 0
	for row, err := range rows {
		if err != nil {
			return errors.Join(c.print(cmd, waiting), err)
		}
		if row.fault != nil {
			notef(cmd, "%s: %v", row.place, row.fault)
			wrong++
		}
		if waiting = append(waiting, row.Mention); len(c.models) == 0 || len(waiting) == linkWindow {
			if err := c.print(cmd, waiting); err != nil {
				return err
			}
			waiting = waiting[:0]
		}
	}
	if err := c.print(cmd, waiting); err != nil || wrong == 0 {
		return err
	}
	return fmt.Errorf("%d of the lines could not be read, and have an empty text", wrong)
}

func (c *linkCommand) configure() (err error) {
	if c.opts.LinkAbove == 0 {
		return errors.New("--link-above must be above 0")
	}
	store := memory.NewStore()
	if c.local, err = normalize.New(store, &c.opts); err != nil {
		return err
	}
	if err := c.checkType(c.defaults.Type); err != nil || len(c.models) == 0 {
		c.full = c.local
		return err
	}
	if c.opts.Model, err = new(extractFlags).chain(c.models...); err == nil {
		c.full, err = normalize.New(store, &c.opts)
	}
	return err
}

func (c *linkCommand) checkType(t normalize.Type) error {
	if t != "" && !slices.Contains(c.local.Types(), t) {
		return fmt.Errorf("unknown type %.40q: use one of %v", t, c.local.Types())
	}
	return nil
}

func (c *linkCommand) load(cmd *cobra.Command) error {
	file, err := os.Open(c.file)
	if err != nil {
		return err
	}
	defer file.Close()
	report, err := c.local.Import(cmd.Context(), file, &normalize.ImportOptions{Type: c.defaults.Type})
	if err != nil {
		return fmt.Errorf("%s: %w", c.file, err)
	}
	for _, p := range report.Problems {
		notef(cmd, "%s, line %d is left out: %s", c.file, p.Line, p.Message)
	}
	counts, err := c.local.Count(cmd.Context())
	c.types = slices.Sorted(maps.Keys(counts))
	return err
}

// guessType returns the type whose entities fit m best, and whether m would link in several.
func (c *linkCommand) guessType(ctx context.Context, m normalize.Mention) (t normalize.Type, several bool, err error) {
	if len(c.types) == 1 {
		return c.types[0], false, nil
	}
	best, links := -1.0, 0
	for _, m.Type = range c.types {
		res, err := c.local.Link(ctx, m)
		if err != nil {
			return t, false, err
		}
		if res.Confidence > best {
			t, best = m.Type, res.Confidence
		}
		if res.Decision == normalize.DecisionLink {
			links++
		}
	}
	return t, links > 1, nil
}

func (c *linkCommand) print(cmd *cobra.Command, mentions []normalize.Mention) (err error) {
	several := make([]bool, len(mentions))
	for i := range mentions {
		if m := &mentions[i]; m.Type == "" {
			if m.Type, several[i], err = c.guessType(cmd.Context(), *m); err != nil {
				return err
			}
		}
	}
	results, err := c.full.LinkAll(cmd.Context(), mentions)
	if err != nil {
		return err
	}
	if at := slices.IndexFunc(results, func(r normalize.Result) bool { return r.ModelErr != nil }); at >= 0 {
		notef(cmd, "the model gave no answer, so its mentions are for review: %v", results[at].ModelErr)
	}
	for i, res := range results {
		if several[i] {
			res.Decision, res.Name = normalize.DecisionReview, ""
			res.Reason = "ambiguous: it fits entities of several types"
		}
		if err := c.printLine(cmd.OutOrStdout(), res); err != nil {
			return err
		}
	}
	return nil
}

func (c *linkCommand) printLine(out io.Writer, res normalize.Result) error {
	line := linkLine{Text: res.Text, Confidence: res.Confidence, Decision: res.Decision, Candidates: []string{}}
	if res.Decision == normalize.DecisionLink {
		line.ID = &res.ID
	}
	for _, candidate := range res.Candidates {
		line.Candidates = append(line.Candidates, candidate.ID)
	}
	if c.explain {
		line.Name, line.Reason = res.Name, res.Reason
	}
	return jsonLines(out).Encode(line)
}
