package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOutageLosesNothing(t *testing.T) {
	report, err := stageOutage(t.Context(), outageConfig{
		requests: 300, callers: 10, phase: 200 * time.Millisecond, deadline: 2 * time.Second,
		latency: time.Millisecond, recheck: 20 * time.Millisecond,
	})
	require.NoError(t, err)
	var out strings.Builder
	v := &verdict{out: &out}
	report.print(v)
	report.checkLosses(v)
	assert.NoError(t, v.err(), out.String())
	assert.Positive(t, report.letters, "with both vendors down, requests are parked")
}

func TestCrowdAtALimitLosesNothing(t *testing.T) {
	report, err := stageLimit(t.Context(), limitConfig{
		callers: 60, requests: 60, perSecond: 40, burst: 4, asks: time.Second,
	})
	require.NoError(t, err)
	assert.Equal(t, []int{0, 60}, []int{report.failed, report.accepted})
}

func TestOutageChecksCanFail(t *testing.T) {
	report := outageReport{goroutines: 1, alone: []time.Duration{time.Millisecond}}
	for range outagePhases {
		report.phases = append(report.phases, []outageRequest{{latency: 3 * time.Second, primaryOpen: true}})
		report.calls = append(report.calls, 2)
	}
	v := &verdict{out: t.Output()}
	report.checkLosses(v)
	report.checkService(v, outageConfig{deadline: 2 * time.Second})
	limitReport{failed: 1, accepted: 89, refused: 10, took: time.Second}.check(v, limitConfig{perSecond: 100})
	assert.Equal(t, 10, v.missed)
}
