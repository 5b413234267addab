package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/assay/assay/assaytest"
)

func init() {
	drills["outage"] = drill{"a chain whose vendors fail in seven ways, and 1,000 callers at a rate limit", runOutage}
}

// outagePhase is a tenth of the drill.
type outagePhase struct {
	name               string
	primary, secondary assaytest.FaultKind
}

var outagePhases = []outagePhase{
	{name: "healthy"},
	{name: "hangs", primary: assaytest.FaultHang},
	{name: "429", primary: assaytest.FaultRateLimit},
	{name: "529", primary: assaytest.FaultOverloaded},
	{name: "cuts", primary: assaytest.FaultCut},
	{name: "prose", primary: assaytest.FaultProse},
	{name: "quota", primary: assaytest.FaultQuota},
	{name: "both down", primary: assaytest.FaultDown, secondary: assaytest.FaultDown},
	{name: "healthy"},
	{name: "healthy"},
}

type outageConfig struct {
	requests, callers int
	// phase is how long a phase lasts, and latency how long a healthy vendor takes.
	phase, deadline, latency, recheck time.Duration
}

func runOutage(ctx context.Context, args []string, out io.Writer) error {
	cfg := outageConfig{callers: 100, deadline: 2 * time.Second}
	flags := flag.NewFlagSet("outage", flag.ContinueOnError)
	flags.IntVar(&cfg.requests, "requests", 10_000, "requests in all phases, a multiple of 10; 0 leaves them out")
	flags.DurationVar(&cfg.phase, "phase", 6*time.Second, "length of each phase")
	flags.DurationVar(&cfg.latency, "latency", 100*time.Millisecond, "how long a healthy vendor takes")
	flags.DurationVar(&cfg.recheck, "recheck", 100*time.Millisecond, "the chain's Recheck; 0 turns it off")
	limit := limitConfig{callers: 1000, perSecond: 200}
	flags.IntVar(&limit.requests, "limited", 5000, "requests against the rate limit; 0 leaves that part out")
	flags.IntVar(&limit.burst, "burst", 20, "calls that the vendor with the rate limit saves up")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if cfg.requests < 0 || cfg.requests%len(outagePhases) != 0 || cfg.phase <= 0 || flags.NArg() > 0 {
		return fmt.Errorf("outage takes no arguments, a positive -phase, and -requests in multiples of %d",
			len(outagePhases))
	}
	v := &verdict{out: out}
	if cfg.requests > 0 {
		v.printf("%d requests from %d callers; "+
			"deadline %v, phases of %v, cool-downs of %v, recheck %v, vendor latency %v",
			cfg.requests, cfg.callers, cfg.deadline, cfg.phase, cfg.phase/5, cfg.recheck, cfg.latency)
		report, err := stageOutage(ctx, cfg)
		if err != nil {
			return err
		}
		report.print(v)
		report.checkLosses(v)
		report.checkService(v, cfg)
	}
	for _, limit.asks = range []time.Duration{time.Second, 0} {
		if limit.latency = cfg.latency; limit.requests <= 0 {
			break
		}
		limited, err := stageLimit(ctx, limit)
		if err != nil {
			return err
		}
		limited.check(v, limit)
	}
	return v.err()
}

// outageRequest is how one request went.
type outageRequest struct {
	// tier answered or parked it. It is empty if the request is lost: it failed,
	// got another's answer, or is not whole in the dead letters.
	tier             string
	latency, parking time.Duration
	primaryOpen      bool
}

type outageReport struct {
	phases [][]outageRequest
	// calls counts each phase's upstream calls.
	calls []int
	// alone has the latencies of the secondary without a chain, measured while
	// the primary's breaker was open, so under the same load.
	alone      []time.Duration
	letters    int
	goroutines int
}

func countTiers(requests []outageRequest) map[string]int {
	by := map[string]int{}
	for _, r := range requests {
		by[r.tier]++
	}
	return by
}

func medianDuration(all []time.Duration) time.Duration {
	if len(all) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(all))[len(all)/2]
}

func (r *outageReport) print(v *verdict) {
	const row = "%-10v %8v %10v %7v %5v %6v %8v %8v"
	v.printf("\n"+row, "phase", "primary", "secondary", "parked", "lost", "calls", "median", "slowest")
	for i, requests := range r.phases {
		var latencies []time.Duration
		for _, req := range requests {
			latencies = append(latencies, req.latency.Round(time.Millisecond))
		}
		by := countTiers(requests)
		v.printf(row, outagePhases[i].name, by["primary"], by["secondary"], by["manual"], by[""],
			r.calls[i], medianDuration(latencies), slices.Max(latencies))
	}
	v.printf("")
}

// checkLosses makes the check that holds however slow the machine is.
func (r *outageReport) checkLosses(v *verdict) {
	by := countTiers(slices.Concat(r.phases...))
	v.check(by[""] == 0 && by["manual"] == r.letters, "%d answered, %d parked in %d dead letters, %d lost",
		by["primary"]+by["secondary"], by["manual"], r.letters, by[""])
}

// checkService makes the checks that depend on time.
func (r *outageReport) checkService(v *verdict, cfg outageConfig) {
	var (
		all, calls, late, possible, answered int
		whileOpen                            []time.Duration
	)
	for i, requests := range r.phases {
		all, calls = all+len(requests), calls+r.calls[i]
		for _, req := range requests {
			if req.latency > cfg.deadline+req.parking {
				late++
			}
			if outagePhases[i].secondary != "" {
				continue
			}
			if possible++; req.tier == "primary" || req.tier == "secondary" {
				answered++
			}
			if req.primaryOpen {
				whileOpen = append(whileOpen, req.latency)
			}
		}
	}
	v.check(late == 0, "%d requests outlived their deadline by more than the parking write", late)
	v.check(100*answered >= 99*possible,
		"a model answered %.2f%% of the %d requests while a vendor was healthy (at least 99%%)",
		100*float64(answered)/float64(possible), possible)
	v.check(10*calls <= 13*all, "%d upstream calls, %.3f times the requests (at most 1.3)",
		calls, float64(calls)/float64(all))
	open, alone := medianDuration(whileOpen), medianDuration(r.alone)
	v.check(open > 0 && 10*open <= 12*alone,
		"median of %d requests with the primary's breaker open: %v, "+
			"%.3f times the %v of the secondary alone (at most 1.2)",
		len(whileOpen), open.Round(100*time.Microsecond), float64(open)/float64(alone),
		alone.Round(100*time.Microsecond))
	last := r.phases[len(r.phases)-1]
	back := countTiers(last)["primary"]
	v.check(100*back >= 99*len(last), "the primary answered %d of the %d requests of the last phase (at least 99%%)",
		back, len(last))
	v.check(r.goroutines <= 0, "%d goroutines left over", max(r.goroutines, 0))
}
