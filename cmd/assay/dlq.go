package main

import (
	"cmp"
	"context"
	"fmt"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
)

func init() { register(newDLQCommand) }

func newDLQCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dlq", Short: "Look at, replay and discard dead letters"}
	cmd.AddCommand(newDLQListCommand(), newDLQShowCommand(), newDLQReplayCommand(), newDLQExportCommand(),
		newDLQPruneCommand(),
		newDLQChangeCommand("discard", "Give up open dead letters, for a reason; they stay stored",
			"reason", "discarded", (*dlq.Queue).Discard),
		newDLQChangeCommand("resolve", "Record that open dead letters were dealt with by hand",
			"note", "resolved", (*dlq.Queue).Resolve),
		newDLQChangeCommand("restore", "Open discarded or resolved dead letters again",
			"note", "open again", (*dlq.Queue).Restore))
	return cmd
}

// withLetters gives cmd the flag --db, and runs it on the dead letters there.
func withLetters(cmd *cobra.Command, work func(q *dlq.Queue, store assay.Store, args []string) error) *cobra.Command {
	open := existingDBFlag(cmd)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		return open.with(func(store assay.Store) error {
			q, err := dlq.New(store, nil)
			if err != nil {
				return err
			}
			return work(q, store, args)
		})
	}
	return cmd
}

// letterFilterFlags adds the flags that select entries. An empty status means
// that the command takes only open ones.
func letterFilterFlags(cmd *cobra.Command, status string) func(ids []string) (dlq.Filter, error) {
	var f dlq.Filter
	var since, before string
	flags := cmd.Flags()
	if status != "" {
		flags.StringVar(&status, "status", status, "open, replayed, resolved, discarded or all")
	}
	flags.StringVar(&f.Source, "source", "", "only those of a source: job, flow or chain")
	flags.StringVar(&f.Name, "name", "", "only those of one job, blueprint or chain")
	flags.StringVar(&f.Key, "key", "", "only those of a key")
	flags.StringVar(&f.Reason, "reason", "", `only those of a reason, such as "vendor outage"`)
	flags.StringVar((*string)(&f.Kind), "kind", "", "only those of an error kind, such as timeout")
	flags.StringVar(&since, "since", "", "only those received from this `time`: 4h (ago), 2026-03-01, or RFC 3339")
	flags.StringVar(&before, "before", "", "only those received before this `time`")
	flags.IntVar(&f.Limit, "limit", 0, "only the oldest `N`")
	return func(ids []string) (_ dlq.Filter, err error) {
		switch f.IDs, f.Status = ids, dlq.Status(cmp.Or(status, "open")); f.Status {
		case "all":
			f.Status = ""
		case dlq.Open, dlq.Replayed, dlq.Resolved, dlq.Discarded:
		default:
			return f, usagef("--status is open, replayed, resolved, discarded or all, not %q", status)
		}
		if f.Limit < 0 {
			return f, usagef("--limit cannot be negative")
		}
		if f.From, err = letterTime("since", since); err == nil {
			f.Before, err = letterTime("before", before)
		}
		return f, err
	}
}

func letterTime(flag, text string) (time.Time, error) {
	if text == "" {
		return time.Time{}, nil
	}
	if ago, err := time.ParseDuration(text); err == nil && ago >= 0 {
		return time.Now().Add(-ago), nil
	}
	for _, layout := range []string{
		time.RFC3339, time.DateTime, "2006-01-02 15:04", time.DateOnly, "2.1.2006 15:04", "2.1.2006",
	} {
		if t, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			return t, nil
		}
	}
	return time.Time{}, usagef("--%s takes a time such as 4h, 2026-03-01 or 2026-03-01T14:00:00Z, not %q", flag, text)
}

func letterByFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("by", loginOr("command line"), "who makes the change, for the history")
}

func loginOr(name string) string {
	if u, err := user.Current(); err == nil {
		return u.Username
	}
	return name
}

func newDLQListCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "list", Short: "List dead letters, oldest first, and group them by reason", Args: cobra.NoArgs,
	}
	filter := letterFilterFlags(cmd, "open")
	asJSON := cmd.Flags().Bool("json", false, "print each entry as a line of JSON")
	onlySummary := cmd.Flags().Bool("summary", false, "print only the counts by reason")
	return withLetters(cmd, func(q *dlq.Queue, _ assay.Store, _ []string) error {
		f, err := filter(nil)
		if err != nil {
			return err
		}
		summary, err := q.Summary(cmd.Context(), f)
		switch {
		case err != nil:
			return err
		case *onlySummary && *asJSON:
			return printJSON(cmd, summary)
		case *onlySummary:
			_, err = fmt.Fprintln(cmd.OutOrStdout(), summary)
			return err
		case *asJSON:
			_, err = exportLetterLines(cmd, q, f)
		default:
			err = printLetters(cmd, q, f)
		}
		if err == nil {
			notef(cmd, "%s", summary)
		}
		return err
	})
}

