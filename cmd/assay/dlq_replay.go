package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/input/textenc"
	"github.com/assay/assay/job"
)

const dlqReplayHelp = `Replay open dead letters, oldest first: those named, or all that match the flags.

The command runs none of your code. It reopens each key in the database, and the
workers of your own program do the work, so they must be running. It hands over a
first handful, waits for the outcome, and goes on in batches only if that was good.
After an interruption, run it again.

What a chain's manual tier has parked has no workers, and is left open: call
Chain.Replay in your program, or deal with it by hand and "assay dlq resolve" it.
With --payload, the correction is stored for that replay.

It exits 1 if it stopped early or a dead letter failed again.`

// letterReplay is one call of "assay dlq replay".
type letterReplay struct {
	cmd  *cobra.Command
	opts dlq.ReplayOptions

	check, payload, happened           string
	noWait, notHappened, redo, useJSON bool
}

func newDLQReplayCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "replay [ID...]", Short: "Hand dead letters back to their workers", Long: dlqReplayHelp}
	r := &letterReplay{cmd: cmd}
	filter, by, flags := letterFilterFlags(cmd, ""), letterByFlag(cmd), cmd.Flags()
	flags.StringVar(&r.opts.Note, "note", "", "why, for the history")
	flags.BoolVar(&r.opts.DryRun, "dry-run", false, "list what would be replayed, and change nothing")
	flags.IntVar(&r.opts.First, "first", 5, "size of the first batch")
	flags.IntVar(&r.opts.Batch, "batch", 25, "size of the other batches")
	flags.DurationVar(&r.opts.Wait, "wait", 30*time.Second, "how long the workers may take over a batch")
	flags.BoolVar(&r.noWait, "no-wait", false, "hand everything over at once, unchecked, for workers that start later")
	flags.BoolVar(&r.opts.KeepGoing, "keep-going", false, "go on although dead letters fail again")
	flags.StringVar(&r.check, "check", "", "shell `command` that checks the target after each batch; "+
		"it reads the keys, one a line, and stops the replay by failing")
	flags.StringVar(&r.payload, "payload", "",
		"`file` (or -) with a corrected payload for one ID; the original is kept")
	flags.StringVar(&r.happened, "happened", "",
		"for one ID of unknown outcome: the effect is at the target, with this `JSON` as its result")
	flags.BoolVar(&r.notHappened, "not-happened", false,
		"for one ID of unknown outcome: the effect is not at the target, so send it")
	flags.BoolVar(&r.redo, "redo-steps", false,
		"compute a job's checkpointed steps anew; its effects are still not repeated")
	flags.BoolVar(&r.useJSON, "json", false, "print the report as JSON")
	cmd.MarkFlagsMutuallyExclusive("happened", "not-happened")
	cmd.MarkFlagsMutuallyExclusive("no-wait", "check")
	cmd.Args = func(_ *cobra.Command, ids []string) error {
		switch {
		case (r.payload != "" || r.happened != "" || r.notHappened) && len(ids) != 1:
			return usagef("--payload, --happened and --not-happened need exactly one ID")
		case r.opts.First < 1 || r.opts.Batch < 1 || r.opts.Wait <= 0:
			return usagef("--first, --batch and --wait must be positive")
		}
		return nil
	}
	return withLetters(cmd, func(q *dlq.Queue, store assay.Store, ids []string) (err error) {
		if r.opts.Filter, err = filter(ids); err != nil {
			return err
		}
		r.opts.By = *by
		return r.run(cmd.Context(), q, store)
	})
}

func (r *letterReplay) run(ctx context.Context, q *dlq.Queue, store assay.Store) error {
	switch err := r.narrow(ctx, q); {
	case errors.Is(err, errNoWorkers) && r.payload != "" && !r.opts.DryRun:
		if err := r.prepare(ctx, q, store); err != nil {
			return err
		}
		return fmt.Errorf("the correction is stored, but %w", err)
	case err != nil:
		return err
	}
	if r.noWait {
		r.opts.Wait = -1
	}
	if r.check != "" {
		r.opts.Check = r.runCheck
	}
	r.opts.Progress = func(p dlq.Report) {
		notef(r.cmd, "%d of %d handed over", len(p.Selected)-p.Remaining, len(p.Selected))
	}
	if !r.opts.DryRun {
		if err := r.prepare(ctx, q, store); err != nil {
			return err
		}
	}
	engine, err := flow.New(store, nil)
	if err != nil {
		return err
	}
	handlers := map[string]dlq.Handler{job.Source: job.Reopen(store), flow.Source: engine.Reopen}
	report, err := q.Replay(ctx, func(ctx context.Context, e dlq.Entry) ([]assay.Write, error) {
		if handlers[e.Source] == nil { // It came after narrow had looked.
			return nil, fmt.Errorf("only its own program can replay a dead letter from %q", e.Source)
		}
		if r.redo && e.Source == job.Source {
			if err := job.ForgetSteps(ctx, store, e); err != nil {
				return nil, err
			}
		}
		return handlers[e.Source](ctx, e)
	}, &r.opts)
	return errors.Join(err, r.tell(context.WithoutCancel(ctx), q, report, err == nil))
}

