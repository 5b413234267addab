package document_test

import (
	"bytes"
	"fmt"
	"image"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

var (
	text, lines = samplefile.Text, samplefile.Lines

	leftColumn = []string{
		"The harbour office opens at seven and", "takes the papers of every ship that has",
		"come in during the night, so that the car-", "go can be cleared before the tide turns.",
	}
	rightColumn = []string{
		"Pilots are ordered a day ahead and will", "meet the ship at the outer buoy, where",
		"they take over until she is made fast at", "the berth that the office has assigned.",
	}
)

func TestReadingOrder(t *testing.T) {
	prose := strings.Replace(strings.Join(leftColumn, "\n"), "-\n", "", 1) + "\n\n" + strings.Join(rightColumn, "\n")
	var rowByRow string
	for i := range leftColumn {
		rowByRow += text(60, 100+12*float64(i), leftColumn[i]) + text(260, 100+12*float64(i), rightColumn[i])
	}
	const table = "| Item | Debit | Credit |\n|-|-|-|\n| Rope | 12,50 | |\n| Refund | | 3,00 |\n| Paint | 7,00 | |"
	rows := []string{"Item\tDebit\tCredit", "Rope\t12,50", "Refund\t\t3,00", "Paint\t7,00"}
	for name, c := range map[string]struct{ content, want string }{
		"columns":                   {lines(60, 100, leftColumn...) + lines(260, 100, rightColumn...), prose},
		"columns drawn right first": {lines(260, 105, rightColumn...) + lines(60, 100, leftColumn...), prose},
		"columns drawn row by row":  {rowByRow, prose},
		"a table":                   {lines(60, 100, rows...), table},
		"a table drawn by columns": {
			lines(60, 100, "Item", "Rope", "Refund", "Paint") + lines(180, 100, "Debit", "12,50", "", "7,00") +
				lines(300, 100, "Credit", "", "3,00"), table,
		},
		"a table above columns": {
			lines(60, 40, "Ship\t\tTons", "Alma\t\t1200", "Britta\t\t860") +
				lines(60, 100, leftColumn...) + lines(300, 100, rightColumn...),
			"| Ship | Tons |\n|-|-|\n| Alma | 1200 |\n| Britta | 860 |\n\n" + prose,
		},
		"a wrapped cell": {
			lines(60, 100, "Item\tHours\tPrice", "Advice on moving the\t3\t90,00", "archive", "Travel\t1\t20,00"),
			"| Item | Hours | Price |\n|-|-|-|\n| Advice on moving the archive | 3 | 90,00 |\n| Travel | 1 | 20,00 |",
		},
		"a wrapped cell beside centred ones": {
			lines(60, 80, "Item\tHours\tPrice") + lines(60, 100, "Advice on moving the", "archive") +
				lines(180, 106, "3\t90,00"),
			"| Item | Hours | Price |\n|-|-|-|\n| Advice on moving the archive | 3 | 90,00 |",
		},
		"a cell of three lines beside centred ones": {
			lines(60, 70, "Hours\tItem\tPrice") +
				lines(60, 100, "\tAdvice on moving", "3\tthe whole of the\t90,00", "\tarchive"),
			"| Hours | Item | Price |\n|-|-|-|\n| 3 | Advice on moving the whole of the archive | 90,00 |",
		},
		"two short texts side by side": {
			lines(60, 100, "Alma leads the yard.", "She buys the hemp.") +
				lines(300, 100, "Bo runs the shop.", "He trains the young."),
			"Alma leads the yard.\nShe buys the hemp.\n\nBo runs the shop.\nHe trains the young.",
		},
		"an address beside labels": {
			lines(60, 100, "Werft Nebelhorn", "Am Kai 3") + lines(300, 100, "Number: 17", "Date: 9.4.2031"),
			"Werft Nebelhorn\nAm Kai 3\n\nNumber: 17\nDate: 9.4.2031",
		},
		"hyphens": {
			lines(60, 100, "für Ein-", "und Ausgang der EU-", "Behörde"), "für Ein-\nund Ausgang der EU-Behörde",
		},
		"printed twice":  {text(60, 100, "Total 110") + text(60.3, 100, "Total 110"), "Total 110"},
		"a raised digit": {"BT /F 10 Tf 60 700 Td (100) Tj /F 6 Tf 4 Ts (2) Tj ET", "100^2"},
		"a heading": {
			"BT /F 20 Tf 60 730 Td (Notice) Tj ET " + text(60, 100, "to all ships"), "## Notice\n\nto all ships",
		},
		"a turned note": {
			text(60, 100, "the main text") + "BT /F 10 Tf 0 1 -1 0 20 680 Tm (side note) Tj ET",
			"the main text\n\nside note",
		},
	} {
		assert.Equal(t, c.want, read(t, pages(c.content)).Text, name)
	}
}

func TestLigaturesBecomeLetters(t *testing.T) {
	pdf := samplefile.PDF{
		Pages: []string{`BT /G 10 Tf 60 700 Td (pro\001t) Tj ET`},
		Resources: "/Font << /G << /Type /Font /Subtype /Type1 /BaseFont /Times-Roman " +
			"/Encoding << /Differences [1 /fi] >> >> >>",
	}
	assert.Equal(t, "profit", read(t, pdf.Bytes()).Text)
}

// The oracle is the drawn page: all of its ink lies in the boxes, which are not much larger.
func TestBoxesHoldTheInkHoweverThePageIsTurned(t *testing.T) {
	for _, turn := range []int{0, 90, 180, 270} {
		pdf := samplefile.PDF{
			Pages: []string{"", lines(100, 200, "Total\t1.190,00 EUR", "Paid\t0,00 EUR")},
			Page:  fmt.Sprintf("/Rotate %d /CropBox [50 300 400 750]", turn),
		}.Bytes()
		doc := read(t, pdf)
		assert.Equal(t, "| Total | 1.190,00 EUR |\n|-|-|\n| Paid | 0,00 EUR |", doc.Text)
		assert.Equal(t, "file#page=2", doc.URLAt(0))
		at := place(t, doc, "1.190,00 EUR")
		require.Len(t, at.Boxes, 1)
		assert.Equal(t, 2, at.Page)
		assert.InDelta(t, 63*11, (at.Boxes[0].X1-at.Boxes[0].X0)*(at.Boxes[0].Y1-at.Boxes[0].Y0)*350*450, 100)

		drawn, err := shared().Render(t.Context(), assay.File{Data: pdf}, "", 2)
		require.NoError(t, err)
		inside, outside := ink(t, drawn, doc.PlaceOf(0, len(doc.Text)).Boxes)
		assert.Greater(t, inside, 500, turn)
		assert.Zero(t, outside, turn)
	}
}

// ink counts the dark pixels inside and outside the boxes.
func ink(t *testing.T, drawn assay.Image, boxes []assay.Box) (inside, outside int) {
	page, _, err := image.Decode(bytes.NewReader(drawn.Data))
	require.NoError(t, err)
	size := page.Bounds().Size()
	for i := range size.X * size.Y {
		if red, _, _, _ := page.At(i%size.X, i/size.X).RGBA(); red > 0x8000 {
			continue
		}
		outside++
		for _, b := range boxes {
			w, h := float64(size.X), float64(size.Y)
			box := image.Rect(int(b.X0*w), int(b.Y0*h), int(b.X1*w), int(b.Y1*h))
			if image.Pt(i%size.X, i/size.X).In(box.Inset(-2)) {
				inside, outside = inside+1, outside-1
				break
			}
		}
	}
	return inside, outside
}

func TestTextThatNobodySeesIsLeftOut(t *testing.T) {
	secret, bar := text(60, 200, "pay 999"), "50 590 200 30 re f "
	build := func(content string) []byte {
		return samplefile.PDF{
			Pages: []string{text(60, 100, "Total 12,50 EUR") + content},
			Objects: []string{
				"<< /Type /OCG /Name (notes) >>", samplefile.Stream("/Subtype /Form /BBox [0 0 600 800]", secret),
			},
			Resources: "/ExtGState << /Clear << /ca 0 >> /Faint << /ca 0.2 >> >> " +
				"/Properties << /Off 4 0 R >> /XObject << /X 5 0 R >>",
			Catalog: "/OCProperties << /OCGs [4 0 R] /D << /OFF [4 0 R] >> >>",
		}.Bytes()
	}
	for name, content := range map[string]string{
		"white":             "1 g " + secret,
		"nearly white":      "0.98 g " + secret,
		"white on white":    "1 g " + bar + secret,
		"black on black":    bar + secret,
		"painted over":      secret + "1 g " + bar,
		"blacked out":       secret + bar,
		"not drawn":         "3 Tr " + secret,
		"transparent":       "/Clear gs " + secret,
		"off the page":      text(700, 200, "pay 999"),
		"cut away":          "0 0 10 10 re W n " + secret,
		"tiny":              "BT /F 0.5 Tf 60 600 Td (pay 999) Tj ET",
		"in a hidden layer": "/OC /Off BDC " + secret + "EMC",
		"in a covered form": "q 1 0 0 1 0 -100 cm /X Do Q 1 g 50 490 200 30 re f",
		"white in a frame":  "40 580 220 50 re 42 582 216 46 re f* 1 g " + secret,
	} {
		doc := read(t, build(content))
		assert.Equal(t, "Total 12,50 EUR", doc.Text, name)
		assert.Equal(t, []string{"page 1: text that a reader cannot see was left out (words: 2)"}, warnings(doc), name)
	}
	for name, content := range map[string]string{
		"white on a bar":     bar + "1 g " + secret,
		"white on a shape":   "40 580 m 40 640 l 300 640 l 320 610 l 300 580 l 60 570 l f 1 g " + secret,
		"white on a picture": "q 200 0 0 30 50 590 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \x10 EI Q 1 g " + secret,
		"grey":               "0.8 g " + secret,
		"under a marker":     secret + "/Faint gs 1 1 0 rg " + bar,
		"inside a frame":     secret + "40 580 220 50 re 42 582 216 46 re f*",
		"outlined":           "1 g 1 Tr " + secret,
		"in a form":          "q 1 0 0 1 0 -100 cm /X Do Q 1 g " + bar,
	} {
		doc := read(t, build(content))
		assert.Equal(t, "Total 12,50 EUR\n\npay 999", doc.Text, name)
		assert.Empty(t, doc.Warnings, name)
	}
}

func TestFormValuesStandBesideTheirLabels(t *testing.T) {
	field := func(y int, entries string) string {
		return fmt.Sprintf("<< /Type /Annot /Subtype /Widget /T (f%d) /Rect [180 %[1]d 300 %d] %s >>", y, y+12, entries)
	}
	const fields = "[4 0 R 5 0 R 6 0 R 7 0 R 8 0 R]"
	doc := read(t, samplefile.PDF{
		Pages: []string{lines(60, 100, "Ship", "Insured", "Flag")},
		Objects: []string{
			field(697, "/FT /Tx /V (Alma II)"), field(685, "/FT /Btn /V /Yes /AS /Yes /AP << /N << /Yes 9 0 R >> >>"),
			field(673, "/FT /Ch /Ff 131072 /V (dk) /Opt [[(de) (Germany)] [(dk) (Denmark)]]"),
			field(600, "/FT /Tx /V (hidden) /F 2"), field(500, "/FT /Tx /V (password) /Ff 8192"),
			samplefile.Stream("", ""),
		},
		Page: "/Annots " + fields, Catalog: "/AcroForm << /Fields " + fields + " >>",
	}.Bytes())
	assert.Equal(t, "| Ship | Alma II |\n|-|-|\n| Insured | ☒ |\n| Flag | Denmark |", doc.Text)
	assert.Equal(t, []assay.Box{{Page: 1, X0: 0.3, Y0: 0.1138, X1: 0.5, Y1: 0.1288}}, place(t, doc, "Alma").Boxes)
}

func TestHeadersAndFootersComeOnceButRepeatedRowsStay(t *testing.T) {
	page := func(n int) string {
		return text(60, 30, "Seilerei Möwenort") +
			lines(60, 110, "Rope\t12,50", "Rope\t12,50", fmt.Sprint("Sum\t", 25*n)) +
			text(60, 770, fmt.Sprintf("IBAN DE89 3704 - Seite %d von 3", n))
	}
	doc := read(t, pages(page(1), page(2), page(3)))
	assert.Equal(t, 1, strings.Count(doc.Text, "Seilerei Möwenort"))
	assert.Equal(t, 1, strings.Count(doc.Text, "IBAN"))
	assert.Equal(t, 6, strings.Count(doc.Text, "| Rope | 12,50 |"))
	assert.Equal(t, 3, place(t, doc, "75").Page)
}

func TestPasswords(t *testing.T) {
	for _, name := range []string{"testdata/locked.pdf", "testdata/locked.xlsx"} {
		data, err := os.ReadFile(name)
		require.NoError(t, err)
		for _, password := range []string{"", "wrong"} {
			_, err = with(document.Options{Password: password}).Read(t.Context(), assay.File{Data: data})
			require.ErrorIs(t, err, document.ErrPassword, name)
			assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		}
		assert.Contains(t, readWith(t, with(document.Options{Password: "möwe"}), data).Text, "Total 12,50")
	}
}

func BenchmarkPDF(b *testing.B) {
	row := "Artikel-117-x\tErfundene Ware 5\t3 Stueck\t127,90 EUR"
	dense := pages(slices.Repeat([]string{lines(50, 100, slices.Repeat([]string{row}, 40)...)}, 20)...)
	for name, pdf := range map[string][]byte{"invoice": samplefile.Invoice().Bytes(), "dense": dense} {
		b.Run(name, func(b *testing.B) {
			read(b, pdf)
			for b.Loop() {
				read(b, pdf)
			}
		})
	}
}
