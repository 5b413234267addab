package extract

import (
	"cmp"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// tagFields returns what the assay tags say of the struct that t is, points to or lists.
// Within a type that contains itself, the inner lists share the outer one.
func tagFields(t reflect.Type, seen map[reflect.Type]Fields) (Fields, error) {
	holders := []reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array}
	for depth := 0; slices.Contains(holders, t.Kind()) && depth < 32; depth++ {
		t = t.Elem()
	}
	if fs, ok := seen[t]; ok || t.Kind() != reflect.Struct {
		return fs, nil
	}
	members := jsonMembers(t, nil)
	fs := make(Fields, len(members))
	seen[t] = fs
	for i, m := range members {
		fs[i].Name = m.Name
		err := fs[i].readTag(m.Tag.Get("assay"))
		if err == nil {
			fs[i].Fields, err = tagFields(m.Type, seen)
		}
		if err != nil {
			return nil, err
		}
	}
	return fs, nil
}

// jsonMembers returns a struct's fields under their JSON names, embedded ones last.
func jsonMembers(t reflect.Type, outer []reflect.Type) []reflect.StructField {
	var own, embedded []reflect.StructField
	for f := range t.Fields() {
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		inner := f.Type
		if inner.Kind() == reflect.Pointer {
			inner = inner.Elem()
		}
		switch {
		case f.Tag.Get("json") == "-":
		case f.Anonymous && name == "" && inner.Kind() == reflect.Struct:
			if !slices.Contains(outer, inner) {
				embedded = append(embedded, jsonMembers(inner, append(outer, t))...)
			}
		case f.IsExported():
			f.Name = cmp.Or(name, f.Name)
			own = append(own, f)
		}
	}
	return append(own, embedded...)
}

func (f *Field) readTag(tag string) error {
	for option := range strings.SplitSeq(tag, ",") {
		key, value, _ := strings.Cut(strings.TrimSpace(option), "=")
		switch {
		case key == "":
		case key == "derived" && value == "":
			f.Derived = true
		case key == "critical" && value == "":
			f.Critical = true
		case key == "depends_on":
			f.DependsOn = append(f.DependsOn, value)
		case key == "threshold":
			var err error
			if f.Threshold, err = strconv.ParseFloat(value, 64); err != nil || !isShare(f.Threshold) {
				return invalidf("field %q: the threshold in its assay tag must lie between 0 and 1", f.Name)
			}
		default:
			return invalidf("field %q: unknown option %q in its assay tag%s", f.Name, option,
				suggest(key, []string{"derived", "critical", "threshold", "depends_on"}))
		}
	}
	return nil
}

// overlay returns base with the definitions of top laid over those of the same name.
func overlay(base, top Fields) Fields {
	if len(top) == 0 {
		return base
	}
	merged, index := slices.Clone(base), base.index()
	for _, f := range top {
		if _, ok := index[f.Name]; !ok {
			index[f.Name], merged = len(merged), append(merged, Field{})
		}
		under := &merged[index[f.Name]]
		f.Derived, f.Critical = f.Derived || under.Derived, f.Critical || under.Critical
		f.Threshold = cmp.Or(f.Threshold, under.Threshold)
		f.DependsOn = slices.Concat(under.DependsOn, f.DependsOn)
		f.Fields = overlay(under.Fields, f.Fields)
		*under = f
	}
	return merged
}
