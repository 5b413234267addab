package extract

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay/assay"
	"github.com/assay/assay/validate"
)

const (
	// minChunkTokens is the size below which a part is not split further.
	minChunkTokens = 100
	// maxMetaBytes caps the metadata that a model is shown.
	maxMetaBytes = 2000
)

// part is what one call sees of a document: all of it, or a chunk.
type part struct {
	Chunk
	doc  *assay.Document
	meta []assay.Meta
	// partial says that other parts hold the rest of the document.
	partial bool
	source  func() *validate.Source
	metas   func() []*validate.Source

	// pieces, once set, stand in for a part that was too long for a model.
	pieces atomic.Pointer[[]*part]
}

func newPart(doc *assay.Document, c Chunk, meta []assay.Meta) *part {
	return &part{
		Chunk: c, doc: doc, meta: meta, partial: len(c.Text) < len(doc.Text),
		source: sync.OnceValue(func() *validate.Source { return validate.NewSource(c.Text) }),
		metas: sync.OnceValue(func() []*validate.Source {
			sources := make([]*validate.Source, len(meta))
			for i, m := range meta {
				sources[i] = validate.NewSource(m.Key + ": " + m.Value)
			}
			return sources
		}),
	}
}

// partsOf returns the document whole, or in chunks if it exceeds the window.
func (p *plan) partsOf(doc *assay.Document) []*part {
	whole := newPart(doc, Chunk{doc.Text, 0, len(doc.Text)}, shownMeta(doc))
	if p.provider == nil || p.opts.Split.CountTokens(doc.Text) <= p.opts.Window {
		return []*part{whole}
	}
	return whole.cut(p.opts.Split)
}

// shownMeta returns the title and as many distinct metadata values as fit.
func shownMeta(doc *assay.Document) []assay.Meta {
	var shown []assay.Meta
	seen, size := map[string]bool{"": true}, 0
	for _, m := range allMeta(doc) {
		if n := len(m.Key) + len(m.Value); !seen[m.Value] && !opaque(m) && n <= maxMetaBytes/4 && size+n <= maxMetaBytes {
			shown, seen[m.Value], size = append(shown, m), true, size+n
		}
	}
	return shown
}

var token = regexp.MustCompile(`^[\w+/=-]{16,}$`)

// opaque reports whether a plain meta tag holds a key for machines, such as a
// search engine's proof of ownership. A small model takes it for any number.
func opaque(m assay.Meta) bool {
	return m.Source == "meta" && token.MatchString(m.Value) && strings.ContainsAny(m.Value, "0123456789") &&
		strings.ToUpper(m.Value) != m.Value
}

// allMeta returns a document's metadata, after its title under the key "title".
func allMeta(doc *assay.Document) []assay.Meta {
	return append([]assay.Meta{{Key: "title", Value: doc.Title}}, doc.Metadata...)
}

// cut splits p. The first piece keeps the metadata.
func (p *part) cut(o SplitOptions) []*part {
	var pieces []*part
	meta := p.meta
	for _, c := range o.split(p.Text) {
		if strings.TrimSpace(c.Text) != "" {
			pieces = append(pieces, newPart(p.doc, Chunk{c.Text, p.Start + c.Start, p.Start + c.End}, meta))
			meta = nil
		}
	}
	return pieces
}

// smaller returns p in pieces of about half its size at most, or nil if it is too small.
func (p *part) smaller(o SplitOptions) []*part {
	size := o.CountTokens(p.Text)
	if size < 2*minChunkTokens {
		return nil
	}
	o.Tokens = min(o.Tokens, size*6/10)
	o.Overlap = min(o.Overlap, o.Tokens/10)
	pieces := p.cut(o)
	if len(pieces) == 0 || len(pieces[0].Text) == len(p.Text) {
		return nil
	}
	return pieces
}

// locate finds a quote in the text, or else in the metadata that the model saw.
func (p *part) locate(quote string) (Finding, bool) {
	span, ok := p.source().Find(quote)
	if !ok {
		span, ok = findPhone(p.Text, quote)
	}
	if ok {
		start := p.Start + span.Start
		return Finding{Quote: span.Text, Start: start, End: p.Start + span.End, URL: p.doc.URLAt(start)}, true
	}
	for i, source := range p.metas() {
		m := p.meta[i]
		span, ok := source.Find(quote)
		if skip := len(m.Key) + len(": "); ok && span.End > skip {
			return Finding{Quote: m.Value[max(span.Start-skip, 0) : span.End-skip], Meta: m.Key, URL: cmp.Or(m.URL, p.doc.URL)}, true
		}
	}
	return Finding{}, false
}

var phoneQuote = regexp.MustCompile(`^[+(]*(\d[ ()./-]{0,3}){6,14}\d$`)

// findPhone finds a quote that is just a phone number, however the text groups
// its digits. Models write "(030) 23125 000" their own way even when they quote.
func findPhone(text, quote string) (validate.Span, bool) {
	if !phoneQuote.MatchString(quote) {
		return validate.Span{}, false
	}
	digits := slices.DeleteFunc(strings.Split(quote, ""), func(c string) bool { return c < "0" })
	at := regexp.MustCompile(`(?:^|[^\d(+])([+(]*` + strings.Join(digits, `[\pZ\p{Pd}()./]{0,3}`) + `)(?:\D|$)`).FindStringSubmatchIndex(text)
	if at == nil {
		return validate.Span{}, false
	}
	return validate.Span{Start: at[2], End: at[3], Text: text[at[2]:at[3]]}, true
}
