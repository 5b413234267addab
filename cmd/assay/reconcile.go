package main

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // for --zone on a system without a zone database

	"github.com/spf13/cobra"

	"github.com/assay/assay/cmd/assay/internal/listing"
	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/reconcile"
)

func init() { register(newReconcileCommand) }

// reconcileFlags holds each column's name for the source and for the target.
type reconcileFlags struct {
	key, time                 [2]string
	bothKeys, bothTimes       string
	content                   []string
	from, before, zone, order string
	margin                    time.Duration
	json, csv                 bool
}

func newReconcileCommand() *cobra.Command {
	var f reconcileFlags
	cmd := &cobra.Command{
		Use:   "reconcile SOURCE TARGET",
		Short: "Compare two exported CSV or JSON files by key",
		Long: `Compare two exported CSV or JSON files by key, and list the keys that are
missing, duplicate, unexpected or differing at the target. Times count only with
--from or --before. The exit status is 0 only if the files agree.`,
		Example: "  assay reconcile orders.csv invoices.jsonl --from 04.03.2031 --before 05.03.2031 " +
			"--compare Betrag=total",
		Args: cobra.ExactArgs(2),
		RunE: f.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&f.bothKeys, "key", "", "the key `column` of both files (default: a usual name, such as order_id)")
	flags.StringVar(&f.bothTimes, "time", "",
		"the time `column` of both files (default: a usual name, such as created_at)")
	for i, side := range []string{"source", "target"} {
		flags.StringVar(&f.key[i], side+"-key", "", "the "+side+"'s key `column`")
		flags.StringVar(&f.time[i], side+"-time", "", "the "+side+"'s time `column`")
	}
	flags.StringArrayVar(&f.content, "compare", nil,
		"a `column` that must be equal, or SOURCE_COLUMN=TARGET_COLUMN; may be repeated")
	flags.StringVar(&f.from, "from", "", "the `time` at which the window starts")
	flags.StringVar(&f.before, "before", "", "the `time` before which the window ends")
	flags.DurationVar(&f.margin, "margin", 5*time.Minute, "how far outside the window an item's partner may lie")
	flags.StringVar(&f.zone, "zone", "Local", "the time `zone` of times without an offset, such as Europe/Berlin")
	flags.StringVar(&f.order, "date-order", "", "the `order` of dates like 03/04/2031: dmy or mdy")
	flags.BoolVar(&f.json, "json", false, "print the result as JSON")
	flags.BoolVar(&f.csv, "csv", false, "print the differences as CSV for a spreadsheet")
	cmd.MarkFlagsMutuallyExclusive("json", "csv")
	return cmd
}

func (f *reconcileFlags) window() (clock listing.Clock, w reconcile.Window, err error) {
	if clock.Order = f.order; !slices.Contains([]string{"", "dmy", "mdy"}, f.order) {
		return clock, w, usagef("--date-order is dmy or mdy, not %q", f.order)
	}
	if clock.Zone, err = time.LoadLocation(f.zone); err != nil {
		return clock, w, usagef("--zone: %w", err)
	}
	if f.from != "" {
		if w.From, _, err = clock.Parse(f.from); err != nil {
			return clock, w, usagef("--from: %w", err)
		}
	}
	if f.before != "" {
		if w.Before, _, err = clock.Parse(f.before); err != nil {
			return clock, w, usagef("--before: %w", err)
		}
		if !w.From.Before(w.Before) {
			return clock, w, usagef("--from must be earlier than --before, which is not part of the window")
		}
	}
	if f.margin < 0 {
		return clock, w, usagef("--margin cannot be negative")
	}
	return clock, w, nil
}

func (f *reconcileFlags) run(cmd *cobra.Command, args []string) error {
	clock, w, err := f.window()
	if err != nil {
		return err
	}
	if args[0] == "-" && args[1] == "-" {
		return usagef("only one of the files can be standard input")
	}
	var files [2]*listing.File
	for i := range files {
		in, err := openInput(cmd, args[i:])
		if err != nil {
			return err
		}
		defer in.Close()
		f.key[i], f.time[i] = cmp.Or(f.key[i], f.bothKeys), cmp.Or(f.time[i], f.bothTimes)
		if files[i], err = listing.Open(args[i], in, namedOr(f.key[i], listing.KeyNames)...); err != nil {
			return err
		}
		defer files[i].Close()
	}
	var sides [2]reconcile.Lister
	for i, file := range files {
		columns, err := f.columns(cmd, files, i)
		if err != nil {
			return err
		}
		sides[i] = file.Lister(columns, clock, w)
	}
	opts := &reconcile.CompareOptions{Margin: cmp.Or(f.margin, -1)}
	diff, err := reconcile.Compare(cmd.Context(), sides[0], sides[1], w, opts)
	if err != nil {
		return cmp.Or(errors.Unwrap(errors.Unwrap(err)), err) // The cause names the file and line.
	}
	for _, note := range slices.Concat(files[0].Notes, files[1].Notes) {
		notef(cmd, "%s.", note)
	}
	switch c := diff.Counts; {
	case c.Source == 0 && diff.Clean():
		notef(cmd, "No record lies between %s.", strings.Replace(w.String(), " to ", " and ", 1))
	case c.Missing == c.Source && c.Missing > 0 && c.Unexpected > 0:
		notef(cmd, "The files have no key in common: check --source-key and --target-key, "+
			"and look for lost leading zeros.")
	case c.Repeated > 0:
		notef(cmd, "Keys that the source repeats count once: %d.", c.Repeated)
	}
	if err := f.print(cmd, diff, clock.Zone); err != nil || diff.Clean() {
		return err
	}
	return errors.New("the source and the target differ")
}

