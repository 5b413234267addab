//go:build unix

package main

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/job"
)

// stalls counts the freezes at random moments by what the other workers did meanwhile.
type stalls struct {
	// passed is how often they finished all that was running, and blocked how often they did not.
	passed, blocked int
	// locked is how often the frozen worker held SQLite's write lock, so that nobody could write.
	locked int
}

// stall freezes workers at random moments, which may be in the middle of a commit.
func (r *crashRun) stall(ctx context.Context) (s stalls, err error) {
	rng := rand.New(rand.NewPCG(r.seed, 4))
	for try := 0; s.passed+s.blocked < r.freezes && try < 10*r.freezes; try++ {
		if err := r.untilBooked(ctx, min(r.target.progress()+1+rng.IntN(1+r.jobs/50), r.jobs*9/10)); err != nil {
			return s, err
		}
		r.delivery.Lock() // Otherwise the others would use up the work during one freeze.
		if thaw := r.workers.freeze(r.workers.pid(rng.IntN(3))); thaw != nil {
			r.watch(ctx, &s)
			thaw()
		}
		r.delivery.Unlock()
	}
	return s, nil
}

// locked reports whether a SQLite file cannot be written for a whole lease.
func (r *crashRun) locked(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, r.lease)
	defer cancel()
	return opendb.IsFile(r.db) && r.job.Resume(ctx) != nil // It writes, and changes nothing.
}

// freezeBetweenWrites freezes a worker so that others can take over from it.
func (r *crashRun) freezeBetweenWrites(ctx context.Context, pid int) (thaw func()) {
	for try := 0; ; try++ {
		if thaw = r.workers.freeze(pid); thaw == nil || try == 20 || !r.locked(ctx) {
			return thaw
		}
		thaw()
		time.Sleep(50 * time.Millisecond)
	}
}

// watch sees whether the keys that are running get done while a worker is frozen.
func (r *crashRun) watch(ctx context.Context, s *stalls) {
	if r.locked(ctx) {
		s.locked++
		return
	}
	var keys []string
	for st, err := range r.job.List(ctx, job.Filter{State: job.Running}) {
		if err == nil {
			keys = append(keys, st.Key)
		}
	}
	if len(keys) == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, r.patience/2)
	defer cancel()
	for len(keys) > 0 {
		if wait.For(ctx, 100*time.Millisecond) != nil {
			s.blocked++
			return
		}
		keys = slices.DeleteFunc(keys, func(key string) bool {
			st, err := r.job.Get(ctx, key)
			return err == nil && st.State == job.Done
		})
	}
	s.passed++
}

// freeze stops a worker whose booking is on its way, and delivers that booking
// only after another worker has taken over and sent it too. It calls ready
// once the next booking is sure to be caught.
func (r *crashRun) freeze(ctx context.Context, ready func()) (freezes, overtaken int, err error) {
	for freezes < 10 && (overtaken == 0 || freezes < min(3, r.jobs/1000)) {
		if err := r.untilBooked(ctx, r.jobs*(1+freezes)/12); err != nil {
			return freezes, overtaken, err
		}
		held := r.target.holdNext()
		ready()
		for waiting := true; waiting; {
			select {
			case pid := <-held.arrived:
				if thaw := r.freezeBetweenWrites(ctx, pid); thaw != nil {
					freezes++
					select {
					case <-held.overtaken:
						overtaken++
					case <-time.After(r.patience / 2):
					case <-ctx.Done():
					}
					thaw()
				}
				waiting = false
			case <-time.After(100 * time.Millisecond):
				if ctx.Err() != nil || r.target.progress() == r.jobs {
					close(held.release)
					return freezes, overtaken, nil
				}
			}
		}
		close(held.release)
	}
	return freezes, overtaken, nil
}
