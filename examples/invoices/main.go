// Command invoices turns a shop's signed webhooks into invoices in a ledger, lets
// four hours go wrong, and repairs them with the recovery plan.
//
//	go run ./examples/invoices
//
// The shop and the ledger are invented and live in this process. The jobs, dead
// letters and the plan's report are in a temporary SQLite file.
package main

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/job"
	"github.com/assay/assay/reconcile"
)

func main() {
	if err := run(context.Background(), os.Stdout); err != nil {
		fmt.Fprintln(os.Stderr, "invoices:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, out io.Writer) error {
	dir, err := os.MkdirTemp("", "invoices")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, filepath.Join(dir, "assay.db"), nil)
	if err != nil {
		return err
	}
	defer store.Close()

	var shop, ledger system
	invoices, err := newInvoices(store, &ledger)
	if err != nil {
		return err
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	workers.Go(func() { _ = invoices.Run(ctx) }) // It ends with ctx, and returns nil.

	start := time.Now().Add(-6 * time.Hour).Truncate(time.Minute)
	if err := trade(ctx, out, start, invoices, &shop, &ledger); err != nil {
		return err
	}
	dead, err := dlq.New(store, nil)
	if err != nil {
		return err
	}
	summary, err := dead.Summary(ctx, dlq.Filter{})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nBefore: %d orders, %d invoices. Dead letters: %s.\n\n",
		len(shop.all()), len(ledger.all()), summary)

	sides := reconcile.Sides[Order]{Source: shop.list, Target: ledger.list, Fetch: shop.get}
	r, err := reconcile.New(store, invoices, sides, nil)
	if err != nil {
		return err
	}
	report, err := r.Recover(ctx, reconcile.Plan{
		ID:       "ledger-token",
		Owner:    "YOUR NAME",
		Window:   reconcile.Window{From: start.Add(time.Hour)},
		Progress: func(s reconcile.Step) { fmt.Fprintf(out, "%d. %-12s %s\n", s.Number, s.Name, s.Note) },
	})
	if err != nil {
		return err
	}
	fmt.Fprintf(out, "\nRecovery %q %s, owner %s.\n", report.ID, report.Status, report.Owner)
	return audit(out, &shop, &ledger)
}

// newInvoices returns the job that books one invoice for each order. The ledger
// enforces no idempotency key, so the effect can look an invoice up.
func newInvoices(store assay.Store, ledger *system) (*job.Job[Order, bool], error) {
	book := job.Effect[Order, bool]{
		Name: "book",
		Do:   func(_ context.Context, _ string, o Order) (bool, error) { return true, ledger.add(o) },
		Lookup: func(ctx context.Context, _ string, o Order) (booked, found bool, err error) {
			if _, err = ledger.get(ctx, o.ID); assay.KindOf(err) == assay.KindNotFound {
				return false, false, nil
			}
			return true, err == nil, err
		},
	}
	return job.New(store, "invoices", book.Run, &job.Options{
		Effects: []job.AnyEffect{book}, RetryDelay: 10 * time.Millisecond, Poll: 50 * time.Millisecond,
	})
}

// trade plays six hours with an order every ten minutes, of which four go wrong.
func trade(
	ctx context.Context, out io.Writer, start time.Time, invoices *job.Job[Order, bool], shop, ledger *system,
) error {
	secret := rand.Text()
	server := httptest.NewServer(webhook(secret, invoices))
	defer server.Close()
	for i := range 36 {
		switch i {
		case 0:
			fmt.Fprintln(out, "Hour 1    All is well. The shop sends each webhook twice.")
		case 6:
			fmt.Fprintln(out, "Hour 2-3  The ledger books an invoice but its answer is lost. Then its token expires.")
			ledger.setFaults(false, true)
		case 18:
			fmt.Fprintln(out, "Hour 4-5  The webhooks never arrive.")
		case 30:
			fmt.Fprintln(out, "Hour 6    Both faults are fixed.")
			ledger.setFaults(false, false)
		}
		order := Order{
			ID: fmt.Sprint("A-", 1001+i), Cents: 1990 + 250*i, Placed: start.Add(time.Duration(i) * 10 * time.Minute),
		}
		if err := shop.add(order); err != nil {
			return err
		}
		if i >= 18 && i < 30 {
			continue
		}
		first, again := deliver(ctx, server.URL, secret, order), deliver(ctx, server.URL, secret, order)
		if err := errors.Join(first, again); err != nil {
			return err
		}
		if _, err := invoices.Wait(ctx, order.ID); err != nil && assay.KindOf(err) != assay.KindAuth {
			return err
		}
	}
	return nil
}

// audit counts in the ledger itself, without trusting the report.
func audit(out io.Writer, shop, ledger *system) error {
	booked := map[string]int{}
	for _, o := range ledger.all() {
		booked[o.ID]++
	}
	for _, o := range shop.all() {
		if booked[o.ID] != 1 {
			return fmt.Errorf("order %s has %d invoices", o.ID, booked[o.ID])
		}
	}
	fmt.Fprintf(out, "After: %d orders, %d invoices, exactly one for each order.\n", len(shop.all()), len(ledger.all()))
	return nil
}
