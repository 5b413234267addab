package schema

import (
	"encoding/json"
	"errors"
	"reflect"
	"slices"
	"time"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// Unmarshal is [json.Unmarshal] for JSON that is valid under the schema of v's
// type. It also reads a date into a [time.Time], as midnight in UTC.
func Unmarshal(data []byte, v any) error {
	err := json.Unmarshal(data, v)
	if _, ok := errors.AsType[*time.ParseError](err); !ok {
		return err
	}
	root := jsoncheck.Parse(string(data))
	completeDates(root, reflect.TypeOf(v))
	return json.Unmarshal(root.Append(nil), v)
}

// completeDates adds a time to each date in v for which its place in t needs one.
func completeDates(v *jsoncheck.Value, t reflect.Type) {
	t, err := pointee(t)
	if err != nil {
		return
	}
	if v.Is(jsoncheck.String) {
		_, err := time.Parse(time.DateOnly, v.Text)
		if p := (probe{t}); err == nil && decodesItself(t) && !p.takes(sampleDate) && p.takes(sampleMoment) {
			v.Text += "T00:00:00Z"
		}
		return
	}
	var all []field
	if t.Kind() == reflect.Struct {
		all, _ = visibleFields(t) // The type has a schema, so they can be listed.
	}
	for i := range v.Items {
		item := &v.Items[i]
		if at := slices.IndexFunc(all, func(f field) bool { return f.name == item.Key }); at >= 0 {
			completeDates(item, all[at].Type)
		} else if t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map {
			completeDates(item, t.Elem())
		} else if inner := wrapped(t); inner != nil && decodesItself(t) {
			completeDates(v, inner)
			return
		}
	}
}
