package extract

import (
	"fmt"
	"strconv"
	"strings"
)

// citation is one entry of a reply's evidence.
type citation struct {
	quote      string
	confidence *float64
}

// citations holds a reply's evidence by path.
type citations map[string][]*citation

func readEvidence(list, values *node) citations {
	all := citations{}
	entries := list.list()
	if list.get("quote") != nil {
		entries = []*node{list}
	}
	for _, entry := range entries {
		path := normalPath(entry.get("path").text(), values)
		all[path] = append(all[path], &citation{
			quote: scalarText(entry.get("quote")), confidence: share(entry.get("confidence")),
		})
	}
	return all
}

var pathSpellings = strings.NewReplacer("[", "/", "]", "", ".", "/")

// normalPath returns the JSON pointer into values that a model meant by a path
// such as "name", "team[0].role" or "/value/name".
func normalPath(path string, values *node) string {
	if values.get(path) != nil {
		return pointer("", path)
	}
	if path = strings.TrimLeft(strings.TrimSpace(path), "#$."); !strings.HasPrefix(path, "/") {
		path = "/" + pathSpellings.Replace(path)
	}
	if values.get("value") == nil && within(path, "/value") {
		path = strings.TrimPrefix(path, "/value")
	}
	return path
}

// scalarText returns a string's content, or a number or boolean as it is written.
func scalarText(n *node) string {
	if v := n.value(); v != nil {
		return fmt.Sprint(v)
	}
	return ""
}

// share returns n if it is a number from 0 to 1, or else nil.
func share(n *node) *float64 {
	if x, err := strconv.ParseFloat(scalarText(n), 64); err == nil && isShare(x) {
		return &x
	}
	return nil
}

// attach gives each single value of a field its evidence, and returns what a
// model must be told about those that have none.
func (r *run) attach(all citations, s *slot, value *node, p *part) []string {
	const maxDoubts = 10
	r.place(s, value, p, func(v *placing) { all.find(v, p) })
	var doubts []string
	for l := range value.leaves(s.path, s.traits) {
		if _, fault := l.facts.evidence.fault(); fault != "" && len(doubts) < maxDoubts {
			doubts = append(doubts, fmt.Sprintf("%s was %s, but %s.", l.path, l.raw, fault))
		}
	}
	return doubts
}

// find gives a value its places in its own quote, or else in that of an object or list around it.
func (all citations) find(v *placing, p *part) {
	v.lack = unquoted
	for path := v.path; path != ""; path = path[:strings.LastIndex(path, "/")] {
		for _, c := range all[path] {
			if spots := p.cited(v.value, c.quote); len(spots) > 0 && (v.value != nil || !spots[len(spots)-1].struck()) {
				v.claimed = c.confidence
				v.choose(spots, c.quote)
				return
			}
			if v.lack == unsupported || c.quote == "" {
				continue
			}
			v.lack, v.claimed = unfound, c.confidence
			if spots := p.cited(nil, c.quote); len(spots) > 0 {
				v.lack, v.chosen = unsupported, spots[0]
			}
		}
	}
}

// keeps reports whether a value stays although a second answer was given. It does
// if it has more evidence, or if it was withdrawn though its words are in the
// source: then a person should see it.
func keeps(first, second *node, p *part) bool {
	backed, inSource := 0, false
	for l := range first.leaves("", traits{}) {
		if !l.facts.evidence.fails() {
			backed++
		} else if second == nil && !inSource {
			inSource = len(p.cited(nil, scalarText(l.node))) > 0
		}
	}
	if second != nil {
		for l := range second.leaves("", traits{}) {
			if !l.facts.evidence.fails() {
				backed--
			}
		}
	}
	return backed > 0 || inSource
}
