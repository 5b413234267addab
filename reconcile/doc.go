// Package reconcile answers "was anything lost or doubled?" by counting at the
// target, and repairs what was lost.
//
// [Compare] takes a listing of the source, such as a shop's orders, and one of
// the target, such as a ledger's invoices. It reports the keys that are missing,
// duplicate, unexpected or of differing content within a [Window]. It needs no
// Store and changes nothing.
//
// A [Reconciler] ties those two listings to the job that carries items from one
// side to the other:
//
//   - [Reconciler.Check] compares a window, fetches what is missing from the
//     source, and puts it into the dead letters.
//   - [Reconciler.Run] does so on a schedule that remembers its place.
//   - [Reconciler.Recover] is the recovery plan for after an outage: pause,
//     reconcile, replay, recount, and only then resume.
//
// The command "assay reconcile" compares two exported files.
package reconcile
