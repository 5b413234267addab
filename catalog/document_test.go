package catalog_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

// The PDF engine outlives a test's fake clock, so this test runs on the real one.
func TestALinkedPDFIsReadWhenGivenAReader(t *testing.T) {
	files := must(document.New(&document.Options{CacheDir: samplefile.CacheDir()}))
	defer files.Close()
	flyer := samplefile.PDF{Pages: []string{
		samplefile.Text(60, 100, "Our project in brief"), samplefile.Text(60, 400, "lead is Ada Rehberg;"),
	}}.Bytes()
	site := map[string][2]string{
		"/":          {"text/html", `<p>name is Moorlicht; see the <a href="/flyer.pdf">project flyer</a></p>`},
		"/flyer.pdf": {"application/pdf", string(flyer)},
	}
	fetch := func(r *http.Request) (*http.Response, error) {
		page := site[r.URL.Path]
		return &http.Response{
			StatusCode: http.StatusOK, Header: http.Header{"Content-Type": {page[0]}},
			Body: io.NopCloser(strings.NewReader(page[1])), Request: r,
		}, nil
	}
	lead := func(reader assay.FileReader) catalog.Extraction {
		f := &fixture{t: t, store: memory.NewStore()}
		f.start(func(opts *catalog.Options) { opts.Crawl.Fetcher, opts.Crawl.Files = fetch, reader })
		defer f.stop()
		must(f.SaveCategory(t.Context(), "ada", must(catalog.ParseCategory([]byte(testCategory)))))
		f.id = must(f.AddSource(t.Context(), "ada", "projects", "https://a.example/")).ID
		must(f.Wait(t.Context(), must(f.Start(t.Context(), "ada", nil)).ID, nil))
		require.JSONEq(t, `"Moorlicht"`, string(f.field("name").Value))
		return f.field("lead")
	}

	assert.True(t, lead(nil).Finding.Absent)

	found := lead(files.Read)
	require.JSONEq(t, `"Ada Rehberg"`, string(found.Value))
	assert.True(t, found.Finding.Accepted)
	assert.Equal(t, "https://a.example/flyer.pdf", found.Finding.URL)
	assert.Equal(t, 2, found.Finding.Page)
	require.Len(t, found.Finding.Boxes, 1)
	assert.InDelta(t, 0.5, found.Finding.Boxes[0].Y1, 0.01)
}
