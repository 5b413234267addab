package crawl

import (
	"container/list"
	"iter"
	"net/url"
	"slices"
)

// kindSitemap is the kind of a stop that is no page.
const kindSitemap = "sitemap"

// stop is an address on the route of a walk.
type stop struct {
	url *url.URL
	// kind is [PageList], [PageEntry] or kindSitemap.
	kind string
	// depth counts the chosen links that lead to an entry, or to the entries of a list.
	depth int
	// idle counts the pages of a list before this one that have brought nothing new.
	idle int

	// place is set while the stop waits in a queue.
	place *list.Element
	done  bool
}

// route orders the stops of a walk: by depth, so that each is reached by its shortest way,
// and then as a reader goes through a list.
type route struct {
	opts   WalkOptions
	queues map[int]*list.List
	// depth is that of the stops being read. No page adds one of less.
	depth int
	byKey map[string]*stop
	// all is in the order of discovery. full says that stops were refused for their number.
	all  []*stop
	full bool
}

func newRoute(opts WalkOptions) *route {
	return &route{opts: opts, queues: map[int]*list.List{}, depth: 1, byKey: map[string]*stop{}}
}

// isNew reports whether no page has led to s so far, or only by a longer way.
func (r *route) isNew(s stop) bool {
	known := r.byKey[pageKey(s.url)]
	return known == nil || !known.done && s.depth < known.depth
}

// add puts stops before all others of their depth, or else behind them. One that waits
// already moves forward, so that the last page in a row of numbers is also read last.
func (r *route) add(first bool, stops ...stop) {
	var moving []*stop
	for _, s := range stops {
		key := pageKey(s.url)
		known := r.byKey[key]
		switch {
		case known == nil && (len(r.all)-maxWalkSitemaps)/2 > r.opts.MaxPages:
			r.full = true
			continue
		case known == nil:
			known = &s
			r.byKey[key], r.all = known, append(r.all, known)
		case known.done || s.depth > known.depth:
			continue
		case s.depth == known.depth && (!first || s.kind == PageEntry && known.kind == PageList):
			continue
		}
		if known.place != nil {
			r.queues[known.depth].Remove(known.place)
		}
		known.kind, known.depth, known.idle, known.place = s.kind, s.depth, min(known.idle, s.idle), nil
		moving = append(moving, known)
	}
	var last *list.Element
	for _, s := range moving {
		if s.place != nil || s.depth > r.opts.MaxDepth || s.idle >= r.opts.MaxIdle {
			continue
		}
		if r.queues[s.depth] == nil {
			r.queues[s.depth] = list.New()
		}
		switch queue := r.queues[s.depth]; {
		case !first:
			s.place = queue.PushBack(s)
		case last == nil:
			s.place = queue.PushFront(s)
		default:
			s.place = queue.InsertAfter(s, last)
		}
		last = s.place
	}
}

// next returns the stop to read, or nil.
func (r *route) next() *stop {
	for ; r.queues[r.depth] != nil; r.depth++ {
		for queue := r.queues[r.depth]; queue.Len() > 0; {
			if s, _ := queue.Remove(queue.Front()).(*stop); !s.done {
				s.place, s.done = nil, true
				return s
			}
		}
	}
	return nil
}

// arrive notes the address that a stop has redirected to, and reports whether that was unread.
func (r *route) arrive(at *stop, u *url.URL) bool {
	known := r.byKey[pageKey(u)]
	if known == nil {
		r.byKey[pageKey(u)] = at
		return true
	}
	unread := known == at || !known.done
	known.done = true
	return unread
}

// left yields, for each limit that has kept stops out, the first of them and the reason.
func (r *route) left() iter.Seq2[*url.URL, error] {
	return func(yield func(*url.URL, error) bool) {
		deep := slices.IndexFunc(r.all, func(s *stop) bool { return !s.done && s.depth > r.opts.MaxDepth })
		idle := slices.IndexFunc(r.all, func(s *stop) bool { return !s.done && s.depth <= r.opts.MaxDepth })
		if deep >= 0 && !yield(r.all[deep].url, errUnread("the limit of depth, %d, is reached", r.opts.MaxDepth)) {
			return
		}
		const endless = "the list seems endless: %d pages in a row have brought nothing new"
		if idle >= 0 && !yield(r.all[idle].url, errUnread(endless, r.opts.MaxIdle)) {
			return
		}
		if r.full {
			yield(nil, errUnread("far more addresses were found than the limit of %d pages", r.opts.MaxPages))
		}
	}
}
