package match

import (
	"cmp"
	"hash/maphash"
	"math"
	"slices"
	"sort"
	"strings"
)

const (
	maxTerms       = 64   // words of a name that count
	maxTokens      = 128  // words of a mention that count
	maxVisits      = 1500 // names that a search looks at, those of the rarest words first
	maxScored      = 32   // entries that are scored in full
	maxShortTokens = 8    // in a longer mention, initials are not looked for
	maxSimilar     = 6    // words of the vocabulary that stand in for one word
	maxGramWords   = 1500 // a letter triple in more words than this finds none
	initialsMark   = "\x00"
)

// vocabulary holds the words of all names.
type vocabulary struct {
	ids   map[string]int32
	words []vocable
	logs  []float32 // log(1 + uses) of each word, apart for speed
	grams map[uint32][]int32
}

type vocable struct {
	text   string
	class  class
	names  []int32 // the names to look at for this word
	uses   int32   // how often names have it
	cities int32   // how many entries have it in their city
}

func (v *vocabulary) intern(text string) int32 {
	id, ok := v.ids[text]
	if ok {
		return id
	}
	id, text = int32(len(v.words)), strings.Clone(text)
	v.ids[text] = id
	v.words = append(v.words, vocable{text: text, class: classOf(text)})
	v.logs = append(v.logs, 0)
	if len(text) >= 3 && !strings.HasPrefix(text, initialsMark) {
		for _, g := range trigrams(text) {
			v.grams[g] = append(v.grams[g], id)
		}
	}
	return id
}

func (v *vocabulary) count(id, by int32) {
	v.words[id].uses += by
	v.logs[id] = float32(math.Log1p(float64(v.words[id].uses)))
}

// find returns the id of a word that is in use, or -1.
func (v *vocabulary) find(text string) int32 {
	if id, ok := v.ids[text]; ok && len(v.words[id].names) > 0 {
		return id
	}
	return -1
}

// similar is a word of the vocabulary that resembles one of a mention.
type similar struct {
	id  int32
	sim float32
}

// The likeness of two words that are not equal.
const (
	simInitials   = 0.92 // an acronym and one of the words that it is made of
	simTypo       = 0.9  // one letter apart
	simLoose      = 0.75 // the most that any other likeness counts
	simLeast      = 0.45 // less is no likeness of spelling
	simTranslated = 0.4  // "university" for a Hochschule
)

// scratch is the reusable memory of one search. Its slices are zero between uses.
type scratch struct {
	shared  []uint8   // by word: letter triples in common
	sims    []float32 // by word: likeness to a word of the mention
	visited []bool    // by name
	touched []int32
}

func grown[T any](s []T, n int) []T { return append(s, make([]T, max(n-len(s), 0))...) }

// resembling returns the words that are spelled almost like t.
func (x *Index) resembling(t *token, s *scratch) []similar {
	s.touched = s.touched[:0]
	for _, g := range trigrams(t.text[:min(len(t.text), 64)]) {
		if ids := x.vocab.grams[g]; len(ids) <= maxGramWords {
			for _, id := range ids {
				if s.shared[id] == 0 {
					s.touched = append(s.touched, id)
				}
				s.shared[id]++
			}
		}
	}
	var found []similar
	for _, id := range s.touched {
		shared := int(s.shared[id])
		if s.shared[id] = 0; shared < 2 && len(t.text) > 5 {
			continue
		}
		w := &x.vocab.words[id]
		switch sim := 2 * float32(shared) / float32(len(t.text)+len(w.text)); {
		case len(w.names) == 0 || w.class&label != 0:
		case len(t.raw) >= 5 && t.text[0] == w.text[0] && oneEdit(t.text, w.text):
			found = append(found, similar{id, simTypo})
		case sim >= simLeast:
			found = append(found, similar{id, min(sim, simLoose)})
		}
	}
	slices.SortFunc(found, func(a, b similar) int {
		return cmp.Or(cmp.Compare(b.sim, a.sim), cmp.Compare(x.vocab.words[a.id].text, x.vocab.words[b.id].text))
	})
	return found[:min(len(found), maxSimilar)]
}

// resolve looks each token up in the vocabulary.
func (x *Index) resolve(tokens []token, s *scratch) {
	for i := range tokens {
		t := &tokens[i]
		t.id = x.vocab.find(t.text)
		if t.id >= 0 || len(t.text) < 3 || t.class&(known|label) != 0 {
			continue
		}
		if concept := misspelled(t.raw); concept != "" && x.rules == nil {
			t.text, t.class, t.id = concept, classOf(concept), x.vocab.find(concept)
		} else {
			t.similar = x.resembling(t, s)
		}
	}
}

