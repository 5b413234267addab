package assaytest

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/assay/assay"
)

const maxRequestBytes = 64 << 20

// FaultKind is a way for a [Server] to fail.
type FaultKind string

// The faults, each with what an adapter makes of it.
const (
	FaultSlow          FaultKind = "slow"           // answers after Fault.Wait
	FaultHang          FaultKind = "hang"           // never answers: timeout
	FaultRateLimit     FaultKind = "rate_limit"     // 429: rate_limit
	FaultOverloaded    FaultKind = "overloaded"     // 529 from Anthropic, else 503: overloaded
	FaultServer        FaultKind = "server"         // 500: server
	FaultTimeout       FaultKind = "timeout"        // 504: timeout
	FaultCut           FaultKind = "cut"            // closes the connection halfway through a reply: server
	FaultClosed        FaultKind = "closed"         // FaultCut, but a stream ends as if it were whole: server
	FaultDown          FaultKind = "down"           // resets the connection without a reply: server
	FaultProse         FaultKind = "prose"          // a well-formed reply whose text is not JSON: no error
	FaultGarbled       FaultKind = "garbled"        // 200 with a proxy's HTML page: invalid_response
	FaultTruncated     FaultKind = "truncated"      // half a reply, stopped at the token cap: truncated
	FaultRefused       FaultKind = "refused"        // the content filter stops the reply: refused
	FaultQuota         FaultKind = "quota"          // the vendor's way to say out of money: quota
	FaultAuth          FaultKind = "auth"           // the key is not accepted: auth
	FaultModelGone     FaultKind = "model_gone"     // 404: model_gone
	FaultContextLength FaultKind = "context_length" // the input is too long: context_length
	FaultBadRequest    FaultKind = "bad_request"    // 400: bad_request
	FaultTemperature   FaultKind = "temperature"    // 400 for a request that has a temperature: no error
)

// Fault says how a [Server] fails. The zero value is no fault.
type Fault struct {
	Kind FaultKind
	// Wait is the wait that a failed status asks for, or the delay of [FaultSlow].
	Wait time.Duration
	// Calls is the number of calls after which the server is healthy again. Zero
	// means that the fault stays.
	Calls int
	// Piece, if positive, lets a stream begin with status 200, and puts the fault in
	// the place of this piece of text, counted from 1. If there are fewer, it takes
	// the place of the stream's end. There a failed status becomes the vendor's error
	// event, and [FaultHang] a stall. Zero means before the status, but 2 for
	// [FaultCut] and [FaultClosed]. A call that is no stream ignores it.
	Piece int
}

// Server is a model server on a loopback port. It speaks the wire formats of
// OpenAI (Chat and Responses), Anthropic, Gemini and Ollama, also as Bedrock and
// Vertex serve them, and tells them apart by the path. It keeps nothing per call,
// and is safe for concurrent use.
type Server struct {
	// URL is the base URL for any adapter, or for a vendor's own SDK.
	URL string

	answer assay.Provider
	http   *httptest.Server
	stop   context.CancelFunc

	mu    sync.Mutex
	fault Fault
	calls int
}

// NewServer starts a server that gets its answers from p, or answers "{}" if p
// is nil. An error from p goes out as the fault of the same name, with its
// RetryAfter, or else as [FaultServer]. Call [Server.Close] when done.
//
// A stream passes on each piece as p emits it, or goes word by word if p is no
// [assay.Streamer]. An error after the first piece becomes an error event.
//
// p sees each request as far as the wire format keeps it: messages of one role
// may be joined, and the schema may be in the vendor's dialect. A schema that
// the adapter put in the prompt is moved back to the request's Schema.
//
// Like [httptest.NewServer], it panics if no loopback port is free.
func NewServer(p assay.Provider) *Server {
	if p == nil {
		p = Reply("{}")
	}
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{answer: p, stop: stop}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Start()
	s.URL = s.http.URL
	return s
}

// Close ends the calls in flight and waits for them. From then on the port
// refuses connections.
func (s *Server) Close() {
	s.stop()
	s.http.CloseClientConnections()
	s.http.Close()
}

// SetFault applies f to the calls that arrive from now on.
func (s *Server) SetFault(f Fault) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = f
}

// Calls returns the number of requests so far, failed ones included.
func (s *Server) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls
}

// admit counts a call and returns its fault.
func (s *Server) admit() Fault {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls++
	fault := s.fault
	if fault.Calls == 1 {
		s.fault = Fault{}
	} else if fault.Calls > 1 {
		s.fault.Calls--
	}
	return fault
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	c := newCall(w, r)
	if c == nil {
		http.NotFound(w, r)
		return
	}
	// net/http notices that a client has left only once the body is read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	fault := s.admit()
	if err == nil {
		err = c.decode(body)
	}
	if err != nil {
		c.reject(Fault{Kind: FaultBadRequest})
		return
	}
	c.run(s.answer, fault)
}
