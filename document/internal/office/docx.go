package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay/document/internal/compose"
)

// wordReader reads a text document as it is with every tracked change accepted.
type wordReader struct {
	*archive
	links  links
	styles map[string]*node
	lists  *lists
	// backdrop says that something is drawn behind the text, so that white letters may show.
	backdrop bool
	// fields has an entry for each open field: true while its code, not its result, is being read.
	fields []bool
	// notes holds the ids of the footnotes and of the endnotes, in the order in which the text refers to them.
	notes map[string][]string
}

// block is a paragraph, or else a table.
type block struct {
	text string
	item bool
	rows [][]compose.Cell
}

func (a *archive) word(main string, root *node) {
	w := &wordReader{archive: a, links: a.links(main), styles: map[string]*node{}, notes: map[string][]string{}}
	for _, style := range a.part(w.links.first("styles")).All("style") {
		w.styles[style.Attr("styleId")] = style
	}
	w.lists = newLists(a.part(w.links.first("numbering")))
	margins := func(kind string) (parts []*node) {
		for ref := range root.Find(kind) {
			parts = append(parts, a.part(w.links.from(ref)))
		}
		return parts
	}
	headers, footers := margins("headerReference"), margins("footerReference")
	w.backdrop = root.Get("background") != nil && !white(root.Get("background").Attr("color"))
	for _, part := range append(slices.Clip(headers), root) {
		for anchor := range part.Find("anchor") {
			w.backdrop = w.backdrop || yes(anchor.Attr("behindDoc"))
		}
	}
	seen := map[string]bool{}
	once := func(parts []*node) {
		for _, part := range parts {
			if blocks := w.blocks(part, false); !seen[flat(blocks)] {
				seen[flat(blocks)] = true
				w.write(blocks)
			}
		}
	}
	once(headers)
	w.write(w.blocks(root.Get("body"), false))
	for _, kind := range []string{"footnote", "endnote"} {
		byID := map[string]*node{}
		for _, note := range a.part(w.links.first(kind + "s")).All(kind) {
			byID[note.Attr("id")] = note
		}
		for i, id := range w.notes[kind] {
			w.write([]block{{text: noteMark(kind, i+1) + ": " + flat(w.blocks(byID[id], false))}})
			delete(byID, id)
		}
	}
	once(footers)
	if hasLargePicture(root) {
		a.b.Warnf("a large picture was not read: save it as a file of its own")
	}
	if root.First("OLEObject") != nil || root.First("altChunk") != nil {
		a.b.Warnf("a file that is embedded in the document was not read")
	}
}

// hasLargePicture reports whether a picture in the text takes much of an A4 page.
func hasLargePicture(root *node) bool {
	const page = 7_560_000 * 10_692_000
	for drawing := range root.Find("drawing") {
		size := drawing.First("extent")
		area := float64(number(size.Attr("cx"))) * float64(number(size.Attr("cy")))
		if area > compose.LargePicture*page && drawing.First("pic") != nil &&
			!yes(drawing.Get("anchor").Attr("behindDoc")) {
			return true
		}
	}
	return false
}

func noteMark(kind string, n int) string {
	if kind == "endnote" {
		return "[^e" + strconv.Itoa(n) + "]"
	}
	return "[^" + strconv.Itoa(n) + "]"
}

func (a *archive) write(blocks []block) {
	for i, bl := range blocks {
		if !bl.item || i == 0 || !blocks[i-1].item {
			a.b.Break()
		}
		if a.b.Lines(bl.text); bl.rows != nil {
			a.b.Table(bl.rows)
		}
	}
}

// flat returns blocks as one line, for a table's cell.
func flat(blocks []block) string {
	var parts []string
	for _, bl := range blocks {
		parts = append(parts, strings.TrimLeft(bl.text, "#"))
		for _, row := range bl.rows {
			for _, cell := range row {
				if !cell.Empty() {
					parts = append(parts, cell[0].Text)
				}
			}
		}
	}
	return strings.TrimSpace(strings.Join(parts, " "))
}

