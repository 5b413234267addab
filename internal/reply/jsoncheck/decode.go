package jsoncheck

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The default limits of a JSON text: its size, and how deep its values may nest.
const (
	MaxBytes = 16 << 20
	MaxDepth = 200
)

// TooDeep returns the error for values that nest more than limit deep.
func TooDeep(limit int) error { return fmt.Errorf("values nest more than %d deep", limit) }

// Errors about text that encoding/json would accept.
var (
	ErrSurrogate = errors.New("a string holds half of a surrogate pair")
	ErrEncoding  = errors.New("the text is not UTF-8")
)

// Decode reads strict JSON. It keeps duplicate keys.
func Decode(data []byte, maxDepth int) (Value, error) {
	if !json.Valid(data) {
		err := json.Unmarshal(data, new(json.RawMessage))
		if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
			line := 1 + strings.Count(string(data[:syntax.Offset]), "\n")
			return Value{}, fmt.Errorf("not JSON: line %d: %w", line, err)
		}
		return Value{}, err
	}
	return DecodeValid(string(data), maxDepth)
}

// DecodeValid is [Decode] for text that has passed [json.Valid].
func DecodeValid(text string, maxDepth int) (Value, error) {
	if !utf8.ValidString(text) {
		return Value{}, ErrEncoding
	}
	d := decoder{text: text, maxDepth: maxDepth, stack: make([]Value, 0, 32)}
	v := d.value(0)
	return v, d.err
}

// Parse reads text that has passed [json.Valid], and never fails. As in
// encoding/json, a stray byte or half of a surrogate pair becomes U+FFFD.
func Parse(text string) *Value {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	d := decoder{text: text, maxDepth: len(text), lenient: true, stack: make([]Value, 0, 32)}
	return new(d.value(0))
}

type decoder struct {
	text     string
	pos      int
	maxDepth int
	lenient  bool
	stack    []Value // the items of all open containers
	err      error
}

// next skips to the next byte that is neither space nor a separator.
func (d *decoder) next() byte {
	for ; ; d.pos++ {
		if c := d.text[d.pos]; c > ' ' && c != ',' && c != ':' {
			return c
		}
	}
}

func (d *decoder) value(depth int) Value {
	kind := Number
	switch c := d.next(); c {
	case '"':
		return Value{Kind: String, Text: d.string()}
	case '{':
		return d.container(Object, '}', depth)
	case '[':
		return d.container(Array, ']', depth)
	case 't', 'f':
		kind = Bool
	case 'n':
		kind = Null
	}
	start := d.pos
	for ; d.pos < len(d.text); d.pos++ {
		if c := d.text[d.pos]; c <= ' ' || c == ',' || c == ']' || c == '}' {
			break
		}
	}
	return Value{Kind: kind, Text: d.text[start:d.pos]}
}

func (d *decoder) container(kind Kind, closer byte, depth int) Value {
	if depth >= d.maxDepth {
		d.err = TooDeep(d.maxDepth)
	}
	base := len(d.stack)
	for d.pos++; d.err == nil && d.next() != closer; {
		var key string
		if kind == Object {
			key = d.string()
		}
		item := d.value(depth + 1)
		item.Key = key
		d.stack = append(d.stack, item)
	}
	d.pos++
	v := Value{Kind: kind, Items: slices.Clone(d.stack[base:])}
	d.stack = d.stack[:base]
	return v
}

func (d *decoder) string() string {
	var buf []byte
	start := d.pos + 1
	for i := start; ; i++ {
		switch d.text[i] {
		case '"':
			d.pos = i + 1
			if buf == nil {
				return d.text[start:i]
			}
			return string(append(buf, d.text[start:i]...))
		case '\\':
			r, size := Escape(d.text[i:])
			if utf16.IsSurrogate(r) && !d.lenient {
				d.err = ErrSurrogate
			}
			buf = utf8.AppendRune(append(buf, d.text[start:i]...), r)
			start = i + size
			i = start - 1
		}
	}
}

// Escape reads the JSON escape at the start of s. Its size is 0 if there is
// none. Half of a surrogate pair is returned as it is.
func Escape(s string) (r rune, size int) {
	if len(s) < 2 || s[0] != '\\' {
		return 0, 0
	}
	if n := strings.IndexByte(`"\/bfnrt`, s[1]); n >= 0 {
		return rune("\"\\/\b\f\n\r\t"[n]), 2
	}
	r, ok := codeUnit(s)
	if !ok {
		return 0, 0
	}
	if low, ok := codeUnit(s[6:]); ok {
		if pair := utf16.DecodeRune(r, low); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

func codeUnit(s string) (rune, bool) {
	if len(s) < 6 || s[:2] != `\u` {
		return 0, false
	}
	n, err := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n), err == nil
}
