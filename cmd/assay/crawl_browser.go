package main

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay/adapter/browser"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/flow"
)

// addBrowserFlag adds --browser to cmd, whose RunE must be set. With that flag, opts has a
// browser as its Fetcher while the command runs.
func addBrowserFlag(cmd *cobra.Command, opts *crawl.Options) {
	flags := cmd.Flags()
	mode := flags.String("browser", "",
		"render pages in Chromium; `WHICH` is scripted (all with a script) or empty (only those with no text)")
	flags.Lookup("browser").NoOptDefVal = "scripted"
	work := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *mode == "" {
			return work(cmd, args)
		}
		if *mode != "scripted" && *mode != "empty" {
			return usagef("--browser stands alone, or is --browser=scripted or --browser=empty")
		}
		private, _ := flags.GetBool("allow-private") // Without such a flag it is false.
		b, err := browser.New(&browser.Options{
			OnlyIfEmpty: *mode == "empty", AllowPrivate: private, MaxBytes: max(opts.MaxBytes, 0),
		})
		if err != nil {
			return err
		}
		opts.Fetcher, opts.Timeout = b.Fetch, time.Minute // The first page waits for Chromium to start.
		return errors.Join(work(cmd, args), b.Close())
	}
}

// shareBrowser gives the crawl nodes of workflows the browser in from, if there is one.
func shareBrowser(from *crawl.Options, to *flow.Options) (err error) {
	if from.Fetcher != nil {
		to.Crawler, err = crawl.New(&crawl.Options{Fetcher: from.Fetcher, Timeout: from.Timeout, Files: to.Files})
	}
	return err
}
