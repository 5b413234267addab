package normalize

import (
	"cmp"
	"context"
	"iter"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/normalize/internal/match"
)

// Add stores a new entity and returns it, with a random id if it had none. An
// id that is taken is an error of [assay.KindConflict].
func (r *Registry) Add(ctx context.Context, e Entity) (Entity, error) {
	e.ID = cmp.Or(e.ID, strings.ToLower(assay.NewVersion()[:16]))
	e, err := r.clean(e)
	if err != nil {
		return Entity{}, err
	}
	return r.commitEntity(ctx, func(tx *edit) (Entity, error) {
		row, err := entities.Find(ctx, r.store, e.ID)
		if err != nil {
			return e, err
		}
		if row.Version != "" {
			return e, assay.Errorf(assay.KindConflict, "the entity id %q is taken", e.ID)
		}
		return tx.put(stored{Entity: e})
	})
}

// commitEntity is commit for a plan that gives an entity.
func (r *Registry) commitEntity(ctx context.Context, plan func(*edit) (Entity, error)) (e Entity, _ error) {
	if err := r.commit(ctx, func(tx *edit) (err error) { e, err = plan(tx); return err }); err != nil {
		return Entity{}, err
	}
	return e, nil
}

// Get returns an entity, or an error of [assay.KindNotFound]. The id of a merged
// entity gives the one that it was merged into.
func (r *Registry) Get(ctx context.Context, id string) (Entity, error) {
	s, err := r.get(ctx, id)
	return s.Entity, err
}

func (r *Registry) get(ctx context.Context, id string) (stored, error) {
	for range maxHops {
		if id == "" || len(id) > maxIDBytes || id != tidy(id) {
			break
		}
		row, err := entities.Find(ctx, r.store, id)
		if err != nil {
			return stored{}, err
		}
		if row.Version != "" && row.Value.MergedInto == "" {
			row.Value.Version = row.Version
			return row.Value, nil
		}
		id = row.Value.MergedInto
	}
	return stored{}, assay.Errorf(assay.KindNotFound, "no such entity")
}

// change edits the entity that id resolves to, and writes it if it differs.
func (r *Registry) change(ctx context.Context, id string, apply func(*Entity) error) (Entity, error) {
	return r.commitEntity(ctx, func(tx *edit) (Entity, error) {
		old, err := r.get(ctx, id)
		e := old.Entity
		if err == nil {
			err = apply(&e)
		}
		if err == nil {
			e, err = r.clean(e)
		}
		if err != nil || same(old.Entity, e) {
			return old.Entity, err
		}
		return tx.put(stored{Source: old.Source, Entity: e})
	})
}

func same(a, b Entity) bool {
	a.Version, b.Version = "", ""
	return reflect.DeepEqual(a, b)
}

// Update replaces an entity. If e.Version is not the stored one, someone else
// has changed it, and the error has [assay.KindConflict].
func (r *Registry) Update(ctx context.Context, e Entity) (Entity, error) {
	return r.change(ctx, e.ID, func(old *Entity) error {
		if old.ID != e.ID || old.Version != e.Version {
			return assay.Errorf(assay.KindConflict, "the entity has changed since it was read")
		}
		*old = e
		return nil
	})
}

// Rename gives an entity a new canonical name. The old one becomes a variant.
func (r *Registry) Rename(ctx context.Context, id, name string) (Entity, error) {
	return r.change(ctx, id, func(e *Entity) error {
		e.Name, e.Variants, e.Rejected = name, append(slices.Clip(e.Variants), e.Name), without(e.Rejected, name)
		return nil
	})
}

