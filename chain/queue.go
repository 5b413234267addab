package chain

import (
	"context"
	"errors"
	"time"

	"github.com/assay/assay"
)

// errCooling is why a tier takes no calls for as long as its server has asked.
var errCooling = errors.New("the server has asked callers to wait")

// awaitPace waits, until limit, for the pace that the server allows, and gives p its ticket.
func (g *gate) awaitPace(ctx context.Context, limit time.Time, p *pass) (e *assay.Error) {
	pc := g.pacer
	pc.mu.Lock()
	due, ramp := pc.due(p.at, g.ramps)
	if pc.waiting == 0 && !due.After(p.at) {
		p.ticket = pc.send(p.at, false)
		pc.mu.Unlock()
		return nil
	}
	paced, stalled, flushed := pc.base > 0, pc.stalled, pc.flushed
	if pc.measured && p.n == 1 && !ramp {
		due = due.Add(time.Duration(float64(pc.waiting) / pc.rate(pc.waiting) * float64(time.Second)))
	}
	pc.waiting++
	pc.mu.Unlock()
	defer func() {
		pc.mu.Lock()
		defer pc.mu.Unlock()
		if pc.waiting--; p.ticket.n == 0 && pc.base == 0 && ctx.Err() == nil {
			p.ticket, e = pc.send(time.Now(), true), nil // The ramp is a precaution, and fails nobody.
		}
		p.at = time.Now()
	}()

	if left := p.end.Sub(p.at); !p.end.IsZero() {
		// A call that starts at the very end of its time is only paid for.
		keep := min(max(g.usualLatency()*3/2, left/10), left*9/10)
		if !paced {
			keep = left * 9 / 10
		}
		if last := p.end.Add(-keep); last.Before(limit) {
			limit = last
		}
	}
	if stalled || paced && due.After(limit) && g.relieved(p.at) {
		return g.tooFast(due.Sub(p.at))
	}
	expired := time.After(time.Until(limit))
	wait := func(enter chan<- struct{}, alarm <-chan time.Time) *assay.Error {
		select {
		case enter <- struct{}{}:
		case <-alarm:
		case <-flushed:
			return &assay.Error{Kind: assay.KindUnavailable, Stage: g.name, Err: errCooling}
		case <-expired:
			return g.tooFast(0)
		case <-ctx.Done():
			return g.cause(ctx.Err())
		}
		return nil
	}
	if p.n == 1 {
		if e := wait(pc.line, nil); e != nil {
			return e
		}
		defer func() { <-pc.line }()
	}
	if e := wait(pc.head, nil); e != nil {
		return e
	}
	defer func() { <-pc.head }()
	for {
		pc.mu.Lock()
		now := time.Now()
		if due, _ = pc.due(now, g.ramps); !due.After(now) {
			p.ticket = pc.send(now, true)
			pc.mu.Unlock()
			return nil
		}
		pc.mu.Unlock()
		if e := wait(nil, time.After(due.Sub(now))); e != nil {
			return e
		}
	}
}

func (g *gate) tooFast(wait time.Duration) *assay.Error {
	return g.refuse(assay.KindRateLimit, max(wait, time.Second), "the server does not allow more calls now")
}

// heed tells the pacer how an attempt has ended, and notes in p what a refusal means.
func (g *gate) heed(ctx context.Context, p *pass, answered bool, e *assay.Error) {
	t := p.ticket
	if p.ticket = (ticket{}); t.n == 0 {
		return
	}
	if !refusal(e) {
		g.pacer.finish(t, answered)
		return
	}
	// A crowd waits for as long as one caller's retries would take.
	var patience time.Duration
	even := g.retry
	even.Jitter = -1
	for n := 1; n < g.retry.Attempts && patience < g.retry.MaxElapsed; n++ {
		patience += max(even.Backoff(n), min(e.RetryAfter, g.retry.MaxDelay))
	}
	now := time.Now()
	// A long wait is a cool-down, which an operator can end.
	asked := min(e.RetryAfter, g.longWait)
	stalled, serving := g.pacer.refuse(t, now, asked, max(patience, 2*time.Second))
	p.refused, p.stalled, p.serving = t.n, stalled, serving
	if at := g.pacedAt.Swap(&now); at == nil || now.Sub(*at) > forgetAfter {
		assay.Emit(ctx, g.event(assay.EventState, "pacing calls, as the server has refused one", nil))
	}
}
