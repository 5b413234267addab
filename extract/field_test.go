package extract_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

const fieldsFile = `fields:
  - &base
    name: name
    extract: Offizieller Name 😀
    good: Lernraum KI
    bad: [Startseite, 404]
    validate: Ohne Untertitel
    group: basics
    entity: project
    threshold: 0.9
  - <<: *base
    name: start
    type: date
    depends_on: name
    rules:
      - pattern: seit dem (.*\d{4})
  - name: team
    list: true
    fields:
      - name: role
        values: [lead, member]
        derived: yes
`

func TestFieldsSurviveEveryForm(t *testing.T) {
	fields, err := extract.ParseFields([]byte(fieldsFile))
	require.NoError(t, err)
	assert.Equal(t, []string{"Startseite", "404"}, fields[1].Bad)
	assert.Equal(t, []string{"name"}, fields[1].DependsOn)
	assert.True(t, fields[2].Fields[0].Derived)

	asYAML, err := yaml.Marshal(fields)
	require.NoError(t, err)
	asJSON, err := json.MarshalIndent(fields, "\t", "\t")
	require.NoError(t, err)
	for _, form := range []string{
		string(asYAML), string(asJSON), strings.ReplaceAll(string(asJSON), "😀", `\ud83d\ude00`),
		"\ufeff" + strings.ReplaceAll(fieldsFile, "\n", "\r\n"), "---\n" + fieldsFile + "---\n",
	} {
		again, err := extract.ParseFields([]byte(form))
		require.NoError(t, err, form)
		assert.Equal(t, fields, again)
	}
}

func TestAFaultInAFieldFileHasItsLine(t *testing.T) {
	for _, c := range [][3]string{
		{"group: basics", "grup: basics", `line 8: unknown key "grup"; did you mean "group"?`},
		{"type: date", "type: dat", `line 13: field "start": unknown type "dat"; did you mean "date"?`},
		{"depends_on: name", "depends_on: nam",
			`line 14: field "start" depends on "nam", which is not defined; did you mean "name"?`},
		{"group: basics", "depends_on: [start]", "line 14: the dependencies form a cycle: name -> start -> name"},
		{"0.9", "0,9", `line 10: "threshold" must be a number`},
		{"0.9", "90", `line 10: field "name": the threshold must lie between 0 and 1`},
		{"name: team", "name: start", `line 17: field "start": the name is used twice`},
		{"(.*", "((.*", `line 16: field "start": error parsing regexp`},
		{"- pattern", "- patern", `line 16: unknown key "patern"`},
		{"derived: yes", "type: integer", `line 21: field "team.role": only a string has values`},
		{"entity: project", "group: again", `line 9: the key "group" stands twice`},
		{"fields:\n  - &", "feilds:\n  - &", `line 1: unexpected key "feilds"`},
		{"Ohne Untertitel", "Ohne: Untertitel", "line 7"},
		{"  - &base", "\t- &base", "not tabs"},
		{"group: basics", "fields: [*base]", "an alias refers to itself"},
	} {
		_, err := extract.ParseFields([]byte(strings.Replace(fieldsFile, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2])
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	}
	var host struct{ Fields extract.Fields }
	assert.ErrorContains(t, yaml.Unmarshal([]byte("title: x\nfields:\n  - name: a\n    depends_on: a"), &host),
		"line 4")
}

func TestPastedFieldFilesNameTheirFault(t *testing.T) {
	for text, cause := range map[string]string{
		"```yaml\n- name: a\n```":        "Markdown fence",
		"- name:\u00a0a\n  type: string": "no-break spaces",
		"// x\n{\n\"fields\": []}":       "not //",
	} {
		_, err := extract.ParseFields([]byte(text))
		assert.ErrorContains(t, err, cause)
	}
	_, err := extract.ParseFields([]byte(strings.Repeat("[", 1_000_001)))
	assert.ErrorContains(t, err, "more than 1000000 characters", "it is refused before it is parsed")
}

func TestKeywordsMatchInEitherUnicodeForm(t *testing.T) {
	for _, forms := range [][2]string{{"Köln", "Ko\u0308ln"}, {"Ko\u0308ln", "Köln"}} {
		fields, err := extract.ParseFields([]byte("- name: city\n  rules: {keywords: " + forms[0] + "}"))
		require.NoError(t, err)
		rules, err := extract.NewRules[json.RawMessage](fields, nil)
		require.NoError(t, err)
		res, err := rules.Extract(t.Context(), &assay.Document{Text: "in " + forms[1]})
		require.NoError(t, err)
		assert.JSONEq(t, `{"city":"Köln"}`, string(res.Value))
	}
}

func FuzzParseFields(f *testing.F) {
	f.Add(fieldsFile)
	f.Add(`[{"name":"a\/b","type":"list","required":true}]`)
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := extract.ParseFields([]byte(text))
		if err == nil {
			require.NoError(t, fields.Validate())
			_, _ = extract.NewRules[json.RawMessage](fields, nil)

			// Saved as JSON, accepted fields are read back as the same fields.
			saved, err := json.Marshal(fields)
			require.NoError(t, err)
			again, err := extract.ParseFields(saved)
			require.NoError(t, err, "%s", saved)
			savedAgain, err := json.Marshal(again)
			require.NoError(t, err)
			require.JSONEq(t, string(saved), string(savedAgain))
		}
	})
}

