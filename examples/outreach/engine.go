package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/temporal"
	"github.com/assay/assay/flow"
)

// newEngine is all that differs between one machine and a Temporal cluster.
func newEngine(
	ctx context.Context, address string, store assay.Store, opts flow.Options,
) (engine *flow.Engine, closeEngine func(), err error) {
	if address == "" {
		engine, err = flow.New(store, &opts)
		return engine, func() {}, err
	}
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	c, err := client.DialContext(ctx, client.Options{HostPort: address, Logger: log.NewStructuredLogger(logger)})
	if err != nil {
		return nil, nil, fmt.Errorf("no Temporal at %s (start one with: temporal server start-dev): %w", address, err)
	}
	engine, err = temporal.New(store, c, &temporal.Options{Flow: opts, TaskQueue: "outreach"})
	if err != nil {
		c.Close()
	}
	return engine, c.Close, err
}
