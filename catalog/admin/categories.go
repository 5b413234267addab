package admin

import (
	"cmp"
	"html"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/web"
)

type promptChoice struct {
	Prompt   string `json:"prompt" doc:"The id of an existing prompt."`
	Revision string `json:"revision" doc:"The category's revision as it was read."`
}

type position struct {
	Index    int    `json:"index" doc:"The field's new place, from 0."`
	Revision string `json:"revision" doc:"The category's revision as it was read."`
}

const sourceParam = "source: The id of a source that has been crawled. Required."

func (s *server) categoryAPI() []operation {
	return []operation{
		op("GET /api/categories", "listCategories", "The categories, by name", s.categories,
			"q: Words of the name, title, description or fields."),
		op("GET /api/ready-categories", "listReadyCategories", "The categories that ship; add one to use it",
			func(*http.Request, none) (list[catalog.Category], error) {
				return whole(catalog.ReadyCategories(), nil)
			}),
		op("POST /api/categories", "addCategory", "Add a category",
			func(r *http.Request, in catalog.Category) (catalog.Category, error) {
				in.Revision = ""
				return s.cat.SaveCategory(r.Context(), user(r), in)
			}),
		op("POST /api/import/categories", "importCategory", "Add or replace a category from its YAML or JSON file",
			s.importCategory,
			"revision: The revision to replace.", "replace: Whether to replace the category whatever its revision."),
		op("GET /api/categories/{name}", "getCategory", "A category with its prompts' current text",
			func(r *http.Request, _ none) (catalog.Category, error) {
				return s.cat.Category(r.Context(), r.PathValue("name"))
			}),
		op("PUT /api/categories/{name}", "saveCategory",
			"Replace a category; revision is the one that was read, and changed prompts get a new version",
			s.saveCategory),
		op("DELETE /api/categories/{name}", "deleteCategory", "Remove a category that has no sources",
			func(r *http.Request, _ none) (none, error) {
				return none{}, s.cat.DeleteCategory(r.Context(), user(r), r.PathValue("name"), param(r, "revision"))
			}, "revision: The revision that was read. Required."),
		op("PUT /api/categories/{name}/fields/{field}/prompt", "sharePrompt",
			"Make a field use another prompt, as that is",
			s.sharePrompt),
		op("PUT /api/categories/{name}/fields/{field}/position", "moveField",
			"Move a field to another place in its category",
			s.moveField),
		{
			route: "POST /api/categories/{name}/preview", id: "previewCategory", handle: s.preview,
			summary: "A source's profile in a draft's template; no model is called",
			params:  []string{sourceParam}, in: reflect.TypeFor[catalog.Category](), media: "text/html",
		},
		op("POST /api/categories/{name}/try", "tryCategory",
			"Extract with a draft, beside the stored values; nothing is saved", s.tryCategory,
			sourceParam, "field: The field to extract. The default is those that the draft changes."),
		download("GET /api/categories/{name}/file", "exportCategory", "The category as a file to keep in git",
			"application/yaml", ".yaml", s.exportCategory),
		download("GET /api/categories/{name}/labels", "exportLabels",
			"The reviewed fields as labelled data for `assay eval`", "application/jsonl", "-labels.jsonl",
			func(r *http.Request, w io.Writer) error {
				_, err := s.cat.ExportLabels(r.Context(), r.PathValue("name"), w)
				return err
			}),
	}
}

func (s *server) categories(r *http.Request, _ none) (list[catalog.Category], error) {
	all, err := s.cat.Categories(r.Context())
	words := strings.Fields(strings.ToLower(param(r, "q")))
	return whole(slices.DeleteFunc(all, func(c catalog.Category) bool {
		parts := []string{c.Name, c.Title, c.Description}
		for _, f := range c.Fields {
			parts = append(parts, f.Name, f.Label)
		}
		text := strings.ToLower(strings.Join(parts, " "))
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	}), err)
}

