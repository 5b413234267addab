package extract

import (
	"cmp"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/mention"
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
	// heads are shown above the text: the headings and the table's header that it stands under.
	heads []span
	// partial says that other parts hold the rest of the document.
	partial bool
	// whole is the document's text, which settles its conventions for all parts.
	whole *source
	// views are the part's text, its heads, and then the values of its metadata.
	views func() []*view
	spots memo[[]spot]

	// pieces, once set, stand in for a part that was too long for a model.
	pieces atomic.Pointer[[]*part]
}

func newPart(doc *assay.Document, c Chunk, meta []assay.Meta, whole *source) *part {
	p := &part{Chunk: c, doc: doc, meta: meta, partial: len(c.Text) < len(doc.Text), whole: whole}
	p.views = sync.OnceValue(func() (views []*view) {
		for _, s := range append([]span{{Start: c.Start, End: c.End}}, p.heads...) {
			views = append(views, &view{
				source: whole, text: doc.Text, start: s.Start, end: s.End,
				quotes: mention.NewQuotes(doc.Text[s.Start:s.End]),
			})
		}
		for _, m := range p.meta {
			views = append(views, &view{
				source: newSource(m.Value, whole.locale), text: m.Value, end: len(m.Value),
				meta: m.Key, url: cmp.Or(m.URL, doc.URL), quotes: mention.NewQuotes(m.Key + ": " + m.Value),
			})
		}
		return views
	})
	return p
}

// partsOf returns the document whole, or in chunks if it exceeds the window.
func (p *plan) partsOf(doc *assay.Document) []*part {
	whole := newPart(doc, Chunk{doc.Text, 0, len(doc.Text)}, shownMeta(doc), newSource(doc.Text, p.locale))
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
		if n := len(m.Key) + len(m.Value); !seen[m.Value] && !opaque(m) && n <= maxMetaBytes/4 &&
			size+n <= maxMetaBytes {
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
			pieces = append(pieces, newPart(p.doc, Chunk{c.Text, p.Start + c.Start, p.Start + c.End}, meta, p.whole))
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

// cited returns the places of a value within a quote, in the text or else in the
// metadata that the model saw. A nil value is borne out by any occurrence of the quote.
func (p *part) cited(value *mention.Value, quote string) []spot {
	var key lookup
	if value != nil {
		key = valueKey(*value)
	}
	key.quote, key.cited = quote, true
	return p.spots.get(key, func() []spot { return p.search(func(v *view) []spot { return v.cited(value, quote) }) })
}

// anywhere returns all places of a value, in the text or else in the metadata that the model saw.
func (p *part) anywhere(value mention.Value) []spot {
	return p.spots.get(valueKey(value), func() []spot {
		return p.search(func(v *view) []spot { return v.anywhere(value) })
	})
}

func (p *part) search(in func(*view) []spot) []spot {
	for _, v := range p.views() {
		if spots := in(v); len(spots) > 0 {
			return spots
		}
	}
	return nil
}
