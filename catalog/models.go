package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// slots caps the model calls at a time.
type slots chan struct{}

// metered takes a slot for a call, and reports to the context's meter.
func (s slots) metered(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
	m, ok := ctx.Value(meterKey{}).(*meter)
	if !ok {
		m = &meter{}
	}
	if m.off {
		return nil, assay.Errorf(assay.KindUnavailable, "no model is asked while a person edits")
	}
	select {
	case s <- struct{}{}:
		defer func() { <-s }()
	case <-ctx.Done():
		return nil, assay.Wrap(ctx.Err())
	}
	resp, err := next.Generate(ctx, req)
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

// patient makes a call unavailable, and not failed, if it leaves every tier shut.
// Otherwise the probes of an outage would fail one source after another.
func (m *models) patient(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
	resp, err := next.Generate(ctx, req)
	if err == nil && !resp.Origin.Degraded {
		m.lastGood.Store(time.Now().UnixNano())
	}
	if err == nil || ctx.Err() != nil {
		return resp, err
	}
	e, tiers := assay.Wrap(err), m.chain.Health().Tiers
	var causes []string
	for _, alert := range shutTiers(tiers) {
		causes = append(causes, alert.Message)
	}
	if asksToWait(e) && e.Kind != assay.KindBudget && len(causes) > 0 { // "The breaker is open" helps nobody.
		e.Err = errors.New(strings.Join(causes, "; "))
		return nil, e
	}
	if asksToWait(e) || slices.ContainsFunc(tiers, ready) {
		return nil, err
	}
	why := errors.New(cmp.Or(strings.Join(causes, "; "), err.Error()))
	wait := &assay.Error{Kind: assay.KindUnavailable, Err: why, Usage: e.Usage}
	for _, t := range tiers {
		if t.RetryAfter > 0 && (wait.RetryAfter == 0 || t.RetryAfter < wait.RetryAfter) {
			wait.RetryAfter = t.RetryAfter
		}
	}
	return nil, wait
}

// shutTiers returns an alert for each tier whose breaker is open, with the cause and what to do.
func shutTiers(tiers []chain.TierHealth) (alerts []chain.Alert) {
	for _, t := range tiers {
		if t.State != chain.StateOpen || t.LastError == "" {
			continue
		}
		message := fmt.Sprintf("the model %s keeps failing (%s), and is tried again shortly", t.Name, t.LastError)
		switch t.LastError {
		case assay.KindAuth:
			message = fmt.Sprintf("the key of the model %s was refused: correct it, and try again", t.Name)
		case assay.KindQuota:
			message = fmt.Sprintf("the quota of the model %s is used up: raise it, and try again", t.Name)
		case assay.KindModelGone:
			message = fmt.Sprintf("the vendor does not serve the model %s: name another, and try again", t.Name)
		default:
		}
		if t.Reason != "" {
			message += "; " + t.Reason
		}
		alerts = append(alerts, chain.Alert{Name: "shut/" + t.Name, Tier: t.Name, Message: message})
	}
	return alerts
}

// RetryModels ends the wait for a model, as after its key was corrected: it closes this
// process's open breakers, and the sources that wait are due at once.
func (c *Catalog) RetryModels(ctx context.Context, by string) error {
	if err := c.Log(ctx, Change{By: by, Action: "model.retry", Subject: "models"}); err != nil {
		return err
	}
	if c.models != nil {
		for _, t := range c.models.chain.Health().Tiers {
			if t.State != chain.StateOpen {
				continue
			}
			if err := c.models.chain.Enable(t.Name); err != nil {
				return err
			}
		}
	}
	_, err := c.jobs.Wake(ctx)
	return err
}

// ready reports whether a tier would be asked now.
func ready(t chain.TierHealth) bool {
	dueForProbe := t.State == chain.StateOpen && t.RetryAfter <= 0
	return t.State == chain.StateUp || t.State == chain.StateHalfOpen || dueForProbe
}

// models is the catalog's chain.
type models struct {
	provider assay.Provider
	chain    *chain.ProviderChain
	// lastGood is the time of the latest answer that was not degraded, in Unix nanoseconds.
	lastGood atomic.Int64
}

func newModels(tiers *chain.ProviderChain, s slots) *models {
	m := &models{chain: tiers}
	m.provider = assay.WrapProvider(assay.WrapProvider(tiers, m.patient), s.metered)
	return m
}

// takesCalls reports whether a tier that is not degraded would be asked now.
func (m *models) takesCalls() bool {
	good := func(t chain.TierHealth) bool { return !t.Degraded && ready(t) }
	return m != nil && slices.ContainsFunc(m.chain.Health().Tiers, good)
}
