package extract

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/mention"
)

// layout says where values stand in the file that a document was read from, and
// notes those about which its pages and its metadata disagree.
type layout struct {
	doc *assay.Document
	// metas holds the metadata by address and key, and disputed what the pages contradict.
	metas    map[[2]string]assay.Meta
	disputed []assay.Meta
}

func newLayout(doc *assay.Document) *layout {
	p := &layout{doc: doc, metas: map[[2]string]assay.Meta{}}
	for _, m := range doc.Metadata {
		if p.metas[[2]string{cmp.Or(m.URL, doc.URL), m.Key}] = m; m.Disputed && p.printed(m) != "" {
			p.disputed = append(p.disputed, m)
		}
	}
	return p
}

// printed returns what the text has at the offsets of a metadata value.
func (p *layout) printed(m assay.Meta) string {
	if m.Start < 0 || m.Start > m.End || m.End > len(p.doc.Text) {
		return ""
	}
	return p.doc.Text[m.Start:m.End]
}

func (p *layout) place(l leaf) {
	f := &l.finding
	for i := range f.Conflicts {
		p.locate(&f.Conflicts[i])
	}
	p.locate(f)
	start, end := f.Start, f.End
	if at := l.facts.spot.at; f.Meta == "" && at.Start < end && start < at.End {
		// The value itself, and not all of its quote.
		start, end = at.Start, at.End
		f.Place = p.doc.PlaceOf(start, end)
	}
	if m := p.metas[[2]string{f.URL, f.Meta}]; f.Meta != "" && m.Disputed {
		l.facts.conflict = "the printed page does not show this value"
		if quote := p.printed(m); quote != "" {
			l.facts.conflict = "the printed page shows another value"
			rival := Finding{
				Value: scalar(quote).raw, Quote: quote, Start: m.Start, End: m.End, URL: p.doc.URLAt(m.Start),
			}
			rival.Place = p.doc.PlaceOf(m.Start, m.End)
			f.Conflicts = append(f.Conflicts, rival)
		}
	}
	for _, m := range p.disputed {
		if m.Start < end && start < m.End &&
			!mention.Same(mention.Value{Text: m.Value}, mention.Value{Text: scalarText(l.node)}) {
			l.facts.conflict = "the file's own data gives another value than its printed page"
			f.Conflicts = append(f.Conflicts, Finding{
				Value: scalar(m.Value).raw, Quote: m.Value, Meta: m.Key, URL: m.URL,
			})
		}
	}
}

// locate gives a finding the place of its quote, or that at which its metadata is printed.
func (p *layout) locate(f *Finding) {
	if f.Meta == "" {
		f.Place = p.doc.PlaceOf(f.Start, f.End)
	} else if m := p.metas[[2]string{f.URL, f.Meta}]; m.End > 0 && !m.Disputed {
		f.Place = p.doc.PlaceOf(m.Start, m.End)
	} else if fragment, ok := strings.CutPrefix(f.URL, p.doc.URL+"#"); ok {
		part, _ := url.ParseQuery(fragment) // Any other fragment names no attachment.
		f.Attachment = part.Get("attachment")
	}
}
