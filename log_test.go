package assay_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func TestLogObserver(t *testing.T) {
	logged := func(opts *assay.LogOptions) (record map[string]any) {
		var out bytes.Buffer
		logger := slog.New(slog.NewJSONHandler(&out, nil))
		ctx := assay.WithObserver(assay.WithRun(t.Context(), "order-1"), assay.LogObserver(logger, opts))
		assay.Emit(ctx, assay.Event{
			Type: assay.EventAttempt, Stage: "models", Origin: assay.Origin{Tier: "primary", Model: "big", Attempts: 2},
			Latency: 1500 * time.Microsecond, InputSize: 30, OutputSize: 4, Err: assay.Errorf(assay.KindServer, "cut"),
			Usage:    assay.Usage{InputTokens: 10, OutputTokens: 2, Cost: 0.5},
			Request:  &assay.Request{Messages: []assay.Message{{Text: "secret page"}}},
			Response: &assay.Response{Text: "secret reply"},
		})
		require.NoError(t, json.Unmarshal(out.Bytes(), &record))
		delete(record, "time")
		return record
	}
	assert.Equal(t, map[string]any{
		"level": "WARN", "msg": "assay attempt", "run_id": "order-1",
		"stage": "models", "tier": "primary", "model": "big",
		"outcome": "error", "attempt": 2.0, "latency_ms": 1.5,
		"input_size": 30.0, "output_size": 4.0, "input_tokens": 10.0,
		"output_tokens": 2.0, "cost": 0.5, "error_kind": "server", "recoverable": true, "error": "server: cut",
	}, logged(nil))

	record := logged(&assay.LogOptions{Content: true})
	assert.Contains(t, fmt.Sprint(record["prompt"]), "secret page")
	assert.Equal(t, "secret reply", record["reply"])
}
