// Package order puts the words of a page in reading order: columns of prose one
// after the other, and the rows of a table each on one line. It works from
// positions alone, so that printed text and OCR go the same way.
package order

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// Word is a word on a page. Lengths are in any one unit, from the page's top left.
type Word struct {
	Text string
	// Box encloses the word as the page is shown.
	Box Rect
	// Angle is the direction of writing, clockwise in radians.
	Angle float64
	// Start, End and Baseline place the word once the page is turned so that it
	// stands upright. Size is that of its font.
	Start, End, Baseline, Size float64
	// Spaced says that a space comes before it, however near its neighbour is.
	Spaced bool
	// Struck says that a line is drawn through it.
	Struck bool
	// Raised says that it starts with digits that are set high beside a number: a footnote's mark, or a power.
	Raised bool
	// Order rises in the order in which the file draws its text. It is 0 if unknown.
	Order      int
	Confidence float64

	// carried marks the end of a broken word, which has been moved up to its start.
	carried bool
}

// Rect is a rectangle from its top left to its bottom right.
type Rect struct{ X0, Y0, X1, Y1 float64 }

// Around returns the rectangle that is one point.
func Around(x, y float64) Rect { return Rect{x, y, x, y} }

// Union returns the bounds of both.
func (r Rect) Union(s Rect) Rect {
	return Rect{min(r.X0, s.X0), min(r.Y0, s.Y0), max(r.X1, s.X1), max(r.Y1, s.Y1)}
}

// Intersect returns what both share. It has no area if they share nothing.
func (r Rect) Intersect(s Rect) Rect {
	return Rect{max(r.X0, s.X0), max(r.Y0, s.Y0), min(r.X1, s.X1), min(r.Y1, s.Y1)}
}

// Overlaps reports whether both share a point.
func (r Rect) Overlaps(s Rect) bool {
	both := r.Intersect(s)
	return both.X0 <= both.X1 && both.Y0 <= both.Y1
}

// Contains reports whether a point lies in r.
func (r Rect) Contains(x, y float64) bool { return r.X0 <= x && x <= r.X1 && r.Y0 <= y && y <= r.Y1 }

// Center returns the middle of r.
func (r Rect) Center() (x, y float64) { return (r.X0 + r.X1) / 2, (r.Y0 + r.Y1) / 2 }

// Width is never negative.
func (r Rect) Width() float64 { return max(r.X1-r.X0, 0) }

// Height is never negative.
func (r Rect) Height() float64 { return max(r.Y1-r.Y0, 0) }

// Turned returns the bounds of r after [Turn].
func (r Rect) Turned(angle float64) Rect {
	if angle == 0 {
		return r
	}
	return Around(Turn(r.X0, r.Y0, angle)).Union(Around(Turn(r.X1, r.Y1, angle))).
		Union(Around(Turn(r.X0, r.Y1, angle))).Union(Around(Turn(r.X1, r.Y0, angle)))
}

// Turn returns where a point lies once the page is turned so that text at that angle stands upright.
func Turn(x, y, angle float64) (float64, float64) {
	if angle == 0 {
		return x, y
	}
	sin, cos := math.Sincos(angle)
	return x*cos + y*sin, y*cos - x*sin
}

// directions groups words by their direction of writing, the largest group
// first, and turns each group upright as a whole.
func directions(words []Word) [][]Word {
	const steps = 24
	var groups [steps][]Word
	for i, w := range words {
		step := (int(math.Round(w.Angle/(2*math.Pi)*steps))%steps + steps) % steps
		if i == 0 { // Most pages have one direction.
			groups[step] = make([]Word, 0, len(words))
		}
		groups[step] = append(groups[step], w)
	}
	found := slices.DeleteFunc(groups[:], func(g []Word) bool { return len(g) == 0 })
	slices.SortStableFunc(found, func(a, b []Word) int { return cmp.Compare(len(b), len(a)) })
	for _, group := range found {
		angle := median(group, func(w Word) float64 { return w.Angle })
		for i := range group {
			if w := &group[i]; w.Angle != angle {
				x, y := Turn(w.Start, w.Baseline, angle-w.Angle)
				w.Start, w.End, w.Baseline = x, x+w.End-w.Start, y
			}
		}
	}
	return found
}

func median[T any](items []T, value func(T) float64) float64 {
	if len(items) == 0 {
		return 0
	}
	values := make([]float64, len(items))
	for i, item := range items {
		values[i] = value(item)
	}
	slices.Sort(values)
	return values[len(values)/2]
}

// run is words that stand side by side, from left to right: a row, or a part of one.
type run []Word

func (r run) start() float64 { return r[0].Start }

func (r run) end() float64 {
	return slices.MaxFunc(r, func(a, b Word) int { return cmp.Compare(a.End, b.End) }).End
}

func (r run) text() string {
	texts := make([]string, len(r))
	for i, w := range r {
		texts[i] = w.Text
	}
	return strings.Join(texts, " ")
}

// numeric reports whether the run has more digits than letters.
func (r run) numeric() bool {
	lead := 0
	for i := range r {
		for _, c := range r[i].Text {
			if unicode.IsDigit(c) {
				lead++
			} else if unicode.IsLetter(c) {
				lead--
			}
		}
	}
	return lead > 0
}

// row is the words on one baseline.
type row struct {
	run
	baseline, size float64
}

func (r row) top() float64 { return r.baseline - 0.8*r.size }

func (r row) bottom() float64 { return r.baseline + 0.2*r.size }

// rowsOf returns words in rows, from top to bottom. The rows share their memory.
func rowsOf(words []Word) []row {
	middle := func(w Word) float64 { return w.Baseline - 0.3*w.Size }
	slices.SortStableFunc(words, func(a, b Word) int { return cmp.Compare(middle(a), middle(b)) })
	var rows []row
	for len(words) > 0 {
		n := 1
		for ; n < len(words); n++ {
			w, typical := words[n], words[n/2]
			reach := 0.42 * min(max(w.Size, typical.Size), 1.5*min(w.Size, typical.Size))
			if middle(w)-middle(typical) > reach && math.Abs(w.Baseline-typical.Baseline) > 0.1*w.Size {
				break
			}
		}
		r := row{run: words[:n:n], size: median(words[:n], func(w Word) float64 { return w.Size })}
		r.baseline = median(r.run, func(w Word) float64 { return w.Baseline })
		slices.SortStableFunc(r.run, func(a, b Word) int { return cmp.Compare(a.Start, b.Start) })
		r.run = slices.CompactFunc(r.run, func(a, b Word) bool { // It is printed twice, to look bold.
			return a.Text == b.Text && math.Abs(a.Start-b.Start) < min(0.25*a.Size, (a.End-a.Start)/2)
		})
		rows, words = append(rows, r), words[n:]
	}
	return rows
}

func wordsOf(rows []row) (words []Word) {
	for _, r := range rows {
		words = append(words, r.run...)
	}
	return words
}

// blocks cuts rows where more than so many lines of space lie between two.
func blocks(rows []row, lines float64) (all [][]row) {
	start := 0
	for i := 1; i <= len(rows); i++ {
		if i == len(rows) || rows[i].top()-rows[i-1].bottom() > lines*min(rows[i].size, rows[i-1].size) {
			all, start = append(all, rows[start:i]), i
		}
	}
	return all
}
