package assay

import (
	"cmp"
	"encoding/json"
	"errors"
	"math"
	"slices"
	"sort"
	"strconv"
	"strings"
)

// Place is where a passage of a [Document] stands in the file that it was read
// from. It is empty for a web page or plain text.
type Place struct {
	// Attachment names the attached file that holds the passage. The names of
	// nested attachments are joined by "/".
	Attachment string `json:"attachment,omitempty"`
	// Page is the page or slide on which the passage starts, from 1. Within an
	// attachment, it counts that file's pages.
	Page int `json:"page,omitempty"`
	// Boxes enclose the passage, one for each line or table cell.
	Boxes []Box `json:"boxes,omitempty"`
	// Sheet and Cell place the passage in a spreadsheet: "B7", or "B7:D8".
	Sheet string `json:"sheet,omitempty"`
	Cell  string `json:"cell,omitempty"`
	// OCRConfidence is the lowest confidence, from 0 to 1, of the passage's
	// words. It is nil unless OCR read them and measured it.
	OCRConfidence *float64 `json:"ocr_confidence,omitempty"`
	// Transcribed says that a model read the passage from a picture, so the
	// text itself may be wrong.
	Transcribed bool `json:"transcribed,omitempty"`
}

// Box is a rectangle on a page, as shares of the page's width and height from
// its top left. The page is turned as a [PageRenderer] draws it.
type Box struct {
	Page int     `json:"page"`
	X0   float64 `json:"x0"`
	Y0   float64 `json:"y0"`
	X1   float64 `json:"x1"`
	Y1   float64 `json:"y1"`
}

// Region is a part of a [Document]'s text that came from one page, slide, sheet
// or attachment. A page may have several.
type Region struct {
	// Start and End are byte offsets in Document.Text.
	Start int `json:"start"`
	End   int `json:"end"`
	// Attachment, Page, Sheet and Transcribed are as in [Place].
	Attachment  string `json:"attachment,omitempty"`
	Page        int    `json:"page,omitempty"`
	Sheet       string `json:"sheet,omitempty"`
	Transcribed bool   `json:"transcribed,omitempty"`
	Words       Words  `json:"words,omitempty"`
	Cells       Cells  `json:"cells,omitempty"`
}

// Word is a word on a page.
type Word struct {
	// Start and End are byte offsets from the Start of the word's [Region].
	Start, End int
	// X0, Y0, X1 and Y1 are as in [Box]. JSON keeps four decimals.
	X0, Y0, X1, Y1 float64
	// Confidence is that of OCR, from 0.01 to 1. Zero means unmeasured.
	Confidence float64
}

// Cell is a cell of a sheet.
type Cell struct {
	// Start and End are byte offsets from the Start of the cell's [Region].
	Start, End int
	// Row and Column count from 1.
	Row, Column int
}

// PlaceOf returns the place of Text[start:end]. Of a passage that runs on into
// another sheet or file, it describes the first part.
func (d *Document) PlaceOf(start, end int) Place {
	var p Place
	if d == nil || start >= end {
		return p
	}
	regions := d.Layout[sort.Search(len(d.Layout), func(i int) bool { return d.Layout[i].End > start }):]
	for i, r := range regions {
		if r.Start >= end || (i > 0 && (r.Attachment != p.Attachment || r.Sheet != p.Sheet)) {
			break
		}
		if r.Start < 0 || r.End < r.Start || r.End > len(d.Text) {
			continue // The host has changed Text.
		}
		p.Attachment, p.Sheet, p.Page = r.Attachment, r.Sheet, cmp.Or(p.Page, r.Page)
		p.Transcribed = p.Transcribed || r.Transcribed
		p.Cell = cmp.Or(p.Cell, r.Cells.span(start-r.Start, end-r.Start))
		p.addWords(r, d.Text[r.Start:r.End], start-r.Start, end-r.Start)
	}
	return p
}

// addWords adds the words of r that touch text[start:end].
func (p *Place) addWords(r Region, text string, start, end int) {
	words := r.Words[sort.Search(len(r.Words), func(i int) bool { return r.Words[i].End > start }):]
	for i, w := range words {
		if w.Start >= end || w.Start < 0 || w.Start > len(text) {
			break
		}
		if w.Confidence > 0 && (p.OCRConfidence == nil || w.Confidence < *p.OCRConfidence) {
			p.OCRConfidence = new(w.Confidence)
		}
		switch {
		case w.X1 <= w.X0: // It has no box.
		case i > 0 && len(p.Boxes) > 0 && words[i-1].continuedBy(w, text):
			b := &p.Boxes[len(p.Boxes)-1]
			b.X0, b.Y0, b.X1, b.Y1 = min(b.X0, w.X0), min(b.Y0, w.Y0), max(b.X1, w.X1), max(b.Y1, w.Y1)
		default:
			p.Boxes = append(p.Boxes, Box{r.Page, w.X0, w.Y0, w.X1, w.Y1})
		}
	}
}

