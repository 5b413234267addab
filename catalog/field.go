package catalog

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/assay/assay"
	"github.com/assay/assay/extract"
	"github.com/assay/assay/internal/input/textenc"
	"github.com/assay/assay/normalize"
)

// confidentAbove is the confidence above which a field counts in [Tally].Confident.
const confidentAbove = 0.7

// judge sets the state and value that follow from the finding alone.
func (e *Extraction) judge(f extract.Field) {
	switch found := e.Finding; {
	case found.Err != nil:
		e.State, e.Reason = StateFailed, extract.ReasonFailed
	case found.Absent && f.Required:
		e.State, e.Reason = StateReview, ReasonMissing
	case found.Absent:
		e.State = StateAbsent
	case found.Accepted:
		e.State, e.Value = StateAccepted, found.Value
	default:
		e.State, e.Value, e.Reason = StateReview, found.Value, found.Reason
	}
}

// findings returns the field's finding, then its members' by path, each followed
// by those that conflict with it.
func (e Extraction) findings() []extract.Finding {
	all := append([]extract.Finding{e.Finding}, e.Finding.Conflicts...)
	for _, path := range slices.Sorted(maps.Keys(e.Members)) {
		all = append(append(all, e.Members[path]), e.Members[path].Conflicts...)
	}
	return all
}

// quotes returns a digest of the evidence that holds, or "" if there is none.
func (e Extraction) quotes() string {
	var quotes []string
	for _, f := range e.findings() {
		if f.Quote != "" && f.Reason != extract.ReasonNoEvidence && f.Reason != extract.ReasonUnsupported {
			quotes = append(quotes, f.Quote)
		}
	}
	if len(quotes) == 0 {
		return ""
	}
	slices.Sort(quotes)
	return digest(slices.Compact(quotes))
}

// unanswered reports whether one of the two phases gave no answer.
func (e Extraction) unanswered() bool {
	return slices.ContainsFunc(e.findings(), func(f extract.Finding) bool {
		return f.Err != nil || f.Reason == extract.ReasonJudgeFailed
	})
}

func (e Extraction) degraded() bool { return e.Finding.Origin.Degraded && e.Decision == nil }

// published reports whether the public may see the value.
func (e Extraction) published() bool {
	return (e.State == StateAccepted || e.State == StateConfirmed || e.Stale) && e.Value != nil
}

// seal sets the revision.
func (s *stored) seal() {
	var links []any
	for _, l := range s.Links {
		links = append(links, l.Text, l.Decision, l.ID, l.By)
	}
	parts := []any{s.Field, s.State, s.Value, s.Finding.Value, s.Decision, links}
	if s.Latest != nil {
		parts = append(parts, s.Latest.Value)
	}
	s.Revision = digest(parts...)
}

// revision returns the revision of a whole profile.
func (v values) revision(cat Category) string {
	var parts []any
	for _, f := range cat.Active() {
		parts = append(parts, v.field(f.Name).Revision)
	}
	return digest(parts...)
}

// field returns a stored field, or one that is pending.
func (v values) field(name string) stored {
	s, ok := v[name]
	if !ok {
		s.Field, s.State = name, StatePending
		s.seal()
	}
	return s
}

// update returns s after a new extraction from input. A decision stays, and is in
// review if evidence that the person has not seen gives another value.
func (s stored) update(fresh Extraction, input string, opts *Options) stored {
	next := s
	next.Extraction, next.Input = fresh, input
	next.Links, next.Decision = s.Links, s.Decision
	switch {
	case s.Decision != nil && fresh.State == StateFailed:
		s.Input = "" // The next run looks again for evidence against the decision.
		return s
	case s.Decision != nil:
		next.settle()
		found, quotes := fresh.Finding.Value, fresh.quotes()
		newEvidence := quotes != "" && quotes != s.SeenQuotes
		if newEvidence && !sameValue(found, s.Decision.Value) && !sameValue(found, s.SeenValue) {
			next.State, next.Reason = StateReview, ReasonContradicted
		}
	case !fresh.unanswered():
		next.Retries = nil
	case s.Input == input && !s.unanswered(): // An answer to the same question beats none.
		return s
	default:
		if fresh.State == StateFailed {
			next.Value = s.Value // The reviewer may want to keep it.
		}
		next.scheduleRetry(s.Input == input, opts)
	}
	return next
}

