package match

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// scored is a hit while it is being weighed against the others.
type scored struct {
	Hit
	span     // the tokens of the mention that match
	entry    *entry
	exact    bool
	short    bool    // only an acronym matches
	partial  bool    // the mention leaves out part of the name, or adds to it
	contains bool    // the name has every word of the matched part of the mention
	complete span    // the widest part of the mention that is a whole name
	generic  bool    // that name is made of common words
	rank     float64 // orders hits that the score does not
}

// veto forbids a link that no person has confirmed.
func (s *scored) veto(limit float64, reason string) {
	s.doubt(limit, reason)
	s.Hold, s.exact, s.contains, s.complete = true, false, false, span{}
}

func (s *scored) doubt(limit float64, reason string) {
	if s.Score > limit {
		s.Score, s.Reason = limit, reason
	}
}

// Search returns the best candidates, at most limit, the best first.
func (x *Index) Search(q Query, limit int) []Hit {
	spelling := Spelling(q.Text)
	if spelling == "" {
		return nil
	}
	hits := x.search(q, spelling)
	if x.rules == nil && isAcronym(strings.TrimSpace(q.Text)) && !linked(hits) && !isPlaceholder(q.Text) {
		hits = x.searchInCity(q, spelling, hits)
	}
	out := make([]Hit, min(limit, len(hits)))
	for i := range out {
		out[i] = hits[i].Hit
		out[i].Score = math.Round(out[i].Score*1000) / 1000
	}
	return out
}

func linked(hits []scored) bool { return len(hits) > 0 && hits[0].Score > sure && !hits[0].Hold }

// searchInCity reads an acronym together with the city of its context, as if
// the mention named both. If that links nothing, hits stand.
func (x *Index) searchInCity(q Query, spelling string, hits []scored) []scored {
	context, city := newHints(q), q.City
	supported := func(h scored) bool {
		support, _ := context.support(h.entry)
		return support >= 2
	}
	if at := slices.IndexFunc(hits, supported); at >= 0 {
		city = hits[at].entry.City
	}
	if city == "" {
		return hits
	}
	q.Text += " " + city
	if local := x.search(q, spelling); linked(local) && supported(local[0]) {
		local[0].Score = min(local[0].Score, reordered)
		local[0].Reason = "an acronym, settled by the city of its context"
		return local
	}
	return hits
}

func (x *Index) search(q Query, spelling string) []scored {
	s := x.scratch.Get().(*scratch)
	defer x.scratch.Put(s)
	var hits []scored
	if x.rules == nil {
		hits = x.searchOrganizations(q.Text, s)
	} else {
		hits = x.searchByRules(&q, s)
	}
	placeholder := isPlaceholder(q.Text)
	for i := range hits {
		h := &hits[i]
		if h.Entry = &h.entry.Entry; placeholder && h.exact && Key(h.entry.Name) == Key(q.Text) {
			h.veto(vetoed, "the mention may be a placeholder for a missing name")
		} else if placeholder {
			h.Score = 0
		}
		if slices.ContainsFunc(h.entry.Confirmed, func(text string) bool { return Spelling(text) == spelling }) {
			h.Hit, h.exact = Hit{Entry: h.Entry, Score: 1, Reason: "a confirmed spelling", Confirmed: true}, true
		}
	}
	hits = slices.DeleteFunc(hits, func(h scored) bool {
		return h.Score < floor || slices.Contains(h.entry.rejected, spelling)
	})
	sortHits(hits)
	decide(hits, newHints(q))
	return hits
}

func sortHits(hits []scored) {
	slices.SortFunc(hits, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.rank, a.rank), cmp.Compare(a.entry.ID, b.entry.ID))
	})
}

// searchByRules scores the candidates of any type but organisations.
func (x *Index) searchByRules(q *Query, s *scratch) []scored {
	whole := x.key(q.Text)
	text, key := q.Text, whole
	if x.rules.Located {
		if rest, country := cutCountry(text); country != "" {
			text, key, q.Country = rest, x.key(rest), country
		}
	}
	var hits []scored
	for _, e := range x.retrieve(x.tokens(text), []string{whole, key, Spelling(q.Text)}, s) {
		best := scored{entry: e}
		for _, id := range e.names {
			n := &x.names[id]
			if len(n.terms) == 0 && isPlaceholder(n.text) && !isPlaceholder(q.Text) {
				continue
			}
			if k := x.key(n.text); k != "" && (k == key || k == whole) {
				best.Hit, best.exact = Hit{Score: 1, Reason: "the same name"}, true
				break
			}
			if h := x.rules.Compare(text, n.text); h.Score > best.Score {
				best.Hit = h
			}
		}
		if x.rules.Located && q.Country != "" && e.country != "" && !sameCountry(countryCode(q.Country), e.country) {
			best.veto(0.5, "the place is in another country")
		}
		hits = append(hits, best)
	}
	return hits
}
