package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/document"
)

func init() { register(newReadCommand) }

// fileFlags are the flags of every command that reads PDF, scans, Office files or mail.
type fileFlags struct {
	opts               document.Options
	noOCR              bool
	languages, ocrSpec string
}

func (f *fileFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVar(&f.noOCR, "no-ocr", false, "leave scans and photos unread")
	flags.StringVar(&f.languages, "lang", "deu+eng", "`LANGUAGES` of scans, as tesseract names them")
	flags.StringVar(&f.ocrSpec, "ocr-model", "", "`SPEC` of a vision model that reads scans in place of tesseract")
	flags.StringVar(&f.opts.Password, "password", "", "password of an encrypted file (default $ASSAY_FILE_PASSWORD)")
	flags.BoolVar(&f.opts.IgnoreInvoiceXML, "no-invoice-xml", false, "ignore the e-invoice that is embedded in a PDF")
}

// reader returns a reader that starts nothing until it is used. The zero flags give the defaults.
func (f *fileFlags) reader() (*document.Reader, error) {
	opts := f.opts
	opts.Password = cmp.Or(opts.Password, os.Getenv("ASSAY_FILE_PASSWORD"))
	if dir, err := os.UserCacheDir(); err == nil {
		opts.CacheDir = filepath.Join(dir, "assay", "pdf")
	}
	switch {
	case f.noOCR && f.ocrSpec != "":
		return nil, usagef("--ocr-model has no use with --no-ocr")
	case f.ocrSpec != "":
		model, err := open.Provider(f.ocrSpec, os.Getenv)
		if err != nil {
			return nil, usagef("%w", err)
		}
		models, err := chain.Providers([]chain.Model{{Provider: model}}, nil)
		if err != nil {
			return nil, err
		}
		opts.OCR = document.Vision{Provider: models}
	case !f.noOCR:
		opts.OCR = document.Tesseract{Languages: f.languages}
	}
	return document.New(&opts)
}

func newReadCommand() *cobra.Command {
	var (
		files  fileFlags
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "read FILE",
		Short: "Turn a PDF, scan, Office file, mail or e-invoice into Markdown",
		Long: `Read a file, or standard input for "-", and print its text as Markdown. The content
decides the format: PDF, PNG, JPEG, TIFF, DOCX, XLSX, PPTX, CSV, mail as .eml or .msg,
an e-invoice, HTML or text. Scans are read with the program tesseract. Pages and
attachments that were not read are named on standard error.`,
		Example: "  assay read rechnung.pdf\n  assay read scan.tif --lang fra --json",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if files.opts.MaxBytes < 1 || files.opts.MaxPages < 1 || files.opts.Timeout <= 0 {
				return usagef("--max-bytes, --max-pages and --timeout must be above 0")
			}
			doc, err := files.read(cmd, args[0])
			if err != nil {
				return err
			}
			noteWarnings(cmd, doc)
			if asJSON {
				return printJSON(cmd, doc)
			}
			_, err = fmt.Fprintln(cmd.OutOrStdout(), doc.Text)
			return err
		},
	}
	files.register(cmd)
	flags := cmd.Flags()
	flags.BoolVar(&asJSON, "json", false, "print the document as JSON, with its pages, layout, metadata and warnings")
	flags.IntVar(&files.opts.MaxBytes, "max-bytes", maxFileBytes, "size limit of the file")
	flags.IntVar(&files.opts.MaxPages, "max-pages", 2000, "most pages, slides, sheets and attachments")
	flags.DurationVar(&files.opts.Timeout, "timeout", 10*time.Minute, "time limit")
	return cmd
}

// read reads the file of that name, or standard input for "-".
func (f *fileFlags) read(cmd *cobra.Command, name string) (*assay.Document, error) {
	reader, err := f.reader()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	if name != "-" {
		return reader.ReadFile(cmd.Context(), name)
	}
	file, err := reader.Load("", cmd.InOrStdin())
	if err != nil {
		return nil, err
	}
	return reader.Read(cmd.Context(), file)
}

// sources returns the reader for commands that also take web pages and text. It
// lives as long as the process. CSV stays as it is, since rules and cached answers match its text.
func (f fileFlags) sources() (assay.FileReader, error) {
	f.opts.KeepCSV = true
	reader, err := f.reader()
	if err != nil {
		return nil, err
	}
	return reader.Read, nil
}

// defaultFiles is sources for a command without file flags.
func defaultFiles() assay.FileReader {
	files, _ := fileFlags{}.sources() // Only flags can be wrong.
	return files
}

const maxFileBytes = 100 << 20

// sniff returns an input's format, and the whole input.
func sniff(r io.Reader) (io.Reader, string) {
	in := bufio.NewReaderSize(r, 64<<10)
	head, _ := in.Peek(in.Size()) // A failure comes again with the next read.
	format := document.Format(head)
	// A browser saves a page as a message to nobody. The crawler says so.
	if header, _, _ := strings.Cut(strings.ReplaceAll(string(head), "\r", ""), "\n\n"); format == "mail" &&
		strings.Contains(header, "multipart/related") && !strings.Contains("\n"+header, "\nTo:") {
		return in, ""
	}
	return in, format
}

// needsReader reports whether a format is known, and is neither a web page nor plain text.
func needsReader(format string) bool { return !slices.Contains([]string{"", "text", "html"}, format) }

// readFile reads an input of such a format. Nil means the default reader.
func readFile(ctx context.Context, files assay.FileReader, name string, in io.Reader) (*assay.Document, error) {
	data, err := readAtMost(in, maxFileBytes)
	if err != nil {
		return nil, fmt.Errorf("the file: %w", err)
	}
	if name == "-" {
		name = ""
	}
	if files == nil {
		files = defaultFiles()
	}
	return files(ctx, assay.File{Name: name, Data: data})
}

func noteWarnings(cmd *cobra.Command, doc *assay.Document) {
	for _, w := range doc.Warnings {
		notef(cmd, "warning: %s", strings.TrimSpace(w.URL+" "+w.Message))
	}
}
