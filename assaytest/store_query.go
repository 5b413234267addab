package assaytest

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/assay/assay"
)

func (s storeTest) keys(q assay.Query) []string {
	s.Helper()
	q.Kind = s.kind
	var keys []string
	for r, err := range s.store.List(s.Context(), q) {
		must(s.T, err)
		keys = append(keys, r.Key)
	}
	return keys
}

// expect checks that q lists the keys in order, and that Count agrees.
func (s storeTest) expect(q assay.Query, keys ...string) {
	s.Helper()
	equal(s.T, fmt.Sprintf("List(%+v)", q), s.keys(q), keys)
	if q.Limit == 0 {
		equal(s.T, fmt.Sprintf("Count(%+v)", q), s.count(q, "none")[""], len(keys))
	}
}

func (s storeTest) count(q assay.Query, byLabel string) map[string]int {
	s.Helper()
	q.Kind = s.kind
	counts, err := s.store.Count(s.Context(), q, byLabel)
	must(s.T, err)
	return counts
}

func minute(n int) time.Time { return time.Date(2024, 1, 1, 0, n, 0, 0, time.UTC) }

func (s storeTest) labelled(key string, at int, labels map[string]string) assay.Write {
	w := s.put(key, at, assay.IfAny)
	w.Record.Time, w.Record.Labels = minute(at), labels
	return w
}

func (s storeTest) queries() {
	type labels = map[string]string
	open, red := labels{"state": "open"}, labels{"state": "open", "colour": "red"}
	s.commit("put", "",
		s.labelled("d", 1, red), s.labelled("b", 2, open), s.labelled("c", 2, red),
		s.labelled("a", 3, labels{"state": "done", "colour": "red"}), s.labelled("e", 4, nil))

	s.expect(assay.Query{}, "d", "b", "c", "a", "e")
	s.expect(assay.Query{Descending: true}, "e", "a", "c", "b", "d")
	s.expect(assay.Query{Limit: 2}, "d", "b")
	s.expect(assay.Query{From: minute(2), Before: minute(4)}, "b", "c", "a")
	s.expect(assay.Query{AfterKey: "b", AfterTime: minute(2)}, "c", "a", "e")
	s.expect(assay.Query{Labels: open}, "d", "b", "c")
	s.expect(assay.Query{Labels: red}, "d", "c")
	s.expect(assay.Query{Labels: red, From: minute(2)}, "c")
	s.expect(assay.Query{Labels: open, Descending: true, AfterKey: "c", AfterTime: minute(2)}, "b", "d")
	s.expect(assay.Query{Labels: labels{"colour": ""}})
	equal(s.T, "Count by state", s.count(assay.Query{Limit: 1}, "state"), map[string]int{"open": 3, "done": 1, "": 1})
	equal(s.T, "Count of open by colour", s.count(assay.Query{Labels: open}, "colour"), map[string]int{"red": 2, "": 1})

	s.commit("move, relabel and delete", "",
		s.labelled("d", 9, red), s.labelled("e", 4, open),
		s.op(assay.OpDelete, "b", assay.IfAny), s.labelled("c", 2, nil))
	s.expect(assay.Query{Labels: open}, "e", "d")

	if counter, ok := s.store.(interface {
		CountLabel(ctx context.Context, kind, name string, values []string) (map[string]int, error)
	}); ok {
		expired, shut := s.labelled("f", 1, red), s.labelled("g", 1, labels{"state": "shut"})
		expired.Record.Expires = minute(0)
		s.commit("put", "", expired, shut)
		counts, err := counter.CountLabel(s.Context(), s.kind, "state", []string{"open", "done", "none"})
		must(s.T, err)
		equal(s.T, "CountLabel", counts, map[string]int{"open": 2, "done": 1})
	}
}

func (s storeTest) prefixes() {
	all := []string{"B", "a", "a%", "a/1", "a/10", "a/2", "a/ü", "a/\U0010FFFFz", "a0", "a_", "ab", "ä"}
	for i, key := range all {
		s.commit("put", "", s.labelled(key, -i, nil))
	}
	s.expect(assay.Query{ByKey: true}, all...)
	s.expect(assay.Query{Prefix: "a/"}, all[3:8]...)
	s.expect(assay.Query{Prefix: "a%"}, "a%")
	s.expect(assay.Query{Prefix: "a_"}, "a_")
	s.expect(assay.Query{Prefix: "b"})
	s.expect(assay.Query{Prefix: "a/", AfterKey: "a/10", Limit: 2}, "a/2", "a/ü")
	s.expect(assay.Query{Prefix: "a/", AfterKey: "a/2", Descending: true}, "a/10", "a/1")
}

// longListing crosses an adapter's pages, with many records at the same time.
func (s storeTest) longListing() {
	labels := map[string]string{"l": "v"}
	var writes []assay.Write
	var keys []string
	for i := range 620 {
		keys = append(keys, fmt.Sprintf("%04d", i))
		writes = append(writes, s.labelled(keys[i], i/400, labels))
	}
	s.commit("put", "", writes...)
	backward := slices.Clone(keys)
	slices.Reverse(backward)
	for _, q := range []assay.Query{{}, {ByKey: true}, {Labels: labels}} {
		s.expect(q, keys...)
		q.Descending, q.Limit = true, 510
		s.expect(q, backward[:510]...)
	}
	// A listing holds nothing that a write in its loop needs, and may be left early.
	for r, err := range s.store.List(s.Context(), assay.Query{Kind: s.kind}) {
		must(s.T, err)
		s.commit("a write inside a listing", "", s.op(assay.OpDelete, r.Key, r.Version))
		if r.Key == keys[2] {
			break
		}
	}
	s.expect(assay.Query{}, keys[3:]...)
}
