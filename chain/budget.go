package chain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"sync"
	"time"

	"github.com/assay/assay"
)

// Amount is tokens, input and output together, and money. As a limit, a zero
// field is no limit.
type Amount struct {
	Tokens int     `json:"tokens"`
	Cost   float64 `json:"cost"`
}

func (a Amount) plus(b Amount) Amount { return Amount{a.Tokens + b.Tokens, a.Cost + b.Cost} }

// share returns how much of the tighter limit a takes up.
func (a Amount) share(limit Amount) float64 {
	var s float64
	if limit.Tokens > 0 {
		s = float64(a.Tokens) / float64(limit.Tokens)
	}
	if limit.Cost > 0 {
		s = max(s, a.Cost/limit.Cost)
	}
	return s
}

// BudgetOptions set the limits of a [Budget].
type BudgetOptions struct {
	// PerRun limits the calls that have the same [assay.RunID]. A call without
	// one is a run of its own.
	PerRun Amount
	// PerPeriod limits all calls of one period.
	PerPeriod Amount
	// Period is the length of a period. Zero means 24 hours, from midnight UTC.
	// Periods start where [time.Time.Truncate] puts them.
	Period time.Duration
	// WarnAt is the share of a limit at which one warning is emitted. Zero means 0.8.
	WarnAt float64
	// RunIdle is how long a run is remembered after its last call. Zero means
	// 24 hours.
	RunIdle time.Duration
}

// Budget caps what provider chains spend. Each attempt reserves the most that it
// can use, and settles when it ends, whether it failed or not, so concurrent
// callers cannot overspend. An attempt waits for what others hold in reserve,
// and fails with [assay.KindBudget] if what is unspent is too little.
//
// A Budget counts in memory, for one process; see [Budget.Charge]. It is safe for
// concurrent use.
type Budget struct {
	opts BudgetOptions

	mu        sync.Mutex
	period    account
	periodEnd time.Time
	runs      map[string]*account
	sweepAt   int           // the size of runs at which idle ones are dropped
	settled   chan struct{} // closed when a hold ends; nil if nobody waits
}

type account struct {
	spent, held Amount
	holds       int
	warned      bool
	used        time.Time
}

// NewBudget returns a budget of which nothing is spent. With nil options it
// only counts.
func NewBudget(opts *BudgetOptions) (*Budget, error) {
	var o BudgetOptions
	if opts != nil {
		o = *opts
	}
	switch {
	case o.PerRun.Tokens < 0 || o.PerPeriod.Tokens < 0 || !(min(o.PerRun.Cost, o.PerPeriod.Cost) >= 0) || o.Period < 0 || o.RunIdle < 0:
		return nil, invalid("a budget's limits and times cannot be negative")
	case !(o.WarnAt >= 0 && o.WarnAt <= 1):
		return nil, invalid("a budget's WarnAt must be between 0 and 1")
	}
	o.Period, o.RunIdle, o.WarnAt = cmp.Or(o.Period, 24*time.Hour), cmp.Or(o.RunIdle, 24*time.Hour), cmp.Or(o.WarnAt, 0.8)
	return &Budget{opts: o, runs: map[string]*account{}}, nil
}

// Spending is the state of a run's or a period's budget.
type Spending struct {
	Spent Amount `json:"spent"`
	// Reserved is what the calls in flight may still use.
	Reserved Amount `json:"reserved"`
	Limit    Amount `json:"limit"`
	// Resets is when the period ends. It is zero for a run.
	Resets time.Time `json:"resets,omitzero"`
}

// PeriodSpending returns the spending of the current period.
func (b *Budget) PeriodSpending() Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(time.Now())
	return Spending{b.period.spent, b.period.held, b.opts.PerPeriod, b.periodEnd}
}

// RunSpending returns the spending of a run.
func (b *Budget) RunSpending(id string) Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	s := Spending{Limit: b.opts.PerRun}
	if a := b.runs[id]; a != nil && !b.idle(a, time.Now()) {
		s.Spent, s.Reserved = a.spent, a.held
	}
	return s
}

// Charge adds what was spent elsewhere, such as before a restart, to the current
// period, and to the run unless its id is empty.
func (b *Budget) Charge(run string, spent Amount) {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.advance(now)
	b.period.spent = b.period.spent.plus(spent)
	if run != "" {
		a := b.account(run, now)
		a.spent = a.spent.plus(spent)
	}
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

// reserve holds d in the budgets of the period and the run. own is the account
// of a call that belongs to no run. It waits for other holds until limit.
func (b *Budget) reserve(ctx context.Context, own *account, d demand, limit time.Time) (*hold, error) {
	for {
		h, settled, err := b.tryReserve(assay.RunID(ctx), own, d)
		if settled == nil {
			return h, err
		}
		select {
		case <-settled:
		case <-time.After(time.Until(limit)):
			return nil, &assay.Error{Kind: assay.KindBudget, Err: errors.New("calls in flight hold the rest of the budget"), RetryAfter: time.Second}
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
	if run == nil {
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
	if d.room(b.opts.PerRun, run.spent.plus(run.held)) < output || d.room(b.opts.PerPeriod, b.period.spent.plus(b.period.held)) < output {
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
	err := fmt.Errorf("the call may cost %.4g, and %.4g of the %s %.4g is spent", need.Cost, spent.Cost, whose, limit.Cost)
	if limit.Tokens > 0 && spent.Tokens+need.Tokens > limit.Tokens {
		err = fmt.Errorf("the call may need %d tokens, and %d of the %s %d are spent", need.Tokens, spent.Tokens, whose, limit.Tokens)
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

// fit returns req with the cap on its reply that h has reserved for. h may be nil.
func (h *hold) fit(req *assay.Request) *assay.Request {
	if h == nil || h.maxTokens == 0 {
		return req
	}
	capped := *req
	capped.MaxTokens = h.maxTokens
	return &capped
}

// explain blames the budget for a reply that its lowered cap has cut off.
func (h *hold) explain(e *assay.Error) {
	if h == nil || !h.lowered || e == nil || e.Kind != assay.KindTruncated {
		return
	}
	e.Kind, e.RetryAfter = assay.KindBudget, max(time.Until(h.resets), 0)
	e.Err = fmt.Errorf("the reply did not fit the %d tokens that the budget had left", h.maxTokens)
}
