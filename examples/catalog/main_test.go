package main

import (
	"context"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// untilServing ends the example once it has printed its links.
type untilServing struct {
	text strings.Builder
	stop func()
}

func (w *untilServing) Write(p []byte) (int, error) {
	if strings.Contains(string(p), "Admin:") {
		w.stop()
	}
	return w.text.Write(p)
}

func TestItRunsWithoutAModel(t *testing.T) {
	t.Setenv("ASSAY_MODELS", "")
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	out := &untilServing{stop: stop}
	require.NoError(t, run(ctx, "127.0.0.1:0", out))
	assert.Regexp(t, `4 profiles, [1-9]\d* fields in review, 0 model calls`, out.text.String())
}
