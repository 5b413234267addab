package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/einvoice"
	"github.com/assay/assay/document/internal/mail"
	"github.com/assay/assay/document/internal/office"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/input/table"
	"github.com/assay/assay/internal/input/textenc"
)

// headBytes is how much of a file decides its format.
const headBytes = 64 << 10

var (
	signatures = map[string]string{
		"%PDF-": "pdf", "\x89PNG\r\n": "png", "\xff\xd8\xff": "jpeg", "II*\x00": "tiff", "MM\x00*": "tiff",
		"PK\x03\x04": "zip", "\xd0\xcf\x11\xe0": "compound", `{\rtf`: "", "%!PS-": "",
	}
	// A PDF may follow what a mail program or web server has put before it.
	latePDF   = regexp.MustCompile(`%PDF-\d\.\d\s+(%.*\s+)*\d+ \d+ obj`)
	pageStart = regexp.MustCompile(`(?is)^\s*(?:<\?xml.*?>\s*|<!--.*?-->\s*)*<(?:!doctype html|html|head|body)\b`)
)

// Format says what a file is, by its first 64 KiB: "pdf", "png", "jpeg", "tiff",
// "zip" (as Office files are), "compound" (as Outlook's messages and encrypted
// Office files are), "mail", "einvoice", "html", "csv" or "text". It returns ""
// for any other kind of file.
func Format(data []byte) string {
	for signature, format := range signatures {
		if bytes.HasPrefix(data, []byte(signature)) {
			return format
		}
	}
	head, _ := textenc.Decode(data[:min(len(data), headBytes)]) // It may end inside a character.
	controls := 0
	for i := range len(head) {
		if c := head[i]; c < ' ' && (c < '\t' || c > '\r') && c != 0x1b {
			controls++
		}
	}
	head = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n").Replace(head)
	switch {
	case mail.IsMIME(head):
		return "mail"
	case latePDF.Match(data[:min(len(data), 1100)]):
		return "pdf"
	case controls > 1+len(head)/50:
		return ""
	case einvoice.Is(head):
		return "einvoice"
	case pageStart.MatchString(head):
		return "html"
	case len(data) >= headBytes:
		head = head[:strings.LastIndexByte(head, '\n')+1]
	}
	if table.Separator(head) != 0 {
		return "csv"
	}
	return "text"
}

// content writes what a file itself says, and returns its attachments.
func (j *job) content(b *compose.Builder, file compose.Attachment) ([]compose.Attachment, error) {
	if file.Read != nil {
		return file.Read(b)
	}
	switch format := Format(file.Data); format {
	case "pdf":
		return j.readPDF(b, file.Data)
	case "png", "jpeg", "tiff":
		return nil, j.readPictures(b, file.Data)
	case "zip":
		return nil, office.Read(j.ctx, b, file.Data)
	case "compound":
		return j.readCompound(b, file.Data)
	case "mail":
		return mail.ReadMIME(b, file.Data)
	case "einvoice":
		invoice, err := einvoice.Parse(j.ctx, file.Data)
		if err != nil {
			return nil, err
		}
		invoice.Record(b)
		return invoice.Write(b), nil
	case "html":
		page, err := mail.HTML(string(htmlmd.Decode(file.Data, "")))
		if err != nil {
			return nil, err
		}
		b.Title, b.Metadata = page.Title, page.Metadata
		b.Paragraph(page.Markdown)
		return nil, nil
	case "csv", "text":
		return nil, j.readText(b, file.Data, format == "csv")
	}
	return nil, unknownFormat(file.Data)
}

func (j *job) readCompound(b *compose.Builder, data []byte) ([]compose.Attachment, error) {
	storage, err := mail.OpenCompound(b, data)
	switch {
	case err != nil:
		return nil, err
	case storage.IsMessage():
		return storage.Read(b)
	case storage.Has("EncryptedPackage"):
		if j.opts.Password != "" {
			plain, err := excelize.Decrypt(data, &excelize.Options{Password: j.opts.Password})
			if err == nil && Format(plain) == "zip" {
				return nil, office.Read(j.ctx, b, plain)
			}
		}
		return nil, ErrPassword
	}
	return nil, errors.New("it is in a format of Office 2003 or earlier: save it as DOCX, XLSX or PPTX")
}

// unknownFormat names a file that cannot be read, if it is of a well-known kind.
func unknownFormat(data []byte) error {
	const picture, archive = " picture: save it as PNG or JPEG", " archive: unpack it first"
	for _, known := range []struct {
		at              int
		signature, name string
	}{
		{0, `{\rtf`, "RTF: save it as DOCX or PDF"}, {0, "%!PS-", "PostScript: save it as PDF"},
		{0, "GIF8", "a GIF" + picture}, {8, "WEBP", "a WebP" + picture}, {4, "ftyphei", "a HEIC" + picture},
		{0, "BM", "a BMP" + picture}, {0, "\x1f\x8b", "a gzip" + archive}, {0, "7z\xbc\xaf", "a 7z" + archive},
		{0, "Rar!", "a RAR" + archive},
		{0, "\x78\x9f\x3e\x22", "Outlook's winmail.dat: have it sent as HTML or plain text"},
	} {
		if bytes.HasPrefix(data[min(known.at, len(data)):], []byte(known.signature)) {
			return fmt.Errorf("its format is not supported; it is %s", known.name)
		}
	}
	return errors.New("its format is unknown; " +
		"it is not PDF, PNG, JPEG, TIFF, DOCX, XLSX, PPTX, mail, an e-invoice or text")
}
