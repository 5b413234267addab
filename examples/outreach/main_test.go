package main

import (
	"context"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay/internal/dev/testenv"
)

const outcomes = `Ada Rehberg: booked
Jörg Weißmüller: booked
Nuray Özdal: declined
Piet Lammers: unreachable
Greta Sandoval: transferred to reception
Emil Hainbuch: booked
6 calls, 0 failed`

func noEnv(string) string { return "" }

func TestCampaignGoesOnAfterAnInterrupt(t *testing.T) {
	c := config{db: filepath.Join(t.TempDir(), "outreach.db"), mermaid: true, getenv: noEnv}
	var out strings.Builder
	early, cancel := context.WithTimeout(t.Context(), 600*time.Millisecond)
	defer cancel()
	require.Error(t, run(early, c, &out))
	require.NoError(t, run(t.Context(), c, &out))
	assert.Contains(t, out.String(), outcomes)
	assert.Contains(t, out.String(), "flowchart TD")
}

func TestCampaignOnTemporal(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), config{temporal: testenv.Temporal(t), getenv: noEnv}, &out))
	assert.Contains(t, out.String(), outcomes)
}
