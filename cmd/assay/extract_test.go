package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/eval"
	"github.com/assay/assay/extract"
)

const (
	citySchema = `{"type":"object","properties":{"city":{"type":"string"}},"required":["city"]}`
	cityFields = "- name: city\n  rules: {pattern: 'in (\\w+)', confidence: 0.9}\n"
	cityReply  = `{"value":{"city":"Bonn"},"evidence":[{"path":"/city","quote":"in Bonn","confidence":0.9}]}`
)

func extractFixture(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func servedModel(t *testing.T, name string, p assay.Provider) (string, *assaytest.Server) {
	t.Helper()
	server := assaytest.NewServer(p)
	t.Cleanup(server.Close)
	return "openai:" + name + "@" + server.URL, server
}

func TestExtractFallsBackWithinItsAttempts(t *testing.T) {
	bad, badServer := servedModel(t, "a", assaytest.Reply(`{"town":"Bonn"}`))
	good, _ := servedModel(t, "b", assaytest.Reply(`{"city":"Bonn"}`))
	args := []string{
		"extract", "--schema", extractFixture(t, "s.json", citySchema), "--plain", "--attempts", "2", "--model", bad,
	}

	got := runCLI(t, "Wir sind in Bonn.", append(args, "--model", good, "--json")...)
	require.Equal(t, 0, got.status, got.stderr)
	var out struct {
		Value    json.RawMessage
		Fields   map[string]extract.Finding
		Tier     string
		Degraded bool
		Usage    assay.Usage
	}
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &out))
	assert.JSONEq(t, `{"city":"Bonn"}`, string(out.Value))
	assert.Equal(t, []any{"b", true, 3, 2}, []any{out.Tier, out.Degraded, out.Usage.Calls, badServer.Calls()})
	assert.Contains(t, out.Fields, "/city")

	got = runCLI(t, "Wir sind in Bonn.", args...)
	assert.Equal(t, 1, got.status)
	assert.Empty(t, got.stdout)
}

func TestExtractNamesTheKindOfAFailure(t *testing.T) {
	schema := extractFixture(t, "s.json", citySchema)
	denied, _ := servedModel(t, "a", assaytest.Fail(assay.KindAuth))
	hung, _ := servedModel(t, "b", assaytest.Hang())
	for _, c := range []struct {
		kind, stdin string
		args        []string
	}{
		{"auth", "text", []string{"--model", denied}},
		{"timeout", "text", []string{"--model", hung, "--timeout", "200ms"}},
		{"invalid_input", "", []string{"--model", denied}},
		{"invalid_input", "", []string{"--model", denied, filepath.Join(t.TempDir(), "missing.txt")}},
	} {
		got := runCLI(t, c.stdin, append([]string{"extract", "--schema", schema, "--json"}, c.args...)...)
		var out struct {
			Error struct{ Kind, Message string }
		}
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &out), got.stderr)
		assert.Equal(t, []any{1, c.kind}, []any{got.status, out.Error.Kind})
		assert.NotEmpty(t, out.Error.Message)
	}
	t.Setenv("ASSAY_MODELS", "")
	for _, args := range [][]string{
		{"--model", denied}, {"--schema", schema}, {"--schema", schema, "--model", "x"},
		{"--schema", schema, "--model", denied, "--attempts", "0"},
	} {
		assert.Equal(t, 2, runCLI(t, "text", append([]string{"extract"}, args...)...).status, args)
	}
}

func TestExtractWithFields(t *testing.T) {
	fields := extractFixture(t, "f.yaml", cityFields)
	page := extractFixture(t, "p.html", "<p>Wir sind in <b>Bonn</b>.</p>")
	model, _ := servedModel(t, "a", assaytest.NewScript(assaytest.Reply(cityReply),
		assaytest.Reply(`{"verdicts":[{"path":"/city","level":"LOW","score":0.2}]}`)))
	t.Setenv("ASSAY_MODELS", model)
	got := runCLI(t, "", "extract", "--fields", fields, page)
	assert.JSONEq(t, `{"city":"Bonn"}`, got.stdout)
	assert.Contains(t, got.stderr, "review /city: the confidence 0.2 is below 0.6")

	got = runCLI(t, "Wir sind in Bonn.", "extract", "--fields", fields, "--rules")
	assert.JSONEq(t, `{"city":"Bonn"}`, got.stdout)
	assert.Empty(t, got.stderr)
}

func TestEvalScoresAndResumes(t *testing.T) {
	model, server := servedModel(t, "a", assaytest.Reply(cityReply))
	args := []string{"eval", "--fields", extractFixture(t, "f.yaml", cityFields), "--model", model,
		"--no-judge", "--attempts", "1",
		"--results", filepath.Join(t.TempDir(), "results.jsonl")}
	labelled := `{"text": "Wir sind in Bonn.", "labels": {"city": "BONN"}}
{"text": "Wir sind in Ulm.", "labels": {"city": "Ulm"}}
`
	got := runCLI(t, labelled, append(args, "--json")...)
	var reports []eval.Report
	require.NoError(t, json.Unmarshal([]byte(got.stdout), &reports), got.stderr)
	row := reports[0].Fields[0]
	assert.Equal(t, []float64{1, 0.5, 0.5, 0.9, 2},
		[]float64{*row.Precision, *row.Recall, *row.Review, *row.Threshold, row.Calls})

	got = runCLI(t, labelled, args...)
	assert.Regexp(t, `city +2 +2 +1 +1 +0 +100.0% +50.0% +50.0% +2.0`, got.stdout)
	assert.Equal(t, 2, server.Calls())

	down, _ := servedModel(t, "b", assaytest.Fail(assay.KindAuth))
	assert.Equal(t, 1, runCLI(t, labelled, append(args, "--model", down)...).status)
}
