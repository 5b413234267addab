package retry

import (
	"cmp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
)

// BudgetOptions size a [Budget].
type BudgetOptions struct {
	// Ratio is the share of a retry that each first attempt earns. Zero means
	// 0.2: in a long outage the service sees a fifth more calls, not four times
	// as many.
	Ratio float64
	// Burst is how many retries can be saved up, and how many there are at the
	// start. Zero means 50.
	Burst int
	// PerSecond is how many retries are earned by time alone, so that light
	// traffic is always retried. Zero means 1, and a negative value none.
	PerSecond float64
}

// Budget caps the retries of many callers together. It is safe for concurrent
// use. A nil or zero Budget allows every retry.
type Budget struct {
	// Amounts are in millionths of a retry.
	earning, full int64
	perSecond     float64
	missing       atomic.Int64

	mu       sync.Mutex
	refilled time.Time
}

const oneRetry = 1_000_000

// NewBudget returns a full budget. opts may be nil.
func NewBudget(opts *BudgetOptions) (*Budget, error) {
	o := *cmp.Or(opts, &BudgetOptions{})
	if !(o.Ratio >= 0 && o.Ratio <= 1e9) || o.Burst < 0 || o.Burst > 1e9 || !(o.PerSecond <= 1e9) {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"a retry budget's ratio, burst and rate must be between 0 and 1e9")
	}
	return &Budget{
		earning:   int64(cmp.Or(o.Ratio, 0.2) * oneRetry),
		full:      int64(cmp.Or(o.Burst, 50)) * oneRetry,
		perSecond: max(cmp.Or(o.PerSecond, 1), 0) * oneRetry,
	}, nil
}

// Earn records a first attempt. [Do] calls it.
func (b *Budget) Earn() {
	if b != nil {
		b.add(b.earning)
	}
}

func (b *Budget) add(amount int64) {
	for {
		missing := b.missing.Load()
		if missing == 0 || b.missing.CompareAndSwap(missing, max(missing-amount, 0)) {
			return
		}
	}
}

// Spend takes one retry from the budget, and reports whether there was one.
// [Do] and [Policy.Next] call it.
func (b *Budget) Spend() bool {
	if b == nil || b.full == 0 {
		return true
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	b.add(int64(min(now.Sub(b.refilled).Seconds()*b.perSecond, float64(b.full))))
	b.refilled = now
	if b.missing.Load()+oneRetry > b.full {
		return false
	}
	b.missing.Add(oneRetry)
	return true
}
