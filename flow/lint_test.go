package flow_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
)

func TestTextWhereNoTextFitsIsRefused(t *testing.T) {
	tenant := newTenant(t, nil)
	for _, c := range []struct{ node, want string }{
		{
			`type: http, input: {url: "${input}", headers: "Authorization: ${input}"}`,
			"input/headers: is text, but must be an object",
		},
		{`type: condition, input: "${input} > 5"`, "must be of the type boolean"},
		{`type: http, input: {url: "https://${input}", headers: "${input}"}`, ""},
		{`type: http, input: {url: "${input}", headers: {A: "b ${input}"}, body: "${input}!"}`, ""},
		{`type: http, input: {url: "shop.example", body: "${input}"}`, "a whole http or https address"},
		{`type: http, input: {url: "shop.example/${input}", headers: "${input}"}`, "a whole http or https address"},
		{`type: http, input: {url: "${input}", headers: {"A key": "${input}"}}`, "HTTP forbids"},
		{`type: http, input: {url: "http${input}://a.example", method: "${input}"}`, ""},
		{`type: http, input: "${input}"`, ""},
	} {
		err := tenant.Validate(t.Context(), parse(t, `{name: n, nodes: [{id: a, `+c.node+`}]}`))
		if c.want == "" {
			assert.NoError(t, err, c.node)
		} else {
			assert.ErrorContains(t, err, c.want, c.node)
		}
	}
}

func TestAnExpressionInSettingsIsAWarning(t *testing.T) {
	engine, err := flow.New(memory.NewStore(), &flow.Options{Model: assaytest.Reply("")})
	require.NoError(t, err)
	bp := parse(t, `{name: n, nodes: [{id: a, type: agent, settings: {instructions: "Greet ${input.a} ${input.b}"}},
  {id: b, type: agent, settings: {instructions: "Prices are in $."}}], edges: [{from: a, to: b}]}`)
	require.NoError(t, engine.Tenant("").Validate(t.Context(), bp))
	warnings := engine.Warnings(bp)
	require.Len(t, warnings, 1)
	assert.Equal(t, []string{"a", "settings/instructions"}, []string{warnings[0].Node, warnings[0].Field})
}

func TestAnEndlessExpressionEndsWithItsNodesTime(t *testing.T) {
	tenant := newTenant(t, nil)
	run := once(t, tenant, `{name: n, nodes: [{id: a, type: set, timeout: 50ms,
  input: "${count(input, count(input, count(input, all(input, # == 0)) > 0) > 0)}"}]}`, make([]int, 2000))
	assert.Equal(t, assay.KindTimeout, assay.KindOf(run.Err))
	run = once(t, tenant, `{name: n, nodes: [{id: a, type: set,
  input: "${[filter(input, # > 1) | map(# * 2) | sum(), reduce(input, #acc + #index), sortBy(input, -#)]}"}]}`,
		[]int{1, 2, 3})
	assert.JSONEq(t, `[10, 4, [3, 2, 1]]`, string(run.Output))
}
