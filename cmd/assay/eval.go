package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/assay/assay/eval"
	"github.com/assay/assay/internal/input/textenc"
)

func init() { register(newEvalCommand) }

// evalCommand holds the flags of "assay eval".
type evalCommand struct {
	labelledFlags
	baseline, svg string
}

func newEvalCommand() *cobra.Command {
	var c evalCommand
	cmd := &cobra.Command{
		Use:   "eval --fields FILE --model SPEC... [FILE]",
		Short: "Measure fields and models on labelled documents",
		Long: `Extract the fields from labelled documents with each model on its own. For each
field and model, print the precision, recall and coverage with their intervals, the
AUROC of the confidence, the calls and tokens, and the most trusted wrong values.

` + labelsHelp,
		Example: "  assay eval --fields fields.yaml --model ollama:qwen3 --model ollama:gemma3 labelled.jsonl",
		Args:    cobra.MaximumNArgs(1),
		RunE:    c.run,
	}
	c.register(cmd)
	cmd.Flags().StringVar(&c.baseline, "baseline", "", "`FILE` saved from --json; exit with status 1 if clearly worse")
	cmd.Flags().StringVar(&c.svg, "svg", "", "`FILE` to draw the curve of precision against coverage in")
	return cmd
}

func (c *evalCommand) run(cmd *cobra.Command, args []string) error {
	contestants, examples, err := c.load(cmd, args)
	if err != nil {
		return err
	}
	baselines, err := c.baselines(contestants)
	if err != nil {
		return err
	}
	var reports []*eval.Report
	var failures []error
	for i, who := range contestants {
		who.opts.Target = c.precision
		if cal := c.opts.Calibration; cal != nil && cal.Setup != who.extractor.Setup() {
			notef(cmd, "warning: %s was made with other fields or flags, so it accepts nothing", c.calibration)
		}
		report, err := eval.Run(cmd.Context(), who.extractor, who.own(examples), &who.opts)
		if report == nil {
			return err
		}
		if err == nil && baselines != nil {
			err = report.Compare(baselines[i])
		}
		reports, failures = append(reports, report), append(failures, err)
	}
	return errors.Join(append(failures, c.print(cmd, reports), c.draw(reports))...)
}

// baselines returns each model's own report from the baseline, or the only one that it has.
func (c *evalCommand) baselines(contestants []contestant) ([]*eval.Report, error) {
	if c.baseline == "" {
		return nil, nil
	}
	data, err := readFileAtMost(c.baseline, c.maxBytes)
	if err != nil {
		return nil, err
	}
	saved, err := parseReports(data)
	if err != nil {
		return nil, fmt.Errorf("%s is not a baseline (%w): save one from assay eval --json", c.baseline, err)
	}
	var chosen []*eval.Report
	for _, who := range contestants {
		i := slices.IndexFunc(saved, func(r *eval.Report) bool { return r.Model == who.opts.Name })
		if i < 0 && len(saved) > 1 {
			return nil, fmt.Errorf("%s has several reports, and none for %s", c.baseline, who.opts.Name)
		}
		chosen = append(chosen, saved[max(i, 0)])
	}
	return chosen, nil
}

// parseReports reads a list of reports, or one as a Go program keeps it.
func parseReports(data []byte) (reports []*eval.Report, err error) {
	text, err := textenc.Decode(data)
	switch text = strings.TrimSpace(text); {
	case err != nil:
		return nil, err
	case text == "":
		return nil, errors.New("it is empty")
	case text[0] == '{':
		text = "[" + text + "]"
	}
	if err := json.Unmarshal([]byte(text), &reports); err != nil {
		return nil, err
	}
	empty := func(r *eval.Report) bool { return r == nil || r.Documents == 0 }
	if len(reports) == 0 || slices.ContainsFunc(reports, empty) {
		return nil, errors.New("it counts no documents")
	}
	return reports, nil
}

func (c *evalCommand) print(cmd *cobra.Command, reports []*eval.Report) error {
	if c.asJSON {
		return printJSON(cmd, reports)
	}
	for i, report := range reports {
		if i > 0 {
			_, _ = fmt.Fprintln(cmd.OutOrStdout())
		}
		if err := report.Print(cmd.OutOrStdout()); err != nil {
			return err
		}
	}
	return nil
}

func (c *evalCommand) draw(reports []*eval.Report) error {
	if c.svg == "" {
		return nil
	}
	var picture bytes.Buffer
	if err := eval.WriteSVG(&picture, reports...); err != nil {
		return err
	}
	return os.WriteFile(c.svg, picture.Bytes(), 0o644)
}
