package console

import (
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

// person uses a console in Chromium, as ada of acme.
type person struct {
	*world
	*browser.Browser
}

func TestBrowser(t *testing.T) {
	t.Parallel()
	inBrowser(t, newWorld, map[string]func(person){
		"building": buildFromAnEmptyPage, "editing": editInTheBrowser, "forms": fillInForms, "layout": layOutAnyGraph,
		"control": controlRuns, "audits": auditAndCompare, "large loop": inspectALargeLoop,
	})
}

// inBrowser runs each part as a test of its own, in a new world.
func inBrowser(t *testing.T, newWorld func(*testing.T) *world, parts map[string]func(person)) {
	chromium := browser.Start(t)
	for name, part := range parts {
		t.Run(name, func(t *testing.T) { part(person{newWorld(t), chromium.Window(t)}) })
	}
}

func (p person) value(field string) string {
	return p.Eval(fmt.Sprintf("document.querySelector(%q).value", ".panel "+named(field)))
}

func node(id string) string { return `[data-node="` + id + `"]` }

func port(id, name string) string { return `[data-from="` + id + `"][data-port="` + name + `"]` }

func named(name string) string { return `[name="` + name + `"]` }

// saved waits until the editor has no request under way.
func (p person) saved() { p.Wait("#saved:not([aria-busy])", "") }

// use clicks something in the editor, and waits for the edits that it makes.
func (p person) use(selector string) {
	p.Helper()
	p.Click(selector)
	p.saved()
}

// set types into a field of the editor's panel and leaves it.
func (p person) set(field, text string) {
	p.Helper()
	p.Fill(".panel "+named(field), text)
	p.Press(browser.Tab)
	p.saved()
}

// add takes a node from the palette and names it.
func (p person) add(nodeType, id string) {
	p.Helper()
	p.use(`[data-type="` + nodeType + `"]`)
	p.set("id", id)
	p.Wait(node(id)+".chosen", id)
}

// pick chooses an option as a user's choice does.
func (p person) pick(selector, value string) {
	p.Helper()
	p.Wait(selector, value)
	p.Eval(fmt.Sprintf(`(e => { e.value = %q; e.dispatchEvent(new Event("change", {bubbles: true})) })(document.querySelector(%q))`, value, selector))
}

// confirm presses a button of the dialog, and waits until that has gone.
func (p person) confirm(label string) {
	p.Helper()
	p.Click(`dialog [value="` + label + `"]`)
	p.Until(`!document.querySelector("dialog")`)
}

func (p person) count(selector string) int {
	return must(strconv.Atoi(p.Eval(fmt.Sprintf("document.querySelectorAll(%q).length", selector))))(p.T)
}

func (p person) middle(selector string) (x, y float64) {
	var r struct{ X, Y, Width, Height float64 }
	box := p.Eval(fmt.Sprintf("JSON.stringify(document.querySelector(%q).getBoundingClientRect())", selector))
	require.NoError(p.T, json.Unmarshal([]byte(box), &r))
	return r.X + r.Width/2, r.Y + r.Height/2
}

func (p person) draft(workflow string) flow.Blueprint {
	return must(p.acme.Edit(p.ctx, workflow))(p.T).Draft.Blueprint
}

// edit imports a blueprint, which opens it in the editor.
func (p person) edit(yaml string) {
	file := filepath.Join(p.TempDir(), "blueprint.yaml")
	require.NoError(p.T, os.WriteFile(file, []byte(yaml), 0o600))
	p.Open(p.url)
	p.Click("#import")
	p.Do(chromedp.SetUploadFiles(chromedp.CSS("dialog input"), []string{file}))
	p.confirm("Import")
	p.saved()
}

func buildFromAnEmptyPage(p person) {
	t := p.T
	p.Open(p.url)
	p.Wait(".empty", "No workflows yet")
	p.Click("#new")
	p.Wait("dialog input:focus", "")
	p.Press("reminders")
	p.confirm("Create")
	p.Wait(".hint", "Choose the first node")
	p.Shot("editor-empty")

	p.Click("#add-variable")
	p.Fill("dialog "+named("name"), "limit")
	p.Fill("dialog "+named("value"), "100")
	p.confirm("Save")
	p.add("loop", "invoices")
	p.set("input", "${input.invoices}")
	p.set("settings/window", "5")
	p.pick(named("settings/collect"), "true")
	p.add("condition", "large")
	p.set("input", "${item.amount > vars.limit}")
	p.add("wait", "approval")
	p.Wait(node("approval")+".bad", "signal")
	p.Wait(`[data-path="settings/signal"] .fault`, "")
	p.Shot("editor-problem")
	p.Fill(named("settings/signal"), "approved"+browser.Enter)
	p.Wait(node("approval"), "signal: approved")
	p.add("greet", "remind")
	p.set("settings/greeting", "Moin")
	p.set("input/name", "${item.name}")
	p.use(port("large", "false"))
	p.use(node("remind"))
	p.use(port("invoices", ""))
	p.add("set", "report")
	p.set("input", `{"sent": "${prev.results}"}`)
	p.use(node("invoices"))
	require.Zero(t, p.count(".node.bad"))
	p.Shot("editor")

	p.Click("#publish")
	p.Wait("dialog", "large (false) → remind")
	p.confirm("Publish")
	p.Click("#start")
	p.Fill("dialog "+named("input"), `{"invoices": [{"name": "Jo", "amount": 20}, {"name": "Ünal", "amount": 900}]}`)
	p.Shot("start")
	p.confirm("Start")
	p.Wait(node("invoices"), "1 done · 1 open")
	p.Click(node("invoices"))
	p.Click(`[data-step="invoices/1"]`)
	p.Click(node("approval") + ".warn")
	p.Wait(`[data-fact="Waits for"]`, "approved")
	p.Shot("run-waiting")
	p.Click("#signal-node")
	p.Fill("dialog "+named("data"), "by Kim")
	p.confirm("Send")
	p.Wait(`[data-value="Output"]`, `"by Kim"`)
	p.Wait("#state", "succeeded")
	p.Click("#whole")
	p.Wait(`[data-value="Output"]`, "Moin Ünal")
	run := must(p.acme.Get(p.ctx, path.Base(p.Eval("location.pathname"))))(t)
	assert.JSONEq(t, `{"sent":["Moin Jo","Moin Ünal"]}`, string(run.Output))

	e := must(p.client("other").Create(p.ctx, &flow.Blueprint{Name: "reminders"}))(t)
	require.NoError(t, e.SetVariable(p.ctx, flow.Variable{Name: "limit", Value: raw("100")}))
	for _, n := range []flow.Node{
		{ID: "invoices", Type: "loop", Input: raw(`"${input.invoices}"`), Settings: raw(`{"window":5,"collect":true}`)},
		{ID: "large", Type: "condition", Input: raw(`"${item.amount > vars.limit}"`)},
		{ID: "approval", Type: "wait", Settings: raw(`{"signal":"approved"}`)},
		{ID: "remind", Type: "greet", Input: raw(`{"name":"${item.name}"}`), Settings: raw(`{"greeting":"Moin"}`)},
		{ID: "report", Type: "set", Input: raw(`{"sent":"${prev.results}"}`)},
	} {
		require.NoError(t, e.AddNode(p.ctx, n))
	}
	for _, edge := range []flow.Edge{
		{From: "invoices", On: "each", To: "large"}, {From: "large", On: "true", To: "approval"},
		{From: "approval", To: "remind"},
		{From: "large", On: "false", To: "remind"}, {From: "invoices", To: "report"},
	} {
		require.NoError(t, e.Connect(p.ctx, edge))
	}
	assert.Equal(t, &e.Draft.Blueprint, must(p.acme.Blueprint(p.ctx, "reminders", 1))(t))
	assert.Equal(t, must(e.Publish(p.ctx))(t).Digest, must(p.acme.Versions(p.ctx, "reminders"))(t)[0].Digest)
}

func editInTheBrowser(p person) {
	t := p.T
	p.publish("acme", `{name: notes, nodes: [{id: a, type: set, input: "<b>x</b>"}, {id: b, type: set, input: "${nodes.a}!"}], edges: [{from: a, to: b}]}`)
	published := p.draft("notes")
	p.Open(p.url + "workflows/notes")
	p.Wait(node("a"), "<b>x</b>")

	p.use(node("b"))
	p.Press("\u007f")
	p.Wait(".panel", "Variables")
	assert.Len(t, p.draft("notes").Nodes, 1)
	p.use("#undo")
	assert.Equal(t, published, p.draft("notes"))
	p.use("#redo")
	assert.Len(t, p.draft("notes").Nodes, 1)
	p.use("#undo")

	p.Do(chromedp.MouseClickXY(p.middle(`[data-edge="a b"]`)))
	p.Wait(".panel", "From a (next) to b")
	p.use("#delete")
	p.Wait(node("b")+".bad", "")
	fromX, fromY := p.middle(port("a", ""))
	toX, toY := p.middle(node("b"))
	p.Do(chromedp.MouseEvent("mousePressed", fromX, fromY, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseMoved", toX, toY, chromedp.ButtonLeft),
		chromedp.MouseEvent("mouseReleased", toX, toY, chromedp.ButtonLeft))
	p.Until(`document.querySelector(".edge")`)
	assert.Equal(t, published, p.draft("notes"), "dragging from a port connects")

	p.use(node("a"))
	p.set("id", "b")
	p.Wait(`[data-path="id"] .fault`, "Not saved: two nodes")
	p.set("id", "first")
	p.Wait(node("b"), "${nodes.first}!")
	p.pick(`[data-connect="error"]`, "b")
	p.use(`[aria-label="Disconnect b"]`)
	assert.Equal(t, []flow.Edge{{From: "first", To: "b", On: "error"}}, p.draft("notes").Edges)
	p.use("#undo")
	p.use("#undo")

	require.NoError(t, must(p.acme.Edit(p.ctx, "notes"))(t).SetVariable(p.ctx, flow.Variable{Name: "theirs"}))
	p.Fill(named("input"), "mine")
	p.Press(browser.Tab)
	p.saved()
	merged := p.draft("notes")
	assert.Equal(t, []string{"theirs", `"mine"`}, []string{merged.Variables[0].Name, string(merged.Nodes[0].Input)})

	p.Press(browser.Escape)
	p.Click("#add-secret")
	p.Fill("dialog "+named("name"), "token")
	p.Fill("dialog "+named("value"), "sk-invented")
	p.confirm("Save")
	p.Wait(`[data-variable="token"] .ok`, "secret")
	p.Shot("editor-workflow")
	p.Click("#publish")
	p.Wait("dialog ins", "${nodes.first}!")
	p.Wait("dialog del", "${nodes.a}!")
	p.Shot("publish")
	require.NoError(t, must(p.acme.Edit(p.ctx, "notes"))(t).RemoveVariable(p.ctx, "theirs"))
	p.Click(`dialog [value="Publish"]`)
	p.Wait("dialog .bad", "Not published, because the draft has changed")
	p.Click("dialog .dismiss")

	p.use(node("b"))
	p.set("input", "${nodes.first}?")
	p.Click("#try")
	p.confirm("Start")
	p.Wait("#state", "trial of the draft")
	p.Wait(`[data-value="Output"]`, "mine?")
	p.Click("a.button")
	p.use("#undo")
	p.Wait(node("b"), "${nodes.first}!")
	p.Click("#discard")
	p.confirm("Discard")
	p.Wait(node("a"), "")
	assert.Equal(t, published, p.draft("notes"))
	assert.Len(t, must(p.acme.Versions(p.ctx, "notes"))(t), 1)
}

func fillInForms(p person) {
	t := p.T
	const odd = `{"big":9007199254740993,"list":[null,"",{}]}`
	p.edit(`{"name":"forms","nodes":[{"id":"route","type":"switch","input":"42"},{"id":"odd","type":"set","input":` + odd + `},{"id":"ask","type":"agent"},{"id":"get","type":"http"},{"id":"ship","type":"ship"}]}`)
	p.use(node("odd"))
	p.Click(".panel summary")
	p.set("description", "untouched")
	p.set("input", "{broken")
	p.Wait(`[data-path="input"] .fault`, "not valid JSON")
	assert.Equal(t, odd, string(p.draft("forms").Nodes[1].Input))
	p.set("input", odd)

	p.use(node("route"))
	for i, text := range []string{"gone", "7", `"8"`, "default"} {
		p.Click(`[data-add="settings/cases"]`)
		p.set(fmt.Sprint("settings/cases/", i), text)
	}
	p.use(".item button")
	p.Wait(".item:last-child .fault", "reserved")
	p.use(".item:last-child button")
	p.Wait(port("route", "8"), "8")
	route := p.draft("forms").Nodes[0]
	assert.Equal(t, []string{`"42"`, `{"cases":[7,"8"]}`}, []string{string(route.Input), string(route.Settings)})

	p.use(node("ask"))
	p.Click(`[data-add="settings/tools"]`)
	p.set("settings/tools/0/name", "lookup")
	p.set("settings/tools/0/schema", `{"type":"object"}`)
	p.Wait(`[data-frame="ask tool:lookup"]`, "")
	p.Shot("editor-form")
	p.Click(".panel summary")
	p.set("retry/attempts", "3")
	p.set("timeout", "soon")
	p.Wait(`[data-path="timeout"] .fault`, "want a duration")
	p.set("timeout", "90s")
	assert.JSONEq(t, `{"id":"ask","type":"agent","settings":{"tools":[{"name":"lookup","schema":{"type":"object"}}]},"retry":{"attempts":3},"timeout":"1m30s"}`,
		string(must(json.Marshal(p.draft("forms").Nodes[2]))(t)))

	p.use(node("get"))
	p.set("input/url", "https://shop.example/${input}")
	p.Click(".panel .link")
	p.Until(`document.querySelector('[name="input"]').value.includes('"url": "https://shop.example/')`)
	p.set("input", "${prev}")
	assert.Equal(t, `"${prev}"`, string(p.draft("forms").Nodes[3].Input))

	p.use(node("ship"))
	p.set("settings/load/kilos", "2,5")
	p.Wait(`[data-path="settings/load/kilos"] .fault`, "number")
	p.set("settings/load/kilos", "2.5")
	p.pick(named("settings/load/fragile"), "false")
	p.set("settings/tags", `{"to":"Kiel"}`)
	assert.JSONEq(t, `{"via":null,"stops":[],"tags":{"to":"Kiel"},"load":{"kilos":2.5,"fragile":false}}`,
		string(p.draft("forms").Nodes[4].Settings))
	assert.Zero(t, p.count(`[data-path^="settings"] .fault`))
}

// layOutAnyGraph lays out seeded random graphs, with cycles and edges across blocks.
func layOutAnyGraph(p person) {
	p.edit(`
name: clinic
nodes:
  - {id: kind, type: switch, input: "${input.kind}", settings: {cases: [call, letters]}}
  - {id: talk, type: session, settings: {tools: [{name: hours}, {name: book}]}}
  - {id: hours, type: set, input: 8 bis 12 Uhr}
  - {id: book, type: fragile, input: false}
  - {id: sorry, type: set, input: kein Termin}
  - {id: towns, type: loop, input: "${input.towns}"}
  - {id: people, type: loop, input: "${item}"}
  - {id: write, type: greet, input: {name: "${item}"}, settings: {greeting: Moin}}
  - {id: done, type: join}
edges:
  - {from: kind, on: call, to: talk}
  - {from: kind, on: letters, to: towns}
  - {from: kind, on: default, to: done}
  - {from: talk, on: "tool:hours", to: hours}
  - {from: talk, on: "tool:book", to: book}
  - {from: book, on: error, to: sorry}
  - {from: towns, on: each, to: people}
  - {from: people, on: each, to: write}
  - {from: talk, to: done}
  - {from: towns, to: done}`)
	p.Click(".zoom :last-child")
	scheme := func(name string) {
		must(chromedp.Call(p.Context, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
			Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: name}},
		}))(p.T)
	}
	scheme("dark")
	p.Shot("editor-nested")
	scheme("light")
	p.Eval(`import("../static/layout.js").then(({layout}) => {
		let seed = 1;
		const below = (n) => (seed = seed * 48271 % 2147483647) % n, faults = [];
		const within = (a, b) => a.x >= b.x - .01 && a.y >= b.y && a.x + a.w <= b.x + b.w + .01 && a.y + a.h <= b.y + b.h;
		const apart = (a, b) => a.x + a.w <= b.x || b.x + b.w <= a.x || a.y + a.h <= b.y || b.y + b.h <= a.y;
		for (let round = 0; round < 300; round++) {
			const simple = round % 2, kinds = [{branches: [""]}, {branches: ["true", "false"]}, {branches: [""], blocks: simple ? [] : ["each"]}];
			const nodes = Array.from({length: 1 + below(25)}, (_, i) => ({id: "n" + i})), ports = Object.fromEntries(nodes.map(({id}) => [id, kinds[below(3)]]));
			const edges = Array.from({length: below(40)}, () => [below(nodes.length), below(nodes.length)]).filter(([a, b]) => !simple || a < b)
				.map(([a, b]) => ({from: "n" + a, to: "n" + b, on: ["", "true", "each", "error"][below(4)]}));
			const {boxes, routes, w, h} = layout({nodes, edges}, ports), nested = (a, b) => b.frames.some((f) => within(a, f));
			if (boxes.length !== nodes.length || routes.length !== edges.length) faults.push(round + ": incomplete");
			if (!boxes.every((a) => within(a, {x: 0, y: 0, w, h}) && boxes.every((b) => a === b || apart(a, b) || nested(a, b) || nested(b, a)))) faults.push(round + ": overlap");
			if (simple && routes.some(({points}) => points.some(([, y], i) => i && y < points[i - 1][1]))) faults.push(round + ": upwards");
		}
		window.faults = faults;
	})`)
	p.Until("window.faults")
	assert.Empty(p.T, p.Eval("faults"))
}
