package main

import (
	"time"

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
	age := prune.Flags().Duration("older-than", 0, "how long ago they were given, such as 168h")
	prune.RunE = func(cmd *cobra.Command, _ []string) error {
		if *age <= 0 {
			return usagef("--older-than is required, and must be above 0")
		}
		return open.with(func(store assay.Store) error {
			n, err := chain.Prune(cmd.Context(), store, time.Now().Add(-*age))
			notef(cmd, "answers deleted: %d", n)
			return err
		})
	}
	cmd := &cobra.Command{Use: "cache", Short: "Look after the answers that chains have cached"}
	cmd.AddCommand(prune)
	return cmd
}
