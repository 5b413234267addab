package catalog

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/store/record"
)

const maxPromptBytes = 32 << 10

func promptFrom(id string, f extract.Field) Prompt {
	return Prompt{ID: id, Extract: f.Extract, Good: f.Good, Bad: f.Bad, Validate: f.Validate}
}

// into returns f with p's text.
func (p Prompt) into(f extract.Field) extract.Field {
	f.Extract, f.Good, f.Bad, f.Validate = p.Extract, p.Good, p.Bad, p.Validate
	return f
}

// parts returns the name and text of each part, with the line endings that forms
// and editors add taken out.
func (p Prompt) parts() [4][2]string {
	parts := [4][2]string{
		{"extract", p.Extract},
		{"good", strings.Join(p.Good, "\n")},
		{"bad", strings.Join(p.Bad, "\n")},
		{"validate", p.Validate},
	}
	for i := range parts {
		parts[i][1] = strings.TrimSpace(strings.ReplaceAll(parts[i][1], "\r\n", "\n"))
	}
	return parts
}

func (p Prompt) sameText(q Prompt) bool { return p.parts() == q.parts() }

func versionKey(id string, version int) string { return fmt.Sprintf("%s/%08d", id, version) }

// addVersion makes p the version after current, and returns it.
func (b *batch) addVersion(by string, p Prompt, current record.Row[Prompt]) Prompt {
	p.Version, p.By, p.At, p.UsedBy = current.Value.Version+1, by, now(), nil
	if len(encode(p)) > maxPromptBytes {
		b.err = invalidf("the prompt %q is over the limit of %d bytes", p.ID, maxPromptBytes)
	}
	b.add(prompts.Over(current).Put(p.ID, &p, current.Version))
	b.add(versions.Put(versionKey(p.ID, p.Version), &p, assay.IfAbsent))
	return p
}

// Prompt returns the current version of a prompt.
func (c *Catalog) Prompt(ctx context.Context, id string) (Prompt, error) {
	row, err := find(ctx, c.store, prompts, "prompt", id)
	if err != nil {
		return Prompt{}, err
	}
	uses, err := c.uses(ctx)
	row.Value.UsedBy = uses[id]
	return row.Value, err
}

// Prompts returns the current versions whose id and text together hold every
// word of search, in the order of their ids.
func (c *Catalog) Prompts(ctx context.Context, search string) ([]Prompt, error) {
	uses, err := c.uses(ctx)
	if err != nil {
		return nil, err
	}
	var all []Prompt
	matches := searchFor(search)
	for row, err := range prompts.List(ctx, c.store, assay.Query{ByKey: true}) {
		if err != nil {
			return nil, err
		}
		if p := row.Value; matches(slices.Concat([]string{p.ID, p.Extract, p.Validate}, p.Good, p.Bad)...) {
			p.UsedBy = uses[p.ID]
			all = append(all, p)
		}
	}
	return all, nil
}

func (c *Catalog) uses(ctx context.Context) (map[string][]Use, error) {
	uses := map[string][]Use{}
	for row, err := range categories.List(ctx, c.store, assay.Query{ByKey: true}) {
		if err != nil {
			return nil, err
		}
		for _, f := range row.Value.Fields {
			id := row.Value.promptOf(f.Name)
			uses[id] = append(uses[id], Use{row.Key, f.Name})
		}
	}
	return uses, nil
}

// PromptHistory returns every version of a prompt, newest first.
func (c *Catalog) PromptHistory(ctx context.Context, id string) ([]Prompt, error) {
	if _, err := find(ctx, c.store, prompts, "prompt", id); err != nil {
		return nil, err
	}
	return collect(ctx, c.store, versions, assay.Query{Prefix: id + "/", Descending: true})
}

func collect[T any](ctx context.Context, s assay.Store, t record.Table[T], q assay.Query) ([]T, error) {
	var all []T
	for row, err := range t.List(ctx, s, q) {
		if err != nil {
			return nil, err
		}
		all = append(all, row.Value)
	}
	return all, nil
}

// SavePrompt adds a version with p's text and note, unless the text is unchanged,
// and returns the current version. p.Version is the one that was edited, or 0 for
// a new prompt. The next run redoes the fields that use it, and their dependants.
func (c *Catalog) SavePrompt(ctx context.Context, by string, p Prompt) (Prompt, error) {
	if !isPromptID(p.ID) {
		return Prompt{}, invalidf(
			"the prompt id %.80q must be up to 128 letters, digits, dots, hyphens and underscores", p.ID)
	}
	err := c.commit(ctx, func(b *batch) error {
		current, err := prompts.Find(ctx, c.store, p.ID)
		switch {
		case err != nil:
			return err
		case current.Version == "" && p.Version != 0:
			return notFoundf("there is no prompt %q", p.ID)
		case current.Value.Version != p.Version:
			return assay.Errorf(assay.KindConflict, "%s saved version %d of the prompt %q meanwhile",
				current.Value.By, current.Value.Version, p.ID)
		case current.Version != "" && p.sameText(current.Value):
			return checkBy(by)
		}
		b.log(by, "prompt.save", p.ID, fmt.Sprint("version ", b.addVersion(by, p, current).Version))
		return nil
	})
	if err != nil {
		return Prompt{}, err
	}
	return c.Prompt(ctx, p.ID)
}

// RollBack adds a version with the text of the version to. current is the
// version that the editor saw as the latest.
func (c *Catalog) RollBack(ctx context.Context, by, id string, to, current int) (Prompt, error) {
	history, err := c.PromptHistory(ctx, id)
	if err != nil {
		return Prompt{}, err
	}
	i := slices.IndexFunc(history, func(p Prompt) bool { return p.Version == to })
	if i < 0 {
		return Prompt{}, notFoundf("the prompt %q has no version %d", id, to)
	}
	p := history[i]
	p.Version, p.Note = current, fmt.Sprintf("rolled back to version %d", to)
	return c.SavePrompt(ctx, by, p)
}

// Diff compares two versions of a prompt, part by part and line by line.
func Diff(from, to Prompt) []DiffLine {
	var diff []DiffLine
	for i, part := range from.parts() {
		diff = append(diff, diffLines(part[0], splitLines(part[1]), splitLines(to.parts()[i][1]))...)
	}
	return diff
}

func splitLines(text string) []string {
	if text == "" {
		return nil
	}
	return strings.Split(text, "\n")
}

// diffLines keeps a longest common subsequence of a and b. Texts too long for
// its table count as replaced whole.
func diffLines(part string, a, b []string) (diff []DiffLine) {
	common := map[[2]int]int{} // The length of that subsequence from each pair of lines on.
	for i := len(a) - 1; i >= 0 && len(a)*len(b) <= 250_000; i-- {
		for j := len(b) - 1; j >= 0; j-- {
			common[[2]int{i, j}] = max(common[[2]int{i + 1, j}], common[[2]int{i, j + 1}])
			if a[i] == b[j] {
				common[[2]int{i, j}] = common[[2]int{i + 1, j + 1}] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(a) || j < len(b); {
		switch {
		case i < len(a) && j < len(b) && a[i] == b[j]:
			diff, i, j = append(diff, DiffLine{part, "=", a[i]}), i+1, j+1
		case j == len(b) || (i < len(a) && common[[2]int{i + 1, j}] >= common[[2]int{i, j + 1}]):
			diff, i = append(diff, DiffLine{part, "-", a[i]}), i+1
		default:
			diff, j = append(diff, DiffLine{part, "+", b[j]}), j+1
		}
	}
	return diff
}
