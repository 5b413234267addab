package eval

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Print writes the report as tables, and the ten wrong values that were trusted most.
func (r *Report) Print(out io.Writer) error {
	var text strings.Builder
	rows := append(slices.Clip(r.Fields), r.All)
	fmt.Fprintf(&text, "%s, on %d documents\n", r.Model, r.Documents)
	text.WriteString("field\tlabelled\tvalues\tright\taccepted\tfailed\tprecision\trecall\treview\tcalls\ttokens\t")
	fmt.Fprintf(&text, "threshold for %.4g%%\n", 100*r.Target)
	for _, row := range rows {
		fmt.Fprintf(&text, "%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\t%.1f\t%.0f\t%s\n",
			row.Field, row.Labelled, row.Values, row.Right, row.Accepted, row.Failed, percent(row.Precision),
			percent(row.Recall), percent(row.Review), row.Calls, row.Tokens, number("%g", row.Threshold, "none"))
	}

	text.WriteString("\n95% intervals\tprecision\trecall\tcoverage\tAUROC\twrongly absent\n")
	for _, row := range rows {
		fmt.Fprintf(&text, "  %s\t%s\t%s\t%s\t%s\t%d of %d\n", row.Field,
			within(row.Precision, row.PrecisionInterval), within(row.Recall, row.RecallInterval),
			within(row.Coverage, row.CoverageInterval), number("%.3f", row.AUROC, "-"), row.AbsentWrong, row.Absent)
	}
	for _, why := range slices.Sorted(maps.Keys(r.Uncalibrated)) {
		fmt.Fprintf(&text, "\n%d values need review, since %s\n", r.Uncalibrated[why], printable(why))
	}
	if r.Usage.Cost > 0 {
		fmt.Fprintf(&text, "\ncost: %.4g, or %.4g for a document\n", r.Usage.Cost, r.Usage.Cost/float64(r.Documents))
	}

	if shown := r.Wrong[:min(len(r.Wrong), 10)]; len(shown) > 0 {
		fmt.Fprintf(&text, "\n%d of %d wrong values\taccepted\tconfidence\tvalue\tlabel\n", len(shown), len(r.Wrong))
		for _, m := range shown {
			label := "none"
			if len(m.Labels) > 0 {
				label = short(m.Labels[0])
			}
			fmt.Fprintf(&text, "  %s\t%t\t%s\t%s\t%s\n", printable(m.ID+" "+m.Path), m.Accepted,
				number("%.3g", m.Confidence, "-"), short(m.Value), label)
		}
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(w, text.String()); err != nil {
		return err
	}
	return w.Flush()
}

func number(format string, x *float64, otherwise string) string {
	if x == nil {
		return otherwise
	}
	return fmt.Sprintf(format, *x)
}

func percent(share *float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%.1f%%", 100**share)
}

func within(share *float64, interval [2]float64) string {
	if share == nil {
		return "-"
	}
	return fmt.Sprintf("%s (%.1f to %.1f)", percent(share), 100*interval[0], 100*interval[1])
}

func short(value []byte) string {
	const most = 50
	if runes := []rune(string(value)); len(runes) > most {
		return printable(string(runes[:most-1])) + "…"
	}
	return printable(string(value))
}

// printable keeps a document's control codes out of a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if !strconv.IsGraphic(r) {
			return '\ufffd'
		}
		return r
	}, text)
}
