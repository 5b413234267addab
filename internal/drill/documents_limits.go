//go:build unix

package main

import (
	"bytes"
	"compress/zlib"
	"context"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

func init() { drills["documents-reader"] = drill{run: runCappedReader} }

// memoryCap is what a process may have for one file at the default limits.
const memoryCap = 2 << 30

// deflated returns text so many times over, compressed.
func deflated(text string, times int) string {
	var out bytes.Buffer
	w, _ := zlib.NewWriterLevel(&out, zlib.BestSpeed)
	for data := []byte(text); times > 0; times-- {
		_, _ = w.Write(data) // Memory takes every write.
	}
	_ = w.Close()
	return out.String()
}

// blankPNG returns a picture of eight bytes a pixel, of which only so many rows are there.
func blankPNG(side, rows int) []byte {
	file := []byte("\x89PNG\r\n\x1a\n")
	size := string(binary.BigEndian.AppendUint32(nil, uint32(side)))
	for _, chunk := range []string{
		"IHDR" + size + size + "\x10\x06\x00\x00\x00", "IDAT" + deflated(string(make([]byte, 1+8*side)), rows), "IEND",
	} {
		file = append(binary.BigEndian.AppendUint32(file, uint32(len(chunk)-4)), chunk...)
		file = binary.BigEndian.AppendUint32(file, crc32.ChecksumIEEE([]byte(chunk)))
	}
	return file
}

func wordFile(before, repeated string, times int, after string) func() []byte {
	return func() []byte {
		body := before + strings.Repeat(repeated, times) + after
		return samplefile.Office("<document><body>"+body+"</body></document>", nil)
	}
}

func sheetFile(rows func() string) func() []byte {
	return func() []byte {
		return samplefile.Office(`<workbook><sheets><sheet name="a" r:id="worksheet"/></sheets></workbook>`,
			map[string]string{"worksheet": "<worksheet><sheetData>" + rows() + "</sheetData></worksheet>"})
	}
}

func formPDF(content string, times int) func() []byte {
	return func() []byte {
		form := samplefile.Stream("/Subtype /Form /BBox [0 0 600 800] /Filter /FlateDecode", deflated(content, times))
		return samplefile.PDF{
			Pages: []string{"/X Do"}, Resources: "/XObject << /X 4 0 R >>", Objects: []string{form},
		}.Bytes()
	}
}

const mailStart = "Subject: a\nMIME-Version: 1.0\nContent-Type: "

// oversized builds files at or past each limit.
var oversized = map[string]func() []byte{
	"size: 101 MiB of text":           func() []byte { return bytes.Repeat([]byte("a"), 101<<20) },
	"size: 99 MiB of CSV":             func() []byte { return bytes.Repeat([]byte("a;b\n"), 99<<18) },
	"pages: 2,001":                    func() []byte { return samplefile.PDF{Pages: make([]string, 2001)}.Bytes() },
	"unpacked: 300 MiB in DOCX":       wordFile("", " ", 300<<20, ""),
	"unpacked: a word of 250 MiB":     wordFile("<p><r><t>", "ä", 125<<20, "</t></r></p>"),
	"unpacked: 10 million paragraphs": wordFile("", "<p/>", 10_000_000, ""),
	"unpacked: 1 GiB in a PDF":        formPDF(strings.Repeat(" ", 1<<20), 1<<10),
	"unpacked: 2 million letters": formPDF(
		"BT /F 2 Tf ("+strings.Repeat("ab ", 10_000)+") Tj ET 1 0 0 1 0 3 cm ", 67),
	"cells: 2 million": sheetFile(func() string {
		return strings.Repeat("<row><c><v>1</v></c><c><v>2</v></c></row>", 1_000_000)
	}),
	"cells: a diagonal of 16,000": sheetFile(func() string {
		var rows strings.Builder
		for n := range 16_000 {
			fmt.Fprintf(&rows, `<row><c><v>1</v></c><c r="%c%c%c1"><v>1</v></c></row>`,
				'A'+n/676, 'A'+n/26%26, 'A'+n%26)
		}
		return rows.String()
	}),
	"pixels: 3.6 billion":      func() []byte { return blankPNG(60_000, 1) },
	"pixels: 64 million, deep": func() []byte { return blankPNG(8000, 8000) },
	"pixels: a page of 5 km": func() []byte {
		return samplefile.PDF{Pages: []string{"9e6 0 0 9e6 0 0 cm"}, Page: "/MediaBox [0 0 14400000 14400000]"}.Bytes()
	},
	"nesting: XML":            wordFile("", "<p>", 1_000_000, ""),
	"nesting: 1,000 messages": func() []byte { return []byte(strings.Repeat(mailStart+"message/rfc822\n\n", 1000)) },
	"nesting: 100,000 parts": func() []byte {
		return []byte(mailStart + "multipart/mixed; boundary=b\n\n" + strings.Repeat("--b\n\na\n", 100_000))
	},
}

// limits reads each oversized file in a process with capped memory. It must end with a result or an error.
func (d *documentsDrill) limits(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "assay-drill")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(oversized)) {
		file := filepath.Join(dir, "file")
		if err := os.WriteFile(file, oversized[name](), 0o600); err != nil {
			return err
		}
		cmd := exec.CommandContext(ctx, self, "documents-reader", file)
		cmd.Env = append(cmd.Environ(), "GOGC=100")
		out, err := cmd.CombinedOutput()
		if cmd.ProcessState == nil {
			return err
		}
		said, _, _ := strings.Cut(strings.ReplaceAll(string(out), file, "it"), "\n")
		d.check(err == nil, "%s, %.1f s: %.170s",
			name, (cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), said)
	}
	return nil
}

// blindOCR has the reader draw and decode what real OCR would be given.
type blindOCR struct{}

func (blindOCR) Recognize(context.Context, assay.Image) (*document.Recognition, error) {
	return &document.Recognition{Transcript: "text"}, nil
}

func runCappedReader(ctx context.Context, args []string, out io.Writer) error {
	if err := syscall.Setrlimit(syscall.RLIMIT_DATA, &syscall.Rlimit{Cur: memoryCap, Max: memoryCap}); err != nil {
		return err
	}
	reader, err := newDrillReader(document.Options{OCR: blindOCR{}})
	if err != nil {
		return err
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return err
	}
	doc, err := reader.Read(ctx, assay.File{Data: data})
	outcome := fmt.Sprint(err)
	if err == nil {
		outcome = fmt.Sprintf("%d bytes of text, %d warnings", len(doc.Text), len(doc.Warnings))
	}
	_, _ = reader.Render(ctx, assay.File{Data: data}, "", 1) // It only has to return.
	// Linux says how much memory the process had at most.
	status, _ := os.ReadFile("/proc/self/status")
	_, peak, _ := strings.Cut(string(status), "VmHWM:")
	var kib int
	_, _ = fmt.Sscan(peak, &kib)
	_, err = fmt.Fprintf(out, "%d MiB: %s\n",
		kib>>10, strings.TrimPrefix(outcome, "invalid_input: cannot read the file: "))
	return err
}
