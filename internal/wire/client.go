// Package wire is what the provider adapters share: the HTTP exchange, the
// classification of failures, and the rendering of a schema in a vendor's dialect.
package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/exactjson"
)

const (
	// longCall is the time that a local server asks for, and the bound on a call
	// that has no other.
	longCall        = 10 * time.Minute
	defaultMaxReply = 8 << 20
	maxErrorBytes   = 1 << 20
	byteOrderMark   = "\ufeff"
)

// Config holds the options that every adapter has.
type Config struct {
	Vendor, Platform, Model string
	// BaseURL is the host's choice and DefaultURL the vendor's own.
	BaseURL, DefaultURL string
	APIKey              string
	Token               func(context.Context) (string, error)
	Client              *http.Client
	Header              http.Header
	Extra               map[string]any
	Timeout             time.Duration
	MaxInFlight         int
	MaxTokens           int
	MaxReplyBytes       int
	SchemaInPrompt      bool
	// Local marks a server that is slow and works on one call at a time.
	Local bool
	// JSONLines marks an API that streams lines of JSON, and no server-sent events.
	JSONLines bool
}

// Codec is one vendor's wire format.
type Codec interface {
	// Endpoint turns a copy of the base URL into the usual URL of a call, and sets the
	// headers that carry the key. It is called once, before the other methods.
	Endpoint(base *url.URL, key string, header http.Header)
	// Encode returns the body of a call. It may change the call's URL.
	Encode(call *Call) Object
	// Decode reads a reply with status 200. With an error, it still returns the
	// usage if the reply has one.
	Decode(call *Call, body []byte) (assay.Response, error)
	// Assemble returns the reader of one streamed reply.
	Assemble(call *Call) Assembler
}

// Object is a JSON object whose order does not matter.
type Object = map[string]any

// Client makes calls in one wire format. It is safe for concurrent use.
type Client struct {
	cfg     Config
	codec   Codec
	url     *url.URL
	extra   Object
	secrets []string
	learned memory
	thinks  bool
	// firstTokens finds out whether the server gives token probabilities.
	firstTokens scout
}

// New checks cfg and returns a client.
func New(cfg Config, codec Codec) (*Client, error) {
	invalid := func(why string) (*Client, error) {
		return nil, assay.Errorf(assay.KindInvalidInput, "%s: %s", cfg.Vendor, why)
	}
	cfg.APIKey = strings.TrimSpace(cfg.APIKey)
	base, err := url.Parse(cmp.Or(cfg.BaseURL, cfg.DefaultURL))
	switch {
	case strings.TrimSpace(cfg.Model) == "":
		return invalid("the model name is empty")
	case err != nil || base.Hostname() == "" || base.Scheme != "http" && base.Scheme != "https":
		// It may hold a password.
		return invalid("the base URL must have the form http://host[:port][/path] or https://…")
	case strings.ContainsFunc(cfg.APIKey, unicode.IsControl):
		return invalid("the API key holds a line break or another control character")
	case cfg.APIKey == "" && cfg.Token == nil && cfg.BaseURL == "" &&
		!cfg.Local && cfg.Client == nil && cfg.Header == nil:
		return invalid("the API key is empty")
	case cfg.APIKey != "" && cfg.Token != nil:
		return invalid("set APIKey or Token, not both")
	case cfg.Timeout < 0 || cfg.MaxInFlight < 0 || cfg.MaxTokens < 0 || cfg.MaxReplyBytes < 0:
		return invalid("Timeout, MaxInFlight, MaxTokens and MaxReplyBytes must not be negative")
	}
	c := &Client{codec: codec, url: base, firstTokens: newScout(), secrets: []string{cfg.APIKey, base.User.String()}}
	extra, err := json.Marshal(cfg.Extra)
	if err == nil {
		err = exactjson.Decode(extra, &c.extra)
	}
	if err != nil {
		return invalid("Extra is not JSON: " + err.Error())
	}
	header := http.Header{"Content-Type": {"application/json"}, "Accept": {"application/json"}}
	base.Path, base.RawPath, base.Fragment = strings.TrimRight(base.Path, "/"), "", ""
	codec.Endpoint(base, cfg.APIKey, header)
	for name, values := range cfg.Header {
		header[http.CanonicalHeaderKey(name)] = slices.Clone(values)
		c.secrets = append(c.secrets, values...)
	}
	for _, values := range base.Query() {
		c.secrets = append(c.secrets, values...)
	}
	cfg.Header, cfg.Client = header, ownClient(cfg.Client)
	room := thinkingCap(cfg.Model, c.extra)
	c.thinks, cfg.MaxTokens = room > 0, cmp.Or(cfg.MaxTokens, room)
	cfg.MaxReplyBytes = min(cmp.Or(cfg.MaxReplyBytes, defaultMaxReply), math.MaxInt32-1)
	c.cfg = cfg
	return c, nil
}

