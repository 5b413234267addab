package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/web/netguard"
)

// Crawler turns websites into documents. It is safe for concurrent use. Share
// one, since pacing and the copies of robots.txt belong to it.
type Crawler struct {
	opts      Options
	transport *http.Transport
	selectors htmlmd.Selectors
	hosts     *hosts
	cache     *cache
	// hostFetches says that the Fetcher is the host's.
	hostFetches bool
	// resumeFrom is set in a walk with a Store. Copies made since then serve without a request.
	resumeFrom time.Time
}

// New returns a crawler. opts may be nil.
func New(opts *Options) (*Crawler, error) {
	o, err := cmp.Or(opts, &Options{}).withDefaults()
	if err != nil {
		return nil, err
	}
	guard := netguard.Guard{
		AllowPrivate: o.AllowPrivate, Allow: slices.Clone(o.AllowNetworks), Lookup: o.Lookup, Dial: o.Dial,
	}
	c := &Crawler{opts: o, transport: guard.Transport(), hosts: &hosts{}, cache: &cache{store: o.Store}}
	if c.hostFetches = o.Fetcher != nil; !c.hostFetches {
		c.opts.Fetcher = c.transport.RoundTrip
	}
	return c.WithSelectors(o.Selectors)
}

// CloseIdleConnections closes the connections that are kept for reuse. They also
// close by themselves after 30 s.
func (c *Crawler) CloseIdleConnections() { c.transport.CloseIdleConnections() }

// Crawl fetches a page and the most telling pages of the same site, and returns
// them as one document. An address without a scheme means https.
//
// It fails if the first page cannot be had or ctx ends. A subpage that fails
// becomes a warning, and the next best takes its place. A list with further pages
// that were not read gives a warning of [assay.KindTruncated]. Crawl makes no retries:
// [assay.Temporary] tells whether a later call may succeed. It is the stage
// "crawl" in errors and events.
func (c *Crawler) Crawl(ctx context.Context, address string) (*assay.Document, error) {
	return assay.Named("crawl", 0, c.crawl)(ctx, address)
}

// page is one page that has been read.
type page struct {
	*Content
	url       *url.URL
	pageType  string
	fetchedAt time.Time
	// unfinished is why the Fetcher has only a part of the page, or "".
	unfinished string
}

func (c *Crawler) crawl(caller context.Context, address string) (*assay.Document, error) {
	start, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(caller, c.opts.TotalTimeout)
	defer cancel()
	first, err := c.read(ctx, start, nil)
	if err != nil {
		return nil, about(start, err)
	}
	links := newFrontier(start, first.url, c.opts.Topics)
	first.pageType, links.readsPDF = links.startType, c.opts.Files != nil
	links.pointed = c.selectors.Follow != nil
	links.add(first, 0)

	pages := []*page{first}
	var warnings []assay.Warning
	if first.unmatched != nil {
		warnings = append(warnings, warningOf(first.url, first.unmatched))
	}
	if links.pointed && len(first.Links) == 0 {
		warnings = append(warnings, warningOf(first.url, errNoMatch("follow", c.opts.Selectors.Follow)))
	}
	// Failures and duplicates do not count as pages, but they are bounded too.
	for misses := 0; len(pages) < c.opts.MaxPages && misses < 2*c.opts.MaxPages && ctx.Err() == nil; {
		next := links.next()
		if next == nil {
			break
		}
		p, err := c.read(ctx, next.url, first.url)
		if next.read = err == nil; next.read && p.unmatched != nil { // It may still lead to pages that match.
			links.add(p, next.depth)
			err = p.unmatched
		}
		if err != nil {
			warnings = append(warnings, warningOf(next.url, err))
		}
		if err != nil || slices.ContainsFunc(pages, p.repeats) {
			misses++
			continue
		}
		p.pageType = next.pageType
		pages = append(pages, p)
		links.took(next)
		links.add(p, next.depth)
	}
	warnings = append(warnings, c.unread(ctx, pages, links)...)
	if err := caller.Err(); err != nil {
		return nil, about(start, err)
	}
	if !slices.ContainsFunc(pages, func(p *page) bool { return p.Markdown != "" }) {
		return nil, about(start, cmp.Or(first.unmatched, errNoText()))
	}
	doc := assemble(pages)
	doc.Warnings = append(warnings, doc.Warnings...)
	return doc, nil
}