// blocks returns the paragraphs and tables in n. Shaded says that they stand on a colour.
func (w *wordReader) blocks(n *node, shaded bool) (all []block) {
	for _, kid := range n.Children() {
		switch kid.Name {
		case "p":
			all = append(all, w.paragraph(kid, shaded)...)
		case "tbl":
			all = append(all, w.table(kid, shaded)...)
		case "del", "moveFrom", "Fallback", "sdtPr":
		default:
			all = append(all, w.blocks(kid, shaded)...)
		}
	}
	return all
}

func (w *wordReader) table(n *node, shaded bool) []block {
	const maxSpan = 64
	style := n.Get("tblPr/tblStyle").Attr("val")
	shaded = shaded || shading(n.Get("tblPr/shd")) || w.styles[style].First("shd") != nil
	var rows [][]compose.Cell
	var nested []block
	for tr := range n.Find("tr") {
		if tr.Get("trPr/del") != nil {
			continue
		}
		row := make([]compose.Cell, min(max(number(tr.Get("trPr/gridBefore").Attr("val")), 0), maxSpan))
		for tc := range tr.Find("tc") {
			if tc.Get("tcPr/cellDel") != nil {
				continue
			}
			// A table in a cell follows its outer table, so that its rows stay rows.
			var own []block
			for _, bl := range w.blocks(tc, shaded || shading(tc.Get("tcPr/shd"))) {
				if len(bl.rows) > 1 {
					nested = append(nested, bl)
				} else {
					own = append(own, bl)
				}
			}
			row = append(row, compose.Plain(flat(own)))
			span := number(tc.Get("tcPr/gridSpan").Attr("val"))
			row = append(row, make([]compose.Cell, min(max(span-1, 0), maxSpan))...)
		}
		rows = append(rows, row)
	}
	return append([]block{{rows: rows}}, nested...)
}

func shading(shd *node) bool {
	fill, pattern := shd.Attr("fill"), shd.Attr("val")
	return (fill != "" && fill != "auto" && !white(fill)) || (pattern != "" && pattern != "clear" && pattern != "nil")
}

// inherited returns a property of a style, or of one that it is based on.
func (w *wordReader) inherited(style, path string) *node {
	const maxAncestors = 20
	for i := 0; i < maxAncestors && w.styles[style] != nil; i++ {
		if found := w.styles[style].Get(path); found != nil {
			return found
		}
		style = w.styles[style].Get("basedOn").Attr("val")
	}
	return nil
}

// paragraph collects the text of one paragraph, and the text boxes that are anchored in it.
type paragraph struct {
	text   strings.Builder
	style  string
	shaded bool
	struck bool
	boxes  []block
}

func (w *wordReader) paragraph(n *node, shaded bool) []block {
	p := &paragraph{style: n.Get("pPr/pStyle").Attr("val")}
	property := func(path string) *node { return cmp.Or(n.Get(path), w.inherited(p.style, path)) }
	p.shaded = shaded || shading(property("pPr/shd"))
	w.inline(p, n)
	p.strike(false)
	bl := block{text: strings.TrimSpace(p.text.String())}
	if bl.text == "" {
		return p.boxes
	}
	mark := w.lists.next(property("pPr/numPr/numId").Attr("val"), number(property("pPr/numPr/ilvl").Attr("val")))
	level, heading := strings.CutPrefix(strings.ToLower(w.styles[p.style].Get("name").Attr("val")), "heading ")
	if heading || level == "title" {
		bl.text = strings.Repeat("#", min(max(number(level), 1), 6)) + " " + compose.OneLine(mark+bl.text)
	} else {
		bl.text, bl.item = mark+bl.text, mark != ""
	}
	return append([]block{bl}, p.boxes...)
}

// strike opens or closes struck text.
func (p *paragraph) strike(struck bool) {
	if p.struck != struck {
		p.struck = struck
		p.text.WriteString("~~")
	}
}

