// Package samplefile builds small files for tests and drills. All that they say is invented.
package samplefile

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
)

// CacheDir returns the folder in which the command line keeps the compiled PDF engine, so that tests share it.
func CacheDir() string {
	dir, err := os.UserCacheDir()
	if err != nil {
		return ""
	}
	return filepath.Join(dir, "assay", "pdf")
}

// PDF describes a file of pages of 600 by 800 points, with the font /F.
type PDF struct {
	// Pages are content streams.
	Pages []string
	// Page, Resources and Catalog are further entries of those dictionaries.
	Page, Resources, Catalog string
	// Objects are numbered from 4.
	Objects []string
	// Attachment is embedded under the name AttachmentName.
	AttachmentName, Attachment string
}

// Text returns the operators that write text in 10 points, from the page's top left.
func Text(x, y float64, text string) string {
	encoded, _ := charmap.Windows1252.NewEncoder().String(text)
	return fmt.Sprintf("BT /F 10 Tf %g %g Td <%x> Tj ET\n", x, 800-y, encoded)
}

// Lines is Text for lines below each other. A tab moves on by 120 points.
func Lines(x, y float64, lines ...string) string {
	var ops strings.Builder
	for i, line := range lines {
		for k, cell := range strings.Split(line, "\t") {
			ops.WriteString(Text(x+120*float64(k), y+12*float64(i), cell))
		}
	}
	return ops.String()
}

// Stream returns a stream object with further entries in its dictionary.
func Stream(entries, content string) string {
	return fmt.Sprintf("<< /Length %d %s >>\nstream\n%s\nendstream", len(content), entries, content)
}

// Bytes returns the file.
func (p PDF) Bytes() []byte {
	const font = "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica /Encoding /WinAnsiEncoding >>"
	objects := append([]string{"", "", font}, p.Objects...)
	add := func(object string) int {
		objects = append(objects, object)
		return len(objects)
	}
	var kids strings.Builder
	for _, content := range p.Pages {
		const page = "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 600 800] /Contents %d 0 R " +
			"/Resources << /Font << /F 3 0 R >> %s >> %s >>"
		fmt.Fprintf(&kids, "%d 0 R ", add(fmt.Sprintf(page, add(Stream("", content)), p.Resources, p.Page)))
	}
	if p.AttachmentName != "" {
		const names = " /Names << /EmbeddedFiles << /Names " +
			"[(%s) << /Type /Filespec /F (%[1]s) /EF << /F %d 0 R >> >>] >> >>"
		p.Catalog += fmt.Sprintf(names, p.AttachmentName, add(Stream("", p.Attachment)))
	}
	objects[0] = "<< /Type /Catalog /Pages 2 0 R " + p.Catalog + " >>"
	objects[1] = fmt.Sprintf("<< /Type /Pages /Kids [%s] /Count %d >>", &kids, len(p.Pages))
	file, table := []byte("%PDF-1.7\n"), fmt.Appendf(nil, "xref\n0 %d\n0000000000 65535 f \n", len(objects)+1)
	for i, object := range objects {
		table = fmt.Appendf(table, "%010d 00000 n \n", len(file))
		file = fmt.Appendf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	const trailer = "%strailer\n<< /Size %d /Root 1 0 R >>\nstartxref\n%d\n%%%%EOF\n"
	return fmt.Appendf(file, trailer, table, len(objects)+1, len(file))
}

// Office returns an Office file with the part main.xml and further parts. Each of
// those is named as its relationship is, and main.xml refers to it by that name,
// which may end in a digit.
func Office(main string, parts map[string]string) []byte {
	const kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/"
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	add := func(name, content string) {
		w, _ := archive.Create(name) // Memory takes every write.
		_, _ = w.Write([]byte(content))
	}
	links := ""
	for _, name := range slices.Sorted(maps.Keys(parts)) {
		add("in/"+name+".xml", parts[name])
		kind := kinds + strings.TrimRight(name, "0123456789")
		links += fmt.Sprintf(`<Relationship Id="%s" Type="%s" Target="%[1]s.xml"/>`, name, kind)
	}
	mainLink := `<Relationship Id="1" Type="` + kinds + `officeDocument" Target="/in/main.xml"/>`
	add("_rels/.rels", "<Relationships>"+mainLink+"</Relationships>")
	add("in/_rels/main.xml.rels", "<Relationships>"+links+"</Relationships>")
	add("in/main.xml", main)
	_ = archive.Close()
	return out.Bytes()
}

// UTF16 returns text as Outlook stores it.
func UTF16(text string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(text)))
	return string(data)
}

// Compound returns a compound file of at most 4 MiB, with streams of less than 4 KiB under paths such as "folder/name".
func Compound(streams map[string]string) []byte {
	const sector, small, none, end = 4096, 64, 0xffffffff, 0xfffffffe
	type entry struct {
		Name               [64]byte
		NameBytes          uint16
		Kind, Colour       byte
		Left, Right, Child uint32
		_                  [36]byte
		Start              uint32
		Size               uint64
	}
	newEntry := func(name string, kind byte) entry {
		e := entry{Kind: kind, Left: none, Right: none, Child: none, Start: end}
		e.NameBytes = uint16(copy(e.Name[:], UTF16(name)) + 2)
		return e
	}
	// store appends data to a space of blocks, and chains them in its table.
	store := func(space *[]byte, table *[]uint32, block int, data []byte) uint32 {
		first := uint32(len(*table))
		for chunk := range slices.Chunk(data, block) {
			*space = append(append(*space, chunk...), make([]byte, block-len(chunk))...)
			*table = append(*table, uint32(len(*table)+1))
		}
		(*table)[len(*table)-1] = end
		return first
	}
	entries, index := []entry{newEntry("Root Entry", 5)}, map[string]int{"": 0}
	var mini, body []byte
	var miniTable, table []uint32
	for _, path := range slices.Sorted(maps.Keys(streams)) {
		parent := ""
		for name := range strings.SplitSeq(path, "/") {
			if _, known := index[parent+"/"+name]; !known {
				e := newEntry(name, 1)
				e.Right, entries[index[parent]].Child = entries[index[parent]].Child, uint32(len(entries))
				index[parent+"/"+name], entries = len(entries), append(entries, e)
			}
			parent += "/" + name
		}
		e := &entries[index[parent]]
		e.Kind, e.Size, e.Start = 2, uint64(len(streams[path])), store(&mini, &miniTable, small, []byte(streams[path]))
	}
	raw := func(v any) []byte {
		data, _ := binary.Append(nil, binary.LittleEndian, v)
		return data
	}
	entries[0].Start, entries[0].Size = store(&body, &table, sector, mini), uint64(len(mini))
	directory, miniStart := store(&body, &table, sector, raw(entries)), store(&body, &table, sector, raw(miniTable))
	tableStart := uint32(len(table))
	header := slices.Concat(
		[]byte("\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"), make([]byte, 16), raw([]uint16{0x3e, 4, 0xfffe, 12, 6, 0, 0, 0}),
		raw([]uint32{miniStart - directory, 1, directory, 0, sector}),
		raw([]uint32{miniStart, tableStart - miniStart, end, 0, tableStart}))
	store(&body, &table, sector, raw(table))
	return slices.Concat(header, make([]byte, sector-len(header)), body)
}
