package browser

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/systeminfo"
	"github.com/chromedp/chromedp"

	"github.com/assay/assay"
)

const (
	startTimeout = time.Minute
	// checkEvery is how often the pages' memory is measured. A browser that leaves that
	// question open for hangTimeout is ended.
	checkEvery  = 250 * time.Millisecond
	hangTimeout = 30 * time.Second
	// noBypass makes Chromium use the proxy for loopback and link-local addresses too.
	noBypass = "<-loopback>"
)

// chromium keeps one process running from its first use on.
type chromium struct {
	program   string
	maxMemory int64

	mu      sync.Mutex
	current *process
	closed  bool
	running sync.WaitGroup
}

// process is one life of Chromium.
type process struct {
	stop context.CancelFunc
	// started is closed once ctx or err is set. ctx is the parent of tabs, and ends with the process.
	started chan struct{}
	ctx     context.Context
	err     error
}

func findChromium(program string, maxMemory int64) (*chromium, error) {
	names := []string{program}
	if program == "" {
		names = []string{
			"chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "headless-shell",
		}
	}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return &chromium{program: path, maxMemory: maxMemory}, nil
		}
	}
	return nil, assay.Errorf(assay.KindInvalidInput, "browser: %q is not on PATH: install Chromium or Chrome", names[0])
}

// use returns the running process, and starts one if there is none.
func (c *chromium) use(ctx context.Context) (*process, error) {
	c.mu.Lock()
	if c.closed {
		c.mu.Unlock()
		return nil, assay.Errorf(assay.KindInvalidInput, "the browser is closed")
	}
	if c.current == nil {
		life, stop := context.WithCancel(context.Background())
		p := &process{stop: stop, started: make(chan struct{})}
		c.current = p
		c.running.Go(func() { c.run(life, p) })
	}
	p := c.current
	c.mu.Unlock()
	select {
	case <-p.started:
		return p, p.err
	case <-ctx.Done():
		return nil, assay.Errorf(assay.KindOf(ctx.Err()), "Chromium is still starting: %w", ctx.Err())
	}
}

// retire ends p, so that the next use starts another.
func (c *chromium) retire(p *process) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if p.stop(); c.current == p {
		c.current = nil
	}
}

func (c *chromium) close() {
	c.mu.Lock()
	if c.closed = true; c.current != nil {
		c.current.stop()
	}
	c.mu.Unlock()
	c.running.Wait()
}

// run starts p, and watches it to its end.
func (c *chromium) run(life context.Context, p *process) {
	fail := func(err error) {
		p.err = assay.Errorf(assay.KindUnavailable, "Chromium did not start: %w", err)
		c.retire(p)
		close(p.started)
	}
	// What Chromium asks for outside a page's profile, such as updates, goes nowhere.
	nowhere, err := startProxy(func(context.Context, string, string) (net.Conn, error) { return nil, net.ErrClosed }, 0)
	if err != nil {
		fail(err)
		return
	}
	defer nowhere.close()
	allocator, release := chromedp.NewExecAllocator(life, c.flags(nowhere.address)...)
	defer release()
	ctx, cancel := chromedp.NewContext(allocator, chromedp.WithLogf(func(string, ...any) {}))
	defer cancel()
	if err := chromedp.Do(ctx); err != nil {
		fail(err)
		return
	}
	defer c.retire(p)
	p.ctx = ctx
	close(p.started)
	for c.boundMemory(ctx) == nil {
		select {
		case <-time.After(checkEvery):
		case <-ctx.Done():
			return
		}
	}
}

func (c *chromium) flags(proxy string) []chromedp.ExecAllocatorOption {
	return append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(c.program), chromedp.StartTimeout(startTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("js-flags", fmt.Sprint("--max-old-space-size=", max(c.maxMemory>>20, 16))),
		chromedp.Flag("disable-gpu", true), chromedp.Flag("disable-3d-apis", true),
		chromedp.Flag("disable-popup-blocking", false), chromedp.Flag("disable-ipc-flooding-protection", false),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("deny-permission-prompts", true),
		// No way leads round the proxy: no exception for loopback, no look-up of names, and no UDP.
		chromedp.ProxyServer(proxy), chromedp.Flag("proxy-bypass-list", noBypass),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("webrtc-ip-handling-policy", "disable_non_proxied_udp"),
		chromedp.Flag("force-webrtc-ip-handling-policy", "disable_non_proxied_udp"), // Its name in the headless shell.
		chromedp.Flag("disable-features",
			"Translate,MediaRouter,WebRtcHideLocalIpsWithMdns,AutofillServerCommunication,OptimizationHints"),
	)
}

// boundMemory ends the largest of the pages' processes if together they are over the
// limit. A limit on the scripts' heap alone would leave out elements and buffers.
func (c *chromium) boundMemory(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, hangTimeout)
	defer cancel()
	all, err := chromedp.CallBrowser(ctx, systeminfo.GetProcessInfo, cdp.Empty{})
	var sum, most, largest int64
	for _, p := range all.ProcessInfo {
		if p.Type != "renderer" || p.ID <= 0 {
			continue
		}
		size := ownMemory(p.ID)
		if sum += size; size > most {
			most, largest = size, p.ID
		}
	}
	if sum > c.maxMemory {
		if p, err := os.FindProcess(int(largest)); err == nil {
			_, _ = p.Kill(), p.Release() // It may have ended by itself.
		}
	}
	return err
}

// ownMemory returns the bytes that a process holds and shares with no other, or 0 outside Linux.
func ownMemory(pid int64) int64 {
	var mapped, resident, shared int64
	pages, _ := os.ReadFile(fmt.Sprintf("/proc/%d/statm", pid))
	_, _ = fmt.Sscan(string(pages), &mapped, &resident, &shared)
	return (resident - shared) * int64(os.Getpagesize())
}
