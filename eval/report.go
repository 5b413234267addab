package eval

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
)

// Report is how an extractor did on labelled documents. Keep it as JSON for [Report.Compare].
type Report struct {
	Model     string `json:"model"`
	Documents int    `json:"documents"`
	// Fields has a row for each field that holds single values, such as "team.role".
	Fields []Row `json:"fields"`
	All    Row   `json:"all"`
	// Target is the precision that the rows give a threshold for.
	Target float64 `json:"target"`
	// Curve shows what each threshold on the confidence would give, from the highest down.
	Curve []Point `json:"curve"`
	// Wrong holds the wrong values: the accepted ones first, and then by falling confidence.
	Wrong []Mistake `json:"wrong"`
	// Uncalibrated counts the values that a calibration did not cover, by the reason.
	Uncalibrated map[string]int `json:"uncalibrated,omitempty"`
	// Usage and Seconds are what all documents took, also those whose results were stored.
	Usage   assay.Usage `json:"usage"`
	Seconds float64     `json:"seconds"`
}

// Row is the score of one field, or of all. A nil share has nothing to be measured on.
type Row struct {
	Field string `json:"field"`
	// Labelled counts what there is to find: a document for a single value, an item for a list.
	Labelled int `json:"labelled"`
	// Values counts the values given, and Right those that match their label.
	Values        int `json:"values"`
	Right         int `json:"right"`
	Accepted      int `json:"accepted"`
	AcceptedRight int `json:"accepted_right"`
	Failed        int `json:"failed"`
	// Found counts the labelled things that an accepted value matches, and
	// Confident those that a value with a confidence above 0.7 does.
	Found     int `json:"found"`
	Confident int `json:"confident"`
	// Absent counts the answers that a document does not state the field, and AbsentWrong those for which it does.
	Absent      int `json:"absent"`
	AbsentWrong int `json:"absent_wrong"`

	// Precision is the share of accepted values that are right, and Recall the
	// share of the labelled that were found.
	Precision *float64 `json:"precision"`
	Recall    *float64 `json:"recall"`
	// Coverage is the share of values and failures that were accepted, and Review the rest.
	Coverage *float64 `json:"coverage"`
	Review   *float64 `json:"review"`
	// Each interval holds its share with 95% confidence, allowing for a document's values erring together.
	PrecisionInterval [2]float64 `json:"precision_interval"`
	RecallInterval    [2]float64 `json:"recall_interval"`
	CoverageInterval  [2]float64 `json:"coverage_interval"`
	// AUROC is the probability that a right value has a higher confidence than a
	// wrong one. A value without a confidence counts as 1 if it is accepted, or else as 0.
	AUROC *float64 `json:"auroc"`
	// Threshold is the lowest at which the accepted values reach Report.Target. It
	// is fitted to these very documents, and promises nothing; [Calibrate] does.
	Threshold *float64 `json:"threshold"`

	// Calls and Tokens are a field's equal share, since fields share their calls.
	Calls  float64 `json:"calls"`
	Tokens float64 `json:"tokens"`
}

