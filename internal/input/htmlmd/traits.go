package htmlmd

import "strings"

// trait is what the words of a class or id suggest. A trait alone never removes
// text: page wrappers carry classes such as "has-menu" and "cookies-accepted".
type trait uint32

const (
	traitMenu       trait = 1 << iota // navigation, if it is mostly links
	traitConsent                      // may have to do with consent
	traitCookie                       // names cookies or consent outright
	traitBanner                       // lies over the page
	traitManager                      // belongs to a known consent manager
	traitFrame                        // the site's own header or footer
	traitAside                        // a sidebar
	traitRaised                       // stands above the line
	traitLowered                      // stands below the line
	traitFormer                       // may be a former price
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
		traitMenu: `nav navi navbar navigation subnav mainnav topnav sidenav metanav menu menue submenu mainmenu
			topmenu megamenu breadcrumb breadcrumbs pagination pager paging skip skiplink skiplinks share sharing
			shariff sharedaddy social related tagcloud tags archive archives categories blogroll recent popular trending
			language languages`,
		traitConsent:               `gdpr dsgvo rgpd cmp cc privacy`,
		traitConsent | traitCookie: `cookie cookies consent`,
		traitConsent | traitCookie | traitBanner: `cookiebanner cookiebar cookienotice cookieconsent cookiehinweis
			cookiepopup cookielayer cookiewall cookiemessage consentbanner`,
		traitBanner: `banner bar notice notification popup modal dialog overlay layer hinweis alert toast prompt wall
			optin fixed`,
		traitFormer: `old oldprice was wasprice before former previous prev original compare alt alter altpreis vorher
			statt stattpreis streichpreis strike striked strikethrough strikeout struck crossed through
			durchgestrichen slashed barre cancelled canceled deleted`,
		traitPanel: `accordion akkordeon collapse collapsed collapsible tab tabs tabpanel tabcontent pane panel toggle
			expandable spoiler faq slide slider carousel more readmore`,
		traitDeck: `accordion akkordeon tabs panes slides slider slideshow carousel rotator cycle testimonials gallery`,
		traitField: `name firstname lastname vorname nachname role rolle position job title titel funktion phone tel
			telefon fax mail email room raum label value street strasse zip plz postal city ort locality region country
			org date subtitle subline subheadline untertitel badge`,
		traitPeople: `team staff people person persons personen member members mitarbeiter mitarbeitende partner
			partners author authors contact kontakt`,
		traitMargin: `header footer masthead`,
		traitFax:    `fax`,
	})
	nameTraits = traitTable(map[trait]string{
		traitComments: `comments comment-list commentlist comments-area comment-respond commentform comment-form
			disqus_thread`,
		traitFrame: `header site-header masthead kopf kopfzeile footer site-footer page-footer main-footer colophon fuss
			fusszeile`,
		traitAside: `sidebar seitenleiste`,
		traitRaised: `sup super superscript align-super hochgestellt exponent footnote footnote-ref footnote-reference
			fn fnref noteref fussnote`,
		traitLowered: `subscript align-sub tiefgestellt`,
		traitHidden:  `hidden hide d-none is-hidden`,
		traitMenu:    `sr-only visually-hidden screen-reader-text`,
		traitBlock:   `d-block block`,
		traitStruck: `line-through line-through! text-decoration-line-through text-line-through linethrough
			strikethrough strike-through strikeout text-strike crossed-out durchgestrichen`,
		traitAt:   `at at-sign fa-at icon-at bi-at`,
		traitIcon: `material-icons material-icons-outlined material-symbols-outlined material-symbols-rounded`,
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
				for name := range strings.FieldsSeq(a.val) {
					t |= r.classTraits(name)
				}
				r.classes[a.val] = t
			}
			all |= t
		case "id":
			for name := range strings.FieldsSeq(a.val) {
				all |= traitsOfName(name) &^ (traitHidden | traitBlock | traitAt | traitRaised)
			}
			if len(r.hiding) > 0 {
				all |= r.hiding["#"+a.val]
			}
		case "style":
			all |= styleTraits(a.val)
		case "hidden":
			if a.val != "until-found" {
				all |= traitGone
			}
		case "aria-label":
			all |= traitsOfWords(a.val) & (traitConsent | traitCookie | traitBanner)
		case "data-testid":
			all |= traitsOfWords(a.val) & traitFormer
		case "data-a-strike":
			if a.val == "true" {
				all |= traitStruck
			}
		case "itemprop":
			all |= traitField
		}
	}
	if n.tag == 0 { // A custom element has a name of its own.
		all |= traitsOfWords(n.name) & (traitConsent | traitCookie | traitBanner)
	}
	return all | r.ruleTraits(n)
}

func (r *renderer) classTraits(name string) trait {
	t := traitsOfName(name)
	if len(r.hiding) > 0 {
		t |= r.hiding["."+name]
	}
	return t
}

func traitsOfName(name string) trait {
	t := nameTraits[name]
	if showsOnSomeScreens(name) {
		t |= traitShown
	}
	if isConsentManager(name) {
		t |= traitManager | traitConsent
	}
	// Blogs name an article's subjects in classes such as "tag-cookies".
	if !strings.HasPrefix(name, "tag-") && !strings.HasPrefix(name, "category-") {
		t |= traitsOfWords(name)
	}
	return t
}

func showsOnSomeScreens(class string) bool {
	if strings.Contains(class, ":") {
		return containsAny(class, ":block", ":flex", ":inline", ":grid", ":table", ":contents")
	}
	return class != "d-none" && strings.HasPrefix(class, "d-")
}

// wordsOf returns the words of a class, id or file name, in lower case.
func wordsOf(name string) []string {
	var words []string
	start := 0
	for i := 0; i <= len(name); i++ {
		ends := i == len(name) || strings.IndexByte("-_ :.", name[i]) >= 0
		capital := !ends && i > 0 && name[i] >= 'A' && name[i] <= 'Z' && name[i-1] >= 'a'
		if (ends || capital) && i > start {
			words, start = append(words, strings.ToLower(name[start:i])), i
		}
		if ends {
			start = i + 1
		}
	}
	return words
}

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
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
