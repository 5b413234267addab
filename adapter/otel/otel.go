package otel

import (
	"cmp"
	"context"
	"errors"
	"net"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	global "go.opentelemetry.io/otel"
	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/metric"
	semconv "go.opentelemetry.io/otel/semconv/v1.41.0"
	"go.opentelemetry.io/otel/trace"

	"github.com/assay/assay"
)

const scopeName = "github.com/assay/assay/adapter/otel"

// Options configure an [Observer].
type Options struct {
	// TracerProvider and MeterProvider default to the global ones.
	TracerProvider trace.TracerProvider
	MeterProvider  metric.MeterProvider
	// Content adds prompts and replies to the spans of model calls. They hold
	// page text, and perhaps personal data.
	Content bool
}

// Observer is an [assay.Observer] that traces and measures. It is safe for
// concurrent use.
type Observer struct {
	tracer  trace.Tracer
	content bool

	calls, firstPieces, stages, attempts metric.Float64Histogram
	tokens                               metric.Int64Histogram
	cost                                 metric.Float64Counter
	notices                              metric.Int64Counter
}

// New returns an observer. opts may be nil.
func New(opts *Options) (*Observer, error) {
	o := *cmp.Or(opts, &Options{})
	if o.TracerProvider == nil {
		o.TracerProvider = global.GetTracerProvider()
	}
	if o.MeterProvider == nil {
		o.MeterProvider = global.GetMeterProvider()
	}
	tracer := o.TracerProvider.Tracer(scopeName, trace.WithSchemaURL(semconv.SchemaURL))
	obs := &Observer{tracer: tracer, content: o.Content}
	meter := o.MeterProvider.Meter(scopeName, metric.WithSchemaURL(semconv.SchemaURL))
	duration := func(name, description string) (metric.Float64Histogram, error) {
		return meter.Float64Histogram(name, metric.WithUnit("s"), metric.WithDescription(description), buckets(0.01, 2))
	}
	var errs [7]error
	obs.calls, errs[0] = duration("gen_ai.client.operation.duration", "Duration of a call to a model.")
	obs.stages, errs[1] = duration("assay.stage.duration", "Duration of a stage, chain, job or node.")
	obs.attempts, errs[2] = duration("assay.attempt.duration", "Duration of one attempt of a tier.")
	obs.tokens, errs[3] = meter.Int64Histogram("gen_ai.client.token.usage",
		metric.WithUnit("{token}"), metric.WithDescription("Tokens of a call to a model."), buckets(1, 4))
	obs.cost, errs[4] = meter.Float64Counter("assay.cost",
		metric.WithDescription("Cost of calls, in the currency of the host's prices."))
	obs.notices, errs[5] = meter.Int64Counter("assay.notices",
		metric.WithUnit("{event}"),
		metric.WithDescription("Changes of state, warnings, and alerts that fired or cleared."))
	obs.firstPieces, errs[6] = duration("gen_ai.client.operation.time_to_first_chunk",
		"Time to a stream's first piece.")
	if err := errors.Join(errs[:]...); err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "otel: %w", err)
	}
	return obs, nil
}

// buckets returns fourteen growing bounds, as the GenAI conventions advise.
func buckets(first, factor float64) metric.HistogramOption {
	bounds := make([]float64, 14)
	for i := range bounds {
		bounds[i], first = first, first*factor
	}
	return metric.WithExplicitBucketBoundaries(bounds...)
}

type begunKey struct{ observer *Observer }

// begun is a span that waits for its closing event.
type begun struct {
	span  trace.Span
	event assay.Event
	ended atomic.Bool
}

// Begin starts the span of a stage or attempt; see [assay.Observer].
func (o *Observer) Begin(ctx context.Context, e assay.Event) context.Context {
	ctx, b := o.begin(ctx, e)
	return context.WithValue(ctx, begunKey{o}, b)
}

