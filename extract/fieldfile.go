package extract

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/validate"
)

// ParseFields reads field definitions from YAML or JSON: a list of [Field], on
// its own or under the key "fields". A single value may stand for a list of
// one. Every fault is reported with its line, an unknown key included.
func ParseFields(data []byte) (Fields, error) {
	guard, err := validate.NewGuard(&validate.GuardOptions{Injection: validate.InjectionIgnore})
	if err != nil {
		return nil, err
	}
	doc, err := guard.Read(context.Background(), bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	var file, second yaml.Node
	dec := yaml.NewDecoder(strings.NewReader(jsonAsYAML(doc.Text)))
	if err := dec.Decode(&file); errors.Is(err, io.EOF) {
		return nil, invalidf("no fields are defined")
	} else if err != nil {
		return nil, yamlError(err, doc.Text)
	}
	if err := dec.Decode(&second); err == nil && second.Content[0].Tag != "!!null" {
		return nil, invalidf("line %d: a second YAML document begins: put all fields in one list", second.Line)
	} else if err != nil && !errors.Is(err, io.EOF) {
		return nil, yamlError(err, doc.Text)
	}
	list := file.Content[0]
	if list.Kind == yaml.MappingNode && len(list.Content) > 0 {
		for i := 0; i < len(list.Content); i += 2 {
			if key := list.Content[i]; key.Value != "fields" || i > 0 {
				return nil, invalidf(`line %d: unexpected key %q: the file holds one list, under "fields"`, key.Line, key.Value)
			}
		}
		list = list.Content[1]
	}
	var fs Fields
	if err := fs.read(list); err != nil {
		return nil, err
	}
	return fs, nil
}

var jsonEscapes = regexp.MustCompile(`(?i)\\ud[89ab][0-9a-f]{2}\\ud[c-f][0-9a-f]{2}|\\.|\t`)

// jsonAsYAML respells, line for line, the parts of JSON that the YAML parser refuses.
func jsonAsYAML(text string) string {
	if !json.Valid([]byte(text)) {
		return text
	}
	return jsonEscapes.ReplaceAllStringFunc(text, func(s string) string {
		switch {
		case s == "\t":
			return " "
		case s == `\/` || len(s) > 2:
			return parseTree([]byte(`"` + s + `"`)).text()
		}
		return s
	})
}

// UnmarshalYAML reads and checks a list of fields. The YAML package calls it.
func (fs *Fields) UnmarshalYAML(unmarshal func(any) error) error {
	var list keptNode
	if err := unmarshal(&list); err != nil {
		return err
	}
	return fs.read(list.Node)
}

// keptNode takes a node as it is, so that no type of the YAML package is part of the API.
type keptNode struct{ *yaml.Node }

func (k *keptNode) UnmarshalYAML(n *yaml.Node) error {
	k.Node = n
	return nil
}

func (fs *Fields) read(list *yaml.Node) error {
	r := fieldReader{budget: maxYAMLNodes}
	var read Fields
	r.read(list, reflect.ValueOf(&read).Elem(), "fields")
	if len(r.faults) > 0 {
		return invalidf("%s", strings.Join(r.faults, "\n"))
	}
	if err := faultsError(read.faults(), func(at []any) int { return lineAt(list, at) }); err != nil {
		return err
	}
	*fs = read
	return nil
}

// maxYAMLNodes bounds what aliases may expand to.
const maxYAMLNodes = 100_000

// fieldReader decodes strictly, which the YAML package does not do for a node.
type fieldReader struct {
	budget int
	faults []string
}

func (r *fieldReader) faultf(n *yaml.Node, format string, args ...any) {
	if len(r.faults) < 50 {
		r.faults = append(r.faults, fmt.Sprintf("line %d: ", n.Line)+fmt.Sprintf(format, args...))
	}
}

// spend follows an alias, and returns nil once the budget is spent.
func (r *fieldReader) spend(n *yaml.Node) *yaml.Node {
	if r.budget--; r.budget == 0 {
		r.faultf(n, "the definitions have more than %d values, or an alias refers to itself", maxYAMLNodes)
	}
	if r.budget <= 0 {
		return nil
	}
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

var expected = map[reflect.Kind]string{
	reflect.String:  `text (put it in quotes if it holds ": " or begins with a bracket)`,
	reflect.Bool:    "true or false",
	reflect.Float64: "a number such as 0.8",
}

func (r *fieldReader) read(n *yaml.Node, into reflect.Value, key string) {
	if n = r.spend(n); n == nil || n.Tag == "!!null" {
		return
	}
	switch into.Kind() {
	case reflect.Slice:
		items := n.Content
		if n.Kind != yaml.SequenceNode {
			items = []*yaml.Node{n}
		}
		for _, item := range items {
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			r.read(item, into.Index(into.Len()-1), key)
		}
	case reflect.Struct:
		r.readStruct(n, into, key)
	default:
		if n.Kind != yaml.ScalarNode || n.Decode(into.Addr().Interface()) != nil {
			r.faultf(n, "%q must be %s", key, expected[into.Kind()])
		}
	}
}

func (r *fieldReader) readStruct(n *yaml.Node, into reflect.Value, key string) {
	var known, seen []string
	for f := range into.Type().Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("yaml"), ",")
		known = append(known, name)
	}
	if n.Kind != yaml.MappingNode {
		r.faultf(n, "an entry of %q must have keys, such as %q", key, known[0])
		return
	}
	pairs := slices.Collect(slices.Chunk(n.Content, 2))
	for _, pair := range pairs {
		if pair[0].Tag == "!!merge" { // Merged keys come first, so that own keys override them.
			bases := pair[1:]
			if pair[1].Kind == yaml.SequenceNode {
				bases = pair[1].Content
			}
			for _, base := range slices.Backward(bases) {
				r.read(base, into, key)
			}
		}
	}
	for _, pair := range pairs {
		name := pair[0].Value
		switch i := slices.Index(known, name); {
		case pair[0].Tag == "!!merge":
		case i < 0:
			r.faultf(pair[0], "unknown key %q%s", name, suggest(name, known))
		case slices.Contains(seen, name):
			r.faultf(pair[0], "the key %q stands twice", name)
		default:
			seen = append(seen, name)
			into.Field(i).SetZero()
			r.read(pair[1], into.Field(i), name)
		}
	}
}

// lineAt returns the line of the deepest node on a path of indexes and keys.
func lineAt(n *yaml.Node, at []any) int {
	for _, step := range at {
		switch step := step.(type) {
		case int:
			if n.Kind == yaml.SequenceNode && step < len(n.Content) {
				n = n.Content[step]
			}
		case string:
			for i := 0; n.Kind == yaml.MappingNode && i < len(n.Content); i += 2 {
				if n.Content[i].Value == step {
					n = n.Content[i+1]
					break
				}
			}
		}
	}
	return n.Line
}

func yamlError(err error, text string) error {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	switch {
	case strings.HasPrefix(text, "```"):
		message = "line 1: remove the Markdown fence around the fields"
	case strings.Contains(text, ":\u00a0") || strings.Contains(text, "\n\u00a0"):
		message += ": the file holds no-break spaces; replace them with plain ones"
	case strings.HasPrefix(strings.TrimSpace(text), "//"):
		message += ": a comment begins with #, not //"
	case strings.Contains(message, "cannot start any token"):
		message += ": indent with spaces, not tabs, and put text that begins with @, % or ` in quotes"
	}
	return invalidf("%s", message)
}
