package extract

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay/assay/internal/input/mention"
)

// maxTries caps the places that are weighed for one value, which keeps the time linear.
const maxTries = 400

// rows places the items of one list.
type rows struct {
	text  *mention.Text
	items [][]*placing
	// demand counts the items that have a member with the same value.
	demand map[[2]string]int
}

// arrange moves the members of each item to places that stand together, and
// marks those that have a place only in another row. The list starts at an offset, and
// arrange returns the one after its last item.
func arrange(text *mention.Text, list []*item, start int) int {
	r := &rows{text: text, demand: map[[2]string]int{}}
	for _, entry := range list {
		members := slices.DeleteFunc(slices.Clone(entry.members), func(v *placing) bool { return !v.inText() })
		for _, v := range members {
			r.demand[v.identity()]++
		}
		if len(members) > 0 {
			r.items = append(r.items, members)
		}
	}
	taken := map[seat]bool{}
	for _, members := range r.items {
		start = r.gather(members, start, taken)
	}
	r.separate()
	return start
}

// seat is a place as that of one member.
type seat struct {
	name   string
	offset int
}

func (v *placing) seat() seat { return seat{v.name, v.chosen.at.Start} }

func (v *placing) identity() [2]string {
	if v.value == nil {
		return [2]string{v.name, v.chosen.text[v.chosen.quote.Start:v.chosen.quote.End]}
	}
	return [2]string{v.name, v.value.Text}
}

// shared reports whether a value has fewer places than items, as a currency in a table's header has.
func (r *rows) shared(v *placing) bool { return len(v.spots) < r.demand[v.identity()] }

// from returns the index of the first spot at or after an offset.
func (v *placing) from(offset int) int {
	i, _ := slices.BinarySearchFunc(v.spots, offset, func(s spot, offset int) int { return s.at.Start - offset })
	return i
}

// gather tries the places of an item's rarest member, from an offset on, and takes the
// first at which the others are nearest. It returns the offset after that place.
func (r *rows) gather(members []*placing, after int, taken map[seat]bool) int {
	own := slices.DeleteFunc(slices.Clone(members), r.shared)
	if len(own) == 0 {
		own = members
	}
	anchor := slices.MinFunc(own, func(a, b *placing) int { return cmp.Compare(len(a.spots), len(b.spots)) })
	const again = 1000 // What it costs to take the place of an earlier item.
	first, least := anchor.from(after), -1
	for n := 0; n < min(len(anchor.spots), maxTries) && least != 0; n++ {
		s, cost := anchor.spots[(first+n)%len(anchor.spots)], 0
		if taken[seat{anchor.name, s.at.Start}] {
			cost = again
		}
		if len(members) == 1 && s.at.Support < mention.States {
			cost++
		}
		for _, v := range own {
			_, distance := r.nearest(v, s.at.Start)
			cost += distance
		}
		if least < 0 || cost < least {
			anchor.chosen, least = s, cost
		}
	}
	taken[anchor.seat()] = true
	for _, v := range members {
		if v != anchor {
			v.chosen, _ = r.nearest(v, anchor.chosen.at.Start)
		}
	}
	return anchor.chosen.at.Start + 1
}

// nearest returns the spot of v that is the fewest lines from an offset. Another paragraph counts as further.
func (r *rows) nearest(v *placing, offset int) (best spot, least int) {
	here, i := r.text.Position(offset), v.from(offset)
	least = -1
	for _, n := range []int{i, i - 1} {
		if n < 0 || n == len(v.spots) {
			continue
		}
		there := r.text.Position(v.spots[n].at.Start)
		distance := max(there.Line-here.Line, here.Line-there.Line)
		if there.Block != here.Block {
			distance += 3
		}
		s := v.spots[n]
		nearer := offset-s.at.End < best.at.Start-offset && distance == 0
		if least < 0 || distance < least || distance == least && (s.at.Support > best.at.Support || nearer) {
			best, least = s, distance
		}
	}
	return best, least
}

// row is the stretch of the text that belongs to an item. It ends where the next begins.
type row struct {
	members []*placing
	// key is the member that says which item it is.
	key   *placing
	at    mention.Position
	start int
}

