// Package match finds the entities that a name may stand for, and scores them.
// An [Index] holds the entities of one type in memory.
//
// A score above 0.9 means that a rule explains every difference between the
// mention and one entity. Lower scores measure likeness.
package match

import (
	"hash/maphash"
	"math"
	"slices"
	"sync"
)

// The scores of matches. Only their order matters.
const (
	sameWords = 0.98 // in the same order
	reordered = 0.95 // the same words in another order, an acronym, or one of several that context settles
	explained = 0.92 // a rule explains each difference
	sure      = 0.9  // scores above it are links at the default thresholds
	unsure    = 0.85 // context may settle it
	doubted   = 0.84 // it would be a link, but for a doubt
	outdone   = 0.8  // another entity fits better
	vetoed    = 0.7  // a difference forbids the link
	faint     = 0.6  // it is barely worth a review
	floor     = 0.1  // lower scores are no candidates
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

type entry struct {
	Entry
	country  string
	city     []int32
	names    []int32
	rejected []string // by Spelling
	forms    []string // the legal forms in its names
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
	id    int32 // in the vocabulary
	class class
	word  uint8 // the number of the written word that it comes from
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
		tokens := x.tokens(text)
		if tokens = tokens[:min(len(tokens), maxTerms)]; isPlaceholder(text) {
			tokens = nil // It is found only as a whole, so that a person can confirm it.
		}
		if form := legalForm(tokens); form != "" {
			e.forms = append(e.forms, form)
		}
		n := name{entry: e, text: text, acronym: len(tokens) == 1 && isAcronym(text)}
		if x.rules == nil {
			n.initials = initials(tokens)
		}
		n.terms = make([]term, len(tokens))
		for i, t := range tokens {
			n.terms[i] = term{x.vocab.intern(t.text), t.class, uint8(min(t.word, math.MaxUint8))}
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
