package pdfium

import (
	"image"
	"math"
	"slices"

	"github.com/assay/assay/document/internal/order"
)

// scene is what a page draws, as far as that decides which text can be seen.
type scene struct {
	texts map[uint64]*textObject
	fills []fill
	clips map[clipKey]order.Rect
	// rules are the bounds of straight lines, and turned holds them by the quarter turns of text.
	rules  []order.Rect
	turned map[float64]order.Rules
	// directions counts a sample of the text objects.
	directions directions
	// objects counts all that is drawn, and pictured is the area of the pictures.
	objects, shapes int
	pictured        float64
}

type clipKey struct {
	segment uint64
	to      matrix
}

// paint is a colour, with 0 to 255 for red, green, blue and opacity.
type paint [4]int

var paper = paint{255, 255, 255, 255}

// minContrast is the difference in one colour, out of 255, below which the eye sees none.
const minContrast = 20

// shows reports whether c can be seen on a ground.
func (c paint) shows(ground paint) bool {
	return slices.ContainsFunc([]int{0, 1, 2}, func(i int) bool {
		return max(c[i]-ground[i], ground[i]-c[i])*c[3]/255 >= minContrast
	})
}

// textObject is a run of text in one font and colour.
type textObject struct {
	handle uint64
	// order is its position among all that the page draws.
	order int
	paint paint
	clip  order.Rect
	// optional marks content of a layer, which may be switched off, or of a nearly transparent form.
	optional bool
	// pictured says that it lies on or under a picture.
	pictured bool

	// These come from its first character.
	measured, unmapped    bool
	angle, size, baseline float64
}

// fill is a picture or a filled shape.
type fill struct {
	order   int
	box     order.Rect
	picture bool
	// paint is zero for a picture or a gradient, and plain says that it fills the whole box.
	paint paint
	plain bool
}

func (p *Page) scene() *scene {
	s := &scene{texts: map[uint64]*textObject{}, clips: map[clipKey]order.Rect{}}
	s.turned = map[float64]order.Rules{}
	page := textObject{clip: order.Rect{X1: p.Width, Y1: p.Height}}
	for i := range p.count("FPDFPage_CountObjects", p.handle) {
		p.add(s, p.call("FPDFPage_GetObject", p.handle, i), p.shown, page)
	}
	return s
}

func (s *scene) textObject(handle uint64) *textObject {
	if s.texts[handle] == nil {
		s.texts[handle] = &textObject{paint: paint{3: 255}, order: s.objects, clip: order.Rect{X1: 1e9, Y1: 1e9}}
	}
	return s.texts[handle]
}

// add records an object, within the clip and layer of the form around it. PDFium bounds the depth of forms.
func (p *Page) add(s *scene, object uint64, to matrix, around textObject) {
	const text, path, picture, gradient, form = 1, 2, 3, 4, 5
	s.objects++
	kind := p.call("FPDFPageObj_GetType", object)
	if kind == text || kind == form {
		around.clip = around.clip.Intersect(p.clip(s, object, to))
		around.optional = around.optional || p.optional(object)
	}
	switch kind {
	case text:
		around.handle, around.order, around.paint = object, s.objects, p.textPaint(object)
		if s.texts[object] = &around; len(s.texts)%16 == 1 {
			p.call("FPDFPageObj_GetMatrix", object, p.out)
			m := to.after(p.matrix())
			s.directions.add(math.Atan2(m[1], m[0]))
		}
	case form:
		around.optional = around.optional || p.paint("FPDFPageObj_GetFillColor", object)[3] < 2*minContrast
		p.call("FPDFPageObj_GetMatrix", object, p.out)
		to = to.after(p.matrix())
		for i := range p.count("FPDFFormObj_CountObjects", object) {
			p.add(s, p.call("FPDFFormObj_GetObject", object, i), to, around)
		}
	case path, picture, gradient:
		s.shapes++
		p.call("FPDFPageObj_GetBounds", object, p.out, p.out+4, p.out+8, p.out+12)
		f := fill{order: s.objects, box: p.rect(to).Intersect(around.clip), picture: kind == picture}
		if f.picture {
			s.pictured += f.box.Width() * f.box.Height()
		}
		if s.rule(f.box); f.box.Width() < 3 || f.box.Height() < 3 {
			return
		}
		if kind == path {
			p.call("FPDFPath_GetDrawMode", object, p.out, p.out+4)
			filled, stroked := p.word(0) != 0, p.word(1) != 0
			segments := p.count("FPDFPath_CountSegments", object)
			if stroked && segments == 5 { // a rectangle
				s.frame(f.box)
			}
			if !filled {
				return
			}
			f.paint = p.paint("FPDFPageObj_GetFillColor", object)
			f.plain, s.shapes = f.paint[3] == 255 && segments <= 5, s.shapes+int(segments/10)
		}
		s.fills = append(s.fills, f)
	}
}

