package job

import (
	"cmp"
	"slices"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/retry"
)

// Options configure a [Job]. The zero value works.
type Options struct {
	// Queue, if set, wakes the workers of other processes at once. Without it
	// they find new work at their next poll.
	Queue assay.Queue
	// Workers is how many keys one [Job.Run] works on at a time. Zero means 4.
	Workers int

	// Attempts is how often a key is tried while its failures are transient, the
	// first try included. Zero means 4.
	Attempts int
	// RetryDelay is the pause after the first failure. It doubles each time up to
	// MaxRetryDelay, varies by a fifth, and is at least what the server asked for.
	// Zero means 2 s and 5 minutes.
	RetryDelay, MaxRetryDelay time.Duration
	// Timeout ends the context of an attempt. A stage that has not returned one Lease
	// later is left behind, and the attempt has failed. Zero means 30 minutes.
	Timeout time.Duration
	// MaxWait is how long a key waits in a row for an open breaker or a spent
	// budget before it goes to the dead letters. Zero means 7 days.
	MaxWait time.Duration
	// MaxCrashes is how many workers in a row may die or stall on a key before it
	// goes to the dead letters. Crashes use no attempts. Zero means 5.
	MaxCrashes int

	// Lease is how long after its last heartbeat a worker counts as dead. The
	// clocks of all machines must agree to well within it. Zero means 30 s.
	Lease time.Duration
	// Poll is how often idle workers look into the Store. Zero means 1 s.
	Poll time.Duration
	// Grace is how long running work may go on after Run's context has ended.
	// Zero means 30 s, and a negative value cancels it at once.
	Grace time.Duration
	// MaxBytes limits the JSON of an input, a result and a checkpoint. Zero means
	// 8 MiB, and the most is 10 MiB.
	MaxBytes int

	// KeepDone and KeepDead make [Job.Run] delete the keys that ended longer ago, as
	// [Job.Prune] and [Job.PruneDead] do. Zero keeps them for good.
	KeepDone, KeepDead time.Duration

	// Effects lists the stage's effects, so that [Job.Idempotent] can vouch for
	// them. Once it is set, an effect that is not listed fails.
	Effects []AnyEffect
	// NoEffects declares that the stage changes nothing outside the Store.
	NoEffects bool
}

const maxMaxBytes = 10 << 20

// resolve returns the options with their defaults.
func resolve(opts *Options) (Options, error) {
	o := *cmp.Or(opts, &Options{})
	switch {
	case min(o.Workers, o.Attempts, o.MaxCrashes, o.MaxBytes) < 0:
		return o, invalid("Workers, Attempts, MaxCrashes and MaxBytes cannot be negative")
	case min(o.RetryDelay, o.MaxRetryDelay, o.Timeout, o.MaxWait, o.Lease, o.Poll) < 0:
		return o, invalid("RetryDelay, MaxRetryDelay, Timeout, MaxWait, Lease and Poll cannot be negative")
	case min(o.KeepDone, o.KeepDead) < 0:
		return o, invalid("KeepDone and KeepDead cannot be negative")
	case o.Lease != 0 && o.Lease < 10*time.Millisecond:
		return o, invalid("a Lease of %s is too short to renew", o.Lease)
	case o.MaxBytes > maxMaxBytes:
		return o, invalid("MaxBytes can be at most %d", maxMaxBytes)
	case o.NoEffects && len(o.Effects) > 0:
		return o, invalid("NoEffects contradicts Effects")
	}
	o.Effects = slices.Clone(o.Effects)
	for _, e := range o.Effects {
		if e == nil {
			return o, invalid("an entry of Effects is nil")
		}
		if err := e.check(); err != nil {
			return o, err
		}
	}
	o.Workers, o.Attempts, o.MaxCrashes = cmp.Or(o.Workers, 4), cmp.Or(o.Attempts, 4), cmp.Or(o.MaxCrashes, 5)
	o.RetryDelay = cmp.Or(o.RetryDelay, 2*time.Second)
	o.MaxRetryDelay = cmp.Or(o.MaxRetryDelay, max(o.RetryDelay, 5*time.Minute))
	o.Timeout, o.MaxWait = cmp.Or(o.Timeout, 30*time.Minute), cmp.Or(o.MaxWait, 7*24*time.Hour)
	o.Poll = cmp.Or(o.Poll, time.Second)
	o.Lease, o.Grace = cmp.Or(o.Lease, 30*time.Second), cmp.Or(o.Grace, 30*time.Second)
	o.MaxBytes = cmp.Or(o.MaxBytes, 8<<20)
	return o, nil
}

// backoff returns the pause after the nth failure or wait.
func (o *Options) backoff(n int) time.Duration {
	return (&retry.Policy{Delay: o.RetryDelay, MaxDelay: o.MaxRetryDelay, Jitter: 0.2}).Backoff(n)
}

// SubmitOptions configure one [Job.Submit] or [Job.SubmitBatch]. They have no effect on a known key.
type SubmitOptions struct {
	// Priority is from 1 (first) to 4 (last), and strict: a steady stream of work
	// holds up all below it. Zero means 2.
	Priority int
	// NotBefore delays the start.
	NotBefore time.Time
	// Group names a batch, for [Job.Counts] and [Job.List].
	Group string
	// Tx is a Store that wraps the host's open transaction on the job's database.
	// The key is then submitted if and when the host commits, and workers find it
	// at their next poll.
	Tx assay.Store
}
