package extract

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/input/mention"
)

// placing is a single value, or the key of a map, on its way to one place in the source.
type placing struct {
	leaf // Its node is nil for a key.
	// name is its path within its list item.
	name string
	// value is what the source must state. It is nil for what is concluded and not copied.
	value *mention.Value
	// spots are the places that it may have, in the order of the text. If there are none, lack says why.
	spots []spot
	lack  standing
	// chosen is its place, or else where a quote stands that does not state it.
	chosen  spot
	claimed *float64
	// astray says that it has places, but only in the rows of other items.
	astray bool
}

// mapKey is the name of a map's key as a member of its entry. The names of values are paths.
const mapKey = "key"

// placer gives the values of one field their places in a part.
type placer struct {
	*plan
	part *part
	// find sets the spots that a value may have, by its quotes or without any.
	find func(*placing)
	all  []*placing
}

// place records the evidence for each single value of a field. The members of a
// list's item, and a map's key with its value, stay together in one row.
func (p *plan) place(s *slot, value *node, in *part, find func(*placing)) {
	pl := &placer{plan: p, part: in, find: find}
	var top item
	pl.collect(&top, leaf{value, s.path, s.traits}, "", p.alternatives(s.wire), false)
	pl.arrangeLists(&top, in.Start)
	for _, v := range pl.all {
		v.record(in)
	}
}

// item is an item of a list or an entry of a map: its single values, and the lists in it.
type item struct {
	members []*placing
	lists   [][]*item
}

// collect adds the values in l, which has one of the schemas, to an item.
func (pl *placer) collect(to *item, l leaf, name string, schemas []*node, keyLacking bool) {
	if l.delim == 0 {
		if !l.absent() {
			v := &placing{leaf: l, name: name, value: pl.typedValue(l, schemas)}
			if pl.find(v); keyLacking && len(v.spots) > 0 {
				v.spots, v.lack = nil, unkeyed
			}
			to.members, pl.all = append(to.members, v), append(pl.all, v)
		}
		return
	}
	var list []*item
	for i, kid := range l.kids {
		inner, entry := leaf{kid, l.pathOf(l.path, i), l.traits}, &item{}
		if l.delim == '[' {
			pl.collect(entry, inner, "", pl.inner(schemas, "items", ""), keyLacking)
			list = append(list, entry)
			continue
		}
		key := l.keys[i]
		inner.traits = l.traits.member(key)
		if named := pl.inner(schemas, "properties", key); len(named) > 0 {
			pl.collect(to, inner, pointer(name, key), named, keyLacking)
			continue
		}
		lacking := keyLacking
		if !l.traits.derived && !hasKeyword(pl.inner(schemas, "propertyNames", ""), "enum") {
			k := &placing{name: mapKey, value: &mention.Value{Text: key}}
			k.choose(pl.part.anywhere(*k.value), "")
			entry.members, lacking = append(entry.members, k), lacking || len(k.spots) == 0
		}
		pl.collect(entry, inner, "", pl.inner(schemas, "additionalProperties", ""), lacking)
		list = append(list, entry)
	}
	if l.facts.isMap = l.delim == '{' && len(list) > 0 && len(list) == len(l.kids); len(list) > 0 {
		to.lists = append(to.lists, list)
	}
}

// arrangeLists places the lists in an item, which starts at an offset, from the outside in.
// It returns the offset after the last of their items.
func (pl *placer) arrangeLists(in *item, start int) (end int) {
	end = start
	for _, list := range in.lists {
		end = arrange(pl.part.whole.read(), list, start)
		for _, entry := range list {
			if i := slices.IndexFunc(entry.members, (*placing).inText); i >= 0 {
				start = entry.members[i].chosen.at.Start
				pl.arrangeLists(entry, start)
			} else { // It is only a list, such as a row of cells.
				start = pl.arrangeLists(entry, start)
				end = start
			}
		}
	}
	return end
}

