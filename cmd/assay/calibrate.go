package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
)

func init() { register(newCalibrateCommand) }

// calibrateCommand holds the flags of "assay calibrate".
type calibrateCommand struct {
	labelledFlags
	out        string
	confidence float64
	without    []string
}

func newCalibrateCommand() *cobra.Command {
	var c calibrateCommand
	cmd := &cobra.Command{
		Use:   "calibrate --fields FILE --model SPEC... --precision P --out FILE [FILE]",
		Short: "Certify a precision on labelled documents",
		Long: `Learn from labelled documents which values can be trusted, and prove that the
accepted ones reach a precision. Give the file to "assay extract --calibration",
with the same fields and flags. Each model gets a certificate of its own. If none
holds, nothing is written, and the reason says how many more labels would help.

` + labelsHelp,
		Example: "  assay calibrate --fields fields.yaml --model ollama:qwen3 --lean --precision 0.95 \\\n" +
			"    --results results.jsonl --out calibration.json labelled.jsonl",
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.register(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.out, "out", "", "`FILE` to write the calibration to")
	flags.Float64Var(&c.confidence, "confidence", 0.95, "how sure the proof must be")
	flags.StringSliceVar(&c.without, "without", nil, "`SIGNALS` to leave out, or how their names begin, such as token_")
	for _, name := range []string{"calibration", "plain"} {
		_ = flags.MarkHidden(name) // They exist, and are refused with a reason.
	}
	return cmd
}

func (c *calibrateCommand) run(cmd *cobra.Command, args []string) error {
	switch {
	case c.out == "":
		return usagef("--out is required")
	case slices.ContainsFunc(append([]string{c.fields, c.results}, args...), isSameFile(c.out)):
		return usagef("--out would replace %s, which is an input", c.out)
	case c.plain || c.calibration != "":
		return usagef("a calibration is made without --plain and --calibration")
	case !(c.precision > 0 && c.precision < 1 && c.confidence >= 0.5 && c.confidence < 1):
		return usagef("--precision must lie between 0 and 1, such as 0.95, and --confidence between 0.5 and 1")
	}
	contestants, examples, err := c.load(cmd, args)
	if err != nil {
		return err
	}
	for i, who := range contestants {
		if slices.ContainsFunc(contestants[:i], func(other contestant) bool { return other.model == who.model }) {
			return usagef("two models are called %q, and a calibration knows a model only by its name", who.model)
		}
	}
	if info, err := os.Stat(c.out); err == nil && info.IsDir() {
		return usagef("--out names a file, and %s is a folder", c.out)
	}
	// It is made first, so that a folder that cannot be written costs no calls.
	file, err := os.CreateTemp(filepath.Dir(c.out), ".calibration-*")
	if err != nil {
		return fmt.Errorf("%s cannot be written: %w", c.out, err)
	}
	defer os.Remove(file.Name())
	defer file.Close()

	all, err := c.calibrate(cmd, contestants, examples)
	if err != nil {
		return err
	}
	enc := json.NewEncoder(file)
	enc.SetIndent("", "  ")
	if err := errors.Join(enc.Encode(all), file.Chmod(0o644), file.Close()); err != nil {
		return err
	}
	if err := os.Rename(file.Name(), c.out); err != nil {
		return err
	}
	if c.asJSON {
		return printJSON(cmd, all)
	}
	return printCertificates(cmd, all)
}

func isSameFile(path string) func(other string) bool {
	return func(other string) bool {
		a, _ := os.Stat(path)
		b, _ := os.Stat(other)
		return path == other || os.SameFile(a, b)
	}
}

// calibrate returns one calibration with the certificates of all models that earn one.
func (c *calibrateCommand) calibrate(
	cmd *cobra.Command, contestants []contestant, examples []eval.Example,
) (*extract.Calibration, error) {
	var all *extract.Calibration
	var shortfalls []error
	for _, who := range contestants {
		cal, err := eval.Calibrate(cmd.Context(), who.extractor, who.own(examples), &eval.CalibrateOptions{
			Precision: c.precision, Confidence: c.confidence, Without: c.without, Run: who.opts,
		})
		switch _, short := errors.AsType[*eval.Shortfall](err); {
		case short:
			shortfalls = append(shortfalls, err)
		case err != nil:
			return nil, err
		case all == nil:
			all = cal
		default:
			all.Certificates = append(all.Certificates, cal.Certificates...)
		}
	}
	if all == nil {
		return nil, errors.Join(shortfalls...)
	}
	for _, err := range shortfalls {
		notef(cmd, "warning: %v", err)
	}
	return all, nil
}

func printCertificates(cmd *cobra.Command, cal *extract.Calibration) error {
	var text strings.Builder
	for _, c := range cal.Certificates {
		fmt.Fprintf(&text, "%s: with %.4g%% confidence, at least %.4g%% of the accepted values are right.\n"+
			"That holds for documents like the labelled ones, for each critical field and for the others together.\n"+
			"The scorer was fitted to %d documents. These are the figures of the other %d:\n\n",
			c.Model, 100*c.Confidence, 100*c.Precision, c.Fitted, c.Tested)
		text.WriteString("field\tvalues\taccepted\tright\tcoverage\town bound\twrongly absent\tnote\n")
		for _, m := range append(slices.Clip(c.Fields), c.All) {
			note := ""
			switch {
			case m.More > 0:
				note = fmt.Sprintf("goes to review: its proof needs about %d more labelled documents", m.More)
			case m.Field != "" && m.Threshold == nil:
				note = "goes to review: it is wrong too often, or has too few labels"
			case m.Alone:
				note = "certified on its own"
			}
			fmt.Fprintf(&text, "%s\t%d\t%d\t%d\t%.1f%%\t%.1f%%\t%d of %d\t%s\n", cmp.Or(m.Field, "all"),
				m.Values, m.Accepted, m.Right, 100*m.Coverage, 100*m.Bound, m.AbsentWrong, m.Absent, note)
		}
		if !certify.Scorer(c.Weights).Uses(certify.TokenMin) {
			text.WriteString("\nIt uses no token probabilities. If --results was recorded without them, " +
				"a new file may give more coverage.\n")
		}
		text.WriteString("\n")
	}
	w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
	_, err := fmt.Fprint(w, strings.TrimSuffix(text.String(), "\n"))
	return errors.Join(err, w.Flush())
}

func readCalibration(path string) (*extract.Calibration, error) {
	data, err := readDefinition(path)
	if err != nil {
		return nil, err
	}
	cal, err := extract.ParseCalibration(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return cal, nil
}
