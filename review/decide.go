package review

import (
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/reply/jsoncheck"
	"github.com/assay/assay/internal/store/record"
)

const (
	maxTries   = 100
	maxChanges = 100_000
	maxNote    = 4000
)

// Decide makes a person's changes to a waiting item, all of them or none, and
// returns the item. Any field may be decided, open or not. When none is left open,
// the item is finished, and handed to the next stage in the same commit.
//
// seen is the [Item.Revision] that the person saw. If one of the fields has changed
// since, or the item has ended, the error has [assay.KindConflict]. Changes to other
// fields do not conflict. After an error whose outcome is unknown, repeat the call:
// changes that are there already are not made twice.
//
// A change that breaks the schema or one of the host's checks is refused, with an error
// that wraps validate.Problems. Make changes that pass a check only together in one call.
func (d *Desk) Decide(ctx context.Context, by, key string, seen int, changes ...Change) (Item, error) {
	switch {
	case strings.TrimSpace(by) == "":
		return Item{}, invalidf("a decision must say who makes it")
	case len(changes) == 0:
		return Item{}, invalidf("there is no decision")
	case slices.ContainsFunc(changes, func(c Change) bool { return len(c.Note) > maxNote }):
		return Item{}, invalidf("a note can have at most %d bytes", maxNote)
	}
	var item Item
	err := record.Retry(ctx, maxTries, func() error {
		row, err := d.entry(ctx, key)
		if err != nil {
			return err
		}
		e := &row.Value
		if seen < 0 || seen > e.Revision() || e.Revision()+len(changes) > maxChanges {
			return invalidf("the item has revision %d of at most %d, and not %d", e.Revision(), maxChanges, seen)
		}
		f, err := d.form(ctx, e.Form)
		if item = e.Item; err != nil || e.repeats(f, by, changes, seen) {
			return err
		}
		if err := e.admits(changes, seen); err != nil {
			return err
		}
		if err := d.change(ctx, f, e, by, changes); err != nil {
			return err
		}
		item = e.Item
		return record.Raced(d.save(ctx, f, e, row.Version, nil))
	})
	if err != nil {
		return Item{}, err
	}
	return item, nil
}

// repeats reports whether the changes are among those made since, one after the other and by the same person.
func (e *entry) repeats(f *form, by string, changes []Change, seen int) bool {
	since := e.Changes[seen:]
	same := func(c, made Change) bool {
		return made.By == by && c.Path == made.Path && f.becomes(c, made, e.Value)
	}
	for i := 0; i+len(changes) <= len(since); i++ {
		if slices.EqualFunc(changes, since[i:i+len(changes)], same) {
			return true
		}
	}
	return false
}

// becomes reports whether a change is stored as made, in an item that has a value.
func (f *form) becomes(c, made Change, value json.RawMessage) bool {
	given, err := jsoncheck.Decode(c.Value, jsoncheck.MaxDepth)
	cleared := made.Action == Absent || made.Action == Remove
	switch {
	case c.Action == Absent, c.Action == Edit && err == nil && unstated(&given):
		return cleared
	case c.Action == Accept:
		return made.Action == Accept || made.Action == Absent
	case c.Action != Edit && (c.Action != Add || len(c.Value) == 0):
		return made.Action == c.Action
	case err != nil || made.Value == nil || made.Action == Extracted || (made.Action == Add) != (c.Action == Add):
		return false
	}
	shape, _ := f.shapeAt(jsoncheck.Parse(string(value)), c.Path) // Without one, the spelling counts.
	if c.Action == Add {
		shape = shape.Sole().Item(0)
	}
	return settle(c.Path, &given, shape) == nil && given.Equal(jsoncheck.Parse(string(made.Value)))
}

// admits returns a conflict if the changes would overwrite what their author has not seen.
func (e *entry) admits(changes []Change, seen int) error {
	if e.State != Waiting {
		return assay.Errorf(assay.KindConflict, "the item is %s already, and can no longer be changed", e.State)
	}
	for _, made := range e.Changes[seen:] {
		for _, c := range changes {
			if path, _ := moved(c.Path, []Change{made}); path == c.Path && !overlap(c.Path, made.Path) {
				continue
			}
			if made.Action == Extracted {
				return assay.Errorf(assay.KindConflict, "%s was extracted again meanwhile", made.Path)
			}
			return assay.Errorf(assay.KindConflict, "%s has decided %s meanwhile", made.By, made.Path)
		}
	}
	return nil
}

// change makes the changes to e, or refuses them.
func (d *Desk) change(ctx context.Context, f *form, e *entry, by string, changes []Change) error {
	if f.Hosted && d.check == nil {
		return invalidf(
			"the queue %q belongs to a program that checks its values: decide in that program's pages", d.name)
	}
	next := draft{form: f, value: jsoncheck.Parse(string(e.Value)), open: slices.Clone(e.Open)}
	at := now()
	for _, c := range changes {
		c.By, c.At = by, at
		if err := next.apply(c); err != nil {
			return err
		}
	}
	if !next.rejected {
		if flaws := next.flaws(); len(flaws) > 0 {
			return refuse(flaws...)
		}
		if err := d.checkDraft(ctx, e, &next); err != nil {
			return err
		}
	}
	e.Value, e.Open, e.Changes = jsonOf(next.value), next.open, append(e.Changes, next.made...)
	if next.rejected {
		e.State, e.Ended = Rejected, at
	} else if len(e.Open) == 0 {
		e.State, e.Ended = Finished, at
	}
	return nil
}

// checkDraft runs the host's checks. While fields are open, a complaint that was
// there before is not held against a change, and a blank item is not checked yet.
func (d *Desk) checkDraft(ctx context.Context, e *entry, next *draft) error {
	filled := func(c Change) bool { return c.Action != Add || c.Value != nil }
	if d.check == nil || !slices.ContainsFunc(next.made, filled) {
		return nil
	}
	complaints, err := d.complaints(ctx, jsonOf(next.value))
	if err == nil && len(complaints) > 0 && len(next.open) > 0 {
		var before []string
		before, err = d.complaints(ctx, e.Value)
		complaints = slices.DeleteFunc(complaints, func(c string) bool { return slices.Contains(before, c) })
	}
	if err != nil || len(complaints) == 0 {
		return err
	}
	return refuseAt("", strings.Join(complaints, "; "))
}

// complaints returns what the host's checks object to, or an error if they could not tell.
func (d *Desk) complaints(ctx context.Context, value []byte) ([]string, error) {
	err := d.check(ctx, value)
	if err == nil || assay.Temporary(err) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	lines := strings.Split(err.Error(), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, string(assay.KindUnknown)+": ")
	}
	return lines, nil
}
