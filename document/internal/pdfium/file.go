package pdfium

import (
	"bytes"
	"context"
	"errors"
	"image"
	"math"
	"slices"

	"github.com/assay/assay/document/internal/compose"
)

// File is an open PDF. It serves one goroutine, under the context that opened it.
type File struct {
	*caller
	// Close frees the file's instance.
	Close func()
	Pages int
	// Scripted says that the content is an XFA form, which the pages may not show.
	Scripted bool

	doc, form uint64
	// attached holds the attachments of the pages that have been read.
	attached []uint64
}

// Open opens a PDF.
func (e *Engine) Open(ctx context.Context, data []byte, password string) (*File, error) {
	instance, end, err := e.instance(ctx)
	if err != nil {
		return nil, err
	}
	f := &File{Close: end}
	if f.caller, err = newCaller(ctx, instance); err == nil {
		err = f.load(data, password)
	}
	if err != nil {
		end()
		return nil, err
	}
	return f, nil
}

func (f *File) load(data []byte, password string) error {
	const errPassword, errSecurity, formXFA, formInfoBytes = 4, 5, 2, 256
	size := uint64(len(data))
	content := f.alloc(size + uint64(len(password)) + 1)
	copy(f.bytes(content, size), data)
	copy(f.bytes(content+size, uint64(len(password))), password)
	if f.doc = f.call("FPDF_LoadMemDocument", content, size, content+size); f.doc == 0 && f.err == nil {
		switch code := f.call("FPDF_GetLastError"); {
		case code == errPassword && password != "": // A file that is only locked against changes needs none.
			f.doc = f.call("FPDF_LoadMemDocument", content, size, 0)
			fallthrough
		case code == errPassword:
			if f.doc == 0 {
				return compose.ErrPassword
			}
		case code == errSecurity:
			return errors.New("it is encrypted with a certificate or by rights management")
		default:
			return errors.New("the PDF is damaged or cut off")
		}
	}
	f.Pages = int(f.count("FPDF_GetPageCount", f.doc))
	if kind := f.call("FPDF_GetFormType", f.doc); kind != 0 {
		info := f.alloc(formInfoBytes)
		copy(f.bytes(info, 1), []byte{1}) // Version 1, without any callback.
		f.form, f.Scripted = f.call("FPDFDOC_InitFormFillEnvironment", f.doc, info), kind == formXFA
	}
	return f.err
}

// Title returns the title in the file's properties.
func (f *File) Title() string { return f.text("FPDF_GetMetaText", f.doc, f.key("Title")) }

// Err returns the failure after which the file can no longer be used.
func (f *File) Err() error { return f.err }

// Attachments returns the files embedded in the document and in the pages that have been read.
func (f *File) Attachments(b *compose.Builder) ([]compose.Attachment, error) {
	var handles []uint64
	for i := range f.count("FPDFDoc_GetAttachmentCount", f.doc) {
		handles = append(handles, f.call("FPDFDoc_GetAttachment", f.doc, i))
	}
	var all []compose.Attachment
	for _, handle := range append(handles, f.attached...) {
		a := compose.Attachment{Name: f.text("FPDFAttachment_GetName", handle)}
		if f.call("FPDFAttachment_GetFile", handle, 0, 0, f.out) != 0 {
			size := uint64(f.word(0))
			if err := b.Unpack(int64(size)); err != nil {
				b.Warnf("an attachment was not read: %v", err)
				break
			}
			buffer := f.alloc(size)
			f.call("FPDFAttachment_GetFile", handle, buffer, size, f.out)
			a.Data = bytes.Clone(f.bytes(buffer, size))
			f.call("free", buffer)
		}
		// A page may point to a file that the document lists too.
		if len(f.attached) == 0 || !slices.ContainsFunc(all, func(old compose.Attachment) bool {
			return old.Name == a.Name && bytes.Equal(old.Data, a.Data)
		}) {
			all = append(all, a)
		}
	}
	return all, f.err
}

