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
	escrow      *escrow // nil unless it is shared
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
		period := fmt.Sprintf("period %s %s", b.opts.Period, b.periodEnd.Format(time.RFC3339Nano))
		b.period.escrow = b.newEscrow(period, b.opts.PerPeriod, b.periodEnd)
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
		if a = (&account{}); run != "" && b.opts.PerRun != (Amount{}) {
			a.escrow = b.newEscrow(runKey(run), b.opts.PerRun, time.Time{})
		}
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

func (d demand) most() int { return min(d.output, math.MaxInt32) }

// room returns how many of d's output tokens fit beside what is used. It is
// negative if not even the input does.
func (d demand) room(limit, used Amount) int {
	room := float64(d.most())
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
		if err := b.cover(ctx, assay.RunID(ctx), d); err != nil {
			return nil, err
		}
		h, again, err := b.tryReserve(assay.RunID(ctx), own, d)
		if h != nil || err != nil {
			return h, err
		}
		select {
		case <-again.settled:
		case <-again.poll:
		case <-time.After(time.Until(limit)):
			held := errors.New("calls in flight hold the rest of the budget")
			return nil, &assay.Error{Kind: assay.KindBudget, Err: held, RetryAfter: time.Second}
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

// chance says when a reservation is worth trying again.
type chance struct {
	settled <-chan struct{}
	poll    <-chan time.Time
}

// pollEvery is how often a call looks whether other processes have given something back.
const pollEvery = 100 * time.Millisecond

// tryReserve returns a hold, an error, or what to wait for before trying again.
func (b *Budget) tryReserve(id string, run *account, d demand) (*hold, chance, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.advance(now)
	if id != "" || run == nil {
		run = b.account(id, now)
	}
	least := d.most()
	if d.flexible {
		least = min(least, minReply)
	}
	inRun, inPeriod := d.room(b.opts.PerRun, run.gone()), d.room(b.opts.PerPeriod, b.period.gone())
	if min(inRun, inPeriod) < least {
		whose, a, limit, wait := "period's", &b.period, b.opts.PerPeriod, b.periodEnd.Sub(now)
		if inRun < least {
			whose, a, limit, wait = "run's", run, b.opts.PerRun, 0
		}
		if held, soon := a.heldElsewhere(d, least); soon {
			return nil, chance{poll: time.After(pollEvery)}, nil
		} else if held {
			wait = min(wait, time.Minute)
		}
		return nil, chance{}, overBudget(whose, d.amount(least), a.gone(), limit, wait)
	}
	output := min(inRun, inPeriod)
	inRunNow := d.room(b.opts.PerRun, run.gone().plus(run.held))
	if min(inRunNow, d.room(b.opts.PerPeriod, b.period.gone().plus(b.period.held))) < output {
		if b.settled == nil {
			b.settled = make(chan struct{})
		}
		return nil, chance{settled: b.settled}, nil
	}
	if !run.covers(d, output) || !b.period.covers(d, output) { // Another call has taken what was drawn for this one.
		return nil, chance{poll: time.After(0)}, nil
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
	return h, chance{}, nil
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
		b.rest(a)
		if share := a.spending().Spent.share(limit); share >= b.opts.WarnAt-1e-9 && !a.warned {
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
