package htmlmd

import (
	"bytes"
	"cmp"
	"strings"

	"golang.org/x/net/html/atom"
)

const (
	maxIndent = 16
	maxAlt    = 80
)

// renderer writes the Markdown in one walk.
type renderer struct {
	*survey
	opts Options
	root *node
	w    writer
	// spare is how many bytes spanning cells and link targets may still add.
	spare int
	// classes holds the traits of each class attribute met so far.
	classes map[string]trait
	// tabLabels holds the text of each tab met so far, since one may open many panels.
	tabLabels map[*node]string
	// borders are the places in the text at which the zone changes.
	borders []border
	// lastImage is the source of the last image that was described.
	lastImage string

	place
	// closed and begun are the inline elements that have ended and started since
	// the last text.
	closed, begun *node
	// seam is true if, since the last text, an element has started or ended that no
	// number runs across.
	seam bool
	// counter makes the markers of the innermost list.
	counter counter
}

// place says what the walk is inside of.
type place struct {
	inMain, inMargin, inItem, inPre, inControl bool
	// inCell is true in a cell of a table, and inRecord if that table has headers.
	inCell, inRecord bool
	zone             Zone
	// inMenu is true in navigation that also holds contact data or other text.
	inMenu bool
	// deck is the depth of the innermost slide show or set of tabs, or 0.
	deck uint16
	// mainSize is the size of the main element around the walk, or 0.
	mainSize int32
	// pointedSize is the size of the innermost part that the host wants kept, or 0.
	pointedSize int32
}

func (r *renderer) children(n *node) {
	for c := n.first; c != nil; c = c.next {
		r.node(c)
	}
}

func (r *renderer) node(n *node) {
	if n.name == "" {
		r.text(n.text)
		return
	}
	if n.tag == atom.Script && strings.HasPrefix(n.attr("type"), "math/tex") {
		r.tex(n)
		return
	}
	outer, t := r.place, r.traits(n)
	if r.enter(n, t) {
		r.setZone(r.zoneOf(n, t))
		struck := r.w.struck
		r.w.strike(struck || isStruck(n, t))
		r.shown(n, t)
		r.w.strike(struck)
		r.setZone(outer.zone)
	} else if isBlock(n.tag) && !r.isHidden(n, t) {
		r.w.separate(gapLine)
	}
	r.place = outer
}

// shown writes an element that a visitor sees.
func (r *renderer) shown(n *node, t trait) {
	inline := !isBlock(n.tag)
	switch {
	case r.icon(n, t):
	case inline && n.holds&holdsMath != 0 && r.formula(n):
	case inline && isRaised(n, t):
		r.raised(n)
	case inline && (n.tag == atom.Sub || t&traitLowered != 0):
		r.lowered(n)
	case inline && t&traitBlock != 0:
		r.w.separate(gapLine)
		r.element(n)
		r.w.separate(gapLine)
	default:
		r.tabLabel(n, t)
		r.element(n)
	}
}

func (r *renderer) text(s string) {
	if s == "" {
		return
	}
	if r.w.gap == gapNone && (r.seam || r.closed != nil || r.begun != nil) && r.apart(s) {
		r.w.separate(gapSpace)
	}
	r.closed, r.begun, r.seam = nil, nil, false
	if !r.inPre {
		r.w.text(s)
		return
	}
	for line := range strings.Lines(s) {
		if r.w.text(line); strings.HasSuffix(line, "\n") {
			r.w.separate(gapLine)
		}
	}
}

// tabLabel writes the label of the tab that opens n, since the row of tabs is a menu.
func (r *renderer) tabLabel(n *node, t trait) {
	if n.size == 0 || t&traitPanel == 0 && n.attr("role") != "tabpanel" {
		return
	}
	tab := r.opened[n.attr("id")]
	if tab == nil || tab.size > maxAlt || tab.attr("role") != "tab" && !strings.Contains(n.attr("class"), "tab-pane") {
		return
	}
	label, known := r.tabLabels[tab]
	if !known {
		label = textOf(tab, maxAlt)
		r.tabLabels[tab] = label
	}
	if !strings.HasPrefix(textOf(n, maxAlt), label) && !bytes.HasSuffix(r.w.buf, []byte(label)) {
		r.w.separate(gapBlock)
		r.w.text(label)
		r.w.separate(gapLine)
	}
}

// counted returns the number that a script makes n count up to from 0, or "".
func counted(n *node) string {
	if n.size != 1 || n.first != n.last || strings.TrimSpace(n.first.text) != "0" {
		return ""
	}
	for _, a := range n.attrs {
		isNumber := a.val != "" && strings.Trim(a.val, "0123456789.,") == ""
		if isNumber && strings.HasPrefix(a.key, "data-") && a.key != "data-testid" {
			return a.val
		}
	}
	return ""
}

