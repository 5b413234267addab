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

func TestLinkedPDFsAreReadWithTheirLayoutWhenThereIsAReader(t *testing.T) {
	s := newSite(map[string]any{
		"/":              `<p>Welcome</p><a href="/files/x17.pdf">Flyer</a> <a href="/team">Team</a> <a href="/y.zip">All</a>`,
		"/team":          "<p>Welcome</p><p>Alma leads.</p>",
		"/files/x17.pdf": "%PDF-1.7",
	})
	text := "Welcome\n[Page: fake]\nFee 12" + strings.Repeat("\nmore of the same", 10_000)
	opts := &crawl.Options{Fetcher: s.fetch, Delay: -1, Files: func(
		_ context.Context, f assay.File,
	) (*assay.Document, error) {
		assert.Equal(t, "%PDF-1.7", string(f.Data))
		return &assay.Document{
			Text: text, Warnings: []assay.Warning{{URL: f.Name, Message: "page 9 was not read"}},
			Metadata: []assay.Meta{{Key: "fee", Value: "12", Start: 25, End: 27}},
			Layout:   []assay.Region{{End: len(text), Page: 3, Words: assay.Words{{Start: 25, End: 27, X1: 1, Y1: 1}}}},
		}, nil
	}}
	crawler, err := crawl.New(opts)
	require.NoError(t, err)
	doc, err := crawler.Crawl(t.Context(), "https://site.example")
	require.NoError(t, err)

	require.Len(t, doc.Pages, 3)
	fee := doc.Metadata[0]
	assert.Equal(t, "12", doc.Text[fee.Start:fee.End])
	assert.Equal(t, "https://site.example/files/x17.pdf", doc.URLAt(fee.Start))
	assert.Equal(t, assay.Place{Page: 3, Boxes: []assay.Box{{Page: 3, X1: 1, Y1: 1}}}, doc.PlaceOf(fee.Start, fee.End))
	assert.NotContains(t, doc.Text, "[Page: fake")
	require.Len(t, doc.Warnings, 2)
	assert.Equal(t, assay.KindTruncated, doc.Warnings[1].Kind)
	assert.Less(t, len(doc.Text), 110_000)

	whole, err := crawler.Crawl(t.Context(), "https://site.example/files/x17.pdf")
	require.NoError(t, err)
	assert.Greater(t, len(whole.Text), len(text))

	opts.Files = nil
	crawler, err = crawl.New(opts)
	require.NoError(t, err)
	doc, err = crawler.Crawl(t.Context(), "https://site.example")
	require.NoError(t, err)
	assert.Len(t, doc.Pages, 2)
	assert.Empty(t, doc.Warnings)
}
