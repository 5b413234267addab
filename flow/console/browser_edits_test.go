package console

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

func TestNoEditIsLost(t *testing.T) {
	t.Parallel()
	inBrowser(t, newWorld, map[string]func(person){
		"two tabs": editInTwoTabs, "deleted node": editADeletedNode, "variable": editAVariableTwice,
		"invalid fields": keepInvalidFields, "network": loseTheNetwork, "merge": mergeAnyEdits,
		"model nodes": setUpModelNodes, "retiring": archiveAndDelete, "German": workInGerman,
	})
}

const calls = `
name: calls
variables: [{name: town, value: Kiel}]
nodes:
  - {id: get, type: http, input: {url: "https://a.example/", headers: {Accept: text/plain}}}
  - {id: done, type: set, input: ok}
edges: [{from: get, to: done}]`

func (p person) openNode(workflow, id string) {
	p.Helper()
	p.Open(p.url + "workflows/" + workflow)
	p.use(node(id))
}

func (p person) wantInput(want string) {
	p.Helper()
	p.saved()
	assert.JSONEq(p.T, want, string(p.draft("calls").Nodes[0].Input))
}

func editInTwoTabs(p person) {
	t, other := p.T, person{p.world, p.Window(p.T)}
	p.publish("acme", calls)
	p.openNode("calls", "get")
	other.openNode("calls", "get")

	other.set("input/query", `{"q":1}`)
	other.set("input/headers", `{"Accept":"text/plain","Theirs":"1"}`)
	p.Fill(named("input/url"), "https://b.example/")
	p.Fill(named("input/headers"), `{"Accept":"text/plain",`)
	p.Until(`document.querySelector('[name="input/query"]').value.includes("q")`)
	p.Press(` "Mine": "2"}` + browser.Tab)
	const merged = `"query":{"q":1},"headers":{"Accept":"text/plain","Theirs":"1","Mine":"2"}`
	p.wantInput(`{"url":"https://b.example/",` + merged + `}`)
	assert.Contains(t, p.value("input/headers"), "Theirs")
	p.Wait("#saved", "Saved")

	// Both change one field, and the second goes on typing.
	other.set("input/url", "https://unseen.example/")
	other.Wait(".clash", "https://b.example/")
	other.Click(`[data-side="theirs"]`)
	other.set("input/url", "https://theirs.example/")
	p.Fill(named("input/url"), "https://mine.example/")
	p.Fill(named("input/body"), "Guten")
	p.Wait(`[data-path="input/url"] .clash`, "https://theirs.example/")
	p.Press(" Tag!\b" + browser.Enter)
	p.wantInput(`{"url":"https://theirs.example/","body":"Guten Tag",` + merged + `}`)
	p.Wait("#saved", "1 field not saved")
	assert.Equal(t, "https://mine.example/", p.value("input/url"))
	p.Shot("conflict")
	p.Click(`[data-side="mine"]`)
	p.Wait("#saved", "Saved")
	p.wantInput(`{"url":"https://mine.example/","body":"Guten Tag",` + merged + `}`)
	p.Press("\b")
	p.saved()
	assert.Len(t, p.draft("calls").Nodes, 2, "outside the graph, Backspace deletes nothing")

	other.set("id", "fetch")
	p.set("input/body", "Moin")
	p.Wait(node("fetch")+".chosen", "")
	p.wantInput(`{"url":"https://mine.example/","body":"Moin",` + merged + `}`)
	other.Click("#delete")
	other.Wait(".toast", "has just changed fetch")
	assert.Len(t, p.draft("calls").Nodes, 2)
}

func editADeletedNode(p person) {
	p.publish("acme", calls)
	p.openNode("calls", "done")
	require.NoError(p.T, must(p.acme.Edit(p.ctx, "calls"))(p.T).RemoveNode(p.ctx, "done"))
	p.set("input", "a long text")
	p.Wait(`[data-unsaved="done"]`, "has been deleted")
	p.Shot("deleted-node")
	p.Click(".restore")
	p.Wait("#saved", "Saved")
	assert.Equal(p.T, `"a long text"`, string(p.draft("calls").Nodes[1].Input))
}

func editAVariableTwice(p person) {
	t := p.T
	p.publish("acme", calls)
	p.Open(p.url + "workflows/calls")
	p.Click(`[data-variable="town"]`)
	theirs := flow.Variable{Name: "town", Value: raw(`"Ulm"`), Description: "Where we are"}
	require.NoError(t, must(p.acme.Edit(p.ctx, "calls"))(t).SetVariable(p.ctx, theirs))
	p.Fill("dialog "+named("value"), "Jena")
	p.Click(`dialog [value="Save"]`)
	p.Wait("dialog .clash", "Ulm")
	p.Click(`[data-side="mine"]`)
	p.Wait(`[data-variable="town"]`, "Jena")
	theirs.Value = raw(`"Jena"`)
	assert.Equal(t, []flow.Variable{theirs}, p.draft("calls").Variables)
}

