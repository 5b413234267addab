package crawl

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
	"github.com/assay/assay/internal/watch/alert"
)

const (
	memoryCacheBytes = 32 << 20
	snapshotLifetime = 90 * 24 * time.Hour
	storeTimeout     = 5 * time.Second
	// resumeWithin is how long a copy serves a walk that is resumed.
	resumeWithin = 24 * time.Hour
)

// snapshot is a page as it was sent. The bytes are kept and not the Markdown, so
// that changed options and converters apply to unchanged pages too.
type snapshot struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	ContentType  string `json:"content_type,omitempty"`
	Body         []byte `json:"body"`
	// Location is set in place of all that, if the page has moved.
	Location  string    `json:"location,omitempty"`
	FetchedAt time.Time `json:"fetched_at,omitzero"`
}

func (s *snapshot) size() int {
	return cap(s.Body) + len(s.ETag) + len(s.LastModified) + len(s.ContentType) + 256
}

// openWalk stands in the store from the start of a walk to its end.
type openWalk struct {
	Started time.Time `json:"started"`
}

var (
	snapshots = record.Table[snapshot]{Kind: "crawl.page", Format: 1, Index: expiring[snapshot]}
	openWalks = record.Table[openWalk]{Kind: "crawl.walk", Format: 1, Index: expiring[openWalk]}
)

func expiring[T any](*T) record.Index {
	now := time.Now()
	return record.Index{Time: now, Expires: now.Add(snapshotLifetime)}
}

// cache keeps snapshots in the host's store, or else in memory. A store that
// fails costs a full download and a warning event, never the page.
type cache struct {
	store assay.Store

	mu    sync.Mutex
	pages map[string]*snapshot
	bytes int
}

func cacheKey(address string) string {
	sum := sha256.Sum256([]byte(address))
	return hex.EncodeToString(sum[:])
}

// load returns the snapshot of an address, or nil.
func (c *cache) load(ctx context.Context, address string) *snapshot {
	if c.store == nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		return c.pages[address]
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	row, err := snapshots.Find(ctx, c.store, cacheKey(address))
	if warnOfStore(ctx, err); err != nil || row.Version == "" {
		return nil
	}
	return &row.Value
}

func (c *cache) save(ctx context.Context, address string, s *snapshot) {
	if c.store != nil {
		ctx, cancel := context.WithTimeout(ctx, storeTimeout)
		defer cancel()
		_, err := snapshots.Save(ctx, c.store, cacheKey(address), s, assay.IfAny)
		warnOfStore(ctx, err)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pages == nil {
		c.pages = map[string]*snapshot{}
	}
	c.drop(address)
	c.pages[address] = s
	c.bytes += s.size()
	// Eviction at random keeps some hits when a list larger than the cache is
	// crawled again and again; evicting the oldest would keep none.
	for other := range c.pages {
		if c.bytes <= memoryCacheBytes {
			break
		}
		c.drop(other)
	}
}

func (c *cache) drop(address string) {
	if old := c.pages[address]; old != nil {
		c.bytes -= old.size()
		delete(c.pages, address)
	}
}

// beginWalk returns the time since which copies serve a walk: now, or the start of one
// with the same key that has not ended. Without a store it is zero.
func (c *cache) beginWalk(ctx context.Context, key string) time.Time {
	if c.store == nil {
		return time.Time{}
	}
	ctx, cancel := context.WithTimeout(ctx, storeTimeout)
	defer cancel()
	now := time.Now().UTC()
	row, err := openWalks.Find(ctx, c.store, key)
	if err == nil && row.Version == "" {
		_, err = openWalks.Save(ctx, c.store, key, &openWalk{Started: now}, assay.IfAny)
	}
	if warnOfStore(ctx, err); row.Version == "" {
		return now
	}
	return now.Add(-min(now.Sub(row.Value.Started), resumeWithin))
}

func (c *cache) endWalk(ctx context.Context, key string) {
	if c.store != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), storeTimeout)
		defer cancel()
		warnOfStore(ctx, c.store.Commit(ctx, openWalks.Delete(key, assay.IfAny)))
	}
}

func warnOfStore(ctx context.Context, err error) {
	if err != nil {
		message := fmt.Sprintf("the store failed, so a page is downloaded in full (%s)", assay.KindOf(err))
		alert.Warn(ctx, "crawl", message, err)
	}
}

// Forget deletes the copies of a document's pages that are kept for conditional
// requests. In a Store they otherwise expire after 90 days.
func (c *Crawler) Forget(ctx context.Context, doc *assay.Document) error {
	if doc == nil {
		return nil
	}
	for _, p := range doc.Pages {
		c.cache.mu.Lock()
		c.cache.drop(p.URL)
		c.cache.mu.Unlock()
		if store := c.cache.store; store != nil {
			if err := store.Commit(ctx, snapshots.Delete(cacheKey(p.URL), assay.IfAny)); err != nil {
				return assay.Wrap(err)
			}
		}
	}
	return nil
}

// Prune deletes from [Options].Store the copies of pages that were made before a time,
// and returns their number. A walk renews the copies that it confirms. Prune also forgets
// the walks that began before that time and have not ended.
func (c *Crawler) Prune(ctx context.Context, before time.Time) (int, error) {
	if c.cache.store == nil || before.IsZero() {
		return 0, nil
	}
	old := assay.Query{Before: before}
	if _, err := openWalks.Purge(ctx, c.cache.store, old, nil); err != nil {
		return 0, err
	}
	return snapshots.Purge(ctx, c.cache.store, old, nil)
}
