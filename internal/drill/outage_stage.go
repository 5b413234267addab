package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/adapter/sqlite"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/breaker"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/watch/wait"
	"github.com/assay/assay/retry"
)

// outageStage is what the outage drill runs against.
type outageStage struct {
	cfg                outageConfig
	primary, secondary *assaytest.Server
	// twin is like the secondary, but is called without a chain.
	twin        assay.Provider
	letters     *dlq.Queue
	chain       *chain.Chain[string, string]
	primaryOpen atomic.Bool
}

// stageOutage sets the stage up, plays all phases and takes it down.
func stageOutage(ctx context.Context, cfg outageConfig) (report *outageReport, err error) {
	before := runtime.NumGoroutine()
	defer func() {
		// Closed connections end their goroutines a moment later.
		for start := time.Now(); err == nil; time.Sleep(20 * time.Millisecond) {
			report.goroutines = runtime.NumGoroutine() - before
			if report.goroutines <= 0 || time.Since(start) > 10*time.Second {
				return
			}
		}
	}()
	dir, err := os.MkdirTemp("", "assay-outage-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	store, err := sqlite.Open(ctx, filepath.Join(dir, "letters.db"), nil)
	if err != nil {
		return nil, err
	}
	defer store.Close()

	vendor := assay.ProviderFunc(func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		if err := wait.For(ctx, cfg.latency); err != nil {
			return nil, err
		}
		return assaytest.Reply(fmt.Sprintf(`{"order":%q}`, req.Messages[0].Text)).Generate(ctx, req)
	})
	s := &outageStage{cfg: cfg, primary: assaytest.NewServer(vendor), secondary: assaytest.NewServer(vendor)}
	twin := assaytest.NewServer(vendor)
	defer s.primary.Close()
	defer s.secondary.Close()
	defer twin.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: cfg.callers}}
	defer client.CloseIdleConnections()
	if s.twin, err = openai.New("secondary", &openai.Options{BaseURL: twin.URL, Client: client}); err != nil {
		return nil, err
	}
	if s.letters, err = dlq.New(store, nil); err != nil {
		return nil, err
	}
	if err := s.build(client, store); err != nil {
		return nil, err
	}
	return s.play(ctx)
}

// build makes the chain. Its policies are the defaults, with the cool-down and
// the backoff scaled to a phase.
func (s *outageStage) build(client *http.Client, store assay.Store) error {
	primary, err := anthropic.New("primary", &anthropic.Options{BaseURL: s.primary.URL, Client: client})
	if err != nil {
		return err
	}
	secondary, err := openai.New("secondary", &openai.Options{BaseURL: s.secondary.URL, Client: client})
	if err != nil {
		return err
	}
	policy := func(onChange func(_, to breaker.State)) chain.Policy {
		return chain.Policy{
			Retry:   &retry.Policy{Delay: s.cfg.phase / 60},
			Breaker: &breaker.Options{Cooldown: s.cfg.phase / 5, OnChange: onChange},
		}
	}
	models, err := chain.Providers([]chain.Model{
		{Name: "primary", Provider: primary, Policy: policy(func(_, to breaker.State) {
			s.primaryOpen.Store(to == breaker.Open)
		})},
		{Name: "secondary", Provider: secondary, Policy: policy(nil)},
	}, &chain.Options{Recheck: s.cfg.recheck})
	if err != nil {
		return err
	}
	s.chain, err = chain.New([]chain.Tier[string, string]{
		{Name: "models", Run: func(ctx context.Context, order string) (string, error) {
			return askForOrder(ctx, models, order)
		}},
		chain.Manual[string, string]("manual", store, nil),
	}, nil)
	return err
}

// askForOrder has a model repeat an order's id as JSON.
func askForOrder(ctx context.Context, p assay.Provider, order string) (string, error) {
	read := func(resp *assay.Response) (string, error) {
		var reply struct{ Order string }
		err := json.Unmarshal([]byte(resp.Text), &reply)
		return reply.Order, err
	}
	resp, err := p.Generate(ctx, &assay.Request{
		Messages: []assay.Message{{Text: order}},
		Check:    func(resp *assay.Response) error { _, err := read(resp); return err },
	})
	if err != nil {
		return "", err
	}
	return read(resp)
}

