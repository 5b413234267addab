package assay

import "context"

// File is a file's content, such as a PDF, a scan or a mail.
type File struct {
	// Name is a path or URL. It becomes the URL of the [Document], and never
	// decides the format.
	Name string `json:"name,omitempty"`
	Data []byte `json:"data"`
}

// Image is an encoded picture.
type Image struct {
	// MediaType is "image/png" or "image/jpeg".
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

// FileReader turns a file into a [Document]. Package document has one, in the
// method Reader.Read. It is safe for concurrent use.
type FileReader func(ctx context.Context, file File) (*Document, error)

// PageRenderer draws a page of a file, or of its attachment, as a [Place] names
// them. It fails with [KindNotFound] if the file has no such page or is not of a
// kind that can be drawn. Package document has one, in the method Reader.Render.
// It is safe for concurrent use.
type PageRenderer func(ctx context.Context, file File, attachment string, page int) (Image, error)
