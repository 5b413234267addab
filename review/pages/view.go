package pages

import (
	"cmp"
	"encoding/json"
	"html/template"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/web"
	"github.com/assay/assay/review"
)

// view is the templates and words of one language.
type view struct {
	*web.Words
	lang      string
	messages  *web.Messages
	templates map[string]*template.Template
}

// data is what a template shows.
type data = map[string]any

// reasons are those that the queue can be filtered by, with their English names.
var reasons = map[extract.Reason]string{
	extract.ReasonLowConfidence: "Low confidence",
	extract.ReasonNoEvidence:    "Not found in the document",
	extract.ReasonUnsupported:   "The quote says something else",
	extract.ReasonAmbiguous:     "Two readings",
	extract.ReasonConflict:      "The document disagrees with itself",
	extract.ReasonCheck:         "Fails a check",
	extract.ReasonBadIdentifier: "Wrong check digits",
	extract.ReasonFailed:        "Not extracted",
	extract.ReasonIncomplete:    "Rows are missing",
	extract.ReasonDependency:    "Depends on a failed field",
	extract.ReasonJudgeFailed:   "Not judged",
	extract.ReasonInsufficient:  "Too little support",
	extract.ReasonBadCleaning:   "Cleaning failed",
	extract.ReasonUncalibrated:  "Not calibrated",
	extract.ReasonUnmeasured:    "No confidence",
	review.ReasonMissing:        "Required, and missing",
	review.ReasonAudit:          "Audit",
	review.ReasonAdded:          "New row",
}

func readWords(name string) (words map[string]string, err error) {
	file, err := files.ReadFile("templates/" + name + ".yaml")
	if err == nil {
		err = yaml.Unmarshal(file, &words)
	}
	return words, err
}

func newView(lang string) (*view, error) {
	german, germanErr := readWords("de")
	formats, err := readWords("errors")
	if err = cmp.Or(germanErr, err); err != nil {
		return nil, err
	}
	v := &view{Words: web.NewWords(lang, german), lang: lang, templates: map[string]*template.Template{}}
	v.messages = web.NewMessages(formats)
	funcs := template.FuncMap{
		"message": v.message,
		"reason":  v.reason,
		"percent": func(share float64) string { return v.Text("%.1f%%", 100*share) },
		"json": func(v any) (string, error) {
			text, err := json.Marshal(v)
			return string(text), err
		},
	}
	for _, name := range []string{"queue", "item", "quality", "error"} {
		if v.templates[name], err = v.Template(files, funcs, "templates/"+name+".html"); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *view) message(english string) string { return v.messages.In(v.lang, english) }

func (v *view) reason(r extract.Reason) string { return v.Text(cmp.Or(reasons[r], string(r))) }

// render answers with a template. title is in the view's language.
func (v *view) render(w http.ResponseWriter, r *http.Request, status int, name, title string, d data) error {
	d["Base"], d["Query"], d["Title"] = web.Base(r), r.URL.Query(), title
	page := web.Page{
		App: v.Text("review"), Title: title, Lang: v.lang, Data: d, Styles: []string{"review.css"},
		Extra: []web.Link{web.OtherLanguage(r, v.lang)},
		Nav: []web.Link{
			{Href: filterOf(r).query(), Label: v.Text("Queue"), Current: name == "queue" || name == "item"},
			{Href: "quality", Label: v.Text("Quality"), Current: name == "quality"},
		},
	}
	if name == "item" {
		page.Wide, page.Scripts = true, []string{"item.js"}
	}
	return web.Render(w, r, status, v.templates[name], page)
}

func (s *server) errorPage(w http.ResponseWriter, r *http.Request, p *web.Problem) {
	v := s.view(w, r)
	titles := map[int]string{http.StatusUnauthorized: "Not signed in", http.StatusNotFound: "Not found"}
	title := v.Text(cmp.Or(titles[p.Status], "That did not work"))
	if v.render(w, r, p.Status, "error", title, data{"Problem": p}) != nil {
		http.Error(w, p.Detail, p.Status)
	}
}

func (s *server) queuePage(w http.ResponseWriter, r *http.Request) error {
	list, err := s.list(r, 50)
	if err != nil {
		return err
	}
	v := s.view(w, r)
	var choices []extract.Reason
	for reason := range reasons {
		choices = append(choices, reason)
	}
	slices.SortFunc(choices, func(a, b extract.Reason) int { return strings.Compare(v.reason(a), v.reason(b)) })
	f := filterOf(r)
	return v.render(w, r, http.StatusOK, "queue", v.Text("Queue"), data{
		"List": list, "Reasons": choices, "Filter": f, "Filtered": f.query() != "", "Start": "next" + f.query(),
		"Link": func(key string) string { return "item" + f.query("key", key) },
	})
}

// nextPage leads to the next item that waits, or at the end to the queue.
func (s *server) nextPage(w http.ResponseWriter, r *http.Request) error {
	list, err := s.list(r, 1)
	if err != nil {
		return err
	}
	if len(list.Items) == 0 {
		return web.Redirect(w, r, filterOf(r).query())
	}
	return web.Redirect(w, r, "item"+filterOf(r).query("key", list.Items[0].Key))
}

func (s *server) itemPage(w http.ResponseWriter, r *http.Request) error {
	c, err := s.desk.Case(r.Context(), param(r, "key"))
	if err != nil {
		return err
	}
	v := s.view(w, r)
	item, err := v.item(c)
	if err != nil {
		return err
	}
	waiting := review.Item{Key: c.Key, Added: c.Added}
	d := data{"Case": c, "Item": item, "Next": "next" + filterOf(r).query("after", waiting.Cursor())}
	if c.Document != nil {
		var quoted []extract.Finding
		for _, f := range c.Findings {
			quoted = append(append(quoted, f), f.Conflicts...)
		}
		d["Segments"] = review.Highlight(c.Document, quoted)
		if c.HasFile && s.opts.Render != nil {
			d["Sheets"] = sheetsOf(c.Key, c.Document)
		}
	}
	return v.render(w, r, http.StatusOK, "item", c.Key, d)
}

func (s *server) qualityPage(w http.ResponseWriter, r *http.Request) error {
	status, err := s.desk.Status(r.Context())
	if err != nil {
		return err
	}
	v := s.view(w, r)
	return v.render(w, r, http.StatusOK, "quality", v.Text("Quality"), data{"Status": status})
}

// filter is the part of a query that a person keeps while working through the queue.
type filter struct {
	Reason    extract.Reason
	OlderThan string
}

func filterOf(r *http.Request) filter {
	return filter{extract.Reason(param(r, "reason")), param(r, "older_than")}
}

// query returns the filter with further names and values, or "" if all are empty.
func (f filter) query(pairs ...string) string {
	query := url.Values{}
	for pair := range slices.Chunk(append(pairs, "reason", string(f.Reason), "older_than", f.OlderThan), 2) {
		if pair[1] != "" {
			query.Set(pair[0], pair[1])
		}
	}
	return strings.TrimSuffix("?"+query.Encode(), "?")
}
