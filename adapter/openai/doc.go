// Package openai is an [assay.Provider] for the Chat Completions and Responses APIs:
// OpenAI, Azure OpenAI, OpenRouter, and compatible servers such as llama.cpp and vLLM.
//
// [New] needs the model's name, and a key or a base URL:
//
//	gpt, err := openai.New("gpt-6.2-sol", &openai.Options{APIKey: key})
//	llama, err := openai.New("qwen", &openai.Options{BaseURL: "http://127.0.0.1:8080/v1", Local: true})
//
// A request's schema is sent in strict mode, where every property is required:
// the model writes null for an optional property that it has no value for. A
// schema that strict mode cannot hold goes in the prompt. The adapter neither
// validates a reply nor retries a call; packages extract and chain do.
package openai
