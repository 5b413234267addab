package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/normalize"
)

// measureModel asks a model about evenly spaced mentions of those that the matcher left open.
func measureModel(
	ctx context.Context, v *verdict, store assay.Store, mentions []labelledMention, spec string, size, batch int,
) error {
	provider, err := open.Provider(spec, os.Getenv)
	if err != nil {
		return err
	}
	registry, err := normalize.New(store, &normalize.Options{Model: provider, BatchSize: batch})
	if err != nil {
		return err
	}
	var open, sample []labelledMention
	for _, m := range mentions {
		if m.result.Decision != normalize.DecisionLink && len(m.result.Candidates) > 0 {
			open = append(open, m)
		}
	}
	if size = min(size, len(open)); size < 1 {
		return errors.New("the sample for the model is empty")
	}
	var input []normalize.Mention
	for i := range size {
		sample = append(sample, open[i*len(open)/size])
		input = append(input, normalize.Mention{Text: sample[i].Text})
	}
	start := time.Now()
	results, err := registry.LinkAll(ctx, input)
	if err != nil {
		return err
	}
	var usage assay.Usage
	var failure error
	failed, dropped := 0, 0
	for i, res := range results {
		m := &sample[i]
		if res.ModelErr != nil {
			failed, failure = failed+1, res.ModelErr
		}
		if m.result.Decision == normalize.DecisionReview && m.result.Candidates[0].ID == m.Want &&
			res.Decision == normalize.DecisionNone {
			dropped++
		}
		m.result, usage = res, usage.Add(res.Usage)
	}
	c := countLinks(sample)
	v.printf("%s on %d of the %d open mentions (%d with the right entity listed):", spec, size, len(open), c.listed)
	v.printf("       %d right links added, %d wrong links added, "+
		"%d right first candidates taken out of review, %d in review, %d unanswered",
		c.right, c.wrong, dropped, c.review, failed)
	v.printf("       %d calls, %d input and %d output tokens, %v",
		usage.Calls, usage.InputTokens, usage.OutputTokens, time.Since(start).Round(time.Second))
	if failed == size {
		return fmt.Errorf("the model answered nothing: %w", failure)
	}
	return nil
}