func keepInvalidFields(p person) {
	t := p.T
	p.publish("acme", calls)
	p.openNode("calls", "get")
	p.set("input/headers", `{"Accept": oops`)
	p.set("id", "done")
	p.Click(".panel summary")
	p.set("timeout", "soon")
	p.set("input/url", "https://b.example/")
	p.wantInput(`{"url":"https://b.example/","headers":{"Accept":"text/plain"}}`)
	p.Wait("#saved", "3 fields not saved")

	p.use(node("done"))
	p.Wait(node("get")+".unsaved", "not saved")
	p.Eval("(window.old = true, location.reload())")
	p.Until("!window.old")
	p.use(node("get"))
	assert.Equal(t, []string{`{"Accept": oops`, "done", "soon"},
		[]string{p.value("input/headers"), p.value("id"), p.value("timeout")})
	for field, why := range map[string]string{
		"input/headers": "not valid JSON", "id": "two nodes", "timeout": "want a duration",
	} {
		p.Wait(`[data-path="`+field+`"] .fault`, why)
	}
	p.Shot("unsaved")
	p.Click("#try")
	p.Wait("dialog .unsaved", "get: input/headers")
	p.Click("dialog .dismiss")
	p.Click("#publish")
	p.Wait("dialog .unsaved", "get: input/headers")
	p.Wait("dialog .primary", "Publish without them")
	p.Press(" " + browser.Enter)
	p.Shot("publish-unsaved")
	assert.Len(t, must(p.acme.Versions(p.ctx, "calls"))(t), 1, "typing publishes nothing")
	p.Click("dialog .dismiss")

	p.set("input/headers", "Accept: ${input}")
	p.Wait(`[data-path="input/headers"] .fault`, "must be an object such as")
	p.Click("#saved")
	p.Click(`[data-unsaved="get"] .discard`)
	p.Wait("#saved", "Saved")
	p.Wait("#problems", "1 problem")
}

func loseTheNetwork(p person) {
	p.publish("acme", calls)
	p.openNode("calls", "get")
	p.cut.Store(true)
	p.set("input/url", "https://b.example/")
	p.set("input/body", "Moin")
	p.Wait(`[data-path="input/url"] .fault`, "The server does not answer")
	p.use(node("done"))
	p.Wait("#saved", "2 fields not saved")
	p.Click("#publish")
	p.Wait("dialog .unsaved", "get: input/url")
	assert.Zero(p.T, p.count("dialog .primary"))
	p.Click("dialog .dismiss")
	p.cut.Store(false)
	p.Wait("#saved", "Saved")
	p.wantInput(`{"url":"https://b.example/","body":"Moin","headers":{"Accept":"text/plain"}}`)

	// The edit arrives, and its answer does not.
	p.mute.Store(true)
	p.set("id", "finished")
	p.mute.Store(false)
	p.Wait("#saved", "Saved")
	p.Wait(node("finished")+".chosen", "")
}

// mergeAnyEdits has two people change seeded random fields of one value.
func mergeAnyEdits(p person) {
	p.Open(p.url)
	p.Eval(`import("./static/save.js").then(({merge}) => {
		let seed = 1;
		const below = (n) => (seed = seed * 48271 % 2147483647) % n, faults = [];
		const paths = ["a", "constructor", "b/c", "b/d", "b/e/f", "list/0/g", "list/1/g"];
		const get = (v, path) => path.split("/").reduce((v, key) => v && Object.hasOwn(v, key) ? v[key] : undefined, v);
		const build = (values) => {
			const v = {list: [{}, {}]};
			paths.forEach((path, i) => {
				const keys = path.split("/"), last = keys.pop();
				if (values[i]) keys.reduce((inner, key) => inner[key] ??= {}, v)[last] = values[i];
			});
			return v;
		};
		for (let round = 0; round < 2000; round++) {
			const base = paths.map(() => below(3)), edit = () => base.map((v) => below(3) ? v : below(4));
			const mine = edit(), theirs = edit(), clashes = [];
			const merged = merge(build(base), build(mine), build(theirs), (e) => (e.clash && clashes.push(e.path), e.mine));
			paths.forEach((path, i) => {
				const want = mine[i] === base[i] ? theirs[i] : mine[i], clash = new Set([base[i], mine[i], theirs[i]]).size === 3;
				if ((get(merged, path) ?? 0) !== want || clashes.includes(path) !== clash) faults.push(round + " " + path);
			});
		}
		window.faults = faults;
	})`)
	p.Until("window.faults")
	assert.Empty(p.T, p.Eval("faults"))
}

