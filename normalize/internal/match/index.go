// Package match finds the entities that a name may stand for, and scores them.
// An [Index] holds the entities of one type in memory.
//
// A score above 0.9 means that a rule explains every difference between the
// mention and one entity. Lower scores measure likeness.
package match

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"strings"
	"sync"
)

const (
	sure   = 0.9  // scores above it are links at the default thresholds
	unsure = 0.85 // the most that a match with an open doubt scores
	floor  = 0.1  // lower scores are no candidates
)

// Entry is what matching needs of an entity.
type Entry struct {
	ID, Name                      string
	Variants, Confirmed, Rejected []string
	City, Country                 string
	Domains, Parents              []string
}

// Query is a mention with its context.
type Query struct{ Text, City, Country, Domain string }

// Hit is a candidate for a mention.
type Hit struct {
	// Entry must not be changed.
	Entry  *Entry
	Score  float64
	Reason string
	// Hold forbids a link without a person, whatever the threshold or a model says.
	Hold bool
	// Confirmed is true if a person has confirmed this spelling for the entity.
	Confirmed bool
}

// Rules compare the names of one type.
type Rules struct {
	// Key is equal for names that are the same.
	Key func(name string) string
	// Words gives the words by which a name is looked up.
	Words func(name string) []string
	// Compare scores two names whose keys differ.
	Compare func(mention, name string) Hit
	// Located says that a mention may end in its country.
	Located bool
}

type entry struct {
	Entry
	country  string
	city     []int32
	names    []int32
	rejected []string // by Spelling
}

// name is one spelling of an entry. A removed name has no entry.
type name struct {
	entry    *entry
	text     string
	terms    []term
	initials string
	acronym  bool
}

func (n *name) endsInCity() bool {
	return len(n.terms) > 1 && slices.Contains(n.entry.city, n.terms[len(n.terms)-1].id)
}

// term is a word of a name.
type term struct {
	id       int32 // in the vocabulary
	word     uint8 // the number of the written word that it comes from
	optional bool  // a mention may leave it out
}

// Index holds the entities of one type. Searches may run concurrently, but not
// together with a change.
type Index struct {
	rules   *Rules // nil for organisations
	entries map[string]*entry
	names   []name
	briefs  []brief // of each name
	free    []int32
	vocab   vocabulary
	seed    maphash.Seed
	exact   map[uint64][]int32 // names by the hash of their key, and of their set of terms
	scratch sync.Pool
}

// NewIndex returns an empty index that follows rules, or for nil those for organisations.
func NewIndex(rules *Rules) *Index {
	x := &Index{rules: rules, entries: map[string]*entry{}, seed: maphash.MakeSeed(), exact: map[uint64][]int32{}}
	x.vocab.ids, x.vocab.grams = map[string]int32{}, map[uint32][]int32{}
	x.scratch.New = func() any { return new(scratch) }
	return x
}

func (x *Index) key(text string) string {
	if x.rules != nil {
		return x.rules.Key(text)
	}
	return Key(text)
}

func (x *Index) tokens(text string) []token {
	if x.rules == nil {
		return tokenize(text)
	}
	var tokens []token
	for _, w := range x.rules.Words(text) {
		tokens = append(tokens, token{text: w, raw: w})
	}
	return tokens
}

// Put adds an entry, or replaces the one with its id.
func (x *Index) Put(in Entry) {
	x.Remove(in.ID)
	e := &entry{Entry: in, country: countryCode(in.Country)}
	x.entries[e.ID] = e
	for _, text := range e.Rejected {
		e.rejected = append(e.rejected, Spelling(text))
	}
	if x.rules == nil {
		for _, t := range tokenize(e.City) {
			e.city = append(e.city, x.vocab.intern(t.text))
		}
	}
	x.countCity(e, 1)
	for _, text := range append([]string{e.Name}, e.Variants...) {
		n := name{entry: e, text: text, acronym: isAcronym(text)}
		tokens := x.tokens(text)
		tokens = tokens[:min(len(tokens), maxTerms)]
		if x.rules == nil {
			n.initials = initials(tokens)
		}
		n.terms = make([]term, len(tokens))
		for i, t := range tokens {
			n.terms[i] = term{x.vocab.intern(t.text), uint8(min(t.word, math.MaxUint8)), t.bracketed && i > 0}
		}
		id := int32(len(x.names))
		if last := len(x.free) - 1; last >= 0 {
			id, x.free = x.free[last], x.free[:last]
			x.names[id], x.briefs[id] = n, briefOf(&n)
		} else {
			x.names, x.briefs = append(x.names, n), append(x.briefs, briefOf(&n))
		}
		e.names = append(e.names, id)
		x.post(&n, 1, func(list []int32) []int32 {
			if len(list) > 0 && list[len(list)-1] == id {
				return list
			}
			return append(list, id)
		})
	}
}

// Remove drops an entry, if the index has it.
func (x *Index) Remove(id string) {
	e := x.entries[id]
	if e == nil {
		return
	}
	delete(x.entries, id)
	x.countCity(e, -1)
	for _, id := range e.names {
		x.post(&x.names[id], -1, func(list []int32) []int32 {
			return slices.DeleteFunc(list, func(other int32) bool { return other == id })
		})
		x.names[id] = name{}
		x.free = append(x.free, id)
	}
}

func (x *Index) countCity(e *entry, by int32) {
	for _, id := range e.city {
		x.vocab.words[id].cities += by
	}
}

