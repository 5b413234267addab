package normalize

import (
	"cmp"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/normalize/internal/match"
)

// Options configure a [Registry]. The zero value works.
type Options struct {
	// LinkAbove is the confidence above which a mention is linked. Zero means
	// 0.9; at 1 only confirmed spellings link.
	LinkAbove float64
	// ReviewFrom is the confidence from which a mention goes to review. Zero
	// means 0.6, or LinkAbove if that is lower.
	ReviewFrom float64
	// Candidates is the length of the shortlist. Zero means 10.
	Candidates int
	// MaxChars is the length of the longest mention or name. Zero means 2,000.
	MaxChars int
	// Types adds the host's entity types, or replaces the rules of a built-in one.
	Types map[Type]Rules

	// Model, if set, is asked about each mention that is not linked and has
	// candidates. Use a chain for retries and fallbacks.
	Model assay.Provider
	// ReviewPicks sends what the model picks to review instead of linking it.
	// Set it for a model that you have not measured.
	ReviewPicks bool
	// BatchSize is the most mentions in one call. Zero means 10.
	BatchSize int
	// Timeout bounds one call. Zero means what the provider says of itself, or else 30 s.
	Timeout time.Duration
	// CacheMaxAge is how long the model's answers are kept. Zero means 90 days.
	CacheMaxAge time.Duration
}

// Rules compare the names of a host's type. Both functions are optional, and
// must be pure and safe for concurrent use.
type Rules struct {
	// Key reduces a name to what identifies it; equal keys are a full match. The
	// default ignores case, accents, spaces and punctuation other than + # *.
	Key func(name string) string
	// Score says from 0 to 1 how sure it is that a mention means a name with
	// another key. It sees the names that share a word with the mention or are
	// spelled like it. The default measures spelling and stays below 0.85.
	Score func(mention, name string) float64
}

func (h Rules) compile() *match.Rules {
	rules := match.Plain()
	if h.Key != nil {
		rules.Key = h.Key
	}
	if h.Score != nil {
		rules.Compare = func(mention, name string) match.Hit {
			return match.Hit{Score: min(h.Score(mention, name), 1), Reason: "scored by the rules of its type"}
		}
	}
	return rules
}

// Registry keeps entities in a Store and links mentions to them. It is safe for
// concurrent use, and any number of processes may share the Store.
type Registry struct {
	store assay.Store
	opts  Options
	rules map[Type]*match.Rules

	mu      sync.RWMutex
	indexes map[Type]*match.Index // nil until the first mention
	seen    position              // how far the indexes have followed the Store
}

// New returns the registry in store. It reads nothing: the first mention loads
// the names into memory.
func New(store assay.Store, opts *Options) (*Registry, error) {
	r := &Registry{store: store, opts: *cmp.Or(opts, &Options{})}
	o := &r.opts
	o.LinkAbove = cmp.Or(o.LinkAbove, 0.9)
	o.ReviewFrom = cmp.Or(o.ReviewFrom, min(0.6, o.LinkAbove))
	o.Candidates, o.MaxChars, o.BatchSize = cmp.Or(o.Candidates, 10), cmp.Or(o.MaxChars, 2000), cmp.Or(o.BatchSize, 10)
	o.CacheMaxAge = cmp.Or(o.CacheMaxAge, 90*24*time.Hour)
	switch ordered := 0 < o.ReviewFrom && o.ReviewFrom <= o.LinkAbove && o.LinkAbove <= 1; {
	case store == nil:
		return nil, assay.Errorf(assay.KindInvalidInput, "a registry needs a store")
	case !ordered:
		return nil, assay.Errorf(assay.KindInvalidInput,
			"the thresholds must satisfy 0 < review (%v) <= link (%v) <= 1", o.ReviewFrom, o.LinkAbove)
	case o.Candidates < 0 || o.MaxChars < 0 || o.BatchSize < 0 || o.Timeout < 0 || o.CacheMaxAge < 0:
		return nil, assay.Errorf(assay.KindInvalidInput, "the limits of a registry cannot be negative")
	}
	r.rules = map[Type]*match.Rules{
		Organization: nil, Place: match.Places(), Person: match.Persons(), Technology: match.Technologies(),
	}
	for t, rules := range o.Types {
		if t == "" || len(t) > maxIDBytes || string(t) != tidy(string(t)) {
			return nil, assay.Errorf(assay.KindInvalidInput, "%.40q cannot name an entity type", t)
		}
		r.rules[t] = rules.compile()
	}
	return r, nil
}
