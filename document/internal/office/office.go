// Package office reads Word, Excel and PowerPoint files in Office Open XML.
package office

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/url"
	"path"
	"strconv"
	"strings"

	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/xmltree"
)

type (
	node      = xmltree.Node
	attribute = xmltree.Attr
)

// maxParts caps the entries of an archive.
const maxParts = 20_000

// archive is an open file. After the first failure, which is kept in err, its parts are nil.
type archive struct {
	ctx   context.Context
	b     *compose.Builder
	parts map[string]*zip.File
	err   error
	// hidden counts the passages, rows and shapes that were left out because a reader cannot see them.
	hidden int
}

// Read writes the content of a DOCX, XLSX or PPTX file.
func Read(ctx context.Context, b *compose.Builder, data []byte) error {
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return errors.New("the Office file or archive is damaged or cut off")
	}
	if len(zipped.File) > maxParts {
		return fmt.Errorf("it has more than %d parts", maxParts)
	}
	a := &archive{ctx: ctx, b: b, parts: map[string]*zip.File{}}
	for _, f := range zipped.File {
		a.parts[strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(f.Name, `\`, "/"), "/"))] = f
	}
	links := a.links("")
	main := links.first("officeDocument")
	switch {
	case main == "" && a.parts["content.xml"] != nil:
		return errors.New("it is an OpenDocument file: save it as DOCX, XLSX, PPTX or PDF")
	case main == "" && a.err == nil:
		return errors.New("it is a ZIP archive: unpack it first")
	case strings.HasSuffix(main, ".bin"):
		return errors.New("it is a binary workbook: save it as XLSX")
	}
	b.Title = a.part(links.first("core-properties")).Get("title").Value()
	a.err = nil // The properties are not worth a failure.
	switch root := a.need(main); {
	case root == nil:
	case root.Name == "document":
		a.word(main, root)
	case root.Name == "workbook":
		a.workbook(main, root)
	case root.Name == "presentation":
		a.presentation(main, root)
	default:
		return errors.New("it is an Office file, but not of Word, Excel or PowerPoint")
	}
	a.reportHidden()
	return a.err
}

func (a *archive) reportHidden() {
	if a.hidden > 0 {
		a.b.Warnf("text that a reader cannot see was left out (places: %d)", a.hidden)
	}
	a.hidden = 0
}

// part returns the XML of a part, or nil if there is none.
func (a *archive) part(name string) *node { return a.stream(name, "", nil) }

// need is part for one that must be there.
func (a *archive) need(name string) *node {
	if a.parts[name] == nil && a.err == nil {
		a.err = errors.New("the Office file is damaged: a part is missing")
	}
	return a.part(name)
}

// stream reads a part as [xmltree.Stream] does. The zip package refuses a part
// that outgrows the size that it declares.
func (a *archive) stream(name, element string, visit func(*node) error) *node {
	f := a.parts[name]
	if f == nil || a.err != nil {
		return nil
	}
	if a.err = a.b.Unpack(int64(f.UncompressedSize64)); a.err != nil {
		return nil
	}
	var root *node
	r, err := f.Open()
	if err == nil {
		defer r.Close()
		root, err = xmltree.Stream(a.ctx, r, element, visit)
	}
	if err != nil {
		a.err = fmt.Errorf("a part of the Office file cannot be read: %w", err)
	}
	return root
}

// link is a relationship from one part to another.
type link struct{ id, kind, target string }

type links []link

func (a *archive) links(part string) (all links) {
	dir, name := path.Split(part)
	for _, r := range a.part(dir + "_rels/" + name + ".rels").All("Relationship") {
		target := strings.ToLower(r.Attr("Target"))
		if plain, err := url.PathUnescape(target); err == nil && a.parts[path.Join(dir, target)] == nil {
			target = plain
		}
		if !strings.HasPrefix(target, "/") {
			target = path.Join("/", dir, target)
		}
		all = append(all, link{r.Attr("Id"), path.Base(r.Attr("Type")), target[1:]})
	}
	return all
}

func (all links) first(kind string) string {
	for _, l := range all {
		if l.kind == kind {
			return l.target
		}
	}
	return ""
}

// from returns the part that an element points to.
func (all links) from(n *node) string {
	for _, attr := range n.Attrs {
		for _, l := range all {
			if attr.Prefixed && attr.Value == l.id {
				return l.target
			}
		}
	}
	return ""
}

// on reports whether a switch such as <w:vanish/> is there and not turned off.
func on(n *node) bool { return n != nil && !no(n.Attr("val")) }

func no(value string) bool { return value == "0" || value == "false" || value == "off" }

func yes(value string) bool { return value == "1" || value == "true" || value == "on" }

func number(value string) int {
	n, _ := strconv.Atoi(strings.TrimSpace(value))
	return n
}

// white reports whether a colour in hex cannot be told from paper.
func white(hex string) bool {
	rgb, err := strconv.ParseUint(hex[max(len(hex)-6, 0):], 16, 32)
	return err == nil && rgb&0xf0f0f0 == 0xf0f0f0
}
