package crawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/url"
	"regexp"
	"slices"

	"github.com/assay/assay"
)

// The types of the pages that [Crawler.Walk] yields.
const (
	// PageList is the first page, or one that a next-page link leads to.
	PageList = "list"
	// PageEntry is a page that a chosen link or a sitemap leads to.
	PageEntry = "entry"
)

// maxOutages is how many pages in a row may fail for a passing reason before the site counts as down.
const maxOutages = 10

// WalkOptions adjust [Crawler.Walk]. The zero value reads a list to its end.
type WalkOptions struct {
	// Match chooses the entries by their whole URL, among links and in sitemaps. With
	// [Selectors].Follow too, a link has to pass both. With neither, no link is an entry.
	Match *regexp.Regexp
	// Sitemaps adds the pages in the sitemaps that robots.txt names, or else in /sitemap.xml.
	Sitemaps bool
	// MaxPages is the most pages to ask for, lists and failures included. Zero means 10,000.
	MaxPages int
	// MaxDepth is how many chosen links may lie between the first list and an entry.
	// Turning a page counts as none. Zero means 5.
	MaxDepth int
	// MaxIdle is how many pages of a list in a row may bring nothing new but dates and
	// page numbers, as those of an endless calendar do. Zero means 12.
	MaxIdle int
}

// Walk reads a directory, and yields each of its pages as a document whose one page has
// the type [PageList] or [PageEntry]. It starts at a list or a sitemap, turns the list's
// pages, and reads the entries of each page before the next. It stays on the site, makes
// one request at a time, and yields no page twice. opts may be nil.
//
// A walk that yields no error has left nothing out. A page that fails is yielded as an
// error, with a document that has only its URL, and the walk goes on. So is each limit that
// was reached, and each list that cannot be turned, as [assay.KindTruncated]. A walk ends
// early if ctx does, or if the site is down.
//
// With [Options].Store, a walk that was killed or left early is resumed by the next with
// the same address and options: that yields every page again, but makes no request for
// those read in the last 24 hours. After a walk has ended, the next downloads only what
// has changed, and an unchanged page has the same [assay.Document.Digest].
func (c *Crawler) Walk(ctx context.Context, address string, opts *WalkOptions) iter.Seq2[*assay.Document, error] {
	return func(yield func(*assay.Document, error) bool) {
		w, err := newWalk(c, address, *cmp.Or(opts, &WalkOptions{}))
		if err != nil {
			yield(&assay.Document{}, err)
			return
		}
		// A walk's crawler is its own, since it alone may use copies without asking.
		key := w.key()
		w.crawler.resumeFrom = c.cache.beginWalk(ctx, key)
		if w.run(ctx, yield) {
			c.cache.endWalk(ctx, key)
		}
	}
}

// walk is the state of one [Crawler.Walk]. The same pages always give the same order, so
// that copies of them are all that a walk needs to be resumed.
type walk struct {
	crawler Crawler
	opts    WalkOptions
	// start is the address that was asked for, and site where it has led.
	start, site *url.URL
	route       *route
	novelty     novelty
	// pages and sitemaps count the requests, and outages the last failures in a row.
	pages, sitemaps, outages int
	// begun is true once the start has been read, and matched once an entry has been found.
	begun, matched bool
}

func newWalk(c *Crawler, address string, o WalkOptions) (*walk, error) {
	start, err := parseAddress(address)
	if err != nil {
		return nil, err
	}
	if o.MaxPages < 0 || o.MaxDepth < 0 || o.MaxIdle < 0 {
		return nil, invalidf("crawl: MaxPages, MaxDepth and MaxIdle cannot be negative")
	}
	o.MaxPages, o.MaxDepth, o.MaxIdle = cmp.Or(o.MaxPages, 10_000), cmp.Or(o.MaxDepth, 5), cmp.Or(o.MaxIdle, 12)
	w := &walk{crawler: *c, opts: o, start: start, site: start, route: newRoute(o)}
	first := stop{url: start, kind: PageList, depth: 1}
	if sitemapName.MatchString(start.Path) {
		first.kind = kindSitemap
	}
	w.route.add(true, first)
	return w, nil
}

// key is the same for the walks that resume each other. Limits are left out, so that they can be raised.
func (w *walk) key() string {
	s := w.crawler.opts.Selectors
	return cacheKey(fmt.Sprintf("%s %v %q %q %t %t",
		w.start, w.opts.Match, s.Follow, s.Next, w.opts.Sitemaps, w.crawler.hostFetches))
}

