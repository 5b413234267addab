package main

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/review"
)

func init() { register(newReviewCommand) }

// defaultReviewQueue is the queue of the command line.
const defaultReviewQueue = "default"

func newReviewCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Let people decide the doubtful fields of extracted files",
		Long: `Extract files into a queue, decide their doubtful fields, and export the finished values.
"assay serve" has the same queue as pages, at /review/.`,
	}
	cmd.AddCommand(newReviewAdd(), newReviewList(), newReviewShow(), newReviewSet(), newReviewReject(),
		newReviewExport(), newReviewStatus(), newReviewDelete(), newReviewPrune())
	return cmd
}

func reviewNameFlag(cmd *cobra.Command) *string {
	return cmd.Flags().String("name", defaultReviewQueue, "`NAME` of the review queue")
}

// withDesk gives a command the flags --db and --name, and makes work its job.
func withDesk(
	cmd *cobra.Command, work func(ctx context.Context, desk *review.Desk, args []string) error,
) *cobra.Command {
	openStore, name := existingDBFlag(cmd), reviewNameFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return openStore.with(func(store assay.Store) error {
			desk, err := review.Open(store, *name)
			if err != nil {
				return usagef("--name: %w", err)
			}
			return work(cmd.Context(), desk, args)
		})
	}
	return cmd
}

// printLine writes v as one line of JSON to standard output.
func printLine(cmd *cobra.Command, v any) error { return jsonLines(cmd.OutOrStdout()).Encode(v) }

func openPaths(item review.Item) []string {
	paths := make([]string, len(item.Open))
	for i, doubt := range item.Open {
		paths[i] = doubt.Path
	}
	return paths
}

func noteItem(cmd *cobra.Command, item review.Item) {
	if item.State == review.Waiting {
		notef(cmd, "%q waits for %q", item.Key, strings.Join(openPaths(item), " "))
	} else {
		notef(cmd, "%q is %s", item.Key, item.State)
	}
}

func newReviewList() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "Print the items that wait, with their open fields", Args: cobra.NoArgs}
	reason := cmd.Flags().String("reason", "",
		"only items with a field open for this `REASON`, such as conflict or audit")
	age := new(time.Duration)
	ageFlag(cmd, age, "older-than", "only items that have waited this long, such as 3d")
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, _ []string) error {
		filter := review.Filter{Reason: extract.Reason(*reason)}
		if *age != 0 {
			filter.Before = time.Now().Add(-*age)
		}
		for item, err := range desk.List(ctx, filter) {
			if err == nil {
				err = printLine(cmd, map[string]any{"key": item.Key, "open": openPaths(item)})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func newReviewShow() *cobra.Command {
	cmd := &cobra.Command{
		Use: "show KEY", Short: "Print an item with its findings and decisions", Args: cobra.ExactArgs(1),
	}
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, args []string) error {
		c, err := desk.Case(ctx, args[0])
		if err != nil {
			return err
		}
		return printJSON(cmd, struct {
			review.Item
			Fields map[string]extract.Finding `json:"fields"`
		}{c.Item, c.Findings})
	})
}

func newReviewSet() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "set KEY POINTER JSON",
		Short: "Decide one field",
		Long: `Decide one field of a waiting item. The value that it has accepts it, and another corrects it.
null marks a field absent, or removes a list's item. A POINTER that ends in /- appends to a list.`,
		Example: "  assay review set a.pdf /total 1190.5\n  assay review set a.pdf /seller/name '\"Möwenort GmbH\"'\n" +
			"  assay review set a.pdf /lines/2 null",
	}
	var args []string
	cmd.Flags().SetInterspersed(false) // A negative number is no flag.
	cmd.Args = func(cmd *cobra.Command, rest []string) (err error) {
		if args, err = parseBetween(cmd, rest); err != nil {
			return err
		}
		return cobra.ExactArgs(3)(cmd, args)
	}
	by, note := letterByFlag(cmd), cmd.Flags().String("note", "", "a remark to keep with the decision")
	overrule := cmd.Flags().Bool("overrule", false, "replace what another person has decided")
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, _ []string) error {
		edit := review.Decision{Action: review.Edit, Value: []byte(args[2]), Note: *note}
		change := review.Change{Path: args[1], Decision: edit}
		if list, ok := strings.CutSuffix(change.Path, "/-"); ok {
			change.Path, change.Action = list, review.Add
		}
		item, err := desk.Get(ctx, args[0])
		if err != nil {
			return err
		}
		for path, made := range item.Decided() {
			overlaps := strings.HasPrefix(path+"/", args[1]+"/") || strings.HasPrefix(args[1]+"/", path+"/")
			if overlaps && made.By != *by && item.State == review.Waiting && !*overrule {
				return fmt.Errorf("%q has decided %q already; --overrule replaces that", made.By, path)
			}
		}
		if item, err = desk.Decide(ctx, *by, item.Key, item.Revision(), change); err == nil {
			noteItem(cmd, item)
		}
		return err
	})
}

