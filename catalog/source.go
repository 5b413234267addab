package catalog

import (
	"context"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/internal/store/record"
)

func sourceID(category, address string) string { return digest(category, withoutScheme(address)) }

// AddSource adds a website to a category, without running it. An address without
// a scheme means https. One that is known, its scheme, fragment and last slash
// aside, is returned as it is.
func (c *Catalog) AddSource(ctx context.Context, by, category, address string) (Source, error) {
	address, err := cleanURL(address)
	if err != nil {
		return Source{}, err
	}
	id := sourceID(category, address)
	if _, err := c.addSources(ctx, by, category, []string{address}, "source.add", id); err != nil {
		return Source{}, err
	}
	return c.Source(ctx, id)
}

// ImportSources adds the websites of a list to a category, without running them.
// The list is text or Markdown with one address on each line, or CSV in any usual
// encoding and separator, with a column such as "url" or "Webseite" or without a header.
//
// A bad row is named in the report and the others go on. A list without any good
// row is an error, beside which the report is still valid.
func (c *Catalog) ImportSources(ctx context.Context, by, category string, list io.Reader) (ImportReport, error) {
	read, err := readSourceList(list, c.opts.MaxListBytes)
	if err != nil {
		return ImportReport{}, err
	}
	report := ImportReport{Problems: read.problems}
	if len(read.urls) == 0 {
		return report, invalidf("the list holds no web address")
	}
	var urls []string
	seen := map[string]bool{}
	for _, address := range read.urls {
		if id := sourceID(category, address); !seen[id] {
			urls, report.IDs, seen[id] = append(urls, address), append(report.IDs, id), true
		}
	}
	report.Repeated = len(read.urls) - len(urls)
	for chunk := range slices.Chunk(urls, 500) {
		added, err := c.addSources(ctx, by, category, chunk, "source.import", category)
		if err != nil {
			return report, err
		}
		report.Added, report.Known = report.Added+added, report.Known+len(chunk)-added
	}
	return report, nil
}

func (c *Catalog) addSources(
	ctx context.Context, by, category string, urls []string, action, subject string,
) (added int, err error) {
	err = c.commit(ctx, func(b *batch) error {
		cat, err := find(ctx, c.store, categories, "category", category)
		if err != nil {
			return err
		}
		at, err := c.nextAdded(ctx)
		if err != nil {
			return err
		}
		added = 0
		for _, address := range urls {
			id := sourceID(category, address)
			if row, err := sources.Find(ctx, c.store, id); err != nil {
				return err
			} else if row.Version == "" {
				at = at.Add(time.Microsecond)
				source := Source{ID: id, URL: address, Category: category, Status: SourceNew, AddedBy: by, Added: at}
				b.add(sources.Put(id, &entry{Source: source}, assay.IfAbsent))
				b.mark(searchMarks + id[:1])
				added++
			}
		}
		if added > 0 {
			b.add(categories.Check(category, cat.Version), nil)
			b.log(by, action, subject, fmt.Sprintf("%d added to %s", added, category))
		}
		return checkBy(by)
	})
	return added, err
}

// nextAdded returns the time, or that of the latest source if that is later, so
// that sources keep the order in which they came.
func (c *Catalog) nextAdded(ctx context.Context) (time.Time, error) {
	last, err := collect(ctx, c.store, sources, assay.Query{Descending: true, Limit: 1})
	if len(last) == 1 && last[0].Added.After(now()) {
		return last[0].Added, err
	}
	return now(), err
}

// Source returns a source.
func (c *Catalog) Source(ctx context.Context, id string) (Source, error) {
	row, err := c.entry(ctx, id)
	return row.Value.Source, err
}

// Sources yields the sources that match f in the order they were added, and stops
// after an error.
func (c *Catalog) Sources(ctx context.Context, f SourceFilter) iter.Seq2[Source, error] {
	return listing(f.Limit, func(emit func(Source) bool) error {
		visit := func(row record.Row[entry]) (bool, error) { return emit(row.Value.Source), nil }
		if strings.TrimSpace(f.Search) != "" {
			return c.search(ctx, f, visit)
		}
		return c.walk(ctx, f.labels(), f.After, visit)
	})
}

