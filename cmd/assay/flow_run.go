package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/input/datafile"
)

// workerFlags adds the flags of the commands that run nodes.
func (c *flowCall) workerFlags() {
	flags := c.cmd.Flags()
	flags.StringArrayVar(&c.models, "model", nil,
		"`SPEC` of the model for extract, classify and agent nodes; repeat it for a chain (default $ASSAY_MODELS)")
	flags.BoolVar(&c.opts.AllowPrivate, "allow-private", false,
		"let http and crawl nodes reach private and loopback addresses")
}

// model returns the chain of --model. A command that runs no nodes gets a stand-in,
// so that it knows the node types that need one.
func (c *flowCall) model() (assay.Provider, error) {
	if detach := c.cmd.Flag("detach"); c.cmd.Flag("model") == nil || detach != nil && detach.Value.String() == "true" {
		return assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
			return nil, assay.Errorf(assay.KindUnavailable, "this command calls no model")
		}), nil
	}
	c.models = modelSpecs(c.models)
	if len(c.models) == 0 {
		return nil, nil
	}
	return new(extractFlags).chain(c.models...)
}

// onlyRun has the engine work on no run but the one that it is later told.
func (c *flowCall) onlyRun() *string {
	id := new(string)
	c.opts.Only = func(_, run string) bool { return run == *id }
	c.opts.Grace = -1 // Ctrl-C and --timeout end the command at once.
	return id
}

// reporting returns a context under which the engine reports its trouble, once each.
func (c *flowCall) reporting(ctx context.Context) context.Context {
	last := make(chan string, 1)
	last <- ""
	return assay.WithObserver(ctx, assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type != assay.EventWarning {
			return
		}
		line := fmt.Sprintf("%s: %v", e.Message, e.Err)
		if <-last != line {
			notef(c.cmd, "%s", line)
		}
		last <- line
	}))
}

// drive works until a run has ended.
func (c *flowCall) drive(ctx context.Context, id string) (flow.Run, error) {
	ctx, stop := context.WithCancel(ctx)
	done := make(chan error, 1)
	go func() { done <- c.engine.Run(ctx) }()
	run, err := c.tenant.Wait(ctx, id)
	stop()
	return run, errors.Join(err, <-done)
}

// runnable says why this command cannot run the nodes of a blueprint, if so.
func (c *flowCall) runnable(ctx context.Context, bp *flow.Blueprint, err error) error {
	if err != nil {
		return err
	}
	for _, n := range bp.Nodes {
		if c.opts.Model == nil && slices.Contains([]string{"extract", "classify", "agent"}, n.Type) {
			return fmt.Errorf("the node %s needs --model or ASSAY_MODELS", n.ID)
		}
	}
	return blueprintError(c.tenant.Validate(ctx, bp))
}

// flowFollower holds the flags of the commands that see one run to its end.
type flowFollower struct {
	*flowCall
	id             *string
	timeout        time.Duration
	detach, asJSON bool
}

func newFlowFollower(c *flowCall) *flowFollower {
	f := &flowFollower{flowCall: c, id: c.onlyRun()}
	c.workerFlags()
	c.cmd.Flags().DurationVar(&f.timeout, "timeout", 0, "stop waiting after this long, and leave the run as it is")
	c.cmd.Flags().BoolVar(&f.asJSON, "json", false, "print the whole run, and not only its output")
	return f
}

func (f *flowFollower) detachFlag() {
	f.cmd.Flags().BoolVar(&f.detach, "detach", false, "print the run's id, and leave the work to other processes")
}

func (f *flowFollower) follow(ctx context.Context, id string) error {
	if f.detach {
		_, err := fmt.Fprintln(f.cmd.OutOrStdout(), id)
		return err
	}
	if *f.id = id; f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	run, err := f.drive(f.reporting(ctx), id)
	switch {
	case err != nil && ctx.Err() != nil:
		return fmt.Errorf("the run has not ended; go on with: assay flow work %s", id)
	case err != nil:
	case f.asJSON:
		err = printJSON(f.cmd, run)
	case run.Status == flow.Succeeded:
		err = printJSON(f.cmd, run.Output)
	}
	switch {
	case err == nil && run.Status == flow.Failed:
		return fmt.Errorf("the run failed: %w\nContinue it with: assay flow retry %s", run.Err, id)
	case err == nil && run.Status == flow.Canceled:
		return errors.New("the run was canceled")
	}
	return err
}

