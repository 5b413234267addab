package match

import (
	"hash/maphash"
	"slices"
	"strings"
)

// mention is a text that names an organisation, perhaps among its departments and address.
type mention struct {
	x         *Index
	key       string
	sameKey   []int32 // the names that may have that key
	tokens    []token
	weights   []float64
	kin       [][]int32 // by token: the kinds of institution that it may translate
	segments  []segment
	countries []string
	rarest    float32
	german    bool // it has a German word for a university
}

// segment is the tokens between two commas, dashes or brackets.
type segment struct {
	from, to int
	class    class // of all its tokens together
	country  int   // where the name of a country starts at its end, or else to
	digits   bool
}

func (x *Index) searchOrganizations(text string, s *scratch) []scored {
	m := &mention{x: x, key: Key(text), tokens: tokenize(text), rarest: x.rarest()}
	m.tokens = m.tokens[:min(len(m.tokens), maxTokens)]
	entries := x.retrieve(m.tokens, []string{m.key}, s)
	m.sameKey = x.exact[maphash.String(x.seed, m.key)]
	m.prepare()
	m.german = m.german || strings.Contains(text, "niversität")
	hits := make([]scored, len(entries))
	c := &candidate{mention: m}
	for i, e := range entries {
		hits[i] = c.score(e)
	}
	m.compare(hits)
	return hits
}

func (m *mention) prepare() {
	for i, t := range m.tokens {
		m.kin = append(m.kin, m.kinOf(&t))
		m.weights = append(m.weights, m.weight(t.id, t.class, t.text))
		m.german = m.german || strings.HasSuffix(t.raw, "hochschule") || t.raw == "fh" || t.raw == "uni"
		if i == 0 || t.segment != m.tokens[i-1].segment {
			m.segments = append(m.segments, segment{from: i})
		}
		s := &m.segments[len(m.segments)-1]
		s.to, s.class, s.digits = i+1, s.class|t.class, s.digits || hasDigit(t.raw)
	}
	for i := range m.segments {
		s := &m.segments[i]
		s.country = s.to
		for from := max(s.from, s.to-4); from < s.to; from++ {
			// Within a segment, only the end of the text can be its country.
			if t := m.tokens[from]; from > s.from && (s.to < len(m.tokens) || t.joined || m.tokens[from-1].text == "new") {
				continue
			}
			if code := m.countryAt(from, s.to); code != "" && from > 0 {
				s.country, m.countries = from, append(m.countries, code)
				break
			}
		}
	}
}

func (m *mention) countryAt(from, to int) string {
	var plain, full string
	for _, t := range m.tokens[from:to] {
		if plain += t.raw; t.joined && full != "" {
			full += "of"
		}
		full += t.raw
	}
	if code := countries()[plain]; code != "" {
		return code
	}
	return countries()[full]
}

// weight says how much a word tells names apart.
func (m *mention) weight(id int32, c class, text string) float64 {
	w := float64(m.rarest)
	if id >= 0 {
		w -= float64(m.x.vocab.logs[id])
	}
	switch {
	case c&filler != 0 || len(text) == 1:
		return 0.5
	case c&known != 0:
		return min(max(w, 2), 4)
	}
	return max(w, 3)
}

// proper reports whether a word is a name of its own: rare, and neither a place
// nor a common word.
func (m *mention) proper(id int32) bool {
	w := &m.x.vocab.words[id]
	return w.class == 0 && w.cities == 0 && len(w.text) >= 2 && m.rarest-m.x.vocab.logs[id] > 6.3 && !hasDigit(w.text)
}

func (m *mention) isPlace(t *token) bool {
	return t.class&place != 0 || t.class == 0 && t.id >= 0 && m.x.vocab.words[t.id].cities > 0
}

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
}

func cleared[T any](s []T, n int) []T {
	s = slices.Grow(s[:0], n)[:n]
	clear(s)
	return s
}

func (t *token) likeness(id int32) float32 {
	if t.id == id {
		return 1
	}
	for _, s := range t.similar {
		if s.id == id {
			return s.sim
		}
	}
	return 0
}

