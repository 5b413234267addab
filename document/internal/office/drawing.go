package office

import (
	"cmp"
	"slices"
	"strings"

	"github.com/assay/assay/document/internal/compose"
)

// drawnText returns the paragraphs of a shape, a chart or a diagram. If onWhite is set, white text is left out.
func (a *archive) drawnText(n *node, onWhite bool) (all []block) {
	for p := range n.Find("p") {
		var text strings.Builder
		for _, kid := range p.Children() {
			colour := kid.Get("rPr/solidFill/srgbClr").Attr("val")
			if kid.Name == "br" {
				text.WriteString("\n")
			} else if t := kid.Get("t"); t != nil && onWhite && white(colour) && kid.Get("rPr/highlight") == nil {
				a.hidden++
			} else if t != nil {
				raise(&text, number(strings.TrimSuffix(kid.Get("rPr").Attr("baseline"), "%")) > 0, t.Text)
				text.WriteString(t.Text)
			}
		}
		if strings.TrimSpace(text.String()) != "" {
			all = append(all, block{text: text.String(), item: true})
		}
	}
	return all
}

// graphic returns the text of the diagram, or the title and figures of the chart, that ref points to.
func (a *archive) graphic(from links, ref *node) []block {
	if ref.Name == "relIds" {
		other := func(at attribute) bool { return at.Name != "dm" }
		ref = &node{Attrs: slices.DeleteFunc(slices.Clone(ref.Attrs), other)}
	}
	part := a.part(from.from(ref))
	blocks := a.drawnText(part, false)
	rows, byLabel := [][]compose.Cell{{nil}}, map[string]int{}
	formats := newFormats(nil, yes(part.Get("date1904").Attr("val")))
	defer formats.close()
	shown := func(data, point *node) string {
		code := data.First("formatCode")
		if code == nil {
			return point.Get("v").Value()
		}
		return formats.shown(point.Get("v").Value(), style{code: cmp.Or(point.Attr("formatCode"), code.Value())})
	}
	for series := range part.Find("ser") {
		xs, ys := cmp.Or(series.Get("cat"), series.Get("xVal")), cmp.Or(series.Get("val"), series.Get("yVal"))
		rows[0] = append(rows[0], compose.Plain(series.Get("tx").First("v").Value()))
		labels := map[string]string{}
		for point := range xs.Find("pt") {
			labels[point.Attr("idx")] = strings.TrimSpace(labels[point.Attr("idx")] + " " + shown(xs, point))
		}
		for point := range ys.Find("pt") {
			index := point.Attr("idx")
			key := index + " " + labels[index]
			if byLabel[key] == 0 {
				byLabel[key], rows = len(rows), append(rows, []compose.Cell{compose.Plain(labels[index])})
			}
			const maxSeries = 255
			if row := &rows[byLabel[key]]; len(*row) < len(rows[0]) && len(rows[0]) <= maxSeries {
				*row = append(*row, make([]compose.Cell, len(rows[0])-1-len(*row))...)
				*row = append(*row, compose.Plain(shown(ys, point)))
			}
		}
	}
	return append(blocks, block{rows: rows})
}
