package main

import (
	"context"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/open/opendb"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

func init() {
	drills["budget"] = drill{"spend one budget from eight processes, and kill some of them", runBudget}
	drills["budget-worker"] = asWorker(budgetSpec.work)
}

type budgetSpec struct {
	DB, Model, Name string
	Limit           int
}

const budgetProcesses, tokensPerCall = 8, 200

// runBudget counts at the vendor, which also bills the calls of killed processes.
func runBudget(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("budget", flag.ContinueOnError)
	spec := budgetSpec{Name: assay.NewVersion()}
	flags.StringVar(&spec.DB, "db", "", "path or URL of the Store (default a new SQLite file)")
	flags.IntVar(&spec.Limit, "limit", 2_000_000, "tokens in the budget")
	kills := flags.Int("kills", 8, "processes to kill and start again")
	if err := flags.Parse(args); err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "assay-drill")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if spec.DB == "" {
		spec.DB = filepath.Join(dir, "budget.db")
	}
	var billed atomic.Int64
	vendor := assaytest.NewServer(assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
		billed.Add(tokensPerCall)
		time.Sleep(10 * time.Millisecond)
		return &assay.Response{Text: "ok", Usage: assay.Usage{InputTokens: 10, OutputTokens: tokensPerCall - 10}}, nil
	}))
	defer vendor.Close()
	spec.Model = "openai:m@" + vendor.URL

	workers := make([]*worker, budgetProcesses)
	defer func() {
		for _, w := range workers {
			w.kill()
		}
	}()
	for i := range budgetProcesses + *kills {
		due := int64(spec.Limit * max(i+1-budgetProcesses, 0) / (*kills + 2))
		for stuck := time.Now().Add(time.Minute); billed.Load() < due; time.Sleep(time.Millisecond) {
			if ctx.Err() != nil || time.Now().After(stuck) {
				return errors.New("the workers have stopped spending")
			}
		}
		workers[i%budgetProcesses].kill()
		if workers[i%budgetProcesses], err = startWorker("budget-worker", spec); err != nil {
			return err
		}
	}
	for _, w := range workers {
		if err := w.Wait(); err != nil {
			return err
		}
	}
	v := &verdict{out: out}
	share := float64(billed.Load()) / float64(spec.Limit)
	v.printf("%d processes, %d kills, %d calls", budgetProcesses, *kills, vendor.Calls())
	v.check(share >= 0.9 && share <= 1, "the vendor billed %.1f%% of the limit (target 90 to 100)", 100*share)
	return v.err()
}

// work calls from two goroutines until the budget is spent.
func (s budgetSpec) work(ctx context.Context) error {
	store, closeStore, err := opendb.Store(ctx, s.DB)
	if err != nil {
		return err
	}
	defer func() { _ = closeStore() }()
	budget, errBudget := chain.NewBudget(&chain.BudgetOptions{
		Store: store, Name: s.Name, PerPeriod: chain.Amount{Tokens: s.Limit}, Period: 1000 * 24 * time.Hour,
	})
	model, errModel := open.Provider(s.Model, os.Getenv)
	models, err := chain.Providers([]chain.Model{{Provider: model}}, &chain.Options{Budget: budget})
	if err := errors.Join(errBudget, errModel, err); err != nil {
		return err
	}
	var callers sync.WaitGroup
	errs := make([]error, 2)
	for i := range errs {
		callers.Go(func() {
			for errs[i] == nil {
				_, errs[i] = models.Generate(ctx, &assay.Request{
					Messages: []assay.Message{{Text: "Hi"}}, MaxTokens: 1000,
				})
			}
			if assay.KindOf(errs[i]) == assay.KindBudget {
				errs[i] = nil
			}
		})
	}
	callers.Wait()
	return errors.Join(append(errs, budget.Sync(ctx))...)
}
