package assay_test

import (
	"context"
	"fmt"
	"io"
	"log"
	"net/http"
	"strings"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/job"
)

// A weekly run that reads each site once, however often it is started. The site
// and the model's reply are invented.
func Example_weeklyRun() {
	type Project struct {
		Lead *string `json:"lead"`
	}
	model := assaytest.NewScript(assaytest.Reply(
		`{"value": {"lead": "Ada Example"},
		"evidence": [{"path": "/lead", "quote": "led by Ada Example", "confidence": 0.9}]}`))
	site := func(*http.Request) (*http.Response, error) {
		page := strings.NewReader("<html><h1>Moorlicht</h1><p>The project is led by Ada Example.</p></html>")
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(page)}, nil
	}

	projects, err := extract.New[Project](model, &extract.Options{NoJudge: true})
	if err != nil {
		log.Fatal(err)
	}
	crawler, err := crawl.New(&crawl.Options{Fetcher: site, IgnoreRobots: true})
	if err != nil {
		log.Fatal(err)
	}
	profiles, err := job.New(memory.NewStore(), "profiles", assay.Then(crawler.Crawl, projects.Extract), nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx, stop := context.WithCancel(context.Background())
	var workers sync.WaitGroup
	workers.Go(func() { _ = profiles.Run(ctx) })

	const week, url = "2031-W18", "https://project.example"
	for range 2 {
		res, err := profiles.Do(ctx, week+"/"+url, url)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println(*res.Value.Lead, res.Fields["/lead"].Accepted, "after", model.Calls(), "call")
	}
	stop()
	workers.Wait()
	// Output:
	// Ada Example true after 1 call
	// Ada Example true after 1 call
}
