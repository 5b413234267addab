package breaker

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
)

// ErrOpen is the cause of the error for a call that was not let through.
var ErrOpen = errors.New("the circuit breaker is open")

// State says which calls a breaker lets through.
type State string

// The states.
const (
	Closed   State = "closed"    // all
	Open     State = "open"      // none
	HalfOpen State = "half_open" // a few probes
)

// Options configure a [Breaker].
type Options struct {
	// Failures is how many failures in a row open the breaker. Zero means 10. A
	// negative value leaves it to FailureRate.
	Failures int
	// FailureRate, above 0 and up to 1, also opens the breaker when that share
	// of the calls in Window has failed. Zero means that the rate is not watched.
	FailureRate float64
	// Window is how far back FailureRate looks, in steps of a tenth. Zero means
	// 1 minute.
	Window time.Duration
	// MinCalls is how many calls Window must hold for the rate to count. Zero
	// means 20.
	MinCalls int
	// Cooldown is how long the breaker stays open. Zero means 5 minutes. If the
	// failure that opened it asked for a longer wait, that holds. Rate limits open
	// it only for as long as they have lasted.
	Cooldown time.Duration
	// Probes is how many calls a half-open breaker lets through, all of which
	// must succeed. Zero means 3.
	Probes int
	// ProbeTimeout is how long a probe keeps its place before another call may
	// take it. Zero means 1 minute.
	ProbeTimeout time.Duration
	// OnChange, if set, is told each change of state, in order and one at a
	// time. It may use the breaker. The end of a cool-down is noticed by the
	// first use after it. A panic in OnChange is ignored.
	OnChange func(from, to State)
}

// Breaker is a circuit breaker. It is safe for concurrent use. Create it with [New].
type Breaker struct {
	opts    Options
	current atomic.Pointer[period]

	mu        sync.Mutex
	changes   [][2]State // not yet told to OnChange
	notifying bool
}

// period is one stay in a state. A result counts only in the period that let
// its call through, so a late one changes nothing.
type period struct {
	state  State
	forced bool
	until  time.Time // when an open period ends

	failures atomic.Int64 // in a row
	window   *window      // nil unless closed with a FailureRate

	// refusing is when the refusals began that have opened the breaker, or are being counted, and
	// round is when the next of them counts. Both are under Breaker.mu.
	refusing, round time.Time

	// The rest is for half-open periods, under Breaker.mu.
	probes    []probe
	lastProbe int
	passed    int
}

type probe struct {
	id    int
	until time.Time
}

// New returns a closed breaker. opts may be nil.
func New(opts *Options) (*Breaker, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case o.Window < 0 || o.MinCalls < 0 || o.Cooldown < 0 || o.Probes < 0 || o.ProbeTimeout < 0:
		return nil, assay.Errorf(assay.KindInvalidInput,
			"a breaker's times, probes and minimum of calls cannot be negative")
	case !(o.FailureRate >= 0 && o.FailureRate <= 1):
		return nil, assay.Errorf(assay.KindInvalidInput, "a breaker's failure rate must be between 0 and 1")
	}
	o.Failures = cmp.Or(o.Failures, 10)
	o.Window = cmp.Or(o.Window, time.Minute)
	o.MinCalls = cmp.Or(o.MinCalls, 20)
	o.Cooldown = cmp.Or(o.Cooldown, 5*time.Minute)
	o.Probes = cmp.Or(o.Probes, 3)
	o.ProbeTimeout = cmp.Or(o.ProbeTimeout, time.Minute)
	b := &Breaker{opts: o}
	b.current.Store(b.closed())
	return b, nil
}

// Do calls fn if the breaker allows it, records the outcome and returns fn's
// error as it is. A panic in fn becomes an error. While the breaker is closed,
// a call that succeeds takes no lock and allocates nothing.
func (b *Breaker) Do(ctx context.Context, fn func(context.Context) error) (err error) {
	if err := ctx.Err(); err != nil {
		return assay.Wrap(err)
	}
	permit, err := b.Allow()
	if err != nil {
		return err
	}
	returned := false
	defer func() {
		if returned && err == nil {
			permit.Done(nil)
			return
		}
		err = permit.failed(ctx, err, recover())
	}()
	err = fn(ctx)
	returned = true
	return err
}

// Call is [Breaker.Do] for a function with a result.
func Call[T any](ctx context.Context, b *Breaker, fn func(context.Context) (T, error)) (out T, err error) {
	err = b.Do(ctx, func(ctx context.Context) (err error) {
		out, err = fn(ctx)
		return err
	})
	return out, err
}

// Stage returns s behind b.
func Stage[In, Out any](b *Breaker, s assay.Stage[In, Out]) assay.Stage[In, Out] {
	return func(ctx context.Context, in In) (Out, error) {
		return Call(ctx, b, func(ctx context.Context) (Out, error) { return s(ctx, in) })
	}
}

