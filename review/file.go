package review

import (
	"context"
	"slices"
	"strconv"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

const partBytes = 4 << 20

// partPrefix is a digest, so that one item's is never the start of another's.
func (d *Desk) partPrefix(key string) string { return sum([]byte(d.id(key))) + "/" }

func (d *Desk) partKey(e *entry, n int) string {
	return d.partPrefix(e.Key) + e.FileSum + "/" + strconv.Itoa(n)
}

// keepFile stores a file but for its last part, whose write goes into the item's commit.
func (d *Desk) keepFile(ctx context.Context, e *entry, file *assay.File) (last []assay.Write, err error) {
	if file == nil || d.opts.Originals != nil {
		return nil, nil
	}
	e.FileName, e.Parts = file.Name, 0
	for part := range slices.Chunk(file.Data, partBytes) {
		if last != nil {
			if err := record.Commit(ctx, d.store, last...); err != nil {
				return nil, err
			}
		}
		put, err := parts.Put(d.partKey(e, e.Parts), &part, assay.IfAny)
		if err != nil {
			return nil, err
		}
		last, e.Parts = []assay.Write{put}, e.Parts+1
	}
	return last, nil
}

// File returns the original of an item, or an error of [assay.KindNotFound]. That of
// an item that passed straight through is not stored.
func (d *Desk) File(ctx context.Context, key string) (assay.File, error) {
	row, err := d.entry(ctx, key)
	e := &row.Value
	switch {
	case err != nil:
		return assay.File{}, err
	case e.Parts == 0 && d.opts.Originals != nil:
		return d.opts.Originals(ctx, key)
	case e.Parts == 0:
		return assay.File{}, assay.Errorf(assay.KindNotFound, "the file of the item %q is not stored", key)
	}
	file := assay.File{Name: e.FileName}
	for n := range e.Parts {
		part, err := parts.Get(ctx, d.store, d.partKey(e, n))
		if err != nil {
			return assay.File{}, err
		}
		file.Data = append(file.Data, part.Value...)
	}
	return file, nil
}
