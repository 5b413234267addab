// Package open builds providers from text, for programs that take their models
// from a flag or a configuration file. A spec has the form
//
//	ADAPTER:MODEL[@BASE_URL][#SETTING=VALUE&…]
//
// The adapters are openai, anthropic, gemini, ollama, bedrock (Claude) and vertex
// (Claude or Gemini, by the model's name). The settings are timeout, parallel,
// max_tokens and schema_in_prompt; for ollama also context; for openai local, service
// and api; for bedrock region; and for vertex project and region.
//
// Package [github.com/assay/assay/adapter/open/opendb] does the same for
// stores and queues. It stands apart, so that this one links no database driver.
package open

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/adapter/anthropic"
	"github.com/assay/assay/adapter/gemini"
	"github.com/assay/assay/adapter/ollama"
	"github.com/assay/assay/adapter/openai"
	"github.com/assay/assay/chain"
)

// Models returns the models of a comma-separated list of specs, in their order,
// for [chain.Providers]. An empty list gives none. See [Provider] for getenv.
func Models(list string, getenv func(string) string) ([]chain.Model, error) {
	var models []chain.Model
	for _, spec := range Split(list) {
		provider, err := Provider(spec, getenv)
		if err != nil {
			return nil, err
		}
		models = append(models, chain.Model{Provider: provider})
	}
	return models, nil
}

// Split returns the specs in a comma-separated list, without empty ones.
func Split(list string) []string {
	var specs []string
	for spec := range strings.SplitSeq(list, ",") {
		if spec = strings.TrimSpace(spec); spec != "" {
			specs = append(specs, spec)
		}
	}
	return specs
}

// baseStart finds the "@" before a base URL, or before an address that lacks its
// scheme. A model's name may have an "@" too, as in "@cf/meta/llama" or "claude@2026".
var baseStart = regexp.MustCompile(`(?i)@([a-z]+:/|localhost\b|\[|[\w.-]+:\d|[\w-]+(\.[\w-]+){2}|[\w-]+\.[a-z]{2}|$)`)

// Provider returns the provider that spec describes, and makes no call. It asks
// getenv, such as [os.Getenv], for OPENAI_API_KEY, ANTHROPIC_API_KEY, GEMINI_API_KEY,
// AWS_BEARER_TOKEN_BEDROCK or, for vertex, GOOGLE_OAUTH_ACCESS_TOKEN or GOOGLE_API_KEY.
// AWS_REGION, GOOGLE_CLOUD_PROJECT and GOOGLE_CLOUD_LOCATION stand in for settings.
// A spec with a base URL needs no key, and getenv may be nil.
// Errors never show the base URL, which may hold a password.
//
// An openai spec with a loopback base URL is taken for a local model server:
// minutes for a call, and one call at a time. "#local=false" says otherwise.
func Provider(spec string, getenv func(string) string) (assay.Provider, error) {
	name, fragment, _ := strings.Cut(strings.TrimSpace(spec), "#")
	var base string
	at := baseStart.FindStringIndex(name)
	if at != nil {
		name, base = name[:at[0]], name[at[0]+1:]
	}
	adapter, model, _ := strings.Cut(name, ":")
	if model == "" || strings.HasPrefix(model, "//") || at != nil && base == "" {
		return nil, assay.Errorf(assay.KindInvalidInput,
			"a model is given as ADAPTER:MODEL or ADAPTER:MODEL@BASE_URL, such as openai:qwen@http://127.0.0.1:8080/v1")
	}
	s := settings{adapter: strings.ToLower(adapter), model: model, base: base, local: isLoopback(base)}
	err := s.read(fragment)
	if err == nil {
		err = s.complete(getenv)
	}
	if err != nil {
		return nil, assay.Errorf(assay.KindInvalidInput, "model %s: %w", name, err)
	}
	return s.provider()
}

type settings struct {
	adapter, model, base, key, service string
	api, project, region, token        string
	local, schemaInPrompt              bool
	timeout                            time.Duration
	parallel, maxTokens, context       int
}

