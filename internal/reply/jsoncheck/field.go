package jsoncheck

import (
	"iter"
	"maps"
	"slices"
)

const (
	// RootField names the single values of a schema that is no object.
	RootField = "value"
	// AnyKey stands for the keys of a map in the name of a field.
	AnyKey = "*"
)

// Field returns the name and shape of a member of the object that s describes and
// that is called parent. Names are joined by dots, and leave out the indexes of lists.
func (s *Shape) Field(parent, key string) (string, *Shape) {
	s = s.Sole()
	inner, named := s.Member(key)
	for i := 0; s != nil && i < len(s.Alts) && !named; i++ {
		if shape, ok := s.Alts[i].Member(key); ok {
			inner, named = shape, true
		}
	}
	if !named || inner == nil {
		key = AnyKey
	}
	if parent == "" {
		return key, inner
	}
	return parent + "." + key, inner
}

// Members yields the shapes of an object's members by their sorted names, and that of a map's under [AnyKey].
func (s *Shape) Members() iter.Seq2[string, *Shape] {
	return func(yield func(string, *Shape) bool) {
		if s == nil {
			return
		}
		for _, key := range slices.Sorted(maps.Keys(s.Props)) {
			if !yield(key, s.Props[key]) {
				return
			}
		}
		if s.extra != nil {
			yield(AnyKey, s.extra)
		}
	}
}
