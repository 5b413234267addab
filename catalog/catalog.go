package catalog

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"iter"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/dlq"
	"github.com/assay/assay/internal/store/groupcommit"
	"github.com/assay/assay/job"
	"github.com/assay/assay/normalize"
	"github.com/assay/assay/retry"
)

const (
	jobName = "catalog"
	day     = 24 * time.Hour
	// monthDays is how many days of spending the dashboard adds up.
	monthDays = 30
	// width is how many records a bulk change works on at a time, so that their
	// commits merge.
	width = 32
)

// Catalog keeps categories, prompts, sources and their profiles in a Store. It is
// safe for concurrent use, and any number of processes may share the Store.
type Catalog struct {
	store    assay.Store
	opts     Options
	models   *models // nil without a model
	crawler  *crawl.Crawler
	registry *normalize.Registry
	letters  *dlq.Queue
	jobs     *job.Job[task, struct{}]
	// plans holds the latest *plan of each category by its name.
	plans sync.Map
	// schemas holds the *validate.Schema of each field's name and shape.
	schemas   sync.Map
	directory directory
}

// New returns the catalog in store. Nothing is processed until [Catalog.Run] runs.
func New(store assay.Store, opts *Options) (*Catalog, error) {
	if store == nil {
		return nil, invalidf("a catalog needs a store")
	}
	c := &Catalog{store: groupcommit.Wrap(store), directory: directory{parts: map[rune]directoryPart{}}}
	if opts != nil {
		c.opts = *opts
	}
	o := &c.opts
	if min(o.MaxInFlight, o.RetriesPerDay, o.MaxListBytes) < 0 || min(o.RetryDelay, o.Sweep, o.Retention) < 0 {
		return nil, invalidf(
			"MaxInFlight, RetryDelay, RetriesPerDay, Sweep, Retention and MaxListBytes cannot be negative")
	}
	o.RetryDelay, o.RetriesPerDay = cmp.Or(o.RetryDelay, time.Hour), cmp.Or(o.RetriesPerDay, 3)
	o.Sweep, o.MaxListBytes = cmp.Or(o.Sweep, time.Minute), cmp.Or(o.MaxListBytes, 32<<20)
	o.Jobs.Workers, o.Jobs.Attempts = cmp.Or(o.Jobs.Workers, 3), cmp.Or(o.Jobs.Attempts, 4)
	o.Jobs.Timeout, o.Jobs.NoEffects = cmp.Or(o.Jobs.Timeout, 2*time.Hour), true
	o.Extract.Partial = true
	if o.Crawl.Store == nil {
		o.Crawl.Store = c.store
	}
	err := c.connectModels()
	if err == nil {
		c.crawler, err = crawl.New(&o.Crawl)
	}
	if err == nil {
		c.registry, err = normalize.New(store, &o.Link)
	}
	if err == nil {
		c.letters, err = dlq.New(store, nil)
	}
	if err == nil {
		c.jobs, err = job.New(c.store, jobName, c.process, &o.Jobs)
	}
	if err != nil {
		return nil, err
	}
	return c, nil
}

// connectModels builds the chain, and puts every model behind one cap on calls.
func (c *Catalog) connectModels() error {
	o := &c.opts
	calls := make(slots, cmp.Or(o.MaxInFlight, 5))
	for _, own := range []*assay.Provider{&o.Extract.Judge, &o.Link.Model} {
		if *own != nil {
			*own = assay.WrapProvider(*own, calls.metered)
		}
	}
	if len(o.Models) == 0 {
		return nil
	}
	o.Models = slices.Clone(o.Models)
	for i := range o.Models {
		if policy := &o.Models[i].Policy; policy.Retry == nil {
			policy.Retry = &retry.Policy{Delay: 2 * time.Second}
		}
	}
	tiers, err := chain.Providers(o.Models, &o.Chain)
	if err != nil {
		return err
	}
	c.models = newModels(tiers, calls)
	if o.Link.Model == nil {
		o.Link.Model = c.models.provider
	}
	return nil
}

// Registry returns the entity registry. Note a person's changes to it with [Catalog.Log].
func (c *Catalog) Registry() *normalize.Registry { return c.registry }

// Models returns the chain of [Options].Models, with its health and switches, or
// nil if there are none.
func (c *Catalog) Models() *chain.ProviderChain {
	if c.models == nil {
		return nil
	}
	return c.models.chain
}

// DeadLetters returns the Store's dead letters; [DeadLetterFilter] selects the catalog's.
func (c *Catalog) DeadLetters() *dlq.Queue { return c.letters }

// DeadLetterFilter selects the catalog's dead letters: the sources that could not
// be read. Their payload has "source", the id, and "url". A source's next run
// removes its dead letter.
func DeadLetterFilter() dlq.Filter { return dlq.Filter{Source: job.Source, Name: jobName} }

// Replay hands the catalog's open dead letters that match f back to the workers,
// and does not wait for them.
func (c *Catalog) Replay(ctx context.Context, by string, f dlq.Filter) (dlq.Report, error) {
	if err := checkBy(by); err != nil {
		return dlq.Report{}, err
	}
	f.Source, f.Name = job.Source, jobName
	return c.jobs.Replay(ctx, &dlq.ReplayOptions{Filter: f, By: by, Wait: -1})
}

func invalidf(format string, args ...any) error {
	return assay.Errorf(assay.KindInvalidInput, format, args...)
}

func notFoundf(format string, args ...any) error {
	return assay.Errorf(assay.KindNotFound, format, args...)
}

func checkBy(by string) error {
	if strings.TrimSpace(by) == "" {
		return invalidf("a change needs the name of who makes it")
	}
	return nil
}

// digest returns 16 hexadecimal digits that stand for the JSON of parts.
func digest(parts ...any) string {
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(parts) // The parts are plain data, and a hash never fails to write.
	return hex.EncodeToString(h.Sum(nil)[:8])
}

// listing makes a sequence of walk, which stops when emit returns false. A
// positive limit caps the items.
func listing[T any](limit int, walk func(emit func(T) bool) error) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		n, more := 0, true
		err := walk(func(item T) bool {
			n++
			more = yield(item, nil) && n != limit
			return more
		})
		if err != nil && more {
			var zero T
			yield(zero, err)
		}
	}
}

// forEach calls do for every item, n at a time, and returns the first error.
func forEach[T any](ctx context.Context, n int, items []T, do func(context.Context, T) error) error {
	results, err := assay.Map(n, func(ctx context.Context, item T) (struct{}, error) {
		return struct{}{}, do(ctx, item)
	})(ctx, items)
	for _, r := range results {
		if r.Err != nil {
			return r.Err
		}
	}
	return err
}
