package pages

import (
	"net/http"
	"slices"
	"strconv"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/web"
)

// sheet is a page that can be drawn, with the addresses of its image and its words.
type sheet struct {
	Attachment   string
	Page         int
	Image, Words string
}

func sheetsOf(key string, doc *assay.Document) (sheets []sheet) {
	for _, region := range doc.Layout {
		query := filter{}.query("key", key, "attachment", region.Attachment, "page", strconv.Itoa(region.Page))
		next := sheet{region.Attachment, region.Page, "api/item/page" + query, "api/item/words" + query}
		if region.Page > 0 && (len(region.Words) > 0 || region.Transcribed) && !slices.Contains(sheets, next) {
			sheets = append(sheets, next)
		}
	}
	return sheets
}

func pageOf(r *http.Request) (int, error) {
	page, err := strconv.Atoi(param(r, "page"))
	if err != nil || page < 1 {
		return 0, web.Errorf(http.StatusBadRequest, "page must be a number from 1")
	}
	return page, nil
}

func (s *server) pageImage(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	if s.opts.Render == nil {
		return web.Errorf(http.StatusNotFound, "the host draws no pages")
	}
	file, err := s.desk.File(r.Context(), param(r, "key"))
	if err != nil {
		return err
	}
	image, err := s.opts.Render(r.Context(), file, param(r, "attachment"), page)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", image.MediaType)
	_, _ = w.Write(image.Data) // A failed write means that the client left.
	return nil
}

// pageWords answers with a page's words, in reading order.
func (s *server) pageWords(w http.ResponseWriter, r *http.Request) error {
	page, err := pageOf(r)
	if err != nil {
		return err
	}
	c, err := s.desk.Case(r.Context(), param(r, "key"))
	if err != nil {
		return err
	}
	type word struct {
		Text string `json:"text"`
		assay.Box
	}
	words := []word{}
	for i := 0; c.Document != nil && i < len(c.Document.Layout); i++ {
		region, text := c.Document.Layout[i], c.Document.Text
		if region.Page != page || region.Attachment != param(r, "attachment") {
			continue
		}
		for _, at := range region.Words {
			if start, end := region.Start+at.Start, region.Start+at.End; 0 <= start && start < end && end <= len(text) {
				box := assay.Box{Page: page, X0: at.X0, Y0: at.Y0, X1: at.X1, Y1: at.Y1}
				words = append(words, word{text[start:end], box})
			}
		}
	}
	return web.JSON(w, http.StatusOK, map[string]any{"words": words})
}
