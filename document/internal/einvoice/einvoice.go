// Package einvoice reads electronic invoices by EN 16931 in both its syntaxes:
// CII, which ZUGFeRD and Factur-X use, and UBL. XRechnung may be either.
package einvoice

import (
	"context"
	"encoding/base64"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/xmltree"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/textenc"
)

type node = xmltree.Node

// Invoice is an invoice that has been read.
type Invoice struct {
	root  *node
	head  []value
	lines [][]value
}

// value is a field's value, and the element that holds it.
type value struct {
	field
	text string
	from *node
	// at is where the page prints the value, or what disputes it.
	at       mention.Span
	disputed bool
}

var start = regexp.MustCompile(`(?s)^\s*(?:<\?.*?\?>\s*|<!--.*?-->\s*)*<(?:[\w.-]+:)?` +
	`(?:CrossIndustry(?:Invoice|Document)\s|(?:Invoice|CreditNote)\s[^>]*urn:oasis:names:specification:ubl)`)

// Is reports whether a text starts like an invoice.
func Is(head string) bool { return start.MatchString(head) }

// Parse reads an invoice.
func Parse(ctx context.Context, data []byte) (*Invoice, error) {
	text, _ := textenc.Decode(data) // The XML parser refuses what is damaged.
	root, err := xmltree.Parse(ctx, strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("the e-invoice is damaged: %w", err)
	}
	inv := &Invoice{root: root}
	cii := strings.HasPrefix(root.Name, "CrossIndustry")
	if root.Name == "CrossIndustryDocument" {
		modernise(root)
	}
	inv.head = values(root, headFields, cii)
	for _, path := range linePaths {
		for _, line := range root.All(path) {
			inv.lines = append(inv.lines, values(line, lineFields, cii))
		}
	}
	return inv, nil
}

// modernise gives the elements of ZUGFeRD 1 the names that they have now.
func modernise(n *node) {
	for _, kid := range n.Kids {
		if name, ok := oldNames[n.Name+"/"+kid.Name]; ok {
			kid.Name = name
		}
		modernise(kid)
	}
}

// values returns an entry for each field, with no text if the invoice lacks it.
func values(parent *node, fields []field, cii bool) []value {
	all := make([]value, len(fields))
	for i, f := range fields {
		paths := f.ubl
		if cii {
			paths = f.cii
		}
		all[i].field = f
		for path := range strings.SplitSeq(paths, "|") {
			if text, from := lookUp(parent, path); text != "" && all[i].text == "" {
				all[i].text, all[i].from = f.kind.plain(text), from
			}
		}
	}
	return all
}

// lookUp returns the first text at a path. The path may end in "@attribute", or in
// a condition: "[VAT]" or "[!VAT]" on the kind of a tax number, or "[currency]".
func lookUp(parent *node, path string) (string, *node) {
	path, condition, _ := strings.Cut(strings.TrimSuffix(path, "]"), "[")
	path, attribute, _ := strings.Cut(path, "@")
	holders, leaf := []*node{parent}, path
	if i := strings.LastIndexByte(path, '/'); i >= 0 {
		holders, leaf = parent.All(path[:i]), path[i+1:]
	}
	for _, holder := range holders {
		for _, n := range holder.All(leaf) {
			isVAT := n.Attr("schemeID") == "VA" || strings.EqualFold(holder.Get("TaxScheme/ID").Value(), "VAT")
			switch {
			case n.Value() == "", condition == "VAT" && !isVAT, condition == "!VAT" && isVAT:
			case condition == "currency" && n.Attr("currencyID") != "" && n.Attr("currencyID") != currency(parent):
			case attribute != "":
				return n.Attr(attribute), nil
			default:
				return n.Value(), n
			}
		}
	}
	return "", nil
}

func currency(root *node) string {
	return root.Get("DocumentCurrencyCode").Value() + root.Get(settlement+"InvoiceCurrencyCode").Value()
}

// Record adds the invoice's values to the metadata, and warns of those that its pages dispute.
func (inv *Invoice) Record(b *compose.Builder) {
	var disputed []string
	record := func(prefix string, values []value) {
		for _, v := range values {
			b.Meta(assay.Meta{
				Source: "einvoice", Key: "invoice." + prefix + v.key, Value: v.text,
				Start: v.at.Start, End: v.at.End, Disputed: v.disputed,
			})
			if v.disputed && v.text != "" {
				disputed = append(disputed, prefix+v.key)
			}
		}
	}
	record("", inv.head)
	for i, line := range inv.lines {
		record("lines."+strconv.Itoa(i)+".", line)
	}
	if disputed != nil {
		const maxNamed = 10
		if len(disputed) > maxNamed {
			disputed = append(disputed[:maxNamed], "and more")
		}
		b.Warnf("the printed page does not bear out the e-invoice's %s", strings.Join(disputed, ", "))
	}
}

func (inv *Invoice) isCredit() bool {
	return inv.root.Name == "CreditNote" || slices.ContainsFunc(inv.head, func(v value) bool {
		return v.key == "type_code" && v.text == "381"
	})
}

// Write writes all that the invoice says, and returns the files that are embedded in it.
func (inv *Invoice) Write(b *compose.Builder) (attachments []compose.Attachment) {
	written := map[*node]bool{}
	if inv.isCredit() {
		b.Paragraph("# Credit note")
	} else {
		b.Paragraph("# Invoice")
	}
	for _, v := range inv.head {
		if written[v.from] = true; v.text != "" {
			b.Lines(v.label + ": " + compose.OneLine(v.text))
		}
	}
	rows := make([][]compose.Cell, 1+len(inv.lines))
	for i, line := range inv.lines {
		for _, v := range line {
			if written[v.from] = true; i == 0 {
				rows[0] = append(rows[0], compose.Plain(v.label))
			}
			rows[i+1] = append(rows[i+1], compose.Plain(v.text))
		}
	}
	b.Table(rows)
	b.Paragraph("## Further details")
	var write func(n *node, path string)
	write = func(n *node, path string) {
		switch {
		case strings.HasSuffix(n.Name, "BinaryObject"):
			// Its reader says if it is cut off.
			data, _ := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(n.Text), ""))
			attachments = append(attachments, compose.Attachment{Name: n.Attr("filename"), Data: data})
		case len(n.Kids) == 0 && !written[n] && n.Value() != "" && strings.HasSuffix(n.Name, "String"):
			b.Lines(path + ": " + date.plain(n.Value()))
		case len(n.Kids) == 0 && !written[n] && n.Value() != "":
			b.Lines(path + ": " + compose.OneLine(n.Value()))
		}
		counts, seen := map[string]int{}, map[string]int{}
		for _, kid := range n.Kids {
			counts[kid.Name]++
		}
		for _, kid := range n.Kids {
			name := filler.ReplaceAllString(kid.Name, "")
			if seen[kid.Name]++; counts[kid.Name] > 1 {
				name += " " + strconv.Itoa(seen[kid.Name])
			}
			write(kid, strings.Trim(path+"/"+name, "/"))
		}
	}
	write(inv.root, "")
	return attachments
}

// filler matches the parts of an element's name that say nothing.
var filler = regexp.MustCompile(
	`Applicable|Specified|Included|SupplyChain|Header|Trade|Transaction|Exchanged|DateTimeString`)
