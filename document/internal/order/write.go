package order

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
)

// Writer writes the pages of one file. It writes their repeated headers and footers once.
type Writer struct {
	b *compose.Builder
	// margins holds the lines at the edges of earlier pages, each with its distance from the edge.
	margins map[string]float64

	// These describe the page that is being written.
	number                  int
	width, height, bodySize float64
	rules                   Rules
	compounds               map[string]bool
	// notes holds the lowest baseline at which each number starts a line in small print.
	notes map[string]float64
}

// NewWriter returns a Writer that writes to b.
func NewWriter(b *compose.Builder) *Writer { return &Writer{b: b, margins: map[string]float64{}} }

// Page is what a page shows.
type Page struct {
	Number        int
	Width, Height float64
	Words         []Word
	// Rules are the bounds of its straight lines.
	Rules []Rect
}

// Page writes a page.
func (w *Writer) Page(p Page) {
	words := slices.DeleteFunc(p.Words, func(word Word) bool { return strings.TrimSpace(word.Text) == "" })
	w.number, w.width, w.height, w.compounds = p.Number, p.Width, p.Height, map[string]bool{}
	w.bodySize = median(words, func(word Word) float64 { return word.Size })
	for _, word := range words {
		if strings.Contains(word.Text, "-") {
			w.compounds[bare(word.Text)] = true
		}
	}
	for i, group := range directions(words) {
		rows := rowsOf(group)
		w.rules = NewRules(p.Rules, group[0].Angle)
		if i == 0 {
			rows = w.withoutRepeats(rows, Rect{X1: p.Width, Y1: p.Height}.Turned(group[0].Angle))
		}
		w.notes = map[string]float64{}
		for _, r := range rows {
			if first := r.run[0]; first.Raised || first.Size < 0.95*w.bodySize {
				w.notes[raisedPart.FindString(first.Text)] = r.baseline
			}
		}
		space := usualSpace(rows)
		for _, part := range columns(rows, 0) {
			for _, block := range blocks(part, 3.5) {
				w.block(block, space)
			}
		}
	}
}

func bare(word string) string { return strings.ToLower(strings.TrimFunc(word, unicode.IsPunct)) }

var pageNumber = regexp.MustCompile(
	`(?i)\b(page|seite|blatt|pagina|p\.|s\.):? ?\d+( ?(/|of|von|sur|van|de) ?\d+)?|^\W*\d{1,4}( ?/ ?\d+)?\W*$`)

// withoutNumber returns the text of a header or footer without the page's number. A bare number
// must be this page's, and stand apart: "Invoice 2" on the second page is not the first page's "Invoice 1".
func (w *Writer) withoutNumber(words run) string {
	apart := func(i, neighbour int) bool {
		if neighbour < 0 || neighbour == len(words) {
			return true
		}
		left, right := words[min(i, neighbour)], words[max(i, neighbour)]
		return math.Abs(right.Start-left.End) > 2*left.Size || strings.Trim(words[neighbour].Text, "-–—|·•/") == ""
	}
	own := strconv.Itoa(w.number)
	for i, word := range words {
		if number, _, _ := strings.Cut(word.Text, "/"); number == own && apart(i, i-1) && apart(i, i+1) {
			words[i].Text = "0" + word.Text[len(own):]
		}
	}
	return pageNumber.ReplaceAllString(words.text(), "#")
}

// withoutRepeats drops the blocks at the top and the bottom that an earlier page has in the same place.
func (w *Writer) withoutRepeats(rows []row, page Rect) []row {
	parts := blocks(rows, 1)
	seen := map[string]float64{}
	repeats := func(part []row, edge float64) bool {
		if math.Abs(part[0].baseline-edge) > page.Height()/6 ||
			math.Abs(part[len(part)-1].baseline-edge) > page.Height()/6 {
			return false
		}
		key, distance := w.withoutNumber(wordsOf(part)), part[0].baseline-edge
		before, known := w.margins[key]
		seen[key] = distance
		return known && math.Abs(before-distance) < part[0].size
	}
	first, end := 0, len(parts)
	for i, part := range parts {
		if repeats(part, page.Y0) && i == first {
			first++
		}
	}
	for i, part := range slices.Backward(parts) {
		if repeats(part, page.Y1) && i == end-1 {
			end--
		}
	}
	for key, distance := range seen {
		w.margins[key] = distance
	}
	if first >= end { // It is all that the page says.
		return rows
	}
	return slices.Concat(parts[first:end]...)
}

