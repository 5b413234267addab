package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/input/exactjson"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/input/spelling"
	"github.com/assay/assay/internal/input/textenc"
)

const maxValueBytes = 64 << 10

// decode returns a JSON value with its numbers as they are written, or nil.
func decode(value json.RawMessage) (v any) {
	_ = exactjson.Decode(value, &v)
	return v
}

// encode returns the JSON of plain data.
func encode(v any) json.RawMessage {
	data, _ := exactjson.Encode(v) // Plain data always encodes.
	return data
}

// plainValue returns a JSON value whose strings are [textenc.Plain].
func plainValue(value json.RawMessage) json.RawMessage {
	changed := false
	var clean func(any) any
	clean = func(value any) any {
		switch v := value.(type) {
		case string:
			plain := textenc.Plain(v)
			changed = changed || plain != v
			return plain
		case []any:
			for i := range v {
				v[i] = clean(v[i])
			}
		case map[string]any:
			for name := range v {
				v[name] = clean(v[name])
			}
		}
		return value
	}
	if cleaned := clean(decode(value)); changed {
		return encode(cleaned)
	}
	return value
}

func sameValue(a, b json.RawMessage) bool {
	return bytes.Equal(a, b) || reflect.DeepEqual(decode(a), decode(b))
}

func composite(value json.RawMessage) bool {
	return len(value) > 0 && (value[0] == '[' || value[0] == '{')
}

func isList(f extract.Field) bool { return f.List || f.Type == "list" }

func typeOf(f extract.Field) string {
	switch {
	case len(f.Fields) > 0:
		return "object"
	case f.Type == "" || f.Type == "list":
		return "string"
	}
	return f.Type
}

// items returns the items of a list, or a single value as the only one.
func items(value any) []any {
	if list, ok := value.([]any); ok || value == nil {
		return list
	}
	return []any{value}
}

// texts returns a value in words, one entry for each item.
func texts(f extract.Field, value json.RawMessage) (all []string) {
	for _, item := range items(decode(value)) {
		if text := inWords(f, item); text != "" {
			all = append(all, text)
		}
	}
	return all
}

// inWords writes an object as its first member, with the others in brackets.
func inWords(f extract.Field, value any) string {
	var parts []string
	add := func(f extract.Field, v any) {
		if text := inWords(f, v); text != "" {
			parts = append(parts, text)
		}
	}
	switch v := value.(type) {
	case nil:
	case []any:
		for _, item := range v {
			add(f, item)
		}
	case map[string]any:
		for _, member := range f.Fields {
			add(member, v[member.Name])
		}
		if len(f.Fields) == 0 { // The field's type has changed since.
			for _, name := range slices.Sorted(maps.Keys(v)) {
				add(f, v[name])
			}
		}
		if len(parts) > 1 {
			return parts[0] + " (" + strings.Join(parts[1:], ", ") + ")"
		}
	default:
		return textenc.Plain(fmt.Sprint(v))
	}
	return strings.Join(parts, ", ")
}

// FormatValue returns a value as text to edit: a line for each item of a list,
// with an object's members parted by " | ". What cannot be written so is JSON.
func FormatValue(f extract.Field, value json.RawMessage) string {
	var lines []string
	for _, item := range items(decode(value)) {
		cells := []string{inWords(f, item)}
		if members, ok := item.(map[string]any); ok {
			cells = nil
			for _, member := range f.Fields {
				cells = append(cells, inWords(member, members[member.Name]))
			}
		}
		_, isNumber := item.(json.Number)
		if (isNumber || f.Type == "decimal") && len(spelling.Number(strings.TrimPrefix(cells[0], "-"))) > 1 {
			cells[0] += "0" // In German, 1.234 would be a thousand times as much.
		}
		lines = append(lines, strings.TrimRight(strings.Join(cells, " | "), " "))
	}
	text := strings.Join(lines, "\n")
	if !composite(value) || text == "" {
		return text
	}
	var indented bytes.Buffer
	back, err := readValue(f, text)
	if readsBack := err == nil && sameValue(encode(back), value); readsBack {
		return text
	}
	if json.Indent(&indented, value, "", "  ") != nil {
		return text
	}
	return indented.String()
}