// rarest is the weight of a word that no name has. A small registry counts as a
// sample of a larger one.
func (x *Index) rarest() float32 { return float32(math.Log(float64(len(x.names)-len(x.free)) + 2000)) }

// retrieve returns the entries worth scoring: those with one of the keys or
// with the words of a segment, and those whose names the tokens cover best.
func (x *Index) retrieve(tokens []token, keys []string, s *scratch) []*entry {
	tokens = tokens[:min(len(tokens), maxTokens)]
	s.shared, s.sims = grown(s.shared, len(x.vocab.words)), grown(s.sims, len(x.vocab.words))
	s.visited = grown(s.visited, len(x.names))
	x.resolve(tokens, s)

	var entries []*entry
	seen := map[*entry]bool{}
	add := func(id int32) {
		if e := x.names[id].entry; !seen[e] {
			seen[e] = true
			entries = append(entries, e)
		}
	}
	for _, key := range keys {
		for _, id := range x.exact[maphash.String(x.seed, key)] {
			add(id)
		}
	}
	var bag []int32
	for i, t := range tokens {
		if bag = append(bag, t.id); i+1 == len(tokens) || tokens[i+1].segment != t.segment {
			names := x.exact[bagHash(bag)]
			for _, id := range names[:min(len(names), maxScored)] {
				add(id)
			}
			bag = bag[:0]
		}
	}
	limit := len(entries) + maxScored
	for _, n := range x.covered(tokens, s) {
		if add(n.id); len(entries) >= limit {
			break
		}
	}
	return entries
}

// brief is what retrieval reads of a name, within one cache line.
type brief struct {
	words [6]int32 // the first ones
	count int32
	city  int32 // the first word of the entry's city, or -1
}

func briefOf(n *name) brief {
	b := brief{count: int32(len(n.terms)), city: -1}
	for i := range min(len(n.terms), len(b.words)) {
		b.words[i] = n.terms[i].id
	}
	if len(n.entry.city) > 0 {
		b.city = n.entry.city[0]
	}
	return b
}

// covered returns the names that share most with the tokens, the best first.
func (x *Index) covered(tokens []token, s *scratch) []similar {
	var words []similar
	var acronyms []string
	for _, t := range tokens {
		if t.id >= 0 {
			words = append(words, similar{t.id, 1})
		}
		if t.capitals != "" && len(tokens) <= maxShortTokens {
			acronyms = append(acronyms, t.capitals)
			if id := x.vocab.find(initialsMark + t.capitals); id >= 0 {
				words = append(words, similar{id, 1})
			}
		}
		words = append(words, t.similar...)
	}
	cost := func(w similar) float32 { return float32(len(x.vocab.words[w.id].names)) / (w.sim * w.sim * w.sim) }
	slices.SortStableFunc(words, func(a, b similar) int { return cmp.Compare(cost(a), cost(b)) })

	rarest := x.rarest()
	s.touched = s.touched[:0]
	for _, w := range words {
		s.sims[w.id] = max(s.sims[w.id], w.sim)
		v := &x.vocab.words[w.id]
		if len(s.touched) > maxScored && len(s.touched)+len(v.names) > maxVisits {
			continue
		}
		for _, id := range v.names[:min(len(v.names), maxVisits)] {
			if !s.visited[id] {
				s.visited[id], s.touched = true, append(s.touched, id)
			}
		}
	}

	const keep = 3 * maxScored
	best := make([]similar, 0, keep+1)
	for _, id := range s.touched {
		b := &x.briefs[id]
		var found, total float32
		s.visited[id] = false
		for k := range int(b.count) {
			word := b.words[min(k, len(b.words)-1)]
			if k >= len(b.words) {
				word = x.names[id].terms[k].id
			}
			weight := rarest - x.vocab.logs[word]
			found, total = found+weight*s.sims[word], total+weight
		}
		for _, letters := range acronyms {
			n := &x.names[id]
			if count := inOrder(letters, n.initials); count >= 2 && count >= len(letters)-1 {
				found += rarest * 0.8 * float32(count*count) / float32(len(letters)*max(len(n.initials)-1, count))
			}
		}
		share := min(found/max(total, 1), 1)
		if b.city >= 0 {
			found += rarest * 0.4 * s.sims[b.city]
		}
		c := similar{id, found * (0.5 + share)}
		if len(best) == keep && c.sim <= best[keep-1].sim {
			continue
		}
		at := sort.Search(len(best), func(i int) bool { return best[i].sim < c.sim })
		best = slices.Insert(best, at, c)[:min(len(best)+1, keep)]
	}
	for _, w := range words {
		s.sims[w.id] = 0
	}
	return best
}
