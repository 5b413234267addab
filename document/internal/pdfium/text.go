package pdfium

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/order"
)

// maxChars caps the characters of one page.
const maxChars = 1_000_000

// Content is what a page holds.
type Content struct {
	// Page has the words that a reader can see, with the values of form fields. Of a
	// scan that has been through OCR, they are its invisible layer of text.
	order.Page
	// Hidden counts the words that were left out because nobody can see them.
	Hidden int
	// Garbled counts the words that were left out because their font does not say
	// which letters it draws.
	Garbled int
	// Pictured is the share of the page that pictures cover, unless they have a layer of text.
	Pictured float64
	// BarePicture is the share of the largest picture that has no text on it.
	BarePicture float64
	// Shapes counts what is drawn beside text, such as letters turned into outlines.
	Shapes int
}

// word is a word with the text object that starts it.
type word struct {
	order.Word
	object          *textObject
	chars, unmapped int
	// strike is a rule that runs through it.
	strike *order.Rect
	// typed says that the file has a space before it. That is known only after the shortest words.
	typed bool
}

// Content reads the page.
func (p *Page) Content() (Content, error) {
	s := p.scene()
	words, err := p.words(s)
	if err != nil {
		return Content{}, err
	}
	c := Content{Shapes: s.shapes, Pictured: min(s.pictured/(p.Width*p.Height), 1)}
	c.Page = order.Page{Number: p.number, Width: p.Width, Height: p.Height, Rules: s.rules}
	c.Words, c.BarePicture = make([]order.Word, 0, len(words)), s.barePicture(words)/(p.Width*p.Height)
	seen, layer := p.visible(s, words)
	if len(layer) > len(seen) {
		seen, c.Pictured = append(layer, seen...), 0
	}
	c.Hidden = len(words) - len(seen)
	legible := readsAsLanguage(seen)
	for _, w := range seen {
		if 2*w.unmapped <= w.chars || legible {
			c.Words = append(c.Words, w.Word)
		} else if w.chars > 1 { // A single one is a bullet or another ornament.
			c.Garbled++
		}
	}
	c.Words = append(c.Words, p.annotations(float64(s.directions.main())*math.Pi/2)...)
	return c, p.err
}

// readsAsLanguage reports whether the words whose font does not name its letters are
// words all the same. The codes of old fonts, such as TeX's, are their letters.
func readsAsLanguage(words []word) bool {
	const enough = 5
	all, plausible := 0, 0
	for _, w := range words {
		if letters := strings.TrimFunc(w.Text, unicode.IsPunct); 2*w.unmapped > w.chars && len(letters) > 2 {
			all++
			if strings.Trim(letters[1:], "abcdefghijklmnopqrstuvwxyz") == "" && strings.ContainsAny(letters, "aeiou") {
				plausible++
			}
		}
	}
	return plausible >= enough && 2*plausible > all
}

// char returns a character as a word of its own.
func (p *Page) char(text, index uint64, object *textObject) order.Word {
	p.call("FPDFText_GetLooseCharBox", text, index, p.out)
	w := order.Word{Box: p.rect(p.shown)}
	if !object.measured {
		object.measured = true
		size := finite(math.Float64frombits(p.call64("FPDFText_GetFontSize", text, index)))
		p.call("FPDFText_GetMatrix", text, index, p.out)
		m := p.shown.after(p.matrix())
		object.angle = math.Atan2(m[1]*size, m[0]*size)
		object.size = math.Abs(size*(m[0]*m[3]-m[1]*m[2])) / max(math.Hypot(m[0], m[1]), 1e-9)
		// Fonts that are drawn by procedures may claim any size.
		height := w.Box.Turned(object.angle).Height()
		if height > 0 && (object.size < height/4 || object.size > 4*height) {
			object.size = height
		}
		p.call("FPDFText_GetCharOrigin", text, index, p.out, p.out+8)
		x, y := p.shown.point(p.double(0), p.double(1))
		_, object.baseline = order.Turn(x, y, object.angle)
	}
	along := w.Box.Turned(object.angle)
	w.Angle, w.Size, w.Start, w.End, w.Baseline = object.angle, object.size, along.X0, along.X1, object.baseline
	if math.Abs((along.Y0+along.Y1)/2-w.Baseline) > 2*w.Size { // The font writes from top to bottom.
		w.Baseline = along.Y1
	}
	// Fonts claim heights from nothing to several lines.
	along.Y0 = min(max(along.Y0, w.Baseline-1.2*w.Size), w.Baseline-0.8*w.Size)
	along.Y1 = max(min(along.Y1, w.Baseline+0.5*w.Size), w.Baseline+0.2*w.Size)
	w.Box = along.Turned(-w.Angle)
	return w
}

// accents maps the accents that some programs draw apart from their letters to combining ones.
var accents = map[rune]rune{
	'¨': 0x308, '´': 0x301, '`': 0x300, 'ˆ': 0x302, '˜': 0x303, '¸': 0x327, 'ˇ': 0x30c, '˚': 0x30a,
}

