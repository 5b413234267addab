package catalog_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/catalog"
)

func TestReadyCategoriesRoundTrip(t *testing.T) {
	c := must(catalog.New(memory.NewStore(), nil))
	ready := catalog.ReadyCategories()
	require.Len(t, ready, 4)
	assert.Len(t, ready[0].Fields, 20)
	for _, cat := range ready {
		saved := must(c.SaveCategory(t.Context(), "ada", cat))
		again := must(catalog.ParseCategory(must(saved.Export())))
		assert.Equal(t, cat.Fields, again.Fields)
		again.Revision = assay.IfAny
		assert.Equal(t, saved.Revision, must(c.SaveCategory(t.Context(), "bo", again)).Revision)
	}
}

func TestBadCategorySaysWhy(t *testing.T) {
	for file, want := range map[string]string{
		"":                              "empty",
		"name: a\ntitel: b":             `line 2: unknown key "titel"`,
		"```yaml\nname: a":              "line 1 has a Markdown fence",
		"name: a\nfields:\n\t- name: x": "line 3 has a tab",
		"name: A B":                     "lower-case",
		"name: a\nfields:\n- {name: x, group: g}":       `group "g"`,
		"name: a\ntemplate: '{y}'\nfields: [{name: x}]": "{y}",
		"name: a\nfields: [{name: x, depends_on: x}]":   "line 2",
	} {
		_, err := catalog.ParseCategory([]byte(file))
		assert.ErrorContains(t, err, want, file)
	}
}

func importList(t testing.TB, list string) (urls []string, lines []int) {
	c := must(catalog.New(memory.NewStore(), nil))
	must(c.SaveCategory(t.Context(), "ada", must(catalog.ParseCategory([]byte(testCategory)))))
	report, _ := c.ImportSources(t.Context(), "ada", "projects", strings.NewReader(list))
	for _, s := range all(c.Sources(t.Context(), catalog.SourceFilter{})) {
		urls = append(urls, s.URL)
	}
	for _, p := range report.Problems {
		lines = append(lines, p.Line)
	}
	return urls, lines
}

func TestSourceListsAsPeopleSaveThem(t *testing.T) {
	for list, bad := range map[string][]int{
		"a.example\nhttps://B.example/x,1#top\nhttp://a.example/":                                     nil,
		"\ufeff# ours\r\nURL\r\n a.example \r\n\r\n<https://b.example/x,1>":                           nil,
		"Hochschulen\n\nName;Webseite\nB\xfcro;a.example\nLeer;\nB;https://b.example/x,1\n":           {5},
		"sep=,\nurl,name\na.example,A\n\"https://b.example/x,1\",B":                                   nil,
		"A;https://a.example\nB, Süd;https://b.example/x,1":                                           nil,
		"- Das Büro: https://a.example\nhttps://b.example/x,1 (neu)":                                  nil,
		"```\n1. a.example\n- [B](https://b.example/x,1)\n```":                                        nil,
		"Das Büro (https://a.example)\nSiehe https://b.example/x,1.":                                  nil,
		"Name;URL der Seite;Quelle\nA;https://a.example;https://q.example\n\"B\nSüd\";b.example/x,1;": nil,
		"Name;URL\nA;a.example\nC;https://c.example/x,https://d.example\nB;b.example/x,1":             {3},
		"a.example\nftp://c.example\nada@c.example\njavascript:alert(1)\nsiehe oben\nb.example/x,1":   {2, 3, 4, 5},
		"https://a.example\nhttps://c.example https://d.example\nWebsite\nhttps://b.example/x,1":      {2},
	} {
		urls, lines := importList(t, list)
		assert.Equal(t, []string{"https://a.example/", "https://b.example/x,1"}, urls, list)
		assert.Equal(t, bad, lines, list)
	}
}

func FuzzImportSources(f *testing.F) {
	f.Add("url;name\na.example;\"A\n")
	f.Add("a.example,b|c\t;")
	f.Fuzz(func(t *testing.T, list string) {
		urls, _ := importList(t, list)
		for _, u := range urls {
			assert.Regexp(t, `^https?://\S+$`, u)
		}
	})
}

func FuzzParseCategory(f *testing.F) {
	f.Add([]byte(testCategory))
	f.Add([]byte("{\t\"name\":\"a\",\"title\":\"\\ud83d\\ude00\\/\",\"fields\":[{\"name\":\"x\"}]}"))
	f.Fuzz(func(t *testing.T, data []byte) {
		if cat, err := catalog.ParseCategory(data); err == nil {
			_, err = catalog.ParseCategory(must(cat.Export()))
			assert.NoError(t, err)
		}
	})
}
