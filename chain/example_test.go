package chain_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
)

func ExampleProviders() {
	primary, second := assaytest.Fail(assay.KindQuota), assaytest.Reply("Berlin")

	models, err := chain.Providers([]chain.Model{
		{Name: "primary", Provider: primary},
		{Name: "second", Provider: second},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	resp, err := models.Generate(context.Background(), &assay.Request{
		Messages: []assay.Message{{Text: "What is the capital of Germany?"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resp.Text, resp.Origin.Tier, resp.Origin.Degraded)
	fmt.Println(models.Health().Tiers[0].State)
	// Output:
	// Berlin second true
	// open
}

func ExampleNew() {
	ctx := context.Background()
	store := memory.NewStore()
	letters, err := dlq.New(store, nil)
	if err != nil {
		log.Fatal(err)
	}
	model := assaytest.NewScript(assaytest.Reply("fragile")) // It fails from the second call on.
	askModel := func(ctx context.Context, goods string) (string, error) {
		resp, err := model.Generate(ctx, &assay.Request{Messages: []assay.Message{{Text: goods}}})
		if err != nil {
			return "", err
		}
		return resp.Text, nil
	}
	byKeywords := func(_ context.Context, goods string) (string, error) {
		if strings.Contains(goods, "Akku") {
			return "dangerous", nil
		}
		return "", assay.Errorf(assay.KindNotFound, "no keyword matches")
	}

	classify, err := chain.New([]chain.Tier[string, string]{
		{Name: "model", Model: "small", Run: askModel},
		chain.Cache[string, string]("cache", store, nil),
		{Name: "rules", Run: byKeywords},
		chain.Manual[string, string]("manual", store, nil),
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	for _, goods := range []string{"Vasen", "Vasen", "Akkus", "Kisten"} {
		class, origin, err := classify.Do(ctx, goods)
		if e, ok := errors.AsType[*assay.Error](err); ok && e.Kind == assay.KindParked {
			entry, _ := letters.Get(ctx, e.ID)
			fmt.Printf("parked: %s\n", entry.Payload)
			continue
		}
		fmt.Println(class, origin.Tier, origin.Degraded)
	}
	// Output:
	// fragile model false
	// fragile cache true
	// dangerous rules true
	// parked: "Kisten"
}

func ExampleNewBudget() {
	budget, err := chain.NewBudget(&chain.BudgetOptions{
		PerRun:    chain.Amount{Tokens: 10_000},
		PerPeriod: chain.Amount{Cost: 20},
	})
	if err != nil {
		log.Fatal(err)
	}
	models, err := chain.Providers([]chain.Model{
		{Name: "primary", Provider: assaytest.Reply("ok"), Price: &chain.Price{Input: 3, Output: 15}},
	}, &chain.Options{Budget: budget})
	if err != nil {
		log.Fatal(err)
	}
	ctx := assay.WithRun(context.Background(), "order-4711")

	_, err = models.Generate(ctx, &assay.Request{Messages: []assay.Message{{Text: strings.Repeat("Palette ", 5000)}}})
	fmt.Println(assay.KindOf(err), budget.RunSpending("order-4711").Spent.Tokens)
	// Output: budget 0
}

func ExampleControl_Force() {
	models, err := chain.Providers([]chain.Model{
		{Name: "primary", Provider: assaytest.Reply("one")},
		{Name: "second", Provider: assaytest.Reply("two")},
	}, nil)
	if err != nil {
		log.Fatal(err)
	}
	if err := models.Force("second"); err != nil {
		log.Fatal(err)
	}
	resp, _ := models.Generate(context.Background(), &assay.Request{Messages: []assay.Message{{Text: "Who is there?"}}})
	fmt.Println(resp.Text)
	for _, tier := range models.Health().Tiers {
		fmt.Println(tier.Name, tier.State, tier.Share)
	}
	// Output:
	// two
	// primary disabled 0
	// second up 1
}

func ExampleChain_Replay() {
	ctx := context.Background()
	model := assaytest.NewScript(assaytest.Fail(assay.KindOverloaded), assaytest.Reply("fragile"))
	classify, err := chain.New([]chain.Tier[string, string]{
		{Name: "model", Run: func(ctx context.Context, goods string) (string, error) {
			resp, err := model.Generate(ctx, &assay.Request{Messages: []assay.Message{{Text: goods}}})
			if err != nil {
				return "", err
			}
			return resp.Text, nil
		}},
		chain.Manual[string, string]("manual", memory.NewStore(), nil),
	}, &chain.Options{Name: "shipments"})
	if err != nil {
		log.Fatal(err)
	}
	_, err = classify.Run(ctx, "Vasen")
	fmt.Println(assay.KindOf(err))

	report, err := classify.Replay(ctx, func(_ context.Context, a chain.Answer[string, string]) error {
		fmt.Println("late answer:", a.Input, a.Output) // Tell the sender, idempotently.
		return nil
	}, nil)
	fmt.Println(len(report.Resolved), err)
	// Output:
	// parked
	// late answer: Vasen fragile
	// 1 <nil>
}
