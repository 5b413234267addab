package htmlmd

import (
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

const (
	// maxDepth bounds the tree. As in browsers, deeper elements become siblings.
	maxDepth = 256
	// maxNames bounds a class, id or label, since each element within may ask for it.
	maxNames = 2048
)

// node is an element or, if it has no name, a run of text.
type node struct {
	name string
	// text is also the content of a title, a style sheet, a script of JSON-LD or TeX, or a link.
	text                      string
	attrs                     []attribute
	parent, first, last, next *node
	tag                       atom.Atom
	depth                     uint16
	// The survey sets the rest: what n is or contains, its bytes of text, how
	// many of those are in links, and the number of links.
	holds                 holding
	size, linkSize, links int32
	banner                bool
	// firstChild and lastChild are true for the outermost elements among siblings, as in CSS.
	firstChild, lastChild bool
	// pointed is true for a part that the host wants kept, and for the elements around it.
	pointed bool
}

type attribute struct{ key, val string }

type holding uint16

const (
	holdsMain holding = 1 << iota
	holdsTitle
	holdsHeading
	holdsSubheading
	holdsTable
	holdsAgree   // a button that agrees to something
	holdsBanner  // a consent banner
	holdsControl // any button or checkbox
	holdsMath

	holdsParts = holdsMain | holdsTitle | holdsHeading | holdsTable
)

func (n *node) attr(key string) string {
	for _, a := range n.attrs {
		if a.key == key {
			return a.val
		}
	}
	return ""
}

func (n *node) has(key string) bool {
	return slices.ContainsFunc(n.attrs, func(a attribute) bool { return a.key == key })
}

// following returns the next sibling that is more than white space, or nil.
func (n *node) following() *node {
	next := n.next
	for next != nil && next.name == "" && next.size == 0 {
		next = next.next
	}
	return next
}

// wantedAttrs holds the attributes that anything here reads.
var wantedAttrs = wordSet(`alt aria-checked aria-controls aria-disabled aria-expanded aria-hidden aria-label
	aria-labelledby checked class colspan content d data-a-strike data-bs-target data-cfemail data-count data-icon
	data-list data-mailto-token data-next data-next-page data-next-url data-number data-purecounter-end data-src
	data-target data-testid data-to data-to-value datetime disabled fill first hidden href http-equiv hx-get icon id
	itemprop itemscope itemtype lang last name onclick open points property rel reversed role rowspan shadowrootmode
	size src start stroke style title type value xlink:href`)

// builder makes a tree from tokens, by the rules of HTML for implied end tags.
// Unlike [html.Parse] it never reopens formatting elements, which lets a small
// page grow into millions of nodes, and it does not refuse deep nesting, which
// old pages with unclosed tags have. Text outside a cell stays in its table.
type builder struct {
	scanner
	open  []*node
	count int
	// nodes and attrs are allocated in slabs.
	nodes []node
	attrs []attribute
	slabs []*slab
	// allAttrs, if set, receives every attribute, since a selector may ask for any.
	allAttrs map[*node][]html.Attribute
}

// slab is reused from page to page, since making and collecting nodes would take a tenth of the time.
type slab struct {
	nodes [128]node
	attrs [128]attribute
}

var slabs = sync.Pool{New: func() any { return new(slab) }}

// release ends the life of the tree.
func (b *builder) release() {
	for _, s := range b.slabs {
		*s = slab{}
		slabs.Put(s)
	}
}

func (b *builder) parse(src []byte, maxNodes int) (*node, error) {
	root := &node{name: "html", tag: atom.Html}
	b.rest, b.open = string(src), []*node{root}
	for maxNodes == 0 || b.count <= maxNodes {
		switch token, text := b.next(); token {
		case tokenEOF:
			return root, nil
		case tokenText:
			b.add().text = text
		case tokenStart:
			b.start(text)
		case tokenEnd:
			b.attributes(func(_, _ string) {})
			b.end(text)
		}
	}
	return nil, ErrTooManyNodes
}

func (b *builder) top() *node { return b.open[len(b.open)-1] }

// add appends a new node to the innermost open element.
func (b *builder) add() *node {
	if len(b.nodes) == 0 {
		s := slabs.Get().(*slab)
		b.slabs, b.nodes, b.attrs = append(b.slabs, s), s.nodes[:], s.attrs[:0]
	}
	n, parent := &b.nodes[0], b.top()
	b.nodes = b.nodes[1:]
	b.count++
	n.parent, n.depth = parent, parent.depth+1
	if parent.last == nil {
		parent.first = n
	} else {
		parent.last.next = n
	}
	parent.last = n
	return n
}

func (b *builder) element(tag atom.Atom, name string) *node {
	for b.top().depth >= maxDepth {
		b.open = b.open[:len(b.open)-1]
	}
	n := b.add()
	n.tag, n.name = tag, name
	return n
}

func (b *builder) start(name string) {
	if strings.Contains(name, "@") { // Ada <ada@b.example>
		b.add().text = "<" + name + ">"
		b.attributes(func(_, _ string) {})
		return
	}
	tag := tagOf(name)
	b.closeImplied(tag)
	n := b.element(tag, name)
	selfClosing := b.readAttrs(n)
	switch tag {
	case atom.Area, atom.Base, atom.Br, atom.Col, atom.Embed, atom.Frame, atom.Head, atom.Hr, atom.Img, atom.Input,
		atom.Link, atom.Meta, atom.Param, atom.Source, atom.Track, atom.Wbr:
		return
	case atom.Script, atom.Style, atom.Title, atom.Textarea, atom.Iframe, atom.Noembed:
		if !selfClosing {
			n.text = usefulPart(n, b.raw(name))
		}
		return
	}
	if tag == atom.Xmp || tag == atom.Plaintext { // Old pages show code this way.
		b.open = append(b.open, n)
		b.add().text = b.raw(name)
		return
	}
	if !selfClosing || isBlock(tag) { // Browsers ignore the slash of <div/>.
		b.open = append(b.open, n)
	}
}

// tagOf spares the four tags that make up most of a page the hashing.
func tagOf(name string) atom.Atom {
	switch name {
	case "a":
		return atom.A
	case "li":
		return atom.Li
	case "div":
		return atom.Div
	case "span":
		return atom.Span
	}
	return atom.Lookup([]byte(name))
}

// usefulPart returns what matters of the content of a script, style sheet or title.
func usefulPart(n *node, content string) string {
	switch kind := strings.ToLower(n.attr("type")); {
	case n.tag == atom.Title:
		return html.UnescapeString(content)
	case n.tag == atom.Style, strings.Contains(kind, "ld+json"), strings.HasPrefix(kind, "math/tex"):
		return content
	}
	return ""
}

func (b *builder) readAttrs(n *node) (selfClosing bool) {
	if cap(b.attrs)-len(b.attrs) < 16 {
		b.attrs = make([]attribute, 0, 64)
	}
	from := len(b.attrs)
	selfClosing = b.attributes(func(key, val string) {
		if b.allAttrs != nil {
			b.allAttrs[n] = append(b.allAttrs[n], html.Attribute{Key: strings.ToLower(key), Val: unescapeAttr(val)})
		}
		wanted := key == "class" || key == "href" || key == "id" // Most are, and need no look-up.
		if !wanted {
			key = strings.ToLower(key)
			if isFlag(key, val) && (n.tag == atom.Td || n.parent.tag == atom.Td) {
				key = "aria-checked"
			}
			wanted = wantedAttrs[key]
		}
		if len(val) > maxNames && (key == "class" || key == "id" || key == "aria-label") {
			val = val[:maxNames]
		}
		if wanted && len(b.attrs)-from < len(wantedAttrs) {
			b.attrs = append(b.attrs, attribute{key, unescapeAttr(val)})
		}
	})
	n.attrs = slices.Clip(b.attrs[from:])
	return selfClosing
}

// closeImplied closes the elements that the start of tag ends.
func (b *builder) closeImplied(tag atom.Atom) {
	switch tag {
	case atom.A:
		b.closeFormatting(tag)
	case atom.Button:
		b.closeAt(b.find(isScope, atom.Button))
	case atom.Option, atom.Optgroup:
		b.closeAt(b.find(isBlock, atom.Option))
	case atom.Li:
		b.closeAt(b.find(endsItemSearch, atom.Li))
	case atom.Dt, atom.Dd:
		b.closeAt(b.find(endsItemSearch, atom.Dt, atom.Dd))
	case atom.Td, atom.Th:
		if i := b.find(isTemplate, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Table); i > 0 {
			if b.closeAt(i + 1); b.top().tag != atom.Tr {
				row := b.element(atom.Tr, "tr")
				b.open = append(b.open, row)
			}
		}
		return
	case atom.Tr:
		if i := b.find(isTemplate, atom.Tbody, atom.Thead, atom.Tfoot, atom.Table); i > 0 {
			b.closeAt(i + 1)
		}
		return
	case atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption:
		if i := b.find(isTemplate, atom.Table); i > 0 {
			b.closeAt(i + 1)
		}
		return
	case atom.Table:
		b.closeAt(b.find(isScope, atom.Table))
	}
	if !isBlock(tag) {
		return
	}
	b.closeAt(b.find(isBlock, atom.Svg, atom.Select, atom.P))
	if headingLevel(tag) > 0 && headingLevel(b.top().tag) > 0 {
		b.closeAt(len(b.open) - 1)
	}
}

func (b *builder) end(name string) {
	switch tag := tagOf(name); tag {
	case atom.Html, atom.Head, atom.Body, atom.Script, atom.Style, atom.Title:
	case atom.Br:
		b.element(tag, name)
	case atom.P:
		if i := b.find(isScope, tag); i > 0 {
			b.closeAt(i)
		} else {
			b.element(tag, name)
		}
	case atom.A, atom.B, atom.I, atom.U, atom.S, atom.Em, atom.Strong, atom.Font, atom.Small, atom.Strike, atom.Code:
		b.closeFormatting(tag)
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		b.closeAt(b.find(isScope, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6))
	case atom.Li:
		b.closeAt(b.find(func(t atom.Atom) bool { return t == atom.Ul || t == atom.Ol || isScope(t) }, tag))
	case atom.Table, atom.Template:
		b.closeAt(b.find(isTemplate, tag))
	case atom.Td, atom.Th, atom.Tr, atom.Tbody, atom.Thead, atom.Tfoot, atom.Caption:
		b.closeAt(b.find(func(t atom.Atom) bool { return t == atom.Table || t == atom.Template }, tag))
	case atom.Button, atom.Noscript, atom.Noframes, atom.Select, atom.Svg, atom.Object, atom.Video, atom.Audio,
		atom.Canvas:
		b.closeAt(b.find(isScope, tag))
	default:
		stop := isBlock
		if isBlock(tag) || tag == 0 {
			stop = isScope
		}
		for i := len(b.open) - 1; i > 0; i-- {
			if n := b.open[i]; n.name == name {
				b.closeAt(i)
				return
			} else if stop(n.tag) {
				return
			}
		}
	}
}

// find returns the index of the innermost open element with one of the tags, or
// 0 if there is none inside the innermost element at which stop is true.
func (b *builder) find(stop func(atom.Atom) bool, tags ...atom.Atom) int {
	for i := len(b.open) - 1; i > 0; i-- {
		if tag := b.open[i].tag; slices.Contains(tags, tag) {
			return i
		} else if stop(tag) {
			break
		}
	}
	return 0
}

// closeAt closes the open element i, unless that is the root, and all inside it.
func (b *builder) closeAt(i int) {
	if i > 0 {
		b.open = b.open[:i]
	}
}

// closeFormatting closes tag, but leaves open the blocks that started in it.
func (b *builder) closeFormatting(tag atom.Atom) {
	i := b.find(isScope, tag)
	if i > 0 && slices.ContainsFunc(b.open[i:], func(n *node) bool { return isBlock(n.tag) }) {
		b.open = slices.Delete(b.open, i, i+1)
	} else {
		b.closeAt(i)
	}
}

func isTemplate(tag atom.Atom) bool { return tag == atom.Template }

// isScope reports whether end tags within tag cannot close what lies outside it.
func isScope(tag atom.Atom) bool {
	return tag == atom.Td || tag == atom.Th || tag == atom.Table || tag == atom.Caption || tag == atom.Template
}

func endsItemSearch(tag atom.Atom) bool {
	return tag != atom.Div && tag != atom.P && tag != atom.Address && isBlock(tag)
}

func isBlock(tag atom.Atom) bool {
	switch tag {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Dir, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure,
		atom.Footer, atom.Form, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hgroup, atom.Hr,
		atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary,
		atom.Table, atom.Tbody, atom.Td, atom.Template, atom.Tfoot, atom.Th, atom.Thead, atom.Tr, atom.Ul:
		return true
	}
	return false
}

func headingLevel(tag atom.Atom) int {
	return slices.Index([]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}, tag) + 1
}
