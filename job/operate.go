package job

import (
	"context"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/internal/store/record"
)

// Pause says who paused a job, when and why.
type Pause struct {
	By     string    `json:"by"`
	Reason string    `json:"reason,omitempty"`
	At     time.Time `json:"at"`
}

var pauses = record.Table[Pause]{Kind: "job.pause", Format: 1}

// Pause holds queued keys in every process, across restarts, until [Job.Resume].
// None starts after it returns. Submit keeps storing, replays still run, and what
// is running is finished, by another worker if its own dies. Pausing a paused job
// changes nothing.
func (j *Job[In, Out]) Pause(ctx context.Context, by, reason string) error {
	if strings.TrimSpace(by) == "" {
		return invalid("a pause must say who orders it")
	}
	_, err := pauses.Save(ctx, j.e.store, j.e.name, &Pause{by, reason, time.Now().UTC()}, assay.IfAbsent)
	if assay.KindOf(err) == assay.KindConflict {
		return nil
	}
	return err
}

// Resume ends a pause, if there is one.
func (j *Job[In, Out]) Resume(ctx context.Context) error {
	defer j.e.wakeIn(0)
	return j.e.store.Commit(ctx, pauses.Delete(j.e.name, assay.IfAny))
}

// Paused returns the job's pause, or nil.
func (j *Job[In, Out]) Paused(ctx context.Context) (*Pause, error) {
	row, err := pauses.Find(ctx, j.e.store, j.e.name)
	if err != nil || row.Version == "" {
		return nil, err
	}
	return &row.Value, nil
}

// Counts is the number of keys in each state.
type Counts struct {
	Queued  int `json:"queued"`
	Running int `json:"running"`
	Done    int `json:"done"`
	Dead    int `json:"dead"`
}

// Total returns the number of all keys.
func (c Counts) Total() int { return c.Queued + c.Running + c.Done + c.Dead }

// Counts counts the keys of a [SubmitOptions.Group], or all keys for "".
func (j *Job[In, Out]) Counts(ctx context.Context, group string) (Counts, error) {
	lanes, err := j.e.countLanes(ctx, group)
	var c Counts
	for lane, n := range lanes {
		switch State(strings.TrimPrefix(lane, j.e.name+"/")) {
		case Running:
			c.Running += n
		case Done:
			c.Done += n
		case Dead:
			c.Dead += n
		default:
			c.Queued += n
		}
	}
	return c, err
}

// labelCounter is a Store that can count by its index alone.
type labelCounter interface {
	CountLabel(ctx context.Context, kind, name string, values []string) (map[string]int, error)
}

func (e *engine) countLanes(ctx context.Context, group string) (map[string]int, error) {
	counter, ok := groupcommit.Unwrap(e.store).(labelCounter)
	if !ok || group != "" {
		return e.store.Count(ctx, e.groupQuery(group), "lane")
	}
	lanes := append([]string{string(Running), string(Done), string(Dead)}, queuedLanes...)
	for i, lane := range lanes {
		lanes[i] = e.name + "/" + lane
	}
	return counter.CountLabel(ctx, states.Kind, "lane", lanes)
}

func (e *engine) groupQuery(group string) assay.Query {
	if group == "" {
		return assay.Query{Kind: states.Kind, Prefix: e.name + "/"}
	}
	return assay.Query{Kind: states.Kind, Labels: map[string]string{"group": e.name + "/" + group}}
}

// Filter selects keys. The fields that are set must all match.
type Filter struct {
	Group string
	State State
}

// List yields the status of each key that matches f, and stops after an error.
// It is no snapshot: with a filter, a key that changes meanwhile may be left out
// or come twice. Without one, it goes in the order of the keys.
func (j *Job[In, Out]) List(ctx context.Context, f Filter) iter.Seq2[Status[Out], error] {
	queries := []assay.Query{j.e.groupQuery(f.Group)}
	if f.State != "" {
		lanes := []string{string(f.State)}
		if f.State == Queued {
			lanes = queuedLanes
		}
		queries = nil
		for _, lane := range lanes {
			q := j.e.laneQuery(lane)
			if f.Group != "" {
				q.Labels["group"] = j.e.name + "/" + f.Group
			}
			queries = append(queries, q)
		}
	}
	return func(yield func(Status[Out], error) bool) {
		if !slices.Contains([]State{"", Queued, Running, Done, Dead}, f.State) {
			yield(Status[Out]{}, invalid("the state %q is none of queued, running, done and dead", f.State))
			return
		}
		for _, q := range queries {
			for row, err := range states.List(ctx, j.e.store, q) {
				var st Status[Out]
				if err == nil {
					st, err = statusOf[Out](&row.Value)
				}
				if !yield(st, err) || err != nil {
					return
				}
			}
		}
	}
}

// Names returns the names of the jobs and guards that have keys in store, in order.
func Names(ctx context.Context, store assay.Store) ([]string, error) {
	var names []string
	q := assay.Query{Kind: states.Kind, ByKey: true, Limit: 1}
	for found := true; found; {
		found = false
		for rec, err := range store.List(ctx, q) {
			if err != nil {
				return nil, err
			}
			name, _, _ := strings.Cut(rec.Key, "/")
			names, found, q.AfterKey = append(names, name), true, name+"0" // "0" follows the slash.
		}
	}
	slices.Sort(names)
	return names, nil
}
