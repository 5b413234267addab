package eval

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// mark is the score of one place in a document: a value that was given, one that
// was labelled, both, or neither.
type mark struct {
	field, path string
	// labels are the right answers. There are none if the document does not state the field.
	labels []*jsoncheck.Value
	// finding is that of the value, if one was given.
	finding *extract.Finding
	right   bool
	// failed says that the field has no usable answer. One mark of each field says so.
	failed bool
	// lost says that the place lies in such a field, so that nobody has called it absent.
	lost bool
}

// place is a position in a value, with the name and schema of its field.
type place struct {
	path, field string
	shape       *jsoncheck.Shape
}

// nowhere is the path of a labelled item that no value was paired with.
const nowhere = "-"

func (p place) member(key string) place {
	field, shape := p.shape.Field(p.field, key)
	return place{jsoncheck.Child(p.path, key), field, shape}
}

func (p place) item(i int) place {
	return place{p.path + "/" + strconv.Itoa(i), p.field, p.shape.Sole().Item(i)}
}

// scorer holds the findings of one document. It is nil if the document failed.
type scorer map[string]extract.Finding

var unstated = &jsoncheck.Value{Kind: jsoncheck.Null}

// marks scores what was given at a place against its label.
func (s scorer) marks(at place, label *jsoncheck.Value) []mark {
	f := s[at.path]
	if s == nil || f.Err != nil {
		return failures(scorer{}.marks(at, label))
	}
	var given *jsoncheck.Value
	if len(f.Value) > 0 {
		given = jsoncheck.Parse(string(f.Value))
	}
	wanted := answers(label)
	switch formOf(at.shape, cmp.Or(given, label)) {
	case list:
		return s.listMarks(at, given, wanted)
	case object:
		return s.objectMarks(at, given, wanted)
	}
	m := mark{field: cmp.Or(at.field, jsoncheck.RootField), path: at.path, labels: wanted}
	if given != nil {
		m.finding = &f
		m.right = slices.ContainsFunc(wanted, func(want *jsoncheck.Value) bool { return same(given, want, at.shape) })
	}
	return []mark{m}
}

func failures(marks []mark) []mark {
	seen := map[string]bool{}
	for i, m := range marks {
		marks[i].lost, marks[i].failed, seen[m.field] = true, !seen[m.field], true
	}
	return marks
}

func rightIn(marks []mark) (n int) {
	for _, m := range marks {
		n += count(m.right)
	}
	return n
}

// objectMarks scores an object against the best of its right answers.
func (s scorer) objectMarks(at place, given *jsoncheck.Value, wanted []*jsoncheck.Value) (best []mark) {
	if len(wanted) == 0 {
		return s.memberMarks(at, given, nothingIn(at, given))
	}
	for i, want := range wanted {
		if marks := s.memberMarks(at, given, want); i == 0 || rightIn(marks) > rightIn(best) {
			best = marks
		}
	}
	return best
}

// nothingIn returns the label of an object that the document does not state.
func nothingIn(at place, given *jsoncheck.Value) *jsoncheck.Value {
	label := &jsoncheck.Value{Kind: jsoncheck.Object}
	for key, shape := range at.shape.Sole().Members() {
		// Only what was given leads further down, since a recursive type has no end.
		if key != jsoncheck.AnyKey && (formOf(shape, nil) == single || given.Member(key) != nil) {
			label.Items = append(label.Items, jsoncheck.Value{Key: key, Kind: jsoncheck.Null})
		}
	}
	return label
}

// memberMarks scores the labelled members. In a map, a key without a label is wrong.
func (s scorer) memberMarks(at place, given, label *jsoncheck.Value) (marks []mark) {
	for i := range label.Items {
		marks = append(marks, s.marks(at.member(label.Items[i].Key), &label.Items[i])...)
	}
	for i := 0; given != nil && i < len(given.Items); i++ {
		key := given.Items[i].Key
		if _, named := at.shape.Sole().Member(key); !named && label.Member(key) == nil {
			marks = append(marks, s.marks(at.member(key), unstated)...)
		}
	}
	return marks
}

// listMarks pairs a list's items one to one with the labelled ones, and scores each pair.
func (s scorer) listMarks(at place, given *jsoncheck.Value, wanted []*jsoncheck.Value) (marks []mark) {
	var items []jsoncheck.Value
	if given != nil {
		items = given.Items
	}
	partners := pair(items, wanted, func(i, j int) (int, bool) {
		marks := s.marks(at.item(i), wanted[j])
		wrong := func(m mark) bool { return !m.right && (m.finding != nil || len(m.labels) > 0) }
		return rightIn(marks), !slices.ContainsFunc(marks, wrong)
	})
	extra, taken := surplus(wanted), make([]bool, len(wanted))
	for i, j := range partners {
		label := extra
		if j >= 0 {
			label, taken[j] = wanted[j], true
		}
		marks = append(marks, s.marks(at.item(i), label)...)
	}
	missing := place{nowhere, at.field, at.shape.Sole().Item(0)}
	for j, want := range wanted {
		if !taken[j] {
			marks = append(marks, s.marks(missing, want)...)
		}
	}
	if len(items)+len(wanted) == 0 && formOf(missing.shape, nil) != list {
		return s.marks(missing, unstated)
	}
	return marks
}

// surplus returns the label of an item that should not be there. It scores the members that others have labels for.
func surplus(wanted []*jsoncheck.Value) *jsoncheck.Value {
	label := &jsoncheck.Value{Kind: jsoncheck.Object}
	for _, want := range wanted {
		for i := 0; want.Is(jsoncheck.Object) && i < len(want.Items); i++ {
			if key := want.Items[i].Key; label.Member(key) == nil {
				label.Items = append(label.Items, jsoncheck.Value{Key: key, Kind: jsoncheck.Null})
			}
		}
	}
	if len(label.Items) == 0 {
		return unstated
	}
	return label
}

func count(b bool) int {
	if b {
		return 1
	}
	return 0
}
