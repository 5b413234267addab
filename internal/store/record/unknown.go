package record

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Source is the JSON that a value was read from. A stored struct that embeds it
// takes it along wherever it is copied, and [Table.Put] keeps the members in it
// that this release does not know. For any other type, use [Table.Over].
type Source struct{ stored []byte }

func (s *Source) source() *Source { return s }

type sourced interface{ source() *Source }

// Over returns t for rewriting a row: Put and Save keep the members of that row's
// record that this release does not know.
func (t Table[T]) Over(row Row[T]) Table[T] {
	t.over = row.stored
	return t
}

// keepUnknown returns next with the members of stored that T has no place for.
func (t Table[T]) keepUnknown(stored, next []byte) ([]byte, error) {
	stored = bytes.TrimSpace(stored)
	if shapeOf[envelope[T]]().covers(stored) {
		return next, nil
	}
	var read envelope[T]
	if err := json.Unmarshal(stored, &read); err != nil {
		return nil, err
	}
	known, err := json.Marshal(&read)
	if err != nil {
		return nil, err
	}
	return merger{append([]string{"error"}, t.Whole...)}.merge(stored, known, next), nil
}

// merger compares three forms of a value: stored is what was read, known is what
// is left of that after a way through this release's types, and next is to be
// written. What only stored has is unknown, and stays. What known has and next has
// not was removed on purpose.
type merger struct{ whole []string }

func (m merger) merge(stored, known, next []byte) []byte {
	switch {
	case bytes.Equal(known, next):
		return stored
	case stored[0] == '{' && next[0] == '{':
		return m.object(stored, known, next)
	case stored[0] == '[' && next[0] == '[':
		return m.array(elements(stored), elements(known), elements(next))
	}
	return next
}

func (m merger) object(stored, known, next []byte) []byte {
	inStored, inKnown := members(stored), members(known)
	var merged [][]byte
	for quoted, value := range parts(next) {
		name := unquote(quoted)
		if old := inStored[name]; old != nil && (!slices.Contains(m.whole, name) || bytes.Equal(inKnown[name], value)) {
			value = m.merge(old, inKnown[name], value)
		}
		delete(inStored, name)
		merged = append(merged, slices.Concat(quoted, []byte(":"), value))
	}
	for quoted, value := range parts(stored) {
		if name := unquote(quoted); inStored[name] != nil && inKnown[name] == nil {
			merged = append(merged, slices.Concat(quoted, []byte(":"), value))
		}
	}
	return enclose('{', merged, '}')
}

// array finds the former self of each element: an equal one, or else the one of
// its identity, or else, in a list of unchanged length, the nameless one in its place.
func (m merger) array(stored, known, next [][]byte) []byte {
	if len(stored) != len(known) {
		return enclose('[', next, ']')
	}
	merged, taken := make([][]byte, len(next)), make([]bool, len(known))
	for _, key := range []func([]byte) string{func(element []byte) string { return string(element) }, identity} {
		free := map[string][]int{}
		for j, element := range known {
			if k := key(element); !taken[j] && k != "" {
				free[k] = append(free[k], j)
			}
		}
		for i, element := range next {
			if k := key(element); merged[i] == nil && len(free[k]) > 0 {
				j := free[k][0]
				merged[i], taken[j], free[k] = m.merge(stored[j], known[j], element), true, free[k][1:]
			}
		}
	}
	for i, element := range next {
		switch {
		case merged[i] != nil:
		case len(next) == len(known) && !taken[i] && identity(element) == "":
			merged[i] = m.merge(stored[i], known[i], element)
		default:
			merged[i] = element
		}
	}
	return enclose('[', merged, ']')
}

// identity returns the member that tells an element from its neighbours, or "".
func identity(element []byte) string {
	all := members(element)
	for _, name := range []string{"id", "key", "name", "url", "version", "at", "time"} {
		if value := all[name]; value != nil {
			return name + string(value)
		}
	}
	return ""
}

func enclose(open byte, parts [][]byte, end byte) []byte {
	return slices.Concat([]byte{open}, bytes.Join(parts, []byte(",")), []byte{end})
}

func members(object []byte) map[string][]byte {
	all := map[string][]byte{}
	for quoted, value := range parts(object) {
		all[unquote(quoted)] = value
	}
	return all
}

func elements(array []byte) (all [][]byte) {
	for _, value := range parts(array) {
		all = append(all, value)
	}
	return all
}

func unquote(quoted []byte) (name string) {
	_ = json.Unmarshal(quoted, &name) // An array's element has no name.
	return name
}
