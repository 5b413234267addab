package admin

import (
	"cmp"
	"encoding/json"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

const (
	english = "en"
	german  = "de"

	languageCookie = "assay-language"
)

// view is the templates and words of one language.
type view struct {
	language  string
	templates map[string]*template.Template
	// texts translates English sentences, and terms names the values of enumerations.
	texts   map[string]string
	terms   map[string]map[string]term
	numbers *message.Printer
}

// term is a value's English name, its German name and its colour.
type term []string

func newView(lang string) (*view, error) {
	v := &view{language: lang, templates: map[string]*template.Template{}, numbers: message.NewPrinter(language.Make(lang))}
	if err := readWords("terms", &v.terms); err != nil {
		return nil, err
	}
	if lang == german {
		if err := readWords(german, &v.texts); err != nil {
			return nil, err
		}
	}
	funcs := template.FuncMap{
		"t": v.text, "term": v.term, "badge": v.badge, "ago": v.ago, "took": v.took, "number": v.number, "percent": v.percent,
		"money": func(x float64) string { return v.numbers.Sprintf("%.2f", x) },
		"label": label, "segment": url.PathEscape, "withParam": withParam, "dict": dict,
		"inTemplate": inTemplate, "cause": cause, "value": v.value,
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
	shared, err := web.Template(files, funcs, "pages/parts.tmpl")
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

// language returns the user's choice, which it remembers, or else the browser's.
func (s *server) language(w http.ResponseWriter, r *http.Request) string {
	if chosen := param(r, "lang"); s.views[chosen] != nil {
		http.SetCookie(w, &http.Cookie{
			Name: languageCookie, Value: chosen, Path: "/", MaxAge: 365 * 24 * 60 * 60,
			HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		return chosen
	}
	if c, err := r.Cookie(languageCookie); err == nil && s.views[c.Value] != nil {
		return c.Value
	}
	accepted, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language")) // A bad header gives none.
	for _, tag := range accepted {
		if base, _ := tag.Base(); s.views[base.String()] != nil {
			return base.String()
		}
	}
	return s.opts.Language
}

// text translates an English sentence and fills in its verbs.
func (v *view) text(sentence string, args ...any) string {
	sentence = cmp.Or(v.texts[sentence], sentence)
	if len(args) == 0 {
		return sentence
	}
	return v.numbers.Sprintf(sentence, args...)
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
	return template.HTML(fmt.Sprintf(`<span class="badge %s">%s</span>`, tone, template.HTMLEscapeString(v.term(set, value))))
}

// value returns one of a field's values to read.
func (v *view) value(f fieldView, value []byte) string {
	if f.Definition.Type == "boolean" {
		return v.term("boolean", f.Format(value))
	}
	return f.Format(value)
}

func (v *view) number(n any) string { return v.numbers.Sprintf("%d", n) }

func (v *view) percent(share float64) string { return v.text("%.0f%%", 100*share) }

func (v *view) took(d time.Duration) string {
	switch {
	case d < time.Second:
		return v.numbers.Sprintf("%d ms", d.Milliseconds())
	case d < 2*time.Minute:
		return v.numbers.Sprintf("%.1f s", d.Seconds())
	}
	return v.numbers.Sprintf("%.0f min", d.Minutes())
}

// ago shows a time by its distance, which needs no time zone, or else as a date.
func (v *view) ago(at time.Time) template.HTML {
	var words string
	switch d := time.Since(at); {
	case at.IsZero():
		return "–"
	case d < -time.Minute:
		words = v.text("in %d min", int(-d.Minutes()))
	case d < time.Minute:
		words = v.text("just now")
	case d < time.Hour:
		words = v.text("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		words = v.text("%d h ago", int(d.Hours()))
	default:
		words = at.UTC().Format(v.text("2 Jan 2006"))
	}
	at = at.UTC()
	exact, shown := at.Format(time.RFC3339), at.Format(time.DateTime)
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s UTC">%s</time>`, exact, shown, words))
}

// withParam returns the query with one parameter replaced.
func withParam(query url.Values, name, value string) string {
	query = maps.Clone(query)
	query.Set(name, value)
	return "?" + query.Encode()
}

var stageAndKind = regexp.MustCompile(`^([\w/-]+: )?[a-z_]+: (https?://\S+: )?`)

// cause returns an error's text without the stage, kind and address in front,
// for a place that shows those already.
func cause(text string) string { return stageAndKind.ReplaceAllString(text, "") }

// dict makes a map of names and values, for a template's arguments or a request's body.
func dict(pairs ...any) map[string]any {
	m := map[string]any{}
	for pair := range slices.Chunk(pairs, 2) {
		m[fmt.Sprint(pair[0])] = pair[len(pair)-1]
	}
	return m
}
