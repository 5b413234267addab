package crawl

import (
	"slices"
	"strings"
	"unicode"
)

// Topic is a type of page, and the words that point to it.
type Topic struct {
	// Type becomes the [assay.Page] type.
	Type string
	// Weight ranks the topics. A negative weight keeps pages out, unless another
	// topic matches them more closely.
	Weight int
	// Keywords are words or phrases, looked for in a link's text and path. Case,
	// punctuation and the spelling of umlauts do not matter. One of four letters
	// or more also matches, less strongly, the start or end of a compound word.
	Keywords []string
}

// DefaultTopics returns the German and English topics that describe an
// organisation or project. The result is the caller's to change.
func DefaultTopics() []Topic {
	topic := func(pageType string, weight int, keywords string) Topic {
		return Topic{pageType, weight, strings.Split(keywords, ", ")}
	}
	return []Topic{
		topic("team", 10, "team, people, staff, members, who we are, leadership, board, mitarbeiter, mitarbeitende, "+
			"mitarbeiterinnen, personen, mitglieder, beteiligte, leitung, vorstand, wer wir sind, köpfe"),
		topic("contact", 9, "contact, get in touch, locations, kontakt, ansprechpartner, ansprechpersonen, anfahrt, "+
			"standorte"),
		topic("about", 9, "about, about us, mission, overview, profile, company, über uns, über das, über den, "+
			"über die, über mich, profil, leitbild, ziele, überblick, unternehmen, verein, projektbeschreibung"),
		topic("publications", 7, "publications, papers, results, publikationen, veröffentlichungen, ergebnisse"),
		topic("research", 6, "research, project, projects, work packages, forschung, projekt, projekte, vorhaben, "+
			"arbeitspakete"),
		topic("services", 5, "services, products, guidelines, courses, angebot, angebote, leistungen, produkte, "+
			"leitlinien, richtlinien, lehre"),
		topic("partners", 5, "partner, partners, funding, consortium, förderung, förderer, kooperationen, "+
			"konsortium"),
		topic("imprint", 4, "imprint, legal notice, impressum"),
		topic("news", 1, "news, blog, events, press, aktuelles, neuigkeiten, veranstaltungen, termine, presse"),
		topic("other", -1, "privacy, cookie, cookies, terms, accessibility, login, log in, logout, sign in, "+
			"sign up, register, cart, checkout, search, sitemap, feed, rss, print, datenschutz, agb, "+
			"nutzungsbedingungen, barrierefreiheit, anmelden, abmelden, registrieren, warenkorb, suche, drucken"),
	}
}

// foldTopics checks topics and returns a copy whose keywords are folded.
func foldTopics(topics []Topic) ([]Topic, error) {
	if topics == nil {
		topics = DefaultTopics()
	}
	topics = slices.Clone(topics)
	for i, t := range topics {
		folded := make([]string, len(t.Keywords))
		for j, keyword := range t.Keywords {
			folded[j] = fold(keyword)
		}
		if t.Type == "" || t.Weight == 0 || len(folded) == 0 || slices.Contains(folded, fold("")) {
			return nil, invalidf(
				"crawl: topic %d needs a Type, a Weight other than 0, and Keywords with letters or digits", i+1)
		}
		topics[i].Keywords = folded
	}
	return topics, nil
}

var umlauts = strings.NewReplacer("ä", "a", "ae", "a", "ö", "o", "oe", "o", "ü", "u", "ue", "u", "ß", "ss")

// fold returns the words of s in one spelling, each between spaces.
func fold(s string) string {
	between := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := strings.FieldsFunc(umlauts.Replace(strings.ToLower(s)), between)
	return " " + strings.Join(words, " ") + " "
}

// match returns how well folded text fits t, from 0 to 1. A keyword in a long
// text, such as a headline, says less than one that stands alone.
func (t Topic) match(text string) float64 {
	best := 0.0
	for _, keyword := range t.Keywords {
		word := keyword[1 : len(keyword)-1]
		switch {
		case !strings.Contains(text, word):
		case text == keyword:
			return 1
		case strings.Contains(text, keyword):
			best = max(best, 0.8)
		case len(word) >= 4 && containsAny(text, word+" ", " "+word):
			best = max(best, 0.6)
		}
	}
	if words := strings.Count(text, " ") - 1; words > 3 {
		return best * 2 / float64(words)
	}
	return best
}

// classify returns the topic that a link's text and path point to, and its score.
// The score is 0 if there is none, and negative if the page is to be left out.
func classify(topics []Topic, text, path string) (pageType string, score float64) {
	parents, name := "", strings.Trim(path, "/")
	if i := strings.LastIndexByte(name, '/'); i >= 0 {
		parents, name = name[:i], name[i+1:]
	}
	text, name, parents = fold(text), fold(name), fold(parents)
	var wanted, unwanted float64
	for _, t := range topics {
		byText, byPath := t.match(text), max(t.match(name), 0.3*t.match(parents))
		fit := max(byText, byPath) + 0.2*min(byText, byPath)
		if t.Weight < 0 {
			unwanted = max(unwanted, fit)
			continue
		}
		if wanted = max(wanted, fit); fit*float64(t.Weight) > score {
			pageType, score = t.Type, fit*float64(t.Weight)
		}
	}
	if unwanted >= 0.6 && unwanted > wanted {
		return "", -1
	}
	return pageType, score
}
