// Package exactjson is encoding/json for values that must stay as they were written.
package exactjson

import (
	"bytes"
	"encoding/json"
)

// Encode is [json.Marshal] without the escapes for HTML.
func Encode(v any) (json.RawMessage, error) {
	var out bytes.Buffer
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	err := enc.Encode(v)
	return bytes.TrimSpace(out.Bytes()), err
}

// Decode reads the first value in data into v. An untyped number becomes a [json.Number].
func Decode(data []byte, v any) error {
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	return dec.Decode(v)
}
