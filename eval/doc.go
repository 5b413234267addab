// Package eval measures an extractor on labelled documents, and calibrates it.
//
// [Run] says how precise the accepted values are and how many are accepted. It
// suits a test, where [Report.Compare] fails a change that makes things worse:
//
//	report, err := eval.Run(ctx, invoices, examples, nil)
//	err = report.Compare(baseline)
//
// [Calibrate] learns from the same labels which values to trust, and proves it:
//
//	cal, err := eval.Calibrate(ctx, invoices, examples, &eval.CalibrateOptions{Precision: 0.98})
//	invoices, err = extract.New[Invoice](model, &extract.Options{Lean: true, Calibration: cal})
//
// Accepted then means that, with 95% confidence, at least 98% of the values
// accepted this way are right, in documents like the labelled ones.
//
// An [Example] is a document with its labels, written in Go or read by [Read].
// With [Options].Results, every document is paid for once: a run that was stopped
// goes on, and labels can be corrected or a calibration made without a call.
package eval
