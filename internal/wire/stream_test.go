package wire_test

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/openai"
)

func sse(events ...string) (framed []string) {
	for _, event := range events {
		framed = append(framed, "data: "+strings.ReplaceAll(event, "\n", "\ndata: ")+"\n\n")
	}
	return framed
}

// frame returns one message of an AWS event stream. headers are names and values in turn.
func frame(payload string, headers ...string) string {
	head := []byte("\x01n\x04\x00\x00\x00\x07") // A number, which the reader must step over.
	for pair := range slices.Chunk(headers, 2) {
		head = append(append(append(head, byte(len(pair[0]))), pair[0]...), 7, 0, byte(len(pair[1])))
		head = append(head, pair[1]...)
	}
	be := binary.BigEndian
	data := be.AppendUint32(be.AppendUint32(nil, uint32(16+len(head)+len(payload))), uint32(len(head)))
	data = slices.Concat(be.AppendUint32(data, crc32.ChecksumIEEE(data)), head, []byte(payload))
	return string(be.AppendUint32(data, crc32.ChecksumIEEE(data)))
}

func chunks(events []string) (framed []string) {
	for _, event := range events {
		payload := `{"bytes":"` + base64.StdEncoding.EncodeToString([]byte(event)) + `","p":"abc"}`
		framed = append(framed, frame(payload, ":message-type", "event", ":event-type", "chunk"))
	}
	return framed
}

var claudeEvents = []string{
	`{"type":"message_start","message":{"model":"m-1","content":[],"stop_reason":null,
		"usage":{"input_tokens":40,"cache_read_input_tokens":60,"output_tokens":1}}}`,
	`{"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":"hm"}}`,
	`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"sig"}}`,
	`{"type":"ping"}`,
	`{"type":"content_block_start","index":1,"content_block":{"type":"text","text":""}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Grüß "}}`,
	`{"type":"content_block_delta","index":1,"delta":{"type":"text_delta","text":"Gott"}}`,
	`{"type":"content_block_start","index":2,"content_block":{"type":"tool_use","id":"c1","name":"find","input":{}}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":"{\"n\""}}`,
	`{"type":"content_block_delta","index":2,"delta":{"type":"input_json_delta","partial_json":":1}"}}`,
	`{"type":"content_block_start","index":3,"content_block":{"type":"tool_use","id":"c2","name":"list","input":{}}}`,
	`{"type":"content_block_delta","index":3,"delta":{"type":"input_json_delta","partial_json":""}}`,
	`{"type":"message_delta","delta":{"stop_reason":"tool_use"},"usage":{"input_tokens":null,"output_tokens":20}}`,
	`{"type":"message_stop"}`,
}

