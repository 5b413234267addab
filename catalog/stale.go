package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

// guard keeps a published value from disappearing because something failed. It
// needs no list of walls: it compares the pages with those that gave the values.
type guard struct {
	doc *assay.Document
	// then has the pages as they were when they gave the published values, and now as they are in doc.
	then, now pageTexts
	// known are the warnings of the run before.
	known []assay.Warning
	// stored says that the Store has kept pages for the source.
	stored bool
}

// newGuard returns the guard of a source whose pages are now doc.
func (c *Catalog) newGuard(ctx context.Context, e entry, have values, doc *assay.Document) (*guard, error) {
	before := doc
	if e.Digest != "" && e.Digest != doc.Digest() {
		var err error
		if before, err = c.Document(ctx, e.ID); ignoreNotFound(err) != nil {
			return nil, err
		}
		before = cmp.Or(before, doc)
	}
	kept, err := documents.Find(ctx, c.store, keptKey(e.ID))
	g := &guard{doc: doc, then: textsOf(before), now: textsOf(doc), known: before.Warnings, stored: kept.Version != ""}
	if slices.ContainsFunc(slices.Collect(maps.Values(have)), func(s stored) bool { return s.Stale }) {
		for _, page := range kept.Value.Pages {
			g.then[page.URL] = kept.Value.Text[page.Start:page.End]
		}
	}
	return g, err
}

// keptKey names the document that holds a source's kept pages. No user's key has a slash.
func keptKey(id string) string { return id + "/kept" }

// keep stores the old pages behind the stale values, for the next run to compare with.
func (g *guard) keep(b *batch, id string, fields values) {
	kept := pageTexts{}
	for _, s := range fields {
		for _, page := range append(s.pages(), startPage) {
			if text, ok := g.then[page]; ok && s.Stale {
				kept[page] = text
			}
		}
	}
	if len(kept) > 0 {
		b.add(documents.Put(keptKey(id), kept.document(), assay.IfAny))
	} else if g.stored {
		b.add(documents.Delete(keptKey(id), assay.IfAny), nil)
	}
}

// apply puts next into fields, but for what it holds back.
func (g *guard) apply(fields, next values) {
	published, lost := values{}, values{}
	failures := map[string]*assay.Error{}
	for name, n := range next {
		if s := fields[name]; s.published() {
			published[name] = s
			if failures[name] = g.failure(s, n); failures[name] == nil && !n.published() && s.Decision == nil {
				lost[name] = s
			}
		}
	}
	suspect := g.suspectPages(published, next)
	blanked := 2*len(lost) > len(published) && !g.droppedItsOnlyValue(published)
	for name, n := range next {
		s := fields.field(name)
		pages := slices.Concat(s.pages(), n.pages())
		at := slices.IndexFunc(pages, func(page string) bool { return suspect[page] })
		switch {
		case failures[name] != nil:
			n = s.withhold(n, failures[name])
		case showsSame(s, n):
		case at >= 0:
			n = s.withhold(n, forAPerson("the page %s no longer holds what it did", pages[at]))
		case blanked:
			n = s.withhold(n, forAPerson("the run would remove %d of %d published values", len(lost), len(published)))
		}
		fields[name] = n
	}
}

func forAPerson(format string, args ...any) *assay.Error {
	return &assay.Error{Kind: assay.KindParked, Err: fmt.Errorf(format+": a person should confirm that", args...)}
}

// showsSame reports whether the public would see no difference between two states of a field.
func showsSame(a, b stored) bool {
	return a.published() == b.published() && (!a.published() || sameValue(a.Value, b.Value))
}

// failure returns what has failed, if that is why the published s would become n.
func (g *guard) failure(s, n stored) *assay.Error {
	dependent := slices.ContainsFunc(n.findings(), func(f extract.Finding) bool {
		return f.Reason == extract.ReasonDependency
	})
	switch {
	case n.Err != nil && n.Decision == nil:
		return n.Err
	case showsSame(s, n):
		return nil
	case n.unanswered() || dependent:
		return cmp.Or(n.Finding.Err, &assay.Error{Kind: assay.KindInvalidResponse, Err: errors.New(n.Finding.Detail)})
	case !n.published() && n.degraded() && !s.degraded():
		return &assay.Error{Kind: assay.KindUnavailable, Err: errors.New("only a fallback has read the changed pages")}
	}
	for _, page := range s.pages() {
		if _, read := g.now[page]; read {
			continue
		}
		// The page may lie behind the one that failed, or behind its redirect.
		for _, w := range g.doc.Warnings {
			if w.Kind != assay.KindTruncated && (w.URL == page || s.Stale || !slices.Contains(g.known, w)) {
				return &assay.Error{Kind: w.Kind, Err: fmt.Errorf("%s: %s", w.URL, w.Message)}
			}
		}
	}
	return nil
}

