package document_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/assay/assay"
	"github.com/assay/assay/document"
	"github.com/assay/assay/internal/dev/samplefile"
)

// markup writes "[text]" as a run of text.
var markup = strings.NewReplacer("[", "<r><t>", "]", "</t></r>").Replace

func docx(body string) []byte {
	return samplefile.Office(markup("<document><body>"+body+"</body></document>"), map[string]string{
		"styles": `<styles><style styleId="H"><name val="heading 2"/></style>
			<style styleId="Base"><rPr><vanish/></rPr></style>
			<style styleId="Secret"><basedOn val="Base"/></style></styles>`,
		"numbering": `<numbering><abstractNum abstractNumId="7"><lvl><start val="3"/><lvlText val="§ %1"/></lvl>
			<lvl><numFmt val="lowerLetter"/><lvlText val="%2)"/></lvl></abstractNum>
			<num numId="1"><abstractNumId val="7"/></num></numbering>`,
		"header1": markup("<hdr><p>[Head]</p></hdr>"),
		"header2": markup("<hdr><p>[Head]</p></hdr>"),
		"footer":  markup("<ftr><p>[Foot]</p></ftr>"),
		"footnotes": markup(`<footnotes><footnote id="1"><p>[Net.]</p></footnote>
			<footnote id="2"><p>[Gone.]</p></footnote></footnotes>`),
	})
}

func TestWord(t *testing.T) {
	item := func(level int, text string) string {
		return fmt.Sprintf(`<p><pPr><numPr><ilvl val="%d"/><numId val="1"/></numPr></pPr>[%s]</p>`, level, text)
	}
	mark := func(kind string) string { return `<r><fldChar fldCharType="` + kind + `"/></r>` }
	for _, c := range []struct{ body, want string }{{
		`<p><pPr><pStyle val="H"/></pPr>[Terms]</p><p>[one]<r><br/></r>[two]</p>`,
		"## Terms\n\none\ntwo",
	}, {
		`<p>[Pay ]<del>[90]</del><ins>[80]</ins><moveFrom>[ now]</moveFrom><moveTo>[ soon]</moveTo></p>`,
		"Pay 80 soon",
	}, {
		`<p>[a]<r><rPr><vanish/></rPr><t>b</t></r><r><rPr><rStyle val="Secret"/></rPr><t>c</t></r></p>`,
		"a",
	}, {
		`<p>[a]<r><rPr><color val="FFFFFF"/></rPr><t>b</t></r></p>`,
		"a",
	}, {
		`<p><pPr><shd fill="003366"/></pPr><r><rPr><color val="FFFFFF"/></rPr><t>b</t></r></p>`,
		"b",
	}, {
		`<p><r><rPr><strike/></rPr><t>90</t></r>[ 10]<r><rPr><vertAlign val="superscript"/></rPr><t>2</t></r></p>`,
		"~~90~~ 10^2",
	}, {
		"<p>" + mark("begin") + "<r><instrText>IF</instrText></r>[code]" + mark("separate") +
			"[result]" + mark("end") + "</p>",
		"result",
	}, {
		`<p>[a]<r><AlternateContent><Choice><txbxContent><p>[box]</p></txbxContent></Choice>
			<Fallback><txbxContent><p>[box]</p></txbxContent></Fallback></AlternateContent></r></p>`,
		"a\n\nbox",
	}, {
		`<tbl><tr><tc><tcPr><gridSpan val="2"/></tcPr><p>[a|b]</p><p>[c]</p></tc>
			<sdt><sdtContent><tc><p>[d]</p></tc></sdtContent></sdt></tr>
			<tr><trPr><del/></trPr><tc><p>[gone]</p></tc></tr>
			<tr><tc/><tc><p>[e]</p></tc></tr></tbl>`,
		"| a\\|b c | | d |\n|-|-|-|\n| | e | |",
	}, {
		item(0, "Scope") + item(1, "ships") + item(1, "boats") +
			item(0, "Fees") + item(1, "dues"),
		"§ 3 Scope\n  a) ships\n  b) boats\n§ 4 Fees\n  a) dues",
	}, {
		`<p>[12]<r><footnoteReference id="1"/></r><del><r><footnoteReference id="2"/></r></del></p><sectPr>
			<headerReference r:id="header1"/><headerReference r:id="header2"/>
			<footerReference r:id="footer"/></sectPr>`,
		"Head\n\n12[^1]\n\n[^1]: Net.\n\nFoot",
	}} {
		assert.Equal(t, c.want, read(t, docx(c.body)).Text)
	}
}

