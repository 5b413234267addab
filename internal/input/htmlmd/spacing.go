package htmlmd

import (
	"bytes"
	"cmp"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html/atom"
)

// apart reports whether next starts a new word although no space precedes it,
// as it does when only a style sheet sets two elements apart.
func (r *renderer) apart(next string) bool {
	last := r.w.lastRune()
	first, _ := utf8.DecodeRuneInString(next)
	endsWord := unicode.IsLetter(last) || unicode.IsDigit(last) || strings.ContainsRune(":),.", last)
	startsWord := unicode.IsLetter(first) || unicode.IsDigit(first) || first == '+' || first == '('
	dropCap := r.closed != nil && r.closed.size <= 2 && unicode.IsUpper(last)
	switch {
	case r.twoPrices(last, first, next):
		return true
	case !endsWord || !startsWord || dropCap || last == '.' && unicode.IsLower(first): // The middle of a host name.
		return false
	case unicode.IsDigit(last) && unicode.IsDigit(first) && r.twoNumbers(next):
		return true
	case r.closed == nil && r.begun == nil:
		return false
	}
	turns := !unicode.IsUpper(last) && unicode.IsUpper(first) || unicode.IsLetter(last) && !unicode.IsLetter(first)
	turns = turns || last == ':'
	if r.closed != nil && r.begun != nil {
		return r.elementsApart(next, last, turns)
	}
	n := cmp.Or(r.closed, r.begun)
	beforePhone := r.closed != nil && n.size > 3 && unicode.IsLetter(last) && (first == '0' || first == '+')
	afterLabel := last == ':' && !isDigit(rune(r.w.buf[max(len(r.w.buf)-2, 0)]))
	return beforePhone || afterLabel || turns && (n.tag == atom.Small || r.traits(n)&traitField != 0)
}

var (
	signAfterAmount  = regexp.MustCompile(`\d ?\p{Sc}$`)
	signBeforeAmount = regexp.MustCompile(`\p{Sc} ?\d[\d.,]*$`)
)

// twoPrices reports whether a price is complete before next, so that its sign cannot be
// taken for that of another: "5 €" and "4 €", but not "19€" and its cents.
func (r *renderer) twoPrices(last, first rune, next string) bool {
	tail := r.w.buf[max(len(r.w.buf)-16, 0):]
	if isDigit(last) {
		return unicode.Is(unicode.Sc, first) && signBeforeAmount.Match(tail)
	}
	if !unicode.Is(unicode.Sc, last) || r.closed == nil || int(r.closed.size) == utf8.RuneLen(last) {
		return false // A sign in an element of its own may start a price.
	}
	cents := len(strings.TrimSpace(next)) == 2 && !bytes.ContainsAny(tail[max(len(tail)-8, 0):], ".,")
	return (unicode.IsLetter(first) || isDigit(first) && !cents) && signAfterAmount.Match(tail)
}

// elementsApart decides where one element ends and another begins. turns says that
// the kind of character changes there.
func (r *renderer) elementsApart(next string, last rune, turns bool) bool {
	closed, begun := r.closed, r.begun
	first, size := utf8.DecodeRuneInString(next)
	second, _ := utf8.DecodeRuneInString(next[size:])
	switch {
	case strings.Contains(closed.name, "-") && strings.Contains(begun.name, "-"):
		return true // Custom elements are components.
	case closed.tag == atom.A && begun.tag == atom.A:
		return closed.attr("href") != begun.attr("href")
	case turns || unicode.IsUpper(first) && unicode.IsLower(second):
		return true
	case last == '.' && begun.size >= 7 && closed.size > 3 && digitsOf(textOf(closed, 40)) == "":
		return true // An abbreviation, and what it labels.
	case strings.Index(next, "@") > 0 && (begun.tag == atom.A || closed.attr("class") != begun.attr("class")):
		return true
	}
	return r.traits(closed)&r.traits(begun)&traitField != 0
}

