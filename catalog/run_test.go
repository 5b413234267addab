package catalog_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/job"
)

// slowModel gives the fixture a model that takes a second for each call.
func slowModel(o *catalog.Options) {
	model := o.Models[0].Provider
	o.Jobs.Poll = time.Second
	o.Models[0].Provider = assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		time.Sleep(time.Second)
		return model.Generate(ctx, req)
	})
}

func TestOpenBreakerUsesUpNoTries(t *testing.T) {
	for _, fault := range []assay.Kind{assay.KindServer, assay.KindQuota} {
		withFixture(t, nil, func(t *testing.T, f *fixture) {
			f.addSites(5)
			f.model.fail(fault)
			r := must(f.Start(t.Context(), "ada", nil))
			time.Sleep(4*time.Hour + time.Millisecond)
			status := must(f.Status(t.Context()))
			assert.Equal(t, 6, status.Sources[catalog.SourceQueued]+status.Sources[catalog.SourceRunning], fault)
			assert.Zero(t, status.Fields.Failed, fault)
			assert.ErrorContains(t, f.source().Err, "unavailable", fault)

			f.model.fail("")
			time.Sleep(time.Hour)
			r = must(f.Report(t.Context(), r.ID))
			assert.Equal(t, []int{6, 0}, []int{r.Changed, r.FailedFields}, fault)
		})
	}
}

func TestUrgentRunOvertakes(t *testing.T) {
	withFixture(t, slowModel, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		bulk := must(f.Start(ctx, "ada", &catalog.RunOptions{Sources: f.addSites(30)}))
		time.Sleep(time.Second / 2)
		assert.Equal(t, 3, must(f.Status(ctx)).Sources[catalog.SourceRunning])
		urgent := must(f.Start(ctx, "ada", &catalog.RunOptions{Sources: []string{f.id}, Priority: 1}))
		must(f.Wait(ctx, urgent.ID, nil))
		assert.Less(t, must(f.Report(ctx, bulk.ID)).Done, 10)

		var done []int
		assert.Equal(t, 30, must(f.Wait(ctx, bulk.ID, func(r catalog.Report) { done = append(done, r.Done) })).Changed)
		assert.IsNonDecreasing(t, done)
		assert.Less(t, done[0], done[len(done)-1])
	})
}

func TestRunGoesOnAfterARestart(t *testing.T) {
	withFixture(t, slowModel, func(t *testing.T, f *fixture) {
		f.addSites(9)
		r := must(f.Start(t.Context(), "ada", nil))
		time.Sleep(4 * time.Second)
		f.stop()
		unfinished := catalog.ReportFilter{Unfinished: true}
		require.Len(t, must(f.Reports(t.Context(), unfinished)), 1)
		f.start(slowModel)
		r = must(f.Wait(t.Context(), r.ID, nil))
		assert.Equal(t, []int{10, 30}, []int{r.Changed, r.Usage.Calls})
		assert.Empty(t, must(f.Reports(t.Context(), unfinished)))
	})
}

func TestEditAndDeleteWhileASourceRuns(t *testing.T) {
	withFixture(t, slowModel, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		doomed := f.addSites(1)[0]
		r := must(f.Start(ctx, "ada", nil))
		time.Sleep(1500 * time.Millisecond)
		require.Equal(t, 2, must(f.Status(ctx)).Sources[catalog.SourceRunning])
		f.edit("name", "Heidelicht")
		require.NoError(t, f.DeleteSource(ctx, "ada", doomed))
		assert.Equal(t, 1, must(f.Wait(ctx, r.ID, nil)).Total)
		time.Sleep(time.Minute)
		assert.JSONEq(t, `"Heidelicht"`, string(f.field("name").Value))
		for _, kind := range []string{"catalog.source", "catalog.profile", "catalog.document"} {
			assert.Len(t, all(f.store.List(ctx, assay.Query{Kind: kind})), 1, kind)
		}
	})
}

func TestDryRunChangesNothing(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.run()
		f.addSites(2)
		must(f.AddSource(ctx, "ada", "projects", "gone.example"))
		f.model.take()
		before := must(f.Status(ctx))
		e := must(f.Estimate(ctx, nil))
		calls, _ := f.model.take()
		assert.Empty(t, calls)
		assert.Equal(t, before, must(f.Status(ctx)))
		assert.Equal(t, []int{4, 1, 1, 8}, []int{e.Sources, e.Unchanged, e.Unreadable, e.Fields})

		r := f.run()
		assert.Equal(t, []int{4, 2, 1, 1}, []int{r.Total, r.Changed, r.Unchanged, r.Failed})
		assert.Equal(t, r.Usage.Calls, e.Usage.Calls)
		assert.InEpsilon(t, r.Usage.InputTokens, e.Usage.InputTokens, 0.5)
	})
}

// The two catalogs have connections of their own, and share only the servers.
func TestTwoCatalogsShareARunOnPostgres(t *testing.T) {
	db := testenv.Postgres(t)
	for name, queue := range map[string]func(testing.TB) string{
		"river": func(testing.TB) string { return db }, "redis": testenv.Redis,
	} {
		t.Run(name, func(t *testing.T) {
			f, queueURL := &fixture{t: t}, queue(t)
			ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
			var workers, bothAtWork sync.WaitGroup
			bothAtWork.Add(2)
			met := make(chan struct{})
			go func() { bothAtWork.Wait(); close(met) }()
			for range 2 {
				store, closeStore, err := opendb.Store(ctx, db)
				require.NoError(t, err)
				q, closeQueue, err := opendb.Queue(ctx, queueURL)
				require.NoError(t, err)
				t.Cleanup(func() { assert.NoError(t, closeQueue()); assert.NoError(t, closeStore()) })
				arrive := sync.OnceFunc(bothAtWork.Done)
				model := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
					arrive()
					select { // Neither can finish the run alone.
					case <-met:
						return standin.Read(ctx, req)
					case <-ctx.Done():
						return nil, ctx.Err()
					}
				})
				c := must(catalog.New(store, &catalog.Options{
					Models: []chain.Model{{Provider: model, Policy: chain.Policy{Timeout: -1}}},
					Crawl:  crawl.Options{Fetcher: f.fetch, IgnoreRobots: true, Delay: -1},
					Jobs:   job.Options{Queue: q},
				}))
				workers.Go(func() { assert.NoError(t, c.Run(ctx)) })
				f.Catalog = c
			}
			defer workers.Wait()
			defer stop()

			cat := must(catalog.ParseCategory([]byte(testCategory)))
			cat.Name = name
			must(f.SaveCategory(ctx, "ada", cat))
			for i := range 20 {
				host := fmt.Sprintf("s%d.example", i)
				f.pages.Store(host, testPage)
				must(f.AddSource(ctx, "ada", name, host))
			}
			for _, want := range [][]int{{20, 0, 60}, {0, 20, 0}} {
				r := must(f.Wait(ctx, must(f.Start(ctx, "ada", &catalog.RunOptions{Category: name})).ID, nil))
				assert.Equal(t, want, []int{r.Changed, r.Unchanged, r.Usage.Calls})
			}
		})
	}
}
