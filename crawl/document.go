package crawl

import (
	"fmt"
	"strings"
	"time"

	"github.com/assay/assay"
)

// pageMark starts the line that opens each fetched page in a document's text.
const pageMark = "[Page: "

// Markdown returns a document's text with the fetch time added to the line that
// opens each page:
//
//	[Page: https://project.example/team | type: team | fetched: 2031-05-04T09:30:00Z]
//
// Use it to show or export a document. Text itself has no times, so that it stays
// the same while the pages do.
func Markdown(doc *assay.Document) string {
	if doc == nil {
		return ""
	}
	var out strings.Builder
	done := 0
	for _, p := range doc.Pages {
		opening := openingLine(p)
		if p.Start < done || p.Start > len(doc.Text) || !strings.HasPrefix(doc.Text[p.Start:], opening) {
			continue
		}
		end := p.Start + len(opening) - len("]")
		out.WriteString(doc.Text[done:end] + " | fetched: " + p.FetchedAt.UTC().Format(time.RFC3339))
		done = end
	}
	return out.String() + doc.Text[done:]
}

func openingLine(p assay.Page) string {
	return fmt.Sprintf("%s%s | type: %s]", pageMark, p.URL, p.Type)
}

// assemble joins pages into a document.
func assemble(pages []*page) *assay.Document {
	doc := &assay.Document{URL: pages[0].url.String(), Title: pages[0].Title}
	bodies := withoutFrame(pages)
	// Often only the title has the full name, and evidence must be in the text.
	if first := pages[0]; first.file == nil && !first.narrowed && !strings.Contains(first.Markdown, first.Title) {
		bodies[0] = strings.TrimSpace(first.Title + "\n\n" + first.Markdown)
	}
	var text strings.Builder
	stated := map[assay.Meta]bool{}
	for i, body := range bodies {
		p := pages[i]
		if i > 0 {
			text.WriteString("\n\n")
		}
		part := assay.Page{URL: p.url.String(), Title: p.Title, Type: p.pageType, FetchedAt: p.fetchedAt}
		part.Start = text.Len()
		if p.file != nil {
			if body = fileText(p, i > 0); !p.fetchedAt.IsZero() {
				text.WriteString(openingLine(part) + "\n\n")
			}
		} else if !p.fetchedAt.IsZero() {
			// A page cannot pass off its text as another's.
			body = strings.TrimSpace(openingLine(part) + "\n\n" + strings.ReplaceAll(body, pageMark, "[Page "))
		}
		text.WriteString(body)
		part.End = text.Len()
		doc.Pages = append(doc.Pages, part)
		if p.file != nil {
			addFile(doc, p, len(body))
			continue
		}
		for _, m := range newMetadata(p.Metadata, stated) {
			m.URL = part.URL
			doc.Metadata = append(doc.Metadata, m)
		}
	}
	doc.Text = text.String()
	return doc
}
