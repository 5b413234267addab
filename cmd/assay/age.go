package main

import (
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay/flow"
)

// olderThanFlag adds the flag of the commands that prune; since says from what the age counts.
// The result is set, before the command runs, to the time before which things go.
func olderThanFlag(cmd *cobra.Command, since string) *time.Time {
	age := new(time.Duration)
	ageFlag(cmd, age, "older-than", "how long ago they "+since+", such as 30d or 12h")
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

// ageFlag adds a flag for a duration that may count days.
func ageFlag(cmd *cobra.Command, age *time.Duration, name, usage string) {
	cmd.Flags().Var((*ageValue)(age), name, usage)
}

// ageValue is a duration that may count days.
type ageValue flow.Duration

func (a *ageValue) Set(text string) error { return (*flow.Duration)(a).UnmarshalText([]byte(text)) }
func (a *ageValue) String() string        { return time.Duration(*a).String() }
func (*ageValue) Type() string            { return "duration" }
