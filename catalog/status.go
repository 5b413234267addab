package catalog

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/assay/assay"
)

// Status returns the figures of a dashboard. It counts labels and reads no
// profile, so it is cheap enough to poll.
func (c *Catalog) Status(ctx context.Context) (Status, error) {
	s := Status{Sources: map[SourceStatus]int{}, Categories: map[string]int{}}
	var errs [6]error
	var tallies map[string]int
	today := now().Truncate(day)
	tallies, errs[0] = c.store.Count(ctx, assay.Query{Kind: sources.Kind}, "tally")
	s.Queue, errs[1] = c.jobs.Counts(ctx, "")
	s.DeadLetters, errs[2] = c.letters.Summary(ctx, DeadLetterFilter())
	s.Today, errs[3] = c.spent(ctx, assay.Query{From: today})
	s.Month, errs[4] = c.spent(ctx, assay.Query{From: today.Add((1 - monthDays) * day)})
	s.Runs, errs[5] = c.Reports(ctx, ReportFilter{Limit: 5})
	if err := errors.Join(errs[:]...); err != nil {
		return Status{}, assay.Wrap(err)
	}
	for tally, n := range tallies {
		var category string
		var status SourceStatus
		var t Tally
		_, err := fmt.Sscanf(tally, tallyFormat, &category, &status,
			&t.Filled, &t.Confident, &t.InReview, &t.Failed, &t.EntityReviews)
		if err != nil {
			return Status{}, invalidf("a source's label is damaged: %w", err)
		}
		s.Total += n
		s.Sources[status] += n
		s.Categories[category] += n
		sum := s.Fields
		s.Fields = Tally{
			sum.Filled + n*t.Filled, sum.Confident + n*t.Confident, sum.InReview + n*t.InReview,
			sum.Failed + n*t.Failed, sum.EntityReviews + n*t.EntityReviews,
		}
	}
	if s.Fields.Filled > 0 {
		s.ConfidentShare = float64(s.Fields.Confident) / float64(s.Fields.Filled)
	}
	if c.models != nil {
		s.Models = new(c.models.chain.Health())
		s.Models.Alerts = append(shutTiers(s.Models.Tiers), s.Models.Alerts...)
	}
	return s, nil
}

// Log notes a change that was made past the catalog, such as to the registry. It
// sets the time. An action such as "entity.merge" makes the [Publication] outdated.
func (c *Catalog) Log(ctx context.Context, change Change) error {
	return c.commit(ctx, func(b *batch) error {
		b.log(change.By, change.Action, change.Subject, change.Detail)
		if strings.HasPrefix(change.Action, "entity.") && change.Action != "entity.add" {
			b.mark(sharedMark)
		}
		return nil
	})
}

// Changes returns the changes that match f, newest first.
func (c *Catalog) Changes(ctx context.Context, f ChangeFilter) ([]Change, error) {
	q := assay.Query{Descending: true, Before: f.Before, Limit: f.Limit}
	if f.Subject != "" {
		q.Labels = map[string]string{"subject": f.Subject}
	}
	return collect(ctx, c.store, changes, q)
}
