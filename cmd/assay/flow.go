package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/flow"
)

func init() { register(newFlowCommand) }

func newFlowCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "flow", Short: "Validate, publish, run and inspect workflows"}
	cmd.AddCommand(newFlowValidateCommand(), newFlowPublishCommand(), newFlowActivateCommand(), newFlowSecretCommand(),
		newFlowRunCommand(), newFlowWorkCommand(), newFlowSignalCommand(),
		newFlowCancelCommand(), newFlowRetryCommand(), newFlowShowCommand(), newFlowListCommand(),
		newFlowPruneCommand(), newFlowArchiveCommand(), newFlowDeleteCommand())
	return cmd
}

// flowCall is one call of a flow command: its shared flags, and what they open.
type flowCall struct {
	crawl      crawl.Options
	cmd        *cobra.Command
	openStore  storeOpener
	tenantName string
	hostTypes  []string
	models     []string
	opts       flow.Options

	engine *flow.Engine
	tenant *flow.Tenant
}

// newFlowCall makes a command with the shared flags, --db as dbFlag or existingDBFlag does.
func newFlowCall(use, short string, args cobra.PositionalArgs, db func(*cobra.Command) storeOpener) *flowCall {
	cmd := &cobra.Command{Use: use, Short: short, Args: args}
	c := &flowCall{cmd: cmd, openStore: db(cmd)}
	cmd.Flags().StringVar(&c.tenantName, "tenant", "default", "the tenant that owns the workflows and runs")
	return c
}

// do makes work the command's work, with the engine open, and returns the command.
func (c *flowCall) do(work func(ctx context.Context, args []string) error) *cobra.Command {
	c.cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return c.openStore.with(func(store assay.Store) error {
			if err := c.open(store); err != nil {
				return err
			}
			return work(cmd.Context(), args)
		})
	}
	if c.cmd.Flag("model") != nil { // It runs nodes.
		addBrowserFlag(c.cmd, &c.crawl)
	}
	return c.cmd
}

func (c *flowCall) open(store assay.Store) (err error) {
	if c.opts.Model, err = c.model(); err != nil {
		return err
	}
	for _, name := range c.hostTypes {
		t := flow.Stage(name, func(context.Context, any) (any, error) { return nil, errors.ErrUnsupported })
		if name, ok := strings.CutSuffix(name, "=session"); ok {
			t = flow.SessionType[any](name, nil)
		} else {
			t.Settings = nil
		}
		c.opts.Types = append(c.opts.Types, t)
	}
	if !slices.ContainsFunc(c.opts.Types, func(t flow.NodeType) bool { return t.Name == "read_file" }) {
		c.opts.Files = defaultFiles()
	}
	if err := shareBrowser(&c.crawl, &c.opts); err != nil {
		return err
	}
	if c.engine, err = flow.New(store, &c.opts); err == nil {
		c.tenant = c.engine.Tenant(c.tenantName)
	}
	return err
}

func (c *flowCall) hostTypeFlag() {
	c.cmd.Flags().StringSliceVar(&c.hostTypes, "host-type", nil,
		"accept your program's node type `NAME`, or NAME=session, without its schemas")
}

// optionalDB is existingDBFlag for commands that also serve a file alone. Without
// --db and its default file, it gives an empty store.
func optionalDB(cmd *cobra.Command) storeOpener {
	open := existingDBFlag(cmd)
	return func() (assay.Store, func() error, error) {
		if withoutDB(cmd) {
			return memory.NewStore(), func() error { return nil }, nil
		}
		return open()
	}
}

func withoutDB(cmd *cobra.Command) bool {
	db := cmd.Flag("db")
	return !db.Changed && !isFile(db.Value.String())
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

// Package flow accepts no larger blueprint, and no larger value.
const maxBlueprintFile, maxValueFile = 4 << 20, 32 << 20

func readFlowFile(cmd *cobra.Command, args []string, limit int) ([]byte, error) {
	file, err := openInput(cmd, args)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readAtMost(file, limit)
}

func readBlueprint(cmd *cobra.Command, args []string) (*flow.Blueprint, error) {
	data, err := readFlowFile(cmd, args, maxBlueprintFile)
	if err != nil {
		return nil, err
	}
	bp, err := flow.Parse(data)
	return bp, blueprintError(err)
}

// blueprintError leaves out the kind, which adds nothing to a list of problems.
func blueprintError(err error) error {
	if problems, ok := errors.AsType[flow.Problems](err); ok {
		return problems
	}
	return err
}

func (c *flowCall) warn(bp *flow.Blueprint) {
	for _, warning := range c.engine.Warnings(bp) {
		notef(c.cmd, "Warning: %s", warning)
	}
}

func newFlowValidateCommand() *cobra.Command {
	c := newFlowCall("validate [FILE]", "Check a blueprint in JSON or YAML", cobra.MaximumNArgs(1), optionalDB)
	c.hostTypeFlag()
	asJSON := c.cmd.Flags().Bool("json", false, "print the problems as a JSON list")
	return c.do(func(ctx context.Context, args []string) error {
		bp, err := readBlueprint(c.cmd, args)
		if err == nil {
			c.warn(bp)
			err = c.tenant.Validate(ctx, bp)
		}
		problems, ok := errors.AsType[flow.Problems](err)
		if err != nil && !ok {
			return err
		}
		problems = slices.DeleteFunc(problems, func(p flow.Problem) bool {
			unchecked := withoutDB(c.cmd) && p.Field == "settings/name" && strings.HasPrefix(p.Message, "there is no ")
			if unchecked {
				notef(c.cmd, "Not checked without --db: the sub-workflow of node %s.", p.Node)
			}
			return unchecked
		})
		if err = nil; *asJSON {
			err = printJSON(c.cmd, append(flow.Problems{}, problems...))
		} else if len(problems) == 0 {
			_, err = fmt.Fprintf(c.cmd.OutOrStdout(), "%s is valid: %d nodes, %d edges\n",
				bp.Name, len(bp.Nodes), len(bp.Edges))
		}
		if len(problems) > 0 {
			return problems
		}
		return err
	})
}

func newFlowPublishCommand() *cobra.Command {
	c := newFlowCall("publish [FILE]", "Store a blueprint as the current version of its workflow",
		cobra.MaximumNArgs(1), dbFlag)
	c.hostTypeFlag()
	return c.do(func(ctx context.Context, args []string) error {
		bp, err := readBlueprint(c.cmd, args)
		if err != nil {
			return err
		}
		c.warn(bp)
		v, err := c.tenant.Publish(ctx, bp)
		if err != nil {
			return blueprintError(err)
		}
		return printJSON(c.cmd, v)
	})
}

func newFlowActivateCommand() *cobra.Command {
	c := newFlowCall("activate WORKFLOW VERSION", "Make a version the current one, to roll back",
		cobra.ExactArgs(2), existingDBFlag)
	return c.do(func(ctx context.Context, args []string) error {
		version, err := strconv.Atoi(args[1])
		if err != nil || version < 1 {
			return usagef("a version is a number from 1")
		}
		return c.tenant.Activate(ctx, args[0], version)
	})
}

func newFlowSecretCommand() *cobra.Command {
	c := newFlowCall("secret WORKFLOW NAME", "Set a secret variable from standard input; empty input removes it",
		cobra.ExactArgs(2), dbFlag)
	return c.do(func(ctx context.Context, args []string) error {
		value, err := readFlowFile(c.cmd, nil, maxValueFile)
		if err != nil {
			return err
		}
		return c.tenant.SetSecret(ctx, args[0], args[1], strings.TrimRight(string(value), "\r\n"))
	})
}
