package browser

import (
	"context"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/inspector"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/assay/assay"
)

// movedError ends a tab whose page wants to go to another address.
type movedError string

func (movedError) Error() string { return "the page has moved" }

// tab follows what Chromium reports of one page, and answers its questions.
type tab struct {
	// url, header and source are the page as it was downloaded.
	url    *url.URL
	header http.Header
	source []byte
	end    context.CancelCauseFunc
	// answers are the calls to Chromium that events have led to.
	answers sync.WaitGroup

	mu sync.Mutex
	// address is url as Chromium spells it, once it has asked for the page.
	address string
	// loading holds the addresses of the scripts and data on their way. failed is true if
	// one of the page's own site has not come.
	loading        map[network.RequestID]string
	failed, closed bool
}

func (t *tab) state() (loading, failed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.loading) > 0, t.failed
}

// close makes t deaf, so that no further answer starts.
func (t *tab) close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.closed = true
}

// hear must not wait for Chromium. An answer fails only if its request or the tab is gone.
func (t *tab) hear(ctx context.Context, event any) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.closed {
		return
	}
	switch e := event.(type) {
	case *fetch.EventRequestPaused:
		t.decide(ctx, e)
	case *network.EventRequestWillBeSent:
		isData := e.Type == network.ResourceTypeXHR || e.Type == network.ResourceTypeFetch
		// The script of a worker has no loader, and its end is reported elsewhere.
		if isData || e.Type == network.ResourceTypeScript && e.LoaderID != "" {
			t.loading[e.RequestID] = e.Request.URL
		}
	case *network.EventResponseReceived:
		// Pages ask for much that is not there or not theirs, and do without it.
		if e.Response.Status >= http.StatusTooManyRequests {
			t.finish(e.RequestID, true)
		}
	case *network.EventLoadingFinished:
		t.finish(e.RequestID, false)
	case *network.EventLoadingFailed:
		t.finish(e.RequestID, !e.Canceled)
	case *page.EventJavascriptDialogOpening:
		no := page.HandleJavaScriptDialogParams{Accept: false}
		t.answers.Go(func() { _, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, no) })
	case *inspector.EventTargetCrashed:
		t.end(assay.Errorf(assay.KindServer, "the page crashed in the browser, or took more memory than its limit"))
	}
}

func (t *tab) finish(id network.RequestID, failed bool) {
	if u, err := url.Parse(t.loading[id]); failed && err == nil {
		t.failed = t.failed || strings.HasSuffix("."+u.Hostname(), "."+strings.TrimPrefix(t.url.Hostname(), "www."))
	}
	delete(t.loading, id)
}

// decide answers Chromium's question whether to load a document, an image, a font or media.
func (t *tab) decide(ctx context.Context, e *fetch.EventRequestPaused) {
	isPage := string(e.FrameID) == string(chromedp.FromContext(ctx).Target.TargetID)
	switch {
	case e.ResourceType != network.ResourceTypeDocument: // It adds no text.
		refusal := fetch.FailRequestParams{RequestID: e.RequestID, ErrorReason: network.ErrorReasonBlockedByClient}
		t.answers.Go(func() { _, _ = chromedp.Call(ctx, fetch.FailRequest, refusal) })
	case isPage && t.address == "":
		t.address = e.Request.URL
		sent := fetch.FulfillRequestParams{
			RequestID: e.RequestID, ResponseCode: http.StatusOK, ResponseHeaders: t.headers(), Body: t.source,
		}
		t.answers.Go(func() { _, _ = chromedp.Call(ctx, fetch.FulfillRequest, sent) })
	case isPage && e.Request.URL != t.address: // The crawler has to ask robots.txt first.
		t.end(movedError(e.Request.URL))
	default:
		if isPage {
			clear(t.loading)
		}
		consent := fetch.ContinueRequestParams{RequestID: e.RequestID}
		t.answers.Go(func() { _, _ = chromedp.Call(ctx, fetch.ContinueRequest, consent) })
	}
}

// headers returns those of the page's source, which is in UTF-8 by now.
func (t *tab) headers() []*fetch.HeaderEntry {
	entries := []*fetch.HeaderEntry{{Name: "Content-Type", Value: "text/html; charset=utf-8"}}
	for _, name := range []string{"Set-Cookie", "Content-Security-Policy", "Referrer-Policy"} {
		for _, value := range t.header.Values(name) {
			entries = append(entries, &fetch.HeaderEntry{Name: name, Value: value})
		}
	}
	return entries
}