func setUpModelNodes(p person) {
	t := p.T
	p.edit(`
name: sort
nodes:
  - {id: kind, type: classify, settings: {labels: [bill, letter]}}
  - {id: read, type: extract}
  - {id: ask, type: agent}
edges: [{from: kind, on: bill, to: read}, {from: kind, on: letter, to: ask}]`)
	p.use(node("kind"))
	p.set("settings/labels/0", "invoice")
	assert.Equal(t, []flow.Edge{{From: "kind", On: "invoice", To: "read"}, {From: "kind", On: "letter", To: "ask"}},
		p.draft("sort").Edges)
	p.use("#undo")
	assert.Equal(t, []string{"bill", "bill"}, []string{p.draft("sort").Edges[0].On, p.value("settings/labels/0")})

	p.use(node("read"))
	p.set("settings/fields",
		p.Eval(`document.querySelector('[data-path="settings/fields"] .example code').textContent`))
	assert.Empty(t, must(p.acme.Edit(p.ctx, "sort"))(t).Draft.Problems, "the example works")
	p.Shot("editor-extract")

	p.use(node("ask"))
	p.set("settings/instructions", "Greet ${input.name}")
	p.Wait(`[data-path="settings/instructions"] .fault.warn`, "stays as typed")
	p.Click("#publish")
	p.Wait("dialog .warn", "stays as typed")
	p.confirm("Publish")
}

func archiveAndDelete(p person) {
	t := p.T
	p.publish("acme", waits)
	run := must(p.acme.Start(p.ctx, "waits", Start{}))(t)
	p.Open(p.url + "workflows/waits")
	p.Click("#archive")
	p.confirm("Archive")
	p.Wait("#start:disabled", "")
	assert.ErrorContains(t, errOf(p.acme.Start(p.ctx, "waits", Start{})), "archived")
	p.Open(p.url)
	p.Click("#archived summary")
	p.Shot("archived")
	p.Click("#archived .restore")
	p.Wait(`[aria-label="Start waits"]`, "")

	p.Open(p.url + "workflows/waits/versions")
	p.Click("#delete-workflow")
	p.Fill("dialog input", "wait"+browser.Enter)
	p.Wait("dialog .bad", "not the name")
	p.Fill("dialog input", "waits"+browser.Enter)
	p.Wait("dialog .bad", "cancel them, or archive it")
	require.NoError(t, p.acme.Cancel(p.ctx, run.ID))
	must(p.acme.Wait(p.ctx, run.ID))(t)
	p.confirm("Delete")
	p.Wait(".empty", "No workflows yet")
}

func workInGerman(p person) {
	t := p.T
	p.publish("acme", calls)
	p.Open(p.url)
	p.Click(`.account [href*="lang=de"]`)
	p.Wait("#new", "Neuer Workflow")
	p.Click("#new")
	p.Fill("dialog input", "Meine Rechnungen"+browser.Enter)
	p.Wait("dialog .bad", "keine Leerzeichen")
	p.Fill("dialog input", "calls"+browser.Enter)
	p.Wait("dialog .bad", "es gibt schon einen Workflow calls")

	p.openNode("calls", "get")
	p.Click(".panel summary")
	for _, c := range [][3]string{
		{"input/url", "www.example.de", "mit http:// oder https://"},
		{"input/body", "${eingabe}", `unbekannter Name "eingabe"`},
		{"timeout", "5 Minuten", "eine Dauer mit Einheit"},
		{"retry/attempts", "1,5", "eine ganze Zahl"},
		{"id", "2 Abruf", "nicht mit einer Ziffer"},
	} {
		p.set(c[0], c[1])
		p.Wait(".panel .fault", c[2])
	}
	p.Shot("editor-german")

	p.publish("acme", bulk)
	run := p.finish("bulk", Start{Input: "keine Liste"})
	p.Click(`nav [href$="runs"]`)
	p.Click(`[href$="` + run.ID + `"]`)
	p.Wait(".failure", "die Eingabe ist keine Liste")
	p.Shot("run-german")
	p.Open(p.url + "workflows/nichts")
	p.Wait(".empty", `Nicht gefundenes gibt keinen Workflow "nichts"`)
	assert.ErrorContains(t, must(p.acme.Get(p.ctx, run.ID))(t).Err, "the input is no list", "programs get English")
}
