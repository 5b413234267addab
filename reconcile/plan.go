package reconcile

import (
	"context"
	"iter"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// Plan says what [Reconciler.Recover] is to recover, and who answers for it.
type Plan struct {
	// ID names the incident, in at most 200 bytes. The same ID resumes it. Required.
	ID string
	// Owner is the person who answers for it, not a department. Required.
	Owner string
	// Window must start no later than the trouble did. Without an end, it ends at
	// the pause. The first call fixes it, and later ones may leave it out.
	Window Window
	// Accept maps keys to the reason why the owner accepts their difference, as for
	// an item that is lost for good. They are not replayed, and do not fail the recount.
	Accept map[string]string

	// First, Batch and KeepGoing are as in dlq.ReplayOptions: by default 5 entries
	// and then 25 at a time, and a stop if one of the first fails again.
	First, Batch int
	KeepGoing    bool
	// Wait is how long the workers may take over a batch, and over what is running
	// at the pause. Zero means 2 minutes.
	Wait time.Duration
	// Lag is how long a write takes to show in the target's listing.
	Lag time.Duration
	// Progress, if set, is called after each step.
	Progress func(Step)
}

func (p *Plan) check() error {
	switch {
	case strings.TrimSpace(p.ID) == "" || len(p.ID) > 200 || !utf8.ValidString(p.ID):
		return invalid("a recovery needs an ID of at most 200 bytes, by which it is resumed")
	case strings.TrimSpace(p.Owner) == "":
		return invalid("a recovery needs an owner: the name of a person")
	case p.First < 0 || p.Batch < 0 || p.Wait < 0 || p.Lag < 0:
		return invalid("First, Batch, Wait and Lag cannot be negative")
	}
	for _, reason := range p.Accept {
		if strings.TrimSpace(reason) == "" {
			return invalid("each accepted difference needs a reason")
		}
	}
	return p.Window.check()
}

// Status says where a [Recovery] stands. The job stays paused in all but Succeeded.
type Status string

// The statuses of a recovery.
const (
	Running   Status = "running"   // it is under way, or its process died
	Refused   Status = "refused"   // the job is not idempotent, so nothing was replayed
	Stopped   Status = "stopped"   // a step failed or was interrupted
	Succeeded Status = "succeeded" // the recount agrees, and the job runs again
)

// Step is one line of a recovery's log.
type Step struct {
	// Number is from 1 to 6, and Name is "pause", "window", "idempotency",
	// "reconcile", "replay" or "recount".
	Number int       `json:"number"`
	Name   string    `json:"name"`
	By     string    `json:"by"`
	At     time.Time `json:"at"`
	// Note says what the step found or did, and Err why it failed.
	Note string       `json:"note,omitempty"`
	Err  *assay.Error `json:"error,omitempty"`
}

// Recovery is the stored report of a [Plan].
type Recovery struct {
	ID string `json:"id"`
	// Owner is that of the latest call. Each step keeps its own.
	Owner    string    `json:"owner"`
	Status   Status    `json:"status"`
	Window   Window    `json:"window"`
	Started  time.Time `json:"started"`
	Finished time.Time `json:"finished,omitzero"`
	// Steps logs every call, oldest first.
	Steps []Step `json:"steps"`
	// Found is the damage as it was first seen, and Recount the latest count after
	// a replay.
	Found   *Report `json:"found,omitempty"`
	Recount *Report `json:"recount,omitempty"`
	// Accepted holds [Plan.Accept] of all calls.
	Accepted map[string]string `json:"accepted,omitempty"`
}

var recoveries = record.Table[Recovery]{Kind: "reconcile.recovery", Format: 1}

// Recovery returns the stored report of a plan, or an error of [assay.KindNotFound].
func (r *Reconciler) Recovery(ctx context.Context, id string) (*Recovery, error) {
	row, err := recoveries.Get(ctx, r.store, r.job.Name()+"/"+id)
	if err != nil {
		return nil, err
	}
	return &row.Value, nil
}

// Recoveries yields the stored reports of all plans, newest first, and stops
// after an error.
func (r *Reconciler) Recoveries(ctx context.Context) iter.Seq2[*Recovery, error] {
	return newestFirst(ctx, r, recoveries)
}
