// Package console is the HTTP API of package flow, a typed client of it, and a
// browser interface on top: an editor, live views of runs, audits and A/B tests.
//
//	handler, err := console.New(engine, store, authenticate, nil)
//	mux.Handle("/console/", handler)
//
// The host's authentication names the user and the tenant of each request. The
// API is described at api/openapi.yaml below the handler, and the pages do
// nothing that a [Client] cannot.
//
// A workflow is edited as a [Draft], which may be faulty and lists its problems,
// and is then published as a version. An [Experiment] splits the starts that come
// through the API between versions.
//
// The handler only reads and writes the Store, so it works with either driver.
// Some process must call [flow.Engine.Run].
package console
