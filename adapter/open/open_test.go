package open

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/assay/assay"
)

func env(name string) string { return "key-of-" + name }

func TestProvider(t *testing.T) {
	const long = 10 * time.Minute
	info := func(vendor, model, host string, timeout time.Duration, inFlight int) assay.ProviderInfo {
		return assay.ProviderInfo{Vendor: vendor, Model: model, Host: host, Timeout: timeout, MaxInFlight: inFlight}
	}
	for spec, want := range map[string]assay.ProviderInfo{
		"openai:gpt-4.1": info("openai", "gpt-4.1", "api.openai.com:443", 0, 0),
		" Anthropic:claude@20260101 ": info("anthropic", "claude@20260101",
			"api.anthropic.com:443", 0, 0),
		"gemini:flash#timeout=90s&parallel=4": info("gemini", "flash",
			"generativelanguage.googleapis.com:443", 90*time.Second, 4),
		"ollama:gemma3:1b": info("ollama", "gemma3:1b", "127.0.0.1:11434", long, 1),
		"ollama:hf.co/a/b:Q4@http://gpu.example#parallel=2": info("ollama", "hf.co/a/b:Q4", "gpu.example:80", long, 2),
		"openai:qwen@http://127.0.0.1:8080/v1":              info("openai", "qwen", "127.0.0.1:8080", long, 1),
		"openai:qwen@http://[::1]:8080":                     info("openai", "qwen", "[::1]:8080", long, 1),
		"openai:gpt@http://localhost:4000#local=false":      info("openai", "gpt", "localhost:4000", 0, 0),
		"openai:qwen@http://gpu.example#local=true":         info("openai", "qwen", "gpu.example:80", long, 1),
		"openai:@cf/meta/llama@https://u:p@gw.example/v1":   info("openai", "@cf/meta/llama", "gw.example:443", 0, 0),
		"anthropic:claude@http://127.0.0.1:4000":            info("anthropic", "claude", "127.0.0.1:4000", 0, 0),
	} {
		p, err := Provider(spec, env)
		require.NoError(t, err, spec)
		assert.Equal(t, want, assay.Describe(p), spec)
	}
}

func TestProviderExplainsMistakes(t *testing.T) {
	for spec, want := range map[string]string{
		"":                                   "ADAPTER:MODEL",
		"gpt-5":                              "ADAPTER:MODEL",
		"openai:":                            "ADAPTER:MODEL",
		"openai:m@":                          "ADAPTER:MODEL",
		"openai@http://127.0.0.1:1":          "ADAPTER:MODEL",
		"http://u:geheim@127.0.0.1:1":        "ADAPTER:MODEL",
		"claude:m":                           `unknown adapter "claude"`,
		"anthropic:m":                        "ANTHROPIC_API_KEY is not set",
		"openai:m@localhost:8080":            "http://host",
		"openai:m@127.0.0.1/v1":              "http://host",
		"openai:m@ftp://u:geheim@gw.example": "http://host",
		"openai:m@http://gw.example#api=x":   "unknown API",
		"bedrock:m":                          "set AWS_REGION",
		"bedrock:m#region=eu-central-1":      "AWS_BEARER_TOKEN_BEDROCK is not set",
		"vertex:gemini":                      "set GOOGLE_CLOUD_PROJECT",
		"vertex:claude#project=p":            "GOOGLE_OAUTH_ACCESS_TOKEN is not set",
		"vertex:claude@http://gw.example#project=p&region=gw.example/": "the region must",
		"vertex:gemini@http://gw.example#project=../p":                 "the project must",
		"ollama:m#timeout=soon":                                        "setting timeout",
		"ollama:m#parallel=-1":                                         "negative",
		"ollama:m#local=false":                                         `unknown setting "local"`,
		"openai:m@http://gw.example#service=x":                         "unknown service",
	} {
		p, err := Provider(spec, nil)
		require.ErrorContains(t, err, want, spec)
		assert.NotContains(t, err.Error(), "geheim")
		assert.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		assert.True(t, p == nil)
	}
}

