package document

import (
	"cmp"
	"runtime"
	"time"

	"github.com/assay/assay"
)

// Options configure a [Reader]. The limits hold for a file together with all its attachments.
type Options struct {
	// OCR reads pictures, and the pages of a PDF that have no usable text. If it
	// is nil, each of them gets a warning.
	OCR OCR
	// Password opens encrypted PDF and Office files.
	Password string
	// CacheDir is a folder for the compiled PDF engine. Without one, a process
	// spends some seconds on its first PDF. The folder holds machine code, so
	// nobody else may be able to write to it.
	CacheDir string
	// IgnoreInvoiceXML reads a PDF by its pages alone, without the e-invoice in it.
	IgnoreInvoiceXML bool
	// KeepCSV leaves the text of a CSV file as it is, for rules that match its
	// separators. The layout still names its cells.
	KeepCSV bool

	// MaxBytes is the size of a file. Zero means 100 MiB.
	MaxBytes int
	// MaxUnpackedBytes is what its compressed parts may unpack to. Zero means 256 MiB.
	MaxUnpackedBytes int
	// MaxPages counts pages, slides, sheets and attachments. Zero means 2,000.
	MaxPages int
	// MaxPixels is the size of one picture. A page of a PDF is drawn smaller to fit. Zero means 64 million.
	MaxPixels int
	// MaxDepth is how far attachments may be nested. Zero means 5.
	MaxDepth int
	// Timeout is the time for one call. Zero means 10 minutes, which is enough for OCR of about 100 pages.
	Timeout time.Duration
	// MaxOpenPDFs is how many PDF files are read at a time, each in at most
	// 512 MiB. Further calls wait. Zero means one for each processor, up to 4.
	MaxOpenPDFs int
}

func (o Options) complete() (Options, error) {
	if min(o.MaxBytes, o.MaxUnpackedBytes, o.MaxPages, o.MaxPixels, o.MaxDepth, o.MaxOpenPDFs) < 0 || o.Timeout < 0 {
		return o, assay.Errorf(assay.KindInvalidInput, "document: a limit cannot be negative")
	}
	o.MaxBytes = cmp.Or(o.MaxBytes, 100<<20)
	o.MaxUnpackedBytes = cmp.Or(o.MaxUnpackedBytes, 256<<20)
	o.MaxPages = cmp.Or(o.MaxPages, 2000)
	o.MaxPixels = cmp.Or(o.MaxPixels, 64_000_000)
	o.MaxDepth = cmp.Or(o.MaxDepth, 5)
	o.Timeout = cmp.Or(o.Timeout, 10*time.Minute)
	o.MaxOpenPDFs = cmp.Or(o.MaxOpenPDFs, min(runtime.GOMAXPROCS(0), 4))
	return o, nil
}