func (s *settings) read(fragment string) error {
	values, err := url.ParseQuery(fragment)
	if err != nil {
		return errors.New("settings have the form #NAME=VALUE&NAME=VALUE")
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch value := values.Get(name); {
		case name == "timeout":
			s.timeout, err = time.ParseDuration(value)
		case name == "parallel":
			s.parallel, err = strconv.Atoi(value)
		case name == "max_tokens":
			s.maxTokens, err = strconv.Atoi(value)
		case name == "schema_in_prompt":
			s.schemaInPrompt, err = strconv.ParseBool(value)
		case name == "context" && s.adapter == "ollama":
			s.context, err = strconv.Atoi(value)
		case name == "local" && s.adapter == "openai":
			s.local, err = strconv.ParseBool(value)
		case name == "service" && s.adapter == "openai":
			s.service = value
		case name == "api" && s.adapter == "openai":
			s.api = value
		case name == "region" && (s.adapter == "bedrock" || s.adapter == "vertex"):
			s.region = value
		case name == "project" && s.adapter == "vertex":
			s.project = value
		default:
			return fmt.Errorf("unknown setting %q; there are timeout, parallel, max_tokens, schema_in_prompt, "+
				"for ollama context, for openai local, service and api, for bedrock region, "+
				"and for vertex project and region", name)
		}
		if err != nil {
			return fmt.Errorf("setting %s: %w", name, err)
		}
	}
	return nil
}

// complete adds what the environment holds.
func (s *settings) complete(getenv func(string) string) error {
	env := func(name string) string {
		if getenv == nil {
			return ""
		}
		return strings.TrimSpace(getenv(name))
	}
	variable := strings.ToUpper(s.adapter) + "_API_KEY"
	switch s.adapter {
	case "ollama":
		return nil
	case "openai", "anthropic", "gemini":
		s.key = env(variable)
	case "bedrock":
		variable = "AWS_BEARER_TOKEN_BEDROCK"
		s.key, s.region = env(variable), cmp.Or(s.region, env("AWS_REGION"), env("AWS_DEFAULT_REGION"))
		s.adapter, s.service = "anthropic", s.adapter
		if s.region == "" && s.base == "" {
			return errors.New("add #region=REGION, or set AWS_REGION")
		}
	case "vertex":
		variable = "GOOGLE_OAUTH_ACCESS_TOKEN"
		s.project = cmp.Or(s.project, env("GOOGLE_CLOUD_PROJECT"))
		s.region = cmp.Or(s.region, env("GOOGLE_CLOUD_LOCATION"))
		s.adapter, s.service, s.token = "gemini", s.adapter, env(variable)
		if strings.HasPrefix(strings.ToLower(s.model), "claude") {
			s.adapter = "anthropic"
		} else if s.token == "" {
			s.key = env("GOOGLE_API_KEY")
		}
		if s.project == "" && s.key == "" {
			return errors.New("add #project=PROJECT, or set GOOGLE_CLOUD_PROJECT")
		}
	default:
		return fmt.Errorf("unknown adapter %q; use openai, anthropic, gemini, ollama, bedrock or vertex", s.adapter)
	}
	if s.key == "" && s.token == "" && s.base == "" {
		return fmt.Errorf("%s is not set", variable)
	}
	return nil
}

func (s *settings) provider() (assay.Provider, error) {
	var token func(context.Context) (string, error)
	if s.token != "" {
		token = func(context.Context) (string, error) { return s.token, nil }
	}
	switch s.adapter {
	case "openai":
		return orNil(openai.New(s.model, &openai.Options{BaseURL: s.base, APIKey: s.key,
			Local: s.local, Service: openai.Service(s.service), API: openai.API(s.api),
			Timeout: s.timeout, MaxInFlight: s.parallel, MaxTokens: s.maxTokens, SchemaInPrompt: s.schemaInPrompt}))
	case "anthropic":
		return orNil(anthropic.New(s.model, &anthropic.Options{BaseURL: s.base, APIKey: s.key, Token: token,
			Service: anthropic.Service(s.service), Project: s.project, Region: s.region,
			Timeout: s.timeout, MaxInFlight: s.parallel, MaxTokens: s.maxTokens, SchemaInPrompt: s.schemaInPrompt}))
	case "gemini":
		return orNil(gemini.New(s.model, &gemini.Options{BaseURL: s.base, APIKey: s.key, Token: token,
			Service: gemini.Service(s.service), Project: s.project, Region: s.region,
			Timeout: s.timeout, MaxInFlight: s.parallel, MaxTokens: s.maxTokens, SchemaInPrompt: s.schemaInPrompt}))
	}
	return orNil(ollama.New(s.model, &ollama.Options{BaseURL: s.base, ContextTokens: s.context,
		Timeout: s.timeout, MaxInFlight: s.parallel, MaxTokens: s.maxTokens, SchemaInPrompt: s.schemaInPrompt}))
}

// orNil keeps a nil pointer from becoming a Provider that is not nil.
func orNil(p assay.Provider, err error) (assay.Provider, error) {
	if err != nil {
		return nil, err
	}
	return p, nil
}

func isLoopback(base string) bool {
	u, err := url.Parse(base)
	if err != nil {
		return false
	}
	addr, err := netip.ParseAddr(u.Hostname())
	return err == nil && (addr.IsLoopback() || addr.IsUnspecified()) || strings.EqualFold(u.Hostname(), "localhost")
}
