// Package adapter helps to write an [assay.Provider] of your own, such as one around
// a vendor's SDK. The packages below it are ready-made models, stores and queues.
//
// # What the model adapters decide
//
// OpenAI is called through Chat Completions. Tools on GPT-5.6 and later go to Responses
// (with store: false), as does any call that Chat refers there. A server without that route
// gets Chat, and llama.cpp's Responses ignores schemas. Gemini 3 may loop at extract's
// default temperature, and gets none. A budget may lower the cap of a model that thinks. A
// request that is repeated without a rejected parameter counts as one call. A model that
// refuses token probabilities is asked once, and calls that start together wait up to two
// seconds for that answer.
//
// In a stream, reasoning counts as a piece for the timeout, and pings do not. The tokens of
// a broken stream are unknown, which Usage.Uncounted says. A wrapped schema gives one
// piece.
//
// For caching, Anthropic gets breakpoints at Message.Cache and after the system text, four
// at most. OpenAI gets a prompt_cache_key, and other servers nothing. Anthropic and GPT-5.6
// or later charge for writes, and another schema misses their cache, so extract's pages are
// not written to it.
//
// # Schemas
//
// An adapter keeps the order of properties and inlines references. Except on Gemini and
// Ollama, a root that is no object is wrapped in one, and unwrapped in the reply. On OpenAI
// and compatible servers an optional property may be null, which extract reads as absent.
// These schemas go in the prompt instead:
//
//   - OpenAI, OpenRouter: maps, untyped values and tuples; over 5,000 properties, 10 levels
//     or 1,000 enum values.
//   - Azure: the same, with limits of 100, 5 and 500.
//   - llama.cpp, vLLM: as OpenAI, but an object is still sent, with strict: false.
//   - Anthropic: maps, untyped values, tuples and recursion; over 24 optional or 16
//     nullable properties.
//   - Gemini: recursion.
//   - Everywhere: if, patternProperties, dependentSchemas, outside references, and a schema
//     that the server has refused before.
//   - Except on OpenAI, Azure and Anthropic: a schema beside tools.
//
// Ollama, OpenRouter and compatible servers always get the schema in the prompt too, since
// their models may never see the parameter. Ollama enforces only anchored patterns of
// literals, groups and character classes.
//
// # Kinds of errors
//
// The codes in the body decide first, then its wording, then the status. An error under
// status 200 counts too.
//
//   - rate_limit: 429, and OpenRouter's 402 for calls in flight.
//   - overloaded: 503, 529, and a Bedrock model that is not ready.
//   - server: other 5xx, 409, 424 and broken connections.
//   - timeout: 408, 504 and deadlines.
//   - quota: 402, spent credit, a spending cap, and a daily or service quota.
//   - auth: 401, 403, and Gemini's 400 for a bad key or region.
//   - model_gone: 404, 410, and a 400 for an unknown model.
//   - context_length: each vendor's "too long", 413, and a 429 for a request that can never
//     fit.
//   - truncated, refused: the finish reason, and a content filter's 400 or 403.
//   - invalid_response: a body that is not the API's or is too large, and an unknown finish
//     reason.
//   - bad_request: other 4xx, redirects, and a refused schema.
//
// Error.RetryAfter comes from retry-after-ms, x-ms-retry-after-ms, Retry-After or Gemini's
// retryDelay, in that order. Servers quote keys and input, so in their messages each word
// of the key or prompt becomes …, except plain ones such as "the". A content filter's
// message is left out.
package adapter

import (
	"net/http"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/wire"
)

// HTTPError classifies a failed reply of a model's server as the adapters do, and
// reads how long it asks callers to wait. It never returns nil.
//
// body may be a vendor's whole envelope, the error object inside it, or anything
// else, and header may be nil. For an error in the middle of a stream, pass the
// status 200. The result keeps the server's codes but not its message, which may
// quote the prompt or the key.
func HTTPError(status int, header http.Header, body []byte) *assay.Error {
	return wire.HTTPError(status, header, body)
}
