// Package anthropic is an [assay.Provider] for Anthropic's Messages API, and for
// Claude on Amazon Bedrock and Google's Vertex AI.
//
// [New] needs the model's name and a key:
//
//	claude, err := anthropic.New("claude-sonnet-5", &anthropic.Options{APIKey: key})
//
// On a cloud, a token or a client that signs its requests may take the key's place:
//
//	claude, err := anthropic.New("claude-sonnet-5", &anthropic.Options{
//		Service: anthropic.ServiceVertex, Project: "my-project", Region: "eu",
//		Token: func(context.Context) (string, error) {
//			token, err := source.Token() // an oauth2.TokenSource
//			if err != nil {
//				return "", err
//			}
//			return token.AccessToken, nil
//		},
//	})
//
// A request's schema is sent as structured output. One that is recursive, has
// open objects, or has more than 24 optional or 16 nullable properties goes in
// the prompt. The system text, and each [assay.Message] marked Cache, ends a
// cached prefix. The adapter neither validates a reply nor retries a call;
// packages extract and chain do.
package anthropic
