// This program runs the main job as a host would, against an invented site and a
// scripted vendor on loopback. scripts/check-install builds it outside the checkout.
package main

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
)

type Project struct {
	Name string `json:"name"`
}

func main() {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, "<html><body><h1>Projekt Lernraum KI</h1><p>Wir erproben KI in der Lehre.</p>")
	}))
	defer site.Close()
	vendor := assaytest.NewServer(assaytest.NewScript(
		assaytest.Reply(`{"value": {"name": "Lernraum KI"},
			"evidence": [{"path": "/name", "quote": "projekt lernraum ki", "confidence": 0.95}]}`),
		assaytest.Reply(`{"verdicts": [{"path": "/name", "notes": "It is the title.",
			"score": 0.9, "level": "HIGH", "cleaned": null}]}`),
	))
	defer vendor.Close()

	claude := must(anthropic.New("claude", &anthropic.Options{BaseURL: vendor.URL}))
	models := must(chain.Providers([]chain.Model{{Name: "claude", Provider: claude}}, nil))
	projects := must(extract.New[Project](models, nil))
	crawler := must(crawl.New(&crawl.Options{AllowPrivate: true}))

	res := must(assay.Then(crawler.Crawl, projects.Extract)(context.Background(), site.URL))
	name := res.Fields["/name"]
	fmt.Println(res.Value.Name, name.Accepted, name.Quote)
}

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
