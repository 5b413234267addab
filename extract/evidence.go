package extract

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/assay/assay"
	"github.com/assay/assay/validate"
)

// citation is one entry of a reply's evidence. It is located at most once.
type citation struct {
	quote      string
	confidence *float64
	located    *Finding
}

// citations holds a reply's evidence by path.
type citations map[string][]*citation

func readEvidence(list, values *node) citations {
	all := citations{}
	entries := list.list()
	if list.get("quote") != nil {
		entries = []*node{list}
	}
	for _, entry := range entries {
		path := normalPath(entry.get("path").text(), values)
		all[path] = append(all[path], &citation{quote: scalarText(entry.get("quote")), confidence: share(entry.get("confidence"))})
	}
	return all
}

var pathSpellings = strings.NewReplacer("[", "/", "]", "", ".", "/")

// normalPath returns the JSON pointer into values that a model meant by a path
// such as "name", "team[0].role" or "/value/name".
func normalPath(path string, values *node) string {
	if values.get(path) != nil {
		return pointer("", path)
	}
	if path = strings.TrimLeft(strings.TrimSpace(path), "#$."); !strings.HasPrefix(path, "/") {
		path = "/" + pathSpellings.Replace(path)
	}
	if values.get("value") == nil && within(path, "/value") {
		path = strings.TrimPrefix(path, "/value")
	}
	return path
}

// scalarText returns a string's content, or a number or boolean as it is written.
func scalarText(n *node) string {
	if v := n.value(); v != nil {
		return fmt.Sprint(v)
	}
	return ""
}

// share returns n if it is a number from 0 to 1, or else nil.
func share(n *node) *float64 {
	if x, err := strconv.ParseFloat(scalarText(n), 64); err == nil && isShare(x) {
		return &x
	}
	return nil
}

// attach gives each single value of a field its evidence, and returns what a
// model must be told about those that have none.
func (all citations) attach(s *slot, value *node, p *part) []string {
	const maxDoubts = 10
	var doubts []string
	for l := range value.leaves(s.path, s.traits) {
		l.finding, l.facts.evidence = all.evidence(l, p)
		l.finding.Raw = l.raw
		if _, fault := l.facts.evidence.fault(); fault != "" && len(doubts) < maxDoubts {
			doubts = append(doubts, fmt.Sprintf("%s was %s, but %s.", l.path, l.raw, fault))
		}
	}
	return doubts
}

// evidence returns the best evidence for a value: its own quote, or else that
// of an object or list around it.
func (all citations) evidence(l leaf, p *part) (Finding, standing) {
	best, stands := Finding{}, unquoted
	for path := l.path; path != ""; path = path[:strings.LastIndex(path, "/")] {
		for _, c := range all[path] {
			if c.located == nil {
				found, _ := p.locate(c.quote)
				c.located = &found
			}
			f := *c.located
			f.Claimed = c.confidence
			switch {
			case f.Quote != "" && supports(p.doc, f, l.traits, l.node):
				return f, stated
			case f.Quote != "" && best.Quote == "":
				best, stands = f, unsupported
			case best.Quote == "" && c.quote != "":
				best.Claimed, stands = c.confidence, unfound
			}
		}
	}
	return best, stands
}

// keeps reports whether a value stays although a second answer was given. It does
// if it has more evidence, or if it was withdrawn though its words are in the
// source: then a person should see it.
func keeps(first, second *node, p *part) bool {
	backed, inSource := 0, false
	for l := range first.leaves("", traits{}) {
		if !l.facts.evidence.fails() {
			backed++
		} else if second == nil && !inSource {
			_, inSource = p.locate(scalarText(l.node))
		}
	}
	if second != nil {
		for l := range second.leaves("", traits{}) {
			if !l.facts.evidence.fails() {
				backed--
			}
		}
	}
	return backed > 0 || inSource
}

// supports reports whether a quote that is in the source bears out a value,
// also with the words around it: "1,5" is no evidence if " Mio." follows.
func supports(doc *assay.Document, f Finding, t traits, value *node) bool {
	switch v := value.meaning().(type) {
	case string, json.Number:
		return t.derived || validate.Supports(f.Quote, v) && (f.End == 0 || validate.Supports(widened(doc.Text, f.Start, f.End), v))
	}
	return true
}

// widened returns a passage with a few more whole words of its line on each side.
func widened(text string, start, end int) string {
	const reach = 60
	before, after := text[max(start-reach, 0):start], text[end:min(end+reach, len(text))]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i+1:]
	} else if len(before) < start {
		_, before, _ = strings.Cut(before, " ")
	}
	if i := strings.IndexByte(after, '\n'); i >= 0 {
		after = after[:i]
	} else if end+len(after) < len(text) {
		after = after[:strings.LastIndexByte(after, ' ')+1]
	}
	// A mark that closes struck text must not open it.
	line := text[strings.LastIndexByte(text[:start], '\n')+1 : start-len(before)]
	if strings.Count(line, "~~")%2 == 1 {
		before = "~~" + before
	}
	return before + text[start:end] + after
}