// rule records a box if it is a line, but not the countless ones of a drawing.
func (s *scene) rule(box order.Rect) {
	const maxRules = 10_000
	length, thickness := max(box.Width(), box.Height()), min(box.Width(), box.Height())
	if thickness <= order.MaxRule && length > 3*max(thickness, 1) && box.Overlaps(box) && len(s.rules) < maxRules {
		s.rules = append(s.rules, box)
	}
}

// frame records the sides of a rectangle, whose bounds take in the width of its line.
func (s *scene) frame(b order.Rect) {
	const line = 1
	s.rule(order.Rect{X0: b.X0, Y0: b.Y0, X1: b.X1, Y1: b.Y0 + line})
	s.rule(order.Rect{X0: b.X0, Y0: b.Y1 - line, X1: b.X1, Y1: b.Y1})
	s.rule(order.Rect{X0: b.X0, Y0: b.Y0, X1: b.X0 + line, Y1: b.Y1})
	s.rule(order.Rect{X0: b.X1 - line, Y0: b.Y0, X1: b.X1, Y1: b.Y1})
}

// barePicture returns the area of the largest picture that has no word on it.
func (s *scene) barePicture(words []word) (largest float64) {
	for _, f := range s.fills {
		holds := func(w word) bool { return f.box.Contains(w.Box.Center()) }
		if area := f.box.Width() * f.box.Height(); f.picture && area > largest && !slices.ContainsFunc(words, holds) {
			largest = area
		}
	}
	return largest
}

func (p *Page) paint(getter string, object uint64) paint {
	if p.call(getter, object, p.out, p.out+4, p.out+8, p.out+12) == 0 {
		return paint{3: 255}
	}
	return paint{int(p.word(0)), int(p.word(1)), int(p.word(2)), int(p.word(3))}
}

func (p *Page) textPaint(object uint64) paint {
	const stroked, both, invisible, clipping = 1, 2, 3, 7
	mode := p.count("FPDFTextObj_GetTextRenderMode", object)
	switch mode {
	case invisible:
		return paint{}
	case clipping: // What is drawn next shows through the letters.
		return paint{3: 255}
	}
	c := p.paint("FPDFPageObj_GetFillColor", object)
	if mode%4 == stroked || (mode%4 == both && !c.shows(paper)) {
		return p.paint("FPDFPageObj_GetStrokeColor", object)
	}
	return c
}

// clip returns the bounds to which an object is cut.
func (p *Page) clip(s *scene, object uint64, to matrix) order.Rect {
	bounds := order.Rect{X1: p.Width, Y1: p.Height}
	clip := p.call("FPDFPageObj_GetClipPath", object)
	for i := range p.count("FPDFClipPath_CountPaths", clip) {
		key := clipKey{p.call("FPDFClipPath_GetPathSegment", clip, i, 0), to}
		box, known := s.clips[key]
		if !known {
			box = order.Rect{X0: math.Inf(1), Y0: math.Inf(1), X1: math.Inf(-1), Y1: math.Inf(-1)}
			for k := range p.count("FPDFClipPath_CountPathSegments", clip, i) {
				p.call("FPDFPathSegment_GetPoint", p.call("FPDFClipPath_GetPathSegment", clip, i, k), p.out, p.out+4)
				box = box.Union(order.Around(to.point(p.float(0), p.float(1))))
			}
			s.clips[key] = box
		}
		bounds = bounds.Intersect(box)
	}
	return bounds
}

