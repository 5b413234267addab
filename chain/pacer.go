package chain

import (
	"cmp"
	"sync"
	"time"

	"github.com/assay/assay"
)

const (
	// A tier starts firstWindow calls at once, and more only rampStep apart until answers have
	// shown that its server takes them. So a crowd hears of a limit before all of it is refused.
	firstWindow = 32
	rampStep    = time.Millisecond
	// lateness is how far the schedule makes up for timers that fire late.
	lateness = 40 * time.Millisecond
	// forgetAfter is how long the pace outlasts a refusal, and the window a call.
	forgetAfter = time.Minute
	recentCalls = 256
)

// refusal reports whether e is a server's wish for fewer calls, and not its failure.
func refusal(e *assay.Error) bool {
	return e != nil && len(e.Causes) == 0 &&
		(e.Kind == assay.KindRateLimit || e.Kind == assay.KindOverloaded && e.RetryAfter > 0)
}

// pacer keeps a tier's calls to the rate that its server allows. The queue in front of it is in queue.go.
type pacer struct {
	// New calls wait in line for the head of the queue, and retries go straight there.
	line, head chan struct{}

	mu                      sync.Mutex
	sent, refused           int64
	flight, waiting, window int
	lastSent, lastRefused   time.Time
	// next is when the pace allows a call, and hold when a streak of refusals does.
	next, hold time.Time
	// recent has the starts of the latest calls by their number, or zero for those that were refused.
	recent [recentCalls]time.Time
	// seconds has the first calls of the previous and the current second of traffic.
	seconds [2]point
	// flushed is closed to send all that wait back to admission.
	flushed chan struct{}

	gauge

	// streak is the first of the refusals since a call was last accepted, and latest the last.
	// Of the calls up to the number before, earlier are still in flight.
	streak, latest point
	// gap spaces the calls after a pause, so that few start before the first is refused.
	gap     time.Duration
	before  int64
	earlier int
	// stalled is whether the streak has lasted so long that callers do not wait for its end.
	stalled bool
}

// ticket is one call that the pacer has let through. Its number is from 1.
type ticket struct {
	n  int64
	at time.Time
}

func newPacer() *pacer {
	return &pacer{
		line: make(chan struct{}, 1), head: make(chan struct{}, 1), flushed: make(chan struct{}), window: firstWindow,
	}
}

// due returns when the next call may start, and whether only the ramp holds it back.
func (p *pacer) due(now time.Time, ramps bool) (at time.Time, ramp bool) {
	if p.base > 0 {
		if quiet := now.Sub(p.lastRefused); quiet > forgetAfter && (!p.stalled || quiet > 10*forgetAfter) {
			p.reset()
		}
	}
	if p.window > firstWindow && p.flight == 0 && now.Sub(p.lastSent) > forgetAfter {
		p.window = firstWindow
	}
	if p.base > 0 {
		at = later(p.next, p.hold)
	}
	if ramps && p.flight >= p.window && !at.After(now) {
		return p.lastSent.Add(rampStep), true
	}
	return at, false
}

// send counts a call that starts now, after a wait or not.
func (p *pacer) send(now time.Time, waited bool) ticket {
	p.sent, p.flight, p.lastSent = p.sent+1, p.flight+1, now
	p.recent[p.sent%recentCalls] = now
	if age := now.Sub(p.seconds[1].at); age >= time.Second {
		first := point{ticket{p.sent, now}, p.sent - 1 - p.refused}
		if p.seconds = [2]point{p.seconds[1], first}; age >= 2*time.Second {
			p.seconds[0] = first
		}
	}
	if p.base > 0 {
		from := later(p.next, p.hold)
		if !waited {
			p.idle += max(now.Sub(from), 0)
		} else if late := now.Sub(from) - lateness; late > 0 && p.flight <= p.window {
			p.lost += late
		}
		p.next = later(from, now.Add(-lateness)).Add(max(p.interval(), p.gap))
		p.gap /= 3
		if p.calm++; p.stalled {
			p.hold = now.Add(time.Second)
		}
	}
	return ticket{p.sent, now}
}

