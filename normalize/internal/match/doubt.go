package match

import (
	"slices"
	"strings"
)

// doubts are the reasons to send a link to review after all.
var doubts = []struct {
	reason string
	holds  func(*candidate, *fit, *rest) bool
}{
	{"many institutions have such a name, and nothing shows its city", func(c *candidate, f *fit, r *rest) bool {
		alone := len(r.words)+f.before.len()+f.behind.len() == 0
		specific := f.shared.count(topic) > 1 && (alone || f.academic() && len(c.countries) > 0)
		return f.generic() && !c.inCity && !specific
	}},
	{"the mention describes an institution, and does not name it", func(c *candidate, f *fit, _ *rest) bool {
		// "Hochschule in Bremen" and "University, Finland" are a kind and a place.
		end := c.segments[f.last]
		inPlace := c.germanic() && c.tokens[f.to-1].after == "in" && !f.shared.has(topic)
		return !f.shared.has(uncommon) && (inPlace || f.last > f.first && end.country == end.from)
	}},
	{"the mention names another institution too", func(_ *candidate, _ *fit, r *rest) bool { return r.institution }},
	{"the mention may name an institution that is attached to it", func(c *candidate, f *fit, _ *rest) bool {
		// "Institut für X an der Universität Y" is no department, and "Y University College" may be none.
		department := func(w word) bool { return w.class&(unit|kind) == unit }
		at := f.from > 0 && c.tokens[f.from].at && !slices.ContainsFunc(c.words[:f.from], department)
		return at || len(c.segments) == 1 && len(c.countries) == 0 && c.unexplained(f.behind).has(kind)
	}},
	{"only a part fits, and nothing shows its city", func(c *candidate, f *fit, r *rest) bool {
		few := !f.shared.has(kind) && !f.initials && f.len() < 3
		return len(r.words) > 0 && (!f.complete() && !c.housed(f) || few && !c.inCity)
	}},
	{"the mention may name a namesake in another city", func(c *candidate, f *fit, r *rest) bool {
		return r.otherCity && !c.housed(f) && (!f.shared.has(proper) || c.hasBranches())
	}},
	{"the mention may name another campus", func(c *candidate, f *fit, r *rest) bool {
		system := strings.HasSuffix(c.entry.Name, " System") && f.len() < len(c.tokens) && !c.words.names("systems")
		followed := len(r.next) > 0 && !r.next.has(unit) || f.behind.len() > 0
		noAddress := !r.words.has(unit|label) && len(c.countries) == 0
		return system || !c.housed(f) && (r.site && noAddress || followed && c.hasBranches())
	}},
	{"the same words in another order are often another name", func(c *candidate, f *fit, _ *rest) bool {
		// "Miami University" is not the "University of Miami", though a translation may turn a name round.
		english := strings.Contains(c.text, "University") && strings.Contains(c.entry.Name, "University")
		distinct := f.shared.count(proper) > 1 || f.shared.has(place) && f.shared.has(topic)
		return !f.ordered && english && !distinct && !c.inCity && !c.germanic()
	}},
}

// generic reports whether only common words match.
func (f *fit) generic() bool { return !f.shared.has(uncommon|place) && !f.initials }

// rest is what the segments outside a fit say.
type rest struct {
	words, next            bag  // that the entry does not explain: of them all, and of the one behind the fit
	site                   bool // the one behind the fit is a place, or a word such as "Nord"
	institution, otherCity bool
}

func (c *candidate) restOf(f *fit) *rest {
	r := new(rest)
	for k, seg := range c.segments {
		if k >= f.first && k <= f.last {
			continue
		}
		left := c.unexplained(seg.span)
		if r.words = append(r.words, left...); k == f.last+1 && (len(left) != 1 || len(left[0].text) > 2) { // not "NY"
			r.next, r.site = left, left.has(place) || seg.len() == 1 && left.has(modifier)
		}
		r.otherCity = r.otherCity || k > f.last && !c.local[seg.from] && c.isCity(seg)
		academy := c.words[seg.from:seg.to].has(academic)
		r.institution = r.institution ||
			academy && (left.has(uncommon|place) || left.has(academic) && !f.academic()) ||
			left.names("hospital", "foundation", "academy", "society", "museum", "council", "association") ||
			left.names("campus") && !c.housed(f)
	}
	return r
}

