package htmlmd

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxStyleBytes is the size up to which a style sheet is searched for decoy classes.
	maxStyleBytes = 4096
	// maxRules bounds the selectors that every element is compared with, and maxSelector each of them.
	maxRules    = 64
	maxSelector = 120
)

// styleTraits returns what the declarations of a style attribute or rule do.
func styleTraits(style string) (t trait) {
	invisible := false
	for declaration := range strings.SplitSeq(style, ";") {
		name, value, _ := strings.Cut(declaration, ":")
		value, _, _ = strings.Cut(value, "!")
		switch name = strings.ToLower(strings.TrimSpace(name)); name {
		case "display":
			t &^= traitGone | traitBlock // The last one holds.
			if value = strings.ToLower(strings.TrimSpace(value)); value == "none" {
				t |= traitGone
			} else if value == "block" {
				t |= traitBlock
			}
		case "visibility":
			invisible = invisible || strings.EqualFold(strings.TrimSpace(value), "hidden")
		case "left", "top":
			offset, _ := strconv.Atoi(strings.Trim(value, " pxem"))
			invisible = invisible || offset <= -999
		case "font-size":
			if strings.Trim(value, " pxtem") == "0" {
				t |= traitTiny
			}
		case "text-decoration", "text-decoration-line":
			if strings.Contains(strings.ToLower(value), "line-through") {
				t |= traitStruck
			}
		case "vertical-align":
			if value = strings.ToLower(strings.TrimSpace(value)); value == "super" {
				t |= traitRaised
			} else if value == "sub" {
				t |= traitLowered
			}
		case "position":
			if strings.Contains(value, "fixed") {
				t |= traitBanner
			}
		case "white-space":
			if strings.Contains(value, "pre") {
				t |= traitLines
			}
		}
	}
	if invisible {
		t |= traitGone
	}
	return t
}

func hiddenByStyle(style string) bool { return style != "" && styleTraits(style)&traitGone != 0 }

var simpleSelector = regexp.MustCompile(`^(?:span|div|p)?([.#][\w-]+)$`)

// noteHidingRules reads the rules of a style sheet that hide one class or id, up
// to the first that depends on the screen.
func (s *survey) noteHidingRules(css string) {
	if len(css) > maxStyleBytes {
		return
	}
	always, _, _ := strings.Cut(css, "@media")
	if !containsAny(always, "none", "hidden") {
		return
	}
	for rule := range strings.SplitAfterSeq(always, "}") {
		open := strings.LastIndexByte(rule, '{')
		if open < 0 || !strings.HasSuffix(rule, "}") || !hiddenByStyle(rule[open+1:len(rule)-1]) {
			continue
		}
		for selector := range strings.SplitSeq(rule[strings.LastIndexByte(rule[:open], '{')+1:open], ",") {
			if m := simpleSelector.FindStringSubmatch(strings.TrimSpace(selector)); m != nil {
				if s.hiding[m[1]] = traitDecoy; strings.Count(css, m[1]) == 1 {
					s.hiding[m[1]] |= traitNeverShown
				}
			}
		}
	}
}

// styleValue returns what n's style attribute says of a property, or "".
func styleValue(n *node, property string) string {
	_, value, _ := strings.Cut(n.attr("style"), property+":")
	value, _, _ = strings.Cut(value, ";")
	return strings.TrimSpace(value)
}

// rule gives traits to the elements that a selector matches.
type rule struct {
	// steps are the selector's parts, innermost first.
	steps []step
	gives trait
}

// step is a part of a selector, such as "span.old".
type step struct {
	// names are a tag, and classes and ids with their signs.
	names []string
	// direct is true for the parent of the step before, as opposed to any ancestor.
	direct bool
}

var (
	plainSelector = regexp.MustCompile(`^[\w\s.#>-]+$`)
	selectorName  = regexp.MustCompile(`[.#]?[\w-]+`)
	styleComment  = regexp.MustCompile(`(?s)/\*.*?\*/`)
)

// noteMarkingRules reads the rules that strike, raise or lower text. It looks only
// around their keywords, since style sheets can be most of a page.
func (s *survey) noteMarkingRules(css string) {
	for _, keyword := range []string{"line-through", "vertical-align"} {
		for rest := css; len(s.rules) < maxRules; {
			before, after, found := strings.Cut(rest, keyword)
			if !found {
				break
			}
			open := strings.LastIndexByte(before, '{')
			end, _, _ := strings.Cut(after, "}")
			var gives trait
			if keyword != "vertical-align" || strings.Contains(end, "su") { // Most align to the middle or top.
				gives = styleTraits(rest[open+1:len(before)+len(keyword)+len(end)]) & traitsOfMarks
			}
			if rest = after[len(end):]; open >= 0 && gives != 0 {
				s.addRules(before[strings.LastIndexAny(before[:open], "{};")+1:open], gives)
			}
		}
	}
}

const traitsOfMarks = traitStruck | traitRaised | traitLowered

// addRules leaves out the selectors that depend on a state, an attribute or a sibling.
func (s *survey) addRules(selectors string, gives trait) {
	for selector := range strings.SplitSeq(styleComment.ReplaceAllString(selectors, ""), ",") {
		if len(s.rules) == maxRules || len(selector) > maxSelector || !plainSelector.MatchString(selector) {
			continue
		}
		var steps []step
		direct := false
		for _, part := range slices.Backward(strings.Fields(strings.ReplaceAll(selector, ">", " > "))) {
			if part != ">" {
				steps = append(steps, step{selectorName.FindAllString(part, -1), direct})
			}
			direct = part == ">"
		}
		if len(steps) > 0 && len(steps[0].names) > 0 {
			s.rules = append(s.rules, rule{steps, gives})
		}
	}
}

func (s *survey) ruleTraits(n *node) (t trait) {
	if n.size == 0 || n.size > layoutCell {
		return 0
	}
	for _, rule := range s.rules {
		if rule.matches(n) {
			t |= rule.gives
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
			if !strings.Contains(class, name[1:]) || !slices.Contains(strings.Fields(class), name[1:]) {
				return false
			}
		case '#':
			if n.attr("id") != name[1:] {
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
