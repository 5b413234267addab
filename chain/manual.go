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
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/shield"
)

// Source is the [dlq.Entry.Source] of what a manual tier has parked.
const Source = "chain"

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
// input as JSON in the dead letters of store, even if the caller's deadline has
// passed. The chain then fails with [assay.KindParked], and the error's ID is the
// entry's. Any other kind means that the input may not be stored. opts may be nil.
//
// Entries go by [Source] and [Options.Name], so chains that park in one store
// need a name each. A person settles an entry with [dlq.Queue.Resolve], and
// [Chain.Replay] asks the other tiers again.
func Manual[In, Out any](name string, store assay.Store, opts *ManualOptions[In]) Tier[In, Out] {
	o := *cmp.Or(opts, &ManualOptions[In]{})
	return Tier[In, Out]{Name: name, role: roleManual, bind: func(t *Tier[In, Out], chain string) error {
		if o.Timeout < 0 {
			return invalid("a manual tier's timeout cannot be negative")
		}
		letters, err := dlq.New(store, nil)
		if err != nil {
			return err
		}
		t.letters = letters
		t.park = func(ctx context.Context, in In, reason *assay.Error) error {
			ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cmp.Or(o.Timeout, 10*time.Second))
			defer cancel()
			payload, err := record.Marshal(in)
			if err != nil {
				return invalid("the input cannot be stored as JSON: %w", err)
			}
			letter := dlq.Letter{Source: Source, Name: chain, Payload: payload, Err: reason}
			if o.Key != nil {
				letter.Key = o.Key(in)
			}
			entry, added, err := letters.Add(ctx, letter)
			same := bytes.Equal(entry.Payload, payload) || bytes.Equal(entry.Corrected, payload)
			if err == nil && !added && (entry.Status == dlq.Discarded || !same) {
				letter.Key = "" // Nobody would see this input under that key.
				entry, _, err = letters.Add(ctx, letter)
			}
			if err != nil {
				return fmt.Errorf("the input could not be parked: %w", err)
			}
			waits := fmt.Errorf("the input waits for a person as %s", entry.ID)
			return &assay.Error{Kind: assay.KindParked, ID: entry.ID, Err: waits}
		}
		return nil
	}}
}

// runManual parks the input that the tiers before t have failed on.
func (t *tier[In, Out]) runManual(ctx context.Context, cl *call, in In, causes []*assay.Error, r *result[Out]) {
	reason := t.refuse(assay.KindUnavailable, 0, "there is no other tier")
	if len(causes) > 0 {
		// Entries are grouped by kind, and why the first choice failed says most.
		reason = t.control.failure(causes)
		reason.Kind = causes[0].Kind
	}
	if ctx.Value(replayKey{t.control}) != nil {
		r.err = t.refuse(reason.Kind, 0, "the input is parked already")
		return
	}
	if why := t.bypassed(); why != "" {
		r.err = t.refuse(assay.KindUnavailable, operatorWait, why)
		return
	}
	event := t.attemptEvent(assay.Origin{Tier: t.name, Degraded: t.degraded, Attempts: 1}, time.Now(), 0)
	if cl.observed {
		event.InputSize = assay.SizeOf(in)
		ctx = assay.Begin(ctx, *event)
	}
	r.gate, r.err = t.gate, t.cause(shield.Call(func() error { return t.spec.park(ctx, in, reason) }))
	event.Latency, event.Err = time.Since(event.Start), r.err
	t.recordAttempt(time.Now(), event.Latency, event.Latency, r.err.Kind, assay.Usage{})
	assay.Emit(ctx, *event)
}

// Answer is what [Chain.Replay] has got for a parked input.
type Answer[In, Out any] struct {
	Entry dlq.Entry
	// Input is the entry's payload, as corrected if a person has done so.
	Input  In
	Output Out
	Origin assay.Origin
}

// replayKey marks the context of a call whose input that chain has parked.
type replayKey struct{ chain *Control }

// Replay sends the open entries of the manual tier through the tiers before it,
// as [dlq.Queue.Replay] does, and hands each answer to deliver, since the first
// caller is gone. An entry is resolved once deliver returns nil. If no tier
// answers or deliver fails, it stays open and is not parked a second time.
//
// If the process dies just after deliver, the next replay calls it again, so it
// should be idempotent. opts may be nil.
func (c *Chain[In, Out]) Replay(
	ctx context.Context, deliver func(context.Context, Answer[In, Out]) error, opts *dlq.ReplayOptions,
) (dlq.Report, error) {
	letters := c.tiers[len(c.tiers)-1].spec.letters
	if letters == nil || deliver == nil {
		return dlq.Report{}, invalid("a replay needs a chain with a manual tier, and a function that takes the answers")
	}
	o := *cmp.Or(opts, &dlq.ReplayOptions{})
	o.Filter.Source, o.Filter.Name = Source, c.opts.Name
	return letters.Replay(ctx, func(ctx context.Context, e dlq.Entry) (_ []assay.Write, err error) {
		a := Answer[In, Out]{Entry: e}
		if err := json.Unmarshal(e.Input(), &a.Input); err != nil {
			return nil, invalid("the payload does not fit the type %T: %w", a.Input, err)
		}
		if a.Output, a.Origin, err = c.Do(context.WithValue(ctx, replayKey{c.Control}, true), a.Input); err != nil {
			return nil, err
		}
		return nil, deliver(ctx, a)
	}, &o)
}
