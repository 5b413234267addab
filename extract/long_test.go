package extract_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
)

func checkChunks(t require.TestingT, text string, tokens, overlap int) []extract.Chunk {
	chunks, err := extract.Split(text, &extract.SplitOptions{
		Tokens: tokens, Overlap: overlap, CountTokens: utf8.RuneCountInString,
	})
	require.NoError(t, err)
	start, end := -1, 0
	for _, c := range chunks {
		require.Equal(t, text[c.Start:c.End], c.Text)
		require.True(t, start < c.Start && c.Start <= end && end < c.End, "chunk %d-%d after %d-%d", c.Start, c.End,
			start, end)
		require.LessOrEqual(t, utf8.RuneCountInString(c.Text), tokens)
		require.LessOrEqual(t, utf8.RuneCountInString(text[c.Start:end]), max(overlap, tokens/10))
		require.True(t, utf8.ValidString(c.Text) || !utf8.ValidString(text))
		start, end = c.Start, c.End
	}
	require.Len(t, text, end)
	return chunks
}

func TestSplitCoversTheTextAndKeepsParagraphsWhole(t *testing.T) {
	if f := flag.Lookup("rapid.seed"); f.Value.String() == "0" {
		require.NoError(t, f.Value.Set("1"))
	}
	rapid.Check(t, func(t *rapid.T) {
		paragraphs := rapid.SliceOf(rapid.StringMatching(`[aä語😀]([aä語😀 .]{0,70}a)?`)).Draw(t, "paragraphs")
		gap := rapid.SampledFrom([]string{"\n\n", "\r\n\r\n"}).Draw(t, "gap")
		tokens := rapid.IntRange(1, 60).Draw(t, "tokens")
		chunks := checkChunks(t, strings.Join(paragraphs, gap), tokens, rapid.IntRange(-1, tokens-1).Draw(t, "overlap"))
		start := 0
		for _, p := range paragraphs {
			whole := false
			for _, c := range chunks {
				whole = whole || (c.Start <= start && start+len(p) <= c.End)
			}
			require.True(t, whole || utf8.RuneCountInString(p+gap) > tokens, "%q was cut", p)
			start += len(p + gap)
		}
	})
}

func FuzzSplit(f *testing.F) {
	f.Add("Größe\n\n\n日本語 e\u0301\xff\x80 x. y", uint8(4), uint8(2))
	f.Fuzz(func(t *testing.T, text string, tokens, overlap uint8) {
		checkChunks(t, text, int(tokens)+1, int(min(overlap, tokens)))
	})
}

func TestSplitDefaults(t *testing.T) {
	chunks, err := extract.Split(strings.Repeat("Ein Satz über Größe. ", 2000), nil)
	require.NoError(t, err)
	assert.InDelta(t, 7000, len(chunks[0].Text), 30)
	assert.InDelta(t, 700, chunks[0].End-chunks[1].Start, 30)
	for _, c := range checkChunks(t, strings.Repeat("u\u0308", 50), 7, 3) {
		assert.True(t, strings.HasPrefix(c.Text, "u"), "a letter keeps its accent")
	}
	_, err = extract.Split("x", &extract.SplitOptions{CountTokens: func(string) int { panic("boom") }})
	assert.ErrorContains(t, err, "boom")
}

func TestLongDocumentsAreMerged(t *testing.T) {
	type site struct {
		Name   string   `json:"name"`
		Lead   *string  `json:"lead"`
		City   *string  `json:"city"`
		Topics []string `json:"topics"`
	}
	var text strings.Builder
	text.WriteString("lead=Ana Lind\n\ncity=Bonn\n\n")
	var topics []string
	for i := range 300 {
		topics = append(topics, fmt.Sprint("Thema ", i))
		text.WriteString("topics=" + topics[i] + "\n\n")
	}
	text.WriteString("lead=Bo Kern\n\ncity=BONN\n\nname=Lernraum\n")
	for name, c := range map[string]struct{ limit, window int }{"window": {0, 400}, "context_length": {1500, 0}} {
		model := &reader{limit: c.limit, lists: []string{"topics"}}
		res := mustExtract[site](t, model, extract.Options{Window: c.window}, &assay.Document{Text: text.String()})
		assert.Equal(t, site{"Lernraum", new("Ana Lind"), new("Bonn"), topics}, res.Value, name)
		assert.Equal(t, []string{"/lead"}, res.Review(), name)
		lead := res.Fields["/lead"]
		require.Len(t, lead.Conflicts, 1)
		assert.Equal(t, extract.ReasonConflict, lead.Reason)
		for want, f := range map[string]extract.Finding{
			"lead=Ana Lind": lead, "lead=Bo Kern": lead.Conflicts[0], "topics=Thema 299": res.Fields["/topics/299"],
		} {
			assert.Equal(t, want, text.String()[f.Start:f.End], name)
		}
	}
}

func TestAJudgeWithASmallerWindowSeesTheQuotesSurroundings(t *testing.T) {
	text := "lead=Ana Lind\n\n" + strings.Repeat("Fülltext ohne Inhalt.\n\n", 300) + "name=Lernraum\n"
	res := mustExtract[project](t, &reader{}, extract.Options{Judge: &reader{limit: 2000}}, &assay.Document{Text: text})
	assert.True(t, res.Fields["/name"].Accepted && res.Fields["/lead"].Accepted)
}

func TestMergingObjects(t *testing.T) {
	type line struct {
		Item  string `json:"item"`
		Price *int   `json:"price"`
	}
	type invoice struct {
		Lines []line `json:"lines"`
		Top   *line  `json:"top"`
		Payer string `json:"payer"`
	}
	words := func(text string) int { return len(strings.Fields(text)) }
	opts := unasked
	opts.Concurrency, opts.Window, opts.Split = 1, 7, extract.SplitOptions{Overlap: 2, CountTokens: words}
	res := mustExtract[invoice](t, script(
		cite(`{"lines":[{"item":"Tee","price":3},{"item":"Brot","price":null}],"top":{"item":"Tee","price":null},"payer":"Niemand"}`,
			"/lines/0", "Tee 3", 1, "/lines/1", "Brot", 1, "/top", "Tee", 1),
		cite(`{"lines":[{"item":"Brot","price":4},{"item":"Tee","price":3}],"top":{"item":"Brot","price":4},"payer":"Ana"}`,
			"/lines/0", "Brot 4", 1, "/lines/1", "Tee 3", 1, "/top", "Brot 4", 1, "/payer", "Ana", 1),
	), opts, &assay.Document{Text: "Rechnung Nr. eins\n\nTee 3\n\nBrot 4\n\nTee 3\n\nfür Ana"})
	assert.Equal(t, []line{{"Tee", new(3)}, {"Brot", new(4)}, {"Tee", new(3)}}, res.Value.Lines,
		"an equal line elsewhere is no duplicate")
	assert.Equal(t, "Ana", res.Value.Payer, "a value without evidence is no rival")
	assert.Equal(t, []string{"/top/item", "/top/price"}, res.Review(), "one thing's price must not pass as another's")
}
