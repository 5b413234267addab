package breaker

import (
	"sync/atomic"
	"time"
)

const windowSteps = 10

// window counts calls over a sliding stretch of time, without a lock.
type window struct {
	start time.Time
	step  time.Duration
	ring  [windowSteps]atomic.Pointer[tally]
}

// tally counts the calls of one step.
type tally struct {
	step            int64
	calls, failures atomic.Int64
}

func newWindow(length time.Duration) *window {
	return &window{start: time.Now(), step: max(length/windowSteps, 1)}
}

// add counts a call and returns the number of the current step.
func (w *window) add(failed bool) int64 {
	step := max(int64(time.Since(w.start)/w.step), 0)
	slot := &w.ring[step%windowSteps]
	t := slot.Load()
	for t == nil || t.step < step {
		slot.CompareAndSwap(t, &tally{step: step})
		t = slot.Load()
	}
	t.calls.Add(1)
	if failed {
		t.failures.Add(1)
	}
	return step
}

// sum returns the counts of the window that ends with the given step.
func (w *window) sum(step int64) (calls, failures int64) {
	for i := range w.ring {
		if t := w.ring[i].Load(); t != nil && t.step > step-windowSteps {
			calls, failures = calls+t.calls.Load(), failures+t.failures.Load()
		}
	}
	return calls, failures
}
