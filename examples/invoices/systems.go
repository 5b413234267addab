package main

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/reconcile"
)

// Order is what the shop sends. All orders here are invented.
type Order struct {
	ID     string    `json:"id"`
	Cents  int       `json:"cents"`
	Placed time.Time `json:"placed"`
}

// system stands in for an outside service that keeps orders: the shop, and the
// ledger, which books whatever it is sent as often as it is sent.
type system struct {
	mu     sync.Mutex
	orders []Order
	// Faults of the ledger: it rejects every call, or books and then fails to answer.
	rejects, losesReply bool
}

func (s *system) setFaults(rejects, losesReply bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.rejects, s.losesReply = rejects, losesReply
}

var errToken = assay.Errorf(assay.KindAuth, "401: the token has expired")

func (s *system) add(o Order) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rejects {
		return errToken
	}
	s.orders = append(s.orders, o)
	if s.losesReply {
		s.rejects = true
		return assay.Errorf(assay.KindServer, "the connection broke")
	}
	return nil
}

func (s *system) get(_ context.Context, id string) (Order, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.rejects {
		return Order{}, errToken
	}
	if i := slices.IndexFunc(s.orders, func(o Order) bool { return o.ID == id }); i >= 0 {
		return s.orders[i], nil
	}
	return Order{}, assay.Errorf(assay.KindNotFound, "no such order")
}

func (s *system) all() []Order {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.orders)
}

// list is a reconcile.Lister. The amount serves as the digest.
func (s *system) list(_ context.Context, w reconcile.Window) iter.Seq2[reconcile.Item, error] {
	return func(yield func(reconcile.Item, error) bool) {
		for _, o := range s.all() {
			if w.Contains(o.Placed) &&
				!yield(reconcile.Item{Key: o.ID, Time: o.Placed, Digest: strconv.Itoa(o.Cents)}, nil) {
				return
			}
		}
	}
}
