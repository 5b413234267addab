//go:build unix

package main

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/dev/testenv"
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
	for name, store := range map[string]func(*testing.T) []string{
		"SQLite": func(*testing.T) []string { return nil },
		"PostgreSQL and Redis": func(t *testing.T) []string {
			return []string{"--db", testenv.Postgres(t), "--queue", testenv.Redis(t)}
		},
		"PostgreSQL and River behind PgBouncer": func(t *testing.T) []string {
			url := testenv.PgBouncer(t, testenv.Postgres(t))
			return []string{"--db", url, "--queue", url}
		},
	} {
		t.Run(name, func(t *testing.T) {
			var out strings.Builder
			args := append(store(t), "--jobs", "300", "--kills", "5", "--freezes", "1", "--seed", "7", "--lease", "2s")
			err := runCrash(t.Context(), args, &out)
			t.Log(out.String())
			require.NoError(t, err)
			assert.Equal(t, 2, strings.Count(out.String(), "ok     0 doubled"))
		})
	}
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