// block writes rows that have no wide space between them, as tables and paragraphs.
func (w *Writer) block(rows []row, space float64) {
	lines := make([]line, len(rows))
	for i := range rows {
		lines[i] = cut(rows, i, space, w.rules)
	}
	start := 0 // of the lines not yet written
	for i := 0; i < len(lines); i++ {
		if len(lines[i].cells) < 2 {
			continue
		}
		first, end := tableAround(lines, start, i)
		if first < end {
			w.paragraphs(lines[start:first])
			w.table(table(lines[first:end], w.rules))
			start, i = end, end-1
		}
	}
	w.paragraphs(lines[start:])
}

// tableAround returns the table whose first line with several cells is lines[at],
// or an empty range if no other follows. It starts no sooner than at start.
func tableAround(lines []line, start, at int) (first, end int) {
	const maxBetween = 8
	last, widest := at, len(lines[at].cells)
	// A line with one cell belongs to the table unless it runs through the last gap of the row before, or is a title.
	inside := func(i int) bool {
		l, cells := lines[i], lines[last].cells
		title := l.size > 1.15*lines[last].size ||
			(l.top()-lines[i-1].bottom() > 1.2*l.size && l.start() < cells[0].end())
		return !title && (l.end() < cells[len(cells)-1].start() || l.start() > cells[len(cells)-2].end())
	}
	for i := at + 1; i < len(lines) && i-last <= maxBetween && (len(lines[i].cells) > 1 || inside(i)); i++ {
		l := lines[i]
		if len(l.cells) < 2 {
			continue
		}
		// After some space, a line with other columns or a wider head starts another table. Large print is in none.
		space := (l.top() - lines[last].bottom()) / l.size
		head := space > 2 && len(l.cells) > widest && !slices.ContainsFunc(l.cells, run.numeric)
		large := last == at && lines[at].size > 1.5*l.size && l.run[0].Order > 0 // OCR's sizes are rough.
		if large || head || space > 1 && !fit(lines[last], l) && !fit(lines[at], l) {
			break
		}
		last, widest = i, max(widest, len(l.cells))
	}
	if last == at {
		return 0, 0
	}
	first, end = at, last+1
	if at > start && centred(lines[at-1], lines[at], lines[at+1]) {
		first--
	}
	for end < len(lines) && inside(end) && lines[end].top()-lines[end-1].bottom() < 0.45*lines[end].size {
		end++
	}
	return first, end
}

func (w *Writer) table(rows [][]run) {
	cells := make([][]compose.Cell, len(rows))
	for i, row := range rows {
		for _, cell := range row {
			cells[i] = append(cells[i], w.spans(cell))
		}
	}
	w.b.Table(cells)
}

// paragraphs writes lines as they stand, except that a word or heading that is broken over two is joined.
func (w *Writer) paragraphs(lines []line) {
	w.b.Break()
	heading := func(l line) bool {
		return len(l.cells) == 1 && l.size > 1.3*w.bodySize && len(l.run) <= 15 && l.run[0].Order > 0 && !l.numeric()
	}
	for i := 0; i < len(lines); i++ {
		l, prefix := lines[i], ""
		if heading(l) {
			prefix = "## "
		}
		follows := func() bool {
			return i+1 < len(lines) && lines[i+1].top()-lines[i].bottom() < 0.75*lines[i].size &&
				heading(lines[i+1]) == heading(l)
		}
		for len(l.cells) == 1 && follows() && len(lines[i+1].cells) == 1 &&
			(heading(l) || broken(lines[i].run[len(lines[i].run)-1].Text, lines[i+1].run[0].Text)) {
			i++
			l.cells[0] = append(slices.Clip(l.cells[0]), lines[i].run...)
		}
		cells := make([]compose.Cell, len(l.cells))
		for k, cell := range l.cells {
			cells[k] = w.spans(cell)
		}
		if w.b.Line(prefix, cells...); !follows() {
			w.b.Break()
		}
	}
}