// Page is an open page. Its coordinates are points from the top left of the page as it is shown.
type Page struct {
	*File
	Width, Height float64

	number int
	handle uint64
	// shown maps the file's coordinates to the page's.
	shown matrix
}

// Page opens a page, counted from 1.
func (f *File) Page(number int) (*Page, error) {
	p := &Page{File: f, number: number, handle: f.call("FPDF_LoadPage", f.doc, uint64(number-1))}
	if p.handle == 0 {
		return nil, errors.Join(f.err, errors.New("the page is damaged"))
	}
	if f.form != 0 {
		f.call("FORM_OnAfterLoadPage", p.handle, f.form)
	}
	f.call("FPDF_GetPageBoundingBox", p.handle, f.out)
	left, top, right, bottom := f.float(0), f.float(1), f.float(2), f.float(3)
	turns := f.count("FPDFPage_GetRotation", p.handle) % 4
	p.shown = [4]matrix{
		{1, 0, 0, -1, -left, top}, {0, 1, 1, 0, -bottom, -left},
		{-1, 0, 0, 1, right, -bottom}, {0, -1, -1, 0, top, right},
	}[turns]
	if p.Width, p.Height = max(right-left, 1), max(top-bottom, 1); turns%2 == 1 {
		p.Width, p.Height = p.Height, p.Width
	}
	return p, f.err
}

// Close frees the page.
func (p *Page) Close() {
	if p.form != 0 {
		p.call("FORM_OnBeforeClosePage", p.handle, p.form)
	}
	p.call("FPDF_ClosePage", p.handle)
}

// Draw returns the page at so many dots an inch, or fewer if it would exceed maxPixels.
func (p *Page) Draw(dpi float64, maxPixels int, gray bool) (image.Image, error) {
	scale := min(dpi/72, math.Sqrt(float64(maxPixels)/(p.Width*p.Height)))
	area := image.Rect(0, 0, max(int(p.Width*scale), 1), max(int(p.Height*scale), 1))
	pixels, stride := p.draw(scale, area, gray)
	if p.err != nil {
		return nil, p.err
	}
	if gray {
		return &image.Gray{Pix: pixels, Stride: stride, Rect: area}, nil
	}
	return &image.RGBA{Pix: pixels, Stride: stride, Rect: area}, nil
}

// draw returns the pixels of a part of the scaled page, in one byte each or as RGBA.
func (p *Page) draw(scale float64, area image.Rectangle, gray bool) (pixels []byte, stride int) {
	const formatGray, formatBGRA, annotations, reverseBytes, white = 1, 4, 0x01, 0x10, 0xffffffff
	format, flags := uint64(formatBGRA), uint64(annotations|reverseBytes)
	if gray {
		format, flags = formatGray, annotations
	}
	width, height := uint64(area.Dx()), uint64(area.Dy())
	bitmap := p.call("FPDFBitmap_CreateEx", width, height, format, 0, 0)
	if bitmap == 0 {
		p.err = errors.Join(p.err, errors.New("the page is too large to draw"))
		return nil, 0
	}
	defer p.call("FPDFBitmap_Destroy", bitmap)
	p.call("FPDFBitmap_FillRect", bitmap, 0, 0, width, height, white)
	args := []uint64{
		bitmap, p.handle, uint64(uint32(-area.Min.X)), uint64(uint32(-area.Min.Y)),
		uint64(max(p.Width*scale, 1)), uint64(max(p.Height*scale, 1)), 0, flags,
	}
	p.call("FPDF_RenderPageBitmap", args...)
	if p.form != 0 {
		p.call("FPDF_FFLDraw", append([]uint64{p.form}, args...)...)
	}
	row := p.call("FPDFBitmap_GetStride", bitmap)
	return bytes.Clone(p.bytes(p.call("FPDFBitmap_GetBuffer", bitmap), row*height)), int(row)
}
