// Package job runs a stage durably, once for each key.
//
// [Job.Submit] stores an input under a stable key, such as an order id, and
// [Job.Run] works on the keys in as many processes as you like. The Store is all
// they need; a Queue only wakes them sooner. A worker holds a lease on its key, so
// the work of one that dies is picked up, and one that stalls cannot overwrite.
//
// Within the stage, [Step] checkpoints a result so that it is not computed
// again, and an [Effect] changes the outside world without doing so twice.
// [Guard] gives an effect the same protection without a job.
//
// The kind of the stage's error decides what follows:
//
//   - A transient failure is tried again with backoff, 4 times in all.
//   - An open breaker, a spent budget or [Snooze] waits, and uses no attempt.
//   - Anything else, a plain error included, goes to the dead letters at once.
//     [assay.Errorf] gives a plain error a kind.
//
// [Job.Replay] brings dead letters back. [Job.Pause], [Job.Idempotent] and
// [Job.AddMissing] are what a recovery needs.
package job
