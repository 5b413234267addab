package reconcile

import (
	"cmp"
	"context"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/watch/shield"
)

// Item is one record of the source or the target.
type Item struct {
	// Key is the stable key that both sides share, such as an order id. Keys are
	// compared byte by byte.
	Key string
	// Time places the item in a window. At the target, the source's time is best
	// if it is kept there. An item without a time lies in every window.
	Time time.Time
	// Digest, if both sides give one, is compared: a hash, or just the amount.
	Digest string
}

// Lister lists one side's items within a window, in any order. It may yield
// items from outside the window too. If it cannot list them all, it must yield
// an error.
type Lister func(ctx context.Context, w Window) iter.Seq2[Item, error]

// Window is the time from From (inclusive) to Before (exclusive). A zero time
// leaves that end open.
type Window struct {
	From   time.Time `json:"from,omitzero"`
	Before time.Time `json:"before,omitzero"`
}

// Contains reports whether t lies in w, as the zero time always does.
func (w Window) Contains(t time.Time) bool {
	return t.IsZero() || (w.From.IsZero() || !t.Before(w.From)) && (w.Before.IsZero() || t.Before(w.Before))
}

// String returns both ends in the form of RFC 3339.
func (w Window) String() string {
	end := func(t time.Time, open string) string {
		if t.IsZero() {
			return open
		}
		return t.Format(time.RFC3339)
	}
	return end(w.From, "the start") + " to " + end(w.Before, "the end")
}

func (w Window) widen(margin time.Duration) Window {
	if !w.From.IsZero() {
		w.From = w.From.Add(-margin)
	}
	if !w.Before.IsZero() {
		w.Before = w.Before.Add(margin)
	}
	return w
}

func (w Window) check() error {
	if !w.From.IsZero() && !w.Before.IsZero() && !w.From.Before(w.Before) {
		return invalid("the window must start before it ends: %s", w)
	}
	return nil
}

// Finding is a key on which the two sides disagree.
type Finding struct {
	Key string `json:"key"`
	// Time is the key's first time at the source, or else at the target.
	Time time.Time `json:"time,omitzero"`
	// Count is how often the target has the key.
	Count int `json:"count"`
}

// Counts is a comparison in figures.
type Counts struct {
	// Source counts the source's keys in the window. Matched counts those of them
	// that the target has exactly once, with the same content.
	Source  int `json:"source"`
	Matched int `json:"matched"`
	// Repeated counts the keys that the source lists more than once, as after a
	// redelivery. That is no difference, and the latest digest is the one compared.
	Repeated int `json:"repeated"`

	Missing    int `json:"missing"`
	Duplicate  int `json:"duplicate"`
	Unexpected int `json:"unexpected"`
	Differing  int `json:"differing"`
}

// Diff is the result of a comparison. Each list is ordered by time and then key,
// and a duplicate key can be unexpected or differing as well.
type Diff struct {
	Window Window `json:"window"`
	Counts Counts `json:"counts"`
	// Missing keys are at the source but not at the target.
	Missing []Finding `json:"missing,omitempty"`
	// Duplicate keys are at the target more than once.
	Duplicate []Finding `json:"duplicate,omitempty"`
	// Unexpected keys are at the target but not at the source.
	Unexpected []Finding `json:"unexpected,omitempty"`
	// Differing keys have another digest at the target than at the source.
	Differing []Finding `json:"differing,omitempty"`
}

// Clean reports whether the two sides agree.
func (d *Diff) Clean() bool {
	c := d.Counts
	return c.Missing+c.Duplicate+c.Unexpected+c.Differing == 0
}

// String returns a line such as "118 of 120 match: 2 missing, 0 duplicate,
// 0 unexpected, 0 differing".
func (d *Diff) String() string {
	c := d.Counts
	return fmt.Sprintf("%d of %d match: %d missing, %d duplicate, %d unexpected, %d differing",
		c.Matched, c.Source, c.Missing, c.Duplicate, c.Unexpected, c.Differing)
}

// CompareOptions configure [Compare]. The zero value works.
type CompareOptions struct {
	// Margin is how far apart an item's two times may be. Zero means 5 minutes,
	// and a negative value means none.
	Margin time.Duration
	// MaxKeys limits the distinct keys of both sides together, which are held in
	// memory. Zero means 20 million.
	MaxKeys int
}

func (o CompareOptions) withDefaults() (CompareOptions, error) {
	if o.MaxKeys < 0 {
		return o, invalid("MaxKeys cannot be negative")
	}
	return CompareOptions{max(cmp.Or(o.Margin, 5*time.Minute), 0), cmp.Or(o.MaxKeys, 20_000_000)}, nil
}

// Compare lists source and then target, and compares them by key.
//
// Both are listed with the margin added at each edge. An item in the margin can
// be the partner of one in the window, but is never reported by itself, so an
// order of 23:59 with its invoice of 00:01 alarms neither day. For live systems,
// end the window at least one margin ago, as [Reconciler.Check] does.
//
// If a listing fails, or ctx ends, there is an error and no Diff.
func Compare(ctx context.Context, source, target Lister, w Window, opts *CompareOptions) (*Diff, error) {
	o, err := cmp.Or(opts, &CompareOptions{}).withDefaults()
	if err = cmp.Or(err, w.check()); err != nil {
		return nil, err
	}
	if source == nil || target == nil {
		return nil, invalid("a comparison needs a source and a target")
	}
	return compare(ctx, source, target, w, w.widen(o.Margin), o)
}

