package htmlmd

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
	"golang.org/x/text/unicode/norm"
)

// gap is what must stand between the last text and the next. The widest wins.
type gap uint8

const (
	gapNone gap = iota
	gapSpace
	gapLine
	gapBlock
)

// writer collapses white space. It writes gaps and line markers only once text
// follows, so empty elements leave nothing behind.
type writer struct {
	buf []byte
	gap gap
	// indent starts each line of a list item or quotation.
	indent string
	// marker, if set, starts the next line in place of indent.
	marker string
	// joiner, if set, stands in for line breaks, as in a cell or heading.
	joiner string
	// struck is true while text is struck out, and marked while a "~~" is open.
	struck, marked bool
}

// strike starts or ends struck text. Each line of it gets marks of its own.
func (w *writer) strike(on bool) {
	if w.struck = on; !on {
		w.unmark()
	}
}

func (w *writer) unmark() {
	if w.marked {
		w.buf, w.marked = append(w.buf, "~~"...), false
	}
}

func (w *writer) separate(g gap) { w.gap = max(w.gap, g) }

// flush writes what must come before text that starts with next.
func (w *writer) flush(next byte) {
	if w.gap >= gapLine {
		w.unmark()
	}
	switch {
	case len(w.buf) == 0 || w.gap >= gapLine && (w.joiner == "" || w.marker != ""):
		if len(w.buf) > 0 {
			w.buf = append(w.buf, "\n\n"[:w.gap-gapSpace]...)
		}
		if w.marker == "" {
			w.buf = append(w.buf, w.indent...)
		}
		w.buf, w.marker = append(w.buf, w.marker...), ""
	case w.gap >= gapLine && !w.continues(next):
		w.buf = append(w.buf, w.joiner...)
	case w.gap > gapNone:
		w.buf = append(w.buf, ' ')
	}
	w.gap = gapNone
}

// continues reports whether a line that starts with next needs no joiner: after
// punctuation, or for words after a line with a number, as within an address.
func (w *writer) continues(next byte) bool {
	line := w.buf[max(len(w.buf)-40, 0):]
	line = line[bytes.LastIndexByte(line, ';')+1:]
	wordAfterNumber := next >= 'A' && next <= 'Z' && bytes.ContainsAny(line, "0123456789")
	return len(line) == 0 || strings.ContainsRune(",:", w.lastRune()) || wordAfterNumber
}

func (w *writer) lastRune() rune {
	r, _ := utf8.DecodeLastRune(w.buf)
	return r
}

func (w *writer) text(s string) {
	for i := 0; i < len(s); {
		if isSpace(s[i]) {
			for i < len(s) && isSpace(s[i]) {
				i++
			}
			w.separate(gapSpace)
			continue
		}
		end := i + plainRun(s[i:])
		if end == i {
			r, size := rune(s[i]), 1
			if r >= utf8.RuneSelf {
				r, size = utf8.DecodeRuneInString(s[i:])
			}
			end += size
			// In Latin script, joiners only steer ligatures.
			idle := (r == 0x200c || r == 0x200d) && w.lastRune() < 0x250
			if space := unicode.IsSpace(r); space || idle || isInvisible(r) {
				if i = end; space {
					w.separate(gapSpace)
				}
				continue
			}
		}
		if w.gap != gapNone || len(w.buf) == 0 {
			w.flush(s[i])
		}
		if w.struck && !w.marked {
			w.buf, w.marked = append(w.buf, "~~"...), true
		}
		w.buf, i = append(w.buf, s[i:end]...), end
	}
}

// plainRun returns the length of the words at the start of s that can be copied as they are:
// ASCII and the letters of Latin-1, with single spaces between them.
func plainRun(s string) (end int) {
	for i := 0; i < len(s); i++ {
		switch c := s[i]; {
		case c > ' ' && c < 0x7f:
			end = i + 1
		case c == ' ' && i == end && i > 0:
		case c == 0xc3 && i+1 < len(s) && s[i+1]&0xc0 == 0x80:
			i++
			end = i + 1
		default:
			return end
		}
	}
	return end
}

// isInvisible reports whether r shows no letter: control codes, break and
// direction hints, the private glyphs of icon fonts, and tag characters.
func isInvisible(r rune) bool {
	if r < 0x200b {
		return r < ' ' || r >= 0x7f && r < 0xa0 || r == 0xad
	}
	return r == 0x200b || r == 0x200e || r == 0x200f || r >= 0x202a && r <= 0x202e || r >= 0x2060 && r <= 0x2069 ||
		r >= 0xe000 && r <= 0xf8ff || r == 0xfeff || r == utf8.RuneError || r >= 0xe0000 && r <= 0xe007f
}

// Visible returns plain text without what is dropped from HTML as invisible. Its lines
// and tabs stay, and so does the mark of a character that could not be read.
func Visible(s string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\f' || r == '\v' || r == 0x85:
			return '\n'
		case r != '\n' && r != '\t' && r != utf8.RuneError && isInvisible(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// clean returns s as one line of visible text.
func clean(s string) string {
	w := writer{buf: make([]byte, 0, len(s))}
	w.text(s)
	return norm.NFC.String(unmangle(string(w.buf)))
}

func visibleBytes(s string) (n int32) {
	for i := range len(s) {
		n -= (' ' - int32(s[i])) >> 31 // One for a byte above the space, without a branch.
	}
	return n
}

// textOf returns the text in n as one line. It stops soon after limit bytes.
func textOf(n *node, limit int) string {
	if c := n.first; c != nil && c == n.last && c.name == "" && plainRun(c.text) == len(c.text) {
		return strings.Clone(c.text)
	}
	w := writer{buf: make([]byte, 0, min(int(n.size+n.size/4), limit))}
	w.plain(n, limit)
	return string(w.buf)
}

func (w *writer) plain(n *node, limit int) {
	for c := n.first; c != nil && len(w.buf) <= limit; c = c.next {
		switch {
		case c.name == "":
			w.text(c.text)
		case c.tag == atom.Img && n.tag == atom.A:
			w.text(" " + c.attr("alt") + " ")
		case c.tag == atom.Svg || c.tag == atom.Template || !isBlock(c.tag) && hiddenByStyle(c.attr("style")):
		case c.tag == atom.Br || isBlock(c.tag):
			w.separate(gapSpace)
			w.plain(c, limit)
			w.separate(gapSpace)
		default:
			w.plain(c, limit)
		}
	}
}
