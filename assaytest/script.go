package assaytest

import (
	"context"
	"errors"
	"slices"
	"strings"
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
// any provider, such as [Reply], [Fail], [Midway] or an [assay.ProviderFunc].
// A call after the last step fails with [assay.KindUnknown].
func NewScript(steps ...assay.Provider) *Script {
	return &Script{steps: slices.Clone(steps)}
}

// Generate records req and runs the next step.
func (s *Script) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	step, err := s.next(req)
	if err != nil {
		return nil, err
	}
	return step.Generate(ctx, req)
}

// Stream records req and streams the next step. See [assay.Streamer].
func (s *Script) Stream(
	ctx context.Context, req *assay.Request, emit func(assay.Piece) error,
) (*assay.Response, error) {
	step, err := s.next(req)
	if err != nil {
		return nil, err
	}
	return assay.AsStreamer(step).Stream(ctx, req, emit)
}

func (s *Script) next(req *assay.Request) (assay.Provider, error) {
	if req == nil {
		return nil, invalid("the request is nil")
	}
	seen := *req
	seen.Messages = slices.Clone(req.Messages)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, &seen)
	call := len(s.requests)
	if call > len(s.steps) {
		return nil, assay.Errorf(assay.KindUnknown, "assaytest: call %d to a script of %d steps", call, len(s.steps))
	}
	return s.steps[call-1], nil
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

// Reply returns a provider that always answers with text, and streams it word by
// word. Its model is called "scripted", and its usage counts a token for every
// four bytes.
func Reply(text string) assay.Provider { return fixed(assay.Response{Text: text}, words(text)) }

// Pieces is [Reply] with the texts joined. It streams each as one piece.
func Pieces(texts ...string) assay.Provider {
	return fixed(assay.Response{Text: strings.Join(texts, "")}, piecesOf(texts))
}

// Midway returns a provider that streams the texts, and then goes on as rest does.
// With [Fail] the stream breaks in the middle, with [Hang] it stalls, and with
// [CallTools] it ends in tool calls.
func Midway(rest assay.Provider, texts ...string) assay.Provider {
	start, pieces := strings.Join(texts, ""), piecesOf(texts)
	return streamFunc(func(ctx context.Context, req *assay.Request, emit emitter) (*assay.Response, error) {
		if err := play(ctx, pieces, emit); err != nil {
			return nil, err
		}
		resp, err := assay.AsStreamer(rest).Stream(ctx, req, emit)
		if err != nil || resp == nil {
			return nil, err
		}
		whole := *resp
		whole.Text, whole.Tokens = start+resp.Text, nil
		whole.Usage.OutputTokens += tokensIn(len(start))
		return &whole, nil
	})
}

// CallTools returns a provider that always asks for the given tool calls.
func CallTools(calls ...assay.ToolCall) assay.Provider {
	return fixed(assay.Response{ToolCalls: slices.Clone(calls)}, nil)
}

// Fail returns a provider that always fails with an error of the given kind.
func Fail(kind assay.Kind) assay.Provider {
	return assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
		return nil, &assay.Error{
			Kind: kind, Err: errors.New("scripted failure"), Attempts: 1, Usage: assay.Usage{Calls: 1},
		}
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

func fixed(reply assay.Response, pieces []piece) assay.Provider {
	return streamFunc(func(ctx context.Context, req *assay.Request, emit emitter) (*assay.Response, error) {
		if err := play(ctx, pieces, emit); err != nil {
			return nil, err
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
	return assay.Usage{Calls: 1, InputTokens: tokensIn(req.Size()), OutputTokens: tokensIn(resp.Size())}
}

func tokensIn(size int) int { return (size + 3) / 4 }
