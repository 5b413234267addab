package document_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

// shared is one reader for most tests, since starting the PDF engine is the slow part.
var shared = sync.OnceValue(func() *document.Reader {
	r, _ := document.New(&document.Options{CacheDir: samplefile.CacheDir()})
	return r
})

func with(opts document.Options) *document.Reader { return shared().With(opts) }

func read[Data string | []byte](t testing.TB, data Data) *assay.Document {
	t.Helper()
	return readWith(t, shared(), []byte(data))
}

func readWith(t testing.TB, r *document.Reader, data []byte) *assay.Document {
	t.Helper()
	doc, err := r.Read(t.Context(), assay.File{Name: "file", Data: data})
	require.NoError(t, err)
	return doc
}

// place returns the place of the first copy of quote.
func place(t *testing.T, doc *assay.Document, quote string) assay.Place {
	t.Helper()
	require.Contains(t, doc.Text, quote)
	start := strings.Index(doc.Text, quote)
	return doc.PlaceOf(start, start+len(quote))
}

func warnings(doc *assay.Document) (messages []string) {
	for _, w := range doc.Warnings {
		messages = append(messages, w.Message)
	}
	return messages
}

func pages(contents ...string) []byte { return samplefile.PDF{Pages: contents}.Bytes() }

type ocrFunc func(context.Context, assay.Image) (*document.Recognition, error)

func (f ocrFunc) Recognize(ctx context.Context, page assay.Image) (*document.Recognition, error) {
	return f(ctx, page)
}
