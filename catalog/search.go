package catalog

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// directoryMaxAge bounds how long the changes of an older release, which sets no marks, go unseen.
const directoryMaxAge = time.Hour

// directory keeps in memory what sources are searched by. A query reads the marks,
// and only those sources whose mark has changed since.
type directory struct {
	mu    sync.Mutex
	parts map[rune]directoryPart // by the first digit of the ids
}

type directoryPart struct {
	mark  string
	read  time.Time
	cards []card
}

// card is a source in the directory.
type card struct {
	id, category, text string
	added              time.Time
	// names is [entry].Names, and unnamed says that the entry is older than that member.
	names   []string
	unnamed bool
}

func (a card) compare(b card) int { return cmp.Or(a.added.Compare(b.added), cmp.Compare(a.id, b.id)) }

// lookUp returns the cards that match, in the order their sources were added.
func (c *Catalog) lookUp(ctx context.Context, match func(card) bool) ([]card, error) {
	current, err := c.marks(ctx, searchMarks) // First, so that a change during the listing shows next time.
	if err != nil {
		return nil, err
	}
	d := &c.directory
	d.mu.Lock()
	defer d.mu.Unlock()
	var found []card
	for _, digit := range "0123456789abcdef" {
		part, mark := d.parts[digit], current[searchMarks+string(digit)]
		if part.mark != mark || time.Since(part.read) > directoryMaxAge {
			all, err := collect(ctx, c.store, sources, assay.Query{Prefix: string(digit)})
			if err != nil {
				return nil, err
			}
			part = directoryPart{mark: mark, read: time.Now()}
			for _, e := range all {
				unnamed := e.Names == nil && !e.Changed.IsZero()
				text := fold(e.URL + "\n" + e.Title)
				part.cards = append(part.cards, card{e.ID, e.Category, text, e.Added, e.Names, unnamed})
			}
			d.parts[digit] = part
		}
		for _, card := range part.cards {
			if match(card) {
				found = append(found, card)
			}
		}
	}
	slices.SortFunc(found, card.compare)
	return found, nil
}

// search is like [Catalog.walk], for the sources that hold every word of f.Search.
func (c *Catalog) search(ctx context.Context, f SourceFilter, visit visitor) error {
	after := card{id: f.After}
	if f.After != "" {
		var err error
		if after.added, err = c.placeOf(ctx, f.After); err != nil {
			return err
		}
	}
	words := strings.Fields(fold(f.Search))
	found, err := c.lookUp(ctx, func(k card) bool {
		return holdsAll(k.text, words) && k.compare(after) > 0 && k.category == cmp.Or(f.Category, k.category)
	})
	if err != nil || len(found) == 0 {
		return err
	}
	if f.Status != "" || f.InReview { // The labels may narrow it more than the words do.
		counts, err := c.store.Count(ctx, assay.Query{Kind: sources.Kind, Labels: f.labels()}, "status")
		if err != nil {
			return err
		}
		labelled := 0
		for _, n := range counts {
			labelled += n
		}
		if labelled < len(found) {
			return c.walk(ctx, f.labels(), f.After, func(row record.Row[entry]) (bool, error) {
				if !searchFor(f.Search)(row.Value.URL, row.Value.Title) {
					return true, nil
				}
				return visit(row)
			})
		}
	}
	for _, k := range found {
		row, err := sources.Find(ctx, c.store, k.id)
		if err != nil {
			return err
		}
		e := row.Value
		if row.Version == "" || e.Status != cmp.Or(f.Status, e.Status) || f.InReview && e.Fields.InReview == 0 {
			continue
		}
		if more, err := visit(row); err != nil || !more {
			return err
		}
	}
	return nil
}

var digraphs = strings.NewReplacer("ae", "a", "oe", "o", "ue", "u", "ß", "ss")

// fold makes "München", "Muenchen" and "munchen" the same.
func fold(text string) string {
	return digraphs.Replace(strings.Map(func(r rune) rune {
		if r >= 0x300 && unicode.Is(unicode.Mn, r) {
			return -1
		}
		return unicode.ToLower(r)
	}, norm.NFD.String(text)))
}

func holdsAll(text string, words []string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
}

// searchFor returns a function that reports whether texts hold every word of search.
func searchFor(search string) func(texts ...string) bool {
	words := strings.Fields(fold(search))
	return func(texts ...string) bool { return holdsAll(fold(strings.Join(texts, "\n")), words) }
}
