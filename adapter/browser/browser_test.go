package browser

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
	"golang.org/x/net/websocket"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/dev/testenv"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const (
	origin = "http://moor.example"
	// public stands for the site's address. It is set aside for documentation, and never dialled.
	public = "203.0.113.7"
)

// site is served on loopback, and reached as moor.example through the guard. The name
// inside.example leads to loopback itself.
type site struct {
	*http.ServeMux
	*Browser
	crawler *crawl.Crawler
	t       *testing.T
}

func newSite(t *testing.T, opts Options) *site {
	t.Helper()
	s := &site{ServeMux: http.NewServeMux(), t: t}
	server := httptest.NewServer(s.ServeMux)
	t.Cleanup(server.Close)
	opts.Lookup = func(_ context.Context, host string) ([]netip.Addr, error) {
		known := map[string]string{"moor.example": public, "inside.example": "127.0.0.1", "localhost": "127.0.0.1"}
		if addr, err := netip.ParseAddr(known[host]); err == nil {
			return []netip.Addr{addr}, nil
		}
		return nil, &net.DNSError{Name: host, IsNotFound: true}
	}
	opts.Dial = func(ctx context.Context, network, address string) (net.Conn, error) {
		if !strings.HasPrefix(address, "127.0.0.1:") {
			address = server.Listener.Addr().String()
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	if opts.Wait == 0 {
		opts.Wait = time.Minute // The machine may be busy.
	}
	var err error
	if s.Browser, err = New(&opts); err != nil {
		testenv.Missing(t, "chromium", "install Chromium")
	}
	t.Cleanup(func() { require.NoError(t, s.Close()) })
	s.crawler, err = crawl.New(&crawl.Options{
		Fetcher: s.Fetch, Delay: -1, MaxPages: 1, Timeout: 5 * time.Minute, TotalTimeout: 5 * time.Minute,
	})
	require.NoError(t, err)
	return s
}

func (s *site) serve(path, contentType, body string) {
	s.HandleFunc(path, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", contentType)
		_, _ = io.WriteString(w, body)
	})
}

// script serves a shell with a script, which may call show.
func (s *site) script(path, code string) {
	s.serve(path, "text/html", `<div id=app></div><script>const show = text => app.append(text); `+code+`</script>`)
}

func (s *site) crawl(path string) (*assay.Document, error) {
	return s.crawler.Crawl(s.t.Context(), origin+path)
}

// text returns what follows the opening line of a page that is complete.
func (s *site) text(path string) string {
	s.t.Helper()
	doc, err := s.crawl(path)
	require.NoError(s.t, err, path)
	assert.Empty(s.t, doc.Warnings, path)
	_, text, _ := strings.Cut(doc.Text, "]\n\n")
	return text
}

func TestPagesThatScriptsBuild(t *testing.T) {
	s := newSite(t, Options{})
	s.HandleFunc("/data", func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprint(w, "Jörg für ", r.UserAgent()[:5])
	})
	s.Handle("/socket", websocket.Handler(func(c *websocket.Conn) { _, _ = io.WriteString(c, "Ada") }))
	s.script("/fetched", `fetch("/data").then(r => r.text()).then(show)`)
	s.script("/pushed", `new WebSocket("ws://moor.example/socket").onmessage = e => show(e.data)`)
	s.script("/late", `show("Team: "); setTimeout(() => show("Ada"), 1500)`)
	s.script("/ticking", `show("Ada"); (function tick() { setTimeout(tick, 50) })()`)
	s.script("/shadow", `app.attachShadow({mode: "open"}).innerHTML = "<p>Ada</p>"`)
	s.script("/dialog", `alert("?"); show(confirm("?") ? "ja" : "Ada")`)
	s.script("/cookie", `if (document.cookie) show("Ada"); else { document.cookie = "a=1"; location.reload() }`)
	s.script("/moved", `location.href = "/shadow"`)
	s.serve("/latin", "text/html; charset=iso-8859-1",
		"<noscript>Aus</noscript><script>document.write('J\xf6rg')</script>")
	for path, want := range map[string]string{
		"/fetched": "Jörg für assay", "/pushed": "Ada", "/late": "Team: Ada", "/ticking": "Ada", "/shadow": "Ada",
		"/dialog": "Ada", "/cookie": "Ada", "/moved": "Ada", "/latin": "Jörg",
	} {
		assert.Equal(t, want, s.text(path), path)
	}

	s.serve("/robots.txt", "text/plain", "User-agent: *\nDisallow: /secret")
	s.HandleFunc("/secret", func(http.ResponseWriter, *http.Request) { t.Error("robots.txt was ignored") })
	s.script("/sneaks", `location.replace("/secret")`)
	s.crawler, _ = crawl.New(&crawl.Options{Fetcher: s.Fetch, Delay: -1, Timeout: time.Minute})
	_, err := s.crawl("/sneaks")
	assert.ErrorIs(t, err, crawl.ErrDisallowed)

	s.HandleFunc("/down", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	s.script("/half", `show("Team"); fetch("/down")`)
	doc, err := s.crawl("/half")
	require.NoError(t, err)
	require.Len(t, doc.Warnings, 1)
	assert.Equal(t, assay.KindTruncated, doc.Warnings[0].Kind)
	assert.Contains(t, doc.Warnings[0].Message, "HTTP 502")
}

func TestOnlyPagesThatNeedItAreRendered(t *testing.T) {
	s := newSite(t, Options{OnlyIfEmpty: true})
	downloads := 0
	pages := map[string]string{
		"/full": "<p>Ada<script>document.write('!')</script>", "/shell": "<script>document.write('Bo')</script>",
	}
	s.HandleFunc("/{page}", func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
		} else if page := pages[r.URL.Path]; page != "" {
			downloads++
			_, _ = io.WriteString(w, page)
		}
	})
	store := memory.NewStore()
	plain, err := crawl.New(&crawl.Options{Store: store, Delay: -1, Lookup: s.opts.Lookup, Dial: s.opts.Dial})
	require.NoError(t, err)
	defer plain.CloseIdleConnections()
	s.crawler, err = crawl.New(&crawl.Options{Store: store, Delay: -1, Fetcher: s.Fetch, Timeout: time.Minute})
	require.NoError(t, err)

	assert.Equal(t, []string{"Ada", "Ada"}, []string{s.text("/full"), s.text("/full")})
	assert.Equal(t, 1, downloads)
	assert.Nil(t, s.chromium.current, "Chromium has started")

	_, err = plain.Crawl(t.Context(), origin+"/shell")
	require.ErrorIs(t, err, crawl.ErrNeedsScripts)
	assert.Equal(t, "Bo", s.text("/shell"), "the stored shell must not serve")
}

