// Package browser reads pages that scripts build, with the Chromium that is installed.
//
//	b, err := browser.New(nil)
//	defer b.Close()
//	crawler, err := crawl.New(&crawl.Options{Fetcher: b.Fetch, Timeout: time.Minute})
//
// [Browser.Fetch] downloads as a crawler does, and hands only HTML with scripts to
// Chromium, which starts when it is first needed and again after a crash. Each page has a
// profile of its own, whose only way out is a proxy in this process. That proxy refuses
// private addresses, so no script, frame, worker or socket reaches the host's network.
//
// Chromium cannot use its sandbox as root. Run as another user if the pages are not your own.
package browser

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"net/http"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/web/netguard"
)

// Options adjust a [Browser]. The zero value works.
type Options struct {
	// OnlyIfEmpty renders only the pages that a crawler would refuse with
	// [crawl.ErrNeedsScripts]. That is much faster, but misses a list that scripts add to
	// a page with other text. Without it, every page with a script is rendered.
	OnlyIfEmpty bool
	// Program is the name or path of Chromium or Chrome. Empty means the first on PATH.
	Program string

	// Tabs is how many pages are rendered at a time. Zero means 4.
	Tabs int
	// Wait is how long a page may take to come to rest. Then it is taken as it is, with a
	// warning. One that does not answer for as long again fails. Zero means 10 s.
	Wait time.Duration
	// MaxBytes limits a page's HTML, as sent and as rendered. All that it loads may be ten
	// times as much. Zero means 10 MiB.
	MaxBytes int
	// MaxMemory limits the bytes that all open pages take together; past it, the largest
	// fails. Outside Linux it limits only the heap of each page's scripts. Zero means 2 GiB.
	MaxMemory int64

	// AllowPrivate, AllowNetworks, Lookup and Dial are as in [crawl.Options], whose own do
	// not apply to a Fetcher. They hold for all that a page loads.
	AllowPrivate  bool
	AllowNetworks []netip.Prefix
	Lookup        func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial          func(ctx context.Context, network, address string) (net.Conn, error)
}

// Browser renders pages for a crawler. It is safe for concurrent use.
type Browser struct {
	opts      Options
	guard     netguard.Guard
	transport *http.Transport
	chromium  *chromium
	// tabs has an element for each open tab.
	tabs chan struct{}
}

// New returns a browser, or an error if there is no Chromium. opts may be nil.
func New(opts *Options) (*Browser, error) {
	o := *cmp.Or(opts, &Options{})
	if o.Tabs < 0 || o.Wait < 0 || o.MaxBytes < 0 || o.MaxMemory < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "browser: the limits in Options cannot be negative")
	}
	o.Tabs, o.Wait = cmp.Or(o.Tabs, 4), cmp.Or(o.Wait, 10*time.Second)
	o.MaxBytes, o.MaxMemory = cmp.Or(o.MaxBytes, 10<<20), cmp.Or(o.MaxMemory, 2<<30)
	chromium, err := findChromium(o.Program, o.MaxMemory)
	if err != nil {
		return nil, err
	}
	guard := netguard.Guard{
		AllowPrivate: o.AllowPrivate, Allow: slices.Clone(o.AllowNetworks), Lookup: o.Lookup, Dial: o.Dial,
	}
	b := &Browser{opts: o, guard: guard, transport: guard.Transport(), chromium: chromium}
	b.tabs = make(chan struct{}, o.Tabs)
	return b, nil
}

// Close ends Chromium and deletes its files. Pages that are being rendered fail, and so do later ones.
func (b *Browser) Close() error {
	b.chromium.close()
	b.transport.CloseIdleConnections()
	return nil
}

// Fetch is a [crawl.Fetcher]. It returns a redirect, also one by a script, and does not
// follow it. A rendered page has no ETag, since its data may change while its HTML does not.
func (b *Browser) Fetch(req *http.Request) (*http.Response, error) {
	resp, err := b.download(req)
	if err != nil {
		return nil, err
	}
	contentType := resp.Header.Get("Content-Type")
	mayBeHTML := contentType == "" || strings.Contains(strings.ToLower(contentType), "html")
	if resp.StatusCode != http.StatusOK || !mayBeHTML {
		return b.unrendered(resp), nil
	}
	sent, err := io.ReadAll(io.LimitReader(resp.Body, int64(b.opts.MaxBytes)+1))
	if _ = resp.Body.Close(); err != nil {
		return nil, err
	}
	if len(sent) > b.opts.MaxBytes {
		return nil, b.errTooLarge()
	}
	source := htmlmd.Decode(sent, contentType)
	if !hasScript.Match(source) || b.opts.OnlyIfEmpty && !b.isShell(source) {
		resp.Body = io.NopCloser(bytes.NewReader(sent))
		return b.unrendered(resp), nil
	}
	return b.render(req, resp.Header, source)
}

var hasScript = regexp.MustCompile(`(?i)<script[\s>]|<body[^>]*\sonload`)

func (b *Browser) isShell(html []byte) bool {
	page, err := htmlmd.Convert(html, htmlmd.Options{MaxNodes: max(b.opts.MaxBytes/10, 100_000)})
	return err == nil && page.NeedsScripts
}

func (b *Browser) errTooLarge() error {
	return assay.Errorf(assay.KindInvalidInput, "%w: the browser's limit is %d bytes",
		crawl.ErrTooLarge, b.opts.MaxBytes)
}

// download asks the server whether a copy is still good only if that copy needs no
// rendering. Any other may be the empty shell that a crawler without a browser has kept.
func (b *Browser) download(req *http.Request) (*http.Response, error) {
	req = req.Clone(req.Context())
	etag, needsNone := strings.CutPrefix(req.Header.Get("If-None-Match"), b.mark())
	if req.Header.Del("If-None-Match"); !needsNone {
		req.Header.Del("If-Modified-Since")
	} else if etag != "" {
		req.Header.Set("If-None-Match", etag)
	}
	return b.transport.RoundTrip(req)
}

// mark starts the ETag of a page that needs no rendering.
func (b *Browser) mark() string {
	if b.opts.OnlyIfEmpty {
		return "not-empty:"
	}
	return "no-script:"
}

func (b *Browser) unrendered(resp *http.Response) *http.Response {
	resp.Header.Del("Warning")
	if etag := resp.Header.Get("ETag"); etag+resp.Header.Get("Last-Modified") != "" {
		resp.Header.Set("ETag", b.mark()+etag)
	}
	return resp
}
