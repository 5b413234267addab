package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

func TestNoScreenMisleads(t *testing.T) {
	t.Parallel()
	inBrowser(t, newWorld, map[string]func(person){
		"items": retryFailedItems, "signals": findWhatWaits, "promotion": promoteAWorseVersion,
		"tenants": keepTenantsApart,
	})
}

func retryFailedItems(p person) {
	t := p.T
	items := make([]bool, 10)
	items[3], items[7] = true, true
	p.publish("acme", strings.NewReplacer("bulk", "strict", "window: 100, on_error: continue", "").Replace(bulk))
	p.Open(p.url + "runs/" + p.finish("strict", Start{Input: items}).ID)
	p.Wait(node("each")+".bad", "1 failed · 3 done · 6 left")
	p.Click(node("each"))
	p.Wait(`[data-step="each/3"] .bad`, "failed")
	assert.Equal(t, "1failed0paused3succeeded0canceled", p.Eval(`document.querySelector(".counts").textContent`))
	p.Shot("run-loop-failed")

	p.publish("acme", bulk)
	first := p.finish("bulk", Start{Input: items})
	p.Open(p.url + "runs?workflow=bulk")
	p.Wait("tbody .warn", "2 items failed")
	p.Click(`[href$="` + first.ID + `"]`)
	p.Click("#failed-items .link")
	p.Wait(`[data-list="failed"]`, "7/book")
	p.Shot("run-items-failed")
	p.mended.Store(true)
	p.booked.Store(0)
	p.Click("#retry-items")
	p.confirm("Retry")
	p.Wait("#state", "repeats the failed items")
	p.Wait("#state .ok", "succeeded")
	assert.EqualValues(t, 2, p.booked.Load())
	p.Shot("run-items-retried")
	retry := path.Base(p.Eval("location.pathname"))
	p.Click("#state a.small")
	p.Wait(`#failed-items [href$="`+retry+`"]`, "Open the retry")
}

func findWhatWaits(p person) {
	p.publish("acme", `
name: approve
nodes:
  - {id: each, type: loop, input: "${input}", settings: {window: 50}}
  - {id: large, type: condition, input: "${item}"}
  - {id: ok, type: wait, settings: {signal: approved}}
edges: [{from: each, on: each, to: large}, {from: large, on: true, to: ok}]`)
	items := make([]bool, 45)
	items[42] = true
	run := must(p.acme.Start(p.ctx, "approve", Start{Input: items}))(p.T)
	p.Open(p.url + "runs")
	p.Wait("tbody td:has(.badge.warn)", "waiting for “approved”")
	p.Click(`[href$="` + run.ID + `"]`)
	p.Wait("#state", "waiting")
	p.Wait("#waiting", "each/42/ok waits for “approved”")
	p.Click("#signal")
	p.Fill("dialog "+named("name"), "aproved")
	p.Wait("dialog .warn", "No node waits for this name")
	p.confirm("Send")
	p.Wait("#untaken", "“aproved”")
	p.Click(node("each") + ".warn")
	p.Wait(`[data-list="waiting"] [data-step="each/42/ok"]`, "approved")
	p.Shot("run-signals")
	p.Click("#waiting .link")
	p.Wait(".frame", "item 42")
	p.Click("#signal-node")
	p.confirm("Send")
	p.Wait("#state", "succeeded")
	p.Wait("#untaken", "No node took these signals:“aproved”")
	assert.Zero(p.T, p.count("#waiting"))
}

func promoteAWorseVersion(p person) {
	t := p.T
	p.publish("acme", `{name: books, variables: [{name: pause, value: 300ms}], nodes: [{id: slow, type: timer, input: "${vars.pause}"}]}`)
	p.publish("acme", books)
	must(p.acme.Split(p.ctx, "books", Arm{1, 50}, Arm{2, 50}))(t)
	var runs []flow.Run
	for i := range 36 {
		runs = append(runs, must(p.acme.Start(p.ctx, "books", Start{Input: i/2 >= 7, Version: 1 + i%2}))(t))
	}
	for _, run := range runs {
		must(p.acme.Wait(p.ctx, run.ID))(t)
	}
	p.Open(p.url + "workflows/books/versions")
	p.Click(`[data-promote="2"]`)
	p.Wait("dialog .bad", "Success rate is clearly worse: 39%, against 100% for version 1.")
	p.Shot("promote")
	p.Click("dialog .dismiss")
	p.Click(`[data-promote="1"]`)
	p.Wait("dialog", "The test ends")
	assert.Zero(t, p.count("dialog .bad"))

	p.Open(p.url)
	p.Click(`[aria-label="Start books"]`)
	p.Fill(named("variables/pause"), "1ms")
	p.Fill(named("input"), "false")
	p.confirm("Start")
	p.Wait("#state", "succeeded")
}

