package extract

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/assay/assay/extract/internal/outline"
	"github.com/assay/assay/internal/input/mention"
)

// lack is the rows that a list has no items for.
type lack struct {
	// list is nil if the field is absent.
	list *node
	gaps []Gap
	// missing is how many items it lacks at least.
	missing int
	// reread is the text that is worth asking for again, in parts of at most managed rows.
	reread  []span
	managed int
}

// lacks compares the lists in a value with the rows that their items stand in. The rows of
// failed parts are left out. declined says that the model, asked for the rest, gave nothing.
func (r *run) lacks(s *slot, value *node, others []*listing, failed []Gap, declined bool) (all []lack) {
	lists := listingsOf(value)
	others = slices.Concat(others, lists)
	if value == nil {
		lists = []*listing{{}}
	}
	for _, l := range lists {
		if len(l.entries) < outline.MinRun && len(s.members) < 2 || s.limits(len(l.entries)) {
			continue
		}
		c := &coverage{run: r, slot: s, listing: l, others: others, failed: failed, declined: declined}
		if found := c.lack(); found.missing > 0 {
			all = append(all, found)
		}
	}
	return all
}

// coverage is how the items of one list lie over the blocks of a document.
type coverage struct {
	*run
	*listing
	slot     *slot
	others   []*listing
	failed   []Gap
	declined bool
	// items counts the items in each block, and covered has the blocks that hold a value of any.
	items   map[*outline.Block]int
	covered map[*outline.Block]bool
	// own has the record of each item that has one to itself.
	own map[*outline.Block]entry
}

// around calls f for the blocks that hold a byte, from the outside in, while it returns true.
func (c *coverage) around(offset int, f func(*outline.Block) bool) {
	for b := c.outline().At(offset); b != nil && f(b); {
		b = b.At(offset)
	}
}

func (c *coverage) cover(offset int) {
	c.around(offset, func(b *outline.Block) bool { c.covered[b] = true; return true })
}

func (c *coverage) lack() lack {
	c.items, c.covered, c.own = map[*outline.Block]int{}, map[*outline.Block]bool{}, map[*outline.Block]entry{}
	unplaced := 0
	for _, e := range c.entries {
		c.around(e.at, func(b *outline.Block) bool { c.items[b]++; return true })
		for _, n := range e.placed {
			c.cover(n.offset())
		}
		if e.at < 0 {
			unplaced++
		}
	}
	taken := map[string]int{}
	for _, e := range c.entries {
		c.around(e.at, func(b *outline.Block) bool {
			if !b.Repeated || c.items[b] > 1 || !b.Row && len(b.Kids) > 0 && holdsRun(b) && e.at >= b.Head.End {
				return true
			}
			c.own[b] = e
			taken[b.Kind]++
			return false
		})
	}
	c.coverOthers()
	runs := map[string][]*outline.Block{}
	c.outline().Walk(func(b *outline.Block) bool {
		if taken[b.Kind] > 0 || b.Row && len(c.entries) == 0 {
			runs[b.Kind] = append(runs[b.Kind], b)
		}
		return true
	})
	found := lack{list: c.top, managed: math.MaxInt}
	for _, kind := range slices.Sorted(maps.Keys(runs)) {
		named := runs[kind][0].Row && c.slot.namedBy(c.textOf(runs[kind][0].Parent.Head))
		if (named || taken[kind] >= outline.MinRun) && 4*taken[kind] >= len(c.entries)-unplaced {
			c.compare(runs[kind], &found)
		}
	}
	found.missing = -unplaced // An item without a place may be that of any row.
	for _, g := range found.gaps {
		found.missing += g.Rows
	}
	return found
}

// coverOthers covers the items of the lists that share no record with this one, as
// where one table holds both goods and services, or both groups and their lines.
func (c *coverage) coverOthers() {
	for _, other := range c.others {
		shares := len(c.own) == 0 || other == c.listing
		for _, e := range other.entries {
			c.around(e.at, func(b *outline.Block) bool {
				shares = shares || c.own[b].node != nil
				return !shares
			})
		}
		for i := 0; i < len(other.entries) && !shares; i++ {
			c.cover(other.entries[i].at)
		}
	}
}

func (c *coverage) textOf(s span) string { return c.doc.Text[s.Start:s.End] }

// scope returns the block within which records belong together. A table may go on after a page break.
func scope(b *outline.Block) *outline.Block {
	if b.Row {
		return b.Parent.Parent
	}
	return b.Parent
}

