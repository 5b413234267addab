package robots

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

const agent = "Assay/1.0 (+https://assay.example)"

func TestRFC9309(t *testing.T) {
	const all = "User-agent: *\n"
	for name, c := range map[string]struct{ file, allowed, disallowed string }{
		"empty file":             {"", "/ /a", ""},
		"prefix":                 {all + "Disallow: /a", "/ /b/a", "/a /ab /a/b /a?x"},
		"empty rule":             {all + "Disallow:", "/ /a", ""},
		"paths keep their case":  {all + "Disallow: /A", "/a", "/A"},
		"keys and agents do not": {"USER-AGENT: aSSay\nDISALLOW: /a", "/b", "/a"},
		"longest match":          {all + "Allow: /a/\nDisallow: /a/b\nDisallow: /", "/a/c", "/a/b /c"},
		"allow wins a tie":       {all + "Disallow: /a\nAllow: /a\nAllow: /b\nDisallow: /b", "/a /b", ""},
		"wildcard is anchored":   {all + "Disallow: /a*c", "/x/abc /ab", "/ac /abc /ab/cd"},
		"leading wildcard":       {all + "Disallow: *.gif$", "/a.gifs /a.gif?x", "/a.gif /a.gif/b.gif"},
		"end of path":            {all + "Allow: /$\nDisallow: /", "/", "/a /?x"},
		"parts do not overlap":   {all + "Disallow: /ab*b$", "/ab", "/abb"},
		"dollar in the middle":   {all + "Disallow: /a$b", "/a", "/a$b"},
		"escaped wildcard and dollar": {all + "Disallow: /a-%2A.html\nDisallow: /b-%24", "/a-x.html /b-",
			"/a-*.html /b-$"},
		"query": {all + "Disallow: /*?sort=", "/a?page=1", "/a?sort=up"},
		"reserved octets in a query": {all + "Disallow: /foo/bar?baz=https://foo.bar", "/foo/bar",
			"/foo/bar?baz=https%3A%2F%2Ffoo.bar"},
		"UTF-8 rule":                   {all + "Disallow: /ü", "/u", "/%C3%BC /%c3%bc /ü"},
		"escaped UTF-8 rule":           {all + "Disallow: /%e3%83%84", "/", "/%E3%83%84 /ツ"},
		"escaped unreserved":           {all + "Disallow: /%62%61%7A\nDisallow: /~x", "/", "/baz /%7Ex"},
		"escaped slash":                {all + "Disallow: /a%2Fb", "/a/b", "/a%2fb"},
		"own group replaces the star":  {all + "Disallow: /\n\nUser-agent: assay\nDisallow: /a", "/b", "/a"},
		"own empty group":              {all + "Disallow: /\nUser-agent: assay", "/a", ""},
		"groups are merged":            {"User-agent: assay\nDisallow: /a\nUser-agent: x\nDisallow: /b\nUser-agent: assay\nDisallow: /c", "/b", "/a /c"},
		"several agents in a group":    {"User-agent: assay\n\nUser-agent: x\nDisallow: /a", "/b", "/a"},
		"other agents":                 {"User-agent: assaybot\nUser-agent: ass\nDisallow: /", "/a", ""},
		"agent with a version":         {"User-agent: assay/2\nDisallow: /", "", "/a"},
		"rule before any group":        {"Disallow: /a\n" + all + "Disallow: /b", "/a", "/b"},
		"sitemap does not end a group": {"User-agent: assay\nSitemap: /s.xml\nUser-agent: x\nDisallow: /a", "/b", "/a"},
		"comments and spaces":          {"# hi\n user-agent : * # all\n\tDisallow : /a # why", "/b", "/a"},
		"odd lines":                    {all + "<b>what\n\xff\nCrawl-delay: soon\nDisallow: /a", "/b", "/a"},
		"BOM and CR":                   {"\ufeffUser-agent: *\rDisallow: /a\r\nDisallow: /b", "/c", "/a /b"},
		"robots.txt itself":            {all + "Disallow: /", "/robots.txt", "/a"},
		"rule near the size limit":     {all + strings.Repeat("#\n", MaxBytes/2-20) + "Disallow: /a\n", "/b", "/a"},
		"rule cut by the size limit": {all + strings.Repeat("\n", MaxBytes-len(all)-11) + "Disallow: /abc", "/ /x",
			""},
	} {
		rules := Parse([]byte(c.file), agent)
		for path := range strings.FieldsSeq(c.allowed) {
			assert.True(t, rules.Allows(path), "%s: %s", name, path)
		}
		for path := range strings.FieldsSeq(c.disallowed) {
			assert.False(t, rules.Allows(path), "%s: %s", name, path)
		}
	}
}

func TestCrawlDelay(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"2": 2 * time.Second, "0.5": time.Second / 2, "-1": 0, "NaN": 0, "1e99": 24 * time.Hour,
	} {
		assert.Equal(t, want, Parse([]byte("User-agent: *\nCrawl-delay: "+value), agent).Delay, value)
	}
	assert.Zero(t, Parse([]byte("User-agent: x\nCrawl-delay: 9\n\nUser-agent: *\nDisallow: /a"), agent).Delay)
}

// FuzzMatch compares a rule with the regular expression that says the same.
func FuzzMatch(f *testing.F) {
	f.Add([]byte{0, 3, 1, 3, 1}, []byte{0, 1, 2, 1}, true)
	f.Fuzz(func(t *testing.T, rule, path []byte, anchored bool) {
		spell := func(picks []byte, letters string) string {
			text := []byte{'/'}
			for _, pick := range picks[:min(len(picks), 30)] {
				text = append(text, letters[int(pick)%len(letters)])
			}
			return string(text)
		}
		pattern, target := spell(rule, "ab/*"), spell(path, "ab/")
		if anchored {
			pattern += "$"
		}
		matches := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*")).MatchString(target)
		assert.Equal(t, !matches, Parse([]byte("User-agent: *\nDisallow: "+pattern), agent).Allows(target), "%s on %s",
			pattern, target)
	})
}

func FuzzParse(f *testing.F) {
	f.Add("User-agent: *\nDisallow: /a*b$\nAllow: /%41\nCrawl-delay: 1", "/a%2Fb?x=%")
	f.Add("user-agent:assay\rdisallow:***$$", "/")
	f.Fuzz(func(t *testing.T, file, path string) {
		rules := Parse([]byte(file), agent)
		assert.Equal(t, rules.Allows(path), rules.Allows(canonical(path)), "a path's spelling does not matter")
		assert.GreaterOrEqual(t, rules.Delay, time.Duration(0))
	})
}
