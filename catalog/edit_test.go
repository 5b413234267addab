package catalog_test

import (
	"encoding/json"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/normalize"
)

func kindOf[T any](_ T, err error) assay.Kind { return assay.KindOf(err) }

func TestEditorsCannotOverwriteEachOther(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.run()
		seen, cat := f.field("lead"), must(f.Category(ctx, "projects"))
		f.edit("lead", "Ada")
		must(f.SavePrompt(ctx, "ada", catalog.Prompt{ID: "projects.lead", Version: 1, Extract: "The boss"}))

		assert.Equal(t, assay.KindConflict,
			kindOf(f.Decide(ctx, "bo", f.id, "lead", seen.Revision, catalog.Decision{Action: catalog.Reject})))
		assert.Equal(t, assay.KindConflict, kindOf(f.SavePrompt(ctx, "bo", catalog.Prompt{
			ID: "projects.lead", Version: 1, Extract: "x",
		})))
		assert.Equal(t, assay.KindConflict, kindOf(f.SaveCategory(ctx, "bo", cat)))
		assert.Equal(t, assay.KindInvalidInput,
			kindOf(f.Decide(ctx, "", f.id, "name", f.field("name").Revision, catalog.Decision{Action: catalog.Reject})))
		assert.Equal(t, assay.KindInvalidInput, kindOf(f.Decide(ctx, "bo", f.id, "name", f.field("name").Revision,
			catalog.Decision{Action: catalog.Edit, Value: json.RawMessage(`[1]`)})))
	})
}

func TestPromptsAreSharedVersionedAndTried(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		other := must(f.SaveCategory(ctx, "bo", catalog.Category{
			Name: "other", Fields: extract.Fields{{Name: "boss"}}, Prompts: map[string]string{"boss": "projects.lead"},
		}))
		assert.Equal(t, "The head", other.Fields[0].Extract)
		other.Fields[0].Extract = "The head\nwith title"
		must(f.SaveCategory(ctx, "bo", other))
		assert.Equal(t, "The head\nwith title", must(f.Category(ctx, "projects")).Fields[3].Extract)

		p := must(f.RollBack(ctx, "ada", "projects.lead", 1, 2))
		assert.Len(t, p.UsedBy, 2)
		history := must(f.PromptHistory(ctx, p.ID))
		require.Len(t, history, 3)
		assert.Equal(t, []catalog.DiffLine{
			{Part: "extract", Op: "=", Text: "The head"}, {Part: "extract", Op: "-", Text: "with title"},
		}, catalog.Diff(history[1], history[0]))
		assert.Len(t, must(f.Prompts(ctx, "TOWN")), 1)

		p.Extract = "Anybody"
		trials := must(f.TryPrompt(ctx, f.id, p))
		assert.JSONEq(t, `"Ada Rehberg"`, string(trials[0].Draft.Value))
		assert.Equal(t, catalog.StatePending, f.field("lead").State)
	})
}

func TestReviewQueueAndLabels(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		f.pages.Store("b.example", "name is Secret? lead is Bo?")
		other := must(f.AddSource(ctx, "ada", "projects", "b.example"))
		f.run()
		assert.Equal(t, assay.KindNotFound, kindOf(f.PublishedProfile(ctx, other.ID)))
		assert.NotContains(t, string(must(json.Marshal(all(f.Published(ctx, catalog.PublishedFilter{}))))), "Rehberg")
		assert.Contains(t, catalog.Highlight(must(f.Document(ctx, f.id)), f.field("lead")), catalog.Segment{
			Text: f.field("lead").Finding.Quote, Quote: true,
		})

		cat := must(f.Category(ctx, "projects"))
		for _, inactive := range []bool{true, false} {
			cat.Groups[0].Inactive = inactive
			cat = must(f.SaveCategory(ctx, "ada", cat))
			assert.Equal(t, map[bool]int{true: 1, false: 3}[inactive], must(f.Status(ctx)).Fields.InReview)
		}

		filter := catalog.ReviewFilter{Limit: 1}
		for _, want := range []string{"lead", "name", "lead"} {
			r := all(f.Reviews(ctx, filter))[0]
			assert.Equal(t, want, r.Field.Name)
			action := map[string]catalog.Action{"lead": catalog.Accept, "name": catalog.Reject}[want]
			must(f.Decide(ctx, "ada", r.Source.ID, want, r.Extraction.Revision, catalog.Decision{Action: action}))
			filter.After = r.Cursor
		}
		assert.Empty(t, all(f.Reviews(ctx, catalog.ReviewFilter{})))
		assert.Equal(t, "b.example", must(f.PublishedProfile(ctx, other.ID)).Title)

		var labels strings.Builder
		assert.Equal(t, 2, must(f.ExportLabels(ctx, "projects", &labels)))
		cases := must(eval.Read(strings.NewReader(labels.String()), nil))
		assert.JSONEq(t, `{"name":null,"lead":"Bo"}`, string(cases[1].Labels.(json.RawMessage)))
	})
}

