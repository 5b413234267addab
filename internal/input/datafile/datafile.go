// Package datafile reads a JSON or YAML file, as JSON or into a struct. It keeps
// the order of keys and the digits of numbers, refuses what has two readings,
// and names the line of each fault.
package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ErrEmpty means that a file holds no value.
var ErrEmpty = errors.New("the file is empty")

// Parse returns the one value in text.
func Parse(text string) (root *yaml.Node, err error) {
	data := []byte(text)
	if json.Valid(data) { // YAML lacks its tabs and some of its escapes.
		r := jsonReader{dec: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		r.dec.UseNumber()
		return r.node(), nil
	}
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, ErrEmpty
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, explain(err, text)
		case len(doc.Content) == 0 || isNull(doc.Content[0]):
		case root != nil:
			return nil, fmt.Errorf("line %d begins a second document: a file holds only one", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

func isNull(n *yaml.Node) bool { return n.ShortTag() == "!!null" }

// slips are what typing and pasting leave in a file that is no YAML, the likeliest cause first.
var slips = []struct {
	pattern *regexp.Regexp
	advice  string
}{
	{regexp.MustCompile("(?m)^ *```"), "a Markdown fence: delete it"},
	{regexp.MustCompile(`(?m)^ *\t`), "a tab: indent with spaces, not tabs"},
	{regexp.MustCompile(`(?m)^[\w -]*:?\x{a0}`), "no-break spaces: type plain ones"},
	{regexp.MustCompile(`(?m)^ *//`), "a comment, which begins with #, not //"},
	{regexp.MustCompile("(?m)^[\\w -]*[:-] +[@%`]"), "text that begins with @, % or `: put it in quotes"},
	{regexp.MustCompile(`(?m)(^|[{\[,:]) *[„“”]`), "typographic quotation marks, where only straight ones quote"},
	{regexp.MustCompile(`\$\{`), `"${": quote an expression that stands inside {…} or […], or holds ": "`},
}

func explain(err error, text string) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	for _, slip := range slips {
		if at := slip.pattern.FindStringIndex(text); at != nil {
			return fmt.Errorf("%s; line %d has %s", message, lineOf(text, at[0]), slip.advice)
		}
	}
	return errors.New(message)
}

func lineOf(text string, offset int) int {
	return 1 + strings.Count(text[:min(offset, len(text))], "\n")
}

// jsonReader turns valid JSON into the tree that YAML gives.
type jsonReader struct {
	dec          *json.Decoder
	data         []byte
	offset, line int
}

func (r *jsonReader) node() *yaml.Node {
	token, _ := r.dec.Token()
	end := int(r.dec.InputOffset())
	r.line += bytes.Count(r.data[r.offset:end], []byte("\n"))
	r.offset = end
	n := &yaml.Node{Kind: yaml.ScalarNode, Line: r.line, Value: fmt.Sprint(token)}
	switch token := token.(type) {
	case json.Delim:
		if n.Kind = yaml.SequenceNode; token == '{' {
			n.Kind = yaml.MappingNode
		}
		for r.dec.More() {
			n.Content = append(n.Content, r.node())
		}
		_, _ = r.dec.Token()
	case string:
		n.Tag = "!!str"
	case json.Number:
		n.Tag = "!!float"
	case bool:
		n.Tag = "!!bool"
	default:
		n.Tag = "!!null"
	}
	return n
}

const maxDepth = 100

// walker bounds what aliases expand to.
type walker struct{ budget int }

// follow returns the node that n stands for.
func (w *walker) follow(n *yaml.Node, depth int) (*yaml.Node, error) {
	if w.budget--; depth > maxDepth || w.budget < 0 {
		return nil, fmt.Errorf("line %d: the value is too large or nested over %d deep, or an alias refers to itself",
			n.Line, maxDepth)
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias, nil
	}
	return n, nil
}

// pairs returns the keys and values of a mapping in turn, with merges (<<) resolved.
func (w *walker) pairs(n *yaml.Node, depth int) ([]*yaml.Node, error) {
	if n.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: only a mapping can be merged", n.Line)
	}
	var pairs, merged []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch _, err := w.follow(key, depth); {
		case err != nil:
			return nil, err
		case key.Kind != yaml.ScalarNode:
			return nil, fmt.Errorf("line %d: a key must be text", key.Line)
		case key.ShortTag() == "!!merge" && value.Kind == yaml.SequenceNode:
			merged = append(merged, value.Content...)
		case key.ShortTag() == "!!merge":
			merged = append(merged, value)
		case seen[key.Value]:
			return nil, fmt.Errorf("line %d: the key %.40q stands twice", key.Line, key.Value)
		default:
			seen[key.Value], pairs = true, append(pairs, key, value)
		}
	}
	for _, other := range merged {
		other, err := w.follow(other, depth)
		if err != nil {
			return nil, err
		}
		inherited, err := w.pairs(other, depth+1)
		if err != nil {
			return nil, err
		}
		for pair := range slices.Chunk(inherited, 2) {
			if !seen[pair[0].Value] {
				seen[pair[0].Value], pairs = true, append(pairs, pair...)
			}
		}
	}
	return pairs, nil
}