// alternatives returns a schema with all that it refers to or combines.
func (p *plan) alternatives(s *node) []*node {
	const most = 64 // References may form a cycle.
	var all []*node
	for queue := []*node{s}; len(queue) > 0 && len(all) < most; queue = queue[1:] {
		if s := queue[0]; s != nil && !slices.Contains(all, s) {
			all = append(all, s)
			queue = append(queue, p.resolve(s), s.get("then"), s.get("else"))
			for _, keyword := range []string{"anyOf", "oneOf", "allOf"} {
				queue = append(queue, s.get(keyword).list()...)
			}
		}
	}
	return all
}

// inner returns the alternatives of what the schemas have under a keyword, or under a name in it.
func (p *plan) inner(schemas []*node, keyword, name string) (all []*node) {
	seen := map[*node]bool{} // Branches that lead to one definition would multiply at each level.
	for _, s := range schemas {
		if s = s.get(keyword); keyword == "properties" {
			s = s.get(name)
		}
		for _, option := range p.alternatives(s) {
			if !seen[option] {
				all, seen[option] = append(all, option), true
			}
		}
	}
	return all
}

func hasKeyword(schemas []*node, keyword string) bool {
	return slices.ContainsFunc(schemas, func(s *node) bool { return s.get(keyword) != nil })
}

// typedValue returns a copied value with what its schemas say of its type, or else nil.
func (pl *placer) typedValue(l leaf, schemas []*node) *mention.Value {
	v := mentionOf(l.node)
	if v == nil || l.traits.derived {
		return nil
	}
	if v.Format = cmp.Or(v.Format, l.format); v.Format != "number" && hasKeyword(schemas, "enum") {
		v.Choices = pl.part.whole.choices.get(identity(schemas), func() []string { return choicesOf(schemas) })
	}
	return v
}

// identity returns a key for some schemas of a plan.
func identity(schemas []*node) string {
	var key []byte
	for _, s := range schemas {
		key = fmt.Appendf(key, "%p", s)
	}
	return string(key)
}

func choicesOf(schemas []*node) (choices []string) {
	for _, s := range schemas {
		for _, choice := range s.get("enum").list() {
			if choice.text() != "" {
				choices = append(choices, choice.text())
			}
		}
	}
	return choices
}

// mentionOf returns a string or number as a value to look for, or else nil.
func mentionOf(n *node) *mention.Value {
	switch v := n.value().(type) {
	case string:
		return &mention.Value{Text: v}
	case json.Number:
		return &mention.Value{Text: string(v), Format: "number"}
	}
	return nil
}

// choose takes the spots, and for now the first of the best among them: an exact copy of the quote, if there is one.
func (v *placing) choose(spots []spot, quote string) {
	if v.spots = spots; len(spots) == 0 {
		return
	}
	v.chosen = spots[0]
	exact := func(s spot) bool { return quote == "" || s.text[s.quote.Start:s.quote.End] == strings.TrimSpace(quote) }
	for _, s := range spots[:min(len(spots), maxTries)] {
		if s.at.Support > v.chosen.at.Support || s.at.Support == v.chosen.at.Support && exact(s) && !exact(v.chosen) {
			v.chosen = s
		}
	}
}

// inText reports whether the value has a place in the document's text, and so in a row.
func (v *placing) inText() bool { return len(v.spots) > 0 && v.spots[0].meta == "" }

// record writes what is known of the value into its finding and its facts.
func (v *placing) record(in *part) {
	f, s := Finding{Raw: v.raw, Claimed: v.claimed}, v.chosen
	if s.view != nil {
		f.Quote, f.Meta, f.URL = s.text[s.quote.Start:s.quote.End], s.meta, s.url
		if s.meta == "" {
			f.Start, f.End, f.URL = s.quote.Start, s.quote.End, in.doc.URLAt(s.quote.Start)
		}
	}
	v.finding, v.facts.value, v.facts.spot = f, v.value, s
	switch {
	case len(v.spots) == 0:
		v.facts.evidence = v.lack
	case v.astray:
		v.facts.evidence = misplaced
	default:
		v.facts.evidence = standingOf(s.at)
	}
}

func standingOf(p mention.Place) standing {
	if p.Support == mention.States {
		return stated
	}
	return open
}
