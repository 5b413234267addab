package match

import (
	"hash/maphash"
	"slices"
)

// mention is a text that names an organisation, perhaps among its departments and address.
type mention struct {
	x         *Index
	text, key string
	sameKey   []int32 // the names that may have that key
	tokens    []token
	words     bag // by token
	segments  []segment
	countries []string
	rarest    float64
}

// span is the tokens from one up to another.
type span struct{ from, to int }

func (s span) len() int               { return s.to - s.from }
func (s span) covers(other span) bool { return s.from <= other.from && s.to >= other.to }
func (s span) apart(other span) bool  { return s.to <= other.from || s.from >= other.to }

// segment is the tokens between two commas, dashes or brackets.
type segment struct {
	span
	country int // where the name of a country starts at its end, or else to
}

// word is a word of a name or a mention, as the rules see it.
type word struct {
	text   string
	class  class
	weight float64 // how much it tells names apart
}

type bag []word

// count returns the number of words that have any of the classes.
func (b bag) count(classes class) (n int) {
	for _, w := range b {
		if w.class&classes != 0 {
			n++
		}
	}
	return n
}

func (b bag) has(classes class) bool  { return b.count(classes) > 0 }
func (b bag) only(classes class) bool { return b.count(classes) == len(b) }

func (b bag) names(concepts ...string) bool {
	return slices.ContainsFunc(b, func(w word) bool { return slices.Contains(concepts, w.text) })
}

func (b bag) weight() (sum float64) {
	for _, w := range b {
		sum += w.weight
	}
	return sum
}

func (x *Index) searchOrganizations(text string, s *scratch) []scored {
	m := &mention{x: x, text: text, key: Key(text), tokens: tokenize(text), rarest: float64(x.rarest())}
	m.tokens = m.tokens[:min(len(m.tokens), maxTokens)]
	entries := x.retrieve(m.tokens, []string{m.key}, s)
	m.sameKey = x.exact[maphash.String(x.seed, m.key)]
	for i, t := range m.tokens {
		m.words = append(m.words, m.describe(t.id, t.text, t.class))
		if i == 0 || t.segment != m.tokens[i-1].segment {
			m.segments = append(m.segments, segment{span: span{from: i}})
		}
		m.segments[len(m.segments)-1].to = i + 1
	}
	for i := range m.segments {
		m.findCountry(&m.segments[i])
	}
	hits := make([]scored, len(entries))
	c := &candidate{mention: m}
	for i, e := range entries {
		hits[i] = c.score(e)
	}
	m.compare(hits)
	return hits
}

func (m *mention) findCountry(s *segment) {
	s.country = s.to
	for from := max(s.from, s.to-4, 1); from < s.to; from++ {
		// Within a segment, only the end of the text can be its country.
		if from > s.from && (s.to < len(m.tokens) || m.tokens[from].after != "" || m.tokens[from-1].text == "new") {
			continue
		}
		var plain, full string
		for _, t := range m.tokens[from:s.to] {
			if plain += t.raw; t.after != "" && full != "" {
				full += "of"
			}
			full += t.raw
		}
		for _, key := range []string{plain, full} {
			if code := countries()[key]; code != "" {
				s.country, m.countries = from, append(m.countries, code)
				return
			}
		}
	}
}

// properWeight is the weight of a word that about one name in 500 has.
const properWeight = 6.3

// describe adds what the registry tells of a word to what the lexicon does.
func (m *mention) describe(id int32, text string, c class) word {
	weight, cities := m.rarest, int32(0)
	if id >= 0 {
		weight, cities = weight-float64(m.x.vocab.logs[id]), m.x.vocab.words[id].cities
	}
	switch {
	case c&filler != 0:
		return word{text, c, 0.5}
	case c&kind != 0:
		return word{text, c, min(weight, 4)}
	case c&known != 0:
		return word{text, c | topic, min(weight, 4)}
	case c&label != 0:
		return word{text, c | uncommon, min(weight, 4)}
	case c&place != 0 || cities > 0:
		return word{text, c | place, weight}
	case weight > properWeight:
		return word{text, c | uncommon | proper, weight}
	}
	return word{text, c | uncommon, weight}
}
