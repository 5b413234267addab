package job_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/job"
)

type (
	named      struct{ Name string }
	result     = *extract.Result[named]
	extraction = assay.Stage[*assay.Document, result]
)

var page = &assay.Document{Text: "Name is Moorlicht;"}

// flakyJudge returns an extraction whose judge fails as often as the counter says.
func flakyJudge(w *world, failures *atomic.Int32) extraction {
	judge := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		if failures.Add(-1) >= 0 {
			return nil, assay.Errorf(assay.KindServer, "injected")
		}
		return standin.Read(ctx, req)
	})
	e, err := extract.New[named](assay.ProviderFunc(standin.Read), &extract.Options{Judge: judge})
	require.NoError(w, err)
	return e.Extract
}

func TestAnOutageIsTriedAgain(t *testing.T) {
	for name, wrap := range map[string]func(*world, extraction) extraction{
		"alone": func(_ *world, s extraction) extraction { return s },
		"in a step": func(_ *world, s extraction) extraction {
			return func(ctx context.Context, doc *assay.Document) (result, error) {
				return job.Step(ctx, "extract", func(ctx context.Context) (result, error) { return s(ctx, doc) })
			}
		},
		"before another stage": func(w *world, s extraction) extraction {
			return assay.Then(s, func(_ context.Context, res result) (result, error) {
				assert.NoError(w, res.Outage())
				return res, nil
			})
		},
	} {
		inWorld(t, func(w *world) {
			var failures atomic.Int32
			j, err := job.New(w.store, "test", wrap(w, flakyJudge(w, &failures)), nil)
			require.NoError(w, err)
			ctx, stop := context.WithCancel(w.Context())
			defer stop()
			go func() { _ = j.Run(ctx) }()

			failures.Store(2)
			res, err := j.Do(ctx, "short", page)
			require.NoError(w, err, name)
			assert.True(w, res.Fields["/Name"].Accepted, name)

			failures.Store(4)
			res, err = j.Do(ctx, "long", page)
			assert.Equal(w, assay.KindServer, assay.KindOf(err), name)
			require.NotNil(w, res, name)
			assert.Equal(w, "Moorlicht", res.Value.Name, name)
			assert.Error(w, res.Outage(), name)

			_, err = j.Replay(ctx, nil)
			require.NoError(w, err, name)
			res, err = j.Wait(ctx, "long")
			require.NoError(w, err, name)
			assert.True(w, res.Fields["/Name"].Accepted, name)
		})
	}
}

func TestOutsideAJobAnOutageIsPassedOnButNotCached(t *testing.T) {
	inWorld(t, func(w *world) {
		var failures atomic.Int32
		failures.Store(1)
		c, err := chain.New([]chain.Tier[*assay.Document, result]{
			{Name: "model", Run: flakyJudge(w, &failures)}, chain.Cache[*assay.Document, result]("cache", w.store, nil),
		}, nil)
		require.NoError(w, err)
		stage := assay.Then(c.Run, func(_ context.Context, res result) (bool, error) {
			return res.Outage() == nil, nil
		})
		for cached, want := range []bool{false, true} {
			complete, err := stage(w.Context(), page)
			require.NoError(w, err)
			assert.Equal(w, want, complete)
			n := 0
			for _, err := range w.store.List(w.Context(), assay.Query{Kind: "chain.answer"}) {
				require.NoError(w, err)
				n++
			}
			assert.Equal(w, cached, n)
		}
	})
}
