package extract_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/testenv"
)

// The smallest model is often wrong, so this asserts what must hold whatever it
// says: both ends of the pipeline meet, and nothing is accepted without evidence.
func TestTheMainJobOnARealModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a model")
	}
	_, url, _ := strings.Cut(testenv.Model(t, "ollama"), "@")
	local, err := ollama.New(testenv.ModelName, &ollama.Options{
		BaseURL: url, ContextTokens: 2048,
	})
	require.NoError(t, err)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = w.Write([]byte("<html><body><p>Our bakery is in the city of Hamburg.</p></body></html>"))
	}))
	defer site.Close()
	type bakery struct {
		City *string `json:"city"`
	}
	models, err := chain.Providers([]chain.Model{{Name: "local", Provider: local}}, nil)
	require.NoError(t, err)
	bakeries, err := extract.New[bakery](models, &extract.Options{Temperature: new(0.0), Attempts: 1, MaxTokens: 400})
	require.NoError(t, err)
	crawler, err := crawl.New(&crawl.Options{AllowPrivate: true, Delay: -1})
	require.NoError(t, err)
	defer crawler.CloseIdleConnections()

	// The page's address is in the prompt, and the port must not change the reply.
	samePort := func(_ context.Context, doc *assay.Document) (*assay.Document, error) {
		return &assay.Document{
			URL: doc.URL, Text: strings.ReplaceAll(doc.Text, site.URL, "https://bakery.example"),
		}, nil
	}
	res, err := assay.Then(assay.Then(crawler.Crawl, samePort), bakeries.Extract)(t.Context(), site.URL)
	require.NoError(t, err)
	t.Log(toJSON(res))
	assert.Equal(t, "local", res.Origin.Tier)
	assert.Positive(t, res.Usage.OutputTokens)
	require.NotNil(t, res.Value.City)
	assert.Contains(t, *res.Value.City, "Hamburg")
	if city := res.Fields["/city"]; city.Accepted {
		assert.Contains(t, city.Quote, "Hamburg")
		assert.Contains(t, city.URL, site.URL)
		assert.NotNil(t, city.Score)
	} else {
		assert.NotEmpty(t, city.Reason)
	}
}
