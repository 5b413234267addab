package crawl

import (
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// response is a page, or else the location that it has moved to.
type response struct {
	snapshot
	url      *url.URL
	location string
	// cacheable is true for a new page that the server can confirm later.
	cacheable bool
}

// fetch makes one polite, conditional request for a page.
func (c *Crawler) fetch(ctx context.Context, u *url.URL) (*response, error) {
	delay := c.opts.Delay
	if !c.opts.IgnoreRobots {
		rules, err := c.robots(ctx, u)
		if err != nil {
			return nil, err
		}
		if !rules.Allows(u.RequestURI()) {
			return nil, invalidf("%w", ErrDisallowed)
		}
		delay = max(delay, rules.Delay)
	}
	got, err := c.get(ctx, u, delay, c.cache.load(ctx, u.String()), c.readPage)
	if err == nil && got.cacheable {
		c.cache.save(ctx, u.String(), &got.snapshot)
	}
	return got, err
}

// bodyReader reads as much of a decompressed body as its caller wants.
type bodyReader func(body io.Reader, contentType string) ([]byte, error)

// get waits for the host's turn and makes one request. known, if set, is what
// the server sent last time.
func (c *Crawler) get(
	ctx context.Context, u *url.URL, delay time.Duration, known *snapshot, read bodyReader,
) (*response, error) {
	if err := c.hosts.wait(ctx, siteOf(u), delay); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, c.opts.Timeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, u.String(), nil)
	if err != nil {
		return nil, invalidf("%w", err)
	}
	req.Header.Set("User-Agent", c.opts.UserAgent)
	req.Header.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	if known != nil && known.ETag != "" {
		req.Header.Set("If-None-Match", known.ETag)
	}
	if known != nil && known.LastModified != "" {
		req.Header.Set("If-Modified-Since", known.LastModified)
	}
	exchange := assay.Stage[*http.Request, *response](func(ctx context.Context, req *http.Request) (*response, error) {
		resp, err := c.opts.Fetcher(req)
		if err != nil {
			return nil, transportError(ctx, err)
		}
		if resp == nil {
			return nil, invalidf("the Fetcher returned neither a response nor an error")
		}
		if resp.Body == nil {
			resp.Body = http.NoBody
		}
		defer resp.Body.Close()
		got, err := c.receive(cmp.Or(resp.Request, req).URL, resp, known, read)
		if err != nil {
			return nil, transportError(ctx, err)
		}
		return got, nil
	})
	return exchange.Run(ctx, req)
}

func (c *Crawler) receive(u *url.URL, resp *http.Response, known *snapshot, read bodyReader) (*response, error) {
	switch status, location := resp.StatusCode, resp.Header.Get("Location"); {
	case status == http.StatusNotModified && known != nil:
		return &response{url: u, snapshot: *known}, nil
	case status/100 == 3 && location != "":
		return &response{url: u, location: location}, nil
	case status/100 != 2:
		cause := fmt.Errorf("HTTP %d %s", status, http.StatusText(status))
		e := &assay.Error{Kind: assay.StatusKind(status), Status: status, Err: cause}
		if e.Kind.Transient() {
			e.RetryAfter = retryAfter(resp.Header.Get("Retry-After"))
			c.hosts.pause(siteOf(u), e.RetryAfter)
		}
		return nil, e
	}
	body, err := io.Reader(resp.Body), error(nil)
	switch encoding := strings.ToLower(resp.Header.Get("Content-Encoding")); encoding {
	case "gzip", "x-gzip":
		body, err = gzip.NewReader(body)
	case "br", "zstd", "deflate", "compress":
		err = invalidf("the server sent the encoding %s, which was not asked for", encoding)
	}
	if err != nil {
		return nil, err
	}
	got := &response{url: u, snapshot: snapshot{
		ContentType:  resp.Header.Get("Content-Type"),
		ETag:         resp.Header.Get("ETag"),
		LastModified: resp.Header.Get("Last-Modified"),
	}}
	got.cacheable = got.ETag+got.LastModified != "" && !strings.Contains(resp.Header.Get("Cache-Control"), "no-store")
	got.Body, err = read(body, got.ContentType)
	return got, err
}

// readPage reads a body, but only the start of one that nothing can convert.
func (c *Crawler) readPage(body io.Reader, contentType string) ([]byte, error) {
	r := bufio.NewReaderSize(body, sniffBytes)
	start, err := r.Peek(sniffBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if _, err := c.converter(contentType, start); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(r, int64(c.opts.MaxBytes)))
	if err != nil {
		return nil, err
	}
	if _, err := r.ReadByte(); err == nil {
		return nil, c.errTooLarge()
	} else if !errors.Is(err, io.EOF) {
		return nil, err
	}
	return data, nil
}

func (c *Crawler) errTooLarge() error {
	return invalidf("%w: the limit is %d bytes", ErrTooLarge, c.opts.MaxBytes)
}

// transportError classifies a failure of the connection.
func transportError(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*assay.Error](err); ok {
		return e
	}
	kind := assay.KindServer
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	if ctx.Err() != nil {
		kind = assay.KindOf(ctx.Err())
	} else if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		kind = assay.KindNotFound
	} else if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		kind = assay.KindTimeout
	} else if badCertificate {
		kind = assay.KindInvalidInput
	}
	return &assay.Error{Kind: kind, Err: err}
}

// retryAfter reads seconds or a date, up to a day.
func retryAfter(header string) time.Duration {
	const day = 24 * 60 * 60
	if seconds, err := strconv.Atoi(header); err == nil {
		return time.Duration(min(max(seconds, 0), day)) * time.Second
	}
	if date, err := http.ParseTime(header); err == nil {
		return min(max(time.Until(date), 0), day*time.Second)
	}
	return 0
}
