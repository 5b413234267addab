package chain

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// A shared budget is spent in advance: a process first draws a portion from the
// Store, and then spends it without asking. Whatever it has drawn counts as spent
// until it gives it back, so no crash can lead over the limit.

const (
	// A process draws ahead at most this part of a period's limit, and of a run's.
	periodPortion, runPortion = 1.0 / 200, 1.0 / 4
	// idleAfter is when a process without calls gives back what it does not need.
	idleAfter = time.Second
	// storeTimeout bounds one exchange with the Store.
	storeTimeout = 10 * time.Second
)

// pot is the record of one period or run, for all processes together.
type pot struct {
	// Drawn includes Spent, which is what processes have reported so far.
	Drawn   Amount    `json:"drawn"`
	Spent   Amount    `json:"spent"`
	Changed time.Time `json:"changed"`
	Expires time.Time `json:"expires"`
}

var pots = record.Table[pot]{
	Kind: "chain.budget", Format: 1, Index: func(p *pot) record.Index { return record.Index{Expires: p.Expires} },
}

// escrow is an account's part in a pot. All but its first fields are guarded by the budget's lock.
type escrow struct {
	key   string
	limit Amount
	ends  time.Time     // zero for a run
	turn  chan struct{} // holds a token during an exchange

	drawn, reported Amount
	// others is the pot without this process, as it was last seen.
	others pot
	idle   *time.Timer
}

// newEscrow returns nil unless the budget is shared.
func (b *Budget) newEscrow(what string, limit Amount, ends time.Time) *escrow {
	if b.opts.Store == nil {
		return nil
	}
	return &escrow{key: b.opts.Name + " " + what, limit: limit, ends: ends, turn: make(chan struct{}, 1)}
}

func runKey(run string) string { return fmt.Sprintf("run %x", sha256.Sum256([]byte(run))) }

// portion returns how much to draw ahead. It grows with a process's own spending,
// so that one that lives briefly takes little with it.
func (e *escrow) portion(spent Amount) Amount {
	if e.ends.IsZero() {
		return e.limit.times(runPortion)
	}
	return e.limit.times(periodPortion).atMost(spent)
}

// gone returns what is spent or in the hands of other processes.
func (a *account) gone() Amount {
	if a.escrow == nil {
		return a.spent
	}
	return a.spent.plus(a.escrow.others.Drawn)
}

// spending returns the account as far as it is known.
func (a *account) spending() Spending {
	if a.escrow == nil {
		return Spending{Spent: a.spent, Reserved: a.held}
	}
	others := a.escrow.others
	return Spending{Spent: a.spent.plus(others.Spent), Reserved: a.held.plus(others.Drawn.minus(others.Spent))}
}

// covers reports whether this process has drawn enough for so many output tokens of d.
func (a *account) covers(d demand, output int) bool {
	e := a.escrow
	return e == nil || d.room(e.limit, a.taken().plus(e.limit.minus(e.drawn))) >= output
}

// cover draws what the accounts of a call lack, as far as their pots have it.
func (b *Budget) cover(ctx context.Context, run string, d demand) error {
	if b.opts.Store == nil {
		return nil
	}
	for _, a := range b.accounts(run) {
		lacks := func() bool { return !a.covers(d, d.most()) }
		err := b.exchange(ctx, a, lacks, func() Amount {
			return a.taken().plus(d.amount(d.most())).plus(a.escrow.portion(a.spent))
		})
		if err != nil && ctx.Err() != nil {
			return ctx.Err()
		} else if err != nil {
			err = fmt.Errorf("this process has used its part of the budget, and cannot draw more: %w", err)
			return &assay.Error{Kind: assay.KindBudget, Err: err, RetryAfter: idleAfter}
		}
	}
	return nil
}

func (b *Budget) accounts(run string) []*account {
	b.mu.Lock()
	defer b.mu.Unlock()
	now := time.Now()
	if b.advance(now); run == "" {
		return []*account{&b.period}
	}
	return []*account{b.account(run, now), &b.period}
}

var errUnchanged = errors.New("nothing to write")

