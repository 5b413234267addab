package document

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/pdfium"
)

// ErrPassword is the cause of the error for a file that [Options].Password does not open.
var ErrPassword = compose.ErrPassword

// Reader reads files. It is safe for concurrent use. It starts its PDF engine with
// the first PDF, so keep one Reader for the life of the process.
type Reader struct {
	opts Options
	pdf  *pdfium.Engine
}

// New returns a Reader. Options may be nil.
func New(opts *Options) (*Reader, error) {
	complete, err := cmp.Or(opts, &Options{}).complete()
	if err != nil {
		return nil, err
	}
	return &Reader{opts: complete, pdf: pdfium.NewEngine(complete.CacheDir, complete.MaxOpenPDFs)}, nil
}

// Close waits for the PDF files that are being read, and frees the PDF engine.
func (r *Reader) Close() error { return r.pdf.Close() }

// ReadFile reads the file at a path. It is an [assay.Stage].
func (r *Reader) ReadFile(ctx context.Context, path string) (*assay.Document, error) {
	in, err := os.Open(path)
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "%w", err)
	}
	defer in.Close()
	file, err := r.Load(path, in)
	if err != nil {
		return nil, err
	}
	return r.Read(ctx, file)
}

// Load reads a stream into memory. It stops with an error once that is past [Options].MaxBytes.
func (r *Reader) Load(name string, in io.Reader) (assay.File, error) {
	data, err := io.ReadAll(io.LimitReader(in, min(int64(r.opts.MaxBytes), math.MaxInt64-1)+1))
	if err = cmp.Or(err, r.checkSize(data)); err != nil {
		return assay.File{}, failure(name, err)
	}
	return assay.File{Name: name, Data: data}, nil
}

func (r *Reader) checkSize(data []byte) error {
	if len(data) > r.opts.MaxBytes {
		return fmt.Errorf("it is larger than %d bytes (MaxBytes)", r.opts.MaxBytes)
	}
	return nil
}

// Read reads a file that is in memory. It fails if it finds no text at all, and
// says why. It is an [assay.Stage] and an [assay.FileReader].
func (r *Reader) Read(ctx context.Context, file assay.File) (*assay.Document, error) {
	return within(ctx, r, file, func(j *job) (*assay.Document, error) {
		return j.read(compose.Attachment{Data: file.Data}, "", 0)
	})
}

// job is one call, with what it may still use.
type job struct {
	*Reader
	ctx    context.Context
	name   string
	budget *compose.Budget
}

// within runs work under the reader's limits, and classifies its failure.
func within[T any](ctx context.Context, r *Reader, file assay.File, work func(*job) (T, error)) (result T, err error) {
	limited, cancel := context.WithTimeout(ctx, r.opts.Timeout)
	defer cancel()
	if err = cmp.Or(ctx.Err(), r.checkSize(file.Data)); err == nil {
		result, err = guarded(func() (T, error) {
			return work(&job{r, limited, file.Name, compose.NewBudget(int64(r.opts.MaxUnpackedBytes), r.opts.MaxPages)})
		})
	}
	var none T
	switch {
	case ctx.Err() != nil:
		return none, assay.Wrap(ctx.Err())
	case limited.Err() != nil:
		err = fmt.Errorf("it takes longer than %v (Timeout): %w", r.opts.Timeout, limited.Err())
		return none, failure(file.Name, err)
	case err != nil:
		return none, failure(file.Name, err)
	}
	return result, nil
}

// guarded turns the panic of a parser that meets a damaged file into an error.
func guarded[T any](work func() (T, error)) (result T, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("it is damaged (%v)", p)
		}
	}()
	return work()
}

func failure(name string, err error) error {
	return assay.Errorf(kindOf(err), "cannot read %s: %w", cmp.Or(name, "the file"), err)
}

// kindOf blames the file for whatever nobody has classified.
func kindOf(err error) assay.Kind {
	if kind := assay.KindOf(err); kind != assay.KindUnknown {
		return kind
	}
	return assay.KindInvalidInput
}

// skip records that a part of the file was not read. It returns an error if the
// whole call must fail instead, because it is over or a later one may succeed.
func (j *job) skip(b *compose.Builder, part string, cause error) error {
	if err := j.ctx.Err(); err != nil {
		return err
	}
	if assay.Temporary(cause) {
		return cause
	}
	b.Warn(kindOf(cause), fmt.Sprintf("%s was not read: %v", part, cause))
	return nil
}

// read reads the file, or the attachment at a path, and then its attachments.
func (j *job) read(file compose.Attachment, path string, depth int) (*assay.Document, error) {
	b := compose.New(j.name, path, j.budget)
	attachments, err := guarded(func() ([]compose.Attachment, error) { return j.content(b, file) })
	if err != nil {
		return nil, err
	}
	if err := j.attach(b, attachments, path, depth); err != nil {
		return nil, err
	}
	doc, err := b.Document()
	switch {
	case err != nil || doc.Text != "":
		return doc, err
	case len(doc.Warnings) == 0:
		return nil, errors.New("it holds no text")
	}
	first := doc.Warnings[0]
	if err = errors.New(first.Message); first.Kind != assay.KindInvalidInput {
		err = &assay.Error{Kind: first.Kind, Err: err}
	}
	return nil, err
}
