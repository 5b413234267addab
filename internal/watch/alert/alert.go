// Package alert turns conditions that are checked again and again into alerts
// that fire once and clear once, and emits warnings.
package alert

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/assay/assay"
)

// Alert is a condition that needs a look.
type Alert struct {
	// Name tells the alerts of a Set apart.
	Name string
	// Stage and Tier go into the events.
	Stage, Tier string
	Message     string
	// Since is when the alert fired. The Set fills it in.
	Since time.Time
}

// Set holds the alerts that are firing. The zero value is ready, and it is safe
// for concurrent use.
type Set struct {
	mu     sync.Mutex
	active map[string]Alert
}

// Update records whether a's condition holds. If that is news, it emits
// [assay.EventAlert] or [assay.EventCleared] with the message "name: message"
// and returns true.
func (s *Set) Update(ctx context.Context, a Alert, firing bool) bool {
	event, changed := s.Change(a, firing)
	if changed {
		assay.Emit(ctx, event)
	}
	return changed
}

// Change is like Update but leaves emitting to the caller, who may hold a lock
// that an observer must not run under.
func (s *Set) Change(a Alert, firing bool) (event assay.Event, changed bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if _, was := s.active[a.Name]; was == firing {
		return event, false
	}
	a.Since = time.Now()
	event = assay.Event{
		Type: assay.EventCleared, Stage: a.Stage, Origin: assay.Origin{Tier: a.Tier},
		Start: a.Since, Message: a.Name + ": " + a.Message,
	}
	if !firing {
		delete(s.active, a.Name)
		return event, true
	}
	if s.active == nil {
		s.active = map[string]Alert{}
	}
	s.active[a.Name] = a
	event.Type = assay.EventAlert
	return event, true
}

// Active returns the alerts that are firing, by name.
func (s *Set) Active() []Alert {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.SortedFunc(maps.Values(s.active), func(a, b Alert) int { return cmp.Compare(a.Name, b.Name) })
}

// Over reports whether value keeps or puts an alert in the firing state. One
// that is firing clears only at four fifths of the threshold, so that a value
// near the threshold does not flap.
func Over(value, threshold float64, firing bool) bool {
	if firing {
		return value > 0.8*threshold
	}
	return value >= threshold
}

// Warn tells the observers of ctx of trouble that does not stop the work.
func Warn(ctx context.Context, stage, message string, err error) {
	assay.Emit(ctx, assay.Event{Type: assay.EventWarning, Stage: stage, Start: time.Now(), Message: message, Err: err})
}
