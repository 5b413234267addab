package pdfium

import (
	"math"
	"slices"

	"github.com/assay/assay/document/internal/order"
)

// matrix is an affine map, in the order that PDF writes it.
type matrix [6]float64

func (m matrix) point(x, y float64) (float64, float64) {
	return m[0]*x + m[2]*y + m[4], m[1]*x + m[3]*y + m[5]
}

// after returns the map that applies first, and then m.
func (m matrix) after(first matrix) matrix {
	x, y := m.point(first[4], first[5])
	return matrix{
		m[0]*first[0] + m[2]*first[1], m[1]*first[0] + m[3]*first[1],
		m[0]*first[2] + m[2]*first[3], m[1]*first[2] + m[3]*first[3], x, y,
	}
}

// rect returns the bounds of a mapped rectangle.
func (m matrix) rect(x0, y0, x1, y1 float64) order.Rect {
	return order.Around(m.point(x0, y0)).Union(order.Around(m.point(x1, y1))).
		Union(order.Around(m.point(x0, y1))).Union(order.Around(m.point(x1, y0)))
}

// matrix returns the matrix in the results.
func (c *caller) matrix() matrix {
	return matrix{c.float(0), c.float(1), c.float(2), c.float(3), c.float(4), c.float(5)}
}

// rect returns the rectangle in the results, mapped.
func (c *caller) rect(m matrix) order.Rect {
	return m.rect(c.float(0), c.float(1), c.float(2), c.float(3))
}

// directions counts texts by the quarter turns, clockwise, in which they are written.
type directions [4]int

func (d *directions) add(angle float64) { d[int(math.Round(angle/(math.Pi/2)))&3]++ }

// main returns the commonest.
func (d *directions) main() int { return slices.Index(d[:], slices.Max(d[:])) }
