// Package normalize links the many spellings of a name to one entity: "TU
// Berlin", "Technische Universität Berlin" and "TUB" are one institution. A
// local matcher settles most mentions, and a model, if there is one, is asked
// only about its shortlist. A wrong link counts as worse than none.
//
// A [Registry] keeps entities in an [assay.Store]. Fill it with [Registry.Add]
// or [Registry.Import], then link:
//
//	registry, err := normalize.New(store, nil)
//	report, err := registry.Import(ctx, file, nil)
//	res, err := registry.Link(ctx, normalize.Mention{Text: "Inst. f. Informatik, TU Berlin"})
//
// The [Result] says link, review or none, and why, and lists the candidates.
// [Registry.Link], [Registry.LinkAll] and [Registry.Stage] are stages for any
// pipeline.
//
// Organisations, places, persons and technologies each have their own rules,
// and [Options.Types] adds the host's.
//
// The registry learns only from people. After [Registry.Confirm] a spelling
// links at once, and after [Registry.Reject] a pair is not proposed again, in
// every process that shares the Store.
package normalize
