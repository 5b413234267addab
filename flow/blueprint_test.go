package flow_test

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
)

type person struct {
	Name string   `json:"name"`
	Age  *int     `json:"age"`
	Tags []string `json:"tags,omitempty"`
}

func checker(t testing.TB) *flow.Engine {
	engine, err := flow.New(memory.NewStore(), &flow.Options{Model: assaytest.Reply(""), Types: []flow.NodeType{
		flow.Stage("person", func(_ context.Context, p person) (person, error) { return p, nil }),
	}})
	require.NoError(t, err)
	return engine
}

const (
	ab   = `, edges: [{from: a, to: b}]`
	loop = `nodes: [{id: a, type: loop}, {id: b, type: set}, {id: c, type: set`
	body = `{from: a, on: each, to: b}`
)

// faults pairs the fields of a blueprint with the start of its one problem.
var faults = []struct{ fields, want string }{
	{`nodes: []`, `nodes: a blueprint needs a node`},
	{`nodes: {id: a}`, `nodes: want a list`},
	{`nodes: [{id: a, typ: set}]`, `node a, typ: unknown field`},
	{`nodes: [{id: a, type: sett}]`, `node a, type: unknown node type "sett"`},
	{`nodes: [{type: set}]`, `nodes/0/id: a node needs an id`},
	{`nodes: [{id: a-b, type: set}]`, `node a-b, id: must be`},
	{`start: z, nodes: [{id: a, type: set}]`, `start: there is no node "z"`},
	{`nodes: [{id: a, type: set, type: join}]`, `line 1: the key "type" stands twice`},
	{`nodes: [{id: a, type: set}, {id: a, type: set}]`, `node a, id: two nodes have this id`},
	{`nodes: [{id: a, type: set, timeout: 30}]`, `node a, timeout: want a duration with its unit`},
	{`nodes: [{id: a, type: set, retry: {attempts: many}}]`, `node a, retry/attempts: want a whole number`},
	{`nodes: [{id: a, type: set, retry: {on: [sometimes]}}]`, `node a, retry/on: "sometimes" is not among`},
	{`nodes: [{id: a, type: set}]` + ab, `node a, edges/0/to: there is no node "b"`},
	{`nodes: [{id: a, type: set}, {id: b, type: set}]`, `node b, edges: unreachable`},
	{`nodes: [{id: a, type: set}], edges: [{from: a, to: a}]`, `node a, edges: the edges form the cycle a -> a`},
	{
		`nodes: [{id: a, type: set}, {id: b, type: set}], edges: [{from: a, to: b}, {from: b, to: a}]`,
		`node b, edges: the edges form the cycle a -> b -> a`,
	},
	{
		`nodes: [{id: a, type: condition, input: true}, {id: b, type: set}]` + ab,
		`node a, edges/0/on: there is no port ""`,
	},
	{`nodes: [{id: a, type: condition}]`, `node a, input: a condition node needs an input`},
	{`nodes: [{id: a, type: condition, input: "input > 3"}]`, `node a, input: `},
	{`nodes: [{id: a, type: timer, input: soon}]`, `node a, input: want a duration`},
	{`nodes: [{id: a, type: wait}]`, `node a, settings/signal: `},
	{`nodes: [{id: a, type: loop}]`, `node a, edges: no edge starts at its port "each"`},
	{`nodes: [{id: a, type: break}]`, `node a, type: a break must lie in the body of a loop`},
	{
		`nodes: [{id: a, type: switch, input: 1, settings: {cases: [x, error]}}]`,
		`node a, settings/cases/1: "error" is empty, reserved`,
	},
	{
		`nodes: [{id: a, type: workflow, settings: {name: other}}]`,
		`node a, settings/name: there is no workflow "other"`,
	},
	{`nodes: [{id: a, type: http, input: {url: "file:///etc/passwd"}}]`, `node a, input: the url must be`},
	{`nodes: [{id: a, type: extract}]`, `node a, settings: give either fields or schema`},
	{
		`nodes: [{id: a, type: agent, settings: {tools: [{name: "a b"}]}}]`,
		`node a, settings/tools/0/name: must be unique`,
	},
	{`nodes: [{id: a, type: person, input: {name: 7, age: "${input}", tags: []}}]`, `node a, input/name: `},
	{`nodes: [{id: a, type: person, input: {name: x, nme: "${input}"}}]`, `node a, input/nme: `},
	{`nodes: [{id: a, type: set, input: {x: ["${1 +}"]}}]`, `node a, input/x/0: ${1 +}: unexpected token`},
	{`nodes: [{id: a, type: set, input: "${input"}]`, `node a, input: a ${ is not closed`},
	{`nodes: [{id: a, type: set, input: "${inptu.x}"}]`, `node a, input: unknown name "inptu"`},
	{`nodes: [{id: a, type: set, input: "${$env}"}]`, `node a, input: unknown name "$env"`},
	{`nodes: [{id: a, type: set, input: "${item}"}]`, `node a, input: item exists only in the body of a loop`},
	{`nodes: [{id: a, type: set, input: "${vars.x}"}]`, `node a, input: there is no variable "x"`},
	{`nodes: [{id: a, type: set, input: "${vars[input]}"}]`, `node a, input: vars must be followed by a name`},
	{`nodes: [{id: a, type: set, input: "${nodes.z}"}]`, `node a, input: there is no node "z"`},
	{
		`nodes: [{id: a, type: set, input: "${nodes.b}"}, {id: b, type: set}]` + ab,
		`node a, input: the node b has not ended`,
	},
	{
		`nodes: [{id: a, type: person}, {id: b, type: set, input: "${nodes.a?.nme}"}]` + ab,
		`node b, input: the output of a has no field "nme"`,
	},
	{
		loop + `, input: "${nodes.b}"}], edges: [` + body + `, {from: a, to: c}]`,
		`node c, input: the node b has not ended`,
	},
	{
		loop + `}], edges: [` + body + `, {from: a, to: c}, {from: b, to: c}]`,
		`node c, edges: lies both outside any block and in the block "each" of a`,
	},
	{
		`nodes: [{id: a, type: loop, settings: {window: 5000}}, {id: b, type: set}], edges: [` + body + `]`,
		`node a, settings/window: `,
	},
	{`nodes: [{id: a, type: agent, settings: {max_turns: 5.0}}]`, `node a, settings/max_turns: `},
	{
		`variables: [{name: k, secret: true, value: x}], nodes: [{id: a, type: set}]`,
		`variables/0/value: the secret k cannot have its value`,
	},
	{
		`variables: [{name: k, secret: true}], nodes: [{id: a, type: set, input: "${upper(vars.k)}"}]`,
		`node a, input: a set node would reveal the secret k`,
	},
}

