package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
)

// linkRegistry writes a registry of invented entities.
func linkRegistry(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "registry.jsonl")
	require.NoError(t, os.WriteFile(path,
		[]byte(`{"id":"tu","name":"Technische Universität Süderau","variants":["TUS"],"city":"Süderau"}
{"id":"a","name":"Hochschule Dornfeld","variants":["HSD"],"city":"Dornfeld"}
{"id":"b","name":"Hochschule Dellbruck","variants":["HSD"],"city":"Dellbruck"}
{"id":"cpp","type":"technology","name":"C++"}
{"id":"tool","type":"technology","name":"Merlon"}
{"id":"firm","name":"Merlon"}
{"id":"nameless"}
`), 0o600))
	return path
}

func linkOutcomes(t *testing.T, stdout string) (outcomes []string) {
	t.Helper()
	for text := range strings.Lines(stdout) {
		var line linkLine
		require.NoError(t, json.Unmarshal([]byte(text), &line))
		if line.ID != nil {
			line.Decision += " "
		} else {
			line.ID = new("")
		}
		outcomes = append(outcomes, string(line.Decision)+*line.ID)
	}
	return outcomes
}

func TestLinkPrintsOneLineForEachLine(t *testing.T) {
	input := "\uFEFFTU S\u00fcderau\r\n\r\nHSD\r" + `{"text":"HSD","city":"Dornfeld","want":1}` +
		"\nTU S\xfcderau\nc++\nMerlon\n{Xyz} qqq\n" + strings.Repeat("x", 100_000)
	got := runCLI(t, input, "link", "--registry", linkRegistry(t))
	require.Equal(t, 0, got.status, got.stderr)
	assert.Equal(t, []string{"link tu", "none", "review", "link a", "link tu", "link cpp", "review", "none", "none"},
		linkOutcomes(t, got.stdout))
	assert.JSONEq(t, `{"text":"","id":null,"confidence":0,"decision":"none","candidates":[]}`,
		strings.Split(got.stdout, "\n")[1])
	assert.Contains(t, got.stderr, "line 7 is left out: an entity needs a name")
}

func TestLinkNamesUnreadableLinesAndGoesOn(t *testing.T) {
	got := runCLI(t, `{"name":"TUS"}`+"\nTUS\n", "link", "--registry", linkRegistry(t), "--explain")
	assert.Equal(t, 1, got.status)
	assert.Equal(t, []string{"none", "link tu"}, linkOutcomes(t, got.stdout))
	assert.Contains(t, got.stdout, `"reason":"its acronym"`)
	assert.Contains(t, got.stderr, "line 1:")
}

func TestLinkAsksTheModel(t *testing.T) {
	server := assaytest.NewServer(assaytest.Reply(`{"m1":"1"}`))
	defer server.Close()
	got := runCLI(t, "TUS\nPolytechnikum Süderau\n", "link", "--registry", linkRegistry(t),
		"--model", "openai:m@"+server.URL)
	assert.Equal(t, []string{"link tu", "link tu"}, linkOutcomes(t, got.stdout), got.stderr)
	assert.EqualValues(t, 1, server.Calls())
}

func TestLinkMisuse(t *testing.T) {
	path := linkRegistry(t)
	for _, flags := range [][]string{
		{}, {"--registry", path, "--type", "animal"}, {"--registry", path, "--link-above", "2"},
		{"--registry", path, "--model", "x"},
	} {
		assert.Equal(t, 2, runCLI(t, "", append([]string{"link"}, flags...)...).status, flags)
	}
	assert.Equal(t, 1, runCLI(t, "", "link", "--registry", path+".missing").status)
}

func TestLinkReadsArraysAndTables(t *testing.T) {
	registry, want := linkRegistry(t), []string{"link tu", "link a"}
	for name, text := range map[string]string{
		"a.json": "[\r\n  \"TU Süderau\",\r\n  {\"text\": \"HSD\",\n\"city\": \"Dornfeld\"}\r\n]\r\n",
		"b.json": "{\n  \"text\": \"TU Süderau\"\n}\n{\n  \"text\": \"HSD\",\n  \"city\": \"Dornfeld\"\n}\n",
		"a.csv":  "Export\nName;Ort\nTU S\xfcderau;\nHSD;Dornfeld\n",
	} {
		path := filepath.Join(t.TempDir(), name)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		got := runCLI(t, "", "link", "--registry", registry, path)
		require.Equal(t, 0, got.status, got.stderr)
		assert.Equal(t, want, linkOutcomes(t, got.stdout), name)
	}
	assert.Len(t, linkOutcomes(t, runCLI(t, "[1] TUS\nTUS", "link", "--registry", registry).stdout), 2)
	for text, cause := range map[string]string{
		`["TUS", "HS`: "broken at item 2", `["TUS"`: "broken at item 2", `["TUS"] x`: "more follows",
		`["TUS", 5]`:             "item 2: not one whole",
		"{\n\"text\": \"TUS\"\n": "line 1: not one whole", "PK\x03\x04": "workbook",
	} {
		got := runCLI(t, text, "link", "--registry", registry)
		assert.Equal(t, 1, got.status, text)
		assert.Contains(t, got.stderr, cause)
	}
}