// streams holds the events of one reply in each format: reasoning, a text in two pieces, two tool calls and usage.
var streams = map[string][]string{
	"llamacpp": sse(
		`{"choices":[],"model":""}`,
		`{"model":"m-1","choices":[{"delta":{"role":"assistant","content":null,"reasoning_content":"hm"}}],"usage":null}`,
		`{"choices":[{"delta":{"content":"Grüß "},"finish_reason":null}]}`,
		`{"choices":[{"delta":{"content":"Gott"}}],"error":null}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"id":"c1","function":{"name":"find","arguments":"{\"n\""}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":1,"id":"c2","function":{"name":"list"}}]}}]}`,
		`{"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":1}"}}]}}]}`,
		`{"choices":[{"delta":{},"finish_reason":"tool_calls"}]}`,
		`{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":20,"prompt_tokens_details":{"cached_tokens":60}}}`,
		`[DONE]`),
	"responses": sse(
		`{"type":"response.output_item.added","output_index":0,"item":{"type":"message","phase":"commentary"}}`,
		`{"type":"response.output_text.delta","output_index":0,"delta":"I will look."}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Grüß "}`,
		`{"type":"response.output_text.delta","output_index":1,"delta":"Gott"}`,
		`{"type":"response.function_call_arguments.delta","output_index":2,"delta":"{\"n\":1}"}`,
		`{"type":"response.completed","response":{"model":"m-1","status":"completed","error":null,"output":[
			{"type":"message","phase":"commentary","content":[{"type":"output_text","text":"I will look."}]},
			{"type":"message","phase":"final_answer","content":[{"type":"output_text","text":"Grüß Gott"}]},
			{"type":"function_call","call_id":"c1","name":"find","arguments":"{\"n\":1}"},
			{"type":"function_call","call_id":"c2","name":"list","arguments":""}],
			"usage":{"input_tokens":100,"output_tokens":20,"input_tokens_details":{"cached_tokens":60}}}}`),
	"bedrock":   chunks(claudeEvents),
	"anthropic": sse(claudeEvents...),
	"gemini": sse(
		`{"modelVersion":"m-1","candidates":[{"content":{"parts":[{"text":"hm","thought":true}]}}],
			"usageMetadata":{"promptTokenCount":90}}`,
		`{"candidates":[{"content":{"parts":[{"text":"Grüß "}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"text":"Gott"}]}}]}`,
		`{"candidates":[{"content":{"parts":[{"functionCall":{"id":"c1","name":"find","args":{"n":1}},"thoughtSignature":"sig"},
			{"functionCall":{"id":"c2","name":"list"}}]}}]}`,
		`{"candidates":[{"finishReason":"STOP"}],
			"usageMetadata":{"promptTokenCount":100,"cachedContentTokenCount":60,"candidatesTokenCount":20}}`),
	"ollama": {
		`{"message":{"content":"","thinking":"hm"},"done":false}` + "\n",
		`{"message":{"content":"Grüß "},"done":false}` + "\n",
		`{"message":{"content":"Gott"},"done":false}` + "\n",
		`{"message":{"tool_calls":[{"id":"c1","function":{"name":"find","arguments":{"n":1}}}]}}` + "\n",
		`{"message":{"tool_calls":[{"id":"c2","function":{"name":"list","arguments":{}}}]}}` + "\n",
		`{"model":"m-1","message":{"content":""},"done":true,"done_reason":"stop",` +
			`"prompt_eval_count":100,"prompt_eval_cached_count":60,"eval_count":20}` + "\n",
	},
}

func serving(body func(*http.Request) io.Reader) transportFunc {
	return func(r *http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(body(r))}, nil
	}
}

// stream returns the text of each piece, empty ones too.
func stream(t testing.TB, p assay.Provider, req *assay.Request) (pieces []string, _ *assay.Response, _ error) {
	resp, err := p.(assay.Streamer).Stream(t.Context(), req, func(piece assay.Piece) error {
		pieces = append(pieces, piece.Text)
		return nil
	})
	return pieces, resp, err
}

func TestStreams(t *testing.T) {
	for vendor, events := range streams {
		bodies := []string{strings.Join(events, "")}
		if body := bodies[0]; strings.HasPrefix(body, "data:") {
			bodies = append(bodies, "\ufeff"+strings.ReplaceAll(body, "\n", "\r\n"), strings.TrimSpace(body),
				strings.ReplaceAll(": wait\n\n"+strings.Join(events, "event: x\nid: 1\n"), "data: ", "data:"))
		}
		for _, body := range bodies {
			slowly := serving(func(*http.Request) io.Reader { return iotest.OneByteReader(strings.NewReader(body)) })
			pieces, resp, err := stream(t, provider(t, vendor, slowly), ask("Hallo"))
			require.NoError(t, err, body)
			assert.Regexp(t, `^\|+Grüß \|Gott\|+$`, strings.Join(pieces, "|"), vendor)
			require.Len(t, resp.ToolCalls, 2, vendor)
			resp.ToolCalls[0].Signature = ""
			assert.Equal(t, &assay.Response{
				Text: "Grüß Gott",
				ToolCalls: []assay.ToolCall{
					{ID: "c1", Name: "find", Arguments: `{"n":1}`}, {ID: "c2", Name: "list", Arguments: "{}"},
				},
				Usage:  assay.Usage{Calls: 1, InputTokens: 100, CachedTokens: 60, OutputTokens: 20},
				Origin: assay.Origin{Model: "m"}, AnsweringModel: "m-1",
			}, resp, vendor)
		}
	}
}

