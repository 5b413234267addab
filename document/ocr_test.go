package document_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/image/draw"
	"golang.org/x/image/math/f64"
	"golang.org/x/image/tiff"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
	"github.com/assay/assay/internal/dev/testenv"
)

const wholePagePicture = "q 600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \xf0 EI Q "

func encodePNG(t *testing.T, picture image.Image) []byte {
	var out bytes.Buffer
	require.NoError(t, png.Encode(&out, picture))
	return out.Bytes()
}

func TestOCRIsDecidedPageByPage(t *testing.T) {
	pdf := pages(text(60, 100, "printed"), wholePagePicture, "", wholePagePicture+"3 Tr "+text(60, 100, "layer"),
		wholePagePicture+text(60, 100, "stamp"), text(60, 100, "beneath")+wholePagePicture)
	calls := 0
	doc := readWith(t, with(document.Options{
		MaxPixels: 10_000,
		OCR: ocrFunc(func(context.Context, assay.Image) (*document.Recognition, error) {
			calls++
			return &document.Recognition{Lines: [][]document.Word{
				{{Text: "scanned", X0: 0.1, Y0: 0.5, X1: 0.2, Y1: 0.51, Confidence: 0.42}},
				{{Text: "starnp", X0: 0.1, Y0: 0.115, X1: 0.14, Y1: 0.125, Confidence: 0.3}},
			}}, nil
		})}), pdf)
	assert.Equal(t, 2, calls)
	assert.Equal(t, "printed starnp scanned layer stamp scanned beneath", strings.Join(strings.Fields(doc.Text), " "))
	assert.Equal(t, assay.Place{
		Page: 2, Boxes: []assay.Box{{Page: 2, X0: 0.1, Y0: 0.5, X1: 0.2, Y1: 0.51}}, OCRConfidence: new(0.42),
	}, place(t, doc, "scanned"))
	assert.Nil(t, place(t, doc, "stamp").OCRConfidence)
	assert.Empty(t, doc.Warnings)

	assert.Equal(t, []string{
		"page 2 was not read: it is a picture, and OCR is off",
		"a part of page 5 was not read: it is a picture, and OCR is off",
	}, warnings(read(t, pdf)))
}

func TestAFontWithoutLettersIsNoTextUnlessItsCodesAreLetters(t *testing.T) {
	const sentence = "the harbour office opens at seven"
	shifted := func(by rune) []byte {
		codes := ""
		for _, r := range sentence {
			codes += fmt.Sprintf("%04x", r+by)
		}
		return samplefile.PDF{
			Pages: []string{"BT /G 10 Tf 60 700 Td <" + codes + "> Tj ET"},
			Resources: "/Font << /G << /Type /Font /Subtype /Type0 /BaseFont /X " +
				"/Encoding /Identity-H /DescendantFonts " +
				"[<< /Type /Font /Subtype /CIDFontType2 /BaseFont /X >>] >> >>",
		}.Bytes()
	}
	_, err := shared().Read(t.Context(), assay.File{Data: shifted(-29)})
	assert.ErrorContains(t, err, "page 1 was not read: its font does not name its letters, and OCR is off")
	assert.Equal(t, sentence, read(t, shifted(0)).Text)
}

func TestVision(t *testing.T) {
	var failure error
	vision := with(document.Options{OCR: document.Vision{MaxSide: 50, Provider: assay.ProviderFunc(
		func(_ context.Context, req *assay.Request) (*assay.Response, error) {
			size, err := png.DecodeConfig(bytes.NewReader(req.Messages[0].Images[0].Data))
			require.NoError(t, err)
			assert.Equal(t, []int{50, 25}, []int{size.Width, size.Height})
			return &assay.Response{Text: "```markdown\nTotal 12,50\n```"}, failure
		})}})
	message := []byte(eml("\r\nphoto", "bon.png", string(encodePNG(t, image.NewGray(image.Rect(0, 0, 200, 100))))))
	doc := readWith(t, vision, message)
	assert.True(t, strings.HasSuffix(doc.Text, "bon.png\n\nTotal 12,50"), doc.Text)
	assert.Equal(t, assay.Place{Attachment: "bon.png", Page: 1, Transcribed: true}, place(t, doc, "12,50"))

	failure = assay.Errorf(assay.KindRefused, "no")
	assert.Equal(t, assay.KindRefused, readWith(t, vision, message).Warnings[0].Kind)
	failure = assay.Errorf(assay.KindRateLimit, "later")
	_, err := vision.Read(t.Context(), assay.File{Data: message})
	assert.Equal(t, assay.KindRateLimit, assay.KindOf(err))
}

// scanOf returns a small page as a picture that is turned clockwise.
func scanOf(t *testing.T, content string, degrees float64) *image.Gray {
	drawn, err := shared().Render(t.Context(), assay.File{Data: samplefile.PDF{
		Pages: []string{"1.5 0 0 1.5 -60 -300 cm " + content}, Page: "/CropBox [0 450 350 800]",
	}.Bytes()}, "", 1)
	require.NoError(t, err)
	page, err := png.Decode(bytes.NewReader(drawn.Data))
	require.NoError(t, err)
	scan := image.NewGray(page.Bounds())
	draw.Draw(scan, scan.Rect, image.White, image.Point{}, draw.Src)
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	c := float64(scan.Rect.Dx()) / 2
	draw.ApproxBiLinear.Transform(scan, f64.Aff3{cos, -sin, c - c*cos + c*sin, sin, cos, c - c*sin - c*cos},
		page, page.Bounds(), draw.Src, nil)
	return scan
}

