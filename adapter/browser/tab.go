package browser

import (
	"cmp"
	"context"
	"fmt"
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
	// loading holds the addresses of the scripts and data on their way. failure says why
	// one of the page's own site has not come.
	loading map[network.RequestID]string
	failure string
	closed  bool
}

func (t *tab) state() (loading bool, failure string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.loading) > 0, t.failure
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
			t.finish(e.RequestID, fmt.Sprint("HTTP ", e.Response.Status))
		}
	case *network.EventLoadingFinished:
		t.finish(e.RequestID, "")
	case *network.EventLoadingFailed:
		if e.Canceled {
			t.finish(e.RequestID, "")
		} else {
			t.finish(e.RequestID, cmp.Or(e.ErrorText, "blocked"))
		}
	case *page.EventJavascriptDialogOpening:
		no := page.HandleJavaScriptDialogParams{Accept: false}
		t.answers.Go(func() { _, _ = chromedp.Call(ctx, page.HandleJavaScriptDialog, no) })
	case *inspector.EventTargetCrashed:
		t.end(assay.Errorf(assay.KindServer, "the page crashed in the browser, or took more memory than its limit"))
	}
}

func (t *tab) finish(id network.RequestID, failure string) {
	u, err := url.Parse(t.loading[id])
	if err == nil && strings.HasSuffix("."+u.Hostname(), "."+strings.TrimPrefix(t.url.Hostname(), "www.")) {
		t.failure = cmp.Or(t.failure, failure)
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
