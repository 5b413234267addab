package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/fetch"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/assay/assay"
)

const (
	// quiet is how long a page must load nothing and stay the same to be at rest.
	quiet     = 500 * time.Millisecond
	pollEvery = 100 * time.Millisecond
	// loadFactor is how many times MaxBytes a page may load.
	loadFactor = 10
)

// noteTimers runs before the page's scripts, and counts the timers of up to 3 s that
// these set outside a timer. A timer that sets itself again would never let a page rest.
const noteTimers = `(() => {
	const set = setTimeout, clear = clearTimeout, open = window.assayTimers = new Set;
	let inTimer = false;
	window.setTimeout = (run, delay, ...args) => {
		if (typeof run != "function") return set(run, delay, ...args);
		const id = set(() => {
			open.delete(id);
			inTimer = true;
			set(() => inTimer = false);
			run(...args);
		}, delay);
		if (!inTimer && !(delay > 3000)) open.add(id);
		return id;
	};
	window.clearTimeout = id => { open.delete(id); clear(id) };
})()`

// measure gives a number that changes with the page's text, or -1 while more is due.
const measure = `+(document.readyState == "loading" || window.assayTimers?.size ? -1 :
	document.documentElement.textContent.length)`

// serialise gives the page's HTML with its open shadow trees, or "" if it has more than so many characters.
const serialise = `(() => {
	const top = document.documentElement, shadowRoots = [], trees = [document];
	for (const tree of trees) for (const e of tree.querySelectorAll("*")) {
		if (e.localName == "noscript") e.remove();
		if (e.shadowRoot) shadowRoots.push(e.shadowRoot), trees.push(e.shadowRoot);
	}
	const html = top.cloneNode().outerHTML.replace(/<\/html>$/, "") + top.getHTML({shadowRoots});
	return html.length > %d ? "" : html;
})()`

var errNoTab = errors.New("no tab could be opened in Chromium")

// render runs the scripts of a page that has been downloaded.
func (b *Browser) render(req *http.Request, header http.Header, source []byte) (*http.Response, error) {
	ctx := req.Context()
	select {
	case b.tabs <- struct{}{}:
		defer func() { <-b.tabs }()
	case <-ctx.Done():
		return nil, assay.Errorf(assay.KindOf(ctx.Err()), "all tabs of the browser are busy: %w", ctx.Err())
	}
	resp, err := b.renderInTab(req, header, source)
	if errors.Is(err, errNoTab) { // Chromium had died unnoticed, and the page is not to blame.
		return b.renderInTab(req, header, source)
	}
	return resp, err
}

func (b *Browser) renderInTab(req *http.Request, header http.Header, source []byte) (*http.Response, error) {
	chromium, err := b.chromium.use(req.Context())
	if err != nil {
		return nil, err
	}
	proxy, err := startProxy(b.guard.DialContext, loadFactor*int64(b.opts.MaxBytes))
	if err != nil {
		return nil, assay.Errorf(assay.KindUnavailable, "the browser's proxy did not start: %w", err)
	}
	life, cancel := context.WithCancelCause(chromium.ctx)
	// The proxy goes first, since a tab that is being closed sends the requests that were held back.
	end := func(cause error) { proxy.close(); cancel(cause) }
	defer context.AfterFunc(req.Context(), func() { end(req.Context().Err()) })()
	ctx, closeTab := chromedp.NewContext(life, chromedp.WithRuntimeDisabled(),
		chromedp.WithNewBrowserContext(func(p *target.CreateBrowserContextParams) {
			p.ProxyServer, p.ProxyBypassList = proxy.address, noBypass
		}))
	t := &tab{url: req.URL, header: header, source: source, end: end, loading: map[network.RequestID]string{}}
	defer t.answers.Wait()
	defer closeTab()
	defer t.close()
	defer end(nil)

	if err := t.open(ctx, req.UserAgent()); err != nil && req.Context().Err() == nil {
		b.chromium.retire(chromium)
		return nil, assay.Errorf(assay.KindUnavailable, "%w: %w", errNoTab, err)
	}
	stuck := time.AfterFunc(2*b.opts.Wait, func() {
		end(assay.Errorf(assay.KindTimeout, "the page's scripts have kept the browser busy for %s", 2*b.opts.Wait))
	})
	defer stuck.Stop()
	html, atRest, err := b.load(ctx, t, b.restBy(req.Context()))

	resp := &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Request: req}
	resp.Body = io.NopCloser(strings.NewReader(html))
	moved, hasMoved := errors.AsType[movedError](context.Cause(life))
	switch {
	case hasMoved:
		resp.StatusCode = http.StatusFound
		resp.Header.Set("Location", string(moved))
		return resp, nil
	case err != nil && chromium.ctx.Err() != nil:
		return nil, assay.Errorf(assay.KindUnavailable, "Chromium ended while it rendered the page")
	case err != nil && life.Err() != nil:
		return nil, context.Cause(life)
	case err != nil:
		return nil, assay.Errorf(assay.KindServer, "the browser could not render the page: %w", err)
	case html == "" || len(html) > b.opts.MaxBytes:
		return nil, b.errTooLarge()
	}
	resp.Header.Set("Content-Type", "text/html; charset=utf-8")
	resp.Header["Cache-Control"] = header["Cache-Control"]
	if gap := gapOf(t, proxy, atRest); gap != "" {
		resp.Header.Set("Warning", `199 assay "parts of the page may be missing, since `+gap+`"`)
	}
	return resp, nil
}