func (p *Page) optional(object uint64) bool {
	const name = "O\x00C\x00\x00\x00"
	for i := range p.count("FPDFPageObj_CountMarks", object) {
		p.call("FPDFPageObjMark_GetName", p.call("FPDFPageObj_GetMark", object, i), p.out+4, outBytes-4, p.out)
		if int(p.word(0)) == len(name) && string(p.bytes(p.out+4, uint64(len(name)))) == name {
			return true
		}
	}
	return false
}

// visible returns the words that a reader can see, and those that are hidden
// on or under a picture. Where colours and bounds leave a doubt, pixels decide.
func (p *Page) visible(s *scene, words []word) (seen, layer []word) {
	const minSize = 1.5
	var doubtful []word
	seen = make([]word, 0, len(words))
	for _, w := range words {
		x, y := w.Box.Center()
		ground := fill{paint: paper, plain: true}
		covered, pictured := false, false
		for _, f := range s.fills {
			switch {
			case !f.box.Contains(x, y):
				continue
			case f.order < w.object.order:
				ground = f
			case f.paint == paint{} || f.paint[3] > 200:
				covered = true
			}
			pictured = pictured || f.picture
		}
		w.object.pictured = w.object.pictured || pictured
		shows := w.object.paint.shows(ground.paint)
		if !ground.plain { // Dark text on a letterhead needs no look.
			shows = w.object.paint.shows(paper) && (shows || ground.paint == paint{})
		}
		switch {
		case p.ctx.Err() != nil:
			p.err = p.ctx.Err()
			return nil, nil
		case w.object.paint[3] == 0 && pictured:
			layer = append(layer, w)
		case w.object.paint[3] == 0 || w.Size < minSize || !w.Box.Overlaps(w.object.clip), !shows && ground.order == 0:
		case !shows || covered || w.object.optional || !w.object.clip.Contains(x, y):
			doubtful = append(doubtful, w)
		default:
			seen = append(seen, w)
		}
	}
	for i, drawn := range p.drawn(doubtful) {
		if w := doubtful[i]; drawn {
			seen = append(seen, w)
		} else if w.object.pictured && w.object.paint.shows(paper) {
			layer = append(layer, w)
		}
	}
	return seen, layer
}

// drawn reports for each word whether the page looks different without it.
func (p *Page) drawn(words []word) []bool {
	if len(words) == 0 {
		return nil
	}
	const maxPixels = 2e6
	scale := min(1, math.Sqrt(maxPixels/(p.Width*p.Height)))
	pixels := func(w word) image.Rectangle {
		b := w.Box.Intersect(order.Rect{X1: p.Width, Y1: p.Height})
		return image.Rect(int(b.X0*scale), int(b.Y0*scale), int(b.X1*scale)+1, int(b.Y1*scale)+1)
	}
	var area image.Rectangle
	for _, w := range words {
		area = area.Union(pixels(w))
	}
	activate := func(on uint64) {
		for _, w := range words {
			p.call("FPDFPageObj_SetIsActive", w.object.handle, on)
		}
	}
	with, stride := p.draw(scale, area, false)
	activate(0)
	without, _ := p.draw(scale, area, false)
	activate(1)
	drawn := make([]bool, len(words))
	for i, w := range words {
		box, changed := pixels(w).Sub(area.Min), 0
		// The edges of a box may hold a neighbour's ink.
		box = box.Inset(min(box.Dx(), box.Dy()) / 4)
		for y := box.Min.Y; y < box.Max.Y && p.err == nil; y++ {
			for at := y*stride + 4*box.Min.X; at < y*stride+4*box.Max.X; at++ {
				changed = max(changed, int(with[at])-int(without[at]), int(without[at])-int(with[at]))
			}
		}
		drawn[i] = changed >= minContrast/2 || (w.chars == 1 && i > 0 && drawn[i-1] && w.object == words[i-1].object)
	}
	return drawn
}
