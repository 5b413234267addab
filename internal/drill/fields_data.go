package main

import (
	"bytes"
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/eval"
)

var (
	//go:embed fields.yaml
	contactFields []byte
	//go:embed receipts.yaml
	receiptFields []byte
)

// labelledDocument is an example with the source that it shares with others: a shop, or else itself.
type labelledDocument struct {
	eval.Example
	source string
}

// readTruth returns a folder's documents in the order in which a calibration splits
// them. That is a random one, so the first few are a fair sample.
func readTruth[Row any](dir string, read func(Row) (labelledDocument, error)) ([]labelledDocument, error) {
	truth, err := os.ReadFile(filepath.Join(dir, "truth.jsonl"))
	if err != nil {
		return nil, err
	}
	var docs []labelledDocument
	for line := range bytes.Lines(bytes.TrimSpace(truth)) {
		var row Row
		if err := json.Unmarshal(line, &row); err != nil {
			return nil, err
		}
		doc, err := read(row)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", doc.ID, err)
		}
		doc.Group = doc.ID
		if !slices.ContainsFunc(docs, func(old labelledDocument) bool {
			return old.Document.Text == doc.Document.Text
		}) {
			docs = append(docs, doc)
		}
	}
	slices.SortFunc(docs, func(a, b labelledDocument) int {
		x, y := sha256.Sum256([]byte(a.Group)), sha256.Sum256([]byte(b.Group))
		return bytes.Compare(x[:], y[:])
	})
	return docs, nil
}

// readReceipts leaves out each label whose letters and digits the text does not have in that order.
func readReceipts(_ context.Context, dir string) ([]labelledDocument, error) {
	type row struct {
		File   string
		Fields map[string]string
	}
	return readTruth(dir, func(r row) (labelledDocument, error) {
		text, err := os.ReadFile(filepath.Join(dir, r.File))
		labels := map[string]any{}
		for field, label := range r.Fields {
			if bare(label) != "" && strings.Contains(bare(string(text)), bare(label)) {
				labels[field] = label
			}
		}
		ex := eval.Example{ID: r.File, Document: &assay.Document{Text: string(text)}, Labels: labels}
		return labelledDocument{ex, bare(r.Fields["company"])}, err
	})
}

func bare(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N) {
			return unicode.ToLower(r)
		}
		return -1
	}, text)
}

// contactLabels maps each field to its label in the data set.
var contactLabels = map[string]string{"organisation": "org", "phone": "tel", "street": "street", "city": "city"}

// readContactPages converts the labelled pages. A field without a label is absent.
func readContactPages(ctx context.Context, dir string) ([]labelledDocument, error) {
	crawler, err := crawl.New(nil)
	if err != nil {
		return nil, err
	}
	type row struct {
		File, URL   string
		Fields      map[string][]string
		TitleFields map[string][]string `json:"title_fields"`
	}
	return readTruth(dir, func(r row) (labelledDocument, error) {
		labels := map[string]any{}
		for field, label := range contactLabels {
			labels[field] = slices.Concat(r.Fields[label], r.TitleFields[label])
		}
		doc := labelledDocument{eval.Example{ID: r.File, Labels: labels}, r.File}
		body, err := readGzippedPage(filepath.Join(dir, r.File))
		if err == nil {
			doc.Document, err = crawler.Convert(ctx, crawl.Resource{URL: r.URL, ContentType: "text/html", Body: body})
		}
		return doc, err
	})
}
