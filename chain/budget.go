package chain

import (
	"cmp"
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

// minus stops at zero.
func (a Amount) minus(b Amount) Amount {
	return Amount{max(a.Tokens-b.Tokens, 0), max(a.Cost-b.Cost, 0)}
}

func (a Amount) atMost(b Amount) Amount { return Amount{min(a.Tokens, b.Tokens), min(a.Cost, b.Cost)} }

func (a Amount) times(f float64) Amount { return Amount{int(float64(a.Tokens) * f), a.Cost * f} }

// choose takes the fields that the limit a sets from limited, and the others from free.
func (a Amount) choose(limited, free Amount) Amount {
	if a.Tokens > 0 {
		free.Tokens = limited.Tokens
	}
	if a.Cost > 0 {
		free.Cost = limited.Cost
	}
	return free
}

func (a Amount) valid() bool { return a.Tokens >= 0 && a.Cost >= 0 }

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
	// Store and Name, of up to 200 bytes, share the budget: all budgets with that name
	// in that Store spend from the same limits, across processes and restarts. Give
	// them the same options.
	Store assay.Store
	Name  string
}

// Budget caps what provider chains spend. Each attempt reserves the most that it
// can use, and settles when it ends, whether it failed or not, so concurrent
// callers cannot overspend. An attempt waits for what others hold in reserve,
// and fails with [assay.KindBudget] if what is unspent is too little.
//
// Without a Store it counts in memory, for one process. With one, a process draws
// up to 0.5% of a period's limit, or a quarter of a run's, beyond what its calls hold,
// and spends that without a commit. What a killed process has drawn stays spent.
// While the Store is down, calls go on for as long as the drawn part lasts, and then
// fail with [assay.KindBudget]. A Budget is safe for concurrent use.
type Budget struct {
	opts BudgetOptions

	mu        sync.Mutex
	period    account
	periodEnd time.Time
	runs      map[string]*account
	sweepAt   int           // the size of runs at which idle ones are dropped
	settled   chan struct{} // closed when a hold ends; nil if nobody waits
}

// NewBudget returns a budget of which nothing is spent. With nil options it
// only counts.
func NewBudget(opts *BudgetOptions) (*Budget, error) {
	o := *cmp.Or(opts, &BudgetOptions{})
	switch {
	case !o.PerRun.valid() || !o.PerPeriod.valid() || o.Period < 0 || o.RunIdle < 0:
		return nil, invalid("a budget's limits and times cannot be negative")
	case !(o.WarnAt >= 0 && o.WarnAt <= 1):
		return nil, invalid("a budget's WarnAt must be between 0 and 1")
	case (o.Store == nil) != (o.Name == ""),
		len(o.Name) > 200,
		assay.Query{Kind: "-", Prefix: o.Name}.Validate() != nil:
		return nil, invalid("a shared budget needs both a Store and a Name of up to 200 bytes of UTF-8")
	}
	o.Period, o.RunIdle = cmp.Or(o.Period, 24*time.Hour), cmp.Or(o.RunIdle, 24*time.Hour)
	o.WarnAt = cmp.Or(o.WarnAt, 0.8)
	return &Budget{opts: o, runs: map[string]*account{}}, nil
}

// Spending is the state of a run's or a period's budget.
type Spending struct {
	Spent Amount `json:"spent"`
	// Reserved is what the calls in flight may still use, and what other processes
	// have drawn and not reported as spent.
	Reserved Amount `json:"reserved"`
	Limit    Amount `json:"limit"`
	// Resets is when the period ends. It is zero for a run.
	Resets time.Time `json:"resets,omitzero"`
}

// PeriodSpending returns the spending of the current period. What others have spent
// is as this process last saw it; see [Budget.Sync].
func (b *Budget) PeriodSpending() Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.advance(time.Now())
	s := b.period.spending()
	s.Limit, s.Resets = b.opts.PerPeriod, b.periodEnd
	return s
}

// RunSpending returns the spending of a run.
func (b *Budget) RunSpending(id string) Spending {
	b.mu.Lock()
	defer b.mu.Unlock()
	var s Spending
	if a := b.runs[id]; a != nil && !b.idle(a, time.Now()) {
		s = a.spending()
	}
	s.Limit = b.opts.PerRun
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
	b.rest(&b.period)
	if run != "" {
		a := b.account(run, now)
		a.spent = a.spent.plus(spent)
		b.rest(a)
	}
}