// restBy returns when a page is taken as it is: after Wait, or shortly before its request would fail.
func (b *Browser) restBy(ctx context.Context) time.Time {
	wait := b.opts.Wait
	if deadline, ok := ctx.Deadline(); ok {
		wait = min(wait, time.Until(deadline)*3/4)
	}
	return time.Now().Add(wait)
}

// gapOf returns why a rendered page may be incomplete, or "".
func gapOf(t *tab, p *proxy, atRest bool) string {
	_, failure := t.state()
	switch {
	case p.refused.Load():
		return "it asked for a private address, which was refused"
	case p.spare.Load() < 0:
		return "it loads more than the browser's limit"
	case failure != "":
		return "a script or data of its own site could not be loaded (" + failure + ")"
	case !atRest:
		return "it was still loading or changing when its time was up"
	}
	return ""
}

// open makes the tab, and prepares it for the page.
func (t *tab) open(ctx context.Context, userAgent string) error {
	if err := chromedp.Listen(ctx, func(event any) { t.hear(ctx, event) }); err != nil {
		return err
	}
	var patterns []*fetch.RequestPattern
	for _, kind := range []network.ResourceType{
		network.ResourceTypeDocument, network.ResourceTypeImage, network.ResourceTypeMedia, network.ResourceTypeFont,
	} {
		patterns = append(patterns, &fetch.RequestPattern{ResourceType: kind})
	}
	return errors.Join(
		errOf(chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
			Behavior:         cdpbrowser.SetDownloadBehaviorBehaviorDeny,
			BrowserContextID: chromedp.FromContext(ctx).BrowserContextID,
		})),
		errOf(chromedp.Call(ctx, fetch.Enable, fetch.EnableParams{Patterns: patterns})),
		errOf(chromedp.Call(ctx, emulation.SetUserAgentOverride,
			emulation.SetUserAgentOverrideParams{UserAgent: userAgent})),
		errOf(chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: noteTimers})),
		chromedp.Do(ctx, chromedp.EmulateViewport(1280, 2000)),
	)
}

func errOf[T any](_ T, err error) error { return err }

// load returns the page's HTML once it is at rest and no empty shell, or else at a time.
func (b *Browser) load(ctx context.Context, t *tab, by time.Time) (html string, atRest bool, err error) {
	opened, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: t.url.String()})
	if err != nil {
		return "", false, err
	}
	if opened.ErrorText != "" {
		return "", false, errors.New(opened.ErrorText)
	}
	size, since := -1.0, time.Now()
	for {
		if err := chromedp.Do(ctx, chromedp.Sleep(pollEvery)); err != nil {
			return "", false, err
		}
		now, err := chromedp.Run(ctx, chromedp.Evaluate[float64](measure)) // It fails while the page reloads.
		if loading, _ := t.state(); err != nil || loading || now < 0 || now != size {
			size, since = now, time.Now()
		}
		late := time.Now().After(by)
		if atRest = time.Since(since) >= quiet; !atRest && !late {
			continue
		}
		// In a world of its own, the page's scripts cannot have changed what the code calls.
		world, err := chromedp.Call(ctx, page.CreateIsolatedWorld,
			page.CreateIsolatedWorldParams{FrameID: opened.FrameID})
		if err == nil {
			inWorld := func(p *runtime.EvaluateParams) { p.ContextID = world.ExecutionContextID }
			html, err = chromedp.Run(ctx, chromedp.Evaluate[string](fmt.Sprintf(serialise, b.opts.MaxBytes), inWorld))
		}
		if late || err == nil && !b.isShell([]byte(html)) {
			return html, atRest, err
		}
		since = time.Now()
	}
}
