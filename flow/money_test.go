package flow_test

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/flow"
)

func TestMoneyKeepsItsDigits(t *testing.T) {
	model := assaytest.Reply(`{"lines": [0.10, "0,20"], "iban": "DE89 3704 0044 0532 0130 00"}`)
	run := once(t, newTenant(t, &flow.Options{Model: model}), `
name: w
nodes:
  - id: read
    type: extract
    input: An invented invoice.
    settings:
      no_evidence: true
      no_judge: true
      fields: [{name: lines, type: decimal, list: true}, {name: iban, type: iban}]
  - id: out
    type: set
    input:
      - ${prev.value.iban}
      - ${decimalSum(prev.value.lines)}
      - ${decimalSub(prev.value.lines[0], 0.3)}
      - ${decimalMul("-2.50", 1.19, 2)}
      - ${decimalCmp(decimalSum(prev.value.lines), 0.3)}
      - ${input.large}
      - ${input.large > 1}
      - 98765432109876543.21
edges: [{from: read, to: out}]
`, json.RawMessage(`{"large": 12345678901234567.89}`))
	require.Equal(t, flow.Succeeded, run.Status, "%v", run.Err)
	assert.Equal(t,
		`["DE89370400440532013000","0.30","-0.20","-2.98",0,12345678901234567.89,true,98765432109876543.21]`,
		string(run.Output))
}
