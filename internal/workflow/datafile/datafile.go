// Package datafile reads a JSON or YAML file as JSON. It keeps the order of keys
// and the digits of numbers, and refuses what has two readings.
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

	"github.com/assay/assay/internal/input/textenc"
	"github.com/assay/assay/internal/workflow/template"
)

const maxDepth = 100

// ToJSON returns the one value in data as compact JSON. Both are limited to
// maxBytes, which also bounds what YAML's aliases expand to.
func ToJSON(data []byte, maxBytes int) (json.RawMessage, error) {
	if len(data) > maxBytes {
		return nil, fmt.Errorf("the file is over the limit of %d bytes", maxBytes)
	}
	text, err := textenc.Decode(data)
	if err != nil {
		return nil, err
	}
	root, err := parse([]byte(text))
	if err != nil {
		return nil, err
	}
	w := writer{budget: maxBytes}
	err = w.value(root, 0)
	return w.out, err
}

// looksLikeJSON matches the start of a JSON object, which YAML would read more
// leniently: there, a // comment becomes part of a key.
var looksLikeJSON = regexp.MustCompile(`^\s*(//|/\*|\{\s*("|//|/\*))`)

func parse(data []byte) (*yaml.Node, error) {
	err := json.Unmarshal(data, new(json.RawMessage))
	if err == nil {
		r := jsonReader{dec: json.NewDecoder(bytes.NewReader(data)), data: data, line: 1}
		r.dec.UseNumber()
		return r.node(), nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok && looksLikeJSON.Match(data) {
		return nil, fmt.Errorf("line %d is not valid JSON: %w", 1+bytes.Count(data[:min(int(syntax.Offset), len(data))], []byte("\n")), err)
	}
	var root *yaml.Node
	for dec := yaml.NewDecoder(bytes.NewReader(data)); ; {
		var doc yaml.Node
		switch err := dec.Decode(&doc); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, errors.New("the file is empty")
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, fmt.Errorf("%w%s", err, hint(data))
		case len(doc.Content) == 0 || doc.Content[0].ShortTag() == "!!null":
		case root != nil:
			return nil, fmt.Errorf("line %d begins a second document", doc.Line)
		default:
			root = doc.Content[0]
		}
	}
}

// hint names the likeliest cause of a YAML error.
func hint(data []byte) string {
	for _, known := range [][2]string{
		{"```", "remove the Markdown fence"},
		{"\n\t", "indent with spaces, not tabs"},
		{":\u00a0", "a no-break space follows a key"},
		{"${", `quote an expression that stands inside {…} or […], or holds ": "`},
	} {
		if bytes.Contains(data, []byte(known[0])) {
			return " (" + known[1] + ")"
		}
	}
	return ""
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

type writer struct {
	out    []byte
	budget int // of nodes to visit and bytes to write
}

func (w *writer) spend(n *yaml.Node, depth int) error {
	if w.budget--; depth > maxDepth || len(w.out) > w.budget {
		return fmt.Errorf("line %d: the value is too large, or nested over %d deep", n.Line, maxDepth)
	}
	return nil
}

func (w *writer) value(n *yaml.Node, depth int) error {
	if err := w.spend(n, depth); err != nil {
		return err
	}
	switch n.Kind {
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.SequenceNode:
		return w.list("[]", n.Content, depth)
	case yaml.MappingNode:
		pairs, err := w.pairs(n, depth)
		if err != nil {
			return err
		}
		return w.list("{}", pairs, depth)
	}
	switch tag := n.ShortTag(); {
	case tag == "!!null":
		w.out = append(w.out, "null"...)
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		w.out = append(w.out, strings.ToLower(n.Value)...)
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(n.Value):
		w.out = append(w.out, n.Value...)
	default: // The postcode 01067 and the number +4930123 stay as they were typed.
		w.text(n.Value)
	}
	return nil
}

var jsonNumber = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)

func (w *writer) text(s string) {
	data, _ := template.Encode(s) // Every string can be encoded.
	w.out = append(w.out, data...)
}

func (w *writer) list(brackets string, items []*yaml.Node, depth int) error {
	w.out = append(w.out, brackets[0])
	for i := 0; i < len(items); i++ {
		if i > 0 {
			w.out = append(w.out, ',')
		}
		if brackets == "{}" {
			w.text(items[i].Value)
			w.out = append(w.out, ':')
			i++
		}
		if err := w.value(items[i], depth+1); err != nil {
			return err
		}
	}
	w.out = append(w.out, brackets[1])
	return nil
}

// pairs returns the keys and values of a mapping in turn, with merges (<<) resolved.
func (w *writer) pairs(n *yaml.Node, depth int) ([]*yaml.Node, error) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	if n.Kind != yaml.MappingNode {
		return nil, fmt.Errorf("line %d: only a mapping can be merged", n.Line)
	}
	var pairs, merged []*yaml.Node
	seen := map[string]bool{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, value := pair[0], pair[1]
		switch err := w.spend(key, depth); {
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
		if err := w.spend(other, depth); err != nil {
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
