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
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/dev/standin"
	"github.com/assay/assay/retry"
)

func TestRerunPaysOnlyForWhatChanged(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		estimate := must(f.Estimate(ctx, nil))
		r := f.run()
		assert.Equal(t, []int{1, 1, 3, 3}, []int{r.Changed, r.InReview, r.Usage.Calls, estimate.Usage.Calls})
		assert.Positive(t, r.Usage.Cost)
		status := must(f.Status(ctx))
		assert.Equal(t, catalog.Tally{Filled: 4, Confident: 3, InReview: 1}, status.Fields)
		assert.Equal(t, map[catalog.SourceStatus]int{catalog.SourceDone: 1}, status.Sources)
		assert.Equal(t, map[string]int{"projects": 1}, status.Categories)
		assert.Equal(t, r.Usage, status.Today)
		f.model.take()

		cat := must(f.Category(ctx, "projects"))
		cat.Fields[0].Label, cat.Template = "Title", "{name}"
		must(f.SaveCategory(ctx, "ada", cat))
		assert.Equal(t, 1, must(f.Estimate(ctx, nil)).Unchanged)
		r = f.run()
		assert.Equal(t, []int{1, 0}, []int{r.Unchanged, r.Usage.Calls})

		must(f.SavePrompt(ctx, "ada", catalog.Prompt{ID: "projects.host", Version: 1, Extract: "The institution"}))
		f.run()
		_, asked := f.model.take()
		assert.Equal(t, []string{"host", "city"}, asked)
		assert.Equal(t, 2, f.field("host").PromptVersion)

		r = must(f.Wait(ctx, must(f.Start(ctx, "ada", &catalog.RunOptions{Force: true})).ID, nil))
		assert.Equal(t, []int{1, 3}, []int{r.Unchanged, r.Usage.Calls})
	})
}

func TestCorrectionSurvivesUntilNewEvidence(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.run()
		f.edit("lead", "Prof. Ada Rehberg")
		for _, page := range []string{testPage + " More words.", "name is Moorlicht;"} {
			f.pages.Store("a.example", page)
			f.run()
			assert.Equal(t, catalog.StateConfirmed, f.field("lead").State)
			assert.Contains(t, f.published().Markdown, "Prof. Ada Rehberg")
		}

		f.pages.Store("a.example", "name is Moorlicht; lead is Hanno Velten;")
		f.model.fail(assay.KindRefused)
		f.run()
		assert.Equal(t, catalog.StateConfirmed, f.field("lead").State, "a failure is no evidence")
		f.model.fail("")
		time.Sleep(2 * time.Hour)
		f.run()
		lead := f.field("lead")
		assert.Equal(t, catalog.ReasonContradicted, lead.Reason)
		assert.JSONEq(t, `"Prof. Ada Rehberg"`, string(lead.Value))
		assert.JSONEq(t, `"Hanno Velten"`, string(lead.Finding.Value))
		assert.NotContains(t, f.published().Markdown, "Rehberg")

		must(f.Decide(t.Context(), "ada", f.id, "lead", lead.Revision, catalog.Decision{Action: catalog.Accept}))
		f.pages.Store("a.example", "name is Moorlicht; lead is Hanno Velten; More words.")
		assert.Zero(t, f.run().InReview)
	})
}

func TestFailedFieldIsRetriedHourlyThreeTimesADay(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.model.fail(assay.KindRefused)
		assert.Equal(t, 4, f.run().FailedFields)
		assert.Len(t, all(f.Reviews(t.Context(), catalog.ReviewFilter{})), 4)
		first, _ := f.model.take()
		for _, step := range []struct {
			wait  time.Duration
			tries int
		}{{59 * time.Minute, 0}, {5 * time.Minute, 1}, {22 * time.Hour, 2}} {
			time.Sleep(step.wait)
			f.run()
			times, _ := f.model.take()
			assert.Len(t, times, step.tries*len(first), step.wait)
		}
		f.model.fail("")
		time.Sleep(3 * time.Hour)
		assert.Equal(t, catalog.StateAccepted, f.field("name").State)
	})
}

func TestChainRetriesAfterTwoFourAndEightSeconds(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		cat := must(f.Category(t.Context(), "projects"))
		cat.Fields = cat.Fields[:1]
		must(f.SaveCategory(t.Context(), "ada", cat))
		f.model.fail(assay.KindServer)
		assert.Equal(t, 1, f.run().FailedFields)
		times, _ := f.model.take()
		require.Len(t, times, 4)
		for i, want := range []float64{2, 4, 8} {
			assert.InEpsilon(t, want, times[i+1].Sub(times[i]).Seconds(), 0.11)
		}
	})
}

