package reply

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

var (
	errReasoning = errors.New("the reply ends inside its reasoning")
	errEffort    = errors.New("the reply is too tangled to repair")
	errFragment  = errors.New("the reply's brackets do not enclose all of its data")

	reasoningTag = regexp.MustCompile(`(?i)^[<\[](/?)(?:seed:)?` +
		`(think|thinking|thought|thoughts|reasoning|reflection|scratchpad|analysis)(?: [^<>]*)?[>\]]`)
	shellFence   = regexp.MustCompile("^```(?:sh|bash|zsh|shell|console|sql|awk)\\s")
	escapedStart = regexp.MustCompile(`^(?:[\[{\s]|\\[nrt])+\\"`)
)

// found is a JSON value somewhere in a reply.
type found struct {
	value
	start, end int
	notes      []Repair
	elided     bool
}

// scan returns the top-level values in text that lie outside reasoning, and
// the offset at which the last reasoning ends. A value that is surely JSON but
// cannot be read fails the whole reply, so its parts never pass for the answer.
func scan(text string, shape *jsoncheck.Shape, maxDepth int) (values []found, answer int, err error) {
	effort := 8*len(text) + 4096 // Failed attempts may read the same text again.
	stack := make([]value, 0, 32)
	for i := 0; i < len(text); {
		skip := strings.IndexAny(text[i:], "{[<`")
		if skip < 0 {
			break
		}
		i += skip
		if closing, name, size := tagAt(text, i); size > 0 {
			if i += size; closing { // The opening tag was in the prompt.
				values = nil
			} else if i = afterClosingTag(text, i, name); i < 0 {
				return nil, 0, errReasoning
			}
			if values == nil {
				answer = i
			}
			continue
		}
		if text[i] == '`' && shellFence.MatchString(window(text, i)) {
			if end := strings.Index(text[i+3:], "```"); end >= 0 {
				i += end + 5
			}
		}
		if text[i] == '<' || text[i] == '`' || mentioned(text, i) {
			i++
			continue
		}
		p := parser{text: text, pos: i, shape: shape, stack: stack, maxDepth: maxDepth}
		v := p.top()
		switch {
		case p.err == nil && (p.committed || !p.aside(&v, i)):
			values = append(values, found{v, i, p.pos, p.notes, p.elided})
			i = p.pos
		case p.err == nil:
			i = p.pos
		case p.committed && !p.stray(i), p.afterSpace(i+1) == len(text):
			// A broken draft is harmless, but only a closing tag shows it to be one.
			end := afterClosingTag(text, i, "")
			if end < 0 || end <= p.pos && !atLineEdge(text, end) || strings.Trim(text[answer:i], " \r\n`json") == "" {
				return nil, 0, fmt.Errorf("line %d: %w", 1+strings.Count(text[:min(p.pos, len(text))], "\n"), p.err)
			}
			effort -= p.pos - i
			values, answer, i = nil, end, end
		default:
			effort -= p.pos - i
			i++
		}
		if effort < 0 {
			return nil, 0, errEffort
		}
	}
	for _, f := range values {
		if fragment(text, f) {
			return nil, 0, errFragment
		}
	}
	return values, answer, nil
}

// mentioned reports whether the bracket at i stands alone in quotes.
func mentioned(text string, i int) bool {
	return i > 0 && i+2 < len(text) && text[i-1] == text[i+1] && strings.IndexByte("\"'`", text[i-1]) >= 0 &&
		strings.IndexByte(" .,", text[i+2]) >= 0
}

// stray reports whether the brace at i stands amid a sentence, between words
// that mean nothing to the schema.
func (p *parser) stray(i int) bool {
	if i < 2 || !strings.HasPrefix(p.text[i-1:], " { ") || !isAlnum(rune(p.text[i-2])) {
		return false
	}
	word := strings.TrimSpace(p.text[i+1 : p.bareKeyEnd(i+1)])
	return word != "" && !names(record(p.shape), word)
}

// atLineEdge reports whether the tag before end starts or ends a line, which it
// cannot do inside a well-formed string.
func atLineEdge(text string, end int) bool {
	start := strings.LastIndexAny(text[:end], "<[")
	return strings.HasSuffix(text[:start], "\n") || strings.HasPrefix(strings.TrimPrefix(text[end:], "\r"), "\n")
}

// top reads the array or object here, even one that is escaped like a string.
func (p *parser) top() value {
	if head := window(p.text, p.pos); !strings.Contains(head, `\"`) || !escapedStart.MatchString(head) {
		return p.value(0, 0)
	}
	end := max(p.pos, strings.LastIndexAny(p.text, "}]")+1)
	var plain []byte
	for i := p.pos; i < end; i++ {
		if r, size := jsoncheck.Escape(p.text[i:end]); size > 0 && utf8.ValidRune(r) {
			plain = utf8.AppendRune(plain, r)
			i += size - 1
		} else {
			plain = append(plain, p.text[i])
		}
	}
	inner := parser{text: string(plain), shape: p.shape, maxDepth: p.maxDepth}
	v := inner.whole()
	p.pos, p.committed, p.notes, p.elided, p.err = end, true, inner.notes, inner.elided, inner.err
	p.note(kindEncoded)
	return v
}

