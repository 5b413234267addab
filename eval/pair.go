package eval

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// pair returns for each given item the index of its labelled one, or -1. agree says
// in how many members two items agree, and whether in all. The best pairs go first.
func pair(given []jsoncheck.Value, wanted []*jsoncheck.Value, agree func(i, j int) (members int, all bool)) []int {
	partners, labels := slices.Repeat([]int{-1}, len(given)), newLabelIndex(wanted)
	type candidate struct{ i, j, members int }
	var candidates []candidate
	next := 0 // Lists mostly keep their order, so the search starts after the last pair.
	for i := range given {
		for _, j := range labels.near(&given[i], next, i) {
			if members, all := agree(i, j); all && members > 0 {
				partners[i], labels.taken[j], next = j, true, j+1
				break
			} else if members > 0 {
				candidates = append(candidates, candidate{i, j, members})
			}
		}
	}
	apart := func(c candidate) int { return max(c.i-c.j, c.j-c.i) }
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(b.members-a.members, apart(a)-apart(b))
	})
	for _, c := range candidates {
		if partners[c.i] < 0 && !labels.taken[c.j] {
			partners[c.i], labels.taken[c.j] = c.j, true
		}
	}
	return partners
}

// labelIndex finds the labelled items that are worth comparing with a given one.
type labelIndex struct {
	taken  []bool
	byWord map[string][]int
}

func newLabelIndex(wanted []*jsoncheck.Value) *labelIndex {
	x := &labelIndex{taken: make([]bool, len(wanted)), byWord: map[string][]int{}}
	for j, item := range wanted {
		for _, word := range appendWords(nil, item) {
			x.byWord[word] = append(x.byWord[word], j)
		}
	}
	return x
}

// near returns free items: those at the likely places, a few for each value that
// the item shares with them, and in a short list all others too.
func (x *labelIndex) near(item *jsoncheck.Value, likely ...int) (found []int) {
	const few, short = 4, 30
	add := func(indexes ...int) {
		for _, j := range indexes {
			if j < len(x.taken) && !x.taken[j] && !slices.Contains(found, j) {
				found = append(found, j)
			}
		}
	}
	add(likely...)
	for _, word := range appendWords(nil, item) {
		var free []int
		rest := x.byWord[word]
		for ; len(rest) > 0 && len(free) < few; rest = rest[1:] {
			if !x.taken[rest[0]] {
				free = append(free, rest[0])
			}
		}
		all := x.byWord[word]
		x.byWord[word] = all[len(all)-len(rest)-len(free):] // The taken ones before them are gone for good.
		copy(x.byWord[word], free)
		add(free...)
	}
	for j := 0; len(x.taken) <= short && j < len(x.taken); j++ {
		add(j)
	}
	return found
}

// appendWords adds each value in v in a form that most of its spellings share.
func appendWords(words []string, v *jsoncheck.Value) []string {
	for i := range v.Items {
		words = appendWords(words, &v.Items[i])
	}
	word := strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.L, unicode.N) {
			return unicode.ToLower(r)
		}
		return -1
	}, v.Text)
	if word == "" {
		return words
	}
	return append(words, strings.Trim(word, "0"))
}
