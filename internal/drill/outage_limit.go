package main

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/internal/watch/wait"
)

// limitConfig is the part of the outage drill in which a crowd meets one vendor's rate limit.
type limitConfig struct {
	callers, requests, perSecond int
	// burst is how much unused allowance the vendor saves up. The rest is lost.
	burst   int
	latency time.Duration
	// asks is the vendor's Retry-After, or 0 for none.
	asks time.Duration
}

type limitReport struct {
	failed, accepted, refused int
	// took is the time from the first request's start to the last one's end.
	took time.Duration
}

// stageLimit lets all callers loose at once on a chain with default options.
func stageLimit(ctx context.Context, cfg limitConfig) (limitReport, error) {
	var taken, failed, accepted, refused atomic.Int64
	allowed := rate.NewLimiter(rate.Limit(cfg.perSecond), max(cfg.burst, 1))
	answer := func(ctx context.Context, req *assay.Request) (*assay.Response, error) {
		if !allowed.Allow() {
			refused.Add(1)
			return nil, &assay.Error{Kind: assay.KindRateLimit, RetryAfter: cfg.asks}
		}
		accepted.Add(1)
		if err := wait.For(ctx, cfg.latency); err != nil {
			return nil, err
		}
		return assaytest.Reply(fmt.Sprintf(`{"order":%q}`, req.Messages[0].Text)).Generate(ctx, req)
	}
	server := assaytest.NewServer(assay.ProviderFunc(answer))
	defer server.Close()
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: cfg.callers}}
	defer client.CloseIdleConnections()
	vendor, err := openai.New("primary", &openai.Options{BaseURL: server.URL, Client: client})
	if err != nil {
		return limitReport{}, err
	}
	models, err := chain.Providers([]chain.Model{{Provider: vendor}}, nil)
	if err != nil {
		return limitReport{}, err
	}

	var running sync.WaitGroup
	start := time.Now()
	for range cfg.callers {
		running.Go(func() {
			for i := int(taken.Add(1)); i <= cfg.requests; i = int(taken.Add(1)) {
				if answer, err := askForOrder(ctx, models, outageOrder(i)); err != nil || answer != outageOrder(i) {
					failed.Add(1)
				}
			}
		})
	}
	running.Wait()
	return limitReport{int(failed.Load()), int(accepted.Load()), int(refused.Load()), time.Since(start)}, ctx.Err()
}

func (r limitReport) check(v *verdict, cfg limitConfig) {
	v.printf("\n%d requests from %d callers; the vendor allows %d a second, saves up %d, and asks to wait %v",
		cfg.requests, cfg.callers, cfg.perSecond, cfg.burst, cfg.asks)
	v.check(r.failed == 0, "%d requests failed", r.failed)
	used := float64(r.accepted) / r.took.Seconds() / float64(cfg.perSecond)
	v.check(used >= 0.9, "%.1f%% of the allowed rate was used, over %v (at least 90%%)",
		100*used, r.took.Round(10*time.Millisecond))
	calls := r.accepted + r.refused
	v.check(10*r.refused < calls, "%.1f%% of %d calls were refused (under 10%%)",
		100*float64(r.refused)/float64(calls), calls)
}
