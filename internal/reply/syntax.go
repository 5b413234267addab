package reply

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

type value = jsoncheck.Value

var (
	// ErrCut is the cause of the error for a reply that is cut off inside its value.
	ErrCut    = errors.New("the reply ends before its JSON value does")
	errElided = errors.New(`the reply leaves data out with "..." or a comment; write everything`)
	errKey    = errors.New("expected a property name and a colon")
	errValue  = errors.New("expected a value")
	errComma  = errors.New("expected a comma or a closing bracket")
)

// parser reads one damaged JSON value. It never backtracks, and looks ahead
// only over white space and one key.
type parser struct {
	text     string
	pos      int
	shape    *jsoncheck.Shape // of the whole reply
	stack    []value          // the items of all open containers
	notes    []Repair
	maxDepth int
	// committed is set once the text is surely meant as JSON, and is not prose
	// that happens to hold a bracket.
	committed bool
	elided    bool
	err       error
}

func (p *parser) note(kind string) {
	if r := (Repair{Kind: kind}); !slices.Contains(p.notes, r) {
		p.notes = append(p.notes, r)
	}
}

func (p *parser) fail(err error) {
	if p.err == nil {
		p.err = err
	}
}

// at returns the character at i, with full-width punctuation as ASCII. At the
// end of the text its size is 0.
func (p *parser) at(i int) (r rune, size int) {
	if i >= len(p.text) {
		return 0, 0
	}
	if c := p.text[i]; c < utf8.RuneSelf {
		return rune(c), 1
	}
	r, size = utf8.DecodeRuneInString(p.text[i:])
	switch r {
	case '，':
		r = ','
	case '：':
		r = ':'
	}
	return r, size
}

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

func isAlnum(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// afterSpace returns the position of the first character from i that is not white space.
func (p *parser) afterSpace(i int) int {
	for {
		r, size := p.at(i)
		if r == '\\' && p.escapedSpaceAt(i) {
			size = 2
		} else if !isSpace(r) {
			return i
		}
		i += size
	}
}

// escapedSpaceAt reports whether a line break stands at i as a backslash and an
// n, and what follows shows that it lies between two tokens.
func (p *parser) escapedSpaceAt(i int) bool {
	rest, ok := strings.CutPrefix(p.text[i:], `\n`)
	return ok && rest != "" && strings.IndexByte(" \"}]", rest[0]) >= 0
}

func (p *parser) commentAt(i int) bool {
	rest := p.text[i:]
	return strings.HasPrefix(rest, "//") || strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "#")
}

func (p *parser) ellipsisAt(i int) bool {
	return strings.HasPrefix(p.text[i:], "..") || strings.HasPrefix(p.text[i:], "…")
}

// peek skips white space and comments, and returns the next character. At the
// end of the text it fails.
func (p *parser) peek() (r rune, size int) {
	for {
		r, size = p.at(p.pos)
		switch {
		case r == ' ' || r == '\n' || r == '\t' || r == '\r':
			p.pos++
		case size == 0:
			p.fail(ErrCut)
			return 0, 0
		case (r == '/' || r == '#') && p.commentAt(p.pos):
			p.comment()
		case r == '\\' && p.escapedSpaceAt(p.pos):
			p.note(kindEscape)
			p.pos += 2
		case isSpace(r):
			p.note(kindPunctuation)
			p.pos += size
		default:
			if size > 1 && r < utf8.RuneSelf {
				p.note(kindPunctuation)
			}
			return r, size
		}
	}
}

func (p *parser) comment() {
	p.note(kindComment)
	end := "\n"
	if strings.HasPrefix(p.text[p.pos:], "/*") {
		end = "*/"
	}
	body, rest, _ := strings.Cut(p.text[p.pos+1:], end)
	p.pos = len(p.text) - len(rest)
	p.elided = p.elided || elides(body)
}

var elisions = []string{
	" more ", " omitted ", " truncated ", " remaining ", " etc ", " and so on ", " rest of ", " the rest ", " brevity ",
	" continues ", " continued ", " others ", " additional ", " snip ", " weitere ", " weiteren ", " usw ", " gekürzt ",
	" ausgelassen ", " restliche ", " restlichen ", " und so weiter ", " further ",
	" other items ", " other fields ", " other entries ", " same as above ", " same as before ", " und mehr ",
}

