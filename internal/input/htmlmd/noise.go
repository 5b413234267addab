package htmlmd

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// menuText is the most text beside its links that a menu has for its own labels.
const menuText = 80

// trait is what the words of a class or id suggest. A trait alone never removes
// text: page wrappers carry classes such as "has-menu" and "cookies-accepted".
type trait uint32

const (
	traitMenu       trait = 1 << iota // navigation, if it is mostly links
	traitConsent                      // a consent dialog, if it talks like one
	traitComments                     // what visitors wrote
	traitPanel                        // can be opened if it is hidden
	traitDeck                         // shows its parts in turn
	traitField                        // one value of a record
	traitPeople                       // links here are content
	traitMargin                       // header or footer
	traitHidden                       // a utility class that hides
	traitShown                        // a utility class that shows on some screens
	traitDecoy                        // hidden by the page's own style sheet
	traitIcon                         // its text selects a glyph
	traitNeverShown                   // and that sheet has no other rule for it
	traitGone                         // hidden by its own attributes
	traitTiny                         // has a font size of zero
	traitBlock                        // is shown as a block
	traitStruck                       // is struck through
	traitLines                        // keeps its line breaks
	traitFax                          // the icon of a fax machine
	traitAt                           // the icon of an at sign
)

// wordTraits applies to the words in a name, and nameTraits to whole names.
var (
	wordTraits = traitTable(map[trait]string{
		traitMenu: `nav navi navbar navigation subnav mainnav topnav sidenav metanav menu menue submenu mainmenu topmenu
			megamenu breadcrumb breadcrumbs pagination pager paging skip skiplink skiplinks share sharing shariff sharedaddy
			social related tagcloud tags archive archives categories blogroll recent popular trending language languages`,
		traitConsent: `cookie cookies cookiebanner cookiebar cookienotice cookieconsent cookiebot consent gdpr dsgvo cmp
			cmplz onetrust usercentrics borlabs klaro didomi cc privacy`,
		traitPanel: `accordion akkordeon collapse collapsed collapsible tab tabs tabpanel tabcontent pane panel toggle
			expandable spoiler faq slide slider carousel more readmore`,
		traitDeck: `accordion akkordeon tabs panes slides slider slideshow carousel rotator cycle testimonials gallery`,
		traitField: `name firstname lastname vorname nachname role rolle position job title titel funktion phone tel telefon
			fax mail email room raum label value street strasse zip plz postal city ort locality region country org date
			subtitle subline subheadline untertitel badge`,
		traitPeople: `team staff people person persons personen member members mitarbeiter mitarbeitende partner partners
			author authors contact kontakt`,
		traitMargin: `header footer masthead`,
		traitFax:    `fax`,
	})
	nameTraits = traitTable(map[trait]string{
		traitComments: `comments comment-list commentlist comments-area comment-respond commentform comment-form disqus_thread`,
		traitHidden:   `hidden hide d-none is-hidden`,
		traitMenu:     `sr-only visually-hidden screen-reader-text`,
		traitBlock:    `d-block block`,
		traitStruck:   `line-through text-decoration-line-through`,
		traitAt:       `at at-sign fa-at icon-at bi-at`,
		traitIcon:     `material-icons material-icons-outlined material-symbols-outlined material-symbols-rounded`,
	})
)

func traitTable(words map[trait]string) map[string]trait {
	table := map[string]trait{}
	for t, list := range words {
		for word := range strings.FieldsSeq(list) {
			table[word] |= t
		}
	}
	return table
}

func (r *renderer) traits(n *node) (all trait) {
	for _, a := range n.attrs {
		switch a.key {
		case "class":
			t, known := r.classes[a.val]
			if !known {
				t = traitsOf(a.val)
				for name := range strings.FieldsSeq(a.val) {
					t |= r.hiding["."+name]
				}
				r.classes[a.val] = t
			}
			all |= t
		case "id":
			all |= traitsOf(a.val)&^(traitHidden|traitBlock|traitAt) | r.hiding["#"+a.val]
		case "style":
			all |= styleTraits(a.val)
		case "hidden":
			if a.val != "until-found" {
				all |= traitGone
			}
		case "aria-label":
			all |= traitsOfWords(a.val) & traitConsent
		case "itemprop":
			all |= traitField
		}
	}
	return all
}

func traitsOf(names string) (t trait) {
	for name := range strings.FieldsSeq(names) {
		t |= nameTraits[name]
		if name != "d-none" && strings.HasPrefix(name, "d-") || strings.Contains(name, ":") && containsAny(name, ":block", ":flex", ":inline", ":grid", ":table", ":contents") {
			t |= traitShown
		}
		// Blogs name an article's subjects in classes such as "tag-cookies".
		if !strings.HasPrefix(name, "tag-") && !strings.HasPrefix(name, "category-") {
			t |= traitsOfWords(name)
		}
	}
	return t
}

