package match

import (
	"slices"
	"strings"
)

// maxTownEntries is the most entities that a town has where "the university" is plain.
const maxTownEntries = 20

// grounds are the differences across which an organisation is linked. The first that holds gives the reason.
var grounds = []struct {
	reason string
	holds  func(*candidate, *fit) bool
}{
	{"its initials, with its city or a word of its name", func(c *candidate, f *fit) bool {
		return f.initials && f.complete() && (c.inCity || f.shared.has(proper))
	}},
	{"the same words, but for a typo", func(c *candidate, f *fit) bool {
		return f.typo && !f.initials && f.complete() && (f.shared.has(uncommon|topic) || c.inCity)
	}},
	{`the same words, with "university" for a Hochschule`, func(c *candidate, f *fit) bool {
		// A city may have both a university and a Hochschule, and both may be technical.
		distinct := f.shared.has(proper) || c.inCity && f.shared.has(topic) && !f.shared.names("technical")
		return f.translated && len(f.lacked)+len(f.added) == 0 && c.germanic() && distinct
	}},
	{"the name without its subtitle", func(_ *candidate, f *fit) bool {
		branch := f.lacked.has(home) || f.lacked.names("campus")
		return f.shortened() && f.lacked.only(subtitle) && !f.shared.has(subtitle) && !branch &&
			f.shared.has(uncommon|place) && len(f.shared) > 1
	}},
	{"the name without its city", func(c *candidate, f *fit) bool {
		return f.shortened() && f.lacked.only(home) && !f.lacked.has(subtitle) && f.academic() &&
			(f.shared.count(proper) > 1 || f.shared.has(proper) && c.germanic())
	}},
	{"the first proper name, with its city", func(c *candidate, f *fit) bool {
		return f.opens() && c.inCity && len(c.tokens) > 1 && (c.germanic() || !f.lacked.has(modifier|uncommon))
	}},
	{"the first proper name, with its kind", func(c *candidate, f *fit) bool {
		return f.opens() && c.germanic() && f.shared.has(kind) && !f.lacked.has(modifier|home)
	}},
	{"the university of that town, without its patron", func(c *candidate, f *fit) bool {
		return f.shortened() && c.germanic() && c.inTown() && f.university() && !f.shared.has(topic) &&
			f.lacked.only(leading) && !f.lacked.has(kind|unit|modifier)
	}},
	{"the university of that town, with a patron", func(c *candidate, f *fit) bool {
		return f.extended() && c.germanic() && (c.inTown() || c.inCity && f.shared.has(proper)) && f.university() &&
			len(f.added) > 1 && f.added.only(leading) && !f.added.has(known)
	}},
	{"its kind, subject and city, without its patron", func(c *candidate, f *fit) bool {
		return f.shortened() && c.germanic() && c.inCity && f.academic() && (f.shared.has(topic) || f.initials) &&
			f.lacked.only(uncommon)
	}},
	{"the Hochschule of that city", func(c *candidate, f *fit) bool {
		return f.upgraded() && c.germanic() && c.inCity
	}},
	{"the name, with an acronym added", func(c *candidate, f *fit) bool {
		return f.extended() && len(f.added) == 1 && f.added.only(capitals) && len(f.added[0].text) > 2 &&
			!f.added.has(inner|place) && f.ordered && len(f.shared) > 2 && !f.generic() && !c.hasBranches() &&
			len(c.entry.forms) == 0 // or it may be a legal form that the lexicon lacks
	}},
}

// complete reports whether the name and the mention have the same words, however they are spelled.
func (f *fit) complete() bool { return len(f.lacked)+len(f.added) == 0 && !f.translated }

// literal reports whether the words that match are spelled the same.
func (f *fit) literal() bool { return !f.typo && !f.initials && !f.translated }

// shortened reports whether the mention only leaves words out, and no place among them.
func (f *fit) shortened() bool {
	return len(f.lacked) > 0 && len(f.added) == 0 && !f.typo && !f.translated && !f.lacked.has(place)
}

// upgraded reports whether "Hochschule X" meets "Technische Hochschule X", which many a Fachhochschule has become.
func (f *fit) upgraded() bool {
	return f.shortened() && f.shared.names("hochschule") && len(f.lacked) == 1 && f.lacked.names("technical")
}

// extended reports whether the mention only adds words.
func (f *fit) extended() bool { return len(f.added) > 0 && len(f.lacked) == 0 && f.literal() }

func (f *fit) academic() bool { return f.shared.has(academic) }

// university reports whether a university matches, and not its hospital or library.
func (f *fit) university() bool { return f.shared.names("university") && f.shared.count(kind) == 1 }

// opens reports whether a shortened name keeps its first proper name, and either all its kinds or none.
func (f *fit) opens() bool {
	return f.shortened() && f.shared.has(head) && (!f.shared.has(kind) || !f.lacked.has(kind))
}

// germanic reports whether the entry may be named by German custom, which the lexicon knows best.
func (c *candidate) germanic() bool {
	return slices.Contains([]string{"", "DE", "AT", "CH", "LI", "LU"}, c.entry.country)
}

func (c *candidate) inTown() bool {
	return c.inCity && c.x.vocab.words[c.entry.city[0]].cities <= maxTownEntries
}

// accept scores a fit: above sure if it has the same words or a ground for each difference, and else by likeness.
func (c *candidate) accept(s *scored, f *fit) {
	if !f.loose && f.complete() && f.literal() {
		if s.Score, s.Reason = reordered, "the same words"; f.ordered {
			s.Score = sameWords
		}
		return
	}
	for _, g := range grounds {
		if !f.loose && g.holds(c, f) {
			s.Score, s.Reason, s.partial = explained, g.reason, len(f.lacked)+len(f.added) > 0 && !f.upgraded()
			return
		}
	}
	ofName := f.found / (f.shared.weight() + f.lacked.weight())
	ofMention := f.matched / (f.matched + f.added.weight())
	s.Score = 0.88 * 2 * ofName * ofMention / (ofName + ofMention)
	s.Score *= 0.6 + 0.4*min(f.matched/12, 1) // A few common words say little.
	if c.inCity {
		s.Score += 0.08
	}
	s.Score, s.Reason = min(s.Score, doubted), f.difference()
}

func (f *fit) difference() string {
	var added []string
	for _, w := range f.added {
		added = append(added, w.text)
	}
	quoted := `"` + strings.Join(slices.Compact(added), " ") + `"`
	switch {
	case len(f.lacked) > 0 && len(added) > 0:
		return "the mention has " + quoted + " and lacks words of the name"
	case len(added) > 0:
		return "the mention adds " + quoted
	case len(f.lacked) > 0:
		return "the mention lacks words of the name"
	case f.translated:
		return "the kind of institution differs"
	}
	return "the words are alike"
}
