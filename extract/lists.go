package extract

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"sync/atomic"

	"github.com/assay/assay"
)

// A list whose reply is too long for one call is read in parts. The parts do not
// overlap, cut no row in two, and show the headings and the header above them.

// itemMembers returns the names of the single values in an item of the first list or
// map that some schemas hold. An item that is a single value has one empty name.
func (p *plan) itemMembers(schemas []*node) []string {
	var members []string
	seen := map[*node]bool{}
	var visit func(schemas []*node, name string, inList bool)
	visit = func(schemas []*node, name string, inList bool) {
		single := inList
		for _, s := range schemas {
			if seen[s] {
				continue
			}
			seen[s] = true
			for _, keyword := range []string{"items", "additionalProperties"} {
				if inner := s.get(keyword); inner != nil && inner.delim == '{' {
					single = false
					visit(p.alternatives(inner), name, true)
				}
			}
			for i, key := range cmp.Or(s.get("properties"), object()).keys {
				if single = false; inList || members == nil {
					visit(p.alternatives(s.get("properties").kids[i]), key, inList)
				}
			}
		}
		if single {
			members = append(members, name)
		}
	}
	visit(schemas, "", false)
	return members
}

// listsIn returns the fields that hold a list. One that is concluded, such as
// keywords, is about the whole document, and counts only if there is no other.
func listsIn(fields []*slot) []*slot {
	lists := slices.DeleteFunc(slices.Clone(fields), func(s *slot) bool { return s.members == nil })
	if copied := slices.DeleteFunc(slices.Clone(lists), func(s *slot) bool { return s.Derived }); len(copied) > 0 {
		return copied
	}
	return lists
}

// forParts returns the schema by which a part of a long list is asked for a value, or s itself if that will do.
// A part may have fewer items than the whole needs, and may lack what stands beside the list, such as its total.
func (p *plan) forParts(s *node, depth int) *node {
	if depth == maxFieldDepth || p.itemMembers(p.alternatives(s)) == nil {
		return s
	}
	own := p.resolve(s)
	relaxed, changed := own.without("minItems"), own.get("minItems") != nil
	// each relaxes the schemas that a keyword holds.
	each := func(keyword string, relax func(*node) *node) {
		if all := own.get(keyword); all != nil {
			copied := &node{delim: all.delim, keys: all.keys}
			for i, kid := range all.kids {
				copied.kids = append(copied.kids, relax(kid))
				changed = changed || copied.kids[i] != kid
			}
			relaxed.set(keyword, copied)
		}
	}
	each("anyOf", func(option *node) *node { return p.forParts(option, depth+1) })
	each("properties", func(member *node) *node {
		options := p.alternatives(member)
		takesNull := func(s *node) bool {
			return s.get("type") != nil && bytes.Contains(s.get("type").json(), []byte(null))
		}
		if p.itemMembers(options) != nil || slices.ContainsFunc(options, takesNull) {
			return p.forParts(member, depth+1)
		}
		return nullable(member)
	})
	if items := own.get("items"); items != nil {
		relaxed.set("items", p.forParts(items, depth+1))
		changed = changed || relaxed.get("items") != items
	}
	if !changed {
		return s
	}
	return relaxed
}

// readRound asks for fields that do not depend on each other.
func (r *run) readRound(ctx context.Context, round []*slot, budget int, notes []string) (answers, error) {
	if r.opts.Lean { // The other ways of asking begin as they always have, since hosts have recorded that.
		r.markLong(r.overlong(round))
	}
	got := answers{}
	for pending := round; ; {
		batches := r.batches(slices.DeleteFunc(slices.Clone(pending), r.isLong))
		if len(batches) == 0 {
			break
		}
		read, err := r.readChunks(ctx, task{batches: batches, budget: budget, notes: notes})
		if err != nil {
			return nil, err
		}
		maps.Copy(got, read)
		pending = slices.Concat(slices.DeleteFunc(batches, func(batch []*slot) bool { return !r.givenUp(batch) })...)
	}
	long := slices.DeleteFunc(slices.Clone(round), func(s *slot) bool { return !r.isLong(s) })
	for _, lists := range r.batches(long) {
		groups := r.pack(r.units(lists), len(lists), math.MaxInt)
		read, err := r.readGroups(ctx, groups, lists, task{budget: budget, notes: notes})
		if err != nil {
			return nil, err
		}
		for _, s := range lists {
			got[s.Name] = r.join(s, read)
		}
	}
	for _, s := range round {
		if a := got[s.Name]; s.members != nil && a.err == nil && !s.Derived && !r.opts.NoEvidence {
			var others []*listing
			for _, other := range listsIn(round) {
				if other != s {
					others = append(others, listingsOf(got[other.Name].value)...)
				}
			}
			got[s.Name] = r.complete(ctx, s, a, others, budget)
		}
	}
	return got, nil
}