func printLetters(cmd *cobra.Command, q *dlq.Queue, f dlq.Filter) error {
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	head := "ID\tSTATUS\tRECEIVED\tFROM\tKEY\tATTEMPTS\tREASON\tMESSAGE\n"
	for e, err := range q.List(cmd.Context(), f) {
		if err != nil {
			return err
		}
		_, _ = fmt.Fprintf(w, "%s%s\t%s\t%s\t%s\t%s\t%d\t%s\t%s\n",
			head, e.ID, e.Status, e.Received.Local().Format(time.DateTime),
			cell(e.Source+"/"+e.Name, 40), cell(cmp.Or(e.Key, "-"), 40),
			e.Attempts, cell(e.Reason, 40), cell(e.Message, 80))
		head = ""
	}
	return w.Flush()
}

// cell makes text fit one cell of a terminal, and keeps it from steering that.
func cell(text string, width int) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsPrint(r) {
			return r
		}
		return ' '
	}, text))
	if len(runes) > width {
		return string(runes[:width-1]) + "…"
	}
	return string(runes)
}

func newDLQShowCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show ID", Short: "Print a dead letter as JSON, with its payload and history", Args: cobra.ExactArgs(1),
	}
	onlyPayload := cmd.Flags().Bool("payload", false, "print only the payload that a replay would use")
	return withLetters(cmd, func(q *dlq.Queue, _ assay.Store, args []string) error {
		e, err := q.Get(cmd.Context(), args[0])
		switch e = legibleLetter(e); {
		case err != nil:
			return err
		case *onlyPayload:
			return printJSON(cmd, e.Input())
		}
		return printJSON(cmd, e)
	})
}

// legibleLetter undoes the escapes for HTML that encoding/json put in e's payloads.
func legibleLetter(e dlq.Entry) dlq.Entry {
	r := strings.NewReplacer(`\\`, `\\`, `\u0026`, "&", `\u003c`, "<", `\u003e`, ">")
	e.Payload, e.Corrected = []byte(r.Replace(string(e.Payload))), []byte(r.Replace(string(e.Corrected)))
	return e
}

// newDLQChangeCommand returns a command that changes the status of named entries.
func newDLQChangeCommand(
	name, short, noteFlag, outcome string,
	change func(*dlq.Queue, context.Context, string, string, string) (dlq.Entry, error),
) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: short}
	by := letterByFlag(cmd)
	note := cmd.Flags().String(noteFlag, "", "why, for the history")
	cmd.Args = cobra.MatchAll(cobra.MinimumNArgs(1), func(*cobra.Command, []string) error {
		if noteFlag == "reason" && strings.TrimSpace(*note) == "" {
			return usagef("--reason is required")
		}
		return nil
	})
	return withLetters(cmd, func(q *dlq.Queue, _ assay.Store, ids []string) error {
		failed := 0
		for _, id := range ids {
			if _, err := change(q, cmd.Context(), id, *by, *note); err != nil {
				failed++
				notef(cmd, "%v", err)
			} else if _, err := fmt.Fprintln(cmd.OutOrStdout(), id, "is", outcome); err != nil {
				return err
			}
		}
		if failed > 0 {
			return fmt.Errorf("%d of %s unchanged", failed, countLetters(len(ids)))
		}
		return nil
	})
}

const dlqPruneHelp = `Delete the resolved and discarded dead letters that nobody has changed for a long time.

With --status open it deletes open ones instead, and with them the only copy of their
inputs: "assay dlq export" saves those. The keys of a job stay; "assay jobs prune --dead"
deletes dead keys together with their letters. After an interruption, run it again.`

func newDLQPruneCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "prune --older-than DURATION",
		Short: "Delete the dead letters that were settled long ago",
		Long:  dlqPruneHelp,
	}
	var f dlq.Filter
	flags := cmd.Flags()
	before := olderThanFlag(cmd, "were last changed")
	flags.StringVar((*string)(&f.Status), "status", "", "only the resolved, discarded or open ones")
	flags.StringVar(&f.Source, "source", "", "only those of a source: job, flow or chain")
	flags.StringVar(&f.Name, "name", "", "only those of one job, blueprint or chain")
	cmd.Args = cobra.MatchAll(cobra.NoArgs, func(*cobra.Command, []string) error {
		if !slices.Contains([]dlq.Status{"", dlq.Resolved, dlq.Discarded, dlq.Open}, f.Status) {
			return usagef("--status is resolved, discarded or open, not %q", f.Status)
		}
		return nil
	})
	return withLetters(cmd, func(q *dlq.Queue, _ assay.Store, _ []string) error {
		n, err := q.Prune(cmd.Context(), *before, f)
		notef(cmd, "dead letters deleted: %d", n)
		return err
	})
}

func countLetters(n int) string {
	if n == 1 {
		return "1 dead letter"
	}
	return strconv.Itoa(n) + " dead letters"
}
