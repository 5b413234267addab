// Package browser drives a real Chromium in tests. Every step waits for what it
// needs and fails the test if that does not come. A script error or a breach of
// the content security policy fails the test too.
//
// With ASSAY_SCREENSHOTS set to a folder, [Browser.Shot] saves pictures there.
package browser

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/assay/assay/internal/dev/testenv"
)

const (
	patience      = 90 * time.Second
	width, height = 1280, 800
	narrowWidth   = 390
)

//go:embed page.js
var script string

// Keys for [Browser.Press].
const (
	Enter  = kb.Enter
	Tab    = kb.Tab
	Escape = kb.Escape
)

// Browser is one tab.
type Browser struct {
	// Context is for chromedp calls that have no method here.
	Context context.Context
	t       testing.TB
}

// Start runs a headless Chromium until the test ends. Call it after starting the
// server, so that the browser lets go of its connections first.
func Start(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program(t)), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-background-networking", true),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("disable-sync", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("accept-lang", "en"), chromedp.WSURLReadTimeout(2*patience), chromedp.StartTimeout(2*patience))
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	return open(allocator, t)
}

// Window opens another window, with cookies of its own, until t ends. That is quicker than [Start].
func (b *Browser) Window(t testing.TB) *Browser {
	t.Helper()
	return open(b.Context, t, chromedp.WithNewBrowserContext())
}

func open(parent context.Context, t testing.TB, options ...chromedp.ContextOption) *Browser {
	t.Helper()
	ctx, cancel := chromedp.NewContext(parent, options...)
	var watcher sync.WaitGroup
	t.Cleanup(func() { cancel(); watcher.Wait() })
	err := chromedp.Do(ctx, chromedp.EmulateViewport(width, height))
	if err == nil {
		_, err = chromedp.Call(ctx, page.AddScriptToEvaluateOnNewDocument,
			page.AddScriptToEvaluateOnNewDocumentParams{Source: script})
	}
	if err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	messages := chromedp.Console(ctx)
	watcher.Go(func() {
		for m, err := range messages {
			if err != nil {
				return
			}
			// A refused request is the page's to handle.
			if m.IsException() || m.Type == chromedp.ConsoleError && m.Source != "network" {
				t.Errorf("browser: %s (%s:%d)", m, m.URL, m.Line)
			}
		}
	})
	return &Browser{Context: ctx, t: t}
}

func program(t testing.TB) string {
	t.Helper()
	for _, name := range []string{"chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return testenv.Program(t, "chromium", "install Chromium")
}

func run[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

// Do runs chromedp actions.
func (b *Browser) Do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if _, err := run(b, chromedp.Steps(steps...)); err != nil {
		b.fail("%v", err)
	}
}

func (b *Browser) fail(format string, args ...any) {
	b.t.Helper()
	shown, _ := run(b, chromedp.Evaluate[string](`location.href + "\n" + document.body.innerText.slice(0, 2500)`))
	b.t.Fatalf("%s\non %s", fmt.Sprintf(format, args...), shown)
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	b.Do(chromedp.Navigate(url))
}

// Eval returns the value of a JavaScript expression as text.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	text, err := run(b, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		b.fail("%s: %v", expression, err)
	}
	return text
}

// Until waits, across page loads, until a JavaScript expression is truthy.
func (b *Browser) Until(expression string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); ; time.Sleep(50 * time.Millisecond) {
		ok, err := run(b, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+")"))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			b.fail("never true: %s (last error: %v)", expression, err)
		}
	}
}

func quote(s string) string {
	data, _ := json.Marshal(s) // A string always encodes.
	return string(data)
}

// Wait waits until a visible element matches the CSS selector and contains text.
// A toast that this page has shown counts even when it has gone.
func (b *Browser) Wait(selector, text string) {
	b.t.Helper()
	b.Until(fmt.Sprintf("testing.shows(%s, %s)", quote(selector), quote(text)))
}

// Click clicks the first visible element that matches, and aims again if that moves away or is disabled.
func (b *Browser) Click(selector string) {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		b.Wait(selector, "")
		at, err := run(b, chromedp.Evaluate[[2]float64]("testing.aim("+quote(selector)+")"))
		if err != nil {
			b.fail("aim at %s: %v", selector, err)
		}
		b.Do(chromedp.MouseClickXY(at[0], at[1]))
		// An error means that the click has led to another page.
		if missed, _ := run(b, chromedp.Evaluate[bool]("testing.missed")); !missed {
			return
		}
	}
	b.fail("a click does not reach %s", selector)
}

// Press sends keys to whatever has the focus. As on a keyboard, a key and its character are one
// event. Sent apart, the character would reach whatever the key has given the focus to meanwhile.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.Context, patience)
	defer cancel()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := events[0], events[len(events)-1]
		down.Text, down.UnmodifiedText = events[1].Text, events[1].UnmodifiedText
		for _, event := range []*input.DispatchKeyEventParams{down, up} {
			if _, err := chromedp.Call(ctx, input.DispatchKeyEvent, *event); err != nil {
				b.fail("press %q: %v", key, err)
			}
		}
	}
}

// TabTo presses Tab until an element that matches has the focus, and so shows
// that the keyboard reaches it.
func (b *Browser) TabTo(selector string) {
	b.t.Helper()
	b.Wait(selector, "")
	for range 300 {
		if b.Eval("document.activeElement.matches("+quote(selector)+")") == "true" {
			return
		}
		b.Press(Tab)
	}
	b.fail("the Tab key does not reach %s", selector)
}

// Fill replaces the text of an input by typing.
func (b *Browser) Fill(selector, text string) {
	b.t.Helper()
	b.Wait(selector, "")
	b.Eval("(e => { e.focus(); e.select() })(testing.visible(" + quote(selector) + ")[0])")
	b.Press(kb.Backspace + text)
}

// Shot fails the test if the page scrolls sideways in a wide or a narrow window.
// With ASSAY_SCREENSHOTS it saves NAME-wide.png and NAME-narrow.png.
func (b *Browser) Shot(name string) {
	b.t.Helper()
	for _, view := range []struct {
		name  string
		width int64
	}{{"narrow", narrowWidth}, {"wide", width}} {
		b.Do(chromedp.EmulateViewport(view.width, height))
		b.Until(fmt.Sprint("innerWidth === ", view.width))
		if b.Eval("document.documentElement.scrollWidth > innerWidth") == "true" {
			b.t.Errorf("%s scrolls sideways in a %s window", name, view.name)
		}
		dir := os.Getenv("ASSAY_SCREENSHOTS")
		if dir == "" {
			continue
		}
		picture, err := run(b, chromedp.FullScreenshot(100))
		if err == nil {
			err = os.MkdirAll(dir, 0o755)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name+"-"+view.name+".png"), picture, 0o644)
		}
		if err != nil {
			b.t.Fatalf("screenshot %s: %v", name, err)
		}
	}
}