// whole reads a text that holds one value and nothing else.
func (p *parser) whole() value {
	v := p.value(0, 0)
	if p.afterSpace(p.pos) < len(p.text) {
		p.fail(errFragment)
	}
	return v
}

// aside reports whether the value just read is part of a sentence, like the
// citation [1], a link's text or [no data].
func (p *parser) aside(v *value, start int) bool {
	before := strings.TrimRight(p.text[max(0, start-64):start], " \t")
	after := strings.TrimLeft(window(p.text, p.pos), " \t.")
	opens := before == "" || strings.ContainsAny(before[len(before)-1:], "\n:`>") || strings.HasSuffix(before, "`json")
	alone := opens && (after == "" || strings.ContainsAny(after[:1], "\r\n`<"))
	words := v.Kind == jsoncheck.Array && len(v.Items) > 0 && v.Items[0].Kind == jsoncheck.Bare
	if words && len(v.Items) == 1 {
		item := p.shape.Item(0)
		return !alone || item == nil || item.Enum == nil && item.Allows(jsoncheck.String)
	}
	if p.text[start:p.pos] == "[]" && (start == 0 || after == "" && !isAlnum(rune(p.text[start-1]))) {
		return false
	}
	numbers := len(v.Items) > 0 && v.Items[0].Kind == jsoncheck.Number
	citations := numbers && !p.shape.Item(0).Allows(jsoncheck.Number|jsoncheck.Integer)
	return !alone && (words || citations || len(v.Items) <= 1)
}

// fragment reports whether members or items stand right outside a value.
func fragment(text string, f found) bool {
	p := parser{text: text}
	next := p.afterSpace(f.end)
	r, size := p.at(next)
	comma := r == ','
	if comma {
		next = p.afterSpace(next + size)
		r, size = p.at(next)
	}
	quote := r == '"' || r == '\''
	before := strings.TrimRight(text[max(0, f.start-64):f.start], " \t\r\n")
	if strings.HasSuffix(before, `":`) || r == '"' && p.keyAt(next) {
		return true
	}
	return comma && (size == 0 || quote || p.ellipsisAt(next) ||
		(isDigit(r) || p.keyAt(next)) && strings.ContainsAny(window(text, next), "}]"))
}

// window returns the few bytes from i that a pattern may look at.
func window(text string, i int) string { return text[i:min(len(text), i+64)] }

// specialTokens enclose the reasoning of some models, whose servers may pass them on.
var specialTokens = []struct {
	text    string
	closing bool
}{
	{"<|channel|>analysis", false}, {"<|channel|>final", true},
	{"<|begin_of_thought|>", false}, {"<|end_of_thought|>", true},
	{"<|channel>thought", false}, {"<channel|>", true},
	{"<|START_THINKING|>", false}, {"<|END_THINKING|>", true},
}

// tagAt reads a reasoning tag. Its size is 0 if there is none at i.
func tagAt(text string, i int) (closing bool, name string, size int) {
	if strings.HasPrefix(text[i:], "<|") || strings.HasPrefix(text[i:], "<channel|") {
		for _, t := range specialTokens {
			if strings.HasPrefix(text[i:], t.text) {
				return t.closing, "token", len(t.text)
			}
		}
	}
	if text[i] != '<' && text[i] != '[' || i+1 == len(text) || strings.IndexByte("/tTrRsSaA", text[i+1]) < 0 {
		return false, "", 0
	}
	m := reasoningTag.FindStringSubmatch(window(text, i))
	if m == nil || text[i] == '[' && m[2] != "THINK" {
		return false, "", 0
	}
	return m[1] != "", m[2], len(m[0])
}

// afterClosingTag returns the end of the next closing tag of the given name, or
// of any reasoning tag for none. It returns -1 if there is no such tag.
func afterClosingTag(text string, i int, name string) int {
	for ; i+1 < len(text); i++ {
		if text[i] != '<' && text[i] != '[' {
			continue
		}
		if closing, got, size := tagAt(text, i); closing && (name == "" || strings.EqualFold(got, name)) {
			return i + size
		}
	}
	return -1
}

// scalar reads an answer that is a single string, number or word, fenced or not.
func scalar(text string, shape *jsoncheck.Shape, maxDepth int) (found, bool) {
	f := found{end: len(text)}
	text = strings.TrimSpace(text)
	if rest, ok := strings.CutPrefix(text, "```"); ok {
		if _, text, _ = strings.Cut(rest, "\n"); !strings.HasSuffix(text, "```") {
			return f, false
		}
		text = strings.TrimSpace(strings.TrimSuffix(text, "```"))
	}
	if json.Valid([]byte(text)) {
		var err error
		f.value, err = jsoncheck.DecodeValid(text, maxDepth)
		return f, err == nil
	}
	// Prose is no string: it may be a refusal.
	f.value = value{Kind: jsoncheck.Bare, Text: text}
	return f, text != "" && wantsWord(shape)
}
