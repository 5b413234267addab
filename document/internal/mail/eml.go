package mail

import (
	"bytes"
	"fmt"
	"regexp"
	"strings"

	"github.com/jhillyerd/enmime/v2"

	"github.com/assay/assay/document/internal/compose"
	"github.com/assay/assay/internal/input/textenc"
)

const maxParts = 1000

var (
	headerLine = regexp.MustCompile(`^(?:([!-9;-~]+) ?:|[ \t]|From )`)
	// envelope matches headers that only programs write. With them, a letter that starts "From:" stays a text.
	envelope = regexp.MustCompile(`^(received|mime-version|message-id|return-path|content-.*|delivered-to|x-.*)$`)
)

// IsMIME reports whether a text starts with the headers of a message.
func IsMIME(head string) bool {
	shown, technical := 0, 0
	for line := range strings.Lines(strings.TrimLeft(head, "\r\n")) {
		match := headerLine.FindStringSubmatch(line)
		if strings.TrimSpace(line) == "" || (match == nil && technical > 0) || !strings.HasSuffix(line, "\n") {
			break
		} else if match == nil {
			return false
		}
		switch name := strings.ToLower(match[1]); {
		case name == "from" || name == "to" || name == "subject" || name == "date":
			shown++
		case name == "content-type" && strings.Contains(strings.ToLower(line), "multipart/"):
			technical += 2
		case envelope.MatchString(name):
			technical++
		}
	}
	return technical >= 2 || (technical > 0 && shown > 0) || (shown >= 2 && strings.Contains(head, "?="))
}

// ReadMIME writes a message and returns its attachments.
func ReadMIME(b *compose.Builder, data []byte) ([]compose.Attachment, error) {
	data = bytes.TrimLeft(bytes.TrimPrefix(data, []byte("\ufeff")), "\r\n")
	if bytes.HasPrefix(data, []byte("From ")) { // the line that a mailbox puts before a message
		_, data, _ = bytes.Cut(data, []byte("\n"))
	}
	if err := b.Unpack(int64(len(data))); err != nil {
		return nil, err
	}
	root, err := enmime.NewParser(
		enmime.MaxMIMEParts(maxParts), enmime.SkipMalformedParts(true), enmime.MultipartWOBoundaryAsSinglePart(true),
		enmime.DisableCharacterDetection(true), enmime.SetReadPartErrorPolicy(enmime.AllowCorruptTextPartErrorPolicy),
	).ReadParts(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("the message is damaged, or has more than %d parts: %w", maxParts, err)
	}
	writeHeaders(b, func(name string) string {
		return decoded([]byte(enmime.DecodeRFC2047(strings.Join(root.Header.Values(name), ", "))))
	})
	m := &mimeReader{b: b}
	m.part(root)
	m.flush()
	return m.attachments, nil
}

// decoded mends text that came without the name of its charset.
func decoded(data []byte) string {
	text, _ := textenc.Decode(data) // What is left of a damaged text is still worth reading.
	return text
}

type mimeReader struct {
	b           *compose.Builder
	attachments []compose.Attachment
	// plain and html collect the versions of the text, while alternatives is above 0.
	plain, html  string
	alternatives int
}

func (m *mimeReader) part(p *enmime.Part) {
	for _, problem := range p.Errors {
		if problem.Severe || problem.Name == enmime.ErrorMissingBoundary {
			m.b.Warnf("a part of the message is damaged or cut off (%s)", strings.ToLower(problem.Name))
		}
	}
	body := p.Disposition != "attachment" && p.FileName == ""
	switch kind := p.ContentType; {
	case p.FirstChild != nil:
		outer := m.alternatives
		if kind == "multipart/alternative" {
			m.alternatives++
		}
		for child := p.FirstChild; child != nil; child = child.NextSibling {
			m.part(child)
		}
		m.alternatives = outer
	case body && kind == "text/html":
		m.html += decoded(p.Content)
	case body && (kind == "text/plain" || kind == "" || strings.HasPrefix(kind, "multipart/")):
		m.plain += "\n" + decoded(p.Content)
	case !strings.HasSuffix(kind, "-signature"):
		m.attachments = append(m.attachments, compose.Attachment{
			Name: p.FileName, Data: p.Content, Inline: p.Disposition != "attachment",
		})
	}
	if m.alternatives == 0 {
		m.flush()
	}
}

func (m *mimeReader) flush() {
	writeBody(m.b, m.plain, m.html)
	m.plain, m.html = "", ""
}
