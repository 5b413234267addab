package chain

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/dlq"
)

// ManualOptions configure [Manual].
type ManualOptions[In any] struct {
	// Key, if set, gives an input's stable key, such as an order id. The same
	// input then has one open entry however often it is sent.
	Key func(In) string
	// Timeout bounds the write, which does not obey the caller's context. Zero
	// means 10 s.
	Timeout time.Duration
}

// Manual returns a last tier that hands the input to a person. It stores the
// input as JSON in letters, under the source "chain" and the chain's name, even
// if the caller's deadline has passed. The chain then fails with
// [assay.KindParked], and the error's ID is the entry's. Any other kind means
// that the input may not be stored. opts may be nil.
func Manual[In, Out any](name string, letters *dlq.Queue, opts *ManualOptions[In]) Tier[In, Out] {
	var o ManualOptions[In]
	if opts != nil {
		o = *opts
	}
	return Tier[In, Out]{Name: name, role: roleManual, bind: func(t *Tier[In, Out], chain string) error {
		switch {
		case letters == nil:
			return invalid("a manual tier needs dead letters")
		case o.Timeout < 0:
			return invalid("a manual tier's timeout cannot be negative")
		}
		t.park = func(ctx context.Context, in In, reason *assay.Error) error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(o.Timeout, 10*time.Second))
			defer cancel()
			payload, err := json.Marshal(in)
			if err != nil {
				return invalid("the input cannot be stored as JSON: %w", err)
			}
			letter := dlq.Letter{Source: "chain", Name: chain, Payload: payload, Err: reason}
			if o.Key != nil {
				letter.Key = o.Key(in)
			}
			entry, added, err := letters.Add(ctx, letter)
			if err == nil && !added && (entry.Status == dlq.Discarded || !bytes.Equal(entry.Payload, payload) && !bytes.Equal(entry.Corrected, payload)) {
				letter.Key = "" // Nobody would see this input under that key.
				entry, _, err = letters.Add(ctx, letter)
			}
			if err != nil {
				return fmt.Errorf("the input could not be parked: %w", err)
			}
			return &assay.Error{Kind: assay.KindParked, ID: entry.ID, Err: fmt.Errorf("the input waits for a person as %s", entry.ID)}
		}
		return nil
	}}
}

// runManual parks the input that the tiers before t have failed on.
func (c *Chain[In, Out]) runManual(ctx context.Context, cl *call, t *tier[In, Out], in In, causes []*assay.Error, r *result[Out]) {
	if why := t.bypassed(); why != "" {
		r.err = t.refuse(assay.KindUnavailable, operatorWait, why)
		return
	}
	reason := t.refuse(assay.KindUnavailable, 0, "there is no other tier")
	if len(causes) > 0 {
		// Entries are grouped by kind, and why the first choice failed says most.
		reason = c.failure(causes)
		reason.Kind = causes[0].Kind
	}
	event := t.attemptEvent(assay.Origin{Tier: t.name, Degraded: t.degraded, Attempts: 1}, time.Now(), 0, nil)
	if cl.observed {
		event.InputSize = assay.SizeOf(in)
		ctx = assay.Begin(ctx, *event)
	}
	r.gate, r.err = t.gate, t.cause(guarded(ctx, func() error { return t.spec.park(ctx, in, reason) }))
	event.Latency, event.Err = time.Since(event.Start), r.err
	t.recordAttempt(time.Now(), event.Latency, r.err, assay.Usage{})
	assay.Emit(ctx, *event)
}
