package dlq

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// Status says where an [Entry] stands.
type Status string

// The statuses of an entry.
const (
	Open      Status = "open"      // it waits for a person
	Replayed  Status = "replayed"  // it is back with its workers, who have not finished it yet
	Resolved  Status = "resolved"  // its work is done
	Discarded Status = "discarded" // a person gave it up, with a reason
)

// Letter is an input that could not be processed, as [Queue.Add] takes it.
type Letter struct {
	// Source is the package that can replay it: "job", "flow", "chain", or a word
	// of the host's. Name is the job, blueprint or chain.
	Source, Name string
	// Key is the input's stable key. There is one entry for each Source, Name and
	// Key. Without a key, every letter is a new entry.
	Key string
	// Payload is the whole input, as JSON.
	Payload json.RawMessage
	// Err is the failure, and gives the entry its kind, stage and message.
	Err error
	// Reason is a few words that entries are grouped by. The default follows from
	// the kind: "vendor outage", "validation" and so on.
	Reason string
	// Attempts counts the tries that failed. The default is that of Err.
	Attempts int
	// Received is when the input first came, which orders a replay. The default is now.
	Received time.Time
	// By is who or what gave up on it. The default is Source.
	By string
}

// Entry is a stored [Letter] and all that has happened to it since.
type Entry struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Source string `json:"source"`
	Name   string `json:"name"`
	Key    string `json:"key,omitempty"`

	// Reason, Kind, Stage and Message describe the latest failure.
	Reason  string     `json:"reason"`
	Kind    assay.Kind `json:"kind"`
	Stage   string     `json:"stage,omitempty"`
	Message string     `json:"message"`
	// Attempts counts the failed tries, those of replays included.
	Attempts int `json:"attempts"`

	Received    time.Time `json:"received"`
	FirstFailed time.Time `json:"first_failed"`
	LastFailed  time.Time `json:"last_failed"`

	// Payload is the original input. Corrected, if set, is what a person put in
	// its place.
	Payload   json.RawMessage `json:"payload"`
	Corrected json.RawMessage `json:"corrected,omitempty"`
	// History lists every change, oldest first.
	History []Change `json:"history"`
}

// Input returns what a replay should process: the corrected payload if there is
// one, and else the original.
func (e Entry) Input() json.RawMessage {
	if len(e.Corrected) > 0 {
		return e.Corrected
	}
	return e.Payload
}

// Changed returns the time of the latest change.
func (e Entry) Changed() time.Time {
	if len(e.History) == 0 {
		return e.LastFailed
	}
	return e.History[len(e.History)-1].At
}

// Change is one line of an entry's history.
type Change struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	// Status is the status after the change.
	Status Status `json:"status"`
	Note   string `json:"note,omitempty"`
	// Replaced is a payload that this change put another in place of.
	Replaced json.RawMessage `json:"replaced,omitempty"`
}

func (e *Entry) change(status Status, by, note string) *Change {
	e.Status = status
	e.History = append(e.History, Change{At: time.Now().UTC(), By: by, Status: status, Note: note})
	return &e.History[len(e.History)-1]
}

// ID returns the id of the entry that a letter with this source, name and key gets.
func ID(source, name, key string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q%q%q", source, name, key))
	return hex.EncodeToString(sum[:10])
}

var entries = record.Table[Entry]{Kind: "dlq.entry", Format: 1, Index: func(e *Entry) record.Index {
	return record.Index{Time: e.Received, Labels: map[string]string{
		"status": string(e.Status), "source": e.Source, "name": e.Name, "reason": e.Reason, "kind": string(e.Kind),
	}}
}}

// reasonFor returns the default reason of a kind of failure.
func reasonFor(kind assay.Kind) string {
	if kind.Transient() || kind == assay.KindUnavailable || kind == assay.KindModelGone {
		return "vendor outage"
	}
	switch kind {
	case assay.KindInvalidInput, assay.KindBadRequest, assay.KindContextLength:
		return "validation"
	case assay.KindInvalidResponse, assay.KindTruncated, assay.KindRefused:
		return "unusable reply"
	case assay.KindAuth:
		return "access denied"
	case assay.KindQuota, assay.KindBudget:
		return "budget spent"
	case assay.KindOutcomeUnknown:
		return "outcome unknown"
	case assay.KindNotFound:
		return "not found"
	case assay.KindUnknown:
		return "unclassified error"
	}
	return string(kind)
}