func xlsx(sheet string) []byte {
	return samplefile.Office(`<workbook><sheets><sheet name="Dues" sheetId="1" r:id="worksheet1"/>
		<sheet name="Old" state="veryHidden" r:id="worksheet2"/>
			<sheet name="May 2" r:id="worksheet2"/></sheets></workbook>`,
		map[string]string{
			"worksheet1": "<worksheet>" + sheet + "</worksheet>",
			"worksheet2": `<worksheet><sheetData>
			<row r="1048576"><c r="XFD1048576" t="b"><v>1</v></c></row></sheetData></worksheet>`,
			"sharedStrings": `<sst><si><t>Ship</t></si>
			<si><r><t>Al</t></r><r><t>ma_x000A_II</t></r><rPh><t>aid</t></rPh></si></sst>`,
			"styles": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="#,##0.00\ &quot;€&quot;"/>
				<numFmt numFmtId="166" formatCode="0;[Red]0"/>
				<numFmt numFmtId="165" formatCode="dd\.mm\.yyyy"/></numFmts>
				<fonts><font/><font><color rgb="FFFFFFFF"/></font></fonts>
				<fills><fill/>
				<fill><patternFill patternType="solid"><fgColor rgb="FF003366"/></patternFill></fill></fills>
				<cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="165"/><xf numFmtId="10"/>
				<xf fontId="1"/><xf fontId="1" fillId="1"/><xf numFmtId="166"/></cellXfs></styleSheet>`,
		})
}

func TestSheets(t *testing.T) {
	doc := read(t, xlsx(`<cols><col min="6" max="6" hidden="1"/></cols><sheetData>
		<row r="2"><c r="B2" t="inlineStr"><is><t>Harbour dues</t></is></c></row>
		<row r="3"><c r="B3" t="s" s="6"><v>0</v></c><c t="str"><f>A1</f><v>Day</v></c>
			<c r="E3" t="inlineStr"><is><t>Fee</t></is></c></row>
		<row r="4"><c r="B4" t="s"><v>1</v></c><c s="2"><v>47947</v></c>
			<c r="E4" s="1"><f>1+2</f><v>1234.5</v></c><c><v>666</v></c></row>
		<row r="5"><c r="B5"><v>666</v></c><c s="3"><v>47947</v></c>
			<c s="5"><v>666</v></c><c s="4"><v>0.19</v></c></row>
		<row r="6" hidden="1"><c r="B6"><v>666</v></c></row>
		<row r="9"><c><v>123456789012345</v></c><c><v>0.30000000000000004</v></c>
			<c><f>A9*2</f></c><c s="7"><v>-5</v></c></row>
		</sheetData><mergeCells><mergeCell ref="B4:B5"/></mergeCells>
			<headerFooter><oddFooter>&amp;L&amp;BDraft</oddFooter></headerFooter>`))
	assert.Equal(t, `## Dues

Harbour dues

| Ship | Day | Fee |
|-|-|-|
| Alma II | 2031-04-09 | 1,234.50 € |
| Alma II | 09.04.2031 | 19.00% |

| 123456789012345 | 0.3 | -5 |
|-|-|-|

Draft

## May 2

TRUE`, doc.Text)
	assert.Equal(t, assay.Place{Sheet: "Dues", Cell: "E4"}, place(t, doc, "1,234.50"))
	assert.Equal(t, assay.Place{Sheet: "May 2", Cell: "XFD1048576"}, place(t, doc, "TRUE"))
	assert.Equal(t, []string{
		"formulas without a stored result were left out (1): open the file in a spreadsheet program and save it",
		"text that a reader cannot see was left out (places: 3)", "the sheet is hidden, and was left out",
	}, warnings(doc))
}

func TestSlides(t *testing.T) {
	slide := func(attrs, shapes string) string {
		return markup("<sld " + attrs + "><cSld><spTree>" + shapes + "</spTree></cSld></sld>")
	}
	doc := read(t, samplefile.Office(`<presentation><sldIdLst><sldId id="9" r:id="slide3"/><sldId r:id="slide2"/>
		<sldId r:id="slide1"/></sldIdLst><sldSz cx="900" cy="600"/></presentation>`, map[string]string{
		"slide3": slide("", `<grpSp><grpSp><sp><p>[Grouped 45]<r><rPr baseline="30000"/><t>1</t></r></p>
			</sp></grpSp></grpSp>
			<sp><nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr><p>[Plan]</p></sp>
			<sp><spPr><xfrm><off x="950" y="0"/></xfrm></spPr><p>[beside the slide]</p></sp>`),
		"slide2": slide(`show="0"`, "<sp><p>[skipped]</p></sp>"),
		"slide1": slide("",
			"<graphicFrame><tbl><tr><tc><p>[Berths]</p></tc><tc><p>[14]</p></tc></tr></tbl></graphicFrame>"),
	}))
	assert.Equal(t, "## Plan\n\nGrouped 45^1\n\n| Berths | 14 |\n|-|-|", doc.Text)
	assert.Equal(t, assay.Place{Page: 3}, place(t, doc, "14"))
	assert.Len(t, doc.Warnings, 2)
}

func TestCSV(t *testing.T) {
	const want = "| Ship | Fee |\n|-|-|\n| Möwe | 12,50 |\n| Alma II | 7 |"
	for _, data := range []string{
		"Ship;Fee\r\nM\xf6we;12,50\r\nAlma II;7\r\n",
		"\ufeffShip,Fee\nMöwe,\"12,50\"\n\"Alma\nII\",7",
		"sep=;\nShip;Fee\nMöwe;12,50\nAlma II;7\n",
		samplefile.UTF16("\ufeffShip\tFee\rMöwe\t12,50\rAlma II\t7"),
	} {
		doc := read(t, data)
		assert.Equal(t, want, doc.Text)
		assert.Equal(t, "B3", place(t, doc, "7").Cell)
		kept := readWith(t, with(document.Options{KeepCSV: true}), []byte(data))
		assert.NotContains(t, kept.Text, "|")
		assert.Equal(t, []string{"B2", "A3:B3"},
			[]string{place(t, kept, "12,50").Cell, kept.PlaceOf(strings.Index(kept.Text, "II"), 99).Cell})
	}
	assert.Equal(t, want, read(t, "Ship;Fee\nMöwe;12,50\n\nAlma II;7\n").Text)
	titled := read(t, "Dues in May\n\nShip;Fee\nMöwe;12,50\nAlma II;7\n")
	assert.Equal(t, "Dues in May\n\n"+want, titled.Text)
	assert.Equal(t, "B4", place(t, titled, "12,50").Cell)
	for _, plain := range []string{
		"Summe 12,50\nMwSt 2,00", "Dear Ms Holm, thank you\nfor the rope, which came",
		"| a | b |\n|-|-|", "{\"a\":1,\"b\":\"x\"}\n{\"a\":2,\"b\":3}",
		"From: Alma\nTo: Britta\n\nHello",
	} {
		assert.Equal(t, plain, read(t, plain).Text)
	}
}

func TestNotesAreNumberedAsShown(t *testing.T) {
	doc := read(t, docx(`<p>[a]<r><footnoteReference id="2"/></r>[ b]<r><footnoteReference id="1"/></r></p>`))
	assert.Equal(t, "a[^1] b[^2]\n\n[^1]: Gone.\n\n[^2]: Net.", doc.Text)
}

func TestAFilteredTableStaysOneTable(t *testing.T) {
	doc := read(t, xlsx(`<sheetData><row><c><v>1</v></c><c><v>2</v></c></row><row hidden="1"><c><v>666</v></c></row>
		<row><c><v>3</v></c><c><v>4</v></c></row></sheetData>`))
	assert.Contains(t, doc.Text, "| 1 | 2 |\n|-|-|\n| 3 | 4 |")
	assert.Equal(t, "B3", place(t, doc, "4").Cell)
}

func TestTextIsShownAsASpreadsheetShowsIt(t *testing.T) {
	const raised = `<r><t>45</t></r><r><rPr><vertAlign val="superscript"/></rPr><t>1)</t></r>`
	for _, c := range [][3]string{
		{"<t>A7</t>", "&quot;No. &quot;@", "No. A7"}, {"<t>A7</t>", `0;-0;0;@\!`, "A7!"},
		{"<t>A7</t>", "0;-0;0;_-@_-", "A7"}, {"<t>A7</t>", "0&quot; @ 5&quot;", "A7"}, {raised, "@", "45^1)"},
	} {
		assert.Equal(t, "## S\n\n"+c[2], read(t, oneCell(`<c t="inlineStr"><is>`+c[0]+`</is></c>`, c[1])).Text)
	}
}

// oneCell returns a workbook whose only cell has that number format.
func oneCell(cell, code string) []byte {
	return samplefile.Office(`<workbook><sheets><sheet name="S" r:id="worksheet"/></sheets></workbook>`,
		map[string]string{
			"worksheet": `<worksheet><row>` + cell + `</row></worksheet>`,
			"styles": `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="` + code + `"/></numFmts>
				<cellXfs><xf numFmtId="164"/></cellXfs></styleSheet>`,
		})
}

func TestNumbersAreShownAsASpreadsheetShowsThem(t *testing.T) {
	for _, c := range [][3]string{
		{"1.005", "0.00", "1.01"}, {"-8.325", "#,##0.00", "-8.33"}, {"1.0049", "0.00", "1.00"},
		{"0.5", "0.000000", "0.500000"}, {"47916", `[$-407]d/\ mmmm\ yyyy`, "9. März 2031"},
		{"47916", "dd/mm/yyyy", "09/03/2031"}, {"0.35", "0%", "35%"}, {"-0.004", "0.00", "0.00"},
		{"12.5", "#,##0.##", "12.5"}, {"1200", "#,##0.##", "1,200"}, {"3", "0.0##", "3.0"},
		{"7.5", "General&quot; h&quot;", "7.5 h"},
		{"0", `_-* #,##0.00\ [$€-407]_-;\-0.00;_-* \-??\ [$€-407]_-;_-@_-`, "- €"},
		{"0", "0.00;-0.00;&quot;none; 0&quot;", "none; 0"}, {"0", "+0.0;-0.0;0.00", "0.00"}, {"0", "0.0;-0.0;@", "0.0"},
		{"0.195", "0.0 %", "19.5 %"}, {"-0.195", `0.0\ %`, "-19.5 %"},
	} {
		stored, code, want := c[0], c[1], c[2]
		assert.Equal(t, "## S\n\n"+want, read(t, oneCell(`<c><v>`+stored+`</v></c>`, code)).Text)
		chart := samplefile.Office(`<document><body><p><chart r:id="chart"/></p></body></document>`, map[string]string{
			"chart": `<chartSpace><ser><val><formatCode>` + code + `</formatCode>
				<pt idx="0"><v>` + stored + `</v></pt></val></ser></chartSpace>`,
		})
		assert.Contains(t, read(t, chart).Text, "| "+want+" |")
	}
}