func TestPromptsAndThresholdsComeFromTheFields(t *testing.T) {
	fields, err := extract.ParseFields([]byte(fieldsFile))
	require.NoError(t, err)
	model := script(cite(`{"name":"Lernraum KI","team":[]}`, "/name", "Lernraum KI", 1),
		cite(`{"start":"2024-03-01"}`, "/start", "1. März 2024", 1),
		rule("/name", "HIGH", 0.85, nil, "/start", "HIGH", 0.9, nil))
	e, err := extract.NewFields(model, fields, nil)
	require.NoError(t, err)
	res, err := e.Extract(t.Context(), doc)
	require.NoError(t, err)
	assert.JSONEq(t, `{"name":"Lernraum KI","start":"2024-03-01","team":[]}`, string(res.Value))
	assert.Equal(t, []string{"/name"}, res.Review())
	assert.True(t, res.Fields["/team"].Absent)
	assert.Regexp(t, `Offizieller Name.*Lernraum KI.*Startseite`, lastText(model.Requests()[0]))
	assert.Contains(t, lastText(model.Requests()[2]), "Ohne Untertitel")
}

func TestRules(t *testing.T) {
	type site struct {
		Name    string   `json:"name"`
		Budget  *int     `json:"budget"`
		Topics  []string `json:"topics"`
		Member  string   `json:"member"`
		Funder  *string  `json:"funder"`
		Contact *struct {
			Phone string  `json:"phone"`
			Fax   *string `json:"fax"`
		} `json:"contact"`
	}
	rules, err := extract.NewRules[site](extract.Fields{
		{Name: "name", Rules: []extract.Rule{{Meta: "og:site_name"},
			{Meta: "title", Pattern: `^(.*) \|`, Confidence: 0.9}}},
		{Name: "budget", Rules: []extract.Rule{{Pattern: `Leitung: (\S+)`}, {Pattern: `Budget: ([\d.]+)`}}},
		{Name: "topics", Rules: []extract.Rule{{Keywords: []string{"didaktik", "raum", "ki"}, Confidence: 0.7},
			{Keywords: []string{"Technik"}, Value: "IT", Confidence: 0.7}}},
		{Name: "member", Rules: []extract.Rule{{Pattern: `(\w+ \w+) \(`, Confidence: 1}}},
		{Name: "funder", Rules: []extract.Rule{{Keywords: []string{"Team"}, Page: "funding"}}},
		{Name: "contact", Fields: extract.Fields{{Name: "phone",
			Rules: []extract.Rule{{Meta: "*.telephone", Confidence: 0.9}}}}},
	}, nil)
	require.NoError(t, err)
	model, err := extract.New[site](assaytest.Fail(assay.KindAuth), nil)
	require.NoError(t, err)
	tiers, err := chain.New([]chain.Tier[*assay.Document, *extract.Result[site]]{
		{Name: "model", Run: model.Extract}, {Name: "rules", Run: rules.Extract},
	}, nil)
	require.NoError(t, err)

	res, err := tiers.Run(t.Context(), &assay.Document{
		Title: "Lernraum | Start", Text: page, Metadata: []assay.Meta{{Key: "Organization.telephone", Value: "030 1"}},
	})
	require.NoError(t, err)
	assert.JSONEq(t, `{"name":"Lernraum","budget":1250000,"topics":["KI","Didaktik","IT"],"member":"Ana Lind","funder":null,"contact":{"phone":"030 1","fax":null}}`, toJSON(res.Value))
	assert.Equal(t, []string{"/budget", "/member"}, res.Review())
	assert.Nil(t, res.Fields["/budget"].Confidence)
	assert.Equal(t, "Bo Kern (", res.Fields["/member"].Conflicts[0].Quote)
	f := res.Fields["/topics/2"]
	assert.Equal(t, "Technik", page[f.Start:f.End])
	assert.Equal(t, "rules", f.Origin.Tier)
	assert.True(t, f.Origin.Degraded)
}

func TestARulesValueMayBeInAnotherUnicodeFormThanTheAllowedOne(t *testing.T) {
	rule := extract.Rule{Keywords: []string{"Herd"}, Value: "Ku\u0308che", Confidence: 1}
	x, err := extract.NewRules[json.RawMessage](extract.Fields{
		{Name: "v", Values: []string{"Küche"}, Rules: []extract.Rule{rule}},
	}, nil)
	require.NoError(t, err)
	res, err := x.Extract(t.Context(), &assay.Document{Text: "mit Herd"})
	require.NoError(t, err)
	assert.JSONEq(t, `{"v":"Küche"}`, string(res.Value))
}
