//go:build unix

package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/dev/samplefile"
)

func init() {
	drills["documents"] = drill{"read labelled invoices, scans and Office files, beside other tools", runDocumentsDrill}
}

// labelledFile is a line of a truth.jsonl.
type labelledFile struct {
	File            string
	Fields, Printed map[string]string
	EmbeddedXML     bool `json:"embedded_xml"`
	PageDiffers     bool `json:"page_differs"`
	Must            []string
	MustNot         []string   `json:"must_not"`
	SameLine        [][]string `json:"same_line"`
	Refuse          bool
}

func (f labelledFile) isPDF() bool { return strings.EqualFold(filepath.Ext(f.File), ".pdf") }

// documentsDrill holds the labelled files by folder, and a reader of pages alone, without OCR or XML.
type documentsDrill struct {
	*verdict
	files map[string][]labelledFile
	pages *document.Reader
	// asking says how the model is asked.
	asking extract.Options

	python, pictures, before, after, model, results string
}

func runDocumentsDrill(ctx context.Context, args []string, out io.Writer) error {
	d := &documentsDrill{verdict: &verdict{out: out}, files: map[string][]labelledFile{}}
	const withoutModel = "values,einvoices,formats,peers,scaling,start,limits"
	flags := flag.NewFlagSet("documents", flag.ContinueOnError)
	only := flags.String("only", "", "the parts to run (default "+withoutModel+")")
	flags.StringVar(&d.python, "python", "python3", "a Python that has markitdown[all]")
	flags.StringVar(&d.pictures, "pictures", "", "folder for the invoices' pages, with the values' boxes drawn on them")
	flags.StringVar(&d.before, "before", "", "the command assay as built without package document")
	flags.StringVar(&d.after, "after", "", "the command assay as it is now")
	flags.StringVar(&d.model, "model", "",
		"SPEC of a model; with it, only the part \"model\" runs unless -only is given")
	flags.StringVar(&d.results, "results", "", "file that keeps the model's results, so that a run can be resumed")
	flags.BoolVar(&d.asking.Lean, "lean", false, "ask the model for bare values, in one call")
	flags.BoolVar(&d.asking.NoJudge, "no-judge", false, "skip phase two")
	if err := flags.Parse(args); err != nil {
		return err
	}
	if flags.NArg() != 1 {
		return errors.New("usage: drill documents [flags] DIR, where DIR holds invoices/, formats/ and scans/")
	}
	var err error
	for _, folder := range []string{"invoices", "formats", "scans"} {
		if d.files[folder], err = readLabelledFiles(filepath.Join(flags.Arg(0), folder)); err != nil {
			return err
		}
	}
	if d.pages, err = newDrillReader(document.Options{IgnoreInvoiceXML: true}); err != nil {
		return err
	}
	defer d.pages.Close()
	parts := map[string]func(context.Context) error{
		"values": d.values, "einvoices": d.einvoices, "peers": d.peers, "scaling": d.scaling,
		"start": d.start, "limits": d.limits,
		"formats": d.formats, "model": d.endToEnd,
	}
	if *only == "" && d.model != "" {
		*only = "model"
	}
	for name := range strings.SplitSeq(cmp.Or(*only, withoutModel), ",") {
		if parts[name] == nil {
			return fmt.Errorf("there is no part %q", name)
		}
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return d.err()
}

func newDrillReader(opts document.Options) (*document.Reader, error) {
	opts.CacheDir = samplefile.CacheDir()
	return document.New(&opts)
}

func readLabelledFiles(dir string) (files []labelledFile, err error) {
	data, err := os.ReadFile(filepath.Join(dir, "truth.jsonl"))
	for decoder := json.NewDecoder(bytes.NewReader(data)); err == nil && decoder.More(); {
		var f labelledFile
		err = decoder.Decode(&f)
		f.File = filepath.Join(dir, f.File)
		files = append(files, f)
	}
	return files, err
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }

// lacks returns the labelled strings and rows that a text does not have, and how many there are in all.
func (f labelledFile) lacks(text string) (missing []string, of int) {
	wanted := slices.Clone(f.Must)
	for _, printed := range f.Printed {
		wanted = append(wanted, printed)
	}
	whole := collapse(text)
	missing = slices.DeleteFunc(slices.Clone(wanted), func(s string) bool {
		return strings.Contains(whole, collapse(s))
	})
	for _, row := range f.SameLine {
		if !slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
			return !slices.ContainsFunc(row, func(cell string) bool {
				return !strings.Contains(collapse(line), collapse(cell))
			})
		}) {
			missing = append(missing, strings.Join(row, " | "))
		}
	}
	return missing, len(wanted) + len(f.SameLine)
}

// formats reads the files of formats/ and scans/ as "assay read" does.
func (d *documentsDrill) formats(ctx context.Context) error {
	reader, err := newDrillReader(document.Options{OCR: document.Tesseract{}})
	if err != nil {
		return err
	}
	defer reader.Close()
	passed, files := 0, slices.Concat(d.files["formats"], d.files["scans"])
	for _, f := range files {
		var faults []string
		switch doc, err := reader.ReadFile(ctx, f.File); {
		case f.Refuse != errors.Is(err, document.ErrPassword) || (err != nil && !f.Refuse):
			faults = append(faults, fmt.Sprint("the error is ", err))
		case err == nil:
			faults = f.faults(doc)
		}
		if len(faults) == 0 {
			passed++
		} else {
			d.printf("  %s: %q", filepath.Base(f.File), faults)
		}
	}
	d.check(100*passed >= 95*len(files), "formats and scans that pass: %d of %d (target 95%%)", passed, len(files))
	return ctx.Err()
}

func (f labelledFile) faults(doc *assay.Document) []string {
	faults, _ := f.lacks(doc.Text)
	for _, unwanted := range f.MustNot {
		if strings.Contains(collapse(doc.Text), collapse(unwanted)) {
			faults = append(faults, "not wanted: "+unwanted)
		}
	}
	return faults
}