// compare adds the records of one kind that should have an item and have none.
func (c *coverage) compare(records []*outline.Block, to *lack) {
	records = slices.DeleteFunc(records, func(b *outline.Block) bool {
		return !c.covered[b] && (totalRow.MatchString(c.textOf(b.Span)) ||
			slices.ContainsFunc(c.failed, func(g Gap) bool { return g.overlaps(b.Start, b.End) }))
	})
	if !slices.ContainsFunc(records, func(b *outline.Block) bool { return !c.covered[b] }) {
		return
	}
	taken := slices.DeleteFunc(slices.Clone(records), func(b *outline.Block) bool { return c.own[b].node == nil })
	if len(taken) > 0 && !taken[0].Row && !c.areItems(taken) {
		return
	}
	if !c.keyed {
		c.coverRepeats()
	}
	scopes := map[*outline.Block]bool{}
	for _, b := range taken {
		scopes[scope(b)] = true
	}
	// Under other headings the same table may be about others, unless the list has run through several.
	counts := func(b *outline.Block) bool {
		return len(taken) == 0 || scopes[scope(b)] || len(scopes) >= outline.MinRun && b.Start > taken[0].Start
	}
	like := c.likeness(taken)
	var left []*outline.Block
	var gaps []Gap
	var reread []span
	open, streak, streaks, longest := false, 0, 0, 0
	for _, b := range records {
		switch {
		case c.covered[b]:
			if open, streak = false, streak+1; streak == 1 {
				streaks++
			}
			longest = max(longest, streak)
		case !like(b) && !open:
		case counts(b):
			if !open {
				gaps, reread = append(gaps, Gap{Start: b.Start, Line: c.lineAt(b.Start)}), append(reread, b.Span)
			}
			g := &gaps[len(gaps)-1]
			if open, streak, reread[len(reread)-1].End = true, 0, b.End; like(b) {
				g.End, g.Rows, left = b.End, g.Rows+1, append(left, b)
			}
		case open && like(b): // The model stopped before it came here.
			reread[len(reread)-1].End = b.End
		}
	}
	if len(left) == 0 || c.selects(taken, left) {
		return
	}
	to.gaps = append(to.gaps, gaps...)
	// Scattered items may be a choice, and asking for the other rows would only coax the model.
	if len(taken)+len(left) >= minRowsToReread && len(taken) > 0 &&
		(len(taken) >= outline.MinRun*streaks || left[0].Start > taken[len(taken)-1].Start) {
		to.reread, to.managed = append(to.reread, reread...), min(to.managed, max(longest, 5))
	}
}

// totalRow matches a row that sums up others.
var totalRow = regexp.MustCompile(`(?i)^[^\pL]*(sub-?total|(grand )?total|sum|net|gross|vat|tax|balance|amount due|` +
	`carried forward|(zwischen|gesamt|end|netto|brutto)?summe|(gesamt|netto|brutto|rechnungs|end)betrag|gesamt|` +
	`netto|brutto|zzgl|mwst|ust|umsatzsteuer|mehrwertsteuer|übertrag)\b`)

// areItems reports whether records are their items, and do not merely mention them:
// most begin with a value of theirs, or have a third of their text in such values.
func (c *coverage) areItems(records []*outline.Block) bool {
	n := 0
	for _, b := range records {
		size, first := 0, b.End
		for _, v := range c.own[b].placed {
			if at := v.facts.spot.at; at.Start >= b.Start && at.End <= b.End && v.facts.value != nil {
				size, first = size+at.End-at.Start, min(first, at.Start)
			}
		}
		before := strings.TrimRight(c.doc.Text[b.Start:first], " *_[")
		begins := !strings.ContainsFunc(before, unicode.IsLetter) || strings.HasSuffix(before, ":") && len(before) < 20
		if 3*size >= b.End-b.Start || size > 0 && begins {
			n++
		}
	}
	return 4*n >= 3*len(records)
}

// coverRepeats covers the other places of items without numbers, if the list names once what many rows have.
func (c *coverage) coverRepeats() {
	repeats := map[string][]mention.Place{}
	for _, e := range c.entries {
		var rarest []mention.Place
		key := ""
		for _, n := range e.placed {
			if n.facts.value == nil {
				continue
			}
			if n.facts.spot.at.Kind == mention.Number && e.delim != 0 {
				rarest = nil
				break
			}
			if places := c.parts[0].whole.locate(*n.facts.value); rarest == nil || len(places) < len(rarest) {
				rarest, key = places, n.fold()
			}
		}
		if len(rarest) > 1 {
			repeats[key] = rarest
		}
	}
	if 2*len(repeats) < len(c.entries) {
		return
	}
	for _, places := range repeats {
		for _, p := range places {
			c.cover(p.Start)
		}
	}
}

