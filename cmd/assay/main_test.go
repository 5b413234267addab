package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

// result is what one run of the command line gave.
type result struct {
	status         int
	stdout, stderr string
}

func runCLI(t *testing.T, stdin string, args ...string) result {
	t.Helper()
	var stdout, stderr strings.Builder
	status := run(t.Context(), args, strings.NewReader(stdin), &stdout, &stderr)
	return result{status, stdout.String(), stderr.String()}
}

func TestMisuseExitsWithTwo(t *testing.T) {
	for _, args := range [][]string{{}, {"nonsense"}, {"--nonsense"}} {
		got := runCLI(t, "", args...)
		assert.Equal(t, 2, got.status, args)
		assert.Empty(t, got.stdout, args)
		assert.Contains(t, got.stderr, "--help", args)
	}
	assert.Equal(t, 0, runCLI(t, "", "--help").status)
}