func (o *Observer) begin(ctx context.Context, e assay.Event) (context.Context, *begun) {
	name, kind, attrs := cmp.Or(e.Stage, "stage"), trace.SpanKindInternal, place(&e)
	if isModelCall(&e) {
		name, kind = "chat", trace.SpanKindClient
		if e.Origin.Model != "" {
			name += " " + e.Origin.Model
		}
		attrs = slices.Concat(attrs, target(&e), settings(e.Request))
	} else if e.Type == assay.EventAttempt {
		name += " " + e.Origin.Tier
	}
	if e.RunID != "" {
		attrs = append(attrs, attribute.String("assay.run.id", e.RunID))
	}
	ctx, span := o.tracer.Start(ctx, name, trace.WithSpanKind(kind), trace.WithTimestamp(e.Start),
		trace.WithAttributes(attrs...))
	return ctx, &begun{span: span, event: e}
}

// Observe ends the span of a stage or attempt and records its metrics. Any other
// event is added to the current span, and counted.
func (o *Observer) Observe(ctx context.Context, e assay.Event) {
	if e.Type != assay.EventStage && e.Type != assay.EventAttempt {
		attrs := append(place(&e), attribute.String("assay.event", string(e.Type)))
		o.notices.Add(ctx, 1, metric.WithAttributes(attrs...))
		described := trace.WithAttributes(append(attrs, attribute.String("assay.message", e.Message))...)
		trace.SpanFromContext(ctx).AddEvent("assay."+string(e.Type), described)
		return
	}
	b, _ := ctx.Value(begunKey{o}).(*begun)
	if b == nil || b.event.Type != e.Type || b.event.Stage != e.Stage || b.ended.Swap(true) {
		// The event was never announced, and the context's span is another's.
		if e.Start.IsZero() {
			e.Start = time.Now().Add(-e.Latency)
		}
		ctx, b = o.begin(ctx, e)
	}

	outcome := append(place(&e), attribute.String("assay.outcome", e.Outcome()))
	var failure []attribute.KeyValue
	if kind := assay.KindOf(e.Err); kind != "" && kind != assay.KindParked {
		failure = []attribute.KeyValue{semconv.ErrorTypeKey.String(string(kind))}
		b.span.SetStatus(codes.Error, e.Err.Error())
		b.span.SetAttributes(attribute.Bool("assay.recoverable", assay.Temporary(e.Err)))
	}
	b.span.SetAttributes(slices.Concat(outcome, failure, details(&e))...)
	histogram := o.stages
	if e.Type == assay.EventAttempt {
		histogram = o.attempts
	}
	histogram.Record(ctx, e.Latency.Seconds(), metric.WithAttributes(slices.Concat(outcome, failure)...))
	if e.Usage.Cost > 0 {
		o.cost.Add(ctx, e.Usage.Cost, metric.WithAttributes(place(&e)...))
	}
	if isModelCall(&e) {
		o.modelCall(ctx, b, &e, failure)
	}
	var end time.Time // Zero means now.
	if !e.Start.IsZero() {
		end = e.Start.Add(e.Latency)
	}
	b.span.End(trace.WithTimestamp(end))
}

func (o *Observer) modelCall(ctx context.Context, b *begun, e *assay.Event, failure []attribute.KeyValue) {
	attrs := target(&b.event) // It has the model that was asked for.
	if resp := e.Response; resp != nil && cmp.Or(resp.AnsweringModel, resp.Origin.Model) != "" {
		attrs = append(attrs, semconv.GenAIResponseModel(cmp.Or(resp.AnsweringModel, resp.Origin.Model)))
	}
	if e.Streamed {
		b.span.SetAttributes(semconv.GenAIRequestStream(true))
	}
	if e.FirstPiece > 0 {
		o.firstPieces.Record(ctx, e.FirstPiece.Seconds(), metric.WithAttributes(attrs...))
		b.span.SetAttributes(semconv.GenAIResponseTimeToFirstChunk(e.FirstPiece.Seconds()))
	}
	o.calls.Record(ctx, e.Latency.Seconds(), metric.WithAttributes(slices.Concat(attrs, failure)...))
	b.span.SetAttributes(attrs...)
	if reason := finishReason(e); reason != "" {
		b.span.SetAttributes(semconv.GenAIResponseFinishReasons(reason))
	}
	if u := e.Usage; u.Tokens() > 0 {
		common := metric.WithAttributes(attrs...)
		o.tokens.Record(ctx, int64(u.InputTokens), common, metric.WithAttributes(semconv.GenAITokenTypeInput))
		o.tokens.Record(ctx, int64(u.OutputTokens), common, metric.WithAttributes(semconv.GenAITokenTypeOutput))
		b.span.SetAttributes(semconv.GenAIUsageInputTokens(u.InputTokens),
			semconv.GenAIUsageOutputTokens(u.OutputTokens))
		b.span.SetAttributes(nonZero(
			semconv.GenAIUsageCacheReadInputTokens(u.CachedTokens),
			semconv.GenAIUsageCacheCreationInputTokens(u.CacheWriteTokens),
			semconv.GenAIUsageReasoningOutputTokens(u.ReasoningTokens),
		)...)
	}
	if o.content && b.span.IsRecording() {
		b.span.SetAttributes(content(e)...)
	}
}

