package record

import (
	"encoding/json"
	"fmt"
	"reflect"
)

// Marshal is [json.Marshal] for a host's value. It refuses a struct that holds
// data and has only unexported fields, which would silently be stored as {}.
func Marshal(v any) (json.RawMessage, error) {
	data, err := json.Marshal(v)
	if _, own := v.(json.Marshaler); err != nil || own || string(data) != "{}" {
		return data, err
	}
	value := reflect.Indirect(reflect.ValueOf(v))
	if value.Kind() != reflect.Struct || value.IsZero() {
		return data, nil
	}
	for _, field := range reflect.VisibleFields(value.Type()) {
		if field.IsExported() {
			return data, nil
		}
	}
	return nil, fmt.Errorf("%T has no exported fields", v)
}
