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
//
// # Signals
//
// A calibration learns from these signals of a finding. One that does not apply to a value
// is left out.
//
//   - token_min, token_joint: the lowest and the joint probability of the value's tokens,
//     its closing quote included.
//   - token_gap: the smallest lead of one of its tokens over the next likeliest.
//   - stated: 1 if the source states the value.
//   - mentions, position: how often it does, and where, as a share of the text.
//   - rivals: how many other numbers, dates or the like stand around it.
//   - label: how near a word of the field's name or description stands before it.
//   - before:WORD, within:WORD, after:WORD: the words around and in the value.
//   - rule, check_digits: whether the field's rules find the same value, and whether the
//     digits of an IBAN or VAT id hold.
//   - ocr, transcribed: the OCR's confidence in its words, and whether a model read them
//     from a picture.
//   - repaired, reasks: whether its reply was mended, and how many calls came before that
//     reply.
//   - claimed, judge: without lean asking, the model's own confidence and the judge's
//     score.
//   - second: 1 if the second reading agrees. That reading must find the line before the
//     value.
//
// The context of a value is 8 of its mentions, 80 bytes before each, rivals within 2,000
// bytes, and 20 of its words.
package eval