// compare lists the target over reach, which may go on past the margin.
func compare(ctx context.Context, source, target Lister, w, reach Window, o CompareOptions) (*Diff, error) {
	l := ledger{
		window: w, wide: w.widen(o.Margin), maxKeys: o.MaxKeys, index: map[string]int{}, seed: maphash.MakeSeed(),
	}
	if err := each(ctx, "source", source, l.wide, l.addSource); err != nil {
		return nil, err
	}
	if err := each(ctx, "target", target, reach, l.addTarget); err != nil {
		return nil, err
	}
	return l.diff(), nil
}

// each gives visit the items of a listing that lie in w.
func each(ctx context.Context, side string, list Lister, w Window, visit func(Item) error) error {
	n := 0
	err := shield.Call(func() error {
		for item, err := range list(ctx, w) {
			if err = cmp.Or(err, ctx.Err()); err == nil && w.Contains(item.Time) {
				if item.Key == "" {
					return invalid("an item has no key")
				}
				err = visit(item)
			}
			if err != nil {
				return err
			}
			n++
		}
		return ctx.Err() // A lister may just stop when its context ends.
	})
	if err != nil {
		return assay.Wrap(fmt.Errorf("listing the %s failed after %d items: %w", side, n, err))
	}
	return nil
}

// ledger holds what both sides say of each key. Its tallies have no pointers and
// lie in pages, so that growing neither copies nor burdens the collector.
type ledger struct {
	window, wide Window
	maxKeys      int
	index        map[string]int
	pages        []*[pageSize]tally
	seed         maphash.Seed
}

const pageSize = 1024

type tally struct {
	first, latest int64  // in microseconds
	digest        uint64 // of the source's latest item, or 0
	targets       uint32
	flags         uint8
}

const (
	atSource = 1 << iota
	repeated
	sourceInWindow
	targetInWindow
	differs
)

func (l *ledger) at(i int) *tally { return &l.pages[i/pageSize][i%pageSize] }

func (l *ledger) add(item Item) (*tally, error) {
	i := len(l.index)
	if i == l.maxKeys {
		return nil, invalid("there are more than %d keys: compare shorter windows, or raise MaxKeys", l.maxKeys)
	}
	if i%pageSize == 0 {
		l.pages = append(l.pages, new([pageSize]tally))
	}
	l.index[strings.Clone(item.Key)] = i // The key may be part of a long line.
	*l.at(i) = tally{first: item.Time.UnixMicro(), latest: item.Time.UnixMicro()}
	return l.at(i), nil
}

func (l *ledger) hash(digest string) uint64 {
	if digest == "" {
		return 0
	}
	return maphash.String(l.seed, digest) | 1
}

func (l *ledger) addSource(item Item) (err error) {
	var t *tally
	if i, known := l.index[item.Key]; known {
		t = l.at(i)
		t.flags |= repeated
	} else if t, err = l.add(item); err != nil {
		return err
	}
	t.flags |= atSource
	if l.window.Contains(item.Time) {
		t.flags |= sourceInWindow
	}
	at := item.Time.UnixMicro()
	if t.first = min(t.first, at); item.Digest != "" && (at >= t.latest || t.digest == 0) {
		t.latest, t.digest = at, l.hash(item.Digest)
	}
	return nil
}

func (l *ledger) addTarget(item Item) (err error) {
	var t *tally
	if i, known := l.index[item.Key]; known {
		t = l.at(i)
	} else if !l.wide.Contains(item.Time) {
		return nil
	} else if t, err = l.add(item); err != nil {
		return err
	}
	t.targets++
	if l.window.Contains(item.Time) {
		t.flags |= targetInWindow
	}
	if t.flags&atSource == 0 {
		t.first = min(t.first, item.Time.UnixMicro())
	} else if digest := l.hash(item.Digest); digest != 0 && t.digest != 0 && digest != t.digest {
		t.flags |= differs
	}
	return nil
}

func (l *ledger) diff() *Diff {
	d := &Diff{Window: l.window}
	for key, i := range l.index {
		t := l.at(i)
		if t.flags&(sourceInWindow|targetInWindow) == 0 {
			continue
		}
		f := Finding{Key: key, Time: time.UnixMicro(t.first).UTC(), Count: int(t.targets)}
		switch {
		case t.targets == 0:
			d.Missing = append(d.Missing, f)
		case t.flags&atSource == 0:
			d.Unexpected = append(d.Unexpected, f)
		case t.flags&differs != 0:
			d.Differing = append(d.Differing, f)
		case t.targets == 1 && t.flags&sourceInWindow != 0:
			d.Counts.Matched++
		}
		if t.targets > 1 {
			d.Duplicate = append(d.Duplicate, f)
		}
		if t.flags&sourceInWindow != 0 {
			d.Counts.Source++
		}
		if t.flags&repeated != 0 {
			d.Counts.Repeated++
		}
	}
	d.tidy()
	return d
}

func (d *Diff) lists() []*[]Finding {
	return []*[]Finding{&d.Missing, &d.Duplicate, &d.Unexpected, &d.Differing}
}

// tidy orders the lists and counts them.
func (d *Diff) tidy() {
	for _, list := range d.lists() {
		slices.SortFunc(*list, func(a, b Finding) int {
			if order := a.Time.Compare(b.Time); order != 0 {
				return order
			}
			return strings.Compare(a.Key, b.Key)
		})
	}
	c := &d.Counts
	c.Missing, c.Duplicate = len(d.Missing), len(d.Duplicate)
	c.Unexpected, c.Differing = len(d.Unexpected), len(d.Differing)
}

func invalid(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
