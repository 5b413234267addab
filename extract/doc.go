// Package extract turns a document into a typed value, with evidence and a
// confidence for every field.
//
// Describe the value as a Go struct ([New]), a JSON Schema ([NewSchema]) or
// fields from a YAML or JSON file ([ParseFields], [NewFields]). [NewRules] fills
// the same value without a model.
//
//	projects, err := extract.New[Project](model, nil)
//	res, err := projects.Extract(ctx, doc)
//	if lead := res.Fields["/lead"]; lead.Accepted {
//		fmt.Println(*res.Value.Lead, lead.Quote, lead.URL)
//	}
//
// # What happens to a field
//
// Phase one asks for a batch of fields, with a quote and a confidence for each
// value. The reply is repaired where it has exactly one reading (see [Parse]) and
// checked against the schema, and bad fields are asked for again on their own.
// Code then finds each quote in the source and checks that it states the value.
// Phase two is a second call, on another model if you wish, that judges and
// cleans each value. A value is accepted if its evidence holds and the lower of
// the two confidences reaches its threshold. Otherwise its [Finding] says why it
// needs review. What the document does not state is absent.
//
// With [Options].Lean, the model gives the values alone and code finds them in the
// source. Either way, each finding records signals, from which package eval makes
// a [Calibration]. That decides in the place of the thresholds, with a proved precision.
//
// A document that exceeds the window is cut by [Split], and the values of its
// chunks are merged.
//
// The model may be a bare adapter or a chain of providers. Only a chain retries
// after transient failures and falls back to other vendors.
package extract
