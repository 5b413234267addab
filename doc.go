// Package assay turns websites and documents into typed, checked values with
// language models, and keeps doing so when a vendor fails or the process dies.
//
// This package is the vocabulary that the others share. It imports only the
// standard library.
//
// # The main job
//
// Describe what you want as a struct, put your models in order, and join a
// crawler to an extractor (error checks left out):
//
//	type Project struct {
//		Name string  `json:"name" jsonschema_description:"Official name of the project"`
//		Lead *string `json:"lead"` // nil when the site does not say
//	}
//
//	models, _ := chain.Providers([]chain.Model{
//		{Name: "claude", Provider: claude},
//		{Name: "local", Provider: llama},
//	}, nil)
//	projects, _ := extract.New[Project](models, nil)
//	crawler, _ := crawl.New(nil)
//
//	profile := assay.Then(crawler.Crawl, projects.Extract)
//	res, _ := profile(ctx, "https://project.example")
//
// res.Value is the Project. res.Fields["/lead"] says whether that field is
// accepted, with its confidence, the source's own words and their page.
//
// # Stages
//
// A [Stage] is any function from a context and an input to an output and an
// error. [Then] joins two, [Map] runs one over many inputs at a bounded width,
// and [Named] gives one a name and a timeout. The compiler checks every joint.
// Package chain gives a stage fallbacks, and package job makes it durable.
//
// # Errors
//
// Every failure is an [*Error] whose [Kind] says what to do. Read it with
// [KindOf], and classify an error of your own with [Errorf].
//
//	Kind                                    Retry   Next tier  Breaker
//	rate_limit, overloaded, server, timeout yes     yes        counts
//	quota, auth, model_gone                 no      yes        opens
//	invalid_response                        re-ask  yes        counts for a broken envelope
//	context_length, truncated, refused,
//	bad_request, budget, unavailable        no      yes        neutral
//	unknown                                 no      yes        counts
//	invalid_input, canceled, parked,
//	outcome_unknown                         no      no         neutral
//
// # Your own parts
//
// Three small interfaces connect assay to the world: a [Provider] is a model, a
// [Store] keeps records, and a [Queue] wakes workers. The packages under adapter/
// implement them, and package assaytest checks your own. They never gain a method.
//
// # Seeing what happens
//
// Work reports an [Event] for each stage and model call to the observers of its
// context: see [WithObserver], [LogObserver] and package adapter/otel.
package assay