// play hands the requests to the callers at an even pace.
func (s *outageStage) play(ctx context.Context) (*outageReport, error) {
	var (
		report   outageReport
		requests = make([]outageRequest, s.cfg.requests)
		parked   = make([]string, s.cfg.requests)
		perPhase = s.cfg.requests / len(outagePhases)
		next     = make(chan int)
		running  sync.WaitGroup
	)
	for range s.cfg.callers {
		running.Go(func() {
			for i := range next {
				requests[i], parked[i] = s.request(ctx, outageOrder(i))
			}
		})
	}
	twinCtx, stopTwin := context.WithCancel(ctx)
	defer stopTwin()
	running.Go(func() { report.alone = s.measureTwin(twinCtx) })

	counted := 0
	countCalls := func() {
		total := s.primary.Calls() + s.secondary.Calls()
		report.calls, counted = append(report.calls, total-counted), total
	}
	start := time.Now()
	for i := 0; i < len(requests) && ctx.Err() == nil; i++ {
		time.Sleep(time.Until(start.Add(time.Duration(i) * s.cfg.phase / time.Duration(perPhase))))
		if i%perPhase == 0 {
			if i > 0 {
				countCalls()
			}
			s.enter(outagePhases[i/perPhase])
		}
		next <- i
	}
	close(next)
	stopTwin()
	running.Wait()
	countCalls()
	if err := ctx.Err(); err != nil {
		return nil, err
	}

	stored := map[string]string{}
	for entry, err := range s.letters.List(ctx, dlq.Filter{Status: dlq.Open}) {
		if err != nil {
			return nil, err
		}
		stored[entry.ID] = string(entry.Payload)
	}
	for i, id := range parked {
		if id != "" && stored[id] == strconv.Quote(outageOrder(i)) {
			requests[i].tier = "manual"
		}
	}
	report.letters, report.phases = len(stored), slices.Collect(slices.Chunk(requests, perPhase))
	return &report, nil
}

func outageOrder(i int) string { return "order-" + strconv.Itoa(i) }

func (s *outageStage) enter(phase outagePhase) {
	fault := assaytest.Fault{Kind: phase.primary}
	if phase.primary == assaytest.FaultRateLimit {
		fault.Wait = s.cfg.phase / 5
	}
	s.primary.SetFault(fault)
	s.secondary.SetFault(assaytest.Fault{Kind: phase.secondary})
}

// request makes one request, and returns the id of its dead letter if it is parked.
func (s *outageStage) request(ctx context.Context, order string) (r outageRequest, letter string) {
	ctx = assay.WithObserver(ctx, assay.ObserverFunc(func(_ context.Context, e assay.Event) {
		if e.Type == assay.EventAttempt && e.Origin.Tier == "manual" {
			r.parking = e.Latency
		}
	}))
	r.primaryOpen = s.primaryOpen.Load()
	start := time.Now()
	ctx, cancel := context.WithDeadline(ctx, start.Add(s.cfg.deadline))
	defer cancel()
	answer, origin, err := s.chain.Do(ctx, order)
	r.latency = time.Since(start)
	if e, ok := errors.AsType[*assay.Error](err); ok && e.Kind == assay.KindParked {
		return r, e.ID
	}
	if err == nil && answer == order {
		r.tier = origin.Tier
	}
	return r, ""
}

// measureTwin times calls without a chain whenever the primary's breaker is open.
func (s *outageStage) measureTwin(ctx context.Context) (latencies []time.Duration) {
	for ctx.Err() == nil {
		if start := time.Now(); !s.primaryOpen.Load() {
			time.Sleep(20 * time.Millisecond)
		} else if _, err := askForOrder(ctx, s.twin, "alone"); err == nil {
			latencies = append(latencies, time.Since(start))
		}
	}
	return latencies
}
