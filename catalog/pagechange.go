package catalog

import (
	"strings"
	"unicode"

	"github.com/assay/assay"
)

// pageTexts holds the text of pages by URL, and that of the first under startPage too.
type pageTexts map[string]string

const startPage = ""

func textsOf(doc *assay.Document) pageTexts {
	texts := pageTexts{}
	for i, page := range doc.Pages {
		_, text, _ := strings.Cut(doc.Text[page.Start:page.End], "\n") // The first line names the page.
		if texts[page.URL] = text; i == 0 {
			texts[startPage] = text
		}
	}
	return texts
}

// document returns the texts in the form in which they are stored.
func (texts pageTexts) document() *assay.Document {
	doc := &assay.Document{}
	for url, text := range texts {
		doc.Pages = append(doc.Pages, assay.Page{URL: url, Start: len(doc.Text), End: len(doc.Text) + len(text)})
		doc.Text += text
	}
	return doc
}

// pageChange compares two versions of a page by their distinct words.
type pageChange struct {
	// old counts the words of the old version outside its quotes, and kept those that the new one has.
	old, kept int
	// all counts the words of the new version, and foreign those that the old one lacks.
	all, foreign int
	// quoted says that one of the old quotes still stands.
	quoted bool
	// retitled says that the old main heading is gone. A site's frame can outweigh all other words.
	retitled bool
}

func comparePages(then, now string, quotes []string) (c pageChange) {
	rest := then
	for _, quote := range quotes {
		rest, c.quoted = strings.ReplaceAll(rest, quote, " "), c.quoted || strings.Contains(now, quote)
	}
	if title := mainHeading(then); title != "" {
		c.retitled = !strings.Contains(now, title)
	}
	before, after := wordsOf(then), wordsOf(now)
	for word := range wordsOf(rest) {
		if c.old++; after[word] {
			c.kept++
		}
	}
	for word := range after {
		if c.all++; !before[word] {
			c.foreign++
		}
	}
	return c
}

// mainHeading returns the line of the first heading of the highest level, or "".
func mainHeading(text string) string {
	for _, level := range []string{"# ", "## ", "### "} {
		if _, rest, ok := strings.Cut("\n"+text, "\n"+level); ok {
			title, _, _ := strings.Cut(rest, "\n")
			return "# " + title
		}
	}
	return ""
}

// replaced reports whether another text stands in the page's place, as a wall
// does. A page that is only shorter, and still backs a value, is not replaced.
func (c pageChange) replaced() bool {
	shortened := c.quoted && (c.old == 0 || 3*c.foreign <= c.all)
	return (c.old == 0 || 2*c.kept < c.old) && !shortened || c.retitled && !c.quoted
}

// intact reports whether the page has enough other text to tell, and has kept nearly all of it.
func (c pageChange) intact() bool { return c.old >= 5 && 5*c.kept >= 4*c.old }

func wordsOf(text string) map[string]bool {
	words := map[string]bool{}
	apart := func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N) }
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), apart) {
		words[word] = true
	}
	return words
}
