package assaytest

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"math"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// call is one request to a [Server], and what has gone out in answer.
type call struct {
	w      http.ResponseWriter
	r      *http.Request
	format *format
	model  string
	body   wireRequest
	req    *assay.Request

	events events // nil unless the call is a stream
	begun  bool
	said   strings.Builder
	pieces int
	later  Fault // waits for its piece
	struck bool  // its piece has come
}

// newCall returns nil if no format has such a route.
func newCall(w http.ResponseWriter, r *http.Request) *call {
	for _, f := range formats {
		if match := f.path.FindStringSubmatch(r.URL.EscapedPath()); match != nil && r.Method == http.MethodPost {
			model, _ := url.PathUnescape(strings.Join(match[1:], ""))
			return &call{w: w, r: r, format: f, model: model}
		}
	}
	return nil
}

func (c *call) decode(body []byte) (err error) {
	if err := json.Unmarshal(body, &c.body); err != nil {
		return err
	}
	stream, ok := c.format.streams(c.r, &c.body)
	if !ok {
		return errors.New("the request does not suit the route")
	}
	c.model = cmp.Or(c.model, c.body.Model, "assaytest")
	if c.req, err = c.body.decode(); err == nil && stream {
		c.events = c.format.events(c)
	}
	return err
}

// run answers through p, as far as the fault lets it.
func (c *call) run(p assay.Provider, fault Fault) {
	switch fault.Kind {
	case FaultCut, FaultClosed:
		if fault.Piece <= 0 {
			fault.Piece = 2
		}
	case FaultProse:
		p, fault = Reply("Thank you for the text. I have read it with interest and am glad to help further."), Fault{}
	case FaultTemperature:
		if c.req.Temperature == nil {
			fault = Fault{}
		}
	}
	if c.events != nil && fault.Kind != "" && fault.Piece > 0 {
		c.later, fault = fault, Fault{}
	}
	if fault = c.delay(fault); fault.Kind == "" {
		fault = c.answer(p)
	}
	if fault.Kind != "" {
		c.inject(fault)
	}
}

// delay carries out FaultSlow, and returns the fault that remains.
func (c *call) delay(fault Fault) Fault {
	if fault.Kind != FaultSlow {
		return fault
	}
	select {
	case <-time.After(fault.Wait):
		return Fault{}
	case <-c.r.Context().Done():
		return Fault{Kind: FaultDown}
	}
}

// answer sends p's reply, or returns the fault that keeps it from ending.
func (c *call) answer(p assay.Provider) Fault {
	ask := assay.Stage[*assay.Request, *assay.Response](p.Generate)
	if c.events != nil {
		ask = func(ctx context.Context, req *assay.Request) (*assay.Response, error) { return c.relay(ctx, p, req) }
	}
	resp, err := ask.Run(c.r.Context(), c.req) // Run turns a panic into an error.
	switch {
	case c.r.Context().Err() != nil:
		return Fault{Kind: FaultDown}
	case c.struck:
		return c.later
	case assay.KindOf(err) == assay.KindInvalidResponse:
		return Fault{Kind: FaultGarbled}
	case err != nil:
		e := assay.Wrap(err)
		return Fault{Kind: cmp.Or(FaultKind(e.Kind), FaultServer), Wait: e.RetryAfter}
	case resp == nil:
		return Fault{Kind: FaultServer}
	case len(resp.ToolCalls) > 0:
		c.reply(*resp, c.format.tools)
	default:
		c.reply(*resp, c.format.stop)
	}
	return Fault{}
}

func (c *call) inject(fault Fault) {
	switch kind := fault.Kind; {
	case kind == FaultHang:
		<-c.r.Context().Done()
		c.hangUp()
	case kind == FaultDown, kind == FaultCut && c.begun:
		c.hangUp()
	case kind == FaultClosed && c.begun:
	case kind == FaultCut, kind == FaultClosed: // net/http closes a connection whose body falls short.
		c.w.Header().Set("Content-Type", "application/json")
		c.w.Header().Set("Content-Length", "512")
		_, _ = io.WriteString(c.w, `{"model":"assaytest","id":"`)
	case kind == FaultGarbled && c.begun: // A client that skips the event has lost text, and sees a regular end.
		c.write(event{data: signInPage})
		c.reply(assay.Response{Text: c.said.String()}, c.format.stop)
	case kind == FaultGarbled:
		_, _ = io.WriteString(c.w, signInPage)
	case kind == FaultTruncated && c.begun:
		c.reply(assay.Response{Text: c.said.String()}, c.format.truncated)
	case kind == FaultTruncated:
		const half = `{"name":"Institut für`
		if c.events != nil {
			c.say(half)
		}
		c.reply(assay.Response{Text: half}, c.format.truncated)
	case kind == FaultRefused && c.format.refused != "":
		c.reply(assay.Response{Text: c.said.String()}, c.format.refused)
	default:
		c.reject(fault)
	}
}

const signInPage = "<html><body>Sign in to use this network.</body></html>"

func (c *call) hangUp() {
	conn, _, err := http.NewResponseController(c.w).Hijack()
	if err != nil {
		return
	}
	if tcp, ok := conn.(*net.TCPConn); ok && !c.begun { // A reset could overtake a stream's pieces.
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// reply sends resp, or the end of its stream, with the vendor's finish reason.
func (c *call) reply(resp assay.Response, reason string) {
	if resp.Usage.Tokens() == 0 {
		resp.Usage = estimate(c.req, &resp)
	}
	if c.events != nil {
		c.begin()
		c.write(c.events.end(&resp, reason)...)
		return
	}
	c.send(http.StatusOK, c.format.reply(c, &resp, reason))
}

func (c *call) reject(fault Fault) {
	p, header := c.format.problem(fault.Kind), c.w.Header()
	if c.begun {
		c.write(c.events.failure(p, c.format.envelope(p, fault.Wait)))
		return
	}
	if fault.Wait > 0 {
		header.Set("Retry-After", strconv.Itoa(int(math.Ceil(fault.Wait.Seconds()))))
		header.Set("Retry-After-Ms", strconv.FormatFloat(float64(fault.Wait)/float64(time.Millisecond), 'f', -1, 64))
	}
	if c.format.codeHeader != "" {
		header.Set(c.format.codeHeader, p.code)
	}
	c.send(p.status, c.format.envelope(p, fault.Wait))
}

func (c *call) send(status int, body object) {
	c.w.Header().Set("Content-Type", "application/json")
	c.w.WriteHeader(status)
	_ = json.NewEncoder(c.w).Encode(body) // The client may have left.
}
