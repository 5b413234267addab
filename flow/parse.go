package flow

import (
	"bytes"
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/flow/internal/template"
	"github.com/assay/assay/internal/input/datafile"
)

const maxBlueprintBytes = 4 << 20

// Parse reads a blueprint of up to 4 MiB from JSON or YAML. It refuses unknown
// and repeated fields with [Problems], and leaves the graph to [Tenant.Validate].
func Parse(data []byte) (*Blueprint, error) {
	doc, err := datafile.ToJSON(data, maxBlueprintBytes)
	if err != nil {
		return nil, Problems{{Message: err.Error()}}.err()
	}
	var bp Blueprint
	var problems Problems
	decodeInto(reflect.ValueOf(&bp).Elem(), doc, "", "", &problems)
	if len(problems) > 0 {
		return nil, problems.err()
	}
	return &bp, nil
}

// decodeInto is json.Unmarshal for the parts of a blueprint. It reports every
// fault, by node and field.
func decodeInto(v reflect.Value, data json.RawMessage, node, path string, problems *Problems) {
	switch target := v.Addr().Interface().(type) {
	case *json.RawMessage:
		if string(data) != "null" {
			*target = data
		}
		return
	case *string: // Where only text can stand, YAML's true and 404 are text.
		if bytes.ContainsAny(data[:1], "[{") {
			problems.addf(node, path, "want text")
		} else if string(data) != "null" {
			*target = template.Text(data)
		}
		return
	case *Duration:
		if err := target.UnmarshalText([]byte(template.Text(data))); err != nil && string(data) != "null" {
			problems.addf(node, path, "%v", err)
		}
		return
	}
	var err error
	switch v.Kind() {
	case reflect.Struct:
		err = decodeFields(v, data, node, path, problems)
	case reflect.Slice:
		var items []json.RawMessage
		if json.Unmarshal(data, &items) != nil {
			err = errors.New("want a list")
		}
		for i, item := range items {
			v.Set(reflect.Append(v, reflect.Zero(v.Type().Elem())))
			decodeInto(v.Index(i), item, node, subfield(path, strconv.Itoa(i)), problems)
		}
	default:
		if json.Unmarshal(data, v.Addr().Interface()) != nil {
			wanted := map[reflect.Kind]string{
				reflect.Bool:   "true or false",
				reflect.Int:    "a whole number, without quotes or a point",
				reflect.String: "text",
			}
			err = errors.New("want " + wanted[v.Kind()])
		}
	}
	if err != nil {
		problems.addf(node, path, "%v", err)
	}
}

func decodeFields(v reflect.Value, data json.RawMessage, node, path string, problems *Problems) error {
	var names []string
	for field := range v.Type().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil {
		return errors.New("want an object with the fields " + strings.Join(names, ", "))
	}
	if id := template.Text(fields["id"]); v.Type() == reflect.TypeFor[Node]() && id != "" {
		node, path = id, ""
	}
	for _, name := range sortedKeys(fields) {
		if i := slices.Index(names, name); i >= 0 {
			decodeInto(v.Field(i), fields[name], node, subfield(path, name), problems)
		} else {
			problems.addf(node, subfield(path, name), "unknown field; the fields are %s", strings.Join(names, ", "))
		}
	}
	return nil
}

func subfield(path, name string) string { return strings.TrimPrefix(path+"/"+name, "/") }