// twoNumbers reports whether the digits on both sides of a tag belong to two numbers,
// such as euros and cents. They are one where an editor has cut a run of like text.
func (r *renderer) twoNumbers(next string) bool {
	closed, begun := r.closed, r.begun
	if r.seam {
		return true
	}
	if sizeOf(closed) != sizeOf(begun) { // Small cents, unless a phone number has been edited.
		return !looksLikeContact(string(r.w.buf[max(len(r.w.buf)-12, 0):]))
	}
	if begun != nil && r.areCents(next) {
		return true
	}
	if closed == nil || begun == nil {
		return false
	}
	if closed.name != begun.name || next[0] == '0' && begun.size >= 7 { // The latter is a phone number.
		return true
	}
	if closed.has("style") || begun.has("style") || closed.has("lang") || isEditors(closed.attr("class")) {
		return false
	}
	if textOf(closed, 40) == digitsOf(textOf(closed, 40)) {
		row := begun.parent
		styled := row.size == closed.size+begun.size && standsAlone(row)
		return begun.tag == atom.Span && (styled || inRow(row))
	}
	// "Torfweg 3" and "28359 Bremen"
	return begun.size >= 4 && closed.size >= 5 && strings.ContainsFunc(next, unicode.IsUpper)
}

var (
	// openGroup is the end of a number whose thousands or decimals lack digits.
	openGroup      = regexp.MustCompile(`\d[.,]\d\d?$`)
	currencyBefore = regexp.MustCompile(`(?:\p{Sc}|EUR|CHF|USD) ?\d+$`)
	currencyAfter  = regexp.MustCompile(`^\d\d[\s\x{a0}]*(?:\p{Sc}|EUR|Euro|CHF|USD)`)
)

// areCents reports whether next is an element of two digits that ends a price, and neither
// a search mark nor one of the like runs into which an editor cuts a number.
func (r *renderer) areCents(next string) bool {
	n, class := r.begun, r.begun.attr("class")
	alike := r.closed != nil && r.closed.name == n.name && r.closed.attr("class") == class &&
		(class != "" || n.tag != atom.Span)
	lifted := containsAny(styleValue(n, "vertical-align"), "top", "px", "em")
	edited := n.has("lang") || n.has("style") || n.tag == atom.Mark || n.tag == atom.Font ||
		containsAny(class, "TextRun", "highlight", "digit")
	tail := r.w.buf[max(len(r.w.buf)-12, 0):]
	if len(digitsOf(next)) != 2 || !lifted && (alike || edited) || openGroup.Match(tail) {
		return false
	}
	if n.size == 2 && currencyBefore.Match(tail) {
		return true
	}
	for n.next == nil && n.parent != nil && !isBlock(n.parent.tag) {
		n = n.parent
	}
	for i, after := 0, n.next; i < 3 && after != nil; i, after = i+1, after.next {
		next += cmp.Or(after.text, textOf(after, maxScript))
	}
	return currencyAfter.MatchString(next)
}

// inRow reports whether three or more bare numbers stand side by side among a parent's first children.
func inRow(parent *node) bool {
	numbers := 0
	for c, seen := parent.first, 0; c != nil && seen < 16; c, seen = c.next, seen+1 {
		short := c.tag == atom.Span && c.size > 1 && c.first == c.last && len(c.first.text) <= maxAlt
		if short && len(digitsOf(c.first.text)) == int(c.size) {
			numbers++
		} else if numbers < 3 {
			numbers = 0
		}
	}
	return numbers >= 3
}

// sizeOf returns the size of type that n sets, or "".
func sizeOf(n *node) string {
	if n == nil {
		return ""
	}
	return cmp.Or(styleValue(n, "font-size"), n.attr("size"))
}

// noteSeam is called where an inline element starts or ends.
func (r *renderer) noteSeam(n *node) {
	r.seam = r.seam || r.w.gap == gapNone && unicode.IsDigit(r.w.lastRune()) && standsAlone(n)
}

