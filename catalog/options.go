package catalog

import (
	"time"

	"github.com/assay/assay/chain"
	"github.com/assay/assay/crawl"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/job"
	"github.com/assay/assay/normalize"
)

// Options configure a [Catalog]. The zero value works, without a model.
type Options struct {
	// Models become one chain, in this order. A model without a retry policy is
	// retried after 2, 4 and 8 s. Without models, the fields' rules fill what they
	// can, and those fields are redone once there is a model.
	Models []chain.Model
	// Chain has the chain's budget, alerts and observer.
	Chain chain.Options
	// MaxInFlight caps this process's model calls at a time. Zero means 5.
	MaxInFlight int

	// Crawl configures the crawler. Its Store defaults to the catalog's.
	Crawl crawl.Options
	// Extract configures extraction. Partial is always on, and a category's
	// instructions follow these.
	Extract extract.Options
	// Calibrations decide what is accepted in the categories of those names, from their
	// next extraction on. Make one with [Catalog.Extractor].
	Calibrations map[string]*extract.Calibration
	// Link configures the entity registry. Its Model defaults to the chain.
	Link normalize.Options
	// Jobs has the Queue, leases and the retries of a site that cannot be read.
	// Zero Workers means 3, and a zero Timeout 2 hours.
	Jobs job.Options

	// RetryDelay is how long a failed field waits for its next try. Zero means 1 hour.
	RetryDelay time.Duration
	// RetriesPerDay caps those tries in any 24 hours. Zero means 3.
	RetriesPerDay int
	// Sweep is how often workers look for failed and degraded fields that are
	// due. Zero means 1 minute.
	Sweep time.Duration
	// Retention, if set, makes each sweep delete the history that is older, as
	// [Catalog.Prune] does. Zero keeps it.
	Retention time.Duration
	// MaxListBytes limits a source list. Zero means 32 MiB.
	MaxListBytes int
}
