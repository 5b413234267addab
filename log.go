package assay

import (
	"cmp"
	"context"
	"log/slog"
	"time"
)

// Observed reports whether ctx has an observer, so that a hot path can skip
// building events that nobody receives.
func Observed(ctx context.Context) bool { return len(observers(ctx)) > 0 }

// LogOptions configure [LogObserver].
type LogOptions struct {
	// Content adds each attempt's prompt and reply to its record. They hold page
	// text, and perhaps personal data.
	Content bool
}

// LogObserver returns an observer that writes one record for each event, with
// the message "assay " and the event's type. A nil logger means [slog.Default],
// and opts may be nil.
//
// Alerts and failed stages have the level Error. Warnings, failed attempts and
// degraded or parked answers have Warn. Everything else has Info.
//
// The keys are run_id, stage, tier, model, vendor, message, outcome, attempt,
// latency_ms, age_s, input_size, output_size, input_tokens, cached_tokens,
// output_tokens, cost, error_kind, recoverable, error and letter_id. Empty ones
// are left out.
func LogObserver(logger *slog.Logger, opts *LogOptions) Observer {
	return logObserver{logger, opts != nil && opts.Content}
}

type logObserver struct {
	logger  *slog.Logger
	content bool
}

func (o logObserver) Observe(ctx context.Context, e Event) {
	logger := cmp.Or(o.logger, slog.Default())
	if level := logLevel(&e); logger.Enabled(ctx, level) {
		logger.LogAttrs(ctx, level, "assay "+string(e.Type), logAttrs(&e, o.content)...)
	}
}

func logLevel(e *Event) slog.Level {
	kind := KindOf(e.Err)
	switch {
	case kind == KindCanceled:
		return slog.LevelInfo
	case e.Type == EventAlert, e.Type == EventStage && e.Err != nil && kind != KindParked:
		return slog.LevelError
	case e.Type == EventWarning, e.Err != nil, e.Type == EventStage && e.Origin.Degraded:
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

func logAttrs(e *Event, content bool) []slog.Attr {
	attrs := make([]slog.Attr, 0, 20)
	text := func(key, value string) {
		if value != "" {
			attrs = append(attrs, slog.String(key, value))
		}
	}
	count := func(key string, value int) {
		if value != 0 {
			attrs = append(attrs, slog.Int(key, value))
		}
	}
	text("run_id", e.RunID)
	text("stage", e.Stage)
	text("tier", e.Origin.Tier)
	text("model", e.Origin.Model)
	text("vendor", e.Vendor)
	text("message", e.Message)
	if e.Type == EventStage || e.Type == EventAttempt {
		text("outcome", e.Outcome())
		count("attempt", e.Origin.Attempts)
		attrs = append(attrs, slog.Float64("latency_ms", float64(e.Latency)/float64(time.Millisecond)))
	}
	count("age_s", int(e.Origin.Age/time.Second))
	count("input_size", e.InputSize)
	count("output_size", e.OutputSize)
	count("input_tokens", e.Usage.InputTokens)
	count("cached_tokens", e.Usage.CachedTokens)
	count("output_tokens", e.Usage.OutputTokens)
	if e.Usage.Cost != 0 {
		attrs = append(attrs, slog.Float64("cost", e.Usage.Cost))
	}
	if e.Err != nil {
		text("error_kind", string(KindOf(e.Err)))
		attrs = append(attrs, slog.Bool("recoverable", Temporary(e.Err)))
		text("error", e.Err.Error())
		text("letter_id", Wrap(e.Err).ID)
	}
	if content && e.Request != nil {
		text("system", e.Request.System)
		attrs = append(attrs, slog.Any("prompt", e.Request.Messages))
	}
	if content && e.Response != nil {
		text("reply", e.Response.Text)
		if len(e.Response.ToolCalls) > 0 {
			attrs = append(attrs, slog.Any("tool_calls", e.Response.ToolCalls))
		}
	}
	return attrs
}
