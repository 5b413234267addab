// Package streamtest checks an adapter's streams against a real model server.
package streamtest

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
)

// Run streams a reply from the model of spec through a proxy: whole, cut in the middle, and left early.
func Run(t *testing.T, spec string) {
	_, base, _ := strings.Cut(spec, "@")
	server, err := url.Parse(base)
	require.NoError(t, err)
	p := &proxy{}
	relay := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: server.Scheme, Host: server.Host})
	relay.ModifyResponse, relay.ErrorLog = p.watch, log.New(io.Discard, "", 0)
	front := httptest.NewServer(relay)
	defer front.Close()
	model, err := open.Provider(strings.Replace(spec, server.Host, front.Listener.Addr().String(), 1), nil)
	require.NoError(t, err)

	const sentence = `{"town":"Köln is on the Rhine."}`
	req := &assay.Request{
		Messages: []assay.Message{{Text: "Where is Cologne?"}}, Temperature: new(0.0), MaxTokens: 100,
		Schema: []byte(`{"properties":{"town":{"const":` + sentence[len(`{"town":`):] + `},"required":["town"]}`),
	}
	stream := func() (pieces []string, resp *assay.Response, _ error) {
		for piece, err := range assay.Stream(context.Background(), model, req) {
			if resp = piece.Response; err != nil || resp != nil {
				return pieces, resp, err
			}
			pieces = append(pieces, piece.Text)
		}
		return pieces, nil, nil
	}

	pieces, resp, err := stream()
	require.NoError(t, err)
	t.Logf("%d pieces, %+v", len(pieces), resp)
	assert.Greater(t, len(pieces), 5)
	assert.Equal(t, resp.Text, strings.Join(pieces, ""))
	assert.JSONEq(t, sentence, resp.Text)
	assert.Greater(t, resp.Usage.InputTokens, 20)
	assert.GreaterOrEqual(t, resp.Usage.OutputTokens, len(pieces))

	half := p.relayed.Load() / 2
	for _, end := range []error{io.EOF, io.ErrUnexpectedEOF} { // The proxy closes cleanly, or aborts.
		p.cut.Store(&cut{half, end})
		pieces, _, err = stream()
		require.Equal(t, assay.KindServer, assay.KindOf(err), err)
		assert.NotEmpty(t, pieces)
		assert.Equal(t, assay.Usage{Calls: 1, Uncounted: 1}, assay.Wrap(err).Usage)
	}

	p.cut.Store(nil)
	for _, err := range assay.Stream(context.Background(), model, req) {
		require.NoError(t, err)
		break
	}
	front.Close() // It waits for the requests in flight.
	assert.Less(t, p.relayed.Load(), 2*half, "the model has stopped")
}

// proxy counts the bytes of the latest reply, and may end it early.
type proxy struct {
	relayed atomic.Int64
	cut     atomic.Pointer[cut]
}

type cut struct {
	after int64
	with  error
}

func (p *proxy) watch(reply *http.Response) error {
	p.relayed.Store(0)
	reply.Body = &body{reply.Body, p, p.cut.Load()}
	return nil
}

type body struct {
	io.ReadCloser
	proxy *proxy
	cut   *cut
}

func (b *body) Read(buf []byte) (int, error) {
	if b.cut != nil {
		left := b.cut.after - b.proxy.relayed.Load()
		if left <= 0 {
			return 0, b.cut.with
		}
		buf = buf[:min(int64(len(buf)), left)]
	}
	n, err := b.ReadCloser.Read(buf)
	b.proxy.relayed.Add(int64(n))
	return n, err
}
