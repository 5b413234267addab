package normalize

import (
	"context"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/shield"
	"github.com/assay/assay/normalize/internal/match"
)

// stored is an entity, or what is left of one that was merged into another.
type stored struct {
	record.Source
	Entity
	MergedInto string `json:"merged_into,omitempty"`
}

// head is part of every commit that changes an entity. It puts the changes in
// one order, and lets other processes follow them with a single read.
type head struct {
	// Changes counts the entities ever written.
	Changes int64 `json:"changes"`
	// Recent lists the last of them.
	Recent []change `json:"recent"`
}

type change struct {
	ID      string `json:"id"`
	Version string `json:"version"` // random, so a rolled back change is never taken for another
}

// position is a state of the head.
type position struct {
	version string
	changes int64
	last    change
}

const (
	headKey   = "head"
	maxRecent = 128
	maxTries  = 200
	maxHops   = 1000 // merges in a row
)

var (
	heads    = record.Table[head]{Kind: "normalize.head", Format: 1}
	entities = record.Table[stored]{Kind: "normalize.entity", Format: 1, Index: func(s *stored) record.Index {
		if s.MergedInto != "" {
			return record.Index{}
		}
		return record.Index{Labels: map[string]string{"type": string(s.Type)}}
	}}
)

// edit is one commit in the making.
type edit struct {
	writes []assay.Write
}

// put adds the write of s, and returns its entity with the new version.
func (e *edit) put(s stored) (Entity, error) {
	w, err := entities.Put(s.ID, &s, assay.IfAny) // The head guards it.
	e.writes = append(e.writes, w)
	s.Version = w.Record.Version
	return s.Entity, err
}

// commit runs plan and commits its writes, starting over if the registry has
// changed since plan began to read.
func (r *Registry) commit(ctx context.Context, plan func(*edit) error) error {
	return record.Retry(ctx, maxTries, func() error {
		row, err := heads.Find(ctx, r.store, headKey)
		if err != nil {
			return err
		}
		var e edit
		if err := plan(&e); err != nil || len(e.writes) == 0 {
			return err
		}
		h := row.Value
		for _, w := range e.writes {
			h.Changes++
			h.Recent = append(h.Recent, change{w.Record.Key, assay.NewVersion()[:8]})
		}
		h.Recent = h.Recent[max(len(h.Recent)-maxRecent, 0):]
		w, err := heads.Over(row).Put(headKey, &h, row.Version)
		if err == nil {
			err = record.Commit(ctx, r.store, append(e.writes, w)...)
		}
		return record.Raced(err)
	})
}

// refresh brings the indexes up to every change committed before the call.
func (r *Registry) refresh(ctx context.Context) error {
	rec, err := r.store.Get(ctx, heads.Kind, headKey)
	if err != nil && assay.KindOf(err) != assay.KindNotFound {
		return err
	}
	r.mu.RLock()
	current := r.indexes != nil && r.seen.version == rec.Version
	r.mu.RUnlock()
	if current {
		return nil
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	row, err := heads.Find(ctx, r.store, headKey)
	if err != nil || r.indexes != nil && r.seen.version == row.Version {
		return err
	}
	h := row.Value
	at := int64(len(h.Recent)) - 1 - (h.Changes - r.seen.changes)
	if r.indexes != nil && at >= 0 && at < int64(len(h.Recent)) && h.Recent[at] == r.seen.last {
		err = r.follow(ctx, h.Recent[at+1:])
	} else {
		err = r.load(ctx)
	}
	if err != nil {
		return err
	}
	r.seen = position{version: row.Version, changes: h.Changes}
	if len(h.Recent) > 0 {
		r.seen.last = h.Recent[len(h.Recent)-1]
	}
	return nil
}

func (r *Registry) follow(ctx context.Context, changes []change) error {
	for _, c := range changes {
		row, err := entities.Find(ctx, r.store, c.ID)
		if err != nil {
			return err
		}
		for _, index := range r.indexes {
			index.Remove(c.ID)
		}
		if row.Version != "" {
			if err := r.admit(r.indexes, &row.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *Registry) load(ctx context.Context) error {
	indexes := map[Type]*match.Index{}
	for t, rules := range r.rules {
		indexes[t] = match.NewIndex(rules)
	}
	for row, err := range entities.List(ctx, r.store, assay.Query{ByKey: true}) {
		if err == nil {
			err = r.admit(indexes, &row.Value)
		}
		if err != nil {
			return err
		}
	}
	r.indexes = indexes
	return nil
}

// admit indexes an entity, unless it is merged or of a type that only another process knows.
func (r *Registry) admit(indexes map[Type]*match.Index, s *stored) error {
	index := indexes[s.Type]
	if index == nil || s.MergedInto != "" {
		return nil
	}
	return guard(func() {
		index.Put(match.Entry{
			ID: s.ID, Name: s.Name, Variants: s.Variants, Confirmed: s.Confirmed, Rejected: s.Rejected,
			City: s.City, Country: s.Country, Domains: s.Domains, Parents: s.Parents,
		})
	})
}

// guard turns a panic in the host's rules into an error.
func guard(f func()) error {
	return shield.Call(func() error { f(); return nil })
}
