package order

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// gutter is a strip of white that runs down through rows[first:end].
type gutter struct {
	left, right float64
	first, end  int
}

// columns returns rows in parts that are read one after the other. A part may
// still hold a table, but no columns of prose.
func columns(rows []row, depth int) [][]row {
	const maxDepth, maxTries = 12, 40
	if len(rows) < 2 || depth > maxDepth {
		return [][]row{rows}
	}
	found := gutters(rows)
	var best gutter
	for _, g := range found[:min(len(found), maxTries)] {
		// A shorter strip may take in more of the same columns.
		better := func() bool {
			return g.end-g.first > best.end-best.first && (best.end == 0 || g.first <= best.first && g.end >= best.end)
		}
		if better() {
			if g.first, g.end = g.divides(rows); better() {
				best = g
			}
		}
	}
	if best.end == 0 {
		return [][]row{rows}
	}
	left, right := best.sides(rows[best.first:best.end])
	below := rows[best.end:]
	// The paragraph may go on below a side box.
	if len(below) > 0 && len(left) > 0 && prose(left, true) && !prose(right, false) {
		n := len(blocks(append(slices.Clone(left[len(left)-1:]), below...), 0.6)[0]) - 1
		if math.Abs(below[0].start()-left[len(left)-1].start()) < 0.2*below[0].size && len(below[0].beside(false)) > 3 {
			left, below = append(left, below[:n]...), below[n:]
		}
	}
	var parts [][]row
	for _, part := range [][]row{rows[:best.first], left, carryOver(left, right), below} {
		parts = append(parts, columns(part, depth+1)...)
	}
	return parts
}

// carryOver completes a word that is broken at the foot of the left column, and returns what is left of the right.
func carryOver(left, right []row) []row {
	if len(left) == 0 || len(right) == 0 || len(right[0].run) < 2 {
		return right
	}
	last, rest := &left[len(left)-1], right[0].run[0]
	stem := last.run[len(last.run)-1]
	if first, _ := utf8.DecodeRuneInString(rest.Text); unicode.IsLower(first) && broken(stem.Text, rest.Text) {
		rest.Start, rest.End, rest.Baseline, rest.carried = stem.End, stem.End, stem.Baseline, true
		last.run, right[0].run = append(last.run, rest), right[0].run[1:]
	}
	return right
}

// gutters returns the strips that have words on both sides, the longest first.
func gutters(rows []row) (found []gutter) {
	const maxOpen = 200
	width := 0.7 * median(rows, func(r row) float64 { return r.size })
	var open []gutter
	for i := 0; i <= len(rows); i++ {
		var gaps, next []gutter
		if i < len(rows) {
			gaps = rows[i].gaps(width)
		}
		for _, g := range open {
			before := len(next)
			for _, gap := range gaps {
				if left, right := max(g.left, gap.left), min(g.right, gap.right); right-left >= width {
					next = append(next, gutter{left: left, right: right, first: g.first})
				}
			}
			if g.end = i; len(next) == before && g.end-g.first >= 2 && !math.IsInf(g.right-g.left, 0) {
				found = append(found, g)
			}
		}
		for _, gap := range gaps {
			if !slices.ContainsFunc(next, func(g gutter) bool { return g.left == gap.left && g.right == gap.right }) {
				next = append(next, gutter{left: gap.left, right: gap.right, first: i})
			}
		}
		// Of strips that have narrowed to the same, the one that began first stays.
		slices.SortStableFunc(next, func(a, b gutter) int {
			return cmp.Or(cmp.Compare(a.left, b.left), cmp.Compare(a.right, b.right), cmp.Compare(a.first, b.first))
		})
		open = slices.CompactFunc(next, func(a, b gutter) bool { return a.left == b.left && a.right == b.right })
		open = open[:min(len(open), maxOpen)]
	}
	slices.SortStableFunc(found, func(a, b gutter) int { return cmp.Compare(b.end-b.first, a.end-a.first) })
	return found
}

// gaps returns the row's stretches of white that have at least that width, with both margins.
func (r row) gaps(width float64) (gaps []gutter) {
	edge := math.Inf(-1)
	for _, w := range r.run {
		if w.Start-edge >= width {
			gaps = append(gaps, gutter{left: edge, right: w.Start})
		}
		edge = max(edge, w.End)
	}
	return append(gaps, gutter{left: edge, right: math.Inf(1)})
}

