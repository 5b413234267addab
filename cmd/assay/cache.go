package main

import (
	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
)

func init() { register(newCacheCommand) }

func newCacheCommand() *cobra.Command {
	prune := &cobra.Command{
		Use: "prune --older-than DURATION", Short: "Delete the answers that were cached long ago", Args: cobra.NoArgs,
	}
	open := existingDBFlag(prune)
	before := olderThanFlag(prune, "were given")
	prune.RunE = func(cmd *cobra.Command, _ []string) error {
		return open.with(func(store assay.Store) error {
			n, err := chain.Prune(cmd.Context(), store, *before)
			notef(cmd, "answers deleted: %d", n)
			return err
		})
	}
	cmd := &cobra.Command{Use: "cache", Short: "Look after the answers that chains have cached"}
	cmd.AddCommand(prune)
	return cmd
}
