package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
)

func init() { register(newRunCommand) }

// runCommand holds the flags of "assay run".
type runCommand struct {
	catalogFlags
	cmd                 *cobra.Command
	run                 catalog.RunOptions
	dryRun, all, asJSON bool
	retention           time.Duration
}

func newRunCommand() *cobra.Command {
	var c runCommand
	c.cmd = &cobra.Command{
		Use:   "run --category NAME|FILE [--db FILE] [--out DIR] [SOURCES]",
		Short: "Turn a list of websites into profiles, and publish them",
		Long: `Crawl the websites in SOURCES, extract a category's fields, and publish what needs
no review in --out. SOURCES is text with one address on each line, or CSV. A bad
row is named and the others go on. Running it again pays only for what changed,
and first finishes a run that was interrupted. "assay serve" shows what is in review.

The ready categories are forschungsprojekt, leitlinie, initiative and service. A
category file replaces the stored category of its name.

The exit status is 1 if no site could be read or no model can be used.`,
		Example: "  assay run --category forschungsprojekt --db map.db --out site sources.csv",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case c.run.Category == "":
				return usagef("--category is required")
			case c.all && len(args) > 0:
				return usagef("give SOURCES or --all, not both")
			case c.run.Priority < 1 || c.run.Priority > 4:
				return usagef("--priority is from 1 to 4")
			}
			if err := c.prepare(); err != nil {
				return err
			}
			// It is applied at the end, since the workers' sweep could take this run before it is reported.
			c.retention, c.opts.Retention = c.opts.Retention, 0
			list, err := openInput(cmd, args)
			if err != nil {
				return err
			}
			defer list.Close()
			if c.dryRun {
				c.openStore = dryStore(cmd, c.openStore)
			}
			return c.withCatalog(cmd, func(ctx context.Context) error { return c.work(ctx, list) })
		},
	}
	c.register(c.cmd)
	flags := c.cmd.Flags()
	flags.StringVar(&c.run.Category, "category", "", "`NAME` of a stored or ready category, or its file")
	flags.BoolVar(&c.all, "all", false, "run every stored source of the category, without a list")
	flags.BoolVar(&c.run.Force, "force", false, "extract every field again, changed or not")
	flags.IntVar(&c.run.Priority, "priority", 2, "from 1 (first) to 4 (last)")
	flags.BoolVar(&c.dryRun, "dry-run", false, "read the sites and estimate calls and tokens, changing nothing")
	flags.BoolVar(&c.asJSON, "json", false, "print the report as JSON")
	return c.cmd
}

func (c *runCommand) work(ctx context.Context, list io.Reader) error {
	category, err := c.importCategory(ctx, c.run.Category)
	if c.run.Category = category; err != nil {
		return err
	}
	if err := c.checkCalibrations(c.cmd, category); err != nil {
		return err
	}
	stored := catalog.SourceFilter{Category: category}
	if !c.all {
		imported, err := c.catalog.ImportSources(ctx, c.by, category, list)
		for _, p := range imported.Problems {
			notef(c.cmd, "line %d: %s", p.Line, p.Message)
		}
		if c.run.Sources = imported.IDs; err != nil {
			return err
		}
		notef(c.cmd, "Sources: %d new, %d known, %d repeated; rows left out: %d",
			imported.Added, imported.Known, imported.Repeated, len(imported.Problems))
	} else if none, err := isEmpty(c.catalog.Sources(ctx, stored)); none || err != nil {
		return cmp.Or(err, fmt.Errorf("this --db has no source in the category %q", category))
	}
	if c.dryRun {
		return c.estimate(ctx)
	}
	report, err := c.process(ctx)
	if err != nil {
		return err
	}
	if err := c.print(ctx, report); err != nil {
		return err
	}
	failure := c.hopeless()
	if report.Total > 0 && report.Failed == report.Total {
		failure = errors.New("no site could be read")
	}
	// A run that failed does not put an empty site in the place of an earlier one.
	none, err := isEmpty(c.catalog.Published(ctx, catalog.PublishedFilter{}))
	if err == nil && c.out != "" && (failure == nil || !none) {
		err = c.catalog.Publish(ctx, c.by, func(ctx context.Context) error { return c.publish(ctx, c.cmd) })
	}
	if err == nil && c.retention > 0 {
		_, err = c.catalog.Prune(ctx, time.Now().Add(-c.retention))
	}
	return errors.Join(err, failure)
}

func isEmpty[T any](items iter.Seq2[T, error]) (bool, error) {
	for _, err := range items {
		return false, err
	}
	return true, nil
}

func (c *runCommand) estimate(ctx context.Context) error {
	if len(c.opts.Models) == 0 {
		notef(c.cmd, "Name a --model to see its calls and tokens; a dry run does not call it.")
	}
	e, err := c.catalog.Estimate(ctx, &c.run)
	if err != nil {
		return err
	} else if c.asJSON {
		return printJSON(c.cmd, e)
	}
	_, err = fmt.Fprintf(c.cmd.OutOrStdout(), "sources     %d\nunchanged   %d\nunreadable  %d\nfields      %d\n%s",
		e.Sources, e.Unchanged, e.Unreadable, e.Fields, c.usageLines(e.Usage))
	return err
}

