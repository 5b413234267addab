package main

import (
	"context"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

const flowShowHelp = `Show a run with its nodes and failures, or a blueprint as JSON.

With NODE, such as each/7/call, it prints that node's whole record as JSON, with
the first steps below it.`

const detailWidth = 201

// flowShow is one call of "assay flow show".
type flowShow struct {
	*flowCall
	mermaid, asJSON bool
	version, limit  int
}

func newFlowShowCommand() *cobra.Command {
	s := &flowShow{flowCall: newFlowCall("show RUN [NODE] | WORKFLOW | FILE",
		"Show a run or a blueprint, also as a Mermaid diagram", cobra.RangeArgs(1, 2), optionalDB)}
	s.cmd.Long = flowShowHelp
	s.hostTypeFlag()
	flags := s.cmd.Flags()
	flags.BoolVar(&s.mermaid, "mermaid", false, "print a Mermaid flowchart")
	flags.BoolVar(&s.asJSON, "json", false, "print a run as JSON")
	flags.IntVar(&s.version, "version", 0, "the version of a workflow (default the current one)")
	flags.IntVar(&s.limit, "limit", 100, "most steps and failures to list; 0 means all")
	s.cmd.MarkFlagsMutuallyExclusive("mermaid", "json")
	return s.do(s.show)
}

func (s *flowShow) show(ctx context.Context, args []string) error {
	if len(args) == 2 {
		return s.node(ctx, args[0], args[1])
	}
	run, err := s.tenant.Get(ctx, args[0])
	if assay.KindOf(err) != assay.KindNotFound {
		if err != nil {
			return err
		}
		return s.run(ctx, run)
	}
	var bp *flow.Blueprint
	if namesFile(args[0]) {
		bp, err = readBlueprint(s.cmd, args)
	} else if bp, err = s.tenant.Blueprint(ctx, args[0], s.version); assay.KindOf(err) == assay.KindNotFound &&
		s.version == 0 {
		err = fmt.Errorf("there is no run or workflow %q; are --db and --tenant right?", args[0])
	}
	if err != nil {
		return err
	} else if !s.mermaid {
		return printJSON(s.cmd, bp)
	}
	_, err = io.WriteString(s.cmd.OutOrStdout(), s.engine.Mermaid(bp))
	return err
}

// flowSteps is what lies below a run or node.
type flowSteps struct {
	Steps    []flow.Step `json:"steps"`
	Failures []flow.Step `json:"failures"`
}

func (s *flowShow) below(ctx context.Context, run, parent string) (b flowSteps, err error) {
	filter := flow.StepFilter{Parent: parent, Limit: s.limit}
	if b.Steps, err = web.Collect(s.tenant.Steps(ctx, run, filter)); err == nil {
		filter.Failed = true
		b.Failures, err = web.Collect(s.tenant.Steps(ctx, run, filter))
	}
	slices.SortStableFunc(b.Steps, func(a, b flow.Step) int { return a.Started.Compare(b.Started) })
	return b, err
}

func (s *flowShow) node(ctx context.Context, run, id string) (err error) {
	var out struct {
		flow.Step
		Conversation []flow.Message `json:"conversation,omitempty"`
		flowSteps
	}
	if out.Step, err = s.tenant.Step(ctx, run, id); err != nil {
		return err
	}
	if out.Conversation, err = s.tenant.Messages(ctx, run, id); err != nil {
		return err
	}
	if out.flowSteps, err = s.below(ctx, run, id); err != nil {
		return err
	}
	return printJSON(s.cmd, out)
}

func (s *flowShow) run(ctx context.Context, run flow.Run) error {
	if s.mermaid {
		diagram, err := s.tenant.Mermaid(ctx, run.ID)
		if err == nil {
			_, err = io.WriteString(s.cmd.OutOrStdout(), diagram)
		}
		return err
	}
	below, err := s.below(ctx, run.ID, "")
	if err != nil {
		return err
	} else if s.asJSON {
		return printJSON(s.cmd, struct {
			flow.Run
			flowSteps
		}{run, below})
	}
	w := tabwriter.NewWriter(s.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintf(w, "run %s of %s, version %d: %s, %s\n\nNODE\tTYPE\tSTATUS\tATTEMPTS\tTIME\tDETAIL\n",
		run.ID, run.Workflow, run.Version, run.Status, elapsed(run.Started, run.Ended))
	inner := slices.DeleteFunc(below.Failures, func(step flow.Step) bool { return !strings.Contains(step.ID, "/") })
	for _, step := range append(below.Steps, inner...) {
		_, _ = fmt.Fprintf(w, "%s\t%s\t%s\t%d\t%s\t%s\n",
			step.ID, step.Type, step.Status, step.Attempts, elapsed(step.Started, step.Ended), stepDetail(step))
	}
	if run.FailedItems > 0 {
		_, _ = fmt.Fprintf(w, "\nfailed items: %d; assay flow retry --items %s repeats them\n", run.FailedItems, run.ID)
	}
	if run.Output != nil {
		_, _ = fmt.Fprintf(w, "\noutput: %s\n", cell(string(run.Output), detailWidth))
	}
	return w.Flush()
}

func statusOf(run flow.Run) string {
	if run.FailedItems > 0 {
		return fmt.Sprintf("%s (failed items: %d)", run.Status, run.FailedItems)
	}
	return string(run.Status)
}

func elapsed(from, to time.Time) time.Duration {
	if to.IsZero() {
		to = time.Now()
	}
	return to.Sub(from).Round(time.Millisecond)
}

func stepDetail(s flow.Step) string {
	var parts []string
	add := func(applies bool, format string, args ...any) {
		if applies {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(s.Note != "", "%s", s.Note)
	add(s.Blocks != flow.Counts{}, "%d succeeded, %d failed, %d running",
		s.Blocks.Succeeded, s.Blocks.Failed, s.Blocks.Running)
	add(s.Branch != "", "took %s", s.Branch)
	add(len(s.Signals) > 0, "waits for %s", strings.Join(s.Signals, ", "))
	add(!s.Until.IsZero(), "until %s", s.Until.Format(time.RFC3339))
	add(s.Usage.Calls > 0, "%d tokens", s.Usage.Tokens())
	add(s.Origin.Degraded, "degraded")
	if s.Err != nil {
		add(true, "%s: %v", s.Err.Kind, s.Err.Err)
	}
	return cell(strings.Join(parts, "; "), detailWidth)
}

func newFlowListCommand() *cobra.Command {
	c := newFlowCall("list [WORKFLOW]", "List runs, newest first, or workflows", cobra.MaximumNArgs(1), existingDBFlag)
	var f flow.RunFilter
	flags := c.cmd.Flags()
	flags.StringVar((*string)(&f.Status), "status", "", "running, succeeded, failed or canceled")
	flags.IntVar(&f.Version, "version", 0, "only the runs of this version")
	flags.IntVar(&f.Limit, "limit", 50, "most runs to list; 0 means all")
	asJSON := flags.Bool("json", false, "print the runs as JSON")
	published := flags.Bool("published", false, "print the workflows, or the versions of WORKFLOW, as JSON")
	return c.do(func(ctx context.Context, args []string) error {
		if !slices.Contains([]flow.Status{"", flow.Running, flow.Succeeded, flow.Failed, flow.Canceled}, f.Status) {
			return usagef("--status takes running, succeeded, failed or canceled")
		}
		switch f.Workflow = strings.Join(args, ""); {
		case *published && f.Workflow == "":
			return printFlowList(c.cmd, c.tenant.Workflows(ctx))
		case *published:
			return printFlowList(c.cmd, c.tenant.Versions(ctx, f.Workflow))
		case *asJSON:
			return printFlowList(c.cmd, c.tenant.Runs(ctx, f))
		}
		w := tabwriter.NewWriter(c.cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		_, _ = fmt.Fprintln(w, "RUN\tWORKFLOW\tVERSION\tSTATUS\tSTARTED\tTIME")
		for run, err := range c.tenant.Runs(ctx, f) {
			if err != nil {
				return err
			}
			_, _ = fmt.Fprintf(w, "%s\t%s\t%d\t%s\t%s\t%s\n",
				run.ID, run.Workflow, run.Version, statusOf(run), run.Started.Format(time.RFC3339),
				elapsed(run.Started, run.Ended))
		}
		return w.Flush()
	})
}

func printFlowList[T any](cmd *cobra.Command, seq iter.Seq2[T, error]) error {
	all, err := web.Collect(seq)
	if err != nil {
		return err
	}
	return printJSON(cmd, all)
}
