package htmlmd

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"
)

// Wall is the kind of a page that stands in place of the one that was asked for.
type Wall string

// The kinds of wall.
const (
	WallBotCheck    Wall = "a captcha or a refusal of automated visitors"
	WallLogin       Wall = "a login page"
	WallParked      Wall = "a parked domain or a host's placeholder"
	WallMaintenance Wall = "a notice of maintenance or of an outage"
	WallNotFound    Wall = `a "not found" page`
)

// These bound the text that a wall has beside what it says of itself, in bytes.
const (
	// maxWall bounds all of its text.
	maxWall = 2500
	// besideName is for a wall that only a vague title gives away. It is also the
	// most, such as the site's name, that stands before a wall's message.
	besideName = 45
	// besideSign is for one with a single sign: a sentence, a password field or a captcha.
	besideSign = 80
	// besideTitle is for one whose title or heading says what it is.
	besideTitle = 500
)

// wallFacts is what a short page shows of being a wall.
type wallFacts struct {
	// titled is the wall that the title or the opening heading states outright, named
	// the one that it may mean, said the one that an opening sentence states, and
	// shown the one that a form or a script belongs to.
	titled, named, said, shown Wall
	// own counts the bytes of wall's talk, and other those of all else.
	own, other int
	// items counts the items of its lists.
	items int
	// values is true if the page states something, such as a price or "Head: Ada Roth".
	values bool
	// priced is true if it states a price, which no captcha does.
	priced bool
	// form is true if it has a form to write in, which is all that its captcha guards.
	form bool
}

// wall returns the kind of wall that a page is, or "". A wall says so at once and says
// little else. The same words or form after real text, or beside it, make none.
func (r *renderer) wall(p *Page) Wall {
	if len(p.Markdown) > 4*maxWall {
		return ""
	}
	lines, above := ownLines(p, r.anchors)
	if len(lines) == 0 && p.Markdown != "" || len(strings.Join(lines, "")) > maxWall {
		return ""
	}
	f := wallFacts{values: slices.ContainsFunc(above, statesValue)}
	f.readTitle(p.Title)
	if f.read(lines); f.settled() {
		return ""
	}
	f.shown, f.form = r.gate()
	if f.named == WallLogin && f.shown != WallLogin && f.said != WallLogin {
		f.named = "" // "Anmeldung" is also for a course.
	}
	if f.said == WallBotCheck && f.form {
		f.said = ""
	}
	switch {
	case f.priced && cmp.Or(f.titled, f.said) == WallBotCheck:
		return ""
	case f.titled != "" && f.other <= besideTitle && (!f.values || f.said != ""):
		return f.titled
	case f.named != "" && f.said != "" && f.other <= besideTitle && (!f.values || f.named == f.said):
		return f.said
	case f.values:
		return ""
	case f.said != "" && f.other <= max(besideSign, f.own):
		return f.said
	case f.shown != "" && (f.other <= besideSign || f.named != "" && f.other <= besideTitle/2):
		return f.shown
	case f.other <= besideName && f.items < 2: // A cinema lists what is "Coming soon".
		return f.named
	}
	return ""
}

// ownLines returns the lines of a page without the site's frame, and apart from
// them the little that stands above its title.
func ownLines(p *Page, links []*node) (lines, above []string) {
	all := strings.Split(p.Markdown, "\n")
	for i, zone := range p.Zones {
		if i < len(all) && all[i] != "" && (zone == ZoneUnknown || zone == ZoneContent) {
			lines = append(lines, all[i])
		}
	}
	lines = withoutMenu(lines, links)
	title := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "# ") })
	if title > 0 && len(strings.Join(lines[:title], "")) <= besideTitle/2 {
		return lines[title:], lines[:title]
	}
	return lines, nil
}

// withoutMenu drops the first lines if they are only links, and so a menu that no markup names.
func withoutMenu(lines []string, links []*node) []string {
	for len(lines) > 1 && lines[0][0] != '#' {
		rest := strings.TrimPrefix(lines[0], "- ")
		for ; len(links) > 0 && rest != ""; links = links[1:] {
			rest = strings.TrimLeft(strings.TrimPrefix(rest, links[0].text), " |·•/")
		}
		if rest != "" {
			break
		}
		lines = lines[1:]
	}
	return lines
}

var (
	footerLine = regexp.MustCompile(`©|\d{4,5} \p{Lu}|(?i:copyright|impressum|(?:tel|phone)\D{0,8}\d)`)
	titleParts = regexp.MustCompile(` [-–—|·•»›:/]+ `)
	valueLine  = regexp.MustCompile(`^[^:.]{2,30}: \S.{0,60}$|^\||\d ?(?:€|Euro|EUR)|[€$£] ?\d|\w@\w|\d{4,5} \p{Lu}|` +
		`(?i:tel|phone)\D{0,8}\d`)
)

func statesValue(line string) bool {
	return strings.ContainsAny(line, ":|@0123456789") && valueLine.MatchString(line) && !wallLabel.matches(spoken(line))
}

func (f *wallFacts) readTitle(title string) {
	if len(title) > besideTitle {
		return
	}
	for _, part := range titleParts.Split(title, -1) {
		f.readHeading(spoken(part))
	}
}