func namedOr(name string, usual []string) []string {
	if name != "" {
		return []string{name}
	}
	return usual
}

// columns finds the columns of one side, and says which it took.
func (f *reconcileFlags) columns(cmd *cobra.Command, files [2]*listing.File, side int) (c listing.Columns, err error) {
	file := files[side]
	if file.Empty { // An empty JSON array has no columns to look for.
		return listing.Columns{}, nil
	}
	find := func(what, flag string, names ...string) int {
		i := file.Column(names...)
		if i < 0 && err == nil {
			err = fmt.Errorf("%s has no %s among its columns %q: name it with %s", file.Name, what, file.Header, flag)
		}
		return i
	}
	prefix := [2]string{"--source-", "--target-"}[side]
	c = listing.Columns{
		Key: find("such key", prefix+"key", namedOr(f.key[side], usualKeys(files))...), Time: -1, Hour: -1,
	}
	if f.from != "" || f.before != "" {
		c.Time = find("such time", prefix+"time", namedOr(f.time[side], listing.TimeNames)...)
		day := file.Column("datum", "date", "bestelldatum", "buchungsdatum")
		hour := file.Column("uhrzeit", "zeit", "time")
		if day >= 0 && hour >= 0 && (c.Time == day || c.Time == hour && f.time[side] == "") {
			c.Time, c.Hour = day, hour
		}
	}
	for _, pair := range f.content {
		source, target, _ := strings.Cut(pair, "=")
		name := [2]string{source, cmp.Or(target, source)}[side]
		c.Content = append(c.Content, find(strconv.Quote(name), "--compare SOURCE_COLUMN=TARGET_COLUMN", name))
	}
	if err != nil {
		return c, err
	}
	note := fmt.Sprintf("%s: the key is %q", file.Name, file.Header[c.Key])
	if c.Time >= 0 {
		note += fmt.Sprintf(", the time %q", file.Header[c.Time])
	}
	notef(cmd, "%s.", note)
	return c, nil
}

// usualKeys prefers a name that both files have, unless it is a bare "id" or
// the like, which each system gives out by itself.
func usualKeys(files [2]*listing.File) []string {
	for _, name := range listing.KeyNames[:slices.Index(listing.KeyNames, "id")] {
		if files[0].Column(name) >= 0 && files[1].Column(name) >= 0 {
			return []string{name}
		}
	}
	return listing.KeyNames
}

func (f *reconcileFlags) print(cmd *cobra.Command, diff *reconcile.Diff, zone *time.Location) error {
	if f.json {
		return printJSON(cmd, diff)
	}
	rows := [][]string{{"difference", "key", "at_target", "time"}}
	for i, list := range [][]reconcile.Finding{diff.Missing, diff.Duplicate, diff.Unexpected, diff.Differing} {
		for _, found := range list {
			at := ""
			if !found.Time.IsZero() {
				at = found.Time.In(zone).Format(time.RFC3339)
			}
			finding := []string{"missing", "duplicate", "unexpected", "differing"}[i]
			rows = append(rows, []string{finding, found.Key, strconv.Itoa(found.Count), at})
		}
	}
	if f.csv {
		w := table.NewWriter(cmd.OutOrStdout())
		for _, row := range rows {
			_ = w.Write(row...) // Flush returns the error.
		}
		notef(cmd, "%s", diff)
		return w.Flush()
	}
	var out strings.Builder
	for _, row := range rows[1:] {
		if strings.ContainsFunc(row[1], func(r rune) bool { return !strconv.IsPrint(r) }) {
			row[1] = strconv.Quote(row[1])
		}
		if row[0] == "duplicate" {
			row[1] += " (" + row[2] + " times)"
		}
		fmt.Fprintln(&out, strings.TrimSpace(fmt.Sprintf("%-10s  %s  %s", row[0], row[1], row[3])))
	}
	_, err := fmt.Fprintf(cmd.OutOrStdout(), "%s%s\n", &out, diff)
	return err
}
