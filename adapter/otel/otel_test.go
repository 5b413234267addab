package otel_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.opentelemetry.io/otel/codes"
	sdkmetric "go.opentelemetry.io/otel/sdk/metric"
	"go.opentelemetry.io/otel/sdk/metric/metricdata"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"
	"go.opentelemetry.io/otel/trace"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/adapter/otel"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/chain"
)

func Example() {
	spans := tracetest.NewSpanRecorder()
	observer, err := otel.New(&otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
	})
	if err != nil {
		log.Fatal(err)
	}
	models, err := chain.Providers([]chain.Model{{Name: "primary", Provider: assaytest.Reply("Hallo")}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	ctx := assay.WithObserver(context.Background(), observer)
	_, _ = models.Generate(ctx, &assay.Request{Messages: []assay.Message{{Text: "Say hello."}}})

	for _, span := range spans.Ended() {
		fmt.Println(span.SpanKind())
	}
	// Output:
	// client
	// internal
}

type described struct {
	assay.Provider
	info assay.ProviderInfo
}

func (d described) Info() assay.ProviderInfo { return d.info }

func attributes(span sdktrace.ReadOnlySpan) map[string]any {
	all := map[string]any{}
	for _, kv := range span.Attributes() {
		all[string(kv.Key)] = kv.Value.AsInterface()
	}
	return all
}

func observe(t *testing.T, content bool) (context.Context, *tracetest.SpanRecorder, *sdkmetric.ManualReader) {
	spans, reader := tracetest.NewSpanRecorder(), sdkmetric.NewManualReader()
	observer, err := otel.New(&otel.Options{
		TracerProvider: sdktrace.NewTracerProvider(sdktrace.WithSpanProcessor(spans)),
		MeterProvider:  sdkmetric.NewMeterProvider(sdkmetric.WithReader(reader)),
		Content:        content,
	})
	require.NoError(t, err)
	return assay.WithRun(assay.WithObserver(t.Context(), observer), "order-1"), spans, reader
}

func fallBack(ctx context.Context, t *testing.T) {
	second := assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) {
		usage := assay.Usage{InputTokens: 100, CachedTokens: 40, OutputTokens: 20}
		return &assay.Response{Text: "secret reply", Usage: usage, Origin: assay.Origin{Model: "flash-001"}}, nil
	})
	models, err := chain.Providers([]chain.Model{
		{
			Name:     "primary",
			Provider: described{assaytest.Fail(assay.KindQuota), assay.ProviderInfo{Vendor: "anthropic", Model: "big"}},
		},
		{
			Name: "second", Price: &chain.Price{Input: 1e4},
			Provider: described{
				second, assay.ProviderInfo{Vendor: "gemini", Model: "flash", Host: "models.example:8443"},
			},
		},
	}, nil)
	require.NoError(t, err)
	_, err = models.Generate(ctx, &assay.Request{
		System: "secret system", Messages: []assay.Message{{Text: "secret page"}}, Temperature: new(0.0),
	})
	require.NoError(t, err)
}

