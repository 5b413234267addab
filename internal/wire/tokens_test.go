package wire_test

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/internal/wire"
)

func askForTokens() *assay.Request {
	req := ask("Hallo")
	req.TokenProbs = true
	return req
}

func TestTokensArePlacedInTheReply(t *testing.T) {
	spell := func(tokens ...string) (all []wire.Sampled) {
		for _, token := range tokens {
			all = append(all, wire.Sampled{Token: token})
		}
		return all
	}
	halves := spell(`"K`, "\ufffd", "\ufffd", `ln"`)
	halves[1].Bytes, halves[2].Bytes = []int{0xc3}, []int{0xb6}
	for name, c := range map[string]struct {
		sampled []wire.Sampled
		want    []string
	}{
		"whole":                {spell(`"`, "Köln", `"`), []string{`"`, "Köln", `"`}},
		"halves as bytes":      {halves, []string{`"K`, "\xc3", "\xb6", `ln"`}},
		"halves garbled":       {spell(`"K`, "\ufffd", "\ufffd", `ln"`), []string{`"K`, "ö", "", `ln"`}},
		"a character left out": {spell(`"K`, `ln"`), []string{`"K`, `öln"`}},
		"after reasoning": {spell("<think>", `"Köln"`, "?</think>", "\n\"", `Köln"`, "<end>"),
			[]string{`"`, `Köln"`}},
		"of another text": {spell(`"Bonn"`), nil},
	} {
		const text = `"Köln"`
		var got []string
		for _, token := range wire.Align(text, c.sampled) {
			got = append(got, text[token.Start:token.End])
		}
		assert.Equal(t, c.want, got, name)
	}
}

func TestTokensCrossTheWire(t *testing.T) {
	tokens := []assay.Token{
		{End: 2, LogProb: -0.5, Rivals: []assay.RivalToken{{Text: "Bo", LogProb: -1.5}}},
		{Start: 2, End: 4, LogProb: -0.25},
	}
	server := assaytest.NewServer(assay.ProviderFunc(func(
		_ context.Context, req *assay.Request,
	) (*assay.Response, error) {
		if !req.TokenProbs {
			return &assay.Response{Text: "Jena"}, nil
		}
		return &assay.Response{Text: "Jena", Tokens: tokens}, nil
	}))
	defer server.Close()
	must := func(p assay.Provider, err error) assay.Provider {
		require.NoError(t, err)
		return p
	}
	for _, p := range []assay.Provider{
		must(openai.New("m", &openai.Options{BaseURL: server.URL})),
		must(ollama.New("m", &ollama.Options{BaseURL: server.URL})),
		must(gemini.New("m", &gemini.Options{BaseURL: server.URL})),
	} {
		resp, err := p.Generate(t.Context(), askForTokens())
		require.NoError(t, err)
		assert.Equal(t, tokens, resp.Tokens, "%T", p)
		resp, err = p.Generate(t.Context(), ask("Hallo"))
		require.NoError(t, err)
		assert.Nil(t, resp.Tokens, "%T", p)
	}
}

func TestARefusalOfTokensCostsOneRequest(t *testing.T) {
	for _, c := range []struct {
		vendor  string
		status  int
		message string
	}{
		{"openai", 403, "You are not allowed to request logprobs from this model"},
		{"openai", 400, "Unsupported parameter: 'top_logprobs' is not supported with this model."},
		{"gemini", 400, "Logprobs is not enabled for this model"},
		{"gemini", 400, "Request contains an invalid argument."},
		{"llamacpp", 422, "Extra inputs are not permitted"},
		{"anthropic", 0, ""},
	} {
		var mu sync.Mutex
		refused := 0
		p := provider(t, c.vendor, transportFunc(func(r *http.Request) (*http.Response, error) {
			body, _ := io.ReadAll(r.Body)
			if !strings.Contains(string(body), "logprobs") {
				return answering(200, success[c.vendor]).RoundTrip(r)
			}
			mu.Lock()
			defer mu.Unlock()
			refused++
			return answering(c.status, `{"error":{"message":"`+c.message+`"}}`).RoundTrip(r)
		}))
		var calls sync.WaitGroup
		for range 8 {
			calls.Go(func() {
				_, err := p.Generate(t.Context(), askForTokens())
				assert.NoError(t, err, c.message)
			})
		}
		calls.Wait()
		assert.Equal(t, min(c.status, 1), refused, c.message)
	}
}
