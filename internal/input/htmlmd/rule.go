package htmlmd

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

const (
	// maxRules bounds the selectors that every element is compared with, and maxSelector each of them.
	maxRules    = 64
	maxSelector = 120
)

// rule gives traits to the elements that a selector matches.
type rule struct {
	// steps are the selector's parts, innermost first.
	steps []step
	gives trait
	// weight counts the names in the selector. Of two rules, the heavier holds.
	weight int
	// mark is the tick or cross that the rule draws.
	mark string
}

// step is a part of a selector, such as "span.old".
type step struct {
	// names are a tag, and classes, ids and places such as ":first-child" with their signs.
	names []string
	// direct is true for the parent of the step before, as opposed to any ancestor.
	direct bool
}

var (
	plainSelector = regexp.MustCompile(`^(?:[\w\s.#>-]|:(?:first|last)-child)+$`)
	selectorName  = regexp.MustCompile(`[.#:]?[\w-]+`)
	styleComment  = regexp.MustCompile(`(?s)/\*.*?\*/`)
)

// rulesWith yields the selectors and declarations of the rules in which something wanted follows
// a keyword. It looks only around the keyword, since style sheets can be most of a page.
func rulesWith(css, keyword string, wanted func(after string) bool) iter.Seq2[string, string] {
	return func(yield func(selectors, declarations string) bool) {
		for {
			before, after, found := strings.Cut(css, keyword)
			if !found {
				return
			}
			end, _, _ := strings.Cut(after, "}")
			if wanted(end) {
				open := strings.LastIndexByte(before, '{')
				declarations := css[open+1 : len(before)+len(keyword)+len(end)]
				if open >= 0 && !yield(before[strings.LastIndexAny(before[:open], "{};")+1:open], declarations) {
					return
				}
			}
			css = after[len(end):]
		}
	}
}

// noteMarkingRules reads the rules that strike, raise or lower text.
func (s *survey) noteMarkingRules(css string) {
	known := len(s.rules)
	for selectors, declarations := range rulesWith(css, "line-through", func(string) bool { return true }) {
		s.rules = addRules(s.rules, selectors, rule{gives: styleTraits(declarations) & traitStruck})
	}
	if struck := s.rules[known:]; len(struck) > 0 {
		undoes := func(after string) bool { return strings.HasPrefix(strings.TrimSpace(after), "none") }
		for selectors := range rulesWith(css, "text-decoration:", undoes) {
			related := func(r rule) bool { return strings.Contains(selectors, r.steps[0].names[0]) }
			if slices.ContainsFunc(struck, related) {
				s.plainRules = addRules(s.plainRules, selectors, rule{gives: traitStruck})
			}
		}
	}
	shifts := func(after string) bool { return containsAny(after, "sup", "sub") }
	for selectors, declarations := range rulesWith(css, "vertical-align", shifts) {
		s.rules = addRules(s.rules, selectors, rule{gives: styleTraits(declarations) & (traitRaised | traitLowered)})
	}
}

var (
	drawnMark  = regexp.MustCompile(`^\s*["'](?:([✓✔✅☑]|\\(?:271[34]|2705))|[✗✘✕✖❌]|\\(?:271[5-8]|274[cC]))`)
	drawnParts = strings.NewReplacer("::before", "", "::after", "", ":before", "", ":after", "")
)

// noteTickRules reads the rules that draw a tick or a cross.
func (s *survey) noteTickRules(css string) {
	draws := func(after string) bool { return containsAny(after, `\27`, "\xe2") && drawnMark.MatchString(after) }
	for selectors, declarations := range rulesWith(css, "content:", draws) {
		_, value, _ := strings.Cut(declarations, "content:")
		if m := drawnMark.FindStringSubmatch(value); m != nil {
			r := rule{mark: cross}
			if m[1] != "" {
				r.mark = tick
			}
			s.tickRules = addRules(s.tickRules, drawnParts.Replace(selectors), r)
		}
	}
}

// addRules adds r once for each selector that depends on no state, attribute or sibling.
func addRules(rules []rule, selectors string, r rule) []rule {
	if r.gives == 0 && r.mark == "" || len(rules) == maxRules {
		return rules
	}
	for selector := range strings.SplitSeq(styleComment.ReplaceAllString(selectors, ""), ",") {
		if len(rules) == maxRules || len(selector) > maxSelector || !plainSelector.MatchString(selector) {
			continue
		}
		r.steps, r.weight = nil, 0
		direct := false
		for _, part := range slices.Backward(strings.Fields(strings.ReplaceAll(selector, ">", " > "))) {
			if part != ">" {
				names := selectorName.FindAllString(part, -1)
				r.steps, r.weight = append(r.steps, step{names, direct}), r.weight+len(names)
			}
			direct = part == ">"
		}
		if len(r.steps) > 0 && len(r.steps[0].names) > 0 {
			rules = append(rules, r)
		}
	}
	return rules
}

func (s *survey) ruleTraits(n *node) (t trait) {
	if n.size == 0 || n.size > layoutCell {
		return 0
	}
	for _, r := range s.rules {
		undoes := func(plain rule) bool { return plain.gives == r.gives && plain.weight > r.weight && plain.matches(n) }
		if r.matches(n) && !slices.ContainsFunc(s.plainRules, undoes) {
			t |= r.gives
		}
	}
	return t
}

func (r rule) matches(n *node) bool {
	for i, step := range r.steps {
		for n != nil && !step.matches(n) {
			if n = n.parent; i == 0 || step.direct {
				return false
			}
		}
		if n == nil {
			return false
		}
		n = n.parent
	}
	return true
}

func (s step) matches(n *node) bool {
	for _, name := range s.names {
		switch name[0] {
		case '.':
			class := n.attr("class")
			if !strings.Contains(class, name[1:]) || !hasWord(class, name[1:]) {
				return false
			}
		case '#':
			if n.attr("id") != name[1:] {
				return false
			}
		case ':':
			if name == ":first-child" && !n.firstChild || name != ":first-child" && !n.lastChild {
				return false
			}
		default:
			if !strings.EqualFold(n.name, name) {
				return false
			}
		}
	}
	return true
}

func hasWord(list, word string) bool {
	for other := range strings.FieldsSeq(list) {
		if other == word {
			return true
		}
	}
	return false
}
