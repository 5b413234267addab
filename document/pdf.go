package document

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/einvoice"
	"github.com/assay/assay/document/internal/order"
	"github.com/assay/assay/document/internal/pdfium"
	"github.com/assay/assay/document/internal/picture"
)

func (j *job) readPDF(b *compose.Builder, data []byte) ([]compose.Attachment, error) {
	file, err := j.pdf.Open(j.ctx, data, j.opts.Password)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if err := b.AddPages(file.Pages); err != nil {
		return nil, err
	}
	if end := bytes.TrimRight(data, "\x00 \r\n"); !bytes.Contains(end[max(len(end)-4096, 0):], []byte("%%EOF")) {
		b.Warnf("the PDF is cut off, so text may be missing")
	}
	if file.Scripted {
		b.Warnf("the PDF is an XFA form, whose content was not read: print it to a PDF")
	}
	b.Title = file.Title()
	writer := order.NewWriter(b)
	for number := 1; number <= file.Pages && b.Text >= 0; number++ {
		b.Begin(assay.Region{Page: number})
		if err := j.readPage(b, writer, file, number); file.Err() != nil {
			return nil, fmt.Errorf("page %d: %w", number, file.Err())
		} else if err != nil {
			if err := j.skip(b, fmt.Sprintf("page %d", number), err); err != nil {
				return nil, err
			}
		}
	}
	b.Begin(assay.Region{})
	attachments, err := file.Attachments(b)
	if err != nil {
		return nil, err
	}
	return j.takeInvoice(b, attachments)
}

// readPage writes a page's own text, and what OCR finds if that text is missing or of no use.
func (j *job) readPage(b *compose.Builder, writer *order.Writer, file *pdfium.File, number int) error {
	page, err := file.Page(number)
	if err != nil {
		return err
	}
	defer page.Close()
	content, err := page.Content()
	if err != nil {
		return err
	}
	if content.Hidden > 0 {
		b.Warnf("page %d: text that a reader cannot see was left out (words: %d)", number, content.Hidden)
	}
	reason := needsOCR(content)
	if reason == "" {
		if content.Garbled > 0 {
			b.Warnf("page %d: text whose font does not name its letters was left out (words: %d)",
				number, content.Garbled)
		}
		if content.BarePicture > compose.LargePicture {
			b.Warnf("page %d: a large picture was not read", number)
		}
		writer.Page(content.Page)
		return nil
	}
	return j.recognize(b, writer, scan{content.Page, reason}, func() (assay.Image, error) {
		const dpi, maxPixels = 300, 20_000_000
		drawn, err := page.Draw(dpi, min(j.opts.MaxPixels, maxPixels), true)
		if err != nil {
			return assay.Image{}, err
		}
		return picture.Encode(drawn, false)
	})
}

// needsOCR says why a page's own text is not all that it says, or returns "".
func needsOCR(c pdfium.Content) string {
	// A scanner or a mail room may stamp a few words on a picture of a page.
	const stamp, outlines = 40, 1000
	switch few := len(c.Words) < stamp; {
	case c.Garbled > len(c.Words)/10:
		return "its font does not name its letters"
	case len(c.Words) == 0 && c.Pictured > 0, few && c.Pictured > 0.4:
		return "it is a picture"
	case len(c.Words) == 0 && c.Shapes > 10, few && c.Shapes > outlines:
		return "it is a drawing"
	}
	return ""
}

var invoiceName = regexp.MustCompile(`(?i)^(factur-x|zugferd-invoice|xrechnung)\.xml$`)

// takeInvoice turns an embedded e-invoice into metadata, and returns the other attachments.
func (j *job) takeInvoice(b *compose.Builder, attachments []compose.Attachment) ([]compose.Attachment, error) {
	isInvoice := func(a compose.Attachment) bool {
		return invoiceName.MatchString(a.Name) || Format(a.Data) == "einvoice"
	}
	if j.opts.IgnoreInvoiceXML {
		return slices.DeleteFunc(attachments, isInvoice), nil
	}
	i := slices.IndexFunc(attachments, func(a compose.Attachment) bool { return invoiceName.MatchString(a.Name) })
	if i < 0 {
		i = slices.IndexFunc(attachments, isInvoice)
	}
	printed, err := b.Document()
	if i < 0 || err != nil || printed.Text == "" { // With no page to read, the XML is read as any attachment.
		return attachments, err
	}
	xml := attachments[i]
	attachments = slices.Delete(attachments, i, i+1)
	invoice, err := einvoice.Parse(j.ctx, xml.Data)
	if err == nil && Format(xml.Data) != "einvoice" {
		err = errors.New("it is in neither CII nor UBL")
	}
	if err != nil {
		return attachments, j.skip(b, fmt.Sprintf("the attachment %q", xml.Name), err)
	}
	invoice.Compare(printed.Text)
	invoice.Record(b)
	return attachments, nil
}
