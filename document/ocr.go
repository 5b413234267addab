package document

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/order"
	"github.com/assay/assay/document/internal/picture"
)

// OCR reads the text in a picture of one page. Implementations are safe for
// concurrent use. If [assay.Temporary] holds for an error, the whole file fails
// with it, so that it can be tried again. Any other error is a warning for the page.
type OCR interface {
	Recognize(ctx context.Context, page assay.Image) (*Recognition, error)
}

// Recognition is what an [OCR] read: Lines if it knows where the words stand, or else a Transcript.
type Recognition struct {
	// Lines hold their words in the order of reading. The lines may be in any order.
	Lines [][]Word
	// Transcript is Markdown that a model wrote. Its findings are marked as transcribed.
	Transcript string
}

// Word is a word that an [OCR] read.
type Word struct {
	Text string
	// X0, Y0, X1 and Y1 enclose it, as shares of the picture from its top left.
	X0, Y0, X1, Y1 float64
	// Confidence is from 0 to 1. Zero means unmeasured.
	Confidence float64
}

// scan is a page that needs OCR.
type scan struct {
	// Page has the words that are there as text, and reason says why they are not enough.
	order.Page
	reason string
}

func (j *job) readPictures(b *compose.Builder, data []byte) error {
	pages := picture.Pages(data, j.opts.MaxPages)
	if err := b.AddPages(len(pages)); err != nil {
		return err
	}
	writer := order.NewWriter(b)
	for i, page := range pages {
		b.Begin(assay.Region{Page: i + 1})
		encoded, size, err := page.Image(j.opts.MaxPixels)
		if err == nil {
			blank := order.Page{Number: i + 1, Width: float64(size.X), Height: float64(size.Y)}
			scanned := scan{blank, "it is a picture"}
			err = j.recognize(b, writer, scanned, func() (assay.Image, error) { return encoded, nil })
		}
		if err != nil {
			if err := j.skip(b, fmt.Sprintf("page %d", i+1), err); err != nil {
				return err
			}
		}
	}
	return nil
}

// recognize writes what OCR reads on a page. The page's own words are exact, so they stay, even if OCR fails.
func (j *job) recognize(b *compose.Builder, writer *order.Writer, s scan, draw func() (assay.Image, error)) error {
	read, err := j.runOCR(s, draw)
	if err != nil && len(s.Words) > 0 {
		writer.Page(s.Page)
		return j.skip(b, fmt.Sprintf("a part of page %d", s.Number), err)
	} else if err != nil {
		return err
	}
	if strings.TrimSpace(read.Transcript) != "" {
		writer.Page(s.Page)
		b.Begin(assay.Region{Page: s.Number, Transcribed: true})
		b.Paragraph(read.Transcript)
		return nil
	}
	var lines [][]order.Word
	for _, line := range read.Lines {
		var words []order.Word
		for _, w := range line {
			box := order.Rect{X0: w.X0 * s.Width, Y0: w.Y0 * s.Height, X1: w.X1 * s.Width, Y1: w.Y1 * s.Height}
			known := slices.ContainsFunc(s.Words, func(own order.Word) bool { return own.Box.Contains(box.Center()) })
			if !known && box.Width() > 0 && box.Height() > 0 {
				confidence := min(math.Ceil(w.Confidence*100-1e-9)/100, 1) // as a stored document keeps it
				words = append(words, order.Word{Text: w.Text, Box: box, Confidence: max(confidence, 0)})
			}
		}
		lines = append(lines, words)
	}
	if s.Words = append(order.Scanned(lines), s.Words...); len(s.Words) == 0 {
		return errors.New("OCR found no text on it")
	}
	writer.Page(s.Page)
	return nil
}

func (j *job) runOCR(s scan, draw func() (assay.Image, error)) (*Recognition, error) {
	if j.opts.OCR == nil {
		return nil, fmt.Errorf("%s, and OCR is off", s.reason)
	}
	page, err := draw()
	if err != nil {
		return nil, err
	}
	read, err := j.opts.OCR.Recognize(j.ctx, page)
	if read == nil {
		read = &Recognition{}
	}
	return read, err
}
