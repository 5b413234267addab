package table

import (
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/assay/assay/internal/input/textenc"
)

// read returns the columns "id" and "name" of each row, or its error.
func read(text string) (got []string, err error) {
	t, err := Read(strings.NewReader(text), "id")
	if err != nil {
		return nil, err
	}
	for row, err := range t.Rows() {
		if err != nil {
			got = append(got, err.Error())
		} else {
			got = append(got, row.Cell(t.Column("id"))+"="+row.Cell(t.Column("name")))
		}
	}
	return got, nil
}

func TestEveryWayOfSavingReadsAlike(t *testing.T) {
	const plain = "id,name\n007,\"Müller, J.\"\n2,Groß\n"
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, _ := unicode.UTF16(order, bom).NewEncoder().String(plain)
		return text
	}
	for name, text := range map[string]string{
		"plain":         plain,
		"BOM and CRLF":  "\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
		"CR":            strings.ReplaceAll(plain, "\n", "\r"),
		"UTF-16":        utf16(unicode.LittleEndian, unicode.UseBOM),
		"bare UTF-16":   utf16(unicode.BigEndian, unicode.IgnoreBOM),
		"windows-1252":  "id;name\n007;M\xfcller, J.\n2;Gro\xdf",
		"decomposed":    "id\tname\n007\tMu\u0308ller, J.\n2\tGroß\n",
		"title":         "sep=;\nExport \"März\", alle;;\nID;;\n;;\n ID ;Name;\n007 ; Müller, J.;\n;;\n\n ID ;Name;\n2;Groß;;\n",
		"fenced":        "```csv\n" + plain + "```\n",
		"text formulas": "name|id\nMüller, J.|\"=\"\"007\"\"\"\nGroß|2\n",
	} {
		got, err := read(text)
		require.NoError(t, err, name)
		assert.Equal(t, []string{"007=Müller, J.", "2=Groß"}, got, name)
	}
}

func TestBadRowsAreNamedAndTheRestGoesOn(t *testing.T) {
	got, err := read("id,name\n1,a,b\n2,a\"b\n3\n4,\"open\n5,x\n")
	require.NoError(t, err)
	require.Len(t, got, 4)
	assert.Contains(t, got[0], "line 2 has more cells")
	assert.Contains(t, got[1], "line 3 has a stray")
	assert.Equal(t, "3=", got[2])
	assert.Contains(t, got[3], "line 5 has a stray or unclosed")
}

func TestItems(t *testing.T) {
	for text, want := range map[string][]string{
		"\n[{},\r\n\"a\"]":       {"item 1={}", `item 2="a"`},
		"{}\r\r{\n \"a\": 1\n},": {"line 1={}", "line 2=", "line 3={\n \"a\": 1\n}"},
		"{\n\"a\": 1\n":          {"line 1={\n\"a\": 1"},
		"[1] a\n{\nb":            {"line 1=[1] a", "line 2={", "line 3=b"},
	} {
		f, err := Open(strings.NewReader(text))
		require.NoError(t, err)
		var got []string
		for item, err := range f.Items() {
			require.NoError(t, err)
			require.Less(t, len(got), len(want), "%q has too many items", text)
			got = append(got, item.Place()+"="+string(item.JSON()))
		}
		assert.Equal(t, want, got)
	}
}

func TestRefusals(t *testing.T) {
	for text, want := range map[string]string{
		"": "column named id", "a,b\n1,2": "column named id", "PK\x03\x04…": "save it as CSV", "ab\x00\x00": "binary",
	} {
		_, err := read(text)
		assert.ErrorContains(t, err, want)
	}
}

func TestFormulasStayTextAndReadBack(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	for _, row := range [][]string{{"id", "name"}, {"=1+1", "'@x"}, {"+49", "O'Neil"}} {
		require.NoError(t, w.Write(row...))
	}
	require.NoError(t, w.Flush())
	assert.Equal(t, "\ufeffid,name\n'=1+1,''@x\n'+49,O'Neil\n", out.String())
	got, err := read(out.String())
	require.NoError(t, err)
	assert.Equal(t, []string{"=1+1='@x", "+49=O'Neil"}, got)
}

func TestWriteDropsControlCodes(t *testing.T) {
	var out strings.Builder
	w := NewWriter(&out)
	require.NoError(t, errors.Join(w.Write("a\x1b[2J\u009bb\u202ec\u2066", "\x07=1", "d\r\ne\rf\u200dg"), w.Flush()))
	assert.Equal(t, "\ufeffa[2Jbc,'=1,\"d\ne f\u200dg\"\n", out.String())
}

// endless repeats a text, and counts the bytes that are read.
type endless struct {
	text string
	read int
}

func (e *endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = e.text[(e.read+i)%len(e.text)]
	}
	e.read += len(p)
	return len(p), nil
}

func TestAnEndlessRowIsRefusedEarly(t *testing.T) {
	body := &endless{text: strings.Repeat("x", 999) + "\n"}
	table, err := Read(io.MultiReader(strings.NewReader("id,name\n1,\""), body), "id")
	require.NoError(t, err)
	for _, err = range table.Rows() {
		require.ErrorContains(t, err, "a row is longer than")
	}
	require.Error(t, err)
	assert.Less(t, body.read, maxRowBytes+4*headBytes)

	body = &endless{text: "a,b\n"}
	_, err = Read(body, "id")
	require.ErrorIs(t, err, ErrNoHeader)
	assert.Less(t, body.read, 2*headBytes)
}

// FuzzRoundTrip checks that a cell is read as it was written, and never as a formula.
func FuzzRoundTrip(f *testing.F) {
	f.Add("=1+1")
	f.Add("'@a;b\n\"c\"")
	f.Fuzz(func(t *testing.T, cell string) {
		cell = norm.NFC.String(strings.TrimFunc(cell, isBlank))
		if !utf8.ValidString(cell) || textenc.Plain(cell) != cell ||
			strings.IndexByte(cell, 0xdf) >= 0 || len(cell) > 1000 {
			t.Skip("reading changes these on purpose")
		}
		var out strings.Builder
		w := NewWriter(&out)
		require.NoError(t, errors.Join(w.Write("id", "name"), w.Write("1", cell), w.Flush()))
		stock, err := csv.NewReader(strings.NewReader(out.String())).ReadAll()
		require.NoError(t, err)
		require.NotEqual(t, 0, strings.IndexAny(stock[1][1], "=+-@"))
		got, err := read(out.String())
		require.NoError(t, err)
		require.Equal(t, []string{"1=" + cell}, got)
	})
}

func FuzzRead(f *testing.F) {
	f.Add("Titel\r\nid;name\r\n1;\"a\nb\"\r\n")
	f.Add("\xff\xfei\x00d\x00")
	f.Fuzz(func(t *testing.T, text string) {
		got, _ := read(text)
		for _, row := range got {
			assert.Equal(t, strings.ToValidUTF8(row, "?"), row)
		}
	})
}
