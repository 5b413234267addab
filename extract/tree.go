package extract

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/assay/assay/internal/input/exactjson"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// node is a [jsoncheck.Value] whose leaves carry their findings, which so stay
// with them when lists are merged. It is a type of its own because a finding
// would make every value that is merely checked several times as large.
type node struct {
	delim json.Delim // '{', '[', or 0 for a scalar
	keys  []string
	kids  []*node
	raw   json.RawMessage // a scalar
	index map[string]int  // positions, from 1, of a large object's keys or a united list's gists

	format  string // of its schema; see setFormats
	finding Finding
	facts   facts
	part    *part  // where the value was read
	folded  string // see fold
}

const null = "null"

func scalar(v any) *node { return &node{raw: marshal(v)} }

// object returns an object of alternating keys and values. A value is a node or a scalar.
func object(pairs ...any) *node {
	n := &node{delim: '{'}
	for pair := range slices.Chunk(pairs, 2) {
		kid, ok := pair[1].(*node)
		if !ok {
			kid = scalar(pair[1])
		}
		n.set(pair[0].(string), kid)
	}
	return n
}

func array(kids ...*node) *node { return &node{delim: '[', kids: kids} }

func stringArray(items ...string) *node {
	n := array()
	for _, item := range items {
		n.kids = append(n.kids, scalar(item))
	}
	return n
}

// marshal encodes a scalar, leaving <, > and & as they are.
func marshal(v any) json.RawMessage {
	if text, ok := v.(string); ok && !strings.ContainsFunc(text, mayBeEscaped) {
		return append(append(append(make([]byte, 0, len(text)+2), '"'), text...), '"')
	}
	data, err := exactjson.Encode(v)
	if err != nil {
		return json.RawMessage(null)
	}
	return data
}

func mayBeEscaped(r rune) bool {
	return r < ' ' || r == '"' || r == '\\' || r == '\u2028' || r == '\u2029' || r == utf8.RuneError
}

// parseTree reads JSON that is known to be valid. Anything else reads as null.
func parseTree(data []byte) *node {
	if !json.Valid(data) {
		return scalar(nil)
	}
	return nodeOf(jsoncheck.Parse(string(data)))
}

func nodeOf(v *jsoncheck.Value) *node {
	if v.Is(jsoncheck.String) {
		return scalar(v.Text)
	} else if !v.Is(jsoncheck.Object | jsoncheck.Array) {
		return &node{raw: json.RawMessage(v.Text)}
	}
	n := array()
	if v.Is(jsoncheck.Object) {
		n.delim = '{'
	}
	for i := range v.Items {
		if kid := nodeOf(&v.Items[i]); n.delim == '{' {
			n.add(v.Items[i].Key, kid)
		} else {
			n.kids = append(n.kids, kid)
		}
	}
	return n
}

// get returns the member of an object, or nil. n may be nil.
func (n *node) get(key string) *node {
	if n != nil {
		if i := n.position(key); i >= 0 {
			return n.kids[i]
		}
	}
	return nil
}

func (n *node) position(key string) int {
	if n.index == nil || n.delim != '{' {
		return slices.Index(n.keys, key)
	}
	return n.index[key] - 1
}

func (n *node) set(key string, kid *node) {
	if i := n.position(key); i >= 0 {
		n.kids[i] = kid
	} else {
		n.add(key, kid)
	}
}

// add appends a member that n does not have yet.
func (n *node) add(key string, kid *node) {
	const large = 32
	n.keys, n.kids = append(n.keys, key), append(n.kids, kid)
	if len(n.keys) == large {
		n.index = map[string]int{}
		for i, key := range slices.Backward(n.keys) {
			n.index[key] = i + 1
		}
	} else if n.index != nil && n.index[key] == 0 {
		n.index[key] = len(n.keys)
	}
}

