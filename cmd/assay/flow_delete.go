package main

import (
	"context"

	"github.com/spf13/cobra"
)

func newFlowPruneCommand() *cobra.Command {
	c := newFlowCall("prune --older-than DURATION",
		"Delete the runs of all tenants that succeeded or were canceled long ago",
		cobra.NoArgs, existingDBFlag)
	before := olderThanFlag(c.cmd, "ended")
	_ = c.cmd.Flags().MarkHidden("tenant")
	return c.do(func(ctx context.Context, _ []string) error {
		if c.cmd.Flag("tenant").Changed {
			return usagef("pruning covers all tenants, so it takes no --tenant")
		}
		deleted, err := c.engine.Prune(ctx, *before)
		notef(c.cmd, "runs deleted: %d", deleted)
		return err
	})
}

func newFlowArchiveCommand() *cobra.Command {
	c := newFlowCall("archive WORKFLOW", "Close a workflow to new runs, and keep all that it has",
		cobra.ExactArgs(1), existingDBFlag)
	undo := c.cmd.Flags().Bool("undo", false, "open it again")
	return c.do(func(ctx context.Context, args []string) error { return c.tenant.Archive(ctx, args[0], !*undo) })
}

func newFlowDeleteCommand() *cobra.Command {
	c := newFlowCall("delete WORKFLOW", "Erase a workflow with its versions, secrets and runs",
		cobra.ExactArgs(1), existingDBFlag)
	return c.do(func(ctx context.Context, args []string) error { return c.tenant.DeleteWorkflow(ctx, args[0]) })
}
