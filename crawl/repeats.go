package crawl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/htmlmd"
)

// withoutFrame returns the pages' texts, with the site's frame left only on the first
// page that has it. A line can be frame if it stands on every page, or on most and at
// least three. In a page's content, such a line is an equal value, and stays.
func withoutFrame(pages []*page) []string {
	bodies := []string{pages[0].Markdown}
	if len(pages) == 1 {
		return bodies
	}
	// on holds, by line, the pages that have it.
	on, webPages := map[string][]int{}, 0
	for i, p := range pages {
		if p.file != nil { // It has no frame.
			continue
		}
		webPages++
		for line := range strings.SplitSeq(p.Markdown, "\n") {
			if seen := on[line]; len(seen) == 0 || seen[len(seen)-1] != i {
				on[line] = append(seen, i)
			}
		}
	}
	for i := 1; i < len(pages); i++ {
		bodies = append(bodies, dropFrame(pages[i].Content, func(line string) bool {
			seen := on[line]
			return len(seen) > 0 && seen[0] < i && (len(seen) == webPages || len(seen) >= 3 && 2*len(seen) > webPages)
		}))
	}
	return bodies
}

func dropFrame(c *Content, repeats func(line string) bool) string {
	lines, zones := strings.Split(c.Markdown, "\n"), c.zones
	if len(zones) != len(lines) { // The text is not from HTML, or a converter has changed it.
		zones = make([]htmlmd.Zone, len(lines))
	}
	// The page's own text runs from first to last.
	first, last := len(lines), -1
	for i, line := range lines {
		if line != "" && zones[i] != htmlmd.ZoneFrame && (zones[i] == htmlmd.ZoneContent || !repeats(line)) {
			first, last = min(first, i), i
		}
	}
	keep := make([]bool, len(lines))
	next := -1 // The line with text that follows.
	for i, line := range slices.Backward(lines) {
		switch {
		case line == "":
			continue
		case zones[i] == htmlmd.ZoneContent || !repeats(line):
			keep[i] = true
		case next >= 0 && keep[next] && introduces(line, lines[next]) && zones[i] == zones[next]:
			keep[i] = true
		case zones[i] != htmlmd.ZoneFrame:
			amidOwn := zones[i] == htmlmd.ZoneUnknown && first < i && (i < last || i <= last+2 && len(line) < shortLine)
			keep[i] = amidOwn && i < last || (amidOwn || statesValue(line)) && !isImprint(line)
		}
		next = i
	}
	var kept []string
	for i, line := range lines {
		if keep[i] || line == "" && len(kept) > 0 && kept[len(kept)-1] != "" {
			kept = append(kept, line)
		}
	}
	return strings.TrimSpace(strings.Join(kept, "\n"))
}

// shortLine is the length up to which the line after a page's own text may be its last
// value, such as a job title.
const shortLine = 30

// introduces reports whether line is the heading or table header of next.
func introduces(line, next string) bool {
	if strings.HasPrefix(line, "|") {
		return strings.HasPrefix(next, "|")
	}
	return strings.HasPrefix(line, "#") && !strings.HasPrefix(next, "#")
}

func statesValue(line string) bool {
	return strings.ContainsAny(line, "0123456789") || strings.HasPrefix(line, "|") || strings.Contains(line, ": ")
}

var (
	imprintLine = regexp.MustCompile(`\b\d{4,5} \p{Lu}|\w@\w|©|(?i:copyright|impressum|imprint|\b(?:tel|fax|phone))`)
	moneyLine   = regexp.MustCompile(`\p{Sc}|\b(?:Euro|EUR|CHF|USD)\b`)
)

// isImprint reports whether a line is what sites write at the foot of every page.
func isImprint(line string) bool {
	return imprintLine.MatchString(line) && !moneyLine.MatchString(line)
}

// newMetadata returns a page's metadata without the things that earlier pages have
// stated in full, and adds it to stated. A product keeps a price that another has too.
func newMetadata(all []assay.Meta, stated map[assay.Meta]bool) []assay.Meta {
	thing := func(m assay.Meta) string {
		name, _, _ := strings.Cut(m.Key, ".")
		return m.Source + " " + name
	}
	isNew := map[string]bool{}
	for _, m := range all {
		if !stated[m] {
			isNew[thing(m)], stated[m] = true, true
		}
	}
	return slices.DeleteFunc(slices.Clone(all), func(m assay.Meta) bool { return !isNew[thing(m)] })
}