// inside is a private server, which counts the paths and datagrams that reach it.
type inside struct {
	port, udp string
	reached   sync.Map
}

func newInside(t *testing.T) *inside {
	in := &inside{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		in.reached.Store(r.URL.Path, true)
		w.Header().Set("Access-Control-Allow-Origin", "*")
	}))
	server.Config.ConnState = func(net.Conn, http.ConnState) { in.reached.Store("a connection", true) }
	server.Start()
	t.Cleanup(server.Close)
	udp, err := new(net.ListenConfig).ListenPacket(t.Context(), "udp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { _ = udp.Close() })
	go func() {
		if _, _, err := udp.ReadFrom(make([]byte, 2048)); err == nil {
			in.reached.Store("a datagram", true)
		}
	}()
	in.port, in.udp = server.URL[strings.LastIndex(server.URL, ":"):], udp.LocalAddr().String()
	return in
}

// tryEveryWay has a page ask for the private server by every means, and returns what got there.
func tryEveryWay(t *testing.T, opts Options) (reached []string, doc *assay.Document) {
	s, in := newSite(t, opts), newInside(t)
	s.Handle("/bounce", http.RedirectHandler("http://127.0.0.1"+in.port+"/redirect", http.StatusFound))
	s.serve("/worker.js", "text/javascript",
		`fetch("http://127.0.0.1`+in.port+`/worker").catch(() => {}).then(() => postMessage(1))`)
	s.script("/{$}", fmt.Sprintf(`const port = %q, at = "http://127.0.0.1" + port, udp = %q;
		const ended = thing => new Promise(done => thing.onload = thing.onerror = thing.onmessage = done);
		const element = (tag, attrs) => ended(document.head.appendChild(Object.assign(document.createElement(tag), attrs)));
		const peer = new RTCPeerConnection({iceServers: [{urls: "stun:" + udp}]});
		peer.createDataChannel("");
		navigator.sendBeacon(at + "/beacon");
		open(at + "/popup");
		Promise.allSettled([
			peer.setLocalDescription(), fetch(at + "/fetch"), fetch("/bounce"),
			fetch("http://inside.example" + port + "/name"), fetch("http://localhost" + port + "/localhost"),
			fetch("https://127.0.0.1" + port), element("script", {src: at + "/script"}), element("iframe", {src: at + "/frame"}),
			element("link", {rel: "stylesheet", href: at + "/style"}), ended(new Worker("/worker.js")),
			ended(new WebSocket("ws://127.0.0.1" + port + "/socket")),
		]).then(() => show("Ada"))`, in.port, in.udp))
	doc, err := s.crawl("/")
	require.NoError(t, err)
	assert.Contains(t, doc.Text, "Ada")
	if !opts.AllowPrivate {
		s.script("/leaves", `location.href = "http://127.0.0.1`+in.port+`/navigation"`)
		_, err = s.crawl("/leaves")
		assert.ErrorIs(t, err, crawl.ErrPrivateAddress)
	}
	in.reached.Range(func(what, _ any) bool { reached = append(reached, fmt.Sprint(what)); return true })
	return reached, doc
}

