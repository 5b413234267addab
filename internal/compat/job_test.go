package compat_test

import (
	"context"
	"iter"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
	"github.com/assay/assay/reconcile"
)

var orderDay = time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)

// shop books an invoice for each order, at a price that is a checkpointed step.
type shop struct {
	*job.Job[int, int]
	reconciler *reconcile.Reconciler
	mu         sync.Mutex
	ledger     map[string][]int
	keys       map[string]string
}

func newShop(h *host, unitPrice int, rejected string) *shop {
	s := &shop{ledger: map[string][]int{}, keys: map[string]string{}}
	book := job.Effect[int, int]{Name: "book", Enforced: true}
	book.Do = func(ctx context.Context, key string, cents int) (int, error) {
		info, _ := job.Current(ctx)
		if info.Key == rejected {
			return 0, assay.Errorf(assay.KindBadRequest, "the ledger rejects %s", key)
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.ledger[info.Key], s.keys[info.Key] = append(s.ledger[info.Key], cents), key
		return cents, nil
	}
	s.Job = must(job.New(h.store, "invoices", func(ctx context.Context, items int) (int, error) {
		cents, err := job.Step(ctx, "price", func(context.Context) (int, error) { return items * unitPrice, nil })
		if err != nil {
			return 0, err
		}
		return book.Run(ctx, cents)
	}, &job.Options{Poll: poll, Effects: []job.AnyEffect{book}}))
	orders := func(context.Context, reconcile.Window) iter.Seq2[reconcile.Item, error] {
		return func(yield func(reconcile.Item, error) bool) {
			yield(reconcile.Item{Key: "done", Time: orderDay.Add(time.Hour)}, nil)
		}
	}
	s.reconciler = must(reconcile.New(h.store, s.Job, reconcile.Sides[int]{Source: orders, Target: orders},
		&reconcile.Options{Start: orderDay.AddDate(0, 0, -100), Every: 200 * 24 * time.Hour}))
	return s
}

var jobArea = area{
	name: "job",
	write: func(h *host) {
		s := newShop(h, 100, "dead")
		stop := h.work(s.Run)
		must(s.Do(h.ctx, "done", 1))
		day := reconcile.Window{From: orderDay, Before: orderDay.Add(24 * time.Hour)}
		plan := reconcile.Plan{ID: "outage", Owner: "ada", Window: day}
		unlocking := func(w assay.Write) bool { return w.Record.Kind == "lease.lock" && w.Op == assay.OpDelete }
		must(newShop(h.dying(unlocking), 100, "").reconciler.Recover(h.ctx, plan))
		stopChecks := h.work(s.reconciler.Run)
		h.until("a window is checked", func() bool { return len(all(s.reconciler.Reports(h.ctx))) > 0 })
		stopChecks()
		_, err := s.Do(h.ctx, "dead", 2)
		h.Equal(assay.KindBadRequest, assay.KindOf(err))
		stop()
		h.NoError(s.Pause(h.ctx, "ada", "the ledger moves"))
		must(s.Submit(h.ctx, "queued", 3, &job.SubmitOptions{Priority: 1, Group: "march"}))
	},
	view: func(h *host) map[string]any {
		s := newShop(h, 0, "")
		return map[string]any{
			"keys": all(s.List(h.ctx, job.Filter{})), "pause": must(s.Paused(h.ctx)),
			"letters": all(must(dlq.New(h.store, nil)).List(h.ctx, dlq.Filter{})),
			"reports": all(s.reconciler.Reports(h.ctx)), "recoveries": all(s.reconciler.Recoveries(h.ctx)),
		}
	},
	carryOn: func(h *host) {
		s := newShop(h, 7, "")
		dead := must(s.Get(h.ctx, "dead"))
		h.work(s.Run)
		h.Equal(100, must(s.Do(h.ctx, "done", 1)))
		must(s.Replay(h.ctx, &dlq.ReplayOptions{By: "ada"}))
		h.Equal(200, must(s.Wait(h.ctx, "dead")), "the checkpoint holds")
		h.Equal(job.Queued, must(s.Get(h.ctx, "queued")).State, "the pause holds")
		h.NoError(s.Resume(h.ctx))
		h.Equal(21, must(s.Wait(h.ctx, "queued")))
		h.Equal(map[string][]int{"dead": {200}, "queued": {21}}, s.ledger)
		h.ErrorContains(dead.Err, s.keys["dead"], "the idempotency key is the same")
		recovered := must(s.reconciler.Recover(h.ctx, reconcile.Plan{ID: "outage", Owner: "ada"}))
		h.Equal(reconcile.Succeeded, recovered.Status)
	},
}

// classify asks a model that knows one answer, or is down if that is empty.
func classify(h *host, answer, text string) (string, error) {
	model := func(context.Context, string) (string, error) {
		if answer == "" {
			return "", assay.Errorf(assay.KindUnavailable, "the model is down")
		}
		return answer, nil
	}
	return must(chain.New([]chain.Tier[string, string]{
		{Name: "model", Run: model},
		chain.Cache[string, string]("cache", h.store, &chain.CacheOptions[string]{MaxAge: century}),
		chain.Manual[string, string]("manual", h.store, nil),
	}, nil)).Run(h.ctx, text)
}

var chainArea = area{
	name: "chain",
	write: func(h *host) {
		must(classify(h, "fragile", "Gläser"))
		_, err := classify(h, "", "Klavier")
		h.Equal(assay.KindParked, assay.KindOf(err))
	},
	view: func(h *host) map[string]any { return map[string]any{"cached": must(classify(h, "", "Gläser"))} },
	carryOn: func(h *host) {
		letters := must(dlq.New(h.store, nil))
		parked := all(letters.List(h.ctx, dlq.Filter{Source: "chain"}))
		h.Len(parked, 1)
		h.JSONEq(`"Klavier"`, string(parked[0].Payload))
		h.Equal(dlq.Resolved, must(letters.Resolve(h.ctx, parked[0].ID, "ada", "bulky")).Status)
	},
}