// run yields the pages, and reports whether the walk has come to its end.
func (w *walk) run(ctx context.Context, yield func(*assay.Document, error) bool) bool {
	fail := func(u *url.URL, err error) bool { return yield(&assay.Document{URL: u.String()}, about(u, err)) }
	for at := w.route.next(); at != nil; at = w.route.next() {
		switch {
		case ctx.Err() != nil:
			fail(at.url, ctx.Err())
			return false
		case w.outages == maxOutages:
			fail(at.url, errUnread("the site seems to be down: %d pages in a row have failed", maxOutages))
			return false
		case at.kind != kindSitemap && w.pages == w.opts.MaxPages:
			fail(at.url, errUnread("the limit of %d pages is reached", w.opts.MaxPages))
			return true
		}
		doc, err := w.visit(ctx, at)
		if doc != nil && !yield(doc, nil) || err != nil && !fail(at.url, err) || err != nil && ctx.Err() != nil {
			return false
		}
		if !w.begun { // Nothing is lost by resuming an earlier walk once the site is back.
			return !assay.KindOf(err).Transient()
		}
	}
	for u, err := range w.route.left() {
		if !fail(cmp.Or(u, w.start), err) {
			return true
		}
	}
	if w.choosesLinks() && !w.matched {
		fail(w.start, invalidf("%w: no link on this site is an entry", ErrNoMatch))
	}
	return true
}

func errUnread(format string, args ...any) error {
	return assay.Errorf(assay.KindTruncated, "not read from here on, since "+format, args...)
}

func (w *walk) choosesLinks() bool { return w.opts.Match != nil || w.crawler.selectors.Follow != nil }

// visit reads one stop and adds those that it leads to. It may return a document, an error, both or neither.
func (w *walk) visit(ctx context.Context, at *stop) (*assay.Document, error) {
	if at.kind == kindSitemap {
		return nil, w.visitSitemap(ctx, at)
	}
	w.pages++
	site := w.site
	if !w.begun {
		site = nil // Only the first page may redirect to another site.
	}
	p, err := ask(ctx, w, func(ctx context.Context) (*page, error) { return w.crawler.read(ctx, at.url, site) })
	switch {
	case !w.begun && errors.Is(err, ErrUnsupported) && w.visitSitemap(ctx, at) == nil:
		return nil, nil
	case !w.begun && w.opts.Sitemaps && err != nil && !assay.KindOf(err).Transient():
		w.begin(ctx, w.site) // A site whose first page is of no use may still have sitemaps.
		return nil, err
	case w.begun && at.kind == PageList && errors.Is(err, ErrNoMatch) && w.choosesLinks():
		return nil, nil // Some lists end in a page without entries.
	case err != nil:
		return nil, err
	case !w.route.arrive(at, p.url):
		return nil, nil
	}
	if !w.begun {
		w.begin(ctx, p.url)
	}
	return w.take(at, p)
}

// ask does the reading of one stop within the limit of time. If the server says when to
// come back, it does so once, since no later call could fill the gap in the walk.
func ask[T any](ctx context.Context, w *walk, read func(context.Context) (T, error)) (T, error) {
	limit := w.crawler.opts.TotalTimeout
	once := assay.Named("crawl", limit, func(ctx context.Context, _ struct{}) (T, error) { return read(ctx) })
	got, err := once(ctx, struct{}{})
	if e, ok := errors.AsType[*assay.Error](err); ok && e.RetryAfter > 0 && e.RetryAfter < limit {
		got, err = once(ctx, struct{}{}) // Pacing makes it wait.
	}
	if w.outages++; !assay.KindOf(err).Transient() {
		w.outages = 0
	}
	return got, err
}

// begin notes where the start has led, and adds the site's sitemaps if they are wanted.
func (w *walk) begin(ctx context.Context, site *url.URL) {
	if w.begun, w.site = true, site; !w.opts.Sitemaps {
		return
	}
	rules, _ := w.crawler.robots(ctx, site) // Without it there is the usual place, and its error.
	named := rules.Sitemaps
	if len(named) == 0 {
		named = []string{"/sitemap.xml"}
	}
	w.route.add(false, sitemapStops(site, named)...)
}

func sitemapStops(base *url.URL, addresses []string) (stops []stop) {
	for _, address := range addresses {
		if u, err := redirectTarget(base, address); err == nil {
			stops = append(stops, stop{url: u, kind: kindSitemap, depth: 1})
		}
	}
	return stops
}