// ownClient returns a copy of the host's client, or a default one. Unless the
// host has its own policy it follows no redirect, since net/http would take a
// key in a vendor's own header along to any host.
func ownClient(host *http.Client) *http.Client {
	var client http.Client
	if host != nil {
		client = *host
	} else if std, ok := http.DefaultTransport.(*http.Transport); ok {
		transport := std.Clone()
		transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 256, 256 // The standard 2 would redial under load.
		client.Transport = transport
	}
	if client.CheckRedirect == nil {
		client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	}
	return &client
}

// Info describes the provider; see [assay.Describe].
func (c *Client) Info() assay.ProviderInfo {
	info := assay.ProviderInfo{
		Vendor: c.cfg.Vendor, Model: c.cfg.Model, Host: c.url.Host, Platform: c.cfg.Platform,
		Timeout: c.cfg.Timeout, MaxInFlight: c.cfg.MaxInFlight, MaxTokens: c.cfg.MaxTokens,
	}
	if c.url.Port() == "" {
		info.Host = net.JoinHostPort(c.url.Hostname(), map[string]string{"http": "80", "https": "443"}[c.url.Scheme])
	}
	if c.cfg.Local {
		info.Timeout, info.MaxInFlight = cmp.Or(info.Timeout, longCall), cmp.Or(info.MaxInFlight, 1)
	} else if c.thinks {
		info.Timeout = cmp.Or(info.Timeout, thinkingTimeout)
	}
	return info
}

// Generate makes one call. It sends a second request only to leave out a
// parameter that the server has just rejected.
func (c *Client) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	if limit := c.limit(ctx); limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, limit)
		defer cancel()
	}
	return c.do(ctx, req, nil)
}

// limit returns how long a call under ctx may keep its caller waiting, or 0 if
// the deadline of ctx alone decides.
func (c *Client) limit(ctx context.Context) time.Duration {
	if _, bounded := ctx.Deadline(); bounded {
		return c.cfg.Timeout
	}
	return cmp.Or(c.cfg.Timeout, longCall)
}

// do makes a call, as a stream if out is not nil.
func (c *Client) do(ctx context.Context, req *assay.Request, out *outlet) (*assay.Response, error) {
	call, err := c.newCall(ctx, req)
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "%s: %w", c.cfg.Vendor, err)
	}
	if err := ctx.Err(); err != nil {
		return nil, assay.Wrap(err)
	}
	if call.out = out; req.TokenProbs {
		defer c.firstTokens.await(ctx)()
	}
	for {
		body, err := json.Marshal(call.body())
		if err != nil {
			return nil, assay.Errorf(assay.KindInvalidInput, "%s: %w", c.cfg.Vendor, err)
		}
		resp, f := c.exchange(ctx, call, body)
		if f != nil && !out.begun() && (call.avoidTokens(f) || call.avoidRejected(f)) {
			continue
		}
		call.remember(f)
		if f == nil {
			narrow(&resp, unwrap(resp.Text, call.wrapper))
			f = out.finish(resp.Text)
		}
		resp.Usage.Calls = 1
		if f != nil {
			clean := func(said string) string { return scrub(said, req, append(slices.Clip(c.secrets), call.token)) }
			return nil, f.report(c.cfg.Vendor+" "+c.cfg.Model, clean, resp.Usage)
		}
		resp.Origin.Model = c.cfg.Model
		if resp.AnsweringModel == c.cfg.Model || !plainName.MatchString(resp.AnsweringModel) {
			resp.AnsweringModel = ""
		}
		nameCalls(req, resp.ToolCalls)
		return &resp, nil
	}
}

