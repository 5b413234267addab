// Package htmlmd turns a web page into compact Markdown, its links and its
// metadata. It keeps the whole page and removes noise selectively, because
// contact data stands in the footers and sidebars that article extractors drop.
package htmlmd

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
)

// ErrTooManyNodes is the error for a page past [Options.MaxNodes].
var ErrTooManyNodes = errors.New("the page has too many elements")

const (
	maxLinks    = 10_000
	maxLinkText = 200
	maxURL      = 4096
	// stubBytes is the most text that a page holds if it only says "Loading" or "Moved".
	stubBytes = 120
)

// Options adjust [Convert].
type Options struct {
	// URL is the page's address, if known.
	URL *url.URL
	// DecodeEmails restores addresses that the page disguises.
	DecodeEmails bool
	// KeepLinks writes link targets into the Markdown.
	KeepLinks bool
	// MaxNodes limits elements and runs of text. Zero means no limit.
	MaxNodes int
	Selectors
}

// Link is an http or https link, without its fragment.
type Link struct {
	URL, Text string
	// Frame marks the source of a frame, which is a part of the page itself.
	Frame bool
}

// Page is a converted page.
type Page struct {
	Title, Markdown string
	Links           []Link
	Metadata        []assay.Meta
	// Zones says of each line of Markdown where on the page it stands.
	Zones []Zone
	// Redirect is the target of a page that does nothing but forward the visitor.
	Redirect string
	// NeedsScripts is true for an empty shell that scripts would fill.
	NeedsScripts bool
	// Wall is set if the page only stands in place of the one that was asked for.
	Wall Wall
	// Continues holds the further pages of a list on this one, the next first.
	Continues []string
	// LoadsMore is true if a button or a count says that a list goes on.
	LoadsMore bool
}

// Convert converts HTML in UTF-8; see [Decode]. Time and memory grow linearly
// with the input.
func Convert(src []byte, opts Options) (*Page, error) {
	var b builder
	defer b.release()
	if opts.isSet() {
		b.allAttrs = map[*node][]html.Attribute{}
	}
	root, err := b.parse(src, opts.MaxNodes)
	if err != nil {
		return nil, err
	}
	s := newSurvey(opts.URL)
	s.visit(root, "")
	r := s.renderer(root, opts)
	text, zones := r.write()

	page := &Page{Title: s.title, Markdown: text, Links: s.linksOf(s.anchors), Metadata: s.meta, Zones: zones}
	page.Wall, page.Continues, page.LoadsMore = r.wall(page), s.continuations(), s.loadsMore() || countsMore(text)
	if len(text) <= stubBytes {
		page.NeedsScripts = s.scripts && (text == "" || s.emptyMount || isPlaceholder(text))
	}
	if target := s.resolve(s.refresh); s.refresh != "" && len(text) <= 4*stubBytes {
		page.Redirect = target
	}
	if opts.isSet() {
		s.point(page, root, newMirror(root, b.allAttrs), opts)
	}
	return page, nil
}

func (s *survey) renderer(root *node, opts Options) *renderer {
	return &renderer{
		survey: s, opts: opts, root: root, spare: tableSpare,
		classes: map[string]trait{}, tabLabels: map[*node]string{},
	}
}

// write returns the Markdown, and the zone of each of its lines.
func (r *renderer) write() (string, []Zone) {
	r.w.buf = make([]byte, 0, r.root.size+r.root.size/4)
	r.children(r.root)
	text := norm.NFC.String(unmangle(string(r.w.buf)))
	if r.opts.DecodeEmails {
		text = decodeSpelledEmails(text)
	}
	return text, r.zones()
}

// survey is what must be known of the whole page before any of it is written.
type survey struct {
	base *url.URL
	// origin is the scheme and host of base, or "".
	origin  string
	hasBase bool
	title   string
	refresh string
	anchors []*node
	// turners are the links and controls, any of which may turn the page of a list.
	turners []*node
	meta    []assay.Meta
	// opened holds the control that opens an element, by that element's id.
	opened map[string]*node
	// cellImages counts, by source, the images in cells. One that recurs is an icon.
	cellImages map[string]int
	// hiding holds the selectors, such as ".x", that the page's style sheets hide.
	hiding map[string]trait
	// rules are those of the page's style sheets that strike, raise or lower text. plainRules
	// undo them, and tickRules draw ticks.
	rules, plainRules, tickRules []rule
	// sheets are the style sheets that have not been searched for ticks.
	sheets              []string
	scripts, emptyMount bool
}

func newSurvey(base *url.URL) *survey {
	s := &survey{opened: map[string]*node{}, hiding: map[string]trait{}, cellImages: map[string]int{}}
	s.setBase(base)
	return s
}

