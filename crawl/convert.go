package crawl

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/htmlmd"
	"github.com/assay/assay/internal/input/textenc"
)

// Resource is a page as a server sent it or a file holds it.
type Resource struct {
	// URL is the base for relative links. It may be empty.
	URL string
	// ContentType is the header of that name. If it is empty, the bytes decide.
	ContentType string
	// Body must not be changed by a [Converter].
	Body []byte
}

// Content is what a [Converter] finds in a [Resource].
type Content struct {
	Title    string
	Markdown string
	// Links are the candidates for further pages, those in menus included.
	Links    []Link
	Metadata []assay.Meta
	// Redirect is the target of a page that only forwards its visitors.
	Redirect string

	// zones is set for HTML, and says where each line of Markdown stands.
	zones []htmlmd.Zone
	// continues holds the further pages of a list, and loadsMore says that scripts make it longer.
	continues []string
	loadsMore bool
	// written is Markdown as it came from HTML, and so clean.
	written string
	// narrowed says that Markdown is only what [Selectors].Keep matches. unmatched is set if that is nothing.
	narrowed  bool
	unmatched error
	// file is what [Options].Files has read.
	file *assay.Document
}

// Link is a link on a page.
type Link struct {
	// URL is absolute.
	URL  string
	Text string
	// Frame marks the source of a frame, which is fetched before other pages.
	Frame bool
}

// Converter reads one media type. It is called concurrently.
type Converter func(ctx context.Context, r Resource) (*Content, error)

const sniffBytes = 1024

// Convert makes a document of a page that the host already has, by the converter
// for its type. It makes no request.
func (c *Crawler) Convert(ctx context.Context, r Resource) (*assay.Document, error) {
	u, err := url.Parse(r.URL)
	if err != nil {
		return nil, invalidf("the resource's URL cannot be read")
	}
	content, err := c.convert(ctx, r)
	if err != nil {
		return nil, err
	}
	if content.Markdown == "" {
		return nil, cmp.Or(content.unmatched, errNoText())
	}
	return assemble([]*page{{Content: content, url: u}}), nil
}

// ConvertHTML is the built-in [Converter] for HTML in any encoding. Call it for a
// page's links, or from a converter that prepares the HTML first.
func (c *Crawler) ConvertHTML(ctx context.Context, r Resource) (*Content, error) {
	if err := ctx.Err(); err != nil {
		return nil, assay.Wrap(err)
	}
	if len(r.Body) > c.opts.MaxBytes {
		return nil, c.errTooLarge()
	}
	base, err := url.Parse(r.URL)
	if err != nil {
		return nil, invalidf("the resource's URL cannot be read")
	}
	opts := htmlmd.Options{URL: base, DecodeEmails: c.opts.DecodeEmails, KeepLinks: c.opts.KeepLinks}
	opts.MaxNodes, opts.Selectors = max(c.opts.MaxBytes/10, 100_000), c.selectors
	p, err := htmlmd.Convert(htmlmd.Decode(r.Body, r.ContentType), opts)
	if err != nil {
		return nil, invalidf("%w: the limit is %d HTML nodes", ErrTooLarge, opts.MaxNodes)
	}
	content := &Content{
		Title: p.Title, Markdown: p.Markdown, Links: make([]Link, len(p.Links)), Metadata: p.Metadata,
		Redirect: p.Redirect, zones: p.Zones, continues: p.Continues, loadsMore: p.LoadsMore, written: p.Markdown,
	}
	for i, link := range p.Links {
		content.Links[i] = Link(link)
	}
	content.dropSession()
	if content.narrowed = opts.Keep != nil; content.narrowed && p.Markdown == "" {
		content.unmatched = errNoMatch("keep", c.opts.Selectors.Keep)
	}
	forwards := p.Redirect != "" && p.Redirect != r.URL
	switch {
	case forwards || slices.ContainsFunc(content.Links, func(l Link) bool { return l.Frame }):
	case p.NeedsScripts && p.Redirect == "" && c.hostFetches:
		return nil, invalidf("%w, and it is still empty as the Fetcher has returned it", ErrNeedsScripts)
	case p.NeedsScripts && p.Redirect == "":
		return nil, invalidf("%w: it needs a Fetcher that renders it in a browser", ErrNeedsScripts)
	case p.Wall != "":
		return nil, assay.Errorf(wallKinds[p.Wall], "%w: it is %s", ErrWall, p.Wall)
	}
	return content, nil
}

var wallKinds = map[htmlmd.Wall]assay.Kind{
	htmlmd.WallBotCheck:    assay.KindAuth,
	htmlmd.WallLogin:       assay.KindAuth,
	htmlmd.WallParked:      assay.KindNotFound,
	htmlmd.WallNotFound:    assay.KindNotFound,
	htmlmd.WallMaintenance: assay.KindOverloaded,
}

