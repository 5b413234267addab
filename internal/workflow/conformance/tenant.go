package conformance

import (
	"context"
	"fmt"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

const gate = `{name: gate, nodes: [{id: go, type: wait, settings: {signal: go}}]}`

var tenantCases = map[string]func(*world){
	"a key starts one run": func(w *world) {
		w.publish(`{name: once, nodes: [{id: a, type: echo}]}`)
		runs, errs := make([]flow.Run, 8), make([]error, 8)
		var starts sync.WaitGroup
		for i := range runs {
			starts.Go(func() {
				runs[i], errs[i] = w.tenant.Start(w.ctx, "once", 1, &flow.StartOptions{Key: "order 7"})
			})
		}
		starts.Wait()
		for i := range runs {
			w.NoError(errs[i])
			w.Equal(runs[0].ID, runs[i].ID)
		}
		w.output(runs[0].ID, `1`)
		w.Equal(1, w.called(runs[0].ID, "a"))
		_, err := w.tenant.Start(w.ctx, "once", 2, &flow.StartOptions{Key: "order 7"})
		w.kind(assay.KindConflict, err)
	},

	"the cap on runs holds across engines": func(w *world) {
		w.opts.Limits = func(string) flow.Limits { return flow.Limits{ConcurrentRuns: 3} }
		w.publish(gate)
		other, err := w.construct(w.store, &w.opts)
		w.NoError(err)
		errs := make([]error, 12)
		var starts sync.WaitGroup
		for i := range errs {
			starts.Go(func() {
				_, errs[i] = []*flow.Tenant{w.tenant, other.Tenant("acme")}[i%2].Start(w.ctx, "gate", nil, nil)
			})
		}
		starts.Wait()
		for _, err := range errs {
			toldToWait := assay.KindOf(err) == assay.KindRateLimit && assay.Wrap(err).RetryAfter > 0
			w.True(err == nil || toldToWait, "error: %v", err)
		}
		runs := all(w, w.tenant.Runs(w.ctx, flow.RunFilter{Status: flow.Running}))
		w.Len(runs, 3)
		w.signal(runs[0].ID, "", "go", "", "")
		w.wait(runs[0].ID, flow.Succeeded)
		_, err = other.Tenant("acme").Start(w.ctx, "gate", nil, nil)
		w.NoError(err)
	},

	"a huge loop leaves room for another tenant": func(w *world) {
		var stuck atomic.Int32
		w.opts.Workers = 4
		w.add(flow.Stage("hog", func(ctx context.Context, _ any) (any, error) {
			stuck.Add(1)
			<-ctx.Done()
			return nil, ctx.Err()
		}))
		w.start(`{name: huge, nodes: [{id: each, type: loop, settings: {window: 50}}, {id: a, type: hog}],
		edges: [{from: each, on: each, to: a}]}`, numbers(1000))
		w.until("the loop has its share", func() bool { return stuck.Load() >= 3 })
		w.tenant = w.engine.Tenant("small")
		w.output(w.start(`{name: tiny, nodes: [{id: a, type: echo}]}`, 1), `1`)
		w.EqualValues(3, stuck.Load())
	},

	"a draft runs without a version or a dead letter": func(w *world) {
		w.boot()
		draft, err := flow.Parse([]byte(`{name: draft, nodes: [{id: a, type: broken}]}`))
		w.NoError(err)
		run, err := w.tenant.Try(w.ctx, draft, true, nil)
		w.NoError(err)
		w.Empty(w.wait(run.ID, flow.Failed).DeadLetter)
		w.Empty(all(w, w.tenant.Workflows(w.ctx)))
		w.Len(all(w, w.tenant.Runs(w.ctx, flow.RunFilter{Trials: true})), 1)
		stored, err := w.tenant.RunBlueprint(w.ctx, run.ID)
		w.NoError(err)
		w.Equal(draft, stored)
	},

	"secrets reach the node and no record": func(w *world) {
		const secret = `s3cr"t/<ü> key`
		var got atomic.Value
		w.add(flow.Stage("leaky", func(_ context.Context, in []string) ([]string, error) {
			if got.Store(in[0]); len(in) == 1 {
				return nil, fmt.Errorf("rejected %q at ?k=%s", in[0], url.QueryEscape(in[0]))
			}
			return in, nil
		}))
		w.boot()
		w.NoError(w.tenant.SetSecret(w.ctx, "leak", "token", secret))
		run := w.start(`
name: leak
variables: [{name: token, secret: true}]
nodes:
  - {id: a, type: leaky, input: ["Bearer ${vars.token}", "${toBase64(vars.token)}"]}
  - {id: b, type: leaky, input: ["${vars.token}"]}
edges: [{from: a, to: b}]`, nil)
		w.ErrorContains(w.wait(run, flow.Failed).Err, `rejected "[secret]" at ?k=[secret]`)
		w.Equal(secret, got.Load())
		a := w.step(run, "a")
		w.Equal(`["Bearer [secret]","[secret]"]`, string(a.Input))
		w.Equal(a.Input, a.Output)
		for kind := range strings.FieldsSeq("flow.run flow.step flow.value flow.blueprint dlq.entry") {
			for _, rec := range all(w, w.store.List(w.ctx, assay.Query{Kind: kind})) {
				w.NotContains(string(rec.Value), "s3cr", kind)
			}
		}
	},
}