func TestToolCallsUnderOneIndexWithoutIDs(t *testing.T) {
	for want, parts := range map[string][]string{
		`{"n":1} {"n":2} `: {`{"n":1}`, `{"n":2}`},
		`{"n":{"m":1}} `:   {"", `{"n":`, `{"m":1}`, `}`},
	} {
		var events []string
		for _, part := range parts {
			call := fmt.Sprintf(`{"index":0,"id":"","function":{"name":"find","arguments":%q}}`, part)
			events = append(events, `{"choices":[{"delta":{"tool_calls":[`+call+`]}}]}`)
		}
		body := strings.Join(sse(append(events, `{"choices":[{"finish_reason":"tool_calls"}]}`, `[DONE]`)...), "")
		_, resp, err := stream(t, provider(t, "llamacpp", answering(200, body)), ask("Hallo"))
		require.NoError(t, err)
		got := ""
		for _, call := range resp.ToolCalls {
			got += call.Arguments + " "
		}
		assert.Equal(t, want, got)
	}
}

func TestAStreamCutAtAnyByteIsAnError(t *testing.T) {
	for vendor, events := range streams {
		body := strings.TrimRight(strings.Join(events, ""), "\n")
		for end := range len(body) {
			p := provider(t, vendor, serving(func(*http.Request) io.Reader {
				return strings.NewReader(body[:end])
			}))
			pieces, _, err := stream(t, p, ask("Hallo"))
			require.Equal(t, assay.KindServer, assay.KindOf(err), "%s at %d: %v", vendor, end, err)
			require.Equal(t, assay.Usage{Calls: 1, Uncounted: 1}, assay.Wrap(err).Usage)
			require.True(t, strings.HasPrefix("Grüß Gott", strings.Join(pieces, "")))
		}
	}
}

