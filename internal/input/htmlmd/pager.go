package htmlmd

import (
	"cmp"
	"net/url"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// maxPagerText is the most text of a link or button that turns the page.
const maxPagerText = 50

var (
	// pageNumber is the part of an address that counts the pages of a list.
	pageNumber = regexp.MustCompile(
		`(?i)[?&](?:[^=&]*(?:page|seite|offset|pointer)[^=&]*|pg|(?:limit)?start|from|skip)=\d|` +
			`[?&](?:after=|cursor=|p=\d\d?\b)|[/_-](?:page|seite|p)[/_:-]?\d+(?:/|\.\w+|\?|$)`)
	// secondFile is the second page of a list that is a row of files.
	secondFile = regexp.MustCompile(`[a-z][_-]?0?2\.\w+$`)
	// lastNumber splits a path around its last number, if that is small enough to count pages.
	lastNumber = regexp.MustCompile(`^(.*\D)(\d{1,3})(\D*)$`)
	// saysNextPage leaves no doubt. saysNext also stands under teasers, slides and steps.
	saysNextPage = anywhere(`
		(?:next|following) (?:page|results|\d+)|(?:older|more|further) (?:posts|entries|results)
		(?:nächste|folgende)n? (?:seite|\d+)|(?:ältere|weitere) (?:beiträge|einträge|ergebnisse|treffer)|seite vor`)
	saysNext = alone(`
		next|older|more|forward|last(?: page)?|weiter|vor|vorwärts|nächste|ältere|mehr|letzte(?: seite)?
		(?:weiter|vor|um) ?blättern|(?:page )?suivante?|siguiente|successiv[ao]|avanti|volgende`)
	// pageLabel is a page's number, or the numbers of its entries: "2", "[2]", "Seite 2" or "11-20".
	pageLabel = regexp.MustCompile(`^(?:Seite |Page |\[ ?)?(\d{1,4})(?: ?[-–] ?\d{1,4})?(?: ?\])?$`)
	// pageField is the name under which a form sends the number of a page.
	pageField = regexp.MustCompile(`(?i)^pg?$|(?:page|seite)[_-]?(?:no|nr|num|number|nummer)?\]?$`)
	// saysLoadMore is the label of a button that makes a list longer.
	saysLoadMore = anywhere(`
		load more|(?:show|view|see) more (?:results|entries|items|posts|products|members)
		(?:mehr|weitere) (?:\S+ )?(?:nach)?laden|weitere (?:\d+ )?(?:einträge|ergebnisse|treffer|beiträge) anzeigen`)
)

// continuations returns the addresses at which a list on the page goes on, its next
// page first. Links to the next article of a blog are not among them.
func (s *survey) continuations() []string {
	var next, numbered, lettered []string
	// worded holds, by their text, the links that lead on by a weak sign.
	worded := map[string][]string{}
	for _, n := range s.turners {
		href := n.attr("href")
		if href == "" && len(next) < maxLinks {
			if href := nextByScript(n); href != "" {
				next = append(next, href)
			}
		}
		if href == "" || href[0] == '#' || len(next)+len(numbered)+len(lettered) >= maxLinks {
			continue
		}
		text := n.text
		switch number := numberOfPage(text); {
		case number > 0:
			// The first page has a second address, which would seem unread.
			if number != 1 && (pageNumber.MatchString(href) || inPager(n) || s.countsUpTo(href, number)) {
				numbered = append(numbered, href)
			}
		case len(text) == 1 && text[0] > 'A' && text[0] <= 'Z':
			lettered = append(lettered, href)
		case s.leadsOn(n, text):
			if next = append(next, href); !pageNumber.MatchString(href) && !inPager(n) {
				worded[text] = append(worded[text], href)
			}
		}
	}
	if len(lettered) < 3 { // Fewer are no index from A to Z.
		lettered = nil
	}
	var targets []string
	seen := map[string]bool{"": true}
	for _, hrefs := range worded {
		if hrefs = slices.Compact(hrefs); len(hrefs) > 1 { // A "more" under each teaser turns no page.
			for _, href := range hrefs {
				seen[s.resolve(href)] = true
			}
		}
	}
	for _, href := range slices.Concat(next, numbered, lettered) {
		if target := s.resolve(href); !seen[target] {
			targets, seen[target] = append(targets, target), true
		}
	}
	return targets
}

// numberOfPage returns the number in a [pageLabel], or 0.
func numberOfPage(text string) (number int) {
	if text == "" || len(text) > 16 || !isDigit(rune(text[len(text)-1])) && text[0] != '[' {
		return 0
	}
	if m := pageLabel.FindStringSubmatch(text); m != nil {
		number, _ = leadingInt(m[1])
	}
	return number
}

// leadsOn reports whether a link with a text leads to the next page of a list.
func (s *survey) leadsOn(n *node, text string) bool {
	href, label := n.attr("href"), cmp.Or(n.attr("aria-label"), n.attr("title"))
	marked := slices.Contains(strings.Fields(strings.ToLower(n.attr("rel"))), "next")
	if n.tag == atom.Link { // Blogs give the title of their next article here.
		numbered := digitsOf(label) != "" && len(label) < 10
		return marked && (label == "" || numbered || saysNextPage.matches(spoken(label)))
	}
	arrow := text != "" && !isLetter(text[0]) && strings.Trim(text, ">›»→⟩❯▶► ") == ""
	named := strings.Contains(n.attr("class"), "next") || strings.Contains(n.parent.attr("class"), "next")
	if !marked && !arrow && !named && (len(text) > maxPagerText || !mayTurn(text) && !mayTurn(label)) {
		return false
	}
	text, label = spoken(text), spoken(label)
	onward := arrow || saysNext.matches(text) || text == "" && saysNext.matches(label)
	switch {
	case saysNextPage.matches(text) || saysNextPage.matches(label) || saysLoadMore.matches(text):
		return true
	case marked && (onward || text == "") && s.mayBeNextPage(href):
		return true
	case marked || onward || named && text == "":
		return pageNumber.MatchString(href) || (onward || text == "") && inPager(n) ||
			onward && (s.variesQuery(href) || secondFile.MatchString(href) || s.countsOn(href))
	}
	return false
}

// mayTurn spares most links the patterns.
func mayTurn(text string) bool {
	if len(text) < 3 || strings.Count(text, " ") > 4 {
		return false
	}
	for i := 0; i+3 <= len(text); i++ {
		if i > 0 && isLetter(text[i-1]) {
			continue
		}
		switch start := [3]byte{text[i] | 0x20, text[i+1] | 0x20, text[i+2] | 0x20}; string(start[:]) {
		case "nex", "old", "mor", "for", "las", "fol", "fur", "wei", "vor", "chs", "lte", "meh", "let", "umb", "sui",
			"sig", "suc", "ava", "vol":
			return containsAny(strings.ToLower(text), "next", "older", "more", "forw", "last", "follow", "further",
				"weiter", "vor", "ächste", "ältere", "mehr", "letzte", "folgende", "blättern", "suivant", "siguiente",
				"successiv", "avanti", "volgende")
		}
	}
	return false
}

// mayBeNextPage reports whether href ends in a number or a query, or lies below this page.
func (s *survey) mayBeNextPage(href string) bool {
	below := s.base != nil && len(s.base.Path) > 1 && strings.Contains(s.resolve(href), s.base.Path)
	return below || strings.ContainsAny(path.Base(href), "?0123456789")
}

// queries returns the query of this page and of href, or nil if href is another path or the same with another id.
func (s *survey) queries(href string) (this, next url.Values) {
	u, err := url.Parse(s.resolve(href))
	if err != nil || s.base == nil || u.Path != s.base.Path {
		return nil, nil
	}
	this, next = s.base.Query(), u.Query()
	for key := range next {
		if strings.HasSuffix(key, "id") && next.Get(key) != this.Get(key) {
			return nil, nil
		}
	}
	return this, next
}

// variesQuery reports whether href is this page with a new or a higher number in its query.
func (s *survey) variesQuery(href string) bool {
	this, next := s.queries(href)
	for key := range next {
		from, to := digitsOf(this.Get(key)), digitsOf(next.Get(key))
		if cmp.Or(len(to)-len(from), strings.Compare(to, from)) > 0 {
			return true
		}
	}
	return false
}

// countsUpTo reports whether href is this page with a number in its query raised by one, to number.
func (s *survey) countsUpTo(href string, number int) bool {
	this, next := s.queries(href)
	for key := range next {
		if next.Get(key) == strconv.Itoa(number) && cmp.Or(this.Get(key), "1") == strconv.Itoa(number-1) {
			return true
		}
	}
	return false
}

// countsOn reports whether href is this page's path with its last number raised by one, or
// the page 2 beside or below it.
func (s *survey) countsOn(href string) bool {
	u, err := url.Parse(s.resolve(href))
	if err != nil || s.base == nil {
		return false
	}
	this, next := lastNumber.FindStringSubmatch(s.base.Path), lastNumber.FindStringSubmatch(u.Path)
	if next == nil {
		return false
	}
	if this == nil || this[1] != next[1] || this[3] != next[3] {
		folder, _ := path.Split(s.base.Path)
		bare := next[3] == "/" || next[3] == path.Ext(next[3])
		return next[2] == "2" && bare && (next[1] == folder || next[1] == s.base.Path+"/")
	}
	from, _ := leadingInt(this[2])
	to, _ := leadingInt(next[2])
	return to == from+1
}

// inPager reports whether n stands in the row of a list's page numbers.
func inPager(n *node) bool {
	for range 4 {
		names := strings.ToLower(n.attr("class") + " " + n.attr("id") + " " + n.attr("aria-label"))
		if containsAny(names, "pagina", "pager", "paging", "page-num", "pagenav", "pagebr", "blaett", "seitennav") {
			return true
		}
		if n = n.parent; n == nil || n.tag == atom.Body {
			break
		}
	}
	return false
}

// nextByScript returns the address from which a script or a menu of pages fetches more, or "".
func nextByScript(n *node) string {
	href := cmp.Or(n.attr("hx-get"), n.attr("data-next"), n.attr("data-next-url"), n.attr("data-next-page"))
	if n.tag == atom.Option {
		if number := digitsOf(textOf(n, maxPagerText)); number != "" && number != "1" {
			href = n.attr("value")
		}
	}
	if href == "" || !pageNumber.MatchString(href) {
		return ""
	}
	return href
}

// loadsMore reports whether the page has a button with which a script or a form makes a
// list go on.
func (s *survey) loadsMore() bool {
	isFirst := s.base == nil || !pageNumber.MatchString(s.base.RequestURI())
	return slices.ContainsFunc(s.turners, func(n *node) bool {
		if isFirst && choosesSecondPage(n) {
			return true
		}
		if n.holds&holdsControl == 0 || n.size > maxPagerText || n.has("hidden") || n.has("disabled") ||
			n.attr("aria-disabled") == "true" {
			return false
		}
		text := cmp.Or(textOf(n, maxPagerText), n.attr("aria-label"), n.attr("value"))
		if text != "2" && !mayTurn(text) || hiddenByStyle(n.attr("style")) ||
			strings.Contains(n.attr("class")+n.parent.attr("class"), "disabled") {
			return false
		}
		words, href := spoken(text), n.attr("href")
		if saysLoadMore.matches(words) || containsAny(strings.ToLower(n.attr("class")), "load-more", "loadmore") {
			return true
		}
		if href != "" && href != "#" && !strings.HasPrefix(href, "javascript:") || inSlides(n) {
			return false
		}
		script := strings.ToLower(href + n.attr("onclick"))
		turns := inPager(n) || containsAny(script, "page$", "page(", "seite(") || pageNumber.MatchString(script)
		return saysNextPage.matches(words) || turns && (text == "2" || saysNext.matches(words))
	})
}

// choosesSecondPage reports whether n is the part of a form that sends "page=2".
func choosesSecondPage(n *node) bool {
	field := n
	if n.tag == atom.Option {
		field = n.parent
	}
	name := field.attr("name")
	return n.attr("value") == "2" && !n.has("disabled") && len(name) <= maxPagerText && pageField.MatchString(name) &&
		!containsAny(strings.ToLower(name), "per", "pro") // "per_page" is a size.
}

// inSlides reports whether n is a control of a slide show, whose slides are all on the page.
func inSlides(n *node) bool {
	for i := 0; i < 5 && n != nil; i, n = i+1, n.parent {
		if containsAny(strings.ToLower(n.attr("class")), "slide", "slick", "swiper", "carousel", "owl-", "galler") {
			return true
		}
	}
	return false
}

var (
	pageCount  = regexp.MustCompile(`(?i)\b(?:page|seite) (\d+)(?: of | von | ?/ ?)(\d+)`)
	entryCount = regexp.MustCompile(`(\d[\d.,]*) (?:of|von) (?:insgesamt )?(\d[\d.,]*)`)
	entryWords = regexp.MustCompile(
		`(?i)\b(?:showing|displaying|results|entries|viewed|zeige|angezeigt|gesehen|treffer|ergebnisse|einträge)`)
)

// countsMore reports whether a text says that it is not the end of a list, as "Page 1 of 8"
// and "Showing 1–20 of 95" do. The last such line holds.
func countsMore(text string) (more bool) {
	for line := range strings.Lines(text) {
		if len(line) > 2*maxPagerText || len(line) < len("Page 1/2") || !hasCount(line) {
			continue
		}
		m := pageCount.FindStringSubmatch(line)
		if m == nil && entryWords.MatchString(line) {
			m = entryCount.FindStringSubmatch(line)
		}
		if m != nil {
			shown, _ := leadingInt(digitsOf(m[1]))
			all, _ := leadingInt(digitsOf(m[2]))
			more = shown < all
		}
	}
	return more
}

// hasCount spares most lines the patterns.
func hasCount(line string) bool {
	for i := 1; i+2 <= len(line); i++ {
		if !isDigit(rune(line[i-1])) {
			continue
		}
		if next := line[i : i+2]; next == " o" || next == " v" || next == " /" || next[0] == '/' {
			return true
		}
	}
	return false
}
