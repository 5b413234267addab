package compat_test

import (
	"context"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
)

type receipt struct {
	Number string `json:"number"`
	Total  int    `json:"total"`
}

func (h *host) reviewQueue(got chan<- receipt) *review.Queue[receipt] {
	e := must(extract.New[receipt](assaytest.Reply(`{"number":"R-1","total":91}`), &extract.Options{Lean: true}))
	return must(review.New(h.store, "receipts", e, func(_ context.Context, key string, r receipt) error {
		if key == "waiting" {
			got <- r
		}
		return nil
	}, &review.Options{Audit: 1}))
}

var (
	rightTotal = review.Change{Path: "/total", Decision: review.Decision{Action: review.Edit, Value: []byte("19")}}
	acceptAll  = review.Change{Decision: review.Decision{Action: review.Accept}}
)

var reviewArea = area{
	name: "review",
	write: func(h *host) {
		q := h.reviewQueue(nil)
		for _, key := range []string{"waiting", "finished"} {
			receipt := &assay.Document{Text: "Receipt R-1, total 19 EUR"}
			must(q.Add(h.ctx, key, receipt, &assay.File{Data: []byte("original")}))
			must(q.Decide(h.ctx, "ada", key, 0, rightTotal))
		}
		must(q.Decide(h.ctx, "ada", "finished", 1, acceptAll))
		must(q.CheckAudits(h.ctx))
	},
	view: func(h *host) map[string]any {
		q := h.reviewQueue(nil)
		if must(q.Status(h.ctx)).Waiting == 0 {
			return nil // The first release had no review.
		}
		return map[string]any{
			"waiting": must(q.Case(h.ctx, "waiting")), "finished": must(q.Case(h.ctx, "finished")),
			"file": must(q.File(h.ctx, "waiting")),
		}
	},
	carryOn: func(h *host) {
		got := make(chan receipt, 1)
		q := h.reviewQueue(got)
		if must(q.Status(h.ctx)).Waiting == 0 {
			h.Skip("the first release had no review")
		}
		h.work(q.Run)
		must(q.Decide(h.ctx, "bo", "waiting", 1, acceptAll))
		must(q.Job().Wait(h.ctx, "waiting"))
		h.Equal(receipt{"R-1", 19}, <-got)
	},
}
