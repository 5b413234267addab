package main

import (
	"time"

	"github.com/spf13/cobra"
)

// olderThanFlag adds the flag of the commands that prune; since says from what the age counts.
// The result is set, before the command runs, to the time before which things go.
func olderThanFlag(cmd *cobra.Command, since string) *time.Time {
	age := cmd.Flags().Duration("older-than", 0, "how long ago they "+since+", such as 720h")
	before := new(time.Time)
	cmd.PreRunE = func(*cobra.Command, []string) error {
		if *age <= 0 {
			return usagef("--older-than is required, and must be above 0")
		}
		*before = time.Now().Add(-*age)
		return nil
	}
	return before
}
