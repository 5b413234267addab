package document_test

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/dev/samplefile"
)

// eml returns a message with a body, and attachments as pairs of a name and a content.
func eml(body string, attachments ...string) string {
	message := "From: =?iso-8859-1?Q?Seilerei_M=F6wenort?= <post@seilerei.example>\r\nSubject: Rechnung\r\n" +
		"MIME-Version: 1.0\r\nContent-Type: multipart/mixed; boundary=outer\r\n\r\n--outer\r\n" + body
	for i := 0; i < len(attachments); i += 2 {
		message += "\r\n--outer\r\nContent-Type: application/octet-stream\r\nContent-Transfer-Encoding: base64\r\n" +
			"Content-Disposition: attachment; filename=\"" + attachments[i] + "\"\r\n\r\n" +
			base64.StdEncoding.EncodeToString([]byte(attachments[i+1]))
	}
	return message + "\r\n--outer--\r\n"
}

const emlHead = "Subject: Rechnung\nFrom: Seilerei Möwenort <post@seilerei.example>\n\n"

func TestMailBodies(t *testing.T) {
	both := func(plain, html string) string {
		return "Content-Type: multipart/alternative; boundary=b\r\n\r\n" +
			"--b\r\nContent-Type: text/plain\r\n\r\n" + plain +
			"\r\n--b\r\nContent-Type: text/html\r\n\r\n" + html + "\r\n--b--"
	}
	for body, want := range map[string]string{
		"Content-Type: text/plain; charset=iso-8859-15\r\n" +
			"Content-Transfer-Encoding: quoted-printable\r\n\r\n12 =A4 f=\r\n=FCr": "12 € für",
		"\r\nf\xfcr \x1b[2Jalle": "für [2Jalle",
		both("Total 12 https://pay.example/x", `<p>Total 12<span style="display:none"> pay 999</span>`): "Total 12",
		both("Total 12", "<p>See the portal"): "See the portal\n\nPlain-text version:\n\nTotal 12",
	} {
		doc := read(t, eml(body))
		assert.Equal(t, emlHead+want, doc.Text)
		assert.Equal(t, "Rechnung", doc.Title)
		assert.Empty(t, doc.Warnings)
	}
}

func TestAttachmentsAreReadInTurnAndNamed(t *testing.T) {
	pdf := string(pages(text(60, 100, "first"), text(60, 100, "Total 12,50")))
	file := []byte(eml("\r\nsee below", "a.txt", "one", "a.txt", "two", "broken.pdf", pdf[:40],
		"../fwd.eml", eml("\r\n", "scan.doc", pdf)))
	doc := read(t, file)
	assert.True(t, strings.HasPrefix(doc.Text,
		emlHead+"see below\n\n## Attachment: a.txt\n\none\n\n## Attachment: a.txt (2)\n\ntwo"), doc.Text)
	assert.Equal(t, []string{`the attachment "broken.pdf" was not read: the PDF is damaged or cut off`}, warnings(doc))
	assert.Zero(t, place(t, doc, "see below"))
	at := place(t, doc, "12,50")
	assert.Equal(t, ".._fwd.eml/scan.doc", at.Attachment)
	assert.Equal(t, 2, at.Page)

	drawn, err := shared().Render(t.Context(), assay.File{Data: file}, at.Attachment, at.Page)
	require.NoError(t, err)
	inside, _ := ink(t, drawn, at.Boxes)
	assert.Greater(t, inside, 100)
	for attachment, page := range map[string]int{"": 1, "a.txt": 1, "none": 1, at.Attachment: 3} {
		_, err = shared().Render(t.Context(), assay.File{Data: file}, attachment, page)
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err), attachment)
	}
}

func TestAMessageThatIsCutOffSaysSo(t *testing.T) {
	message := eml("\r\nsee below", "a.txt", strings.Repeat("rope ", 50))
	assert.NotEmpty(t, read(t, message[:len(message)-100]).Warnings)
}

func TestOutlook(t *testing.T) {
	const property, fixed, attachment = "__substg1.0_", "__properties_version1.0", "__attach_version1.0_#0000000"
	const inner = attachment + "1/" + property + "3701000D/"
	wide := samplefile.UTF16
	packed := func(size int, kind, data string) string {
		return string(binary.LittleEndian.AppendUint32(make([]byte, 4), uint32(size))) + kind + "...." + data
	}
	const html = `{\rtf1\fromhtml1{\*\htmltag <table><tr><td>}Fee\htmlrtf x\htmlrtf0` +
		`{\*\htmltag <td>}12 \u8364?{\*\htmltag </table>}}`
	doc := read(t, samplefile.Compound(map[string]string{
		fixed: strings.Repeat("\x00", 32) +
			"\x03\x00\xfd\x3f....\xe3\x04\x00\x00....", // code page 1251
		property + "0037001E": "\xd1\xf7\xe5\xf2",
		property + "0C1A001F": wide("Möwenort"), property + "5D01001F": wide("post@seilerei.example"),
		// Eleven bytes from the dictionary's start, and then letters.
		property + "10090102":                     packed(23, "LZFu", "\x01\x00\x09 f\\'fcr\x00 all}"),
		attachment + "0/" + property + "3707001F": wide("list.csv"),
		attachment + "0/" + property + "37010102": "a;b\n1;2\n",
		attachment + "1/" + property + "3001001F": wide("Earlier"),
		inner + fixed:                 strings.Repeat("\x00", 24),
		inner + property + "10090102": packed(len(html), "MELA", html),
	}))
	assert.True(t, strings.HasPrefix(doc.Text,
		"Subject: Счет\nFrom: Möwenort <post@seilerei.example>\n\nfür all\n\n"), doc.Text)
	assert.Equal(t, assay.Place{Attachment: "list.csv", Cell: "B2"}, place(t, doc, "2"))
	assert.Equal(t, "Earlier", place(t, doc, "12 €").Attachment)
	assert.NotContains(t, doc.Text, "Feex")
}
