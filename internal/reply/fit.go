package reply

import (
	"slices"
	"strconv"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

// fitter brings a value into the form that its schema asks for, where that has
// one reading. What it cannot mend it leaves for validation to report. It never
// changes its input.
type fitter struct {
	path     []step
	notes    []Repair
	problems []jsoncheck.Problem
	*budget
	// asIs leaves the keys of open objects alone; renamed tells that one was changed.
	asIs, renamed bool
}

// budget bounds the work on one reply.
type budget struct {
	// effort is how many more values may be visited. Alternatives and encoded
	// strings visit values again.
	effort, maxDepth int
	// tried keeps alternatives within alternatives from multiplying.
	tried map[attempt]outcome
}

// step is a member's name, or else an item's index.
type step struct {
	key   string
	index int
}

func (f *fitter) pointer() string {
	path := make([]byte, 0, 128)
	for _, s := range f.path {
		if s.index >= 0 {
			path = strconv.AppendInt(append(path, '/'), int64(s.index), 10)
		} else {
			path = jsoncheck.AppendChild(path, s.key)
		}
	}
	f.effort -= len(path) / 64
	return string(path)
}

func (f *fitter) note(kind string) { f.notes = append(f.notes, Repair{kind, f.pointer()}) }

func (f *fitter) refuse(message string) {
	f.problems = append(f.problems, jsoncheck.Problem{Path: f.pointer(), Message: message})
}

func (f *fitter) fit(v value, s *jsoncheck.Shape) value {
	if f.effort--; f.effort < 0 || len(f.path) > f.maxDepth {
		f.effort = -1
		return value{Kind: jsoncheck.Null, Text: "null"}
	}
	if v.Kind == jsoncheck.Bare {
		v = f.constant(v, s)
	}
	if s != nil && s.Alts != nil && s.Props == nil && s.Items == nil {
		if fitted, ok := f.alternative(v, s); ok {
			return fitted
		}
	}
	switch {
	case v.Kind == jsoncheck.Object && s.Allows(jsoncheck.Object):
		return f.object(v, s)
	case v.Kind == jsoncheck.Array && s.Allows(jsoncheck.Array):
		items := make([]value, len(v.Items))
		for i := range items {
			f.path = append(f.path, step{index: i})
			items[i] = f.fit(v.Items[i], s.Item(i))
			f.path = f.path[:len(f.path)-1]
		}
		return value{Kind: jsoncheck.Array, Items: items}
	case v.Kind == jsoncheck.Array && len(v.Items) == 1 && v.Items[0].Kind != jsoncheck.Null:
		f.note(kindSingleItem)
		return f.fit(v.Items[0], s)
	case encoded(&v) && !s.Allows(jsoncheck.String) && s.Allows(jsoncheck.Array|jsoncheck.Object):
		return f.decode(v, s)
	case s != nil && s.Kinds&^jsoncheck.Null == jsoncheck.Array && f.isItem(&v, s):
		f.note(kindSingleItem)
		return f.fit(value{Kind: jsoncheck.Array, Items: []value{v}}, s)
	}
	return f.scalar(v, s)
}

// encoded reports whether v is a string whose content looks like JSON.
func encoded(v *value) bool {
	text := strings.TrimPrefix(strings.TrimSpace(v.Content()), `"`)
	return text != "" && (text[0] == '{' || text[0] == '[')
}

func (f *fitter) decode(v value, s *jsoncheck.Shape) value {
	f.effort -= len(v.Text) / 2
	p := parser{text: v.Text, shape: s, maxDepth: f.maxDepth - len(f.path)}
	inner := p.whole()
	if p.err != nil || p.elided || !p.committed && p.aside(&inner, 0) {
		return v
	}
	f.note(kindEncoded)
	for _, n := range p.notes {
		f.note(n.Kind)
	}
	if len(f.path) == 0 {
		return f.root(inner, s)
	}
	return f.fit(inner, s)
}

// isItem reports whether v can only be the one item of the list that s asks for.
func (f *fitter) isItem(v *value, s *jsoncheck.Shape) bool {
	item := s.Item(0)
	if item != nil && item.Kinds&^jsoncheck.Null == jsoncheck.Array {
		return false
	}
	if v.Kind == jsoncheck.Object {
		return item.Allows(jsoncheck.Object) && len(v.Items) > 0 && (record(item) == nil || known(v, item) > 0)
	}
	// At the root, a string may be a refusal. With separators, it may be a list.
	return len(f.path) > 0 && v.Kind != jsoncheck.Null && item.Allows(^(jsoncheck.Object | jsoncheck.Null)) &&
		!meansNull(v.Text) && !strings.EqualFold(v.Text, "keine") && !strings.ContainsAny(v.Text, ",;|\n，、•") &&
		!containsAny(v.Text, " / ", " and ", " und ", " or ", " oder ") && !strings.HasPrefix(v.Text, "- ")
}

// alternative fits v to the one branch of anyOf or oneOf that can hold it.
func (f *fitter) alternative(v value, s *jsoncheck.Shape) (value, bool) {
	kind := kindsOf(&v)
	if kind == jsoncheck.Null {
		return v, true
	}
	alts := slices.DeleteFunc(slices.Clone(s.Alts), func(alt *jsoncheck.Shape) bool {
		return alt.Kinds == jsoncheck.Null
	})
	if len(alts) > 1 && kind != jsoncheck.Bare {
		f.effort -= v.Size() / 8
		holds := func(alt *jsoncheck.Shape) bool { return alt.Allows(kind) && !rulesOut(alt, &v) && alt.Valid(&v) }
		if i := slices.IndexFunc(alts, holds); i >= 0 {
			alts = alts[i : i+1]
		}
	}
	present := func(alt *jsoncheck.Shape) bool { return !absent(&v, alt) }
	if s.Allows(jsoncheck.Null) && len(alts) > 0 && !slices.ContainsFunc(alts, present) {
		f.note(kindNull)
		return value{Kind: jsoncheck.Null, Text: "null"}, true
	}
	if len(alts) == 1 {
		return f.fit(v, alts[0]), true
	}
	key := attempt{shape: s, path: f.pointer(), text: v.Text, kind: v.Kind, asIs: f.asIs}
	if len(v.Items) > 0 {
		key.items = &v.Items[0]
	}
	best, known := f.tried[key]
	if !known {
		if best = f.try(v, alts); f.tried == nil {
			f.tried = map[attempt]outcome{}
		}
		f.tried[key] = best
	}
	switch {
	case best.fits == 0:
		return v, false
	case best.fits > 1:
		f.refuse("fits several alternatives of the schema after repair")
		return v, true
	}
	f.notes, f.renamed = append(f.notes, best.notes...), f.renamed || best.renamed
	return best.value, true
}

// attempt is a value in its place, under a schema with alternatives.
type attempt struct {
	shape      *jsoncheck.Shape
	path, text string
	kind       jsoncheck.Kind
	items      *value
	asIs       bool
}

// outcome is the first of the different values that repairs for some alternatives give. fits counts them, up to 2.
type outcome struct {
	value   value
	notes   []Repair
	renamed bool
	fits    int
}

func (f *fitter) try(v value, alts []*jsoncheck.Shape) (best outcome) {
	for _, alt := range alts {
		if f.effort < 0 || best.fits > 1 || rulesOut(alt, &v) {
			continue
		}
		trial := &fitter{path: slices.Clip(f.path), budget: f.budget, asIs: f.asIs}
		fitted := trial.fit(v, alt)
		f.effort -= fitted.Size() / 8
		switch {
		case f.effort < 0 || trial.problems != nil || !alt.Valid(&fitted):
		case best.fits == 0:
			best = outcome{fitted, trial.notes, trial.renamed, 1}
		case !fitted.Equal(&best.value):
			best.fits++
		}
	}
	return best
}

// kindsOf returns the kinds that a schema may call v.
func kindsOf(v *value) jsoncheck.Kind {
	if v.Kind == jsoncheck.Number {
		return jsoncheck.Number | jsoncheck.Integer
	}
	return v.Kind
}

// rulesOut reports whether no repair can make an object fit s, by a look at its own members: one
// is another word than s lists for it, or one that s requires is lacking in any spelling.
func rulesOut(s *jsoncheck.Shape, v *value) bool {
	if v.Kind != jsoncheck.Object || s.Props == nil {
		return false
	}
	for i := range v.Items {
		m := &v.Items[i]
		if shape := s.Props[m.Key]; m.Kind == jsoncheck.String && shape != nil && shape.Kinds == jsoncheck.String &&
			shape.Alts == nil && shape.Enum != nil && shape.Spelled(m.Text) == nil && !meansNull(m.Text) {
			return true
		}
	}
	return len(v.Items) < 32 && slices.ContainsFunc(s.Required, func(name string) bool {
		return !v.Has(name) &&
			!slices.ContainsFunc(v.Items, func(m value) bool { return jsoncheck.Fold(m.Key) == jsoncheck.Fold(name) })
	})
}

func (f *fitter) object(v value, s *jsoncheck.Shape) value {
	members := make([]value, 0, len(v.Items))
	var index jsoncheck.Index
	var dropped []string
	for _, m := range v.Items {
		key := m.Key
		shape, named := s.Member(key)
		if !named && s != nil && s.Props != nil && (s.Closed || !f.asIs && !s.IsMap()) {
			if match := s.Folded[jsoncheck.Fold(key)]; len(match) == 1 {
				key, shape, named = match[0], s.Props[match[0]], true
				f.renamed = f.renamed || !s.Closed
			}
		}
		f.path = append(f.path, step{key, -1})
		if key != m.Key {
			f.note(kindKey)
		}
		if named && !shape.Allows(jsoncheck.Null) && absent(&m, shape) && !slices.Contains(s.Required, key) {
			f.note(kindNull)
			dropped = append(dropped, key)
		} else {
			m = f.fit(m, shape)
			m.Key = key
			switch first := index.Earlier(members, key); {
			case first < 0:
				members = append(members, m)
			case m.Equal(&members[first]):
				f.note(kindDuplicate)
			default:
				f.refuse(jsoncheck.MsgDuplicate)
			}
		}
		f.path = f.path[:len(f.path)-1]
	}
	for _, key := range dropped {
		if index.Earlier(members, key) >= 0 {
			path := jsoncheck.Child(f.pointer(), key)
			f.problems = append(f.problems, jsoncheck.Problem{Path: path, Message: jsoncheck.MsgDuplicate})
		}
	}
	return value{Kind: jsoncheck.Object, Items: members}
}
