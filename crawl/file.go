package crawl

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
)

// maxLinkedText is the most bytes of text taken from a linked PDF, so that an
// annual report does not crowd out the site or push it past an extractor's limit.
const maxLinkedText = 100 << 10

func isPDF(p string) bool { return strings.EqualFold(path.Ext(p), ".pdf") }

// convertFile is the [Converter] for [Options].Files.
func (c *Crawler) convertFile(ctx context.Context, r Resource) (*Content, error) {
	doc, err := c.opts.Files(ctx, assay.File{Name: r.URL, Data: r.Body})
	if err != nil || doc == nil {
		return nil, err
	}
	return &Content{Title: doc.Title, Markdown: doc.Text, Metadata: doc.Metadata, file: doc}, nil
}

// fileText returns the text of a page that is a file, with every byte where its layout has it.
func fileText(p *page, linked bool) string {
	text := p.file.Text
	if linked && len(text) > maxLinkedText {
		text = strings.ToValidUTF8(text[:maxLinkedText], "")
		if end := strings.LastIndexByte(text, '\n'); end > 0 {
			text = text[:end]
		}
	}
	blanked := []byte(text)
	for i, r := range text {
		if textenc.Steers(r) {
			copy(blanked[i:], "   "[:utf8.RuneLen(r)])
		}
	}
	return strings.ReplaceAll(string(blanked), pageMark, "[Page  ")
}

// addFile adds what a file has beside its text, of which so many bytes end the document so far.
func addFile(doc *assay.Document, p *page, size int) {
	start := doc.Pages[len(doc.Pages)-1].End - size
	for _, r := range p.file.Layout {
		if r.Start >= size {
			break
		}
		if r.End > size {
			r.End = size
			r.Words = slices.DeleteFunc(slices.Clone(r.Words), func(w assay.Word) bool { return r.Start+w.End > size })
		}
		r.Start, r.End = r.Start+start, r.End+start
		doc.Layout = append(doc.Layout, r)
	}
	for _, m := range p.Metadata {
		if m.URL = p.url.String(); m.End > 0 && m.End <= size {
			m.Start, m.End = m.Start+start, m.End+start
		} else {
			m.Start, m.End = 0, 0
		}
		doc.Metadata = append(doc.Metadata, m)
	}
	doc.Warnings = append(doc.Warnings, p.file.Warnings...)
	if size < len(p.file.Text) {
		message := fmt.Sprintf("only the first %d KiB of a linked file's text were taken", maxLinkedText>>10)
		cut := assay.Warning{URL: p.url.String(), Kind: assay.KindTruncated, Message: message}
		doc.Warnings = append(doc.Warnings, cut)
	}
}
