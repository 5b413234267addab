package review

import (
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// Segment is a piece of a document's text; see [Highlight].
type Segment struct {
	Text string `json:"text"`
	// Quote marks evidence.
	Quote bool `json:"quote,omitempty"`
}

// Highlight cuts a document's text into segments, with the findings' quotes marked.
// A quote from the metadata, or one that the text no longer has, is not marked.
func Highlight(doc *assay.Document, findings []extract.Finding) []Segment {
	if doc == nil {
		return nil
	}
	var spans [][2]int
	for _, f := range findings {
		start := f.Start
		if start < 0 || start > len(doc.Text) || !strings.HasPrefix(doc.Text[start:], f.Quote) {
			start = strings.Index(doc.Text, f.Quote)
		}
		if f.Quote != "" && f.Meta == "" && start >= 0 {
			spans = append(spans, [2]int{start, start + len(f.Quote)})
		}
	}
	slices.SortFunc(spans, func(a, b [2]int) int { return a[0] - b[0] })
	var segments []Segment
	at := 0
	upTo := func(end int, quote bool) {
		if n := len(segments); end > at && n > 0 && segments[n-1].Quote == quote {
			segments[n-1].Text += doc.Text[at:end]
		} else if end > at {
			segments = append(segments, Segment{doc.Text[at:end], quote})
		}
		at = max(at, end)
	}
	for _, span := range spans {
		upTo(span[0], false)
		upTo(span[1], true)
	}
	upTo(len(doc.Text), false)
	return segments
}