// exchange brings what an account has drawn as near to a target as the pot allows,
// if that is due. Both functions are called under the budget's lock.
func (b *Budget) exchange(ctx context.Context, a *account, due func() bool, target func() Amount) error {
	b.mu.Lock()
	e, wanted := a.escrow, a.escrow != nil && due()
	b.mu.Unlock()
	if !wanted {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	select {
	case e.turn <- struct{}{}:
		defer func() { <-e.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	b.mu.Lock()
	if a.escrow != e || !due() { // The period has ended, or another call has drawn enough.
		b.mu.Unlock()
		return nil
	}
	goal := e.limit.choose(target(), a.spent)
	back, more := e.drawn.minus(goal), goal.minus(e.drawn)
	owed, news := a.spent.minus(e.drawn), a.spent.minus(e.reported)
	e.drawn = e.drawn.minus(back) // It is given up even if the commit fails, which may yet have happened.
	b.mu.Unlock()

	var got Amount
	var seen pot
	_, err := pots.Update(ctx, b.opts.Store, e.key, func(row *record.Row[pot]) error {
		p := &row.Value
		got = owed.plus(more.minus(owed).atMost(e.limit.minus(p.Drawn.plus(owed))))
		p.Drawn, p.Spent = p.Drawn.plus(got).minus(back), p.Spent.plus(news)
		// What is spent is reported along with a draw, or by itself if nothing was to be drawn.
		if seen = *p; got.plus(back) == (Amount{}) && (news == (Amount{}) || more != (Amount{})) {
			return errUnchanged
		}
		if p.Changed, p.Expires = time.Now().UTC(), e.ends.Add(time.Hour); e.ends.IsZero() {
			p.Expires = p.Changed.Add(b.opts.RunIdle)
		}
		return nil
	})
	if err != nil && !errors.Is(err, errUnchanged) {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	e.drawn = e.drawn.plus(got)
	ownSpent := e.reported.plus(news)
	e.others = pot{Drawn: seen.Drawn.minus(e.drawn), Spent: seen.Spent.minus(ownSpent), Changed: seen.Changed}
	if err == nil {
		e.reported = e.reported.plus(news)
	}
	b.rest(a)
	return nil
}

// rest has an account give back what it does not need once it has been idle for a
// while. The caller holds the lock.
func (b *Budget) rest(a *account) {
	e := a.escrow
	if e == nil {
		return
	}
	keep := func() Amount {
		if e.ends.IsZero() {
			return a.taken()
		}
		return a.taken().plus(e.drawn.minus(a.taken()).atMost(e.limit.times(periodPortion)))
	}
	due := func() bool {
		off := e.drawn.minus(keep()).plus(a.spent.minus(e.drawn))
		return a.holds == 0 && a.escrow == e && (off.Tokens > 0 || off.Cost > 1e-12)
	}
	switch {
	case !due():
	case e.idle == nil:
		// After a failure, less is left for the others, and never more.
		e.idle = time.AfterFunc(idleAfter, func() { _ = b.exchange(context.Background(), a, due, keep) })
	default:
		e.idle.Reset(idleAfter)
	}
}

// Sync gives all that this process has drawn and not used back to the Store, and
// reads what others have spent. Call it before the process ends, and before
// [Budget.PeriodSpending] for current figures. Without a Store it does nothing.
func (b *Budget) Sync(ctx context.Context) error {
	accounts := b.accounts("")
	b.mu.Lock()
	for _, a := range b.runs {
		if e := a.escrow; e != nil && (e.drawn != a.taken() || e.reported != a.spent) {
			accounts = append(accounts, a)
		}
	}
	b.mu.Unlock()
	for _, a := range accounts {
		if err := b.exchange(ctx, a, func() bool { return true }, a.taken); err != nil {
			return assay.Wrap(err)
		}
	}
	return nil
}

// heldElsewhere reports whether d would fit if other processes gave back what they
// have not reported as spent, and whether they are likely to do so soon.
func (a *account) heldElsewhere(d demand, least int) (held, soon bool) {
	e := a.escrow
	if e == nil || d.room(e.limit, a.spent.plus(e.others.Spent)) < least {
		return false, false
	}
	return true, time.Since(e.others.Changed) < 2*idleAfter
}
