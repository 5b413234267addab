package catalog_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
)

func must[T any](v T, err error) T {
	if err != nil {
		log.Panic(err)
	}
	return v
}

// Without Options.Models, the fields' rules fill what they can.
func Example() {
	sites := must(samplesite.Start(0))
	defer sites.Close()
	ctx, stop := context.WithCancel(context.Background())
	defer stop()

	c := must(catalog.New(memory.NewStore(), &catalog.Options{Crawl: crawl.Options{AllowPrivate: true, Delay: -1}}))
	go func() { _ = c.Run(ctx) }()

	category := must(catalog.ParseCategory([]byte(`
name: projects
template: "{name} is funded by {funder}."
fields:
  - {name: name, extract: The project's name, rules: {meta: ResearchProject.name, confidence: 0.9}}
  - {name: funder, extract: Who pays for it, rules: {pattern: 'Die (.+) fördert', confidence: 0.5}}
`)))
	must(c.SaveCategory(ctx, "ada", category))
	list := must(c.ImportSources(ctx, "ada", "projects", strings.NewReader(sites.URLs[0])))
	run := must(c.Start(ctx, "ada", &catalog.RunOptions{Sources: list.IDs}))
	report := must(c.Wait(ctx, run.ID, nil))
	fmt.Println(report.Changed, "changed,", report.InReview, "in review")

	for r, err := range c.Reviews(ctx, catalog.ReviewFilter{}) {
		x := must(r, err).Extraction
		fmt.Printf("%s: %s (%s)\n", x.Field, x.Value, x.Reason)
		must(c.Decide(ctx, "ada", r.Source.ID, x.Field, x.Revision, catalog.Decision{Action: catalog.Accept}))
	}
	fmt.Print(must(c.PublishedProfile(ctx, list.IDs[0])).Markdown)
	// Output:
	// 1 changed, 1 in review
	// funder: "Stiftung Weites Land" (low_confidence)
	// Moorlicht is funded by Stiftung Weites Land.
}