// separate gives each item a row around its key, and moves its members into that row or else marks them.
func (r *rows) separate() {
	all := r.keyed()
	users := map[seat]int{}
	for _, members := range r.items {
		for _, v := range members {
			users[v.seat()]++
		}
	}
	inColumns := len(all) > 1 && all[0].at.Table && all[0].at.Line == all[len(all)-1].at.Line &&
		all[0].at.Cell != all[1].at.Cell
	for n, own := range all {
		astray := 0
		for _, v := range own.members {
			switch {
			case v == own.key:
			case inColumns:
				v.astray = !r.intoColumn(v, own)
			case !r.intoRow(v, all, n):
				v.astray = r.belongsElsewhere(v, all, n, users[v.seat()] > 1)
			}
			if v.astray {
				astray++
			}
		}
		repeats := n > 0 && len(own.members) > 1 && slices.EqualFunc(own.members, all[n-1].members,
			func(v, w *placing) bool { return v.seat() == w.seat() })
		for _, v := range own.members { // If most are astray, the key may be what is wrong.
			v.astray = v.astray || repeats || 2*astray > len(own.members)
		}
	}
}

// keyed returns the rows in the order of the text. The key is the member that
// tells most items apart; a text is a better one than a number.
func (r *rows) keyed() (all []row) {
	seats, worth, name := map[seat]bool{}, map[string]int{}, ""
	for _, members := range r.items {
		for _, v := range members {
			if !seats[v.seat()] && v.value != nil {
				if seats[v.seat()], worth[v.name] = true, worth[v.name]+2; v.chosen.at.Kind == mention.Words {
					worth[v.name]++
				}
			}
		}
	}
	for _, members := range r.items {
		for _, v := range members {
			if v.name == mapKey || name != mapKey && worth[v.name] > worth[name] {
				name = v.name
			}
		}
	}
	var leads []int // How many lines of an item stand above its key.
	for _, members := range r.items {
		if i := slices.IndexFunc(members, func(v *placing) bool { return v.name == name }); i >= 0 {
			own, lead := row{members: members, key: members[i], at: r.text.Position(members[i].chosen.at.Start)}, 0
			for _, v := range members {
				if !r.shared(v) && !own.at.Table {
					lead = max(lead, own.at.Line-r.text.Position(v.chosen.at.Start).Line)
				}
			}
			all, leads = append(all, own), append(leads, lead)
		}
	}
	slices.SortStableFunc(all, func(a, b row) int { return cmp.Compare(a.key.chosen.at.Start, b.key.chosen.at.Start) })
	slices.Sort(leads)
	for n := range all {
		own := &all[n]
		switch {
		case n > 0 && all[n-1].at.Line == own.at.Line:
			own.start = r.startInLine(all[n-1], *own, all[0])
		case !own.at.Table && (n == 0 || all[n-1].at.Block != own.at.Block):
			own.start = r.text.LineStart(min(own.at.Block, own.at.Line-leads[(len(leads)-1)/2]))
		default:
			own.start = r.text.LineStart(own.at.Line - leads[(len(leads)-1)/2])
		}
		if n > 0 {
			own.start = max(own.start, min(all[n-1].key.chosen.at.End, own.key.chosen.at.Start))
		}
	}
	return all
}

// startInLine returns where an item starts that shares a line with the one before. It has
// before its key what the list's first item has there: "2 apples and 3 pears".
func (r *rows) startInLine(before, own, first row) int {
	start := own.key.chosen.at.Start
	for _, v := range own.members {
		leading := slices.ContainsFunc(first.members, func(w *placing) bool {
			return w.name == v.name && w.chosen.at.Start < first.key.chosen.at.Start
		})
		if i := v.from(own.key.chosen.at.Start) - 1; leading && i >= 0 &&
			v.spots[i].at.Start >= before.key.chosen.at.End {
			start = min(start, v.spots[i].at.Start)
		}
	}
	return start
}

// intoRow moves a member into the n-th row, if it has a place there.
func (r *rows) intoRow(v *placing, all []row, n int) bool {
	inside := func(s spot) bool {
		beyond := n+1 < len(all) && s.at.Start >= all[n+1].start && all[n+1].start > all[n].key.chosen.at.Start
		return s.at.End > all[n].start && !beyond && !r.parallel(all[n], v, s)
	}
	if inside(v.chosen) {
		return true
	}
	if i := v.from(all[n].start); i < len(v.spots) && inside(v.spots[i]) {
		v.chosen = v.spots[i]
		return true
	}
	return false
}

