package pdfium

import (
	"math"
	"slices"
	"strings"
	"unicode"

	"github.com/assay/assay/document/internal/order"
)

// strike returns the rule that runs through the middle of a character, or nil.
func (s *scene) strike(c order.Word) *order.Rect {
	turns := math.Round(c.Angle / (math.Pi / 2))
	if len(s.rules) == 0 || math.Abs(c.Angle-turns*math.Pi/2) > 0.01 {
		return nil
	}
	rules, known := s.turned[turns]
	if !known {
		rules = order.NewRules(s.rules, turns*math.Pi/2)
		s.turned[turns] = rules
	}
	x := (c.Start + c.End) / 2
	return rules.Level(order.Rect{X0: x, Y0: c.Baseline - 0.45*c.Size, X1: x, Y1: c.Baseline - 0.15*c.Size})
}

// markStruck marks the words under a rule that starts and ends with them. A table's rule, which
// merely runs through some text, is longer.
func markStruck(words []word) {
	covered := map[*order.Rect]order.Rect{}
	for _, w := range words {
		if w.strike != nil {
			own := order.Rect{X0: w.Start, X1: w.End}
			if before, known := covered[w.strike]; known {
				own = own.Union(before)
			}
			covered[w.strike] = own
		}
	}
	for i, w := range words {
		if w.strike != nil {
			text := covered[w.strike]
			words[i].Struck = max(math.Abs(text.X0-w.strike.X0), math.Abs(text.X1-w.strike.X1)) < 0.6*w.Size
		}
	}
}

// closeUp joins letters that are set wide apart, as in a heading, into their words.
func closeUp(words []word) []word {
	const minLetters = 4
	closed := words[:0]
	for len(words) > 0 {
		var gaps []float64
		n, letters := 0, 0
		for ; n < len(words) && words[n].chars <= 2; n++ {
			w := words[n]
			if n > 0 {
				before := words[n-1]
				gap := (w.Start - before.End) / w.Size
				if gap < 0 || gap > 1.5 || math.Abs(w.Baseline-before.Baseline) > 0.1*w.Size ||
					w.object.paint != before.object.paint {
					break
				}
				gaps = append(gaps, gap)
			}
			if w.chars == 1 && strings.ContainsFunc(w.Text, unicode.IsLetter) {
				letters++
			}
		}
		n = max(n, 1)
		spacing := -1.0
		if letters >= minLetters {
			spacing = slices.Sorted(slices.Values(gaps))[len(gaps)/2]
		}
		for i, w := range words[:n] {
			if i == 0 || w.typed || spacing < 0 || spacing > 0.6 || gaps[i-1] > spacing+0.15 {
				closed = append(closed, w)
				continue
			}
			last := &closed[len(closed)-1]
			last.Text, last.Box, last.End = last.Text+w.Text, last.Box.Union(w.Box), w.End
			last.chars, last.unmapped = last.chars+w.chars, last.unmapped+w.unmapped
		}
		words = words[n:]
	}
	return closed
}

// mend undoes what PDF writers do to letters. Ghostscript 10.0 names the letters of a ligature with
// their bytes swapped and a third added to the second, which gives characters that form no word.
var mend = strings.NewReplacer(
	"\u6600\u6600", "ff", "\u6600\u6900", "fi", "\u6600\u6a00", "fj", "\u6600\u6c00", "fl", "\u6600\u7400", "ft",
	"\u7400\u6600", "tf", "\u7400\u6900", "ti", "\u7400\u7400", "tt",
	"\u6600\ucf00", "ffi", "\u6600\ud200", "ffl",
	"ı\u0308", "ï",
)
