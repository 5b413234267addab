package main

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

func init() { register(newCrawlCommand) }

func newCrawlCommand() *cobra.Command {
	var (
		opts   crawl.Options
		file   crawl.Resource
		files  fileFlags
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "crawl URL|FILE",
		Short: "Turn a website or a saved page into one Markdown document",
		Long: `Fetch a page and the most telling pages of the same site, and print them as one
Markdown document. Linked PDFs count as pages. A FILE, or standard input, is converted
without any request, and may be of any format that "assay read" takes.
Subpages that fail, and lists with further pages, are named on standard error.`,
		Example: "  assay crawl https://project.example --pages 3\n  assay crawl saved.html --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if opts.MaxPages < 1 || opts.MaxBytes < 1 || opts.TotalTimeout <= 0 {
				return usagef("--pages, --max-bytes and --timeout must be above 0")
			}
			if opts.Delay == 0 {
				opts.Delay = -1
			}
			var err error
			if opts.Files, err = files.sources(); err != nil {
				return err
			}
			doc, err := crawlOrConvert(cmd, args, &opts, file)
			if errors.Is(err, crawl.ErrPrivateAddress) {
				return fmt.Errorf("%w (--allow-private permits them)", err)
			} else if err != nil {
				return err
			}
			for _, w := range doc.Warnings {
				what := "skipped"
				address, _, _ := strings.Cut(w.URL, "#")
				if w.Kind == assay.KindTruncated || slices.ContainsFunc(doc.Pages, func(p assay.Page) bool {
					return p.URL == address || address == doc.URL
				}) {
					what = "incomplete at"
				}
				notef(cmd, "%s %s: %s", what, w.URL, w.Message)
			}
			if asJSON {
				return printJSON(cmd, doc)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), crawl.Markdown(doc))
			return err
		},
	}
	files.register(cmd)
	addSelectorFlags(cmd, &opts.Selectors)
	flags := cmd.Flags()
	flags.IntVar(&opts.MaxPages, "pages", 5, "most pages to read")
	flags.BoolVar(&opts.AllowPrivate, "allow-private", false, "permit private, loopback and link-local addresses")
	flags.BoolVar(&opts.DecodeEmails, "decode-emails", false, "restore disguised e-mail addresses")
	flags.BoolVar(&asJSON, "json", false, "print the document as JSON, with its pages, metadata and warnings")
	flags.BoolVar(&opts.KeepLinks, "links", false, "keep the targets of links")
	flags.DurationVar(&opts.Delay, "delay", 500*time.Millisecond, "least time between two requests")
	flags.DurationVar(&opts.TotalTimeout, "timeout", 2*time.Minute, "time limit of the whole crawl")
	flags.IntVar(&opts.MaxBytes, "max-bytes", 10<<20, "size limit of a page")
	flags.StringVar(&opts.UserAgent, "user-agent", "",
		"User-Agent header; its first word selects the rules in robots.txt")
	flags.StringVar(&file.URL, "base-url", "", "address that a FILE was saved from")
	flags.StringVar(&file.ContentType, "content-type", "", "Content-Type that a FILE was served with")
	return cmd
}

func crawlOrConvert(
	cmd *cobra.Command, args []string, opts *crawl.Options, file crawl.Resource,
) (*assay.Document, error) {
	crawler, err := crawl.New(opts)
	if err != nil {
		return nil, usagef("%w", err)
	}
	defer crawler.CloseIdleConnections()
	name := strings.Join(args, "")
	if strings.Contains(name, "://") {
		return crawler.Crawl(cmd.Context(), name)
	}
	in, err := openInput(cmd, args)
	if errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("%w (a URL starts with https://)", err)
	} else if err != nil {
		return nil, err
	}
	defer in.Close()
	body, format := sniff(in)
	if needsReader(format) && format != "csv" {
		return readFile(cmd.Context(), opts.Files, cmp.Or(file.URL, name), body)
	}
	if file.Body, err = io.ReadAll(io.LimitReader(body, int64(opts.MaxBytes)+1)); err != nil {
		return nil, err
	}
	switch ext := strings.ToLower(filepath.Ext(name)); {
	case file.ContentType != "":
	case strings.Contains(ext, "htm"):
		file.ContentType = "text/html"
	case ext == ".md":
		file.ContentType = "text/markdown" // It may hold tags.
	}
	return crawler.Convert(cmd.Context(), file)
}
