package main

import (
	"context"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

func TestAFailedCheckWarnsAndKeepsTheReport(t *testing.T) {
	var chunks atomic.Int64
	model := assay.ProviderFunc(func(_ context.Context, req *assay.Request) (*assay.Response, error) {
		summary := "whole"
		switch task := req.Messages[1].Text; {
		case strings.HasPrefix(task, "Is this report"):
			return &assay.Response{Text: `{"issues":["too vague"],"score":0.4,"passed":false}`}, nil
		case strings.HasPrefix(task, "Analyse"):
			chunks.Add(1)
			summary = "part"
		}
		return &assay.Response{
			Text: `{"summary":"` + summary + `","findings":["f"],"details":[],"gaps":[],"recommendations":[]}`,
		}, nil
	})
	var out, warnings strings.Builder
	require.NoError(t, run(t.Context(), model, strings.NewReader(strings.Repeat(sample+"\n", 150)), &out, &warnings))
	assert.Greater(t, chunks.Load(), int64(5))
	assert.Contains(t, out.String(), "## Summary\n\nwhole")
	assert.Contains(t, out.String(), "Score 0.40, passed: false\n- too vague")
	assert.Contains(t, warnings.String(), "failed its quality check")
}

func TestBadInputReachesNoModel(t *testing.T) {
	model := assaytest.NewScript()
	err := run(t.Context(), model, strings.NewReader(" \n"), nil, nil)
	assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
	assert.Empty(t, model.Requests())
}