// elides reports whether a comment stands in for data.
func elides(comment string) bool {
	fields := strings.FieldsFunc(strings.ToLower(comment), func(r rune) bool { return !isAlnum(r) })
	words := strings.ReplaceAll(" "+strings.Join(fields, " ")+" ", " more than ", " ")
	return strings.Contains(comment, "...") || strings.Contains(comment, "…") ||
		slices.ContainsFunc(elisions, func(word string) bool { return strings.Contains(words, word) })
}

// value reads the value that starts here, inside the container that closer ends.
func (p *parser) value(closer rune, depth int) value {
	switch r, _ := p.peek(); {
	case p.err != nil:
		return value{}
	case r == '{':
		return p.container(jsoncheck.Object, '}', depth)
	case r == '[':
		return p.container(jsoncheck.Array, ']', depth)
	case r == '(':
		p.note(kindLiteral)
		v := p.container(jsoncheck.Array, ')', depth)
		if len(v.Items) == 1 && !strings.HasSuffix(p.text[:p.pos], ",)") { // (5) may be a negative amount.
			p.fail(errValue)
		}
		return v
	case closers(r) != "" || r == 'u' && p.pythonPrefix():
		p.committed = true
		return value{Kind: jsoncheck.String, Text: p.quoted(closer)}
	}
	return p.bare(closer)
}

func (p *parser) container(kind jsoncheck.Kind, closer rune, depth int) value {
	if depth >= p.maxDepth {
		p.committed = true
		p.fail(jsoncheck.TooDeep(p.maxDepth))
	}
	p.pos++
	base, commas := len(p.stack), 0
	for p.err == nil {
		start := p.pos
		r, size := p.peek()
		count := len(p.stack) - base
		unparted := count > 0 && commas == 0
		switch {
		case p.err != nil:
			p.committed = p.committed || count > 0 && p.stack[base].Kind != jsoncheck.Bare
			continue
		case r == closer:
			if p.pos++; commas > 0 {
				p.note(kindComma)
			}
			v := value{Kind: kind, Items: slices.Clone(p.stack[base:])}
			p.stack = p.stack[:base]
			p.committed = p.committed || depth > 0
			return v
		case r == ',':
			if p.pos += size; kind == jsoncheck.Array && (commas > 0 || count == 0) {
				p.fail(errValue) // A hole may be a lost item.
			}
			commas++
			continue
		case p.ellipsisAt(p.pos):
			p.elided = true
			p.bare(closer)
			commas = 0
			continue
		case unparted && closers(r) == "" && r != '{' && r != '[' && !strings.Contains(p.text[start:p.pos], "\n"),
			unparted && kind == jsoncheck.Array && p.stack[len(p.stack)-1].Kind == jsoncheck.Bare:
			p.fail(errComma)
			continue
		case commas != min(count, 1):
			p.note(kindComma)
		}
		var key string
		if kind == jsoncheck.Object {
			key = p.key()
		}
		item := p.value(closer, depth+1)
		item.Key = key
		p.stack = append(p.stack, item)
		commas = 0
	}
	return value{}
}

// pythonPrefix skips the u of u'text', if that stands here.
func (p *parser) pythonPrefix() bool {
	if rest := p.text[p.pos:]; !strings.HasPrefix(rest, "u'") && !strings.HasPrefix(rest, `u"`) {
		return false
	}
	p.note(kindLiteral)
	p.pos++
	return true
}

// key reads a member's name and its colon.
func (p *parser) key() (key string) {
	r, _ := p.at(p.pos)
	quoted := closers(r) != "" || r == 'u' && p.pythonPrefix()
	if quoted {
		key = p.quoted(':')
	} else {
		end := p.bareKeyEnd(p.pos)
		key, p.pos = strings.TrimSpace(p.text[p.pos:end]), end
		p.note(kindUnquoted)
	}
	r, size := p.peek()
	switch {
	case r == ':' || !names(record(p.shape), key):
	case r == '=': // name = 1, and "name" => 1
		if r = ':'; strings.HasPrefix(p.text[p.pos:], "=>") {
			size++
		}
		p.note(kindPunctuation)
	case !quoted && strings.HasPrefix(p.text[p.pos:], `":`):
		r, size = ':', 2
	}
	if r != ':' || !quoted && (key == "" || strings.Count(key, " ") > 2 || strings.Contains(key, ". ")) {
		p.fail(errKey)
		p.committed = p.committed || quoted && errors.Is(p.err, ErrCut)
		return key
	}
	p.pos += size
	p.committed = p.committed || quoted || names(record(p.shape), key)
	return key
}