// parallel reports whether a member's spot is in another record of the text than its row, which has its own
// entry there. That record need not be among the items.
func (r *rows) parallel(own row, v *placing, s spot) bool {
	key, line := own.key.chosen.at, r.text.Position(s.at.Start).Line
	if start, ok := r.text.Attached(key.End, s.at.Start); ok && line == own.at.Line &&
		own.spares(mention.Mention{Start: start, End: start + 1}) {
		return true
	}
	if own.at.Table || line == own.at.Line {
		return r.text.Parallel(key.Start, s.at.Start)
	}
	if own.key.name == mapKey && v.name == "" { // A key with something after it has its value there.
		rest := strings.TrimRight(s.text[key.End:max(key.End, r.text.LineEnd(own.at.Line))], " *")
		if strings.ContainsFunc(rest, isAlnum) && !strings.HasSuffix(rest, ":") &&
			strings.ContainsFunc(s.text[r.text.LineStart(line):s.at.Start], isAlnum) {
			return true
		}
	}
	if line < own.at.Line || s.at.Kind == mention.Words {
		return r.text.Parallel(key.Start, s.at.Start)
	}
	if r.text.Parallel(key.Start, s.at.Start) { // If its members take all that the row has, it goes on in that line.
		return r.hasSpare(own, r.text.LineStart(line), s.at.Kind)
	}
	return slices.ContainsFunc(r.text.Forerunners(key.Start, s.at.Start), own.spares)
}

// intoColumn moves a member into its item's column, in a table that has a column for
// each item. A member outside that table, or before the items' columns, may stay.
func (r *rows) intoColumn(v *placing, own row) bool {
	spots := v.spots[v.from(r.text.LineStart(own.at.Block)):]
	for _, s := range spots[:min(len(spots), maxTries)] {
		if at := r.text.Position(s.at.Start); at.Block == own.at.Block && at.Cell == own.at.Cell {
			v.chosen = s
			return true
		}
	}
	at := r.text.Position(v.chosen.at.Start)
	return at.Block != own.at.Block || at.Cell <= 1
}

// belongsElsewhere reports whether a member outside its own row stands in another
// item's, and not in a heading or a remark that holds for several.
func (r *rows) belongsElsewhere(v *placing, all []row, index int, shared bool) bool {
	own, offset := all[index], v.chosen.at.Start
	at := r.text.Position(offset)
	if r.parallel(own, v, v.chosen) {
		return true
	}
	n, _ := slices.BinarySearchFunc(all, offset, func(other row, offset int) int { return other.start - 1 - offset })
	switch {
	case n == 0:
		return false
	case at.Table && at.Block == own.at.Block:
		return !shared && r.text.Continues(own.key.chosen.at.Start, offset)
	case shared && at.Line == own.at.Line: // Items of one sentence may share a value, unless they have their own.
		end := r.text.LineEnd(at.Line)
		if index+1 < len(all) {
			end = min(end, all[index+1].start)
		}
		return r.hasSpare(own, end, v.chosen.at.Kind)
	}
	return slices.ContainsFunc(all[n-1].members, func(w *placing) bool {
		if shared { // A heading is also used by the items under it, but stands in none of their lines.
			return w.seat() == v.seat() && (at.Line >= all[n-1].at.Line ||
				at.Block != own.at.Block && at.Block == all[n-1].at.Block)
		}
		return r.text.Position(w.chosen.at.Start).Block == at.Block
	})
}

// hasSpare reports whether a row, up to an offset, has a mention of a kind that none of its members takes.
func (r *rows) hasSpare(own row, end int, kind mention.Kind) bool {
	mentions := r.text.Between(own.start, end)
	return slices.ContainsFunc(mentions[:min(len(mentions), maxTries)], func(m mention.Mention) bool {
		return m.Kind == kind && own.spares(m)
	})
}

// spares reports whether none of a row's members takes a mention.
func (own row) spares(m mention.Mention) bool {
	return !slices.ContainsFunc(own.members, func(v *placing) bool {
		return v.chosen.at.Start < m.End && m.Start < v.chosen.at.End
	})
}