func convertText(_ context.Context, r Resource) (*Content, error) {
	return &Content{Markdown: string(htmlmd.Decode(r.Body, r.ContentType))}, nil
}

func (c *Crawler) convert(ctx context.Context, r Resource) (*Content, error) {
	convert, err := c.converter(r.ContentType, r.Body[:min(len(r.Body), sniffBytes)])
	if err != nil {
		return nil, err
	}
	if len(r.Body) > c.opts.MaxBytes {
		return nil, c.errTooLarge()
	}
	found, err := assay.Stage[Resource, *Content](convert).Run(ctx, r)
	if err != nil {
		return nil, assay.Wrap(err)
	}
	content := *cmp.Or(found, &Content{})
	content.clean()
	return &content, nil
}

// clean takes control codes and direction overrides out of whatever a converter has found.
func (c *Content) clean() {
	c.Title, c.Metadata = htmlmd.Visible(c.Title), slices.Clone(c.Metadata)
	if c.Markdown = strings.ToValidUTF8(c.Markdown, "\ufffd"); c.Markdown != c.written {
		c.Markdown = htmlmd.Visible(c.Markdown)
	}
	c.Markdown = strings.TrimSpace(c.Markdown)
	for i, m := range c.Metadata {
		c.Metadata[i].Key, c.Metadata[i].Value = htmlmd.Visible(m.Key), htmlmd.Visible(m.Value)
	}
}

// converter returns the converter for a body that begins with start.
func (c *Crawler) converter(contentType string, start []byte) (Converter, error) {
	declared, _, _ := strings.Cut(strings.ToLower(contentType), ";")
	declared = strings.TrimSpace(declared)
	mediaType := mediaTypeOf(declared, start)
	if convert := c.opts.Converters[mediaType]; convert != nil {
		return convert, nil
	}
	// Office files look like ZIP archives, so for them the header knows better.
	if convert := c.opts.Converters[declared]; convert != nil && !strings.HasPrefix(declared, "text/") {
		return convert, nil
	}
	what := fmt.Sprintf("a binary file (%s)", mediaType)
	switch {
	case mediaType == "text/html":
		return c.ConvertHTML, nil
	case mediaType == "text/plain" || mediaType == "text/markdown":
		return convertText, nil
	case mediaType == "application/pdf" && c.opts.Files != nil:
		return c.convertFile, nil
	case mediaType == "application/pdf":
		what = "a PDF (application/pdf)"
	case containsAny(mediaType, "text/", "multipart/", "/rtf", "json", "/xml", "+xml"):
		what = fmt.Sprintf("%.80q", mediaType)
	}
	return nil, invalidf("it is %s, not a web page: %w", what, ErrUnsupported)
}

var htmlTag = regexp.MustCompile(`(?i)^\s*<[a-z!?]|<(?:!doctype html|html|head|body|div|p|br|h1|table|a href)[\s>/=]`)

// webArchive is a page that a browser has saved as a single file.
var webArchive = regexp.MustCompile(`(?i)^(?:[\w-]+:.*\n(?:[ \t].*\n)*)+content-type: multipart/related`)

// mediaTypeOf believes the header, unless it is vague or the bytes contradict it.
func mediaTypeOf(declared string, start []byte) string {
	if textenc.IsWide(start) {
		start = htmlmd.Decode(start, "")
	}
	start = bytes.TrimPrefix(start, []byte("\ufeff"))
	sniffed, _, _ := strings.Cut(http.DetectContentType(start), ";")
	controls := 0
	for _, c := range start {
		if c < '\t' || c > '\r' && c < ' ' && c != 0x1b {
			controls++
		}
	}
	switch isHTML := htmlTag.Match(start); {
	case sniffed == "application/pdf" || bytes.HasPrefix(bytes.TrimSpace(start), []byte("%PDF-")):
		return "application/pdf"
	case bytes.HasPrefix(start, []byte(`{\rtf`)):
		return "application/rtf"
	case webArchive.Match(start):
		return "multipart/related"
	case controls > len(start)/50 && (!isHTML || controls > 8):
		if strings.HasPrefix(sniffed, "text/") {
			return "application/octet-stream"
		}
		return sniffed
	case declared == "application/xhtml+xml":
		return "text/html"
	case declared != "" && declared != "application/octet-stream":
		return declared
	case isHTML:
		return "text/html"
	}
	return cmp.Or(declared, "text/plain")
}

func containsAny(s string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(s, part) })
}