func (p *page) repeats(other *page) bool {
	return p.Markdown == other.Markdown || pageKey(p.url) == pageKey(other.url)
}

// read fetches and converts a page, through its redirects. If site is set, they
// must not leave it.
func (c *Crawler) read(ctx context.Context, u, site *url.URL) (*page, error) {
	for range c.opts.MaxRedirects + 1 {
		got, err := c.fetch(ctx, u, c.readPage)
		if err != nil {
			return nil, err
		}
		location := got.Location
		if location == "" {
			sent := Resource{URL: got.url.String(), ContentType: got.ContentType, Body: got.Body}
			content, err := c.convert(ctx, sent)
			if got.unfinished != "" && errors.Is(err, ErrNeedsScripts) { // What has failed may work later.
				return nil, assay.Errorf(assay.KindServer, "the page is empty: %s", got.unfinished)
			}
			if err != nil {
				return nil, err
			}
			if location = content.Redirect; location == "" || location == got.url.String() {
				if site != nil && content.Markdown == "" && len(content.Links)+len(content.continues) == 0 {
					return nil, cmp.Or(content.unmatched, errNoText())
				}
				return &page{Content: content, url: got.url, fetchedAt: got.FetchedAt, unfinished: got.unfinished}, nil
			}
		}
		if u, err = redirectTarget(got.url, location); err != nil {
			return nil, err
		}
		if site != nil && !sameSite(site, u) {
			return nil, invalidf("it redirects to another site, %s", u.Host)
		}
	}
	return nil, c.errRedirects()
}

func (c *Crawler) errRedirects() error {
	return invalidf("more than %d redirects", c.opts.MaxRedirects)
}

func parseAddress(address string) (*url.URL, error) {
	address = strings.TrimSpace(address)
	if !strings.Contains(address, "://") {
		address = "https://" + address
	}
	u, err := url.Parse(address)
	if err != nil {
		return nil, invalidf("the address is not a URL such as https://project.example")
	}
	return u, checkURL(u)
}

func redirectTarget(from *url.URL, location string) (*url.URL, error) {
	u, err := from.Parse(location)
	if err != nil || checkURL(u) != nil {
		return nil, invalidf("it redirects to something other than a plain http or https URL")
	}
	return u, nil
}

var unprintable = regexp.MustCompile(`[ \p{Cc}\p{Cf}\p{Co}]`)

// checkURL refuses what cannot be fetched, and gives the rest one spelling.
func checkURL(u *url.URL) error {
	switch {
	case u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "":
		return invalidf("the address is not an http or https URL such as https://project.example")
	case u.User != nil:
		return invalidf("the address holds a user name or password, which would end up in the document: " +
			"send them from a Fetcher")
	}
	u.Host, u.Path = strings.ToLower(u.Host), cmp.Or(u.Path, "/")
	// An address is printed too, and String escapes only its other parts.
	u.RawQuery, u.Fragment, u.RawFragment = unprintable.ReplaceAllStringFunc(u.RawQuery, url.PathEscape), "", ""
	*u = *u.ResolveReference(u) // Without dot segments, which would hide a path from robots.txt.
	return nil
}

func errNoText() error { return invalidf("the page has no text") }

// about returns err with the page's address in front.
func about(u *url.URL, err error) error {
	e := assay.Wrap(err)
	e.Err = fmt.Errorf("%s: %w", u, cmp.Or(e.Err, err))
	return e
}

func warningOf(u *url.URL, err error) assay.Warning {
	return assay.Warning{URL: u.String(), Kind: assay.KindOf(err), Message: reason(err)}
}

// reason returns the message of err without its kind.
func reason(err error) string {
	return strings.TrimPrefix(err.Error(), string(assay.KindOf(err))+": ")
}
