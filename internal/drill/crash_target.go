//go:build unix

package main

import (
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"sync"
)

// crashCall is a worker's request to the target.
type crashCall struct {
	Order string
	PID   int
	// Attempt is the target's clock when the attempt began.
	Attempt int
	// Step is the step that runs, and Saved one that is now checkpointed.
	Step, Saved string
	Key         string
	Amount      int
}

// crashBooking is a row of the target's ledger.
type crashBooking struct{ ID, Amount int }

// crashTarget is the outside world: a ledger, and a "model" that never gives the
// same answer twice. It lives in the drill's own process, which nobody kills, and
// all figures are counted here.
type crashTarget struct {
	enforced bool

	mu     sync.Mutex
	rng    *rand.Rand
	clock  int
	ledger map[string][]crashBooking
	byKey  map[string]crashBooking
	// saved is the clock at which a step was first known to be checkpointed, and
	// priced the amount in that checkpoint.
	saved   map[[2]string]int
	priced  map[string]int
	faulted map[string]bool
	hold    *crashHold

	attempts, reruns, found, refused int
}

// crashHold delays one booking.
type crashHold struct {
	order              string
	arrived            chan int // the sender's process id
	overtaken, release chan struct{}
}

func newCrashTarget(enforced bool, seed uint64) *crashTarget {
	return &crashTarget{
		enforced: enforced, rng: rand.New(rand.NewPCG(seed, 3)),
		ledger: map[string][]crashBooking{}, byKey: map[string]crashBooking{},
		saved: map[[2]string]int{}, priced: map[string]int{}, faulted: map[string]bool{},
	}
}

// progress returns the number of orders that are booked.
func (t *crashTarget) progress() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return len(t.ledger)
}

func (t *crashTarget) holdNext() *crashHold {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hold = &crashHold{arrived: make(chan int, 1), overtaken: make(chan struct{}), release: make(chan struct{})}
	return t.hold
}

func (t *crashTarget) handler() http.Handler {
	mux := http.NewServeMux()
	route := func(path string, answer func(crashCall) (crashBooking, int)) {
		mux.HandleFunc("POST "+path, func(w http.ResponseWriter, r *http.Request) {
			var call crashCall
			if json.NewDecoder(r.Body).Decode(&call) != nil {
				w.WriteHeader(http.StatusRequestTimeout) // Its sender was killed.
				return
			}
			t.mu.Lock()
			t.clock++
			if step := [2]string{call.Order, call.Saved}; call.Saved != "" && t.saved[step] == 0 {
				if t.saved[step] = t.clock; call.Saved == "price" {
					t.priced[call.Order] = call.Amount
				}
			}
			reply, status := answer(call)
			t.mu.Unlock()
			w.WriteHeader(status)
			_ = json.NewEncoder(w).Encode(reply)
		})
	}
	route("/begin", func(crashCall) (crashBooking, int) {
		t.attempts++
		return crashBooking{ID: t.clock}, http.StatusOK
	})
	route("/step", t.step)
	route("/book", t.book)
	route("/lookup", func(call crashCall) (crashBooking, int) {
		booking, ok := t.byKey[call.Key]
		if !ok {
			return booking, http.StatusNotFound
		}
		t.found++
		return booking, http.StatusOK
	})
	return mux
}

func (t *crashTarget) step(call crashCall) (crashBooking, int) {
	if saved := t.saved[[2]string{call.Order, call.Step}]; saved != 0 && saved < call.Attempt {
		t.reruns++
	}
	return crashBooking{Amount: t.clock}, http.StatusOK
}

// book fails once for one order in fifty, half of them after it has booked.
func (t *crashTarget) book(call crashCall) (crashBooking, int) {
	switch hold := t.hold; {
	case hold == nil:
	case hold.order == "" && len(t.ledger[call.Order]) == 0:
		hold.order = call.Order
		hold.arrived <- call.PID
		t.mu.Unlock()
		<-hold.release
		t.mu.Lock()
	case hold.order == call.Order:
		close(hold.overtaken)
		t.hold = nil
	}
	fault := 100
	if !t.faulted[call.Order] {
		t.faulted[call.Order], fault = true, t.rng.IntN(100)
	}
	if fault == 0 {
		return crashBooking{}, http.StatusServiceUnavailable
	}
	booking, known := t.byKey[call.Key]
	if known && t.enforced {
		t.refused++
		return booking, http.StatusOK
	}
	booking = crashBooking{ID: t.clock, Amount: call.Amount}
	t.byKey[call.Key], t.ledger[call.Order] = booking, append(t.ledger[call.Order], booking)
	if fault == 1 {
		return crashBooking{}, http.StatusBadGateway
	}
	return booking, http.StatusOK
}
