package crawl_test

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/crawl"
)

// textCase is a row of a file in testdata, whose README explains the keys.
type textCase struct {
	ID, Kind, Why, HTML, Unlike, Start, Wall string
	Must, Links, Entries                     []string
	Complete                                 bool
	Pages, Later                             map[string]json.RawMessage

	ContentType string         `json:"content_type"`
	Bytes       []byte         `json:"html_base64"`
	MustNot     []string       `json:"must_not"`
	SameLine    [][]string     `json:"same_line"`
	AtLeast     map[string]int `json:"at_least"`
	AtMost      map[string]int `json:"at_most"`
}

func runCases(t *testing.T, file string, rows int, test func(*testing.T, textCase)) {
	data, err := os.ReadFile("testdata/" + file)
	require.NoError(t, err)
	lines := slices.Collect(bytes.Lines(data))
	require.Len(t, lines, rows)
	for _, line := range lines {
		var c textCase
		require.NoError(t, json.Unmarshal(line, &c))
		t.Run(c.ID, func(t *testing.T) { test(t, c) })
	}
}

func (c textCase) checkText(t *testing.T, text string) {
	for _, s := range c.Must {
		assert.Contains(t, text, s)
	}
	for _, s := range c.MustNot {
		assert.NotContains(t, text, s)
	}
	for _, group := range c.SameLine {
		assert.True(t, slices.ContainsFunc(strings.Split(text, "\n"), func(line string) bool {
			return !slices.ContainsFunc(group, func(s string) bool { return !strings.Contains(line, s) })
		}), "%q on one line of %q", group, text)
	}
	for s, n := range c.AtLeast {
		assert.GreaterOrEqual(t, strings.Count(text, s), n, text)
	}
	for s, n := range c.AtMost {
		assert.LessOrEqual(t, strings.Count(text, s), n, text)
	}
}

func TestHTMLCases(t *testing.T) {
	test := func(t *testing.T, c textCase) {
		crawler := newCrawler(t, crawl.Options{DecodeEmails: strings.Contains(c.Why, "Policy case")})
		r := crawl.Resource{URL: "https://www.uni-beispiel.example/projekt/seite.html", ContentType: c.ContentType}
		r.Body = append(c.Bytes, c.HTML...)
		doc, err := crawler.Convert(t.Context(), r)
		require.NoError(t, err)
		c.checkText(t, doc.Text)
		content, err := crawler.ConvertHTML(t.Context(), r)
		require.NoError(t, err)
		for _, link := range c.Links {
			assert.True(t, slices.ContainsFunc(content.Links, func(l crawl.Link) bool { return l.URL == link }), link)
		}
		if r.Body = []byte(c.Unlike); c.Unlike != "" {
			other, err := crawler.Convert(t.Context(), r)
			require.NoError(t, err)
			assert.NotEqual(t, doc.Text, other.Text)
		}
	}
	runCases(t, "html-cases.jsonl", 31, test)
	runCases(t, "html-faults.jsonl", 47, test)
	runCases(t, "html-variants.jsonl", 122, test)
}

// site serves the case's pages as they are later.
func (c textCase) site(t *testing.T) *site {
	maps.Copy(c.Pages, c.Later)
	routes := map[string]any{}
	for path, raw := range c.Pages {
		status, header, body := http.StatusOK, map[string]string{}, ""
		if json.Unmarshal(raw, &body) != nil {
			require.NoError(t, json.Unmarshal(raw, &[]any{&status, &header, &body}))
		}
		routes[path] = func(w http.ResponseWriter, r *http.Request) {
			for name, value := range header {
				w.Header().Set(name, value)
			}
			w.WriteHeader(status)
			_, _ = io.WriteString(w, strings.ReplaceAll(body, "{url}", "http://"+r.Host))
		}
	}
	return newSite(routes)
}

func TestSiteCases(t *testing.T) {
	runCases(t, "sites.jsonl", 27, func(t *testing.T, c textCase) {
		doc, err := crawlSite(t, c.site(t), c.Start, crawl.Options{})
		if c.Wall != "" && c.Later[c.Start] != nil {
			assert.Contains(t, []assay.Kind{assay.KindAuth, assay.KindNotFound}, assay.KindOf(err))
			return
		}
		require.NoError(t, err)
		c.checkText(t, doc.Text)
		var want []assay.Kind
		switch {
		case c.Wall != "":
			assert.NotContains(t, doc.Text, c.Wall)
			want = []assay.Kind{assay.KindAuth}
		case c.Kind == "outage":
			want = []assay.Kind{assay.KindOverloaded}
		case c.Complete:
			textCase{Must: c.Entries}.checkText(t, doc.Text)
		case c.Entries != nil:
			want = []assay.Kind{assay.KindTruncated}
		}
		assert.Equal(t, want, kindsOf(doc))
	})
}

func TestSiteVariants(t *testing.T) {
	runCases(t, "site-variants.jsonl", 88, func(t *testing.T, c textCase) {
		doc, err := crawlSite(t, c.site(t), c.Start, crawl.Options{})
		if c.Wall != "" {
			assert.ErrorIs(t, err, crawl.ErrWall)
			return
		}
		require.NoError(t, err)
		c.checkText(t, doc.Text)
		if c.Complete {
			textCase{Must: c.Entries}.checkText(t, doc.Text)
		}
		assert.Equal(t, c.Entries != nil && !c.Complete, slices.Contains(kindsOf(doc), assay.KindTruncated))
	})
}

func kindsOf(doc *assay.Document) (kinds []assay.Kind) {
	for _, w := range doc.Warnings {
		kinds = append(kinds, w.Kind)
	}
	return kinds
}
