package reply

import (
	"errors"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

var (
	errQuote     = errors.New("a string holds unescaped quotes, and it is unclear where it ends")
	errBackslash = errors.New(`a string holds both escapes and lone backslashes; write each backslash as \\`)
)

// closers returns the marks that may end a string that r opens, if any.
func closers(r rune) string {
	switch r {
	case '"':
		return `"`
	case '\'':
		return `'`
	case '“', '”', '„':
		return `”“"`
	case '‘', '’', '‚':
		return `’‘`
	case '«':
		return `»`
	case '»':
		return `«`
	}
	return ""
}

// closes reports whether r is one of ends, a result of [closers].
func closes(ends string, r rune) bool {
	if len(ends) == 1 {
		return r == rune(ends[0])
	}
	return strings.ContainsRune(ends, r)
}

// afterPlain returns the position of the first quote, backslash or control character from i.
func afterPlain(text string, i int, quote byte) int {
	for i < len(text) && text[i] >= ' ' && text[i] != quote && text[i] != '\\' {
		i++
	}
	return i
}

// quoted reads a string. within is the closer of its container, or ':' for a key.
func (p *parser) quoted(within rune) string {
	opener, size := p.at(p.pos)
	ends := closers(opener)
	if opener != '"' {
		p.note(kindQuotes)
	}
	if rest := p.text[p.pos:]; strings.HasPrefix(rest, `"""`) || strings.HasPrefix(rest, `'''`) {
		p.fail(errQuote)
	}
	p.pos += size
	var (
		buf            []byte
		first, start   = p.pos, p.pos
		inner          bool // an unescaped quotation is open
		underscore     bool // there is a \_
		lone, controls bool // there are lone backslashes; there are escapes such as \n
	)
	for p.err == nil {
		if opener < utf8.RuneSelf {
			p.pos = afterPlain(p.text, p.pos, byte(opener))
		}
		r, size := p.at(p.pos)
		switch {
		case size == 0:
			p.fail(ErrCut)
		case r == '\\':
			buf = append(buf, p.text[start:p.pos]...)
			if r, size = jsoncheck.Escape(p.text[p.pos:]); utf16.IsSurrogate(r) {
				p.fail(jsoncheck.ErrSurrogate)
			} else if size == 0 {
				r, size = p.strayBackslash()
				lone, underscore = lone || r == '\\', underscore || r == '_'
			}
			controls = controls || r < ' ' && size == 2
			buf = utf8.AppendRune(buf, r)
			start = p.pos + size
		case r < ' ':
			p.note(kindEscape)
		case closes(ends, r):
			if !inner && p.ends(within, p.text[first:p.pos], p.pos+size) {
				if lone && (controls || underscore) { // C:\new\dir
					p.fail(errBackslash)
				}
				text := p.text[start:p.pos]
				if p.pos += size; buf != nil {
					return string(append(buf, text...))
				}
				return text
			}
			before, _ := utf8.DecodeLastRuneInString(p.text[:p.pos])
			after, _ := p.at(p.pos + size)
			if next, _ := p.at(p.afterSpace(p.pos + size)); next == ':' { // The string has swallowed a key.
				p.fail(errQuote)
			}
			if closed := r != '"' && !inner && !isSpace(before); closed && strings.ContainsRune("„»«", opener) {
				p.fail(errQuote) // In „Moor“ und „Heide“, the marks are no string's ends.
			}
			if apostrophe := r != '"' && isAlnum(before) && isAlnum(after); !apostrophe {
				inner = !inner && !isAlnum(before) && !isSpace(after) && !strings.ContainsRune(",.;)", after)
			}
			p.note(kindEscape)
		case r == opener:
			inner = true
		}
		p.pos += size
	}
	return ""
}

// strayBackslash reads a backslash that starts no JSON escape.
func (p *parser) strayBackslash() (r rune, size int) {
	p.note(kindEscape)
	rest := p.text[p.pos+1:]
	const hex = "0123456789abcdefABCDEF"
	switch {
	case strings.HasPrefix(rest, "'"):
		return '\'', 2
	case strings.HasPrefix(rest, "_") && !strings.HasSuffix(p.text[:p.pos], ":"):
		// Markdown's escape, unless in C:\_tmp.
		return '_', 2
	case strings.HasPrefix(rest, "\n"), strings.HasPrefix(rest, "u{"),
		len(rest) > 2 && strings.IndexByte("xuU", rest[0]) >= 0 && strings.Trim(rest[1:3], hex) == "":
		p.fail(errBackslash) // It may be another language's escape, or a damaged one.
	}
	return '\\', 1
}

// ends reports whether a quote mark ends its string, by what follows it at i.
func (p *parser) ends(within rune, content string, i int) bool {
	if within == ':' {
		r, _ := p.at(i)
		return !isAlnum(r)
	}
	next := p.afterSpace(i)
	r, size := p.at(next)
	spaced, comma := next > i, r == ','
	newline := strings.Contains(p.text[i:next], "\n")
	for r == ',' {
		next = p.afterSpace(next + size)
		r, size = p.at(next)
	}
	switch {
	case size == 0, r == '}', r == ']', r == within:
		return true
	case p.commentAt(next):
		return comma || spaced || r == '/'
	case comma && p.ellipsisAt(next):
		return true
	case r != '"' && closers(r) != "" && openQuotation(content):
		return false // In „Moor", „Heide" the mark closes one quotation, and another follows.
	case within == '}':
		return (comma || newline || closers(r) != "") && p.keyAt(next)
	case comma:
		// In „solide", aber the mark closes the quotation, not the item.
		word := strings.TrimSpace(p.text[next:p.bareKeyEnd(next)])
		return !isAlnum(r) || literalKind(word) != jsoncheck.Bare || isDigit(r) || !openQuotation(content)
	}
	return newline || spaced && closers(r) != ""
}

// openQuotation reports whether the end of text lies within typographic quotation marks.
func openQuotation(text string) bool {
	tail := text[max(0, len(text)-maxKeyBytes):]
	count := func(mark string) int { return strings.Count(tail, mark) }
	return strings.ContainsAny(tail, "„“") && count("„")+count("”") != count("“") ||
		count("»") != count("«") || count("‚") > count("‘")+count("’")
}

// enclosure follows the quotations and parentheses in unquoted text, within which a comma parts nothing.
type enclosure struct {
	ends  []string // what may end each open one
	comma bool     // a comma was passed over
}

// read takes the next character, and reports whether it belongs to a quotation or parenthesis.
func (e *enclosure) read(r rune, startsWord bool) bool {
	last := len(e.ends) - 1
	switch {
	case last >= 0 && r != '"' && closes(e.ends[last], r):
		e.ends = e.ends[:last]
	case r == '(':
		e.ends = append(e.ends, ")")
	case r != '"' && startsWord && closers(r) != "":
		e.ends = append(e.ends, closers(r))
	case r == ',' && last >= 0:
		e.comma = true
	default:
		return false
	}
	return true
}

// keyAt reports whether a name and a colon start at i.
func (p *parser) keyAt(i int) bool {
	if strings.HasPrefix(p.text[i:], "u'") || strings.HasPrefix(p.text[i:], `u"`) {
		i++
	}
	r, size := p.at(i)
	end := i
	if ends := closers(r); ends == "" {
		end = p.bareKeyEnd(i)
	} else {
		for end += size; end-i < 4*maxKeyBytes; {
			r, size = p.at(end)
			if end += size; size == 0 || closes(ends, r) {
				break
			}
			if r == '\\' {
				end++
			}
		}
	}
	r, _ = p.at(p.afterSpace(end))
	name := strings.Trim(p.text[i:min(end, len(p.text))], `"' `)
	return end > i && (r == ':' || r == '=' && names(record(p.shape), name))
}