func TestTheGuardCoversAllThatAPageLoads(t *testing.T) {
	reached, doc := tryEveryWay(t, Options{})
	assert.Empty(t, reached)
	require.Len(t, doc.Warnings, 1)
	assert.Contains(t, doc.Warnings[0].Message, "private address")

	// It is the guard that has kept them out, and no rule of Chromium's.
	reached, _ = tryEveryWay(t, Options{AllowPrivate: true})
	assert.Subset(t, reached,
		strings.Fields("/fetch /redirect /name /localhost /script /frame /style /worker /socket /beacon"))
	assert.NotContains(t, reached, "a datagram")
}

func TestTimeAndSizeAreBounded(t *testing.T) {
	s := newSite(t, Options{Wait: 3 * time.Second, MaxBytes: 100_000})
	s.script("/spins", `for (;;);`)
	_, err := s.crawl("/spins")
	assert.Equal(t, assay.KindTimeout, assay.KindOf(err), err)

	s.opts.Wait = time.Minute
	s.script("/grows", `show("Ada ".repeat(50000))`)
	_, err = s.crawl("/grows")
	assert.ErrorIs(t, err, crawl.ErrTooLarge)

	s.serve("/much", "text/plain", strings.Repeat("x", 2_000_000))
	s.script("/loads", `fetch("/much").then(r => r.text()).then(() => show("all"), () => show("Ada"))`)
	doc, err := s.crawl("/loads")
	require.NoError(t, err)
	assert.Contains(t, doc.Text, "Ada")
	assert.Contains(t, fmt.Sprint(doc.Warnings), "loads more than")
}

func TestACrashCostsOnePage(t *testing.T) {
	s := newSite(t, Options{MaxMemory: 300 << 20})
	s.script("/", `show("Ada")`)
	if ownMemory(int64(os.Getpid())) > 0 {
		s.script("/hoards",
			`const all = []; setInterval(() => all.length < 60 && all.push(new Uint8Array(1e7).fill(1)), 10)`)
		_, err := s.crawl("/hoards")
		assert.ErrorContains(t, err, "more memory")
	}
	assert.Equal(t, "Ada", s.text("/"))

	kill := func() {
		p, err := s.chromium.use(t.Context())
		if assert.NoError(t, err) {
			assert.NoError(t, chromedp.FromContext(p.ctx).Browser.Process().Kill())
		}
	}
	kill()
	assert.Equal(t, "Ada", s.text("/"))
	s.HandleFunc("/kill", func(http.ResponseWriter, *http.Request) { kill() })
	s.script("/fatal", `fetch("/kill")`)
	_, err := s.crawl("/fatal")
	assert.True(t, assay.Temporary(err), err)
	assert.Equal(t, "Ada", s.text("/"))
}

func TestTabsAreBoundedAndShareNothing(t *testing.T) {
	s := newSite(t, Options{Tabs: 1})
	var open atomic.Int32
	s.HandleFunc("/in", func(http.ResponseWriter, *http.Request) { assert.EqualValues(t, 1, open.Add(1)) })
	s.HandleFunc("/out", func(http.ResponseWriter, *http.Request) { open.Add(-1) })
	s.script("/{$}", `localStorage.seen += "!";
		fetch("/in").then(() => setTimeout(() => fetch("/out").then(() => show(localStorage.seen)), 300))`)
	var crawls sync.WaitGroup
	for range 3 {
		crawls.Go(func() {
			if doc, err := s.crawl("/"); assert.NoError(t, err) {
				assert.True(t, strings.HasSuffix(doc.Text, "undefined!"), doc.Text)
			}
		})
	}
	crawls.Wait()
}

func TestWithoutChromium(t *testing.T) {
	_, err := New(&Options{Program: "no-such-browser"})
	assert.ErrorContains(t, err, "install Chromium")
}
