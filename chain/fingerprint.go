package chain

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/assay/assay"
)

const maxKeyDepth = 200

// fingerprint returns a hash that differs for inputs that differ. JSON would not
// do: it leaves out unexported fields, and two inputs would get one answer.
func fingerprint(in any) (string, error) {
	if req, ok := in.(*assay.Request); ok && req != nil {
		bare := *req
		bare.Check = nil
		in = &bare
	}
	data, err := appendValue(nil, reflect.ValueOf(in), 0)
	if err != nil {
		return "", err
	}
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:]), nil
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func appendValue(b []byte, v reflect.Value, depth int) ([]byte, error) {
	if depth > maxKeyDepth {
		return nil, fmt.Errorf("the input is nested more than %d deep", maxKeyDepth)
	}
	switch {
	case !v.IsValid() || v.IsZero():
		return append(b, 0), nil
	case v.Type() == reflect.TypeFor[time.Time]() && v.CanInterface():
		t, _ := reflect.TypeAssert[time.Time](v)
		return appendText(append(b, 1), t.Format(time.RFC3339Nano)), nil
	case v.Type() == reflect.TypeFor[*time.Location](): // It is loaded lazily, so it cannot be read.
		return binary.AppendUvarint(append(b, 1), uint64(v.Pointer())), nil
	}
	b = append(b, 1)
	switch kind := v.Kind(); {
	case kind == reflect.Bool:
		return b, nil
	case v.CanInt():
		return binary.AppendVarint(b, v.Int()), nil
	case v.CanUint():
		return binary.AppendUvarint(b, v.Uint()), nil
	case v.CanFloat():
		return binary.AppendUvarint(b, math.Float64bits(v.Float())), nil
	case v.CanComplex():
		return fmt.Append(b, v.Complex()), nil
	case kind == reflect.String:
		return appendText(b, v.String()), nil
	case kind == reflect.Pointer:
		return appendValue(b, v.Elem(), depth+1)
	case kind == reflect.Interface:
		return appendValue(appendText(b, v.Elem().Type().String()), v.Elem(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.Bytes()...), nil
	case kind == reflect.Slice || kind == reflect.Array:
		return appendParts(b, v.Len(), v.Index, depth)
	case kind == reflect.Struct:
		return appendParts(b, v.NumField(), v.Field, depth)
	case kind == reflect.Map:
		return appendMap(b, v, depth)
	}
	return nil, fmt.Errorf("the input holds a %s, which cannot be compared", v.Kind())
}

func appendParts(b []byte, n int, part func(int) reflect.Value, depth int) (_ []byte, err error) {
	b = binary.AppendUvarint(b, uint64(n))
	for i := 0; i < n && err == nil; i++ {
		b, err = appendValue(b, part(i), depth+1)
	}
	return b, err
}

func appendMap(b []byte, v reflect.Value, depth int) ([]byte, error) {
	entries := make([]string, 0, v.Len())
	for it := v.MapRange(); it.Next(); {
		entry, err := appendValue(nil, it.Key(), depth+1)
		if err == nil {
			entry, err = appendValue(entry, it.Value(), depth+1)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, string(entry))
	}
	slices.Sort(entries)
	b = binary.AppendUvarint(b, uint64(len(entries)))
	for _, entry := range entries {
		b = append(b, entry...)
	}
	return b, nil
}
