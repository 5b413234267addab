package catalog_test

import (
	"context"
	"iter"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

// redefine saves the category with another definition of a field, or without it for a nil change.
func (f *fixture) redefine(name string, change func(*extract.Field)) {
	cat := must(f.Category(f.t.Context(), "projects"))
	i := slices.IndexFunc(cat.Fields, func(field extract.Field) bool { return field.Name == name })
	if i < 0 {
		i, cat.Fields = len(cat.Fields), append(cat.Fields, extract.Field{Name: name})
	}
	if change == nil {
		cat.Fields = slices.Delete(cat.Fields, i, i+1)
	} else {
		change(&cat.Fields[i])
	}
	must(f.SaveCategory(f.t.Context(), "ada", cat))
}

func asType(name string) func(*extract.Field) { return func(f *extract.Field) { f.Type = name } }

func TestValuesDoNotOutliveTheirType(t *testing.T) {
	for name, change := range map[string]func(*extract.Field){
		"integer": asType("integer"), "date": asType("date"), "email": asType("email"), "url": asType("url"),
		"decimal": asType("decimal"), "boolean": asType("boolean"), "list": asType("list"), "iban": asType("iban"),
		"phone":   asType("phone"),
		"values":  func(f *extract.Field) { f.Values = []string{"Bo"} },
		"pattern": func(f *extract.Field) { f.Pattern = `^\d+$` },
	} {
		withFixture(t, nil, func(t *testing.T, f *fixture) {
			f.run()
			f.edit("lead", "Ada Beispiel")
			f.redefine("lead", change)
			assert.Equal(t, catalog.StatePending, f.field("lead").State, name)
			assert.Nil(t, f.field("lead").Decision, name)
			assert.NotContains(t, f.published().Markdown, "Ada", name)

			f.redefine("lead", func(f *extract.Field) { *f = extract.Field{Name: "lead", Group: "more"} })
			assert.Contains(t, f.published().Markdown, "Ada Beispiel", "%s: the decision is back with its type", name)
		})
	}
}

func TestDecisionStaysIfItFitsTheNewType(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.run()
		f.edit("lead", "ada@uni.example")
		f.redefine("lead", asType("email"))
		f.run()
		assert.JSONEq(t, `"ada@uni.example"`, string(f.field("lead").Value))
	})
}

func TestNewFieldUnderAnOldKeyStartsEmpty(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		f.run()
		f.edit("lead", "ada@uni.example")
		f.redefine("lead", nil)
		f.redefine("lead", asType("email"))
		assert.NotContains(t, f.published().Markdown, "ada@", "even a value that would fit")
		f.run()
		assert.Nil(t, f.field("lead").Decision)

		f.redefine("lead", nil)
		f.redefine("lead", asType(""))
		assert.Contains(t, f.published().Markdown, "ada@", "removing a field can be undone")
	})
}

// forget makes the stored fields and sources those of a release that knew no shapes, names or marks.
func (f *fixture) forget() {
	ctx, newer := f.t.Context(), regexp.MustCompile(`,"shape":"[^"]*"|,"names":\[[^\]]*\]`)
	for _, kind := range []string{"catalog.profile", "catalog.source", "catalog.mark"} {
		for _, rec := range all(f.store.List(ctx, assay.Query{Kind: kind})) {
			w := assay.Write{Record: rec, If: rec.Version}
			w.Record.Value, w.Record.Version = newer.ReplaceAll(rec.Value, nil), assay.NewVersion()
			if kind == "catalog.mark" {
				w.Op = assay.OpDelete
			}
			require.NoError(f.t, f.store.Commit(ctx, w))
		}
	}
}

func TestDataOfAnEarlierRelease(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.addSites(2)
		f.run()
		f.edit("lead", "ada@uni.example")
		before := must(f.Profile(ctx, f.id))
		f.forget()
		assert.Equal(t, before, must(f.Profile(ctx, f.id)))
		assert.Equal(t, 2, must(f.Reach(ctx, f.id, f.field("host").Links[0])).Total)

		time.Sleep(time.Second)
		require.NoError(t, f.Log(ctx, catalog.Change{By: "bo", Action: "site.publish", Subject: "site"}))
		assert.Equal(t, catalog.Publication{At: time.Now().UTC().Truncate(time.Microsecond), By: "bo"},
			must(f.Publication(ctx)))
		f.pages.Delete("s0.example")
		f.run()
		f.forget()
		assert.True(t, must(f.Publication(ctx)).Outdated)

		f.redefine("lead", nil)
		f.redefine("lead", asType("email"))
		f.forget()
		f.redefine("city", asType("integer"))
		assert.Len(t, f.published().Fields, 2)
	})
}

