package extract

import (
	"fmt"
	"slices"
	"strings"

	"github.com/assay/assay/internal/reply/jsoncheck"
)

const (
	leanPrompt = "Copy each value exactly as the document writes it. " +
		"Leave a value empty if the document does not state it.\n"
	leanEvidencePrompt = `Put the values into "value". Then list in "evidence", only for each value of %s, ` +
		`its "path" (such as %s) and a short "quote" copied from the document that shows it.`
)

// quotes reports whether the reply for some fields holds evidence beside the values.
func (p *plan) quotes(fields []*slot) bool {
	if p.opts.Lean {
		return len(concluding(fields)) > 0
	}
	return !p.opts.NoEvidence
}

// concluding returns the fields with values that code cannot find in the document.
func concluding(fields []*slot) []*slot {
	return slices.DeleteFunc(slices.Clone(fields), func(s *slot) bool { return len(s.concluded) == 0 })
}

// concludedIn names the derived values and the booleans in a field.
func concludedIn(name string, shape *jsoncheck.Shape, t traits, above []*jsoncheck.Shape) []string {
	switch shape = shape.Sole(); {
	case t.derived || shape != nil && shape.Kinds&^jsoncheck.Null == jsoncheck.Bool:
		return []string{name}
	case shape == nil || slices.Contains(above, shape) || len(above) > maxFieldDepth:
		return nil
	}
	above = append(slices.Clip(above), shape)
	names := concludedIn(name, shape.Items, t, above)
	for key, inner := range shape.Members() {
		names = append(names, concludedIn(name+"."+key, inner, t.member(key), above)...)
	}
	return names
}

// leanTask returns how to answer for some fields, after they have been named.
func (r *run) leanTask(fields []*slot) string {
	if fields = concluding(fields); len(fields) == 0 {
		return leanPrompt
	}
	var names []string
	for _, s := range fields {
		names = append(names, s.concluded...)
	}
	return leanPrompt + fmt.Sprintf(leanEvidencePrompt, strings.Join(names, ", "), r.examplePath(fields)) + "\n"
}

// findMentions gives each copied value of a field the places where the document
// states it, and prefers the one nearest to its label. The others need their quotes.
func (r *run) findMentions(quotes citations, s *slot, value *node, p *part) {
	r.place(s, value, p, func(v *placing) {
		if v.value == nil {
			quotes.find(v, p)
			v.claimed = nil
			return
		}
		v.lack = unmentioned
		v.choose(p.anywhere(*v.value), "")
		labels := labelWords(s, v.traits, v.path)
		for _, other := range v.spots[:min(len(v.spots), maxSpots)] {
			if other.at.Support == v.chosen.at.Support && nearness(other, labels) > nearness(v.chosen, labels) {
				v.chosen = other
			}
		}
	})
}
