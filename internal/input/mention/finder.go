package mention

import (
	"index/suffixarray"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// plainSearches is how many searches through a text cost about as much as indexing it.
const plainSearches = 200

// finder finds strings in a text. It indexes the text only once that pays, and is safe for concurrent use.
type finder struct {
	text     string
	searches atomic.Int64
	suffixes func() *suffixarray.Index
}

func newFinder(text string) *finder {
	index := func() *suffixarray.Index { return suffixarray.New([]byte(text)) }
	return &finder{text: text, suffixes: sync.OnceValue(index)}
}

// all returns the offsets of needle in order, those that overlap too.
func (f *finder) all(needle string) (offsets []int) {
	if needle == "" || f.searches.Add(1) > plainSearches {
		offsets = f.suffixes().Lookup([]byte(needle), -1)
		slices.Sort(offsets)
		return offsets
	}
	for from := 0; ; from++ {
		i := strings.Index(f.text[from:], needle)
		if i < 0 {
			return offsets
		}
		from += i
		offsets = append(offsets, from)
	}
}
