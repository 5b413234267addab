// Package textenc converts text files of unknown encoding to UTF-8.
package textenc

import (
	"bytes"
	"errors"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

// wideEncoding returns the UTF-16 or UTF-32 encoding that data starts in, or nil.
// Without a byte order mark, it knows UTF-16 by the zero bytes of Latin text.
func wideEncoding(data []byte) encoding.Encoding {
	var zeros [2]int
	head := data[:min(len(data), 1024)]
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	mostly := func(side int) bool { return zeros[side] > len(head)/4 && zeros[1-side] <= len(head)/50 }
	switch {
	case bytes.HasPrefix(data, []byte("\xff\xfe\x00\x00")), bytes.HasPrefix(data, []byte("\x00\x00\xfe\xff")):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case bytes.HasPrefix(data, []byte("\xff\xfe")), mostly(1):
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte("\xfe\xff")), mostly(0):
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

// Decode converts UTF-8, UTF-16, UTF-32 or windows-1252 to UTF-8 without a
// byte order mark. Beside an error, it returns as much as it could read.
func Decode(data []byte) (string, error) {
	if enc := wideEncoding(data); enc != nil {
		text, err := enc.NewDecoder().Bytes(data)
		written := bytes.Count(data, []byte("\xfd\xff")) + bytes.Count(data, []byte("\xff\xfd"))
		if err != nil || bytes.Count(text, []byte("\ufffd")) > written {
			return string(text), errors.New("the text is damaged UTF-16 or UTF-32; save it as UTF-8")
		}
		return string(text), nil
	}
	data = bytes.TrimPrefix(data, []byte("\ufeff"))
	if utf8.Valid(data) {
		return string(data), nil
	}
	// Stray bytes in UTF-8 are nearly always pasted windows-1252. Without any
	// sign of UTF-8, pairs such as "ß“" that happen to be valid are too.
	var valid, stray int
	for rest := data; len(rest) > 0; {
		r, size := utf8.DecodeRune(rest)
		if size > 1 {
			valid++
		} else if r == utf8.RuneError {
			stray++
		}
		rest = rest[size:]
	}
	var text strings.Builder
	var err error
	for len(data) > 0 {
		r, size := utf8.DecodeRune(data)
		// C2, C3 and E2 lead Latin letters and punctuation, and are UTF-8 in any mix.
		latin := size > 1 && (data[0] == 0xc2 || data[0] == 0xc3 || data[0] == 0xe2)
		if !latin && (size == 1 || valid < stray) {
			r, size = charmap.Windows1252.DecodeByte(data[0]), 1
			if r == utf8.RuneError {
				err = errors.New("the text is not UTF-8, UTF-16 or windows-1252; save it as UTF-8")
			}
		}
		text.WriteRune(r)
		data = data[size:]
	}
	return text.String(), err
}
