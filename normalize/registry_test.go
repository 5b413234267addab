package normalize_test

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/normalize"
)

// ok fails the test on an error of a call that returns an entity.
func ok(t *testing.T) func(normalize.Entity, error) normalize.Entity {
	return func(e normalize.Entity, err error) normalize.Entity {
		t.Helper()
		require.NoError(t, err)
		return e
	}
}

func ids(res normalize.Result) (ids []string) {
	for _, c := range res.Candidates {
		ids = append(ids, c.ID)
	}
	return ids
}

func TestWhatOneProcessLearnsAnotherKnows(t *testing.T) {
	t.Run("memory", func(t *testing.T) {
		editor, store := filled(t, nil)
		testLearning(t, editor, open(t, store, nil))
	})
	t.Run("two handles of one SQLite file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "registry.db")
		var handles [2]*normalize.Registry
		for i := range handles {
			store, err := sqlite.Open(t.Context(), path, nil)
			require.NoError(t, err)
			t.Cleanup(func() { assert.NoError(t, store.Close()) })
			handles[i] = open(t, store, nil)
		}
		_, err := handles[0].Import(t.Context(), strings.NewReader(sample), nil)
		require.NoError(t, err)
		testLearning(t, handles[0], handles[1])
	})
}

func testLearning(t *testing.T, editor, worker *normalize.Registry) {
	t.Helper()
	ctx := t.Context()
	const nickname = "Charlottenburger Polytechnikum"
	require.Empty(t, link(t, worker, nickname).ID)

	assert.Contains(t, ok(t)(editor.Confirm(ctx, "tub", nickname)).Variants, nickname)
	assert.Equal(t, "tub", link(t, worker, strings.ToLower(nickname)).ID)

	ok(t)(editor.RemoveVariant(ctx, "tub", nickname))
	assert.Empty(t, link(t, worker, nickname).ID)

	ok(t)(editor.Reject(ctx, "tub", "TU Berlin"))
	assert.NotContains(t, ids(link(t, worker, "TU-Berlin")), "tub")
	assert.Equal(t, "tub", link(t, worker, "TUB").ID)
	ok(t)(editor.Confirm(ctx, "tub", "TU Berlin"))
	assert.Equal(t, "tub", link(t, worker, "TU Berlin").ID)

	for i := range 300 { // more changes than the worker can follow one by one
		ok(t)(editor.Add(ctx, normalize.Entity{ID: fmt.Sprint(i), Name: fmt.Sprint("Labor ", i)}))
	}
	assert.Equal(t, "0", link(t, worker, "Labor 0").ID)
	require.NoError(t, editor.Delete(ctx, "0"))
	assert.Empty(t, link(t, worker, "Labor 0").ID)
}

func TestConfirmingAnAmbiguousAcronym(t *testing.T) {
	r, _ := filled(t, nil)
	ok(t)(r.Confirm(t.Context(), "doe", "HSD"))
	assert.Equal(t, "doe", link(t, r, "HSD").ID)
	res, err := r.Link(t.Context(), normalize.Mention{Text: "HSD", Domain: "hsd.example"})
	require.NoError(t, err)
	assert.Equal(t, "dus", res.ID, "the context still counts")
	ok(t)(r.Confirm(t.Context(), "dus", "HSD"))
	assert.Equal(t, normalize.DecisionReview, link(t, r, "HSD").Decision)
}

func TestRejectingKeepsSignsApart(t *testing.T) {
	r, _ := filled(t, nil)
	ok(t)(r.Reject(t.Context(), "c", "C++"))
	res, err := r.Stage(normalize.Technology)(t.Context(), "C")
	require.NoError(t, err)
	assert.Equal(t, "c", res.ID)
}

func TestAnAutomaticLinkNeverTeaches(t *testing.T) {
	r, _ := filled(t, nil)
	before := ok(t)(r.Get(t.Context(), "tub"))
	require.Equal(t, "tub", link(t, r, "TU Berlin").ID)
	assert.Equal(t, before, ok(t)(r.Get(t.Context(), "tub")))
}