// broken reports whether a line's last word goes on in the next line. "Ein- und Ausgang" does not.
func broken(last, next string) bool {
	stem, hyphen := strings.CutSuffix(last, "-")
	before, _ := utf8.DecodeLastRuneInString(stem)
	after, _ := utf8.DecodeRuneInString(next)
	// "RE-2031-" goes on too, but the hyphen of "120,00-" is a minus.
	code := hyphen && unicode.IsDigit(before) && unicode.IsDigit(after) &&
		strings.ContainsFunc(stem, unicode.IsLetter) && !strings.ContainsAny(stem, ".,")
	return code || hyphen && unicode.IsLetter(before) && unicode.In(after, unicode.L, unicode.N) &&
		!slices.Contains([]string{"und", "oder", "bzw.", "sowie", "and", "or"}, next)
}

// spans returns words, which may come from several lines, with their boxes.
func (w *Writer) spans(words run) compose.Cell {
	if share(words, func(word Word) bool { return strings.ContainsFunc(word.Text, rightToLeft) }) > 0.5 {
		words = slices.Clone(words)
		slices.Reverse(words)
	}
	spans := make(compose.Cell, len(words))
	part := func(x, whole float64) float64 { return math.Round(min(max(x/whole, 0), 1)*1e4) / 1e4 }
	for i, word := range words {
		spans[i] = compose.Span{Text: word.Text, Word: assay.Word{
			X0: part(word.Box.X0, w.width), Y0: part(word.Box.Y0, w.height),
			X1: part(word.Box.X1, w.width), Y1: part(word.Box.Y1, w.height), Confidence: word.Confidence,
		}}
		if word.Raised {
			spans[i].Text = w.raised(word, i == 0)
		}
		if word.Struck && (i == 0 || !words[i-1].Struck) {
			spans[i].Text = "~~" + spans[i].Text
		}
		if word.Struck && (i+1 == len(words) || !words[i+1].Struck) {
			spans[i].Text += "~~"
		}
		if i == 0 {
			continue
		}
		before := words[i-1]
		if word.Baseline-before.Baseline < 0.7*before.Size && !word.carried {
			spans[i].Glued = word.Raised && word.Start-before.End < 0.5*before.Size ||
				!word.Spaced && word.Struck == before.Struck && math.Abs(word.Start-before.End) < 0.1*word.Size
		} else if spans[i].Glued = broken(before.Text, word.Text); spans[i].Glued {
			first, _ := utf8.DecodeRuneInString(word.Text)
			if unicode.IsLower(first) && !w.compounds[bare(before.Text+word.Text)] {
				spans[i-1].Text = strings.TrimSuffix(spans[i-1].Text, "-")
			}
		}
	}
	return spans
}

var raisedPart = regexp.MustCompile(`^\d*(,\d+)*`)

// raised writes a footnote's mark as "[^1]". Without such a note further down it may be a power, and becomes "^1".
func (w *Writer) raised(word Word, first bool) string {
	mark := raisedPart.FindString(word.Text)
	if note, known := w.notes[mark]; first || known && note > word.Baseline {
		return "[^" + mark + "]" + word.Text[len(mark):]
	}
	return "^" + word.Text
}

func rightToLeft(r rune) bool { return r >= 0x590 && unicode.In(r, unicode.Hebrew, unicode.Arabic) }
