package compat_test

import (
	"iter"
	"net/http"
	"net/http/httptest"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

// walkStaff walks a list of two people, and notes the pages that it downloads.
func walkStaff(h *host, downloads *[]string) iter.Seq2[*assay.Document, error] {
	site := map[string]string{
		"/":    `<p class="person"><a href="/ada">Ada</a></p><p class="person"><a href="/bo">Bo</a></p>`,
		"/ada": "<p>Ada Beispiel leads the lab.</p>", "/bo": "<p>Bo Muster keeps its books.</p>",
	}
	fetch := func(r *http.Request) (*http.Response, error) {
		w := httptest.NewRecorder()
		if w.Header().Set("ETag", `"1"`); r.Header.Get("If-None-Match") == `"1"` {
			w.WriteHeader(http.StatusNotModified)
		} else {
			*downloads = append(*downloads, r.URL.Path)
			must(w.WriteString("<html><body>" + site[r.URL.Path]))
		}
		return w.Result(), nil
	}
	return must(crawl.New(&crawl.Options{
		Store: h.store, Fetcher: fetch, IgnoreRobots: true, Delay: -1, Selectors: crawl.Selectors{Follow: ".person"},
	})).Walk(h.ctx, "https://staff.example/", nil)
}

var walkArea = area{
	name: "walk",
	write: func(h *host) {
		for doc, err := range walkStaff(h, new([]string)) {
			if must(doc, err).Pages[0].Type == crawl.PageEntry {
				break
			}
		}
		h.keep("crawl.walk")
		h.keep("crawl.page")
	},
	view: func(*host) map[string]any { return nil },
	carryOn: func(h *host) {
		if len(h.records("crawl.walk")) == 0 {
			h.Skip("the first release had no walks")
		}
		var downloads []string
		docs := all(walkStaff(h, &downloads))
		h.Len(docs, 3)
		h.Contains(docs[1].Text, "Ada Beispiel leads the lab.")
		h.Equal([]string{"/bo"}, downloads, "the other pages come from their copies")
		h.Empty(h.records("crawl.walk"), "the walk that was left has ended")
	},
}
