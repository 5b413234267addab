package crawl_test

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

func TestUnreadablePagesAreNamed(t *testing.T) {
	for _, c := range []struct {
		contentType, body, says string
		is                      error
	}{
		{"application/pdf", "%PDF-1.7", "PDF", crawl.ErrUnsupported},
		{"text/html", "%PDF-1.7", "PDF", crawl.ErrUnsupported},
		{"text/html", "\x89PNG\r\n\x1a\n\x00\x00", "binary file (image/png)", crawl.ErrUnsupported},
		{"text/plain", "\x00\x01\x02\x03", "binary", crawl.ErrUnsupported},
		{"application/json", "{}", "application/json", crawl.ErrUnsupported},
		{"text/html", `<title>App</title><div id="root"></div><script src="/a.js"></script>`, "JavaScript",
			crawl.ErrNeedsScripts},
	} {
		_, err := crawlSite(t, newSite(map[string]any{"/": typed(c.contentType, c.body)}), "/", crawl.Options{})
		require.ErrorIs(t, err, c.is)
		require.ErrorContains(t, err, c.says)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	_, err := crawlSite(t, newSite(map[string]any{"/": ""}), "/", crawl.Options{})
	require.ErrorContains(t, err, "no text")
}

func TestHostConverter(t *testing.T) {
	s := linked("/", "/bericht.pdf Publikationen", "/team Team")
	s.routes["/bericht.pdf"] = typed("application/octet-stream", "%PDF-1.7 Bericht")
	s.routes["/team"] = typed("text/csv", "a,b")
	doc, err := crawlSite(t, s, "/", crawl.Options{Converters: map[string]crawl.Converter{
		"application/pdf": func(_ context.Context, r crawl.Resource) (*crawl.Content, error) {
			return &crawl.Content{Markdown: string(r.Body[9:])}, nil
		},
		"text/csv": func(context.Context, crawl.Resource) (*crawl.Content, error) { panic("broken") },
	}})
	require.NoError(t, err)
	assert.True(t, strings.HasSuffix(doc.Text, "type: publications]\n\nBericht"), doc.Text)
	require.Len(t, doc.Warnings, 1)
	assert.Equal(t, "panic: broken", doc.Warnings[0].Message)
}

func TestBadOptionsAndAddresses(t *testing.T) {
	for _, opts := range []crawl.Options{
		{MaxPages: -1}, {UserAgent: "a\nb"}, {Topics: []crawl.Topic{{Type: "x", Weight: 1, Keywords: []string{"-"}}}},
		{Converters: map[string]crawl.Converter{"application/pdf": nil}},
	} {
		_, err := crawl.New(&opts)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	s := newSite(nil)
	for _, address := range []string{
		"", "ftp://site.example", "file:///page.html", "https://a b", "https://user:secret@site.example",
	} {
		_, err := newCrawler(t, crawl.Options{Fetcher: s.fetch}).Crawl(t.Context(), address)
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), address)
		assert.NotContains(t, err.Error(), "secret")
	}
	assert.Empty(t, s.requests())
}