// continuedBy reports whether next follows w in one line, which may run across or down the page.
func (w Word) continuedBy(next Word, text string) bool {
	inLine := (next.Y0 < w.Y1 && w.Y0 < next.Y1) || (next.X0 < w.X1 && w.X0 < next.X1)
	return inLine && 0 <= w.End && w.End < next.Start && strings.Trim(text[w.End:next.Start], " ") == ""
}

// span names the cells that touch the bytes from start to end.
func (cells Cells) span(start, end int) string {
	cells = cells[sort.Search(len(cells), func(i int) bool { return cells[i].End > start }):]
	cells = cells[:sort.Search(len(cells), func(i int) bool { return cells[i].Start >= end })]
	if len(cells) == 0 {
		return ""
	}
	first, last := cells[0], cells[len(cells)-1]
	for _, c := range cells {
		first.Column, last.Column = min(first.Column, c.Column), max(last.Column, c.Column)
	}
	if len(cells) == 1 {
		return first.name()
	}
	return first.name() + ":" + last.name()
}

func (c Cell) name() string {
	name := strconv.Itoa(c.Row)
	for n := c.Column; n > 0; n = (n - 1) / 26 {
		name = string(rune('A'+(n-1)%26)) + name
	}
	return name
}

// Words are in the order of the text. Documents are stored, so their JSON is one
// array with seven integers a word: the bytes since the last word, its length, X0
// less the last word's X1, Y0 less the last Y0, its width, Y1 less the last Y1
// (all in ten-thousandths), and its confidence in percent.
type Words []Word

const boxUnits = 10000

// MarshalJSON writes the compact form.
func (words Words) MarshalJSON() ([]byte, error) {
	units := func(share float64) int { return int(math.Round(share * boxUnits)) }
	flat := make([]int, 0, 7*len(words))
	var last Word
	for _, w := range words {
		flat = append(flat, w.Start-last.End, w.End-w.Start, units(w.X0)-units(last.X1), units(w.Y0)-units(last.Y0),
			units(w.X1)-units(w.X0), units(w.Y1)-units(last.Y1), int(math.Round(w.Confidence*100)))
		last = w
	}
	return json.Marshal(flat)
}

// UnmarshalJSON reads the compact form.
func (words *Words) UnmarshalJSON(data []byte) (err error) {
	var end, x1, y0, y1 int
	*words, err = unpack(data, 7, func(n []int) Word {
		start, x0 := end+n[0], x1+n[2]
		end, x1, y0, y1 = start+n[1], x0+n[4], y0+n[3], y1+n[5]
		share := func(units int) float64 { return float64(units) / boxUnits }
		return Word{start, end, share(x0), share(y0), share(x1), share(y1), float64(n[6]) / 100}
	})
	return err
}

// Cells are in the order of the text. Their JSON is one array with four integers
// a cell: the bytes since the last cell, its length, the rows since the last
// cell, and its column.
type Cells []Cell

// MarshalJSON writes the compact form.
func (cells Cells) MarshalJSON() ([]byte, error) {
	flat := make([]int, 0, 4*len(cells))
	var last Cell
	for _, c := range cells {
		flat = append(flat, c.Start-last.End, c.End-c.Start, c.Row-last.Row, c.Column)
		last = c
	}
	return json.Marshal(flat)
}

// UnmarshalJSON reads the compact form.
func (cells *Cells) UnmarshalJSON(data []byte) (err error) {
	var last Cell
	*cells, err = unpack(data, 4, func(n []int) Cell {
		last = Cell{last.End + n[0], last.End + n[0] + n[1], last.Row + n[2], n[3]}
		return last
	})
	return err
}

// unpack reads a JSON array of integers, width of them for each item.
func unpack[T any](data []byte, width int, item func([]int) T) ([]T, error) {
	var flat []int
	if err := json.Unmarshal(data, &flat); err != nil {
		return nil, err
	}
	if len(flat)%width != 0 {
		return nil, errors.New("a document's layout is cut off")
	}
	var items []T
	for numbers := range slices.Chunk(flat, width) {
		items = append(items, item(numbers))
	}
	return items, nil
}
