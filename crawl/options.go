package crawl

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/web/netguard"
)

// The reasons for which a page cannot be had, for [errors.Is]. Each comes in an
// [*assay.Error] of [assay.KindInvalidInput], since trying again will not help.
var (
	ErrPrivateAddress = netguard.ErrRefused
	ErrDisallowed     = errors.New("robots.txt disallows it")
	ErrTooLarge       = errors.New("the page is too large")
	ErrUnsupported    = errors.New("no converter reads this type")
	ErrNeedsScripts   = errors.New("only scripts (JavaScript) can fill this page")
	ErrNoMatch        = errors.New("the selector matches nothing")
)

// ErrWall is the reason for a page that answers with status 200, but only stands in place
// of the content. Its [*assay.Error] has the kind that an honest status would give:
// [assay.KindAuth] for a captcha or login, [assay.KindNotFound] for a parked domain or a
// "not found" page, and [assay.KindOverloaded] for a notice of maintenance.
var ErrWall = errors.New("a wall stands in place of the page")

// Options adjust a [Crawler]. The zero value works.
type Options struct {
	// MaxPages is the most pages in a document, the first included. Zero means 5.
	MaxPages int
	// Topics choose the subpages and give them their types. Nil means [DefaultTopics].
	Topics []Topic
	// Selectors say which parts of a page count, and which links. See also [Crawler.WithSelectors].
	Selectors Selectors

	// DecodeEmails restores addresses that a page disguises, such as "name [at]
	// host". Sites do that to keep crawlers from reading them, so it is off by default.
	DecodeEmails bool
	// KeepLinks writes the targets of links into the Markdown, at a cost in
	// tokens. The targets of mailto and tel links are always kept.
	KeepLinks bool
	// Converters read further media types, such as "application/pdf", or replace
	// those built in: "text/html", "text/plain" and "text/markdown".
	Converters map[string]Converter
	// Files reads PDFs, which then count as pages: a linked one has its turn after
	// the web pages of its topic. Package document has such a reader. Nil means none.
	Files assay.FileReader

	// UserAgent is sent with each request. Its first word selects the rules in
	// robots.txt. Empty means "assay (+https://github.com/assay/assay)".
	UserAgent string
	// IgnoreRobots skips robots.txt, for sites that are the host's own.
	IgnoreRobots bool
	// Delay is the least time between the starts of two requests to one host,
	// across all calls. A longer Crawl-delay in robots.txt wins. Zero means
	// 500 ms, and a negative value none.
	Delay time.Duration
	// Store keeps the pages for conditional requests, so that these work after a restart
	// and across processes, and a walk can be resumed. Nil means up to 32 MiB in memory.
	Store assay.Store

	// Timeout limits one request, its body included. Zero means 20 s.
	Timeout time.Duration
	// TotalTimeout limits one crawl, or one page of a walk. Subpages that do not
	// fit into it become warnings. Zero means 2 minutes.
	TotalTimeout time.Duration
	// MaxBytes limits a page after decompression. A page may also have one HTML
	// node for every 10 of these bytes, and at least 100,000. Zero means 10 MiB.
	MaxBytes int
	// MaxRedirects limits the redirects to one page. Zero means 10, and a negative
	// value none.
	MaxRedirects int

	// AllowPrivate permits private, loopback and link-local addresses. Leave it
	// off if URLs come from users.
	AllowPrivate bool
	// AllowNetworks permits just these private networks.
	AllowNetworks []netip.Prefix
	// Lookup resolves host names. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to an address that has passed the check. Nil means a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Fetcher replaces the built-in transport, and with it the check of addresses
	// and the four fields above. All else still applies.
	Fetcher Fetcher
}

// Fetcher answers one GET request, and must obey the request's context. It is
// called concurrently. The RoundTrip method of an [http.Transport] is a Fetcher;
// so is a function that renders the page in a browser. It should return redirects
// and not follow them, so that robots.txt is checked for each. If it has only a part
// of the page, the header `Warning: 199 assay "the reason"` becomes the document's warning.
type Fetcher func(*http.Request) (*http.Response, error)

// withDefaults checks o and fills in its zero fields.
func (o Options) withDefaults() (Options, error) {
	switch {
	case o.MaxPages < 0 || o.MaxBytes < 0 || o.Timeout < 0 || o.TotalTimeout < 0:
		return o, invalidf("crawl: Pages, MaxBytes, Timeout and TotalTimeout cannot be negative")
	case !httpguts.ValidHeaderFieldValue(o.UserAgent):
		return o, invalidf("crawl: UserAgent is not a valid header value")
	}
	o.MaxPages = cmp.Or(o.MaxPages, 5)
	o.UserAgent = cmp.Or(o.UserAgent, "assay (+https://github.com/assay/assay)")
	o.Delay = max(cmp.Or(o.Delay, 500*time.Millisecond), 0)
	o.Timeout = cmp.Or(o.Timeout, 20*time.Second)
	o.TotalTimeout = cmp.Or(o.TotalTimeout, 2*time.Minute)
	o.MaxBytes = cmp.Or(o.MaxBytes, 10<<20)
	o.MaxRedirects = max(cmp.Or(o.MaxRedirects, 10), 0)

	converters := make(map[string]Converter, len(o.Converters))
	for mediaType, convert := range o.Converters {
		if convert == nil || !strings.Contains(mediaType, "/") {
			return o, invalidf("crawl: the converter %q needs a function, under a media type such as application/pdf",
				mediaType)
		}
		converters[strings.ToLower(mediaType)] = convert
	}
	o.Converters = converters

	var err error
	o.Topics, err = foldTopics(o.Topics)
	return o, err
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
