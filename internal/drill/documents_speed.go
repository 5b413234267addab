//go:build unix

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

// cpuTime returns the processor time that work takes in this process, with the collection of its garbage.
func cpuTime(work func()) time.Duration {
	used := func() time.Duration {
		var usage syscall.Rusage
		runtime.GC()
		_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a wrong argument.
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := used()
	work()
	return used() - before
}

// output runs a program, and returns what it prints and its processor time.
func output(ctx context.Context, program string, args ...string) ([]byte, time.Duration, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	out, err := cmd.Output()
	if err != nil {
		return nil, 0, fmt.Errorf("%s: %w", program, err)
	}
	return out, cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(), nil
}

// markitdown converts its arguments in one process, after one of them has warmed it up.
const markitdown = `
import json, sys, time
from markitdown import MarkItDown
converter, results = MarkItDown(), {}
for file in sys.argv[1:2] + sys.argv[1:]:
    start = time.process_time()
    try:
        text = converter.convert(file).text_content
    except Exception:
        text = ""
    results[file] = {"Text": text, "Seconds": time.process_time() - start}
json.dump(results, sys.stdout)`

// peers compares with markitdown and pdftotext, on the files that need no OCR.
func (d *documentsDrill) peers(ctx context.Context) error {
	files := slices.DeleteFunc(slices.Concat(d.files["invoices"], d.files["formats"]), func(f labelledFile) bool {
		_, labels := f.lacks("")
		return labels == 0
	})
	args := []string{"-c", markitdown}
	for _, f := range files {
		args = append(args, f.File)
	}
	out, _, err := output(ctx, d.python, args...)
	if err != nil {
		return fmt.Errorf("markitdown: %w", err)
	}
	var theirs map[string]struct {
		Text    string
		Seconds float64
	}
	if err := json.Unmarshal(out, &theirs); err != nil {
		return err
	}
	if _, err := d.pages.ReadFile(ctx, files[0].File); err != nil {
		return err
	}
	var labels, ownLost, theirLost, pdfs int
	var own, their, poppler float64
	for _, f := range files {
		text := ""
		took := cpuTime(func() {
			if doc, err := d.pages.ReadFile(ctx, f.File); err == nil {
				text = doc.Text
			}
		})
		lost, n := f.lacks(text)
		lostByThem, _ := f.lacks(theirs[f.File].Text)
		labels, ownLost, theirLost = labels+n, ownLost+len(lost), theirLost+len(lostByThem)
		if f.isPDF() {
			_, popplerTook, err := output(ctx, "pdftotext", "-layout", f.File, "-")
			if err != nil {
				return err
			}
			pdfs, own = pdfs+1, own+took.Seconds()
			their, poppler = their+theirs[f.File].Seconds, poppler+popplerTook.Seconds()
		}
	}
	d.check(ownLost < theirLost, "labelled values and rows kept: %d of %d, and by markitdown %d",
		labels-ownLost, labels, labels-theirLost)
	d.check(their >= 2*own, "%d PDFs, warm: %.2f s, which is %.1f times the speed of markitdown (target 2)",
		pdfs, own, their/own)
	d.printf("that is %.1f times the time of pdftotext, whose %.2f s include its starts", own/poppler, poppler)
	return nil
}

func (d *documentsDrill) scaling(ctx context.Context) (err error) {
	page := samplefile.Invoice().Pages[0]
	page += "1 0 0 1 0 -300 cm " + page
	took := map[int]time.Duration{}
	for _, n := range []int{1, 50, 500} { // The first one starts the engine.
		file := assay.File{Data: samplefile.PDF{Pages: slices.Repeat([]string{page}, n)}.Bytes()}
		if took[n] = cpuTime(func() { _, err = d.pages.Read(ctx, file) }); err != nil {
			return err
		}
	}
	ratio := took[500].Seconds() / took[50].Seconds()
	d.check(ratio <= 12, "500 pages take %.2f s, %.1f times as long as 50 (target about 10)",
		took[500].Seconds(), ratio)
	return nil
}

// start measures the first PDF of a process, and the start of a command that reads none.
func (d *documentsDrill) start(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "assay-drill")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	for _, cache := range []string{"an empty", "a filled"} {
		reader, err := document.New(&document.Options{CacheDir: dir})
		if err != nil {
			return err
		}
		took := cpuTime(func() { _, err = reader.Read(ctx, assay.File{Data: samplefile.Invoice().Bytes()}) })
		if err = errors.Join(err, reader.Close()); err != nil {
			return err
		}
		d.printf("the first PDF, with %s cache: %.2f s", cache, took.Seconds())
	}
	if d.before == "" || d.after == "" {
		d.printf("the command's start was not measured: give -before and -after")
		return nil
	}
	times := map[string][]time.Duration{}
	for range 101 {
		for _, program := range []string{d.before, d.after} {
			_, took, err := output(ctx, program, "--help")
			if err != nil {
				return err
			}
			times[program] = append(times[program], took)
		}
	}
	before, after := slices.Sorted(slices.Values(times[d.before]))[50], slices.Sorted(slices.Values(times[d.after]))[50]
	d.check(after < before*5/4, "assay --help takes %v, and took %v (target: within a quarter)", after, before)
	return nil
}