// keepTenantsApart has two people work on workflows of one name.
func keepTenantsApart(p person) {
	t, other := p.T, person{p.world, p.Window(p.T)}
	other.Open(p.url)
	other.Eval(`document.cookie = "tenant=zeta; path=/"`)
	runs := map[string]string{}
	for tenant, who := range map[string]person{"acme": p, "zeta": other} {
		who.edit(`{name: hello, nodes: [{id: ok, type: wait, settings: {signal: go}}, {id: say, type: set}], edges: [{from: ok, to: say}]}`)
		who.use(node("say"))
		who.set("input", "Moin "+tenant)
		who.Click("#publish")
		who.confirm("Publish")
		who.Click("#start")
		who.Fill(named("key"), "same-key")
		who.confirm("Start")
		who.Wait("#waiting", "go")
		runs[tenant] = path.Base(who.Eval("location.pathname"))
	}
	other.Click("#signal")
	other.confirm("Send")
	other.Wait(`[data-value="Output"]`, "Moin zeta")
	assert.Equal(t, flow.Running, must(p.acme.Get(p.ctx, runs["acme"]))(t).Status)

	other.Open(p.url + "runs/" + runs["acme"])
	other.Wait("h1", "Not found")
	other.Open(p.url + "runs")
	other.Wait("tbody", "same-key")
	assert.Equal(t, 1, other.count("tbody tr"))
	other.Open(p.url + "workflows/hello")
	other.Click("#delete-workflow")
	other.Fill("dialog input", "hello")
	other.confirm("Delete")
	other.Wait(".empty", "No workflows yet")

	p.Click("#signal")
	p.confirm("Send")
	p.Wait(`[data-value="Output"]`, "Moin acme")
}

// worldWith returns a world whose model nodes ask the given spec, and whose http nodes may reach this machine.
func worldWith(t *testing.T, spec string) *world {
	models := must(chain.Providers(must(open.Models(spec, func(string) string { return "sk-invented" }))(t), nil))(t)
	return newWorldOn(t, func(store assay.Store, opts *flow.Options) (*flow.Engine, error) {
		opts.Model, opts.AllowPrivate = models, true
		return flow.New(store, opts)
	})
}

func TestAFailureTellsItsCause(t *testing.T) {
	t.Parallel()
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if w.Header().Set("Content-Type", "application/json"); r.URL.Path == "/orders" {
			w.WriteHeader(http.StatusUnprocessableEntity)
			fmt.Fprint(w, `{"reason":"the postcode is missing"}`)
			return
		}
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, `{"error":{"message":"The key is wrong.","code":"invalid_api_key"}}`)
	}))
	t.Cleanup(service.Close)
	p := person{worldWith(t, "openai:small@"+service.URL+"/v1"), browser.Start(t)}

	p.publish("acme", `{name: order, nodes: [{id: post, type: http, input: {url: "`+service.URL+`/orders"}}]}`)
	p.Open(p.url + "runs/" + p.finish("order", Start{}).ID)
	p.Wait(".panel .failure", "the postcode is missing")
	p.Shot("run-refused")

	p.publish("acme", `{name: chat, nodes: [{id: ask, type: agent}]}`)
	for range 2 { // The second run finds the breaker open.
		p.Open(p.url + "runs/" + p.finish("chat", Start{Input: "Moin"}).ID)
		p.Wait(`.failure[data-kind="auth"]`, "Have the model's key corrected")
		p.Wait("#retry", "")
	}
	p.Wait(".failure:has(time)", "Calls are paused")
	p.Shot("run-wrong-key")
}
