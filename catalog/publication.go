package catalog

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/shield"
)

// Publication says when the site was last published.
type Publication struct {
	// At is zero if it never was.
	At time.Time `json:"at,omitzero"`
	By string    `json:"by,omitempty"`
	// Outdated says that something which the site shows has changed since.
	Outdated bool `json:"outdated"`
}

// publication is a [Publication] as it is stored.
type publication struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	// Marks stands for the site's marks when the build began.
	Marks string `json:"marks"`
}

// siteKey is the key of the publication, and its subject in the log of changes.
const siteKey = "site"

var publications = record.Table[publication]{Kind: "catalog.publication", Format: 1}

// Publish calls build, which usually calls site.Build, and notes its success for
// [Catalog.Publication] and in the log. A change during the build counts as a later one.
func (c *Catalog) Publish(ctx context.Context, by string, build func(context.Context) error) error {
	if err := checkBy(by); err != nil {
		return err
	}
	seen, err := c.marks(ctx, siteMarks)
	if err != nil {
		return err
	}
	if err := shield.Call(func() error { return build(ctx) }); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	return c.commit(ctx, func(b *batch) error {
		b.add(publications.Put(siteKey, &publication{now(), by, digest(seen)}, assay.IfAny))
		b.log(by, "site.publish", siteKey, "")
		return nil
	})
}

// Publication returns the last [Catalog.Publish], and whether the site is behind.
// Changes to the registry count if they are noted with [Catalog.Log].
func (c *Catalog) Publication(ctx context.Context) (Publication, error) {
	row, err := publications.Find(ctx, c.store, siteKey)
	if err != nil {
		return Publication{}, err
	}
	current, err := c.marks(ctx, siteMarks)
	if last := row.Value; err != nil || row.Version != "" {
		return Publication{last.At, last.By, last.Marks != digest(current)}, err
	}

	// Earlier releases noted a publication only in the log.
	logged, err := c.Changes(ctx, ChangeFilter{Subject: siteKey, Limit: 1})
	if err != nil || len(logged) == 0 {
		return Publication{}, err
	}
	p := Publication{logged[0].At, logged[0].By, len(current) > 0}
	if p.Outdated {
		return p, nil
	}
	later, err := collect(ctx, c.store, changes, assay.Query{From: p.At})
	if err != nil {
		return p, err
	}
	reports, err := c.Reports(ctx, ReportFilter{})
	p.Outdated = slices.ContainsFunc(later, func(change Change) bool {
		kind, _, _ := strings.Cut(change.Action, ".")
		return slices.Contains([]string{"field", "category", "entity"}, kind) ||
			change.Action == "source.delete" || change.Action == "source.confirm"
	}) || slices.ContainsFunc(reports, func(r Report) bool {
		return r.Changed+r.Stale+r.Failed > 0 && (r.Finished.IsZero() || r.Finished.After(p.At))
	})
	return p, err
}

// shown stands for what the site shows of a source, its dates aside.
func (e *entry) shown(cat Category, fields values) string {
	var parts []any
	for _, f := range cat.Active() {
		if s := fields[f.Name]; s.published() {
			parts = append(parts, f.Name, s.Value, s.Stale, e.Stale, e.Pages)
			for _, l := range s.Links {
				parts = append(parts, l.ID)
			}
		}
	}
	return digest(parts...)
}