// post applies change to every list through which a name is found.
func (x *Index) post(n *name, by int32, change func([]int32) []int32) {
	ids := make([]int32, 0, len(n.terms)+len(n.entry.city)+2)
	for _, t := range n.terms {
		x.vocab.count(t.id, by)
		ids = append(ids, t.id)
	}
	hashes := []uint64{maphash.String(x.seed, x.key(n.text)), bagHash(ids)}
	if x.rules != nil {
		hashes = append(hashes, maphash.String(x.seed, Spelling(n.text))) // finds confirmed spellings
	}
	for _, hash := range hashes {
		if x.exact[hash] = change(x.exact[hash]); len(x.exact[hash]) == 0 {
			delete(x.exact, hash)
		}
	}
	ids = append(ids, n.entry.city...)
	if len(n.initials) >= 2 && len(n.initials) <= 6 {
		ids = append(ids, x.vocab.intern(initialsMark+n.initials))
		if n.endsInCity() {
			ids = append(ids, x.vocab.intern(initialsMark+n.initials[:len(n.initials)-1]))
		}
	}
	for _, id := range ids {
		x.vocab.words[id].names = change(x.vocab.words[id].names)
	}
}

// bagHash is equal for the same words in any order.
func bagHash(ids []int32) uint64 {
	var sum uint64
	for _, id := range ids {
		h := uint64(id+2) * 0x9e3779b97f4a7c15
		sum += (h ^ h>>29) * 0xbf58476d1ce4e5b9
	}
	return sum
}

// scored is a hit while it is being weighed against the others.
type scored struct {
	Hit
	entry    *entry
	exact    bool
	short    bool    // only an acronym matches
	partial  bool    // the mention leaves out part of the name, or adds to it
	contains bool    // the name has every word of the matched part of the mention
	complete span    // the widest part of the mention that has every word of a name
	generic  bool    // that name is made of common words
	from, to int     // the tokens of the mention that match
	rank     float64 // orders hits that the score does not
}

type span struct{ from, to int }

func (s *scored) doubt(limit float64, reason string) {
	if s.Score > limit {
		s.Score, s.Reason = limit, reason
	}
}

// Search returns the best candidates, at most limit, the best first.
func (x *Index) Search(q Query, limit int) []Hit {
	spelling := Spelling(q.Text)
	if spelling == "" {
		return nil
	}
	hits := x.search(q, spelling)
	if x.rules == nil && isAcronym(strings.TrimSpace(q.Text)) && !linked(hits) {
		hits = x.searchInCity(q, spelling, hits)
	}
	out := make([]Hit, min(limit, len(hits)))
	for i := range out {
		out[i] = hits[i].Hit
		out[i].Score = math.Round(out[i].Score*1000) / 1000
	}
	return out
}

func linked(hits []scored) bool { return len(hits) > 0 && hits[0].Score > sure && !hits[0].Hold }

// searchInCity reads an acronym together with the city of its context, as if
// the mention named both. If that links nothing, hits stand.
func (x *Index) searchInCity(q Query, spelling string, hits []scored) []scored {
	context, city := newHints(q), q.City
	supported := func(h scored) bool {
		support, _ := context.support(h.entry)
		return support >= 2
	}
	if at := slices.IndexFunc(hits, supported); at >= 0 {
		city = hits[at].entry.City
	}
	if city == "" {
		return hits
	}
	q.Text += " " + city
	if local := x.search(q, spelling); linked(local) && supported(local[0]) {
		local[0].Score, local[0].Reason = min(local[0].Score, 0.95), "an acronym, settled by the city of its context"
		return local
	}
	return hits
}

func (x *Index) search(q Query, spelling string) []scored {
	s := x.scratch.Get().(*scratch)
	defer x.scratch.Put(s)
	var hits []scored
	if x.rules == nil {
		hits = x.searchOrganizations(q.Text, s)
	} else {
		hits = x.searchByRules(&q, s)
	}
	for i := range hits {
		h := &hits[i]
		h.Entry = &h.entry.Entry
		if slices.ContainsFunc(h.entry.Confirmed, func(text string) bool { return Spelling(text) == spelling }) {
			h.Hit, h.exact = Hit{Entry: h.Entry, Score: 1, Reason: "a confirmed spelling", Confirmed: true}, true
		}
	}
	hits = slices.DeleteFunc(hits, func(h scored) bool { return h.Score < floor || slices.Contains(h.entry.rejected, spelling) })
	sortHits(hits)
	x.decide(hits, newHints(q))
	return hits
}

func sortHits(hits []scored) {
	slices.SortFunc(hits, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.rank, a.rank), cmp.Compare(a.entry.ID, b.entry.ID))
	})
}

// searchByRules scores the candidates of any type but organisations.
func (x *Index) searchByRules(q *Query, s *scratch) []scored {
	whole := x.key(q.Text)
	text, key := q.Text, whole
	if x.rules.Located {
		if rest, country := cutCountry(text); country != "" {
			text, key, q.Country = rest, x.key(rest), country
		}
	}
	var hits []scored
	for _, e := range x.retrieve(x.tokens(text), []string{whole, key, Spelling(q.Text)}, s) {
		best := scored{entry: e}
		for _, id := range e.names {
			n := &x.names[id]
			if k := x.key(n.text); k != "" && (k == key || k == whole) {
				best.Hit, best.exact = Hit{Score: 1, Reason: "the same name"}, true
				break
			}
			if h := x.rules.Compare(text, n.text); h.Score > best.Score {
				best.Hit = h
			}
		}
		if x.rules.Located && q.Country != "" && e.country != "" && !sameCountry(countryCode(q.Country), e.country) {
			best.doubt(0.5, "the place is in another country")
			best.Hold, best.exact = true, false
		}
		hits = append(hits, best)
	}
	return hits
}