const maxKeyBytes = 256

func (p *parser) bareKeyEnd(start int) int {
	i := start
	for i-start < maxKeyBytes {
		r, size := p.at(i)
		if !isAlnum(r) && !strings.ContainsRune("_-$. ", r) {
			break
		}
		i += size
	}
	return i
}

// bare reads unquoted text up to the next separator.
func (p *parser) bare(closer rune) value {
	start, end := p.pos, p.pos // end follows the last character that is not a space
	var within enclosure
	for {
		r, size := p.at(p.pos)
		enclosed := closer == ']' && within.read(r, end < p.pos || end == start)
		if !enclosed && (size == 0 || p.endsBare(r, closer, start, end)) {
			break
		}
		if p.pos += size; !isSpace(r) {
			end = p.pos
		}
	}
	if within.comma && len(within.ends) > 0 && p.pos < len(p.text) {
		p.fail(errQuote)
	}
	text := p.text[start:end]
	if p.pos = end; text == "" {
		p.fail(errValue)
	}
	kind := literalKind(text)
	dots := strings.HasSuffix(text, "...") || strings.HasSuffix(text, "…")
	p.elided = p.elided || dots || closer != '}' && kind == jsoncheck.Bare && elides(text)
	return value{Kind: kind, Text: text}
}

// endsBare reports whether r, which stands here, ends the unquoted text from start to end.
func (p *parser) endsBare(r, closer rune, start, end int) bool {
	text, spaced := p.text[start:end], end < p.pos
	switch {
	case r == '\n', r == '}', r == ']', r == closer:
		return true
	case r == '\\':
		return p.escapedSpaceAt(p.pos) && literalKind(text) != jsoncheck.Bare
	case r == ',':
		return closer != '}' || !p.insideNumber(start)
	case r == '"', r == '{', r == '[',
		p.commentAt(p.pos) && (spaced || r == '/' && len(text) < maxKeyBytes && isNumber(text)):
		// Only a literal surely ends here: other text might go on.
		literal := literalKind(text) != jsoncheck.Bare || isConstant(text)
		if !literal && (r != '/' || text == "") || r == '"' && !spaced {
			p.fail(errComma)
		}
		return true
	case r == ':' && closer == '}':
		_, size := p.at(p.pos)
		if next, _ := p.at(p.pos + size); isSpace(next) {
			p.fail(errComma)
			return true
		}
	}
	return false
}

// insideNumber reports whether the comma here joins digits, as in 19,95.
func (p *parser) insideNumber(start int) bool {
	if p.pos == start || !isDigit(rune(p.text[p.pos-1])) || p.pos+1 == len(p.text) || !isDigit(rune(p.text[p.pos+1])) {
		return false
	}
	return !p.keyAt(p.pos + 1)
}

func literalKind(text string) jsoncheck.Kind {
	switch {
	case text == "null":
		return jsoncheck.Null
	case text == "true", text == "false":
		return jsoncheck.Bool
	case isNumber(text):
		return jsoncheck.Number
	}
	return jsoncheck.Bare
}

func isConstant(text string) bool { return text == "True" || text == "False" || text == "None" }

// isNumber reports whether text is a JSON number.
func isNumber(text string) bool {
	text = strings.TrimPrefix(text, "-")
	if text == "" || !isDigit(rune(text[0])) {
		return false
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent := text[i+1:]
		if exponent != "" && (exponent[0] == '+' || exponent[0] == '-') {
			exponent = exponent[1:]
		}
		if text = text[:i]; !spelling.Digits(exponent) {
			return false
		}
	}
	whole, fraction, cut := strings.Cut(text, ".")
	return spelling.Digits(whole) && (whole == "0" || whole[0] != '0') && (!cut || spelling.Digits(fraction))
}
