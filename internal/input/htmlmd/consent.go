package htmlmd

import (
	"cmp"
	"regexp"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxBanner is the most text of a consent banner that no class or role gives away.
const maxBanner = 800

// managers start the classes and ids of consent managers, whose dialogs come in any language.
// They are listed by the places of their first two letters in the alphabet.
var managers = func() (byStart [32][32][]string) {
	for _, prefix := range strings.Fields(`axeptio borlabs brlbs cc-banner cc-main cc-window ccm-root ccm-modal
		ccm-widget cky- cli-modal cli-bar clisettings cmpbox cmplz-cookiebanner cmplz-manage coi-banner coioverlay
		consentmanager cookie-law-info cookiebot cookiefirst cookielawinfo cookiescript cookieyes cybotcookiebot didomi-
		fc-consent hs-eu-cookie iubenda-cs klaro moove_gdpr moove-gdpr onetrust- optanon- orejime osano-cm ot-sdk ot-pc
		qc-cmp shopify-pc sp_message tarteaucitron termly- truste- truste_ uc-banner usercentrics-`) {
		list := &byStart[prefix[0]%32][prefix[1]%32]
		*list = append(*list, prefix)
	}
	return byStart
}()

func isConsentManager(name string) bool {
	if len(name) < 2 {
		return false
	}
	for _, prefix := range managers[name[0]%32][name[1]%32] {
		if len(name) >= len(prefix) && strings.EqualFold(name[:len(prefix)], prefix) {
			return true
		}
	}
	return false
}

var (
	// usesCookies is how a banner speaks, and neither a recipe nor a course.
	usesCookies = regexp.MustCompile(
		`(?:\bus(?:es?|ing)\b|\bsets?\b|\bstores?\b|verwend|nutz|\bsetz|speicher|utili[sz]|gebruik)` +
			`[^.!?]{0,60}cookie|` +
			`cookie.{0,80}(?:\bused?\b|consent|settings|verwend|nutz|gesetzt|einwillig|einstellung|zustimm)`)
	usesNone = regexp.MustCompile(`\b(?:keine\w*|ohne|no|not|without)\b[^.!?]{0,20}cookies`)
)

func speaksOfCookies(lower string) bool {
	return strings.Contains(lower, "cookie") && usesCookies.MatchString(lower) && !usesNone.MatchString(lower)
}

func agrees(label string) bool {
	first, _, _ := strings.Cut(label, " ")
	return strings.TrimRight(first, ",!") == "ok" || first == "okay" || containsAny(label,
		"accept", "agree", "allow", "got it", "understand", "akzept", "zustimm", "stimme zu", "verstanden", "zulassen",
		"erlauben", "annehmen", "alles klar", "acept", "accett", "aceit", "akkoord", "toestaan", "autoriser", "accord",
		"godta", "godkänn", "tillad", "hyväksy", "akcept", "zgadzam", "souhlas", "elfogad", "kabul",
		"auswahl speichern", "einstellungen speichern", "save preferences", "save settings")
}

func namesCookies(lower string) bool {
	return containsAny(lower,
		"cookie", "informasjonskaps", "eväste", "kakor", "traceurs", "témoins", "ciasteczk", "sütik", "çerez",
		"alle akzeptieren", "alle ablehnen", "nur notwendige", "reject all", "only necessary",
		"informationen auf ihrem gerät", "informationen auf einem endgerät", "information on a device")
}

// noteBanner notes n's buttons, and finds a banner that has no telling name: the
// innermost block that talks of cookies and has a button to agree.
func noteBanner(n *node) {
	switch {
	case isButton(n):
		n.holds |= holdsControl
		if n.size <= 40 && agrees(strings.ToLower(cmp.Or(textOf(n, 60), n.attr("value")))) {
			n.holds |= holdsAgree
		}
	case n.holds&holdsAgree == 0 || !isBlock(n.tag) || n.size > maxBanner || n.holds&holdsBanner != 0:
	case n.size > 40 || n.first != n.last:
		if text := strings.ToLower(textOf(n, 2*maxBanner)); namesCookies(text) && !onlyButtons(n) {
			n.holds |= holdsBanner
			// A footer may have a button that opens the banner again.
			footer := n.tag == atom.Footer || n.attr("id") == "footer" || strings.Contains(text, "©")
			n.banner = !holdsContact(n) && (!footer || speaksOfCookies(text))
		}
	}
}

func isButton(n *node) bool {
	switch n.tag {
	case atom.Button:
		return true
	case atom.Input:
		kind := n.attr("type")
		return kind == "submit" || kind == "button" || kind == "checkbox"
	case atom.A:
		href := n.attr("href")
		if href == "" || href == "#" || strings.HasPrefix(href, "javascript:") {
			return true
		}
		return n.size <= 40 && containsAny(n.attr("class"), "btn", "button", "accept")
	}
	return n.size <= 40 && (n.attr("role") == "button" || n.has("onclick"))
}

// onlyButtons reports whether n is just the row of a banner's buttons.
func onlyButtons(n *node) bool {
	for c := n.first; c != nil; c = c.next {
		if c.size > 0 && (c.name == "" || !isButton(c) && !onlyButtons(c)) {
			return false
		}
	}
	return true
}

// isConsent reports whether n is a consent banner or its pane of settings. The less its
// name says, and the more it stands amid the content, the more its text has to say.
func (r *renderer) isConsent(n *node, t trait, role string) bool {
	dialog := role == "dialog" || role == "alertdialog" || n.tag == atom.Dialog
	hasMain := r.root.holds&holdsMain != 0
	switch {
	case n.size == 0 || n.tag == atom.A || n.holds&holdsMain != 0:
		return false
	case t&traitBanner != 0 && hasMain && !r.inMain && asksConsent(n):
		return true
	case !dialog && !n.banner && t&traitConsent == 0:
		return false
	}
	if !dialog && (n.holds&holdsTitle != 0 && (r.inMain || !hasMain) || r.isWrapper(n) && t&traitManager == 0) {
		return false
	}
	text := strings.ToLower(textOf(n, 1500))
	var (
		agree, control = n.holds&holdsAgree != 0, n.holds&holdsControl != 0
		outside        = hasMain && !r.inMain
		floats         = dialog || t&traitBanner != 0
		speaks         = speaksOfCookies(text)
	)
	switch {
	case t&traitManager != 0:
		return outside || agree || !r.inMain && n.size < r.root.size
	case dialog && (t&traitCookie != 0 || containsAny(text, "cookie", "tracking", "zustimmen", "accept all")):
		return true
	case agree && !r.inMain:
		return n.banner || namesCookies(text) || outside && t&traitCookie != 0 || floats && t&traitConsent != 0
	case agree && !floats && !n.banner && n.holds&holdsBanner != 0:
		// Content that holds a banner may be named for that.
		return usesCookies.MatchString(textBesideBanner(n))
	case agree:
		return speaks || floats && t&traitCookie != 0
	case t&traitCookie != 0 && floats:
		// In a language that is not known here, it does not even say "cookie".
		return speaks || !holdsContact(n) && (outside || control && !r.inMain && !namesCookies(text))
	case t&traitCookie != 0 && outside && control:
		return true
	}
	// What is left has no button. With a heading or an address, it is a privacy notice.
	headed := n.holds&(holdsHeading|holdsSubheading) != 0
	return speaks && !r.inMain && (!headed || outside && t&traitCookie != 0) && !holdsContact(n)
}

// asksConsent reports whether n offers a choice and asks leave to use data, in whatever words for the means.
func asksConsent(n *node) bool {
	teaser := n.holds&(holdsHeading|holdsSubheading) != 0 // With a heading, a link is no choice.
	if n.holds&holdsControl == 0 && (n.links == 0 || teaser) || n.size > maxBanner || n.size == n.linkSize {
		return false
	}
	text := strings.ToLower(textOf(n, 2*maxBanner))
	asks := containsAny(text, "datenschutz", "privacy", "privatsphäre", "tracking") &&
		(n.holds&holdsAgree != 0 || containsAny(text, "einverstanden", "einwillig", "zustimm", "akzept", "agree"))
	return (asks || speaksOfCookies(text)) && !holdsContact(n)
}

// textBesideBanner returns, in lower case, the start of the text in n that is in no banner.
func textBesideBanner(n *node) (text string) {
	for c := n.first; c != nil && len(text) < maxBanner; c = c.next {
		if c.holds&holdsBanner == 0 {
			text += " " + strings.ToLower(cmp.Or(c.text, textOf(c, maxBanner)))
		}
	}
	return text
}
