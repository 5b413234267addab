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
//
// # Names
//
// The later names of the conventions (gen_ai.client.inference.*) are not used. A span has
// the error's kind as error.type, and the server's name for the model as
// gen_ai.response.model. A cloud is named as the provider: azure.ai.openai, aws.bedrock or
// gcp.vertex_ai. The metrics are:
//
//   - gen_ai.client.operation.duration in seconds, by provider, model, server and
//     error.type.
//   - gen_ai.client.operation.time_to_first_chunk in seconds, for streams, by provider,
//     model and server.
//   - gen_ai.client.token.usage, by provider, model, server and gen_ai.token.type.
//   - assay.stage.duration and assay.attempt.duration in seconds, by assay.stage,
//     assay.tier, assay.outcome and error.type.
//   - assay.cost in the currency of your prices, by assay.stage and assay.tier.
//   - assay.notices, which counts the other events, by assay.stage, assay.tier and
//     assay.event.
package otel
