package extract_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/open"
	"github.com/assay/assay/assaytest"
	"github.com/assay/assay/extract"
)

func classified(class string, confidence float64) assay.Provider {
	return assaytest.Reply(fmt.Sprintf(`{"reason":"it says so","class":%q,"confidence":%g}`, class, confidence))
}

func TestRouteByClassAndConfidence(t *testing.T) {
	handler := func(name string) assay.Stage[extract.Case[string], string] {
		return func(_ context.Context, c extract.Case[string]) (string, error) { return name + ":" + c.Input, nil }
	}
	for name, c := range map[string]struct {
		replies []assay.Provider
		want    string
	}{
		"sure":                {[]assay.Provider{classified("question", 0.7)}, "question"},
		"unsure":              {[]assay.Provider{classified("question", 0.69)}, "unsure"},
		"no class":            {[]assay.Provider{classified("other", 0.9)}, "unknown"},
		"no handler":          {[]assay.Provider{classified("spam", 0.9)}, "unknown"},
		"an invented class":   {[]assay.Provider{classified("poem", 0.9), classified("question", 0.9)}, "question"},
		"high stakes, sure":   {[]assay.Provider{classified("refund", 0.9)}, "refund"},
		"verified":            {[]assay.Provider{classified("refund", 0.8), classified("refund", 0.8)}, "refund"},
		"contradicted":        {[]assay.Provider{classified("refund", 0.8), classified("spam", 0.9)}, "unsure"},
		"verification failed": {[]assay.Provider{classified("refund", 0.8), assaytest.Fail(assay.KindAuth)}, "unsure"},
	} {
		model := assaytest.NewScript(c.replies...)
		classifier, err := extract.NewClassifier(model, []extract.Class{
			{Name: "question"}, {Name: "refund"}, {Name: "spam"},
		}, nil)
		require.NoError(t, err)
		route, err := extract.Route(classifier.Classify, extract.Routes[string, string]{
			Handlers: map[string]assay.Stage[extract.Case[string], string]{
				"question": handler("question"), "refund": handler("refund"),
			},
			Unknown: handler("unknown"), Unsure: handler("unsure"), HighStakes: []string{"refund"},
			Verify: classifier.Classify,
		})
		require.NoError(t, err)
		got, err := route(t.Context(), "text")
		require.NoError(t, err, name)
		assert.Equal(t, []string{c.want, c.want + ":text", "it says so"}, []string{
			got.Route, got.Value, got.Classification.Reason,
		}, name)
		assert.Len(t, model.Requests(), len(c.replies), name)
	}
}

func TestRefineFeedsBackAndIsBounded(t *testing.T) {
	generate := func(_ context.Context, in string, rejected *extract.Draft[string]) (string, error) {
		if rejected == nil {
			return in, nil
		}
		return rejected.Value + rejected.Verdict.Issues[0], nil
	}
	verify := func(_ context.Context, _, text string) (extract.Verdict, error) {
		return extract.Verdict{
			Issues: []string{"!"}, Score: []float64{0.2, 0.6, 0.4, 1}[len(text)-1], Passed: len(text) == 4,
		}, nil
	}
	passed, err := extract.Refine(9, generate, verify)(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, []any{"a!!!", 4, true}, []any{passed.Value, passed.Round, passed.Verdict.Passed})
	best, err := extract.Refine(3, generate, verify)(t.Context(), "a")
	require.NoError(t, err)
	assert.Equal(t, []any{"a!", 2, false}, []any{best.Value, best.Round, best.Verdict.Passed})
}

func TestMapReduceInRounds(t *testing.T) {
	upper := func(_ context.Context, s string) (string, error) {
		if s == "?" {
			return "", assay.Errorf(assay.KindRefused, "no")
		}
		return strings.ToUpper(s), nil
	}
	for _, c := range []struct {
		inputs       string
		tokens, fits int
		want         string
		kind         assay.Kind
	}{
		{"a", 9, 9, "(A)", ""},
		{"abcde", 9, 9, "(ABCDE)", ""},
		{"abcdefg", 3, 9, "((ABC)(DEF)G)", ""},
		{"abc", 1, 9, "((AB)C)", ""},
		{"abcde", 9, 2, "(((AB)C)(DE))", ""},
		{"abc", 9, 1, "", assay.KindContextLength},
		{"ab?de", 9, 9, "", assay.KindRefused},
		{"", 9, 9, "", assay.KindInvalidInput},
	} {
		stage, err := extract.MapReduce(upper, func(_ context.Context, parts []string) (string, error) {
			if len(parts) > c.fits {
				return "", assay.Errorf(assay.KindContextLength, "too long")
			}
			return "(" + strings.Join(parts, "") + ")", nil
		}, &extract.MapReduceOptions{Tokens: c.tokens, CountTokens: func(string) int { return 1 }})
		require.NoError(t, err)
		got, err := stage(t.Context(), strings.Split(c.inputs, ""))
		assert.Equal(t, c.kind, assay.KindOf(err), c)
		assert.Equal(t, c.want, got, c)
	}
}

