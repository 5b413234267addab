package assay_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
)

func TestDocumentDigestIgnoresOnlyFetchTimesAndWarnings(t *testing.T) {
	pages := []assay.Page{{URL: "one", End: 2}, {URL: "two", Start: 2, End: 4}}
	doc := assay.Document{URL: "site", Text: "abcd", Pages: pages}
	assert.Equal(t, []string{"one", "two", "site"}, []string{doc.URLAt(1), doc.URLAt(2), doc.URLAt(4)})
	before := doc.Digest()
	doc.Pages[0].FetchedAt, doc.Warnings = time.Now(), []assay.Warning{{Message: "a subpage failed"}}
	assert.Equal(t, before, doc.Digest())
	doc.Metadata = []assay.Meta{{Key: "description"}}
	assert.NotEqual(t, before, doc.Digest())
}
