package order

import (
	"cmp"
	"slices"
)

// MaxRule is the thickness, in points, above which a line is a bar.
const MaxRule = 5

// Rules are the straight lines that a page draws, as they lie beside text of one direction.
type Rules struct {
	// Each is sorted by where it lies, and has no thickness.
	level, upright []Rect
}

// NewRules takes the bounds of lines, and turns them as [Turn] does.
func NewRules(drawn []Rect, angle float64) (r Rules) {
	for _, rule := range drawn {
		rule = rule.Turned(angle)
		switch x, y := rule.Center(); {
		case min(rule.Width(), rule.Height()) > MaxRule:
		case rule.Width() > rule.Height():
			r.level = append(r.level, Rect{rule.X0, y, rule.X1, y})
		default:
			r.upright = append(r.upright, Rect{x, rule.Y0, x, rule.Y1})
		}
	}
	slices.SortFunc(r.level, func(a, b Rect) int { return cmp.Compare(a.Y0, b.Y0) })
	slices.SortFunc(r.upright, func(a, b Rect) int { return cmp.Compare(a.X0, b.X0) })
	return r
}

// Level returns a level rule that touches an area, or nil.
func (r Rules) Level(area Rect) *Rect { return touching(r.level, area, Rect.spanY) }

func (r Rect) spanX() (from, to float64) { return r.X0, r.X1 }

func (r Rect) spanY() (from, to float64) { return r.Y0, r.Y1 }

func touching(sorted []Rect, area Rect, span func(Rect) (from, to float64)) *Rect {
	from, to := span(area)
	i, _ := slices.BinarySearchFunc(sorted, from, func(rule Rect, from float64) int {
		at, _ := span(rule)
		return cmp.Compare(at, from)
	})
	for ; i < len(sorted); i++ {
		if at, _ := span(sorted[i]); at > to {
			break
		} else if sorted[i].Overlaps(area) {
			return &sorted[i]
		}
	}
	return nil
}

// parts reports whether an upright rule runs between two neighbours. The boxes of a form, with one
// character in each, are no cells.
func (r Rules) parts(left, right Word) bool {
	y := left.Baseline - 0.3*left.Size
	return max(len(left.Text), len(right.Text)) > 1 &&
		touching(r.upright, Rect{left.End, y, right.Start, y}, Rect.spanX) != nil
}

// sameRow reports for each line of a table whether the rules make it one row with the line before.
// That holds for what stands between two rules, unless it looks like several rows itself.
func (r Rules) sameRow(lines []line, cells [][]run, columns []column) []bool {
	const minRows = 3 // Fewer rules may only set off a head or a sum.
	ruled := func(top, bottom float64) bool {
		return r.Level(Rect{columns[0].start, top, columns[len(columns)-1].end, bottom}) != nil
	}
	starts := []int{0}
	for i := 1; i < len(lines); i++ {
		if ruled(lines[i-1].baseline, lines[i].baseline-0.6*lines[i].size) {
			starts = append(starts, i)
		}
	}
	if last := lines[len(lines)-1]; ruled(last.bottom(), last.bottom()+2*last.size) {
		starts = append(starts, len(lines))
	}
	same := make([]bool, len(lines))
	for k := 1; k < len(starts) && len(starts) > minRows; k++ {
		one := oneRow(cells[starts[k-1]:starts[k]])
		for i := starts[k-1] + 1; i < starts[k]; i++ {
			same[i] = one
		}
	}
	return same
}

// oneRow reports whether at most one line has numbers, and these are alone in their columns.
// Without numbers, only one line may use the first column.
func oneRow(lines [][]run) bool {
	filled := func(column int) (n int) {
		for _, cells := range lines {
			if column < len(cells) && len(cells[column]) > 0 {
				n++
			}
		}
		return n
	}
	withNumbers := 0
	for i, cells := range lines {
		// A text may end with a number on a line of its own.
		if last := len(cells) - 1; i > 0 && last < len(lines[i-1]) && len(lines[i-1][last]) >= 3 &&
			!lines[i-1][last].numeric() && len(slices.Concat(cells[:last]...)) == 0 {
			continue
		}
		if slices.ContainsFunc(cells, run.numeric) {
			withNumbers++
		}
		for column, cell := range cells {
			if cell.numeric() && (withNumbers > 1 || filled(column) > 1) {
				return false
			}
		}
	}
	return withNumbers == 1 || filled(0) == 1
}
