package document_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay/internal/dev/samplefile"
)

// These pages are drawn as browsers, office programs and PDF libraries draw theirs.

// rule draws a line as a thin rectangle, from the page's top left.
func rule(x, y, width, height float64) string {
	return fmt.Sprintf("%g %g %g %g re f ", x, 800-y-height, width, height)
}

// typed writes in Courier, whose letters are 6 points wide.
func typed(x, y float64, text string) string {
	return fmt.Sprintf("BT /C 10 Tf %g %g Td (%s) Tj ET ", x, 800-y, text)
}

// raised writes a line with a small, high mark in it.
func raised(y float64, before, mark, after string) string {
	return fmt.Sprintf("BT /F 10 Tf 60 %g Td (%s) Tj /F 8 Tf 4.9 Ts (%s) Tj /F 10 Tf 0 Ts (%s) Tj ET ",
		800-y, before, mark, after)
}

// stretched writes lines of Courier with their spaces widened to fill 200 points.
func stretched(y float64, lines ...string) (content string) {
	for i, line := range lines {
		space := float64(200-6*len(line)) / float64(strings.Count(line, " "))
		content += fmt.Sprintf("q %g Tw %s Q ", space, typed(60, y+12*float64(i), line))
	}
	return content
}

func drawn(content, page string) []byte {
	return samplefile.PDF{
		Pages: []string{content}, Page: page,
		Objects: []string{
			samplefile.Stream("", "1 begincodespacerange <00> <ff> endcodespacerange "+
				"2 beginbfchar <41> <66007400> <42> <2010> endbfchar"),
			samplefile.Stream("/Subtype /Form /BBox [0 0 600 800] /Group << /S /Transparency >>",
				"/Solid gs "+typed(60, 200, "pay 999")),
		},
		Resources: "/Font << /C << /Type /Font /Subtype /Type1 /BaseFont /Courier /ToUnicode 4 0 R >> " +
			"/F << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> >> " +
			"/ExtGState << /Clear << /ca 0 >> /Solid << /ca 1 >> >> /XObject << /X 5 0 R >>",
	}.Bytes()
}

