package office

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
)

// workbook reads sheets row by row, so that memory follows the cells that have
// a value, and not the size that a sheet claims.
type workbook struct {
	*archive
	shared  []string
	formats *formats
}

// cell is a cell with a value.
type cell struct {
	text        string
	row, column int
	// textual tells words from numbers, and faint marks white letters without a fill.
	textual, faint bool
	// from is the row in which the value stands, if the cell is merged with one above.
	from int
}

func (a *archive) workbook(main string, root *node) {
	links, sheets := a.links(main), root.All("sheets/sheet")
	if err := a.b.AddPages(len(sheets)); err != nil {
		a.err = err
	}
	date1904 := yes(root.Get("workbookPr").Attr("date1904"))
	w := &workbook{archive: a, formats: newFormats(a.part(links.first("styles")), date1904)}
	defer w.formats.close()
	a.stream(links.first("sharedStrings"), "si", func(si *node) error {
		if w.shared = append(w.shared, richText(si)); len(w.shared) > compose.MaxCells {
			return compose.ErrCells
		}
		return nil
	})
	for _, sheet := range sheets {
		a.b.Begin(assay.Region{Sheet: compose.OneLine(sheet.Attr("name"))})
		if strings.HasSuffix(strings.ToLower(sheet.Attr("state")), "hidden") {
			a.b.Warnf("the sheet is hidden, and was left out")
		} else if part := links.from(sheet); a.parts[part] == nil {
			a.b.Warnf("the sheet is missing from the file")
		} else {
			w.sheet(sheet.Attr("name"), part)
			a.reportHidden()
		}
	}
}

var escapedChar = regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`)

// richText returns the text of a string, without the reading aids of Japanese.
func richText(n *node) string {
	var text strings.Builder
	for _, r := range append([]*node{n}, n.All("r")...) {
		for _, t := range r.All("t") {
			raise(&text, r.Get("rPr/vertAlign").Attr("val") == "superscript", t.Text)
			text.WriteString(t.Text)
		}
	}
	if !strings.Contains(text.String(), "_x") {
		return text.String()
	}
	return escapedChar.ReplaceAllStringFunc(text.String(), func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16)
		return string(rune(code))
	})
}

var headerCodes = regexp.MustCompile(`&"[^"]*"|&K[0-9A-Fa-f+-]{6}|&\d+|&.`)

func (w *workbook) sheet(name, part string) {
	cells, hiddenRows, root := w.cells(part)
	cells = w.merge(w.shown(cells, root), root.All("mergeCells/mergeCell"))
	var extra []block
	links := w.links(part)
	if ref := root.Get("drawing"); ref != nil {
		drawing, from := w.part(links.from(ref)), w.links(links.from(ref))
		for _, anchor := range drawing.Children() {
			for shape := range cmp.Or(anchor.Get("Choice"), anchor).Find("sp") {
				if !yes(shape.First("cNvPr").Attr("hidden")) {
					extra = append(append(extra, w.drawnText(shape, false)...), block{})
				}
			}
			if chart := anchor.First("chart"); chart != nil && len(cells) == 0 { // Else it repeats the cells.
				extra = append(extra, w.graphic(from, chart)...)
			}
		}
	}
	for _, margin := range root.Get("headerFooter").Children() {
		text := compose.OneLine(headerCodes.ReplaceAllStringFunc(margin.Text, func(code string) string {
			return map[string]string{"&&": "&", "&L": " ", "&C": " ", "&R": " ", "&A": name}[code]
		}))
		if text != "" && !slices.ContainsFunc(extra, func(bl block) bool { return bl.text == text }) {
			extra = append(extra, block{text: text})
		}
	}
	if len(cells) > 0 || len(extra) > 0 {
		w.b.Paragraph("## " + compose.OneLine(name))
	}
	spans := make([]compose.Span, len(cells))
	rows := make([]int, len(cells))
	for i, c := range cells {
		above, _ := slices.BinarySearch(hiddenRows, c.row) // They leave no gap in a table.
		spans[i], rows[i] = compose.Span{Text: c.text, Row: cmp.Or(c.from, c.row), Column: c.column}, c.row-above
	}
	w.b.Grid(spans, rows)
	w.write(extra)
}