func TestSpansAndMetricsFollowTheConventions(t *testing.T) {
	ctx, recorder, reader := observe(t, false)
	fallBack(ctx, t)

	spans := recorder.Ended()
	require.Len(t, spans, 3)
	failed, answered, whole := spans[0], spans[1], spans[2]
	assert.Equal(t, []string{"chat big", "chat flash", "models"},
		[]string{failed.Name(), answered.Name(), whole.Name()})
	assert.Equal(t, trace.SpanKindClient, answered.SpanKind())
	assert.Equal(t, whole.SpanContext(), answered.Parent())
	assert.Equal(t, codes.Error, failed.Status().Code)
	assert.Subset(t, attributes(failed), map[string]any{"error.type": "quota", "assay.recoverable": false})
	require.Len(t, failed.Events(), 1, "the breaker has opened")
	assert.Subset(t, attributes(answered), map[string]any{
		"gen_ai.operation.name": "chat", "gen_ai.provider.name": "gcp.gemini", "gen_ai.request.model": "flash",
		"gen_ai.response.model": "flash-001", "gen_ai.request.temperature": 0.0,
		"gen_ai.usage.input_tokens": int64(100), "gen_ai.usage.output_tokens": int64(20),
		"gen_ai.usage.cache_read.input_tokens": int64(40),
		"server.address":                       "models.example", "server.port": int64(8443), "assay.run.id": "order-1",
	})
	assert.Subset(t, attributes(whole), map[string]any{"assay.outcome": "degraded", "assay.tier": "second"})
	for _, span := range spans {
		assert.NotContains(t, fmt.Sprint(attributes(span)), "secret")
	}

	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(ctx, &collected))
	metrics := map[string]metricdata.Aggregation{}
	for _, m := range collected.ScopeMetrics[0].Metrics {
		metrics[m.Name] = m.Data
	}
	tokens := map[string]int64{}
	for _, p := range metrics["gen_ai.client.token.usage"].(metricdata.Histogram[int64]).DataPoints {
		kind, _ := p.Attributes.Value("gen_ai.token.type")
		tokens[kind.AsString()] += p.Sum
		assert.True(t, p.Attributes.HasValue("gen_ai.request.model"))
	}
	assert.Equal(t, map[string]int64{"input": 100, "output": 20}, tokens)
	assert.Len(t, metrics["gen_ai.client.operation.duration"].(metricdata.Histogram[float64]).DataPoints, 2)
	assert.InDelta(t, 1, metrics["assay.cost"].(metricdata.Sum[float64]).DataPoints[0].Value, 1e-9)
}

func TestAStreamFromACloud(t *testing.T) {
	ctx, recorder, reader := observe(t, false)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"model":"gpt-6-sol","choices":[{"delta":{"content":"A"},"finish_reason":"stop"}]}`+
			"\n\ndata: [DONE]")
	}))
	defer server.Close()
	azure, err := openai.New("ours", &openai.Options{BaseURL: server.URL, Service: openai.ServiceAzure})
	require.NoError(t, err)
	models, err := chain.Providers([]chain.Model{{Provider: azure}}, nil)
	require.NoError(t, err)
	for _, err := range assay.Stream(ctx, models, &assay.Request{Messages: []assay.Message{{Text: "Hallo"}}}) {
		require.NoError(t, err)
	}
	attrs := attributes(recorder.Ended()[0])
	assert.Subset(t, attrs, map[string]any{
		"gen_ai.provider.name": "azure.ai.openai", "gen_ai.request.model": "ours", "gen_ai.response.model": "gpt-6-sol",
		"gen_ai.request.stream": true, "assay.usage.uncounted": int64(1),
	})
	assert.Positive(t, attrs["gen_ai.response.time_to_first_chunk"])
	var collected metricdata.ResourceMetrics
	require.NoError(t, reader.Collect(ctx, &collected))
	assert.Contains(t, fmt.Sprint(collected.ScopeMetrics[0].Metrics), "gen_ai.client.operation.time_to_first_chunk")
}

func TestContentIsRecordedWhenAsked(t *testing.T) {
	ctx, recorder, _ := observe(t, true)
	fallBack(ctx, t)
	assert.Subset(t, attributes(recorder.Ended()[1]), map[string]any{
		"gen_ai.system_instructions": `[{"type":"text","content":"secret system"}]`,
		"gen_ai.input.messages":      `[{"role":"user","parts":[{"type":"text","content":"secret page"}]}]`,
		"gen_ai.output.messages":     `[{"role":"assistant","parts":[{"type":"text","content":"secret reply"}],"finish_reason":"stop"}]`,
	})
}

func TestUnannouncedEventDoesNotEndTheSpanAroundIt(t *testing.T) {
	ctx, recorder, _ := observe(t, false)
	_, err := assay.Named("outer", 0, func(ctx context.Context, _ int) (int, error) {
		assay.Emit(ctx, assay.Event{Type: assay.EventStage, Stage: "inner", Latency: time.Second})
		return 0, nil
	})(ctx, 0)
	require.NoError(t, err)
	spans := recorder.Ended()
	require.Len(t, spans, 2)
	assert.Equal(t, "inner", spans[0].Name())
	assert.Equal(t, time.Second, spans[0].EndTime().Sub(spans[0].StartTime()))
	assert.Equal(t, spans[1].SpanContext(), spans[0].Parent())
}
