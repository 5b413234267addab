package chain_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/retry"
)

const forever = 1000 * time.Hour

// vendor answers with its text or error after its delay.
type vendor struct {
	text  string
	err   error
	delay time.Duration
	usage assay.Usage
	info  assay.ProviderInfo

	calls, running, peak atomic.Int64
}

func (v *vendor) Info() assay.ProviderInfo { return v.info }

func (v *vendor) Generate(ctx context.Context, _ *assay.Request) (*assay.Response, error) {
	v.calls.Add(1)
	for n, peak := v.running.Add(1), v.peak.Load(); n > peak && !v.peak.CompareAndSwap(peak, n); {
		peak = v.peak.Load()
	}
	defer v.running.Add(-1)
	select {
	case <-time.After(v.delay):
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if v.err != nil {
		return nil, v.err
	}
	return &assay.Response{Text: v.text, Usage: v.usage}, nil
}

func (v *vendor) count() int { return int(v.calls.Load()) }

func failing(kind assay.Kind) *vendor { return &vendor{err: assay.Errorf(kind, "no")} }

var noRetry = chain.Policy{Retry: &retry.Policy{Attempts: 1}}

// models chains providers under the names a, b and c, with the policy for a.
func models(t *testing.T, opts *chain.Options, policy chain.Policy, providers ...assay.Provider) *chain.ProviderChain {
	t.Helper()
	list := make([]chain.Model, len(providers))
	for i, p := range providers {
		list[i] = chain.Model{Name: string(rune('a' + i)), Provider: p}
	}
	list[0].Policy = policy
	c, err := chain.Providers(list, opts)
	require.NoError(t, err)
	return c
}

func newChain[In, Out any](t testing.TB, opts *chain.Options, tiers ...chain.Tier[In, Out]) *chain.Chain[In, Out] {
	t.Helper()
	c, err := chain.New(tiers, opts)
	require.NoError(t, err)
	return c
}

func request(text string) *assay.Request {
	return &assay.Request{Messages: []assay.Message{{Text: text}}}
}

// who returns the tier that answers a request, or the kind of the error.
func who(ctx context.Context, p assay.Provider) string {
	resp, err := p.Generate(ctx, request("hi"))
	if err != nil {
		return string(assay.KindOf(err))
	}
	return resp.Origin.Tier
}

// together makes n calls at once and counts what they return.
func together(n int, call func() string) map[string]int {
	var (
		mu      sync.Mutex
		callers sync.WaitGroup
	)
	counts := map[string]int{}
	for range n {
		callers.Go(func() {
			result := call()
			mu.Lock()
			defer mu.Unlock()
			counts[result]++
		})
	}
	callers.Wait()
	return counts
}

func within(t *testing.T, d time.Duration) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), d)
	t.Cleanup(cancel)
	return ctx
}

func asError(t *testing.T, err error) *assay.Error {
	t.Helper()
	e, ok := errors.AsType[*assay.Error](err)
	require.True(t, ok, "%v", err)
	return e
}

// bubble runs a subtest on fake time.
func bubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

type recorder struct {
	mu     sync.Mutex
	events []assay.Event
}

func (r *recorder) Observe(_ context.Context, e assay.Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, e)
}

func (r *recorder) messages(typ assay.EventType) (all []string) {
	for _, e := range r.events {
		if e.Type == typ {
			all = append(all, e.Message)
		}
	}
	return all
}
