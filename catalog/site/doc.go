// Package site publishes a catalog as a static website that needs no backend.
//
// [Build] writes a page for each profile, category and entity, a search that
// runs in the browser, a sitemap, and CSV and JSON downloads. All links are
// relative, so any web server can serve the folder under any path.
//
// The site shows only what catalog.Catalog.Published gives, and so nothing of a
// field that is in review.
//
// # The folder
//
//   - index.html and search.json are the search and its index.
//   - profiles/ID.html and categories/NAME.html are a profile, and all profiles of a
//     category.
//   - entities.html and entities/ list the entities. An entity's address outlasts a
//     renaming.
//   - downloads.html and data/ hold CSV and JSON, of all profiles and of each category.
//   - sitemap.xml has every page, with the date of its last change.
//
// Each page has a description, Open Graph tags and JSON-LD. A profile's type is its
// category's schema_type.
//
// The CSV files are UTF-8 with a byte order mark and commas. They have the columns
// profile.id, profile.title and so on, and then one for each field, with | between a list's
// items. The JSON files are arrays of catalog.Published.
//
// Crawled text stays text. It is escaped in pages, meta tags and JSON-LD, links lead only
// to http, https and mailto addresses, and each page has a content security policy without
// inline scripts. Control codes and direction overrides are dropped, and a CSV cell that
// starts like a formula gets an apostrophe in front.
//
// In the search, a word of four letters or more may stand inside a compound. A match in the
// title ranks first, then one in an entity's names, then one in any other field. The
// filters are the category and each type of entity. Within a category, each field with
// fixed values and each yes-or-no field is a filter too. The address holds the query and
// the filters, so a search can be linked. Enter moves to the first result.
//
// # Replacing a site
//
// A folder that is not an earlier site must be empty, apart from dot-files and CNAME. The
// swap is one step on Linux, and elsewhere two renames with an instant between them. A
// build holds all published profiles in memory, and does not sync its files, so build again
// after a power failure. A killed build leaves a hidden folder beside the site, which the
// first build after 24 hours removes.
package site