// sides returns the rows to the left and to the right of g.
func (g gutter) sides(rows []row) (left, right []row) {
	before, after := make([]run, len(rows)), make([]run, len(rows))
	for i, r := range rows {
		n, _ := slices.BinarySearchFunc(r.run, g.right, func(w Word, x float64) int { return cmp.Compare(w.Start, x) })
		before[i], after[i] = r.run[:n], r.run[n:]
	}
	return rowsOf(slices.Concat(before...)), rowsOf(slices.Concat(after...))
}

// divides returns the rows in which g runs between two columns, and not through a table.
func (g gutter) divides(rows []row) (first, end int) {
	at := g.first
	var parts [][]row
	for _, block := range blocks(rows[g.first:g.end], 1) {
		parts = append(parts, g.setOff(block)...)
	}
	for i, part := range parts {
		if first, end = at, at+len(part); !apart(g.sides(part)) {
			at = end
			continue
		}
		for _, above := range slices.Backward(parts[:i]) {
			if !drawnApart(g.sides(rows[first-len(above):end])) || tabular(g.sides(above)) {
				break
			}
			first -= len(above)
		}
		ordered, reach := part[0].run[0].Order > 0, end
		for _, below := range parts[i+1:] {
			reach += len(below)
			left, right := g.sides(below)
			if tabular(left, right) ||
				(ordered && !drawnApart(g.sides(rows[first:reach])) && drawnApart(g.sides(part))) {
				break
			}
			if drawnApart(g.sides(rows[first:reach])) || (!ordered || !drawnApart(left, right)) && apart(left, right) {
				end = reach
			}
		}
		return first, end
	}
	return 0, 0
}

// setOff cuts a block around its columns, if the file draws a table or a text straight before or after them.
func (g gutter) setOff(block []row) (parts [][]row) {
	const minRows = 4
	// earliest[i] is the first that is drawn of block[i:].
	earliest := slices.Repeat([]int{math.MaxInt}, len(block)+1)
	for i := len(block) - 1; i >= 0; i-- {
		first, _ := drawnBetween(block[i : i+1])
		earliest[i] = min(first, earliest[i+1])
	}
	done, start, latest := 0, 0, 0
	for end := 1; end <= len(block); end++ {
		_, last := drawnBetween(block[end-1 : end])
		if latest = max(latest, last); latest >= earliest[end] || (end < len(block) && block[end].start() >= g.right) {
			continue
		}
		if end-start >= minRows && end-start < len(block) {
			left, right := g.sides(block[start:end])
			if drawnApart(left, right) && len(left) > 2 && (prose(right, false) || form(right) || address(left)) {
				for start > done && block[start-1].end() <= g.left &&
					len(block[start-1].gaps(2*block[start].size)) == 2 {
					start--
				}
				parts, done = append(parts, block[done:start], block[start:end]), end
			}
		}
		start = end
	}
	return slices.DeleteFunc(append(parts, block[done:]), func(part []row) bool { return len(part) == 0 })
}

// apart reports whether two sides of a gutter are texts of their own.
func apart(left, right []row) bool {
	if len(left) < 2 || len(right) < 2 {
		return false
	}
	leftProse, rightProse := prose(left, true), prose(right, false)
	level, drawn := levelShare(left, right) > 0.6, drawnApart(left, right)
	switch {
	case leftProse && rightProse, drawn && form(right):
		return true
	case (drawn || left[0].run[0].Order == 0) && address(left):
		return share(right, func(r row) bool { return r.beside(false).numeric() }) <= 0.5
	case tabular(left, right):
		return drawn && labelled(right) && !labelled(left)
	case drawn && wordy(left, true) && wordy(right, false):
		return true
	case leftProse || rightProse:
		return min(len(left), len(right)) >= 3 && (drawn || (!level && left[0].run[0].Order == 0))
	}
	return drawn && (!level || labelled(right))
}

// tabular reports whether the sides are level with each other, and one has numbers beside the gutter or is a table.
func tabular(left, right []row) bool {
	numbers := func(rows []row, last bool) bool {
		return share(rows, func(r row) bool { return r.beside(last).numeric() || len(r.gaps(2*r.size)) > 2 }) > 0.5
	}
	return min(len(left), len(right)) >= 2 && levelShare(left, right) > 0.6 &&
		(numbers(left, true) || numbers(right, false)) && (!prose(left, true) || !prose(right, false))
}

