package job

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/exactjson"
	"github.com/assay/assay/internal/store/record"
)

// Source is the [dlq.Entry.Source] of jobs.
const Source = "job"

// State says where the work of a key stands.
type State string

// The states of a key.
const (
	Queued  State = "queued"  // it waits for a worker, or for its time
	Running State = "running" // a worker holds it
	Done    State = "done"    // its result is stored
	Dead    State = "dead"    // it is in the dead letters
)

const (
	defaultPriority = 2
	lastPriority    = 4
	maxNameBytes    = 64
	maxKeyBytes     = 400
)

// state is the one record of a key. While it runs, it is also the lease.
type state struct {
	record.Source
	Name     string `json:"name"`
	Key      string `json:"key"`
	Group    string `json:"group,omitempty"`
	State    State  `json:"state"`
	Priority int    `json:"priority"`
	// Life tells this record's checkpoints from those of a deleted one of its key.
	Life string `json:"life"`

	// Input is dropped at the end, when the result or a dead letter stands for it.
	Input json.RawMessage `json:"input,omitempty"`
	// Digest is that of the submitted input, and Revised that of one that a replay
	// put in its place.
	Digest  string          `json:"digest"`
	Revised string          `json:"revised,omitempty"`
	Output  json.RawMessage `json:"output,omitempty"`
	Err     *assay.Error    `json:"error,omitempty"`
	// selfKeyed marks a submitted document whose key holds its digest. An earlier input of
	// that key is the same document, even if it was fetched at another time.
	selfKeyed bool

	Submitted time.Time `json:"submitted"`
	// Due is when a queued key may start, or when a finished one ended.
	Due time.Time `json:"due"`
	// Started is set once there may be checkpoints.
	Started bool `json:"started,omitempty"`
	// Failures counts the attempts used, Crashes the lapsed leases in a row, and
	// Waits the waits in a row, which began at WaitingSince.
	Failures     int       `json:"failures,omitempty"`
	Crashes      int       `json:"crashes,omitempty"`
	Waits        int       `json:"waits,omitempty"`
	WaitingSince time.Time `json:"waiting_since,omitzero"`

	// Replay is set from a replay until its end.
	Replay bool `json:"replay,omitempty"`
	// Round counts how often the key was done and yet replayed. Effects that were
	// recorded in an earlier round are in doubt.
	Round int `json:"round,omitempty"`
	// Doubt names the effect whose outcome a person must find out.
	Doubt string `json:"doubt,omitempty"`
}

var states = record.Table[state]{Kind: "job.state", Format: 1, Index: func(s *state) record.Index {
	labels := map[string]string{"lane": s.Name + "/" + s.lane()}
	if s.Group != "" {
		labels["group"] = s.Name + "/" + s.Group
	}
	return record.Index{Labels: labels, Time: s.Due}
}}

// replayLane comes before the lanes of the priorities, and is never paused.
const replayLane = "0"

var queuedLanes = []string{replayLane, "1", "2", "3", "4"}

// lane folds state and priority into one label, since every label costs a row
// for each write.
func (s *state) lane() string {
	switch {
	case s.State != Queued:
		return string(s.State)
	case s.Replay:
		return replayLane
	}
	return strconv.Itoa(s.Priority)
}

func newState(name, key string, input json.RawMessage) state {
	now := time.Now().UTC()
	return state{
		Name: name, Key: key, State: Queued, Priority: defaultPriority, Life: assay.NewVersion()[:10],
		Input: input, Digest: digest(input), Submitted: now, Due: now,
	}
}

func (s *state) id() string { return s.Name + "/" + s.Key }

// admits returns a conflict unless the input of other is that of s.
func (s *state) admits(other *state) error {
	if !other.selfKeyed && other.Digest != s.Digest && other.Digest != s.Revised {
		return assay.Errorf(assay.KindConflict, "%s: this key was already used with another payload", s.Name)
	}
	return nil
}

// digest returns a hash of a JSON value that ignores spacing and the order of keys.
func digest(data json.RawMessage) string {
	var v any
	if exactjson.Decode(data, &v) == nil {
		if canonical, err := json.Marshal(v); err == nil {
			data = canonical
		}
	}
	return hash(string(data))
}

func hash(s string) string {
	sum := sha256.Sum256([]byte(s))
	return hex.EncodeToString(sum[:16])
}

func checkName(name string) error {
	const allowed = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"
	if name == "" || len(name) > maxNameBytes || strings.Trim(name, allowed) != "" {
		return invalid("the name %q must be 1 to %d letters, digits, dots, hyphens or underscores", name, maxNameBytes)
	}
	return nil
}

func checkKey(what, key string) error {
	if key == "" || len(key) > maxKeyBytes || !utf8.ValidString(key) || strings.Contains(key, "\x00") {
		return invalid("%s must be 1 to %d bytes of UTF-8 without NUL", what, maxKeyBytes)
	}
	return nil
}

// encode returns v as JSON of at most limit bytes.
func encode(what string, v any, limit int) (json.RawMessage, error) {
	data, err := record.Marshal(v)
	switch {
	case err != nil:
		return nil, invalid("%s cannot be stored as JSON: %w", what, err)
	case len(data) > limit:
		return nil, invalid("%s has %d bytes of JSON, and the limit is %d", what, len(data), limit)
	}
	return data, nil
}

func decode[T any](what string, data json.RawMessage) (T, error) {
	var v T
	if err := json.Unmarshal(data, &v); err != nil {
		var zero T
		return zero, invalid("%s does not fit the type %T: %w", what, v, err)
	}
	return v, nil
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
