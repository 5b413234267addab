// Package document reads files into an [assay.Document]: PDF, scans and photos,
// Word, Excel and PowerPoint, CSV, mail, and e-invoices.
//
//	files, _ := document.New(nil)
//	read := assay.Then(files.ReadFile, invoices.Extract)
//	res, _ := read(ctx, "rechnung.pdf")
//
//	total := res.Fields["/total"] // Accepted, Quote, Page, Boxes
//
// Every format becomes Markdown in reading order, with each row of a table on one
// line, and a layout that leads from a passage back to its page and boxes, its
// sheet and cell, or its attachment: see [assay.Document.PlaceOf]. Content decides
// the format, never the name. Text that a reader cannot see is left out.
//
// A file that cannot be read is an error of [assay.KindInvalidInput] that names
// the cause. A page or attachment that cannot be read is a warning.
//
// The package needs no cgo and no other program for any file that holds text.
// Scans need an [OCR], such as [Tesseract] or [Vision].
package document
