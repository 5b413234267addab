package mail

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/richardlehane/mscfb"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/internal/input/htmlmd"
)

// Storage is a folder of a compound file, the container of Outlook's messages and of older Office files.
type Storage struct {
	streams map[string][]byte
	folders map[string]*Storage
}

var errCompound = errors.New("the Outlook or Office file is damaged or cut off")

// OpenCompound reads a compound file into memory.
func OpenCompound(b *compose.Builder, data []byte) (*Storage, error) {
	file, err := mscfb.New(bytes.NewReader(data))
	if err != nil {
		return nil, errCompound
	}
	root := &Storage{map[string][]byte{}, map[string]*Storage{}}
	for _, entry := range file.File[1:] {
		folder := root
		for _, name := range entry.Path {
			if folder.folders[name] == nil {
				folder.folders[name] = &Storage{map[string][]byte{}, map[string]*Storage{}}
			}
			folder = folder.folders[name]
		}
		size := entry.FileInfo().Size()
		if size > int64(len(data)) {
			return nil, errCompound
		} else if err := b.Unpack(size); err != nil {
			return nil, err
		}
		folder.streams[entry.Name] = make([]byte, size)
		if _, err := io.ReadFull(entry, folder.streams[entry.Name]); err != nil {
			return nil, errCompound
		}
	}
	return root, nil
}

// Has reports whether s holds a stream of that name.
func (s *Storage) Has(name string) bool { return s.streams[name] != nil }

// IsMessage reports whether s is an Outlook message.
func (s *Storage) IsMessage() bool { return s.Has(fixedProperties) }

const fixedProperties = "__properties_version1.0"

func (s *Storage) binary(id string) []byte { return s.streams["__substg1.0_"+id+"0102"] }

// text returns a property that is stored in UTF-16, or else in the code page.
func (s *Storage) text(id string, codePage int) string {
	if wide := s.streams["__substg1.0_"+id+"001F"]; wide != nil {
		// It replaces what is broken.
		text, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewDecoder().Bytes(wide)
		return strings.TrimRight(string(text), "\x00")
	}
	return strings.TrimRight(inCodePage(s.streams["__substg1.0_"+id+"001E"], codePage), "\x00")
}

// number returns a property of fixed size, or 0. They are 16 bytes each, after a header of 8, 24 or 32.
func (s *Storage) number(id uint16) uint64 {
	stream := s.streams[fixedProperties]
	for entry := range slices.Chunk(stream[len(stream)%16:], 16) {
		const int32Type = 3
		if kind := binary.LittleEndian.Uint16(entry); binary.LittleEndian.Uint16(entry[2:]) != id {
			continue
		} else if kind == int32Type {
			return uint64(binary.LittleEndian.Uint32(entry[8:]))
		}
		return binary.LittleEndian.Uint64(entry[8:])
	}
	return 0
}

func (s *Storage) each(prefix string) (found []*Storage) {
	for _, name := range slices.Sorted(maps.Keys(s.folders)) {
		if strings.HasPrefix(name, prefix) {
			found = append(found, s.folders[name])
		}
	}
	return found
}

// charsets names the code pages that are not called "windows-" and their number.
var charsets = map[int]string{
	932: "shift_jis", 936: "gbk", 949: "euc-kr", 950: "big5",
	20866: "koi8-r", 28592: "iso-8859-2", 28595: "windows-1251",
	28605: "iso-8859-15", 50220: "shift_jis", 50221: "shift_jis", 51932: "shift_jis", 54936: "gb18030",
}

func inCodePage(data []byte, codePage int) string {
	if enc, err := htmlindex.Get(cmp.Or(charsets[codePage], "windows-"+strconv.Itoa(codePage))); err == nil {
		if text, err := enc.NewDecoder().Bytes(data); err == nil {
			return string(text)
		}
	}
	return decoded(data)
}

// Read writes an Outlook message and returns its attachments.
func (s *Storage) Read(b *compose.Builder) (attachments []compose.Attachment, _ error) {
	const messageCodePage, internetCodePage = 0x3FFD, 0x3FDE
	rich, err := unpackRTF(b, s.binary("1009"))
	codePage := cmp.Or(int(s.number(messageCodePage)), rtfCodePage(rich), int(s.number(internetCodePage)))
	headers := s.headers(codePage)
	writeHeaders(b, func(name string) string { return headers[name] })
	plain, html := s.text("1000", codePage), s.text("1013", codePage)
	if source := s.binary("1013"); source != nil {
		html = string(htmlmd.Decode(source, "text/html; charset="+internetCharset(int(s.number(internetCodePage)))))
	}
	if text, isHTML := readRTF(rich); isHTML {
		html = cmp.Or(html, text)
	} else if strings.TrimSpace(plain+html) == "" {
		if plain = text; err != nil {
			b.Warnf("the text of the message was not read: %v", err)
		}
	}
	writeBody(b, plain, html)
	for _, a := range s.each("__attach_version1.0_") {
		attachment := compose.Attachment{
			Name: cmp.Or(a.text("3707", codePage), a.text("3704", codePage), a.text("3001", codePage)),
			Data: a.binary("3701"), Inline: a.text("3712", codePage) != "",
		}
		if inner := a.folders["__substg1.0_3701000D"]; inner != nil && inner.IsMessage() {
			attachment.Read = inner.Read
		}
		attachments = append(attachments, attachment)
	}
	return attachments, nil
}

func internetCharset(codePage int) string {
	own := map[int]string{28595: "iso-8859-5", 50220: "iso-2022-jp", 50221: "iso-2022-jp", 51932: "euc-jp"}
	return cmp.Or(own[codePage], charsets[codePage], "windows-"+strconv.Itoa(codePage))
}

func (s *Storage) headers(codePage int) map[string]string {
	const recipientType, submitted, delivered, secondsTo1970 = 0x0C15, 0x0039, 0x0E06, 11_644_473_600
	person := func(s *Storage, nameID string, addressIDs ...string) string {
		name := s.text(nameID, codePage)
		for _, id := range addressIDs {
			if address := s.text(id, codePage); strings.Contains(address, "@") && address != name {
				return strings.TrimSpace(name + " <" + address + ">")
			}
		}
		return name
	}
	recipients := map[uint64][]string{}
	for _, r := range s.each("__recip_version1.0_") {
		kind := r.number(recipientType)
		recipients[kind] = append(recipients[kind], person(r, "3001", "39FE", "3003"))
	}
	headers := map[string]string{
		"Subject": cmp.Or(s.text("0037", codePage), s.text("0E1D", codePage)),
		"From":    cmp.Or(person(s, "0C1A", "5D01", "0C1F"), person(s, "0042", "5D02", "0065")),
		"To":      cmp.Or(strings.Join(recipients[1], ", "), s.text("0E04", codePage)),
		"Cc":      cmp.Or(strings.Join(recipients[2], ", "), s.text("0E03", codePage)),
	}
	if ticks := cmp.Or(s.number(submitted), s.number(delivered)); ticks > 0 {
		headers["Date"] = time.Unix(int64(ticks/1e7)-secondsTo1970, 0).UTC().Format(time.RFC1123Z)
	}
	return headers
}
