package job

import (
	"context"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/lease"
	"github.com/assay/assay/internal/watch/wait"
)

const (
	maxClaim      = 500
	maxClaimBytes = assay.MaxCommitBytes / 2
)

// Run works on the job's keys until ctx ends. It then takes no new ones, gives
// those under way [Options.Grace] to finish, cancels the rest and queues them
// again without using an attempt, and returns nil. It waits one more [Options.Lease]
// for a stage that ignores its context, and then leaves that goroutine behind.
//
// A Store or Queue that is down does not end it: it emits a warning to the
// observers of ctx and tries again. The stage's context has ctx's values.
func (j *Job[In, Out]) Run(ctx context.Context) error {
	e := j.e
	p := &pool{
		engine: e, wake: make(chan struct{}, 1), looked: make(chan struct{}), next: make(chan *attempt),
		unreadable: map[string]bool{},
	}
	e.mu.Lock()
	e.pools[p] = true
	e.mu.Unlock()
	defer join(e.store, p)()

	var abort context.CancelFunc
	p.work, abort = context.WithCancel(context.WithoutCancel(ctx))
	defer abort()
	if e.opts.Queue != nil {
		p.running.Go(func() { p.listen(ctx) })
	}
	p.running.Go(func() { e.retain(ctx, Done, e.opts.KeepDone) })
	p.running.Go(func() { e.retain(ctx, Dead, e.opts.KeepDead) })
	p.dispatch(ctx)

	e.mu.Lock()
	delete(e.pools, p)
	e.mu.Unlock()
	defer time.AfterFunc(e.opts.Grace, abort).Stop()
	p.running.Wait()
	return nil
}

// pool is one call of Run. One goroutine claims keys in batches, and gives
// each to a goroutine of its own.
type pool struct {
	*engine
	work    context.Context // ends when the grace period does
	running sync.WaitGroup
	busy    atomic.Int64
	crew    *crew
	wake    chan struct{}
	// next reaches the goroutines that idle counts.
	next chan *attempt
	idle atomic.Int64

	lookedMu sync.Mutex
	looked   chan struct{} // closed at the next look into the Store

	nextRescue time.Time
	unreadable map[string]bool
}

// wakeIn makes the pools of this process look for work after d. Work that is due
// much later is left to their polling.
func (e *engine) wakeIn(d time.Duration) {
	if d > 0 {
		if d < 10*e.opts.Poll {
			time.AfterFunc(d, func() { e.wakeIn(0) })
		}
		return
	}
	e.mu.Lock()
	defer e.mu.Unlock()
	for p := range e.pools {
		p.nudge()
	}
}

func (p *pool) nudge() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// listen turns the Queue's tasks into looks into the Store, which decides what
// runs next. A full pool holds its tasks, so that further ones go to others.
func (p *pool) listen(ctx context.Context) {
	for {
		err := p.opts.Queue.Consume(ctx, p.name, p.opts.Workers, func(taskCtx context.Context, _ assay.Task) error {
			p.lookedMu.Lock()
			looked := p.looked
			p.lookedMu.Unlock()
			p.nudge()
			select {
			case <-looked:
			case <-taskCtx.Done():
			case <-ctx.Done():
			}
			return nil
		})
		if err != nil && ctx.Err() == nil {
			p.warn(ctx, "the queue cannot be read; workers go on by polling", err)
		}
		if wait.For(ctx, max(p.opts.Poll, time.Second)) != nil {
			return
		}
	}
}

func (p *pool) dispatch(ctx context.Context) {
	poll := time.NewTicker(p.opts.Poll)
	defer poll.Stop()
	for failing := false; ctx.Err() == nil; {
		wake := p.wake
		switch err := p.fill(ctx); {
		case assay.KindOf(err) == assay.KindConflict: // Another pool was quicker.
			_ = wait.For(ctx, rand.N(2*time.Millisecond))
			continue
		case err != nil && ctx.Err() == nil:
			if !failing {
				p.warn(ctx, "workers cannot take jobs from the store, and keep trying", err)
			}
			failing, wake = true, nil
		default:
			failing = false
		}
		select {
		case <-wake:
		case <-poll.C:
		case <-ctx.Done():
		}
	}
}

// batch is the keys of one claim.
type batch struct {
	room  int
	bytes int
	// pausable is set if a pause must stop the claim.
	pausable bool
	attempts []*attempt
	writes   []assay.Write
}

