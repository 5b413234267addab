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
//
// # Which pages
//
// The default order of page types is team, contact, about, publications, research,
// services, partners, imprint, news and other. A type counts for less with each page that
// it has, and frames come first.
//
// A header, footer or sidebar that stands on every page, or on most and at least three, is
// kept once. Where the markup does not mark these parts, only repeats above and below the
// page's own text go, and not those with a value.
//
// # HTML to Markdown
//
// The encoding is that of a byte order mark, else UTF-8 if the bytes mostly are, else that
// of the header, a meta tag, or windows-1252. Text that was decoded twice, such as
// "MÃ¼ller", is restored. What markup alone shows is written like this:
//
//   - Euros and cents in neighbouring elements: 24 95.
//   - Exponents, footnote marks and raised cents: 10^3, 24^95. Indexes: 1011_2, but m2 and
//     CO2.
//   - MathML, KaTeX and MathJax: 3/4, x_1^2, √(16).
//   - Text struck by a tag, style or class: ~~199 €~~.
//   - Ticks, crosses, checkboxes and labelled icons: ✓, ✗, [x], [ ], ![Fax].
//   - Nameless icons in cells: ![icon kqz], equal for equal icons.
//   - Ordered lists have the numbers that a browser shows, and animated counters their
//     final number.
//   - A table within a cell: [2 ¦ 14] [4 ¦ 19].
//
// Elements nested more than 256 deep are flattened, and a class is read up to 2 KiB. A style
// sheet over 4 KiB is not searched for hiding rules, and a page may have 64 selectors of 120
// bytes that strike, raise or lower text. Table spans and link targets add at most 1 MiB to a
// page. A page with more than 2,500 bytes of text is never taken for a wall.
//
// # Kinds of errors
//
//   - invalid_input: ErrUnsupported, ErrNeedsScripts, ErrNoMatch, ErrTooLarge,
//     ErrDisallowed and ErrPrivateAddress; no text, too many redirects, or a bad
//     certificate.
//   - auth: HTTP 401 or 403, and ErrWall for a captcha or login page.
//   - not_found: HTTP 404 or 410, an unknown host, and ErrWall for a parked domain or a
//     "not found" page.
//   - rate_limit, overloaded, server or timeout: HTTP 429 or 5xx, no connection, the time
//     limit, and ErrWall for maintenance.
package crawl
