package browser

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"sync/atomic"
	"time"

	"golang.org/x/net/netutil"

	"github.com/assay/assay/internal/web/netguard"
)

// maxConnections is how many connections a page may have open.
const maxConnections = 256

type dialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// proxy is an HTTP proxy on loopback that connects only through its dial function.
type proxy struct {
	address string
	dial    dialFunc
	// ctx ends with the proxy, and with it every connection.
	ctx   context.Context
	close func()
	// spare is how many bytes may still be received.
	spare atomic.Int64
	// refused is true once the guard has refused an address.
	refused atomic.Bool
}

func startProxy(dial dialFunc, maxBytes int64) (*proxy, error) {
	ctx, cancel := context.WithCancel(context.Background())
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		cancel()
		return nil, err
	}
	p := &proxy{address: listener.Addr().String(), dial: dial, ctx: ctx}
	p.spare.Store(maxBytes)
	silent := slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	forward := &httputil.ReverseProxy{
		// The request names its target already.
		Rewrite:      func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:    &http.Transport{DialContext: p.connect, DisableCompression: true},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, _ error) { hangUp(w) },
		ErrorLog:     silent,
	}
	server := &http.Server{ReadHeaderTimeout: time.Minute, ErrorLog: silent}
	server.Handler = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodConnect {
			p.tunnel(w, r)
		} else {
			forward.ServeHTTP(w, r)
		}
	})
	go func() { _ = server.Serve(netutil.LimitListener(listener, maxConnections)) }() // Close ends it.
	p.close = func() { cancel(); _ = server.Close() }
	return p, nil
}

// hangUp fails a request as a network does, so that no page takes an error for its data.
func hangUp(w http.ResponseWriter) {
	if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
		_ = conn.Close()
	}
}

// connect dials for as long as the proxy lives.
func (p *proxy) connect(_ context.Context, network, address string) (net.Conn, error) {
	conn, err := p.dial(p.ctx, network, address)
	if errors.Is(err, netguard.ErrRefused) {
		p.refused.Store(true)
	}
	if err != nil {
		return nil, err
	}
	release := context.AfterFunc(p.ctx, func() { _ = conn.Close() })
	return &meteredConn{Conn: conn, spare: &p.spare, release: release}, nil
}

// tunnel serves HTTPS and sockets.
func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	server, err := p.connect(r.Context(), "tcp", r.Host)
	if err != nil {
		hangUp(w)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	// An error in either direction ends the tunnel, which is all that Chromium needs to know.
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, buffered)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}

// meteredConn breaks off once the proxy has received its bytes.
type meteredConn struct {
	net.Conn
	spare   *atomic.Int64
	release func() bool
}

func (c *meteredConn) Read(buf []byte) (int, error) {
	n, err := c.Conn.Read(buf)
	if c.spare.Add(-int64(n)) < 0 {
		return 0, io.ErrUnexpectedEOF
	}
	return n, err
}

func (c *meteredConn) Close() error {
	c.release()
	return c.Conn.Close()
}