// mark notes which tokens the entry accounts for, whatever name is compared.
func (c *candidate) mark(e *entry) {
	n := len(c.tokens)
	c.entry, c.inCity = e, false
	c.local, c.acronym, c.named = cleared(c.local, n), cleared(c.acronym, n), cleared(c.named, n)
	found := 0
	for k, id := range e.city {
		hit := false
		for i := range c.tokens {
			if c.tokens[i].likeness(id) >= simSpelling {
				c.local[i], hit = true, true
			}
		}
		if hit && found == k {
			found++
		}
	}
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
				if t := &c.tokens[i]; t.likeness(term.id) >= simSpelling {
					c.named[i] = true
					c.acronym[i] = c.acronym[i] || name.acronym && len(name.terms) == 1 && t.id == term.id && t.class&known == 0
				}
			}
		}
	}
}

// abroad reports whether the mention names countries, but not the entry's.
func (c *candidate) abroad() bool {
	return len(c.countries) > 0 && c.entry.country != "" &&
		!slices.ContainsFunc(c.countries, func(code string) bool { return sameCountry(code, c.entry.country) })
}

// score returns the best match of any name of e with any run of segments.
func (c *candidate) score(e *entry) scored {
	c.mark(e)
	best := scored{entry: e, Hit: Hit{Reason: "a few words are shared"}}
	contains, complete, generic := false, span{}, false
	for _, id := range e.names {
		n := &c.x.names[id]
		if slices.Contains(c.sameKey, id) && Key(n.text) == c.key {
			return c.exactly(n)
		}
		if n.acronym && len(n.terms) == 1 && n.text != e.Name && (len(c.tokens) != 1 || c.acronym[0]) || !c.align(n) {
			continue
		}
		for first := range c.segments {
			for last := first; last < len(c.segments) && (last < first+3 || first == 0); last++ {
				if last >= first+3 && last < len(c.segments)-1 {
					continue
				}
				s, ok := c.judge(n, first, last)
				contains = contains || ok && s.contains
				if s.complete.to-s.complete.from > complete.to-complete.from {
					complete, generic = s.complete, s.generic
				}
				if ok && (s.Score > best.Score || s.Score == best.Score && s.to-s.from > best.to-best.from) {
					best = s
				}
			}
		}
	}
	if s, ok := c.byAcronym(); ok && s.Score > best.Score {
		if best = s; complete.to == 0 && s.Score > 0.8 {
			complete = span{s.from, s.to}
		}
	}
	if best.Score <= sure {
		best.Score = max(best.Score, 0.7*best.Score+0.25*c.accounted())
	}
	best.contains, best.complete, best.generic = contains, complete, generic
	if c.abroad() {
		best.doubt(0.55, "the mention names another country")
		best.Score, best.Hold, best.complete = best.Score*0.9, true, span{}
	}
	return best
}

// accounted returns how much of the mention the entry's names and city have
// between them, with proper names and places counting most.
func (c *candidate) accounted() float64 {
	found, total := 0.0, 3.0
	for i, w := range c.weights {
		if c.tokens[i].id < 0 {
			w /= 3
		}
		if total += w * w; c.named[i] || c.local[i] {
			found += w * w
		}
	}
	return found / total
}

func (c *candidate) exactly(n *name) scored {
	s := scored{Hit: Hit{Score: 1, Reason: "the same name"}, entry: c.entry, exact: true, to: len(c.tokens)}
	if n.acronym && n.text != c.entry.Name {
		s.Score, s.Reason, s.short = 0.95, "its acronym", true
		if len([]rune(c.key)) < 3 || conceptOf(c.key) != "" || c.sharedAcronym() {
			s.Score, s.Reason, s.Hold = unsure, "an acronym that others use too needs context", true
		}
	}
	return s
}

