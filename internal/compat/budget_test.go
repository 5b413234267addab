package compat_test

import (
	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

// sharedBudget has a period that ends in 2198.
func sharedBudget(h *host) *chain.Budget {
	b := must(chain.NewBudget(&chain.BudgetOptions{
		Store: h.store, Name: "fleet", Period: 2 * century, RunIdle: century,
		PerPeriod: chain.Amount{Tokens: 10_000}, PerRun: chain.Amount{Tokens: 1000},
	}))
	h.NoError(b.Sync(h.ctx))
	return b
}

var budgetArea = area{
	name: "budget",
	write: func(h *host) {
		b := sharedBudget(h)
		b.Charge("order-1", chain.Amount{Tokens: 900, Cost: 0.25})
		h.NoError(b.Sync(h.ctx))
	},
	view: func(h *host) map[string]any { return map[string]any{"period": sharedBudget(h).PeriodSpending()} },
	carryOn: func(h *host) {
		if len(h.records("chain.budget")) == 0 {
			h.Skip("the first release had no shared budgets")
		}
		b := sharedBudget(h)
		h.Equal(chain.Amount{Tokens: 900, Cost: 0.25}, b.PeriodSpending().Spent)
		list := []chain.Model{{Name: "m", Provider: assaytest.Reply("Moin")}}
		models := must(chain.Providers(list, &chain.Options{Budget: b}))
		req := &assay.Request{Messages: []assay.Message{{Text: "Hallo"}}, MaxTokens: 200}
		_, err := models.Generate(assay.WithRun(h.ctx, "order-1"), req)
		h.Equal(assay.KindBudget, assay.KindOf(err), "the run's spending holds")
		must(models.Generate(assay.WithRun(h.ctx, "order-2"), req))
		h.NoError(b.Sync(h.ctx))
	},
}