// plainName matches a name of the server's that is fit for logs and the labels of metrics.
var plainName = regexp.MustCompile(`^[\w.:/@+-]{1,200}$`)

// exchange sends one request and reads its reply.
func (c *Client) exchange(ctx context.Context, call *Call, body []byte) (resp assay.Response, f *failure) {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, call.URL.String(), bytes.NewReader(body))
	if err != nil {
		return resp, broken(ctx, err)
	}
	post.Header = c.cfg.Header.Clone()
	if c.cfg.Token != nil {
		if call.token, f = c.token(ctx); f != nil {
			return resp, f
		}
		post.Header.Set("Authorization", "Bearer "+call.token)
	}
	reply, err := c.cfg.Client.Do(post)
	if err != nil {
		if call.Streamed() && ctx.Err() != nil {
			resp.Usage.Uncounted = 1
		}
		return resp, broken(ctx, err)
	}
	defer reply.Body.Close()

	switch {
	case reply.StatusCode/100 != 2:
		// The status stands even if the body broke off.
		data, _ := io.ReadAll(io.LimitReader(reply.Body, maxErrorBytes))
		f = classify(reply.StatusCode, reply.Header, data)
	case call.Streamed():
		if resp, f = c.readStream(ctx, call, reply.Body); resp.Usage.Tokens() == 0 {
			resp.Usage.Uncounted = 1
		}
	default:
		resp, f = c.readWhole(ctx, call, reply.Body)
	}
	if f != nil {
		f.status = reply.StatusCode
		f.wait = cmp.Or(RetryAfter(reply.Header), f.wait)
	}
	return resp, f
}

// readWhole reads a reply whose status says success, though its body may not.
func (c *Client) readWhole(ctx context.Context, call *Call, body io.Reader) (assay.Response, *failure) {
	data, err := io.ReadAll(io.LimitReader(body, int64(c.cfg.MaxReplyBytes)+1))
	if err != nil {
		return assay.Response{}, broken(ctx, err)
	}
	if len(data) > c.cfg.MaxReplyBytes {
		return assay.Response{}, c.tooLarge()
	}
	data = bytes.TrimPrefix(data, []byte(byteOrderMark))
	resp, err := c.codec.Decode(call, data)
	return resp, cmp.Or(embedded(data), undecodable(err))
}

func (c *Client) tooLarge() *failure {
	note := fmt.Sprintf("the reply exceeds MaxReplyBytes (%d)", c.cfg.MaxReplyBytes)
	return &failure{kind: assay.KindInvalidResponse, note: note}
}

// undecodable classifies the error of a codec, which may be nil.
func undecodable(err error) *failure {
	if f, ok := errors.AsType[*failure](err); ok || err == nil {
		return f
	}
	// The text of a JSON error can quote the body.
	return &failure{kind: assay.KindInvalidResponse, note: otherAPI}
}

// broken classifies a failure of the connection.
func broken(ctx context.Context, err error) *failure {
	if silence, ok := errors.AsType[silenceError](context.Cause(ctx)); ok {
		return &failure{kind: assay.KindTimeout, note: silence.Error(), cause: context.DeadlineExceeded}
	}
	if ctx.Err() != nil {
		return &failure{kind: assay.KindOf(ctx.Err()), note: ctx.Err().Error(), cause: ctx.Err()}
	}
	f := &failure{kind: assay.KindServer, cause: err}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		f.kind = assay.KindTimeout
	}
	if inner, ok := errors.AsType[*url.Error](err); ok {
		f.cause = inner.Err // The URL may hold a key.
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		f.note = op.Error() // It holds addresses, and nothing that the server sent.
	} else {
		f.note, f.message = "the connection failed", f.cause.Error()
	}
	return f
}

// merge adds to body the fields of extra that it lacks, at any depth. It copies
// the objects of extra, so that body may be changed.
func merge(body, extra Object) {
	for name, value := range extra {
		own, taken := body[name]
		more, isObject := value.(Object)
		switch inner, ok := own.(Object); {
		case ok && isObject:
			merge(inner, more)
		case !taken && isObject:
			body[name] = maps.Clone(more)
		case !taken:
			body[name] = value
		}
	}
}
