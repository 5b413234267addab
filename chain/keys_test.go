package chain_test

import (
	"context"
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/memory"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/extract"
)

// askCached asks a chain of a cache behind a tier that gives the answer, or fails if that is empty.
func askCached[In any](t *testing.T, store assay.Store, in In, answer string) (string, error) {
	t.Helper()
	c, err := chain.New([]chain.Tier[In, string]{
		{Name: "first", Run: func(context.Context, In) (string, error) {
			if answer == "" {
				return "", assay.Errorf(assay.KindServer, "down")
			}
			return answer, nil
		}},
		chain.Cache[In, string]("cache", store, nil),
	}, nil)
	require.NoError(t, err)
	return c.Run(t.Context(), in)
}

// pinKeys checks that an answer under the first release's key is found, and that a new one takes its place under
// today's key.
func pinKeys[In any](t *testing.T, in In, first, today string) {
	t.Helper()
	store := memory.NewStore()
	value := fmt.Appendf(nil, `{"format":1,"data":{"output":"old","at":%q}}`, time.Now().Format(time.RFC3339))
	old := assay.Record{Kind: "chain.answer", Key: first, Value: value, Version: assay.NewVersion()}
	require.NoError(t, store.Commit(t.Context(), assay.Write{Record: old}))
	got, err := askCached(t, store, in, "")
	assert.Equal(t, "old", got, "%T: %v", in, err)

	_, err = askCached(t, store, in, "new")
	require.NoError(t, err)
	var keys []string
	for rec, err := range store.List(t.Context(), assay.Query{Kind: "chain.answer"}) {
		require.NoError(t, err)
		keys = append(keys, rec.Key)
	}
	assert.ElementsMatch(t, []string{first, today}, keys, "%T", in)
	got, err = askCached(t, store, in, "")
	assert.Equal(t, "new", got, "%T: %v", in, err)
}

type letter assay.Document

type hostInput struct {
	assay.Document
	Tenant   string
	Requests map[string]*assay.Request
	Any      any
	attempt  int
	page     assay.Page
}

// The first key of each pair was written by the first release. Neither key may ever change.
func TestCacheKeys(t *testing.T) {
	schema := json.RawMessage(`{"type":"object"}`)
	calls := []assay.ToolCall{{ID: "1", Name: "find", Arguments: "{}", Signature: "s"}}
	req := assay.Request{
		System: "Lies genau.", Schema: schema, Temperature: new(0.0), MaxTokens: 99, Attempts: 2,
		Tools: []assay.Tool{{Name: "find", Description: "Finds.", Schema: schema}},
		Messages: []assay.Message{
			{Role: assay.RoleUser, Text: "Grüße", Cache: true},
			{Role: assay.RoleAssistant, ToolCalls: calls},
			{ToolResults: []assay.ToolResult{{ID: "1", Name: "find", Text: "none", Failed: true}}},
		},
	}
	checked := req
	checked.Check = func(*assay.Response) error { return nil }
	const url = "https://example.com/"
	doc := assay.Document{
		URL: url, Title: "Start", Text: "Müller GmbH",
		Pages: []assay.Page{
			{URL: url, Type: "home", FetchedAt: time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC), End: 12},
		},
		Metadata: []assay.Meta{{Source: "meta", Key: "author", Value: "Müller", URL: url}},
		Warnings: []assay.Warning{{URL: url, Kind: assay.KindTimeout, Message: "slow"}},
	}
	origin, usage := assay.Origin{Tier: "a", Model: "m", Attempts: 1}, assay.Usage{Calls: 1, InputTokens: 7, Cost: 0.5}
	result := &extract.Result[string]{Value: "x", Origin: origin, Usage: usage, Fields: map[string]extract.Finding{
		"/a": {Accepted: true, Value: json.RawMessage(`"x"`), Confidence: new(0.9), Quote: "x", End: 1, Origin: origin},
		"/b": {Err: &assay.Error{Kind: assay.KindServer, Status: 500}},
	}}
	fields := extract.Fields{{Name: "a", Required: true, Fields: extract.Fields{{Name: "b", Label: "B"}}}}
	host := hostInput{
		Document: doc, Tenant: "t", Requests: map[string]*assay.Request{"a": &req, "b": {}}, Any: doc.Pages[0],
		attempt: 3, page: assay.Page{URL: url},
	}

	pinKeys(t, "Grüße",
		"d78c044ebb6cdf741d6aa1490feaf1ee8917e7b77dec4b2a2970148490278ad0",
		"eb5e6c21cfbb785c27da4307048d1784e51d19e1a538f0e47bea19b98a5d2bde")
	pinKeys(t, &checked,
		"26e92a0c03a085f4504448d02a126e59096001b44901b482777b0eb3af0fdedf",
		"28c0ce32d7ad2397747ac2f12fe6904a5c6fb84c10964bdbb6de92163f2db43c")
	pinKeys(t, &assay.Request{Messages: []assay.Message{{Text: "a"}}},
		"8f1314377d3ccc13a70b1719dd239fcdac88d9a73af7a748fa0267655d9946d9",
		"365c77abebed6f5e4dda145f3db968b08ad6822d8099e350574fb0de963129bd")
	pinKeys(t, &doc,
		"da024620c40172dfc4f86a9c7999b2f5c000cb671faa19be47732ac5d17d3fb8",
		"7c046bf941ea953dab9f92e6892417e82d6c262f87e614671ef41cc76d3b598c")
	pinKeys(t, letter(doc),
		"b9ee6d195e5bd9aa4b719e9ad80292733b8e16c5e96de4e643396c99ee23f7f8",
		"bedf1de4b1266c8690ebaedf65c326fe4f4fc91d0c929654b93b4d747c19b94f")
	pinKeys(t, host,
		"60f573ec495f74118fcb33b4102eca6393b0ab6f5b62a21123b4465f03b7d7fe",
		"9995b8f7b0e4069506ca23e075031a2fcaf600fc1b17d3363b4a52814e8b4b20")
	pinKeys(t, &assay.Response{Text: "a", ToolCalls: calls, Usage: usage, Origin: origin},
		"fbcf627227f1c6a0da828e0a425832d4cb2d675e822b02d9a6f70d5ac51c414b",
		"067312222282f06add2b8104b3c36604047943acd87f425a7af0996dbb2fd2e4")
	pinKeys(t, result,
		"e838799d23640e2013a38d2cf84b05ba839886768f52f7ccb47e188fa802e57f",
		"7ae5bb298820253734011a569988cd9741d8864818801168e5332b06b4291d0a")
	pinKeys(t, extract.Options{Instructions: "a", Fields: fields, Window: 9},
		"1a6faa33064bee7c3d5c89d398e11ff8a48426adc0c6c57aeae5dc7d548c1cba",
		"494da42d24ad8cbcb1d9f3ccedbaa93163228d43d212f7f948429412bb8d7ba5")
}

func TestCachedAnswerOutlivesAChangeOfItsInputType(t *testing.T) {
	store := memory.NewStore()
	{
		type order struct{ ID, Text string }
		_, err := askCached(t, store, order{"1", "a"}, "yes")
		require.NoError(t, err)
	}
	type order struct{ Text, Note, ID string }
	got, err := askCached(t, store, order{ID: "1", Text: "a"}, "")
	require.NoError(t, err)
	assert.Equal(t, "yes", got)
	for _, other := range []order{{ID: "1", Text: "a", Note: "b"}, {ID: "1", Note: "a"}, {ID: "a", Text: "1"}} {
		_, err = askCached(t, store, other, "")
		assert.Equal(t, assay.KindNotFound, assay.KindOf(err), "%+v", other)
	}
}
