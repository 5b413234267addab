package admin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"net/url"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

const (
	english = web.English
	german  = web.German
)

// view is the templates and words of one language.
type view struct {
	language  string
	templates map[string]*template.Template
	*web.Words
	messages *web.Messages
	// terms names the values of enumerations.
	terms map[string]map[string]term
}

// term is a value's English name, its German name and its colour.
type term []string

func newView(lang string, messages *web.Messages) (*view, error) {
	v := &view{language: lang, messages: messages, templates: map[string]*template.Template{}}
	if err := readWords("terms", &v.terms); err != nil {
		return nil, err
	}
	var texts map[string]string
	if err := readWords(german, &texts); err != nil {
		return nil, err
	}
	v.Words = web.NewWords(lang, texts)
	funcs := template.FuncMap{
		"term": v.term, "badge": v.badge, "took": v.took, "number": v.number, "percent": v.percent,
		"money": func(x float64) string { return v.Numbers.Sprintf("%.2f", x) },
		"label": label, "segment": url.PathEscape, "dict": dict,
		"inTemplate": inTemplate, "cause": v.cause, "message": v.message, "value": v.value,
		"join": strings.Join, "array": func(items ...any) []any { return items },
		"add":   func(a, b int) int { return a + b },
		"lines": func(items []string) string { return strings.Join(items, "\n") },
		"name":  func(s catalog.Source) string { return cmp.Or(s.Title, s.URL) },
		"json": func(v any) (string, error) {
			text, err := json.Marshal(v)
			return string(text), err
		},
		"pretty": func(v any) (string, error) {
			text, err := json.MarshalIndent(v, "", "  ")
			return string(text), err
		},
	}
	shared, err := v.Template(files, funcs, "pages/parts.tmpl")
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(files, "pages/*.html")
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		t, err := shared.Clone()
		if err != nil {
			return nil, err
		}
		page := strings.TrimSuffix(strings.TrimPrefix(name, "pages/"), ".html")
		if v.templates[page], err = t.ParseFS(files, name); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func readWords(name string, into any) error {
	file, err := files.ReadFile("pages/" + name + ".yaml")
	if err != nil {
		return err
	}
	return yaml.Unmarshal(file, into)
}

// term names a value of the given set. A value that a host has added stays as it is.
func (v *view) term(set string, value any) string {
	t := v.terms[set][fmt.Sprint(value)]
	switch {
	case t == nil:
		return fmt.Sprint(value)
	case v.language == german:
		return t[1]
	}
	return t[0]
}

func (v *view) badge(set string, value any) template.HTML {
	tone := ""
	if t := v.terms[set][fmt.Sprint(value)]; len(t) > 2 {
		tone = t[2]
	}
	return template.HTML(fmt.Sprintf(`<span class="badge %s">%s</span>`,
		tone, template.HTMLEscapeString(v.term(set, value))))
}

// value returns one of a field's values to read.
func (v *view) value(f fieldView, value []byte) string {
	if f.Definition.Type == "boolean" {
		return v.term("boolean", f.Format(value))
	}
	return f.Format(value)
}

func (v *view) number(n any) string { return v.Numbers.Sprintf("%d", n) }

func (v *view) percent(share float64) string { return v.Text("%.0f%%", 100*share) }

func (v *view) took(d time.Duration) string {
	switch {
	case d < time.Second:
		return v.Numbers.Sprintf("%d ms", d.Milliseconds())
	case d < 2*time.Minute:
		return v.Numbers.Sprintf("%.1f s", d.Seconds())
	}
	return v.Numbers.Sprintf("%.0f min", d.Minutes())
}

// dict makes a map of names and values, for a template's arguments or a request's body.
func dict(pairs ...any) map[string]any {
	m := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		m[fmt.Sprint(pair[0])] = pair[len(pair)-1]
	}
	return m
}