func TestLinksFollowTheRegistry(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx, r := t.Context(), f.Registry()
		for id, name := range map[string]string{"own": "Universität Grünfeld", "a": "Alpha", "b": "Beta"} {
			must(r.Add(ctx, normalize.Entity{ID: id, Name: name}))
		}
		other := f.addSites(1)[0]
		f.run()
		link := func(id string) catalog.Link { return must(f.Profile(ctx, id)).Fields[1].Links[0] }
		reach := must(f.Reach(ctx, f.id, link(f.id)))
		require.Len(t, reach.Owners, 1)
		assert.Equal(t, []any{"own", 1, other}, []any{reach.Owners[0].ID, reach.Total, reach.Sources[0].ID})

		must(f.DecideLinkHere(ctx, "ada", f.id, "host", f.field("host").Revision, "Universität Grünfeld", "a"))
		f.run()
		assert.Equal(t, []string{"a", "own"}, []string{link(f.id).ID, link(other).ID})
		assert.Empty(t, must(r.Get(ctx, "a")).Variants)
		assert.Zero(t, must(f.Reach(ctx, other, link(other))).Total, "a person's link follows nobody")

		must(r.Merge(ctx, "a", "b"))
		assert.Equal(t, []string{"b", "Beta", "ada"}, []string{link(f.id).ID, link(f.id).Name, link(f.id).By})
		require.NoError(t, r.Delete(ctx, "b"))
		assert.Equal(t, normalize.DecisionNone, link(f.id).Decision)
		f.run()
		assert.Equal(t, "own", link(f.id).ID, "the name is linked anew")

		require.NoError(t, r.Delete(ctx, "own"))
		assert.Empty(t, link(other).Name)
		assert.Empty(t, link(other).Candidates)
	})
}

func TestPublicationKnowsWhenTheSiteIsBehind(t *testing.T) {
	withFixture(t, rarely, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		behind := func() bool { return must(f.Publication(ctx)).Outdated }
		f.run()
		for _, step := range []struct {
			name   string
			change func()
		}{
			{"a changed page", func() {
				f.pages.Store("a.example", strings.Replace(testPage, "Moor", "Meer", 1))
				f.run()
			}},
			{"a decision", func() { f.edit("lead", "Bo") }},
			{"a label", func() { f.redefine("lead", func(f *extract.Field) { f.Label = "Leitung" }) }},
			{"an entity", func() { require.NoError(t, f.Log(ctx, catalog.Change{By: "ada", Action: "entity.merge"})) }},
			{"a site that is gone", func() { f.pages.Delete("a.example"); f.run() }},
			{"a deletion", func() { require.NoError(t, f.DeleteSource(ctx, "ada", f.id)) }},
		} {
			require.NoError(t, f.Publish(ctx, "ada", func(context.Context) error { return nil }))
			f.run()
			require.False(t, behind(), "before %s", step.name)
			step.change()
			for range 8 {
				f.run()
			}
			must(f.Prune(ctx, time.Now().Add(time.Second)))
			assert.True(t, behind(), step.name)
		}

		require.NoError(t, f.Publish(ctx, "ada", func(context.Context) error { f.redefine("lead", nil); return nil }))
		assert.True(t, behind(), "a change during the build")
	})
}

// readCounter counts the sources that are read.
type readCounter struct {
	assay.Store
	n atomic.Int64
}

func (s *readCounter) Get(ctx context.Context, kind, key string) (assay.Record, error) {
	if kind == "catalog.source" {
		s.n.Add(1)
	}
	return s.Store.Get(ctx, kind, key)
}

func (s *readCounter) List(ctx context.Context, q assay.Query) iter.Seq2[assay.Record, error] {
	return func(yield func(assay.Record, error) bool) {
		for rec, err := range s.Store.List(ctx, q) {
			if q.Kind == "catalog.source" {
				s.n.Add(1)
			}
			if !yield(rec, err) {
				return
			}
		}
	}
}

func TestSearchReadsOnlyWhatItFinds(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx, ids := t.Context(), f.addSites(200)
		f.forget()
		store := &readCounter{Store: f.store}
		reader := must(catalog.New(store, nil))
		search := func(filter catalog.SourceFilter) (found []string, read int) {
			store.n.Store(0)
			for _, s := range all(reader.Sources(ctx, filter)) {
				found = append(found, s.ID)
			}
			return found, int(store.n.Load())
		}
		found, _ := search(catalog.SourceFilter{Search: "S19"})
		assert.Equal(t, append(ids[19:20:20], ids[190:]...), found)
		for filter, want := range map[catalog.SourceFilter][2]int{
			{Search: "nowhere"}: {0, 0}, {Search: "s19"}: {11, 11}, {Search: "example", Limit: 3}: {3, 3},
			{Search: "example", Status: catalog.SourceFailed}: {0, 0}, {Search: "example", Category: "other"}: {0, 0},
			{Search: "s19", Status: catalog.SourceNew, After: ids[197]}: {2, 3},
		} {
			found, read := search(filter)
			assert.Equal(t, want, [2]int{len(found), read}, "%+v", filter)
		}

		f.edit("name", "Münchner Labor") // In another process.
		found, read := search(catalog.SourceFilter{Search: "muenchner"})
		assert.Equal(t, []string{f.id}, found)
		assert.Less(t, read, 40)

		require.NoError(t, f.DeleteSource(ctx, "ada", ids[198]))
		for _, words := range []string{"", "example"} {
			found, _ = search(catalog.SourceFilter{Search: words, After: ids[198]})
			assert.Equal(t, ids[199:], found, "a page goes on behind a deleted source")
		}
	})
}

func TestWrongKeyIsNamedAndTriedAgain(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.addSites(5)
		f.model.fail(assay.KindAuth)
		run := must(f.Start(ctx, "ada", nil))
		time.Sleep(time.Second)
		synctest.Wait()
		const cause = "the key of the model first was refused"
		for _, s := range all(f.Sources(ctx, catalog.SourceFilter{})) {
			assert.ErrorContains(t, s.Err, cause)
		}
		assert.Contains(t, must(f.Status(ctx)).Models.Alerts[0].Message, cause)

		f.model.fail("")
		require.NoError(t, f.RetryModels(ctx, "ada"))
		time.Sleep(time.Second)
		assert.Equal(t, 6, must(f.Report(ctx, run.ID)).Changed)
	})
}
