package htmlmd

import (
	"cmp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"
)

// counter makes the markers of a list's items. The zero value makes bullets.
type counter struct {
	// step is 1 or -1 in an ordered list, and next the number of its next item.
	step, next int
	// kind is "a", "A", "i" or "I" for letters and Roman numerals.
	kind string
	// bare is true for a list that gets no markers.
	bare bool
}

var listStyles = map[string]string{
	"lower-alpha": "a", "lower-latin": "a", "upper-alpha": "A", "upper-latin": "A",
	"lower-roman": "i", "upper-roman": "I", "decimal": "1",
}

func (r *renderer) list(n *node) {
	outer := r.counter
	style := cmp.Or(styleValue(n, "list-style-type"), styleValue(n, "list-style"))
	if kind, counts := listStyles[style]; counts || n.tag == atom.Ol {
		r.counter = r.counterOf(n, cmp.Or(kind, n.attr("type")))
	} else {
		r.counter = counter{bare: isContactCard(n)}
	}
	r.block(n, gapBlock)
	r.counter = outer
}

func (r *renderer) counterOf(list *node, kind string) counter {
	c := counter{step: 1, next: 1, kind: kind}
	if list.has("reversed") {
		c.step, c.next = -1, r.countItems(list)
	}
	if start, ok := leadingInt(list.attr("start")); ok {
		c.next = start
	}
	return c
}

func (r *renderer) countItems(n *node) (items int) {
	for c := n.first; c != nil; c = c.next {
		switch {
		case c.name == "" || c.tag == atom.Ol || c.tag == atom.Ul || r.isHidden(c, r.traits(c)):
		case c.tag == atom.Li:
			items++
		default:
			items += r.countItems(c)
		}
	}
	return items
}

// leadingInt reads a number as browsers read one in an attribute: " 7." is 7.
func leadingInt(s string) (int, bool) {
	s = strings.TrimSpace(s)
	rest := strings.TrimLeftFunc(strings.TrimLeft(s, "+-"), isDigit)
	n, err := strconv.ParseInt(s[:len(s)-len(rest)], 10, 32)
	return int(n), err == nil
}

func (r *renderer) item(n *node) {
	if r.counter.bare {
		r.block(n, gapLine)
		return
	}
	r.inItem = true
	r.w.separate(gapLine)
	marker := "- "
	// The editor Quill writes every list as an ordered one.
	if c := &r.counter; c.step != 0 && cmp.Or(n.attr("data-list"), "ordered") == "ordered" {
		if value, ok := leadingInt(n.attr("value")); ok {
			c.next = value
		}
		marker = numeral(c.next, c.kind) + ". "
		c.next += c.step
		if n.size > 0 && (r.w.joiner != "" || len(r.w.indent) >= maxIndent) { // No line starts here.
			r.w.text(marker)
		}
	}
	r.indented(n, marker+tickOfItem(n), "    "[:min(len(marker), 4)])
	r.w.separate(gapLine)
}

func numeral(n int, kind string) (s string) {
	switch {
	case n > 0 && (kind == "a" || kind == "A"):
		for ; n > 0; n = (n - 1) / 26 {
			s = string(rune('a'+(n-1)%26)) + s
		}
	case n > 0 && n < 4000 && (kind == "i" || kind == "I"):
		signs := strings.Fields("m cm d cd c xc l xl x ix v iv i")
		for i, value := range []int{1000, 900, 500, 400, 100, 90, 50, 40, 10, 9, 5, 4, 1} {
			s, n = s+strings.Repeat(signs[i], n/value), n%value
		}
	default:
		return strconv.Itoa(n)
	}
	if kind == "A" || kind == "I" {
		return strings.ToUpper(s)
	}
	return s
}