// without returns a shallow copy of n that lacks the given members.
func (n *node) without(keys ...string) *node {
	if n.delim != '{' {
		return n
	}
	rest := object()
	for i, key := range n.keys {
		if !slices.Contains(keys, key) {
			rest.add(key, n.kids[i])
		}
	}
	return rest
}

// remove takes some members or items out of n.
func (n *node) remove(gone map[*node]bool) {
	if n.delim != '{' {
		n.kids = slices.DeleteFunc(n.kids, func(kid *node) bool { return gone[kid] })
		return
	}
	keys, kids := n.keys, n.kids
	n.keys, n.kids, n.index = nil, nil, nil
	for i, kid := range kids {
		if !gone[kid] {
			n.add(keys[i], kid)
		}
	}
}

// value returns a scalar as a string, json.Number or bool, or else nil. n may be nil.
func (n *node) value() any {
	if n == nil || n.delim != 0 {
		return nil
	}
	if last := len(n.raw) - 1; last > 0 && n.raw[0] == '"' && bytes.IndexByte(n.raw, '\\') < 0 && utf8.Valid(n.raw) {
		return string(n.raw[1:last])
	}
	dec := json.NewDecoder(bytes.NewReader(n.raw))
	dec.UseNumber()
	token, _ := dec.Token()
	return token
}

// text returns a string's content, or else "".
func (n *node) text() string {
	s, _ := n.value().(string)
	return s
}

// list returns the items of an array, or else nothing. n may be nil.
func (n *node) list() []*node {
	if n == nil || n.delim != '[' {
		return nil
	}
	return n.kids
}

// absent reports whether n says nothing: it is nil, null or blank, or all its members are.
func (n *node) absent() bool {
	switch {
	case n == nil:
		return true
	case n.delim != 0:
		return !slices.ContainsFunc(n.kids, func(kid *node) bool { return !kid.absent() })
	}
	if n.raw[0] != '"' {
		return string(n.raw) == null
	}
	plainStart := n.raw[1] > '"' && n.raw[1] < utf8.RuneSelf && n.raw[1] != '\\'
	return !plainStart && strings.TrimSpace(n.text()) == ""
}

func (n *node) json() json.RawMessage {
	return n.appendJSON(nil, func(leaf *node) json.RawMessage { return leaf.raw })
}

func (n *node) appendJSON(out []byte, leaf func(*node) json.RawMessage) []byte {
	if n.delim == 0 {
		return append(out, leaf(n)...)
	}
	out = append(out, byte(n.delim))
	for i, kid := range n.kids {
		if i > 0 {
			out = append(out, ',')
		}
		if n.delim == '{' {
			out = append(append(out, marshal(n.keys[i])...), ':')
		}
		out = kid.appendJSON(out, leaf)
	}
	if n.delim == '{' {
		return append(out, '}')
	}
	return append(out, ']')
}

// pointer returns the JSON pointer of a member.
func pointer(parent, key string) string { return jsoncheck.Child(parent, key) }

// pathOf returns the pointer of n's i-th member, where n is at path.
func (n *node) pathOf(path string, i int) string {
	if n.delim == '{' {
		return pointer(path, n.keys[i])
	}
	return path + "/" + strconv.Itoa(i)
}

// leaf is a scalar that is present, with its place and its field's settings.
type leaf struct {
	*node
	path   string
	traits traits
}

// leaves yields the scalars that are present in n, which is at path.
func (n *node) leaves(path string, t traits) iter.Seq[leaf] {
	return func(yield func(leaf) bool) { n.walk(path, t, yield) }
}

func (n *node) walk(path string, t traits, yield func(leaf) bool) bool {
	if n.delim == 0 {
		return n.absent() || yield(leaf{n, path, t})
	}
	for i, kid := range n.kids {
		inner := t
		if n.delim == '{' {
			inner = t.member(n.keys[i])
		}
		if !kid.walk(n.pathOf(path, i), inner, yield) {
			return false
		}
	}
	return true
}