func isModelCall(e *assay.Event) bool {
	return e.Type == assay.EventAttempt && (e.Request != nil || e.Vendor != "")
}

// place returns where an event happened.
func place(e *assay.Event) []attribute.KeyValue {
	attrs := []attribute.KeyValue{attribute.String("assay.stage", e.Stage)}
	if e.Origin.Tier != "" {
		attrs = append(attrs, attribute.String("assay.tier", e.Origin.Tier))
	}
	return attrs
}

// target returns whom a model call went to.
func target(e *assay.Event) []attribute.KeyValue {
	attrs := []attribute.KeyValue{semconv.GenAIOperationNameChat, providerName(e)}
	if e.Origin.Model != "" {
		attrs = append(attrs, semconv.GenAIRequestModel(e.Origin.Model))
	}
	if host, port, err := net.SplitHostPort(e.Host); err == nil {
		number, _ := strconv.Atoi(port)
		attrs = append(attrs, semconv.ServerAddress(host), semconv.ServerPort(number))
	} else if e.Host != "" {
		attrs = append(attrs, semconv.ServerAddress(e.Host))
	}
	return attrs
}

// providerName returns the conventions' name for the cloud of a call, or else for its vendor.
func providerName(e *assay.Event) attribute.KeyValue {
	switch cmp.Or(e.Platform, e.Vendor) {
	case "azure":
		return semconv.GenAIProviderNameAzureAIOpenAI
	case "bedrock":
		return semconv.GenAIProviderNameAWSBedrock
	case "vertex":
		return semconv.GenAIProviderNameGCPVertexAI
	case "gemini":
		return semconv.GenAIProviderNameGCPGemini
	}
	return semconv.GenAIProviderNameKey.String(cmp.Or(e.Vendor, "unknown"))
}

func settings(req *assay.Request) []attribute.KeyValue {
	if req == nil {
		return nil
	}
	attrs := nonZero(semconv.GenAIRequestMaxTokens(req.MaxTokens))
	if req.Temperature != nil {
		attrs = append(attrs, semconv.GenAIRequestTemperature(*req.Temperature))
	}
	if len(req.Schema) > 0 {
		attrs = append(attrs, semconv.GenAIOutputTypeJSON)
	}
	return attrs
}

// details returns what is too varied for the attributes of a metric.
func details(e *assay.Event) []attribute.KeyValue {
	attrs := nonZero(
		attribute.Int("assay.attempt", e.Origin.Attempts),
		attribute.Int("assay.usage.uncounted", e.Usage.Uncounted),
		attribute.Int("assay.input.size", e.InputSize),
		attribute.Int("assay.output.size", e.OutputSize),
		attribute.Int64("assay.age_ms", e.Origin.Age.Milliseconds()),
	)
	if e.Usage.Cost > 0 {
		attrs = append(attrs, attribute.Float64("assay.cost", e.Usage.Cost))
	}
	return attrs
}

func nonZero(counts ...attribute.KeyValue) []attribute.KeyValue {
	return slices.DeleteFunc(counts, func(kv attribute.KeyValue) bool { return kv.Value.AsInt64() == 0 })
}
