// Package review lets people decide the doubtful fields of any extracted type, and
// then hands the host a typed, checked value, once.
//
// [New] puts a [Queue] behind an extractor. [Queue.Add] extracts a document. A result
// with nothing doubtful goes straight on to the host's next stage, and any other
// waits in the Store until [Desk.Decide] has settled its last open field. Package
// review/pages is where people do that. [Queue.Run] calls the next stage, by the
// guarantees of package job.
//
// Decisions are labels: [Desk.Labels] yields them for package eval. With
// [Options].Audit, people check a random share of whole documents. Those audits can
// certify a precision ([Queue.Calibrate]), and later contradict it ([Queue.CheckAudits]).
package review
