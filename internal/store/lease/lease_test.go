package lease_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/internal/store/lease"
)

func put(key, condition string) assay.Write {
	return assay.Write{
		Record: assay.Record{Kind: "k", Key: key, Value: []byte("1"), Version: assay.NewVersion()}, If: condition,
	}
}

func withLock(t *testing.T, test func(t *testing.T, s *testenv.FaultyStore, l *lease.Lease)) {
	synctest.Test(t, func(t *testing.T) {
		s := &testenv.FaultyStore{Store: memory.NewStore()}
		l, err := lease.Acquire(t.Context(), s, "lock", time.Minute)
		require.NoError(t, err)
		defer l.Stop()
		test(t, s, l)
	})
}

func TestHeartbeatsKeepTheLock(t *testing.T) {
	withLock(t, func(t *testing.T, s *testenv.FaultyStore, l *lease.Lease) {
		time.Sleep(time.Hour + time.Second)
		_, err := lease.Acquire(t.Context(), s, "lock", time.Minute)
		assert.Equal(t, assay.KindConflict, assay.KindOf(err))
		require.NoError(t, l.Release())
		assert.False(t, l.Lost())
		next, err := lease.Acquire(t.Context(), s, "lock", time.Minute)
		require.NoError(t, err)
		next.Stop()
	})
}

func TestTheOldHolderIsFenced(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memory.NewStore()
		leases, err := lease.Claim(t.Context(), s, time.Minute, put("a", ""), put("b", ""))
		require.NoError(t, err)
		require.NoError(t, s.Commit(t.Context(), put("a", assay.IfAny), put("b", assay.IfAny)))
		require.ErrorIs(t, leases[0].Commit(put("data", "")), lease.ErrLost)
		_, err = s.Get(t.Context(), "k", "data")
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err))
		<-leases[1].Context().Done()
		assert.True(t, leases[1].Lost(), "a heartbeat finds out too")
	})
}

func TestAnotherConflictLeavesTheLeaseHeld(t *testing.T) {
	withLock(t, func(t *testing.T, _ *testenv.FaultyStore, l *lease.Lease) {
		assert.Equal(t, assay.KindConflict, assay.KindOf(l.Commit(put("data", "stale"))))
		assert.NoError(t, l.Confirm())
	})
}

func TestRidesOutAnOutageAndLostReplies(t *testing.T) {
	withLock(t, func(t *testing.T, s *testenv.FaultyStore, l *lease.Lease) {
		s.Down.Store(true)
		time.AfterFunc(40*time.Second, func() { s.Down.Store(false) })
		s.LoseReplies.Store(2)
		require.NoError(t, l.Commit(put("data", "")))
		time.Sleep(time.Hour)
		assert.NoError(t, l.Release(put("more", "")))
	})
}

func TestALongOutageEndsTheLeaseOnTime(t *testing.T) {
	withLock(t, func(t *testing.T, s *testenv.FaultyStore, l *lease.Lease) {
		start := time.Now()
		s.Down.Store(true)
		<-l.Context().Done()
		assert.Equal(t, time.Minute, time.Since(start))
		assert.ErrorIs(t, l.Confirm(), lease.ErrLost)
	})
}

func TestABusyHolderAlwaysHasTwoThirdsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := memory.NewStore()
		leases, err := lease.Claim(t.Context(), s, time.Minute, put("a", ""))
		require.NoError(t, err)
		defer leases[0].Stop()
		ends := map[int64]bool{}
		for range 100 {
			time.Sleep(3 * time.Second)
			require.NoError(t, leases[0].Commit(put("a", "")))
			rec, err := s.Get(t.Context(), "k", "a")
			require.NoError(t, err)
			require.GreaterOrEqual(t, time.Until(rec.Time), 40*time.Second)
			ends[rec.Time.Unix()] = true
		}
		assert.Len(t, ends, 16, "the end moves once in 20 s, and not with each commit")
	})
}
