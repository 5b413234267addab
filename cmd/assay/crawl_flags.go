package main

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay/crawl"
)

// crawlerFlags are the flags that crawl and walk share.
type crawlerFlags struct {
	opts  crawl.Options
	files fileFlags
}

func (f *crawlerFlags) register(cmd *cobra.Command) {
	f.files.register(cmd)
	addSelectorFlags(cmd, &f.opts.Selectors)
	addBrowserFlag(cmd, &f.opts)
	flags := cmd.Flags()
	flags.BoolVar(&f.opts.AllowPrivate, "allow-private", false, "permit private, loopback and link-local addresses")
	flags.BoolVar(&f.opts.DecodeEmails, "decode-emails", false, "restore disguised e-mail addresses")
	flags.BoolVar(&f.opts.KeepLinks, "links", false, "keep the targets of links")
	flags.DurationVar(&f.opts.Delay, "delay", 500*time.Millisecond, "least time between two requests")
	flags.IntVar(&f.opts.MaxBytes, "max-bytes", 10<<20, "size limit of a page")
	flags.StringVar(&f.opts.UserAgent, "user-agent", "",
		"User-Agent header; its first word selects the rules in robots.txt")
}

// crawler completes f.opts, and returns their crawler.
func (f *crawlerFlags) crawler() (crawler *crawl.Crawler, err error) {
	if f.opts.Delay == 0 {
		f.opts.Delay = -1
	}
	if f.opts.Files, err = f.files.sources(); err != nil {
		return nil, err
	}
	if crawler, err = crawl.New(&f.opts); err != nil {
		return nil, usagef("%w", err)
	}
	return crawler, nil
}

// withCrawlHint adds to a crawler's error the flag that would help.
func withCrawlHint(err error) error {
	switch {
	case errors.Is(err, crawl.ErrPrivateAddress):
		return fmt.Errorf("%w (--allow-private permits them)", err)
	case errors.Is(err, crawl.ErrNeedsScripts):
		return fmt.Errorf("%w (--browser runs the scripts of a URL)", err)
	}
	return err
}

// addSelectorFlags adds --keep, --drop and --follow to cmd.
func addSelectorFlags(cmd *cobra.Command, s *crawl.Selectors) {
	addSelectorFlag(cmd, s, &s.Keep, "keep", "the part of a page to keep")
	addSelectorFlag(cmd, s, &s.Drop, "drop", "the parts of a page to leave out")
	addSelectorFlag(cmd, s, &s.Follow, "follow", "the links to follow")
}

// addSelectorFlag adds a flag for one member of s. Repeating it makes a list.
func addSelectorFlag(cmd *cobra.Command, s *crawl.Selectors, member *string, name, what string) {
	cmd.Flags().Func(name, "CSS `SELECTOR` of "+what, func(selector string) error {
		*member = strings.TrimPrefix(*member+", "+selector, ", ")
		return s.Validate()
	})
}
