package review

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// risk is the allowed error of a certificate, and of a contradiction, over all looks at the audits.
const risk = 0.05

// drawn reports whether a key is audited. A hash decides, so that no retry draws again.
func (d *Desk) drawn(key string) bool {
	hash := sha256.Sum256([]byte("audit/" + d.id(key)))
	return float64(binary.BigEndian.Uint32(hash[:]))/(1<<32) < d.opts.Audit
}

// tally returns the write that counts how many of a finished audit's accepted values were right.
func (d *Desk) tally(ctx context.Context, e *entry) (assay.Write, error) {
	src, err := sources.Get(ctx, d.store, d.id(e.Key))
	if err != nil {
		return assay.Write{}, err
	}
	a := audit{Queue: d.name, Basis: e.Basis, Added: e.Added, At: e.Ended}
	final := jsoncheck.Parse(string(e.Value))
	for path, f := range src.Value.Result.Fields {
		if !f.Accepted || !f.Scored() {
			continue
		}
		a.Accepted, a.Certified = a.Accepted+1, max(a.Certified, f.Certified)
		if path, ok := moved(path, e.Changes); ok && same(jsoncheck.Parse(string(f.Value)), valueAt(final, path)) {
			a.Right++
		}
	}
	return audits.Put(sum([]byte(d.id(e.Key))), &a, assay.IfAny)
}

// same reports whether a person has left a single value as it was, its spelling aside.
func same(given, final *jsoncheck.Value) bool {
	if final.Is(jsoncheck.String) && given.Is(jsoncheck.String) && given.Text != final.Text {
		a, b := mention.Value{Text: given.Text}, mention.Value{Text: final.Text}
		if jsoncheck.IsDecimal(a.Text) && jsoncheck.IsDecimal(b.Text) {
			a.Format, b.Format = jsoncheck.FormatDecimal, jsoncheck.FormatDecimal
		}
		return mention.Same(a, b)
	}
	return final != nil && given.Equal(final)
}

// Quality is what audits show of the values that are accepted without a person. It
// counts those of the extractor and calibration that the newest audited document met.
type Quality struct {
	// Audits counts the finished audits. Of the values that were accepted in them, Right were right.
	Audits   int `json:"audits"`
	Accepted int `json:"accepted"`
	Right    int `json:"right"`
	// Precision is Right over Accepted, and Interval holds the true one with 95% confidence.
	// They are zero while nothing is accepted.
	Precision float64    `json:"precision"`
	Interval  [2]float64 `json:"interval"`
	// Certified is the precision that the calibration promises, or 0 without one.
	Certified float64 `json:"certified"`
	// Contradicted says that the audits have refuted that promise. It stays until the calibration is replaced.
	Contradicted bool `json:"contradicted"`
	// Enough says that [Queue.Calibrate] can now certify a precision that is not yet
	// certified. Otherwise More estimates how many more audits that takes; it is 0 if
	// more would not help. Both are as of the last [Queue.CheckAudits].
	Enough bool `json:"enough"`
	More   int  `json:"more"`
}

// quality sums up the audits of a basis, or of the newest for "". It also counts all audits.
func (d *Desk) quality(ctx context.Context, basis string) (q Quality, all int, err error) {
	samples, certified := map[string]certify.Sample{}, map[string]float64{}
	var newest time.Time
	given := basis != ""
	for row, err := range audits.List(ctx, d.store, assay.Query{Labels: map[string]string{"queue": d.name}}) {
		if err != nil {
			return q, 0, err
		}
		a := row.Value
		samples[a.Basis] = append(samples[a.Basis], certify.Count{Hits: a.Right, Of: a.Accepted})
		certified[a.Basis] = max(certified[a.Basis], a.Certified)
		if all++; !given && !a.Added.Before(newest) {
			basis, newest = a.Basis, a.Added
		}
	}
	sample := samples[basis]
	total := sample.Sum()
	q = Quality{Audits: len(sample), Accepted: total.Of, Right: total.Hits, Certified: certified[basis]}
	if q.Accepted > 0 {
		q.Precision, q.Interval = float64(q.Right)/float64(q.Accepted), sample.Interval()
	}
	if q.Certified > 0 {
		q.Contradicted = sample.Refutes(q.Certified, risk)
		return q, all, nil
	}
	last, err := outlooks.Find(ctx, d.store, d.name)
	q.Enough, q.More = last.Value.Enough, last.Value.More
	return q, all, err
}
