package normalize

import (
	"context"
	"fmt"

	"github.com/assay/assay"
	"github.com/assay/assay/normalize/internal/match"
)

// Mention is a name as some text gives it.
type Mention struct {
	Text string `json:"text"`
	// Type limits the search to the entities of one type.
	Type Type `json:"type,omitempty"`

	// City, Country and Domain say where the mention was found. They settle a
	// choice between entities that fit equally well. Domain may be a page's URL.
	City    string `json:"city,omitempty"`
	Country string `json:"country,omitempty"`
	Domain  string `json:"domain,omitempty"`
}

// Decision says what to do with a mention.
type Decision string

// The decisions.
const (
	DecisionLink   Decision = "link"   // it means the entity Result.ID
	DecisionReview Decision = "review" // a person should choose among the candidates
	DecisionNone   Decision = "none"   // it stays unlinked
)

// Candidate is an entity that a mention may mean.
type Candidate struct {
	ID         string  `json:"id"`
	Name       string  `json:"name"`
	City       string  `json:"city,omitempty"`
	Country    string  `json:"country,omitempty"`
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
}

// Result is the decision on a mention.
type Result struct {
	// Text is that of the mention.
	Text     string   `json:"text"`
	Decision Decision `json:"decision"`
	// ID and Name are those of the entity, and empty unless the mention is linked.
	ID   string `json:"id,omitempty"`
	Name string `json:"name,omitempty"`
	// Confidence is the local matcher's score for the first candidate, from 0 to
	// 1. It ranks, and is no probability. A model's pick does not raise it.
	Confidence float64 `json:"confidence"`
	Reason     string  `json:"reason"`
	// Candidates is the shortlist, the best or the model's pick first.
	Candidates []Candidate `json:"candidates,omitempty"`

	// Origin names the model that answered, and has an Age if the answer was cached.
	Origin assay.Origin `json:"origin,omitzero"`
	// Usage is that of a whole batch, on its first result, so that sums are right.
	Usage assay.Usage `json:"usage,omitzero"`
	// ModelErr says why the model gave no answer. The mention is then in review,
	// and linking it again asks again.
	ModelErr *assay.Error `json:"model_error,omitempty"`
}

// WithOrigin returns a copy of r that has passed through a chain.
func (r Result) WithOrigin(outer assay.Origin) Result {
	r.Origin = r.Origin.Within(outer)
	return r
}

// Link decides on one mention. It is an [assay.Stage]. It sees every change to
// the registry that was committed before the call, and changes no entity.
func (r *Registry) Link(ctx context.Context, m Mention) (Result, error) {
	results, err := r.LinkAll(ctx, []Mention{m})
	if err != nil {
		return Result{}, err
	}
	return results[0], nil
}

// Stage returns [Registry.Link] as a stage over plain names of one type.
func (r *Registry) Stage(t Type) assay.Stage[string, Result] {
	return func(ctx context.Context, text string) (Result, error) {
		return r.Link(ctx, Mention{Text: text, Type: t})
	}
}

// LinkAll decides on mentions, in order, and asks the model about the open ones
// in batches. It is an [assay.Stage]. A mention that is empty or too long stays
// unlinked, and a failing model leaves its mentions in review. It fails only for
// an unknown type, a failing Store or host's rule, or the end of ctx.
func (r *Registry) LinkAll(ctx context.Context, mentions []Mention) ([]Result, error) {
	if err := r.refresh(ctx); err != nil {
		return nil, err
	}
	results := make([]Result, len(mentions))
	var open []*question
	for i, m := range mentions {
		err := ctx.Err()
		if err == nil {
			m.Type, err = r.typeOf(m.Type)
		}
		var hits []match.Hit
		if err == nil && !r.tooLong(m.Text) {
			hits, err = r.search(m)
		}
		if err != nil {
			return nil, assay.Wrap(err)
		}
		results[i] = r.decide(m.Text, hits)
		if r.opts.Model != nil && results[i].Decision != DecisionLink && len(hits) > 0 {
			open = append(open, &question{mention: m, hits: hits, result: &results[i]})
		}
	}
	if err := r.consult(ctx, open); err != nil {
		return nil, err
	}
	return results, nil
}

func (r *Registry) search(m Mention) (hits []match.Hit, err error) {
	r.mu.RLock()
	defer r.mu.RUnlock()
	err = guard(func() {
		q := match.Query{Text: m.Text, City: m.City, Country: m.Country, Domain: m.Domain}
		hits = r.indexes[m.Type].Search(q, r.opts.Candidates)
	})
	return hits, err
}

func (r *Registry) decide(text string, hits []match.Hit) Result {
	res := Result{Text: text, Decision: DecisionNone}
	switch {
	case r.tooLong(text):
		res.Reason = fmt.Sprintf("the mention is over the limit of %d characters", r.opts.MaxChars)
		return res
	case len(hits) == 0 && match.Spelling(text) == "":
		res.Reason = "the mention is empty"
		return res
	case len(hits) == 0:
		res.Reason = "no entity has a similar name"
		return res
	}
	res.Candidates = make([]Candidate, len(hits))
	for i, h := range hits {
		res.Candidates[i] = Candidate{h.Entry.ID, h.Entry.Name, h.Entry.City, h.Entry.Country, h.Score, h.Reason}
	}
	best := hits[0]
	res.Confidence, res.Reason = best.Score, best.Reason
	switch {
	case best.Confirmed || best.Score > r.opts.LinkAbove && !best.Hold:
		res.Decision, res.ID, res.Name = DecisionLink, best.Entry.ID, best.Entry.Name
	case best.Score >= r.opts.ReviewFrom:
		res.Decision = DecisionReview
	default:
		res.Reason = "no entity is close enough: " + best.Reason
	}
	return res
}
