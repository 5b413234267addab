package table

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
	"golang.org/x/text/transform"

	"github.com/assay/assay"
)

// Text returns a text file as a stream of UTF-8 without a byte order mark, and
// with every line ending as "\n". It refuses a workbook or another binary file.
func Text(r io.Reader) (io.Reader, error) {
	buffered := bufio.NewReader(r)
	if _, err := buffered.Peek(4); err != nil && !errors.Is(err, io.EOF) {
		return nil, assay.Wrap(err)
	}
	head, _ := buffered.Peek(min(buffered.Buffered(), 512)) // To wait for more would hold up a pipe.
	decoder := unicode.BOMOverride(transform.Nop)
	has := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case has("\xef\xbb\xbf"):
		_, _ = buffered.Discard(3) // Not through the decoder, which would replace stray windows-1252.
	case has("\xff\xfe\x00\x00"), has("\x00\x00\xfe\xff"):
		decoder = utf32.UTF32(utf32.LittleEndian, utf32.UseBOM).NewDecoder()
	case has("\xff\xfe") || has("\xfe\xff"):
	case has("PK\x03\x04") || has("\xd0\xcf\x11\xe0"):
		return nil, assay.Errorf(assay.KindInvalidInput, "this is a workbook or an archive, not a text file: save it as CSV")
	case len(head) > 3 && head[0] != 0 && head[1] == 0 && head[2] != 0 && head[3] == 0:
		decoder = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder()
	case len(head) > 3 && head[0] == 0 && head[1] != 0 && head[2] == 0 && head[3] != 0:
		decoder = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM).NewDecoder()
	case bytes.IndexByte(head, 0) >= 0 || has("%PDF-") || has(`{\rtf`) || has("\x1f\x8b"):
		return nil, assay.Errorf(assay.KindInvalidInput, "this is a binary file, not a text file")
	}
	return transform.NewReader(buffered, transform.Chain(decoder, &cleaner{})), nil
}

// cleaner reads bytes that are not UTF-8 as windows-1252, and unifies line endings.
type cleaner struct{ afterCR bool }

func (c *cleaner) Reset() { c.afterCR = false }

func (c *cleaner) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		if !atEOF && !utf8.FullRune(src[read:]) {
			return written, read, transform.ErrShortSrc
		}
		if len(dst)-written < utf8.UTFMax {
			return written, read, transform.ErrShortDst
		}
		r, size := utf8.DecodeRune(src[read:])
		if r == utf8.RuneError && size == 1 || src[read] == 0xdf { // "ß“" happens to be valid UTF-8.
			r, size = charmap.Windows1252.DecodeByte(src[read]), 1
		}
		read += size
		switch {
		case c.afterCR && (r == '\n' || r == '\r' && read < len(src) && src[read] == '\n'), r == '\x1a':
		case r == '\r':
			written += utf8.EncodeRune(dst[written:], '\n')
		default:
			written += utf8.EncodeRune(dst[written:], r)
		}
		c.afterCR = r == '\r'
	}
	return written, read, nil
}

// MaxRowBytes bounds one row or line. Without it, an unclosed quote would draw
// the rest of a file into memory.
const MaxRowBytes = 16 << 20

// RowReader fails once about [MaxRowBytes] have been read for one row.
type RowReader struct {
	r    io.Reader
	read int
}

// NewRowReader returns a RowReader that is at the start of a row.
func NewRowReader(r io.Reader) *RowReader { return &RowReader{r: r} }

// Next starts another row.
func (b *RowReader) Next() { b.read = 0 }

func (b *RowReader) Read(p []byte) (int, error) {
	if b.read > MaxRowBytes {
		return 0, assay.Errorf(assay.KindInvalidInput, "a row is longer than %d bytes: is a quote mark left open?", MaxRowBytes)
	}
	n, err := b.r.Read(p[:min(len(p), headBytes)])
	b.read += n
	return n, err
}
