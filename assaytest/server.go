package assaytest

import (
	"context"
	"encoding/json"
	"io"
	"math"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"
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
}

// Server is a model server on a loopback port. It speaks the wire formats of
// OpenAI, Anthropic, Gemini and Ollama, and tells them apart by the path. It
// keeps nothing per call, and is safe for concurrent use.
type Server struct {
	// URL is the base URL for any of the four adapters.
	URL string

	answer assay.Stage[*assay.Request, *assay.Response]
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
	s := &Server{answer: p.Generate, stop: stop}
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
	f := formatAt(r.URL.Path)
	if f == nil || r.Method != http.MethodPost {
		http.NotFound(w, r)
		return
	}
	// net/http notices that a client has left only once the body is read.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	fault := s.admit()
	var req *assay.Request
	if err == nil {
		req, err = decodeRequest(body)
	}
	if err != nil {
		reject(w, f, Fault{Kind: FaultBadRequest})
		return
	}
	if fault.Kind == FaultSlow {
		select {
		case <-time.After(fault.Wait):
		case <-r.Context().Done():
			hangUp(w)
			return
		}
	}
	if fault.Kind == "" || fault.Kind == FaultSlow || fault.Kind == FaultTemperature && req.Temperature == nil {
		resp, err := s.answer.Run(r.Context(), req)
		switch {
		case r.Context().Err() != nil:
			fault.Kind = FaultDown
		case err != nil:
			e := assay.Wrap(err)
			fault = Fault{Kind: FaultKind(e.Kind), Wait: e.RetryAfter}
			if e.Kind == assay.KindInvalidResponse {
				fault.Kind = FaultGarbled
			}
		case resp == nil:
			fault.Kind = FaultServer
		default:
			reply(w, f, req, *resp, "")
			return
		}
	}
	inject(w, r, f, req, fault)
}

func inject(w http.ResponseWriter, r *http.Request, f *format, req *assay.Request, fault Fault) {
	switch fault.Kind {
	case FaultHang:
		<-r.Context().Done()
		hangUp(w)
	case FaultDown:
		hangUp(w)
	case FaultCut: // net/http closes a connection whose body falls short.
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Content-Length", "512")
		_, _ = io.WriteString(w, `{"model":"assaytest","id":"`)
	case FaultGarbled:
		_, _ = io.WriteString(w, "<html><body>Sign in to use this network.</body></html>")
	case FaultProse:
		reply(w, f, req, assay.Response{Text: "Thank you for the text. I have read it with interest and am glad to help further."}, "")
	case FaultTruncated:
		reply(w, f, req, assay.Response{Text: `{"name":"Institut für`}, fault.Kind)
	case FaultRefused:
		reply(w, f, req, assay.Response{}, fault.Kind)
	default:
		reject(w, f, fault)
	}
}

func hangUp(w http.ResponseWriter) {
	conn, _, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	if tcp, ok := conn.(*net.TCPConn); ok {
		_ = tcp.SetLinger(0)
	}
	_ = conn.Close()
}

// reply sends resp, stopped by the given fault if there is one.
func reply(w http.ResponseWriter, f *format, req *assay.Request, resp assay.Response, stoppedBy FaultKind) {
	if resp.Usage.Tokens() == 0 {
		resp.Usage = estimate(req, &resp)
	}
	reason := f.stop
	switch {
	case stoppedBy == FaultTruncated:
		reason = f.truncated
	case stoppedBy == FaultRefused && f.refused == "":
		reject(w, f, Fault{Kind: FaultRefused})
		return
	case stoppedBy == FaultRefused:
		reason = f.refused
	case len(resp.ToolCalls) > 0:
		reason = f.tools
	}
	send(w, http.StatusOK, f.reply(&resp, reason))
}

func reject(w http.ResponseWriter, f *format, fault Fault) {
	if fault.Wait > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(int(math.Ceil(fault.Wait.Seconds()))))
		w.Header().Set("Retry-After-Ms", strconv.FormatFloat(float64(fault.Wait)/float64(time.Millisecond), 'f', -1, 64))
	}
	p := f.problem(fault.Kind)
	send(w, p.status, f.envelope(p))
}

func send(w http.ResponseWriter, status int, body object) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The client may have left.
}
