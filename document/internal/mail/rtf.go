package mail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/assay/assay/document/internal/compose"
)

// rtfDictionary is what the window of compressed RTF starts with (MS-OXRTFCP).
const rtfDictionary = `{\rtf1\ansi\mac\deff0\deftab720{\fonttbl;}{\f0\fnil \froman \fswiss \fmodern \fscript ` +
	`\fdecor MS Sans SerifSymbolArialTimes New RomanCourier{\colortbl\red0\green0\blue0` + "\r\n" +
	`\par \pard\plain\f0\fs20\b\i\u\tab\tx`

// unpackRTF returns the RTF in which Outlook may keep a message's only text.
func unpackRTF(b *compose.Builder, packed []byte) ([]byte, error) {
	const header, window = 16, 4096
	if len(packed) < header || string(packed[8:12]) == "MELA" {
		return packed[min(len(packed), header):], nil
	}
	size := int(binary.LittleEndian.Uint32(packed[4:]))
	if err := b.Unpack(int64(size)); err != nil {
		return nil, err
	}
	out, in := []byte(rtfDictionary), packed[header:]
	for flags := 1; len(in) > 0 && len(out)-len(rtfDictionary) < size; flags >>= 1 {
		if flags == 1 {
			flags, in = int(in[0])|0x100, in[1:]
		}
		if flags&1 == 0 && len(in) > 0 {
			out, in = append(out, in[0]), in[1:]
			continue
		}
		if len(in) < 2 {
			break
		}
		reference := int(binary.BigEndian.Uint16(in))
		back := (len(out) + window - reference>>4) % window
		if in = in[2:]; back == 0 || back > len(out) {
			break
		}
		for range reference&15 + 2 {
			out = append(out, out[len(out)-back])
		}
	}
	if out = out[len(rtfDictionary):]; len(out) < size {
		return out, errors.New("its RTF is damaged")
	}
	return out, nil
}

var (
	rtfToken   = regexp.MustCompile(`^\\(?:([a-zA-Z]+)(-?\d{1,9})? ?|'([0-9a-fA-F]{2})|(?s:(.)))`)
	rtfCharset = regexp.MustCompile(`\\ansicpg(\d{1,5})`)

	rtfSkipped = []string{"fonttbl", "colortbl", "stylesheet", "info", "pict", "object", "fldinst", "pntext"}
	rtfSymbols = map[string]string{
		"par": "\n", "line": "\n", "row": "\n", "\n": "\n", "\r": "\n", "tab": "\t", "cell": "\t", "~": " ", "_": "-",
		`\`: `\`, "{": "{", "}": "}", "emdash": "—", "endash": "–", "bullet": "•",
		"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”",
	}
)

func rtfCodePage(rtf []byte) (codePage int) {
	if match := rtfCharset.FindSubmatch(rtf[:min(len(rtf), 200)]); match != nil {
		codePage, _ = strconv.Atoi(string(match[1]))
	}
	return codePage
}

// rtfGroup is the state between two braces.
type rtfGroup struct {
	// skipped marks a group that holds no text, and muted text that is hidden or only stands in for HTML.
	skipped, muted bool
	// fallback is the number of characters that follow a Unicode character for older readers.
	fallback int
}

// readRTF returns the text of RTF, or the HTML that it wraps (MS-OXRTFEX).
func readRTF(rtf []byte) (text string, isHTML bool) {
	const maxDepth = 1000
	var out []uint16
	var pending []byte // in the code page
	codePage, groups, skip := cmp.Or(rtfCodePage(rtf), 1252), []rtfGroup{{fallback: 1}}, 0
	flush := func() {
		if len(pending) > 0 {
			out, pending = append(out, utf16.Encode([]rune(inCodePage(pending, codePage)))...), pending[:0]
		}
	}
	isHTML = bytes.Contains(rtf[:min(len(rtf), 200)], []byte(`\fromhtml`))
	for len(rtf) > 0 && len(groups) > 0 && len(groups) < maxDepth {
		g := &groups[len(groups)-1]
		shown, token := !g.skipped && !g.muted, [][]byte{rtf[:1], nil, nil, nil, nil}
		if rtf[0] == '\\' && len(rtf) > 1 {
			token = rtfToken.FindSubmatch(rtf[:min(len(rtf), 64)])
		}
		rtf = rtf[len(token[0]):]
		name := string(token[1]) + string(token[4])
		value, _ := strconv.Atoi(cmp.Or(string(token[2]), "1"))
		switch c := token[0][0]; {
		case c == '{':
			groups = append(groups, *g)
		case c == '}':
			groups = groups[:len(groups)-1]
		case c == '\r' || c == '\n':
		case name == "" && skip > 0:
			skip--
		case name == "" && shown:
			if code, err := strconv.ParseUint(string(token[3]), 16, 8); err == nil {
				c = byte(code)
			}
			pending = append(pending, c)
		case name == "*" && bytes.HasPrefix(rtf, []byte(`\htmltag`)):
			g.muted = false
		case name == "*" || slices.Contains(rtfSkipped, name):
			g.skipped = true
		case name == "htmlrtf" || name == "v":
			g.muted = value != 0
		case name == "uc":
			g.fallback = value
		case name == "u" && shown:
			flush()
			out, skip = append(out, uint16(value)), g.fallback
		case shown && rtfSymbols[name] != "":
			flush()
			out = append(out, utf16.Encode([]rune(rtfSymbols[name]))...)
		}
	}
	flush()
	return strings.TrimRight(string(utf16.Decode(out)), "\x00"), isHTML
}
