package match

import (
	"regexp"
	"slices"
	"strings"
)

// maxTownEntries is the most entities that a town has where "the university" is plain.
const maxTownEntries = 20

// rule lifts the score above sure if a rule explains every difference, and gives the reason.
func (c *candidate) rule(s *scored, f *fit, n *name, located bool) {
	lacks, adds := len(f.lacked) > 0, len(f.added) > 0
	switch {
	case lacks && adds:
		s.Reason = "the mention has " + quoted(f.added) + " and lacks words of the name"
	case adds:
		s.Reason = "the mention adds " + quoted(f.added)
	case lacks:
		s.Reason = "the mention lacks words of the name"
	case f.kin:
		s.Reason = "the kind of institution differs"
	default:
		s.Reason = "the words are alike"
	}
	switch {
	case !c.trusts(f, n, located):
	case !lacks && !adds && f.initials:
		s.Score, s.Reason = 0.925, "its initials, with its place or a word of its name"
	case !lacks && !adds:
		s.Score, s.Reason = 0.95, "the same words"
		if f.kin || f.typo {
			s.Score, s.Reason = 0.92, "the same words, but for a translation or a typo"
		} else if f.trimmed {
			s.Score, s.Reason = 0.94, "the name, within a longer text"
		}
		if f.ordered {
			s.Score += 0.03
		}
	case f.kin || f.typo && f.proper == 0:
	case c.germanic() && c.inCity && f.kinds != 0 && (f.common > 0 || f.unit) && only(f.lacked, "state", "city") && only(f.addedAs, "state", "city"):
		s.Score, s.Reason = 0.915, "the same words, but for who funds it"
	case f.initials && f.proper == 0 && (adds || !c.germanic() || f.lacksProper < len(f.lacked) || !f.lacksLate || f.common+f.others > 0):
	case !adds && c.upgraded(f):
		s.Score, s.Reason = 0.915, "the Hochschule of that city"
	case !adds && c.shortens(f):
		s.Score, s.Reason, s.partial = 0.91, "a short form of the name", true
	case !lacks && c.extends(f):
		s.Score, s.Reason, s.partial = 0.91, "the name, with "+quoted(f.added)+" added", true
	}
	if s.Score > sure && c.inCity && f.places == 0 {
		s.Score += 0.015
	}
	if s.Score <= sure && (f.adds&(kind|modifier) != 0 || f.lacks&(kind|modifier) != 0 || f.kin || f.initials && !c.inCity) {
		s.Score *= 0.9
	}
}

func (c *candidate) germanic() bool {
	return slices.Contains([]string{"", "DE", "AT", "CH", "LI", "LU"}, c.entry.country)
}

// trusts reports whether the words that match are evidence enough, where they are not spelled the same.
func (c *candidate) trusts(f *fit, n *name, located bool) bool {
	switch {
	case f.loose:
		return false
	case f.kin && f.proper < 2 && (!c.germanic() || f.proper == 0 && (f.common == 0 || !c.inCity || f.common == 1 && c.has("technical"))):
		return false // A city may have both a university and a Hochschule.
	case f.kin && f.proper < 2 && slices.ContainsFunc(c.tokens[f.from:f.to], func(t token) bool { return t.raw == "uni" || t.raw == "universitat" }):
		return false // Only a translation calls a Hochschule a university.
	case f.typo && f.proper+f.others+f.common == 0 && !c.longTypo() && !located && (f.places == 0 || !c.inCity):
		return false
	case f.initials && f.proper == 0 && !c.inCity:
		return false
	case c.german && !c.germanic() && c.inCity && f.proper+f.others == 0 && !strings.Contains(n.text, "ä") && c.hasNamesake():
		return false
	case f.common+f.proper+f.others == 0 && c.tokens[f.to-1].after == "in" && !strings.Contains(n.text, " in "):
		return false // "Hochschule in X" describes, and does not name.
	case !f.ordered && f.proper < 2 && (f.places == 0 || f.common == 0) && !c.inCity && !c.germanic() && c.sameLanguage(n):
		return false // "X University" is often not the "University of X".
	}
	return true
}

