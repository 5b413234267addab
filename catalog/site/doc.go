// Package site publishes a catalog as a static website that needs no backend.
//
// [Build] writes a page for each profile, category and entity, a search that
// runs in the browser, a sitemap, and CSV and JSON downloads. All links are
// relative, so any web server can serve the folder under any path.
//
// The site shows only what catalog.Catalog.Published gives, and so nothing of a
// field that is in review.
package site
