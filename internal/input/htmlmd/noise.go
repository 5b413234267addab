package htmlmd

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// menuText is the most text beside its links that a menu has for its own labels.
const menuText = 80

// enter reports whether n is worth writing, and notes the place that it starts.
func (r *renderer) enter(n *node, t trait) bool {
	// What the host points at is no noise, and neither is what holds all of its text.
	wanted := n.pointed || r.pointedSize > 0 && n.size == r.pointedSize
	if n.pointed {
		r.pointedSize = n.size
	}
	switch n.tag {
	case atom.Html, atom.Body:
		return true
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Iframe, atom.Textarea, atom.Select,
		atom.Datalist, atom.Video, atom.Audio, atom.Canvas, atom.Meta, atom.Link, atom.Rp, atom.Annotation:
		return false
	case atom.Noscript, atom.Noframes:
		return n.size > 600 ||
			n.size > 0 && !containsAny(strings.ToLower(textOf(n, 600)), "javascript", "browser", "frames")
	case atom.Button:
		opens := n.has("aria-expanded") || n.has("aria-controls") || t&(traitDeck|traitPeople) != 0
		if !opens && !n.pointed && r.w.joiner != " " && n.holds&holdsParts == 0 && !holdsContact(n) {
			r.w.separate(gapSpace)
			return false
		}
	}
	role := n.attr("role")
	if r.isHidden(n, t) && !r.reachable(n, t) || !wanted && r.isConsent(n, t, role) {
		return false
	}
	if t&traitComments != 0 && !wanted && !r.isWrapper(n) && isBlock(n.tag) {
		return false
	}
	if t&traitDeck != 0 {
		r.deck = n.depth
	}
	if n.tag == atom.Main || role == "main" {
		r.mainSize = n.size
	}
	r.inMain = r.inMain || r.mainSize > 0 || n.tag == atom.Article
	r.inControl = r.inControl || n.tag == atom.A && n.has("href") || n.tag == atom.Button || n.tag == atom.Summary
	r.inPre = r.inPre || t&traitLines != 0
	margin := n.tag == atom.Header || n.tag == atom.Footer || t&traitMargin != 0
	if margin && !r.inMain && !wanted && !r.isWrapper(n) {
		r.inMargin = true
	}
	if !r.inMenu && !wanted && r.isMenu(n, t, role) {
		r.inMenu = true
		return n.size-n.linkSize > menuText || holdsContact(n)
	}
	return true
}

// isWrapper reports whether n holds the page's content, whatever it is called.
func (r *renderer) isWrapper(n *node) bool {
	if rest := r.root.size - n.size; rest < 10 || n.holds&holdsMain != 0 {
		return true
	}
	mostOfPage := n.size > 1000 && n.size > r.root.size/5*3
	return mostOfPage && (n.holds&holdsTitle != 0 || r.root.holds&(holdsMain|holdsTitle) == 0)
}

func (r *renderer) isHidden(n *node, t trait) bool {
	switch {
	case t&traitGone != 0:
		return true
	case !isBlock(n.tag) && n.links == 0 && t&(traitDecoy|traitTiny) != 0:
		return true
	case t&traitNeverShown != 0 && !r.scripts,
		t&traitTiny != 0 && n.first == n.last && n.first != nil && n.first.name == "":
		return true // On other blocks these are tricks of layout, or undone by scripts.
	}
	return t&(traitHidden|traitShown) == traitHidden || n.tag == atom.Dialog && !n.has("open")
}

// reachable reports whether a visitor gets to see n, although it starts hidden.
func (r *renderer) reachable(n *node, t trait) bool {
	id, role := n.attr("id"), n.attr("role")
	return id != "" && r.opened[id] != nil || role == "tabpanel" || role == "region" && n.has("aria-labelledby") ||
		t&traitPanel != 0 || n.tag == atom.Dd || r.deck > 0 && n.depth <= r.deck+3 && isBlock(n.tag) ||
		strings.HasPrefix(id, "S:") || // React streams content in hidden elements.
		n.size == r.root.size || n.size > max(r.root.size/2, 200) && r.isWrapper(n) // Pages hide while loading.
}

func (r *renderer) isMenu(n *node, t trait, role string) bool {
	if n.holds&holdsMain != 0 || n.size == 0 && n.links == 0 {
		return false
	}
	other := n.size - n.linkSize
	switch {
	case n.tag == atom.Nav || role == "navigation" || role == "menu" || role == "menubar" || role == "search":
		return other <= n.linkSize || other <= menuText && n.holds&holdsTitle == 0 && n.size < r.root.size
	case t&traitPeople != 0 || n.holds&holdsTitle != 0:
		return false
	case n.tag == atom.A:
		return t&traitMenu != 0 && strings.HasPrefix(n.attr("href"), "#")
	case r.mainSize > 0 && n.linkSize > r.mainSize/2 && n.linkSize > 15*n.links:
		return false // The page is a list of titles, such as an archive of publications.
	case t&traitMenu != 0:
		return n.links > 0 && other <= n.linkSize/2 && n.tag != atom.Article
	}
	onlyLinks := n.links >= 3 && n.size > 0 && other <= n.linkSize/8
	return n.tag == atom.Ul && r.inMargin && !r.inMain && onlyLinks && !linksOut(n)
}

// linksOut reports whether a list's first two items lead to two different hosts,
// as in a list of partners.
func linksOut(list *node) bool {
	var hosts []string
	for item := list.first; item != nil && len(hosts) < 2; item = item.next {
		for c := item.first; c != nil; c = c.next {
			if c.tag == atom.A {
				_, rest, _ := strings.Cut(c.attr("href"), "//")
				host, _, _ := strings.Cut(rest, "/")
				hosts = append(hosts, host)
			}
		}
	}
	return len(hosts) >= 2 && hosts[0] != "" && hosts[1] != "" && hosts[0] != hosts[1]
}
