package assaytest

import (
	"context"
	"strings"

	"github.com/assay/assay"
)

type emitter = func(assay.Piece) error

// streamFunc is a provider that streams. Generate drops the pieces.
type streamFunc func(context.Context, *assay.Request, emitter) (*assay.Response, error)

func (f streamFunc) Stream(ctx context.Context, req *assay.Request, emit emitter) (*assay.Response, error) {
	return f(ctx, req, emit)
}

func (f streamFunc) Generate(ctx context.Context, req *assay.Request) (*assay.Response, error) {
	return f(ctx, req, func(assay.Piece) error { return nil })
}

// piece is an [assay.Piece] as a script or a recording keeps it.
type piece struct {
	Text    string `json:"text,omitempty"`
	Restart bool   `json:"restart,omitempty"`
}

func piecesOf(texts []string) []piece {
	pieces := make([]piece, len(texts))
	for i, text := range texts {
		pieces[i].Text = text
	}
	return pieces
}

// words cuts text after each space.
func words(text string) []piece {
	var pieces []piece
	for word := range strings.SplitAfterSeq(text, " ") {
		if word != "" {
			pieces = append(pieces, piece{Text: word})
		}
	}
	return pieces
}

// textOf returns the answer that the pieces add up to.
func textOf(pieces []piece) string {
	var text strings.Builder
	for _, p := range pieces {
		if p.Restart {
			text.Reset()
		}
		text.WriteString(p.Text)
	}
	return text.String()
}

// play emits the pieces, until emit fails or the context ends.
func play(ctx context.Context, pieces []piece, emit emitter) error {
	err := ctx.Err()
	for _, p := range pieces {
		if err != nil {
			break
		}
		if err = emit(assay.Piece{Text: p.Text, Restart: p.Restart}); err == nil {
			err = ctx.Err()
		}
	}
	if err != nil {
		return assay.Wrap(err)
	}
	return nil
}
