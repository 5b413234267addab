package temporal

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/workflow/driver"
)

// busy reads words in a loop while a slow node runs beside it.
const busy = `
name: busy
nodes:
  - {id: fork, type: parallel}
  - {id: long, type: slow}
  - {id: each, type: loop, input: "${input}", settings: {collect: true}}
  - {id: word, type: wait, settings: {signal: word}}
edges: [{from: fork, to: long}, {from: fork, to: each}, {from: each, on: each, to: word}]`

const sole = `{name: sole, nodes: [{id: a, type: slow}]}`

func (d *deployment) results(run string) []int {
	d.reach(run, "each", flow.Succeeded)
	var out struct{ Results []int }
	d.NoError(json.Unmarshal(d.step(run, "each").Output, &out))
	return out.Results
}

func numbers(n int) []int {
	list := make([]int, n)
	for i := range list {
		list[i] = i
	}
	return list
}

func (d *deployment) mailbox() string { return driver.Mailbox("temporal." + d.opts.TaskQueue).Kind }

var clusterCases = map[string]func(*deployment){
	"continue-as-new loses no signal and repeats no running node": func(d *deployment) {
		words := numbers(20)
		run, workflow := d.start(busy, words, nil)
		d.work()
		d.work()
		d.reach(run, "long", flow.Running)
		for _, word := range words { // They are spread over the handovers.
			d.signal(run, "", "word", word)
			time.Sleep(250 * time.Millisecond)
		}
		d.Equal(words, d.results(run))
		d.GreaterOrEqual(len(d.histories(workflow)), 3)
		d.Zero(d.ended.Load())
		close(d.finish)
		d.wait(run, flow.Succeeded)
		d.EqualValues(1, d.begun.Load())
	},

	"a cancel reaches a node that has outlived its activity": func(d *deployment) {
		run, workflow := d.start(busy, numbers(100), nil)
		d.work()
		d.reach(run, "long", flow.Running)
		d.until("the node has begun", func() bool { return d.begun.Load() == 1 })
		d.until("the run has continued as new", func() bool {
			d.signal(run, "", "unread", nil)
			return len(d.histories(workflow)) > 1
		})
		d.NoError(d.tenant.Cancel(d.ctx, run))
		d.wait(run, flow.Canceled)
		d.until("the node has ended", func() bool { return d.ended.Load() == 1 })
		d.Equal(flow.Canceled, d.step(run, "long").Status)
	},

	"a state over Temporal's payload limit goes by reference": func(d *deployment) {
		close(d.finish)
		words := numbers(12)
		run, _ := d.start(strings.Replace(busy, "type: parallel", "type: wait, settings: {signal: go}", 1), words, nil)
		for i := range 9000 { // Their ids alone have 2.25 MB.
			d.signal(run, fmt.Sprintf("%0250d", i), "word", i)
		}
		d.work()
		d.until("the signals are delivered", func() bool { return d.count(d.mailbox()) == 0 })
		d.until("the state is stored", func() bool {
			d.signal(run, "", "unread", nil)
			return d.count(parts.Kind) > 8
		})
		d.signal(run, "", "go", nil)
		d.Equal(words, d.results(run))
		d.wait(run, flow.Succeeded)
		d.NoError(d.tenant.Delete(d.ctx, run))
		d.Zero(d.count(parts.Kind))
	},

	"a signal that was stored in time beats the timeout": func(d *deployment) {
		run, _ := d.start(`{name: ask, nodes: [{id: ask, type: wait, timeout: 5s, settings: {signal: yes}}]}`, nil, nil)
		d.opts.Flow.Poll = time.Hour // The worker delivers the start, and then no mail.
		d.work()
		d.until("the node has begun", func() bool { return !d.step(run, "ask").Started.IsZero() })
		d.signal(run, "", "yes", 1)
		if time.Since(d.step(run, "ask").Started) >= 5*time.Second {
			d.wait(run, flow.Failed) // The machine was too busy to send it in time.
			return
		}
		d.Equal("1", string(d.wait(run, flow.Succeeded).Output))
	},

	"canceling the workflow in Temporal cancels the run": func(d *deployment) {
		run, workflow := d.start(sole, nil, nil)
		d.work()
		d.until("the node has begun", func() bool { return d.begun.Load() == 1 })
		d.NoError(d.client.CancelWorkflow(d.ctx, workflow, ""))
		d.wait(run, flow.Canceled)
		d.EqualValues(1, d.ended.Load())
	},

	"a terminated workflow keeps its signals, warns, and can be canceled": func(d *deployment) {
		run, workflow := d.start(gate, nil, nil)
		d.work()
		d.reach(run, "go", flow.Waiting)
		d.until("the start is delivered", func() bool { return d.count(d.mailbox()) == 0 })
		d.NoError(d.client.TerminateWorkflow(d.ctx, workflow, "", "by mistake"))
		d.signal(run, "", "go", nil)
		d.until("a worker warns", func() bool { return d.warning.Load() != nil })
		d.ErrorContains(d.warning.Load().Err, workflow)
		d.Equal(1, d.count(d.mailbox()))
		d.NoError(d.tenant.Cancel(d.ctx, run))
		d.wait(run, flow.Canceled)
	},

	"a deleted run leaves nothing, and its key starts anew": func(d *deployment) {
		d.work()
		for _, word := range []int{1, 2} {
			run, workflow := d.start(gate, nil, &flow.StartOptions{Key: "again"})
			d.signal(run, "same", "go", word)
			d.Equal(fmt.Sprint(word), string(d.wait(run, flow.Succeeded).Output))
			d.NoError(d.client.GetWorkflow(d.ctx, workflow, "").Get(d.ctx, nil))
			d.NoError(d.tenant.Delete(d.ctx, run))
			d.Zero(d.count(receipts.Kind) + d.count(heads.Kind) + d.count(d.mailbox()))
		}
	},

	"a node that keeps killing its workers fails, and can be retried": func(d *deployment) {
		close(d.finish)
		run, _ := d.start(sole, nil, nil)
		_, err := receipts.Save(d.ctx, d.store, run+" a 0", &receipt{Held: true, Crashes: 4}, assay.IfAbsent)
		d.NoError(err)
		d.work()
		d.ErrorContains(d.wait(run, flow.Failed).Err, "died 5 times")
		d.Zero(d.begun.Load())
		d.NoError(d.tenant.Retry(d.ctx, run))
		d.wait(run, flow.Succeeded)
	},

	"a worker without the node types leaves the run to another": func(d *deployment) {
		close(d.finish)
		run, _ := d.start(sole, nil, nil)
		types := d.opts.Flow.Types
		d.opts.Flow.Types = nil
		d.work()
		d.until("the worker warns", func() bool { return d.warning.Load() != nil })
		d.ErrorContains(d.warning.Load().Err, "slow")
		d.opts.Flow.Types = types
		d.work()
		d.wait(run, flow.Succeeded)
	},
}