// hasNamesake reports whether a German-speaking city has the name of the entry's.
func (c *candidate) hasNamesake() bool {
	ids := c.x.vocab.words[c.entry.city[0]].names
	return slices.ContainsFunc(ids[:min(len(ids), maxVisits)], func(id int32) bool {
		e := c.x.names[id].entry
		return e.City == c.entry.City && (e.country == "DE" || e.country == "AT" || e.country == "CH")
	})
}

func (c *candidate) sameLanguage(n *name) bool {
	return strings.Contains(n.text, "University") && slices.ContainsFunc(c.tokens, func(t token) bool { return t.raw == "university" })
}

// regional finds adjectives such as "ostbayerische", as stems.
var regional = regexp.MustCompile(`^(nord|sud|ost|west|ober|nieder).*isch$`)

// upgraded reports whether "Hochschule X" meets "Technische Hochschule X", which
// many a Fachhochschule has become, or the same with a region in front.
func (c *candidate) upgraded(f *fit) bool {
	return c.germanic() && c.inCity && c.has("hochschule") && !f.lacksLate &&
		!slices.ContainsFunc(f.lacked, func(w string) bool { return w != "technical" && !regional.MatchString(w) })
}

// shortens reports whether the mention leaves out only what people do leave out.
func (c *candidate) shortens(f *fit) bool {
	local := c.germanic() && c.inCity && f.kinds != 0 && f.lacks&kind == 0
	switch {
	case f.lacksPlace:
		return false
	case local && f.lacks&modifier == 0 && f.common == 0 && f.proper == 0 && c.has("university"):
		return !f.lacksLate && c.inTown() // without its patron
	case local && (f.common > 0 || f.initials) && f.lacksProper == len(f.lacked):
		return true
	case f.proper > 0 && c.inCity && len(c.tokens) > 1 && (f.kinds == 0 || f.lacks&kind == 0):
		return f.unit || c.germanic() || f.lacks&modifier == 0 && f.lacksProper == 0
	case f.lacks&kind != 0:
		return false
	case f.lacks&^place == 0 && f.lacksProper == 0: // without its city
		return f.proper > 0 && f.found > 10 && (c.germanic() || !f.unit)
	}
	// Abroad, a name that is cut short is too often that of a namesake.
	if c.germanic() {
		return f.proper > 1 || f.proper > 0 && f.kinds != 0 && f.lacks&modifier == 0 && f.opens
	}
	return f.proper > 1 && f.lacks&modifier == 0 && len(f.lacked) <= 1
}

// extends reports whether the mention adds only words that make no other name of it.
func (c *candidate) extends(f *fit) bool {
	if !f.addsWords && !f.addsPlace && !f.inside && f.ordered && f.to-f.from >= 4 && len(f.added) == 1 {
		return !c.hasBranches()
	}
	if c.germanic() && c.inCity && !f.unit && c.has("university") && len(f.added) >= 2 && !f.addsLate && f.adds&known == 0 {
		return c.inTown() || f.proper > 0 // with its patron
	}
	return !f.addsPlace && f.adds&(kind|unit|modifier) == 0 && f.extra < f.found && (f.addsProper == 0 || c.inCity) &&
		(f.proper > 1 && (f.unit || !f.inside) || f.proper > 0 && f.kinds != 0 && f.unit && !f.inside)
}

func (c *candidate) inTown() bool { return c.x.vocab.words[c.entry.city[0]].cities <= maxTownEntries }

// only reports whether all words are among the allowed.
func only(words []string, allowed ...string) bool {
	return !slices.ContainsFunc(words, func(w string) bool { return !slices.Contains(allowed, w) })
}

func (c *candidate) has(concept string) bool {
	return slices.ContainsFunc(c.tokens, func(t token) bool { return t.text == concept })
}

// longTypo reports whether the misspelled word is too long to be another name by chance.
func (c *candidate) longTypo() bool {
	for i, sim := range c.used {
		if sim == simTypo && len(c.tokens[i].raw) < 9 {
			return false
		}
	}
	return true
}
