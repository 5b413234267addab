package extract

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
)

// mergeAll joins what parts say, in their order.
func mergeAll(read []answers) answers {
	merged := answers{}
	for _, got := range read {
		for name, a := range got {
			if before, ok := merged[name]; ok {
				a = mergeAnswers(before, a)
			}
			merged[name] = a
		}
	}
	return merged
}

// mergeAnswers joins what two parts say about a field. A field that failed in
// one part has failed: the value may be in that part.
func mergeAnswers(a, b answer) answer {
	merged := answer{
		err: cmp.Or(a.err, b.err), origin: worse(a.origin, b.origin), repairs: slices.Concat(a.repairs, b.repairs),
	}
	merged.reasks = max(a.reasks, b.reasks)
	if merged.err == nil {
		merged.value = merge(a.value, b.value)
	}
	return merged
}

// merge joins two values, and may change the first.
func merge(a, b *node) *node {
	switch {
	case b.absent():
		return a
	case a.absent():
		return b
	case a.delim == '[' && b.delim == '[':
		return unite(a, b)
	case baseless(b):
		return a
	case baseless(a):
		return b
	case a.delim == '{' && b.delim == '{':
		disagree := compare(a, b).differ
		for i, key := range b.keys {
			a.set(key, cmp.Or(merge(a.get(key), b.kids[i]), b.kids[i]))
		}
		if disagree { // They may be two things, and then no member can be trusted to belong.
			for l := range a.leaves("", traits{}) {
				l.facts.conflict = cmp.Or(l.facts.conflict,
					"parts of the document disagree about the object that it belongs to")
			}
		}
		return a
	case a.delim == 0 && b.delim == 0 && sameScalar(a, b):
		if a.facts.evidence == open && b.facts.evidence == stated && a.facts.conflict == "" {
			return b
		}
		return a
	}
	for l := range a.leaves("", traits{}) {
		l.facts.conflict = "parts of the document give different values"
		for other := range b.leaves("", traits{}) {
			rival := other.finding
			rival.Reason, rival.Detail = other.facts.evidence.fault()
			for _, c := range append([]Finding{rival}, rival.Conflicts...) {
				c.Value, c.Conflicts = c.Raw, nil
				same := func(old Finding) bool { return sameScalar(&node{raw: old.Raw}, &node{raw: c.Raw}) }
				if !slices.ContainsFunc(l.finding.Conflicts, same) {
					l.finding.Conflicts = append(l.finding.Conflicts, c)
				}
			}
		}
	}
	return a
}

// baseless reports whether the evidence fails for all of n, so that it is no
// rival to a value from another part.
func baseless(n *node) bool {
	for l := range n.leaves("", traits{}) {
		if !l.facts.evidence.fails() {
			return false
		}
	}
	return true
}

// unite adds to a the items of b that it does not have yet.
func unite(a, b *node) *node {
	const recent = 200 // Further back, where the parts do not overlap, only an equal item can be a twin.
	if a.index == nil {
		a.index = map[string]int{}
		for i, item := range a.kids {
			a.index[item.gist()] = i + 1
		}
	}
	known, taken := len(a.kids), map[int]bool{} // Each item has one twin at most.
	for _, item := range b.kids {
		isTwin := func(i int) bool { return i >= 0 && i < known && !taken[i] && compare(a.kids[i], item).duplicate() }
		twin := -1
		for i := known - 1; i >= max(known-recent, 0) && twin < 0 && !item.facts.ownRow; i-- {
			if isTwin(i) {
				twin = i
			}
		}
		if i := a.index[item.gist()] - 1; twin < 0 && !item.facts.ownRow && isTwin(i) {
			twin = i
		}
		if twin < 0 {
			twin, a.kids = len(a.kids), append(a.kids, item)
		} else {
			a.kids[twin], taken[twin] = merge(a.kids[twin], item), true
		}
		a.index[a.kids[twin].gist()] = twin + 1
	}
	return a
}

// gist is the same for items with equal single values, whatever the lists in them hold.
func (n *node) gist() string {
	if n.delim == 0 {
		return n.fold()
	}
	var members []string
	for i, key := range n.keys {
		if kid := n.kids[i]; kid.delim != '[' && !kid.absent() {
			members = append(members, key+":"+kid.gist())
		}
	}
	slices.Sort(members)
	return strings.Join(members, ",")
}

// likeness is how two values compare, member by member.
type likeness struct {
	equal, differ bool // some member is the same in both, or is not
	lopsided      bool // one has a member that the other lacks
	numeric       bool // some equal member is a number
	together      bool // some equal member has the same place in the source
	apart         bool // some equal member has different places
}

// duplicate reports whether two list items are one. Those from the same place
// are, even if a cut took members from one. Equal items from different places
// are too, unless they hold numbers, as two equal lines of an invoice do.
func (l likeness) duplicate() bool {
	return l.equal && !l.differ && (l.together || (!l.lopsided && (!l.numeric || !l.apart)))
}

func compare(a, b *node) likeness {
	var l likeness
	l.add(a, b)
	return l
}

func (l *likeness) add(a, b *node) {
	switch {
	case a.absent() || b.absent():
		l.lopsided = l.lopsided || a.absent() != b.absent()
	case a.delim != b.delim:
		l.differ = true
	case a.delim == '{':
		for i, key := range a.keys {
			l.add(a.kids[i], b.get(key))
		}
		for i, key := range b.keys {
			l.lopsided = l.lopsided || (a.get(key) == nil && !b.kids[i].absent())
		}
	case a.delim == '[':
		same := slices.EqualFunc(a.kids, b.kids, func(x, y *node) bool { return compare(x, y).duplicate() })
		l.equal, l.lopsided = l.equal || same, l.lopsided || !same
	case !sameScalar(a, b):
		l.differ = true
	default:
		x, y := a.finding, b.finding
		placed := x.End > 0 && y.End > 0
		overlap := x.Start < y.End && y.Start < x.End
		l.equal, l.numeric = true, l.numeric || strings.ContainsRune("-0123456789", rune(a.fold()[0]))
		l.together, l.apart = l.together || (placed && overlap), l.apart || (placed && !overlap)
	}
}

func sameScalar(a, b *node) bool { return a.fold() == b.fold() }

// fold returns a scalar without case and spacing, or a number's exact value.
// Uniting lists compares every pair of items, so it is worked out once.
func (n *node) fold() string {
	if n.folded == "" {
		n.folded = string(n.raw)
		switch v := n.meaning().(type) {
		case string:
			n.folded = `"` + strings.ToLower(strings.Join(strings.Fields(v), ""))
		case json.Number:
			if x, ok := new(big.Rat).SetString(string(v)); ok {
				n.folded = x.RatString()
			}
		}
	}
	return n.folded
}
