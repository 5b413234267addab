package site

import (
	"bufio"
	"cmp"
	"context"
	"embed"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/url"
	"os"
	"path"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
)

//go:embed pages.html static
var files embed.FS

// Options configures [Build]. The zero value works.
type Options struct {
	// Title names the site. The default is "Catalog", in the site's language.
	Title string
	// Description stands on the start page and in its meta tags.
	Description string
	// BaseURL is the public address of the folder, such as
	// "https://uni.example/ai-map/". Search engines need it for the sitemap and the
	// canonical links; the site itself works without.
	BaseURL string
	// Language is that of the site's own words: "en" or "de". The default is "de"
	// if most profiles are in German categories, and else "en".
	Language string
	// Links go into each page's footer, as for a legal notice.
	Links []Link
}

// Link is a link in the footer. Its URL is an http, https or mailto address.
type Link struct{ Text, URL string }

// Report says what [Build] has published.
type Report struct {
	Profiles   int `json:"profiles"`
	Categories int `json:"categories"`
	Entities   int `json:"entities"`
	// Warnings name what needs a look although the site is published.
	Warnings []string `json:"warnings,omitempty"`
}

// Build writes the site of c into the folder dir, which it creates or replaces.
//
// The site is built beside dir and takes its place only when it is complete, so
// after an error the old site is still whole. A folder that holds anything but an
// earlier site, dot-files and a CNAME file is refused. What others have added at
// the top level of an earlier site, such as .git, is kept.
func Build(ctx context.Context, c *catalog.Catalog, dir string, opts *Options) (*Report, error) {
	if c == nil {
		return nil, invalid("a site needs a catalog")
	}
	return build(ctx, c, dir, *cmp.Or(opts, &Options{}))
}

// content is what a site reads of a catalog.
type content interface {
	Categories(ctx context.Context) ([]catalog.Category, error)
	Published(ctx context.Context, f catalog.PublishedFilter) iter.Seq2[catalog.Published, error]
}

func build(ctx context.Context, c content, dir string, opts Options) (*Report, error) {
	if err := opts.check(); err != nil {
		return nil, err
	}
	b := &builder{Options: opts, content: c, entities: map[string]*entity{}}
	warnings, err := replace(dir, func(root *os.Root) error {
		b.root = root
		return b.run(ctx)
	})
	if err != nil {
		return nil, assay.Wrap(fmt.Errorf("the site was not published: %w", err))
	}
	if opts.BaseURL == "" {
		warnings = append(warnings,
			"without a base URL the sitemap has relative addresses, which search engines ignore")
	}
	return &Report{len(b.cards), len(b.Categories), len(b.entities), warnings}, nil
}

func (o *Options) check() error {
	if o.Language != "" && o.Language != "en" && o.Language != "de" {
		return invalid("the site's language is en or de, not %q", o.Language)
	}
	if o.BaseURL != "" {
		u, err := url.Parse(o.BaseURL)
		if err != nil || !isWeb(o.BaseURL) || u.User != nil || strings.ContainsAny(o.BaseURL, "?#") {
			return invalid("the base URL must be an http or https address without a query, " +
				"such as https://uni.example/map/")
		}
		o.BaseURL = strings.TrimRight(u.String(), "/") + "/"
	}
	for _, link := range o.Links {
		if link.Text == "" || !isWeb(link.URL) && !strings.HasPrefix(link.URL, "mailto:") {
			return invalid("the link %q needs a text and an http, https or mailto address", link.Text)
		}
	}
	return nil
}

func isWeb(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && u.Host != ""
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

// builder is one build. Its exported fields are for the templates.
type builder struct {
	Options
	// Categories are those with a profile.
	Categories []*category
	Updated    time.Time

	content  content
	root     *os.Root
	cards    []*card
	entities map[string]*entity
	sitemap  []location
}

func (b *builder) run(ctx context.Context) error {
	if err := b.read(ctx); err != nil {
		return err
	}
	return cmp.Or(b.writePages(ctx), b.writeData(), b.writeStatic(), ctx.Err())
}

func (b *builder) writeStatic() error {
	names, _ := fs.Glob(files, "static/*") // The pattern is well formed.
	for _, name := range names {
		data, err := files.ReadFile(name)
		if err == nil {
			err = b.write(name, func(w io.Writer) error { _, err := w.Write(data); return err })
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// write creates a file of the site.
func (b *builder) write(name string, fill func(io.Writer) error) error {
	if err := b.root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	f, err := b.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(f)
	return cmp.Or(fill(w), w.Flush(), f.Close())
}
