package extract_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

func TestRulesFillAListOfObjectsFromMetadata(t *testing.T) {
	fields, err := extract.ParseFields([]byte(`
- name: team
  list: true
  fields:
    - {name: name, rules: [{meta: "crew.*.name", confidence: 1}, {meta: Person.name, confidence: 1}]}
    - {name: role, rules: [{meta: "crew.*.role", confidence: 1}, {meta: Person.jobTitle, confidence: 1}]}`))
	require.NoError(t, err)
	rules, err := extract.NewRules[json.RawMessage](fields, nil)
	require.NoError(t, err)
	const both = `[{"name":"Alma","role":"cook"},{"name":"Bo","role":"cook"}]`
	for _, c := range []struct {
		metadata, want string
		review         int
	}{
		{"crew.0.name=Alma crew.1.name=Bo crew.0.role=cook crew.1.role=cook other=x", both, 0},
		{"crew.0.name=Alma crew.1.role=cook crew.1.name=Bo",
			`[{"name":"Alma","role":null},{"name":"Bo","role":"cook"}]`, 0},
		{"Person.jobTitle=cook Person.name=Alma Person.jobTitle=cook Person.name=Bo", both, 0},
		{"Person.name=Alma Person.jobTitle=cook Person.name=Bo",
			`[{"name":"Alma","role":"cook"},{"name":"Bo","role":null}]`, 3},
		{"other=x", `[]`, 0},
	} {
		doc := &assay.Document{Text: "crew"}
		for pair := range strings.FieldsSeq(c.metadata) {
			key, value, _ := strings.Cut(pair, "=")
			doc.Metadata = append(doc.Metadata, assay.Meta{Key: key, Value: value})
		}
		res, err := rules.Extract(t.Context(), doc)
		require.NoError(t, err)
		assert.JSONEq(t, `{"team":`+c.want+`}`, string(res.Value), c.metadata)
		assert.Len(t, res.Review(), c.review, c.metadata)
	}
}
