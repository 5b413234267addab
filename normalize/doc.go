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
//
// # Rules by type
//
//   - An organization links across umlauts, inflection, TU, FH and Uni, English and German
//     words and city names, typos, initials with a city, department prefixes and whole
//     affiliation strings. It does not link to another kind of institution in the same
//     city, to another country or campus, or from a text that names two institutions. The
//     rules name no organisation.
//   - A place links from "Munich", "Frankfurt a. M.", "St. Gallen", postcodes and "Halle,
//     Germany". "Frankfurt" does not link if there are two, nor "Halle (Westfalen)" to
//     "Halle (Saale)".
//   - A person links across titles and degrees, "Last, First", particles and middle
//     initials, but not by a shared surname, nor from "A. Müller" without context.
//   - A technology links from "NodeJS" and "C sharp", and "Python 3.12" to Python. C, C++
//     and C# stay apart, as do GPT-3 and GPT-4.
//
// These differences forbid an automatic link, unless a person has confirmed the spelling:
//
//   - A numeral or single letter: "Paris X" or "Paris" to "Paris I". "Paris 1" links.
//   - A legal form that none of the entity's names has. A form that is spelled out, or that
//     only one side gives, links.
//   - Digits in a name: "Web3" to Web, or "Route 53" to Route. A short list knows "HTML5"
//     and "python3" as versions.
//   - A placeholder such as "n/a", "k. A." or "unbekannt", even if it is a stored variant.
//
// A spelling that is confirmed for two entities needs context. If a model says that no
// candidate fits, the matcher's decision stands where the best candidate is ambiguous, the
// model is a degraded tier or ReviewPicks is set. Degraded answers are not cached.
package normalize