type parcel struct {
	ID int `json:"id"`
}

func trackTool(t *testing.T, ran *[]int) []*extract.Tool {
	tool, err := extract.NewTool("track", "Finds a parcel",
		func(_ context.Context, p parcel) (map[string]string, error) {
			switch *ran = append(*ran, p.ID); p.ID {
			case 404:
				return nil, assay.Errorf(assay.KindNotFound, "no such parcel")
			case 500:
				panic("database")
			}
			return map[string]string{"city": "Köln"}, nil
		})
	require.NoError(t, err)
	return []*extract.Tool{tool}
}

func track(arguments string) assay.Provider {
	return assaytest.CallTools(assay.ToolCall{ID: "c1", Name: "track", Arguments: arguments})
}

var whereIsIt = &assay.Request{Messages: []assay.Message{{Text: "Where is it?"}}}

func TestAgentThroughEveryAdapter(t *testing.T) {
	for _, adapter := range []string{"openai", "anthropic", "gemini", "ollama"} {
		script := assaytest.NewScript(track(`{"id":"many"}`), track(`{"id":404}`), track(`{"id":7}`),
			assaytest.Reply("In Köln."))
		server := assaytest.NewServer(script)
		defer server.Close()
		model, err := open.Provider(adapter+":m@"+server.URL, func(string) string { return "key" })
		require.NoError(t, err)
		var ran []int
		agent, err := extract.NewAgent(model, trackTool(t, &ran), nil)
		require.NoError(t, err)
		got, err := agent.Run(t.Context(), whereIsIt)
		require.NoError(t, err, adapter)
		assert.Equal(t, []any{"In Köln.", []int{404, 7}, 4}, []any{got.Text, ran, got.Usage.Calls}, adapter)
		seen := fmt.Sprint(script.Requests()[3].Messages)
		for _, want := range []string{"/id", "no such parcel", "Köln"} {
			assert.Contains(t, seen, want, adapter)
		}
	}
}

func TestAgentStops(t *testing.T) {
	for arguments, want := range map[string]struct {
		kind assay.Kind
		ran  []int
	}{
		`{"id":1}`: {assay.KindBudget, []int{1, 1}}, `{"id":500}`: {assay.KindUnknown, []int{500}},
		`{"id":1`: {assay.KindBudget, nil},
	} {
		var ran []int
		agent, err := extract.NewAgent(track(arguments), trackTool(t, &ran), &extract.AgentOptions{MaxTurns: 3})
		require.NoError(t, err)
		got, err := agent.Run(t.Context(), whereIsIt)
		assert.Equal(t, want.kind, assay.KindOf(err), arguments)
		assert.Equal(t, want.ran, ran, arguments)
		assert.True(t, slices.ContainsFunc(got.Messages, func(m assay.Message) bool { return len(m.ToolCalls) > 0 }))
	}
	_, err := extract.NewTool("t", "", func(context.Context, string) (string, error) { return "", nil })
	assert.ErrorContains(t, err, "must be a struct")
}

func ExampleRoute() {
	model := assaytest.Reply(`{"reason":"The customer wants money back.","class":"refund","confidence":0.8}`)
	classifier, _ := extract.NewClassifier(model, []extract.Class{{Name: "refund"}, {Name: "question"}}, nil)
	say := func(text string) assay.Stage[extract.Case[string], string] {
		return func(context.Context, extract.Case[string]) (string, error) { return text, nil }
	}
	route, _ := extract.Route(classifier.Classify, extract.Routes[string, string]{
		Handlers: map[string]assay.Stage[extract.Case[string], string]{
			"refund": say("refunded"), "question": say("answered"),
		},
		Unsure:     say("passed to a person"),
		HighStakes: []string{"refund"},
	})
	res, _ := route(context.Background(), "Ich möchte mein Geld zurück.")
	fmt.Println(res.Value, "-", res.Classification.Reason)
	// Output: passed to a person - The customer wants money back.
}