// sharedAcronym reports whether another entry goes by the mention's one word
// and its own city, or by the words that it stands for.
func (c *candidate) sharedAcronym() bool {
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
			common := !slices.ContainsFunc(n.terms[:len(n.terms)-1], func(t term) bool { return c.x.vocab.words[t.id].class&known == 0 })
			spelled := len(n.initials) == len(c.key)+1 && strings.HasPrefix(n.initials, c.key)
			if len(n.terms) == 2 && n.terms[0].id == id || common && spelled && n.entry.country == c.entry.country {
				return true
			}
		}
	}
	return false
}

// align fills sims for a name, and reports whether any word matches.
func (c *candidate) align(n *name) bool {
	c.sims = cleared(c.sims, len(c.tokens)*len(n.terms))
	found := false
	var spelled []string
	for i := range c.tokens {
		t := &c.tokens[i]
		row := c.sims[i*len(n.terms):][:len(n.terms)]
		matched := false
		for j, term := range n.terms {
			if row[j] = t.likeness(term.id); row[j] == 0 && slices.Contains(c.kin[i], term.id) {
				row[j] = simKin
			}
			matched = matched || row[j] >= simTypo
			found = found || row[j] > 0
		}
		if matched || len(t.capitals) < 2 || inOrder(t.capitals, n.initials) < min(2, len(t.capitals)-1) || len(n.terms) < 2 || len(c.tokens) > maxShortTokens {
			continue
		}
		if spelled == nil {
			for _, w := range scan(n.text) {
				spelled = append(spelled, fold(w.text))
			}
		}
		for start := range min(len(spelled), 4) {
			count := max(spells(t.capitals, spelled[start:]), spells(t.raw, spelled[start:]))
			if count < 2 || start > 0 && len(t.capitals) < 3 {
				continue
			}
			for j, term := range n.terms {
				if int(term.word) >= start && int(term.word) < start+count {
					row[j], found = simInitials, true
				}
			}
			break
		}
	}
	return found
}

const (
	simInitials = 0.92 // an acronym and one of the words that it is made of
	simKin      = 0.6  // kinds of institution that translations mix up
)

var kinship = [][2]string{
	{"hochschule", "university"}, {"college", "university"}, {"institute", "university"}, {"hochschule", "school"},
	{"college", "school"}, {"college", "hochschule"}, {"clinic", "hospital"}, {"center", "institute"},
}

func (m *mention) kinOf(t *token) (ids []int32) {
	for _, pair := range kinship {
		if at := slices.Index(pair[:], t.text); at >= 0 {
			ids = append(ids, m.x.vocab.find(pair[1-at]))
		}
	}
	return ids
}

// byAcronym scores a mention that has one of the entry's acronyms and otherwise
// only its place or words of its names.
func (c *candidate) byAcronym() (scored, bool) {
	at := slices.Index(c.acronym, true)
	if at < 0 {
		return scored{}, false
	}
	best := scored{entry: c.entry, from: at, to: at + 1, short: true}
	best.Hit = Hit{Score: 0.45, Reason: "only an acronym fits"}
	for k, s := range c.segments {
		if at < s.from || at >= s.to {
			continue
		}
		backed := c.inCity && (c.tokens[at].capitals != "" || len(c.tokens) <= 3) && !c.local[at]
		for i := s.from; i < s.to; i++ {
			if t := &c.tokens[i]; !c.acronym[i] && !c.local[i] && !c.named[i] && t.class&filler == 0 {
				return best, true
			} else if c.named[i] && !c.acronym[i] && (t.class&known == 0 || len(c.tokens[at].capitals) >= 4) || t.class&filler != 0 {
				backed = true
			}
		}
		best.from, best.to = s.from, s.to
		best.Hit = Hit{Score: 0.65, Reason: "only an acronym fits"}
		if backed {
			best.Hit = Hit{Score: 0.93, Reason: "its acronym, with its city or a word of its name"}
			c.weighRest(&best, k, k, fit{unit: true, proper: 1})
		}
	}
	return best, true
}

func quoted(words []string) string { return `"` + strings.Join(slices.Compact(words), " ") + `"` }
