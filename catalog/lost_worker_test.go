package catalog_test

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/internal/dev/testenv"
)

// freeze has a worker take the source and freeze in its first call of the model, or
// else when it links the answers. Another process is then started in its place.
func (f *fixture) freeze(inCall bool, adjust func(*catalog.Options)) (thaw func()) {
	f.stop()
	shared, thawed := f.store, make(chan struct{})
	own := &testenv.FaultyStore{Store: shared}
	var asked atomic.Bool
	stop := func(now bool) {
		if now {
			own.Down.Store(true)
			<-thawed
		}
	}
	f.store = stopping{own, func(kind string) { stop(asked.Load() && strings.HasPrefix(kind, "normalize.")) }}
	f.start(func(o *catalog.Options) {
		o.Jobs.Workers = 1
		o.Models[0].Provider = assay.ProviderFunc(func(ctx context.Context, r *assay.Request) (*assay.Response, error) {
			stop(inCall)
			asked.Store(true)
			return standin.Read(ctx, r)
		})
	})
	must(f.Start(f.t.Context(), "ada", nil))
	time.Sleep(time.Second)
	require.Equal(f.t, catalog.SourceRunning, f.source().Status)
	stopFrozen := f.stop
	f.store = shared
	f.start(adjust)
	time.Sleep(10 * time.Minute)
	return func() {
		own.Down.Store(false)
		close(thawed)
		time.Sleep(time.Minute)
		stopFrozen()
	}
}

// stopping tells of each record before it is read.
type stopping struct {
	assay.Store
	before func(kind string)
}

func (s stopping) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	s.before(kind)
	return s.Store.Get(ctx, kind, key)
}

func TestAThawedWorkerChangesNothing(t *testing.T) {
	for _, inCall := range []bool{false, true} {
		withFixture(t, nil, func(t *testing.T, f *fixture) {
			thaw := f.freeze(inCall, nil)
			if !inCall {
				f.pages.Store("a.example", strings.Replace(testPage, "Moorlicht", "Moorfeuer", 1))
				f.run()
			}
			done := must(f.Profile(t.Context(), f.id))
			require.Equal(t, catalog.SourceDone, done.Source.Status)
			thaw()
			assert.Equal(t, done, must(f.Profile(t.Context(), f.id)))
		})
	}
}

func TestASourceWhoseWorkersDieIsNotLeftRunning(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		defer f.freeze(true, func(o *catalog.Options) { o.Jobs.MaxCrashes = 1 })()
		assert.Equal(t, catalog.SourceFailed, f.source().Status)
		require.NotNil(t, f.source().Err)
		assert.ErrorContains(t, f.source().Err, "died or stalled")
	})
}
