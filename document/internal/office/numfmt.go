package office

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// formats shows numbers as their cells do. Excelize knows the format codes, and
// applies them in the one cell of a workbook that is kept for that.
type formats struct {
	scratch *excelize.File
	styles  []style
	// ids holds the scratch workbook's style for each format.
	ids map[style]int
}

// style is what a cell's style does to its value.
type style struct {
	// code is the number format, unless it is the built-in one of that id.
	id   int
	code string
	// faint marks white letters without a fill, and blank a format that shows nothing.
	faint, blank bool
}

const scratchSheet, scratchCell = "Sheet1", "A1"

// maxCode caps the bytes of a format. A spreadsheet allows 255 characters.
const maxCode = 1 << 10

// localFormats stand in for the built-in formats that show the reader's own currency, which the file does not name.
var localFormats = map[int]string{
	5: "#,##0", 6: "#,##0", 7: "#,##0.00", 8: "#,##0.00", 41: "#,##0", 42: "#,##0", 43: "#,##0.00", 44: "#,##0.00",
}

func newFormats(sheet *node, date1904 bool) *formats {
	f := &formats{ids: map[style]int{}, scratch: excelize.NewFile(excelize.Options{
		ShortDatePattern: "yyyy-mm-dd", CultureInfo: excelize.CultureNameEnUS,
	})}
	_ = f.scratch.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}) // A new workbook takes it.
	codes := map[int]string{}
	for _, n := range sheet.All("numFmts/numFmt") {
		codes[number(n.Attr("numFmtId"))] = n.Attr("formatCode")
	}
	fonts, fills := sheet.All("fonts/font"), sheet.All("fills/fill")
	at := func(list []*node, index string) *node {
		if i := number(index); i >= 0 && i < len(list) {
			return list[i]
		}
		return nil
	}
	isWhite := func(c *node) bool {
		return white(c.Attr("rgb")) || (c.Attr("theme") == "0" && c.Attr("tint") == "") || c.Attr("indexed") == "9"
	}
	for _, xf := range sheet.All("cellXfs/xf") {
		s := style{id: number(xf.Attr("numFmtId"))}
		if s.code = cmp.Or(codes[s.id], localFormats[s.id]); len(s.code) > maxCode {
			s.code = ""
		}
		fill := at(fills, xf.Attr("fillId"))
		pattern := cmp.Or(fill.Get("patternFill").Attr("patternType"), "none")
		unfilled := fill.Get("gradientFill") == nil &&
			(pattern == "none" || (pattern == "solid" && isWhite(fill.First("fgColor"))))
		s.faint, s.blank = unfilled && isWhite(at(fonts, xf.Attr("fontId")).Get("color")), s.code == ";;;"
		f.styles = append(f.styles, s)
	}
	return f
}

func (f *formats) close() { _ = f.scratch.Close() }

func (f *formats) style(index int) style {
	if index < 0 || index >= len(f.styles) {
		return style{}
	}
	return f.styles[index]
}

var (
	dottedDate = regexp.MustCompile(`(?i)\[\$-(0?[48c]07|de-\w+)\]|d/\\? `)
	dateSlash  = regexp.MustCompile(`(?i)([dm])/`)
)

// withDateDots returns a German date format with its dots. A file has a slash for the locale's own separator.
func withDateDots(code string) string {
	if !dottedDate.MatchString(code) {
		return code
	}
	return dateSlash.ReplaceAllString(code, `$1\.`)
}

var (
	optionalDecimals = regexp.MustCompile(`\.0*(#+)`)
	general          = regexp.MustCompile(`(?i)\bGeneral\b`)
	decimals         = regexp.MustCompile(`\.\d+`)
)

// withFixedDecimals returns a format that shows all its decimals, and how many of them are
// optional. Excelize would pad them with zeros, and drop the unit beside "General".
func withFixedDecimals(code string) (fixed string, optional int) {
	code = general.ReplaceAllString(code, "0.#########")
	fixed = optionalDecimals.ReplaceAllStringFunc(code, func(part string) string {
		optional = strings.Count(part, "#")
		return strings.ReplaceAll(part, "#", "0")
	})
	return fixed, optional
}

// trimDecimals removes at most so many zeros from the end of a number in text.
func trimDecimals(text string, optional int) string {
	if optional == 0 {
		return text
	}
	return decimals.ReplaceAllStringFunc(text, func(part string) string {
		keep := max(len(part)-optional, len(strings.TrimRight(part, "0")))
		return strings.TrimSuffix(part[:keep], ".")
	})
}

// pastHalf moves a number such as 1.005 away from zero by its 14th digit. A spreadsheet rounds such a
// half up, though in binary it may lie just below.
func pastHalf(plain string) string {
	zeros := 13 - len(strings.TrimLeft(strings.Replace(plain, ".", "", 1), "-0"))
	if zeros < 0 || !strings.HasSuffix(plain, "5") || !strings.Contains(plain, ".") || strings.Contains(plain, "E") {
		return plain
	}
	return plain + strings.Repeat("0", zeros) + "1"
}

// shown returns a stored number as the cell shows it, but with every digit of a long one.
func (f *formats) shown(stored string, s style) string {
	const textFormat, maxFormats = 49, 2000
	value, err := strconv.ParseFloat(stored, 64)
	if err != nil {
		return stored
	}
	if value == 0 {
		zero, text, fixed := s.forZero()
		if s = zero; fixed {
			return text
		}
	}
	plain := stored
	if strings.ContainsAny(stored, ".eE") { // A spreadsheet has 15 digits; the rest is noise.
		value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'g', 15, 64), 64)
		if plain = strconv.FormatFloat(value, 'f', -1, 64); len(plain) > 30 {
			plain = strconv.FormatFloat(value, 'G', -1, 64)
		}
	}
	if s.code == "@" || strings.EqualFold(s.code, "General") || (s.code == "" && (s.id == 0 || s.id == textFormat)) {
		return plain
	}
	code, optional := withFixedDecimals(s.code)
	id, known := f.ids[s]
	if !known && len(f.ids) < maxFormats {
		wanted := &excelize.Style{NumFmt: s.id}
		if s.code != "" {
			wanted = &excelize.Style{CustomNumFmt: new(withDateDots(code))}
		}
		id, _ = f.scratch.NewStyle(wanted) // A format that is refused leaves the number plain.
		f.ids[s] = id
	}
	if id == 0 || f.scratch.SetCellDefault(scratchSheet, scratchCell, pastHalf(plain)) != nil ||
		f.scratch.SetCellStyle(scratchSheet, scratchCell, scratchCell, id) != nil {
		return plain
	}
	text, err := f.scratch.GetCellValue(scratchSheet, scratchCell)
	if err != nil || (strings.Contains(text, "E+") && len(plain) > 11 && !strings.Contains(plain, ".")) {
		return plain
	}
	if strings.Contains(s.code, " %") && !strings.Contains(text, " %") { // Excelize drops that space.
		text = strings.Replace(text, "%", " %", 1)
	}
	if text = trimDecimals(text, optional); !strings.ContainsAny(text, "123456789") && value < 0 {
		return strings.Replace(text, "-", "", 1) // It is rounded to zero.
	}
	if value < 0 && strings.Contains(strings.ToLower(s.code), "[red]") && !strings.ContainsAny(text, "-−(") {
		return "-" + strings.TrimSpace(text) // Only its colour shows the sign.
	}
	return text
}
