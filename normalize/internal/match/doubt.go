package match

import (
	"slices"
	"strings"
)

// weighRest looks at the segments around a match for reasons to doubt it.
func (c *candidate) weighRest(s *scored, first, last int, f fit) {
	var units, unknown, elsewhere, institution, address, otherCity bool
	rest := 0.0
	for k, seg := range c.segments {
		if k >= first && k <= last {
			continue
		}
		var left class
		proper, places := false, false
		for i := seg.from; i < seg.to; i++ {
			if t := &c.tokens[i]; !c.local[i] && !c.acronym[i] && !c.named[i] && t.class&filler == 0 {
				left |= t.class
				rest += c.weights[i]
				places = places || c.isPlace(t)
				proper = proper || t.class&known == 0 && (t.capitals == "" || len(c.tokens) < 4)
			}
		}
		otherCity = otherCity || k > last && !c.local[seg.from] && c.isCity(seg)
		switch {
		case (seg.country < seg.to || seg.digits) && left&kind == 0:
			address = true
			elsewhere = elsewhere || places && k == last+1
		case seg.class&academic != 0 && (proper || f.unit && left&academic != 0):
			institution = true
		case c.unexplained(seg, "hospital", "foundation", "academy", "society", "museum", "council", "association"), c.unexplained(seg, "campus") && !c.inCity:
			institution = true
		case left&unit != 0:
			units = true
		case left&kind != 0 && left&academic == 0 && len(c.segments) == 2:
			institution = true
		case places:
			elsewhere = elsewhere || k == last+1
		case proper:
			unknown = unknown || k == last+1 || len(c.segments) == 2
		}
	}
	housed := c.inCity && (f.places == 0 || c.cityRepeated(s)) // The city is more than a word of the name.
	generic := f.proper+f.places+f.others == 0 && !f.initials
	switch {
	case s.Score <= sure:
		s.Score *= 1 - 0.25*rest/(rest+s.rank+1)
	case generic && !c.inCity && (f.common < 2 || (rest > 0 || f.trimmed) && (f.unit || len(c.countries) == 0)):
		s.doubt(0.6, "many institutions have such a name, and nothing shows its city")
	case generic && f.unit && institution:
		s.doubt(0.7, "a part of another institution may have this name")
	case institution, units && f.unit && c.isUmbrella(s):
		s.doubt(0.84, "the mention names another institution too")
	case f.kinds == 0 && rest > 0 && !f.initials && (f.proper+f.others == 0 || !c.inCity && s.to-s.from < 3):
		s.doubt(0.6, "only a word or two of the mention fit")
	case s.partial && !c.inCity && (units || elsewhere || unknown):
		s.doubt(0.8, "part of the name fits, and nothing shows its city")
	case otherCity && !housed, !c.inCity && f.places == 0 && (elsewhere || unknown) && len(c.countries) == 0 && units:
		s.doubt(0.8, "the mention may name a namesake in another city")
	case c.inCity && c.followedByCity(s) && c.hasBranches() && c.isSystem():
		s.doubt(0.8, "the mention may name a campus of this system")
	case (elsewhere || unknown && !c.inCity) && !housed && !units && !address && f.proper < 2,
		(elsewhere || unknown || f.trimmed || rest > 0 && !units && !address) && !housed && c.hasBranches():
		s.doubt(0.8, "the mention may name another campus")
	}
}

// isCity reports whether a segment is the city of some entry, perhaps with a postcode.
func (c *candidate) isCity(seg segment) bool {
	found := false
	for _, t := range c.tokens[seg.from:seg.country] {
		if hasDigit(t.raw) {
			continue
		}
		if found = t.id >= 0 && c.x.vocab.words[t.id].cities > 0 && !isRegion(t.raw); !found {
			break
		}
	}
	return found
}

// isUmbrella reports whether the match is of a kind whose institutes count by themselves.
func (c *candidate) isUmbrella(s *scored) bool {
	return slices.ContainsFunc(c.tokens[s.from:s.to], func(t token) bool {
		return slices.Contains([]string{"academy", "society", "association", "council", "ministry"}, t.text)
	}) && c.unexplained(segment{to: s.from}, "institute", "center", "laboratory")
}

func (c *candidate) followedByCity(s *scored) bool { return s.to < len(c.tokens) && c.local[s.to] }

func (c *candidate) isSystem() bool { return strings.HasSuffix(c.entry.Name, "System") }

// unexplained reports whether a segment has one of the concepts, and the entry's names do not.
func (c *candidate) unexplained(seg segment, concepts ...string) bool {
	for i := seg.from; i < seg.to; i++ {
		if !c.named[i] && slices.Contains(concepts, c.tokens[i].text) {
			return true
		}
	}
	return false
}

// cityRepeated reports whether the entry's city stands outside the matched name.
func (c *candidate) cityRepeated(s *scored) bool {
	for i := range c.tokens {
		if (i < s.from || i >= s.to) && c.tokens[i].id == c.entry.city[0] {
			return true
		}
	}
	return false
}

// hasBranches reports whether the entry's name starts the names of other entries.
func (c *candidate) hasBranches() bool {
	return slices.ContainsFunc(c.entry.names, func(id int32) bool { return c.startsOthers(&c.x.names[id]) })
}

func (c *candidate) startsOthers(n *name) bool {
	if len(n.terms) < 2 {
		return false
	}
	rarest := slices.MinFunc(n.terms, func(a, b term) int { return len(c.x.vocab.words[a.id].names) - len(c.x.vocab.words[b.id].names) })
	ids := c.x.vocab.words[rarest.id].names
	for _, id := range ids[:min(len(ids), maxVisits)] {
		o := &c.x.names[id]
		if o.entry != c.entry && len(o.terms) > len(n.terms) && o.entry.City != c.entry.City &&
			slices.EqualFunc(o.terms[:len(n.terms)], n.terms, func(a, b term) bool { return a.id == b.id }) &&
			c.x.vocab.words[o.terms[len(n.terms)].id].class&known == 0 {
			return true
		}
	}
	return false
}

// compare applies what only the other candidates can tell.
func (m *mention) compare(hits []scored) {
	for i := range hits {
		h := &hits[i]
		for j := range hits {
			o := &hits[j]
			if h.Score <= sure || h.exact || i == j {
				continue
			}
			child := slices.Contains(o.entry.Parents, h.entry.ID)
			beyond := o.complete.beyond(span{h.from, h.to})
			switch {
			case o.Score > sure && o.from <= h.from && o.to >= h.to && o.to-o.from > h.to-h.from && !o.partial && o.rank > h.rank:
				h.doubt(0.8, "a longer name fits")
			case beyond && child && m.consistsOf(o.complete, span{h.from, h.to}):
				h.doubt(0.8, "the mention names a part of it that is an entity too")
				o.Score, o.Reason = max(o.Score, 0.93), "its name, with that of its parent"
			case beyond && (child || !o.generic) && o.Score <= sure:
				h.doubt(0.84, "the mention names another entity too")
			}
		}
	}
}

// beyond reports whether s lies beside other, or around it.
func (s span) beyond(other span) bool {
	return s.to > s.from && s != other && (s.to <= other.from || s.from >= other.to || s.from <= other.from && s.to >= other.to)
}

// consistsOf reports whether two spans together are the whole mention.
func (m *mention) consistsOf(a, b span) bool {
	for i := range m.tokens {
		if (i < a.from || i >= a.to) && (i < b.from || i >= b.to) {
			return false
		}
	}
	return true
}