// likeness returns a test of whether a record has what all of some others have: the
// same kinds of mentions, and as many filled cells or about their length.
func (c *coverage) likeness(records []*outline.Block) func(*outline.Block) bool {
	kindsIn := func(b *outline.Block) map[mention.Kind]bool {
		kinds := map[mention.Kind]bool{}
		for _, m := range c.parts[0].whole.read().Between(b.Start, b.End) {
			kinds[m.Kind] = true
		}
		return kinds
	}
	size := func(b *outline.Block) int {
		if !b.Row {
			return b.End - b.Start
		}
		cells := strings.Split(c.textOf(b.Span), "|")
		return len(slices.DeleteFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) == "" }))
	}
	var common map[mention.Kind]bool
	least, most := 0, 0
	for i, b := range records {
		kinds := kindsIn(b)
		if i == 0 {
			common, least = kinds, size(b)
		}
		maps.DeleteFunc(common, func(k mention.Kind, _ bool) bool { return !kinds[k] })
		least, most = min(least, size(b)), max(most, size(b))
	}
	return func(b *outline.Block) bool {
		kinds, n := kindsIn(b), size(b)
		for k := range common {
			if !kinds[k] {
				return false
			}
		}
		return b.Row && n >= max(least, 1) || !b.Row && 3*n >= least && n <= 3*most
	}
}

// choosing matches the words by which a field asks for some rows only.
var choosing = regexp.MustCompile(`(?i)(^|[^\pL])((only|except|excluding|whose|top|largest|biggest|highest|lowest|` +
	`cheapest|latest|newest|oldest|most|at least|(more|less|fewer|greater|older) than|` +
	`(who|that|which) (are|is|have|has) (not|no|still)|nur|ausschließlich|außer|deren|mindestens|höchstens|` +
	`(mehr|weniger) als|(größ|wichtigs|teuers|neues|höchs)ten?)([^\pL]|$)|` +
	`(over|above|under|below|before|after|since|first|last|über|unter|ab|vor|nach|seit|ersten|letzten) [$€£]?\d)`)

// told returns the field's name and all that a model is told about it.
func (s *slot) told() string {
	name := strings.ReplaceAll(innerCapital.ReplaceAllString(s.Name, "$1 $2"), "_", " ")
	return name + " " + s.description + " " + s.Extract
}

// limits reports whether the field asks for just n items.
func (s *slot) limits(n int) bool {
	count := strconv.Itoa(n)
	return scalarText(s.wire.get("maxItems")) == count || slices.Contains(strings.Fields(s.told()), count)
}

// selects reports whether the field plainly asks for some rows only: it says so, or
// the rows that were taken have a word that those left lack. The first rows of a sorted
// table have that by chance, so for them it takes more.
func (c *coverage) selects(taken, left []*outline.Block) bool {
	const few = 10
	stopped := len(taken) > 0 && left[0].Start > taken[len(taken)-1].Start && !c.declined
	if choosing.MatchString(c.slot.told()) && (!stopped || len(taken) < few) {
		return true
	}
	counts := map[string]int{}
	for _, b := range taken {
		for _, word := range slices.Compact(slices.Sorted(slices.Values(wordsOf(c.textOf(b.Span))))) {
			counts[word]++
		}
	}
	maps.DeleteFunc(counts, func(_ string, n int) bool { return n < len(taken) })
	for _, b := range left {
		for _, word := range wordsOf(c.textOf(b.Span)) {
			delete(counts, word)
		}
	}
	told := wordsOf(c.slot.told())
	for word := range counts {
		if !stopped && len(taken) >= outline.MinRun || sharesStem(told, word) {
			return true
		}
	}
	// With no item at all, only a name that says no more than "a list of these" asks for every row.
	return len(taken) == 0 && len(told) > 1 && !slices.ContainsFunc(told, func(word string) bool {
		return word == "all" || word == "every" || word == "alle"
	})
}

func sharesStem(words []string, word string) bool {
	return slices.ContainsFunc(words, func(other string) bool {
		return other == word && len(word) > 1 ||
			min(len(word), len(other)) > 3 && (strings.HasPrefix(other, word) || strings.HasPrefix(word, other))
	})
}

// namedBy reports whether a table's header names at least two, and half, of the members of the field's items.
func (s *slot) namedBy(header string) bool {
	words, n := wordsOf(strings.ReplaceAll(header, "-", "")), 0
	for _, member := range s.members {
		label := cmp.Or(s.Fields.find(member), &Field{}).Label
		names := wordsOf(innerCapital.ReplaceAllString(member, "$1 $2") + " " + label)
		if slices.ContainsFunc(names, func(word string) bool { return sharesStem(words, word) }) {
			n++
		}
	}
	return n >= 2 && 2*n >= len(s.members)
}
