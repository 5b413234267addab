package console

import (
	"encoding/json"
	"path"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/flow"
	"github.com/assay/assay/internal/dev/testenv"
	"github.com/assay/assay/internal/dev/testenv/browser"
)

// The smallest model is often wrong, so this asserts what must hold whatever it says.
func TestModelNodesOnARealModel(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs a model")
	}
	p := person{worldWith(t, testenv.Model(t, "llama.cpp")+"#max_tokens=300"), browser.Start(t)}
	p.edit(`
name: mail
nodes:
  - {id: all, type: parallel}
  - {id: kind, type: classify, settings: {labels: [bakery, garage]}}
  - id: read
    type: extract
    settings: {fields: [{name: city, values: [Hamburg, Ulm]}], no_evidence: true, no_judge: true, partial: true}
  - {id: ask, type: agent, settings: {instructions: Answer with one word.}}
  - {id: done, type: join}
edges:
  - {from: all, to: kind}
  - {from: all, to: read}
  - {from: all, to: ask}
  - {from: kind, to: done}
  - {from: read, to: done}
  - {from: ask, to: done}
  - {from: kind, on: error, to: done}
  - {from: read, on: error, to: done}
  - {from: ask, on: error, to: done}`)
	p.Click("#try")
	p.Fill(named("input"), `{"title": "Backstube Möwe", "text": "Our bakery is in Hamburg. Which city is it in?"}`)
	p.confirm("Start")
	p.Wait("#state", "trial")
	run := must(p.acme.Wait(p.ctx, path.Base(p.Eval("location.pathname"))))(t)
	require.Equal(t, flow.Succeeded, run.Status, run.Err)

	tokens, answered := 0, 0
	for _, id := range []string{"kind", "read", "ask"} {
		step := must(p.acme.Step(p.ctx, run.ID, id))(t)
		t.Log(id, string(step.Output))
		p.Click(node(id))
		p.Wait(".panel h2", id)
		if tokens += step.Usage.InputTokens; step.Err != nil {
			assert.Contains(t, []string{"truncated", "invalid_response"}, string(step.Err.Kind))
			p.Wait(".panel .failure", string(step.Err.Kind))
			continue
		}
		answered++
		assert.Greater(t, step.Usage.InputTokens, 20)
		p.Wait(`[data-fact="Model"]`, testenv.ModelName)
		var out struct {
			Label, Text string
			Value       struct{ City string }
		}
		require.NoError(t, json.Unmarshal(step.Output, &out))
		assert.Contains(t, []string{"", "bakery", "garage"}, out.Label)
		assert.Contains(t, []string{"", "Hamburg", "Ulm"}, out.Value.City)
		if id == "ask" {
			assert.NotEmpty(t, out.Text)
			p.Wait(`[data-role="user"]`, "Backstube Möwe")
			p.Wait(`[data-role="assistant"]`, out.Text)
			p.Shot("run-real-model")
		}
	}
	assert.Positive(t, answered)
	assert.Equal(t, tokens, run.Usage.InputTokens)
}
