package flow

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/http/httpguts"

	"github.com/assay/assay"
	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/wire"
)

func crawlType(o *Options) NodeType {
	t := Stage("crawl", o.Crawler.Crawl)
	t.Description = "Reads the website at a URL, and outputs it as one Markdown document."
	return t
}

func readType(files assay.FileReader) NodeType {
	t := Stage("read_file", assay.Stage[assay.File, *assay.Document](files))
	t.Description = "Reads a PDF, scan, Office file or mail from its data in base64, " +
		"and outputs it as a Markdown document."
	return t
}

type httpSettings struct {
	Accept []int `json:"accept,omitempty" jsonschema_description:"Statuses besides 2xx that are no failure"`
}

type httpInput struct {
	URL     string                     `json:"url"`
	Method  string                     `json:"method,omitempty" jsonschema:"enum=GET,enum=HEAD,enum=POST,enum=PUT,enum=PATCH,enum=DELETE" jsonschema_description:"By default GET, or POST with a body"`
	Query   map[string]json.RawMessage `json:"query,omitempty" jsonschema_description:"Parameters to escape and add to the URL"`
	Headers map[string]json.RawMessage `json:"headers,omitempty"`
	Body    json.RawMessage            `json:"body,omitempty" jsonschema_description:"A string is sent as it is, anything else as JSON"`
}

type httpOutput struct {
	Status  int               `json:"status"`
	Headers map[string]string `json:"headers"`
	Body    json.RawMessage   `json:"body"`
}

func httpType(o *Options) NodeType {
	t := StageWith("http", func(ctx context.Context, set httpSettings, in httpInput) (httpOutput, error) {
		req, err := in.request(ctx)
		if err != nil {
			return httpOutput{}, err
		}
		client := *o.HTTPClient
		if client.CheckRedirect == nil {
			client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
				if next.URL.Host != req.URL.Host || next.URL.Scheme != req.URL.Scheme {
					// Any other header may hold a secret.
					next.Header = http.Header{"Content-Type": req.Header["Content-Type"]}
				}
				if len(via) > 10 {
					return assay.Errorf(assay.KindBadRequest, "over 10 redirects")
				}
				return nil
			}
		}
		resp, err := client.Do(req)
		if err != nil {
			return httpOutput{}, transportError(req, err)
		}
		defer resp.Body.Close()
		if resp.StatusCode/100 != 2 && !slices.Contains(set.Accept, resp.StatusCode) {
			keepAnswer(ctx, resp)
			return httpOutput{}, &assay.Error{Kind: assay.StatusKind(resp.StatusCode), Status: resp.StatusCode,
				RetryAfter: wire.RetryAfter(resp.Header),
				Err:        fmt.Errorf("%s %s: status %d", req.Method, req.URL.Host, resp.StatusCode)}
		}
		body, err := io.ReadAll(io.LimitReader(resp.Body, int64(o.MaxBytes)+1))
		if err != nil {
			return httpOutput{}, transportError(req, err)
		} else if len(body) > o.MaxBytes {
			return httpOutput{}, assay.Errorf(assay.KindInvalidResponse,
				"the response is over the limit of %d bytes", o.MaxBytes)
		}
		return readResponse(resp, body)
	})
	t.Description = "Sends an HTTP request with the node's Idempotency-Key, and outputs status, headers and body."
	t.checkInput = func(data json.RawMessage) error {
		var in httpInput
		err := json.Unmarshal(data, &in)
		if err == nil {
			_, err = in.request(context.Background())
		}
		return err
	}
	t.fixedPart = fixedRequest
	return t
}

// fixedRequest returns what no expression can mend of a request: its headers' names, and
// its address or how that begins.
func fixedRequest(data json.RawMessage) any {
	var in httpInput
	_ = json.Unmarshal(data, &in) // A member that is one expression stays empty.
	start, _, computed := strings.Cut(strings.ToLower(in.URL), "${")
	fits := func(scheme string) bool { return strings.HasPrefix(start, scheme) || strings.HasPrefix(scheme, start) }
	if !bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) || computed && (fits("http://") || fits("https://")) {
		in.URL = "https://host.example/"
	}
	for name := range in.Headers {
		in.Headers[name] = nil
	}
	return httpInput{URL: in.URL, Headers: in.Headers}
}