func TestFailuresInsideAStream(t *testing.T) {
	for _, c := range []struct {
		vendor, end string
		kind        assay.Kind
		output      int
	}{
		{"llamacpp", `data: {"error":{"code":429,"message":"Slow down."}}`, assay.KindRateLimit, 0},
		{"llamacpp", `data: {"choices":[{"delta":{},"finish_reason":"error","error":{"code":402}}]}`, assay.KindQuota,
			0},
		{"llamacpp", "data: {\"choices\":[{\"finish_reason\":\"length\"}],\"usage\":{\"completion_tokens\":7}}\n\ndata: [DONE]", assay.KindTruncated, 7},
		{"llamacpp", "data: {\"choices\":[{\"delta\":{\"refusal\":\"No\"},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]", assay.KindRefused, 0},
		{"llamacpp", `data: [DONE]`, assay.KindInvalidResponse, 0},
		{"llamacpp", "data: {\"choices\n\n", assay.KindInvalidResponse, 0},
		{"anthropic", "event: error\n" + `data: {"type":"error","error":{"type":"overloaded_error","message":"Busy"}}`,
			assay.KindOverloaded, 0},
		{"anthropic", `data: {"type":"content_block_delta","index":9,"delta":{"text":"x"}}`, assay.KindInvalidResponse,
			0},
		{"gemini", "{\n  \"error\": {\n    \"code\": 503,\n    \"status\": \"UNAVAILABLE\"\n  }\n}\n",
			assay.KindOverloaded, 0},
		{"gemini", `data: {"error":{"code":429,"status":"RESOURCE_EXHAUSTED"}}`, assay.KindRateLimit, 0},
		{"gemini", `data: {"promptFeedback":{"blockReason":"SAFETY"}}`, assay.KindRefused, 0},
		{"responses", `data: {"type":"error","code":"rate_limit_exceeded","message":"Later."}`, assay.KindRateLimit, 0},
		{"responses", `data: {"type":"error","error":{"code":"insufficient_quota"}}`, assay.KindQuota, 0},
		{"responses", `data: {"type":"response.failed","response":{"status":"failed","error":{"code":"bio_policy"},"usage":{"output_tokens":7}}}`, assay.KindRefused, 7},
		{"bedrock", frame(`{"message":"Later."}`, ":message-type", "exception", ":exception-type",
			"throttlingException"), assay.KindRateLimit, 0},
		{"bedrock", frame(`{}`, ":message-type", "exception", ":exception-type", "modelStreamErrorException"),
			assay.KindServer, 0},
		{"bedrock", frame("", ":message-type", "error", ":error-code", "ModelTimeoutException"), assay.KindTimeout, 0},
		{"bedrock", strings.Replace(strings.Join(streams["bedrock"][3:], ""), "abc", "abd", 1), assay.KindServer, 0},
		{"llamacpp", "<html>\n" + strings.Join(streams["llamacpp"][4:], ""), assay.KindInvalidResponse, 0},
		{"ollama", "Gott\n" + strings.Join(streams["ollama"][3:], ""), assay.KindInvalidResponse, 0},
		{"ollama", `{"error":"the runner stopped"}`, assay.KindServer, 0},
		{"ollama", `{"error":"later","status":429}`, assay.KindRateLimit, 0},
		{"ollama", `{"done":true,"done_reason":"length","eval_count":7}`, assay.KindTruncated, 7},
	} {
		server := answering(200, strings.Join(streams[c.vendor][:3], "")+c.end)
		pieces, _, err := stream(t, provider(t, c.vendor, server), ask("Hallo"))
		require.Equal(t, c.kind, assay.KindOf(err), "%s: %v", c.end, err)
		assert.Equal(t, c.output, assay.Wrap(err).Usage.OutputTokens, c.end)
		assert.NotEmpty(t, pieces)
	}
}

func TestAServerThatDoesNotStreamGivesOnePiece(t *testing.T) {
	for _, vendor := range []string{"openai", "anthropic", "gemini", "ollama"} {
		pieces, resp, err := stream(t, provider(t, vendor, answering(200, success[vendor])), ask("Hallo"))
		require.NoError(t, err, vendor)
		assert.Equal(t, []string{"{}"}, pieces)
		assert.Equal(t, 120, resp.Usage.Tokens())
	}
}

func TestAStreamAsksAgainOnlyBeforeItsFirstPiece(t *testing.T) {
	const rejection = `{"error":{"code":400,"message":"Unknown parameter: stream_options"}}`
	events := streams["llamacpp"]
	server := &fake{
		replies: []canned{{Status: 400, Body: rejection}, {Status: 200, Body: events[2] + events[7] + events[9]}},
	}
	_, resp, err := stream(t, provider(t, "llamacpp", server), ask("Hallo"))
	require.NoError(t, err)
	assert.Contains(t, server.bodies[0], `"stream":true,"stream_options":{"include_usage":true}`)
	assert.NotContains(t, server.bodies[1], "stream_options")
	assert.Equal(t, assay.Usage{Calls: 1, Uncounted: 1}, resp.Usage)

	server = answering(200, events[2]+sse(rejection)[0])
	pieces, _, err := stream(t, provider(t, "llamacpp", server), ask("Hallo"))
	assert.Equal(t, assay.KindBadRequest, assay.KindOf(err))
	assert.Equal(t, []string{"Grüß "}, pieces)
}

