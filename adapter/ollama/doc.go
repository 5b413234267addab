// Package ollama is an [assay.Provider] for Ollama's native chat API.
//
// [New] needs only the name of a model that the server has:
//
//	local, err := ollama.New("qwen3", nil)
//
// Left alone, Ollama cuts an input that is too long and answers anyway, and its
// OpenAI-compatible API has no way to stop that. This adapter sets the window
// ([Options.ContextTokens]) and forbids the cut, so that such an input fails with
// [assay.KindContextLength]. It asks a chain for minutes per call, and for one
// call at a time. It neither validates a reply nor retries a call; packages
// extract and chain do.
package ollama
