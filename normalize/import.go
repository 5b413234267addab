package normalize

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/normalize/internal/match"
)

// ImportOptions configure [Registry.Import]. The zero value works.
type ImportOptions struct {
	// Type is that of the rows that name none.
	Type Type
	// MaxBytes bounds the file, and what a zip archive unpacks to. Zero means 1 GiB.
	MaxBytes int
}

// ImportReport says what became of the rows of a file.
type ImportReport struct {
	Added     int `json:"added"`
	Updated   int `json:"updated"`
	Unchanged int `json:"unchanged"`
	// Withdrawn counts the records that ROR has taken back. They are left out. One that
	// the registry has is merged into its successor, or deleted if it has not exactly one.
	Withdrawn int `json:"withdrawn,omitempty"`
	// Problems lists the rows that were left out because they are wrong.
	Problems []ImportProblem `json:"problems,omitempty"`
}

// ImportProblem is a row that could not be imported.
type ImportProblem struct {
	// Line counts from 1. In a JSON array it is the number of the element.
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// importBatch keeps a commit well within [assay.MaxWrites].
const importBatch = 500

// Import reads entities from CSV, JSON Lines, a JSON array, or a ROR data dump
// (schema 1 or 2, as JSON or as the zip archive). It tells the form by the content.
//
// Columns and keys are named like the JSON fields of [Entity]; only the name is
// required, and unknown ones become metadata. In CSV, "|", ";" or a line break
// parts several variants. A row without an id gets one from its type, name and city.
//
// A wrong row is named in the report and the others go on; a file without any
// good row is an error. A known id takes the row's name and values, and keeps
// its variants and all that it has learned. A merged id stays merged. Rows are
// committed in batches, so after an error import the file again.
func (r *Registry) Import(ctx context.Context, file io.Reader, opts *ImportOptions) (ImportReport, error) {
	im := importer{registry: r, names: map[string]string{}, pending: map[string]int{}, withdrawn: map[string][]string{}}
	if opts != nil {
		im.opts = *opts
	}
	if _, err := r.typeOf(im.opts.Type); err != nil {
		return im.report, err
	}
	if im.opts.MaxBytes < 0 {
		return im.report, assay.Errorf(assay.KindInvalidInput, "the size limit of an import cannot be negative")
	}
	err := readRows(file, int64(cmp.Or(im.opts.MaxBytes, 1<<30)), func(line int, e Entity, err error) error {
		if err == nil {
			err = im.add(e)
		}
		switch gone, withdrawn := errors.AsType[withdrawnError](err); {
		case withdrawn:
			im.report.Withdrawn++
			im.withdrawn[gone.id] = gone.successors
		case err != nil:
			message := strings.TrimPrefix(assay.Wrap(err).Err.Error(), fmt.Sprintf("line %d: ", line))
			im.report.Problems = append(im.report.Problems, ImportProblem{line, message})
		case len(im.batch) == importBatch:
			return im.flush(ctx)
		}
		return ctx.Err()
	})
	if err == nil {
		err = im.flush(ctx)
	}
	if err == nil {
		err = im.retire(ctx) // Last, since a successor may stand later in the file.
	}
	switch problems := im.report.Problems; {
	case err != nil:
		return im.report, assay.Wrap(err)
	case len(im.names) == 0 && len(problems) > 0:
		return im.report, assay.Errorf(assay.KindInvalidInput, "no row can be imported; line %d: %s", problems[0].Line,
			problems[0].Message)
	case len(im.names)+im.report.Withdrawn == 0:
		return im.report, assay.Errorf(assay.KindInvalidInput, "the file holds no entities")
	}
	return im.report, nil
}

type importer struct {
	registry  *Registry
	opts      ImportOptions
	report    ImportReport
	names     map[string]string // of the rows so far, by id
	batch     []Entity
	pending   map[string]int      // index into batch, by id
	withdrawn map[string][]string // the successors of each withdrawn id
}

// add queues a row. Rows with the same id and name are one entity.
func (im *importer) add(e Entity) error {
	e.Type = cmp.Or(e.Type, im.opts.Type, Organization)
	if _, own := im.registry.rules[e.Type]; !own {
		e.Type = cmp.Or(typeNames[match.Key(string(e.Type))], e.Type)
	}
	if tidy(e.ID) == "" {
		sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", e.Type, match.Spelling(e.Name), match.Spelling(e.City)))
		e.ID = hex.EncodeToString(sum[:8])
	}
	e, err := im.registry.clean(e)
	if err != nil {
		return err
	}
	if name, ok := im.names[e.ID]; ok && match.Spelling(name) != match.Spelling(e.Name) {
		return fmt.Errorf("the id %q is taken by an earlier row with another name", e.ID)
	}
	im.names[e.ID] = e.Name
	if at, ok := im.pending[e.ID]; ok {
		im.batch[at], err = im.registry.clean(unite(im.batch[at], e))
		return err
	}
	im.pending[e.ID], im.batch = len(im.batch), append(im.batch, e)
	return nil
}

func (im *importer) flush(ctx context.Context) error {
	r := im.registry
	var report ImportReport
	err := r.commit(ctx, func(tx *edit) error {
		report = im.report
		for _, e := range im.batch {
			row, err := entities.Find(ctx, r.store, e.ID)
			if err != nil {
				return err
			}
			old, count := row.Value, &report.Added
			if row.Version != "" {
				count = &report.Updated
				e = unite(e, old.Entity)
				e.Variants = slices.DeleteFunc(slices.Concat(old.Variants, e.Variants), func(text string) bool {
					return hasSpelling(e.Rejected, text)
				})
				if e, err = r.clean(e); err != nil {
					return err
				}
				if old.MergedInto != "" || same(old.Entity, e) {
					report.Unchanged++
					continue
				}
			}
			if _, err := tx.put(stored{Source: old.Source, Entity: e}); err != nil {
				return err
			}
			*count++
		}
		return nil
	})
	if err == nil {
		im.report, im.batch = report, im.batch[:0]
		clear(im.pending)
	}
	return err
}

// retire takes out the withdrawn entities that an earlier import has added.
func (im *importer) retire(ctx context.Context) error {
	r := im.registry
	for _, id := range slices.Sorted(maps.Keys(im.withdrawn)) {
		e, err := r.Get(ctx, id)
		if assay.KindOf(err) == assay.KindNotFound || err == nil && e.ID != id {
			continue
		}
		heir := id
		for hops := 0; len(im.withdrawn[heir]) == 1 && hops < maxHops; hops++ {
			heir = im.withdrawn[heir][0]
		}
		_, heirless := im.withdrawn[heir]
		if err == nil && !heirless {
			_, err = r.Merge(ctx, id, heir)
		}
		if err == nil && heirless || assay.KindOf(err) == assay.KindNotFound {
			err = r.Delete(ctx, id)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
