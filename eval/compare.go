package eval

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/assay/assay/internal/certify"
)

// Compare returns an error that names each field, or all together, whose precision
// or recall is clearly worse than in baseline: by more than the two intervals allow
// (Newcombe's method). A field that is no longer measured counts as worse.
func (r *Report) Compare(baseline *Report) error {
	if baseline == nil || baseline.Documents == 0 {
		return invalid(errors.New("the baseline is not a report"))
	}
	var losses []error
	compare := func(was, now Row) {
		losses = append(losses,
			worse("precision", was.Field, figureOf(was.AcceptedRight, was.Accepted, was.PrecisionInterval),
				figureOf(now.AcceptedRight, now.Accepted, now.PrecisionInterval)),
			worse("recall", was.Field, figureOf(was.Found, was.Labelled, was.RecallInterval),
				figureOf(now.Found, now.Labelled, now.RecallInterval)))
	}
	for _, was := range baseline.Fields {
		i := slices.IndexFunc(r.Fields, func(now Row) bool { return now.Field == was.Field })
		if i >= 0 && r.Fields[i].Labelled+r.Fields[i].Values > 0 {
			compare(was, r.Fields[i])
		} else if was.Labelled > 0 {
			losses = append(losses, fmt.Errorf("%s is no longer measured", was.Field))
		}
	}
	compare(baseline.All, r.All)
	if err := errors.Join(losses...); err != nil {
		return fmt.Errorf("%s is clearly worse than the baseline:\n%w", r.Model, err)
	}
	return nil
}

// figure is a share with its interval.
type figure struct {
	share    *float64
	interval [2]float64
}

func figureOf(hits, of int, interval [2]float64) figure {
	if interval == [2]float64{} { // The reports of the first release have none.
		interval = certify.Interval(float64(hits), float64(of-hits))
	}
	return figure{ratio(hits, of), interval}
}

func worse(what, field string, was, now figure) error {
	if was.share == nil || now.share == nil ||
		*was.share-*now.share <= math.Hypot(*was.share-was.interval[0], now.interval[1]-*now.share) {
		return nil
	}
	return fmt.Errorf("the %s of %s fell from %s to %s", what, field, percent(was.share), percent(now.share))
}
