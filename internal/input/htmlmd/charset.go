package htmlmd

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
)

var (
	headerCharset = regexp.MustCompile(`(?i)charset\s*=\s*["']?\s*([\w:.-]+)`)
	metaCharset   = regexp.MustCompile(`(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)`)
)

// Decode returns body in UTF-8. Declarations are often wrong, so it trusts, in
// this order: a byte order mark, bytes that are mostly valid UTF-8, the
// Content-Type header, a meta tag anywhere, and windows-1252.
func Decode(body []byte, contentType string) []byte {
	if enc := utf16Of(body); enc != nil {
		return decodeWith(enc, body)
	}
	body, marked := bytes.CutPrefix(body, []byte("\xef\xbb\xbf"))
	// ISO-2022-JP is seven-bit, and so passes for UTF-8.
	if utf8.Valid(body) && (marked || !bytes.Contains(body, []byte("\x1b$B"))) {
		return body
	}
	if marked || mostlyUTF8(body) {
		return mendUTF8(body)
	}
	enc := legacyEncoding(headerCharset.FindSubmatch([]byte(contentType)))
	if enc == nil {
		enc = legacyEncoding(declared(body))
	}
	if enc == nil {
		enc = charmap.Windows1252
	}
	return decodeWith(enc, body)
}

// declared returns the match of the first declaration outside a comment, or nil.
func declared(body []byte) [][]byte {
	for range 8 {
		m := metaCharset.FindSubmatchIndex(body)
		if m == nil {
			break
		}
		if before := body[:m[0]]; bytes.LastIndex(before, []byte("<!--")) <= bytes.LastIndex(before, []byte("-->")) {
			return [][]byte{nil, body[m[2]:m[3]]}
		}
		_, body, _ = bytes.Cut(body[m[1]:], []byte("-->"))
	}
	return nil
}

// IsUTF16 reports whether body starts like text in UTF-16.
func IsUTF16(body []byte) bool { return utf16Of(body) != nil }

func utf16Of(body []byte) encoding.Encoding {
	switch {
	case len(body) < 4:
	case body[0] == 0xff && body[1] == 0xfe, opensPage(body[0]) && body[1] == 0 && body[2] != 0 && body[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case body[0] == 0xfe && body[1] == 0xff, body[0] == 0 && opensPage(body[1]) && body[2] == 0 && body[3] != 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return nil
}

func opensPage(c byte) bool { return c == '<' || isSpace(c) }

// legacyEncoding returns the encoding that a match names, unless the bytes have
// already ruled it out.
func legacyEncoding(match [][]byte) encoding.Encoding {
	if match == nil {
		return nil
	}
	enc, err := htmlindex.Get(string(match[1]))
	if err != nil {
		return nil
	}
	switch name, _ := htmlindex.Name(enc); name {
	case "utf-8", "utf-16le", "utf-16be", "replacement", "x-user-defined":
		return nil
	}
	return enc
}

func decodeWith(enc encoding.Encoding, body []byte) []byte {
	out, err := enc.NewDecoder().Bytes(body)
	if err != nil {
		return mendUTF8(body)
	}
	return out
}

func mostlyUTF8(body []byte) bool {
	valid, invalid := 0, 0
	for i := 0; i < len(body); i++ {
		if body[i] < utf8.RuneSelf {
			continue
		}
		_, size := utf8.DecodeRune(body[i:])
		if i += size - 1; size == 1 {
			invalid++
		} else {
			valid++
		}
	}
	return valid > invalid
}

// mendUTF8 reads the stray bytes in a UTF-8 text as windows-1252.
func mendUTF8(body []byte) []byte {
	out := make([]byte, 0, len(body)+len(body)/16)
	for len(body) > 0 {
		r, size := utf8.DecodeRune(body)
		if r == utf8.RuneError && size == 1 {
			r = charmap.Windows1252.DecodeByte(body[0])
		}
		out, body = utf8.AppendRune(out, r), body[size:]
	}
	return out
}
