package picture

import (
	"bytes"
	"errors"
	"image"
	"image/jpeg"

	"golang.org/x/image/draw"
)

// These are tags of TIFF.
const (
	tagWidth, tagHeight, tagCompression = 256, 257, 259
	tagStrips, tagStripSizes, tagTables = 273, 279, 347
)

// field is an entry of a directory: so many numbers of one size.
type field struct {
	size int
	data []byte
}

// tags are the fields of a directory in a file.
type tags struct {
	file   []byte
	fields map[uint16]field
}

// number returns the i-th number of a field, or 0.
func (t tags) number(tag uint16, i int) int64 {
	switch f := t.fields[tag]; {
	case f.size < 2 || (i+1)*f.size > len(f.data):
		return 0
	case f.size == 2:
		return int64(byteOrder(t.file).Uint16(f.data[2*i:]))
	default:
		return int64(byteOrder(t.file).Uint32(f.data[4*i:]))
	}
}

// directory returns a directory of TIFF or Exif, and where the next one is.
func directory(data []byte, at uint32) (t tags, next uint32) {
	const short, long, entryBytes, maxEntries = 3, 4, 12, 500
	order, t := byteOrder(data), tags{data, map[uint16]field{}}
	if order == nil || uint64(at)+2 > uint64(len(data)) {
		return t, 0
	}
	count, rest := int(order.Uint16(data[at:])), data[at+2:]
	if len(rest) < count*entryBytes+4 || count > maxEntries {
		return t, 0
	}
	for ; count > 0; count, rest = count-1, rest[entryBytes:] {
		f := field{size: max(map[uint16]int{short: 2, long: 4}[order.Uint16(rest[2:])], 1), data: rest[8:entryBytes]}
		if length := int64(f.size) * int64(order.Uint32(rest[4:])); length > 4 {
			f.data = section(data, int64(order.Uint32(f.data)), length)
		}
		t.fields[order.Uint16(rest)] = f
	}
	return t, order.Uint32(rest)
}

// section returns so many bytes from an offset, or nil if there are fewer.
func section(data []byte, offset, length int64) []byte {
	if offset+length > int64(len(data)) {
		return nil
	}
	return data[offset : offset+length]
}

// hasJPEG reports whether the page is stored as strips of JPEG, as office scanners store colour.
func (t tags) hasJPEG() bool { return t.number(tagCompression, 0) == 7 }

// decodeJPEG decodes such a page. The strips may share their tables.
func (t tags) decodeJPEG() (image.Image, error) {
	const start, end = "\xff\xd8", "\xff\xd9"
	page := image.NewRGBA(image.Rect(0, 0, int(t.number(tagWidth, 0)), int(t.number(tagHeight, 0))))
	tables := bytes.TrimSuffix(bytes.TrimPrefix(t.fields[tagTables].data, []byte(start)), []byte(end))
	const maxTables, padding = 1 << 12, 32
	tables = tables[:min(len(tables), maxTables)]
	for i, y, left := 0, 0, int64(len(t.file)); y < page.Rect.Dy(); i++ {
		data := section(t.file, t.number(tagStrips, i), t.number(tagStripSizes, i))
		if left -= int64(len(data)); left < 0 || len(data) == 0 {
			return nil, errors.New("its strips are missing or overlap")
		}
		data = bytes.Join([][]byte{[]byte(start), tables, bytes.TrimPrefix(data, []byte(start))}, nil)
		size, err := jpeg.DecodeConfig(bytes.NewReader(data))
		if err != nil {
			return nil, err
		} else if size.Height == 0 || size.Height > page.Rect.Dy()+padding || size.Width > page.Rect.Dx()+padding {
			return nil, errors.New("a strip does not fit the page")
		}
		strip, err := jpeg.Decode(bytes.NewReader(data))
		if err != nil {
			return nil, err
		}
		draw.Draw(page, strip.Bounds().Add(image.Pt(0, y)), strip, image.Point{}, draw.Src)
		y += size.Height
	}
	return page, nil
}
