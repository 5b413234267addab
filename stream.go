package assay

import (
	"context"
	"iter"
)

// Piece is one step of a streamed reply. At most one of its fields is set.
type Piece struct {
	// Text continues the answer.
	Text string
	// Restart says that the text so far is void, and that the answer begins anew.
	// A chain sends it only if the host has allowed that.
	Restart bool
	// Response is the whole reply, with its tool calls and usage. [Stream] sets it
	// on the last piece.
	Response *Response
}

// Streamer is the optional ability of a [Provider] to hand out its reply while the
// model writes it. Use it through [Stream].
type Streamer interface {
	// Stream is Generate, and also passes the reply's text to emit, piece by piece.
	// An empty piece says that the model is at work on something else, such as
	// reasoning or a tool call. A stream that ends without the vendor's last event
	// is an error.
	//
	// The pieces' texts add up to the Response's. It never calls emit concurrently,
	// nor after it has returned. If emit fails, Stream stops the model and returns
	// an error that wraps emit's.
	Stream(ctx context.Context, req *Request, emit func(Piece) error) (*Response, error)
}

// Stream asks p, and yields the reply's text while the model writes it. It ends
// either with a piece that holds the Response or with an error, after which the
// text so far is incomplete. A provider that is no [Streamer] gives its text as one
// piece. Leaving the loop early stops the model.
//
//	for piece, err := range assay.Stream(ctx, models, req) {
//		if err != nil {
//			return err
//		}
//		fmt.Print(piece.Text)
//	}
func Stream(ctx context.Context, p Provider, req *Request) iter.Seq2[Piece, error] {
	return func(yield func(Piece, error) bool) {
		if p == nil || req == nil {
			yield(Piece{}, Errorf(KindInvalidInput, "Stream needs a provider and a request"))
			return
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		res, err := AsStreamer(p).Stream(ctx, req, func(piece Piece) error {
			if yield != nil && (piece.Text != "" || piece.Restart) && !yield(piece, nil) {
				yield = nil
				cancel()
			}
			if yield == nil {
				return context.Canceled
			}
			return nil
		})
		switch {
		case yield == nil:
		case err != nil:
			yield(Piece{}, err)
		case res == nil:
			yield(Piece{}, Errorf(KindInvalidResponse, "the provider returned neither a reply nor an error"))
		default:
			yield(Piece{Response: res}, nil)
		}
	}
}

// AsStreamer returns p if it can stream. Otherwise the result waits for p's whole
// reply, and emits its text as one piece.
func AsStreamer(p Provider) Streamer {
	if s, ok := p.(Streamer); ok {
		return s
	}
	return atOnce{p}
}

type atOnce struct{ Provider }

func (p atOnce) Stream(ctx context.Context, req *Request, emit func(Piece) error) (*Response, error) {
	res, err := p.Generate(ctx, req)
	if err != nil || res == nil || res.Text == "" {
		return res, err
	}
	if err := emit(Piece{Text: res.Text}); err != nil {
		return nil, err
	}
	return res, nil
}