func (w *walk) visitSitemap(ctx context.Context, at *stop) error {
	if w.sitemaps++; w.sitemaps > maxWalkSitemaps {
		if w.sitemaps > maxWalkSitemaps+1 {
			return nil
		}
		return errUnread("the limit of %d sitemaps is reached", maxWalkSitemaps)
	}
	found, err := ask(ctx, w, func(ctx context.Context) (sitemap, error) { return w.crawler.readSitemap(ctx, at.url) })
	if len(found.Pages)+len(found.Sitemaps) == 0 && err != nil {
		return err
	}
	if !w.begun {
		w.begin(ctx, found.url)
	}
	entries, elsewhere := w.entries(found.url, found.Pages, 1)
	w.route.add(true, append(entries, sitemapStops(found.url, found.Sitemaps)...)...)
	if err == nil && len(elsewhere) > 0 {
		err = assay.Errorf(assay.KindTruncated, "%s", offSite(elsewhere))
	}
	return err
}

// entries returns the stops for those addresses that match, and those that would but are on other sites.
func (w *walk) entries(base *url.URL, addresses []string, depth int) (stops []stop, elsewhere []string) {
	for _, address := range addresses {
		if w.opts.Match != nil && !matchesURL(w.opts.Match, address) {
			continue
		}
		if u := onSite(w.site, base, address); u != nil {
			stops, w.matched = append(stops, stop{url: u, kind: PageEntry, depth: depth}), true
		} else {
			elsewhere = append(elsewhere, address)
		}
	}
	return stops, elsewhere
}

// matchesURL lets a pattern spell "müller" as a person does, or as an address does.
func matchesURL(pattern *regexp.Regexp, address string) bool {
	plain, _ := url.PathUnescape(address)
	return pattern.MatchString(address) || plain != "" && pattern.MatchString(plain)
}

func offSite(addresses []string) string {
	return fmt.Sprintf("pages on other sites were not read: %d, such as %+.200q", len(addresses), addresses[0])
}

// take adds the stops that a page leads to, and makes its document.
func (w *walk) take(at *stop, p *page) (*assay.Document, error) {
	depth := at.depth
	if at.kind == PageEntry {
		depth++
	}
	turns, links := w.linksOf(p)
	entries, elsewhere := w.entries(p.url, links, depth)
	if w.novelty.repeats(at, p, entries) {
		return nil, nil
	}
	leadsOn := slices.ContainsFunc(entries, w.route.isNew)
	idle := 0
	if at.kind == PageList && !w.novelty.addsText(p) && !leadsOn {
		idle = at.idle + 1
	}
	lists := make([]stop, len(turns))
	for i, u := range turns {
		lists[i] = stop{url: u, kind: PageList, depth: depth, idle: idle}
	}

	p.pageType = at.kind
	doc := assemble([]*page{p})
	warn := func(message string) {
		doc.Warnings = append(doc.Warnings, assay.Warning{URL: doc.URL, Kind: assay.KindTruncated, Message: message})
	}
	if len(elsewhere) > 0 {
		warn(offSite(elsewhere))
	}
	// An entry's own pages are turned only if it is a list of further entries, such as a department.
	if at.kind == PageEntry && !leadsOn {
		if slices.ContainsFunc(lists, w.route.isNew) {
			warn("a list on this page goes on, and its further pages were not read")
		}
		lists = nil
	}
	w.route.add(at.kind == PageList, append(entries, lists...)...)

	var err error
	switch {
	case p.unfinished != "":
		err = assay.Errorf(assay.KindTruncated, "%s", p.unfinished)
	case at.kind == PageList && len(turns) == 0 && len(p.continues) > 0:
		err = errUnread("the list goes on at another site")
	case at.kind == PageList && len(turns) == 0 && p.loadsMore:
		err = errUnread("the list goes on, and only scripts or forms lead to the rest")
	}
	if p.Markdown != "" {
		return doc, err
	}
	if at.kind == PageEntry && !leadsOn || at.kind == PageList && !w.choosesLinks() && !w.opts.Sitemaps {
		err = cmp.Or(err, p.unmatched, errNoText())
	}
	return nil, err
}

// linksOf returns the further pages of a list on p, and the links that may be entries.
func (w *walk) linksOf(p *page) (turns []*url.URL, links []string) {
	further := slices.Clone(p.continues)
	isFurther := map[string]bool{}
	for _, address := range further {
		isFurther[address] = true
	}
	for _, link := range p.Links {
		switch {
		case link.Frame:
			further = append(further, link.URL)
		case w.choosesLinks() && !isFurther[link.URL]:
			links = append(links, link.URL)
		}
	}
	return allOnSite(w.site, p.url, further), links
}
