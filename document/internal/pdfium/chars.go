package pdfium

import (
	"encoding/binary"
	"unicode/utf16"
)

// chars reads the characters of a page with few calls, since a call costs more than the work that it does.
type chars struct {
	*caller
	handle uint64
	// plain holds the page's text, if that has one unit for each character.
	plain []uint16
	// object draws the characters before end. Those before wordEnd have been looked at together.
	object, end, wordEnd uint64
}

func newChars(c *caller, handle, length uint64) *chars {
	t := &chars{caller: c, handle: handle}
	buffer := c.alloc(4*length + 2)
	defer c.call("free", buffer)
	if c.count("FPDFText_GetText", handle, 0, length, buffer) != length+1 {
		return t
	}
	view := c.bytes(buffer, 2*length)
	plain := make([]uint16, len(view)/2)
	for i := range plain {
		if plain[i] = binary.LittleEndian.Uint16(view[2*i:]); utf16.IsSurrogate(rune(plain[i])) {
			return t
		}
	}
	t.plain = plain
	return t
}

// latin reports whether character i is known to be a visible one of Latin-1, which PDFium neither moves nor replaces.
func (t *chars) latin(i uint64) bool {
	return i < uint64(len(t.plain)) && t.plain[i] > ' ' && t.plain[i] <= 0xff
}

func (t *chars) rune(i uint64) rune {
	if t.latin(i) || (i < uint64(len(t.plain)) && t.plain[i] == ' ') {
		return rune(t.plain[i])
	}
	return rune(t.call("FPDFText_GetUnicode", t.handle, i))
}

// objectOf returns the text object of character i, which must not be before the last one asked for.
// The object that draws the first and the last character of a word draws all of them.
func (t *chars) objectOf(i uint64) uint64 {
	if i < t.end {
		return t.object
	}
	t.object = t.call("FPDFText_GetTextObject", t.handle, i)
	if i >= t.wordEnd {
		for t.wordEnd = i; t.latin(t.wordEnd); {
			t.wordEnd++
		}
		if t.wordEnd > i+2 && t.call("FPDFText_GetTextObject", t.handle, t.wordEnd-1) == t.object {
			t.end = t.wordEnd
		}
	}
	return t.object
}
