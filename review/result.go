package review

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// valueOf puts a result's value together from its findings. The JSON of a Go value
// will not do: it has a zero for a missing field, and a time for a date.
func (f *form) valueOf(res *extract.Result[json.RawMessage]) json.RawMessage {
	encoded := jsoncheck.Parse(string(res.Value))
	if whole, ok := res.Fields[""]; ok || !encoded.Is(jsoncheck.Object) {
		if whole.Value != nil {
			return whole.Value
		}
		return jsonOf(cmp.Or(emptyOf(f.shape), encoded))
	}
	value := jsoncheck.NewObject()
	for _, field := range f.Fields {
		key, path := field.Name, jsoncheck.Child("", field.Name)
		finding, found := res.Fields[path]
		shape, _ := f.shape.Sole().Member(key)
		switch {
		case slices.Contains(res.Missing, path):
		case finding.Value != nil:
			value.Add(key, jsoncheck.Parse(string(finding.Value)))
		case found && emptyOf(shape) != nil:
			value.Add(key, emptyOf(shape))
		case encoded.Has(key) && (!found || slices.Contains(f.shape.Sole().Required, key)):
			value.Add(key, encoded.Member(key))
		}
	}
	return jsonOf(value)
}

// doubts returns the fields of a result that wait for a person, sorted by path.
func (f *form) doubts(res *extract.Result[json.RawMessage], audit bool) (open []Doubt) {
	reasons := map[string]extract.Reason{}
	if audit {
		for _, path := range places("", jsoncheck.Parse(string(res.Value)), f.shape) {
			reasons[path] = ReasonAudit
		}
	}
	for _, path := range res.Missing {
		reasons[path] = ReasonMissing
	}
	for _, path := range res.Review() {
		reasons[path] = cmp.Or(res.Fields[path].Reason, extract.ReasonUnmeasured)
	}
	for _, path := range slices.Sorted(maps.Keys(reasons)) {
		open = append(open, Doubt{path, reasons[path]})
	}
	return open
}

// unfit returns the places at which a value fails the schema, or all of them if it fails the host's checks.
func (f *form) unfit(data json.RawMessage, failsChecks bool) (open []Doubt) {
	value := jsoncheck.Parse(string(data))
	for _, p := range f.problems(value) {
		if _, err := f.shapeAt(value, p.Path); err != nil {
			p.Path = ""
		}
		open = append(open, Doubt{p.Path, extract.ReasonCheck})
	}
	if failsChecks && len(open) == 0 {
		for _, path := range places("", value, f.shape) {
			open = append(open, Doubt{path, extract.ReasonCheck})
		}
	}
	return slices.Compact(open)
}

// renewable reports whether an item can take another result. An audit is of one answer.
func (i Item) renewable() bool {
	settles := func(c Change) bool { return c.Action != Extracted && (i.Audit || c.Path == "") }
	return i.State == Waiting && !slices.ContainsFunc(i.Changes, settles)
}

// renew gives a renewable entry a new result, except in the top-level fields that people have worked on.
func (e *entry) renew(fresh *entry, src *source, res *extract.Result[json.RawMessage]) {
	old, value := jsoncheck.Parse(string(e.Value)), jsoncheck.Parse(string(fresh.Value))
	var kept []string
	for _, c := range e.Changes {
		if c.Action == Extracted {
			continue
		}
		if !old.Is(jsoncheck.Object) || !value.Is(jsoncheck.Object) {
			return
		}
		kept = append(kept, jsoncheck.Child("", steps(c.Path)[0]))
	}
	isKept := func(path string) bool {
		return slices.ContainsFunc(kept, func(top string) bool { return within(path, top) })
	}
	for _, path := range kept {
		if _, key := split(path); old.Has(key) {
			value.Set(key, old.Member(key))
		} else {
			value = value.Without(key)
		}
	}
	e.noteExtracted(old, value)
	e.Open = slices.Concat(
		slices.DeleteFunc(e.Open, func(d Doubt) bool { return !isKept(d.Path) }),
		slices.DeleteFunc(slices.Clone(fresh.Open), func(d Doubt) bool { return isKept(d.Path) }))
	e.Value, e.Form, e.Basis, e.Incomplete = jsonOf(value), fresh.Form, fresh.Basis, fresh.Incomplete

	merged := *res
	merged.Fields = map[string]extract.Finding{}
	maps.Copy(merged.Fields, res.Fields)
	maps.DeleteFunc(merged.Fields, func(path string, _ extract.Finding) bool { return isKept(path) })
	for path, f := range src.Result.Fields {
		if isKept(path) {
			merged.Fields[path] = f
		}
	}
	if len(kept) > 0 && merged.Setup != src.Result.Setup {
		merged.Setup = extract.Setup{}
	}
	src.Result = &merged
}

// noteExtracted records which top-level fields have changed, so that nobody accepts a value that they have not seen.
func (e *entry) noteExtracted(old, value *jsoncheck.Value) {
	paths := []string{""}
	if old.Is(jsoncheck.Object) && value.Is(jsoncheck.Object) {
		paths = nil
		for _, member := range slices.Concat(old.Items, value.Items) {
			paths = append(paths, jsoncheck.Child("", member.Key))
		}
	}
	slices.Sort(paths)
	for _, path := range slices.Compact(paths) {
		before, after := valueAt(old, path), valueAt(value, path)
		if before == nil || after == nil || !before.Equal(after) {
			made := Decision{Action: Extracted, Value: jsonOf(after), At: now()}
			e.Changes = append(e.Changes, Change{path, made, jsonOf(before)})
		}
	}
}
