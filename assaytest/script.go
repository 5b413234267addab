package assaytest

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/assay/assay"
)

// Script is a provider that hands each call to its next step and keeps the
// requests. It is safe for concurrent use; steps go out in order of arrival.
type Script struct {
	steps []assay.Provider

	mu       sync.Mutex
	requests []*assay.Request
}

// NewScript returns a provider that uses each step once, in order. A step is
// any provider: [Reply], [CallTools], [Fail], [Hang], or an [assay.ProviderFunc].
// A call after the last step fails with [assay.KindUnknown].
func NewScript(steps ...assay.Provider) *Script {
	return &Script{steps: slices.Clone(steps)}
}

// Generate records req and runs the next step.
func (s *Script) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	if req == nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "assaytest: the request is nil")
	}
	seen := *req
	seen.Messages = slices.Clone(req.Messages)
	s.mu.Lock()
	s.requests = append(s.requests, &seen)
	call := len(s.requests)
	s.mu.Unlock()
	if call > len(s.steps) {
		return nil, assay.Errorf(assay.KindUnknown, "assaytest: call %d to a script of %d steps", call, len(s.steps))
	}
	return s.steps[call-1].Generate(ctx, req)
}

// Requests returns the requests so far, in order of arrival.
func (s *Script) Requests() []*assay.Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Calls returns the number of requests so far.
func (s *Script) Calls() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.requests)
}

// Reply returns a provider that always answers with text. Its model is called
// "scripted", and its usage counts a token for every four bytes.
func Reply(text string) assay.Provider { return fixed(assay.Response{Text: text}) }

// CallTools returns a provider that always asks for the given tool calls.
func CallTools(calls ...assay.ToolCall) assay.Provider {
	return fixed(assay.Response{ToolCalls: slices.Clone(calls)})
}

// Fail returns a provider that always fails with an error of the given kind.
func Fail(kind assay.Kind) assay.Provider {
	return assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
		return nil, &assay.Error{Kind: kind, Err: errors.New("scripted failure"), Attempts: 1, Usage: assay.Usage{Calls: 1}}
	})
}

// Hang returns a provider that answers only when the context ends, with the
// context's error.
func Hang() assay.Provider {
	return assay.ProviderFunc(func(ctx context.Context, _ *assay.Request) (*assay.Response, error) {
		<-ctx.Done()
		e := assay.Wrap(ctx.Err())
		e.Attempts, e.Usage = 1, assay.Usage{Calls: 1}
		return nil, e
	})
}

func fixed(reply assay.Response) assay.Provider {
	return assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		if err := ctx.Err(); err != nil {
			return nil, assay.Wrap(err)
		}
		resp := reply
		resp.ToolCalls = slices.Clone(reply.ToolCalls)
		resp.Usage = estimate(req, &resp)
		resp.Origin.Model = "scripted"
		return &resp, nil
	})
}

// estimate returns the usage of one call, at four bytes a token.
func estimate(req *assay.Request, resp *assay.Response) assay.Usage {
	return assay.Usage{Calls: 1, InputTokens: (req.Size() + 3) / 4, OutputTokens: (resp.Size() + 3) / 4}
}