// cells returns the cells of the rows that are not hidden, the other rows, and the rest of the sheet's XML.
func (w *workbook) cells(part string) (cells []cell, hiddenRows []int, rest *node) {
	row, uncomputed := 0, 0
	rest = w.stream(part, "row", func(n *node) error {
		row = cmp.Or(max(number(n.Attr("r")), 0), row+1)
		before, column := len(cells), 0
		for _, c := range n.All("c") {
			column++
			if named, _, err := excelize.CellNameToCoordinates(c.Attr("r")); err == nil {
				column = named
			}
			if c.Get("f") != nil && c.Get("v").Value() == "" && c.Attr("t") != "str" && c.Get("is") == nil {
				uncomputed++
			} else if value := w.value(c); strings.TrimSpace(value.text) != "" {
				value.row, value.column = row, column
				cells = append(cells, value)
			}
		}
		if err := w.b.AddCells(len(cells) - before); err != nil {
			return err
		}
		if len(cells) > before && (yes(n.Attr("hidden")) || n.Attr("ht") == "0") {
			cells, hiddenRows = cells[:before], append(hiddenRows, row)
			w.hidden++
		}
		return nil
	})
	if uncomputed > 0 {
		w.b.Warnf("formulas without a stored result were left out (%d): "+
			"open the file in a spreadsheet program and save it", uncomputed)
	}
	slices.SortStableFunc(cells, byPosition)
	slices.Sort(hiddenRows)
	return cells, hiddenRows, rest
}

func byPosition(a, b cell) int { return cmp.Or(a.row-b.row, a.column-b.column) }

func (w *workbook) value(c *node) cell {
	style, stored := w.formats.style(number(c.Attr("s"))), c.Get("v").Value()
	value := cell{text: stored, textual: true, faint: style.faint}
	switch c.Attr("t") {
	case "s":
		if i := number(stored); stored != "" && i >= 0 && i < len(w.shared) {
			value.text = w.shared[i]
		} else if stored != "" {
			value.text = "#REF!"
		}
	case "inlineStr":
		value.text = richText(c.Get("is"))
	case "b":
		value.text = strings.ToUpper(fmt.Sprint(yes(stored)))
	case "d":
		value.text = strings.Replace(strings.TrimSuffix(strings.TrimSuffix(stored, "Z"), "T00:00:00"), "T", " ", 1)
	case "str", "e":
	default:
		value.text, value.textual = w.formats.shown(stored, style), false
	}
	if value.textual && value.text != "" && c.Attr("t") != "e" {
		value.text = style.text(value.text)
	}
	if style.blank && stored != "" {
		value.text = ""
		w.hidden++
	}
	return value
}

// shown drops the cells in hidden columns, and those that are white on white.
func (w *workbook) shown(cells []cell, root *node) []cell {
	hidden := map[int]bool{}
	for _, col := range root.All("cols/col") {
		if (yes(col.Attr("hidden")) || col.Attr("width") == "0") && w.ctx.Err() == nil {
			for i := max(number(col.Attr("min")), 1); i <= min(number(col.Attr("max")), excelize.MaxColumns); i++ {
				hidden[i] = true
			}
		}
	}
	// These paint cells from outside their styles.
	painted := cmp.Or(root.Get("tableParts/tablePart"), root.Get("conditionalFormatting"), root.Get("picture")) != nil
	return slices.DeleteFunc(cells, func(c cell) bool {
		unseen := hidden[c.column] || (c.faint && !painted)
		if unseen {
			w.hidden++
		}
		return unseen
	})
}

// merge drops the values that a merged cell covers, and repeats its words in each of its rows
// that has other values, so that such a row is whole. A number is not repeated: it would count twice.
func (w *workbook) merge(cells []cell, merged []*node) []cell {
	covered, added := map[int]bool{}, map[[2]int]cell{}
	for _, m := range merged {
		first, last, _ := strings.Cut(m.Attr("ref"), ":")
		left, top, err := excelize.CellNameToCoordinates(first)
		right, bottom, err2 := excelize.CellNameToCoordinates(last)
		if err != nil || err2 != nil || w.ctx.Err() != nil {
			continue
		}
		at, filled := slices.BinarySearchFunc(cells, cell{row: top, column: left}, byPosition)
		for i := at; i < len(cells) && cells[i].row <= bottom; i++ {
			if c := cells[i]; left <= c.column && c.column <= right && (i > at || !filled) {
				covered[i] = true
			} else if filled && c.row > top && cells[at].textual && len(added) < compose.MaxCells {
				added[[2]int{c.row, left}] = cell{text: cells[at].text, row: c.row, column: left, from: top}
			}
		}
	}
	for i := range covered {
		cells[i].text = ""
	}
	cells = slices.AppendSeq(slices.DeleteFunc(cells, func(c cell) bool { return c.text == "" }), maps.Values(added))
	slices.SortStableFunc(cells, byPosition)
	return cells
}
