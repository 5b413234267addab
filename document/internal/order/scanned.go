package order

import (
	"math"
	"slices"
)

// Scanned places lines of words that have only their boxes, as OCR gives them. The
// way in which the lines run says how the page is turned and how far it is askew.
func Scanned(lines [][]Word) (words []Word) {
	var angles []float64
	for _, l := range lines {
		if len(l) > 1 {
			x0, y0 := l[0].Box.Center()
			x1, y1 := l[len(l)-1].Box.Center()
			// Long lines tell more. The cut lies where no page is turned to.
			angle := math.Mod(math.Atan2(y1-y0, x1-x0)+2.25*math.Pi, 2*math.Pi) - 0.25*math.Pi
			angles = append(angles, slices.Repeat([]float64{angle}, len(l)-1)...)
		}
	}
	angle := median(angles, func(a float64) float64 { return a })
	turn := math.Round(angle/(math.Pi/2)) * math.Pi / 2
	skew := math.Abs(math.Sin(angle - turn))
	for _, l := range lines {
		start := len(words)
		for _, w := range l {
			upright := w.Box.Turned(turn)
			x, y := w.Box.Center()
			x, y = Turn(x, y, angle)
			w.Size = max(upright.Height()-skew*upright.Width(), upright.Height()/3, 1)
			w.Angle, w.Start, w.End, w.Baseline = angle, x-upright.Width()/2, x+upright.Width()/2, y
			w.Spaced = len(words) > start // OCR may cut a slanted line in the middle of a word.
			words = append(words, w)
		}
		// A box is as high as its letters, so the line's words are given one size and baseline.
		placed := words[start:]
		size := 1.25 * median(placed, func(w Word) float64 { return w.Size })
		baseline := median(placed, func(w Word) float64 { return w.Baseline }) + 0.3*size
		for i := range placed {
			placed[i].Size, placed[i].Baseline = size, baseline
		}
	}
	return words
}
