package catalog_test

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/catalog/site"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/examples/samplesite"
)

func weekly(ctx context.Context, c *catalog.Catalog, category catalog.Category, sources io.Reader, dir string) error {
	ctx, stop := context.WithCancel(ctx)
	var worker sync.WaitGroup
	worker.Go(func() { _ = c.Run(ctx) })
	defer worker.Wait()
	defer stop()

	category.Revision = assay.IfAny // It replaces what is stored.
	if _, err := c.SaveCategory(ctx, "cron", category); err != nil {
		return err
	}
	list, err := c.ImportSources(ctx, "cron", category.Name, sources)
	if err != nil {
		return err
	}
	run, err := c.Start(ctx, "cron", &catalog.RunOptions{Sources: list.IDs})
	if err != nil {
		return err
	}
	if run, err = c.Wait(ctx, run.ID, nil); err != nil {
		return err
	}
	fmt.Println(run.Changed, "changed,", run.Unchanged, "unchanged,", len(list.Problems), "bad row")
	_, err = site.Build(ctx, c, dir, &site.Options{Title: "AI map"})
	return err
}

// A program that a scheduler starts every week. Give Options.Models to use models.
func Example_weekly() {
	ctx, dir, sites := context.Background(), must(os.MkdirTemp("", "weekly")), must(samplesite.Start(0))
	defer func() { _ = os.RemoveAll(dir) }()
	defer sites.Close()
	store := must(sqlite.Open(ctx, filepath.Join(dir, "map.db"), nil))
	defer store.Close()

	for range 2 {
		c := must(catalog.New(store, &catalog.Options{Crawl: crawl.Options{AllowPrivate: true, Delay: -1}}))
		sources := strings.NewReader("Name;Website\nMoorlicht;" + sites.URLs[0] + "\nTorfblick;none yet\n")
		if err := weekly(ctx, c, catalog.ReadyCategories()[0], sources, filepath.Join(dir, "site")); err != nil {
			fmt.Println(err)
		}
	}
	// Output:
	// 1 changed, 0 unchanged, 1 bad row
	// 0 changed, 1 unchanged, 1 bad row
}