// Mistake is a value that does not match its label.
type Mistake struct {
	// ID is that of the example, and Path the value's JSON pointer.
	ID    string          `json:"id"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
	// Labels are the right answers. There are none if there should be no value.
	Labels     []json.RawMessage `json:"labels"`
	Accepted   bool              `json:"accepted"`
	Confidence *float64          `json:"confidence"`
}

// scored is an example with what became of it.
type scored struct {
	labelled
	outcome
	marks []mark
}

// cluster names the documents that err together with this one, copies of it among them.
func (s *scored) cluster() string { return cmp.Or(s.Group, s.Document.Digest()) }

func newReport(model string, docs []scored, fields []string, target float64) *Report {
	r := &Report{Model: model, Documents: len(docs), Target: target, Fields: []Row{}, Wrong: []Mistake{}}
	r.Uncalibrated = map[string]int{}
	all, byField := &tally{}, map[string]*tally{}
	for _, doc := range docs {
		r.Usage, r.Seconds = r.Usage.Add(doc.usage()), r.Seconds+doc.Seconds
		cluster := doc.cluster()
		for _, m := range doc.marks {
			if byField[m.field] == nil && !slices.Contains(fields, m.field) {
				fields = append(fields, m.field)
			}
			byField[m.field] = cmp.Or(byField[m.field], &tally{})
			byField[m.field].add(cluster, m)
			all.add(cluster, m)
			if m.finding != nil && m.finding.Reason == extract.ReasonUncalibrated {
				r.Uncalibrated[m.finding.Detail]++
			}
			if m.finding != nil && !m.right {
				r.Wrong = append(r.Wrong, mistake(doc.labelled.ID, m))
			}
		}
	}
	for _, field := range fields {
		r.Fields = append(r.Fields, cmp.Or(byField[field], &tally{}).row(field, r, len(fields)))
	}
	r.All, r.Curve = all.row("all", r, 1), thinned(all.curve())
	slices.SortStableFunc(r.Wrong, func(a, b Mistake) int {
		return cmp.Or(count(b.Accepted)-count(a.Accepted), cmp.Compare(valueOr0(b.Confidence), valueOr0(a.Confidence)))
	})
	return r
}

func valueOr0(x *float64) float64 { return *cmp.Or(x, new(0.0)) }

func mistake(id string, m mark) Mistake {
	f, labels := m.finding, []json.RawMessage{}
	for _, label := range m.labels {
		labels = append(labels, label.Append(nil))
	}
	return Mistake{ID: id, Path: m.path, Value: f.Value, Labels: labels, Accepted: f.Accepted, Confidence: f.Confidence}
}

// tally adds up marks.
type tally struct {
	Row
	clusters                    map[string]int
	precision, recall, coverage certify.Sample
	ranked                      []ranked
}

func (t *tally) add(cluster string, m mark) {
	at, ok := t.clusters[cluster]
	if !ok {
		if at = len(t.clusters); at == 0 {
			t.clusters = map[string]int{}
		}
		t.clusters[cluster] = at
		t.precision, t.recall = append(t.precision, certify.Count{}), append(t.recall, certify.Count{})
		t.coverage = append(t.coverage, certify.Count{})
	}
	given, wanted := m.finding != nil, len(m.labels) > 0
	accepted, absent := given && m.finding.Accepted, !given && !m.lost
	t.precision[at].Add(accepted, m.right)
	t.recall[at].Add(wanted, accepted && m.right)
	t.coverage[at].Add(given || m.failed, accepted)
	t.Values, t.Right, t.Failed = t.Values+count(given), t.Right+count(m.right), t.Failed+count(m.failed)
	t.Absent, t.AbsentWrong = t.Absent+count(absent), t.AbsentWrong+count(absent && wanted)
	if f := m.finding; given {
		const confident = 0.7
		t.Confident += count(m.right && valueOr0(f.Confidence) > confident)
		t.ranked = append(t.ranked, ranked{*cmp.Or(f.Confidence, new(float64(count(accepted)))), m.right, f.Scored()})
	}
}

func (t *tally) row(field string, r *Report, sharers int) Row {
	row, accepted := t.Row, t.precision.Sum()
	row.Field, row.Labelled = field, t.recall.Sum().Of
	row.Accepted, row.AcceptedRight, row.Found = accepted.Of, accepted.Hits, accepted.Hits
	row.Precision, row.PrecisionInterval = ratio(row.AcceptedRight, row.Accepted), t.precision.Interval()
	row.Recall, row.RecallInterval = ratio(row.Found, row.Labelled), t.recall.Interval()
	row.Coverage, row.CoverageInterval = ratio(row.Accepted, row.Values+row.Failed), t.coverage.Interval()
	row.Review = ratio(row.Values+row.Failed-row.Accepted, row.Values+row.Failed)
	row.Calls, row.Tokens = float64(r.Usage.Calls)/float64(sharers), float64(r.Usage.Tokens())/float64(sharers)
	row.AUROC = t.auroc()
	for _, p := range t.curve() {
		if p.Precision >= r.Target {
			row.Threshold = &p.Threshold
		}
	}
	return row
}

func ratio(part, whole int) *float64 {
	if whole == 0 {
		return nil
	}
	return new(float64(part) / float64(whole))
}
