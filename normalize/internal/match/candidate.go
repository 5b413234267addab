package match

import (
	"slices"
	"strings"
)

// maxRun is the most segments that a name spans.
const maxRun = 3

// candidate is an entry while it is compared with a mention.
type candidate struct {
	*mention
	entry *entry
	// By token: whether it is of the entry's city or country, one of its
	// acronyms, or in any of its names.
	local, acronym, named []bool
	inCity                bool
	sims                  []float32 // by token and term of the current name
	used                  []float32 // by token: how well the current name covers it
	fit                   fit       // of the current name
}

func cleared[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

// score returns the best match of any name of e with any run of segments.
func (c *candidate) score(e *entry) scored {
	c.mark(e)
	best := scored{entry: e, Hit: Hit{Reason: "a few words are shared"}}
	contains, complete, generic := false, span{}, false
	consider := func(s scored) {
		if contains = contains || s.contains; s.complete.len() >= complete.len() {
			complete, generic = s.complete, s.generic
		}
		if s.Score > best.Score || s.Score == best.Score && s.len() > best.len() {
			best = s
		}
	}
	consider(c.byAcronym())
	for _, id := range e.names {
		n := &c.x.names[id]
		if slices.Contains(c.sameKey, id) && Key(n.text) == c.key && sameDigits(n.text, c.text) {
			return c.exactly(n)
		}
		if n.acronym && n.text != e.Name && (len(c.tokens) != 1 || c.acronym[0]) || !c.align(n) {
			continue
		}
		for first := range c.segments {
			for last := first; last < min(first+maxRun, len(c.segments)); last++ {
				consider(c.judge(n, first, last))
			}
		}
	}
	if best.Score <= sure && !best.Hold {
		best.Score = max(best.Score, 0.7*best.Score+0.25*c.accounted())
	}
	best.contains, best.complete, best.generic = contains, complete, generic
	if c.abroad() {
		best.veto(0.5, "the mention names another country")
	}
	return best
}

// mark notes which tokens the entry accounts for, whatever name is compared.
func (c *candidate) mark(e *entry) {
	n := len(c.tokens)
	c.entry = e
	c.local, c.acronym, c.named = cleared(c.local, n), cleared(c.acronym, n), cleared(c.named, n)
	found := 0
	for k, id := range e.city {
		for i := range c.tokens {
			if c.tokens[i].id == id {
				if c.local[i] = true; found == k {
					found++
				}
			}
		}
	}
	// "Frankfurt" stands for "Frankfurt am Main", but "New" not for "New York".
	if c.inCity = found > 0 && (found == len(e.city) || c.x.vocab.words[e.city[0]].class&known == 0); !c.inCity {
		clear(c.local)
	}
	for _, s := range c.segments {
		for i := s.country; i < s.to; i++ {
			c.local[i] = c.local[i] || !c.abroad()
		}
	}
	for _, id := range e.names {
		name := &c.x.names[id]
		for _, term := range name.terms {
			for i := range c.tokens {
				if t := &c.tokens[i]; t.id == term.id {
					c.named[i] = true
					c.acronym[i] = c.acronym[i] || name.acronym && t.class&known == 0
				}
			}
		}
	}
}

// explained reports whether the entry accounts for a token, or nothing needs to.
func (c *candidate) explained(i int) bool {
	return c.local[i] || c.named[i] || c.tokens[i].class&filler != 0
}

// unexplained returns the other words of a span.
func (c *candidate) unexplained(s span) (left bag) {
	for i := s.from; i < s.to; i++ {
		if !c.explained(i) {
			left = append(left, c.words[i])
		}
	}
	return left
}

// abroad reports whether the mention names countries, but not the entry's.
func (c *candidate) abroad() bool {
	return len(c.countries) > 0 && c.entry.country != "" &&
		!slices.ContainsFunc(c.countries, func(code string) bool { return sameCountry(code, c.entry.country) })
}

// accounted returns how much of the mention the entry's names and city have
// between them, with proper names and places counting most.
func (c *candidate) accounted() float64 {
	found, total := 0.0, 3.0
	for i, w := range c.words {
		if c.tokens[i].id < 0 {
			w.weight /= 3
		}
		if total += w.weight * w.weight; c.explained(i) {
			found += w.weight * w.weight
		}
	}
	return found / total
}

func (c *candidate) exactly(n *name) scored {
	s := scored{Hit: Hit{Score: 1, Reason: "the same name"}, entry: c.entry, exact: true, span: span{0, len(c.tokens)}}
	if n.acronym && n.text != c.entry.Name {
		s.Score, s.Reason, s.short = reordered, "its acronym", true
		if len([]rune(c.key)) < 3 || conceptOf(c.key) != "" || c.sharedAcronym() {
			s.Score, s.Reason, s.Hold = unsure, "an acronym that others use too needs context", true
		}
	}
	return s
}

// sharedAcronym reports whether another entry goes by the mention's one word
// and its own city, or by the common words that it stands for.
func (c *candidate) sharedAcronym() bool {
	uncommon := func(t term) bool { return t.class&known == 0 }
	for _, word := range []string{stem(c.key), initialsMark + c.key} {
		id := c.x.vocab.find(word)
		if id < 0 {
			continue
		}
		for _, at := range c.x.vocab.words[id].names {
			n := &c.x.names[at]
			if n.entry == c.entry || !n.endsInCity() || slices.Contains(n.entry.Parents, c.entry.ID) {
				continue
			}
			common := !slices.ContainsFunc(n.terms[:len(n.terms)-1], uncommon)
			spelled := len(n.initials) == len(c.key)+1 && strings.HasPrefix(n.initials, c.key)
			if len(n.terms) == 2 && n.terms[0].id == id || common && spelled && n.entry.country == c.entry.country {
				return true
			}
		}
	}
	return false
}

// byAcronym scores a segment that has one of the entry's acronyms and otherwise
// only its place or words of its names.
func (c *candidate) byAcronym() scored {
	at := slices.Index(c.acronym, true)
	if at < 0 {
		return scored{}
	}
	k := slices.IndexFunc(c.segments, func(s segment) bool { return at < s.to })
	seg, letters := c.segments[k].span, len(c.tokens[at].capitals)
	s := scored{Hit: Hit{Score: 0.45, Reason: "only an acronym fits"}, entry: c.entry, span: seg, short: true}
	if len(c.unexplained(seg)) > 0 {
		return s
	}
	backed := c.inCity && (letters > 0 || len(c.tokens) <= 3) && !c.local[at]
	for i := seg.from; i < seg.to; i++ {
		telling := c.words[i].class&(uncommon|place|legal) != 0 || letters >= 4
		backed = backed || telling && !c.acronym[i] && !c.local[i]
	}
	if s.Score = 0.65; backed {
		s.Score, s.Reason, s.complete = reordered, "its acronym, with its city or a word of its name", seg
		f := &fit{span: seg, first: k, last: k, ordered: true, initials: true, shared: c.words[seg.from:seg.to]}
		c.question(&s, f)
	}
	return s
}
