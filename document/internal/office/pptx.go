package office

import (
	"cmp"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
)

// slide reads the shapes of one slide.
type slide struct {
	*archive
	links         links
	width, height int
	// blank says that nothing but white lies behind the text.
	blank bool
}

func (a *archive) presentation(main string, root *node) {
	ids, links, size := root.All("sldIdLst/sldId"), a.links(main), root.Get("sldSz")
	if err := a.b.AddPages(len(ids)); err != nil {
		a.err = err
	}
	blankLayouts, written := map[string]bool{}, map[string]bool{}
	for i, id := range ids {
		name := links.from(id)
		root := a.need(name)
		if root == nil {
			return
		}
		a.b.Begin(assay.Region{Page: i + 1})
		if no(root.Attr("show")) {
			a.b.Warnf("the slide is hidden, and was left out")
			continue
		}
		s := slide{archive: a, links: a.links(name), width: number(size.Attr("cx")), height: number(size.Attr("cy"))}
		layout := s.links.first("slideLayout")
		var inherited []block
		if _, known := blankLayouts[layout]; !known {
			own, master := a.part(layout), a.part(a.links(layout).first("slideMaster"))
			blankLayouts[layout] = blank(own) && blank(master) && master.Get("clrMap").Attr("bg1") == "lt1"
			inherited = s.inherited(written, root, own, master)
		}
		s.blank = blank(root) && blankLayouts[layout]
		a.write(append(s.shapes(root.Get("cSld/spTree"), true), inherited...))
		for shape := range a.part(s.links.first("notesSlide")).Find("sp") {
			if notes := a.drawnText(shape, false); placeholder(shape) == "body" && notes != nil {
				a.b.Paragraph("Notes:")
				a.write(notes)
			}
		}
		a.reportHidden()
	}
}

// inherited returns the fixed text that a slide shows of its layout and master, unless it has been written before.
func (s slide) inherited(written map[string]bool, parts ...*node) (all []block) {
	for i := 1; i < len(parts) && !no(parts[i-1].Attr("showMasterSp")); i++ {
		for _, shape := range parts[i].All("cSld/spTree/sp") {
			blocks := s.drawnText(shape, false)
			text := flat(blocks)
			if shape.Get("nvSpPr/nvPr/ph") == nil && !s.outside(shape) && !written[text] && text != "‹#›" {
				all, written[text] = append(append(all, blocks...), block{}), true
			}
		}
	}
	return all
}

// blank reports whether a slide, layout or master has no background, picture or filled shape.
func blank(root *node) bool {
	bg := root.Get("cSld/bg")
	if bg != nil && bg.First("schemeClr").Attr("val") != "bg1" && !white(bg.First("srgbClr").Attr("val")) {
		return false
	}
	for shape := range root.Find("sp") {
		if cmp.Or(shape.Get("style"), shape.Get("spPr/solidFill"),
			shape.Get("spPr/gradFill"), shape.Get("spPr/blipFill")) != nil {
			return false
		}
	}
	return root.First("pic") == nil
}

func placeholder(shape *node) string { return shape.Get("nvSpPr/nvPr/ph").Attr("type") }

// shapes returns the text of a group's shapes, the title first. Only the top group has the slide's coordinates.
func (s slide) shapes(group *node, top bool) (all []block) {
	for _, shape := range group.Children() {
		if yes(shape.First("cNvPr").Attr("hidden")) || (top && s.outside(shape)) {
			s.hidden += min(len(s.drawnText(shape, false)), 1)
			continue
		}
		switch shape.Name {
		case "sp":
			blocks := s.drawnText(shape, s.blank)
			if kind := placeholder(shape); blocks != nil && (kind == "title" || kind == "ctrTitle") {
				all = slices.Insert(all, 0, block{text: "## " + compose.OneLine(flat(blocks))})
			} else if blocks != nil && kind != "sldNum" {
				all = append(append(all, blocks...), block{})
			}
		case "graphicFrame":
			if ref := cmp.Or(shape.First("chart"), shape.First("relIds")); ref != nil {
				all = append(all, s.graphic(s.links, ref)...)
			} else if shape.First("oleObj") != nil {
				s.b.Warnf("a file that is embedded in the slide was not read")
			}
			var rows [][]compose.Cell
			for tr := range shape.Find("tr") {
				var row []compose.Cell
				for _, tc := range tr.All("tc") {
					row = append(row, compose.Plain(flat(s.drawnText(tc, false))))
				}
				rows = append(rows, row)
			}
			all = append(all, block{rows: rows})
		case "grpSp":
			all = append(all, s.shapes(shape, false)...)
		case "AlternateContent":
			all = append(all, s.shapes(shape.Get("Choice"), top)...)
		}
	}
	return all
}

// outside reports whether a shape lies wholly beside the slide.
func (s slide) outside(shape *node) bool {
	frame := cmp.Or(shape.Get("spPr/xfrm"), shape.Get("grpSpPr/xfrm"), shape.Get("xfrm"))
	x, y := number(frame.Get("off").Attr("x")), number(frame.Get("off").Attr("y"))
	width, height := number(frame.Get("ext").Attr("cx")), number(frame.Get("ext").Attr("cy"))
	return s.width > 0 && frame.Attr("rot") == "" && (x >= s.width || y >= s.height || x+width < 0 || y+height < 0)
}