var errNoWorkers = errors.New("nothing was replayed")

// narrow checks the selection, and leaves out of it what only the host can replay.
func (r *letterReplay) narrow(ctx context.Context, q *dlq.Queue) error {
	f := &r.opts.Filter
	for _, id := range f.IDs {
		e, err := q.Get(ctx, id)
		if err != nil {
			return err
		}
		if e.Status != dlq.Open && e.Status != dlq.Replayed {
			return fmt.Errorf("dead letter %s is %s: to replay it, first run \"assay dlq restore %s\"",
				id, e.Status, id)
		}
	}
	var ids []string
	foreign := map[string]int{}
	all := *f
	all.Limit = 0
	for e, err := range q.List(ctx, all) {
		switch {
		case err != nil:
			return err
		case e.Source != job.Source && e.Source != flow.Source:
			foreign[e.Source]++
		default:
			ids = append(ids, e.ID)
		}
	}
	for _, source := range slices.Sorted(maps.Keys(foreign)) {
		method := "dlq.Queue.Replay"
		if source == chain.Source {
			method = "the Replay method of the chain that parked it"
		}
		notef(r.cmd, "Left open: %s from %q, for which no worker waits. Replay each in your own program, with %s.\n"+
			"Or deal with it by hand: \"assay dlq list --source %s\", \"assay dlq show ID\", "+
			"then \"assay dlq resolve ID\".",
			countLetters(foreign[source]), source, method, source)
	}
	if len(foreign) > 0 && len(ids) == 0 {
		return errNoWorkers
	} else if len(foreign) > 0 {
		f.IDs = ids
	}
	return nil
}

// prepare stores what a person has decided about a single entry.
func (r *letterReplay) prepare(ctx context.Context, q *dlq.Queue, store assay.Store) error {
	if r.payload != "" {
		file, err := openInput(r.cmd, []string{r.payload})
		if err != nil {
			return err
		}
		defer file.Close()
		payload, err := readCorrection(file)
		if err == nil {
			_, err = q.Correct(ctx, r.opts.Filter.IDs[0], r.opts.By, payload)
		}
		if err != nil {
			return err
		}
	}
	if r.happened == "" && !r.notHappened {
		return nil
	}
	e, err := q.Get(ctx, r.opts.Filter.IDs[0])
	if err != nil {
		return err
	}
	finding := "checked the target: the effect had happened. "
	if r.notHappened {
		finding = "checked the target: the effect had not happened. "
	}
	r.opts.Note = strings.TrimSpace(finding + r.opts.Note)
	return job.Settle(ctx, store, e, job.Outcome{Happened: !r.notHappened, Result: []byte(r.happened)})
}

// readCorrection reads a payload as editors save it, with a byte order mark or in UTF-16.
func readCorrection(file io.Reader) ([]byte, error) {
	data, err := readAtMost(file, 10<<20)
	if err != nil {
		return nil, fmt.Errorf("the payload: %w", err)
	}
	text, err := textenc.Decode(data)
	return []byte(strings.TrimSpace(text)), err
}

func (r *letterReplay) runCheck(ctx context.Context, resolved []dlq.Entry) error {
	var keys bytes.Buffer
	for _, e := range resolved {
		keys.WriteString(e.Key + "\n")
	}
	check := exec.CommandContext(ctx, "sh", "-c", r.check)
	check.Stdin, check.Stdout, check.Stderr = &keys, r.cmd.ErrOrStderr(), r.cmd.ErrOrStderr()
	return check.Run()
}

// tell prints what the replay did.
func (r *letterReplay) tell(ctx context.Context, q *dlq.Queue, report dlq.Report, finished bool) (err error) {
	switch {
	case r.useJSON:
		err = printJSON(r.cmd, report)
	case r.opts.DryRun:
		err = printLetters(r.cmd, q, r.opts.Filter)
	default:
		_, err = fmt.Fprintln(r.cmd.OutOrStdout(), report)
	}
	if r.opts.DryRun {
		notef(r.cmd, "Dry run: %s would be replayed. Nothing was changed.", countLetters(len(report.Selected)))
	}
	if len(report.Pending) > 0 {
		notef(r.cmd, "Not done yet: %s, reopened in the database. Your program's workers do the work once they run; "+
			"see \"assay dlq list --status replayed\".", countLetters(len(report.Pending)))
	}
	if !finished && report.Remaining > 0 {
		notef(r.cmd, "Still open: %s. Run this again to go on; "+
			"--keep-going passes failures, and --no-wait needs no workers.", countLetters(report.Remaining))
	}
	for _, id := range report.Failed {
		if e, err := q.Get(ctx, id); err == nil && len(e.History) > 0 {
			notef(r.cmd, "%s failed again: %s", id, cell(e.History[len(e.History)-1].Note, 300))
		}
	}
	if err == nil && finished && len(report.Failed) > 0 {
		err = fmt.Errorf("%s failed again", countLetters(len(report.Failed)))
	}
	return err
}
