// Package picture decodes the pages of PNG, JPEG and TIFF files, as a viewer shows them.
package picture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"

	"golang.org/x/image/draw"
	"golang.org/x/image/tiff"

	"github.com/assay/assay"
)

// Page is one picture of a file.
type Page struct {
	data []byte
	// directory is where a TIFF describes the page.
	directory uint32
}

// Pages returns the pictures of a file, but no more than one past limit.
func Pages(data []byte, limit int) []Page {
	order := byteOrder(data)
	if order == nil {
		return []Page{{data: data}}
	}
	const subfileType, thumbnail = 254, 1
	var pages []Page
	seen := map[uint32]bool{0: true}
	for at := order.Uint32(data[4:]); !seen[at] && len(pages) <= limit; {
		seen[at] = true
		tags, next := directory(data, at)
		if tags.number(subfileType, 0)&thumbnail == 0 || len(pages) == 0 {
			pages = append(pages, Page{data, at})
		}
		at = next
	}
	return pages
}

func byteOrder(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 8:
	case string(data[:4]) == "II*\x00":
		return binary.LittleEndian
	case string(data[:4]) == "MM\x00*":
		return binary.BigEndian
	}
	return nil
}

// reader returns the file. The decoder reads the first page of a TIFF, so the header is made to point to this one.
func (p Page) reader() io.Reader {
	if p.directory == 0 {
		return bytes.NewReader(p.data)
	}
	header := bytes.Clone(p.data[:8])
	byteOrder(p.data).PutUint32(header[4:], p.directory)
	return io.MultiReader(bytes.NewReader(header), bytes.NewReader(p.data[8:]))
}

// Pixels returns the page's width times its height, without decoding it.
func (p Page) Pixels() (int64, error) {
	if tags, _ := directory(p.data, p.directory); tags.hasJPEG() {
		return min(tags.number(tagWidth, 0), math.MaxInt32) * tags.number(tagHeight, 0), nil
	}
	decode := png.DecodeConfig
	if p.directory != 0 {
		decode = tiff.DecodeConfig
	} else if p.isJPEG() {
		decode = jpeg.DecodeConfig
	}
	config, err := decode(p.reader())
	if err != nil {
		return 0, unreadable(err)
	}
	return int64(config.Width) * int64(config.Height), nil
}

func (p Page) isJPEG() bool { return bytes.HasPrefix(p.data, []byte("\xff\xd8")) }

func unreadable(err error) error {
	return fmt.Errorf("the picture is damaged, or is stored in a way that cannot be read (%w)", err)
}

// Image returns the page as PNG or JPEG, turned as its file says, and its size.
func (p Page) Image(maxPixels int) (assay.Image, image.Point, error) {
	if pixels, err := p.Pixels(); err != nil {
		return assay.Image{}, image.Point{}, err
	} else if pixels > int64(maxPixels) || pixels <= 0 {
		err = fmt.Errorf("the picture has %d pixels, and may have %d (MaxPixels)", pixels, maxPixels)
		return assay.Image{}, image.Point{}, err
	}
	decoded, format, err := p.decode()
	if err != nil {
		return assay.Image{}, image.Point{}, unreadable(err)
	}
	orientation := p.orientation()
	if orientation < 2 || orientation > 8 {
		if format != "tiff" {
			return assay.Image{MediaType: "image/" + format, Data: p.data}, decoded.Bounds().Size(), nil
		}
	} else {
		decoded = oriented(decoded, orientation)
	}
	encoded, err := Encode(decoded, format == "jpeg")
	return encoded, decoded.Bounds().Size(), err
}

func (p Page) decode() (decoded image.Image, format string, err error) {
	if tags, _ := directory(p.data, p.directory); tags.hasJPEG() {
		decoded, err = tags.decodeJPEG()
		return decoded, "tiff", err
	}
	return image.Decode(p.reader())
}

// orientation returns the Exif code that says how a camera was held.
func (p Page) orientation() uint32 {
	const tag = 274
	data, at := p.data, p.directory
	if p.isJPEG() {
		if _, data, _ = bytes.Cut(data[:min(len(data), 1<<17)], []byte("Exif\x00\x00")); byteOrder(data) != nil {
			at = byteOrder(data).Uint32(data[4:])
		}
	}
	tags, _ := directory(data, at)
	return uint32(tags.number(tag, 0))
}

func oriented(src image.Image, orientation uint32) image.Image {
	width, height := src.Bounds().Dx(), src.Bounds().Dy()
	out := image.NewRGBA(image.Rect(0, 0, width, height))
	if orientation >= 5 {
		out.Rect, out.Stride = image.Rect(0, 0, height, width), 4*height
	}
	row := image.NewRGBA(image.Rect(0, 0, width, 1))
	for y := range height {
		draw.Draw(row, row.Rect, src, src.Bounds().Min.Add(image.Pt(0, y)), draw.Src)
		for x := range width {
			right, bottom := width-1-x, height-1-y
			to := [...][2]int{
				2: {right, y}, {right, bottom}, {x, bottom}, {y, x}, {bottom, x}, {bottom, right}, {y, right},
			}[orientation]
			copy(out.Pix[out.PixOffset(to[0], to[1]):], row.Pix[4*x:4*x+4])
		}
	}
	return out
}

// Encode returns a picture as PNG, or as JPEG if it is a photo.
func Encode(picture image.Image, photo bool) (assay.Image, error) {
	var out bytes.Buffer
	if photo {
		err := jpeg.Encode(&out, picture, &jpeg.Options{Quality: 92})
		return assay.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
	}
	err := (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, picture)
	return assay.Image{MediaType: "image/png", Data: out.Bytes()}, err
}

// Reduce returns a picture whose longer side has at most so many pixels, in few enough bytes for a model's API.
func Reduce(encoded assay.Image, side int) (assay.Image, error) {
	const maxBytes = 3 << 20
	config, _, err := image.DecodeConfig(bytes.NewReader(encoded.Data))
	longer := max(config.Width, config.Height)
	if err == nil && longer <= side && len(encoded.Data) <= maxBytes {
		return encoded, nil
	}
	src, format, err := image.Decode(bytes.NewReader(encoded.Data))
	if err != nil {
		return encoded, unreadable(err)
	}
	// Steps of at most a half skip no pixel, and need none of the large buffers of a finer scaler.
	small := src
	for first := true; first || longer > side; first = false {
		longer = max(min(side, longer), (longer+1)/2)
		whole := max(config.Width, config.Height)
		next := image.NewRGBA(image.Rect(0, 0, max(config.Width*longer/whole, 1), max(config.Height*longer/whole, 1)))
		draw.Draw(next, next.Rect, image.White, image.Point{}, draw.Src)
		draw.ApproxBiLinear.Scale(next, next.Rect, small, small.Bounds(), draw.Over, nil)
		small = next
	}
	if encoded, err = Encode(small, format == "jpeg"); len(encoded.Data) > maxBytes {
		return Encode(small, true)
	}
	return encoded, err
}
