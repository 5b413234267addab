package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"time"
)

// roundTime is long enough for a round to pay for its own garbage collections,
// and short enough for both sides to meet the same load.
const roundTime = 100 * time.Millisecond

// watch adds up the timed parts of one round.
type watch struct {
	side    string
	elapsed time.Duration
	allocs  uint64
}

// time runs work, and counts its wall time and the whole process's allocations.
func (w *watch) time(work func() error) (err error) {
	var before, after runtime.MemStats
	runtime.GC() // Neither side pays for the other's garbage.
	pprof.Do(context.Background(), pprof.Labels("side", w.side), func(context.Context) {
		runtime.ReadMemStats(&before)
		start := time.Now()
		err = work()
		w.elapsed += time.Since(start)
		runtime.ReadMemStats(&after)
	})
	w.allocs += after.Mallocs - before.Mallocs
	return err
}

// cost is what one unit of work takes.
type cost struct{ ns, allocs float64 }

// measured is a row's medians. The ratio is that of the rounds' own ratios, and
// low and high are their quartiles.
type measured struct {
	ours, peer       cost
	ratio, low, high float64
}

// meets reports whether m reaches the row's targets. The runtime allocates a few
// times in a round, which is far less than once in a hundred units.
func (m measured) meets(r row) bool {
	return m.ratio >= r.ratio && (r.allocs == nil || m.ours.allocs < *r.allocs+0.01)
}

// player is a side with its rounds so far.
type player struct {
	name       string
	side       side
	n          int
	ns, allocs []float64
}

func (p *player) round(ctx context.Context) (cost, error) {
	w := &watch{side: p.name}
	err := cmp.Or(ctx.Err(), p.side(ctx, w, p.n))
	if err == nil && w.elapsed == 0 {
		err = errors.New("nothing was timed")
	}
	if err != nil {
		return cost{}, fmt.Errorf("%s: %w", p.name, err)
	}
	return cost{float64(w.elapsed) / float64(p.n), float64(w.allocs) / float64(p.n)}, nil
}

// calibrate finds how many units fill a round, which also warms the side up.
func (p *player) calibrate(ctx context.Context) error {
	for p.n = 1; ; p.n *= 4 {
		c, err := p.round(ctx)
		if err != nil {
			return err
		}
		if fit := int(math.Ceil(float64(roundTime) / c.ns)); fit <= 4*p.n {
			p.n = max(fit, p.n)
			return nil
		}
	}
}

// measure lets a row's sides take turns, and swaps who starts in every round.
func measure(ctx context.Context, r row, pages string, log io.Writer) (measured, error) {
	dir, err := os.MkdirTemp("", "assay-bench-")
	if err != nil {
		return measured{}, err
	}
	defer os.RemoveAll(dir)
	ours, peer := &player{name: "ours", n: r.n}, &player{name: "peer", n: r.n}
	if ours.side, peer.side, err = r.open(input{pages: pages, dir: dir}); err != nil {
		return measured{}, err
	}
	if r.n == 0 {
		if err := errors.Join(ours.calibrate(ctx), peer.calibrate(ctx)); err != nil {
			return measured{}, err
		}
	}
	var ratios []float64
	order := []*player{ours, peer}
	for i := range cmp.Or(r.rounds, 21) {
		for _, p := range order {
			c, err := p.round(ctx)
			if err != nil {
				return measured{}, err
			}
			p.ns, p.allocs = append(p.ns, c.ns), append(p.allocs, c.allocs)
		}
		slices.Reverse(order)
		ratios = append(ratios, peer.ns[i]/ours.ns[i])
		_, _ = fmt.Fprintf(log, "       %s, round %d: %s against %s, %.2f×\n",
			r.name, i+1, duration(ours.ns[i]), duration(peer.ns[i]), ratios[i])
	}
	return measured{
		ours: ours.median(), peer: peer.median(),
		ratio: quantile(ratios, 0.5), low: quantile(ratios, 0.25), high: quantile(ratios, 0.75),
	}, nil
}

func (p *player) median() cost { return cost{quantile(p.ns, 0.5), quantile(p.allocs, 0.5)} }

// quantile interpolates between the two nearest values.
func quantile(values []float64, q float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	at := q * float64(len(sorted)-1)
	below, above := sorted[int(at)], sorted[int(math.Ceil(at))]
	return below + (above-below)*(at-math.Floor(at))
}
