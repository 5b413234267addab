package admin

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/assay/assay"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/web"
)

type promptDraft struct {
	Version  int      `json:"version,omitempty" doc:"The version that was edited. A new prompt has none."`
	Extract  string   `json:"extract,omitempty" doc:"What phase one looks for."`
	Good     []string `json:"good,omitempty"`
	Bad      []string `json:"bad,omitempty"`
	Validate string   `json:"validate,omitempty" doc:"What phase two checks, and how it cleans the value."`
	Note     string   `json:"note,omitempty"`
}

func (p promptDraft) prompt(r *http.Request) catalog.Prompt {
	return catalog.Prompt{
		ID: r.PathValue("id"), Version: p.Version,
		Extract: p.Extract, Good: p.Good, Bad: p.Bad, Validate: p.Validate, Note: p.Note,
	}
}

type rollback struct {
	To      int `json:"to" doc:"The version whose text comes back."`
	Current int `json:"current" doc:"The latest version, as it was read."`
}

// comparison is a trial with its values in words.
type comparison struct {
	catalog.Trial
	Label       string `json:"label"`
	CurrentText string `json:"current_text" doc:"What the current version found, whatever a person made of it."`
	DraftText   string `json:"draft_text"`
	DecidedText string `json:"decided_text,omitempty" doc:"The value that a person has confirmed."`
	Failure     string `json:"failure,omitempty" doc:"Why the draft got no answer."`
}

func (s *server) compare(r *http.Request, trials []catalog.Trial, stored, draft extract.Fields) []comparison {
	var all []comparison
	for _, t := range trials {
		c := comparison{Trial: t, Label: t.Draft.Field}
		if i := fieldIndex(stored, t.Draft.Field); i >= 0 {
			if c.CurrentText = catalog.FormatValue(stored[i], t.Current.Value); t.Current.Decision != nil {
				c.CurrentText, c.DecidedText = catalog.FormatValue(stored[i], t.Current.Finding.Value), c.CurrentText
			}
		}
		if i := fieldIndex(draft, t.Draft.Field); i >= 0 {
			c.Label, c.DraftText = label(draft[i]), catalog.FormatValue(draft[i], t.Draft.Value)
		}
		if err := t.Draft.Finding.Err; err != nil {
			c.Failure = s.messages.In(web.ScriptLanguage(r), bare(err.Error()))
		}
		all = append(all, c)
	}
	return all
}

func (s *server) promptAPI() []operation {
	return []operation{
		op("GET /api/prompts", "listPrompts", "The prompts' current versions, by id",
			func(r *http.Request, _ none) (list[catalog.Prompt], error) {
				return whole(s.cat.Prompts(r.Context(), param(r, "q")))
			}, "q: Words of the id or the text."),
		op("GET /api/prompts/{id}", "getPrompt", "A prompt's current version, and the fields that use it",
			func(r *http.Request, _ none) (catalog.Prompt, error) {
				return s.cat.Prompt(r.Context(), r.PathValue("id"))
			}),
		op("PUT /api/prompts/{id}", "savePrompt", "Add a version",
			func(r *http.Request, in promptDraft) (catalog.Prompt, error) {
				return s.cat.SavePrompt(r.Context(), user(r), in.prompt(r))
			}),
		op("GET /api/prompts/{id}/versions", "listPromptVersions", "Every version, newest first",
			func(r *http.Request, _ none) (list[catalog.Prompt], error) {
				return whole(s.cat.PromptHistory(r.Context(), r.PathValue("id")))
			}),
		op("GET /api/prompts/{id}/diff", "diffPrompt", "The difference between two versions, line by line", s.diff,
			"from: The older version. Required.", "to: The newer version. Required."),
		op("POST /api/prompts/{id}/rollback", "rollBackPrompt", "Add a version with the text of an earlier one",
			func(r *http.Request, in rollback) (catalog.Prompt, error) {
				return s.cat.RollBack(r.Context(), user(r), r.PathValue("id"), in.To, in.Current)
			}),
		op("POST /api/prompts/{id}/try", "tryPrompt",
			"Extract with a draft, beside the stored values; nothing is saved",
			s.tryPrompt, sourceParam),
	}
}

func (s *server) diff(r *http.Request, _ none) (list[catalog.DiffLine], error) {
	history, err := s.cat.PromptHistory(r.Context(), r.PathValue("id"))
	if err != nil {
		return list[catalog.DiffLine]{}, err
	}
	var pair [2]catalog.Prompt
	for i, name := range []string{"from", "to"} {
		version, err := strconv.Atoi(param(r, name))
		if err != nil {
			return list[catalog.DiffLine]{}, invalidf("%s must be the number of a version", name)
		}
		at := slices.IndexFunc(history, func(p catalog.Prompt) bool { return p.Version == version })
		if at < 0 {
			return list[catalog.DiffLine]{}, assay.Errorf(assay.KindNotFound, "the prompt has no version %d", version)
		}
		pair[i] = history[at]
	}
	return whole(catalog.Diff(pair[0], pair[1]), nil)
}

func (s *server) tryPrompt(r *http.Request, in promptDraft) (list[comparison], error) {
	_, category, _, err := s.profile(r, param(r, "source"))
	if err != nil {
		return list[comparison]{}, err
	}
	trials, err := s.cat.TryPrompt(r.Context(), param(r, "source"), in.prompt(r))
	return whole(s.compare(r, trials, category.Fields, category.Fields), err)
}

// addSamples offers sources to try a draft on: the one that the request names,
// and the first of each category.
func (s *server) addSamples(r *http.Request, d data, categories ...string) error {
	var samples []catalog.Source
	if id := param(r, "source"); id != "" {
		source, err := s.cat.Source(r.Context(), id)
		if err != nil {
			return err
		}
		samples = append(samples, source)
	}
	for _, category := range slices.Compact(slices.Sorted(slices.Values(categories))) {
		filter := catalog.SourceFilter{Category: category, Status: catalog.SourceDone, Limit: pageSize}
		done, err := web.Collect(s.cat.Sources(r.Context(), filter))
		if err != nil {
			return err
		}
		isChosen := func(source catalog.Source) bool { return source.ID == param(r, "source") }
		samples = append(samples, slices.DeleteFunc(done, isChosen)...)
	}
	d["Samples"] = samples
	return nil
}

func (s *server) promptsPage(r *http.Request, d data) (err error) {
	d["Prompts"], err = s.cat.Prompts(r.Context(), param(r, "q"))
	return err
}

func (s *server) promptPage(r *http.Request, d data) error {
	p, err := s.cat.Prompt(r.Context(), r.PathValue("id"))
	if err != nil {
		return err
	}
	history, err := s.cat.PromptHistory(r.Context(), p.ID)
	if err != nil {
		return err
	}
	type version struct {
		catalog.Prompt
		// Parts has the difference from the version before, for each part that changed.
		Parts map[string][]catalog.DiffLine
	}
	var versions []version
	for i, v := range history {
		var before catalog.Prompt
		if i+1 < len(history) {
			before = history[i+1]
		}
		lines, parts := catalog.Diff(before, v), map[string][]catalog.DiffLine{}
		for _, line := range lines {
			if slices.ContainsFunc(lines, func(l catalog.DiffLine) bool { return l.Part == line.Part && l.Op != "=" }) {
				parts[line.Part] = append(parts[line.Part], line)
			}
		}
		versions = append(versions, version{v, parts})
	}
	var categories []string
	for _, use := range p.UsedBy {
		categories = append(categories, use.Category)
	}
	d["Title"], d["Prompt"], d["Versions"] = p.ID, p, versions
	return s.addSamples(r, d, categories...)
}
