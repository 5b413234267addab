package extract

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/wire"
)

// attempts returns the cap on calls per tier for one batch.
func (o *Options) attempts() int { return cmp.Or(o.Attempts, defaultAttempts) }

// call returns a reply that passes req.Check, and the calls that the answering
// tier made, which are at most budget. A chain runs the check and asks again
// itself. For a bare adapter, which ignores the check, call does both.
func (r *run) call(
	ctx context.Context, model assay.Provider, req *assay.Request, budget int,
) (*assay.Response, int, error) {
	next := *req
	for used := 0; ; {
		if next.Attempts = budget - used; r.opts.Attempts == 0 && next.Attempts == defaultAttempts {
			next.Attempts = 0 // The chain's own cap holds.
		}
		sent := next
		resp, err := r.generate(ctx, model, &sent)
		var failure *assay.Error
		if err != nil {
			failure = assay.Wrap(err)
			used += max(failure.Attempts, 1)
			if failure.Kind != assay.KindInvalidResponse || failure.Exhausted || len(failure.Causes) > 0 {
				return nil, used, failure
			}
		} else {
			used += max(resp.Origin.Attempts, 1)
			if err = req.Check(resp); err == nil {
				return resp, used, nil
			}
			failure, next = unusable(err), *req.Reask(resp, cause(err))
		}
		if used >= budget {
			failure.Attempts, failure.Exhausted = used, true
			return nil, used, failure
		}
	}
}

// generate makes one bounded call and counts its usage.
func (r *run) generate(ctx context.Context, model assay.Provider, req *assay.Request) (*assay.Response, error) {
	select {
	case r.inFlight <- struct{}{}:
		defer func() { <-r.inFlight }()
	case <-ctx.Done():
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	info, callCtx := assay.Describe(model), wire.WithDefaults(ctx, r.defaults(req))
	if info.Timeout >= 0 {
		var cancel context.CancelFunc
		callCtx, cancel = context.WithTimeout(callCtx, cmp.Or(r.opts.Timeout, info.Timeout, defaultTimeout))
		defer cancel()
	}
	event := assay.Event{
		Type: assay.EventAttempt, Stage: "extract", Start: time.Now(), Request: req, InputSize: req.Size(),
		Vendor: info.Vendor, Host: info.Host, Platform: info.Platform, Origin: assay.Origin{Model: info.Model},
	}
	resp, err := assay.Stage[*assay.Request, *assay.Response](model.Generate).Run(callCtx, req)
	if err == nil && resp == nil {
		err = assay.Errorf(assay.KindInvalidResponse, "the provider returned neither a reply nor an error")
	}
	chained := info.Timeout < 0
	if err != nil {
		e := assay.Wrap(err)
		if ctx.Err() == nil && callCtx.Err() != nil && (e.Kind == assay.KindUnknown || e.Kind == assay.KindCanceled) {
			e.Kind = assay.KindTimeout
		}
		resp, err, event.Usage, chained = nil, e, e.Usage, chained || len(e.Causes) > 0
	} else {
		event.Usage, event.Origin, chained = resp.Usage, resp.Origin, chained || resp.Origin.Tier != ""
	}
	if !chained { // A chain counts and reports its own calls.
		event.Usage.Calls = max(event.Usage.Calls, 1)
		event.Latency, event.Response, event.OutputSize, event.Err = time.Since(event.Start), resp, resp.Size(), err
		assay.Emit(ctx, event)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.usage = r.usage.Add(event.Usage)
	return resp, err
}

// defaults returns the parts of req that the host has not chosen, and an adapter may.
func (r *run) defaults(req *assay.Request) wire.Defaults {
	d := wire.Defaults{Temperature: r.defaultTemperature, SchemasVary: strings.HasPrefix(req.System, systemPrompt)}
	if r.opts.MaxTokens == 0 && !r.ownCap {
		d.MaxTokens = req.MaxTokens
	}
	return d
}

// unusable returns err as the reason why a reply cannot be used.
func unusable(err error) *assay.Error {
	return &assay.Error{Kind: assay.KindInvalidResponse, Err: cause(err)}
}

// cause returns err without the kind in front, which means nothing to a model.
func cause(err error) error {
	//nolint:errorlint // Text around the Error must stay.
	if e, ok := errors.AsType[*assay.Error](err); ok && err == error(e) && e.Err != nil {
		return e.Err
	}
	return err
}

// tooLong reports whether some tier failed because the input did not fit it.
func tooLong(e *assay.Error) bool {
	return e.Kind == assay.KindContextLength || slices.ContainsFunc(e.Causes, tooLong)
}

// cutOff reports whether some tier failed because its reply did not fit.
func cutOff(e *assay.Error) bool {
	return e.Kind == assay.KindTruncated || slices.ContainsFunc(e.Causes, cutOff) || errors.Is(e, reply.ErrCut)
}
