package htmlmd

import (
	"slices"

	"github.com/PuerkitoBio/goquery"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Selectors are the parts of a page that the host points at. Each may be nil.
type Selectors struct {
	// Keep and Drop choose the text and its metadata. Drop holds within Keep too.
	Keep, Drop goquery.Matcher
	// Follow chooses the links, and Next those that lead to a list's further pages.
	Follow, Next goquery.Matcher
}

func (s Selectors) isSet() bool {
	return s.Keep != nil || s.Drop != nil || s.Follow != nil || s.Next != nil
}

// mirror is a page's tree as a browser shows it, with the elements that HTML implies, so
// that a selector from a browser's tools matches. Parsing the page again with [html.Parse]
// would give up the bounds of [builder].
type mirror struct {
	document, html, head, body *html.Node
	// attrs holds every attribute of an element, and nodes the node that each element stands for.
	attrs map[*node][]html.Attribute
	nodes map[*html.Node]*node
}

func newMirror(root *node, attrs map[*node][]html.Attribute) *mirror {
	m := &mirror{document: &html.Node{Type: html.DocumentNode}, attrs: attrs}
	m.html = implied(m.document, atom.Html)
	m.head, m.body = implied(m.html, atom.Head), implied(m.html, atom.Body)
	m.nodes = map[*html.Node]*node{m.html: root, m.body: root}
	m.copy(root, m.body)
	return m
}

func implied(parent *html.Node, tag atom.Atom) *html.Node {
	e := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	parent.AppendChild(e)
	return e
}

// copy adds the children of n to an element.
func (m *mirror) copy(n *node, to *html.Node) {
	var rows *html.Node // The tbody of rows that stand in none.
	for c := n.first; c != nil; c = c.next {
		parent, inHead := to, m.body.FirstChild == nil
		switch {
		case c.name == "":
			if !inHead || c.size > 0 {
				to.AppendChild(&html.Node{Type: html.TextNode, Data: c.text})
			}
			continue
		case c.tag == atom.Html || c.tag == atom.Body || c.tag == atom.Head:
			only := map[atom.Atom]*html.Node{atom.Html: m.html, atom.Head: m.head, atom.Body: m.body}[c.tag]
			only.Attr = append(only.Attr, m.attrs[c]...)
			m.copy(c, to)
			continue
		case inHead && describesPage(c):
			parent = m.head
		case c.tag == atom.Tr && n.tag == atom.Table:
			if rows == nil {
				rows = implied(to, atom.Tbody)
			}
			parent = rows
		case isRowGroup(c.tag):
			rows = nil
		}
		e := &html.Node{Type: html.ElementNode, DataAtom: c.tag, Data: c.name, Attr: m.attrs[c]}
		parent.AppendChild(e)
		if m.nodes[e] = c; c.tag != atom.Template {
			m.copy(c, e)
		}
	}
}

func isRowGroup(tag atom.Atom) bool {
	return tag == atom.Thead || tag == atom.Tbody || tag == atom.Tfoot
}

// describesPage reports whether n speaks of the whole page, wherever it stands.
func describesPage(n *node) bool {
	switch n.tag {
	case atom.Title, atom.Base, atom.Meta, atom.Link, atom.Style, atom.Script:
		return !n.has("itemprop")
	}
	return false
}

// find returns the nodes that a selector matches.
func (m *mirror) find(selector goquery.Matcher) map[*node]bool {
	if selector == nil {
		return nil
	}
	found := map[*node]bool{}
	for _, e := range goquery.NewDocumentFromNode(m.document).FindMatcher(selector).Nodes {
		if n := m.nodes[e]; n != nil {
			found[n] = true
			continue
		}
		for c := range e.ChildNodes() { // An implied element stands for its children.
			found[m.nodes[c]] = true
		}
	}
	return found
}

// point narrows a converted page to what the selectors match. Whether it is a wall or
// an empty shell has been judged on all of it.
func (s *survey) point(page *Page, root *node, m *mirror, opts Options) {
	if opts.Follow != nil {
		page.Links = s.linksOf(linksIn(s.anchors, m.find(opts.Follow), true))
	}
	if opts.Next != nil {
		page.Continues = nil
		for _, link := range s.linksOf(linksIn(s.turners, m.find(opts.Next), false)) {
			page.Continues = append(page.Continues, link.URL)
		}
	}
	if opts.Keep == nil && opts.Drop == nil {
		return
	}
	keep, drop := m.find(opts.Keep), m.find(opts.Drop)
	if drop[root] {
		root.first, root.last = nil, nil
	}
	prune(root, keep, drop, opts.Keep == nil || keep[root])
	rest := newSurvey(opts.URL)
	rest.visit(root, "")
	page.Metadata = rest.meta
	page.Markdown, page.Zones = s.renderer(root, opts).write()
	if opts.Keep != nil {
		for i := range page.Zones {
			page.Zones[i] = ZoneContent
		}
	}
}

// linksIn returns the links that are matched, or lie in or around something that is.
func linksIn(links []*node, matched map[*node]bool, frames bool) []*node {
	around := map[*node]bool{}
	for n := range matched {
		for ; n != nil && !around[n]; n = n.parent {
			around[n] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(links), func(link *node) bool {
		for n := link; n != nil; n = n.parent {
			if matched[n] {
				return false
			}
		}
		return !around[link] && (!frames || link.tag != atom.Frame)
	})
}

// prune empties what is dropped or lies beside the kept parts, and forgets what the
// survey has measured. kept says that n is such a part or lies in one. It reports
// whether anything of n is left.
func prune(n *node, keep, drop map[*node]bool, kept bool) (left bool) {
	n.size, n.linkSize, n.links, n.holds, n.banner = 0, 0, 0, 0, false
	for c := n.first; c != nil; c = c.next {
		switch {
		case drop[c]:
			c.empty()
		case describesPage(c):
			left = true
		case prune(c, keep, drop, kept || keep[c]):
			left, n.pointed = true, n.pointed || c.pointed
		default:
			c.empty()
		}
	}
	n.pointed = n.pointed || keep[n]
	return left || kept
}

// empty takes all that n shows. A cell keeps its place and an item its number, so that
// no value moves to another column, and the words on both sides of n stay apart.
func (n *node) empty() {
	n.size, n.linkSize, n.links, n.holds, n.pointed = 0, 0, 0, 0, false
	if n.tag == atom.Tr { // Its cells may reach into the rows below.
		for c := n.first; c != nil; c = c.next {
			c.empty()
		}
	} else {
		n.first, n.last = nil, nil
	}
	if n.tag != atom.Br && !isBlock(n.tag) {
		n.name, n.tag, n.text = "", 0, " "
	}
	n.attrs = slices.DeleteFunc(n.attrs, func(a attribute) bool { return a.key != "colspan" && a.key != "rowspan" })
}