// question holds a scored fit against the vetoes, the rest of the mention and the doubts.
func (c *candidate) question(s *scored, f *fit) {
	if s.Score <= sure {
		outside := 0.0
		for i, w := range c.words {
			if (i < c.segments[f.first].from || i >= c.segments[f.last].to) && !c.explained(i) {
				outside += w.weight
			}
		}
		s.Score *= 1 - 0.25*outside/(outside+f.matched+1)
	}
	if reason := c.conflict(f); reason != "" {
		s.veto(vetoed, reason)
	}
	if s.Score <= sure {
		return
	}
	r := c.restOf(f)
	for _, d := range doubts {
		if d.holds(c, f, r) {
			if s.doubt(doubted, d.reason); f.generic() && !c.inCity {
				s.Score = faint
			}
			return
		}
	}
}

// isCity reports whether a segment is the city of some entry, perhaps with a postcode.
func (c *candidate) isCity(seg segment) (found bool) {
	for _, t := range c.tokens[seg.from:seg.country] {
		if hasDigit(t.raw) {
			continue
		}
		if found = t.id >= 0 && c.x.vocab.words[t.id].cities > 0 && !regions[t.raw]; !found {
			break
		}
	}
	return found
}

// housed reports whether the mention gives the entry's city as more than a word of its name.
func (c *candidate) housed(f *fit) bool {
	inCity := func(t token) bool { return t.id == c.entry.city[0] }
	return c.inCity && (!f.shared.has(place) ||
		slices.ContainsFunc(c.tokens[:f.from], inCity) || slices.ContainsFunc(c.tokens[f.to:], inCity))
}

// hasBranches reports whether a name of the entry starts that of an entry in another city.
func (c *candidate) hasBranches() bool {
	words := c.x.vocab.words
	for _, id := range c.entry.names {
		terms := c.x.names[id].terms
		if len(terms) < 2 {
			continue
		}
		rarest := slices.MinFunc(terms, func(a, b term) int { return len(words[a.id].names) - len(words[b.id].names) })
		ids := words[rarest.id].names
		for _, id := range ids[:min(len(ids), maxVisits)] {
			o := &c.x.names[id]
			if o.entry.City != c.entry.City && len(o.terms) > len(terms) && o.terms[len(terms)].class&known == 0 &&
				slices.EqualFunc(o.terms[:len(terms)], terms, func(a, b term) bool { return a.id == b.id }) {
				return true
			}
		}
	}
	return false
}

// compare applies what only the other candidates can tell.
func (m *mention) compare(hits []scored) {
	for i := range hits {
		for j := range hits {
			h, o := &hits[i], &hits[j]
			if i == j || h.Score <= sure || h.exact {
				continue
			}
			child := slices.Contains(o.entry.Parents, h.entry.ID)
			beyond := o.complete.len() > 0 && o.complete != h.span &&
				(o.complete.apart(h.span) || o.complete.covers(h.span))
			switch {
			case beyond && child && o.complete.apart(h.span) && o.complete.len()+h.len() == len(m.tokens):
				h.doubt(outdone, "the mention names a part of it that is an entity too")
				o.Score, o.Reason, o.span = explained, "its name, with that of its parent", span{0, len(m.tokens)}
			case beyond && (child || !o.generic):
				h.doubt(doubted, "the mention names another entity too")
			case o.contains && o.covers(h.span) && o.entry.City == h.entry.City && o.entry.City != "" &&
				o.entry.country != h.entry.country && o.entry.country != "" && h.entry.country != "":
				h.doubt(doubted, "the mention fits a town of that name in another country too")
			}
		}
	}
}
