package htmlmd

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/assay/assay/internal/input/textenc"
)

var (
	headerCharset = regexp.MustCompile(`(?i)charset\s*=\s*["']?\s*([\w:.-]+)`)
	metaCharset   = regexp.MustCompile(`(?i)<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?\s*([\w:.-]+)`)
)

// Decode returns body in UTF-8. Declarations are often wrong, so it trusts, in
// this order: a byte order mark, bytes that are mostly valid UTF-8, the
// Content-Type header, a meta tag anywhere, and windows-1252.
func Decode(body []byte, contentType string) []byte {
	// ISO-2022-JP is seven-bit, and so passes for UTF-8.
	isUTF8 := utf8.Valid(body) && !bytes.Contains(body, []byte("\x1b$B"))
	marked := bytes.HasPrefix(body, []byte(textenc.BOM)) || textenc.IsWide(body)
	if isUTF8 && !marked {
		return body
	}
	if !marked && !textenc.MostlyUTF8(body) {
		enc := legacyEncoding(headerCharset.FindSubmatch([]byte(contentType)))
		if enc == nil {
			enc = legacyEncoding(declared(body))
		}
		if enc != nil {
			text, _ := enc.NewDecoder().Bytes(body) // It replaces what it cannot read.
			return text
		}
	}
	text, _ := textenc.Decode(body) // A damaged page is read as far as it can be.
	return []byte(text)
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
