package crawl

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/xml"
	"io"
	"net/url"
	"regexp"
	"strings"

	"golang.org/x/net/html/charset"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
)

const (
	// maxSitemaps bounds the sitemaps that a crawl reads, and maxWalkSitemaps those of a walk.
	maxSitemaps     = 5
	maxWalkSitemaps = 1000
	// maxDisallowed ends a crawl's search of sitemaps, since each address is compared with every rule.
	maxDisallowed = 1000
	// maxSitemapBytes is the limit of the sitemap protocol.
	maxSitemapBytes = 50 << 20
)

var sitemapName = regexp.MustCompile(`(?i)\.xml(?:\.gz)?$|sitemap[^/]*\.(?:txt|gz)$`)

// sitemap is a list of pages, or an index of further sitemaps.
type sitemap struct {
	XMLName  xml.Name
	Pages    []string `xml:"url>loc"`
	Sitemaps []string `xml:"sitemap>loc"`
	url      *url.URL
}

// missedPage returns a page that the sitemaps in robots.txt list and no link has led to,
// or nil. A sitemap that cannot be read lists nothing.
func (c *Crawler) missedPage(ctx context.Context, links *frontier) *url.URL {
	if c.opts.IgnoreRobots {
		return nil
	}
	site, disallowed := links.first, 0
	rules, err := c.robots(ctx, site)
	if err != nil {
		return nil
	}
	queue := allOnSite(site, site, rules.Sitemaps)
	for i := 0; i < min(len(queue), maxSitemaps); i++ {
		found, _ := c.readSitemap(ctx, queue[i])
		queue = append(queue, allOnSite(site, site, found.Sitemaps)...)
		for _, address := range found.Pages {
			switch u := onSite(site, site, address); {
			case disallowed == maxDisallowed || ctx.Err() != nil:
				return nil
			case u == nil || !links.isMissed(u):
			case rules.Allows(u.RequestURI()):
				return u
			default:
				disallowed++
			}
		}
	}
	return nil
}

// readSitemap fetches a sitemap through its redirects. With an error it returns what stands before the fault.
func (c *Crawler) readSitemap(ctx context.Context, u *url.URL) (sitemap, error) {
	for range c.opts.MaxRedirects + 1 {
		got, err := c.fetch(ctx, u, readSitemapFile)
		if err != nil {
			return sitemap{}, err
		}
		if got.Location == "" {
			found, err := parseSitemap(got.Body)
			found.url = got.url
			return found, err
		}
		if u, err = redirectTarget(got.url, got.Location); err != nil {
			return sitemap{}, err
		}
	}
	return sitemap{}, c.errRedirects()
}

func readSitemapFile(body io.Reader, _ string) ([]byte, error) {
	file, err := io.ReadAll(io.LimitReader(body, maxSitemapBytes+1))
	if len(file) > maxSitemapBytes {
		return nil, invalidf("%w: the limit of a sitemap is %d bytes", ErrTooLarge, maxSitemapBytes)
	}
	return file, err
}

// parseSitemap reads XML or one address a line. Either may be gzipped.
func parseSitemap(file []byte) (s sitemap, err error) {
	if unzipped, notZipped := gzip.NewReader(bytes.NewReader(file)); notZipped == nil {
		if file, err = readSitemapFile(unzipped, ""); file == nil {
			return s, err
		}
	}
	file = bytes.TrimSpace(bytes.TrimPrefix(file, []byte(textenc.BOM)))
	if bytes.HasPrefix(file, []byte("http")) {
		s.Pages = strings.Fields(string(file))
	} else {
		dec := xml.NewDecoder(bytes.NewReader(file))
		dec.Strict, dec.CharsetReader = false, charset.NewReaderLabel
		if err = dec.Decode(&s); s.XMLName.Local != "urlset" && s.XMLName.Local != "sitemapindex" {
			return sitemap{}, invalidf("it is not a sitemap")
		}
	}
	for _, addresses := range [][]string{s.Pages, s.Sitemaps} {
		for i := range addresses {
			addresses[i] = strings.TrimSpace(addresses[i])
		}
	}
	if err != nil {
		err = assay.Errorf(assay.KindTruncated, "the sitemap breaks off: %w", err)
	}
	return s, err
}
