package review

import (
	"context"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/job"
)

// save commits an entry with further writes. That of a finished item also holds
// its audit and its hand-over, so that no crash comes between them.
func (d *Desk) save(ctx context.Context, f *form, e *entry, version string, more []assay.Write) error {
	put, err := entries.Put(d.id(e.Key), e, version)
	if err != nil {
		return err
	}
	writes := append([]assay.Write{put}, more...)
	if e.State == Finished && e.Audit {
		counted, err := d.tally(ctx, e)
		if err != nil {
			return err
		}
		writes = append(writes, counted)
	}
	if e.State != Finished || !f.Hosted && !d.hosted {
		return record.Commit(ctx, d.store, writes...)
	}
	tx := &joint{Store: d.store, writes: writes}
	status, err := d.job.Submit(ctx, e.Key, Handover{e.Key, e.Value}, &job.SubmitOptions{Tx: tx})
	switch {
	case tx.err != nil:
		return tx.err
	case err == nil && status.Duplicate: // Somebody else was faster, which the commit will tell.
		return record.Commit(ctx, d.store, writes...)
	}
	return err
}

// joint is a Store that adds writes to a job's commit.
type joint struct {
	assay.Store
	writes []assay.Write
	err    error
}

func (j *joint) Commit(ctx context.Context, writes ...assay.Write) error {
	if j.err = record.Commit(ctx, j.Store, slices.Concat(j.writes, writes)...); j.err != nil {
		return invalidf("the item was not stored") // A job does not try this kind again.
	}
	return nil
}