func (in httpInput) request(ctx context.Context) (*http.Request, error) {
	method, contentType := http.MethodGet, ""
	var body io.Reader
	if len(in.Body) > 0 && string(in.Body) != "null" {
		method, contentType, body = http.MethodPost, "application/json", strings.NewReader(template.Text(in.Body))
		if in.Body[0] == '"' {
			contentType = "text/plain; charset=utf-8"
		}
	}
	req, err := http.NewRequestWithContext(ctx, cmp.Or(in.Method, method), in.URL, body)
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return nil, invalidf("the url must be a whole http or https address")
	}
	query := url.Values{}
	for name, v := range in.Query {
		if string(v) != "null" {
			query.Set(name, template.Text(v))
		}
	}
	req.URL.RawQuery = strings.Trim(escapeTyped(req.URL.RawQuery)+"&"+query.Encode(), "&")
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	if c, ok := Current(ctx); ok {
		req.Header.Set("Idempotency-Key", (&url.URL{Path: c.Key}).EscapedPath())
	}
	for name, v := range in.Headers {
		if !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(template.Text(v)) {
			return nil, invalidf("the header %.80q has a name or value that HTTP forbids", name)
		}
		if string(v) != "null" {
			req.Header.Set(name, template.Text(v))
		}
	}
	return req, nil
}

// escapeTyped escapes the spaces and non-ASCII letters in a query, as a browser does. net/http
// would send them as they are, which is no valid request.
func escapeTyped(query string) string {
	var escaped []byte
	for _, b := range []byte(query) {
		if b == ' ' || b >= utf8.RuneSelf {
			escaped = fmt.Appendf(escaped, "%%%02X", b)
		} else {
			escaped = append(escaped, b)
		}
	}
	return string(escaped)
}

// maxAnswerBytes is how much of a refusal's body is kept.
const maxAnswerBytes = 64 << 10

// keepAnswer hands the body of a refusal to the node's turn, if it is text.
func keepAnswer(ctx context.Context, resp *http.Response) {
	c, _ := Current(ctx)
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 2*maxAnswerBytes))
	if len(bytes.TrimSpace(body)) == 0 {
		return
	}
	out, err := readResponse(resp, body)
	if err != nil || len(body) > maxAnswerBytes { // It is cut after masking, which might otherwise miss half a secret.
		text := c.t.maskText(string(body))
		out.Body, _ = template.Encode(strings.ToValidUTF8(text[:min(len(text), maxAnswerBytes)], ""))
	}
	if bytes.IndexByte(body, 0) < 0 {
		c.t.answer, _ = c.t.encode("the answer", out.Body)
	}
}

// transportError leaves out the URL, whose path and query may be personal or secret.
func transportError(req *http.Request, err error) error {
	if inner, ok := errors.AsType[*url.Error](err); ok {
		err = inner.Err
	}
	kind := assay.KindOf(err)
	if kind == assay.KindUnknown {
		kind = assay.KindServer
	}
	return assay.Errorf(kind, "%s %s: %w", req.Method, req.URL.Host, err)
}

func readResponse(resp *http.Response, body []byte) (out httpOutput, err error) {
	out = httpOutput{Status: resp.StatusCode, Headers: map[string]string{}}
	for name, values := range resp.Header {
		if name != "Set-Cookie" {
			out.Headers[strings.ToLower(name)] = strings.Join(values, ", ")
		}
	}
	contentType := resp.Header.Get("Content-Type")
	isJSON := strings.Contains(strings.ToLower(contentType), "json") && len(body) > 0
	if !utf8.Valid(body) {
		if body = htmlmd.Decode(body, contentType); bytes.IndexByte(body, 0) >= 0 {
			return out, assay.Errorf(assay.KindInvalidResponse, "the response is not text")
		}
	}
	if out.Body = bytes.TrimPrefix(body, []byte("\xef\xbb\xbf")); !isJSON || !json.Valid(out.Body) {
		if isJSON && strings.HasPrefix(contentType, "application/json") {
			return out, assay.Errorf(assay.KindInvalidResponse, "the response claims to be JSON, and is not")
		}
		out.Body, err = template.Encode(string(out.Body))
	}
	return out, err
}