func TestLayoutsOfCommonProducers(t *testing.T) {
	left, right := strings.Replace(strings.Join(leftColumn, "\n"), "-\n", "", 1), strings.Join(rightColumn, "\n")
	column := func(x float64, text []string) string { return lines(x, 100, text...) + lines(x, 162, text...) }
	justified := []string{"the office takes the papers of", "every incoming vessel", "nightly notwithstanding"}
	grid := func(ys ...float64) (content string) {
		for _, y := range ys {
			content += rule(55, y, 400, 0.5)
		}
		return content
	}
	for name, c := range map[string]struct{ content, want string }{
		"a table straight below columns": {
			lines(60, 100, leftColumn...) + lines(300, 100, rightColumn...) +
				lines(60, 150, "Ship\tFlag\tTons\tFee", "Alma\tDK\t1200\t9,50"),
			left + "\n\n" + right + "\n\n| Ship | Flag | Tons | Fee |\n|-|-|-|-|\n| Alma | DK | 1200 | 9,50 |",
		},
		"three columns whose paragraphs end together": {
			column(10, leftColumn) + column(210, rightColumn) + column(410, leftColumn),
			strings.Join([]string{left, left, right, right, left, left}, "\n\n"),
		},
		"a word broken between columns": {
			lines(60, 100, append(rightColumn[:3:3], "the berth that the office has newly as-")...) +
				lines(300, 100, slices.Concat([]string{"signed and where the office opens and"}, rightColumn[1:])...),
			strings.Join(rightColumn[:3], "\n") + "\nthe berth that the office has newly assigned\n\n" +
				"and where the office opens and\n" + strings.Join(rightColumn[1:], "\n"),
		},
		"a paragraph that goes on below a side box": {
			lines(400, 100, "In brief", "Founded 1954", "63 people") + lines(60, 100, leftColumn...) +
				text(60, 148, rightColumn[0]+" "+rightColumn[1]+" they take over until"),
			left + "\n" + rightColumn[0] + " " + rightColumn[1] + " they take over until\n\n" +
				"In brief\nFounded 1954\n63 people",
		},
		"a code that is broken in its cell": {
			lines(60, 100, "Order\tItem\tFee", "RE-2031-\tRope\t12,00-", "0417", "RE-7\tTar\t3,00"),
			"| Order | Item | Fee |\n|-|-|-|\n| RE-2031-0417 | Rope | 12,00- |\n| RE-7 | Tar | 3,00 |",
		},
		"a minus after a number": {lines(60, 100, "EUR12,00-", "45,00"), "EUR12,00-\n45,00"},
		"justified lines":        {stretched(100, justified...), strings.Join(justified, "\n")},
		"an address beside labels without colons": {
			lines(60, 100, "Werft Nebelhorn", "Am Kai 3", "20457 Hamburg") +
				lines(300, 100, "Number\t17", "Date\t9.4.2031"),
			"Werft Nebelhorn\nAm Kai 3\n20457 Hamburg\n\n| Number | 17 |\n|-|-|\n| Date | 9.4.2031 |",
		},
		"two addresses above a table": {
			lines(60, 100, "Werft Nebelhorn", "Am Kai 3", "20457 Hamburg") +
				lines(300, 100, "Ropes Ltd", "Quay Street", "Bristol BS1 4DB") +
				lines(60, 160, "Item\tQty\tFee", "Rope\t2\t1,00"),
			"Werft Nebelhorn\nAm Kai 3\n20457 Hamburg\n\nRopes Ltd\nQuay Street\nBristol BS1 4DB\n\n" +
				"| Item | Qty | Fee |\n|-|-|-|\n| Rope | 2 | 1,00 |",
		},
		"an item's number is no postcode": {
			lines(60, 100, "Item", "Freight", "20457 Rope") + lines(300, 100, "Fee", "1,00", "2,00"),
			"| Item | Fee |\n|-|-|\n| Freight | 1,00 |\n| 20457 Rope | 2,00 |",
		},
		"a wider table below another": {
			lines(60, 100, "Buyer\tTerms", "Alma\tnet") + lines(60, 150, "Item\tQty\tFee", "Rope\t2\t1,00"),
			"| Buyer | Terms |\n|-|-|\n| Alma | net |\n\n| Item | Qty | Fee |\n|-|-|-|\n| Rope | 2 | 1,00 |",
		},
		"text that flows around a box at its left": {
			lines(60, 100, "In brief", "Founded 1954", "Sixty people") + lines(200, 100, rightColumn...) +
				text(60, 148, "So it goes."),
			"In brief\nFounded 1954\nSixty people\n\n" + right + "\n\nSo it goes.",
		},
		"cells that are one space apart": {
			typed(60, 100, "day    item      qty     fee") + typed(60, 112, "1.5.   rope       20     1,00") +
				typed(60, 124, "2.5.   tar        30     2,00") + typed(60, 136, "3.5.   oil        40     3,00") +
				typed(60, 148, "12.10. paint      50     4,00"),
			"| day | item | qty | fee |\n|-|-|-|-|\n| 1.5. | rope | 20 | 1,00 |\n| 2.5. | tar | 30 | 2,00 |\n" +
				"| 3.5. | oil | 40 | 3,00 |\n| 12.10. | paint | 50 | 4,00 |",
		},
		"a ruled cell that ends with a number": {
			lines(60, 100, "Item\tFee", "Paint of shade RAL\t1,00", "9016", "Tar\t2,00") + grid(90, 103, 127, 139),
			"| Item | Fee |\n|-|-|\n| Paint of shade RAL 9016 | 1,00 |\n| Tar | 2,00 |",
		},
		"rules divide cells and join lines": {
			typed(60, 100, "item     qty") + typed(60, 120, "hemp and") + typed(60, 140, "tar rope 12") +
				typed(60, 160, "paint    3") + grid(88, 107, 147, 167) + rule(111, 88, 0.5, 80),
			"| item | qty |\n|-|-|\n| hemp and tar rope | 12 |\n| paint | 3 |",
		},
		"rules around a head and a sum join no rows": {
			lines(60, 100, "Item\tFee", "Rope\t1,00", "Tar\t2,00", "Sum\t3,00") + grid(90, 103, 127, 139),
			"| Item | Fee |\n|-|-|\n| Rope | 1,00 |\n| Tar | 2,00 |\n| Sum | 3,00 |",
		},
		"struck text":         {typed(60, 100, "pay 850910 now") + rule(84, 97, 18, 0.5), "pay ~~850~~ 910 now"},
		"underlined text":     {typed(60, 100, "pay 850") + rule(84, 101, 18, 0.5), "pay 850"},
		"a rule through text": {typed(60, 100, "pay 850") + rule(20, 97, 500, 0.5), "pay 850"},
		"spaced letters": {
			"BT /F 10 Tf 60 700 Td [(F) -400 (I) -400 (N) -400 (A) -400 (L ) -400 (D) -400 (U) -400 (E)] TJ ET",
			"FINAL DUE",
		},
		"letters with typed spaces":        {text(60, 100, "A B C D E"), "A B C D E"},
		"a Unicode hyphen":                 {typed(60, 100, "the carB") + typed(60, 112, "go"), "the cargo"},
		"Ghostscript's ligature":           {typed(60, 100, "draA"), "draft"},
		"a power":                          {raised(100, "10", "3", ""), "10^3"},
		"a raised digit after a full stop": {raised(100, "in 2031.", "4", ""), "in 2031.^4"},
		"a footnote": {
			raised(100, "we pay 45", "1", " for it") + raised(700, "", "1", "200 in May"),
			"we pay 45[^1] for it\n\n[^1] 200 in May",
		},
		"a transparent form": {typed(60, 100, "paid") + "/Clear gs /X Do", "paid"},
	} {
		for _, turn := range []string{"/Rotate 0", "/Rotate 90", "/Rotate 180"} {
			assert.Equal(t, c.want, read(t, drawn(c.content, turn)).Text, "%s %s", name, turn)
		}
	}
}