func TestMergeAndRename(t *testing.T) {
	r, _ := filled(t, nil)
	ctx := t.Context()
	link(t, r, "loads the names")
	ok(t)(r.Reject(ctx, "fu", "TUB"))
	ok(t)(r.Merge(ctx, "tub", "fu"))
	merged := ok(t)(r.Merge(ctx, "fu", "hu"))
	assert.Equal(t, merged, ok(t)(r.Get(ctx, "tub")))
	assert.Equal(t, merged, ok(t)(r.Merge(ctx, "hu", "tub")), "no cycle")
	assert.Equal(t, "hu", link(t, r, "TUB").ID)
	assert.NotContains(t, ids(link(t, r, "TU Berlin")), "tub")

	ok(t)(r.Rename(ctx, "tub", "Vereinigte Universität Spree"))
	assert.Equal(t, "Vereinigte Universität Spree", link(t, r, "Humboldt-Universität zu Berlin").Name)

	_, err := r.Import(ctx, strings.NewReader(sample), nil)
	require.NoError(t, err)
	assert.Equal(t, "hu", ok(t)(r.Get(ctx, "tub")).ID, "an import does not undo a merge")

	for kind, call := range map[assay.Kind]func() (normalize.Entity, error){
		assay.KindInvalidInput: func() (normalize.Entity, error) { return r.Merge(ctx, "anna", "hu") },
		assay.KindConflict: func() (normalize.Entity, error) {
			return r.Add(ctx, normalize.Entity{ID: "tub", Name: "New"})
		},
		assay.KindNotFound: func() (normalize.Entity, error) { return r.RemoveVariant(ctx, "hu", "never there") },
	} {
		_, err := call()
		assert.Equal(t, kind, assay.KindOf(err))
	}
}

func TestTwoEditorsCannotOverwriteEachOther(t *testing.T) {
	r, _ := filled(t, nil)
	e := ok(t)(r.Get(t.Context(), "tub"))
	e.Metadata = map[string]string{"note": "first"}
	assert.Equal(t, e.Metadata, ok(t)(r.Update(t.Context(), e)).Metadata)
	_, err := r.Update(t.Context(), e)
	assert.Equal(t, assay.KindConflict, assay.KindOf(err))
}

func TestConcurrentConfirmationsAreAllKept(t *testing.T) {
	reader, store := filled(t, nil)
	var wg sync.WaitGroup
	for i := range 8 {
		r := open(t, store, nil)
		wg.Go(func() {
			for j := range 5 {
				text := fmt.Sprintf("Spitzname %d-%d", i, j)
				_, err := r.Confirm(t.Context(), "tub", text)
				assert.NoError(t, err)
				res, err := reader.Link(t.Context(), normalize.Mention{Text: text})
				assert.NoError(t, err)
				assert.Equal(t, 1.0, res.Confidence)
			}
		})
	}
	wg.Wait()
	assert.Len(t, ok(t)(reader.Get(t.Context(), "tub")).Confirmed, 40)
}

func TestListAndCount(t *testing.T) {
	r, _ := filled(t, nil)
	ok(t)(r.Merge(t.Context(), "anna", "andreas"))
	list := func(f normalize.Filter) (ids []string) {
		for e, err := range r.List(t.Context(), f) {
			ids = append(ids, ok(t)(e, err).ID)
		}
		return ids
	}
	assert.Equal(t, []string{"andreas", "hp"}, list(normalize.Filter{Type: normalize.Person, Limit: 2}))
	assert.Equal(t, []string{"maria"}, list(normalize.Filter{Type: normalize.Person, After: "hp"}))
	assert.Equal(t, []string{"ms", "ukm"}, list(normalize.Filter{Search: "muenster univ"}))
	counts, err := r.Count(t.Context())
	require.NoError(t, err)
	assert.Equal(t, map[normalize.Type]int{"organization": 23, "place": 7, "person": 3, "technology": 8}, counts)
}

func TestRemovalChecksItsVersionInTheCommit(t *testing.T) {
	for _, merge := range []bool{false, true} {
		store := &testenv.FaultyStore{Store: memory.NewStore()}
		r, colleague := open(t, store, nil), open(t, store.Store, nil)
		a := ok(t)(r.Add(t.Context(), normalize.Entity{Name: "Alpha"}))
		b := ok(t)(r.Add(t.Context(), normalize.Entity{Name: "Beta"}))
		store.Before = func(ctx context.Context) { ok(t)(colleague.Rename(ctx, a.ID, "Gamma")) }
		var err error
		if merge {
			_, err = r.MergeIf(t.Context(), a.ID, b.ID, a.Version)
		} else {
			err = r.DeleteIf(t.Context(), a.ID, a.Version)
		}
		assert.Equal(t, assay.KindConflict, assay.KindOf(err))
		assert.Equal(t, "Gamma", ok(t)(r.Get(t.Context(), a.ID)).Name)
	}
}
