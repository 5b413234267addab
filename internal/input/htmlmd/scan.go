package htmlmd

import (
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
)

// scanner cuts HTML into tokens without copying it. [html.Tokenizer] does the
// same a byte at a time, and takes three to four times as long on real pages
// (BenchmarkTokenizers). FuzzScanner checks that the two agree.
type scanner struct {
	// rest is what has not been read.
	rest string
}

type token uint8

const (
	tokenEOF token = iota
	tokenText
	// After the name of a start or end tag, its attributes must be read.
	tokenStart
	tokenEnd
)

// next returns a run of text or the name of a tag, and skips comments.
func (s *scanner) next() (token, string) {
	for s.rest != "" {
		text := s.rest[:markupStart(s.rest)]
		if s.rest = s.rest[len(text):]; text != "" {
			return tokenText, html.UnescapeString(text)
		}
		switch {
		case isLetter(s.rest[1]):
			s.rest = s.rest[1:]
			return tokenStart, strings.ToLower(s.until('/', '>'))
		case s.rest[1] == '/' && len(s.rest) > 2 && isLetter(s.rest[2]):
			s.rest = s.rest[2:]
			return tokenEnd, strings.ToLower(s.until('/', '>'))
		case strings.HasPrefix(s.rest, "<!--"):
			s.skipComment()
		default:
			_, s.rest, _ = strings.Cut(s.rest, ">")
		}
	}
	return tokenEOF, ""
}

// markupStart returns the index of the first "<" that is not text, or len(s).
func markupStart(s string) int {
	for i := 0; ; i++ {
		n := strings.IndexByte(s[i:], '<')
		if i += n; n < 0 || i+1 == len(s) {
			return len(s)
		}
		if c := s[i+1]; isLetter(c) || c == '/' && i+2 < len(s) || c == '!' || c == '?' {
			return i
		}
	}
}

func (s *scanner) skipComment() {
	for i := len("<!--"); ; i++ {
		n := strings.IndexByte(s.rest[i:], '>')
		if i += n; n < 0 {
			s.rest = ""
			return
		}
		if strings.HasSuffix(s.rest[:i], "--") || strings.HasSuffix(s.rest[len("<!--"):i], "--!") {
			s.rest = s.rest[i+1:]
			return
		}
	}
}

// until reads up to white space or one of two bytes.
func (s *scanner) until(a, b byte) string {
	i := 0
	for i < len(s.rest) && !isSpace(s.rest[i]) && s.rest[i] != a && s.rest[i] != b {
		i++
	}
	read := s.rest[:i]
	s.rest = s.rest[i:]
	return read
}

func (s *scanner) skipSpace() {
	for s.rest != "" && isSpace(s.rest[0]) {
		s.rest = s.rest[1:]
	}
}

// attributes passes each attribute to found, its value still escaped, and reads
// the end of the tag.
func (s *scanner) attributes(found func(key, val string)) (selfClosing bool) {
	for s.skipSpace(); s.rest != ""; s.skipSpace() {
		if c := s.rest[0]; c == '>' || c == '/' {
			if s.rest = s.rest[1:]; c == '>' {
				return selfClosing
			}
			selfClosing = strings.HasPrefix(s.rest, ">")
			continue
		}
		i := 1
		for i < len(s.rest) && !isSpace(s.rest[i]) && s.rest[i] != '=' && s.rest[i] != '/' && s.rest[i] != '>' {
			i++
		}
		key, val := s.rest[:i], ""
		s.rest = s.rest[i:]
		if s.skipSpace(); strings.HasPrefix(s.rest, "=") {
			s.rest = s.rest[1:]
			if s.skipSpace(); s.rest != "" && (s.rest[0] == '"' || s.rest[0] == '\'') {
				val, s.rest, _ = strings.Cut(s.rest[1:], s.rest[:1])
			} else {
				val = s.until('>', '>')
			}
		}
		found(key, val)
	}
	return false
}

// raw reads the content of an element that holds no markup, up to its end tag.
func (s *scanner) raw(name string) string {
	end := indexTag(s.rest, "</", name)
	if name == "plaintext" {
		end = len(s.rest)
	}
	// In a commented script, a written-out "<script>" takes the next end tag.
	for from, commented := 0, false; name == "script" && end < len(s.rest); {
		part := s.rest[from:end]
		if !commented && !strings.Contains(part, "<!--") {
			break
		}
		if i := strings.LastIndex(part, "-->"); i >= 0 {
			part, commented = part[i:], false
		}
		if i := strings.Index(part, "<!--"); i >= 0 && !commented {
			part, commented = part[i:], true
		}
		if !commented || indexTag(part, "<", name) == len(part) {
			break
		}
		from = end + 1
		end = from + indexTag(s.rest[from:], "</", name)
	}
	content := s.rest[:end]
	s.rest = s.rest[end:]
	return content
}

// indexTag returns the index of the first tag of a name in any case, or len(s).
func indexTag(s, opening, name string) int {
	for i := 0; ; i++ {
		n := strings.Index(s[i:], opening)
		end := i + n + len(opening) + len(name)
		if i += n; n < 0 || end >= len(s) {
			return len(s)
		}
		if (isSpace(s[end]) || s[end] == '>' || s[end] == '/') && strings.EqualFold(s[end-len(name):end], name) {
			return i
		}
	}
}

// unescapeAttr decodes only whole names, and none before "=": "?a=1&copy=2" has no ©.
func unescapeAttr(val string) string {
	if !strings.Contains(val, "&") {
		return val
	}
	parts := strings.Split(val, "&")
	for i, part := range parts[1:] {
		after := strings.TrimLeftFunc(part, func(r rune) bool { return r < 0x80 && isLetter(byte(r)) || isDigit(r) })
		after, closed := strings.CutPrefix(after, ";")
		decoded := html.UnescapeString("&" + part[:len(part)-len(after)])
		whole := utf8.RuneCountInString(decoded) == 1 || closed && !strings.HasSuffix(decoded, ";")
		switch {
		case strings.HasPrefix(part, "#"):
			parts[i+1] = html.UnescapeString("&" + part)
		case whole && (closed || !strings.HasPrefix(after, "=")):
			parts[i+1] = decoded + after
		default:
			parts[i+1] = "&" + part
		}
	}
	return strings.Join(parts, "")
}

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func isSpace(c byte) bool {
	return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r' || c == '\f')
}
