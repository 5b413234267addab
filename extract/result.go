package extract

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/assay/assay"
)

// Result is an extracted value, with what is known about each of its fields.
// It survives a round trip through JSON if T does.
type Result[T any] struct {
	// Value holds the values that need review as well as the accepted ones:
	// Fields tells them apart. It matches the schema unless Missing has entries.
	Value T `json:"value"`
	// Fields has an entry for every field, nested field and list item, under
	// its JSON pointer: "/name", "/team", "/team/0", "/team/0/role".
	Fields map[string]Finding `json:"fields"`
	// Missing names the fields that a partial result lacks: those that failed,
	// and required ones that the document does not state. See [Options].Partial.
	Missing []string `json:"missing,omitempty"`
	// Repairs lists what was mended in the replies behind Value.
	Repairs []Repair `json:"repairs,omitempty"`
	// Warnings are those of the document.
	Warnings []assay.Warning `json:"warnings,omitempty"`
	// Origin says who answered. It is degraded if that of any field is, or after an outage.
	Origin assay.Origin `json:"origin"`
	// OutageErr is what [Result.Outage] returns.
	OutageErr *assay.Error `json:"outage,omitempty"`
	// Usage covers every call, the failed ones too.
	Usage assay.Usage `json:"usage"`
	// Setup names the way in which the values were asked for.
	Setup Setup `json:"setup,omitzero"`
}

// Outage returns why the result is incomplete for a cause that is not the
// document's: the judge was down, or under [Options].Partial the model was for
// some fields. Extracting again later may give more, and so a job does that.
func (r *Result[T]) Outage() error {
	if r == nil || r.OutageErr == nil {
		return nil
	}
	return r.OutageErr
}

// Review returns the sorted paths of the single values, failed fields and incomplete
// lists that need a person. A list or object is not named for the sake of its members.
func (r *Result[T]) Review() []string {
	var paths []string
	for path, f := range r.Fields {
		if f.NeedsReview() && (len(f.Value) == 0 || f.single() || len(f.Gaps) > 0) {
			paths = append(paths, path)
		}
	}
	slices.Sort(paths)
	return paths
}

// WithOrigin returns a copy of r that has passed through a chain, with every
// field stamped. See [assay.Origin].
func (r *Result[T]) WithOrigin(outer assay.Origin) *Result[T] {
	if r == nil {
		return nil
	}
	stamped := *r
	stamped.Origin = r.Origin.Within(outer)
	stamped.Fields = maps.Clone(r.Fields)
	for path, f := range stamped.Fields {
		stamped.Fields[path] = f.WithOrigin(outer)
	}
	return &stamped
}

// Finding is what is known about one field. It is accepted, absent, failed (Err
// is set) or else in need of review. The zero value is not accepted.
//
// The Finding of a list or object sums up its members: it is accepted if all
// that are present are, and has the lowest of their confidences and no quote.
type Finding struct {
	// Accepted says that the value has evidence and passed every check.
	Accepted bool `json:"accepted"`
	// Certified is the precision that a [Calibration] has proved for values accepted like this one.
	Certified float64 `json:"certified,omitempty"`
	// Absent says that the document does not state the field.
	Absent bool `json:"absent,omitempty"`
	// Err says why the field could not be extracted.
	Err *assay.Error `json:"error,omitempty"`
	// Reason says why a field needs review, and Detail says it in words.
	Reason Reason `json:"reason,omitempty"`
	Detail string `json:"detail,omitempty"`

	// Value is the value as cleaned by phase two, and Raw as phase one gave it.
	Value json.RawMessage `json:"value,omitempty"`
	Raw   json.RawMessage `json:"raw,omitempty"`

	// Confidence is the lower of Claimed and Score, or 0 if the evidence does
	// not hold. With a [Calibration], it is the probability that the value is
	// right. It is nil if it was not measured.
	Confidence *float64 `json:"confidence"`
	// Claimed is the confidence of phase one, or of the rule that matched.
	Claimed *float64 `json:"claimed,omitempty"`
	// Level, Score and Notes are the verdict of phase two.
	Level Level    `json:"level,omitempty"`
	Score *float64 `json:"score,omitempty"`
	Notes string   `json:"notes,omitempty"`

	// JudgedBy is the model of phase two or of the second reading.
	JudgedBy string `json:"judged_by,omitempty"`

	// Field names a single value's field without the indexes of lists, such as "team.role".
	Field    string `json:"field,omitempty"`
	Critical bool   `json:"critical,omitempty"`
	// Signals are what is known about a single value, under stable names. A
	// [Calibration] learns what they are worth.
	Signals map[string]float64 `json:"signals,omitempty"`

	// Quote is the evidence in the source's own words: Document.Text[Start:End].
	// If Meta is set, it comes from the metadata of that key and has no offsets.
	Quote string `json:"quote,omitempty"`
	Start int    `json:"start"`
	End   int    `json:"end"`
	Meta  string `json:"meta,omitempty"`
	// URL is the page that holds the quote.
	URL string `json:"url,omitempty"`
	// Place is where the value stands in a file: its page and boxes, sheet and cell, or attachment.
	assay.Place
	// Conflicts are other values for the field, each with its own quote.
	Conflicts []Finding `json:"conflicts,omitempty"`
	// Gaps are the rows of the document that a list has no items for.
	Gaps []Gap `json:"gaps,omitempty"`

	Origin assay.Origin `json:"origin,omitzero"`
}