// traitsOfWords splits name at all but letters, and before a capital.
func traitsOfWords(name string) (t trait) {
	var space [32]byte
	word := space[:0]
	for i := range len(name) {
		c := name[i]
		letter := isLetter(c)
		if len(word) > 0 && (!letter || c < 'a' && name[i-1] >= 'a') {
			t, word = t|wordTraits[string(word)], word[:0]
		}
		if letter {
			word = append(word, c|0x20)
		}
	}
	return t | wordTraits[string(word)]
}

// enter reports whether n is worth writing, and notes the place that it starts.
func (r *renderer) enter(n *node, t trait) bool {
	switch n.tag {
	case atom.Html, atom.Body:
		return true
	case atom.Script, atom.Style, atom.Title, atom.Template, atom.Svg, atom.Iframe, atom.Textarea, atom.Select,
		atom.Datalist, atom.Video, atom.Audio, atom.Canvas, atom.Meta, atom.Link, atom.Rp, atom.Annotation:
		return false
	case atom.Noscript, atom.Noframes:
		return n.size > 0 && (n.size > 600 || !containsAny(strings.ToLower(textOf(n, 600)), "javascript", "browser", "frames"))
	case atom.Button:
		heads := n.has("aria-expanded") || n.has("aria-controls") || r.w.joiner == " " || t&(traitDeck|traitPeople) != 0
		if !heads && n.holds&^holdsAgree == 0 && !holdsContact(n) {
			r.w.separate(gapSpace)
			return false
		}
	}
	role := n.attr("role")
	if r.isHidden(n, t) && !r.reachable(n, t) || isIcon(n, t) || r.isConsent(n, t, role) {
		return false
	}
	if t&traitComments != 0 && !r.isWrapper(n) && isBlock(n.tag) {
		return false
	}
	if t&traitDeck != 0 {
		r.deck = n.depth
	}
	if n.tag == atom.Main || role == "main" {
		r.mainSize = n.size
	}
	r.inMain = r.inMain || r.mainSize > 0 || n.tag == atom.Article
	r.inPre = r.inPre || t&traitLines != 0
	if !r.inMain && (n.tag == atom.Header || n.tag == atom.Footer || t&traitMargin != 0) && !r.isWrapper(n) {
		r.inMargin = true
	}
	if !r.inMenu && r.isMenu(n, t, role) {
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
	return n.size > 1000 && n.size > r.root.size/5*3 && (n.holds&holdsTitle != 0 || r.root.holds&(holdsMain|holdsTitle) == 0)
}

func (r *renderer) isHidden(n *node, t trait) bool {
	switch {
	case t&traitGone != 0:
		return true
	case !isBlock(n.tag) && n.links == 0 && t&(traitDecoy|traitTiny) != 0:
		return true
	case t&traitNeverShown != 0 && !r.scripts, t&traitTiny != 0 && n.first == n.last && n.first != nil && n.first.name == "":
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
		n.size == r.root.size || n.size > max(r.root.size/2, 200) && r.isWrapper(n) // Pages hide until they have loaded.
}

func isIcon(n *node, t trait) bool {
	return t&traitIcon != 0 || n.size > 0 && n.size <= 20 && n.tag == atom.I && n.attr("aria-hidden") == "true"
}

func (r *renderer) isConsent(n *node, t trait, role string) bool {
	dialog := role == "dialog" || role == "alertdialog" || n.tag == atom.Dialog
	if n.size == 0 || n.tag == atom.A || !dialog && (t&traitConsent == 0 && !n.banner || n.holds&holdsTitle != 0 && (r.inMain || r.root.holds&holdsMain == 0) || r.isWrapper(n)) {
		return false
	}
	text := strings.ToLower(textOf(n, 1500))
	asks := dialog || n.banner || containsAny(text, "accept", "agree", "akzept", "zustimm", "einverstanden")
	// A privacy notice that asks nothing names who is responsible for the site.
	return n.holds&holdsMain == 0 && containsAny(text, "cookie", "tracking", "akzeptieren", "zustimmen", "accept all") &&
		(asks || !holdsContact(n) && containsAny(text, "consent", "use", "privacy", "setting", "einwillig", "verwend", "nutz", "setz", "einstellung", "datenschutz"))
}

// maxBanner is the most text of a consent banner that no class or role gives away.
const maxBanner = 800

// noteBanner finds such a banner: the innermost block that talks of cookies and
// has a button to agree.
func noteBanner(n *node) {
	switch {
	case n.tag == atom.Button && n.size <= 40:
		if text := strings.ToLower(textOf(n, 60)); text == "ok" || containsAny(text, "accept", "agree", "allow", "got it", "akzept", "zustimm", "verstanden", "zulassen", "erlauben") {
			n.holds |= holdsAgree
		}
	case n.holds&holdsAgree == 0 || !isBlock(n.tag):
	case n.size > maxBanner:
		n.holds &^= holdsAgree
	case strings.Contains(strings.ToLower(textOf(n, 2*maxBanner)), "cookies"):
		n.holds &^= holdsAgree
		n.banner = !holdsContact(n)
	}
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
	return n.tag == atom.Ul && r.inMargin && !r.inMain && n.links >= 3 && n.size > 0 && other <= n.linkSize/8 && !linksOut(n)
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
