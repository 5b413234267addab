package sqlstore

import (
	"context"
	"errors"
	"math"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
)

// never is the stored expiry of a record that has none.
const never = math.MaxInt64

// SweepRows is how many expired records one sweep deletes.
const SweepRows = 500

// Expiry returns the stored form of a record's expiry.
func Expiry(r *assay.Record) int64 {
	if r.Expires.IsZero() {
		return never
	}
	return r.Expires.UnixMicro()
}

// Holds returns a conflict unless w's condition holds for a stored version and expiry.
func Holds(w *assay.Write, version string, expires int64) error {
	if expires <= time.Now().UnixMicro() {
		version = assay.IfAbsent
	}
	if w.If != assay.IfAny && w.If != version {
		return Conflict(w)
	}
	return nil
}

// Conflict returns the error of a write whose condition does not hold.
func Conflict(w *assay.Write) error {
	return assay.Errorf(assay.KindConflict, "a %s record is not as the write expects", w.Record.Kind)
}

// Failure classifies a driver's error. It returns nil for nil.
func Failure(ctx context.Context, err error) error {
	if _, classified := errors.AsType[*assay.Error](err); classified || err == nil {
		return err
	}
	if ctx.Err() != nil {
		return assay.Wrap(ctx.Err())
	}
	return assay.Errorf(assay.KindUnavailable, "the store failed: %w", err)
}

// Pending returns the migrations that a database at version still needs, and
// refuses one that a newer release has migrated further.
func Pending(migrations []string, version int) ([]string, error) {
	if version > len(migrations) {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"the database has schema version %d, and this version of assay knows up to %d: upgrade assay",
			version, len(migrations))
	}
	return migrations[version:], nil
}

// Sweeper paces the deletion of expired records, which rides on commits so that
// a store needs no goroutine.
type Sweeper struct{ next atomic.Int64 }

// Run calls sweep once a minute, or at every call while it finds a full batch.
func (s *Sweeper) Run(sweep func() (deleted int)) {
	now, next := time.Now(), s.next.Load()
	due := now.UnixMicro() >= next && s.next.CompareAndSwap(next, now.Add(time.Minute).UnixMicro())
	if due && sweep() == SweepRows {
		s.next.Store(0)
	}
}
