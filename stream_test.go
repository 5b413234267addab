package assay_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

// streamed returns the pieces of a stream, and then its whole text or its error's kind.
func streamed(ctx context.Context, p assay.Provider) (all []string) {
	for piece, err := range assay.Stream(ctx, p, &assay.Request{}) {
		switch {
		case err != nil:
			all = append(all, "!"+string(assay.KindOf(err)))
		case piece.Response != nil:
			all = append(all, "="+piece.Response.Text)
		default:
			all = append(all, piece.Text)
		}
	}
	return all
}

func TestStreamsPassThroughWrappers(t *testing.T) {
	type around = func(context.Context, *assay.Request, assay.Provider) (*assay.Response, error)
	rewrite := func(change func(string) string) around {
		return func(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
			res, err := next.Generate(ctx, req)
			if err != nil {
				return nil, err
			}
			return &assay.Response{Text: change(res.Text)}, nil
		}
	}
	twice := func(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
		if res, err := next.Generate(ctx, req); err == nil {
			return res, nil
		}
		return next.Generate(ctx, req)
	}
	good, down := assaytest.Pieces("a", "b"), assaytest.Fail(assay.KindServer)
	for want, p := range map[string]assay.Provider{
		"a b =ab":               assay.WrapProvider(assaytest.NewScript(down, good), twice),
		"ab =ab":                assay.ProviderFunc(good.Generate),
		"a b . =ab.":            assay.WrapProvider(good, rewrite(func(s string) string { return s + "." })),
		"a b !invalid_response": assay.WrapProvider(good, rewrite(strings.ToUpper)),
		"x !invalid_input":      assay.WrapProvider(assaytest.NewScript(assaytest.Midway(down, "x"), good), twice),
		"!invalid_input":        nil,
	} {
		assert.Equal(t, want, strings.Join(streamed(t.Context(), p), " "))
	}
}

func TestLeavingAStreamStopsTheModel(t *testing.T) {
	for piece, err := range assay.Stream(t.Context(), assaytest.Midway(assaytest.Hang(), "a"), &assay.Request{}) {
		assert.Equal(t, []any{"a", nil}, []any{piece.Text, err})
		break
	}
}