func TestTesseract(t *testing.T) {
	testenv.Program(t, "tesseract", "apt-get install tesseract-ocr tesseract-ocr-deu")
	reader := with(document.Options{OCR: document.Tesseract{}})
	content := lines(60, 100, rightColumn...) + lines(60, 180, "Gebühr für Möwe\t12,50", "Gesamtbetrag\t47,11")
	for _, degrees := range []float64{0, 2, 90, 180} {
		scan := encodePNG(t, scanOf(t, content, degrees))
		doc := readWith(t, reader, scan)
		assert.Equal(t,
			strings.Join(rightColumn, "\n")+"\n\n| Gebühr für Möwe | 12,50 |\n|-|-|\n| Gesamtbetrag | 47,11 |",
			doc.Text, degrees)
		at := place(t, doc, "47,11")
		require.NotNil(t, at.OCRConfidence)
		assert.Greater(t, *at.OCRConfidence, 0.5)
		alone := assay.Image{Data: encodePNG(t, scanOf(t, text(180, 192, "47,11"), degrees))}
		inside, outside := ink(t, alone, at.Boxes)
		assert.Greater(t, inside, 20*outside, degrees)
	}
	for ocr, want := range map[document.Tesseract]string{
		{Languages: "deu+xyz"}: `lacks the language "xyz"`, {Program: "/no/tesseract"}: "tesseract is not installed",
	} {
		blank := encodePNG(t, image.NewGray(image.Rect(0, 0, 9, 9)))
		_, err := with(document.Options{OCR: ocr}).Read(t.Context(), assay.File{Data: blank})
		assert.ErrorContains(t, err, want)
	}
}

func TestTesseractReadsARuledTable(t *testing.T) {
	testenv.Program(t, "tesseract", "apt-get install tesseract-ocr tesseract-ocr-deu")
	content := text(60, 90, "Lieferschein der Werft")
	for i, row := range [][2]string{{"Artikel", "Menge"}, {"Zement", "48"}, {"Platte", "120"}, {"Palette", "36"}} {
		y := 120 + 15*float64(i)
		content += text(60, y, row[0]) + text(180, y, row[1]) + rule(57, y-11, 190, 0.7) + rule(57, y+4, 190, 0.7) +
			rule(57, y-11, 0.7, 15) + rule(177, y-11, 0.7, 15) + rule(247, y-11, 0.7, 15)
	}
	for _, degrees := range []float64{0, 1, -2} {
		doc := readWith(t, with(document.Options{OCR: document.Tesseract{}}), encodePNG(t, scanOf(t, content, degrees)))
		assert.Equal(t, "Lieferschein der Werft\n\n| Artikel | Menge |\n|-|-|\n"+
			"| Zement | 48 |\n| Platte | 120 |\n| Palette | 36 |", doc.Text, degrees)
	}
}

func TestPicturesReachOCRAsAViewerShowsThem(t *testing.T) {
	var seen []image.Image
	reader := with(document.Options{OCR: ocrFunc(func(
		_ context.Context, page assay.Image,
	) (*document.Recognition, error) {
		picture, _, err := image.Decode(bytes.NewReader(page.Data))
		seen = append(seen, picture)
		return &document.Recognition{Transcript: "text"}, err
	})})
	wide := image.NewGray(image.Rect(0, 0, 32, 16))
	draw.Draw(wide, image.Rect(0, 0, 8, 8), image.White, image.Point{}, draw.Src)

	var photo bytes.Buffer
	require.NoError(t, jpeg.Encode(&photo, wide, nil))
	const turnRight = "\xff\xe1\x00\x22Exif\x00\x00MM\x00*\x00\x00\x00\x08\x00\x01" +
		"\x01\x12\x00\x03\x00\x00\x00\x01\x00\x06\x00\x00\x00\x00\x00\x00"
	readWith(t, reader, slices.Insert(photo.Bytes(), 2, []byte(turnRight)...))
	assert.Equal(t, image.Pt(16, 32), seen[0].Bounds().Size())
	topRight, _, _, _ := seen[0].At(13, 2).RGBA()
	assert.Greater(t, topRight, uint32(0xc000))

	// A second page is a copy of the first one's directory, with half the height. It points back to the first.
	var fax bytes.Buffer
	require.NoError(t, tiff.Encode(&fax, wide, nil))
	data, order := fax.Bytes(), binary.LittleEndian
	start := order.Uint32(data[4:])
	end := start + 2 + 12*uint32(order.Uint16(data[start:]))
	second := order.AppendUint32(bytes.Clone(data[start:end]), start)
	order.PutUint16(second[2+12+8:], 8)
	order.PutUint32(data[end:], uint32(len(data)))
	assert.Len(t, readWith(t, reader, append(data, second...)).Pages, 2)
	assert.Equal(t, []int{16, 8}, []int{seen[1].Bounds().Dy(), seen[2].Bounds().Dy()})
}

// Pillow and libtiff wrote the file, in three strips. It is white with a black square at the bottom left.
func TestTIFFWithJPEGInside(t *testing.T) {
	data, err := os.ReadFile("testdata/strips.tif")
	require.NoError(t, err)
	page, err := shared().Render(t.Context(), assay.File{Data: data}, "", 1)
	require.NoError(t, err)
	inside, outside := ink(t, page, []assay.Box{{Y0: 2.0 / 3, X1: 0.5, Y1: 1}})
	assert.Equal(t, []int{16 * 16, 0}, []int{inside, outside})
}
