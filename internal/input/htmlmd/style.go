package htmlmd

import (
	"regexp"
	"strconv"
	"strings"
)

// maxStyleBytes is the size up to which a style sheet is searched for decoy classes.
const maxStyleBytes = 4096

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
