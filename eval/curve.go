package eval

import (
	"cmp"
	"fmt"
	"html"
	"io"
	"iter"
	"math"
	"slices"
	"strings"
)

// Point is what a threshold on the confidence would give.
type Point struct {
	Threshold float64 `json:"threshold"`
	Coverage  float64 `json:"coverage"`
	Precision float64 `json:"precision"`
}

// ranked is a value with its confidence.
type ranked struct {
	confidence float64
	right      bool
	// open says that only a threshold may keep it from being accepted.
	open bool
}

// ranks yields the values of equal confidence together, from the highest down.
func (t *tally) ranks() iter.Seq[[]ranked] {
	slices.SortStableFunc(t.ranked, func(a, b ranked) int { return cmp.Compare(b.confidence, a.confidence) })
	return func(yield func([]ranked) bool) {
		for from, to := 0, 1; from < len(t.ranked); to++ {
			if to == len(t.ranked) || t.ranked[to].confidence != t.ranked[from].confidence {
				if !yield(t.ranked[from:to]) {
					return
				}
				from = to
			}
		}
	}
}

func (t *tally) auroc() *float64 {
	rightAbove, halves := 0, 0 // A pair in the right order counts two halves, and a tie one.
	for rank := range t.ranks() {
		right := 0
		for _, v := range rank {
			right += count(v.right)
		}
		halves += (len(rank) - right) * (2*rightAbove + right)
		rightAbove += right
	}
	return ratio(halves, 2*t.Right*(t.Values-t.Right))
}

func (t *tally) curve() []Point {
	points, accepted, right := []Point{}, 0, 0
	for rank := range t.ranks() {
		before := accepted
		for _, v := range rank {
			accepted, right = accepted+count(v.open), right+count(v.open && v.right)
		}
		if accepted > before {
			points = append(points, Point{
				rank[0].confidence, *ratio(accepted, t.Values+t.Failed), *ratio(right, accepted),
			})
		}
	}
	return points
}

// thinned keeps the last point in each hundredth of the coverage.
func thinned(points []Point) []Point {
	slices.Reverse(points)
	points = slices.CompactFunc(points, func(a, b Point) bool { return int(100*a.Coverage) == int(100*b.Coverage) })
	slices.Reverse(points)
	return points
}

// WriteSVG draws the reports' curves of precision against coverage in one picture.
func WriteSVG(w io.Writer, reports ...*Report) error {
	const left, top, width, height = 60.0, 20.0, 540.0, 300.0
	floor := 0.9
	for _, r := range reports {
		for _, p := range r.Curve {
			floor = min(floor, math.Floor(10*p.Precision)/10)
		}
	}
	x := func(coverage float64) float64 { return left + width*coverage }
	y := func(precision float64) float64 { return top + height*(1-precision)/(1-floor) }
	var svg strings.Builder
	text := func(x, y float64, attributes, s string) {
		fmt.Fprintf(&svg, `<text x="%.0f" y="%.0f" %s>%s</text>`+"\n", x, y, attributes, html.EscapeString(s))
	}
	fmt.Fprintf(&svg,
		`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 630 %d" font-family="sans-serif" font-size="13">
<title>Precision against coverage</title>
<rect width="100%%" height="100%%" fill="white"/>
`, 380+20*len(reports))
	for i := range 6 {
		share := float64(i) / 5
		level := floor + share*(1-floor)
		fmt.Fprintf(&svg, `<path d="M%.0f %.0fv%.0fM%.0f %.0fh%.0f" stroke="#ddd"/>`+"\n",
			x(share), top, height, left, y(level), width)
		text(x(share), top+height+18, `text-anchor="middle"`, fmt.Sprintf("%.0f%%", 100*share))
		text(left-6, y(level)+4, `text-anchor="end"`, fmt.Sprintf("%.0f%%", 100*level))
	}
	text(x(0.5), top+height+40, `text-anchor="middle"`, "Coverage: the share of values that are accepted")
	text(-top-height/2, 14, `text-anchor="middle" transform="rotate(-90)"`, "Precision of the accepted values")
	colours := []string{"#0b62a4", "#c2571a", "#2a7f3f", "#8141a8", "#555555"}
	for i, r := range reports {
		colour, points := colours[i%len(colours)], ""
		for _, p := range r.Curve {
			points += fmt.Sprintf("%.1f,%.1f ", x(p.Coverage), y(p.Precision))
			fmt.Fprintf(&svg, `<circle cx="%.1f" cy="%.1f" r="1.8" fill="%s"/>`+"\n",
				x(p.Coverage), y(p.Precision), colour)
		}
		fmt.Fprintf(&svg, `<polyline points="%s" fill="none" stroke="%s" stroke-width="1.5"/>`+"\n", points, colour)
		text(left, top+height+65+20*float64(i), `fill="`+colour+`"`, r.Model)
	}
	_, err := io.WriteString(w, svg.String()+"</svg>\n")
	return err
}