func TestProblemsNameNodeAndField(t *testing.T) {
	tenant := checker(t).Tenant("")
	for _, fault := range faults {
		fields, want := fault.fields, fault.want
		bp, err := flow.Parse([]byte("{name: x, " + fields + "}"))
		if err == nil {
			_, err = tenant.Publish(t.Context(), bp)
		}
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), fields)
		problems, _ := errors.AsType[flow.Problems](err)
		if assert.Len(t, problems, 1, fields) {
			assert.True(t, strings.HasPrefix(problems[0].String(), want), "%s\n%s", fields, problems[0])
		}
	}
}

const sampleYAML = `
name: grüße
variables: [{name: zip, value: 01067}, {name: key, secret: true}]
nodes:
  - id: prüfe
    type: condition
    input: ${let n = input.n; n < 3}
    retry: &patient {attempts: 3, delay: 1d}
  - {id: b, type: person, input: {name: "$${x} ${vars.zip}"}, timeout: 90s, retry: {<<: *patient, attempts: 2}}
edges:
  - {from: prüfe, on: true, to: b}
`

func TestBuilderJSONAndYAMLAgree(t *testing.T) {
	b := flow.Build("grüße").Variable("zip", "01067").Secret("key")
	day := flow.Duration(24 * time.Hour)
	b.Node("prüfe", "condition").Input("${let n = input.n; n < 3}").Retry(flow.Retry{Attempts: 3, Delay: day}).
		On("true", b.Node("b", "person").Input(map[string]any{"name": "$${x} ${vars.zip}"}).
			Timeout(90*time.Second).Retry(flow.Retry{Attempts: 2, Delay: day}))
	built, err := b.Blueprint()
	require.NoError(t, err)
	asJSON, err := json.MarshalIndent(built, "", "\t")
	require.NoError(t, err)

	tenant := checker(t).Tenant("")
	asSaved := "\ufeff" + strings.ReplaceAll(sampleYAML, "\n", "\r\n") + "---\n"
	for _, text := range []string{sampleYAML, asSaved, string(asJSON)} {
		assert.Equal(t, built, parse(t, text))
		assert.Equal(t, 1, publish(t, tenant, text).Number, "an equal blueprint makes no new version")
	}
}

