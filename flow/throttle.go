package flow

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
)

// pool shares the worker slots of a process. A free slot goes to the waiting
// tenant that holds the fewest, and no tenant gets them all.
type pool struct {
	size int

	mu      sync.Mutex
	used    int
	turn    int
	tenants map[string]*share
}

type share struct {
	used    int
	served  int // the pool's turn when it last got a slot
	waiting []chan struct{}
}

func (p *pool) admit(ctx context.Context, tenant string) (release func(), err error) {
	granted := make(chan struct{})
	p.mu.Lock()
	s := p.tenants[tenant]
	if s == nil {
		s = &share{}
		p.tenants[tenant] = s
	}
	s.waiting = append(s.waiting, granted)
	p.grant()
	p.mu.Unlock()
	release = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		select {
		case <-granted:
			p.used, s.used = p.used-1, s.used-1
		default:
			s.waiting = slices.DeleteFunc(s.waiting, func(c chan struct{}) bool { return c == granted })
		}
		if s.used+len(s.waiting) == 0 {
			delete(p.tenants, tenant)
		}
		p.grant()
	}
	select {
	case <-granted:
		return release, nil
	case <-ctx.Done():
		release()
		return nil, assay.Wrap(ctx.Err())
	}
}

func (p *pool) grant() {
	most := max(1, p.size*3/4)
	for p.used < p.size {
		var next *share
		for _, s := range p.tenants {
			fairer := next == nil || s.used < next.used || s.used == next.used && s.served < next.served
			if len(s.waiting) > 0 && s.used < most && fairer {
				next = s
			}
		}
		if next == nil {
			return
		}
		close(next.waiting[0])
		p.used, p.turn = p.used+1, p.turn+1
		next.used, next.served, next.waiting = next.used+1, p.turn, next.waiting[1:]
	}
}

func (t *Tenant) limits(ctx context.Context) (Limits, error) {
	if t.e.opts.Limits == nil {
		return Limits{}, nil
	}
	return assay.Stage[string, Limits](func(_ context.Context, tenant string) (Limits, error) {
		return t.e.opts.Limits(tenant), nil
	}).Run(ctx, t.name)
}

// spendStart takes one start from the tenant's rate, or refuses it.
func (t *Tenant) spendStart(l Limits) error {
	if !(l.StartsPerSecond > 0) {
		return nil
	}
	perSecond, burst, now := rate.Limit(l.StartsPerSecond), l.Burst, time.Now()
	if burst <= 0 {
		burst = int(math.Ceil(min(l.StartsPerSecond, math.MaxInt32)))
	}
	t.e.mu.Lock()
	defer t.e.mu.Unlock()
	limiter := t.e.limiters[t.name]
	if limiter == nil {
		if len(t.e.limiters)%1024 == 1023 { // A full bucket is as good as a new one.
			full := func(_ string, l *rate.Limiter) bool { return l.TokensAt(now) >= float64(l.Burst()) }
			maps.DeleteFunc(t.e.limiters, full)
		}
		limiter = rate.NewLimiter(perSecond, burst)
		t.e.limiters[t.name] = limiter
	}
	limiter.SetLimitAt(now, perSecond)
	limiter.SetBurstAt(now, burst)
	reservation := limiter.ReserveN(now, 1)
	if wait := reservation.DelayFrom(now); wait > 0 {
		reservation.CancelAt(now)
		return &assay.Error{Kind: assay.KindRateLimit, RetryAfter: wait + time.Microsecond,
			Err: fmt.Errorf("the tenant may start %g runs a second", l.StartsPerSecond)}
	}
	return nil
}

// takeSlot adds the write that gives r one of the tenant's slots, if it has a
// limit. The commit has a conflict if another run was quicker.
func (t *Tenant) takeSlot(ctx context.Context, l Limits, r *runRecord, b *batch) error {
	if l.ConcurrentRuns <= 0 {
		return nil
	}
	counts, err := t.e.store.Count(ctx, assay.Query{Kind: slots.Kind, Prefix: key(t.key, "")}, "")
	if err != nil {
		return err
	}
	first := rand.N(l.ConcurrentRuns)
	for i := 0; i < l.ConcurrentRuns && counts[""] < l.ConcurrentRuns; i++ {
		row, err := slots.Find(ctx, t.e.store, key(t.key, strconv.Itoa((first+i)%l.ConcurrentRuns)))
		if err != nil {
			return err
		}
		if row.Version == "" {
			r.Slot = row.Key
			b.add(slots.Put(r.Slot, &r.ID, assay.IfAbsent))
			return nil
		}
	}
	return &assay.Error{Kind: assay.KindRateLimit, RetryAfter: time.Second,
		Err: fmt.Errorf("the tenant may have %d runs at a time", l.ConcurrentRuns)}
}
