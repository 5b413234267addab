// Package textenc converts UTF-8, UTF-16, UTF-32 and windows-1252 to UTF-8. It
// is the only place that tells them apart; docs/figures.md says why no
// library does that.
package textenc

import (
	"bytes"
	"errors"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"
)

// BOM is the byte order mark of UTF-8.
const BOM = "\ufeff"

// Decode returns a whole file as UTF-8 without a byte order mark. Beside an
// error, it returns as much as it could read.
func Decode(data []byte) (string, error) {
	decoder, written := NewDecoder(data), bytes.Count(data, []byte("\ufffd"))
	if IsWide(data) {
		written = bytes.Count(data, []byte("\xfd\xff")) + bytes.Count(data, []byte("\xff\xfd"))
	} else if data = bytes.TrimPrefix(data, []byte(BOM)); utf8.Valid(data) {
		return string(data), nil
	} else {
		decoder = narrow{legacy: !MostlyUTF8(data)}
	}
	text, _, err := transform.Bytes(decoder, data)
	if err != nil || bytes.Count(text, []byte("\ufffd")) > written {
		err = errors.New("the text is damaged, or is not UTF-8, UTF-16 or windows-1252; save it as UTF-8")
	}
	return string(text), err
}

// NewDecoder returns the decoder for a stream that starts with head. It keeps a leading [BOM].
func NewDecoder(head []byte) transform.Transformer {
	if enc := wideEncoding(head); enc != nil {
		return enc.NewDecoder()
	}
	return narrow{}
}

// IsWide reports whether data starts like UTF-16 or UTF-32.
func IsWide(data []byte) bool { return wideEncoding(data) != nil }

var littleEndian, bigEndian = regexp.MustCompile(`^([\t-~]\x00){2}`), regexp.MustCompile(`^(\x00[\t-~]){2}`)

// wideEncoding knows UTF-16 without a byte order mark by the zero bytes of Latin text.
func wideEncoding(data []byte) encoding.Encoding {
	var zeros [2]int
	head := data[:min(len(data), 1024)]
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= len(head)/50 }
	marked := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case marked("\xff\xfe\x00\x00"), marked("\x00\x00\xfe\xff"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case marked("\xff\xfe"), mostly(1), littleEndian.Match(head):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case marked("\xfe\xff"), mostly(0), bigEndian.Match(head):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// MostlyUTF8 reports whether data has more characters beyond ASCII that are UTF-8 than bytes that are not.
func MostlyUTF8(data []byte) bool {
	lead := 0
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		if data = data[size:]; size > 1 {
			lead++
		} else if r == utf8.RuneError {
			lead--
		}
	}
	return lead > 0
}

// narrow reads UTF-8, and as windows-1252 every byte that is not UTF-8.
type narrow struct {
	transform.NopResetter
	// legacy means that the file is windows-1252, so that a pair such as "Ü“" is UTF-8 only by chance.
	legacy bool
}

func (n narrow) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		first := src[read]
		r, size := utf8.DecodeRune(src[read:])
		// C2, C3 and E2 lead Latin letters and punctuation, which are UTF-8 in any mix. DF is the ß of "ß“".
		if latin := first == 0xc2 || first == 0xc3 || first == 0xe2; size == 1 || first == 0xdf || n.legacy && !latin {
			r, size = charmap.Windows1252.DecodeByte(first), 1
		}
		read, written = read+size, written+utf8.EncodeRune(dst[written:], r)
	}
	return written, read, nil
}
