package main

import (
	"time"

	"github.com/spf13/cobra"
)

// olderThanFlag adds the flag of the commands that prune. The function gives the
// time before which things go.
func olderThanFlag(cmd *cobra.Command) func() (time.Time, error) {
	age := cmd.Flags().Duration("older-than", 0, "how long ago they ended, such as 720h")
	return func() (time.Time, error) {
		if *age <= 0 {
			return time.Time{}, usagef("--older-than is required, and must be above 0")
		}
		return time.Now().Add(-*age), nil
	}
}
