package assay

import (
	"context"
	"encoding/json"
	"time"
)

// EventType says what an [Event] reports.
type EventType string

// The types of event.
const (
	EventStage   EventType = "stage"   // a stage, chain, job or node has ended
	EventAttempt EventType = "attempt" // one call of a tier has ended
	EventState   EventType = "state"   // something changed its state, such as a breaker
	EventWarning EventType = "warning" // something needs a look, such as a budget at 80%
	EventAlert   EventType = "alert"   // an alert has fired
	EventCleared EventType = "cleared" // an alert has cleared
)

// Event is one thing that happened. Fields that do not apply are zero.
type Event struct {
	Type EventType
	// RunID is filled in from the context; see [WithRun].
	RunID string
	Stage string
	// Origin has the tier and model; for an attempt, Attempts is its number.
	Origin Origin
	// Vendor and Host describe the provider of an attempt, as does Platform.
	Vendor, Host string
	Platform     string
	Start        time.Time
	Latency      time.Duration
	// Streamed marks the attempt of a stream, and FirstPiece is its time to the first piece.
	Streamed   bool
	FirstPiece time.Duration
	// InputSize and OutputSize are in bytes; see [SizeOf].
	InputSize, OutputSize int
	// Usage is set on attempts, so summing all events counts each call once.
	Usage Usage
	// Err is nil on success. [KindOf] gives its kind, and [Temporary] whether it
	// is recoverable.
	Err error
	// Message describes a state, warning or alert.
	Message string
	// Request and Response hold page text and replies. The observers of this
	// module record them only if the host asks.
	Request  *Request
	Response *Response
}

// Outcome returns "ok", "degraded", "parked" or "error".
func (e Event) Outcome() string {
	switch {
	case KindOf(e.Err) == KindParked:
		return "parked"
	case e.Err != nil:
		return "error"
	case e.Origin.Degraded:
		return "degraded"
	}
	return "ok"
}

// Observer receives events. Observe is called concurrently, on the goroutine
// that did the work, and must be quick. Its panic is ignored.
//
// An observer that traces may also have the method
//
//	Begin(ctx context.Context, e Event) context.Context
//
// It is called before each stage and attempt. The work runs under the context
// that it returns, and Observe gets that context with the closing event.
type Observer interface {
	Observe(ctx context.Context, e Event)
}

// ObserverFunc makes a function an [Observer].
type ObserverFunc func(ctx context.Context, e Event)

// Observe calls f.
func (f ObserverFunc) Observe(ctx context.Context, e Event) { f(ctx, e) }

type (
	observersKey struct{}
	runKey       struct{}
)

// WithObserver returns a context whose work reports to o, as well as to the
// observers that ctx already has.
func WithObserver(ctx context.Context, o Observer) context.Context {
	if o == nil {
		return ctx
	}
	old := observers(ctx)
	return context.WithValue(ctx, observersKey{}, append(old[:len(old):len(old)], o))
}

func observers(ctx context.Context) []Observer {
	all, _ := ctx.Value(observersKey{}).([]Observer)
	return all
}

// WithRun returns a context whose work belongs to the run id, such as an order.
// Events carry the id, and budgets per run count under it.
func WithRun(ctx context.Context, id string) context.Context {
	return context.WithValue(ctx, runKey{}, id)
}

// RunID returns the id that [WithRun] set, or "".
func RunID(ctx context.Context) string {
	id, _ := ctx.Value(runKey{}).(string)
	return id
}

// Begin announces a stage or attempt to the observers that trace. Do the work
// under the context that it returns, then pass that context to [Emit], once.
func Begin(ctx context.Context, e Event) context.Context {
	for _, o := range observers(ctx) {
		if t, ok := o.(interface {
			Begin(context.Context, Event) context.Context
		}); ok {
			e.RunID = RunID(ctx)
			shielded(func() { ctx = t.Begin(ctx, e) })
		}
	}
	return ctx
}

// Emit sends e to the observers of ctx.
func Emit(ctx context.Context, e Event) {
	for _, o := range observers(ctx) {
		e.RunID = RunID(ctx)
		shielded(func() { o.Observe(ctx, e) })
	}
}

// shielded keeps an observer's panic from the work, which may hold a lease or a budget.
func shielded(observe func()) {
	defer func() { _ = recover() }()
	observe()
}

// SizeOf returns the length of a string or byte slice, the result of a
// Size() int method, or else 0.
func SizeOf[T any](v T) int {
	switch v := any(v).(type) {
	case string:
		return len(v)
	case []byte:
		return len(v)
	case json.RawMessage:
		return len(v)
	case interface{ Size() int }:
		return v.Size()
	}
	return 0
}
