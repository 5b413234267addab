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
)

const (
	memoryCacheBytes = 32 << 20
	snapshotLifetime = 90 * 24 * time.Hour
	storeTimeout     = 5 * time.Second
)

// snapshot is a page as it was sent. The bytes are kept and not the Markdown, so
// that changed options and converters apply to unchanged pages too.
type snapshot struct {
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"last_modified,omitempty"`
	ContentType  string `json:"content_type,omitempty"`
	Body         []byte `json:"body"`
}

func (s *snapshot) size() int {
	return cap(s.Body) + len(s.ETag) + len(s.LastModified) + len(s.ContentType) + 256
}

var snapshots = record.Table[snapshot]{Kind: "crawl.page", Format: 1, Index: func(*snapshot) record.Index {
	now := time.Now()
	return record.Index{Time: now, Expires: now.Add(snapshotLifetime)}
}}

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

func warnOfStore(ctx context.Context, err error) {
	if err != nil {
		message := fmt.Sprintf("the store failed, so a page is downloaded in full (%s)", assay.KindOf(err))
		assay.Emit(ctx, assay.Event{Type: assay.EventWarning, Stage: "crawl", Err: err, Message: message})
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
