package chain

import (
	"crypto/sha256"
	_ "embed"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
)

const maxKeyDepth = 200

// fingerprint returns a hash that differs for inputs that differ. JSON would not
// do: it leaves out unexported fields, and two inputs would get one answer.
//
// A struct counts as the names and values of its fields that are set, so a type
// may gain, lose and reorder fields and keep its hashes.
func fingerprint(in any) (string, error) {
	sum, err := hasher{}.sum(in)
	return "2:" + sum, err
}

// firstFingerprint returns the hash by which the first release stored answers.
// It took all fields of a struct by position, so shapes.txt says which fields this
// module's structs had then. An input that sets a later field has no such hash.
func firstFingerprint(in any) (string, error) { return hasher{byPosition: true}.sum(in) }

type hasher struct{ byPosition bool }

func (h hasher) sum(in any) (string, error) {
	if req, ok := in.(*assay.Request); ok && req != nil {
		bare := *req
		bare.Check = nil
		in = &bare
	}
	data, err := h.appendValue(nil, reflect.ValueOf(in), 0)
	if err != nil {
		return "", err
	}
	return hash(data), nil
}

func hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func (h hasher) appendValue(b []byte, v reflect.Value, depth int) ([]byte, error) {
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
		return h.appendValue(b, v.Elem(), depth+1)
	case kind == reflect.Interface:
		return h.appendValue(appendText(b, v.Elem().Type().String()), v.Elem(), depth+1)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return append(binary.AppendUvarint(b, uint64(v.Len())), v.Bytes()...), nil
	case kind == reflect.Slice || kind == reflect.Array:
		return h.appendParts(b, v.Len(), v.Index, depth)
	case kind == reflect.Struct && h.byPosition:
		return h.appendFirstFields(b, v, depth)
	case kind == reflect.Struct:
		return h.appendSetFields(b, v, depth)
	case kind == reflect.Map:
		return h.appendMap(b, v, depth)
	}
	return nil, fmt.Errorf("the input holds a %s, which cannot be compared", v.Kind())
}

func (h hasher) appendParts(b []byte, n int, part func(int) reflect.Value, depth int) (_ []byte, err error) {
	b = binary.AppendUvarint(b, uint64(n))
	for i := 0; i < n && err == nil; i++ {
		b, err = h.appendValue(b, part(i), depth+1)
	}
	return b, err
}

func (h hasher) appendMap(b []byte, v reflect.Value, depth int) ([]byte, error) {
	entries := make([]string, 0, v.Len())
	for it := v.MapRange(); it.Next(); {
		entry, err := h.appendValue(nil, it.Key(), depth+1)
		if err == nil {
			entry, err = h.appendValue(entry, it.Value(), depth+1)
		}
		if err != nil {
			return nil, err
		}
		entries = append(entries, string(entry))
	}
	slices.Sort(entries)
	return append(binary.AppendUvarint(b, uint64(len(entries))), strings.Join(entries, "")...), nil
}

func (h hasher) appendSetFields(b []byte, v reflect.Value, depth int) (_ []byte, err error) {
	type field struct {
		name  string
		value reflect.Value
	}
	set := make([]field, 0, 8)
	for i := range v.NumField() {
		if value := v.Field(i); !value.IsZero() {
			set = append(set, field{v.Type().Field(i).Name, value})
		}
	}
	slices.SortFunc(set, func(a, b field) int { return strings.Compare(a.name, b.name) })
	b = binary.AppendUvarint(b, uint64(len(set)))
	for i := 0; i < len(set) && err == nil; i++ {
		b, err = h.appendValue(appendText(b, set[i].name), set[i].value, depth+1)
	}
	return b, err
}

func (h hasher) appendFirstFields(b []byte, v reflect.Value, depth int) ([]byte, error) {
	names := firstFields(v.Type())
	if names == nil {
		return h.appendParts(b, v.NumField(), v.Field, depth)
	}
	for field, value := range v.Fields() {
		if !value.IsZero() && !slices.Contains(names, field.Name) {
			return nil, fmt.Errorf("the first release had no field %s", field.Name)
		}
	}
	return h.appendParts(b, len(names), func(i int) reflect.Value { return v.FieldByName(names[i]) }, depth)
}

//go:embed shapes.txt
var shapes string

// firstFields returns the fields that a struct had in the first release, or nil
// if it is a host's own.
func firstFields(t reflect.Type) []string {
	request := reflect.TypeFor[assay.Request]()
	for _, ours := range []reflect.Type{request, reflect.TypeFor[assay.Document](), reflect.TypeFor[assay.Response]()} {
		if t.ConvertibleTo(ours) { // As after "type Letter assay.Document".
			t = ours
		}
	}
	if !strings.HasPrefix(t.PkgPath()+"/", request.PkgPath()+"/") {
		return nil
	}
	name, _, _ := strings.Cut(t.String(), "[")
	_, rest, found := strings.Cut(shapes, "\n"+name+" ")
	if !found {
		return nil
	}
	line, _, _ := strings.Cut(rest, "\n")
	return strings.Fields(line)
}
