// Package otel turns the events of assay into OpenTelemetry traces and metrics.
//
//	observer, err := otel.New(nil) // uses the global providers
//	…
//	ctx = assay.WithObserver(ctx, observer)
//
// Each stage and each attempt is a span. An attempt of a provider chain follows
// the GenAI semantic conventions of version 1.41.0: it is a client span named
// "chat MODEL", and is counted in gen_ai.client.operation.duration and
// gen_ai.client.token.usage. What the conventions do not cover, such as tiers,
// cost and alerts, has names that start with "assay.".
//
// Prompts and replies are recorded only with [Options.Content].
package otel
