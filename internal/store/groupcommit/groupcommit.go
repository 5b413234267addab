// Package groupcommit merges the commits of concurrent callers into one, so
// that they share a round trip and a flush to disk on any [assay.Store].
package groupcommit

import (
	"context"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

// timeout bounds a merged commit, whatever the deadlines of its callers.
const timeout = 30 * time.Second

// Wrap returns s with a Commit that takes along the commits that arrived while
// the one before was under way. Each stays all or nothing and fails only for
// its own conditions, and a lone commit is not delayed. There is nothing to
// close. A Store inside a transaction, or one already wrapped, is returned as is.
func Wrap(s assay.Store) assay.Store {
	if _, wrapped := s.(*store); wrapped || InTransaction(s) {
		return s
	}
	return &store{Store: s}
}

// Unwrap returns the Store that was given to [Wrap].
func Unwrap(s assay.Store) assay.Store {
	if wrapped, ok := s.(*store); ok {
		return wrapped.Store
	}
	return s
}

// InTransaction reports whether s wraps the host's open transaction.
func InTransaction(s assay.Store) bool {
	tx, ok := s.(interface{ InTransaction() bool })
	return ok && tx.InTransaction()
}

type store struct {
	assay.Store
	mu      sync.Mutex
	waiting []*call
	busy    bool
}

type call struct {
	ctx    context.Context
	writes []assay.Write
	result chan error
	group  *group // nil while it waits
}

// group is a merged commit under way. Its callers own its goroutine: the last
// one to give up cancels it and waits.
type group struct {
	calls   []*call
	callers int // those who have not given up
	ctx     context.Context
	cancel  context.CancelFunc
}

func (s *store) Commit(ctx context.Context, writes ...assay.Write) error {
	if err := ctx.Err(); err != nil {
		return assay.Wrap(err)
	}
	c := &call{ctx: ctx, writes: slices.Clone(writes), result: make(chan error, 1)}
	s.mu.Lock()
	s.waiting = append(s.waiting, c)
	first := !s.busy
	s.busy = true
	s.mu.Unlock()
	if first {
		runtime.Gosched() // Callers that are about to commit come along.
		g := s.next()
		if len(g.calls) == 1 {
			return s.alone(g)
		}
		go s.run(g)
	}

	select {
	case err := <-c.result:
		return err
	case <-ctx.Done():
	}
	if s.leave(c) && <-c.result == nil {
		return nil
	}
	return assay.Wrap(ctx.Err())
}

// leave takes c out, and reports whether it was the last caller of its group.
func (s *store) leave(c *call) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if c.group == nil {
		s.waiting = slices.DeleteFunc(s.waiting, func(other *call) bool { return other == c })
		return false
	}
	if c.group.callers--; c.group.callers > 0 {
		return false
	}
	c.group.cancel()
	return true
}

// next forms the next group, or returns nil if no call waits.
func (s *store) next() *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	var calls []*call
	calls, s.waiting = pick(s.waiting)
	if s.busy = len(calls) > 0; !s.busy {
		return nil
	}
	g := &group{calls: calls, callers: len(calls)}
	g.ctx, g.cancel = context.WithTimeout(context.WithoutCancel(calls[0].ctx), timeout)
	for _, c := range calls {
		c.group = g
	}
	return g
}

// alone commits a group of one on its caller's goroutine, and hands on the calls
// that arrive meanwhile.
func (s *store) alone(g *group) error {
	c := g.calls[0]
	defer g.cancel()
	defer context.AfterFunc(c.ctx, g.cancel)()
	s.commit(g.ctx, g.calls)
	if next := s.next(); next != nil {
		go s.run(next)
	}
	err := <-c.result
	if err != nil && c.ctx.Err() != nil {
		return assay.Wrap(c.ctx.Err())
	}
	return err
}

// run commits g, and further groups until no call waits.
func (s *store) run(g *group) {
	for ; g != nil; g = s.next() {
		s.commit(g.ctx, g.calls)
		g.cancel()
		runtime.Gosched() // Those who have just been answered may have more to commit.
	}
}

// pick splits off the calls that fit into one commit, the first always.
func pick(waiting []*call) (taken, rest []*call) {
	if len(waiting) < 2 {
		return waiting, nil
	}
	records := make(map[[2]string]bool, len(waiting))
	touched := func(w assay.Write) bool { return records[[2]string{w.Record.Kind, w.Record.Key}] }
	count, size := 0, 0
	for i, c := range waiting {
		count += len(c.writes)
		for _, w := range c.writes {
			size += len(w.Record.Value)
		}
		if i > 0 && (count > assay.MaxWrites || size > assay.MaxCommitBytes) {
			return taken, append(rest, waiting[i:]...)
		}
		if slices.ContainsFunc(c.writes, touched) {
			rest = append(rest, c)
			continue
		}
		for _, w := range c.writes {
			records[[2]string{w.Record.Kind, w.Record.Key}] = true
		}
		taken = append(taken, c)
	}
	return taken, rest
}

// commit commits calls together. If the Store refuses them, it halves the group
// until the refusal is with the call that caused it.
func (s *store) commit(ctx context.Context, calls []*call) {
	count := 0
	for _, c := range calls {
		count += len(c.writes)
	}
	writes := make([]assay.Write, 0, count)
	for _, c := range calls {
		writes = append(writes, c.writes...)
	}
	err := shield.Call(func() error { return s.Store.Commit(ctx, writes...) })
	if kind := assay.KindOf(err); len(calls) > 1 && (kind == assay.KindConflict || kind == assay.KindInvalidInput) {
		var halves sync.WaitGroup
		halves.Go(func() { s.commit(ctx, calls[:len(calls)/2]) })
		s.commit(ctx, calls[len(calls)/2:])
		halves.Wait()
		return
	}
	for _, c := range calls {
		c.result <- err
	}
}