// suspectPages returns the pages that have lost a value, or a list's item, and with it most of their text.
func (g *guard) suspectPages(published, next values) map[string]bool {
	suspect := map[string]bool{}
	for name, s := range published {
		if n := next[name]; n.published() && (showsSame(s, n) || len(n.Members) >= len(s.Members)) {
			continue
		}
		for _, page := range s.pages() {
			if _, judged := suspect[page]; judged {
				continue
			}
			if _, read := g.now[page]; read {
				suspect[page] = g.compare(page, published).replaced()
			} else { // A site that removes a page also removes its link.
				suspect[page] = g.then[startPage] == g.now[startPage] || g.compare(startPage, published).replaced()
			}
		}
	}
	return suspect
}

// droppedItsOnlyValue reports whether a profile has one value, which an otherwise
// unchanged page no longer has. A share of one value says nothing.
func (g *guard) droppedItsOnlyValue(published values) bool {
	if len(published) != 1 {
		return false
	}
	for _, s := range published {
		for _, page := range s.pages() {
			if change := g.compare(page, published); !change.intact() || change.quoted {
				return false
			}
		}
	}
	return true
}

// compare returns how a page has changed, apart from the quotes of the published values.
func (g *guard) compare(page string, published values) pageChange {
	var quotes []string
	for _, s := range published {
		for _, f := range s.findings() {
			if f.Quote != "" && strings.Contains(g.then[page], f.Quote) {
				quotes = append(quotes, f.Quote)
			}
		}
	}
	return comparePages(g.then[page], g.now[page], quotes)
}

// pages returns the pages that hold the field's quotes.
func (e Extraction) pages() (urls []string) {
	for _, f := range e.findings() {
		if f.URL != "" && !slices.Contains(urls, f.URL) {
			urls = append(urls, f.URL)
		}
	}
	return urls
}

// latest returns the field as the latest answer made it, withheld or not.
func (s stored) latest() stored {
	if s.Withheld == nil {
		return s
	}
	n := *s.Withheld
	n.Links, n.Former = s.Links, s.Former
	return n
}

// withhold returns s with next set aside. A published value stays so, as a stale one.
func (s stored) withhold(next stored, why *assay.Error) stored {
	next.Former = nil
	s.Withheld, s.Latest, s.RetryAt = &next, nil, next.RetryAt
	if next.Err == nil && !next.unanswered() {
		s.Latest = &next.Finding
	}
	if !s.published() {
		return s
	}
	s.Stale, s.Err = true, why
	switch {
	case why.Kind == assay.KindParked:
		s.State, s.Reason = StateReview, ReasonVanished
	case s.Decision != nil:
		s.settle()
	default:
		s.State, s.Reason = StateAccepted, ""
	}
	return s
}

// ConfirmChanges says that a site has really changed: every field with an
// [Extraction].Latest takes that answer in place of its stale value, and so may
// lose it. That is no [Decision], so a value comes back if the site states it
// again. revision is the [Profile].Revision that the person saw.
func (c *Catalog) ConfirmChanges(ctx context.Context, by, source, revision string) (Profile, error) {
	_, cat, err := c.sourceIn(ctx, source)
	if err != nil {
		return Profile{}, err
	}
	err = c.changeProfile(ctx, source, func(b *batch, e *entry, fields values) error {
		if revision != fields.revision(cat) && revision != assay.IfAny {
			return assay.Errorf(assay.KindConflict, "a run or another editor changed the profile meanwhile")
		}
		held := slices.DeleteFunc(slices.Clone(cat.Active()), func(f extract.Field) bool {
			return fields[f.Name].Latest == nil
		})
		if len(held) == 0 {
			return invalidf("no change of this source waits to be confirmed")
		}
		for _, f := range held {
			fields[f.Name] = fields[f.Name].latest()
		}
		found, err := c.link((&meter{off: true}).on(ctx), held, fields, e.URL)
		fields.relink(held, found, e.URL)
		e.Changed = now()
		b.log(by, "source.confirm", source, fmt.Sprint("fields: ", len(held)))
		return err
	})
	if err != nil {
		return Profile{}, err
	}
	return c.Profile(ctx, source)
}
