package datafile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/input/exactjson"
	"github.com/assay/assay/internal/input/textenc"
)

var (
	// looksLikeJSON matches the start of a JSON object, which YAML would read more
	// leniently: there, a // comment becomes part of a key.
	looksLikeJSON = regexp.MustCompile(`^\s*(//|/\*|\{\s*("|//|/\*))`)
	jsonNumber    = regexp.MustCompile(`^-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?$`)
)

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
	if looksLikeJSON.MatchString(text) {
		if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal([]byte(text), new(json.RawMessage))); ok {
			return nil, fmt.Errorf("line %d is not valid JSON: %w", lineOf(text, int(syntax.Offset)), syntax)
		}
	}
	root, err := Parse(text)
	if err != nil {
		return nil, err
	}
	w := writer{walker: walker{maxBytes}}
	err = w.value(root, 0)
	return w.out.Bytes(), err
}

type writer struct {
	walker // Its budget is of nodes to visit and bytes to write.
	out    bytes.Buffer
}

func (w *writer) value(n *yaml.Node, depth int) error {
	n, err := w.follow(n, depth)
	if err != nil {
		return err
	}
	switch tag := n.ShortTag(); {
	case n.Kind == yaml.SequenceNode:
		return w.list("[]", n.Content, depth)
	case n.Kind == yaml.MappingNode:
		pairs, err := w.pairs(n, depth)
		if err != nil {
			return err
		}
		return w.list("{}", pairs, depth)
	case tag == "!!null":
		w.write("null")
	case tag == "!!bool" && (strings.EqualFold(n.Value, "true") || strings.EqualFold(n.Value, "false")):
		w.write(strings.ToLower(n.Value))
	case (tag == "!!int" || tag == "!!float") && jsonNumber.MatchString(n.Value):
		w.write(n.Value)
	default: // The postcode 01067 and the number +4930123 stay as they were typed.
		w.write(quote(n.Value))
	}
	return nil
}

func (w *writer) write(s string) {
	w.out.WriteString(s)
	w.budget -= len(s)
}

func quote(s string) string {
	data, _ := exactjson.Encode(s) // Every string can be encoded.
	return string(data)
}

func (w *writer) list(brackets string, items []*yaml.Node, depth int) error {
	w.write(brackets[:1])
	for i := 0; i < len(items); i++ {
		if i > 0 {
			w.write(",")
		}
		if brackets == "{}" {
			w.write(quote(items[i].Value) + ":")
			i++
		}
		if err := w.value(items[i], depth+1); err != nil {
			return err
		}
	}
	w.write(brackets[1:])
	return nil
}