// process works until the category's interrupted runs, and then a new one, have ended.
func (c *runCommand) process(ctx context.Context) (report catalog.Report, err error) {
	earlier, err := c.catalog.Reports(ctx, catalog.ReportFilter{Unfinished: true})
	if err != nil {
		return report, err
	}
	ctx, stop := context.WithCancelCause(ctx)
	stopped := make(chan error, 1)
	go func() { stopped <- c.catalog.Run(ctx) }()
	defer func() {
		if cause := context.Cause(ctx); err != nil && cause != nil {
			err = fmt.Errorf("%w; the same command goes on from here", cause)
		}
		stop(nil)
		err = errors.Join(err, <-stopped)
	}()
	for _, run := range slices.Backward(earlier) {
		if run.Category == c.run.Category {
			notef(c.cmd, "Finishing the run %s first.", run.ID)
			if run, err = c.catalog.Wait(ctx, run.ID, c.progress(stop)); err != nil {
				return report, err
			}
			notef(c.cmd, "That run changed %d of %d sources, with %d calls.", run.Changed, run.Total, run.Usage.Calls)
		}
	}
	if report, err = c.catalog.Start(ctx, c.by, &c.run); err != nil {
		return report, err
	}
	return c.catalog.Wait(ctx, report.ID, c.progress(stop))
}

// progress prints a line when there is news, and stops a run that cannot end.
func (c *runCommand) progress(stop context.CancelCauseFunc) func(catalog.Report) {
	var last string
	var at time.Time
	before := c.calls()
	return func(r catalog.Report) {
		calls := max(r.Usage.Calls, c.calls()-before) // The report has those of finished sources only.
		line := fmt.Sprintf("%d/%d done, %d failed, %d fields in review, %d calls",
			r.Done, r.Total, r.Failed, r.InReview, calls)
		for _, tier := range c.tiers() {
			if tier.State != chain.StateUp {
				line += fmt.Sprintf("; waiting for %s (%s)", tier.Name, tier.LastError)
			}
		}
		if line != last && time.Since(at) >= time.Second {
			last, at = line, time.Now()
			notef(c.cmd, "%s", line)
		}
		if err := c.hopeless(); err != nil {
			stop(err)
		}
	}
}

// calls counts the model calls of this process.
func (c *runCommand) calls() (n int) {
	for _, tier := range c.tiers() {
		n += tier.Attempts
	}
	return n
}

func (c *runCommand) tiers() []chain.TierHealth {
	if models := c.catalog.Models(); models != nil {
		return models.Health().Tiers
	}
	return nil
}

// hopeless returns an error if every model is out for a reason that waiting does not mend.
func (c *runCommand) hopeless() error {
	var reasons []error
	for _, tier := range c.tiers() {
		lasting := []assay.Kind{assay.KindAuth, assay.KindQuota, assay.KindModelGone}
		if tier.State == chain.StateUp || !slices.Contains(lasting, tier.LastError) {
			return nil
		}
		reasons = append(reasons, fmt.Errorf("the model %s cannot be used: %s", tier.Name, tier.LastError))
	}
	return errors.Join(reasons...)
}

func (c *runCommand) print(ctx context.Context, r catalog.Report) error {
	for _, status := range []catalog.SourceStatus{catalog.SourceFailed, catalog.SourceStale, catalog.SourceIncomplete} {
		for s, err := range c.catalog.Sources(ctx, catalog.SourceFilter{Category: c.run.Category, Status: status}) {
			if err != nil {
				return err
			}
			if c.all || slices.Contains(c.run.Sources, s.ID) {
				notef(c.cmd, "%s: %s", status, whyUnread(s))
			}
		}
	}
	if r.Stale > 0 {
		notef(c.cmd, `Sources that keep stale values: %d. If a site has really changed, confirm that in "assay serve".`,
			r.Stale)
	}
	if r.FailedFields > 0 {
		if err := c.explainFailedFields(ctx); err != nil {
			return err
		}
	}
	if c.asJSON {
		return printJSON(c.cmd, r)
	}
	const summary = "sources     %d\nchanged     %d\nunchanged   %d\nfailed      %d\n" +
		"in review   %d fields (%d failed)\n%stime        %s\n"
	took := r.Finished.Sub(r.Started).Round(100 * time.Millisecond)
	_, err := fmt.Fprintf(c.cmd.OutOrStdout(), summary,
		r.Total, r.Changed, r.Unchanged, r.Failed, r.InReview, r.FailedFields, c.usageLines(r.Usage), took)
	return err
}

// explainFailedFields prints one failed field for each kind of error.
func (c *runCommand) explainFailedFields(ctx context.Context) error {
	seen := map[assay.Kind]bool{}
	for r, err := range c.catalog.Reviews(ctx, catalog.ReviewFilter{Category: c.run.Category}) {
		if err != nil {
			return err
		}
		if cause := r.Extraction.Finding.Err; cause != nil && !seen[cause.Kind] {
			seen[cause.Kind] = true
			notef(c.cmd, "failed field: %s of %s: %v", r.Field.Name, r.Source.URL, cause)
		}
	}
	notef(c.cmd, "Failed fields are tried again after an hour, or now with --force.")
	return nil
}

// whyUnread names a source once, with its error.
func whyUnread(s catalog.Source) string {
	why := fmt.Sprint(s.Err)
	if _, rest, ok := strings.Cut(why, s.URL+": "); ok {
		why = rest
	}
	if strings.Contains(why, crawl.ErrPrivateAddress.Error()) { // A stored error keeps only its text.
		why += " (--allow-private permits them)"
	}
	return s.URL + ": " + why
}

func (c *runCommand) usageLines(u assay.Usage) string {
	cost := fmt.Sprintf("%.4f", u.Cost)
	if u.Calls > 0 && u.Cost == 0 && len(c.prices) == 0 {
		cost = "unknown without --price"
	}
	return fmt.Sprintf("calls       %d\ntokens      %d in, %d out\ncost        %s\n",
		u.Calls, u.InputTokens, u.OutputTokens, cost)
}
