package htmlmd

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"golang.org/x/net/html"
)

// TestScannerAgreesWithTokenizer compares the text and attributes that both find.
func TestScannerAgreesWithTokenizer(t *testing.T) {
	sources := []string{
		`a < b <3 &amp; &auml &#x41;<`, `<!-->a<!--->b<!-- > --!>c<!x>d<?e>f</ g>h</>i<!-- j`,
		`<A HREF = "x>y" b='"' c=d/ e/f =g>t</A x=">">u`, `<a href="?a=1&copy=2&amp;b=&#38;&ouml;">`,
		`<script>a</scripty></SCRIPT >b`, `<script><!-- w("<script>x</script>") --></script>b`,
		`<script><!-- a </script>b`, `<script><!-- --><script></script>b`, `<script>a`,
	}
	for _, src := range sources {
		var want, got strings.Builder
		for z := html.NewTokenizer(strings.NewReader(src)); z.Next() != html.ErrorToken; {
			token := z.Token()
			if token.Type == html.TextToken {
				want.WriteString(token.Data)
			}
			for _, a := range token.Attr {
				want.WriteString("[" + a.Key + "=" + a.Val + "]")
			}
		}
		s := &scanner{rest: src}
		for token, text := s.next(); token != tokenEOF; token, text = s.next() {
			if token == tokenText {
				got.WriteString(text)
				continue
			}
			s.attributes(func(key, val string) {
				if token == tokenStart {
					got.WriteString("[" + strings.ToLower(key) + "=" + unescapeAttr(val) + "]")
				}
			})
			if token == tokenStart && text == "script" {
				got.WriteString(s.raw(text))
			}
		}
		assert.Equal(t, want.String(), got.String(), src)
	}
}
