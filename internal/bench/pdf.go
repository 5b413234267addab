package main

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

// The peer is a C++ program that gives plain text. Ours also finds tables, hidden text and each word's box.
var pdfRows = []row{{name: "pdf-20-pages", peer: "pdftotext", unit: "file", rounds: 9, ratio: 0.1, open: pdfs}}

const pdfPages, pdfLines = 20, 40

func inventPDF() []byte {
	var file samplefile.PDF
	for page := range pdfPages {
		var lines []string
		for line := range pdfLines {
			n := page*pdfLines + line
			const item = "Artikel-%d-x\tErfundene Ware %d\t%d Stueck\t%d,90 EUR"
			lines = append(lines, fmt.Sprintf(item, n, n%7, 1+n%9, 10+n))
		}
		file.Pages = append(file.Pages, samplefile.Lines(50, 100, lines...))
	}
	return file.Bytes()
}

func pdfs(input) (ours, peer side, err error) {
	if _, err := exec.LookPath("pdftotext"); err != nil {
		return nil, nil, fmt.Errorf("%w: install pdftotext", errNoData)
	}
	data := inventPDF()
	whole := func(text string) error {
		if rows := strings.Count(text, "Artikel-"); rows != pdfPages*pdfLines {
			return fmt.Errorf("the text has %d of %d rows", rows, pdfPages*pdfLines)
		}
		return nil
	}
	ours = func(ctx context.Context, w *watch, n int) error {
		files, err := document.New(&document.Options{CacheDir: samplefile.CacheDir()})
		if err != nil {
			return err
		}
		defer files.Close()
		read := func() (string, error) {
			doc, err := files.Read(ctx, assay.File{Name: "list.pdf", Data: data})
			if err != nil {
				return "", err
			}
			return doc.Text, nil
		}
		if _, err := read(); err != nil { // The engine starts outside the time.
			return err
		}
		return repeated(read, whole)(ctx, w, n)
	}
	return ours, repeated(func() (string, error) {
		cmd := exec.Command("pdftotext", "-layout", "-", "-")
		cmd.Stdin = bytes.NewReader(data)
		text, err := cmd.Output()
		return string(text), err
	}, whole), nil
}
