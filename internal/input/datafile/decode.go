package datafile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/input/spelling"
)

// maxValues bounds what aliases may expand to, and maxFaults what is reported.
const maxValues, maxFaults = 100_000, 50

// Decode fills what into points to, which messages call name. Unlike the YAML
// package, it reports every unknown key, takes a single value for a list of one,
// and skips the empty entries of a list of structs. A struct's field that is
// tagged "-" may stand in the file under its lower-case name, and is dropped.
//
// In a list such as [„a, b“, „c“], the marks count as quotes, except under the
// keys in verbatim.
func Decode(n *yaml.Node, into any, name string, verbatim ...string) error {
	v := reflect.ValueOf(into).Elem()
	d := decoder{walker: walker{maxValues}, root: v.Type(), verbatim: verbatim}
	if err := d.value(n, v, name, 0); err != nil {
		d.faults = append(d.faults, err)
	}
	return errors.Join(d.faults...)
}

type decoder struct {
	walker
	root     reflect.Type
	verbatim []string
	faults   []error
}

func (d *decoder) faultf(n *yaml.Node, format string, args ...any) {
	if len(d.faults) < maxFaults {
		d.faults = append(d.faults, fmt.Errorf("line %d: %s", n.Line, fmt.Sprintf(format, args...)))
	}
}

var expected = map[reflect.Kind]string{
	reflect.String:  `text (put it in quotes if it holds ": " or begins with a bracket)`,
	reflect.Bool:    "true or false",
	reflect.Float64: "a number such as 0.8",
	reflect.Map:     "a mapping of names to text",
}

// value records the faults that it finds. Its error ends the decoding.
func (d *decoder) value(n *yaml.Node, into reflect.Value, key string, depth int) error {
	n, err := d.follow(n, depth)
	if err != nil || isNull(n) {
		return err
	}
	target := into.Addr().Interface()
	_, decodesItself := target.(interface{ UnmarshalYAML(func(any) error) error })
	switch {
	case decodesItself && into.Type() != d.root:
		return n.Decode(target)
	case into.Kind() == reflect.Struct:
		return d.members(n, into, key, depth)
	case into.Kind() == reflect.Slice:
		items := entries(n, into.Type().Elem().Kind() == reflect.Struct)
		if n.Style == yaml.FlowStyle && !slices.Contains(d.verbatim, key) {
			items = unquote(items)
		}
		for _, item := range items {
			into.Set(reflect.Append(into, reflect.Zero(into.Type().Elem())))
			if err := d.value(item, into.Index(into.Len()-1), key, depth+1); err != nil {
				return err
			}
		}
	case n.Decode(target) != nil:
		d.faultf(n, "%q must be %s", key, cmp.Or(expected[into.Kind()], "a "+into.Kind().String()))
	}
	return nil
}

func entries(n *yaml.Node, skipEmpty bool) []*yaml.Node {
	switch {
	case n.Kind != yaml.SequenceNode:
		return []*yaml.Node{n}
	case skipEmpty:
		return slices.DeleteFunc(slices.Clone(n.Content), isNull)
	}
	return n.Content
}

var (
	quoteStart = regexp.MustCompile(`^[„“»«‚‘]`)
	quoted     = regexp.MustCompile(`^(?:[„“]([^„“”"]*)[“”"]|[»«]([^»«]*)[»«]|[‚‘]([^‚‘’]*)[‘’])$`)
)

// unquote takes typographic quotation marks from around items, and joins the
// items that YAML has parted at a comma between such marks.
func unquote(items []*yaml.Node) (plain []*yaml.Node) {
	const maxParts = 20
	for i := 0; i < len(items); i++ {
		item := *items[i]
		var parts []string
		for _, part := range items[i:min(len(items), i+maxParts)] {
			if part.Kind != yaml.ScalarNode || part.Style != 0 || !quoteStart.MatchString(item.Value) {
				break
			}
			parts = append(parts, part.Value)
			if m := quoted.FindStringSubmatch(strings.Join(parts, ", ")); m != nil {
				item.Value, i = strings.Join(m[1:], ""), i+len(parts)-1
				break
			}
		}
		plain = append(plain, &item)
	}
	return plain
}

func (d *decoder) members(n *yaml.Node, into reflect.Value, key string, depth int) error {
	var known, dropped []string
	fields := map[string]reflect.Value{}
	for f, v := range into.Fields() {
		if name, _, _ := strings.Cut(f.Tag.Get("yaml"), ","); name == "-" {
			dropped = append(dropped, strings.ToLower(f.Name))
		} else if name != "" {
			known, fields[name] = append(known, name), v
		}
	}
	if n.Kind != yaml.MappingNode {
		d.faultf(n, "an entry of %q must have keys, such as %q", key, known[0])
		return nil
	}
	pairs, err := d.pairs(n, depth)
	for ; len(pairs) > 0 && err == nil; pairs = pairs[2:] {
		if name := pairs[0].Value; fields[name].IsValid() {
			err = d.value(pairs[1], fields[name], name, depth+1)
		} else if !slices.Contains(dropped, name) {
			d.faultf(pairs[0], "unknown key %q%s", name, spelling.Suggest(name, known))
		}
	}
	return err
}

// LineAt returns the line of the deepest node on a path of indexes and keys.
func LineAt(n *yaml.Node, path []any) int {
	for _, step := range path {
		switch step := step.(type) {
		case int:
			if items := entries(n, true); step < len(items) {
				n = items[step]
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