func (w *wordReader) inline(p *paragraph, n *node) {
	for _, kid := range n.Children() {
		text := ""
		switch kid.Name {
		case "del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "instrText", "rt":
		case "r":
			w.run(p, kid)
		case "t":
			text = kid.Text
		case "tab", "ptab":
			text = "\t"
		case "br", "cr":
			text = "\n"
		case "noBreakHyphen":
			text = "-"
		case "sym":
			code, _ := strconv.ParseUint(kid.Attr("char"), 16, 16)
			text = string(compose.Symbols[rune(code)]) // The builder drops a zero.
		case "footnoteReference", "endnoteReference":
			kind := strings.TrimSuffix(kid.Name, "Reference")
			w.notes[kind] = append(w.notes[kind], kid.Attr("id"))
			text = noteMark(kind, len(w.notes[kind]))
		case "fldChar":
			w.field(p, kid)
		case "txbxContent":
			p.boxes = append(p.boxes, w.blocks(kid, true)...)
		case "textpath":
			p.boxes = append(p.boxes, block{text: kid.Attr("string")})
		case "chart", "relIds":
			p.boxes = append(p.boxes, w.graphic(w.links, kid)...)
		default:
			w.inline(p, kid)
		}
		if !slices.Contains(w.fields, true) {
			p.text.WriteString(text)
		}
	}
}

func (w *wordReader) run(p *paragraph, r *node) {
	style := r.Get("rPr/rStyle").Attr("val")
	property := func(path string) *node {
		return cmp.Or(r.Get(path), w.inherited(style, path), w.inherited(p.style, path))
	}
	if strings.TrimSpace(r.Get("t").Value()) != "" {
		size, highlight := property("rPr/sz").Attr("val"), property("rPr/highlight").Attr("val")
		onPaper := !p.shaded && !w.backdrop && !shading(property("rPr/shd")) && (highlight == "" || highlight == "none")
		if on(property("rPr/vanish")) || size == "1" || size == "2" ||
			(onPaper && white(property("rPr/color").Attr("val"))) {
			w.hidden++
			return
		}
		p.strike(on(property("rPr/strike")) || on(property("rPr/dstrike")))
		raise(&p.text, property("rPr/vertAlign").Attr("val") == "superscript", r.Get("t").Value())
	} else if on(property("rPr/vanish")) && r.Get("fldChar") == nil {
		return
	}
	w.inline(p, r)
}

// raise writes "^" before raised digits, which would else become part of a number. Those of "m2" need none.
func raise(text *strings.Builder, raised bool, next string) {
	last, _ := utf8.DecodeLastRuneInString(text.String())
	if raised && (unicode.In(last, unicode.Nd, unicode.Sc) || strings.ContainsRune(".,%", last)) &&
		strings.IndexFunc(next, unicode.IsDigit) == 0 {
		text.WriteString("^")
	}
}

// field follows the marks around a field's code and result, and writes the state of a form's box or list.
func (w *wordReader) field(p *paragraph, mark *node) {
	const maxNesting = 50
	switch kind, open := mark.Attr("fldCharType"), len(w.fields); {
	case kind == "begin" && open < maxNesting:
		w.fields = append(w.fields, true)
	case kind == "separate" && open > 0:
		w.fields[open-1] = false
	case kind == "end" && open > 0:
		w.fields = w.fields[:open-1]
	}
	if box := mark.Get("ffData/checkBox"); on(cmp.Or(box.Get("checked"), box.Get("default"))) {
		p.text.WriteString("☒")
	} else if box != nil {
		p.text.WriteString("☐")
	}
	entries, chosen := mark.All("ffData/ddList/listEntry"), number(mark.Get("ffData/ddList/result").Attr("val"))
	if chosen >= 0 && chosen < len(entries) {
		p.text.WriteString(entries[chosen].Attr("val"))
	}
}