// readHeading reports whether a heading is all about a wall, unlike "Page not found: how to mend links".
func (f *wallFacts) readHeading(words string) bool {
	for _, w := range wallWords {
		if w.name.matches(words) {
			f.named = cmp.Or(f.named, w.wall)
			return true
		}
		at := w.says.find(words)
		if at == nil {
			continue
		}
		rest := headingFiller.ReplaceAllString(words[:at[0]]+" "+words[at[1]:], "")
		if len(strings.Fields(rest)) <= 2 && !strings.Contains(rest, "?") {
			f.titled = cmp.Or(f.titled, w.wall)
			return true
		}
	}
	return false
}

func (f *wallFacts) read(lines []string) {
	for i, line := range lines {
		if f.settled() {
			return
		}
		if strings.HasPrefix(line, "#") {
			switch words := spoken(line); {
			case f.other <= besideName && !f.values && f.readHeading(words):
				f.own, f.said = f.own+len(line), cmp.Or(f.said, f.titled)
			case i > 0 && !wallFiller.matches(words), len(line) > besideName: // The first may name the site.
				f.other += len(line)
			}
			continue
		}
		if strings.HasPrefix(line, "- ") {
			f.items++
		}
		if (f.said != "" || f.named == WallNotFound) && f.other <= besideName && footerLine.MatchString(line) {
			continue // The site's footer, which no markup names.
		}
		for line != "" && !f.settled() {
			sentence := firstSentence(line)
			f.readSentence(sentence)
			line = line[len(sentence):]
		}
	}
}

// firstSentence does not end at the full stop of a number, as in "3. Mai".
func firstSentence(line string) string {
	for i := 3; i < len(line); i++ {
		if line[i] == ' ' && strings.IndexByte(".!?", line[i-1]) >= 0 && !isDigit(rune(line[i-2])) {
			return line[:i+1]
		}
	}
	return line
}

// settled reports whether no further text can make the page a wall.
func (f *wallFacts) settled() bool {
	hint := cmp.Or(f.titled, f.named, f.said)
	return f.other > besideTitle || hint == "" && (f.values || f.other > besideSign)
}

func (f *wallFacts) readSentence(sentence string) {
	words := spoken(sentence)
	opening := f.other <= besideName && !f.values
	for _, w := range wallWords {
		switch {
		case w.says.matches(words) && !noWall.matches(words):
			if opening || f.named == w.wall && f.other <= besideTitle/2 && !f.values || f.titled == w.wall {
				f.said = cmp.Or(f.said, w.wall)
			}
			if f.said == WallMaintenance && w.wall == WallNotFound { // It tells what has "gone wrong".
				f.said = w.wall
			}
		case opening && w.name.matches(words):
			f.named = cmp.Or(f.named, w.wall)
		default:
			continue
		}
		f.own += len(sentence)
		return
	}
	switch {
	case statesValue(sentence):
		// A wall may go on to say how to reach its owner, or what the domain costs.
		f.values = f.values || f.said == "" || !strings.ContainsAny(sentence, "@0123456789")
		f.priced = f.priced || currency.MatchString(sentence)
		f.other += len(sentence)
	case wallFiller.matches(words) || wallLabel.matches(words):
		f.own += len(sentence)
	default:
		// A sentence with a number in it is not the site's name, before a wall's message.
		counts := strings.Count(words, " ") >= 4 && digitsOf(words) != "" && strings.Contains(sentence, ".")
		f.values = f.values || counts && cmp.Or(f.titled, f.named, f.said) == ""
		f.other += len(sentence)
	}
}

// gate returns the wall that the page's own forms and scripts would belong to, or "",
// and whether it has fields other than those of a captcha.
func (r *renderer) gate() (wall Wall, form bool) {
	var password, captcha bool
	fields := 0
	var visit func(*node)
	visit = func(n *node) {
		t := r.traits(n)
		beside := n.tag == atom.Aside || n.tag == atom.Nav || r.zoneOf(n, t) == ZoneFrame
		if beside || r.isHidden(n, t) && !r.reachable(n, t) {
			return
		}
		names := strings.ToLower(n.attr("class") + n.attr("id") + n.attr("name") + n.attr("src"))
		isCaptcha := containsAny(names, "captcha", "turnstile", "challenge-form", "challenge-platform/h/")
		captcha = captcha || isCaptcha && (n.tag != atom.Script || strings.Contains(names, "challenge"))
		switch kind := strings.ToLower(n.attr("type")); {
		case isCaptcha:
		case n.tag == atom.Textarea:
			fields += 3
		case n.tag == atom.Input && kind == "password":
			password = true
		case n.tag == atom.Input && (kind == "email" || kind == "tel" || kind == "text" || kind == ""):
			fields++
		}
		for c := n.first; c != nil; c = c.next {
			visit(c)
		}
	}
	visit(r.root)
	switch {
	case password && fields <= 2:
		return WallLogin, true
	case captcha && fields == 0: // With more to fill in, it guards only a form.
		return WallBotCheck, false
	}
	return "", fields > 1
}
