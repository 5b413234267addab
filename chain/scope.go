package chain

import (
	"context"
	"sync"
	"time"

	"github.com/assay/assay"
)

type scopeKey struct{}

// scope is the context of one attempt. It collects the origins of the chains
// that run inside. It behaves as [context.WithDeadline] does, but sets the timer
// only when somebody asks whether it has ended, which quick tiers never do.
type scope struct {
	parent   context.Context
	deadline time.Time // zero for none of its own
	// feed is set in a stream, whose time until the first text a chain inside shares out.
	feed *feed

	mu     sync.Mutex
	timed  context.Context
	cancel context.CancelFunc
	closed bool

	inner          assay.Origin
	full, degraded bool // whether there were such answers inside
}

func (s *scope) Deadline() (time.Time, bool) {
	outer, ok := s.parent.Deadline()
	if s.deadline.IsZero() || ok && outer.Before(s.deadline) {
		return outer, ok
	}
	return s.deadline, true
}

func (s *scope) Done() <-chan struct{} { return s.armed().Done() }

func (s *scope) Err() error { return s.armed().Err() }

func (s *scope) Value(key any) any {
	if key == (scopeKey{}) {
		return s
	}
	// Package context finds the nearest cancellation through a value.
	s.mu.Lock()
	ctx := s.timed
	s.mu.Unlock()
	if ctx == nil {
		ctx = s.parent
	}
	return ctx.Value(key)
}

func (s *scope) armed() context.Context {
	if s.deadline.IsZero() {
		return s.parent
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.timed == nil {
		s.timed, s.cancel = context.WithDeadline(s.parent, s.deadline)
		if s.closed {
			s.cancel()
		}
	}
	return s.timed
}

// report notes the answer of a chain inside. The first degraded one gives the
// names, or else the first.
func (s *scope) report(origin assay.Origin) {
	s.mu.Lock()
	defer s.mu.Unlock()
	age := max(s.inner.Age, origin.Age)
	if !s.degraded && (origin.Degraded || !s.full) {
		s.inner = origin
	}
	s.inner.Age = age
	s.full, s.degraded = s.full || !origin.Degraded, s.degraded || origin.Degraded
}

// close ends the scope. It returns the origin of the answers inside, and whether
// only some of them were degraded.
func (s *scope) close() (inner assay.Origin, mixed bool) {
	s.mu.Lock()
	s.closed = true
	inner, mixed, cancel := s.inner, s.full && s.degraded, s.cancel
	s.mu.Unlock()
	if cancel != nil {
		cancel()
	}
	return inner, mixed
}
