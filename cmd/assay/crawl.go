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
		f      crawlerFlags
		file   crawl.Resource
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "crawl URL|FILE",
		Short: "Turn a website or a saved page into one Markdown document",
		Long: `Fetch a page and the most telling pages of the same site, and print them as one
Markdown document. Linked PDFs count as pages. A FILE, or standard input, is converted
without any request, and may be of any format that "assay read" takes.
Subpages that fail, and lists with further pages, are named on standard error.
To read a whole list or directory, use "assay walk".`,
		Example: "  assay crawl https://project.example --pages 3\n  assay crawl saved.html --json",
		Args:    cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if f.opts.MaxPages < 1 || f.opts.MaxBytes < 1 || f.opts.TotalTimeout <= 0 {
				return usagef("--pages, --max-bytes and --timeout must be above 0")
			}
			crawler, err := f.crawler()
			if err != nil {
				return err
			}
			defer crawler.CloseIdleConnections()
			doc, err := crawlOrConvert(cmd, args, crawler, &f.opts, file)
			if err != nil {
				return withCrawlHint(err)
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
	f.register(cmd)
	flags := cmd.Flags()
	flags.IntVar(&f.opts.MaxPages, "pages", 5, "most pages to read")
	flags.BoolVar(&asJSON, "json", false, "print the document as JSON, with its pages, metadata and warnings")
	flags.DurationVar(&f.opts.TotalTimeout, "timeout", 2*time.Minute, "time limit of the whole crawl")
	flags.StringVar(&file.URL, "base-url", "", "address that a FILE was saved from")
	flags.StringVar(&file.ContentType, "content-type", "", "Content-Type that a FILE was served with")
	return cmd
}

func crawlOrConvert(
	cmd *cobra.Command, args []string, crawler *crawl.Crawler, opts *crawl.Options, file crawl.Resource,
) (*assay.Document, error) {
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
