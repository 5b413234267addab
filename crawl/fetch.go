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
	"github.com/assay/assay/internal/input/htmlmd"
)

// response is a page, or else the location that it has moved to.
type response struct {
	snapshot
	url *url.URL
	// storable is false if no copy may be kept, and confirmed true if the copy is still good.
	storable, confirmed bool
	// unfinished is the Fetcher's warning.
	unfinished string
}

// fetch makes one polite, conditional request.
func (c *Crawler) fetch(ctx context.Context, u *url.URL, read bodyReader) (*response, error) {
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
	known, walking := c.cache.load(ctx, u.String()), !c.resumeFrom.IsZero()
	if walking && known != nil && known.FetchedAt.After(c.resumeFrom) {
		return &response{url: u, snapshot: *known}, nil
	}
	got, err := c.get(ctx, u, delay, known, read)
	if err != nil {
		return nil, err
	}
	got.FetchedAt = time.Now().UTC()
	// A walk keeps every answer. Otherwise only a new page that the server can confirm later is of use.
	useful := walking || !got.confirmed && got.ETag+got.LastModified != ""
	if walking && got.url.String() != u.String() { // The Fetcher has followed a redirect, which a copy would hide.
		useful = false
	}
	if useful && got.storable && len(got.Body) <= c.opts.MaxBytes {
		c.cache.save(ctx, u.String(), &got.snapshot)
	}
	return got, nil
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
		return &response{url: u, snapshot: *known, storable: true, confirmed: true}, nil
	case status/100 == 3 && location != "":
		return &response{url: u, snapshot: snapshot{Location: location}, storable: true}, nil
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
	if quoted, ok := strings.CutPrefix(resp.Header.Get("Warning"), "199 assay "); ok && c.hostFetches {
		got.unfinished = fmt.Sprintf("%.300s", htmlmd.Visible(strings.Trim(quoted, `"`)))
	}
	got.storable = got.unfinished == "" && !strings.Contains(resp.Header.Get("Cache-Control"), "no-store")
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

// transportError classifies a failure of the connection, and names its cause first.
func transportError(ctx context.Context, err error) error {
	if e, ok := errors.AsType[*assay.Error](err); ok {
		return e
	}
	_, badCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	dns, isDNS := errors.AsType[*net.DNSError](err)
	timeout, isNet := errors.AsType[net.Error](err)
	op, isOp := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return &assay.Error{Kind: assay.KindCanceled, Err: err}
	case isDNS && dns.IsNotFound:
		return assay.Errorf(assay.KindNotFound, "unknown host: %w", err)
	case ctx.Err() != nil || isNet && timeout.Timeout():
		return assay.Errorf(assay.KindTimeout, "the site did not answer in time: %w", err)
	case badCertificate:
		return invalidf("the site's certificate is not valid: %w", err)
	case isDNS:
		return assay.Errorf(assay.KindServer, "the host's name could not be looked up: %w", err)
	case isOp && op.Op == "dial":
		return assay.Errorf(assay.KindServer, "no connection to the site: %w", err)
	}
	return assay.Errorf(assay.KindServer, "the request broke off: %w", err)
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