// jsonArg reads the value of a flag: JSON, or @FILE in JSON or YAML, or @- for standard input.
func jsonArg(cmd *cobra.Command, flag, text string) (json.RawMessage, error) {
	if path, ok := strings.CutPrefix(text, "@"); ok {
		data, err := readFlowFile(cmd, []string{path}, maxValueFile)
		if err == nil {
			data, err = datafile.ToJSON(data, maxValueFile)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", flag, err)
		}
		return data, nil
	}
	if !json.Valid([]byte(text)) {
		return nil, usagef(`%s must be JSON, such as '{"a": 1}' or '"text"', or @FILE`, flag)
	}
	return json.RawMessage(text), nil
}

func namesFile(arg string) bool {
	extension := strings.ToLower(filepath.Ext(arg))
	return arg == "-" || strings.ContainsAny(arg, `/\`) ||
		slices.Contains([]string{".yaml", ".yml", ".json"}, extension)
}

const flowRunHelp = `Start a run, work on it until it ends, and print its output.

A FILE (a path, or a name that ends in .yaml, .yml or .json) is published first.
The command works on this run alone. If it is interrupted the run stays in the
database: see "assay flow work". It exits 1 unless the run succeeds.`

func newFlowRunCommand() *cobra.Command {
	f := newFlowFollower(newFlowCall("run WORKFLOW|FILE", "Start a run and see it to its end",
		cobra.ExactArgs(1), dbFlag))
	f.cmd.Long = flowRunHelp
	f.detachFlag()
	opts, flags := flow.StartOptions{Variables: map[string]any{}}, f.cmd.Flags()
	input := flags.String("input", "null", "the run's input: `JSON`, or @FILE in JSON or YAML")
	variables := flags.StringArray("var", nil, "`NAME=VALUE` of a variable; the value is JSON, or else text")
	flags.StringVar(&opts.Key, "key", "", "idempotency key: a repeat follows the first run")
	flags.IntVar(&opts.Version, "version", 0, "the version to run (default the current one)")
	return f.do(func(ctx context.Context, args []string) error {
		in, err := jsonArg(f.cmd, "--input", *input)
		if err != nil {
			return err
		}
		for _, pair := range *variables {
			name, value, ok := strings.Cut(pair, "=")
			if opts.Variables[name] = value; !ok {
				return usagef("--var takes NAME=VALUE")
			} else if json.Valid([]byte(value)) {
				opts.Variables[name] = json.RawMessage(value)
			}
		}
		workflow, err := f.prepare(ctx, args[0], &opts)
		if err != nil {
			return err
		}
		run, err := f.tenant.Start(ctx, workflow, in, &opts)
		if err != nil {
			return err
		}
		notef(f.cmd, "run %s of %s, version %d", run.ID, run.Workflow, run.Version)
		return f.follow(ctx, run.ID)
	})
}

// prepare publishes arg if it is a file, and returns the workflow to start.
func (f *flowFollower) prepare(ctx context.Context, arg string, opts *flow.StartOptions) (string, error) {
	if !namesFile(arg) {
		bp, err := f.tenant.Blueprint(ctx, arg, opts.Version)
		if !f.detach {
			err = f.runnable(ctx, bp, err)
		}
		return arg, err
	} else if opts.Version != 0 {
		return "", usagef("--version goes with a workflow's name, and not with a file")
	}
	bp, err := readBlueprint(f.cmd, []string{arg})
	if err = f.runnable(ctx, bp, err); err != nil {
		return "", err
	}
	v, err := f.tenant.Publish(ctx, bp)
	opts.Version = v.Number
	return v.Workflow, err
}

// resume follows a run that exists, after calling first.
func (f *flowFollower) resume(ctx context.Context, id string, first func(context.Context, string) error) error {
	bp, err := f.tenant.RunBlueprint(ctx, id)
	if !f.detach {
		err = f.runnable(ctx, bp, err)
	}
	if err == nil && first != nil {
		err = first(ctx, id)
	}
	if err != nil {
		return err
	}
	return f.follow(ctx, id)
}

func newFlowWorkCommand() *cobra.Command {
	f := newFlowFollower(newFlowCall("work [RUN]", "Work on one run until it ends, or on all until interrupted",
		cobra.MaximumNArgs(1), existingDBFlag))
	f.cmd.PreRun = func(cmd *cobra.Command, args []string) {
		if len(args) == 0 {
			f.opts.Only = func(tenant, _ string) bool { return !cmd.Flag("tenant").Changed || tenant == f.tenantName }
			f.opts.Grace = 0
		}
	}
	return f.do(func(ctx context.Context, args []string) error {
		if len(args) == 1 {
			return f.resume(ctx, args[0], nil)
		}
		if f.timeout > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithTimeout(ctx, f.timeout)
			defer cancel()
		}
		notef(f.cmd, "Working. Stop with Ctrl-C; running nodes then get 30 s to finish.")
		return f.engine.Run(f.reporting(ctx))
	})
}

func newFlowRetryCommand() *cobra.Command {
	f := newFlowFollower(newFlowCall("retry RUN", "Continue a failed run from the failed node",
		cobra.ExactArgs(1), existingDBFlag))
	f.detachFlag()
	items := f.cmd.Flags().Bool("items", false, "repeat the failed items of a run that succeeded, in a new run")
	return f.do(func(ctx context.Context, args []string) error {
		if !*items {
			return f.resume(ctx, args[0], f.tenant.Retry)
		}
		run, err := f.tenant.RetryItems(ctx, args[0])
		if err != nil {
			return err
		}
		notef(f.cmd, "The run %s repeats them.", run.ID)
		return f.resume(ctx, run.ID, nil)
	})
}

func newFlowSignalCommand() *cobra.Command {
	c := newFlowCall("signal RUN NAME [JSON]", "Send a signal to a run", cobra.RangeArgs(2, 3), existingDBFlag)
	var s flow.Signal
	data := c.cmd.Flags().String("data", "null", "the signal's data: `JSON`, or @FILE in JSON or YAML")
	c.cmd.Flags().StringVar(&s.ID, "id", "", "the signal's id: a repeat does nothing")
	c.cmd.Flags().StringVar(&s.Node, "node", "", "the only node that may take it, such as each/7/call")
	return c.do(func(ctx context.Context, args []string) (err error) {
		if s.Name = args[1]; len(args) == 3 && c.cmd.Flag("data").Changed {
			return usagef("give the data either as an argument or with --data")
		} else if len(args) == 3 {
			*data = args[2]
		}
		if s.Data, err = jsonArg(c.cmd, "the data", *data); err == nil {
			err = c.tenant.Signal(ctx, args[0], s)
		}
		if err == nil {
			notef(c.cmd, "The signal is stored. The run takes it once a worker is running and a node waits for it.")
		}
		return err
	})
}

func newFlowCancelCommand() *cobra.Command {
	c := newFlowCall("cancel RUN", "Cancel a running or failed run", cobra.ExactArgs(1), existingDBFlag)
	id := c.onlyRun()
	patience := c.cmd.Flags().Duration("timeout", 10*time.Second, "how long to wait for the run to end")
	return c.do(func(ctx context.Context, args []string) error {
		if err := c.tenant.Cancel(ctx, args[0]); err != nil {
			return err
		}
		*id = args[0]
		ctx, cancel := context.WithTimeout(ctx, *patience)
		defer cancel()
		run, err := c.drive(ctx, *id)
		if err != nil && ctx.Err() != nil {
			notef(c.cmd, "The cancellation is stored. The run ends once its own workers get to it.")
			return nil
		} else if err == nil && run.Status != flow.Canceled {
			return fmt.Errorf("too late: the run has %s", run.Status)
		}
		return err
	})
}
