package main

import (
	"fmt"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/crawl"
)

func init() { register(newWalkCommand) }

// walkCommand holds the flags of "assay walk".
type walkCommand struct {
	crawlerFlags
	walk        crawl.WalkOptions
	db          string
	entriesOnly bool
}

func newWalkCommand() *cobra.Command {
	var c walkCommand
	cmd := &cobra.Command{
		Use:   "walk URL",
		Short: "Read every page of a directory, and print them as JSON Lines",
		Long: `Start at a list or a sitemap, turn the list's pages, and read the entries that --follow,
--match or --sitemaps choose. Each page is one line: a document as "assay crawl --json"
prints it, with its "type" (list or entry) and a "digest" that changes when it does.

Pages that fail and limits that are reached are named on standard error, and make the
exit status 1. With --db, a walk that was killed prints all again but asks only for the
rest, and a later one downloads only what has changed.`,
		Example: "  assay walk https://uni.example/staff --follow '.person a' --keep main --db assay.db\n" +
			"  assay walk https://shop.example --sitemaps --match '/products/'",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return c.run(cmd, args[0]) },
	}
	c.register(cmd)
	addSelectorFlag(cmd, &c.opts.Selectors, &c.opts.Selectors.Next, "next", "the link to a list's next page")
	flags := cmd.Flags()
	flags.Func("match", "`REGEXP` that the URL of an entry matches", func(pattern string) (err error) {
		c.walk.Match, err = regexp.Compile(pattern)
		return err
	})
	flags.BoolVar(&c.walk.Sitemaps, "sitemaps", false, "also read the pages in the site's sitemaps")
	flags.IntVar(&c.walk.MaxPages, "pages", 10_000, "most pages to ask for")
	flags.IntVar(&c.walk.MaxDepth, "depth", 5, "most chosen links between the first list and an entry")
	flags.IntVar(&c.walk.MaxIdle, "idle", 12, "most pages of a list in a row that bring nothing new")
	flags.DurationVar(&c.opts.TotalTimeout, "page-timeout", 2*time.Minute, "time limit of a page, waiting included")
	flags.BoolVar(&c.entriesOnly, "entries-only", false, "do not print the lists")
	flags.StringVar(&c.db, "db", "", "a SQLite `path` or a PostgreSQL URL that keeps copies of the pages")
	cmd.AddCommand(newWalkPrune())
	return cmd
}

func (c *walkCommand) run(cmd *cobra.Command, address string) error {
	if min(c.walk.MaxPages, c.walk.MaxDepth, c.walk.MaxIdle, c.opts.MaxBytes) < 1 || c.opts.TotalTimeout <= 0 {
		return usagef("--pages, --depth, --idle, --max-bytes and --page-timeout must be above 0")
	}
	if c.db == "" {
		return c.print(cmd, address)
	}
	open := storeOpener(func() (assay.Store, func() error, error) { return opendb.Store(cmd.Context(), c.db) })
	return open.with(func(store assay.Store) error {
		c.opts.Store = store
		return c.print(cmd, address)
	})
}

func (c *walkCommand) print(cmd *cobra.Command, address string) error {
	crawler, err := c.crawler()
	if err != nil {
		return err
	}
	defer crawler.CloseIdleConnections()
	out := jsonLines(cmd.OutOrStdout())
	read, gaps := 0, 0
	for doc, err := range crawler.Walk(cmd.Context(), address, &c.walk) {
		if err != nil {
			gaps++
			notef(cmd, "%v", withCrawlHint(err))
			continue
		}
		for _, w := range doc.Warnings {
			notef(cmd, "incomplete at %s: %s", w.URL, w.Message)
		}
		if read++; c.entriesOnly && doc.Pages[0].Type != crawl.PageEntry {
			continue
		}
		line := struct {
			Type   string `json:"type"`
			Digest string `json:"digest"`
			*assay.Document
		}{doc.Pages[0].Type, doc.Digest(), doc}
		if err := out.Encode(line); err != nil {
			return err
		}
	}
	if gaps > 0 {
		return fmt.Errorf("the walk is incomplete (pages read: %d, gaps named above: %d)", read, gaps)
	}
	return nil
}

func newWalkPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune --older-than DURATION", Short: "Delete the copies of pages that were read long ago",
		Args: cobra.NoArgs,
	}
	before := olderThanFlag(cmd, "were last read")
	open := existingDBFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		return open.with(func(store assay.Store) error {
			crawler, err := crawl.New(&crawl.Options{Store: store})
			if err != nil {
				return err
			}
			n, err := crawler.Prune(cmd.Context(), *before)
			notef(cmd, "copies deleted: %d", n)
			return err
		})
	}
	return cmd
}
