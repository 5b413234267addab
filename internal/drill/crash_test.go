//go:build unix

package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The drill starts its own executable as a worker, which here is the test binary.
func init() {
	if len(os.Args) == 2 && os.Args[1] == "crash-worker" {
		if asWorker(crashSpec.work).run(context.Background(), nil, os.Stdout) != nil {
			os.Exit(1)
		}
		os.Exit(0)
	}
}

func TestCrashDrill(t *testing.T) {
	var out strings.Builder
	err := runCrash(t.Context(), []string{"--jobs", "300", "--kills", "5", "--seed", "7", "--lease", "2s"}, &out)
	require.NoError(t, err, out.String())
	assert.Equal(t, 2, strings.Count(out.String(), "ok     0 doubled"), out.String())
}

func TestCrashTargetSeesEveryFault(t *testing.T) {
	target := newCrashTarget(false, 1)
	target.faulted["o"], target.saved[[2]string{"o", "read"}] = true, 5
	target.book(crashCall{Order: "o", Key: "k"})
	target.book(crashCall{Order: "o", Key: "k"})
	assert.Len(t, target.ledger["o"], 2)
	target.step(crashCall{Order: "o", Step: "read", Attempt: 4})
	target.step(crashCall{Order: "o", Step: "read", Attempt: 6})
	assert.Equal(t, 1, target.reruns)
}
