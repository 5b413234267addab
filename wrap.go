package assay

import (
	"context"
	"errors"
	"strings"
	"sync"
)

// WrapProvider returns a provider whose every call goes through around, and which
// has the optional abilities of p, its Info and its streams:
//
//	func logged(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
//		log.Println("sending", req.Size(), "bytes")
//		return next.Generate(ctx, req)
//	}
//	…
//	p = assay.WrapProvider(p, logged)
//
// next stands for p during this one call, and carries out whatever the caller has
// asked of the wrapper, so call it and not p. around may pass on a changed copy of
// the request, or answer without next. It must be safe for concurrent use.
//
// In a stream, next hands out each piece at once, so around cannot change or hold
// back that text, and cannot call next again once there is some. A wrapper that
// must see a reply first is a [ProviderFunc], whose reply is one piece.
func WrapProvider(p Provider, around func(context.Context, *Request, Provider) (*Response, error)) Provider {
	return &wrapped{p, around}
}

type wrapped struct {
	inner  Provider
	around func(context.Context, *Request, Provider) (*Response, error)
}

func (w *wrapped) Info() ProviderInfo { return Describe(w.inner) }

func (w *wrapped) Generate(ctx context.Context, req *Request) (*Response, error) {
	if w.inner == nil || w.around == nil {
		return nil, Errorf(KindInvalidInput, "WrapProvider needs a provider and a function")
	}
	return w.around(ctx, req, w.inner)
}

func (w *wrapped) Stream(ctx context.Context, req *Request, emit func(Piece) error) (*Response, error) {
	if w.inner == nil || w.around == nil {
		return w.Generate(ctx, req)
	}
	next := &relay{inner: w.inner, emit: emit}
	res, err := w.around(ctx, req, next)
	said := next.end()
	if err != nil || res == nil {
		return res, err
	}
	rest, continues := strings.CutPrefix(res.Text, said)
	if !continues {
		return nil, &Error{Kind: KindInvalidResponse, Usage: res.Usage, Err: errRewritten}
	}
	if rest != "" {
		if err := emit(Piece{Text: rest}); err != nil {
			return nil, err
		}
	}
	return res, nil
}

var errRewritten = errors.New("a wrapper changed text that was streamed already; make it a ProviderFunc")

// relay is the provider that a wrapper calls during a stream. Of several calls,
// the first that has text owns the stream.
type relay struct {
	inner Provider

	mu    sync.Mutex
	emit  func(Piece) error // nil once the wrapper has returned
	owner *int
	said  strings.Builder
}

func (r *relay) Info() ProviderInfo { return Describe(r.inner) }

func (r *relay) Generate(ctx context.Context, req *Request) (*Response, error) {
	call := new(int)
	pass := func(piece Piece) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		switch {
		case r.emit == nil:
			return context.Canceled
		case r.owner != nil && r.owner != call:
			return Errorf(KindInvalidInput, "a wrapper asked again after a part of the reply was streamed")
		case piece.Restart:
			r.said.Reset()
		case piece.Text != "":
			r.owner = call
			r.said.WriteString(piece.Text)
		}
		return r.emit(piece)
	}
	r.mu.Lock()
	taken := r.owner != nil
	r.mu.Unlock()
	if taken {
		return nil, pass(Piece{})
	}
	return AsStreamer(r.inner).Stream(ctx, req, pass)
}

// end closes the stream, and returns its text.
func (r *relay) end() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.emit = nil
	return r.said.String()
}
