// Package catalog turns a list of websites into reviewed, published profiles.
//
// A [Category] says what to collect and how to show it. [Catalog.ImportSources]
// adds websites to it, [Catalog.Start] queues a run, and [Catalog.Run], in as
// many processes as you like, crawls each site, extracts and judges its fields
// and links the names in them to entities:
//
//	c, err := catalog.New(store, &catalog.Options{Models: models})
//	go c.Run(ctx)
//	_, err = c.SaveCategory(ctx, "ada", category)
//	list, err := c.ImportSources(ctx, "ada", category.Name, file)
//	run, err := c.Start(ctx, "ada", &catalog.RunOptions{Sources: list.IDs})
//	report, err := c.Wait(ctx, run.ID, nil)
//
// A rerun pays only for the pages and prompts that changed. What is doubtful
// waits in [Catalog.Reviews] for [Catalog.Decide], and [Catalog.Published] gives
// the rest to the public. The packages admin and site put a web interface and a
// static site on top.
//
// # Several editors
//
// Every change takes the name of who makes it, for [Catalog.Changes]. A change to
// a category, prompt or field also takes the revision that the editor saw, and
// fails with [assay.KindConflict] if that is no longer current. What does not
// exist is [assay.KindNotFound], and bad input is [assay.KindInvalidInput].
package catalog
