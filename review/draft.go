package review

import (
	"encoding/json"
	"slices"
	"strconv"

	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/validate"
)

// draft is an item's value while changes are made to it.
type draft struct {
	*form
	value    *jsoncheck.Value
	open     []Doubt
	made     []Change
	rejected bool
	// touched are the places that must fit the schema afterwards.
	touched []Doubt
}

func jsonOf(v *jsoncheck.Value) json.RawMessage {
	if v == nil {
		return nil
	}
	return v.Append(nil)
}

// apply makes one change, and records it as it is stored.
func (d *draft) apply(c Change) error {
	if c.Action == Reject {
		if c.Path != "" {
			return refuseAt(c.Path,
				`cannot be rejected on its own; mark it "absent", or reject the document with no path`)
		}
		c.Value, c.Before = nil, nil
		d.rejected, d.open, d.made = true, nil, append(d.made, c)
		return nil
	}
	shape, err := d.shapeAt(d.value, c.Path)
	if err != nil {
		return err
	}
	var given *jsoncheck.Value
	if len(c.Value) > 0 {
		v, err := jsoncheck.Decode(c.Value, jsoncheck.MaxDepth)
		if given = &v; err != nil {
			return refuseAt(c.Path,
				`is given a value that is not JSON; write a number like 1190.5, and text like "Köln" or "2031-03-25"`)
		}
	}
	current := valueAt(d.value, c.Path)
	parent, _ := split(c.Path)
	inList := c.Path != "" && valueAt(d.value, parent).Is(jsoncheck.Array)
	switch {
	case c.Action == Edit && given == nil:
		return refuseAt(c.Path, "is edited without a value")
	case c.Action == Edit && unstated(given), c.Action == Accept && (current == nil || current.Is(jsoncheck.Null)):
		c.Action = Absent
	case c.Action == Edit && current != nil && current.Equal(given):
		c.Action = Accept
	}
	if c.Action == Absent && inList {
		c.Action = Remove
	}

	c.Before, c.Value = jsonOf(current), nil
	switch c.Action {
	case Accept:
		c.Value = c.Before
	case Edit:
		if err := settle(c.Path, given, shape); err != nil {
			return err
		}
		c.Value = jsonOf(given)
		d.put(c.Path, given)
	case Absent:
		if err := d.clear(c.Path, shape); err != nil {
			return err
		}
	case Remove:
		if !inList {
			return refuseAt(c.Path, "is no item of a list")
		}
		_, last := split(c.Path)
		list := valueAt(d.value, parent)
		list.Items = slices.Delete(list.Items, index(last), index(last)+1)
	case Add:
		return d.add(c, given, shape)
	default:
		return invalidf("the action %.20q is none of accept, edit, absent, add, remove and reject", c.Action)
	}
	d.open, d.touched, d.made = closed(d.open, c), closed(d.touched, c), append(d.made, c)
	if c.Action != Remove {
		d.touched = append(d.touched, Doubt{Path: c.Path})
	}
	return nil
}

// put stores v at a place that shapeAt has allowed, and makes the objects on the way.
func (d *draft) put(path string, v *jsoncheck.Value) {
	if old := valueAt(d.value, path); old != nil {
		*old = jsoncheck.Value{Key: old.Key, Kind: v.Kind, Text: v.Text, Items: v.Items}
		return
	}
	parent, key := split(path)
	if !valueAt(d.value, parent).Is(jsoncheck.Object) {
		shape, _ := d.shapeAt(d.value, parent)
		object := blankOf(shape)
		if !object.Is(jsoncheck.Object) {
			object = jsoncheck.NewObject()
		}
		d.put(parent, object)
	}
	valueAt(d.value, parent).Set(key, v)
}

// clear says of a place that the document does not state it.
func (d *draft) clear(path string, shape *jsoncheck.Shape) error {
	parent, key := split(path)
	object := valueAt(d.value, parent)
	outer, _ := d.shapeAt(d.value, parent)
	required := path == "" || outer.Sole() != nil && slices.Contains(outer.Sole().Required, key)
	switch empty := emptyOf(shape); {
	case path != "" && !object.Is(jsoncheck.Object): // What would hold it is absent itself.
	case empty != nil:
		d.put(path, empty)
	case required:
		return refuseAt(path, "is required: give it a value, or reject the document")
	default:
		object.Items = object.Without(key).Items
	}
	return nil
}

func (d *draft) add(c Change, item *jsoncheck.Value, shape *jsoncheck.Shape) error {
	if !valueAt(d.value, c.Path).Is(jsoncheck.Array) {
		if !only(shape, jsoncheck.Array) {
			return refuseAt(c.Path, "is no list")
		}
		d.put(c.Path, jsoncheck.List())
	}
	list := valueAt(d.value, c.Path)
	path, shape := c.Path+"/"+strconv.Itoa(len(list.Items)), shape.Sole().Item(len(list.Items))
	if item == nil {
		item = blankOf(shape)
		for _, place := range places(path, item, shape) {
			d.open = append(d.open, Doubt{place, ReasonAdded})
		}
	} else {
		if err := settle(path, item, shape); err != nil {
			return err
		}
		c.Value, d.touched = jsonOf(item), append(d.touched, Doubt{Path: path})
	}
	list.Add("", item)
	c.Before = nil
	d.made = append(d.made, c)
	return nil
}

// flaws returns how the changed places fail the schema or, once nothing is open, how any place does.
func (d *draft) flaws() validate.Problems {
	return slices.DeleteFunc(d.problems(d.value), func(p validate.Problem) bool {
		holds := func(t Doubt) bool { return within(p.Path, t.Path) }
		return len(d.open) > 0 && !slices.ContainsFunc(d.touched, holds)
	})
}
