package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/web"
)

// german is de.yaml.
type german struct {
	// Pages has the sentences of the scripts, Types those of the built-in node types, and
	// Errors the formats of errors.
	Pages, Types, Errors map[string]string

	// json is what the scripts get.
	json     string
	messages *web.Messages
}

func readGerman() (g german, err error) {
	file, err := assets.ReadFile("de.yaml")
	if err == nil {
		err = yaml.Unmarshal(file, &g)
	}
	if err != nil {
		return g, err
	}
	words := maps.Clone(g.Types)
	maps.Copy(words, g.Pages)
	data, err := json.Marshal(words)
	g.json, g.messages = string(data), web.NewMessages(g.Errors)
	return g, err
}

// translate returns an answer with its problems and errors in the language of the page that
// asked for it. A stream of events names that in its address, since it cannot send a header.
func (r *request) translate(answer any) any {
	if cmp.Or(web.ScriptLanguage(r.Request), r.param("language")) != web.German {
		return answer
	}
	text := func(english string) string { return r.german.messages.In(web.German, english) }
	failure := func(e *assay.Error) *assay.Error {
		if e != nil && e.Err != nil {
			e = assay.Wrap(e)
			e.Err = errors.New(text(e.Err.Error()))
		}
		return e
	}
	problem := func(p flow.Problem) flow.Problem { p.Message = text(p.Message); return p }
	run := func(run listedRun) listedRun { run.Err = failure(run.Err); return run }
	step := func(s flow.Step) flow.Step { s.Err, s.Note = failure(s.Err), text(s.Note); return s }
	switch v := answer.(type) {
	case flow.Problems:
		return each(v, problem)
	case *Draft:
		v.Problems, v.Warnings = each(v.Problems, problem), each(v.Warnings, problem)
	case followedRun:
		return followedRun{Run: run(v.Run), Steps: each(v.Steps, step)}
	case page[listedRun]:
		return page[listedRun]{Items: each(v.Items, run), Next: v.Next}
	case page[flow.Step]:
		return page[flow.Step]{Items: each(v.Items, step), Next: v.Next}
	}
	return answer
}

func each[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i, item := range items {
		items[i] = change(item)
	}
	return items
}
