package htmlmd

import (
	"bytes"
	"cmp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

const (
	maxIndent = 16
	maxAlt    = 80

	bullets   = 0
	noMarkers = -1
)

// renderer writes the Markdown in one walk.
type renderer struct {
	*survey
	opts Options
	root *node
	w    writer
	// spare is how many bytes spanning cells and link targets may still add.
	spare int

	place
	// closed and begun are the inline elements that have ended and started since
	// the last text.
	closed, begun *node
	// number is that of the next item of an ordered list, or bullets or noMarkers.
	number int
}

// place says what the walk is inside of.
type place struct {
	inMain, inMargin, inItem, inPre bool
	// inMenu is true in navigation that also holds contact data or other text.
	inMenu bool
	// deck is the depth of the innermost slide show or set of tabs, or 0.
	deck uint16
	// mainSize is the size of the main element around the walk, or 0.
	mainSize int32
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
	outer, t := r.place, r.traits(n)
	switch {
	case !r.enter(n, t):
		if isBlock(n.tag) && !r.isHidden(n, t) {
			r.w.separate(gapLine)
		}
	case n.size == 0 && n.first == nil && t&(traitFax|traitAt) != 0 && (n.tag == atom.I || n.tag == atom.Span):
		r.icon(t)
	case t&traitStruck != 0 && !isBlock(n.tag):
		r.enclosed(n, "~~", "~~")
	case t&traitBlock != 0 && !isBlock(n.tag):
		r.w.separate(gapLine)
		r.element(n)
		r.w.separate(gapLine)
	default:
		r.tabLabel(n, t)
		r.element(n)
	}
	r.place = outer
}

func (r *renderer) text(s string) {
	if r.w.gap == gapNone && (r.closed != nil || r.begun != nil) && r.apart(s) {
		r.w.separate(gapSpace)
	}
	r.closed, r.begun = nil, nil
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

// endsValue reports whether the text so far ends in a number or in a word that is
// longer than a unit.
func (r *renderer) endsValue() bool {
	tail := r.w.buf[max(len(r.w.buf)-3, 0):]
	return unicode.IsDigit(r.w.lastRune()) || len(tail) == 3 && !bytes.ContainsAny(tail, " /0123456789")
}

// icon writes the two icons without which the text beside them would mislead.
func (r *renderer) icon(t trait) {
	if t&traitAt == 0 {
		r.w.text(" ![Fax] ")
	} else if r.w.gap == gapNone && len(r.w.buf) > 0 {
		r.w.text("@")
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
	if label := textOf(tab, maxAlt); label != "" && !strings.HasPrefix(textOf(n, maxAlt), label) && !strings.HasSuffix(string(r.w.buf[max(len(r.w.buf)-len(label), 0):]), label) {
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
		if strings.HasPrefix(a.key, "data-") && a.val != "" && strings.Trim(a.val, "0123456789.,") == "" {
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
	case atom.P, atom.Dl, atom.Hr, atom.Address, atom.Article, atom.Section, atom.Aside, atom.Header, atom.Footer, atom.Main:
		r.block(n, gapBlock)
	case atom.Button, atom.Label, atom.Input, atom.Rt:
		r.block(n, gapSpace)
	case atom.Del, atom.S, atom.Strike:
		r.enclosed(n, "~~", "~~")
	case atom.Sup:
		if r.w.gap == gapNone && r.endsValue() && strings.Trim(textOf(n, 16), "0123456789-−, ") == "" {
			r.enclosed(n, "^", "") // Ten cubed is not 103, and a footnote is no part of a name.
		} else {
			r.children(n)
		}
	case atom.Sub, atom.Wbr:
		r.children(n)
	case atom.Mn:
		r.block(n, gapSpace)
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
	defined := (n.tag == atom.P || n.tag == atom.Div) && r.w.gap == gapSpace && r.closed != nil && r.closed.tag == atom.Dt
	if !defined {
		r.w.separate(g)
	}
	r.children(n)
	r.w.separate(g)
}

func (r *renderer) inline(n *node) {
	if r.begun == nil {
		r.begun = n
	}
	r.children(n)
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

// apart reports whether next starts a new word although no space precedes it,
// as it does when only a style sheet sets two elements apart.
func (r *renderer) apart(next string) bool {
	last := r.w.lastRune()
	first, _ := utf8.DecodeRuneInString(next)
	endsWord := unicode.IsLetter(last) || unicode.IsDigit(last) || last == ':' || last == ')' || last == ',' || last == '.'
	startsWord := unicode.IsLetter(first) || unicode.IsDigit(first) || first == '+' || first == '('
	if !endsWord || !startsWord || r.closed != nil && r.closed.size <= 2 && unicode.IsUpper(last) {
		return false
	}
	if last == '.' && unicode.IsLower(first) { // The middle of a host name.
		return false
	}
	turns := !unicode.IsUpper(last) && unicode.IsUpper(first) || unicode.IsLetter(last) && !unicode.IsLetter(first) || last == ':'
	if r.closed == nil || r.begun == nil {
		n := cmp.Or(r.closed, r.begun)
		label := r.closed != nil && n.size > 3 && unicode.IsLetter(last) && (first == '0' || first == '+') ||
			last == ':' && !unicode.IsDigit(rune(r.w.buf[max(len(r.w.buf)-2, 0)]))
		return label || turns && (n.tag == atom.Small || r.traits(n)&traitField != 0)
	}
	if strings.Contains(r.closed.name, "-") && strings.Contains(r.begun.name, "-") {
		return true // Custom elements are components.
	}
	if r.closed.tag == atom.A && r.begun.tag == atom.A {
		return r.closed.attr("href") != r.begun.attr("href")
	}
	second, _ := utf8.DecodeRuneInString(next[utf8.RuneLen(first):])
	numbers := unicode.IsDigit(last) && unicode.IsDigit(first)
	// Word processors cut text anywhere, but leave a style on each piece.
	phrases := r.begun.size >= 4 && r.closed.size >= 5 && !r.begun.has("style") && !r.closed.has("style") &&
		numbers && strings.ContainsFunc(next, unicode.IsUpper) && strings.ContainsFunc(textOf(r.closed, 40), unicode.IsLetter)
	turns = turns || phrases || unicode.IsUpper(first) && unicode.IsLower(second) || numbers && first == '0' && r.begun.size >= 7 ||
		last == '.' && r.begun.size >= 7 && r.closed.size > 3 && digitsOf(textOf(r.closed, 40)) == ""
	user, _, isEmail := strings.Cut(next, "@")
	fields := r.traits(r.closed)&r.traits(r.begun)&traitField != 0
	return turns || fields || isEmail && len(user) > 0 && (r.begun.tag == atom.A || r.closed.attr("class") != r.begun.attr("class"))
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

func (r *renderer) list(n *node) {
	outer := r.number
	if r.number = bullets; n.tag == atom.Ol {
		start, _ := strconv.Atoi(n.attr("start"))
		r.number = max(start, 1)
	} else if isContactCard(n) {
		r.number = noMarkers
	}
	r.block(n, gapBlock)
	r.number = outer
}

func (r *renderer) item(n *node) {
	marker := "- "
	if r.number > 0 {
		if value, _ := strconv.Atoi(n.attr("value")); value > 0 {
			r.number = value
		}
		marker = strconv.Itoa(r.number) + ". "
		r.number++
	} else if r.number == noMarkers {
		r.block(n, gapLine)
		return
	}
	r.inItem = true
	r.w.separate(gapLine)
	r.indented(n, marker, "    "[:min(len(marker), 4)])
	r.w.separate(gapLine)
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
	next := n.next
	for next != nil && next.name == "" && next.size == 0 {
		next = next.next
	}
	if len(r.w.buf) == start || next == nil || next.tag != atom.Dd || next.size == 0 {
		r.w.separate(gapLine)
		return
	}
	if !strings.ContainsRune(":?", r.w.lastRune()) {
		r.w.buf = append(r.w.buf, ':')
	}
	r.w.gap, r.closed = gapSpace, n
}

// image writes a short description: the logos of partners have no other text.
func (r *renderer) image(n *node) {
	alt := strings.TrimSpace(n.attr("alt"))
	src := n.attr("src")
	name, _, _ := strings.Cut(src[strings.LastIndexByte(src, '/')+1:], ".")
	if sign := cmp.Or(strings.Trim(alt, "[]() "), name); sign == "@" || sign == "at" {
		r.w.text("@")
		return
	}
	if len(alt) < 3 && r.w.joiner != "; " || len(alt) > maxAlt || r.inMenu || isFileName(alt) {
		return
	}
	if alt = clean(alt); alt == "" || bytes.Contains(r.w.buf[max(len(r.w.buf)-400, 0):], []byte(alt)) {
		return
	}
	r.w.text(" ![" + alt + "] ")
}

func isFileName(s string) bool {
	return !strings.Contains(s, " ") && strings.ContainsAny(s, "_./") || strings.EqualFold(s, "logo")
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
	if contact == "" && r.opts.KeepLinks && n.size > 0 && n.holds&^holdsAgree == 0 && href != "" && href[0] != '#' {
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
