package main

import (
	"bufio"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/catalog"
	"github.com/assay/assay/examples/samplesite"
	"github.com/assay/assay/flow/console"
)

func TestRunAndServe(t *testing.T) {
	t.Setenv("ASSAY_MODELS", "")
	sites, err := samplesite.Start(0)
	require.NoError(t, err)
	defer sites.Close()
	dir := t.TempDir()
	db, out, file := filepath.Join(dir, "map.db"), filepath.Join(dir, "site"), filepath.Join(dir, "category.yaml")
	require.NoError(t, os.WriteFile(file, []byte(runCLI(t, "", "category", "forschungsprojekt").stdout), 0o600))
	list := "Name;Webseite\nMoor;" + sites.URLs[0] + "\nLeer;keine\n"
	args := []string{"run", "--category", file, "--db", db, "--out", out, "--allow-private", "--pages", "1", "--json"}

	dry := runCLI(t, list, append(args, "--dry-run")...)
	assert.Contains(t, dry.stdout, `"fields": 20`, dry.stderr)
	assert.NoFileExists(t, db)

	for _, changed := range []int{1, 0} {
		got := runCLI(t, list, args...)
		require.Equal(t, 0, got.status, got.stderr)
		assert.Contains(t, got.stderr, "line 3:")
		var report catalog.Report
		require.NoError(t, json.Unmarshal([]byte(got.stdout), &report))
		assert.Equal(t, []int{1, changed}, []int{report.Done, report.Changed})
	}
	assert.Contains(t, runCLI(t, list, append(args, "--dry-run")...).stdout, `"unchanged": 1`)
	assert.Equal(t, 2, runCLI(t, list, "run", "--category", "nonsense", "--db", db).status)

	assert.Contains(t, runCLI(t, "", "catalog", "prune", "--db", db, "--older-than", "1h").stderr, "records deleted: 0")
	assert.Regexp(t, `records deleted: [1-9]`,
		runCLI(t, "", "catalog", "prune", "--db", db, "--older-than", "1ms").stderr)
	assert.Equal(t, 2, runCLI(t, "", "catalog", "prune", "--db", db).status)

	require.NoError(t, os.WriteFile(filepath.Join(out, ".private"), nil, 0o600))
	ctx, stop := context.WithCancel(t.Context())
	printed, stdout := io.Pipe()
	status := make(chan int, 1)
	go func() {
		defer stdout.Close()
		args := []string{"serve", "--db", db, "--out", out, "--addr", "127.0.0.1:0"}
		status <- run(ctx, args, nil, stdout, io.Discard)
	}()
	defer func() { stop(); assert.Equal(t, 0, <-status) }()
	link, err := bufio.NewReader(printed).ReadString('\n')
	require.NoError(t, err)
	base, _, _ := strings.Cut(link, "/admin/")
	jar, err := cookiejar.New(nil)
	require.NoError(t, err)
	client := &http.Client{Jar: jar}
	defer client.CloseIdleConnections()
	for _, step := range []struct {
		url, text string
		status    int
	}{
		{base + "/", "Moorlicht", 200},
		{base + "/.private", "", 404},
		{base + "/api/profiles", "Moorlicht", 200},
		{base + "/admin/sources", "", 401},
		{base + "/console/", "", 401},
		{strings.TrimSpace(link), "", 200},
		{base + "/console/", "Workflows", 200},
		{base + "/admin/sources", "Moorlicht", 200},
	} {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, step.url, nil)
		require.NoError(t, err)
		resp, err := client.Do(req)
		require.NoError(t, err)
		body, _ := io.ReadAll(resp.Body)
		require.NoError(t, resp.Body.Close())
		assert.Equal(t, step.status, resp.StatusCode, step.url)
		assert.Contains(t, string(body), step.text, step.url)
	}

	require.Zero(t,
		runCLI(t, `{name: hello, nodes: [{id: say, type: set, input: Moin}]}`, "flow", "publish", "--db", db).status)
	workflows, err := console.NewClient(base+"/console", &console.ClientOptions{HTTPClient: client})
	require.NoError(t, err)
	hello, err := workflows.Start(ctx, "hello", console.Start{})
	require.NoError(t, err)
	hello, err = workflows.Wait(ctx, hello.ID)
	require.NoError(t, err)
	assert.Equal(t, `"Moin"`, string(hello.Output))
}

func TestRunEndsWhenNoModelCanBeUsed(t *testing.T) {
	sites, err := samplesite.Start(0)
	require.NoError(t, err)
	defer sites.Close()
	model := assaytest.NewServer(assaytest.Reply("{}"))
	defer model.Close()
	model.SetFault(assaytest.Fault{Kind: assaytest.FaultQuota})
	got := runCLI(t, strings.Join(sites.URLs, "\n"), "run", "--category", "service", "--db",
		filepath.Join(t.TempDir(), "map.db"),
		"--allow-private", "--pages", "1", "--model", "openai:m@"+model.URL)
	assert.Equal(t, 1, got.status)
	assert.Equal(t, 1, strings.Count(got.stderr, "cannot be used: quota"), got.stderr)
}

func TestRunThatFailsLeavesTheSiteAlone(t *testing.T) {
	t.Setenv("ASSAY_MODELS", "")
	sites, err := samplesite.Start(0)
	require.NoError(t, err)
	defer sites.Close()
	out := filepath.Join(t.TempDir(), "site")
	for flag, want := range map[string]string{
		"--json":         "--allow-private permits",
		"--all":          "no source in the category",
		"--base-url=foo": "--base-url is",
	} {
		got := runCLI(t, sites.URLs[0], "run", "--category", "service", "--db",
			filepath.Join(t.TempDir(), "map.db"), "--out", out, flag)
		assert.NotZero(t, got.status, flag)
		assert.Contains(t, got.stderr, want)
		assert.NoDirExists(t, out)
	}
}

func TestRunSaysWhyFieldsFailed(t *testing.T) {
	sites, err := samplesite.Start(0)
	require.NoError(t, err)
	defer sites.Close()
	model := assaytest.NewServer(assaytest.Reply("I would rather not."))
	defer model.Close()
	got := runCLI(t, sites.URLs[2], "run", "--category", "service", "--db", filepath.Join(t.TempDir(), "map.db"),
		"--allow-private", "--pages", "1", "--model", "openai:m@"+model.URL)
	assert.Regexp(t, `failed field: name of http.*invalid_response`, got.stderr)
	assert.Equal(t, 1, strings.Count(got.stderr, "failed field:"), got.stderr)
}
