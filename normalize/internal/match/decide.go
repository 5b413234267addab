package match

import (
	"fmt"
	"slices"
)

// margin is the lead that a match needs over another for the same words.
const margin = 0.025

// decide weighs the sorted hits against each other and the context. Afterwards
// at most the first is above sure.
func decide(hits []scored, context hints) {
	if len(hits) == 0 {
		return
	}
	top := hits[0]
	var tied []*scored
	for i := range hits {
		if h := &hits[i]; i == 0 || rivals(&top, h) {
			tied = append(tied, h)
		}
	}
	winner, by := settle(tied, context)
	for i := range hits {
		h := &hits[i]
		switch {
		case h == winner:
			applyContext(h, by, len(tied) > 1, context)
		case winner == nil && slices.Contains(tied, h):
			h.Score, h.Hold, h.Confirmed = min(h.Score, unsure), true, false
			h.Reason = fmt.Sprintf("ambiguous: it fits %d entities, and no context settles it", len(tied))
			h.rank += 1000
		default:
			h.Confirmed = false
			h.doubt(outdone, "another entity fits better")
		}
	}
	sortHits(hits)
}

// rivals reports whether h has as good a claim to the mention as the best hit.
func rivals(top, h *scored) bool {
	switch {
	case top.exact:
		return h.exact
	case top.short && h.short && top.Score >= faint:
		return top.Score-h.Score < margin
	case top.Score < unsure:
		return false
	case top.Score <= sure:
		return top.Hold && h.Hold && top.Score == h.Score
	case top.partial && h.contains && h.covers(top.span):
		return !slices.Contains(h.entry.Parents, top.entry.ID)
	case h.Score <= sure, h.partial && !top.partial && h.len() == 1:
		return false
	case h.len() > 0 && h.apart(top.span):
		return true // The mention names two entities.
	}
	return top.Score-h.Score < margin && (top.partial || !h.partial)
}

// settle returns the one of the tied hits that the context or a person prefers.
func settle(tied []*scored, context hints) (winner *scored, by string) {
	if len(tied) == 1 {
		return tied[0], ""
	}
	best, count := 0, 0
	for _, h := range tied {
		support, what := context.support(h.entry)
		weight := 2 * support
		if h.Confirmed {
			weight++
		}
		switch {
		case weight > best:
			winner, by, best, count = h, what, weight, 1
		case weight == best:
			count++
		}
	}
	if count != 1 {
		return nil, ""
	}
	return winner, by
}

// applyContext lets the context lift or sink a match that rests on a few letters.
func applyContext(h *scored, by string, contested bool, context hints) {
	if h.Confirmed {
		return
	}
	support, what := context.support(h.entry)
	switch {
	case h.Hold && h.Score == unsure && support >= 2:
		h.Score, h.Hold, h.Reason = explained, false, "a short form, settled by the "+what
	case contested && h.Score > sure:
		h.Score, h.Reason = min(h.Score, reordered), h.Reason+", settled by the "+by
	case contested:
		h.Score = max(h.Score, outdone+0.001) // ahead of its rivals
	case h.short && support < 0:
		h.veto(vetoed, "the acronym fits, but the "+what+" does not")
	}
}
