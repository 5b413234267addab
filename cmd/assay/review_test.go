package main

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
)

func TestReviewFromFilesToLabels(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"fields.yaml": "- {name: number, required: true}\n- {name: total, type: number, required: true}\n" +
			"- {name: tags, list: true}",
		"a.txt": "Invoice A-1, total 12.50 EUR",
		"b.txt": "Credit note A-1, total -99.00 EUR",
		"c.txt": "Invoice C-3, total 7.00 EUR",
	} {
		require.NoError(t, os.WriteFile(name, []byte(text), 0o644))
	}
	model := assaytest.NewServer(assaytest.Reply(`{"number": "A-1", "total": 12.5, "tags": []}`))
	defer model.Close()
	ask := []string{"--fields", "fields.yaml", "--lean", "--attempts", "1", "--model", "openai:m@" + model.URL + "/v1"}
	do := func(status int, args ...string) result {
		t.Helper()
		got := runCLI(t, "", append([]string{"review", args[0], "--db", "r.db"}, args[1:]...)...)
		require.Equal(t, status, got.status, "%v: %s", args, got.stderr)
		return got
	}
	add := func(status int, files ...string) result {
		return do(status, append(append([]string{"add"}, ask...), files...)...)
	}

	assert.Contains(t, do(1, "list").stderr, "no database")
	assert.Contains(t, add(1, "a.txt", "none.txt", "b.txt", "c.txt").stderr, "1 of 4 files")
	calls := model.Calls()
	add(0, "a.txt", "b.txt", "c.txt")
	assert.Equal(t, calls, model.Calls(), "a known file costs no call")
	assert.Equal(t, `{"key":"b.txt","open":["/total"]}`+"\n"+`{"key":"c.txt","open":["/number","/total"]}`+"\n",
		do(0, "list").stdout)

	for _, bad := range [][2]string{
		{"/total", `"much"`}, {"/total", "null"}, {"/total", "1,5"}, {"/sum", "1"}, {"total", "1"}, {"/tags/0", `"x"`},
	} {
		do(1, "set", "b.txt", bad[0], bad[1])
	}
	do(1, "set", "none.txt", "/total", "1")
	do(2, "set", "b.txt", "/total")
	do(2, "set", "b.txt", "/total", "1", "2")
	do(0, "set", "b.txt", "/tags/-", `"credit"`)
	assert.Contains(t, do(0, "set", "b.txt", "/total", "1", "--help").stdout, "Usage:", "and it decides nothing")
	for _, args := range [][]string{
		{"c.txt", "/total", "--by", "ada", "--", "-5"}, {"c.txt", "--by", "ada", "/total", "-5"},
		{"--by", "ada", "--", "c.txt", "/total", "-5"}, {"c.txt", "/total", "-5", "--by", "ada", "--note", "-1"},
	} {
		assert.Contains(t, do(0, append([]string{"set"}, args...)...).stderr, `waits for "/number"`)
	}
	assert.Empty(t, do(0, "list", "--older-than", "3d").stdout)
	do(0, "set", "b.txt", "/total", "-99", "--by", "ada")
	assert.Contains(t, do(1, "set", "b.txt", "/total", "5").stderr, "finished")
	assert.Contains(t, do(0, "show", "b.txt").stdout, `"before": 12.5`)

	do(0, "set", "--by", "ada", "c.txt", "/total", "7")
	assert.Contains(t, do(1, "set", "--by", "bob", "c.txt", "/total", "8").stderr, "ada")
	do(0, "reject", "c.txt")
	assert.Empty(t, do(0, "list").stdout)
	assert.Equal(t, `{"key":"a.txt","value":{"number":"A-1","total":12.5,"tags":[]}}`+"\n"+
		`{"key":"b.txt","value":{"number":"A-1","total":-99,"tags":["credit"]}}`+"\n", do(0, "export").stdout)

	labels := do(0, "export", "--labels").stdout
	assert.Equal(t, 1, strings.Count(labels, "\n"))
	assert.Contains(t, labels, `"labels":{"tags":["credit"],"total":-99},"selected":true`)
	require.NoError(t, os.WriteFile("labels.jsonl", []byte(labels), 0o644))
	scored := runCLI(t, "", append(append([]string{"eval"}, ask...), "labels.jsonl")...)
	assert.Equal(t, 0, scored.status, scored.stderr)

	require.NoError(t, os.WriteFile("a.txt", []byte("Invoice A-1, total 13.50 EUR"), 0o644))
	assert.Contains(t, add(1, "a.txt").stderr, "another document")
	do(0, "delete", "a.txt")
	add(0, "--audit", "1", "a.txt")
	assert.Contains(t, do(0, "list", "--reason", "audit").stdout, `"open":["/number","/tags","/total"]`)
	assert.Contains(t, do(0, "prune", "--older-than", "1ns").stderr, "2")
	assert.Contains(t, do(0, "status").stdout, `"waiting": 1`)
}
