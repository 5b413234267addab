// Command bench times the library beside its peers, and exits 1 if a row falls
// short of its target. It is a module of its own, so that the peers stay out of
// the library's go.mod. From the repository's root:
//
//	go run ./internal/drill bench [flags] [PAGES_DIR]
//
// A row is a [row] in the list of [rows]. docs/figures.md has the method.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"syscall"
	"time"
)

// row is one comparison with a peer.
type row struct {
	// name selects the row, peer names the other side, and unit is what both do
	// n times in a round.
	name, peer, unit string
	// n is the units in a round. Zero gives each side as many as fill roundTime.
	n int
	// rounds is how often each side takes its turn. Zero means 21.
	rounds int
	// ratio is the least that the peer's time over ours may be.
	ratio float64
	// allocs, if set, is the most allocations that a unit of ours may make.
	allocs *float64
	// open prepares both sides.
	open func(in input) (ours, peer side, err error)
}

// side does n units of work, of which it passes the part that counts to w.time.
// It then checks what came of them, and fails unless all the work was done.
type side func(ctx context.Context, w *watch, n int) error

// input is what a row may need from outside.
type input struct {
	// pages is the folder of real pages, or empty.
	pages string
	// dir is an empty folder for the row's files.
	dir string
}

// errNoData is from a row whose data was not given.
var errNoData = errors.New("not measured")

func rows() []row {
	return slices.Concat(policyRows, replyRows, extractRows, pageRows, pdfRows, streamRows, jobRows, stepRows)
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout)
	stop()
	if err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, out io.Writer) error {
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	only := flags.String("rows", "",
		"measure only the rows whose names start with one of these comma-separated `prefixes`: "+names(rows()))
	rounds := flags.Int("rounds", 0, "rounds for each side, in place of each row's own number")
	verbose := flags.Bool("v", false, "print every round")
	profile := flags.String("cpuprofile", "",
		"write a processor profile to `file`; timed work has the tag side=ours or side=peer")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() > 1 || *rounds < 0 {
		return errors.New("usage: bench [-rows PREFIXES] [-rounds N] [-v] [-cpuprofile FILE] [PAGES_DIR]")
	}
	chosen, err := choose(rows(), *only)
	if err != nil {
		return err
	}
	if *profile != "" {
		file, err := os.Create(*profile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	log := io.Discard
	if *verbose {
		log = out
	}
	for i := range chosen {
		if *rounds > 0 {
			chosen[i].rounds = *rounds
		}
	}
	return report(ctx, chosen, flags.Arg(0), out, log)
}

func names(all []row) string {
	var list []string
	for _, r := range all {
		list = append(list, r.name)
	}
	return strings.Join(list, ", ")
}

// choose returns the rows whose names start with one of the comma-separated prefixes.
func choose(all []row, only string) ([]row, error) {
	wanted := map[string]bool{}
	for prefix := range strings.SplitSeq(only, ",") {
		found := false
		for _, r := range all {
			if strings.HasPrefix(r.name, strings.TrimSpace(prefix)) {
				wanted[r.name], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no row starts with %q; the rows are %s", prefix, names(all))
		}
	}
	return slices.DeleteFunc(all, func(r row) bool { return !wanted[r.name] }), nil
}

// report measures each row and prints its line.
func report(ctx context.Context, chosen []row, pages string, out, log io.Writer) error {
	const line = "%-6s %-17s %-6s %9s %9s %7s %-15s %17s  %-22s %s\n"
	_, _ = fmt.Fprintf(out, "%s, %s/%s, %d processors; medians of the rounds\n",
		runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	_, _ = fmt.Fprintf(out, line,
		"", "row", "per", "ours", "peer", "ratio", "(middle half)", "allocs ours/peer", "target", "peer")
	missed := 0
	for _, r := range chosen {
		m, err := measure(ctx, r, pages, log)
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case errors.Is(err, errNoData):
			_, _ = fmt.Fprintf(out, "%-6s %-17s %v\n", "", r.name, err)
			continue
		case err != nil:
			missed++
			_, _ = fmt.Fprintf(out, "%-6s %-17s %v\n", "FAILED", r.name, err)
			continue
		}
		mark, target := "ok", fmt.Sprintf("%g×", r.ratio)
		if !m.meets(r) {
			mark = "MISSED"
			missed++
		}
		if r.allocs != nil {
			target += fmt.Sprintf(", at most %g allocs", *r.allocs)
		}
		middle := fmt.Sprintf("(%.1f to %.1f)", m.low, m.high)
		allocs := fmt.Sprintf("%.0f/%.0f", m.ours.allocs, m.peer.allocs)
		_, _ = fmt.Fprintf(out, line,
			mark, r.name, r.unit, duration(m.ours.ns), duration(m.peer.ns), times(m.ratio),
			middle, allocs, target, r.peer)
	}
	if missed > 0 {
		return fmt.Errorf("missed %d of its targets", missed)
	}
	return nil
}

// duration writes nanoseconds with three digits.
func duration(ns float64) string {
	for _, unit := range []string{"ns", "µs", "ms"} {
		if ns < 999.5 {
			return fmt.Sprintf("%.3g %s", ns, unit)
		}
		ns /= float64(time.Microsecond)
	}
	return fmt.Sprintf("%.3g s", ns)
}

// times writes a ratio with two decimals, or with two digits if it is small.
func times(ratio float64) string {
	if ratio < 0.1 {
		return fmt.Sprintf("%.2g×", ratio)
	}
	return fmt.Sprintf("%.2f×", ratio)
}