// RemoveVariant takes a variant from an entity, in every way of writing it. The
// rules may still match that spelling; [Registry.Reject] forbids it. An unknown
// variant is an error of [assay.KindNotFound].
func (r *Registry) RemoveVariant(ctx context.Context, id, variant string) (Entity, error) {
	return r.change(ctx, id, func(e *Entity) error {
		if !hasSpelling(e.Variants, variant) {
			return assay.Errorf(assay.KindNotFound, "the entity has no such variant")
		}
		e.Variants, e.Confirmed = without(e.Variants, variant), without(e.Confirmed, variant)
		return nil
	})
}

// Confirm records that a person has found text to mean an entity. The text
// becomes a variant and links at once from then on, in every process. A text
// that is confirmed for several entities needs context; to correct a
// confirmation, also [Registry.Reject] the wrong entity.
func (r *Registry) Confirm(ctx context.Context, id, text string) (Entity, error) {
	return r.change(ctx, id, func(e *Entity) error {
		if !hasSpelling(append([]string{e.Name}, e.Variants...), text) {
			e.Variants = append(slices.Clip(e.Variants), text)
		}
		if !hasSpelling(e.Confirmed, text) {
			e.Confirmed = append(slices.Clip(e.Confirmed), text)
		}
		e.Rejected = without(e.Rejected, text)
		return r.checkSpelling(text)
	})
}

// Reject records that text does not mean an entity, which is then no candidate
// for it until [Registry.Confirm] says otherwise. The text stops being a variant.
func (r *Registry) Reject(ctx context.Context, id, text string) (Entity, error) {
	return r.change(ctx, id, func(e *Entity) error {
		if !hasSpelling(e.Rejected, text) {
			e.Rejected = append(slices.Clip(e.Rejected), text)
		}
		e.Variants, e.Confirmed = without(e.Variants, text), without(e.Confirmed, text)
		return r.checkSpelling(text)
	})
}

// checkSpelling measures text before it is tidied, as linking does.
func (r *Registry) checkSpelling(text string) error {
	if r.tooLong(text) {
		return assay.Errorf(assay.KindInvalidInput, "a spelling is over the limit of %d characters", r.opts.MaxChars)
	}
	if match.Spelling(text) == "" {
		return assay.Errorf(assay.KindInvalidInput, "a spelling needs a letter or digit")
	}
	return nil
}

// Merge makes the entity from part of the entity into, and returns the result.
// It gains the names, domains, parents and what was learned, and whatever
// metadata it lacked. The id from keeps resolving through [Registry.Get].
// Merging an entity into itself changes nothing.
func (r *Registry) Merge(ctx context.Context, from, into string) (Entity, error) {
	return r.MergeIf(ctx, from, into, assay.IfAny)
}

// getAt is get for an entity that must still have a version, or [assay.IfAny].
func (r *Registry) getAt(ctx context.Context, id, version string) (stored, error) {
	s, err := r.get(ctx, id)
	if err == nil && version != assay.IfAny && (s.ID != id || s.Version != version) {
		err = assay.Errorf(assay.KindConflict, "the entity has changed since it was read")
	}
	return s, err
}

// MergeIf is [Registry.Merge] if the entity from has the given version when the
// change is committed. If not, the error has [assay.KindConflict].
func (r *Registry) MergeIf(ctx context.Context, from, into, version string) (Entity, error) {
	return r.commitEntity(ctx, func(tx *edit) (Entity, error) {
		gone, err := r.getAt(ctx, from, version)
		if err != nil {
			return Entity{}, err
		}
		kept, err := r.get(ctx, into)
		if err != nil || gone.ID == kept.ID {
			return kept.Entity, err
		}
		if gone.Type != kept.Type {
			return Entity{}, assay.Errorf(assay.KindInvalidInput, "entities of the types %s and %s cannot be merged",
				gone.Type, kept.Type)
		}
		e := unite(kept.Entity, gone.Entity)
		e.Parents = slices.DeleteFunc(e.Parents, func(id string) bool { return id == gone.ID })
		// That a name of one did not mean the other no longer holds.
		names := append([]string{e.Name}, e.Variants...)
		e.Rejected = slices.DeleteFunc(e.Rejected, func(text string) bool { return hasSpelling(names, text) })
		if e, err = r.clean(e); err != nil {
			return e, err
		}
		gone.Version, gone.MergedInto = "", e.ID
		if _, err = tx.put(gone); err != nil {
			return e, err
		}
		return tx.put(stored{Source: kept.Source, Entity: e})
	})
}

