package pdfium

import (
	"cmp"
	"math"
	"strings"

	"github.com/assay/assay/document/internal/order"
)

// annotations returns the values of the page's form fields and the notes that are
// typed onto it, each line as one word at that angle. It also notes the page's attachments.
func (p *Page) annotations(angle float64) (words []order.Word) {
	const freeText, attachment, widget, hidden, notShown = 3, 17, 20, 1 << 1, 1 << 5
	for i := range p.count("FPDFPage_GetAnnotCount", p.handle) {
		annotation, text := p.call("FPDFPage_GetAnnot", p.handle, i), ""
		switch p.call("FPDFAnnot_GetSubtype", annotation) {
		case freeText:
			text = p.text("FPDFAnnot_GetStringValue", annotation, p.key("Contents"))
		case widget:
			text = p.fieldValue(annotation)
		case attachment:
			p.attached = append(p.attached, p.call("FPDFAnnot_GetFileAttachment", annotation))
		}
		if text != "" && p.call("FPDFAnnot_GetFlags", annotation)&(hidden|notShown) == 0 {
			p.call("FPDFAnnot_GetRect", annotation, p.out)
			words = append(words, p.linesIn(p.rect(p.shown), angle, text)...)
		}
		p.call("FPDFPage_CloseAnnot", annotation)
	}
	return words
}

func (p *Page) fieldValue(annotation uint64) string {
	const checkBox, radioButton, comboBox, listBox, textField, password = 2, 3, 4, 5, 6, 1 << 13
	switch p.count("FPDFAnnot_GetFormFieldType", p.form, annotation) {
	case 0: // The file has fields, but no list of them.
		return p.text("FPDFAnnot_GetStringValue", annotation, p.key("V"))
	case checkBox, radioButton:
		if p.call("FPDFAnnot_IsChecked", p.form, annotation) != 0 {
			return "☒"
		}
		return "☐"
	case comboBox, listBox:
		var chosen []string
		for i := range p.count("FPDFAnnot_GetOptionCount", p.form, annotation) {
			if p.call("FPDFAnnot_IsOptionSelected", p.form, annotation, i) != 0 {
				chosen = append(chosen, p.text("FPDFAnnot_GetOptionLabel", p.form, annotation, i))
			}
		}
		return cmp.Or(strings.Join(chosen, ", "), p.text("FPDFAnnot_GetFormFieldValue", p.form, annotation))
	case textField:
		if p.call("FPDFAnnot_GetFormFieldFlags", p.form, annotation)&password == 0 {
			return p.text("FPDFAnnot_GetFormFieldValue", p.form, annotation)
		}
	}
	return ""
}

// linesIn sets text in a field, so that it reads in line with the label beside it.
func (p *Page) linesIn(box order.Rect, angle float64, text string) (words []order.Word) {
	if box = box.Intersect(order.Rect{X1: p.Width, Y1: p.Height}); box.Width() < 1 || box.Height() < 1 {
		return nil
	}
	lines := strings.FieldsFunc(text, func(r rune) bool { return r == '\r' || r == '\n' })
	upright := box.Turned(angle)
	pitch := min(upright.Height()/float64(len(lines)), 24)
	size := min(pitch, 10)
	for i, line := range lines {
		words = append(words, order.Word{
			Text: line, Box: box, Angle: angle, Size: size, Spaced: true, Order: math.MaxInt32,
			Start: upright.X0, End: min(upright.X1, upright.X0+size*float64(len(line)+1)/2),
			Baseline: upright.Y0 + pitch*(float64(i)+0.5) + 0.3*size,
		})
	}
	return words
}
