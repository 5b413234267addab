package crawl

import (
	"hash/fnv"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// maxRemembered is how many lines a walk remembers. Beyond them, every line counts as new.
const maxRemembered = 1 << 20

// novelty tells a walk which pages bring nothing that it has not had, so that loops end.
type novelty struct {
	lists, lines map[uint64]bool
	// pages holds the names in the query of each page, by its path and content.
	pages map[uint64][]string
}

func hashOf(parts ...string) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		_, _ = h.Write(append([]byte(part), 0)) // A hash never fails to write.
	}
	return h.Sum64()
}

// repeats reports whether p, with its links to entries, is a list that has been read, or
// a page that has been read with another query. Equal entries at different paths both stay,
// and so do those that the first list tells apart by a value, as in "?id=1" and "?id=2".
func (n *novelty) repeats(at *stop, p *page, entries []stop) bool {
	if n.pages == nil {
		n.pages, n.lists, n.lines = map[uint64][]string{}, map[uint64]bool{}, map[uint64]bool{}
	}
	parts := []string{p.Markdown}
	for _, e := range entries {
		if e.url.Path != p.url.Path { // The links of a pager or a sort order differ from page to page.
			parts = append(parts, pageKey(e.url))
		}
	}
	asList, atPath := hashOf(parts...), hashOf(append(parts, p.url.Path)...)
	names := slices.Sorted(maps.Keys(p.url.Query()))
	known, again := n.pages[atPath]
	apart := at.kind == PageEntry && at.depth == 1 && slices.Equal(names, known)
	if p.Markdown != "" && (n.lists[asList] || again && !apart) {
		return true
	}
	if n.pages[atPath] = names; at.kind == PageList {
		n.lists[asList] = true
	}
	return false
}

var (
	number = regexp.MustCompile(`\d+`)
	// turning is what changes from one page of an empty list or calendar to the next.
	turning = regexp.MustCompile(`(?i)(?:\d+\.? )?\b` +
		`(?:jan|jän|feb|mar|mär|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])` +
		`(?:uar|uary|ner|ruar|ruary|ch|z|il|e|i|y|ust|t|tember|ober|ember)?\b[\d .,]*|` +
		`\d+[-./:]\d+(?:[-./:]\d+)?\.?|\b(?:19|2\d)\d\d\b|\b(?:page|seite|week|woche|kw) \d+`)
)

// addsText reports whether p has a line that is new in more than dates and page numbers.
func (n *novelty) addsText(p *page) (adds bool) {
	counters := number.FindAllString(p.url.RequestURI(), -1)
	for line := range strings.SplitSeq(p.Markdown, "\n") {
		line = number.ReplaceAllStringFunc(turning.ReplaceAllString(line, "0"), func(digits string) string {
			if slices.Contains(counters, digits) {
				return "0"
			}
			return digits
		})
		if key := hashOf(line); !n.lines[key] {
			if adds = true; len(n.lines) < maxRemembered {
				n.lines[key] = true
			}
		}
	}
	return adds
}
