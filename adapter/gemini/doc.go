// Package gemini is an [assay.Provider] for the generateContent method of
// Google's Gemini API and of Vertex AI.
//
// [New] needs the model's name and a key:
//
//	flash, err := gemini.New("gemini-3.8-flash", &gemini.Options{APIKey: key})
//
// A request's schema is sent as responseJsonSchema, with the order of its
// properties. One that is recursive, or comes with tools, goes in the prompt.
// Gemini caches shared prefixes by itself. The adapter neither validates a reply
// nor retries a call; packages extract and chain do.
package gemini
