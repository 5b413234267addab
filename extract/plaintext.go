package extract

import (
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// plainText is a text as its reader sees it: in composed form, and with LF at the end of each line.
type plainText struct {
	text string
	// From each offset in starts, the original lies the matching shift further on.
	starts, shifts []int
}

func newPlainText(original string) plainText {
	if !strings.Contains(original, "\r") && norm.NFC.IsNormalString(original) {
		return plainText{text: original}
	}
	var p plainText
	var text strings.Builder
	for at := 0; at < len(original); {
		size := max(1, norm.NFC.NextBoundaryInString(original[at:], true))
		piece := norm.NFC.String(original[at : at+size])
		if len(piece) > size { // A few rare characters grow, and offsets within them would have no origin.
			piece = original[at : at+size]
		}
		if original[at] == '\r' {
			piece, size = "\n", 1
			if strings.HasPrefix(original[at:], "\r\n") {
				size = 2
			}
		}
		text.WriteString(piece)
		if at += size; size != len(piece) {
			p.starts, p.shifts = append(p.starts, text.Len()), append(p.shifts, at-text.Len())
		}
	}
	p.text = text.String()
	return p
}

// origin returns the offset in the original for one in p.text.
func (p plainText) origin(offset int) int {
	if after, _ := slices.BinarySearch(p.starts, offset+1); after > 0 {
		return offset + p.shifts[after-1]
	}
	return offset
}
