package compat_test

import (
	"bytes"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
)

// The released database gets a member in every record, as from a newer release, and
// today's code finishes its work.
func TestRewrittenRecordsKeepWhatANewerReleaseAdded(t *testing.T) {
	const opening, added = `{"format":1,"data":{`, `"newer":{"a":[1]}`
	e := engines[0]
	db := e.open(t, readGzip(t, filepath.Join(stored, "v1", e.file)))
	h := newHost(t, db.store)
	var marked []assay.Record
	for _, kind := range db.kinds(t) {
		for _, rec := range all(h.store.List(h.ctx, assay.Query{Kind: kind})) {
			rest, ok := bytes.CutPrefix(rec.Value, []byte(opening))
			switch {
			case !ok || slices.Contains([]string{"flow.value", "flow.journal", "lease.lock", "catalog.document"}, kind):
				continue // These hold a host's JSON, or are replaced without being read.
			case kind == "catalog.profile": // Its members are the fields.
				rec.Value = bytes.ReplaceAll(rec.Value, []byte(`{"field":`), []byte(`{`+added+`,"field":`))
			default:
				rec.Value = slices.Concat([]byte(opening+added+","), rest)
			}
			h.NoError(h.store.Commit(h.ctx, assay.Write{Record: rec, If: assay.IfAny}))
			marked = append(marked, rec)
		}
	}
	for _, a := range areas {
		t.Run(a.name, func(t *testing.T) { a.carryOn(newHost(t, db.store)) })
	}
	var rewritten []string
	for _, before := range marked {
		if rec, err := h.store.Get(h.ctx, before.Kind, before.Key); err == nil && rec.Version != before.Version {
			rewritten = append(rewritten, rec.Kind)
			want := bytes.Count(before.Value, []byte(added))
			assert.Equal(t, want, bytes.Count(rec.Value, []byte(added)), "%s %s", rec.Kind, rec.Key)
		}
	}
	assert.Subset(t, rewritten,
		[]string{"job.state", "dlq.entry", "flow.run", "flow.step", "catalog.source", "catalog.profile"})
}
