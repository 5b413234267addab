package document

import (
	"context"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/picture"
)

// Render draws a page of a PDF or picture, counted from 1, so that the boxes of a
// finding can be laid over it. The file may be the attachment of that name. The
// result has at most 2,000 pixels on its longer side. Render is an [assay.PageRenderer].
func (r *Reader) Render(ctx context.Context, file assay.File, attachment string, page int) (assay.Image, error) {
	return within(ctx, r, file, func(j *job) (assay.Image, error) {
		data, err := j.find(compose.Attachment{Data: file.Data}, attachment)
		if err != nil {
			return assay.Image{}, err
		}
		return j.render(data, page)
	})
}

// find returns the content of the attachment at a path.
func (j *job) find(file compose.Attachment, path string) ([]byte, error) {
	if path == "" {
		return file.Data, nil
	}
	// Listing attachments needs no OCR.
	reader, lister := *j.Reader, *j
	reader.opts.OCR, lister.Reader = nil, &reader
	for name := range strings.SplitSeq(path, "/") {
		attachments, err := lister.content(compose.New(j.name, "", j.budget), file)
		if err != nil {
			return nil, err
		}
		i := slices.Index(attachmentPaths("", attachments), name)
		if i < 0 {
			return nil, assay.Errorf(assay.KindNotFound, "it has no attachment %q", path)
		}
		file = attachments[i]
	}
	return file.Data, nil
}

func (j *job) render(data []byte, number int) (assay.Image, error) {
	const dpi, side = 150, 2000
	noPage := assay.Errorf(assay.KindNotFound, "it has no page %d that can be drawn", number)
	switch Format(data) {
	case "pdf":
		file, err := j.pdf.Open(j.ctx, data, j.opts.Password)
		if err != nil {
			return assay.Image{}, err
		}
		defer file.Close()
		if number < 1 || number > file.Pages {
			return assay.Image{}, noPage
		}
		page, err := file.Page(number)
		if err != nil {
			return assay.Image{}, err
		}
		drawn, err := page.Draw(min(dpi, 72*side/max(page.Width, page.Height)), j.opts.MaxPixels, false)
		if err != nil {
			return assay.Image{}, err
		}
		return picture.Encode(drawn, false)
	case "png", "jpeg", "tiff":
		if pages := picture.Pages(data, j.opts.MaxPages); number >= 1 && number <= len(pages) {
			whole, _, err := pages[number-1].Image(j.opts.MaxPixels)
			if err != nil {
				return assay.Image{}, err
			}
			return picture.Reduce(whole, side)
		}
	}
	return assay.Image{}, noPage
}
