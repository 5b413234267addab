package admin

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/assay/assay/catalog"
	"github.com/assay/assay/internal/web"
)

// liveStatus is the data of an event.
type liveStatus struct {
	catalog.Status
	// Latest tells of a colleague's edit, which may leave every figure as it is.
	Latest []catalog.Change `json:"latest_changes"`
	// Publication may change with no figure and no line of the log.
	Publication catalog.Publication `json:"publication"`
}

// liveCache lets all open pages share one reading of the status.
type liveCache struct {
	mu     sync.Mutex
	status liveStatus
	read   time.Time
}

func (s *server) events(w http.ResponseWriter, r *http.Request) error {
	return web.Stream(w, r, "status", s.opts.Poll, func(ctx context.Context) (any, bool, error) {
		status, err := s.live.get(ctx, s.cat, s.opts.Poll)
		return status, false, err
	})
}

func (c *liveCache) get(ctx context.Context, cat *catalog.Catalog, maxAge time.Duration) (liveStatus, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.read) < maxAge {
		return c.status, nil
	}
	status, err := cat.Status(ctx)
	if err != nil {
		return liveStatus{}, err
	}
	latest, err := cat.Changes(ctx, catalog.ChangeFilter{Limit: 1})
	if err != nil {
		return liveStatus{}, err
	}
	publication, err := cat.Publication(ctx)
	if err != nil {
		return liveStatus{}, err
	}
	c.status, c.read = liveStatus{status, latest, publication}, time.Now()
	return c.status, nil
}
