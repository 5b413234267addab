package chain

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
)

// judge tells the breaker of a failed attempt. began is whether it was a stream under way.
func (g *gate) judge(ctx context.Context, p *pass, e *assay.Error, l lapse, began bool) {
	if g.breaker == nil {
		return
	}
	cause, hurried := e, e.Kind == assay.KindTimeout && (l.expired && l.shared || ctx.Err() != nil)
	switch {
	case p.refused != 0 && !p.stalled, hurried && (began || !g.timed || l.allowed < g.needs()):
		p.permit.Release()
		return
	case e.Kind == assay.KindInvalidResponse && g.reasks && len(e.Causes) == 0:
		// An adapter does not read the answer, so what it rejects is the envelope.
		e = &assay.Error{Kind: assay.KindServer}
	}
	g.haste.note(e, hurried, p.patience)
	if blames(e.Kind) && g.breaker.State() != breaker.Open {
		// It is a copy that wraps nothing: the errors of one call are not those of the next.
		g.blame.Store(&assay.Error{Kind: cause.Kind, Status: cause.Status, Err: errors.New(causeOf(cause).Error())})
	}
	p.permit.Done(e)
}

// blames reports whether a failure of this kind may open a breaker.
func blames(kind assay.Kind) bool {
	return kind.Transient() || kind == assay.KindUnknown || lasting(kind)
}

// lasting reports whether a failure of this kind opens a breaker at once.
func lasting(kind assay.Kind) bool {
	return kind == assay.KindQuota || kind == assay.KindAuth || kind == assay.KindModelGone
}

// shutOut returns the failure of a call that the breaker keeps away.
func (g *gate) shutOut(wait time.Duration) *assay.Error {
	e := &assay.Error{Kind: assay.KindUnavailable, Stage: g.name, Err: breaker.ErrOpen, RetryAfter: wait}
	if cause := g.blame.Load(); cause != nil {
		e.Err = fmt.Errorf("%w, after: %w", breaker.ErrOpen, cause)
	}
	return e
}

// needs returns how long an attempt must be allowed for its timeout to mean anything. Until
// the tier has answered, that is a guess, and a bolder one if there is another model to go to.
func (g *gate) needs() time.Duration {
	switch usual := g.usualLatency(); {
	case usual > 0:
		return usual
	case g.relieved(time.Now()):
		return 50 * time.Millisecond
	}
	return time.Second
}

// passed tells the breaker of an answer.
func (g *gate) passed(p *pass) {
	if p.permit.Done(nil); p.trial {
		g.breaker.Reset()
	}
	if g.haste.noted.Load() && g.breaker.State() == breaker.Closed {
		g.haste.forget()
	}
}

// haste keeps callers in a hurry from shutting out the others. A call that ran into its
// caller's deadline shows only that the tier does not answer that soon. If a breaker needed such
// calls to open, callers with more time still get through, and the first answer closes it.
type haste struct {
	enough int // failures that open the breaker
	noted  atomic.Bool

	mu sync.Mutex
	// Since the last answer, patience is the most time that a timed-out caller had allowed, and
	// failures counts what went wrong otherwise.
	patience time.Duration
	failures int
}

func (h *haste) note(e *assay.Error, hurried bool, patience time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.noted.Store(true)
	switch {
	case hurried:
		h.patience = max(h.patience, patience)
	case lasting(e.Kind):
		h.failures = h.enough
	case blames(e.Kind):
		h.failures++
	}
}

// spares reports whether an open breaker does not hold for a caller with this patience.
func (h *haste) spares(patience time.Duration) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.patience > 0 && h.failures < h.enough && patience-h.patience > h.patience/10
}

func (h *haste) forget() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.noted.Store(false)
	h.patience, h.failures = 0, 0
}