func (r *renderer) element(n *node) {
	if number := counted(n); number != "" {
		n.first.text = number
	}
	switch n.tag {
	case atom.Br:
		r.w.separate(gapLine)
	case atom.Img:
		r.image(n)
	case atom.A:
		r.link(n)
	case atom.Table:
		r.table(n)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.heading(n)
	case atom.Ul, atom.Ol, atom.Menu, atom.Dir:
		r.list(n)
	case atom.Li:
		r.item(n)
	case atom.Dt:
		r.term(n)
	case atom.Dd:
		r.children(n)
		r.w.separate(gapLine)
	case atom.Blockquote:
		r.w.separate(gapBlock)
		r.indented(n, "> ", "> ")
		r.w.separate(gapBlock)
	case atom.Pre:
		r.inPre = true
		r.block(n, gapBlock)
	case atom.P, atom.Dl, atom.Hr, atom.Address, atom.Article, atom.Section, atom.Aside, atom.Header, atom.Footer,
		atom.Main:
		r.block(n, gapBlock)
	case atom.Button, atom.Label, atom.Input, atom.Rt:
		r.block(n, gapSpace)
	case atom.Wbr:
		r.children(n)
	default:
		if isBlock(n.tag) {
			r.block(n, gapLine)
		} else if !r.protectedEmail(n) {
			r.inline(n)
		}
	}
}

func (r *renderer) block(n *node, g gap) {
	if r.inItem {
		g = min(g, gapLine)
	}
	afterTerm := r.w.gap == gapSpace && r.closed != nil && r.closed.tag == atom.Dt
	if !afterTerm || n.tag != atom.P && n.tag != atom.Div {
		r.w.separate(g)
	}
	r.children(n)
	r.w.separate(g)
}

func (r *renderer) inline(n *node) {
	if r.begun == nil {
		r.begun = n
	}
	r.noteSeam(n)
	r.children(n)
	r.noteSeam(n)
	if r.begun == n {
		r.begun = nil
	}
	if n.size > 0 {
		r.closed = n
	}
}

func (r *renderer) enclosed(n *node, before, after string) {
	if n.size == 0 {
		return
	}
	r.w.text(before)
	r.children(n)
	r.w.buf = append(r.w.buf, after...)
}

func (r *renderer) heading(n *node) {
	if r.w.joiner != "" || n.size > 400 { // So long a heading lacks its end tag.
		r.block(n, gapLine)
		return
	}
	outer, start := r.w.marker, len(r.w.buf)
	g := gapBlock
	if r.inItem {
		g = gapLine
	}
	r.w.separate(g)
	r.w.marker = cmp.Or(outer, r.w.indent) + "###### "[6-headingLevel(n.tag):]
	r.w.joiner = " "
	r.children(n)
	if r.w.joiner = ""; len(r.w.buf) == start {
		r.w.marker = outer
	}
	r.w.separate(g)
}

// indented writes n with marker before its first line and indent before the others.
func (r *renderer) indented(n *node, marker, indent string) {
	if r.w.joiner != "" || len(r.w.indent) >= maxIndent {
		r.children(n)
		return
	}
	outerIndent, outerMarker, start := r.w.indent, r.w.marker, len(r.w.buf)
	r.w.marker, r.w.indent = cmp.Or(outerMarker, outerIndent)+marker, outerIndent+indent
	r.children(n)
	if r.w.indent = outerIndent; len(r.w.buf) == start {
		r.w.marker = outerMarker
	}
}

// term writes "Term:", so that its definition follows on the same line.
func (r *renderer) term(n *node) {
	start := len(r.w.buf)
	r.w.separate(gapLine)
	r.children(n)
	next := n.following()
	if len(r.w.buf) == start || next == nil || next.tag != atom.Dd || next.size == 0 {
		r.w.separate(gapLine)
		return
	}
	if !strings.ContainsRune(":?", r.w.lastRune()) {
		r.w.buf = append(r.w.buf, ':')
	}
	r.w.gap, r.closed = gapSpace, n
}

func (r *renderer) link(n *node) {
	if r.protectedEmail(n) {
		return
	}
	href := strings.TrimSpace(n.attr("href"))
	contact := r.contactTarget(n, href)
	if contact == "" && r.inMenu && !holdsContact(n) {
		r.w.separate(gapLine)
		return
	}
	if contact == "" && r.opts.KeepLinks && n.size > 0 && n.holds&holdsParts == 0 && href != "" && href[0] != '#' {
		if target := r.resolve(href); target != "" && r.spend(len(target)) {
			r.enclosed(n, "[", "]("+strings.NewReplacer("(", "%28", ")", "%29").Replace(target)+")")
			return
		}
	}
	start := len(r.w.buf)
	r.inline(n)
	if contact == "" {
		return
	}
	switch shown := string(r.w.buf[start:]); {
	case strings.TrimSpace(shown) == "":
		r.w.text(" " + contact + " ")
	case !showsContact(shown, contact, r.opts.DecodeEmails):
		r.w.buf = append(r.w.buf, " ("+contact+")"...)
	}
}
