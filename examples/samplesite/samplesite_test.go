package samplesite

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/crawl"
)

func TestSitesCrawl(t *testing.T) {
	server, err := Start(0)
	require.NoError(t, err)
	defer server.Close()
	crawler, err := crawl.New(&crawl.Options{AllowPrivate: true, Delay: -1})
	require.NoError(t, err)

	for i, want := range []struct {
		types, once string
		warnings    int
	}{
		{"home team about contact publications", "Torfweg 3", 0},
		{"home team services services", "Am Sielgraben 12, 00456 Sielbrück", 1},
		{"home team about contact services", "8 Capstan Row", 0},
	} {
		doc, err := crawler.Crawl(t.Context(), server.URLs[i])
		require.NoError(t, err)
		var types []string
		for _, p := range doc.Pages {
			types = append(types, p.Type)
		}
		assert.ElementsMatch(t, strings.Fields(want.types), types)
		assert.Equal(t, 1, strings.Count(doc.Text, want.once), doc.Text)
		assert.NotContains(t, strings.ToLower(doc.Text), "cookie")
		assert.Len(t, doc.Warnings, want.warnings)
		assert.NotEmpty(t, doc.Metadata)
	}
}
