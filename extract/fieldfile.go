package extract

import (
	"bytes"
	"context"
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/internal/input/datafile"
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
	list, err := datafile.Parse(doc.Text)
	if errors.Is(err, datafile.ErrEmpty) {
		return nil, invalidf("no fields are defined")
	} else if err != nil {
		return nil, invalidf("%w", err)
	}
	if list.Kind == yaml.MappingNode && len(list.Content) > 0 {
		for i := 0; i < len(list.Content); i += 2 {
			if key := list.Content[i]; key.Value != "fields" || i > 0 {
				return nil, invalidf(`line %d: unexpected key %q: the file holds one list, under "fields"`, key.Line,
					key.Value)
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
	var read Fields
	// Examples go into the prompt as they were typed.
	if err := datafile.Decode(list, &read, "fields", "good", "bad"); err != nil {
		return invalidf("%w", err)
	}
	if err := faultsError(read.faults(), func(at []any) int { return datafile.LineAt(list, at) }); err != nil {
		return err
	}
	*fs = read
	return nil
}
