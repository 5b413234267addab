// Package mail reads messages as MIME and as Outlook saves them.
package mail

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/internal/input/htmlmd"
)

// headerNames are the headers that a mail program shows.
var headerNames = []string{"Subject", "From", "To", "Cc", "Reply-To", "Date"}

func writeHeaders(b *compose.Builder, value func(name string) string) {
	b.Title = cmp.Or(b.Title, value("Subject"))
	for _, name := range headerNames {
		if text := compose.OneLine(value(name)); text != "" {
			b.Lines(name + ": " + text)
			b.Meta(assay.Meta{Source: "mail", Key: "mail." + strings.ToLower(name), Value: text})
		}
	}
}

// HTML returns a page in UTF-8 as Markdown.
func HTML(source string) (*htmlmd.Page, error) {
	const maxNodes = 500_000
	page, err := htmlmd.Convert([]byte(source), htmlmd.Options{MaxNodes: maxNodes})
	if err != nil {
		return nil, fmt.Errorf("its HTML cannot be read: %w", err)
	}
	return page, nil
}

var (
	address = regexp.MustCompile(`\S+(://|@)\S+|cid:\S+`)
	word    = regexp.MustCompile(`[\pL\pN]+`)
)

// writeBody writes the HTML of a message, which is what its reader sees. The
// plain version follows only if it has much that the HTML lacks.
func writeBody(b *compose.Builder, plain, html string) {
	shown := ""
	if html != "" {
		if page, err := HTML(html); err != nil {
			b.Warnf("a part of the message was not read: %v", err)
		} else {
			shown = page.Markdown
		}
	}
	b.Paragraph(shown)
	known := map[string]bool{}
	for _, w := range word.FindAllString(strings.ToLower(shown), -1) {
		known[w] = true
	}
	words, missing := word.FindAllString(strings.ToLower(address.ReplaceAllString(plain, "")), -1), 0
	for _, w := range words {
		if !known[w] {
			missing++
		}
	}
	if shown != "" && 5*missing <= len(words) {
		return
	}
	if shown != "" {
		b.Paragraph("Plain-text version:")
	}
	b.Paragraph(plain)
}
