package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"os"

	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/temporal"
	"github.com/assay/assay/flow"
)

// scaleForTemporal lowers the load of the flags that were not given.
func scaleForTemporal(flags *flag.FlagSet) (err error) {
	defaults := map[string]string{"items": "300", "rate": "10", "pace": "1m", "lease": "15s"}
	flags.Visit(func(f *flag.Flag) { delete(defaults, f.Name) })
	for name, value := range defaults {
		err = errors.Join(err, flags.Set(name, value))
	}
	return err
}

func (s flowSpec) dial(ctx context.Context) (client.Client, error) {
	logger := slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelError}))
	c, err := client.DialContext(ctx, client.Options{HostPort: s.Temporal, Logger: log.NewStructuredLogger(logger)})
	if err != nil {
		return nil, fmt.Errorf("no Temporal at %s (start one with: temporal server start-dev): %w", s.Temporal, err)
	}
	return c, nil
}

// newEngine picks the driver. On Temporal, each drill has a task queue of its own.
func (s flowSpec) newEngine(
	ctx context.Context, store assay.Store, opts flow.Options,
) (engine *flow.Engine, closeEngine func(), err error) {
	if s.Temporal == "" {
		engine, err = flow.New(store, &opts)
		return engine, func() {}, err
	}
	c, err := s.dial(ctx)
	if err != nil {
		return nil, nil, err
	}
	if engine, err = temporal.New(store, c, &temporal.Options{Flow: opts, TaskQueue: s.Tenant}); err != nil {
		c.Close()
	}
	return engine, c.Close, err
}

// checkHandovers asks Temporal how often the run has continued as new.
func (d *flowDrill) checkHandovers(ctx context.Context, v *verdict) error {
	if d.Temporal == "" {
		return nil
	}
	c, err := d.dial(ctx)
	if err != nil {
		return err
	}
	defer c.Close()
	counted, err := c.CountWorkflow(ctx, &workflowservice.CountWorkflowExecutionsRequest{
		Query: fmt.Sprintf("TaskQueue = %q AND ExecutionStatus = %q", d.Tenant, "ContinuedAsNew"),
	})
	if err != nil {
		return err
	}
	v.check(counted.Count >= 2, "the run continued as new %d times, and must at least twice", counted.Count)
	return nil
}