// Allow asks to make one call, for code that does not fit into one function.
// Unless it fails, the caller must end the permit once.
func (b *Breaker) Allow() (Permit, error) {
	if p := b.current.Load(); p.state == Closed {
		return Permit{breaker: b, period: p}, nil
	}
	return b.allowProbe()
}

func (b *Breaker) allowProbe() (Permit, error) {
	b.mu.Lock()
	defer b.unlock()
	now := time.Now()
	p := b.advance(now)
	if p.state == Closed {
		return Permit{breaker: b, period: p}, nil
	}
	if wait := b.wait(p, now); wait > 0 {
		return Permit{}, &assay.Error{Kind: assay.KindUnavailable, Err: ErrOpen, RetryAfter: wait}
	}
	p.lastProbe++
	p.probes = append(p.probes, probe{p.lastProbe, now.Add(b.opts.ProbeTimeout)})
	return Permit{b, p, p.lastProbe}, nil
}

// wait returns how long a caller should stay away, or 0 if it may call now.
func (b *Breaker) wait(p *period, now time.Time) time.Duration {
	switch {
	case p.state == Open && p.forced:
		return b.opts.Cooldown
	case p.state == Open:
		return p.until.Sub(now)
	case p.state == HalfOpen && len(p.probes)+p.passed >= b.opts.Probes:
		// Probes usually end soon, so the next look is worth it early.
		return min(time.Second, b.opts.Cooldown, b.opts.ProbeTimeout)
	}
	return 0
}

// advance applies the passing of time and returns the current period.
func (b *Breaker) advance(now time.Time) *period {
	p := b.current.Load()
	if p.state == Open && !p.forced && !now.Before(p.until) {
		p = &period{state: HalfOpen, refusing: p.refusing}
		b.enter(p)
	}
	p.probes = slices.DeleteFunc(p.probes, func(pr probe) bool { return !now.Before(pr.until) })
	return p
}

func (b *Breaker) closed() *period {
	p := &period{state: Closed}
	if b.opts.FailureRate > 0 {
		p.window = newWindow(b.opts.Window)
	}
	return p
}

func (b *Breaker) enter(p *period) {
	if old := b.current.Swap(p); old.state != p.state && b.opts.OnChange != nil {
		b.changes = append(b.changes, [2]State{old.state, p.state})
	}
}

// unlock releases mu and tells OnChange what has happened, unless another
// goroutine is already doing so.
func (b *Breaker) unlock() {
	if !b.notifying {
		b.notifying = true
		for len(b.changes) > 0 {
			change := b.changes[0]
			b.changes = b.changes[1:]
			b.mu.Unlock()
			func() {
				defer func() { _ = recover() }()
				b.opts.OnChange(change[0], change[1])
			}()
			b.mu.Lock()
		}
		b.notifying = false
	}
	b.mu.Unlock()
}

// Status is a breaker's condition at one moment.
type Status struct {
	State State `json:"state"`
	// Forced is true between ForceOpen or ForceClosed and Reset.
	Forced bool `json:"forced,omitempty"`
	// Failures counts a closed breaker's failures in a row.
	Failures int `json:"failures,omitempty"`
	// RetryAfter is how long callers should stay away. It is zero if a call
	// would be let through now.
	RetryAfter time.Duration `json:"retry_after_ns,omitempty"`
}

// Status returns the breaker's condition.
func (b *Breaker) Status() Status {
	if p := b.current.Load(); p.state == Closed {
		return Status{State: Closed, Forced: p.forced, Failures: int(p.failures.Load())}
	}
	b.mu.Lock()
	defer b.unlock()
	now := time.Now()
	p := b.advance(now)
	return Status{State: p.state, Forced: p.forced, RetryAfter: b.wait(p, now)}
}

// State returns the breaker's state.
func (b *Breaker) State() State {
	if b.current.Load().state == Closed {
		return Closed
	}
	return b.Status().State
}

// ForceOpen refuses all calls until [Breaker.Reset] or [Breaker.ForceClosed].
func (b *Breaker) ForceOpen() { b.set(&period{state: Open, forced: true}) }

// ForceClosed lets all calls through, however they end, until [Breaker.Reset]
// or [Breaker.ForceOpen].
func (b *Breaker) ForceClosed() { b.set(&period{state: Closed, forced: true}) }

// EndCooldown lets probes through now, if the breaker is open and not forced.
func (b *Breaker) EndCooldown() {
	b.mu.Lock()
	defer b.unlock()
	if p := b.current.Load(); p.state == Open && !p.forced {
		b.enter(&period{state: HalfOpen, refusing: p.refusing})
	}
}

// Reset closes the breaker, forgets its failures and ends any forcing.
func (b *Breaker) Reset() { b.set(b.closed()) }

func (b *Breaker) set(p *period) {
	b.mu.Lock()
	defer b.unlock()
	b.enter(p)
}
