package order

import (
	"math"
	"slices"
	"strings"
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
			above, below := extent(w.Text)
			w.Size = max(upright.Height()-skew*upright.Width(), upright.Height()/3, 1) / (above + below)
			w.Angle, w.Start, w.End = angle, x-upright.Width()/2, x+upright.Width()/2
			w.Baseline = y + w.Size*(above-below)/2
			w.Spaced = len(words) > start // OCR may cut a slanted line in the middle of a word.
			words = append(words, w)
		}
		// Boxes are rough, so the line's words are given one size and baseline.
		placed := words[start:]
		size := median(placed, func(w Word) float64 { return w.Size })
		baseline := median(placed, func(w Word) float64 { return w.Baseline })
		for i := range placed {
			placed[i].Size, placed[i].Baseline = size, baseline
		}
	}
	return words
}

// extent returns how far a word's letters reach above and below the baseline, as shares of the font's size.
func extent(text string) (above, below float64) {
	if above = 0.72; strings.Trim(text, "acegmnopqrsuvwxyz.,:-") == "" {
		above = 0.52
	}
	if strings.ContainsAny(text, "gjpqy()[]@") {
		below = 0.21
	} else if strings.ContainsAny(text, ",;") {
		below = 0.12
	}
	return above, below
}
