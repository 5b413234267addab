package catalog

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
)

// meter collects what the model calls under one context came to.
type meter struct {
	// off refuses every call, for work that a person is waiting for.
	off bool

	mu    sync.Mutex
	usage assay.Usage
	// wait is the latest error that asks the work to wait.
	wait error
}

type meterKey struct{}

func (m *meter) on(ctx context.Context) context.Context { return context.WithValue(ctx, meterKey{}, m) }

// metered is a provider that takes a slot for each call and reports to the
// context's meter.
type metered struct {
	provider assay.Provider
	slots    chan struct{}
}

func (p *metered) Info() assay.ProviderInfo { return assay.Describe(p.provider) }

func (p *metered) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	m, ok := ctx.Value(meterKey{}).(*meter)
	if !ok {
		m = &meter{}
	}
	if m.off {
		return nil, assay.Errorf(assay.KindUnavailable, "no model is asked while a person edits")
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-ctx.Done():
		return nil, assay.Wrap(ctx.Err())
	}
	resp, err := p.provider.Generate(ctx, req)
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case err != nil:
		e := assay.Wrap(err)
		if m.usage = m.usage.Add(e.Usage); asksToWait(e) {
			m.wait = err
		}
	case resp != nil:
		m.usage = m.usage.Add(resp.Usage)
	}
	return resp, err
}

// asksToWait reports whether every tier was behind an open breaker or out of budget.
func asksToWait(e *assay.Error) bool {
	if e == nil || (e.Kind != assay.KindUnavailable && e.Kind != assay.KindBudget) {
		return false
	}
	return !slices.ContainsFunc(e.Causes, func(cause *assay.Error) bool { return !asksToWait(cause) })
}

// patient is a chain whose call is unavailable, and not failed, if it leaves every
// tier shut. Otherwise the probes of an outage would fail one source after another.
type patient struct{ *chain.ProviderChain }

func (p patient) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	resp, err := p.ProviderChain.Generate(ctx, req)
	if err == nil || ctx.Err() != nil {
		return resp, err
	}
	e, tiers := assay.Wrap(err), p.Health().Tiers
	if asksToWait(e) || slices.ContainsFunc(tiers, ready) {
		return nil, err
	}
	wait := &assay.Error{Kind: assay.KindUnavailable, Err: errors.New(err.Error()), Usage: e.Usage}
	for _, t := range tiers {
		if t.RetryAfter > 0 && (wait.RetryAfter == 0 || t.RetryAfter < wait.RetryAfter) {
			wait.RetryAfter = t.RetryAfter
		}
	}
	return nil, wait
}

// ready reports whether a tier would be asked now.
func ready(t chain.TierHealth) bool {
	return t.State == chain.StateUp || t.State == chain.StateHalfOpen || (t.State == chain.StateOpen && t.RetryAfter <= 0)
}

// models is the catalog's chain.
type models struct {
	metered
	chain *chain.ProviderChain
	// lastGood is the time of the latest answer that was not degraded, in Unix nanoseconds.
	lastGood atomic.Int64
}

func (m *models) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	resp, err := m.metered.Generate(ctx, req)
	if err == nil && !resp.Origin.Degraded {
		m.lastGood.Store(time.Now().UnixNano())
	}
	return resp, err
}

// takesCalls reports whether a tier that is not degraded would be asked now.
func (m *models) takesCalls() bool {
	return m != nil && slices.ContainsFunc(m.chain.Health().Tiers, func(t chain.TierHealth) bool { return !t.Degraded && ready(t) })
}