// settle sets the state and value that follow from the decision.
func (s *stored) settle() {
	s.State, s.Value, s.Reason, s.RetryAt = StateConfirmed, s.Decision.Value, "", time.Time{}
	if s.Decision.Action == Reject {
		s.State = StateRejected
	}
}

// scheduleRetry sets the next try after a failure, which was itself a retry or not.
func (s *stored) scheduleRetry(wasRetry bool, opts *Options) {
	s.Retries = slices.DeleteFunc(slices.Clone(s.Retries), func(t time.Time) bool { return s.At.Sub(t) >= day })
	if wasRetry {
		s.Retries = append(s.Retries, s.At)
	}
	s.RetryAt = s.At.Add(opts.RetryDelay)
	if over := len(s.Retries) - opts.RetriesPerDay; over >= 0 && s.Retries[over].Add(day).After(s.RetryAt) {
		s.RetryAt = s.Retries[over].Add(day)
	}
}

// recount sets all that a source's record says of its fields.
func (e *entry) recount(cat Category, fields values) {
	e.Fields, e.Reviews, e.LinkReviews, e.RetryAt = Tally{}, nil, nil, time.Time{}
	degraded := false
	var stale, outage *assay.Error
	for _, f := range cat.Active() {
		s := fields[f.Name]
		if found := s.Finding; !found.Absent && found.Value != nil {
			e.Fields.Filled++
			if found.Confidence != nil && *found.Confidence > confidentAbove {
				e.Fields.Confident++
			}
		}
		if s.InReview() {
			e.Reviews = append(e.Reviews, f.Name)
		}
		if s.State == StateFailed {
			e.Fields.Failed++
		}
		for range s.waiting(true) {
			e.LinkReviews = append(e.LinkReviews, f.Name)
		}
		if !s.RetryAt.IsZero() && (e.RetryAt.IsZero() || s.RetryAt.Before(e.RetryAt)) {
			e.RetryAt = s.RetryAt
		}
		degraded = degraded || s.latest().degraded()
		if s.Stale {
			stale = cmp.Or(stale, s.Err)
		} else if s.Decision == nil {
			outage = cmp.Or(outage, s.Err)
		}
	}
	e.assess(stale, outage)
	e.Names = fields.names(cat)
	e.Fields.InReview, e.Fields.EntityReviews = len(e.Reviews), len(e.LinkReviews)
	if e.Degraded = max(e.Degraded, 1); !degraded {
		e.Degraded = 0
	}
	title, _ := fieldNamed(cat.Fields, cat.titleField())
	e.Title = shorten(cmp.Or(strings.Join(texts(title, fields[title.Name].Value), ", "), e.PageTitle))
}

// assess says whether a source at rest is done, given why a value is stale and why a field has no answer.
func (e *entry) assess(stale, outage *assay.Error) {
	unread := e.Dead != "" && !e.Checked.IsZero()
	e.Stale = unread || stale != nil
	switch {
	case e.Status != SourceDone && e.Status != SourceStale && e.Status != SourceIncomplete:
	case unread:
		e.Status = SourceStale
	case stale != nil:
		e.Status, e.Err = SourceStale, stale
	case outage != nil:
		e.Status, e.Err = SourceIncomplete, outage
	default:
		e.Status, e.Err = SourceDone, nil
	}
}

func (l Link) open() bool { return l.Decision == normalize.DecisionReview }

// shorten keeps a title within what a list can show.
func shorten(title string) string {
	const limit = 200
	title = textenc.Plain(title)
	if runes := []rune(title); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return title
}
