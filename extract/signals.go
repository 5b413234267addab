package extract

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/assay/assay/internal/certify"
	"github.com/assay/assay/internal/input/checkdigit"
	"github.com/assay/assay/internal/input/mention"
	"github.com/assay/assay/internal/reply"
	"github.com/assay/assay/internal/reply/jsoncheck"
)

// gather records the signals that cost no call, for every single value.
func (r *run) gather() {
	r.measured = true
	for _, s := range r.asked {
		a := r.answers[s.Name]
		if a.value == nil {
			continue
		}
		a.value.nameFields(r.fieldName(s), s.shape())
		repaired, ruled := repairedPaths(a.repairs), r.ruleValues(s)
		for l := range a.value.leaves(s.path, s.traits) {
			known := signals{certify.Repaired: flag(repaired[l.path] || repaired[""])}
			maps.Copy(known, l.facts.tokens)
			known[certify.Reasks] = float64(a.reasks)
			known.ofValue(l, ruled[l.finding.Field])
			if l.facts.evidence != unasked {
				known.ofEvidence(r, claim{l, s})
			}
			for name, x := range known {
				known[name] = math.Round(x*1e5) / 1e5
			}
			l.finding.Signals, l.finding.Critical = known, l.traits.critical
		}
	}
}

func (s *slot) shape() *jsoncheck.Shape {
	shape, _ := jsoncheck.ShapeOf(s.alone).Member(s.Name)
	return shape
}

// nameFields tells each scalar in n its field: "team.role" for "/team/0/role".
func (n *node) nameFields(name string, shape *jsoncheck.Shape) {
	n.finding.Field = cmp.Or(name, jsoncheck.RootField)
	for i, kid := range n.kids {
		if n.delim == '{' {
			kid.nameFields(shape.Field(name, n.keys[i]))
		} else {
			kid.nameFields(name, shape.Sole().Item(i))
		}
	}
}

func repairedPaths(repairs []reply.Repair) map[string]bool {
	paths := map[string]bool{}
	for _, repair := range repairs {
		paths[repair.Path] = true
	}
	return paths
}

// ruleValues returns what the rules of a field find, by the name of the field or member.
func (r *run) ruleValues(s *slot) map[string][]*node {
	if s.finder == nil || r.provider == nil {
		return nil
	}
	found, err := s.finder.find(r.doc, r.parts[0].whole)
	if err != nil || found == nil {
		return nil
	}
	found.nameFields(r.fieldName(s), s.shape())
	values := map[string][]*node{}
	for l := range found.leaves("", traits{}) {
		values[l.finding.Field] = append(values[l.finding.Field], l.node)
	}
	return values
}

// signals is what is known of one value, by the names of package certify.
type signals map[string]float64

func flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// ofValue adds what the value shows without the document, and whether rules found it too.
func (s signals) ofValue(l leaf, ruled []*node) {
	text := scalarText(l.node)
	if l.finding.Claimed != nil {
		s[certify.Claimed] = *l.finding.Claimed
	}
	if kind, good := checkdigit.Check(text); kind != checkdigit.Neither {
		s[certify.CheckDigits] = flag(good)
	}
	if len(ruled) > 0 {
		s[certify.RuleAgrees] = flag(slices.ContainsFunc(ruled, l.agrees))
	}
	for _, word := range firstWords(text, maxValueWords) {
		s[certify.Within+word] = 1
	}
}

// agrees reports whether another scalar is the same value, in whatever spelling.
func (n *node) agrees(other *node) bool {
	if sameScalar(n, other) {
		return true
	}
	a, b := mentionOf(n), mentionOf(other)
	if a == nil || b == nil {
		return false
	}
	a.Format, b.Format = cmp.Or(a.Format, n.format), cmp.Or(b.Format, n.format)
	return mention.Same(*a, *b)
}

// ofEvidence adds what the source shows about a value and its surroundings.
func (s signals) ofEvidence(r *run, c claim) {
	s[certify.Stated] = flag(c.facts.evidence == stated)
	if f := c.finding; f.End > 0 && len(r.doc.Layout) > 0 {
		place := r.doc.PlaceOf(f.Start, f.End)
		if place.OCRConfidence != nil {
			s[certify.OCR] = *place.OCRConfidence
		}
		s[certify.Transcribed] = flag(place.Transcribed)
	}
	own := c.facts.spot
	if own.view == nil || c.facts.value == nil || c.facts.evidence.fails() {
		return
	}
	spots := c.part.anywhere(*c.facts.value)
	s[certify.Mentions] = float64(len(spots))
	s[certify.Position] = float64(own.at.Start) / float64(len(own.text))

	labels := labelWords(c.slot, c.traits, c.path)
	if len(spots) > maxSpots || strings.Count(c.path, "/") > 1 { // The others may belong to other items.
		spots = nil
	}
	for _, at := range append(slices.Clip(spots), own) {
		s[certify.Label] = max(s[certify.Label], nearness(at, labels))
		for _, word := range wordsBefore(at) {
			s[certify.Before+word] = 1
		}
		for _, word := range wordsAfter(at) {
			s[certify.After+word] = 1
		}
	}
	if own.at.Kind != mention.Words {
		s[certify.Rivals] = float64(rivalsOf(own))
	}
}
