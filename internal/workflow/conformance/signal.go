package conformance

import (
	"context"
	"encoding/json"

	"github.com/assay/assay"
	"github.com/assay/assay/flow"
)

const call = `
name: call
variables: [{name: clinic, value: Nord}, {name: token, secret: true}]
nodes:
  - {id: first, type: set, input: 41}
  - {id: each, type: loop, input: "${input}", settings: {collect: true}}
  - id: talk
    type: phone
    input: "${item}"
    settings:
      tools:
        - {name: book, schema: {type: object, properties: {day: {type: string}}, required: [day]}}
        - {name: crash}
  - {id: book, type: echo, input: {booked: "${item} on ${args.day}"}}
  - {id: crash, type: broken, input: true}
  - {id: human, type: set, input: "to ${prev.transfer}"}
edges:
  - {from: first, to: each}
  - {from: each, on: each, to: talk}
  - {from: talk, on: "tool:book", to: book}
  - {from: talk, on: "tool:crash", to: crash}
  - {from: talk, on: transfer, to: human}`

// phone registers a session type, and returns the nodes that have opened one.
func (w *world) phone() <-chan string {
	opened := make(chan string, 10)
	w.add(flow.SessionType("phone", func(ctx context.Context, _ string) error {
		opened <- current(ctx).Node
		return nil
	}))
	return opened
}

var signalCases = map[string]func(*world){
	"early signals are kept, in order and once": func(w *world) {
		run := w.start(`
name: inbox
nodes:
  - {id: gate, type: wait, settings: {signal: open}}
  - {id: each, type: loop, input: [1, 2, 3], settings: {collect: true}}
  - {id: next, type: wait, settings: {signal: word}}
  - {id: words, type: set, input: "${prev.results}"}
edges: [{from: gate, to: each}, {from: each, on: each, to: next}, {from: each, to: words}]`, nil)
		w.stop()
		for _, id := range []string{"z", "z", "y", "z", "x"} {
			w.signal(run, id, "word", "", `"`+id+`"`)
		}
		w.boot()
		w.signal(run, "", "open", "", "")
		w.output(run, `["z", "y", "x"]`)
		w.signal(run, "z", "word", "", `"z"`) // A repeat is no error, even now.
	},

	"a wait times out": func(w *world) {
		const nodes = `{name: late, nodes: [{id: ask, type: wait, timeout: 100ms, settings: {signal: yes}}`
		w.output(w.start(nodes+`, {id: fine, type: set}, {id: late, type: set, input: late}],
  edges: [{from: ask, to: fine}, {from: ask, on: timeout, to: late}]}`, nil), `"late"`)
		w.Equal(assay.KindTimeout, w.wait(w.start(nodes+`]}`, nil), flow.Failed).Err.Kind)
	},

	"a session reads its run, calls tools and completes": func(w *world) {
		opened := w.phone()
		run := w.start(call, []string{"Ada"})
		node := <-opened
		session, err := w.tenant.Session(w.ctx, run, node)
		w.NoError(err)
		state, _ := json.Marshal(session.State)
		w.JSONEq(`{"input": ["Ada"], "item": "Ada", "index": 0, "vars": {"clinic": "Nord"}, "nodes": {"first": 41}}`,
			string(state))
		w.Equal([]any{true, `"Ada"`, "book"}, []any{session.Open, string(session.Input), session.Tools[0].Name})

		w.signal(run, "", flow.SignalStatus, node, `"answered"`)
		w.signal(run, "", flow.SignalMessage, node, `{"role": "user", "text": "Montag bitte"}`)
		book := assay.ToolCall{ID: "1", Name: "book", Arguments: `{"day": "Montag"}`}
		for range 2 {
			result, err := w.tenant.CallTool(w.ctx, run, node, book)
			w.NoError(err)
			w.Equal(assay.ToolResult{ID: "1", Name: "book", Text: `{"booked":"Ada on Montag"}`}, result)
			w.boot()
		}
		for _, bad := range []assay.ToolCall{{Name: "book", Arguments: "{}"}, {Name: "crash"}, {Name: "nothing"}} {
			result, err := w.tenant.CallTool(w.ctx, run, node, bad)
			w.NoError(err)
			w.True(result.Failed, bad.Name)
		}
		w.Equal(flow.Counts{Succeeded: 1, Failed: 1}, w.step(run, node).Blocks)
		w.signal(run, "", flow.SignalComplete, node, `{"seconds": 61}`)
		w.wait(run, flow.Succeeded)

		var out struct {
			Status   string
			Result   struct{ Seconds int }
			Messages []assay.Message
		}
		w.NoError(json.Unmarshal(w.step(run, node).Output, &out))
		w.Equal([]any{"answered", 61, 9, "Montag bitte"},
			[]any{out.Status, out.Result.Seconds, len(out.Messages), out.Messages[0].Text})
		w.Empty(opened, "the session was opened once")
		session, err = w.tenant.Session(w.ctx, run, node)
		w.NoError(err)
		w.False(session.Open)
		_, err = w.tenant.CallTool(w.ctx, run, node, assay.ToolCall{Name: "book"})
		w.kind(assay.KindConflict, err)
	},

	"a session takes signals that came before it": func(w *world) {
		w.phone()
		run := w.start(call, []string{"Ada", "Bo"})
		w.signal(run, "", flow.SignalStatus, "each/1/talk", `"busy"`)
		w.signal(run, "", flow.SignalToolCall, "each/1/talk", `{"name": "book", "arguments": {"day": "Freitag"}}`)
		w.signal(run, "", flow.SignalComplete, "each/1/talk", "")
		w.signal(run, "", flow.SignalTransfer, "each/0/talk", `"reception"`)
		w.wait(run, flow.Succeeded)
		w.Equal(`"to reception"`, string(w.step(run, "each/0").Output))
		second := w.step(run, "each/1/talk")
		w.Equal([]any{"busy", flow.Counts{Succeeded: 1}}, []any{second.Note, second.Blocks})
	},
}