// unite returns e with all that other adds to it.
func unite(e, other Entity) Entity {
	e.Variants = slices.Concat(e.Variants, []string{other.Name}, other.Variants)
	e.Domains, e.Parents = slices.Concat(e.Domains, other.Domains), slices.Concat(e.Parents, other.Parents)
	e.Confirmed, e.Rejected = slices.Concat(e.Confirmed, other.Confirmed), slices.Concat(e.Rejected, other.Rejected)
	e.City, e.Country = cmp.Or(e.City, other.City), cmp.Or(e.Country, other.Country)
	metadata := map[string]string{}
	maps.Copy(metadata, other.Metadata)
	maps.Copy(metadata, e.Metadata)
	e.Metadata = metadata
	return e
}

// Delete removes an entity. Its id, and those merged into it, stop resolving;
// for a duplicate use [Registry.Merge].
func (r *Registry) Delete(ctx context.Context, id string) error {
	return r.DeleteIf(ctx, id, assay.IfAny)
}

// DeleteIf is [Registry.Delete] if the entity has the given version when the change
// is committed. If not, the error has [assay.KindConflict].
func (r *Registry) DeleteIf(ctx context.Context, id, version string) error {
	return r.commit(ctx, func(tx *edit) error {
		e, err := r.getAt(ctx, id, version)
		if err == nil && e.ID != id {
			err = assay.Errorf(assay.KindConflict, "the entity was merged into %q", e.ID)
		}
		tx.writes = append(tx.writes, entities.Delete(id, assay.IfAny))
		return err
	})
}

// Filter selects entities. The zero value selects all.
type Filter struct {
	// Type, if set, is the only type listed.
	Type Type
	// Search, if set, lists the entities whose id, names and city together hold
	// each of its words, in whole or part. Case and accents do not count.
	Search string
	// After resumes a listing behind this id.
	After string
	// Limit caps the entities listed. Zero means all.
	Limit int
}

// List yields entities in the order of their ids, and stops after an error.
func (r *Registry) List(ctx context.Context, f Filter) iter.Seq2[Entity, error] {
	return func(yield func(Entity, error) bool) {
		words, count := strings.Fields(f.Search), 0
		for i, w := range words {
			words[i] = match.Spelling(w)
		}
		for row, err := range entities.List(ctx, r.store, assay.Query{ByKey: true, AfterKey: f.After}) {
			e := row.Value.Entity
			if err != nil {
				yield(Entity{}, err)
				return
			}
			if row.Value.MergedInto != "" || f.Type != "" && e.Type != f.Type || !holds(&e, words) {
				continue
			}
			e.Version = row.Version
			if count++; !yield(e, nil) || count == f.Limit {
				return
			}
		}
	}
}

func holds(e *Entity, words []string) bool {
	if len(words) == 0 {
		return true
	}
	texts := append([]string{e.ID, e.Name, e.City}, e.Variants...)
	for i, text := range texts {
		texts[i] = match.Spelling(text)
	}
	all := strings.Join(texts, " ")
	return !slices.ContainsFunc(words, func(w string) bool { return !strings.Contains(all, w) })
}

// Count returns the number of entities of each type that has any.
func (r *Registry) Count(ctx context.Context) (map[Type]int, error) {
	byLabel, err := r.store.Count(ctx, assay.Query{Kind: entities.Kind}, "type")
	if err != nil {
		return nil, err
	}
	counts := map[Type]int{}
	for t, n := range byLabel {
		if t != "" {
			counts[Type(t)] = n
		}
	}
	return counts, nil
}