// Gap is a stretch of a document whose items a list lacks: Document.Text[Start:End].
type Gap struct {
	Start int `json:"start"`
	End   int `json:"end"`
	// Line is the line of the text in which it starts, from 1.
	Line int `json:"line"`
	// Rows counts its rows or records. It is 0 for running text.
	Rows int `json:"rows"`
	// Err says why it could not be read. It is nil if the model left these rows out.
	Err *assay.Error `json:"error,omitempty"`
}

// NeedsReview reports whether the field is neither accepted nor absent.
func (f Finding) NeedsReview() bool { return !f.Accepted && !f.Absent }

// Scored reports whether f is a single value that nothing but its confidence
// may keep from being accepted.
func (f Finding) Scored() bool {
	open := []Reason{"", ReasonLowConfidence, ReasonUnmeasured, ReasonUncalibrated}
	return f.single() && slices.Contains(open, f.Reason)
}

func (f Finding) single() bool { return len(f.Value) > 0 && f.Value[0] != '{' && f.Value[0] != '[' }

// WithOrigin returns a copy of f that has passed through a chain.
func (f Finding) WithOrigin(outer assay.Origin) Finding {
	f.Origin = f.Origin.Within(outer)
	f.Conflicts = slices.Clone(f.Conflicts)
	for i, c := range f.Conflicts {
		f.Conflicts[i] = c.WithOrigin(outer)
	}
	return f
}

// Level is how phase two rates a value.
type Level string

// The levels. A value rated LevelInsufficient needs review whatever its score.
const (
	LevelHigh         Level = "HIGH"
	LevelMedium       Level = "MEDIUM"
	LevelLow          Level = "LOW"
	LevelInsufficient Level = "INSUFFICIENT"
)

// Reason says why a field needs review.
type Reason string

// The reasons. ReasonLowConfidence is given only if no other applies, so a
// lower threshold would accept such a value.
const (
	ReasonFailed        Reason = "failed"         // no usable answer; see Finding.Err
	ReasonNoEvidence    Reason = "no_evidence"    // no quote, or one that is not in the source
	ReasonUnsupported   Reason = "unsupported"    // the quote does not state the value
	ReasonAmbiguous     Reason = "ambiguous"      // the source has another reading too
	ReasonConflict      Reason = "conflict"       // parts of the document disagree
	ReasonIncomplete    Reason = "incomplete"     // a list lacks items; see Finding.Gaps
	ReasonDependency    Reason = "dependency"     // a field that it depends on failed
	ReasonCheck         Reason = "check"          // the host's check rejects the value; see Options.Partial
	ReasonJudgeFailed   Reason = "judge_failed"   // phase two gave no verdict
	ReasonInsufficient  Reason = "insufficient"   // phase two says LevelInsufficient
	ReasonBadCleaning   Reason = "bad_cleaning"   // the cleaned value failed its checks, so Value is the raw one
	ReasonBadIdentifier Reason = "bad_identifier" // the form or the check digits of an IBAN, VAT id or phone number
	ReasonUncalibrated  Reason = "uncalibrated"   // the calibration does not cover this answer
	ReasonUnmeasured    Reason = "unmeasured"     // there is no confidence
	ReasonLowConfidence Reason = "low_confidence" // the confidence is below the threshold
)
