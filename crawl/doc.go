// Package crawl turns a website into one Markdown [assay.Document].
//
//	crawler, err := crawl.New(nil)
//	doc, err := crawler.Crawl(ctx, "https://project.example")
//
// [Crawler.Crawl] reads the page and up to four more of the same site, chosen by
// the German and English keywords of [DefaultTopics]. Menus, consent dialogs and
// hidden text are dropped; contact data is kept wherever it stands; what repeats
// on every page stands once. JSON-LD, microdata, OpenGraph and meta tags become
// the document's Metadata. Crawl is an [assay.Stage], so [assay.Then] joins it to
// an extractor.
//
// [Crawler.Walk] reads a whole directory, and yields a document for each page.
// [Selectors] point at the parts of a page that count, and at the links to follow.
//
// A crawler obeys robots.txt (RFC 9309), paces its requests to each host, and
// asks whether a page has changed before it downloads it again. It refuses
// private and link-local addresses when it dials, so a redirect cannot lead it
// into the host's network. [Options] has every limit.
//
// A subpage that fails becomes one of the document's Warnings, and so does a list
// with further pages that were not read. A first page that fails is an error, and
// [ErrWall], [ErrNeedsScripts] and the other sentinels say why. [Options].Files
// reads PDFs, a [Converter] adds another type, a [Fetcher] a proxy or adapter/browser, and
// [Crawler.Convert] reads HTML that the host already has.
package crawl
