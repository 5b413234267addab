package document

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/document/internal/picture"
)

// attach reads attachments in turn. One that fails gets a warning.
func (j *job) attach(b *compose.Builder, attachments []compose.Attachment, parent string, depth int) error {
	for i, path := range attachmentPaths(parent, attachments) {
		if isOrnament(attachments[i]) {
			continue
		}
		var doc *assay.Document
		err := b.AddPages(1)
		if err != nil {
			return err
		} else if depth >= j.opts.MaxDepth {
			err = fmt.Errorf("it is nested more than %d deep (MaxDepth)", j.opts.MaxDepth)
		} else {
			doc, err = j.read(attachments[i], path, depth+1)
		}
		if b.Begin(assay.Region{}); err == nil {
			b.Append("Attachment: "+path, doc)
		} else if err = j.skip(b, fmt.Sprintf("the attachment %q", path), err); err != nil {
			return err
		}
	}
	return nil
}

// attachmentPaths returns a path for each attachment that tells it from the others.
func attachmentPaths(parent string, attachments []compose.Attachment) []string {
	const maxName = 200
	paths, taken := make([]string, len(attachments)), map[string]bool{}
	for i, a := range attachments {
		name := []rune(compose.OneLine(strings.NewReplacer("/", "_", `\`, "_").Replace(a.Name)))
		path := cmp.Or(string(name[:min(len(name), maxName)]), fmt.Sprintf("attachment %d", i+1))
		for taken[path] {
			path = fmt.Sprintf("%s (%d)", path, i+1)
		}
		taken[path] = true
		paths[i] = strings.TrimPrefix(parent+"/"+path, "/")
	}
	return paths
}

// isOrnament reports whether an attachment is a small picture in a message's text, such as a logo.
func isOrnament(a compose.Attachment) bool {
	const minPixels, minBytes = 100_000, 30 << 10
	switch Format(a.Data) {
	case "png", "jpeg":
		pixels, err := picture.Pages(a.Data, 1)[0].Pixels()
		return a.Inline && err == nil && pixels < minPixels
	case "":
		return a.Inline && len(a.Data) < minBytes && strings.HasPrefix(string(a.Data), "GIF8")
	}
	return false
}
