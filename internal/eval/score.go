package eval

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// Confident is the confidence above which a right value counts in Row.Confident.
const Confident = 0.7

// Row is the score of one field, or of all. A nil share has nothing to be measured on.
type Row struct {
	Field string `json:"field"`
	// Labelled counts what there is to find: a document for a single value, a label for a list.
	Labelled int `json:"labelled"`
	// Values counts the values given, and Right those that match a label.
	Values        int `json:"values"`
	Right         int `json:"right"`
	Accepted      int `json:"accepted"`
	AcceptedRight int `json:"accepted_right"`
	Failed        int `json:"failed"`
	// Found counts the labelled things that an accepted value matches, and
	// Confident those that a value with a confidence above 0.7 does.
	Found     int `json:"found"`
	Confident int `json:"confident"`

	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	// Review is the share of values and failures that need a person.
	Review *float64 `json:"review"`
	// Threshold is the lowest at which the accepted values reach the wanted precision.
	Threshold *float64 `json:"threshold"`
	// Calls and Tokens are a field's equal share, since fields share their calls.
	Calls  float64 `json:"calls"`
	Tokens float64 `json:"tokens"`

	// open holds the values that only a threshold keeps from being accepted.
	open []rated
}

type rated struct {
	confidence float64
	right      bool
}

// Report is the score of one contestant.
type Report struct {
	Model     string      `json:"model"`
	Documents int         `json:"documents"`
	Fields    []Row       `json:"fields"`
	All       Row         `json:"all"`
	Usage     assay.Usage `json:"usage"`
	Seconds   float64     `json:"seconds"`
}

// Score compares outcomes[i] with cases[i], and finds thresholds for the wanted precision.
func Score(model string, fields extract.Fields, cases []Case, outcomes []Outcome, precision float64) Report {
	columns := columnsOf(fields, "", false)
	report := Report{Model: model, Documents: len(outcomes), Fields: make([]Row, len(columns)), All: Row{Field: "all"}}
	for i, o := range outcomes {
		report.Seconds += o.Seconds
		found := map[string][]extract.Finding{}
		if o.Result != nil {
			report.Usage = report.Usage.Add(o.Result.Usage)
			collect(found, o.Result.Fields, fields, "", "")
		} else if o.Err != nil {
			report.Usage = report.Usage.Add(o.Err.Usage)
		}
		for j, c := range columns {
			if labels, ok := cases[i].Labels[c.name]; ok {
				if o.Result == nil {
					found[c.name] = []extract.Finding{{Err: o.Err}}
				}
				report.Fields[j].add(c, labels, found[c.name])
				report.All.add(c, labels, found[c.name])
			}
		}
	}
	for j, c := range columns {
		report.Fields[j].Field = c.name
		report.Fields[j].finish(precision, report.Usage, len(columns))
	}
	report.All.finish(precision, report.Usage, 1)
	return report
}

// collect sorts the findings of single values and failures into columns.
func collect(into map[string][]extract.Finding, findings map[string]extract.Finding, fields extract.Fields, path, parent string) {
	for _, f := range fields {
		own := path + "/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(f.Name)
		if findings[own].Err != nil {
			for _, c := range columnsOf(extract.Fields{f}, parent, false) {
				into[c.name] = append(into[c.name], findings[own])
			}
			continue
		}
		paths := []string{own}
		if f.List || f.Type == "list" {
			var items []json.RawMessage
			_ = json.Unmarshal(findings[own].Value, &items) // An absent list has no value, and no items.
			paths = paths[:0]
			for i := range items {
				paths = append(paths, own+"/"+strconv.Itoa(i))
			}
		}
		for _, p := range paths {
			if len(f.Fields) > 0 {
				collect(into, findings, f.Fields, p, parent+f.Name+".")
			} else if found := findings[p]; found.Value != nil {
				into[parent+f.Name] = append(into[parent+f.Name], found)
			}
		}
	}
}

func (r *Row) add(c column, labels []string, findings []extract.Finding) {
	wanted, found, confident := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for _, label := range labels {
		wanted[c.key(label)] = true
	}
	for _, f := range findings {
		if f.Err != nil {
			r.Failed++
			continue
		}
		text := string(f.Value)
		_ = json.Unmarshal(f.Value, &text) // Anything but a string stays as it is written.
		key := c.key(text)
		right := wanted[key]
		r.Values++
		r.Right += count(right)
		r.Accepted += count(f.Accepted)
		r.AcceptedRight += count(f.Accepted && right)
		if f.Accepted && right {
			found[key] = true
		}
		if right && f.Confidence != nil && *f.Confidence > Confident {
			confident[key] = true
		}
		if f.Confidence != nil && (f.Accepted || f.Reason == extract.ReasonLowConfidence) {
			r.open = append(r.open, rated{*f.Confidence, right})
		}
	}
	most := len(wanted)
	if !c.many {
		most = min(most, 1)
	}
	r.Labelled, r.Found, r.Confident = r.Labelled+most, r.Found+len(found), r.Confident+len(confident)
}

// key returns what is left of a value without case, spaces and punctuation, or a number's exact value.
func (c column) key(value string) string {
	if c.numeric {
		if n, ok := new(big.Rat).SetString(value); ok {
			return n.RatString()
		}
		return value
	}
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N, unicode.M) {
			return r
		}
		return -1
	}, cases.Fold().String(norm.NFKC.String(value)))
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}

func (r *Row) finish(precision float64, usage assay.Usage, sharers int) {
	r.Precision, r.Recall = ratio(r.AcceptedRight, r.Accepted), ratio(r.Found, r.Labelled)
	r.Review = ratio(r.Values-r.Accepted+r.Failed, r.Values+r.Failed)
	r.Calls, r.Tokens = float64(usage.Calls)/float64(sharers), float64(usage.Tokens())/float64(sharers)
	slices.SortFunc(r.open, func(a, b rated) int { return cmp.Compare(b.confidence, a.confidence) })
	right := 0
	for i, v := range r.open {
		right += count(v.right)
		lastOfItsKind := i+1 == len(r.open) || r.open[i+1].confidence != v.confidence
		if lastOfItsKind && *ratio(right, i+1) >= precision {
			r.Threshold = new(v.confidence)
		}
	}
}

// Print writes the report as a table.
func (r Report) Print(out io.Writer, precision float64) error {
	percent := func(share *float64) string {
		if share == nil {
			return "-"
		}
		return fmt.Sprintf("%.1f%%", 100**share)
	}
	var table strings.Builder
	fmt.Fprintf(&table, "%s, on %d documents\n", r.Model, r.Documents)
	fmt.Fprintf(&table, "field\tlabelled\tvalues\tright\taccepted\tfailed\tprecision\trecall\treview\tcalls\ttokens\tthreshold for %.4g%%\n", 100*precision)
	for _, row := range append(slices.Clip(r.Fields), r.All) {
		threshold := "none"
		if row.Threshold != nil {
			threshold = fmt.Sprint(*row.Threshold)
		}
		fmt.Fprintf(&table, "%s\t%d\t%d\t%d\t%d\t%d\t%s\t%s\t%s\t%.1f\t%.0f\t%s\n", row.Field, row.Labelled, row.Values, row.Right, row.Accepted,
			row.Failed, percent(row.Precision), percent(row.Recall), percent(row.Review), row.Calls, row.Tokens, threshold)
	}
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if _, err := io.WriteString(w, table.String()); err != nil {
		return err
	}
	return w.Flush()
}
