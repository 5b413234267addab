package chain

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"time"

	"github.com/assay/assay"
)

// account is what one run or period has spent, and what its calls in flight hold.
type account struct {
	spent, held Amount
	holds       int
	warned      bool
	used        time.Time
}

func (a *account) taken() Amount { return a.spent.plus(a.held) }

type ownRunKey struct{}

// withOwnRun gives a call that belongs to no run an account of its own.
func withOwnRun(ctx context.Context) context.Context {
	if assay.RunID(ctx) != "" {
		return ctx
	}
	return context.WithValue(ctx, ownRunKey{}, &account{})
}

func (b *Budget) advance(now time.Time) {
	if !now.Before(b.periodEnd) {
		b.period.spent, b.period.warned = Amount{}, false
		b.periodEnd = now.Truncate(b.opts.Period).Add(b.opts.Period).UTC()
	}
}

func (b *Budget) idle(a *account, now time.Time) bool {
	return a.holds == 0 && now.Sub(a.used) > b.opts.RunIdle
}

func (b *Budget) account(run string, now time.Time) *account {
	a := b.runs[run]
	if a == nil || b.idle(a, now) {
		if len(b.runs) >= b.sweepAt {
			maps.DeleteFunc(b.runs, func(_ string, a *account) bool { return b.idle(a, now) })
			b.sweepAt = max(2*len(b.runs), 1024)
		}
		a = &account{}
		b.runs[run] = a
	}
	a.used = now
	return a
}

// minReply is the fewest output tokens that are worth a call.
const minReply = 16

// demand is the most that a request can use.
type demand struct {
	input, output int
	// flexible is whether output may be lowered.
	flexible bool
	price    Price
}

func (d demand) amount(output int) Amount {
	inputPrice := max(d.price.Input, d.price.CacheWrite, d.price.CachedInput)
	return Amount{d.input + output, (float64(d.input)*inputPrice + float64(output)*d.price.Output) / 1e6}
}

// room returns how many of d's output tokens fit beside what is used. It is
// negative if not even the input does.
func (d demand) room(limit, used Amount) int {
	room := float64(min(d.output, math.MaxInt32))
	if limit.Tokens > 0 {
		room = min(room, float64(limit.Tokens-used.Tokens-d.input))
	}
	if limit.Cost > 0 && d.amount(1).Cost > 0 {
		left := limit.Cost*(1+1e-9) - used.Cost - d.amount(0).Cost // The margin absorbs rounding.
		if left < 0 {
			return -1
		}
		if d.price.Output > 0 {
			room = min(room, left*1e6/d.price.Output)
		}
	}
	return int(room)
}

// hold is one attempt's reservation.
type hold struct {
	run    *account
	amount Amount
	// maxTokens is the cap to put on the request, if it has none.
	maxTokens int
	// lowered is whether the budget has made that cap smaller, and resets when
	// it is worth trying with more.
	lowered bool
	resets  time.Time
}

// reserve holds d in the budgets of the period and the run. It waits for other
// holds until limit.
func (b *Budget) reserve(ctx context.Context, d demand, limit time.Time) (*hold, error) {
	own, _ := ctx.Value(ownRunKey{}).(*account)
	for {
		h, settled, err := b.tryReserve(assay.RunID(ctx), own, d)
		if settled == nil {
			return h, err
		}
		select {
		case <-settled:
		case <-time.After(time.Until(limit)):
			held := errors.New("calls in flight hold the rest of the budget")
			return nil, &assay.Error{Kind: assay.KindBudget, Err: held, RetryAfter: time.Second}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// tryReserve returns a hold, an error, or a channel to wait on before trying again.
func (b *Budget) tryReserve(id string, run *account, d demand) (*hold, <-chan struct{}, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.advance(now)
	if id != "" || run == nil {
		run = b.account(id, now)
	}
	least := min(d.output, math.MaxInt32)
	if d.flexible {
		least = min(least, minReply)
	}
	inRun, inPeriod := d.room(b.opts.PerRun, run.spent), d.room(b.opts.PerPeriod, b.period.spent)
	if inRun < least {
		return nil, nil, overBudget("run's", d.amount(least), run.spent, b.opts.PerRun, 0)
	}
	if inPeriod < least {
		return nil, nil, overBudget("period's", d.amount(least), b.period.spent, b.opts.PerPeriod, b.periodEnd.Sub(now))
	}
	output := min(inRun, inPeriod)
	if min(d.room(b.opts.PerRun, run.taken()), d.room(b.opts.PerPeriod, b.period.taken())) < output {
		if b.settled == nil {
			b.settled = make(chan struct{})
		}
		return nil, b.settled, nil
	}
	h := &hold{run: run, amount: d.amount(output)}
	if limited := b.opts.PerRun != (Amount{}) || b.opts.PerPeriod != (Amount{}); d.flexible && limited {
		h.maxTokens, h.lowered = output, output < d.output
	}
	if inPeriod < inRun {
		h.resets = b.periodEnd
	}
	for _, a := range []*account{run, &b.period} {
		a.held, a.holds = a.held.plus(h.amount), a.holds+1
	}
	return h, nil, nil
}

func overBudget(whose string, need, spent, limit Amount, wait time.Duration) error {
	err := fmt.Errorf("the call may cost %.4g, and %.4g of the %s %.4g is spent",
		need.Cost, spent.Cost, whose, limit.Cost)
	if limit.Tokens > 0 && spent.Tokens+need.Tokens > limit.Tokens {
		err = fmt.Errorf("the call may need %d tokens, and %d of the %s %d are spent",
			need.Tokens, spent.Tokens, whose, limit.Tokens)
	}
	return &assay.Error{Kind: assay.KindBudget, Err: err, RetryAfter: wait}
}

// settle replaces a hold by what was used, and returns the warnings that are due.
func (b *Budget) settle(h *hold, used assay.Usage) (warnings []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.advance(now)
	settle := func(whose string, a *account, limit Amount) {
		a.held = a.held.plus(Amount{-h.amount.Tokens, -h.amount.Cost})
		if a.holds--; a.holds == 0 {
			a.held = Amount{} // Rounding must not leave a remainder.
		}
		a.spent, a.used = a.spent.plus(Amount{max(used.Tokens(), 0), max(used.Cost, 0)}), now
		if share := a.spent.share(limit); share >= b.opts.WarnAt-1e-9 && !a.warned {
			a.warned = true
			warnings = append(warnings, fmt.Sprintf("%.0f%% of the %s budget is spent", 100*share, whose))
		}
	}
	settle("run's", h.run, b.opts.PerRun)
	settle("period's", &b.period, b.opts.PerPeriod)
	if b.settled != nil {
		close(b.settled)
		b.settled = nil
	}
	return warnings
}

// fit returns req with the cap on its reply that h has reserved for.
func (h *hold) fit(req *assay.Request) *assay.Request {
	if h.maxTokens == 0 {
		return req
	}
	capped := *req
	capped.MaxTokens = h.maxTokens
	return &capped
}

// explain blames the budget for a reply that its lowered cap has cut off.
func (h *hold) explain(e *assay.Error) {
	if !h.lowered || e == nil || e.Kind != assay.KindTruncated {
		return
	}
	e.Kind, e.RetryAfter = assay.KindBudget, max(time.Until(h.resets), 0)
	e.Err = fmt.Errorf("the reply did not fit the %d tokens that the budget had left", h.maxTokens)
}
