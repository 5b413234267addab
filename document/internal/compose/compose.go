// Package compose writes the Markdown, pages and layout of a document, in the
// same way for every format.
package compose

import (
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
)

// Span is a piece of text with its place: a word on a page, or a sheet's cell.
type Span struct {
	Text string
	// Word has the box and the confidence. Its offsets are ignored.
	Word assay.Word
	// Row and Column count from 1.
	Row, Column int
	// Glued says that no space comes before the span.
	Glued bool
}

// Cell is the content of a table's cell.
type Cell []Span

// Plain returns a cell that has no place.
func Plain(text string) Cell { return Cell{{Text: text}} }

// Empty reports whether the cell has no text.
func (c Cell) Empty() bool {
	return !slices.ContainsFunc(c, func(s Span) bool { return strings.TrimSpace(s.Text) != "" })
}

// Attachment is a file inside another.
type Attachment struct {
	Name string
	Data []byte
	// Inline marks a part that the message shows in its text, such as a logo.
	Inline bool
	// Read, if set, stands in for Data: it reads a message that is no file of its own.
	Read func(*Builder) ([]Attachment, error)
}

// Builder collects a document. Once the [Budget] of text is spent it drops
// further text, and Document fails.
type Builder struct {
	*Budget
	Title    string
	Metadata []assay.Meta

	name, attachment string
	text             []byte
	pages            []assay.Page
	layout           []assay.Region
	warnings         []assay.Warning
	// gap is the number of line breaks that the next line needs before it.
	gap int
	// next is the region that the next line opens, if pending.
	next    assay.Region
	pending bool
}

// New returns a Builder for the file of that name, or for an attachment of it.
func New(name, attachment string, budget *Budget) *Builder {
	b := &Builder{Budget: budget, name: name, attachment: attachment}
	b.Begin(assay.Region{})
	return b
}

// Begin starts a page, slide or sheet. It leaves no trace unless text follows.
func (b *Builder) Begin(r assay.Region) {
	r.Attachment = b.attachment
	b.next, b.pending, b.gap = r, true, 2
}

// address returns the file's name, with a fragment for the part that is being read.
func (b *Builder) address() string {
	fragment := url.Values{}
	if b.attachment != "" {
		fragment.Set("attachment", b.attachment)
	}
	if b.next.Sheet != "" {
		fragment.Set("sheet", b.next.Sheet)
	}
	if b.next.Page > 0 {
		fragment.Set("page", strconv.Itoa(b.next.Page))
	}
	return strings.TrimSuffix(b.name+"#"+fragment.Encode(), "#")
}

// Warnf records a problem of the part that is being read.
func (b *Builder) Warnf(format string, args ...any) {
	b.Warn(assay.KindInvalidInput, fmt.Sprintf(format, args...))
}

// Warn is Warnf for a problem of any kind.
func (b *Builder) Warn(kind assay.Kind, message string) {
	b.warnings = append(b.warnings, assay.Warning{URL: b.address(), Kind: kind, Message: Clean(message)})
}

// Meta records a value of the file's metadata, unless it is empty.
func (b *Builder) Meta(m assay.Meta) {
	if m.Value, m.URL = OneLine(m.Value), b.address(); m.Value != "" {
		b.Metadata = append(b.Metadata, m)
	}
}

// Break ends a paragraph.
func (b *Builder) Break() { b.gap = 2 }

// Paragraph writes text as it is, set apart from its neighbours.
func (b *Builder) Paragraph(text string) {
	b.Break()
	b.Lines(text)
	b.Break()
}

// Lines writes text as it is, from the next line on.
func (b *Builder) Lines(text string) {
	if len(text) > MaxText {
		b.Text = -1
		return
	}
	text = strings.TrimRightFunc(strings.TrimLeft(Clean(text), "\n"), unicode.IsSpace)
	if text != "" && b.startLine() {
		b.write(text)
	}
}

// Verbatim writes the whole of a text that has its own cells.
func (b *Builder) Verbatim(text string, cells assay.Cells) {
	if b.next.Cells = cells; b.startLine() {
		b.write(text)
	}
}

// Line writes a prefix, such as a heading's, and cells that are in no table.
func (b *Builder) Line(prefix string, cells ...Cell) {
	if !b.startLine() {
		return
	}
	for _, cell := range cells {
		b.write(prefix)
		b.cell(cell, false)
		prefix = "  "
	}
}

// Table writes the rows that have text, each on one line.
func (b *Builder) Table(rows [][]Cell) {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	b.Break()
	first := true
	for _, row := range rows {
		if b.row(row, width, first) {
			first = false
		}
	}
	b.Break()
}