var negativeNumber = regexp.MustCompile(`^-[\d.]`)

// parseBetween reads the flags that stand behind the first argument, and returns the arguments.
func parseBetween(cmd *cobra.Command, rest []string) (args []string, err error) {
	flags := cmd.Flags()
	for len(rest) > 0 && flags.ArgsLenAtDash() < 0 {
		if args, rest = append(args, rest[0]), rest[1:]; len(rest) == 0 {
			break
		}
		end := slices.IndexFunc(rest, negativeNumber.MatchString)
		if end < 0 || len(args) > 2 { // Behind the value, a number belongs to a flag.
			end = len(rest)
		}
		if err := flags.Parse(rest[:end]); err != nil {
			return nil, err
		}
		rest = slices.Concat(flags.Args(), rest[end:])
	}
	if flags.Changed("help") {
		return nil, pflag.ErrHelp
	}
	return append(args, rest...), nil
}

func newReviewReject() *cobra.Command {
	cmd := &cobra.Command{Use: "reject KEY", Short: "Reject a waiting document", Args: cobra.ExactArgs(1)}
	by, note := letterByFlag(cmd), cmd.Flags().String("note", "", "why it is rejected")
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, args []string) error {
		item, err := desk.Get(ctx, args[0])
		if err == nil {
			change := review.Change{Decision: review.Decision{Action: review.Reject, Note: *note}}
			_, err = desk.Decide(ctx, *by, item.Key, item.Revision(), change)
		}
		return err
	})
}

func newReviewExport() *cobra.Command {
	cmd := &cobra.Command{Use: "export", Short: "Print the finished values, or labelled documents", Args: cobra.NoArgs}
	labels := cmd.Flags().Bool("labels", false, "print what people decided, for assay eval and assay calibrate")
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, _ []string) error {
		if *labels {
			for example, err := range desk.Labels(ctx) {
				if err == nil {
					err = printLine(cmd, example)
				}
				if err != nil {
					return err
				}
			}
			return nil
		}
		for item, err := range desk.List(ctx, review.Filter{State: review.Finished}) {
			if err == nil {
				err = printLine(cmd, review.Handover{Key: item.Key, Value: item.Value})
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func newReviewStatus() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Count the items, and print what the audits show",
		Long: `Count the items, and print what the audits show. It exits 1 if they contradict the calibration.
"enough" and "more" are as of the last "assay review add".`,
		Args: cobra.NoArgs,
	}
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, _ []string) error {
		status, err := desk.Status(ctx)
		if err == nil {
			err = printJSON(cmd, status)
		}
		if err == nil && status.Quality.Contradicted {
			err = fmt.Errorf("audits refute the certified precision of %.4g%%", 100*status.Quality.Certified)
		}
		return err
	})
}

func newReviewDelete() *cobra.Command {
	cmd := &cobra.Command{
		Use: "delete KEY", Short: "Delete an item with its document and decisions", Args: cobra.ExactArgs(1),
	}
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, args []string) error {
		_, missing := desk.Get(ctx, args[0])
		if assay.KindOf(missing) != assay.KindNotFound {
			missing = nil
		}
		return errors.Join(desk.Delete(ctx, args[0]), missing) // An earlier try may have left parts of it.
	})
}

func newReviewPrune() *cobra.Command {
	cmd := &cobra.Command{
		Use: "prune --older-than DURATION", Short: "Delete the items that ended long ago", Args: cobra.NoArgs,
	}
	before := olderThanFlag(cmd, "ended")
	return withDesk(cmd, func(ctx context.Context, desk *review.Desk, _ []string) error {
		n, err := desk.Prune(ctx, *before)
		notef(cmd, "items deleted from the queue %s: %d", desk.Name(), n)
		return err
	})
}
