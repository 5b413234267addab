package extract

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	// minMissing is how many rows without an item make a list incomplete.
	minMissing = 3
	// minRowsToReread is the size of a table from which the rows that a model left out are asked for.
	minRowsToReread = 12
	// maxRereads caps the rounds of that.
	maxRereads = 8
)

// complete asks for the rows before which a model stopped, for as long as that
// brings items, and notes the rows that are still without one. others are the lists of other fields.
func (r *run) complete(ctx context.Context, s *slot, a answer, others []*listing, budget int) answer {
	failed, declined := a.gaps, false
	lacks, least := r.lacks(s, a.value, others, failed, declined), minMissing
	if !r.isLong(s) {
		lacks = atLeast(lacks, least)
	}
	for round := 0; round < maxRereads && r.opts.Attempts != 1 && r.doomed() == nil && ctx.Err() == nil; round++ {
		parts, err := r.readGroups(ctx, r.unread(s, lacks), []*slot{s}, task{budget: budget, optional: true})
		if err != nil || len(parts) == 0 {
			break
		}
		before := countItems(a.value)
		more, lost := r.further(s, a.value, parts)
		if a = mergeAnswers(a, more); a.value != nil {
			sortByPlace(a.value)
		}
		stuck := countItems(a.value) == before
		declined = stuck && len(lost) == 0
		if lacks = r.lacks(s, a.value, others, failed, declined); stuck {
			blame(lacks, lost)
			break
		}
		least = 1 // This model does leave rows out.
	}
	a.gaps = failed
	for _, l := range atLeast(lacks, least) {
		if l.list == nil {
			a.gaps = append(a.gaps, l.gaps...)
		} else {
			l.list.finding.Gaps = append(l.list.finding.Gaps, l.gaps...)
		}
	}
	if len(failed) > 0 && a.value != nil {
		for _, l := range listingsOf(a.value) {
			if l.top != a.value && !slices.Contains(l.top.finding.Gaps, failed[0]) {
				l.top.finding.Gaps = append(l.top.finding.Gaps, failed...)
			}
		}
	}
	return a
}

func atLeast(lacks []lack, rows int) []lack {
	return slices.DeleteFunc(lacks, func(l lack) bool { return l.missing < rows })
}

// unread returns the groups of rows that are worth asking for.
func (r *run) unread(s *slot, lacks []lack) (groups [][]unit) {
	var units []unit
	done := map[int]bool{}
	for _, l := range lacks {
		for _, stretch := range l.reread {
			if units == nil {
				units = r.units([]*slot{s})
			}
			from, _ := slices.BinarySearchFunc(units, stretch.Start, func(u unit, at int) int { return u.End - 1 - at })
			to := from
			for ; to < len(units) && units[to].Start < stretch.End && !done[to]; to++ {
				done[to] = true
			}
			groups = append(groups, r.pack(units[from:to], 1, l.managed)...)
		}
	}
	return groups
}

// further returns what parts add to a value, and those of them that failed.
// Items that a part does not bear out, or only repeats, are dropped.
func (r *run) further(s *slot, value *node, parts []listPart) (more answer, lost []Gap) {
	known, seats := map[string]bool{}, map[int]bool{}
	for _, l := range listingsOf(value) {
		for _, e := range l.entries {
			known[string(e.json())], seats[e.at] = true, !e.nests
		}
	}
	var read []listPart
	for _, p := range parts {
		a := p.got[s.Name]
		if a.err != nil {
			lost = append(lost, r.gapOf(p.units, a.err))
			continue
		}
		for _, l := range listingsOf(a.value) {
			drop := map[*node]bool{}
			for _, e := range l.entries {
				drop[e.node] = baseless(e.node) || e.at >= 0 && seats[e.at] ||
					known[string(e.json())] && !backed(e.node)
			}
			l.top.remove(drop)
		}
		read = append(read, p)
	}
	return r.join(s, read), lost
}

func backed(n *node) bool {
	for l := range n.leaves("", traits{}) {
		if l.facts.evidence.fails() {
			return false
		}
	}
	return true
}

func countItems(value *node) (n int) {
	for _, l := range listingsOf(value) {
		n += len(l.entries)
	}
	return n
}

// blame gives gaps the errors of the parts that would have filled them.
func blame(lacks []lack, lost []Gap) {
	for _, l := range lacks {
		for i, g := range l.gaps {
			if n := slices.IndexFunc(lost, func(part Gap) bool { return part.overlaps(g.Start, g.End) }); n >= 0 {
				l.gaps[i].Err = lost[n].Err
			}
		}
	}
}

func (g Gap) overlaps(start, end int) bool { return g.Start < end && start < g.End }

// lineAt returns the number of the line that holds a byte.
func (r *run) lineAt(offset int) int {
	n, _ := slices.BinarySearch(r.lineEnds(), offset)
	return n + 1
}

func lineEnds(text string) (ends []int) {
	for i := range len(text) {
		if text[i] == '\n' {
			ends = append(ends, i)
		}
	}
	return ends
}

// lacking returns the finding of a list, marked as incomplete if it has gaps.
func (f Finding) lacking(gaps []Gap) Finding {
	const most = 5 // gaps that are named
	if len(gaps) == 0 {
		return f
	}
	byStart := map[int]Gap{}
	for _, g := range gaps {
		byStart[g.Start] = g
	}
	f.Gaps = slices.SortedFunc(maps.Values(byStart), func(a, b Gap) int { return a.Start - b.Start })
	var places []string
	for _, g := range f.Gaps[:min(len(f.Gaps), most)] {
		if places = append(places, g.where()); g.Err != nil {
			places[len(places)-1] += fmt.Sprintf(" (%s)", g.Err.Kind)
		}
	}
	if n := len(f.Gaps) - most; n > 0 {
		places = append(places, fmt.Sprintf("%d more places", n))
	}
	f.Accepted, f.Absent = false, false
	f.Reason, f.Detail = ReasonIncomplete, "the list has no items for "+strings.Join(places, ", ")
	return f
}
