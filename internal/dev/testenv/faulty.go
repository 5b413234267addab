package testenv

import (
	"context"
	"sync/atomic"

	"github.com/assay/assay"
)

// FaultyStore is a Store whose commits a test can count and break.
type FaultyStore struct {
	assay.Store
	// Commits counts the calls of Commit.
	Commits atomic.Int64
	// Down makes commits fail without effect.
	Down atomic.Bool
	// LoseReplies is the number of coming commits that take effect and yet fail.
	LoseReplies atomic.Int64
	// Before, if set, is called at the start of each commit.
	Before func(ctx context.Context)
}

// Commit implements [assay.Store].
func (s *FaultyStore) Commit(ctx context.Context, writes ...assay.Write) error {
	s.Commits.Add(1)
	if s.Before != nil {
		s.Before(ctx)
	}
	if s.Down.Load() {
		return assay.Errorf(assay.KindUnavailable, "the disk is full")
	}
	err := s.Store.Commit(ctx, writes...)
	if err == nil && s.LoseReplies.Load() > 0 {
		s.LoseReplies.Add(-1)
		return assay.Errorf(assay.KindUnavailable, "the connection broke")
	}
	return err
}
