package main

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/job"
)

func init() { register(newJobsCommand) }

func newJobsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "jobs", Short: "Count and prune the keys of jobs and guards"}
	cmd.AddCommand(newJobsListCommand(), newJobsPruneCommand())
	return cmd
}

// storedJob operates on a job's keys without its code. It must not be run.
func storedJob(store assay.Store, name string) (*job.Job[json.RawMessage, json.RawMessage], error) {
	return job.New(store, name,
		func(context.Context, json.RawMessage) (json.RawMessage, error) { return nil, nil }, nil)
}

func newJobsListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the jobs, and count their keys by state", Args: cobra.NoArgs}
	open := existingDBFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print each job as a line of JSON")
	cmd.RunE = func(*cobra.Command, []string) error {
		return open.with(func(store assay.Store) error { return listJobs(cmd, store, *asJSON) })
	}
	return cmd
}

func listJobs(cmd *cobra.Command, store assay.Store, asJSON bool) error {
	names, err := job.Names(cmd.Context(), store)
	if err != nil {
		return err
	}
	if len(names) == 0 {
		notef(cmd, "No job has keys in this database.")
	}
	w, head := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0), "NAME\tQUEUED\tRUNNING\tDONE\tDEAD\n"
	for _, name := range names {
		j, err := storedJob(store, name)
		if err != nil {
			return err
		}
		c, err := j.Counts(cmd.Context(), "")
		switch {
		case err != nil:
		case asJSON:
			err = jsonLines(cmd.OutOrStdout()).Encode(struct {
				Name string `json:"name"`
				job.Counts
			}{name, c})
		default:
			_, err = fmt.Fprintf(w, "%s%s\t%d\t%d\t%d\t%d\n", head, name, c.Queued, c.Running, c.Done, c.Dead)
		}
		if head = ""; err != nil {
			return err
		}
	}
	return w.Flush()
}

const jobsPruneHelp = `Delete the keys of the named jobs or guards that were done long ago, with their
results, checkpoints and effects. A deleted key is new again, so keep keys for longer
than any sender repeats them. After an interruption, run the command again.

--dead also deletes the keys that died that long ago, with their dead letters, even
open ones. A dead letter has the only copy of its input: "assay dlq export" saves it.`

func newJobsPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune --older-than DURATION NAME...", Short: "Delete the keys that ended long ago", Long: jobsPruneHelp,
	}
	open := existingDBFlag(cmd)
	before := olderThanFlag(cmd, "ended")
	dead := cmd.Flags().Bool("dead", false, "also delete dead keys, with their dead letters")
	cmd.Args = func(_ *cobra.Command, names []string) error {
		if len(names) == 0 {
			return usagef(`name the jobs to prune; "assay jobs list" shows them`)
		}
		return nil
	}
	cmd.RunE = func(_ *cobra.Command, names []string) error {
		return open.with(func(store assay.Store) error {
			return pruneJobs(cmd, store, names, *before, *dead)
		})
	}
	return cmd
}

func pruneJobs(cmd *cobra.Command, store assay.Store, names []string, before time.Time, withDead bool) error {
	known, err := job.Names(cmd.Context(), store)
	if err != nil {
		return err
	}
	for _, name := range names {
		j, err := storedJob(store, name)
		if err != nil {
			return err
		}
		var dead int
		done, err := j.Prune(cmd.Context(), before)
		if err == nil && withDead {
			dead, err = j.PruneDead(cmd.Context(), before)
		}
		if slices.Contains(known, name) {
			notef(cmd, "%s: keys deleted: %d done, %d dead", name, done, dead)
		} else {
			notef(cmd, `%s: no job of this name has keys; "assay jobs list" shows those that do`, name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
