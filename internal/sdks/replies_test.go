package sdks_test

import (
	"context"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/assaytest"
)

// These tests have the SDKs read the fault server, and the adapters read the same from it.

func plain() *assay.Request {
	return &assay.Request{Messages: []assay.Message{{Text: "Wo steht das Labor?"}}, MaxTokens: 99}
}

var toolCalls = []assay.ToolCall{
	{ID: "call_a", Name: "find", Arguments: `{"city":"Köln"}`, Signature: "c2lnbmVk"},
	{ID: "call_b", Name: "find", Arguments: `{"city":"Lübeck"}`},
}

func always(resp assay.Response) assay.Provider {
	return assay.ProviderFunc(func(context.Context, *assay.Request) (*assay.Response, error) { return &resp, nil })
}

func serve(t *testing.T, p assay.Provider) *assaytest.Server {
	srv := assaytest.NewServer(p)
	t.Cleanup(srv.Close)
	return srv
}

func TestClientsReadReplies(t *testing.T) {
	usage := assay.Usage{InputTokens: 100, CachedTokens: 30, CacheWriteTokens: 20, OutputTokens: 17, ReasoningTokens: 5}
	tokens := []assay.Token{{End: 8, LogProb: -0.5}, {Start: 8, End: 17, LogProb: -0.25}}
	replies := map[string]struct {
		assay.Response
		pieces []string
	}{
		"text":           {assay.Response{Text: "Ä\n\n \"<b>\" 🙂"}, []string{"Ä\n\n ", "\"<b>\" ", "🙂"}},
		"tools":          {assay.Response{ToolCalls: toolCalls}, nil},
		"text and tools": {assay.Response{Text: "Einen Moment.", ToolCalls: toolCalls}, []string{"Einen ", "Moment."}},
		"tokens":         {assay.Response{Text: "Grüße aus Köln", Tokens: tokens}, []string{"Grüße ", "aus ", "Köln"}},
	}
	eachClient(t, func(t *testing.T, c client) {
		for name, reply := range replies {
			req := plain()
			req.TokenProbs, reply.Usage = reply.Tokens != nil, usage
			if reply.ToolCalls != nil {
				req.Tools = tools
			}
			got, pieces, err := c.ask(t.Context(), c.open(t, serve(t, always(reply.Response)).URL, req))
			require.NoError(t, err, name)

			want := readingOf(c.model, &reply.Response)
			if c.noCacheWrites {
				want.Usage.Written = 0
			}
			if c.noReasoning {
				want.Usage.Reasoning = 0
			}
			if c.noTokens {
				want.Tokens = nil
			}
			assert.Equal(t, want, got, name)
			if c.streams {
				assert.Equal(t, reply.pieces, pieces, name)
			}
		}
	})
}

// failures are the faults that have the kind of their name.
var failures = []assaytest.FaultKind{
	assaytest.FaultRateLimit, assaytest.FaultOverloaded, assaytest.FaultServer, assaytest.FaultTimeout,
	assaytest.FaultQuota, assaytest.FaultAuth, assaytest.FaultModelGone, assaytest.FaultContextLength,
	assaytest.FaultBadRequest, assaytest.FaultTruncated, assaytest.FaultRefused,
}

func TestClientsReadFailures(t *testing.T) {
	eachClient(t, func(t *testing.T, c client) {
		srv := serve(t, nil)
		limited := c.name == "ollama" && !c.ours // Its SDK keeps no headers, and reads only its own envelope.
		for _, kind := range failures {
			if limited && kind == assaytest.FaultRefused {
				continue
			}
			srv.SetFault(assaytest.Fault{Kind: kind, Wait: 1500 * time.Millisecond})
			before := srv.Calls()
			_, _, err := c.ask(t.Context(), c.open(t, srv.URL, plain()))
			assert.Equal(t, assay.Kind(kind), assay.KindOf(err), "%v", err)
			assert.Equal(t, before+1, srv.Calls(), kind)
			if kind == assaytest.FaultRateLimit && !limited {
				assert.Equal(t, 1500*time.Millisecond, assay.Wrap(err).RetryAfter)
			}
		}
		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultDown})
		_, _, err := c.ask(t.Context(), c.open(t, srv.URL, plain()))
		assert.Equal(t, assay.KindServer, assay.KindOf(err), "%v", err)
	})
}

// eachBreak runs test for a fault before the first piece, between two, and after the last.
func eachBreak(t *testing.T, kind assaytest.FaultKind, test func(t *testing.T, c client, err error)) {
	eachClient(t, func(t *testing.T, c client) {
		if !c.streams {
			return
		}
		words := []string{"Grüße ", "aus ", "Köln"}
		srv := serve(t, assaytest.Midway(assaytest.CallTools(toolCalls...), words...))
		for _, piece := range []int{1, 3, 9} {
			srv.SetFault(assaytest.Fault{Kind: kind, Piece: piece})
			_, pieces, err := c.ask(t.Context(), c.open(t, srv.URL, plain()))
			assert.Equal(t, words[:min(piece-1, len(words))], append([]string{}, pieces...))
			require.Error(t, err)
			test(t, c, err)
		}
	})
}

func TestClientsReadFailuresInStreams(t *testing.T) {
	for _, kind := range failures {
		t.Run(string(kind), func(t *testing.T) {
			eachBreak(t, kind, func(t *testing.T, c client, err error) {
				if c.name == "ollama" && !c.ours { // Its SDK keeps only the message.
					assert.NotErrorIs(t, err, errNoEnd)
					return
				}
				assert.Equal(t, assay.Kind(kind), assay.KindOf(err), "%v", err)
			})
		})
	}
}

func TestOnlyAdaptersNoticeACleanCut(t *testing.T) {
	eachBreak(t, assaytest.FaultClosed, func(t *testing.T, c client, err error) {
		if c.ours {
			assert.Equal(t, assay.KindServer, assay.KindOf(err), "%v", err)
		} else {
			assert.ErrorIs(t, err, errNoEnd)
		}
	})
}

func TestClientsNoticeABrokenConnection(t *testing.T) {
	eachBreak(t, assaytest.FaultCut, func(t *testing.T, c client, err error) {
		if c.ours {
			assert.Equal(t, assay.KindServer, assay.KindOf(err), "%v", err)
		} else {
			assert.ErrorContains(t, err, "unexpected EOF")
		}
	})
}

// A server that held pieces back would never let this test end.
func TestPiecesArriveBeforeAStall(t *testing.T) {
	eachClient(t, func(t *testing.T, c client) {
		if !c.streams {
			return
		}
		srv := serve(t, assaytest.Pieces("eins", "zwei"))
		srv.SetFault(assaytest.Fault{Kind: assaytest.FaultHang, Piece: 2})
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var text string
		_, err := c.open(t, srv.URL, plain()).ask(ctx, func(piece string) {
			if text += piece; text != "" {
				cancel()
			}
		})
		assert.ErrorIs(t, err, context.Canceled)
		assert.Equal(t, "eins", text)
	})
}
