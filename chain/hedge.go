package chain

import (
	"context"
	"slices"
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

// race runs the tiers from first to last, starting each when the one before has
// failed or is slow, and waits for all that it started. It returns the deciding
// result, with the usage of all, and the failures of the others.
func (c *Chain[In, Out]) race(ctx context.Context, cl call, in In, first, last int) (result[Out], []*assay.Error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	results := make([]result[Out], last+1)
	done := make(chan int, last+1)
	next, running, decided := first, 0, -1
	var slow <-chan time.Time
	launch := func() {
		if slow = nil; next > last || decided >= 0 {
			return
		}
		i, end, delay := next, c.share(&cl, next, last), c.opts.Hedge
		if !end.IsZero() {
			delay = min(delay, time.Until(c.share(&cl, i, i)))
		}
		next, running, slow = next+1, running+1, time.After(delay)
		go func() {
			defer func() { done <- i }()
			results[i].err = c.tiers[i].refuse(assay.KindUnknown, 0, "the tier has ended its goroutine")
			var r result[Out]
			c.tiers[i].run(ctx, &cl, in, end, &r)
			results[i] = r
		}()
	}
	for launch(); running > 0; {
		select {
		case <-slow:
			launch()
		case i := <-done:
			running--
			if e := results[i].err; decided < 0 && (e == nil || final(e.Kind)) {
				decided = i
				cancel()
			}
			launch()
		}
	}
	if decided < 0 {
		decided = last
	}
	r := results[decided]
	var failed []*assay.Error
	for _, other := range slices.Delete(results[:next], decided, decided+1)[first:] {
		r.usage = r.usage.Add(other.usage)
		if other.err != nil {
			failed = append(failed, other.err)
		}
	}
	return r, failed
}
