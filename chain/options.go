package chain

import (
	"context"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/retry"
)

// Tier is one way to get an answer.
type Tier[In, Out any] struct {
	// Name is required, and unique in its chain.
	Name string
	// Run is required. It must return soon after its context ends.
	Run assay.Stage[In, Out]
	// Model, if set, names the model that Run calls directly, and gives the tier
	// the defaults of a model tier. Leave it empty if Run calls a provider chain,
	// which has its own.
	Model string
	// Equal declares this tier's answers as good as the first's: not degraded.
	Equal  bool
	Policy Policy

	role role
	// bind finishes a tier of this package once its chain's name is known.
	bind func(t *Tier[In, Out], chain string) error
	// remember is told the answers of the tiers before this one.
	remember func(ctx context.Context, in In, out Out, origin assay.Origin) error
	// park stands in for Run in a manual tier, and writes to letters.
	letters *dlq.Queue
	park    func(ctx context.Context, in In, reason *assay.Error) error
	// stream stands in for Run in a streamed call, if the tier's provider can stream.
	stream func(ctx context.Context, in In, emit func(assay.Piece) error) (Out, error)
	// hook is nil unless the tier is from Providers.
	hook hook[In, Out]
}

type role int

const (
	rolePlain role = iota
	roleCache
	roleManual
)

// Policy protects one tier. A model tier has retries, a breaker and a timeout by
// default; any other tier has only what is set here.
type Policy struct {
	// Retry caps retries and re-asks together. For a model tier, nil means the
	// defaults of package retry; set Attempts to 1 for none. Without a Budget of
	// its own, the tier gets a default one that all its callers share. A tier that
	// retries also paces its calls to a server's rate limit, whose refusals need no
	// Budget, and in a crowd use up Attempts only if that is set.
	Retry *retry.Policy
	// Breaker configures the tier's breaker. For a model tier, nil means the
	// defaults of package breaker.
	Breaker *breaker.Options
	// Timeout bounds one attempt, counted from its admission. For a model tier,
	// zero means what the provider says, or else 30 s. Negative means none. In a
	// stream it bounds the wait for the first piece.
	Timeout time.Duration
	// PieceTimeout bounds the wait for each further piece of a stream. Zero means
	// Timeout. Negative means none.
	PieceTimeout time.Duration
	// MaxInFlight caps the calls at a time. For a model tier, zero means what the
	// provider says, or else 1024. Negative means no cap.
	MaxInFlight int
	// RequestsPerMinute, if positive, paces the attempts.
	RequestsPerMinute int
	// TokensPerMinute, if positive, paces a provider's attempts by their
	// estimated tokens, which are corrected when the call ends. It is for the
	// tiers of [Providers] only.
	TokensPerMinute int
	// Burst is how much unused pace is saved up. Zero means 6 s, a tenth of a
	// minute's allowance.
	Burst time.Duration
	// MaxWait is how long a call queues for a place, for its pace or for budget
	// that other calls hold, before it moves on. It never queues past its share of
	// the deadline. Zero means ten timeouts, or 5 minutes without one. Negative
	// means that calls do not queue.
	MaxWait time.Duration
	// LongWait is the longest wait that a server can ask of just one caller. A
	// longer one cools the tier down for all: they go to the next model, or wait if
	// there is none and the wait fits. Zero means 10 s.
	LongWait time.Duration
}

// Options configure a chain.
type Options struct {
	// Name is the stage in events and errors. Empty means "chain" for [New] and
	// "models" for [Providers].
	Name string
	// Reserve is the part of a caller's deadline that is kept back for the tiers
	// that need no vendor, and for the caller. It is never more than half of the
	// time left. Zero means a tenth of the time, at most 1 s. Negative means none.
	Reserve time.Duration
	// Hedge, if positive, starts the next tier when a tier has not answered for
	// this long. The first valid answer wins and the other calls are canceled. A
	// model tier is hedged only by a model tier, and a cache or manual tier never
	// takes part.
	Hedge time.Duration
	// Recheck, if positive, is how often open breakers let probes through while no
	// model tier takes calls at all. Without it, a chain stays without a model for
	// up to a cool-down after its vendors are back.
	Recheck time.Duration
	// Share lets calls with equal inputs share a tier's call while it is in
	// flight. They get the same output, so they must not change what it points to.
	// Inputs that hold a function or a channel are never shared, nor are streams.
	Share bool
	// Restart lets a stream go on when a model fails after some of its text: the
	// consumer gets an [assay.Piece] with Restart set, and then the new answer from its
	// beginning. Without it the stream fails, also if a chain inside has Restart.
	Restart bool
	// Budget, if set, caps the tokens and money of a chain from [Providers].
	// Several chains may have the same one.
	Budget *Budget
	// Window is how far back health and alerts look, in steps of a tenth. Zero
	// means 5 minutes.
	Window time.Duration
	Alerts Thresholds
	// Observer, if set, gets the events of every call, as the observers of the
	// call's context do; give an observer in one of the two places. It alone gets
	// the events that belong to no call, such as an operator's actions. Nested
	// chains may have the same one, unless it is an [assay.ObserverFunc], which
	// cannot be compared and would get the inner chain's events twice.
	Observer assay.Observer
}

// Thresholds say when an [Alert] fires. It clears when its figure is back at
// four fifths of the threshold.
type Thresholds struct {
	// ErrorRate is the share of one tier's attempts that fail. Zero means 0.25,
	// and a negative value no alert.
	ErrorRate float64
	// Latency is one tier's 95th percentile. Zero means no alert.
	Latency time.Duration
	// FallbackShare is the share of calls that end degraded or parked. Zero means
	// 0.25, and a negative value no alert.
	FallbackShare float64
	// MinCalls is how many calls the window must hold for an alert to fire. Zero
	// means 10.
	MinCalls int
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
