package main

import (
	"bytes"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/transform"

	"github.com/assay/assay/internal/input/textenc"
)

// terminal is an output on which text stays text: control codes and direction
// overrides from a page or a model appear as \u001b. That is JSON's own escape, so
// JSON loses nothing. It is safe for concurrent use, and must be closed.
type terminal struct {
	mu sync.Mutex
	w  *transform.Writer
}

func newTerminal(out io.Writer) *terminal {
	return &terminal{w: transform.NewWriter(nonEmpty{out}, escaper{})}
}

// nonEmpty drops empty writes, for which a pipe would wait.
type nonEmpty struct{ io.Writer }

func (w nonEmpty) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return w.Writer.Write(p)
}

func (t *terminal) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.w.Write(p)
}

func (t *terminal) Close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.w.Close()
}

type escaper struct{ transform.NopResetter }

func (escaper) Transform(dst, src []byte, atEOF bool) (written, read int, err error) {
	for read < len(src) {
		rest := src[read:]
		if !atEOF && (!utf8.FullRune(rest) || string(rest) == "\r") {
			return written, read, transform.ErrShortSrc
		} else if len(dst)-written < len(`\u0000`) {
			return written, read, transform.ErrShortDst
		}
		r, size := utf8.DecodeRune(rest)
		if textenc.Steers(r) && !bytes.HasPrefix(rest, []byte("\r\n")) {
			written += copy(dst[written:], fmt.Sprintf(`\u%04x`, r))
		} else {
			written += utf8.EncodeRune(dst[written:], r)
		}
		read += size
	}
	return written, read, nil
}