// words joins the page's characters, in the order in which the file draws them.
func (p *Page) words(s *scene) ([]word, error) {
	// PDFium sorts the pieces of what it takes for a line, which tears words apart unless they stand upright.
	shown := p.count("FPDFPage_GetRotation", p.handle)
	p.call("FPDFPage_SetRotation", p.handle, (shown-uint64(s.directions.main()))&3)
	text := p.call("FPDFText_LoadPage", p.handle)
	p.call("FPDFPage_SetRotation", p.handle, shown)
	defer p.call("FPDFText_ClosePage", text)
	count := p.count("FPDFText_CountChars", text)
	if count > maxChars {
		return nil, fmt.Errorf("it has more than %d characters", maxChars)
	}
	chars := newChars(p.caller, text, count)
	j := joiner{words: make([]word, 0, count/6)}
	for i := uint64(0); i < count && p.err == nil; i++ {
		index, r := i, chars.rune(i)
		if utf16.IsSurrogate(r) && i+1 < count {
			i++
			r = utf16.DecodeRune(r, chars.rune(i))
		}
		if unicode.IsSpace(r) {
			j.spaced = j.spaced || (r != '\r' && r != '\n') // PDFium guesses at line ends; the positions decide.
			if r == ' ' && len(j.runes) <= 2 && p.count("FPDFText_IsGenerated", text, index) == 0 {
				j.typed = true
			}
			continue
		}
		object := s.textObject(chars.objectOf(index))
		if !object.measured {
			object.unmapped = p.count("FPDFText_HasUnicodeMapError", text, index) == 1
		}
		unmapped := object.unmapped && p.count("FPDFText_HasUnicodeMapError", text, index) == 1
		switch r {
		case '\x02', '\u00ad', '\ufffe', '\u2010', '\u2011': // The first three are drawn at a line's end.
			r = '-'
		}
		if symbol, ok := compose.Symbols[r]; ok {
			r = symbol
		} else if unicode.In(r, unicode.Co, unicode.Cc) || r == unicode.ReplacementChar {
			r, unmapped = unicode.ReplacementChar, true
		}
		c := p.char(text, index, object)
		j.add(r, word{Word: c, object: object, chars: 1, strike: s.strike(c)}, unmapped)
	}
	j.flush()
	markStruck(j.words)
	return closeUp(j.words), p.err
}

// joiner makes words of characters.
type joiner struct {
	words []word
	// runes are those of the last word, and last is its last character.
	runes []rune
	last  word
	// spaced says that a space follows it, and typed that this is not PDFium's guess.
	spaced, typed bool
}

func (j *joiner) add(r rune, c word, unmapped bool) {
	last, n := j.last, len(j.runes)
	size := max(c.Size, last.Size)
	inLine := n > 0 && math.Abs(c.Angle-last.Angle) < 0.1 && math.Abs(c.Baseline-last.Baseline) < 0.5*size
	gap := max(c.Start-last.End, last.Start-c.End)
	stacked := inLine && -gap > 0.6*min(c.End-c.Start, last.End-last.Start)
	// Digits at different heights, such as a number's and its footnote's, are not one number.
	raised := c.Baseline < last.Baseline && c.Size < last.Size
	stepped := inLine && unicode.IsDigit(r) && math.Abs(c.Baseline-last.Baseline) > 0.2*size &&
		(unicode.IsDigit(j.runes[n-1]) || raised && !unicode.IsLetter(j.runes[n-1]))
	if stepped && gap < 0.5*size {
		c.Raised = raised
		if before := &j.words[len(j.words)-1]; last.Baseline < c.Baseline && last.Size < c.Size && n <= 2 {
			before.Raised, before.Baseline = true, c.Baseline
		}
	}
	switch {
	case stacked && r == j.runes[n-1] && c.object != last.object && c.object.paint == last.object.paint:
		return // It is printed twice, to look bold.
	case stacked && accents[r] != 0:
		j.runes = append(j.runes, accents[r])
		return
	case stacked && accents[j.runes[n-1]] != 0:
		j.runes = slices.Insert(j.runes[:n-1], n-1, r, accents[j.runes[n-1]])
	case !inLine || j.spaced || gap > 0.25*size || c.object.paint != last.object.paint || stepped:
		c.Spaced = j.spaced || (inLine && c.object.paint == last.object.paint)
		if j.start(r, c); inLine && gap < 0.25*size && c.Size < last.Size { // It stays in its line, however high.
			j.words[len(j.words)-1].Baseline = last.Baseline
		}
	case c.strike != last.strike:
		j.start(r, c)
	default:
		j.runes = append(j.runes, r)
	}
	w := &j.words[len(j.words)-1]
	w.Box, w.Start, w.End = w.Box.Union(c.Box), min(w.Start, c.Start), max(w.End, c.End)
	if c.Size > 1.2*w.Size {
		w.Size, w.Baseline = c.Size, c.Baseline
	}
	if w.chars++; unmapped {
		w.unmapped++
	}
	j.last, j.spaced, j.typed = c, false, false
}

// start begins a word.
func (j *joiner) start(r rune, c word) {
	j.flush()
	c.Order, c.chars, c.typed = c.object.order, 0, j.typed
	j.words, j.runes = append(j.words, c), append(j.runes, r)
}

func (j *joiner) flush() {
	if len(j.runes) > 0 {
		j.words[len(j.words)-1].Text = mend.Replace(string(j.runes))
	}
	j.runes = j.runes[:0]
}
