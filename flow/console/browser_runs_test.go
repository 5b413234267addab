package console

import (
	"fmt"
	"strings"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

func inspectALargeLoop(p person) {
	t := p.T
	p.publish("acme", bulk)
	items := make([]bool, 10_000)
	items[4711], items[9999] = true, true
	run := must(p.acme.Start(p.ctx, "bulk", Start{Input: items}))(t)
	p.Open(p.url + "runs/" + run.ID)
	p.Click(node("each") + ":not(.idle)")
	must(p.acme.Wait(p.ctx, run.ID))(t)
	p.Wait(node("each"), "2 failed · 9,998 done")
	p.Wait(`[data-list]:first-child [data-step="each/9999/book"]`, "the calendar refused")
	p.Shot("run-loop")
	assert.Less(t, p.count("*"), 300, "the page does not grow with the loop")
	p.Click(`[data-list="all"] .next`)
	p.Wait(`[data-step="each/20"]`, "succeeded")
	p.Click(`[data-step="each/4711/book"]`)
	p.Wait(node("book")+".bad.chosen", "failed")
	p.Wait(".frame", "item 4711")
	p.Click("#whole")
	p.Click(node("book") + ".folded")
	p.Click("#jump")
	p.Fill("dialog input", "7777")
	p.confirm("Open")
	p.Wait(node("book")+".ok", "")
	p.Wait(".frame", "item 7777")
}

func controlRuns(p person) {
	t := p.T
	p.publish("acme", books)
	p.publish("acme", `
name: visit
nodes:
  - {id: reserve, type: workflow, settings: {name: books}}
  - {id: arrival, type: wait, settings: {signal: arrived}}
  - {id: payment, type: wait, settings: {signal: paid}}
edges: [{from: reserve, to: arrival}, {from: arrival, to: payment}]`)
	doomed := p.finish("visit", Start{Input: true, Key: "visit-16"})
	run := p.finish("visit", Start{Input: true, Key: "visit-17"})
	p.finish("books", Start{Input: false})
	p.Open(p.url + "runs")
	p.Wait("tbody", "succeeded")
	p.Shot("runs")
	p.pick(named("status"), "failed")
	p.Until(`document.querySelectorAll("tbody tr").length === 2`)
	p.pick(named("workflow"), "books")
	p.Wait(".empty", "None matches")
	p.Open(p.url + "runs?workflow=visit")
	p.Click(`[href$="` + run.ID + `"]`)

	p.Wait(node("book")+".bad.chosen", "failed") // It lies in the sub-workflow.
	p.Wait(".panel", "the calendar refused")
	p.Shot("run-failed")
	p.mended.Store(true)
	defer p.mended.Store(false)
	p.Click("#retry")
	p.Wait(`[data-fact="Attempts"]`, "2")
	p.Wait(`[data-value="Output"]`, "booked")
	p.Click("#whole")
	p.Wait(node("arrival"), "waiting")
	p.Click("#signal")
	p.confirm("Send")
	p.Wait(node("payment"), "waiting")
	for _, id := range []string{run.ID, doomed.ID} {
		p.Open(p.url + "runs/" + id)
		p.Click("#cancel")
		p.confirm("Cancel the run")
		p.Wait("#state", "canceled")
	}
	p.Click("#delete")
	p.confirm("Delete")
	p.Wait("h1", "Runs")
	assert.Equal(t, assay.KindNotFound, assay.KindOf(errOf(p.acme.Get(p.ctx, doomed.ID))))
}

func auditAndCompare(p person) {
	t := p.T
	p.publish("acme", desk)
	p.publish("acme", strings.Replace(desk, "{tools:", "{max_turns: 1, tools:", 1))
	p.Open(p.url + "workflows/desk/versions")
	p.Click("#split")
	p.Fill(named("weight-2"), "40")
	p.Fill(named("weight-1"), "60")
	p.confirm("Save")
	p.Wait("tbody", "60% of starts")
	var good flow.Run
	for i := range 30 {
		start := Start{Input: "Wann hat die Praxis am Montag geöffnet?", SplitKey: fmt.Sprint("caller-", i)}
		if run := p.finish("desk", start); run.Version == 1 {
			good = run
		}
	}

	p.Open(p.url + "runs/" + good.ID + "?step=ask")
	p.Wait(`[data-fact="Tier"]`, "primary")
	p.Wait(`[data-fact="Tokens"]`, "240 in, 28 out")
	p.Click(`[data-call="call-1"] [data-verdict="good"]`)
	p.confirm("Save")
	p.Click(`[data-message="3"] [data-verdict="bad"]`)
	p.Fill("dialog textarea", "It leaves out the closing time.")
	p.confirm("Save")
	p.Wait(`[data-message="3"].bad`, "Marked bad by ada: It leaves out")
	p.Shot("audit")
	p.Click(`[data-call="call-1"] [data-verdict="good"]`)
	p.confirm("Remove the mark")
	marks := must(p.acme.Conversation(p.ctx, good.ID, "ask"))(t).Marks
	require.Len(t, marks, 1)
	assert.Equal(t, []any{3, Bad}, []any{marks[0].Message, marks[0].Verdict})

	p.Open(p.url + "workflows/desk/versions")
	success := must(p.acme.Experiment(p.ctx, "desk"))(t).Arms[0].Success
	p.Wait(`[data-metric="success 1"]`,
		fmt.Sprintf("100%%leads%.0f%% to 100%%, n = %d", 100*success.Interval.Low, success.N))
	p.Wait(`[data-metric="audits 1"]`, "0 good, 1 bad")
	p.Shot("experiment")
	p.Click(`[data-promote="1"]`)
	p.confirm("Promote")
	p.Wait("tbody tr:last-child", "current")
	assert.Equal(t, 1, p.finish("desk", Start{Input: "Wann?"}).Version)
	p.Click(`[data-activate="2"]`)
	p.Wait("dialog ins", "max_turns")
	p.confirm("Make it current")
	assert.Equal(t, 2, p.finish("desk", Start{Input: "Wann?"}).Version)
	p.Open(p.url)
	p.Wait("tbody", "desk")
	p.Shot("workflows")
}
