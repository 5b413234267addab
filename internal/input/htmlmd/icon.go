package htmlmd

import (
	"bytes"
	"cmp"
	"hash/crc32"
	"path"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

const (
	tick, cross = "✓", "✗"
	// maxOption is the most text beside a checkbox or tick. With more, it opens a menu or closes a dialog.
	maxOption = 200
	// ownAlt is the length from which a description that repeats nearby text is no coincidence.
	ownAlt = 25
)

// icon writes n if it is a picture without text, and reports whether nothing of it
// is left to write. Most icons are decoration, and leave nothing.
func (r *renderer) icon(n *node, t trait) bool {
	glyph := t&traitIcon != 0 || n.size > 0 && n.size <= 20 && n.tag == atom.I && n.attr("aria-hidden") == "true"
	empty := n.size == 0 && (n.first == nil || n.first == n.last && n.first.name == "")
	switch {
	case n.tag == atom.Input || n.size == 0 && n.has("aria-checked"):
		r.checkbox(n)
	case empty && t&(traitFax|traitAt) != 0 && (n.tag == atom.I || n.tag == atom.Span):
		if t&traitAt == 0 {
			r.w.text(" ![Fax] ")
		} else if r.w.gap == gapNone && len(r.w.buf) > 0 {
			r.w.text("@")
		}
	case n.size > 0 && n.size <= 3 && dingbatOf(n) != "":
		r.w.text(" " + dingbatOf(n) + " ")
	case n.tag == atom.Svg || glyph:
		r.sign(n)
	case r.inRecord && len(n.attrs) > 0 && !isBlock(n.tag) && isDot(n) && cellOf(n).size == n.size:
		r.w.text(n.first.text)
		r.unnamed(n)
	case n.tag == atom.Img || len(n.attrs) == 0:
		return false
	case empty:
		if n.tag == atom.I || n.tag == atom.Span || r.inCell || r.inItem && n.tag != atom.Li {
			r.sign(n)
		}
		return false
	case n.size == 0 && (r.inCell || r.inItem) && !r.inControl && !isBlock(n.tag) && labelOf(n) != "":
		r.sign(n) // The wrapper names the icon in it.
	default:
		return false
	}
	return true
}

// isDot reports whether n is one sign whose meaning lies in its colour or in an icon font.
func isDot(n *node) bool {
	if n.size != 3 {
		return false
	}
	sign, _ := utf8.DecodeRuneInString(strings.TrimSpace(n.first.text))
	return unicode.Is(unicode.Co, sign) || strings.ContainsRune("●■⬤", sign)
}

func (r *renderer) checkbox(n *node) {
	r.w.separate(gapSpace)
	kind := strings.ToLower(n.attr("type"))
	box := kind == "checkbox" || kind == "radio" || n.has("aria-checked")
	switch {
	case !box || r.inMenu || !r.inCell && (r.inMargin || !besideOption(n)):
	case n.has("checked") || n.attr("aria-checked") == "true":
		r.w.text("[x] ")
	default:
		r.w.text("[ ] ")
	}
}

// besideOption reports whether n stands with a little text that it can say yes or no to.
func besideOption(n *node) bool {
	row := n.parent
	for i := 0; i < 2 && row.size == n.size && row.parent != nil; i++ {
		row = row.parent
	}
	return row.size > n.size && row.size <= maxOption
}

// sign writes what an icon says: its label in a cell or an item, or else a tick or cross.
func (r *renderer) sign(n *node) {
	r.seam = r.seam || n.size > 0 || n.tag == atom.Svg
	if r.inControl || r.inMenu || r.inMargin && !r.inCell {
		return
	}
	label, mark := labelOf(n), cmp.Or(r.drawnTick(n), tickOf(n))
	switch {
	case !r.inCell && !r.inItem && (mark == "" && label == "" || closes(n.attr("class")) || !besideOption(n)):
	case label != "" && (r.inCell || r.inItem || mark != "" || tickOfName(label) != ""):
		r.w.text(" ![" + label + "] ")
	case mark != "":
		r.w.text(" " + mark + " ")
	case r.inRecord && n.tag != atom.Td && n.tag != atom.Th && cellOf(n).size == n.size,
		r.inCell && n.tag == atom.Svg && cellOf(n).size == 0 && !cellOf(n).firstChild: // It follows its label.
		r.unnamed(n)
	case r.inRecord && n.tag == atom.Td && colourOf(n) != "":
		r.w.text(" ![" + colourOf(n) + "] ")
	}
}

// closes reports whether an icon's name is that of a control.
func closes(name string) bool { return containsAny(name, "close", "remove", "cancel") }

// dingbatOf returns the tick or cross that n's letter is in the symbol font of office programs, or "".
func dingbatOf(n *node) string {
	if !containsAny(n.attr("style"), "Wingdings", "wingdings") {
		return ""
	}
	switch strings.TrimSpace(n.first.text) {
	case "ü", "þ", "\uf0fc", "\uf0fe":
		return tick
	case "û", "ý", "\uf0fb", "\uf0fd":
		return cross
	}
	return ""
}

// colourOf returns the signal colour that n's class or style names, or "".
func colourOf(n *node) string {
	for _, word := range wordsOf(n.attr("class") + " " + strings.ReplaceAll(n.attr("style"), ";", " ")) {
		if colours[word] {
			return word
		}
	}
	return ""
}

// unnamed writes the icon that is all of a cell, so that like cells can be told from unlike.
// It gets its colour, if a class names one, and letters that stand for the drawing on any page.
func (r *renderer) unnamed(n *node) {
	drawing := drawingOf(n)
	if drawing == "" {
		return
	}
	sum := crc32.ChecksumIEEE([]byte(drawing))
	name := string([]byte{'a' + byte(sum%26), 'a' + byte(sum/26%26), 'a' + byte(sum/26/26%26)})
	r.w.text(" ![icon " + colourOf(n) + " " + name + "] ")
}

func cellOf(n *node) *node {
	for n.parent != nil && n.tag != atom.Td && n.tag != atom.Th {
		n = n.parent
	}
	return n
}

var drawingAttrs = strings.Fields("class style d points fill stroke name src data-src href xlink:href")

func drawingOf(n *node) string {
	drawing := strings.TrimSpace(n.text)
	for _, key := range drawingAttrs {
		drawing += n.attr(key)
	}
	for c := n.first; c != nil && len(drawing) < maxURL; c = c.next {
		drawing += c.name + drawingOf(c)
	}
	return drawing
}

func labelOf(n *node) string {
	label := cmp.Or(n.attr("aria-label"), n.attr("title"))
	for c := n.first; c != nil && label == ""; c = c.next {
		if c.tag == atom.Title {
			label = c.text
		}
	}
	if label == "" || len(label) > maxAlt {
		return ""
	}
	return clean(label)
}

// tickOf returns the tick or cross that an icon's names stand for, or "".
func tickOf(n *node) string {
	names := n.attr("class") + " " + n.attr("data-icon")
	if n.tag == 0 { // A custom element.
		names += " " + n.attr("name") + " " + n.attr("icon")
	}
	if n.tag != atom.Svg {
		text := textOf(n, maxAlt)
		if strings.ContainsAny(text, "✓✔✅☑✗✘✕✖×❌☐☒") {
			return text
		}
		names += " " + text
	}
	for c := n.first; c != nil; c = c.next {
		if c.name == "use" {
			_, id, _ := strings.Cut(cmp.Or(c.attr("href"), c.attr("xlink:href")), "#")
			names += " " + id
		}
	}
	return tickOfNames(names)
}

// drawnTick returns the tick or cross that the page's style sheet puts into an empty part of a cell, or "".
func (r *renderer) drawnTick(n *node) (mark string) {
	if !r.inCell || n.tag == atom.Svg {
		return ""
	}
	for _, css := range r.sheets {
		r.noteTickRules(css)
	}
	r.sheets = nil
	for _, rule := range r.tickRules {
		if rule.matches(n) {
			mark = rule.mark
		}
	}
	return mark
}

// isFlag reports whether an attribute such as data-included="true" says what aria-checked would.
func isFlag(key, val string) bool {
	if val != "true" && val != "false" {
		return false
	}
	name, ok := strings.CutPrefix(key, "data-")
	return ok && (yesWords[name] || name == "value")
}

// tickOfItem returns the tick or cross that a style sheet would put before an item, with a space.
func tickOfItem(n *node) string {
	if mark := tickOfNames(n.attr("class")); mark != "" && n.links == 0 {
		return mark + " "
	}
	return ""
}

// tickOfNames lets a cross win, as in "check no".
func tickOfNames(names string) (mark string) {
	for name := range strings.FieldsSeq(names) {
		if mark != cross {
			mark = cmp.Or(tickOfName(name), mark)
		}
	}
	return mark
}

var (
	yesWords = wordSet(`check checked checkmark tick yes ja ok done true haken haekchen häkchen included available
		supported enthalten inklusive vorhanden verfügbar`)
	noWords = wordSet(`times xmark x cross close clear remove cancel ban minus dash no nein false kreuz unchecked
		excluded unavailable unsupported`)
	// shapeWords follow the name of an icon without changing it.
	shapeWords = wordSet(`circle circled square box o fill filled outline outlined solid alt bold thick thin line sign
		mark round lg sm small big icon green red grey gray gruen rot`)
	colours  = wordSet("green red yellow orange gruen rot gelb success danger warning")
	iconSets = wordSet("bi bx fa icon ico lucide feather ph ti heroicon")
)

// tickOfName reads a name such as "fa-check-circle" or "not-included".
func tickOfName(name string) string {
	words := wordsOf(name)
	for i := len(words) - 1; i >= 0; i-- {
		word, before := strings.TrimRightFunc(words[i], isDigit), ""
		if i > 0 {
			before = words[i-1]
		}
		switch {
		case word == "" || shapeWords[word]:
		case word == "x" && i > 0 && !iconSets[before], word == "clear" && i == 0: // Classes for layout.
			return ""
		case noWords[word], yesWords[word] && (before == "not" || before == "no" || before == "nicht"):
			return cross
		case yesWords[word]:
			return tick
		default:
			return ""
		}
	}
	return ""
}

// image writes a short description: the logos of partners have no other text.
func (r *renderer) image(n *node) {
	r.seam = true
	alt, src := strings.TrimSpace(n.attr("alt")), sourceOf(n)
	name, _, _ := strings.Cut(path.Base(src), ".")
	if sign := cmp.Or(strings.Trim(alt, "[]() "), name); sign == "@" || sign == "at" {
		r.w.text("@")
		return
	}
	isValue := (r.inCell || r.inItem) && !r.inControl
	if isValue {
		alt = cmp.Or(alt, labelOf(n))
	}
	switch {
	case r.inMenu:
	case alt == "" || len(alt) > maxAlt || isFileName(alt) || len(alt) < 3 && !r.inCell && !isValue:
		mark := tickOfNames(n.attr("class"))
		if len(name) <= maxAlt {
			mark = cmp.Or(tickOfName(name), mark)
		}
		if isValue || mark != "" && !r.inControl && !r.inMargin && !closes(name) && besideOption(n) {
			r.w.text(" " + mark + " ")
		}
		if isValue && mark == "" && r.inRecord && r.cellImages[src] > 1 && cellOf(n).size == 0 {
			r.unnamed(n)
		}
	default:
		if alt = clean(alt); alt != "" && !r.saidBefore(n, alt) {
			r.w.text(" ![" + alt + "] ")
			r.lastImage = src
		}
	}
}

// sourceOf prefers the source that a script puts in place of a stand-in.
func sourceOf(image *node) string { return cmp.Or(image.attr("data-src"), image.attr("src")) }

// isCellImage reports whether an image stands in a cell, and is more than a spacer.
func isCellImage(n *node) bool {
	src := sourceOf(n)
	return cellOf(n).tag == atom.Td && (strings.HasPrefix(src, "data:image/png") ||
		!containsAny(strings.ToLower(src), "spac", "blank", "clear", "pixel", "trans", "leer", "1x1", "data:"))
}

// saidBefore reports whether an image only illustrates the text before it, or is the
// last image again in another size. The same badge beside the next item is a value.
func (r *renderer) saidBefore(n *node, alt string) bool {
	recent := r.w.buf[max(len(r.w.buf)-400, 0):]
	described, same := []byte("!["+alt+"]"), sourceOf(n) == r.lastImage
	switch {
	case !bytes.Contains(recent, []byte(alt)):
		return false
	case bytes.HasSuffix(recent, described) && r.w.marker == "":
		return !same || n.parent.tag == atom.Noscript
	case bytes.Contains(recent, described):
		return !same && (r.inControl || len(alt) >= ownAlt)
	}
	line := bytes.TrimLeft(recent[bytes.LastIndexByte(recent, '\n')+1:], "#- ")
	return r.inControl || len(alt) >= ownAlt || string(line) == alt
}

func isFileName(s string) bool {
	return !strings.Contains(s, " ") && strings.ContainsAny(s, "_./") || strings.EqualFold(s, "logo")
}