func TestParseRefusesWhatHasTwoReadings(t *testing.T) {
	var bomb strings.Builder
	bomb.WriteString("a: &a [x,x,x,x,x,x,x,x,x]\n")
	for c := 'b'; c < 'l'; c++ {
		bomb.WriteString(string(c) + ": &" + string(c) + " [" + strings.Repeat("*"+string(c-1)+",", 9) + "]\n")
	}
	for text, want := range map[string]string{
		"":                                    "empty",
		"name: a\n---\nname: b":               "second document",
		"{\"name\": \"a\",\n\"name\": \"b\"}": `line 2: the key "name" stands twice`,
		"{\"name\": \"a\",\n// note\n}":       "line 2 is not valid JSON",
		"nodes: [{input: ${a}}]":              "quote an expression",
		"nodes:\n\t- id: a":                   "not tabs",
		"a: &a {<<: *a}":                      "nested",
		bomb.String():                         "too large",
	} {
		_, err := flow.Parse([]byte(text))
		assert.ErrorContains(t, err, want)
	}
}

func TestTheDocumentedBlueprintIsValid(t *testing.T) {
	page, err := os.ReadFile("../docs/blueprints.md")
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(page), "```yaml\n")
	example, _, _ := strings.Cut(rest, "```")
	publish(t, checker(t).Tenant(""), example)
	for _, nodeType := range checker(t).Types() {
		listed := strings.Contains(string(page), "\n| `"+nodeType.Name+"` |")
		assert.True(t, nodeType.Name == "person" || listed, nodeType.Name)
	}
}

func TestMermaidEscapesLabels(t *testing.T) {
	got := checker(t).Mermaid(parse(t, `{name: x,
nodes: [{id: end, type: switch, input: 1, settings: {cases: ['"]<b>']}}, {id: b, type: set}],
edges: [{from: end, on: '"]<b>', to: b}]}`))
	const want = "flowchart TD\n  n0{\"end<br/>switch\"}\n  n1[\"b<br/>set\"]\n  n0 -->|\"#34;]#60;b#62;\"| n1\n"
	assert.Equal(t, want, got)
}

func FuzzBlueprint(f *testing.F) {
	seeds := []string{sampleYAML, `name: x
nodes:
  - &a {id: a, type: set, input: [1, 2.5e3, ~]}
  - {<<: *a, id: b}
edges: [{from: a, to: b}]`}
	for _, fault := range faults {
		seeds = append(seeds, "{name: x, "+fault.fields+"}")
	}
	for _, seed := range seeds {
		f.Add([]byte(seed))
		if bp, err := flow.Parse([]byte(seed)); err == nil {
			asJSON, err := json.Marshal(bp)
			require.NoError(f, err)
			f.Add(asJSON)
		}
	}
	engine := checker(f)
	f.Fuzz(func(t *testing.T, data []byte) {
		bp, err := flow.Parse(data)
		if err != nil {
			require.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
			return
		}
		engine.Mermaid(bp)
		err = engine.Tenant("").Validate(t.Context(), bp)
		problems, _ := errors.AsType[flow.Problems](err)
		require.Equal(t, err == nil, len(problems) == 0, err)
		asJSON, err := json.Marshal(bp)
		require.NoError(t, err)
		again, err := json.Marshal(parse(t, string(asJSON)))
		require.NoError(t, err)
		require.Equal(t, string(asJSON), string(again))
	})
}
