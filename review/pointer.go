package review

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

var unescape = strings.NewReplacer("~1", "/", "~0", "~")

// steps returns the keys and indexes of a JSON pointer.
func steps(path string) []string {
	all := strings.Split(path, "/")[1:]
	for i, step := range all {
		all[i] = unescape.Replace(step)
	}
	return all
}

// split returns the pointer of what holds a place, and the place's key or index there.
func split(path string) (parent, last string) {
	i := strings.LastIndex(path, "/")
	return path[:max(i, 0)], unescape.Replace(path[i+1:])
}

// within reports whether path is outer, or lies in it.
func within(path, outer string) bool { return strings.HasPrefix(path+"/", outer+"/") }

func overlap(a, b string) bool { return within(a, b) || within(b, a) }

// index reads a step into a list, or returns -1.
func index(step string) int {
	if n, err := strconv.Atoi(step); err == nil && n >= 0 && strconv.Itoa(n) == step {
		return n
	}
	return -1
}

// child returns a member or an item, or nil. v may be nil.
func child(v *jsoncheck.Value, step string) *jsoncheck.Value {
	if v.Is(jsoncheck.Object) {
		return v.Member(step)
	}
	if i := index(step); i >= 0 && i < len(v.Elements()) {
		return &v.Items[i]
	}
	return nil
}

func valueAt(v *jsoncheck.Value, path string) *jsoncheck.Value {
	for _, step := range steps(path) {
		v = child(v, step)
	}
	return v
}

// moved returns where a place stands after the changes, and false if they have removed it.
func moved(path string, changes []Change) (string, bool) {
	for _, c := range changes {
		if c.Action != Remove {
			continue
		}
		if within(path, c.Path) {
			return "", false
		}
		list, removed := split(c.Path)
		if rest, ok := strings.CutPrefix(path, list+"/"); ok {
			step, _, _ := strings.Cut(rest, "/")
			if i := index(step); i > index(removed) {
				path = list + "/" + strconv.Itoa(i-1) + rest[len(step):]
			}
		}
	}
	return path, true
}

// closed returns the doubts that a change leaves open, under their new paths.
func closed(open []Doubt, c Change) []Doubt {
	open = slices.DeleteFunc(slices.Clone(open), func(d Doubt) bool { return within(d.Path, c.Path) })
	for i := range open {
		open[i].Path, _ = moved(open[i].Path, []Change{c})
	}
	return open
}