func sameName(r *http.Request, c catalog.Category) error {
	if c.Name != r.PathValue("name") {
		return invalidf("the name in the body differs from that in the path")
	}
	return nil
}

func (s *server) saveCategory(r *http.Request, in catalog.Category) (catalog.Category, error) {
	if err := sameName(r, in); err != nil {
		return in, err
	}
	if in.Revision == "" {
		return in, invalidf("revision is required")
	}
	return s.cat.SaveCategory(r.Context(), user(r), in)
}

func (s *server) importCategory(r *http.Request, _ upload) (catalog.Category, error) {
	replace, err := flag(r, "replace")
	if err != nil {
		return catalog.Category{}, err
	}
	file, err := io.ReadAll(r.Body)
	if err != nil {
		return catalog.Category{}, err
	}
	category, err := catalog.ParseCategory(file)
	if err != nil {
		return category, err
	}
	if category.Revision = param(r, "revision"); replace {
		category.Revision = assay.IfAny
	}
	return s.cat.SaveCategory(r.Context(), user(r), category)
}

func (s *server) exportCategory(r *http.Request, w io.Writer) error {
	category, err := s.cat.Category(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	file, err := category.Export()
	if err != nil {
		return err
	}
	_, err = w.Write(file)
	return err
}

// categoryField returns the path's category and the index of its field.
func (s *server) categoryField(r *http.Request) (catalog.Category, int, error) {
	category, err := s.cat.Category(r.Context(), r.PathValue("name"))
	i := fieldIndex(category.Fields, r.PathValue("field"))
	if err == nil && i < 0 {
		err = assay.Errorf(assay.KindNotFound, "the category has no field %q", r.PathValue("field"))
	}
	return category, i, err
}

func (s *server) sharePrompt(r *http.Request, in promptChoice) (catalog.Category, error) {
	category, i, err := s.categoryField(r)
	if err != nil {
		return category, err
	}
	p, err := s.cat.Prompt(r.Context(), in.Prompt)
	if err != nil {
		return category, err
	}
	// With the field's old text, saving would overwrite the shared prompt.
	f := &category.Fields[i]
	f.Extract, f.Good, f.Bad, f.Validate = p.Extract, p.Good, p.Bad, p.Validate
	category.Prompts[f.Name], category.Revision = p.ID, in.Revision
	return s.saveCategory(r, category)
}

func (s *server) moveField(r *http.Request, in position) (catalog.Category, error) {
	category, i, err := s.categoryField(r)
	if err != nil {
		return category, err
	}
	if in.Index < 0 || in.Index >= len(category.Fields) {
		return category, invalidf("index must be from 0 to %d", len(category.Fields)-1)
	}
	if i != in.Index && min(i, in.Index) == 0 { // Or another field would give the titles.
		category.TitleField = cmp.Or(category.TitleField, category.Fields[0].Name)
	}
	f := category.Fields[i]
	category.Fields, category.Revision = slices.Insert(slices.Delete(category.Fields, i, i+1), in.Index, f), in.Revision
	return s.saveCategory(r, category)
}

// inTemplate reports whether a profile's page shows a field of a group. An empty
// field asks for the group alone.
func inTemplate(c catalog.Category, group, field string) bool {
	if strings.TrimSpace(c.Template) == "" || strings.Contains(c.Template, "{group."+group+"}") {
		return true
	}
	return field != "" &&
		(strings.Contains(c.Template, "{"+field+"}") || field == cmp.Or(c.TitleField, c.Fields[0].Name))
}

func (s *server) preview(w http.ResponseWriter, r *http.Request) error {
	var draft catalog.Category
	if err := web.Decode(r, &draft); err != nil {
		return err
	}
	if err := sameName(r, draft); err != nil {
		return err
	}
	p, err := s.cat.Preview(r.Context(), param(r, "source"), draft)
	if err != nil {
		return err
	}
	if !strings.Contains(p.HTML, "<h1") {
		p.HTML = "<h1>" + html.EscapeString(p.Title) + "</h1>\n" + p.HTML
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	_, _ = io.WriteString(w, p.HTML) // A failed write means that the client left.
	return nil
}

func (s *server) tryCategory(r *http.Request, draft catalog.Category) (list[comparison], error) {
	if err := sameName(r, draft); err != nil {
		return list[comparison]{}, err
	}
	stored, err := s.cat.Category(r.Context(), draft.Name)
	if err != nil {
		return list[comparison]{}, err
	}
	trials, err := s.cat.TryCategory(r.Context(), param(r, "source"), draft, r.URL.Query()["field"]...)
	return whole(s.compare(r, trials, stored.Fields, draft.Fields), err)
}

func (s *server) addCategories(r *http.Request, d data) error {
	all, err := s.cat.Categories(r.Context())
	titles := map[string]string{}
	for _, c := range all {
		titles[c.Name] = cmp.Or(c.Title, c.Name)
	}
	d["Categories"], d["Titles"] = all, titles
	return err
}

func (s *server) categoriesPage(r *http.Request, d data) (err error) {
	if d["List"], err = s.categories(r, none{}); err != nil {
		return err
	}
	all, err := s.cat.Categories(r.Context())
	d["Ready"] = slices.DeleteFunc(catalog.ReadyCategories(), func(ready catalog.Category) bool {
		return slices.ContainsFunc(all, func(c catalog.Category) bool { return c.Name == ready.Name })
	})
	return err
}

func (s *server) categoryPage(r *http.Request, d data) error {
	category, err := s.cat.Category(r.Context(), r.PathValue("name"))
	if err != nil {
		return err
	}
	file, err := category.Export()
	if err != nil {
		return err
	}
	d["Title"], d["Category"], d["File"] = cmp.Or(category.Title, category.Name), category, string(file)
	d["Groups"] = append(slices.Clone(category.Groups), catalog.Group{}) // The empty one is for adding.
	d["Displays"] = []catalog.Display{
		catalog.DisplayTable, catalog.DisplayList, catalog.DisplayText, catalog.DisplayTags,
	}
	return s.addSamples(r, d, category.Name)
}

// definitionPage edits a category's field, or adds one if the path names none.
func (s *server) definitionPage(r *http.Request, d data) error {
	category, i, err := s.categoryField(r)
	if r.PathValue("field") == "" && category.Name != "" {
		i, err = len(category.Fields), nil
	}
	if err != nil {
		return err
	}
	var f extract.Field
	if i < len(category.Fields) {
		f = category.Fields[i]
		without := category
		without.Fields, without.Prompts =
			slices.Delete(slices.Clone(category.Fields), i, i+1), maps.Clone(category.Prompts)
		delete(without.Prompts, f.Name)
		d["Title"], d["Without"] = label(f), without
		prompts, err := s.cat.Prompts(r.Context(), "")
		if err != nil {
			return err
		}
		own := func(p catalog.Prompt) bool { return p.ID == category.Prompts[f.Name] }
		if at := slices.IndexFunc(prompts, own); at >= 0 {
			d["Prompt"], d["Prompts"] = prompts[at], prompts
		}
	}
	if i == len(category.Fields) { // A new field starts where the public sees it.
		isShown := func(g catalog.Group) bool { return !g.Inactive && inTemplate(category, g.Name, "") }
		if at := slices.IndexFunc(category.Groups, isShown); at >= 0 {
			f.Group = category.Groups[at].Name
		}
	}
	if f.Type == "list" {
		f.Type, f.List = "", true
		category.Fields[i] = f
	}
	if f.Type == "" && len(f.Fields) > 0 {
		f.Type = "object"
	}
	d["Category"], d["Definition"], d["Index"], d["EntityTypes"] = category, f, i, s.cat.Registry().Types()
	d["Types"] = []string{
		"string", "integer", "number", "decimal", "boolean", "date",
		"email", "url", "phone", "iban", "vat_id", "object",
	}
	return s.addSamples(r, d, category.Name)
}
