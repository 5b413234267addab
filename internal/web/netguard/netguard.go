// Package netguard keeps requests to addresses that came from outside away from
// the host's own network. It checks when it dials, and dials the very address
// that it checked, so neither a redirect nor a changing DNS answer gets round it.
package netguard

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"slices"
	"time"

	"github.com/assay/assay"
)

// ErrRefused is the cause of every refusal. Its kind is [assay.KindInvalidInput].
var ErrRefused = errors.New("private, loopback and link-local addresses are refused")

const (
	dialTimeout = 10 * time.Second
	// attemptTimeout is how long an address gets while others are left to try.
	attemptTimeout = 3 * time.Second
)

// Guard dials public addresses only. Its zero value is ready for use.
type Guard struct {
	// AllowPrivate switches the check off.
	AllowPrivate bool
	// Allow lists networks that may be reached although they are not public.
	Allow []netip.Prefix
	// Lookup resolves a host name. Nil means the system's resolver.
	Lookup func(ctx context.Context, host string) ([]netip.Addr, error)
	// Dial connects to a checked IP address and port. Nil means a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// Client returns a client that dials through g. It has no timeout of its own.
func (g Guard) Client() *http.Client { return &http.Client{Transport: g.Transport()} }

// Transport returns a transport that dials through g. It uses no proxy, since a
// proxy would connect to addresses that g never sees.
func (g Guard) Transport() *http.Transport {
	return &http.Transport{
		DialContext:            g.DialContext,
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           100,
		IdleConnTimeout:        30 * time.Second,
		TLSHandshakeTimeout:    dialTimeout,
		MaxResponseHeaderBytes: 1 << 20,
	}
}

// DialContext resolves address and connects to the first of its permitted IP
// addresses that answers. With none permitted, it fails with [ErrRefused].
func (g Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	dial := g.Dial
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	if g.AllowPrivate && g.Lookup == nil {
		return dial(ctx, network, address)
	}
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	err = assay.Errorf(assay.KindInvalidInput, "%s is not a public address: %w", host, ErrRefused)
	for i, addr := range addrs {
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if i < len(addrs)-1 {
			attempt, cancel = context.WithTimeout(ctx, attemptTimeout)
		}
		var conn net.Conn
		conn, err = dial(attempt, network, net.JoinHostPort(addr.Unmap().String(), port))
		cancel()
		if err == nil {
			return conn, nil
		}
	}
	return nil, err
}

// resolve returns the addresses of host that may be dialled.
func (g Guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	addr, err := netip.ParseAddr(host)
	addrs := []netip.Addr{addr}
	switch {
	case err == nil:
	case g.Lookup != nil:
		addrs, err = g.Lookup(ctx, host)
	default:
		addrs, err = net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return slices.DeleteFunc(slices.Clone(addrs), func(a netip.Addr) bool { return !g.permits(a) }), err
}

func (g Guard) permits(addr netip.Addr) bool {
	return g.AllowPrivate || Public(addr) || within(g.Allow, addr.Unmap().WithZone(""))
}

// The special-purpose networks that netip's predicates leave out.
var (
	reserved = []netip.Prefix{
		netip.MustParsePrefix("0.0.0.0/8"),        // this network
		netip.MustParsePrefix("100.64.0.0/10"),    // carrier-grade NAT
		netip.MustParsePrefix("168.63.129.16/32"), // Azure's platform endpoint
		netip.MustParsePrefix("192.0.0.0/24"),     // protocol assignments
		netip.MustParsePrefix("198.18.0.0/15"),    // benchmarking
		netip.MustParsePrefix("240.0.0.0/4"),      // reserved
		netip.MustParsePrefix("2001::/32"),        // Teredo
	}
	globalV6  = netip.MustParsePrefix("2000::/3")
	nat64     = netip.MustParsePrefix("64:ff9b::/96")
	sixToFour = netip.MustParsePrefix("2002::/16")
)

// Public reports whether addr lies outside all private, loopback, link-local,
// multicast and reserved networks. An IPv6 address that wraps an IPv4 address
// is judged by that.
func Public(addr netip.Addr) bool {
	addr = addr.Unmap().WithZone("")
	switch b := addr.As16(); {
	case nat64.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[12:]))
	case sixToFour.Contains(addr):
		addr = netip.AddrFrom4([4]byte(b[2:6]))
	case addr.Is6() && !globalV6.Contains(addr):
		return false
	}
	return addr.IsGlobalUnicast() && !addr.IsPrivate() && !within(reserved, addr)
}

func within(networks []netip.Prefix, addr netip.Addr) bool {
	return slices.ContainsFunc(networks, func(p netip.Prefix) bool { return p.Contains(addr) })
}
