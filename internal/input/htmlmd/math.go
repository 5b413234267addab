package htmlmd

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// formula writes n as one line if it is MathML, or a wrapper in which a typesetter
// has put MathML beside a drawing of it. It reports whether it did.
func (r *renderer) formula(n *node) bool {
	drawn := false
	for n.tag != atom.Math {
		var inner *node
		for c := n.first; c != nil; c = c.next {
			switch {
			case c.holds&holdsMath != 0 && inner == nil:
				inner = c
			case c.attr("aria-hidden") == "true" || c.attr("class") == "katex-html" || c.tag == atom.Img:
				drawn = true
			case c.size > 0:
				return false
			}
		}
		if n = inner; n == nil || !drawn {
			return false
		}
	}
	r.seam = true
	r.text(linear(n))
	r.seam = true
	return true
}

// tex writes the source that MathJax typesets, unless it has done so already.
func (r *renderer) tex(n *node) {
	if r.closed == nil || r.closed.holds&holdsMath == 0 && n.parent.holds&holdsMath == 0 {
		r.w.text(" " + n.text + " ")
	}
}

// linear returns MathML as people type it: "(a+b)/2", "10^4", "x_1".
func linear(n *node) string {
	switch n.name {
	case "":
		return strings.TrimSpace(n.text)
	case "annotation", "annotation-xml", "mphantom":
		return ""
	case "mspace":
		return " "
	case "mtext":
		return " " + textOf(n, maxMetaBytes) + " "
	}
	var parts []string
	for c := n.first; c != nil; c = c.next {
		if c.name != "" || c.size > 0 {
			parts = append(parts, linear(c))
		}
	}
	operand := func(i int) string {
		if i >= len(parts) {
			return ""
		}
		return grouped(strings.TrimSpace(parts[i]))
	}
	switch n.name {
	case "mfrac":
		return " " + operand(0) + "/" + operand(1) + " "
	case "msup", "mover":
		return operand(0) + "^" + operand(1) + " "
	case "msub", "munder":
		return operand(0) + "_" + operand(1) + " "
	case "msubsup", "munderover":
		return operand(0) + "_" + operand(1) + "^" + operand(2) + " "
	case "mroot":
		return operand(0) + "^(1/" + operand(1) + ")"
	case "msqrt":
		return "√(" + strings.TrimSpace(joinTerms(parts)) + ")"
	case "mfenced":
		return "(" + strings.Join(parts, ", ") + ")"
	case "mtr":
		return "[" + strings.Join(parts, " ¦ ") + "] "
	}
	return joinTerms(parts)
}

// joinTerms keeps a space between two numbers.
func joinTerms(parts []string) string {
	var out []byte
	for _, part := range parts {
		if part != "" && len(out) > 0 && isDigit(rune(out[len(out)-1])) && isDigit(rune(part[0])) {
			out = append(out, ' ')
		}
		out = append(out, part...)
	}
	return string(out)
}

// grouped puts brackets around all but a number, a name or a sign.
func grouped(term string) string {
	number := strings.Trim(strings.TrimLeft(term, "-−"), "0123456789.,") == ""
	name := strings.TrimFunc(term, unicode.IsLetter) == ""
	bracketed := strings.HasPrefix(term, "(") && strings.Index(term, ")") == len(term)-1
	if number || name || bracketed || utf8.RuneCountInString(term) == 1 {
		return term
	}
	return "(" + term + ")"
}
