// Classifier is an HTTP service that sorts shipments into handling classes. It
// asks a primary model, a second vendor, keyword rules and at last a person, and
// each response says which of them answered.
//
//	ASSAY_MODELS=anthropic:MODEL,openai:MODEL go run ./examples/classifier
//	curl -d '{"order_id":"A-1","description":"2 Paletten Lithium-Akkus"}' http://127.0.0.1:8080/classify
//
// Without ASSAY_MODELS it starts with the rules. Callers have
//
//	POST /classify          200 with the class, or 202 if a person will decide
//	GET  /decisions/{id}    what became of a 202
//
// and operators, with the header "Authorization: Bearer TOKEN",
//
//	GET  /ops/manual        the shipments that wait, oldest first; ?after=ID pages on
//	POST /ops/manual/{id}   settle one: {"class": "fragile", "by": "NAME"}
//	GET  /ops/health        tiers, alerts and spending
//	POST /ops/force/{tier}, /ops/unforce, /ops/disable/{tier}, /ops/enable/{tier}
//
// The token is CLASSIFIER_TOKEN, or else is made up and printed at the start.
package main

import (
	"cmp"
	"context"
	"crypto/rand"
	"flag"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/adapter/open/opendb"
)

func main() {
	addr := flag.String("addr", "127.0.0.1:8080", "address to listen on")
	db := flag.String("db", "classifier.db", "SQLite path or PostgreSQL URL of the manual queue")
	deadline := flag.Duration("deadline", 20*time.Second, "time for one shipment")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, *addr, *db, *deadline)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "classifier:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, addr, db string, deadline time.Duration) error {
	models, err := open.Models(os.Getenv("ASSAY_MODELS"), os.Getenv)
	if err != nil {
		return err
	}
	var providers []assay.Provider
	for _, m := range models {
		providers = append(providers, m.Provider)
	}
	store, closeStore, err := opendb.Store(ctx, db)
	if err != nil {
		return err
	}
	defer closeStore() //nolint:errcheck // Every commit is durable by now.
	c, err := newClassifier(providers, store, assay.LogObserver(slog.Default(), nil))
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", addr)
	if err != nil {
		return err
	}

	given := os.Getenv("CLASSIFIER_TOKEN")
	token := cmp.Or(given, rand.Text())
	fmt.Printf("Listening on http://%s\n", listener.Addr())
	if given == "" {
		fmt.Println("Operator token:", token)
	}
	if len(providers) == 0 {
		fmt.Println("No model is set, so rules and the manual queue answer. " +
			"Add two with ASSAY_MODELS=ADAPTER:MODEL,ADAPTER:MODEL.")
	}
	server := &http.Server{
		Handler:           newHandler(c, token, deadline),
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute + deadline,
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), deadline+15*time.Second)
	defer cancel()
	return server.Shutdown(ctx)
}