// readChunks is [run.readParts] for the whole document. If a list may be too long, the chunk
// where its rows start goes first and alone: the others are not asked if its reply is cut off.
func (r *run) readChunks(ctx context.Context, t task) (answers, error) {
	first := 0
	if lists := listsIn(slices.Concat(t.batches...)); len(r.parts) > 1 && len(lists) > 0 {
		if run := longestRun(r.units(lists)); len(run) > 0 {
			first = slices.IndexFunc(r.parts, func(p *part) bool { return p.End >= run[min(len(run)-1, 20)].End }) + 1
		}
	}
	before, err := r.readEach(ctx, r.parts[:first], t)
	if err != nil {
		return nil, err
	}
	after, err := r.readEach(ctx, r.parts[first:], t)
	return mergeAll(append(before, after...)), err
}

// longestRun returns the most records that follow each other.
func longestRun(units []unit) (longest []unit) {
	start := 0
	for i, u := range units {
		if !u.record {
			start = i + 1
		} else if i+1-start > len(longest) {
			longest = units[start : i+1]
		}
	}
	return longest
}

// overlong returns the lists among fields if it is plain beforehand that they need parts: the
// document is cut anyway and has a long run, or a table has their columns and too many rows.
func (r *run) overlong(fields []*slot) []*slot {
	lists := listsIn(fields)
	if len(lists) == 0 {
		return nil
	}
	run := longestRun(r.units(lists))
	named := func(s *slot) bool {
		heads := run[0].heads
		return len(heads) > 0 && s.namedBy(r.doc.Text[heads[len(heads)-1].Start:heads[len(heads)-1].End])
	}
	if answerTokens(run) > r.opts.maxTokens(len(fields)) && (len(r.parts) > 1 || slices.ContainsFunc(lists, named)) {
		return lists
	}
	return nil
}

func (r *run) markLong(lists []*slot) {
	for _, s := range lists {
		r.long.Store(s.Name, true)
	}
}

func (r *run) isLong(s *slot) bool {
	_, long := r.long.Load(s.Name)
	return long
}

// givenUp reports whether a batch has turned out to hold a list that needs parts.
func (r *run) givenUp(batch []*slot) bool { return slices.ContainsFunc(batch, r.isLong) }

// needsParts reports whether a failure means that the lists of a batch are too long, and notes that.
// The reply to a text that is far too short to fill it was cut off for another reason.
func (r *run) needsParts(err *assay.Error, batch []*slot) bool {
	const mostTokensPerToken = 20
	lists := listsIn(batch)
	if !cutOff(err) || len(lists) == 0 {
		return false
	}
	units := r.units(lists)
	if len(units) < 2 || countRecords(units) < minRowsToReread &&
		mostTokensPerToken*r.opts.Split.CountTokens(r.doc.Text) < r.opts.maxTokens(len(batch)) {
		return false
	}
	r.markLong(lists)
	return true
}

// listPart is what one part says about some lists.
type listPart struct {
	units []unit
	got   answers
}

