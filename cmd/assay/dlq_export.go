package main

import (
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/input/table"
)

func newDLQExportCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "export", Short: "Write dead letters with their payloads as CSV or JSON Lines", Args: cobra.NoArgs,
	}
	filter := letterFilterFlags(cmd, "open")
	format := cmd.Flags().String("format", "csv", "csv for a spreadsheet, or jsonl, which is exact and has the history")
	return withLetters(cmd, func(q *dlq.Queue, _ assay.Store, _ []string) error {
		f, err := filter(nil)
		if err != nil {
			return err
		}
		export := exportLetterTable
		if *format == "jsonl" {
			export = exportLetterLines
		} else if *format != "csv" {
			return usagef("--format is csv or jsonl, not %q", *format)
		}
		n, err := export(cmd, q, f)
		if err == nil {
			notef(cmd, "Exported %s.", countLetters(n))
		}
		return err
	})
}

func exportLetterLines(cmd *cobra.Command, q *dlq.Queue, f dlq.Filter) (n int, _ error) {
	enc := jsonLines(cmd.OutOrStdout())
	for e, err := range q.List(cmd.Context(), f) {
		if err == nil {
			err = enc.Encode(legibleLetter(e))
		}
		if err != nil {
			return n, err
		}
		n++
	}
	return n, nil
}

func exportLetterTable(cmd *cobra.Command, q *dlq.Queue, f dlq.Filter) (n int, _ error) {
	w := table.NewWriter(cmd.OutOrStdout())
	if err := w.Write("id", "status", "source", "name", "key", "reason", "kind", "stage", "message", "attempts",
		"received", "first_failed", "last_failed", "changed_by", "note", "payload", "corrected"); err != nil {
		return 0, err
	}
	for e, err := range q.List(cmd.Context(), f) {
		if err == nil {
			e = legibleLetter(e)
			last := e.History[len(e.History)-1]
			err = w.Write(e.ID, string(e.Status), e.Source, e.Name, e.Key, e.Reason,
				string(e.Kind), e.Stage, e.Message, strconv.Itoa(e.Attempts),
				e.Received.Format(time.RFC3339), e.FirstFailed.Format(time.RFC3339), e.LastFailed.Format(time.RFC3339),
				last.By, last.Note, string(e.Payload), string(e.Corrected))
		}
		if err != nil {
			return n, err
		}
		n++
	}
	return n, w.Flush()
}
