package web

import (
	"cmp"
	"fmt"
	"html/template"
	"io/fs"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/text/language"
	"golang.org/x/text/message"
)

// The languages of the interfaces.
const (
	English = "en"
	German  = "de"
)

const languageCookie = "assay-language"

// Language returns the user's choice, which it remembers, or else the browser's, or else usual.
func Language(w http.ResponseWriter, r *http.Request, usual string) string {
	known := func(lang string) bool { return lang == English || lang == German }
	if chosen := r.URL.Query().Get("lang"); known(chosen) {
		http.SetCookie(w, &http.Cookie{
			Name: languageCookie, Value: chosen, Path: "/", MaxAge: 365 * 24 * 60 * 60,
			HttpOnly: true, SameSite: http.SameSiteLaxMode,
		})
		return chosen
	}
	if c, err := r.Cookie(languageCookie); err == nil && known(c.Value) {
		return c.Value
	}
	accepted, _, _ := language.ParseAcceptLanguage(r.Header.Get("Accept-Language")) // A bad header gives none.
	for _, tag := range accepted {
		if base, _ := tag.Base(); known(base.String()) {
			return base.String()
		}
	}
	return usual
}

// ScriptLanguage returns the language of the page whose script made a request. It is empty for
// a program, whose errors stay in English.
func ScriptLanguage(r *http.Request) string { return r.Header.Get("Assay-Language") }

// OtherLanguage returns the link to the same page in the language that it is not in.
func OtherLanguage(r *http.Request, lang string) Link {
	other, name := German, "Deutsch"
	if lang == German {
		other, name = English, "English"
	}
	return Link{
		Href: strings.TrimPrefix(r.URL.EscapedPath(), "/") + WithParam(r.URL.Query(), "lang", other), Label: name,
	}
}

// WithParam returns a query with one parameter replaced.
func WithParam(query url.Values, name, value string) string {
	query = maps.Clone(query)
	query.Set(name, value)
	return "?" + query.Encode()
}

// Words are the sentences and numbers of one language.
type Words struct {
	Numbers *message.Printer
	texts   map[string]string
}

// NewWords returns the words of a language. german translates English sentences.
func NewWords(lang string, german map[string]string) *Words {
	w := &Words{Numbers: message.NewPrinter(language.Make(lang))}
	if lang == German {
		w.texts = map[string]string{
			"in %d min": "in %d Min.", "just now": "gerade eben", "%d min ago": "vor %d Min.",
			"%d h ago":   "vor %d Std.",
			"2 Jan 2006": "02.01.2006", "Pages": "Seiten", "First page": "Erste Seite", "Next page": "Nächste Seite",
		}
		maps.Copy(w.texts, german)
	}
	return w
}

// Template is like the function [Template], and adds the parts of shared.tmpl with the
// functions t, ago and withParam.
func (w *Words) Template(files fs.FS, funcs template.FuncMap, names ...string) (*template.Template, error) {
	all := template.FuncMap{"t": w.Text, "ago": w.Ago, "withParam": WithParam}
	maps.Copy(all, funcs)
	t, err := Template(files, all, names...)
	if err != nil {
		return nil, err
	}
	return t.ParseFS(assets, "shared.tmpl")
}

// Text translates an English sentence and fills in its verbs.
func (w *Words) Text(sentence string, args ...any) string {
	sentence = cmp.Or(w.texts[sentence], sentence)
	if len(args) == 0 {
		return sentence
	}
	return w.Numbers.Sprintf(sentence, args...)
}

// Ago shows a time by its distance, which needs no time zone, or else as a date.
func (w *Words) Ago(at time.Time) template.HTML {
	var words string
	switch d := time.Since(at); {
	case at.IsZero():
		return "–"
	case d < -time.Minute:
		words = w.Text("in %d min", int(-d.Minutes()))
	case d < time.Minute:
		words = w.Text("just now")
	case d < time.Hour:
		words = w.Text("%d min ago", int(d.Minutes()))
	case d < 48*time.Hour:
		words = w.Text("%d h ago", int(d.Hours()))
	default:
		words = at.UTC().Format(w.Text("2 Jan 2006"))
	}
	at = at.UTC()
	exact, shown := at.Format(time.RFC3339), at.Format(time.DateTime)
	return template.HTML(fmt.Sprintf(`<time datetime="%s" title="%s UTC">%s</time>`, exact, shown, words))
}
