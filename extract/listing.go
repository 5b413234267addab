package extract

import (
	"slices"

	"github.com/assay/assay/extract/internal/outline"
)

type span = outline.Span

// listing is the items of one list field. If lists stand in the items of another, it has those of them all.
type listing struct {
	field string
	// top is the outermost list that holds them.
	top     *node
	entries []entry
	// keyed says that the items are the values of maps.
	keyed bool
}

// entry is an item of a list, and where it stands in the text.
type entry struct {
	*node
	// placed are its single values that have a place, without those of the lists in it.
	placed []*node
	// at is the place that it shares with the fewest other items, or -1.
	at int
	// nests says that it holds a list.
	nests bool
}

// listingsOf returns the lists in a value, which may be nil.
func listingsOf(value *node) []*listing {
	var all []*listing
	byField := map[string]*listing{}
	var visit func(n *node, field string, top *node, in *entry)
	visit = func(n *node, field string, top *node, in *entry) {
		switch {
		case n.delim == 0:
			if s := n.facts.spot; s.view != nil && s.meta == "" && !n.facts.evidence.fails() {
				in.placed = append(in.placed, n)
			}
		case n.delim == '{' && !n.facts.isMap:
			for i, kid := range n.kids {
				visit(kid, field+"/"+n.keys[i], top, in)
			}
		case n == in.node && n.isTuple():
			for _, kid := range n.kids {
				visit(kid, field, top, in)
			}
		default:
			if in.nests = true; top == nil {
				top = n
			}
			l := byField[field]
			if l == nil {
				l = &listing{field: field, top: top, keyed: n.facts.isMap}
				all, byField[field] = append(all, l), l
			}
			for _, kid := range n.kids {
				e := entry{node: kid, at: -1}
				visit(kid, field+"/", top, &e)
				l.entries = append(l.entries, e)
			}
		}
	}
	if value != nil {
		visit(value, "", nil, &entry{})
	}
	for _, l := range all {
		l.anchor()
	}
	return all
}

// isTuple reports whether n is a short list of single values. As an item, it is one row of cells.
func (n *node) isTuple() bool {
	const mostColumns = 30
	return n.delim == '[' && len(n.kids) <= mostColumns &&
		!slices.ContainsFunc(n.kids, func(kid *node) bool { return kid.delim != 0 })
}

func (n *node) offset() int { return n.facts.spot.at.Start }

func (l *listing) anchor() {
	users := map[int]int{}
	for _, e := range l.entries {
		for _, n := range e.placed {
			users[n.offset()]++
		}
	}
	for i, e := range l.entries {
		if len(e.placed) > 0 {
			rarest := slices.MinFunc(e.placed, func(a, b *node) int { return users[a.offset()] - users[b.offset()] })
			l.entries[i].at = rarest.offset()
		}
	}
}

// sortByPlace puts the items of every list in a value into the order of the text.
// An item without a place stays behind the one that it follows.
func sortByPlace(value *node) {
	places := map[*node]int{}
	for _, l := range listingsOf(value) {
		at := 0
		for _, e := range l.entries {
			if e.at >= 0 {
				at = e.at
			}
			places[e.node] = at
		}
	}
	var visit func(n *node)
	visit = func(n *node) {
		if n.delim == '[' {
			n.index = nil
			slices.SortStableFunc(n.kids, func(a, b *node) int { return places[a] - places[b] })
		}
		for _, kid := range n.kids {
			visit(kid)
		}
	}
	visit(value)
}
