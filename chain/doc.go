// Package chain keeps a feature answering when a model vendor fails. A chain
// tries its tiers in order and says which one answered.
//
// # Several vendors
//
// [Providers] makes one [assay.Provider] of several. Each gets retries, a
// circuit breaker, a timeout and its share of the caller's deadline:
//
//	models, err := chain.Providers([]chain.Model{
//		{Name: "claude", Provider: claude},
//		{Name: "local", Provider: llama},
//	}, nil)
//	…
//	resp, err := models.Generate(ctx, req) // resp.Origin has Tier and Degraded
//
// It streams too, through [assay.Stream], and never joins two models' words. A
// rate limit is no outage: a tier finds the rate that its vendor allows, and
// callers queue for it. To put code around a provider, use [assay.WrapProvider],
// which passes on its name, timeout and streams.
//
// # Tiers that need no vendor
//
// [New] chains any stages of one type, and chains nest. A usual order is
// models, the last good answer ([Cache]), rules, and a person ([Manual]):
//
//	classify, err := chain.New([]chain.Tier[Shipment, Class]{
//		{Name: "models", Run: askModels},
//		chain.Cache[Shipment, Class]("cache", store, nil),
//		{Name: "rules", Run: byKeywords},
//		chain.Manual[Shipment, Class]("manual", store, nil),
//	}, nil)
//	…
//	class, origin, err := classify.Do(ctx, shipment)
//
// An answer from any tier but the first is degraded, unless the tier is marked
// as equal. If no tier answers, the [*assay.Error] has the last tier's kind and
// lists every tier's cause. After invalid_input, canceled, parked and
// outcome_unknown no further tier is tried. [Chain.Replay] asks again for what
// was parked.
//
// # Running it
//
// [Policy] sets a tier's retries, breaker and limits, and a [Budget] caps tokens
// and money. [Control] gives health and alerts, and lets an operator move
// traffic. Every call and attempt emits an [assay.Event].
package chain