func TestAWrappedValueIsStreamedUnwrapped(t *testing.T) {
	req := ask("Hallo")
	req.Schema = []byte(`{"type":"array","items":{"type":"integer"}}`)
	server := answering(200, strings.Join(sse(`{"choices":[{"delta":{"content":"{\"value\":[1"}}]}`,
		`{"choices":[{"delta":{"content":"]}"},"finish_reason":"stop"}]}`, "[DONE]"), ""))
	pieces, _, err := stream(t, provider(t, "openai", server), req)
	require.NoError(t, err)
	assert.Equal(t, []string{"", "", "[1]"}, pieces)
}

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// dripping serves the i-th event after a pause, for ever.
func dripping(pause time.Duration, event func(i int) string) transportFunc {
	return serving(func(r *http.Request) io.Reader {
		i := -1
		return readerFunc(func(p []byte) (int, error) {
			select {
			case <-time.After(pause):
				i++
				return copy(p, event(i)), nil
			case <-r.Context().Done():
				return 0, r.Context().Err()
			}
		})
	})
}

func TestTheTimeoutOfAStreamIsForEachPiece(t *testing.T) {
	events := streams["llamacpp"]
	for name, c := range map[string]struct {
		events   []string
		consumer time.Duration
		kind     assay.Kind
		took     time.Duration
	}{
		"steady":        {events, 0, "", 10*time.Second + 100*time.Millisecond},
		"slow consumer": {events, time.Minute, "", 6*time.Minute + 10*time.Second + 100*time.Millisecond},
		"no piece":      {nil, 0, assay.KindTimeout, 3500 * time.Millisecond},
		"stalled":       {events[:3], 0, assay.KindTimeout, 6500 * time.Millisecond},
	} {
		synctest.Test(t, func(t *testing.T) {
			server := dripping(time.Second, func(i int) string {
				if i < len(c.events) {
					return c.events[i]
				}
				return ": ping\n\n" + events[0]
			})
			p, err := openai.New("m",
				&openai.Options{Client: &http.Client{Transport: server}, Timeout: 3500 * time.Millisecond})
			require.NoError(t, err)
			start := time.Now()
			_, err = p.Stream(t.Context(), ask("Hallo"), func(assay.Piece) error { time.Sleep(c.consumer); return nil })
			assert.Equal(t, c.kind, assay.KindOf(err), name)
			assert.Equal(t, c.took, time.Since(start), name)
		})
	}
}

func TestStreamsAreBounded(t *testing.T) {
	for _, event := range []string{
		streams["llamacpp"][2], streams["llamacpp"][0], ": ping\n", "data: x\n", "xxxxxxxx",
	} {
		server := dripping(0, func(int) string { return event })
		p, err := openai.New("m", &openai.Options{Client: &http.Client{Transport: server}, MaxReplyBytes: 1000})
		require.NoError(t, err)
		pieces, _, err := stream(t, p, ask("Hallo"))
		assert.ErrorContains(t, err, "MaxReplyBytes", event)
		assert.LessOrEqual(t, len(strings.Join(pieces, "")), 1000)
	}
}

func TestAConsumerThatStopsEndsTheRequest(t *testing.T) {
	enough := errors.New("enough")
	for vendor, events := range streams {
		var request context.Context
		p := provider(t, vendor, serving(func(r *http.Request) io.Reader {
			request = r.Context()
			return strings.NewReader(strings.Join(events, ""))
		}))
		calls := 0
		_, err := p.(assay.Streamer).Stream(t.Context(), ask("Hallo"), func(assay.Piece) error {
			calls++
			return enough
		})
		require.ErrorIs(t, err, enough)
		assert.Equal(t, 1, calls)
		assert.Equal(t, 1, assay.Wrap(err).Usage.Uncounted)
		assert.Error(t, request.Err())
	}
}

func FuzzStream(f *testing.F) {
	for _, events := range streams {
		f.Add(strings.Join(events, ""))
	}
	f.Fuzz(func(t *testing.T, body string) {
		for vendor := range streams {
			pieces, resp, err := stream(t, provider(t, vendor, answering(200, body)), ask("Hallo"))
			if err == nil {
				require.Equal(t, resp.Text, strings.Join(pieces, ""))
			}
			require.NotEqual(t, assay.KindUnknown, assay.KindOf(err))
		}
	})
}
