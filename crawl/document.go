package crawl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
)

// pageMark starts the line that opens each fetched page in a document's text.
const pageMark = "[Page: "

// Markdown returns a document's text with the fetch time added to the line that
// opens each page:
//
//	[Page: https://project.example/team | type: team | fetched: 2031-05-04T09:30:00Z]
//
// Use it to show or export a document. Text itself has no times, so that it stays
// the same while the pages do.
func Markdown(doc *assay.Document) string {
	if doc == nil {
		return ""
	}
	var out strings.Builder
	done := 0
	for _, p := range doc.Pages {
		opening := openingLine(p)
		if p.Start < done || p.Start > len(doc.Text) || !strings.HasPrefix(doc.Text[p.Start:], opening) {
			continue
		}
		end := p.Start + len(opening) - len("]")
		out.WriteString(doc.Text[done:end] + " | fetched: " + p.FetchedAt.UTC().Format(time.RFC3339))
		done = end
	}
	return out.String() + doc.Text[done:]
}

func openingLine(p assay.Page) string {
	return fmt.Sprintf("%s%s | type: %s]", pageMark, p.URL, p.Type)
}

// assemble joins pages into a document.
func assemble(pages []*page) *assay.Document {
	doc := &assay.Document{URL: pages[0].url.String(), Title: pages[0].Title}
	bodies := make([]string, len(pages))
	for i, p := range pages {
		bodies[i] = p.Markdown
	}
	// Often only the title has the full name, and evidence must be in the text.
	if first := pages[0]; !strings.Contains(first.Markdown, first.Title) {
		bodies[0] = strings.TrimSpace(first.Title + "\n\n" + first.Markdown)
	}
	var text strings.Builder
	stated := map[assay.Meta]int{}
	for i, body := range withoutRepeats(bodies) {
		p := pages[i]
		if i > 0 {
			text.WriteString("\n\n")
		}
		part := assay.Page{URL: p.url.String(), Title: p.Title, Type: p.pageType, FetchedAt: p.fetchedAt, Start: text.Len()}
		if !p.fetchedAt.IsZero() {
			// A page cannot pass off its text as another's.
			body = strings.TrimSpace(openingLine(part) + "\n\n" + strings.ReplaceAll(body, pageMark, "[Page "))
		}
		text.WriteString(body)
		part.End = text.Len()
		doc.Pages = append(doc.Pages, part)

		for _, m := range p.Metadata {
			if on, ok := stated[m]; !ok || on == i {
				stated[m] = i
				m.URL = part.URL
				doc.Metadata = append(doc.Metadata, m)
			}
		}
	}
	doc.Text = text.String()
	return doc
}

// minRepeatBytes is the size from which a repeat in the middle of a page is no
// coincidence, as a job title that two pages share would be.
const minRepeatBytes = 30

// spread says how a line is spread over the pages.
type spread struct {
	// first is the first page that has the line, and pages how many do.
	first, pages int
	// least is how often each of those has it.
	least int
}

// withoutRepeats removes the site's frame from all pages but the first that has
// it: the lines that stand on every page, or on most and at least three.
func withoutRepeats(bodies []string) []string {
	if len(bodies) < 2 {
		return bodies
	}
	spreads := map[string]spread{}
	for i, body := range bodies {
		counts := map[string]int{}
		for line := range strings.SplitSeq(body, "\n") {
			counts[line]++
		}
		for line, n := range counts {
			s := cmp.Or(spreads[line], spread{first: i, least: n})
			spreads[line] = spread{s.first, s.pages + 1, min(s.least, n)}
		}
	}
	out := slices.Clone(bodies)
	for i := 1; i < len(bodies); i++ {
		out[i] = dropRuns(strings.Split(bodies[i], "\n"), len(bodies) >= 3, func(line string) int {
			if s := spreads[line]; s.first < i && (s.pages == len(bodies) || s.pages >= 3 && 2*s.pages > len(bodies)) {
				return s.least
			}
			return 0
		})
	}
	return out
}

// run is a stretch of lines, from start up to end, that all repeat.
type run struct{ start, end, bytes int }

// dropRuns removes each line as often as repeats says, the longest runs first: an
// address that stands in the footer and under a person stays with the person.
func dropRuns(lines []string, manyPages bool, repeats func(line string) int) string {
	runs := findRuns(lines, repeats)
	slices.SortStableFunc(runs, func(a, b run) int { return b.bytes - a.bytes })
	dropped, drop := map[string]int{}, make([]bool, len(lines))
	for _, r := range runs {
		if r.bytes < minRepeatBytes && r.start > 0 && r.end < len(lines) && !manyPages {
			continue
		}
		for i := r.end - 1; i >= r.start; i-- {
			if line := lines[i]; dropped[line] < repeats(line) && line != "" {
				dropped[line]++
				drop[i] = true
			}
		}
	}
	var kept []string
	for i, line := range lines {
		if !drop[i] && (line != "" || len(kept) > 0 && kept[len(kept)-1] != "") {
			kept = append(kept, line)
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}

func findRuns(lines []string, repeats func(line string) int) []run {
	var runs []run
	for i := 0; i < len(lines); i++ {
		r := run{start: i, end: i}
		for r.end < len(lines) && (lines[r.end] == "" || repeats(lines[r.end]) > 0) {
			r.end++
		}
		i = r.end
		// The heading or table header of new text stays with that text.
		for r.end > r.start && r.end < len(lines) && introduces(lines[r.end-1], lines[r.end], r.start == 0) {
			r.end--
		}
		for _, line := range lines[r.start:r.end] {
			r.bytes += len(line)
		}
		if r.bytes > 0 {
			runs = append(runs, r)
		}
	}
	return runs
}

func introduces(line, next string, atTop bool) bool {
	if strings.HasPrefix(line, "|") {
		return strings.HasPrefix(next, "|")
	}
	return !atTop && (line == "" || strings.HasPrefix(line, "#") && !strings.HasPrefix(next, "#"))
}