func (f SourceFilter) labels() map[string]string {
	labels := map[string]string{"category": f.Category, "status": string(f.Status)}
	if f.InReview {
		labels["review"] = "true"
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	return labels
}

// placeOf returns when a source was added, also for a day after it was deleted.
func (c *Catalog) placeOf(ctx context.Context, id string) (time.Time, error) {
	row, err := c.entry(ctx, id)
	if assay.KindOf(err) != assay.KindNotFound {
		return row.Time, err
	}
	place, err := find(ctx, c.store, places, "source", id)
	return place.Value, err
}

// visitor is shown a source, and returns whether it wants more.
type visitor func(record.Row[entry]) (more bool, err error)

// walk visits the sources that have the labels that are not empty, behind the
// source after, for as long as visit returns true.
func (c *Catalog) walk(ctx context.Context, labels map[string]string, after string, visit visitor) error {
	q := assay.Query{Labels: map[string]string{}}
	for name, value := range labels {
		if value != "" {
			q.Labels[name] = value
		}
	}
	if after != "" {
		added, err := c.placeOf(ctx, after)
		if err != nil {
			return err
		}
		q.AfterKey, q.AfterTime = after, added
	}
	for row, err := range sources.List(ctx, c.store, q) {
		if err != nil {
			return err
		}
		if more, err := visit(row); err != nil || !more {
			return err
		}
	}
	return nil
}

// Document returns a source's pages as they were last read, or an error of
// [assay.KindNotFound] if they never were.
func (c *Catalog) Document(ctx context.Context, id string) (*assay.Document, error) {
	row, err := find(ctx, c.store, documents, "text of the source", id)
	if err != nil {
		return nil, err
	}
	return &row.Value, nil
}

// DeleteSource erases a source with its pages, fields, decisions and dead letter.
// Work on it that is under way stores nothing. The change log keeps only its id,
// and the registry what people taught it.
func (c *Catalog) DeleteSource(ctx context.Context, by, id string) error {
	return c.commit(ctx, func(b *batch) error {
		row, err := c.entry(ctx, id)
		if b.log(by, "source.delete", id, ""); err != nil || b.err != nil {
			return err
		}
		e := row.Value
		if err := c.forget(ctx, e); err != nil {
			return err
		}
		for _, key := range []string{e.Task, e.Dead, taskKey(e.Run, id)} {
			if key != "" {
				if err := c.jobs.Delete(ctx, key); err != nil {
					return err
				}
			}
		}
		b.add(sources.Delete(id, row.Version), nil)
		b.add(profiles.Delete(id, assay.IfAny), nil)
		b.add(documents.Delete(id, assay.IfAny), nil)
		b.add(documents.Delete(keptKey(id), assay.IfAny), nil)
		b.add(places.Put(id, &e.Added, assay.IfAny))
		if b.mark(searchMarks + id[:1]); !e.Changed.IsZero() {
			b.mark(siteMarks + id[:1])
		}
		return nil
	})
}

// crawl reads a site with a category's selectors.
func (c *Catalog) crawl(ctx context.Context, cat Category, address string) (*assay.Document, error) {
	if cat.Selectors == (crawl.Selectors{}) {
		return c.crawler.Crawl(ctx, address)
	}
	crawler, err := c.crawler.WithSelectors(cat.Selectors)
	if err != nil {
		return nil, err
	}
	return crawler.Crawl(ctx, address)
}

// forget drops the crawler's copies of a source's pages.
func (c *Catalog) forget(ctx context.Context, e entry) error {
	doc := &assay.Document{URL: e.URL}
	for _, address := range append([]string{e.URL}, e.Pages...) {
		doc.Pages = append(doc.Pages, assay.Page{URL: address})
	}
	return c.crawler.Forget(ctx, doc)
}
