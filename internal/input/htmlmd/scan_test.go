package htmlmd

import (
	"compress/gzip"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/net/html"
)

var pagesGlob = flag.String("pages", "", "pattern of .html.gz files on which to compare the tokenizers")

var rawElements = wordSet("script style title textarea iframe noembed xmp plaintext")

// byTokenizer returns the text, tags and attributes that golang.org/x/net/html finds.
func byTokenizer(src string) string {
	var out strings.Builder
	for z := html.NewTokenizer(strings.NewReader(src)); z.Next() != html.ErrorToken; {
		switch token := z.Token(); token.Type {
		case html.TextToken:
			out.WriteString(token.Data)
		case html.EndTagToken:
			out.WriteString("⟨/" + strings.ToLower(token.Data) + "⟩")
		case html.StartTagToken, html.SelfClosingTagToken:
			// On purpose, the builder reads the markup in noscript and noframes, and takes <script/> as closed.
			if !rawElements[token.Data] || token.Type == html.SelfClosingTagToken {
				z.NextIsNotRawText()
			}
			var attrs []attribute
			for _, a := range token.Attr {
				attrs = append(attrs, attribute{a.Key, a.Val})
			}
			out.WriteString(startTag(token.Data, attrs))
		}
	}
	return out.String()
}

// byScanner returns the same, as the builder gets it from the scanner.
func byScanner(src string) string {
	var out strings.Builder
	s := &scanner{rest: src}
	for token, text := s.next(); token != tokenEOF; token, text = s.next() {
		if token == tokenText {
			out.WriteString(text)
			continue
		}
		// A tag that the end of the page cuts off has no text after it, so it does not matter.
		probe := scanner{rest: s.rest[:min(len(s.rest), 1<<12)] + " "}
		if probe.attributes(func(_, _ string) {}); probe.rest == "" && len(s.rest) <= 1<<12 {
			break
		}
		var attrs []attribute
		closed := s.attributes(func(key, val string) { attrs = append(attrs, attribute{key, unescapeAttr(val)}) })
		if token == tokenEnd {
			out.WriteString("⟨/" + text + "⟩")
			continue
		}
		out.WriteString(startTag(text, attrs))
		switch {
		case !rawElements[text] || closed:
		case text == "title" || text == "textarea":
			out.WriteString(html.UnescapeString(s.raw(text)))
		default:
			out.WriteString(s.raw(text))
		}
	}
	return out.String()
}

// startTag spells a tag. Of two attributes with one name, the first holds.
func startTag(name string, attrs []attribute) string {
	tag, seen := "⟨"+strings.ToLower(name), []string{}
	for _, a := range attrs {
		if key := strings.ToLower(a.key); !slices.Contains(seen, key) {
			tag, seen = tag+" "+key+"="+a.val, append(seen, key)
		}
	}
	return tag + "⟩"
}

// plainLines removes the two things that only the writer deals with: NUL and carriage returns.
var plainLines = strings.NewReplacer("\x00", "", "\r", "\n")

// strayBracket is where the two differ and the scanner is right: in a commented script,
// html.Tokenizer takes any "<" that opens no tag for the end of the comment.
var strayBracket = regexp.MustCompile(`(?s)(?i:<script).*<!--.*<[^a-zA-Z/]`)

func FuzzScanner(f *testing.F) {
	for _, src := range []string{
		`a < b <3 &amp; &auml &#x41;<`, `<!-->a<!--->b<!-- > --!>c<!x>d<?e>f</ g>h</>i<!-- j`, `a</`, `a<b c="d`,
		`<A HREF = "x>y" b='"' c=d/ e/f =g>t</A x=">">u`, `<a href="?a=1&copy=2&amp;b=&#38;&ouml;">`,
		`<img alt="Roth &amp Moor &copy 2031 &notit; &semi;">`, `<xmp><b>&amp;</xmp>a<plaintext></plaintext>`,
		`<script>a</scripty></SCRIPT >b`, `<script><!-- w("<script>x</script>") --></script>b`,
		`<script><!-- a </script>b`, `<script><!-- --><script></script>b`, `<script>a`, `<title>a&lt;<b></title>`,
		`<script><!--><script></script>b`, `<script><!--<script></script><script></script></script>b`,
	} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if src = plainLines.Replace(src); len(src) < 1<<12 && utf8.ValidString(src) && !strayBracket.MatchString(src) {
			assert.Equal(t, byTokenizer(src), byScanner(src))
		}
	})
}

func realPages(t testing.TB) map[string]string {
	if *pagesGlob == "" {
		t.Skip("needs -pages")
	}
	names, err := filepath.Glob(*pagesGlob)
	require.NoError(t, err)
	require.NotEmpty(t, names)
	pages := map[string]string{}
	for _, name := range names {
		file, err := os.Open(name)
		require.NoError(t, err)
		r, err := gzip.NewReader(file)
		require.NoError(t, err)
		body, err := io.ReadAll(r)
		require.NoError(t, err)
		require.NoError(t, file.Close())
		pages[name] = plainLines.Replace(strings.ToValidUTF8(string(body), "?"))
	}
	return pages
}

func TestScannerOnRealPages(t *testing.T) {
	for name, src := range realPages(t) {
		want, got := byTokenizer(src), byScanner(src)
		same := 0
		for same < min(len(want), len(got)) && want[same] == got[same] {
			same++
		}
		from := max(same-60, 0)
		assert.Equal(t, want[from:min(same+60, len(want))], got[from:min(same+60, len(got))], name)
	}
}

// BenchmarkTokenizers times a whole conversion, and each tokenizer on its own.
func BenchmarkTokenizers(b *testing.B) {
	pages := realPages(b)
	for name, read := range tokenizers {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				for _, src := range pages {
					read(src)
				}
			}
		})
	}
}

var tokenizers = map[string]func(src string){
	"conversion": func(src string) { _, _ = Convert([]byte(src), Options{}) },
	"scanner": func(src string) {
		s := &scanner{rest: src}
		for token, text := s.next(); token != tokenEOF; token, text = s.next() {
			if token != tokenText {
				s.attributes(func(_, val string) { unescapeAttr(val) })
			}
			if token == tokenStart && rawElements[text] {
				s.raw(text)
			}
		}
	},
	"x-net-html": func(src string) {
		for z := html.NewTokenizer(strings.NewReader(src)); z.Next() != html.ErrorToken; {
			for _, more := z.TagName(); more; {
				_, _, more = z.TagAttr()
			}
		}
	},
}