// visit measures n and collects from it. item is the enclosing microdata path.
func (s *survey) visit(n *node, item string) {
	if n.name == "" {
		n.size = visibleBytes(n.text)
		return
	}
	if n.tag == atom.Template && n.has("shadowrootmode") {
		n.tag = atom.Div
	}
	switch n.tag {
	case atom.Template, atom.Svg:
		return
	case atom.Title:
		s.title = cmp.Or(s.title, clean(n.text))
	case atom.Base:
		href := strings.TrimSpace(n.attr("href"))
		if u, err := url.Parse(href); err == nil && !s.hasBase && href != "" && len(href) <= maxURL {
			if s.hasBase = true; s.base != nil {
				u = s.base.ResolveReference(u)
			}
			s.setBase(u)
		}
	case atom.Style:
		s.noteHidingRules(n.text)
		s.noteMarkingRules(n.text)
		s.sheets = append(s.sheets, n.text)
	case atom.Meta:
		s.metaTag(n)
	case atom.Script:
		s.scripts = s.scripts || n.text == ""
		s.jsonLD(n.text)
	case atom.A, atom.Area, atom.Frame:
		s.anchors, s.turners = append(s.anchors, n), append(s.turners, n)
	case atom.Link, atom.Button, atom.Input:
		s.turners = append(s.turners, n)
	case atom.Option:
		if value := n.attr("value"); value == "2" || strings.ContainsAny(value, "/?") {
			s.turners = append(s.turners, n)
		}
	case atom.Img:
		if isCellImage(n) {
			s.cellImages[sourceOf(n)]++
		}
	case atom.Main:
		n.holds |= holdsMain
	case atom.H1:
		n.holds |= holdsTitle | holdsHeading
	case atom.H2:
		n.holds |= holdsHeading
	case atom.H3, atom.H4:
		n.holds |= holdsSubheading
	case atom.Table:
		n.holds |= holdsTable
	case atom.Math:
		n.holds |= holdsMath
	}
	item = s.attributes(n, item)
	var before *node
	for c := n.first; c != nil; c = c.next {
		if c.name != "" {
			if c.firstChild, c.lastChild = before == nil, true; before != nil {
				before.lastChild = false
			}
			before = c
		}
		s.visit(c, item)
		n.size += c.size
		n.linkSize += c.linkSize
		n.links += c.links
		n.holds |= c.holds
	}
	noteBanner(n)
	switch {
	case n.tag == atom.Select || n.tag == atom.Datalist:
		n.size = 0
	case n.tag == atom.A && n.has("href"):
		n.linkSize, n.links = n.size, 1
	case n.size <= stubBytes && isMount(n):
		s.emptyMount = s.emptyMount || n.size == 0 || isPlaceholder(textOf(n, stubBytes))
	}
}

var tableRoles = map[string]atom.Atom{
	"table": atom.Table, "grid": atom.Table, "rowgroup": atom.Tbody, "row": atom.Tr,
	"cell": atom.Td, "gridcell": atom.Td, "columnheader": atom.Th, "rowheader": atom.Th,
}

func (s *survey) attributes(n *node, item string) string {
	microdata := false
	for _, a := range n.attrs {
		switch a.key {
		case "aria-controls", "data-target", "data-bs-target":
			for id := range strings.FieldsSeq(a.val) {
				s.opened[strings.TrimPrefix(id, "#")] = n
			}
		case "href":
			if len(a.val) > 1 && a.val[0] == '#' {
				s.opened[a.val[1:]] = n
			}
		case "onclick":
			for i, quoted := range strings.Split(strings.ReplaceAll(a.val, `"`, "'"), "'") {
				if i%2 == 1 {
					s.opened[strings.TrimPrefix(quoted, "#")] = n
				}
			}
		case "role":
			if a.val == "main" {
				n.holds |= holdsMain
			} else if a.val == "button" && n.tag != atom.A {
				s.turners = append(s.turners, n)
			} else if tag := tableRoles[a.val]; tag != 0 && (n.tag == atom.Div || n.tag == atom.Span) {
				n.tag = tag
			}
		case "hx-get", "data-next", "data-next-url", "data-next-page":
			s.turners = append(s.turners, n)
		case "itemscope", "itemprop":
			microdata = true
		}
	}
	if microdata {
		return s.microdata(n, item)
	}
	return item
}

// isMount reports whether n is where a script framework puts its application.
func isMount(n *node) bool {
	switch n.attr("id") {
	case "root", "app", "__next", "__nuxt", "___gatsby", "svelte", "react-root":
		return true
	}
	return n.name == "app-root"
}

func isPlaceholder(text string) bool {
	text = strings.ToLower(text)
	loading := containsAny(text, "loading", "wird geladen", "lädt", "laden.", "laden…", "please wait", "bitte warten")
	return loading && len(text) < 60 || asksForScripts(text)
}

func asksForScripts(lower string) bool {
	return strings.Contains(lower, "javascript") && containsAny(lower,
		"enable", "aktivier", "requir", "benötig", "erforderlich", "need", "disabled", "turn on", "schalte")
}

func containsAny(s string, parts ...string) bool {
	for _, part := range parts {
		if strings.Contains(s, part) {
			return true
		}
	}
	return false
}
