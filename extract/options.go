package extract

import (
	"cmp"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/validate"
)

// Options configure an [Extractor]. The zero value works.
type Options struct {
	// Instructions are added to the system prompt of both phases.
	Instructions string
	// Fields give prompts, thresholds, dependencies and rules to the fields of
	// a struct or schema, matched by name. Their types are ignored.
	Fields Fields
	// Locale is a language tag such as "de" or "en-US". It says how to read "1.190"
	// and "04/03/2031" where a document does not show it; without it, such values
	// need review. No model sees it.
	Locale string

	// Lean asks for the values alone, in one call, and code finds where the document
	// states them. Only derived values and booleans need a quote, and there is no
	// judge. Without a Calibration, a stated value is accepted and has no confidence.
	Lean bool
	// Calibration decides which values are accepted, in the place of all thresholds.
	Calibration *Calibration
	// TokenProbs asks the model for token probabilities, which give the best free
	// signals. Lean asks for them anyway, and so does a Calibration that uses them.
	TokenProbs bool
	// SecondReading, with Lean, reads each field once more in a call of its own, and
	// records whether the answers agree. A Calibration that is made so buys that call
	// by itself, and only for the values that the free signals leave in doubt.
	SecondReading bool

	// NoEvidence asks for the value alone. Nothing is then accepted
	// automatically. If one call covers all fields, it carries the schema as given.
	NoEvidence bool
	// NoJudge switches phase two off.
	NoJudge bool
	// Judge is the model of phase two or of the second reading. Nil means that of phase one.
	Judge assay.Provider
	// Threshold is the confidence below which a field needs review. Zero means 0.6.
	Threshold float64
	// CriticalThreshold is the same for critical fields. Zero means 0.8, or
	// Threshold if that is higher.
	CriticalThreshold float64
	// Partial returns the fields that could be extracted when others could
	// not, and names those in Result.Missing. If all fail it is still an error.
	// It also returns a value that the host's check keeps rejecting, in review.
	Partial bool

	// Attempts caps the calls per tier for one batch, the first call, retries
	// and re-asks together. Zero means 4, or a chain's own cap for the first request.
	Attempts int
	// BatchSize is how many top-level fields one call asks for. Zero means 25,
	// or all with Lean or NoEvidence. Small models do better with few.
	BatchSize int
	// Concurrency caps the calls in flight for one document. Zero means 4.
	Concurrency int
	// Temperature is that of phase one. Nil means 0.1.
	Temperature *float64
	// MaxTokens caps each reply. Zero means 4,096, or 400 for each field or
	// judged value of the call if that is more; a model that thinks gets its
	// adapter's own cap. A list whose reply does not fit is read in parts.
	MaxTokens int
	// Timeout bounds each call of a bare adapter. Zero means what the provider
	// says of itself, or else 2 minutes. A chain bounds its calls itself.
	Timeout time.Duration

	// Window is how many tokens of a document go into one call. A longer
	// document is split. Zero means 32,000.
	Window int
	// Split says how. Chunks are never larger than Window, and Split.CountTokens also
	// measures the window and estimates.
	Split SplitOptions
	// MaxChars caps a document's characters. Zero means 1,000,000.
	MaxChars int
	// ReplyLimits bound the size and nesting of a model's reply. With evidence,
	// a reply nests one level deeper than its value.
	ReplyLimits validate.Limits
}

const (
	defaultAttempts = 4
	defaultTimeout  = 2 * time.Minute
)

// withDefaults returns a checked copy of o with its defaults filled in. Attempts,
// MaxTokens and Timeout stay zero, since their defaults depend on the call.
func (o *Options) withDefaults() (Options, error) {
	var c Options
	if o != nil {
		c = *o
	}
	if min(c.Attempts, c.BatchSize, c.Concurrency, c.MaxTokens, c.Window, c.MaxChars) < 0 || c.Timeout < 0 {
		return c, invalidf(
			"Attempts, BatchSize, Concurrency, MaxTokens, Timeout, Window and MaxChars cannot be negative")
	}
	if !isShare(c.Threshold) || !isShare(c.CriticalThreshold) {
		return c, invalidf("a threshold must lie between 0 and 1")
	}
	if c.NoEvidence && (c.Lean || c.Calibration != nil) {
		return c, invalidf("NoEvidence accepts nothing, so it does not go with Lean or a Calibration")
	}
	if c.SecondReading && !c.Lean {
		return c, invalidf("SecondReading goes with Lean; without it, phase two is the second call")
	}
	if c.Calibration != nil {
		if err := c.Calibration.validate(); err != nil {
			return c, err
		}
	}
	c.Threshold = cmp.Or(c.Threshold, 0.6)
	c.CriticalThreshold = cmp.Or(c.CriticalThreshold, max(0.8, c.Threshold))
	c.Temperature = cmp.Or(c.Temperature, new(0.1))
	c.Concurrency = cmp.Or(c.Concurrency, 4)
	c.Window = cmp.Or(c.Window, 32_000)
	c.MaxChars = cmp.Or(c.MaxChars, 1_000_000)
	if !c.NoEvidence && !c.Lean {
		c.BatchSize = cmp.Or(c.BatchSize, 25)
	}
	c.Split.Tokens = min(cmp.Or(c.Split.Tokens, defaultChunkTokens), c.Window)
	var err error
	c.Split, err = c.Split.withDefaults()
	return c, err
}

// maxTokens returns the cap on a reply that holds n fields or verdicts.
func (o *Options) maxTokens(n int) int { return cmp.Or(o.MaxTokens, max(4096, 400*min(n, 40))) }

func isShare(x float64) bool { return x >= 0 && x <= 1 }

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}