// ParseValue reads what [FormatValue] writes, and checks it against the field.
// Dates, numbers and booleans may be German or English, if they have one reading.
// Empty text is null: no value.
func ParseValue(f extract.Field, text string) (json.RawMessage, error) {
	text = strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
	value := json.RawMessage(text)
	if (!isList(f) && len(f.Fields) == 0) || !composite(value) || !json.Valid(value) {
		read, err := readValue(f, text)
		if err != nil {
			return nil, err
		}
		value = encode(read)
	}
	value, err := checkValue(f, value)
	if value == nil && err == nil {
		value = json.RawMessage("null")
	}
	return value, err
}

func readValue(f extract.Field, text string) (any, error) {
	text = strings.TrimSpace(text)
	switch {
	case isList(f):
		item := f
		item.List, item.Type = false, typeOf(f)
		list := []any{}
		for line := range strings.Lines(text) {
			if v, err := readValue(item, line); err != nil {
				return nil, err
			} else if v != nil {
				list = append(list, v)
			}
		}
		return list, nil
	case text == "":
		return nil, nil
	case len(f.Fields) == 0:
		return readScalar(f, text)
	}
	cells := strings.Split(text, "|")
	if len(cells) > len(f.Fields) {
		return nil, invalidf(`%.80q has more than %d parts between "|"`, text, len(f.Fields))
	}
	cells = append(cells, make([]string, len(f.Fields)-len(cells))...)
	members := map[string]any{}
	for i, member := range f.Fields {
		var err error
		if members[member.Name], err = readValue(member, cells[i]); err != nil {
			return nil, err
		}
	}
	return members, nil
}

var booleans = map[string]bool{"true": true, "yes": true, "ja": true, "false": false, "no": false, "nein": false}

func readScalar(f extract.Field, text string) (any, error) {
	switch f.Type {
	case "boolean":
		if v, ok := booleans[strings.ToLower(text)]; ok {
			return v, nil
		}
		return nil, invalidf("%.80q is not yes or no", text)
	case "date":
		if date, ok := mention.OneDate(text); ok {
			return date, nil
		}
		return nil, invalidf("%.80q is not one clear date: write it like 2031-04-09", text)
	case "iban", "vat_id":
		return readIdentifier(checkdigit.Kind(f.Type), text)
	case "integer", "number", "decimal":
		digits := strings.TrimPrefix(text, "-")
		sign, readings := text[:len(text)-len(digits)], spelling.Number(digits)
		if f.Type == "integer" && len(readings) > 1 {
			readings = slices.DeleteFunc(readings, func(r string) bool { return strings.Contains(r, ".") })
		}
		if len(readings) == 1 && f.Type == "decimal" {
			return sign + readings[0], nil
		} else if len(readings) == 1 {
			return json.Number(sign + readings[0]), nil
		}
		return nil, invalidf("%.80q is not one clear number: write it like 1234 or 1.2340", text)
	}
	return text, nil
}

// readIdentifier catches a typo in an IBAN or VAT id. One of an unknown form is the person's word.
func readIdentifier(want checkdigit.Kind, text string) (any, error) {
	switch kind, good := checkdigit.Check(text); {
	case kind == want && good:
		return checkdigit.Compact(text), nil
	case kind == want:
		return nil, invalidf("the check digits of %.80q are wrong", text)
	case want == checkdigit.IBAN:
		return nil, invalidf("%.80q does not have the country code and length of an IBAN", text)
	}
	return text, nil
}

// checkValue returns a person's value as it is stored, which is nil for null or
// an empty list, if it fits the field.
func checkValue(f extract.Field, value json.RawMessage) (json.RawMessage, error) {
	var compact bytes.Buffer
	switch {
	case len(bytes.TrimSpace(value)) == 0:
		return nil, invalidf("the value is blank: enter one, or reject the field if it has none")
	case len(value) > maxValueBytes:
		return nil, invalidf("the value is over the limit of %d bytes", maxValueBytes)
	case json.Compact(&compact, value) != nil:
		return nil, invalidf("the value of %q is not JSON", f.Name)
	}
	if text := compact.String(); text == "null" || text == "[]" || text == `""` {
		return nil, nil
	}
	schema, err := schemaOf(f)
	if err == nil {
		err = schema.Validate(encode(map[string]json.RawMessage{f.Name: compact.Bytes()}))
	}
	if err != nil {
		return nil, err
	}
	return compact.Bytes(), nil
}