func TestWorkWaitsForAModelWithoutFailing(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		require.NoError(t, f.Models().Disable("first"))
		r := must(f.Start(t.Context(), "ada", nil))
		time.Sleep(time.Hour + time.Millisecond)
		assert.Equal(t, catalog.StatePending, f.field("name").State)
		assert.Equal(t, catalog.SourceQueued, f.source().Status)
		require.NoError(t, f.Models().Enable("first"))
		r = must(f.Wait(t.Context(), r.ID, nil))
		assert.Equal(t, []int{1, 0, 3}, []int{r.Changed, r.FailedFields, r.Usage.Calls})
	})
}

func TestDegradedFieldsAreRedone(t *testing.T) {
	withFixture(t, func(o *catalog.Options) {
		o.Models[0].Policy.Retry = &retry.Policy{Attempts: 1}
		o.Models = append(o.Models, chain.Model{Name: "second", Provider: assay.ProviderFunc(standin.Read)})
	}, func(t *testing.T, f *fixture) {
		f.model.fail(assay.KindServer)
		f.run()
		assert.Equal(t, "second", f.field("name").Finding.Origin.Tier)
		time.Sleep(10 * time.Minute)
		f.model.fail("")
		time.Sleep(time.Hour)
		assert.Equal(t, "first", f.field("name").Finding.Origin.Tier)
		f.model.take()
		time.Sleep(3 * time.Hour)
		times, _ := f.model.take()
		assert.Empty(t, times)
	})
}

func TestRulesFillInUntilThereIsAModel(t *testing.T) {
	noModel := func(o *catalog.Options) { o.Models = nil }
	withFixture(t, noModel, func(t *testing.T, f *fixture) {
		f.run()
		assert.Equal(t, "Moorlicht", f.published().Title)
		assert.Equal(t, catalog.StateAbsent, f.field("city").State)
		f.stop()
		f.start(nil)
		time.Sleep(5 * time.Minute)
		assert.Equal(t, catalog.StateAccepted, f.field("city").State)
		f.stop()
		f.start(noModel)
		assert.Equal(t, 1, f.run().Unchanged, "rules must not replace a model's values")
	})
}

func TestDeadSiteKeepsItsProfile(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.run()
		f.pages.Delete("a.example")
		for range 2 {
			assert.Equal(t, 1, f.run().Failed)
		}
		assert.Equal(t, catalog.SourceStale, f.source().Status)
		assert.True(t, f.published().Stale)
		assert.Equal(t, "Moorlicht", f.published().Title)
		assert.Equal(t, 1, must(f.Status(t.Context())).DeadLetters.Total)

		f.pages.Store("a.example", testPage)
		must(f.Replay(t.Context(), "ada", dlq.Filter{}))
		time.Sleep(5 * time.Minute)
		assert.False(t, f.published().Stale)
		assert.Zero(t, must(f.Status(t.Context())).DeadLetters.Total)
	})
}

func TestOverlappingRunsPayOnceWithinTheCapOnCalls(t *testing.T) {
	var calls, inFlight, most atomic.Int32
	withFixture(t, func(o *catalog.Options) {
		o.Jobs.Workers, o.Jobs.Poll = 12, time.Second
		o.Models[0].Provider = assay.ProviderFunc(func(
			ctx context.Context, req *assay.Request,
		) (*assay.Response, error) {
			calls.Add(1)
			for n, seen := inFlight.Add(1), most.Load(); n > seen && !most.CompareAndSwap(seen, n); {
				seen = most.Load()
			}
			defer inFlight.Add(-1)
			time.Sleep(time.Second)
			return standin.Read(ctx, req)
		})
	}, func(t *testing.T, f *fixture) {
		f.addSites(7)
		first := must(f.Start(t.Context(), "ada", nil))
		second := f.run()
		assert.Equal(t, 8, must(f.Wait(t.Context(), first.ID, nil)).Changed+second.Changed)
		assert.EqualValues(t, 8*3, calls.Load())
		assert.EqualValues(t, 5, most.Load())
	})
}

func TestDeletedSourceLeavesNoData(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.run()
		f.pages.Delete("a.example")
		f.run()
		require.NoError(t, f.DeleteSource(t.Context(), "ada", f.id))
		for kind := range strings.FieldsSeq("catalog.source catalog.profile catalog.document dlq.entry") {
			assert.Empty(t, all(f.store.List(t.Context(), assay.Query{Kind: kind})), kind)
		}
		assert.Equal(t, "source.delete",
			must(f.Changes(t.Context(), catalog.ChangeFilter{Subject: f.id, Limit: 1}))[0].Action)
	})
}
