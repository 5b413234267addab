package main

import (
	"cmp"
	"crypto/sha256"
	"fmt"

	"github.com/assay/assay/normalize"
)

const (
	folds = 5
	// minSupport is the number of organisations that a rule must link rightly to count in another fold.
	minSupport = 3
)

// fold puts all mentions of one organisation into the same fold.
func (m *labelledMention) fold() int {
	return int(sha256.Sum256([]byte("fold " + cmp.Or(m.Org, m.Want, m.Text)))[0]) % folds
}

// crossValidated takes back each link whose rule the other folds would not have chosen. A link's reason names its rule.
func crossValidated(mentions []labelledMention) (all []labelledMention) {
	for fold := range folds {
		support := map[string]map[string]bool{} // by rule, the organisations
		for _, m := range mentions {
			if rule := m.result.Reason; m.fold() != fold && m.linked() && m.result.ID == m.Want {
				if support[rule] == nil {
					support[rule] = map[string]bool{}
				}
				support[rule][m.Want] = true
			}
		}
		for _, m := range where(mentions, func(m labelledMention) bool { return m.fold() == fold }) {
			if m.linked() && len(support[m.result.Reason]) < minSupport {
				m.result.Decision = normalize.DecisionReview
			}
			all = append(all, m)
		}
	}
	return all
}

// reportFolds prints precision and recall by fold, and how many orphans, whose entity was removed, link all the same.
func reportFolds(v *verdict, mentions, orphans []labelledMention) {
	figures := func(keep func(labelledMention) bool) (linkCounts, string) {
		c, o := countLinks(where(mentions, keep)), countLinks(where(orphans, keep))
		return c, fmt.Sprintf("%v; with the entity removed, %d of %d link", c, o.wrong, o.all)
	}
	check := func(title string, c linkCounts, text string) {
		v.check(c.precision() >= 0.98 && c.recall() >= 0.60, "%s: %s; target 0.98 at 0.60", title, text)
	}
	for fold := range folds {
		_, text := figures(func(m labelledMention) bool { return m.fold() == fold })
		v.printf("       fold %d: %s", fold, text)
	}
	c, text := figures(func(labelledMention) bool { return true })
	check("all folds", c, text)
	c = countLinks(crossValidated(mentions))
	check("cross-validated", c, c.String())
}