func TestEntityReviewTeachesTheRegistry(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		ctx := t.Context()
		for _, id := range []string{"north", "south"} {
			must(f.Registry().Add(ctx, normalize.Entity{ID: id, Name: "Universität Grünfeld"}))
		}
		f.run()
		assert.Empty(t, f.published().Fields[1].Entities)
		reviews := all(f.EntityReviews(ctx, catalog.ReviewFilter{}))
		require.Len(t, reviews, 1)
		must(f.DecideLink(ctx, "ada", f.id, "host", reviews[0].Extraction.Revision, reviews[0].Link.Text, "south"))
		assert.Zero(t, f.run().Usage.Calls)
		assert.Empty(t, all(f.EntityReviews(ctx, catalog.ReviewFilter{})))
		assert.NotEmpty(t, must(f.Registry().Get(ctx, "south")).Confirmed)
		must(f.Registry().Merge(ctx, "south", "north"))
		assert.Equal(t, "north", f.published().Fields[1].Entities[0].ID)
	})
}

func TestCrawledTextStaysText(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		cat := must(f.Category(t.Context(), "projects"))
		cat.Template = "{name}\n\n[site]({name}) <{name}> ![x]({name})\n\n{group.}\n\n## Gone\n\nLead: {lead}"
		must(f.SaveCategory(t.Context(), "ada", cat))
		for _, value := range []string{
			"javascript:alert(1)", "javascript:x", "<script>alert(1)</script>", "[a](javascript:x)",
			"![a](https://b.example/a.png)",
			"# a | b", "1. {city}", "**a**\n\n    b", "&lt;b&gt;", "---", "data:text/html,a",
		} {
			f.edit("name", value)
			page := f.published().HTML
			text := strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;").
				Replace(strings.Join(strings.Fields(value), " "))
			assert.True(t, strings.HasPrefix(page, "<p>"+text+"</p>"), page)
			assert.Contains(t, page, "<td>"+text+"</td>")
			assert.NotRegexp(t, `<a |<img|<script|Gone|Lead`, page)
		}
	})
}

func TestValuesRoundTripAsText(t *testing.T) {
	team := extract.Field{Name: "f", List: true, Fields: extract.Fields{{Name: "name"}, {Name: "role"}}}
	for _, c := range []struct {
		field       extract.Field
		text, value string
	}{
		{extract.Field{Name: "f"}, "[1]", `"[1]"`},
		{extract.Field{Name: "f", Type: "date"}, "1. März 2031", `"2031-03-01"`},
		{extract.Field{Name: "f", Type: "number"}, "-1.234,5", `-1234.5`},
		{extract.Field{Name: "f", Type: "boolean"}, "Nein", `false`},
		{extract.Field{Name: "f", Type: "list"}, "a\r\n\r\nb", `["a","b"]`},
		{team, "Ada | Lead\nBo", `[{"name":"Ada","role":"Lead"},{"name":"Bo","role":null}]`},
		{team, `[{"name":"a|b","role":null}]`, `[{"name":"a|b","role":null}]`},
	} {
		value := must(catalog.ParseValue(c.field, c.text))
		assert.JSONEq(t, c.value, string(value))
		assert.JSONEq(t, c.value, string(must(catalog.ParseValue(c.field, catalog.FormatValue(c.field, value)))))
	}
	number := extract.Field{Name: "f", Type: "number"}
	assert.JSONEq(t, "1.234",
		string(must(catalog.ParseValue(number, catalog.FormatValue(number, json.RawMessage("1.234"))))))
	assert.Equal(t, assay.KindInvalidInput, kindOf(catalog.ParseValue(number, "1,234")))
}

func TestChangesSayWhoDidWhat(t *testing.T) {
	withFixture(t, nil, func(t *testing.T, f *fixture) {
		time.Sleep(time.Second)
		f.edit("lead", "Ada")
		filter := catalog.ChangeFilter{Subject: f.id, Limit: 1}
		for _, action := range []string{"field.edit", "source.add"} {
			page := must(f.Changes(t.Context(), filter))
			require.Len(t, page, 1)
			assert.Equal(t, []string{"ada", action}, []string{page[0].By, page[0].Action})
			filter.Before = page[0].At
		}
		assert.Empty(t, must(f.Changes(t.Context(), filter)))
	})
}
