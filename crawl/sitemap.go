package crawl

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"io"
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html/charset"
)

// maxSitemaps bounds the requests for the sitemaps of one crawl, redirects and indexes included.
const maxSitemaps = 5

// sitemap is a list of pages, or an index of further sitemaps.
type sitemap struct {
	Pages    []string `xml:"url>loc"`
	Sitemaps []string `xml:"sitemap>loc"`
}

// sitemapPages returns the addresses in the sitemaps that a site's robots.txt names, as
// far as robots.txt allows them. A sitemap that cannot be read lists nothing.
func (c *Crawler) sitemapPages(ctx context.Context, site *url.URL) (pages []string) {
	if c.opts.IgnoreRobots {
		return nil
	}
	rules, err := c.robots(ctx, site)
	if err != nil {
		return nil
	}
	allowed := func(address string) *url.URL {
		u, err := redirectTarget(site, strings.TrimSpace(address))
		if err != nil || !sameSite(u, site) || !rules.Allows(u.RequestURI()) {
			return nil
		}
		return u
	}
	queue := slices.Clone(rules.Sitemaps)
	for i := 0; i < min(len(queue), maxSitemaps); i++ {
		u := allowed(queue[i])
		if u == nil {
			continue
		}
		got, err := c.get(ctx, u, max(c.opts.Delay, rules.Delay), nil, func(r io.Reader, _ string) ([]byte, error) {
			return io.ReadAll(io.LimitReader(r, int64(c.opts.MaxBytes)))
		})
		if err != nil {
			continue
		}
		if got.location != "" {
			queue = append(queue, got.location)
		}
		found := parseSitemap(got.Body, c.opts.MaxBytes)
		queue = append(queue, found.Sitemaps...)
		for _, address := range found.Pages {
			if u := allowed(address); u != nil {
				pages = append(pages, u.String())
			}
		}
	}
	return pages
}

// parseSitemap reads XML that may be gzipped, up to a size or the first fault.
func parseSitemap(file []byte, maxBytes int) (s sitemap) {
	var r io.Reader = bytes.NewReader(file)
	if unzipped, err := gzip.NewReader(bytes.NewReader(file)); err == nil {
		r = io.LimitReader(unzipped, int64(maxBytes))
	}
	dec := xml.NewDecoder(r)
	dec.Strict, dec.CharsetReader = false, charset.NewReaderLabel
	_ = dec.Decode(&s) // What stands before a fault is still listed.
	return s
}
