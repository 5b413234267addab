package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"golang.org/x/text/transform"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
)

// Text returns a text file as a stream of UTF-8 without a byte order mark, and
// with every line ending as "\n". It refuses a workbook or another binary file.
func Text(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if _, err := buffered.Peek(4); err != nil && !errors.Is(err, io.EOF) {
		return nil, assay.Wrap(err)
	}
	head, _ := buffered.Peek(min(buffered.Buffered(), 512)) // To wait for more would hold up a pipe.
	decoder := textenc.NewDecoder(head)
	has := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case has(textenc.BOM):
		_, _ = buffered.Discard(len(textenc.BOM))
	case has("PK\x03\x04") || has("\xd0\xcf\x11\xe0"):
		return nil, invalidf("this is a workbook or an archive, not a text file: save it as CSV")
	case bytes.IndexByte(head, 0) >= 0 && !textenc.IsWide(head), has("%PDF-"), has(`{\rtf`), has("\x1f\x8b"):
		return nil, invalidf("this is a binary file, not a text file")
	}
	return transform.NewReader(buffered, transform.Chain(decoder, &lineEnds{})), nil
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

// lineEnds turns CR, CRLF and CRCRLF into LF, and drops the end-of-file mark of DOS.
type lineEnds struct{ afterCR bool }

func (e *lineEnds) Reset() { e.afterCR = false }

func (e *lineEnds) Transform(dst, src []byte, _ bool) (written, read int, err error) {
	for read, c := range src {
		if written == len(dst) {
			return written, read, transform.ErrShortDst
		}
		switch {
		case e.afterCR && (c == '\n' || bytes.HasPrefix(src[read:], []byte("\r\n"))), c == '\x1a':
		case c == '\r':
			dst[written], written = '\n', written+1
		default:
			dst[written], written = c, written+1
		}
		e.afterCR = c == '\r'
	}
	return written, len(src), nil
}

// maxRowBytes bounds one row or line. Without it, an unclosed quote would draw
// the rest of a file into memory.
const maxRowBytes = 16 << 20

// rowLimit fails once about [maxRowBytes] have been read for one row.
type rowLimit struct {
	r    io.Reader
	read int
}

// next starts another row.
func (b *rowLimit) next() { b.read = 0 }

func (b *rowLimit) Read(p []byte) (int, error) {
	if b.read > maxRowBytes {
		return 0, invalidf("a row is longer than %d bytes: is a quote mark left open?", maxRowBytes)
	}
	n, err := b.r.Read(p[:min(len(p), headBytes)])
	b.read += n
	return n, err
}
