// Package dlq keeps what could not be processed, so that a person can look at it,
// correct it and replay it. Nothing in it expires: entries stay until [Queue.Prune]
// or [Queue.Delete].
//
// Jobs, workflows and a chain's manual tier add their failures themselves; a
// host adds its own with [Queue.Add]. Each [Entry] holds the whole payload, the
// failure, and a history of who changed it. [Queue.Summary] groups entries by
// reason, and [Queue.Watch] raises an alert when they pile up.
//
// [Queue.Replay] sends entries down their normal path again: oldest first, a
// handful to begin with, and the rest in batches only if those got through.
// The command "assay dlq" does the same from a shell.
package dlq
