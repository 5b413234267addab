package main

import (
	"context"
	"fmt"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

// The target says that a chain adds under 10% to the time of relaying a stream.
var streamRows = []row{
	{name: "stream-200", peer: "the adapter without a chain", unit: "stream", ratio: 0.91, open: streams},
}

const streamPieces = 200

func streams(input) (ours, peer side, err error) {
	return relaying(true), relaying(false), nil
}

// relaying reads streams over loopback HTTP.
func relaying(chained bool) side {
	return func(ctx context.Context, w *watch, n int) (err error) {
		server := assaytest.NewServer(assaytest.Pieces(slices.Repeat([]string{"Wort "}, streamPieces)...))
		defer server.Close()
		var model assay.Provider
		if model, err = openai.New("m", &openai.Options{BaseURL: server.URL}); err == nil && chained {
			model, err = chain.Providers([]chain.Model{{Provider: model}, {Provider: model}}, nil)
		}
		if err != nil {
			return err
		}
		req := &assay.Request{Messages: []assay.Message{{Text: "Hallo"}}}
		return repeated(func() (pieces int, _ error) {
			for piece, err := range assay.Stream(ctx, model, req) {
				if err != nil {
					return 0, err
				} else if piece.Text != "" {
					pieces++
				}
			}
			return pieces, nil
		}, func(pieces int) error {
			if pieces != streamPieces {
				return fmt.Errorf("%d of %d pieces arrived", pieces, streamPieces)
			}
			return nil
		})(ctx, w, n)
	}
}
