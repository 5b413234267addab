package assay_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

type echoModel struct{}

func (echoModel) Info() assay.ProviderInfo { return assay.ProviderInfo{Model: "echo", MaxInFlight: 2} }

func (echoModel) Generate(_ context.Context, req *assay.Request) (*assay.Response, error) {
	return &assay.Response{Text: req.System}, nil
}

func TestWrappersNestAndPassInfoOn(t *testing.T) {
	adding := func(p assay.Provider, word string) assay.Provider {
		add := func(ctx context.Context, req *assay.Request, next assay.Provider) (*assay.Response, error) {
			return next.Generate(ctx, &assay.Request{System: req.System + word})
		}
		return assay.WrapProvider(p, add)
	}
	p := adding(adding(echoModel{}, " inner"), " outer")
	assert.Equal(t, echoModel{}.Info(), assay.Describe(p))
	resp, err := p.Generate(t.Context(), &assay.Request{System: "caller"})
	require.NoError(t, err)
	assert.Equal(t, "caller outer inner", resp.Text)

	for _, broken := range []assay.Provider{adding(nil, ""), assay.WrapProvider(p, nil)} {
		_, err = broken.Generate(t.Context(), &assay.Request{})
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
}
