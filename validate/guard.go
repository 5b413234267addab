package validate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/input/textenc"
)

// Injection says what a [Guard] does with text that looks like prompt injection.
type Injection int

// The ways to treat such text.
const (
	InjectionFlag   Injection = iota // pass it, with a warning on the document
	InjectionRefuse                  // fail the check
	InjectionIgnore                  // do not look for it
)

// GuardOptions configure a [Guard].
type GuardOptions struct {
	// MaxChars is the most characters that a text may have. Zero means 1,000,000.
	MaxChars int
	// Injection defaults to [InjectionFlag]. The screening is a heuristic: it
	// knows common English and German phrasings, a determined author gets past
	// it, and an article about prompt injection sets it off.
	Injection Injection
}

// Guard checks input before a model is paid to read it. It is safe for
// concurrent use.
//
// A refusal is of [assay.KindInvalidInput] and wraps [Problems] with every
// failed check. Their paths are "empty", "encoding", "format", "injection" and "size".
type Guard struct{ opts GuardOptions }

// NewGuard returns a Guard. opts may be nil.
func NewGuard(opts *GuardOptions) (*Guard, error) {
	var g Guard
	if opts != nil {
		g.opts = *opts
	}
	if g.opts.MaxChars < 0 {
		return nil, assay.Errorf(assay.KindInvalidInput, "validate: MaxChars is negative")
	}
	if g.opts.Injection < InjectionFlag || g.opts.Injection > InjectionIgnore {
		return nil, assay.Errorf(assay.KindInvalidInput, "validate: unknown Injection %d", g.opts.Injection)
	}
	return &g, nil
}

func (g *Guard) maxChars() int { return cmp.Or(g.opts.MaxChars, 1_000_000) }

// sniffBytes is how much of an input is read before its format is judged.
const sniffBytes = 8 << 10

// Read reads and checks a text. It converts UTF-16, UTF-32 and windows-1252 to
// UTF-8 and drops a byte order mark. It judges the format by content, and stops
// reading once that or the size rules the input out. It looks at ctx between
// reads, and cannot interrupt one. Read is an [assay.Stage].
func (g *Guard) Read(ctx context.Context, r io.Reader) (*assay.Document, error) {
	if r == nil {
		return g.Check(ctx, nil)
	}
	limit := utf8.UTFMax * (min(int64(g.maxChars()), math.MaxInt64/8) + 1) // with a byte order mark
	in := io.LimitReader(contextReader{ctx, r}, max(limit+1, sniffBytes))
	data, err := io.ReadAll(io.LimitReader(in, sniffBytes))
	if err != nil {
		return nil, assay.Wrap(err)
	}
	head, _ := textenc.Decode(data) // The head may end inside a character.
	if format := notText(head, data); format != "" {
		problems := Problems{{"format", format}}
		if file, ok := r.(fs.File); ok {
			if info, err := file.Stat(); err == nil && info.Size() > limit {
				problems = append(problems, g.tooLong())
			}
		}
		return nil, problems.invalid()
	}
	rest, err := io.ReadAll(in)
	if err != nil {
		return nil, assay.Wrap(err)
	}
	data = append(data, rest...)
	text, err := textenc.Decode(data)
	var problems Problems
	if int64(len(data)) > limit {
		problems = Problems{g.tooLong()}
	} else if err != nil {
		problems = Problems{{"encoding", err.Error()}}
	}
	return g.check(&assay.Document{Text: text}, problems)
}

// Check checks a document that is already in memory, and returns a copy with
// any warnings added. Text that is not UTF-8 is converted as by [Guard.Read],
// unless the document has Pages, whose offsets that would break. Check is an
// [assay.Stage].
func (g *Guard) Check(ctx context.Context, doc *assay.Document) (*assay.Document, error) {
	if err := ctx.Err(); err != nil {
		return nil, assay.Wrap(err)
	}
	var out assay.Document
	if doc != nil {
		out = *doc
	}
	var problems Problems
	switch {
	case len(out.Text)/utf8.UTFMax-1 > g.maxChars():
		out.Text = strings.ToValidUTF8(out.Text[:utf8.UTFMax*g.maxChars()], "")
		problems = Problems{g.tooLong()}
	case len(out.Pages) == 0:
		var err error
		if out.Text, err = textenc.Decode([]byte(out.Text)); err != nil {
			problems = Problems{{"encoding", err.Error()}}
		}
	case !utf8.ValidString(out.Text):
		problems = Problems{{"encoding", "the text is not UTF-8"}}
	}
	return g.check(&out, problems)
}

func (g *Guard) check(doc *assay.Document, problems Problems) (*assay.Document, error) {
	if !strings.ContainsFunc(doc.Text, func(r rune) bool { return !unicode.IsSpace(r) && !isInvisible(r) }) {
		problems = append(problems, Problem{"empty", "there is no text"})
	}
	if format := notText(doc.Text, []byte(doc.Text[:min(len(doc.Text), 512)])); format != "" {
		problems = append(problems, Problem{"format", format})
	}
	if utf8.RuneCountInString(doc.Text) > g.maxChars() && !slices.Contains(problems, g.tooLong()) {
		problems = append(problems, g.tooLong())
	}
	if g.opts.Injection != InjectionIgnore {
		for _, message := range screen(doc) {
			warning := assay.Warning{URL: doc.URL, Kind: assay.KindInvalidInput, Message: message}
			if g.opts.Injection == InjectionRefuse {
				problems = append(problems, Problem{"injection", message})
			} else if !slices.Contains(doc.Warnings, warning) {
				doc.Warnings = append(slices.Clip(doc.Warnings), warning)
			}
		}
	}
	if problems != nil {
		slices.SortStableFunc(problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
		return nil, problems.invalid()
	}
	return doc, nil
}

func (g *Guard) tooLong() Problem {
	return Problem{"size", fmt.Sprintf("the text has more than %d characters", g.maxChars())}
}

// notText says what an input is, unless it is text. head holds its first bytes.
func notText(text string, head []byte) string {
	for magic, name := range map[string]string{"%PDF-": "a PDF", `{\rtf`: "an RTF", "%!PS-": "a PostScript"} {
		if strings.HasPrefix(strings.TrimSpace(text), magic) {
			return "this is " + name + " file; convert it to text first"
		}
	}
	controls := 0
	for i := range len(text) {
		if c := text[i]; c < ' ' && (c < '\t' || c > '\r') && c != 0x1b { // Logs hold terminal escapes.
			controls++
		}
	}
	if !strings.Contains(text, "\x00") && controls <= 1+len(text)/50 {
		return ""
	}
	// Only now is the signature trusted: "BMW" starts like a bitmap.
	if kind := http.DetectContentType(head); !strings.HasPrefix(kind, "text/") && kind != "application/octet-stream" {
		return "this is binary data (" + kind + "), not text"
	}
	return "this is binary data, not text"
}

type contextReader struct {
	ctx context.Context
	r   io.Reader
}

func (c contextReader) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.r.Read(p)
}