// standsAlone reports whether n is a thing of its own, and not just a look of some text.
func standsAlone(n *node) bool {
	switch n.tag {
	case atom.Small, atom.Big, atom.A, atom.Time, atom.Data, atom.Kbd, atom.Output, 0:
		return n.name != "o:p" && n.name != "nobr"
	}
	for _, a := range n.attrs {
		switch a.key {
		case "class":
			if a.val != "" && !isEditors(a.val) {
				return true
			}
		case "style":
			if containsAny(a.val, "inline-block", "flex", "grid", "float", "position", "align:top", "align: top") ||
				setsApart(n, "margin") || setsApart(n, "padding") {
				return true
			}
		case "itemprop", "title", "aria-label":
			return true
		}
	}
	return false
}

func setsApart(n *node, property string) bool {
	values := styleValue(n, property) + styleValue(n, property+"-left") + styleValue(n, property+"-right")
	return strings.ContainsAny(values, "123456789")
}

// isEditors reports whether a class is one that word processors, search marks and
// counters put on the pieces of one number.
func isEditors(class string) bool {
	numbered := len(class) >= 2 && isLetter(class[0]) && isDigit(rune(class[1])) // "s1" or "c12"
	return numbered || containsAny(class, "TextRun", "Mso", "SpellE", "GramE", "Apple-", "wixui-", "ql-",
		"CharOverride", "highlight", "digit", "ziffer")
}

// maxScript is the most text that is taken for an exponent, an index or a footnote mark.
const maxScript = 16

func isRaised(n *node, t trait) bool {
	if n.tag == atom.Sup {
		return true
	}
	marked := t&traitRaised != 0 || n.tag == atom.A && n.attr("role") == "doc-noteref"
	return marked && n.size > 0 && n.size <= maxScript && (n.tag != atom.A || schemeTarget(n.attr("href")) == "")
}

var (
	ordinalEndings = wordSet("st nd rd th er re e ème eme º ª")
	lengthUnit     = regexp.MustCompile(`(?:^|\PL)(?:[kdcm]?m|ft|in)$`)
)

// raised writes "^" before an exponent or a footnote mark: ten cubed is not 103.
func (r *renderer) raised(n *node) {
	text, last := textOf(n, maxScript), r.w.lastRune()
	first, _ := utf8.DecodeRuneInString(text)
	tail := r.w.buf[max(len(r.w.buf)-4, 0):]
	next := n.following()
	var marked bool
	switch {
	case r.w.gap != gapNone || len(tail) == 0 || text == "":
	case next != nil && next.name == "" && strings.IndexAny(next.text, "/⁄") == 0: // A numerator.
	case unicode.IsDigit(last):
		starts := unicode.IsLetter(first) || unicode.IsDigit(first) || strings.ContainsRune("+-−–(", first)
		marked = starts && !ordinalEndings[text]
	case (text == "2" || text == "3") && lengthUnit.Match(tail):
	case (last == ',' || last == '.') && isDigit(rune(tail[max(len(tail)-2, 0)])):
		marked = isDigit(first) && (len(digitsOf(text)) != 2 || n.links > 0) // Two digits are cents.
	default:
		marked = digitsOf(text) != "" && strings.Trim(text, "0123456789+-−–,() ") == ""
	}
	switch {
	case !marked:
		r.script(n, "", "")
	case len(text) > 2 && strings.ContainsAny(text[1:len(text)-1], "+/"):
		r.script(n, "^(", ")")
	default:
		r.script(n, "^", "")
	}
}

// lowered writes "_" between a number and its index. CO₂ stays the word "CO2".
func (r *renderer) lowered(n *node) {
	first, _ := utf8.DecodeRuneInString(textOf(n, maxScript))
	if r.w.gap == gapNone && unicode.IsDigit(r.w.lastRune()) && (unicode.IsDigit(first) || unicode.IsLetter(first)) {
		r.script(n, "_", "")
	} else {
		r.script(n, "", "")
	}
}

// script writes raised or lowered text so that its digits join no others.
func (r *renderer) script(n *node, before, after string) {
	r.w.text(before)
	r.seam = true
	r.children(n)
	r.w.buf = append(r.w.buf, after...)
	r.seam = true
}
