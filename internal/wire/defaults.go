package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/assay/assay"
)

// Defaults tells an adapter which parts of a request nobody has asked for, so that it may
// choose what suits its model. It travels in the context, since hosts' recordings and
// caches match whole requests.
type Defaults struct {
	// MaxTokens is the request's cap, if that is a default.
	MaxTokens int
	// Temperature is the request's own pointer, if it points to a default.
	Temperature *float64
	// SchemasVary says that the requests which share this one's cached messages have other schemas.
	SchemasVary bool

	capHeld bool
}

type defaultsKey struct{}

// WithDefaults returns the context for one request.
func WithDefaults(ctx context.Context, d Defaults) context.Context {
	return context.WithValue(ctx, defaultsKey{}, d)
}

func defaultsOf(ctx context.Context) Defaults {
	d, _ := ctx.Value(defaultsKey{}).(Defaults)
	return d
}

// HasDefaultCap reports whether the cap of req gives way to [assay.ProviderInfo.MaxTokens].
func HasDefaultCap(ctx context.Context, req *assay.Request) bool {
	d := defaultsOf(ctx)
	return req.MaxTokens == 0 || req.MaxTokens == d.MaxTokens && !d.capHeld
}

// HoldCap returns a context in which a request's cap stands, since a budget has reserved no more.
func HoldCap(ctx context.Context) context.Context {
	d := defaultsOf(ctx)
	if d.capHeld = true; d.MaxTokens == 0 {
		return ctx
	}
	return WithDefaults(ctx, d)
}

// What a model that thinks gets by default. The cap is what OpenAI advises.
const (
	thinkingTokens  = 25_000
	thinkingTimeout = 5 * time.Minute
)

var (
	thinkingModel = regexp.MustCompile(`(?i)\b(o[134]\b|gpt-([5-9]|oss)|claude-([a-z]+-[5-9]|fable|mythos)|` +
		`gemini-(2\.5|[3-9]|[a-z-]+-latest)|grok-[4-9]|deepseek-(r1|reasoner|v[4-9])|qwen3|qwq|` +
		`magistral|thinking|reasoning)`)
	plainModel = regexp.MustCompile(`(?i)-(chat|instruct|coder|non-reasoning)\b`)
	// loopsWhenCold matches the models that may repeat themselves below their own temperature of 1.
	loopsWhenCold = regexp.MustCompile(`(?i)\bgemini-([3-9]|[a-z-]+-latest)`)
)

// thinkingSettings are the places in a body that turn thinking on or off.
var thinkingSettings = []string{
	"reasoning_effort", "reasoning.effort", "reasoning.enabled", "thinking.type", "think",
	"chat_template_kwargs.enable_thinking",
	"generationConfig.thinkingConfig.thinkingBudget", "generationConfig.thinkingConfig.thinkingLevel",
}

// thinkingCap returns the default cap of a model that thinks before it answers, or else 0.
// The host's extra fields decide, and without them the model's name.
func thinkingCap(model string, extra Object) int {
	for _, path := range thinkingSettings {
		switch field(extra, strings.Split(path, ".")...) {
		case nil:
		case false, "none", "disabled", json.Number("0"):
			return 0
		default:
			n, _ := strconv.Atoi(fmt.Sprint(field(extra, "thinking", "budget_tokens")))
			return max(thinkingTokens, n+8192) // Anthropic wants a cap above the budget.
		}
	}
	if thinkingModel.MatchString(model) && !plainModel.MatchString(model) {
		return thinkingTokens
	}
	return 0
}

// suit replaces the defaults in the call by what suits the model.
func (c *Call) suit(ctx context.Context) {
	cfg, d := &c.client.cfg, defaultsOf(ctx)
	c.SchemasVary, c.leastCap = d.SchemasVary, d.MaxTokens
	if HasDefaultCap(ctx, &c.Request) {
		c.MaxTokens = cmp.Or(cfg.MaxTokens, c.MaxTokens)
	}
	if c.Temperature == d.Temperature && loopsWhenCold.MatchString(cfg.Model) {
		c.Temperature = nil
	}
}