func TestEachAdapterGetsItsOwnKey(t *testing.T) {
	keys := make(chan string, 1)
	srv := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		keys <- r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key")
	}))
	defer srv.Close()
	for adapter, want := range map[string]string{
		"openai": "Bearer key-of-OPENAI_API_KEY", "anthropic": "key-of-ANTHROPIC_API_KEY",
		"gemini": "key-of-GEMINI_API_KEY", "ollama": "",
	} {
		p, err := Provider(adapter+":m@"+srv.URL, env)
		require.NoError(t, err)
		_, _ = p.Generate(t.Context(), &assay.Request{Messages: []assay.Message{{Text: "Hallo"}}})
		assert.Equal(t, want, <-keys)
	}
}

func TestCloudSpecs(t *testing.T) {
	seen := make(chan string, 1)
	srv := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		seen <- r.URL.EscapedPath() + " " + r.Header.Get("Authorization")
	}))
	defer srv.Close()
	vars := map[string]string{
		"AWS_REGION": "eu-central-1", "AWS_BEARER_TOKEN_BEDROCK": "aws", "OPENAI_API_KEY": "sk",
		"GOOGLE_CLOUD_PROJECT": "p1", "GOOGLE_OAUTH_ACCESS_TOKEN": "google",
	}
	getenv := func(name string) string { return vars[name] }
	for _, c := range []struct{ name, settings, host, request string }{
		{"openai:m", "#api=responses", "api.openai.com", "/v1/responses Bearer sk"},
		{"bedrock:eu.anthropic.claude-haiku-4-5-20251001-v1:0", "", "bedrock-runtime.eu-central-1.amazonaws.com",
			"/model/eu.anthropic.claude-haiku-4-5-20251001-v1%3A0/invoke Bearer aws"},
		{"bedrock:arn:aws:bedrock:us-east-1:1:inference-profile/x", "#region=us-east-1",
			"bedrock-runtime.us-east-1.amazonaws.com",
			"/model/arn%3Aaws%3Abedrock%3Aus-east-1%3A1%3Ainference-profile%2Fx/invoke Bearer aws"},
		{"vertex:claude-haiku-4-5@20251001", "#region=europe-west1", "europe-west1-aiplatform.googleapis.com",
			"/v1/projects/p1/locations/europe-west1/publishers/anthropic/models/claude-haiku-4-5@20251001:rawPredict Bearer google"},
		{"vertex:gemini-x", "#project=p2&region=eu", "aiplatform.eu.rep.googleapis.com",
			"/v1/projects/p2/locations/eu/publishers/google/models/gemini-x:generateContent Bearer google"},
		{"vertex:gemini-x", "", "aiplatform.googleapis.com",
			"/v1/projects/p1/locations/global/publishers/google/models/gemini-x:generateContent Bearer google"},
	} {
		p, err := Provider(c.name+c.settings, getenv)
		require.NoError(t, err)
		assert.Equal(t, c.host+":443", assay.Describe(p).Host)

		p, err = Provider(c.name+"@"+srv.URL+c.settings, getenv)
		require.NoError(t, err)
		_, _ = p.Generate(t.Context(), &assay.Request{Messages: []assay.Message{{Text: "Hallo"}}})
		assert.Equal(t, c.request, <-seen)
	}
}

func TestSplit(t *testing.T) {
	assert.Equal(t, []string{"openai:a", "ollama:b"}, Split(" openai:a ,, ollama:b,\r\n"))
	assert.Empty(t, Split(" "))
}

func TestModels(t *testing.T) {
	models, err := Models("openai:a, ollama:b,", env)
	require.NoError(t, err)
	require.Len(t, models, 2)
	assert.Equal(t, "b", assay.Describe(models[1].Provider).Model)

	models, err = Models(" ", nil)
	require.NoError(t, err)
	assert.Empty(t, models)

	t.Setenv("OPENAI_API_KEY", "not for the library to read")
	_, err = Models("ollama:b,openai:a", nil)
	require.ErrorContains(t, err, "model openai:a: OPENAI_API_KEY is not set")
}

func FuzzProvider(f *testing.F) {
	f.Add("openai:qwen@http://127.0.0.1:8080/v1#timeout=1s&local=false")
	f.Fuzz(func(t *testing.T, spec string) {
		if p, err := Provider(spec, env); err != nil {
			require.Equal(t, assay.KindInvalidInput, assay.KindOf(err))
		} else {
			require.NotEmpty(t, assay.Describe(p).Model)
		}
	})
}
