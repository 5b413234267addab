package lease

import (
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/wait"
)

// Await is like [Acquire], but waits while another holds the lock.
func Await(ctx context.Context, s assay.Store, name string, ttl time.Duration) (*Lease, error) {
	for {
		lock, err := Acquire(ctx, s, name, ttl)
		if assay.KindOf(err) != assay.KindConflict {
			return lock, err
		}
		if err := wait.For(ctx, 100*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Unlock ends a lock. One that cannot be released lapses.
func (l *Lease) Unlock() {
	_ = l.Release()
	l.Stop()
}
