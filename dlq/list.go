package dlq

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/internal/store/record"
)

// Filter selects entries. The fields that are set must all match.
type Filter struct {
	// IDs names entries. One that does not exist is an error of [assay.KindNotFound].
	IDs          []string
	Status       Status
	Source, Name string
	Key          string
	Reason       string
	Kind         assay.Kind
	// From (inclusive) and Before (exclusive) bound [Entry.Received].
	From, Before time.Time
	// After, the id of the last entry of a page, gives the next page.
	After string
	// Limit caps the entries. Zero means all.
	Limit int
}

func (f Filter) query() (assay.Query, error) {
	if !slices.Contains([]Status{"", Open, Replayed, Resolved, Discarded}, f.Status) {
		return assay.Query{}, invalid("the status %q is none of open, replayed, resolved and discarded", f.Status)
	}
	labels := map[string]string{
		"status": string(f.Status), "source": f.Source, "name": f.Name, "reason": f.Reason, "kind": string(f.Kind),
	}
	maps.DeleteFunc(labels, func(_, value string) bool { return value == "" })
	q := assay.Query{Kind: entries.Kind, Labels: labels, From: f.From, Before: f.Before, Limit: f.Limit}
	return q, q.Validate()
}

// List yields the entries that match f in the order they were received, and
// stops after an error.
func (q *Queue) List(ctx context.Context, f Filter) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		query, err := f.query()
		if err == nil && f.After != "" {
			var last Entry
			last, err = q.Get(ctx, f.After)
			query.AfterKey, query.AfterTime = last.ID, last.Received
		}
		if err != nil {
			yield(Entry{}, err)
			return
		}
		if f.Key != "" {
			query.Limit = 0
		}
		rows := entries.List(ctx, q.store, query)
		if len(f.IDs) > 0 {
			rows = q.named(ctx, f.IDs, query)
		}
		n := 0
		for row, err := range rows {
			if err == nil && f.Key != "" && row.Value.Key != f.Key {
				continue
			}
			if n++; !yield(row.Value, err) || n == f.Limit {
				return
			}
		}
	}
}

// named yields those of the entries ids that match query, as a listing would.
func (q *Queue) named(ctx context.Context, ids []string, query assay.Query) iter.Seq2[record.Row[Entry], error] {
	order := func(a, b record.Row[Entry]) int { return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Key, b.Key)) }
	return func(yield func(record.Row[Entry], error) bool) {
		var rows []record.Row[Entry]
		for _, id := range slices.Compact(slices.Sorted(slices.Values(ids))) {
			e, err := q.Get(ctx, id)
			if err != nil {
				yield(record.Row[Entry]{}, err)
				return
			}
			row := record.Row[Entry]{Key: id, Value: e, Time: e.Received}
			match := !row.Time.Before(query.From) && (query.Before.IsZero() || row.Time.Before(query.Before)) &&
				order(row, record.Row[Entry]{Key: query.AfterKey, Time: query.AfterTime}) > 0
			for name, want := range query.Labels {
				match = match && entries.Index(&e).Labels[name] == want
			}
			if match {
				rows = append(rows, row)
			}
		}
		slices.SortFunc(rows, order)
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
}

// Summary counts entries by their reason.
type Summary struct {
	Status Status `json:"status"`
	Total  int    `json:"total"`
	// Groups has the largest first.
	Groups []Group `json:"groups"`
}

// Group is the entries of one reason.
type Group struct {
	Reason string `json:"reason"`
	Count  int    `json:"count"`
}

// String returns a line such as "214 waiting: 190 vendor outage, 24 validation".
func (s Summary) String() string {
	word := string(s.Status)
	if s.Status == Open {
		word = "waiting"
	}
	parts := make([]string, len(s.Groups))
	for i, g := range s.Groups {
		parts[i] = fmt.Sprintf("%d %s", g.Count, g.Reason)
	}
	return strings.TrimSuffix(fmt.Sprintf("%d %s: %s", s.Total, word, strings.Join(parts, ", ")), ": ")
}

// Summary groups the entries that match f, its After and Limit aside. Without a
// status, f means the open ones.
func (q *Queue) Summary(ctx context.Context, f Filter) (Summary, error) {
	f.Status, f.After, f.Limit = cmp.Or(f.Status, Open), "", 0
	counts, err := q.count(ctx, f)
	if err != nil {
		return Summary{}, err
	}
	s := Summary{Status: f.Status, Groups: []Group{}}
	for reason, n := range counts {
		s.Total += n
		s.Groups = append(s.Groups, Group{reason, n})
	}
	slices.SortFunc(s.Groups, func(a, b Group) int { return cmp.Or(b.Count-a.Count, cmp.Compare(a.Reason, b.Reason)) })
	return s, nil
}

func (q *Queue) count(ctx context.Context, f Filter) (map[string]int, error) {
	if len(f.IDs) == 0 && f.Key == "" {
		query, err := f.query()
		if err != nil {
			return nil, err
		}
		return q.store.Count(ctx, query, "reason")
	}
	counts := map[string]int{}
	for e, err := range q.List(ctx, f) {
		if err != nil {
			return nil, err
		}
		counts[e.Reason]++
	}
	return counts, nil
}
