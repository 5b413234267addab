package main

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

// TestMain lets the test start its own binary as the program, to kill it.
func TestMain(m *testing.M) {
	if os.Getenv("DIRECTORY_AS_PROGRAM") != "" {
		main()
		return
	}
	os.Exit(m.Run())
}

func assertEveryoneIsListed(t *testing.T, dir string) {
	t.Helper()
	file, err := os.ReadFile(filepath.Join(dir, "people.csv"))
	require.NoError(t, err)
	rows, err := csv.NewReader(strings.NewReader(string(file))).ReadAll()
	require.NoError(t, err)
	require.Len(t, rows, staff+1)
	for n := 1; n <= staff; n++ {
		p := invented(n)
		require.Equal(t,
			[]string{p.Name, *p.Role, *p.Email, cell(p.Phone), fmt.Sprint(directoryURL, "/", n), ""}, rows[n])
	}
}

func TestWithRules(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, run(t.Context(), dir, func(string) string { return "" }, io.Discard))
	assertEveryoneIsListed(t, dir)
}

func TestSurvivesAKillAndPaysOnce(t *testing.T) {
	var calls atomic.Int32
	halfway, killed := make(chan struct{}), make(chan struct{})
	whose := regexp.MustCompile(`person(\d+)@`)
	model := assaytest.NewServer(assay.ProviderFunc(func(
		_ context.Context, req *assay.Request,
	) (*assay.Response, error) {
		n, _ := strconv.Atoi(whose.FindStringSubmatch(fmt.Sprint(req.Messages))[1])
		if call := calls.Add(1); call >= staff/2 {
			if call == staff/2 {
				close(halfway)
			}
			<-killed
		}
		reply, err := json.Marshal(invented(n))
		return &assay.Response{Text: string(reply)}, err
	}))
	defer model.Close()
	dir, spec := t.TempDir(), "openai:scripted@"+model.URL+"/v1"

	program := exec.CommandContext(t.Context(), os.Args[0], "-dir", dir)
	program.Env, program.Stderr = []string{"DIRECTORY_AS_PROGRAM=1", "ASSAY_MODELS=" + spec}, t.Output()
	require.NoError(t, program.Start())
	ended := make(chan error, 1)
	go func() { ended <- program.Wait() }()
	select {
	case <-halfway:
	case err := <-ended:
		t.Fatal("the program has ended early:", err)
	}
	assert.NoError(t, program.Process.Kill())
	assert.Error(t, <-ended)
	close(killed)

	getenv := func(name string) string { return map[string]string{"ASSAY_MODELS": spec}[name] }
	require.NoError(t, run(t.Context(), dir, getenv, io.Discard))
	assertEveryoneIsListed(t, dir)
	const workers = 4
	assert.LessOrEqual(t, calls.Load(), int32(staff+workers), "only the calls under way are made again")

	calls.Store(0)
	var out strings.Builder
	require.NoError(t, run(t.Context(), dir, getenv, &out))
	assertEveryoneIsListed(t, dir)
	assert.Zero(t, calls.Load())
	assert.Contains(t, out.String(), "200 people, of whom 0 are new")
}
