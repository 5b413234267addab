// Package assaytest helps a host test code that uses models, stores and queues,
// with no key and no network.
//
// # Models
//
// [Reply], [CallTools], [Fail] and [Hang] are providers that always do one thing.
// [Pieces] and [Midway] script a stream, and one that breaks.
// [NewScript] lines them up, one for each call, and keeps the requests:
//
//	model := assaytest.NewScript(assaytest.Fail(assay.KindOverloaded), assaytest.Reply(`{"city":"Bremen"}`))
//
// [Record] writes a real model's answers to a file, and [Replay] answers from it.
//
// [NewServer] tests the real adapters too. It speaks their wire formats on
// a loopback port, answers through any provider, and fails on demand:
//
//	srv.SetFault(assaytest.Fault{Kind: assaytest.FaultRateLimit, Wait: time.Second})
//
// # Stores and queues
//
// [TestStore] and [TestQueue] check that a host's own adapter keeps the contract
// of [assay.Store] or [assay.Queue].
package assaytest