// beside returns the row's first or last words, up to a wide gap.
func (r row) beside(last bool) run {
	start := 0
	for i := 1; i < len(r.run); i++ {
		if r.run[i].Start-r.run[i-1].End > 2*r.size {
			if !last {
				return r.run[:i]
			}
			start = i
		}
	}
	return r.run[start:]
}

// prose reports whether the rows' first or last words are running text: long lines
// of about one width, of which some go on with a sentence.
func prose(rows []row, last bool) bool {
	var long []run
	for _, r := range rows {
		line := r.beside(last)
		if text := line.text(); (len(line) >= 3 && len(text) >= 18 || len(text) >= 30) && !line.numeric() {
			long = append(long, line)
		}
	}
	width := median(long, func(r run) float64 { return r.end() - r.start() })
	full := share(long, func(r run) bool { return math.Abs(r.end()-r.start()-width) < 0.2*width })
	goesOn := share(long, func(r run) bool {
		first, _ := utf8.DecodeRuneInString(r[0].Text)
		return unicode.In(first, unicode.Ll, unicode.Lo)
	})
	// So many long lines in a row are no table's cells, however they start.
	many := len(long) >= 8 && share(rows, func(r row) bool { return len(r.beside(last)) >= 5 }) > 0.8
	return len(long) >= min(3, len(rows)) && 5*len(long) >= 2*len(rows) && full >= 0.5 && (goesOn >= 0.15 || many)
}

// wordy reports whether two rows and a third of all have several words beside the gutter.
func wordy(rows []row, last bool) bool {
	return share(rows, func(r row) bool { return len(r.beside(last)) >= 4 }) >= max(0.33, 1.99/float64(len(rows)))
}

var postalTown = regexp.MustCompile(
	`^([A-Z]{1,2}-)?\d{4,5} ([A-Z]{2} )?\p{Lu}\pL|\pL,? \d{5}(-\d{4})?$|\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}$`)

// address reports whether the rows are a postal address: a few lines, of which the town is one of the last.
func address(rows []row) bool {
	const maxLines = 9
	if len(rows) > maxLines || slices.ContainsFunc(rows, func(r row) bool { return len(r.gaps(2*r.size)) > 2 }) {
		return false
	}
	town := slices.IndexFunc(rows, func(r row) bool { return postalTown.MatchString(r.text()) })
	return town >= max(2, len(rows)-3)
}

// labelled reports whether most rows are a label and its value.
func labelled(rows []row) bool {
	return share(rows, func(r row) bool { return strings.Contains(r.text(), ": ") }) > 0.6
}

// form reports whether the rows are a label and its value each, drawn in pairs. The last two columns
// of a table that is drawn column by column are not.
func form(rows []row) bool {
	latest := 0
	for i, r := range rows {
		first, last := drawnBetween(rows[i : i+1])
		if first <= latest {
			return false
		}
		latest = last
		if r.beside(false).numeric() {
			return false
		}
	}
	return len(rows) >= 2 && share(rows, func(r row) bool { return len(r.gaps(r.size)) == 3 }) > 0.6
}

// levelShare returns the share of the shorter side's rows that have one of the other side on their baseline.
func levelShare(left, right []row) float64 {
	if len(left) > len(right) {
		left, right = right, left
	}
	return share(left, func(r row) bool {
		i, _ := slices.BinarySearchFunc(right, r.baseline-0.25*r.size, func(other row, y float64) int {
			return cmp.Compare(other.baseline, y)
		})
		return i < len(right) && right[i].baseline < r.baseline+0.25*r.size
	})
}

// drawnApart reports whether the file draws one side wholly before the other.
func drawnApart(left, right []row) bool {
	leftFirst, leftLast := drawnBetween(left)
	rightFirst, rightLast := drawnBetween(right)
	return min(leftFirst, rightFirst) > 0 && (leftLast < rightFirst || rightLast < leftFirst)
}

// drawnBetween returns the lowest and the highest Order in rows.
func drawnBetween(rows []row) (first, last int) {
	first = math.MaxInt
	for _, r := range rows {
		for i := range r.run {
			first, last = min(first, r.run[i].Order), max(last, r.run[i].Order)
		}
	}
	return first, last
}

func share[T any](items []T, holds func(T) bool) float64 {
	n := 0
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return float64(n) / float64(max(len(items), 1))
}
