package review

import (
	"context"
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/alert"
)

// Calibrate certifies [Options].Precision from the finished items that were added since a
// time, which may be zero, and makes no call. Give the result to the extractor. If the
// audits do not suffice, the error wraps an [*eval.Shortfall].
//
// Call it as often as you like. It tests only at doubling numbers of audits, and
// divides an error of 5% among those tests.
func (q *Queue[T]) Calibrate(ctx context.Context, since time.Time) (*extract.Calibration, error) {
	var examples []eval.Example
	audited, usable, look, size := 0, 0, 0, q.firstLook()
	for ex, err := range q.examples(ctx, since) {
		if err != nil {
			return nil, err
		}
		if ex.Result.Setup != q.extractor.Setup() || ex.Result.Outage() != nil {
			continue
		}
		if examples = append(examples, ex); !ex.Selected {
			audited++
		}
		if audited == size {
			usable, look, size = len(examples), look+1, 2*size
		}
	}
	if look == 0 {
		short := &eval.Shortfall{Precision: q.opts.Precision, More: size - audited}
		return nil, &assay.Error{Kind: assay.KindInvalidInput, Err: tooFew{short, audited}}
	}
	opts := &eval.CalibrateOptions{Precision: q.opts.Precision, Confidence: 1 - math.Ldexp(risk, -look)}
	cal, err := eval.Calibrate(ctx, q.extractor, examples[:usable], opts)
	if short, ok := errors.AsType[*eval.Shortfall](err); ok && short.More > 0 {
		short.More = size - audited
	}
	return cal, err
}

// firstLook returns the fewest audits that can prove the precision: none of them may have an error.
func (d *Desk) firstLook() int {
	return int(math.Ceil(math.Log(risk/2)/math.Log(d.opts.Precision)/certify.TestedShare)) + 1
}

// tooFew is the shortfall before the first test.
type tooFew struct {
	short   *eval.Shortfall
	audited int
}

func (e tooFew) Error() string {
	return fmt.Sprintf("%d audits are too few to certify a precision of %.4g%%: the first test comes after %d more",
		e.audited, 100*e.short.Precision, e.short.More)
}

func (e tooFew) Unwrap() error { return e.short }

// CheckAudits sums up the audits of this queue's extractor, and tells the observers of ctx what
// is new: the alert "contradicted" if they refute the calibration, and, while there is
// none, "enough" once [Queue.Calibrate] succeeds. [Queue.Run] calls it.
func (q *Queue[T]) CheckAudits(ctx context.Context) (Quality, error) {
	quality, all, err := q.quality(ctx, q.basis)
	if err != nil {
		return quality, err
	}
	quality.Enough, quality.More = false, 0
	if (all > 0 || q.opts.Audit > 0) && q.extractor.Calibration() == nil {
		seen, err := q.outlook(ctx, all)
		if err != nil {
			return quality, err
		}
		quality.Enough, quality.More = seen.Enough, seen.More
	}
	q.alerts.Update(ctx, alert.Alert{Name: "contradicted", Stage: q.job.Name(), Message: fmt.Sprintf(
		"audits refute the certified precision of %.4g%%: check more documents, and calibrate again",
		100*quality.Certified,
	)}, quality.Contradicted)
	q.alerts.Update(ctx, alert.Alert{Name: "enough", Stage: q.job.Name(), Message: fmt.Sprintf(
		"there are enough audits to certify a precision of %.4g%%", 100*q.opts.Precision,
	)}, quality.Enough)
	return quality, nil
}

// outlook tries to certify, unless the audits since the last try cannot have changed the answer.
func (q *Queue[T]) outlook(ctx context.Context, audited int) (outlook, error) {
	row, err := outlooks.Find(ctx, q.store, q.name)
	if err != nil {
		return outlook{}, err
	}
	last, next := row.Value, outlook{Goal: fmt.Sprint(q.basis, " ", q.opts.Precision), Audits: audited}
	switch since := audited - last.Audits; {
	case last.Goal == next.Goal && (since == 0 || last.Enough || last.More == 0 && since < last.Audits/4):
		return last, nil
	case last.Goal == next.Goal && since > 0 && since < last.More:
		next.More = last.More - since
	default:
		_, err := q.Calibrate(ctx, time.Time{})
		if short, ok := errors.AsType[*eval.Shortfall](err); ok {
			next.More = short.More
		} else if err != nil {
			return outlook{}, err
		}
		next.Enough = err == nil
	}
	_, err = outlooks.Update(ctx, q.store, q.name, func(row *record.Row[outlook]) error {
		row.Value = next
		return nil
	})
	return next, err
}