// fill claims, in one commit, as many due keys as there are free workers.
func (p *pool) fill(ctx context.Context) error {
	b := &batch{room: min(p.opts.Workers-int(p.busy.Load()), maxClaim)}
	if b.room <= 0 {
		return nil
	}
	p.lookedMu.Lock()
	close(p.looked)
	p.looked = make(chan struct{})
	p.lookedMu.Unlock()

	defer func() {
		for _, a := range b.attempts { // They did not start.
			p.crew.release(a)
		}
	}()
	if err := p.gather(ctx, b); err != nil || len(b.writes) == 0 {
		return err
	}
	if b.pausable {
		b.writes = append(b.writes, pauses.Check(p.name, assay.IfAbsent))
	}
	leases, err := lease.Claim(context.WithoutCancel(ctx), p.store, p.opts.Lease, b.writes...)
	if err != nil {
		return err
	}
	p.busy.Add(int64(len(leases)))
	for i, a := range b.attempts {
		a.lease = leases[i]
		p.running.Add(1)
		select {
		case p.next <- a:
		default:
			go p.serve(a)
		}
	}
	b.attempts = nil
	if b.room == 0 {
		p.nudge()
	}
	return nil
}

// serve runs a, and then further attempts, which spares them growing a stack each.
func (p *pool) serve(a *attempt) {
	for a != nil {
		p.start(a)
		a = nil
		if p.idle.Add(1) <= int64(p.opts.Workers) {
			select {
			case a = <-p.next:
			case <-p.work.Done():
			}
		}
		p.idle.Add(-1)
	}
}

func (p *pool) start(a *attempt) {
	a.vacate = sync.OnceFunc(func() {
		p.busy.Add(-1)
		p.nudge()
	})
	_, _ = a.run(p.work, func() { // The outcome is in the Store, and in events.
		p.crew.release(a)
		a.vacate()
		p.running.Done()
	})
}

// gather fills b with lapsed keys, then replays, then each priority in turn.
func (p *pool) gather(ctx context.Context, b *batch) error {
	ctx, cancel := context.WithTimeout(ctx, max(p.opts.Lease, 10*time.Second))
	defer cancel()
	if now := time.Now(); !now.Before(p.nextRescue) {
		found, err := p.scan(ctx, string(Running), b)
		if err != nil {
			return err
		}
		if !found {
			p.nextRescue = now.Add(p.opts.Poll / 2)
		}
	}
	if _, err := p.scan(ctx, replayLane, b); err != nil || b.room == 0 {
		return err
	}
	pause, err := pauses.Find(ctx, p.store, p.name)
	if err != nil || pause.Version != "" {
		return err
	}
	for _, lane := range queuedLanes[1:] {
		found, err := p.scan(ctx, lane, b)
		if err != nil {
			return err
		}
		b.pausable = b.pausable || found
	}
	return nil
}

// scan adds the due keys of a lane to b, and reports whether it had any.
func (p *pool) scan(ctx context.Context, lane string, b *batch) (found bool, err error) {
	q := p.laneQuery(lane)
	q.Before = time.Now().Add(time.Microsecond)
	for b.room > 0 {
		q.Limit = b.room
		n := 0
		for rec, err := range p.store.List(ctx, q) {
			if err != nil {
				return found, err
			}
			n, found, q.AfterKey, q.AfterTime = n+1, true, rec.Key, rec.Time
			if b.bytes += len(rec.Value); b.bytes > maxClaimBytes && len(b.writes) > 0 || b.room == 0 {
				b.room = 0
				break
			}
			if err := p.add(b, rec); err != nil && !p.unreadable[rec.Key] {
				p.unreadable[rec.Key] = true
				p.warn(ctx, "workers pass over a job that they cannot read", err)
			}
		}
		if n < q.Limit {
			break
		}
	}
	return found, nil
}

func (p *pool) add(b *batch, rec assay.Record) error {
	row, err := states.Decode(rec)
	if err != nil {
		return err
	}
	a, w, err := p.begin(row.Value, row.Version)
	if err != nil {
		return err
	}
	if !p.crew.admit(a) {
		if row.Value.State != Running { // No other queued key would be admitted either.
			b.room = 0
		}
		return nil
	}
	b.attempts, b.writes, b.room = append(b.attempts, a), append(b.writes, w), b.room-1
	return nil
}

func (e *engine) laneQuery(lane string) assay.Query {
	return assay.Query{Kind: states.Kind, Labels: map[string]string{"lane": e.name + "/" + lane}}
}
