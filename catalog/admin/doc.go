// Package admin is the web interface of a [catalog.Catalog], in English and
// German: a live dashboard, sources and their profiles, the review queues, the
// entity registry, categories, prompts and dead letters.
//
// [New] needs the host's authentication and returns a handler that works under
// any path prefix:
//
//	editors, err := admin.New(cat, authenticate, &admin.Options{Publish: buildSite})
//	mux.Handle("/admin/", editors)
//
// The pages change nothing by themselves. They call the JSON API under api/,
// which programs can call too and which api/openapi.json describes. Each change
// records who made it, and an edit of something that has changed since it was
// read is refused with status 409.
//
// [NewPublic] returns a separate, read-only API that needs no authentication and
// shows only what is published.
//
// Neither handler processes anything: run [catalog.Catalog.Run] beside them, or
// in another process.
package admin