// row writes a row of a table of that width, and reports whether it had text.
func (b *Builder) row(row []Cell, width int, first bool) bool {
	if !slices.ContainsFunc(row, func(c Cell) bool { return !c.Empty() }) || !b.startLine() {
		return false
	}
	for _, cell := range row {
		b.write("| ")
		if b.cell(cell, true) {
			b.write(" ")
		}
	}
	b.write("|" + strings.Repeat(" |", max(width-len(row), 0)))
	if first {
		b.write("\n" + strings.Repeat("|-", width) + "|")
	}
	return true
}

func (b *Builder) startLine() bool {
	if b.Text < 0 {
		return false
	}
	if len(b.text) > 0 {
		b.text = append(b.text, "\n\n"[:b.gap]...)
	}
	if b.pending {
		b.next.Start, b.pending = len(b.text), false
		b.layout = append(b.layout, b.next)
		b.pages = append(b.pages, assay.Page{URL: b.address(), Title: b.next.Sheet, Start: len(b.text)})
	}
	b.gap = 1
	b.write("")
	return true
}

func (b *Builder) write(text string) {
	if b.Text -= len(text); b.Text >= 0 {
		b.text = append(b.text, text...)
	}
	b.layout[len(b.layout)-1].End, b.pages[len(b.pages)-1].End = len(b.text), len(b.text)
}

// cell writes spans and records their places. It reports whether they held text.
func (b *Builder) cell(spans Cell, inTable bool) (written bool) {
	region := &b.layout[len(b.layout)-1]
	for _, s := range spans {
		text := OneLine(s.Text)
		if text == "" || b.Text < 0 {
			continue
		}
		if inTable {
			text = strings.ReplaceAll(text, "|", `\|`)
		}
		if written && !s.Glued {
			b.write(" ")
		}
		start := len(b.text) - region.Start
		b.write(text)
		written = true
		if s.Row > 0 {
			region.Cells = append(region.Cells, assay.Cell{
				Start: start, End: start + len(text), Row: s.Row, Column: s.Column,
			})
		} else if s.Word != (assay.Word{}) {
			s.Word.Start, s.Word.End = start, start+len(text)
			region.Words = append(region.Words, s.Word)
		}
	}
	return written
}

// Append adds an attachment that has been read, under a heading.
func (b *Builder) Append(heading string, doc *assay.Document) {
	b.warnings = append(b.warnings, doc.Warnings...)
	if len(b.text) > 0 {
		b.text = append(b.text, "\n\n"...)
	}
	b.text = append(b.text, "## "+heading+"\n\n"...)
	shift := len(b.text)
	b.text = append(b.text, doc.Text...)
	for _, p := range doc.Pages {
		p.Start, p.End = p.Start+shift, p.End+shift
		b.pages = append(b.pages, p)
	}
	for _, r := range doc.Layout {
		r.Start, r.End = r.Start+shift, r.End+shift
		b.layout = append(b.layout, r)
	}
	for _, m := range doc.Metadata {
		if m.End > 0 {
			m.Start, m.End = m.Start+shift, m.End+shift
		}
		b.Metadata = append(b.Metadata, m)
	}
	b.Begin(assay.Region{})
}

// Document returns what has been written so far.
func (b *Builder) Document() (*assay.Document, error) {
	if b.Text < 0 {
		return nil, fmt.Errorf("it has more than %d MiB of text", MaxText>>20)
	}
	return &assay.Document{
		URL: b.name, Title: OneLine(b.Title), Text: string(b.text),
		Pages: b.pages, Metadata: b.Metadata, Warnings: b.warnings, Layout: b.layout,
	}, nil
}

// Symbols maps the private characters of the fonts Symbol and Wingdings that carry a value.
var Symbols = map[rune]rune{
	0xf0fe: '☒', 0xf0fd: '☒', 0xf078: '☒', 0xf0a8: '☐', 0xf06f: '☐', 0xf0fc: '✓', 0xf0fb: '✗', 0xf0b7: '•', 0xf02d: '-',
}

var ligatures = strings.NewReplacer(
	"ﬀ", "ff", "ﬁ", "fi", "ﬂ", "fl", "ﬃ", "ffi", "ﬄ", "ffl", "ﬅ", "st", "ﬆ", "st", "\r\n", "\n")

// Clean returns text in composed UTF-8, with plain letters for ligatures, and
// without control codes and the characters that take no room.
func Clean(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return text
	}
	return norm.NFC.String(strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || r == '\u200c' || r == '\u200d': // Scripts need the two joiners.
			return r
		case r == '\r' || r == '\v' || r == '\f' || r == '\u2028' || r == '\u2029':
			return '\n'
		case unicode.In(r, unicode.Cc, unicode.Cf) || r == '\ufffe' || r == '\uffff':
			return -1
		}
		return r
	}, ligatures.Replace(text)))
}

// OneLine is [Clean] with every run of white space as one space.
func OneLine(text string) string {
	if text = Clean(text); !strings.ContainsFunc(text, unicode.IsSpace) {
		return text
	}
	return strings.Join(strings.Fields(text), " ")
}
