package extract

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// plainText is a text as its reader sees it: in composed form, with LF at the end
// of each line, and without blanks before that.
type plainText struct {
	text string
	// From each offset in starts, the original lies the matching shift further on.
	starts, shifts []int
}

func newPlainText(original string) plainText {
	original = strings.TrimRight(original, " \t")
	untidy := func(part string) bool { return strings.Contains(original, part) }
	if !untidy("\r") && !untidy(" \n") && !untidy("\t\n") && norm.NFC.IsNormalString(original) {
		return plainText{text: original}
	}
	var p plainText
	var text strings.Builder
	for at := 0; at < len(original); {
		piece, size := plainPiece(original[at:])
		text.WriteString(piece)
		if at += size; size != len(piece) {
			p.starts, p.shifts = append(p.starts, text.Len()), append(p.shifts, at-text.Len())
		}
	}
	p.text = text.String()
	return p
}

// plainPiece returns the plain form of the first size bytes of text.
func plainPiece(text string) (piece string, size int) {
	rest := strings.TrimLeft(text, " \t")
	switch blanks := len(text) - len(rest); {
	case strings.HasPrefix(rest, "\r\n"):
		return "\n", blanks + 2
	case strings.HasPrefix(rest, "\r"), strings.HasPrefix(rest, "\n"):
		return "\n", blanks + 1
	case blanks > 0:
		return text[:blanks], blanks
	}
	size = max(1, norm.NFC.NextBoundaryInString(text, true))
	if piece = norm.NFC.String(text[:size]); len(piece) > size {
		return text[:size], size // A few rare characters grow, and offsets within them would have no origin.
	}
	return piece, size
}

// origin returns the offset in the original for one in p.text.
func (p plainText) origin(offset int) int {
	if after, _ := slices.BinarySearch(p.starts, offset+1); after > 0 {
		return offset + p.shifts[after-1]
	}
	return offset
}
