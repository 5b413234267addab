package document_test

import (
	"context"
	"fmt"
	"image"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

func TestAFileThatCannotBeReadNamesTheCause(t *testing.T) {
	picture, word := string(encodePNG(t, image.NewGray(image.Rect(0, 0, 100, 100)))), string(docx("<p>[a]</p>"))
	for _, c := range []struct {
		data, want string
		opts       document.Options
	}{
		{data: "", want: "it holds no text"},
		{data: string(pages("")), want: "it holds no text"},
		{data: "\x00\x01\x02\x03\x04\xff", want: "its format is unknown"},
		{data: `{\rtf1 a}`, want: "it is RTF"},
		{data: "%PDF-1.7\nrubbish", want: "the PDF is damaged or cut off"},
		{data: word[:len(word)/2], want: "damaged or cut off"},
		{data: string(docx("<p>")), want: "closes an element that is not open"},
		{data: string(docx(strings.Repeat("<p>", 300))), want: "more than 200 levels"},
		{
			data: "PK\x03\x04" + strings.Repeat("\x00", 26) + "PK\x05\x06" + strings.Repeat("\x00", 18),
			want: "it is a ZIP archive",
		},
		{data: string(samplefile.Compound(map[string]string{"WordDocument": "x"})), want: "Office 2003"},
		{data: samplefile.CII[:900], want: "the e-invoice is damaged"},
		{data: picture[:60], want: "the picture is damaged"},
		{data: picture, want: "it is a picture, and OCR is off"},
		{picture, "may have 9999 (MaxPixels)", document.Options{MaxPixels: 9999}},
		{word, "larger than 100 bytes (MaxBytes)", document.Options{MaxBytes: 100}},
		{word, "more than 300 bytes (MaxUnpackedBytes)", document.Options{MaxUnpackedBytes: 300}},
		{string(pages("", "", "")), "more than 2 pages (MaxPages)", document.Options{MaxPages: 2}},
	} {
		_, err := with(c.opts).Read(t.Context(), assay.File{Name: "in", Data: []byte(c.data)})
		assert.ErrorContains(t, err, c.want)
		assert.ErrorContains(t, err, "cannot read in: ")
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err), c.want)
	}
	_, err := document.New(&document.Options{MaxPages: -1})
	assert.Error(t, err)
}

func TestAPartThatWasNotReadGetsAWarning(t *testing.T) {
	nested := eml("\r\n", "a.eml", eml("\r\n", "b.txt", "deep"))
	assert.Equal(t, []string{`the attachment "a.eml/b.txt" was not read: it is nested more than 1 deep (MaxDepth)`},
		warnings(readWith(t, with(document.Options{MaxDepth: 1}), []byte(nested))))

	pdf := string(pages(text(60, 100, "one"), text(60, 100, "two")))
	assert.Equal(t, []string{"page 2 was not read: the page is damaged"},
		warnings(read(t, strings.Replace(pdf, "7 0 R ]", "9 0 R ]", 1))))
	assert.Equal(t, []string{"the PDF is cut off, so text may be missing"}, warnings(read(t, pdf[:len(pdf)-20])))
}

// endless returns a page that takes hours to draw.
func endless() []byte {
	form := func(content string) string { return samplefile.Stream("/Subtype /Form /BBox [0 0 600 800]", content) }
	return samplefile.PDF{
		Pages:     []string{strings.Repeat("/A Do ", 300)},
		Resources: "/XObject << /A 4 0 R >> /ExtGState << /G << /ca 0.5 >> >>",
		Objects:   []string{form("/G gs " + strings.Repeat("0 0 600 800 re f ", 300))},
	}.Bytes()
}

func TestTheEngineStopsWithItsContext(t *testing.T) {
	read(t, pages(text(60, 100, "warm")))
	var calls sync.WaitGroup
	for range 6 { // These are more than it has places for.
		calls.Go(func() {
			ctx, cancel := context.WithCancel(t.Context())
			defer time.AfterFunc(300*time.Millisecond, cancel).Stop()
			_, err := shared().Render(ctx, assay.File{Data: endless()}, "", 1)
			assert.Equal(t, assay.KindCanceled, assay.KindOf(err))
		})
	}
	calls.Wait()
	hasty := with(document.Options{Timeout: 100 * time.Millisecond})
	_, err := hasty.Render(t.Context(), assay.File{Data: endless()}, "", 1)
	assert.Equal(t, assay.KindTimeout, assay.KindOf(err))
	assert.Equal(t, "still", read(t, pages(text(60, 100, "still"))).Text)
}

func TestAClosedReaderRefusesPDF(t *testing.T) {
	r, err := document.New(nil)
	require.NoError(t, err)
	require.NoError(t, r.Close())
	_, err = r.Read(t.Context(), assay.File{Data: pages("")})
	assert.ErrorContains(t, err, "closed")
}

func FuzzRead(f *testing.F) {
	f.Add(docx("<tbl><tr><tc><p>[a]</p></tc></tr></tbl>"))
	f.Add(xlsx(`<sheetData><row><c s="1"><v>1</v></c></row></sheetData>`))
	f.Add([]byte(eml("Content-Type: text/html\r\n\r\n<p>a", "a.csv", "a;b\n1;2")))
	f.Add([]byte(samplefile.UBL))
	f.Add(samplefile.Invoice().Bytes())
	f.Add(samplefile.Compound(map[string]string{
		"__properties_version1.0": "........", "__substg1.0_10090102": "........MELA....{\\rtf1 a\\'e4\\u8364?}",
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		doc, err := shared().Read(t.Context(), assay.File{Data: data})
		if err != nil {
			require.NotContains(t, err.Error(), "runtime error")
			return
		}
		require.True(t, utf8.ValidString(doc.Text))
		require.NotContains(t, doc.Text, "\x1b")
		end := 0
		for _, r := range doc.Layout {
			require.True(t, end <= r.Start && r.Start <= r.End && r.End <= len(doc.Text))
			end = r.End
		}
	})
}

func ExampleReader_Read() {
	files, _ := document.New(nil)
	defer files.Close()

	doc, _ := files.Read(context.Background(), assay.File{Data: []byte("Schiff;Gebühr\nMöwe;12,50\n")})
	fmt.Println(doc.Text)
	start := strings.Index(doc.Text, "12,50")
	fmt.Println(doc.PlaceOf(start, start+5).Cell)
	// Output:
	// | Schiff | Gebühr |
	// |-|-|
	// | Möwe | 12,50 |
	// B2
}
