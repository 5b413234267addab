package crawl

import (
	"context"
	"fmt"
	"io"
	"net/url"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl/internal/robots"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/input/textenc"
)

const (
	robotsLifetime  = 24 * time.Hour
	robotsRedirects = 5
	// maxHosts is how many hosts are remembered before idle ones are forgotten.
	maxHosts = 10_000
)

// hosts is what a crawler remembers of the servers that it has asked.
type hosts struct {
	mu sync.Mutex
	// next holds, by site, when the next request may start.
	next map[string]time.Time
	// files holds robots.txt by scheme, host and port.
	files map[string]*robotsFile
}

type robotsFile struct {
	// turn is held while the other fields are used, so that one caller fetches.
	turn    chan struct{}
	rules   robots.Rules
	fetched time.Time
}

// wait returns when a request to site may start, and keeps the next one back for
// delay. It fails at once if ctx would end first.
func (h *hosts) wait(ctx context.Context, site string, delay time.Duration) error {
	for ctx.Err() == nil {
		h.mu.Lock()
		wait := time.Until(h.next[site])
		if wait <= 0 {
			h.hold(site, delay)
		}
		h.mu.Unlock()
		if wait <= 0 {
			return nil
		}
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < wait {
			after := wait.Round(time.Millisecond)
			err := fmt.Errorf("the host may be asked again in %s, which is past the time limit", after)
			return &assay.Error{Kind: assay.KindRateLimit, RetryAfter: wait, Err: err}
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		}
	}
	return assay.Wrap(ctx.Err())
}

// pause keeps all requests to site back for at least d.
func (h *hosts) pause(site string, d time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.hold(site, d)
}

func (h *hosts) hold(site string, d time.Duration) {
	now := time.Now()
	if h.next == nil {
		h.next = map[string]time.Time{}
	}
	if len(h.next) >= maxHosts {
		for site, next := range h.next {
			if next.Before(now) {
				delete(h.next, site)
			}
		}
	}
	if until := now.Add(d); until.After(h.next[site]) {
		h.next[site] = until
	}
}

func (h *hosts) file(origin string) *robotsFile {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.files[origin] == nil {
		if h.files == nil || len(h.files) >= maxHosts {
			h.files = map[string]*robotsFile{}
		}
		h.files[origin] = &robotsFile{turn: make(chan struct{}, 1)}
	}
	return h.files[origin]
}

// robots returns the rules for u. While robots.txt cannot be reached, an older
// copy serves; without one, nothing may be fetched.
func (c *Crawler) robots(ctx context.Context, u *url.URL) (robots.Rules, error) {
	file := c.hosts.file(u.Scheme + "://" + u.Host)
	select {
	case file.turn <- struct{}{}:
		defer func() { <-file.turn }()
	case <-ctx.Done():
		return robots.Rules{}, assay.Wrap(ctx.Err())
	}
	if time.Since(file.fetched) < robotsLifetime {
		return file.rules, nil
	}
	rules, err := c.fetchRobots(ctx, &url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/robots.txt"})
	switch {
	case err == nil:
		file.rules, file.fetched = rules, time.Now()
	case file.fetched.IsZero():
		return rules, err
	}
	return file.rules, nil
}

func (c *Crawler) fetchRobots(ctx context.Context, u *url.URL) (robots.Rules, error) {
	read := func(body io.Reader, _ string) ([]byte, error) {
		return io.ReadAll(io.LimitReader(body, robots.MaxBytes+1))
	}
	for range robotsRedirects + 1 {
		got, err := c.get(ctx, u, c.opts.Delay, nil, read)
		if err != nil {
			e := assay.Wrap(err)
			if e.Kind.Transient() {
				e.Err = fmt.Errorf("%w (this was for robots.txt, which is asked before any page)", e.Err)
			} else if e.Status != 0 {
				break // There is no such file, and so no rule.
			}
			return robots.Rules{}, e
		}
		if got.Location == "" {
			if textenc.IsWide(got.Body) {
				got.Body = htmlmd.Decode(got.Body, "")
			}
			return robots.Parse(got.Body, c.opts.UserAgent), nil
		}
		if u, err = redirectTarget(u, got.Location); err != nil {
			break
		}
	}
	return robots.Rules{}, nil
}
