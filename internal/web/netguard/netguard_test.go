package netguard

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func TestPublic(t *testing.T) {
	for _, s := range []string{
		"127.0.0.1", "127.8.8.8", "0.0.0.0", "0.1.2.3", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1",
		"100.64.0.1", "198.18.0.1", "224.0.0.1", "255.255.255.255", "::", "::1", "fe80::1%eth0", "fd00::1", "fec0::1",
		"ff02::1", "::ffff:10.0.0.1", "::10.0.0.1", "64:ff9b::a00:1", "64:ff9b:1::1", "2002:7f00:1::", "2001::1",
	} {
		assert.False(t, Public(netip.MustParseAddr(s)), s)
	}
	for _, s := range []string{"203.0.113.7", "172.32.0.1", "2001:db8::1", "::ffff:203.0.113.7", "64:ff9b::cb00:7107"} {
		assert.True(t, Public(netip.MustParseAddr(s)), s)
	}
	assert.False(t, Public(netip.Addr{}))
}

// fakeNetwork resolves names from a table and connects every address to server.
func fakeNetwork(server *httptest.Server, names map[string][]string, dialled *[]string) Guard {
	return Guard{
		Lookup: func(_ context.Context, host string) (addrs []netip.Addr, _ error) {
			for _, s := range names[host] {
				addrs = append(addrs, netip.MustParseAddr(s))
			}
			return addrs, nil
		},
		Dial: func(ctx context.Context, network, address string) (net.Conn, error) {
			*dialled = append(*dialled, address)
			return new(net.Dialer).DialContext(ctx, network, server.Listener.Addr().String())
		},
	}
}

func get(t *testing.T, g Guard, url string) error {
	client := g.Client()
	t.Cleanup(client.CloseIdleConnections)
	resp, err := client.Get(url)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func TestLoopbackIsRefusedUnlessAllowed(t *testing.T) {
	var hits atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { hits.Add(1) }))
	defer server.Close()

	err := get(t, Guard{}, server.URL)
	require.ErrorIs(t, err, ErrRefused)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	assert.Zero(t, hits.Load())

	require.NoError(t, get(t, Guard{AllowPrivate: true}, server.URL))
	require.NoError(t, get(t, Guard{Allow: []netip.Prefix{netip.MustParsePrefix("127.0.0.0/8")}}, server.URL))
}

func TestRedirectCannotReachPrivateAddress(t *testing.T) {
	server := httptest.NewServer(http.RedirectHandler("http://inside.example/", http.StatusFound))
	defer server.Close()
	var dialled []string
	g := fakeNetwork(server, map[string][]string{
		"site.example": {"10.0.0.1", "203.0.113.7"}, "inside.example": {"10.0.0.2"},
	}, &dialled)

	require.ErrorIs(t, get(t, g, "http://site.example/"), ErrRefused)
	assert.Equal(t, []string{"203.0.113.7:80"}, dialled, "only the checked address is dialled")
}

func TestNextAddressIsTried(t *testing.T) {
	var dialled []string
	g := fakeNetwork(nil, map[string][]string{"site.example": {"203.0.113.7", "203.0.113.8"}}, nil)
	down := errors.New("down")
	g.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
		dialled = append(dialled, address)
		return nil, down
	}
	require.ErrorIs(t, get(t, g, "http://site.example/"), down)
	assert.Len(t, dialled, 2)
}
