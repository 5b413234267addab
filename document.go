package assay

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"time"
)

// Document is text to extract from. For plain text, set Text alone.
type Document struct {
	// URL is where the document came from: for a site, its first page.
	URL   string `json:"url,omitempty"`
	Title string `json:"title,omitempty"`
	// Text is the Markdown of all pages. It holds no fetch times, so it stays
	// the same for as long as the pages do. Evidence points into it.
	Text string `json:"text"`
	// Pages are the parts of Text, in order.
	Pages []Page `json:"pages,omitempty"`
	// Metadata is what the pages say of themselves, in page order.
	Metadata []Meta `json:"metadata,omitempty"`
	// Warnings name what is missing or suspicious, such as a subpage that failed.
	Warnings []Warning `json:"warnings,omitempty"`
	// Layout says where the parts of Text stand in the file that they were read
	// from, in order. Read it with [Document.PlaceOf].
	Layout []Region `json:"layout,omitempty"`
}

// Page is one web page of a [Document], or one page, sheet or slide of a file.
type Page struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`
	// Type is what the page is about, such as "home", "team" or "contact".
	Type      string    `json:"type,omitempty"`
	FetchedAt time.Time `json:"fetched_at,omitzero"`
	// Start and End are the page's byte offsets in Document.Text.
	Start int `json:"start"`
	End   int `json:"end"`
}

// Meta is one value of a page's metadata.
type Meta struct {
	// Source is "jsonld", "microdata", "opengraph" or "meta", and for a file
	// "einvoice" or "mail".
	Source string `json:"source"`
	// Key is a tag's name, such as "og:title" or "description", or a type and
	// a property path, such as "Organization.address.streetAddress".
	Key   string `json:"key"`
	Value string `json:"value"`
	// URL is the page that states it.
	URL string `json:"url,omitempty"`
	// Start and End are byte offsets in Document.Text, if a reader looked for the
	// value there. They enclose the value, or else what disputes it.
	Start int `json:"start,omitempty"`
	End   int `json:"end,omitempty"`
	// Disputed says that the printed page does not bear the value out.
	Disputed bool `json:"disputed,omitempty"`
}

// Warning is a problem that did not fail the whole [Document].
type Warning struct {
	URL     string `json:"url,omitempty"`
	Kind    Kind   `json:"kind"`
	Message string `json:"message"`
}

// URLAt returns the URL of the page at a byte offset of Text, or else d.URL.
func (d *Document) URLAt(offset int) string {
	for _, p := range d.Pages {
		if p.Start <= offset && offset < p.End {
			return p.URL
		}
	}
	return d.URL
}

// Digest returns a hash of the text, page addresses and metadata. Fetch times,
// warnings and the layout do not change it.
func (d *Document) Digest() string {
	h := sha256.New()
	add := func(parts ...string) {
		for _, part := range parts {
			_, _ = fmt.Fprintf(h, "%d:%s", len(part), part) // A hash never fails to write.
		}
	}
	add(d.URL, d.Title, d.Text)
	for _, p := range d.Pages {
		add(p.URL)
	}
	for _, m := range d.Metadata {
		add(m.Source, m.Key, m.Value)
	}
	return hex.EncodeToString(h.Sum(nil))
}

// Size returns the bytes of Text.
func (d *Document) Size() int {
	if d == nil {
		return 0
	}
	return len(d.Text)
}
