package job

import (
	"reflect"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/groupcommit"
)

const (
	// suspectAfter is the number of crashes from which a key may be their cause.
	suspectAfter = 2
	// A key's last try waits for at most drainFor until the keys that are running
	// have ended, and then keeps new ones from starting for at most aloneFor.
	drainFor, aloneFor = time.Minute, 5 * time.Minute
)

// crew is the pools of this process that work on one Store, of whatever job. A key
// that kills the process takes all their keys with it, so the crew sees to it that
// only the culprit is buried: suspects run one at a time, and a key's last try alone.
type crew struct {
	mu      sync.Mutex
	pools   map[*pool]bool
	running int
	suspect *attempt // the one that is running
	// No other key starts before closed. A last try that waits for its turn keeps
	// moving that on, until drained.
	closed, drained time.Time
}

// crews is the library's one piece of process-wide state, and has an entry only while
// a Run is under way.
//
// Counting crashes cannot tell a killer among healthy keys from a healthy key among ever
// new killers. Only a try alone can, so separate Jobs must hold back for each other, and
// with default options they share nothing but their Store. A mark in the Store would
// hold back every other process too, and each claim would have to check it.
var crews = struct {
	sync.Mutex
	of map[any]*crew
}{of: map[any]*crew{}}

// join adds p to the crew of a Store.
func join(store assay.Store, p *pool) (leave func()) {
	var key any = groupcommit.Unwrap(store)
	if !reflect.ValueOf(key).Comparable() {
		key = store
	}
	crews.Lock()
	defer crews.Unlock()
	if crews.of[key] == nil {
		crews.of[key] = &crew{pools: map[*pool]bool{}}
	}
	c := crews.of[key]
	c.mu.Lock()
	defer c.mu.Unlock()
	p.crew, c.pools[p] = c, true
	return func() {
		crews.Lock()
		defer crews.Unlock()
		c.mu.Lock()
		defer c.mu.Unlock()
		if delete(c.pools, p); len(c.pools) == 0 {
			delete(crews.of, key)
		}
	}
}

// admit reports whether a may start now. If so, it counts as running until release.
func (c *crew) admit(a *attempt) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, crashes := time.Now(), a.state.Crashes
	last := crashes > 0 && crashes == a.opts.MaxCrashes-1
	suspect := last || crashes >= suspectAfter
	switch {
	case crashes >= a.opts.MaxCrashes: // Its stage does not run again.
	case suspect && c.suspect != nil:
		return false
	case last:
		if !now.Before(c.closed) {
			c.drained = now.Add(drainFor)
		}
		if c.running > 0 && now.Before(c.drained) {
			c.closed = now.Add(2 * a.opts.Poll) // It lapses if another process takes the key.
			return false
		}
		c.suspect, c.closed = a, now.Add(aloneFor)
	case now.Before(c.closed):
		return false
	case suspect:
		c.suspect = a
	}
	c.running++
	return true
}

// release ends an admission, and wakes the pools if that lets others start.
func (c *crew) release(a *attempt) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.running--
	if c.suspect == a {
		c.suspect, c.closed = nil, time.Time{}
	} else if c.running > 0 || !time.Now().Before(c.closed) {
		return
	}
	for p := range c.pools {
		p.nudge()
	}
}