func (p *pacer) interval() time.Duration {
	return time.Duration(float64(time.Second) / p.rate(p.waiting))
}

// land counts the end of a call.
func (p *pacer) land(t ticket) {
	if p.flight--; t.n <= p.before {
		p.earlier--
	}
}

// finish ends a call that was not refused.
func (p *pacer) finish(t ticket, answered bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if answered && p.window < 2*p.flight {
		p.window++
	}
	if p.land(t); answered && t.n > p.streak.n && p.streak.n > 0 {
		p.streak, p.stalled, p.hold = point{}, false, time.Time{}
	}
}

// refuse ends a call whose server has asked for a wait, or for none in particular. It
// reports whether the server has accepted nothing for longer than patience, and whether it is
// known to serve other calls.
func (p *pacer) refuse(t ticket, now time.Time, asked, patience time.Duration) (stalled, serving bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.land(t)
	p.refused, p.lag = p.refused+1, max(now.Sub(t.at), p.lag*99/100)
	if p.sent-t.n < recentCalls {
		p.recent[t.n%recentCalls] = time.Time{}
	}
	for _, known := range []*point{&p.mark, &p.streak, &p.latest} {
		if t.n < known.n { // Refusals do not arrive in order.
			known.accepted--
		}
	}
	if here := (point{t, t.n - p.refused}); t.n > p.latest.n {
		if p.streak.n == 0 || here.accepted-p.unsettled(t, now) > p.streak.accepted {
			if p.latest.n > 0 {
				p.conclude(p.latest)
			}
			p.streak, p.before, p.earlier, p.stalled = here, p.sent, p.flight, false
		}
		p.latest = here
	}
	var age time.Duration
	if p.streak.n > 0 {
		age = p.latest.at.Sub(p.streak.at)
	}
	p.observe(p.latest, p.seconds[0], age)
	p.calm, p.lastRefused = 0, now
	p.next = later(p.next, t.at.Add(p.interval()))

	if p.streak.n == 0 { // A later call has been answered already.
		return false, true
	}
	// The pauses grow with a streak. A server rounds its wait up, so a lone refusal stops nobody else.
	asked = cmp.Or(asked, time.Second)
	pause := min(max(age-p.lag, 0)/2, asked)
	if age < asked {
		pause = min(pause, asked-age)
	}
	p.hold, p.gap = later(p.hold, t.at.Add(pause)), min(pause/2, p.lag*3/2)
	if p.measured {
		patience = max(patience, time.Duration(3*float64(time.Second)/p.base))
	}
	if !p.stalled && age >= patience && p.earlier == 0 {
		p.stalled, p.gauge = true, gauge{base: searchFloor, mark: p.latest}
		p.flush()
	}
	return p.stalled, !p.stalled && (p.measured || p.earlier > 0)
}

// unsettled counts the calls of the streak before t that are so young that they may yet be refused.
func (p *pacer) unsettled(t ticket, now time.Time) (calls int64) {
	for n := t.n - 1; n > max(p.streak.n, p.sent-recentCalls); n-- {
		if now.Sub(p.recent[n%recentCalls]) < 2*p.lag {
			calls++
		}
	}
	return calls
}

// reset forgets all refusals.
func (p *pacer) reset() {
	p.gauge, p.stalled, p.streak, p.latest, p.next, p.hold = gauge{}, false, point{}, point{}, time.Time{}, time.Time{}
}

// interrupt sends all that wait back to admission, and forgets the refusals if it is told to.
func (p *pacer) interrupt(forget bool) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.flush(); forget {
		p.reset()
	}
}

func (p *pacer) flush() {
	close(p.flushed)
	p.flushed = make(chan struct{})
}

// stall reports whether the server refuses all calls, and how long it is until one tries it again.
func (p *pacer) stall(now time.Time) (wait time.Duration, stalled bool) {
	if p == nil {
		return 0, false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if due, _ := p.due(now, false); p.stalled {
		return max(due.Sub(now), 0), true
	}
	return 0, false
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
