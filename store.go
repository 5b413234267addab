package assay

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"iter"
	"strings"
	"time"
	"unicode/utf8"
)

// Store keeps records durably. Every package of this module persists through
// it, so a host that has a database of its own implements it once and checks it
// with assaytest.TestStore. A Store is safe for concurrent use. When the
// database cannot be reached or written, its errors have [KindUnavailable].
//
// A Store that wraps the host's open transaction also has the method
// InTransaction() bool. Its commits are durable once the host commits, and no
// [Queue] is rung for them.
type Store interface {
	// Get returns a record, or an error of [KindNotFound].
	Get(ctx context.Context, kind, key string) (Record, error)
	// List yields the records that match q, and stops after an error. It is no
	// snapshot, and holds no connection or lock while it yields.
	List(ctx context.Context, q Query) iter.Seq2[Record, error]
	// Count counts the records that match q, its Limit aside, by their value of
	// the label byLabel. Records without that label count under "", and zero
	// counts are left out.
	Count(ctx context.Context, q Query, byLabel string) (map[string]int, error)
	// Commit makes all writes or none. It fails with [KindConflict] if a
	// condition does not hold, and with [KindInvalidInput] if [ValidateWrites] does.
	// After any other error the outcome is unknown: read a record back and
	// compare its version.
	Commit(ctx context.Context, writes ...Write) error
}

// Record is a JSON value under a kind and a key. Times are kept to the microsecond.
type Record struct {
	Kind string
	Key  string
	// Value comes back byte for byte.
	Value json.RawMessage
	// Labels are what a [Query] can select by.
	Labels map[string]string
	// Time is what a Query orders by: a creation time, due time or lease end.
	Time time.Time
	// Expires, if set, is when the record becomes absent.
	Expires time.Time
	// Version is chosen by the writer, anew for each write; see [NewVersion].
	Version string
}

// NewVersion returns a random token for [Record.Version].
func NewVersion() string { return rand.Text() }

// Op is what a [Write] does.
type Op int

// The operations. OpDelete and OpCheck use only the record's Kind and Key.
const (
	OpPut    Op = iota // store the record
	OpDelete           // remove the record
	OpCheck            // change nothing, but fail the commit unless the condition holds
)

// The conditions of a [Write] that are not a version.
const (
	IfAbsent = ""  // the record does not exist, or has expired
	IfAny    = "*" // always holds
)

// Write is one conditional change.
type Write struct {
	Op     Op
	Record Record
	// If is the version that the stored record must have, [IfAbsent] or [IfAny].
	If string
}

// The limits of one commit. A larger change writes its parts first and then
// flips a pointer to them.
const (
	MaxWrites      = 1000     // writes
	MaxCommitBytes = 32 << 20 // bytes of all values together
	MaxKeyBytes    = 512      // bytes of a kind, key, version, label name or label value
)

// ValidateWrites returns an error of [KindInvalidInput] unless writes may be one
// commit: within the limits, each record at most once, names in UTF-8 without
// NUL, and every put with a version and a JSON value. Stores call it first.
func ValidateWrites(writes []Write) error {
	if len(writes) > MaxWrites {
		return Errorf(KindInvalidInput, "a commit of %d writes is over the limit of %d", len(writes), MaxWrites)
	}
	size := 0
	seen := make(map[[2]string]bool, len(writes))
	for i := range writes {
		w := &writes[i]
		if size += len(w.Record.Value); size > MaxCommitBytes {
			return Errorf(KindInvalidInput, "a commit's values are over the limit of %d bytes", MaxCommitBytes)
		}
		problem := w.problem()
		id := [2]string{w.Record.Kind, w.Record.Key}
		if problem == "" && seen[id] {
			problem = "its record stands twice in the commit"
		}
		if problem != "" {
			return Errorf(KindInvalidInput, "write %d of the commit: %s", i+1, problem)
		}
		seen[id] = true
	}
	return nil
}

const nameRule = "must be UTF-8 without NUL, of at most 512 bytes"

func (w *Write) problem() string {
	r := &w.Record
	switch {
	case w.Op < OpPut || w.Op > OpCheck:
		return "unknown operation"
	case r.Kind == "" || r.Key == "":
		return "the kind or key is empty"
	case !validName(r.Kind) || !validName(r.Key) || !validName(w.If):
		return "the kind, key and condition " + nameRule
	case w.Op != OpPut:
		return ""
	case r.Version == IfAbsent || r.Version == IfAny || r.Version == w.If || !validName(r.Version):
		return "a put needs a new version"
	case !json.Valid(r.Value) || !utf8.Valid(r.Value):
		return "the value is not JSON"
	case !validLabels(r.Labels):
		return "labels need a name, and " + nameRule
	}
	return ""
}

func validName(s string) bool {
	return len(s) <= MaxKeyBytes && utf8.ValidString(s) && !strings.Contains(s, "\x00")
}

func validLabels(labels map[string]string) bool {
	for name, value := range labels {
		if name == "" || !validName(name) || !validName(value) {
			return false
		}
	}
	return true
}

// Query selects records of one kind, in one of two ways: by labels and time,
// ordered by time and then key; or by key prefix, ordered by key. Keys compare
// byte by byte.
type Query struct {
	Kind string

	// Labels must all be equal.
	Labels map[string]string
	// From (inclusive) and Before (exclusive) bound the records' Time, if set.
	From, Before time.Time

	// Prefix selects and orders by key. ByKey does so for the empty prefix too.
	Prefix string
	ByKey  bool

	// Descending reverses the order.
	Descending bool
	// AfterKey, if set, resumes a listing behind the record with that key and,
	// in time order, the time AfterTime.
	AfterKey  string
	AfterTime time.Time
	// Limit caps the records listed. Zero means all.
	Limit int
}

// KeyOrder reports whether q orders by key and not by time.
func (q Query) KeyOrder() bool { return q.ByKey || q.Prefix != "" }

// Validate returns an error of [KindInvalidInput] unless q is well formed. Stores
// call it first.
func (q Query) Validate() error {
	switch {
	case q.Kind == "":
		return Errorf(KindInvalidInput, "a query needs a kind")
	case q.Limit < 0:
		return Errorf(KindInvalidInput, "a query's limit cannot be negative")
	case !validName(q.Kind) || !validName(q.Prefix) || !validName(q.AfterKey) || !validLabels(q.Labels):
		return Errorf(KindInvalidInput, "a query's kind, keys and labels %s", nameRule)
	case q.KeyOrder() && (len(q.Labels) > 0 || !q.From.IsZero() || !q.Before.IsZero()):
		return Errorf(KindInvalidInput, "a query selects by key, or by labels and time, but not both")
	}
	return nil
}
