package picture

import (
	"bytes"
	"image"
	"image/draw"
	"image/png"
)

// WithoutGrid returns a PNG of a page without its long, thin lines, such as a table's, which OCR
// may take for a drawing with all that they enclose. It returns nil unless some run in each direction.
func WithoutGrid(data []byte) []byte {
	const maxPixels = 40_000_000 // A4 at 600 dpi
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil || size.Width*size.Height > maxPixels {
		return nil
	}
	decoded, _, err := image.Decode(bytes.NewReader(data))
	if err != nil || decoded.Bounds().Empty() {
		return nil
	}
	width, height := decoded.Bounds().Dx(), decoded.Bounds().Dy()
	page := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(page, page.Rect, decoded, decoded.Bounds().Min, draw.Src)
	s := sheet{ink: make([]byte, len(page.Pix)), out: page.Pix, paper: medianShade(page.Pix)}
	s.minLength = max(width, height, 1500) / 25
	grid := s.erase(width, 1, height, width) && s.erase(height, width, width, 1)
	var encoded bytes.Buffer
	if !grid || (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&encoded, page) != nil {
		return nil
	}
	return encoded.Bytes()
}

func medianShade(pixels []byte) byte {
	var counts [256]int
	for _, shade := range pixels {
		counts[shade]++
	}
	shade := 0
	for seen := counts[0]; 2*seen < len(pixels); seen += counts[shade] {
		shade++
	}
	return byte(shade)
}

// sheet is a grey page from which rules are erased, and a copy in which they are looked for.
type sheet struct {
	ink, out  []byte
	paper     byte
	minLength int
}

func (s sheet) dark(i int) bool { return s.ink[i] < s.paper-s.paper/5 }

// erase removes the rules of one direction, and reports whether there were any. In that direction
// the page has length pixels that lie step apart; across it, breadth pixels that lie side apart.
func (s sheet) erase(length, step, breadth, side int) (found bool) {
	const drift = 2 // A rule that is askew stays within so many pixels for a while.
	maxThickness := s.minLength / 10
	copy(s.ink, s.out) // Where two rules crossed, only one is left now.
	// stroke returns the dark pixels across the direction, at or near a place.
	stroke := func(along, across int) (from, to int) {
		dark := func(k int) bool { return k >= 0 && k < breadth && s.dark(along*step+k*side) }
		for from = across - drift; !dark(from); from++ {
			if from == across+drift {
				return 0, 0
			}
		}
		for to = from; dark(to) && to-from <= maxThickness; {
			to++
		}
		for dark(from-1) && to-from <= maxThickness {
			from--
		}
		return from, to
	}
	for across := 0; across < breadth; across += drift {
		start, thin := 0, 0
		for along := 0; along <= length; along++ {
			if along < length {
				if from, to := stroke(along, across); from < to {
					if to-from <= maxThickness {
						thin++
					}
					continue
				}
			}
			// Letters that touch each other are long too, but not thin.
			for k := start; k < along && thin >= s.minLength && 5*thin >= 4*(along-start); k++ {
				from, to := stroke(k, across)
				for i := max(from-1, 0); i < min(to+1, breadth) && to-from <= maxThickness; i++ { // with its blur
					s.out[k*step+i*side], found = s.paper, true
				}
			}
			start, thin = along+1, 0
		}
	}
	return found
}
