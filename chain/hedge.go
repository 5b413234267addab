package chain

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
)

// hedged returns the last of the tiers that may run beside tier i.
func (c *Control) hedged(i int) int {
	first := c.gates[i]
	if c.opts.Hedge <= 0 || first.role != rolePlain {
		return i
	}
	for i+1 < len(c.gates) && c.gates[i+1].role == rolePlain && c.gates[i+1].timed == first.timed {
		i++
	}
	return i
}

// errOvertaken is why a tier is canceled when one that was started after it has answered.
var errOvertaken = fmt.Errorf("a later tier has answered first: %w", context.Canceled)

// runner is one tier in a race.
type runner[Out any] struct {
	ctx    context.Context
	cancel context.CancelCauseFunc
	result result[Out]
}

// race runs tiers, starting each when the one before has failed or is slow, and waits
// for all that it started. The first answer decides, or in a stream the first text. It
// returns the deciding result, with the usage of all, and the failures of the others.
func (c *Chain[In, Out]) race(
	ctx context.Context, cl call, in In, tiers []*tier[In, Out],
) (result[Out], []*assay.Error) {
	last := tiers[len(tiers)-1].index
	runners := make([]runner[Out], last+1)
	for _, t := range tiers {
		r := &runners[t.index]
		r.ctx, r.cancel = context.WithCancelCause(ctx)
		defer r.cancel(nil)
	}
	var decider atomic.Pointer[gate]
	decide := func(winner int, answered bool) {
		if !decider.CompareAndSwap(nil, c.gates[winner]) {
			return
		}
		for _, t := range tiers {
			if t.index < winner && answered {
				runners[t.index].cancel(errOvertaken)
			} else if t.index != winner {
				runners[t.index].cancel(nil)
			}
		}
	}
	if cl.stream != nil {
		cl.stream.taken = func(winner int) { decide(winner, true) }
		defer func() { cl.stream.taken = nil }()
	}

	done := make(chan int, len(tiers))
	started, running := 0, 0
	var slow <-chan time.Time
	launch := func() {
		if slow = nil; started == len(tiers) || decider.Load() != nil {
			return
		}
		t := tiers[started]
		end, delay := c.share(&cl, t.index, last), c.opts.Hedge
		if !end.IsZero() {
			delay = min(delay, time.Until(c.share(&cl, t.index, t.index)))
		}
		started, running, slow = started+1, running+1, time.After(delay)
		go func() {
			defer func() { done <- t.index }()
			me := &runners[t.index]
			me.result.err = t.refuse(assay.KindUnknown, 0, "the tier has ended its goroutine")
			var r result[Out]
			t.run(me.ctx, &cl, in, end, &r)
			me.result = r
		}()
	}
	for launch(); running > 0; {
		select {
		case <-slow:
			launch()
		case i := <-done:
			running--
			if e := runners[i].result.err; e == nil || final(e.Kind) {
				decide(i, e == nil)
			}
			launch()
		}
	}

	decided := last
	if g := decider.Load(); g != nil {
		decided = g.index
	}
	r := runners[decided].result
	var (
		failed []*assay.Error
		unused []*tier[In, Out]
	)
	for n, t := range tiers {
		if t.index == decided {
			continue
		}
		other := &runners[t.index].result
		r.usage = r.usage.Add(other.usage)
		if n >= started || other.err != nil && other.err.Kind == assay.KindCanceled {
			unused = append(unused, t)
		} else if other.err != nil {
			failed = append(failed, other.err)
		}
	}
	if r.err == nil || final(r.err.Kind) || cl.stream.over() || len(unused) == 0 {
		return r, failed
	}
	// The tier that took a stream has failed, so those that gave way to it get their turn.
	again, more := c.race(ctx, cl, in, unused)
	again.usage = again.usage.Add(r.usage)
	return again, append(append(failed, r.err), more...)
}
