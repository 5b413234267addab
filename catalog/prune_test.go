package catalog_test

import (
	"context"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/dev/testenv"
)

// history counts the records of the kinds that grow with use.
func (f *fixture) history() map[string]int {
	counts := map[string]int{}
	for _, kind := range []string{
		"catalog.run", "catalog.outcome", "catalog.change", "catalog.spending", "job.state", "dlq.entry",
	} {
		counts[kind] = len(all(f.store.List(f.t.Context(), assay.Query{Kind: kind})))
	}
	return counts
}

// runDaily runs a changed page on each of some days.
func (f *fixture) runDaily(days int) {
	for range days {
		f.pages.Store("a.example", testPage+" "+time.Now().String())
		f.run()
		time.Sleep(24 * time.Hour)
	}
	synctest.Wait()
}

func rarely(o *catalog.Options) { o.Sweep, o.Jobs.Poll = 6*time.Hour, 6*time.Hour }

func TestHistoryStaysByDefault(t *testing.T) {
	withFixture(t, rarely, func(t *testing.T, f *fixture) {
		f.runDaily(40)
		h := f.history()
		assert.Equal(t, []int{40, 42, 40}, []int{h["catalog.run"], h["catalog.change"], h["catalog.spending"]})
	})
}

func TestRetentionLevelsOff(t *testing.T) {
	retain := func(o *catalog.Options) { rarely(o); o.Retention = 60 * time.Hour }
	withFixture(t, retain, func(t *testing.T, f *fixture) {
		must(f.AddSource(t.Context(), "ada", "projects", "gone.example"))
		f.runDaily(35)
		level, month := f.history(), must(f.Status(t.Context())).Month
		assert.Equal(t, 2, level["catalog.run"])
		assert.Equal(t, 29*must(f.Reports(t.Context(), catalog.ReportFilter{}))[0].Usage.Calls, month.Calls)
		f.runDaily(10)
		assert.Equal(t, level, f.history())
		assert.Equal(t, "Moorlicht", f.published().Title)
	})
}

func TestPruneSurvivesAFailureAtEachCommit(t *testing.T) {
	for failing, reached := int64(1), true; reached; failing++ {
		withFixture(t, rarely, func(t *testing.T, f *fixture) {
			ctx := t.Context()
			for _, host := range []string{"gone.example", "given-up.example"} {
				must(f.AddSource(ctx, "ada", "projects", host))
			}
			f.runDaily(2)
			must(f.DeadLetters().Discard(ctx, all(f.DeadLetters().List(ctx, dlq.Filter{}))[0].ID, "ada", "closed"))
			time.Sleep(time.Hour)
			month := must(f.Status(ctx)).Month

			faulty := &testenv.FaultyStore{Store: f.store}
			faulty.Before = func(context.Context) { faulty.Down.Store(faulty.Commits.Load() >= failing) }
			_, err := must(catalog.New(faulty, nil)).Prune(ctx, time.Now())
			reached = faulty.Down.Load()
			assert.Equal(t, reached, err != nil, err)

			must(f.Prune(ctx, time.Now()))
			assert.Equal(t, map[string]int{
				"catalog.run": 0, "catalog.outcome": 0, "catalog.change": 0,
				"catalog.spending": 2, "job.state": 1, "dlq.entry": 1, // The days' sums, and the open letter.
			}, f.history(), "commit %d failed", failing)
			assert.Equal(t, month.Calls, must(f.Status(ctx)).Month.Calls)
		})
	}
}

func TestPruneKeepsOpenRunsAndRecentVersions(t *testing.T) {
	withFixture(t, rarely, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		p := must(f.Prompt(ctx, "projects.name"))
		for i := range 25 {
			p.Extract = fmt.Sprint("The title, take ", i)
			p = must(f.SavePrompt(ctx, "ada", p))
		}
		f.stop()
		run := must(f.Start(ctx, "ada", nil))
		time.Sleep(time.Hour)
		must(f.Prune(ctx, time.Now()))
		f.start(rarely)
		assert.Equal(t, 1, must(f.Wait(ctx, run.ID, nil)).Changed)
		versions := must(f.PromptHistory(ctx, p.ID))
		require.Len(t, versions, 20)
		assert.Equal(t, 26, versions[0].Version)
	})
}