func TestAWordInPiecesSurvivesATurn(t *testing.T) {
	content := typed(60, 100, "the car") + typed(102, 100, "-") + typed(60, 112, "go is") + typed(60, 124, "clear")
	for _, turn := range []string{"/Rotate 90", "/Rotate 180", "/Rotate 270"} {
		assert.Equal(t, "the cargo is\nclear", read(t, drawn(content, turn)).Text, turn)
	}
}

func TestFormValuesTurnWithTheirPage(t *testing.T) {
	const field = "<< /Type /Annot /Subtype /Widget /FT /Tx /T (%s) /V (%[1]s) /Rect [180 %d 300 %d] >>"
	assert.Equal(t, "| Ship | Alma |\n|-|-|\n| Flag | Denmark |", read(t, samplefile.PDF{
		Pages:   []string{lines(60, 100, "Ship", "Flag")},
		Objects: []string{fmt.Sprintf(field, "Alma", 697, 709), fmt.Sprintf(field, "Denmark", 685, 697)},
		Page:    "/Rotate 90 /Annots [4 0 R 5 0 R]", Catalog: "/AcroForm << /Fields [4 0 R 5 0 R] >>",
	}.Bytes()).Text)
}

func TestOnlyAPageNumberMayDifferInARepeatedFooter(t *testing.T) {
	for footer, want := range map[string]int{
		"Seilerei - %d -": 1, "Seilerei\t%d": 1, "%d/2\tSeilerei": 1, "Seilerei | %d": 1,
		"Seilerei, order %d": 2, "Seilerei\t1%d": 2,
	} {
		page := func(n int) string { return text(60, 300, "Rope") + lines(60, 770, fmt.Sprintf(footer, n)) }
		assert.Equal(t, want, strings.Count(read(t, pages(page(1), page(2))).Text, "Seilerei"), footer)
	}
}

func TestALargePictureThatIsNotReadGetsAWarning(t *testing.T) {
	prose := lines(60, 100, slices.Concat(leftColumn, rightColumn)...)
	picture := func(height int) string {
		return fmt.Sprintf("q 600 0 0 %d 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID \xf0 EI Q ", height)
	}
	assert.Equal(t, []string{"page 1: a large picture was not read"}, warnings(read(t, pages(picture(300)+prose))))
	assert.Empty(t, read(t, pages(picture(50)+prose)).Warnings, "a logo")
	assert.Empty(t, read(t, pages(picture(800)+prose)).Warnings, "a letterhead")

	const inWord = `<p>[Enclosed]<drawing><inline><extent cx="6000000" cy="%d"/><pic/></inline></drawing></p>`
	assert.Len(t, read(t, docx(fmt.Sprintf(inWord, 4_000_000))).Warnings, 1)
	assert.Empty(t, read(t, docx(fmt.Sprintf(inWord, 400_000))).Warnings)
}