// readGroups asks each group of units for lists. A group whose reply is cut off is halved.
func (r *run) readGroups(ctx context.Context, groups [][]unit, lists []*slot, t task) ([]listPart, error) {
	const patience = 3 // How many single rows may be cut off before any part has been read.
	var answered, hopeless atomic.Int32
	lists = slices.Clone(lists)
	for i, s := range lists {
		lists[i] = cmp.Or(s.inParts, s)
	}
	var read func(ctx context.Context, units []unit) []listPart
	read = func(ctx context.Context, units []unit) []listPart {
		got, err := r.askBatch(ctx, r.partOf(units), lists, t)
		switch {
		case err == nil:
			answered.Add(1)
			return []listPart{{units, got}}
		case !cutOff(err) && !tooLong(err), err == r.doomed():
		case len(units) > 1 && (answered.Load() > 0 || hopeless.Load() < patience):
			n := bestCut(units, (len(units)+2)/3, (len(units)+1)/2)
			return append(read(ctx, units[:n]), read(ctx, units[n:])...)
		default:
			hopeless.Add(1)
		}
		if !t.optional {
			r.fail(r.gapOf(units, err).asError())
		}
		return []listPart{{units, got}}
	}
	if len(groups) == 1 && len(groups[0]) > 1 && !t.optional { // All of it has been too much already.
		n := bestCut(groups[0], (len(groups[0])+2)/3, (len(groups[0])+1)/2)
		groups = [][]unit{groups[0][:n], groups[0][n:]}
	}
	parts, err := each(ctx, r.opts.Concurrency, groups, func(ctx context.Context, units []unit) ([]listPart, error) {
		return read(ctx, units), nil
	})
	return slices.Concat(parts...), err
}

// join unites what parts say about a field. A part that failed leaves a gap.
func (r *run) join(s *slot, parts []listPart) (all answer) {
	markOwnRows(s, parts)
	var gaps []Gap
	read := false
	for _, p := range parts {
		a := p.got[s.Name]
		if a.err == nil {
			all, read = mergeAnswers(all, a), true
			continue
		}
		gap := r.gapOf(p.units, a.err)
		if n := len(gaps) - 1; n >= 0 && gaps[n].End >= p.units[0].Start && gaps[n].Err.Kind == a.err.Kind {
			gaps[n].End, gaps[n].Rows = gap.End, gaps[n].Rows+gap.Rows
		} else {
			gaps = append(gaps, gap)
		}
	}
	if all.gaps = gaps; len(gaps) > 0 && (!read || all.value == nil) {
		return answer{err: gaps[0].asError()}
	}
	return all
}

// markOwnRows marks the items that are a row each, and so never another part's item again. A list with
// far fewer items than rows, such as the departments in a table of people, is not of that sort.
func markOwnRows(s *slot, parts []listPart) {
	if s.wire.get("uniqueItems").value() == true {
		return
	}
	own, rows := map[string][]*node{}, map[string]int{}
	for _, p := range parts {
		for _, l := range listingsOf(p.got[s.Name].value) {
			rows[l.field] += countRecords(p.units)
			for _, e := range l.entries {
				i, _ := slices.BinarySearchFunc(p.units, e.at, func(u unit, at int) int { return u.End - 1 - at })
				inRecord := i < len(p.units) && p.units[i].record && e.at >= p.units[i].Start &&
					!slices.ContainsFunc(p.units[i].heads, func(h span) bool { return h.Start <= e.at && e.at < h.End })
				if inRecord || e.at < 0 && !e.nests {
					own[l.field] = append(own[l.field], e.node)
				}
			}
		}
	}
	for field, items := range own {
		for _, item := range items {
			item.facts.ownRow = rows[field] > 0 && 2*len(items) >= rows[field]
		}
	}
}

func (r *run) gapOf(units []unit, err *assay.Error) Gap {
	p := r.partOf(units)
	return Gap{Start: p.Start, End: p.End, Line: r.lineAt(p.Start), Rows: countRecords(units), Err: err}
}

// asError returns the failure of a part as that of the whole list.
func (g Gap) asError() *assay.Error {
	e := *g.Err
	e.Err = fmt.Errorf("reading %s: %w", g.where(), cause(g.Err))
	return &e
}

func (g Gap) where() string {
	switch g.Rows {
	case 0:
		return fmt.Sprintf("the text from line %d on", g.Line)
	case 1:
		return fmt.Sprintf("the row in line %d", g.Line)
	}
	return fmt.Sprintf("%d rows from line %d on", g.Rows, g.Line)
}
