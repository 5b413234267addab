package office

import (
	"cmp"
	"strconv"
	"strings"
)

const listLevels = 9

// lists numbers the items of a text document's lists, since a contract refers to its clauses by number.
type lists struct {
	instances, definitions map[string]*node
	// counts holds the items so far on each level of a definition, and started the instances that have any.
	counts  map[string]*[listLevels]int
	started map[string]bool
}

func newLists(numbering *node) *lists {
	l := &lists{map[string]*node{}, map[string]*node{}, map[string]*[listLevels]int{}, map[string]bool{}}
	for _, n := range numbering.All("num") {
		l.instances[n.Attr("numId")] = n
	}
	for _, n := range numbering.All("abstractNum") {
		l.definitions[n.Attr("abstractNumId")] = n
	}
	return l
}

// next returns the mark of a list's next item, such as "- " or "2.1 ", or "" if id names no list.
func (l *lists) next(id string, level int) string {
	definition := l.instances[id].Get("abstractNumId").Attr("val")
	levels := l.definitions[definition].All("lvl")
	if level < 0 || level >= min(len(levels), listLevels) {
		return ""
	}
	indent := strings.Repeat("  ", level)
	if levels[level].Get("numFmt").Attr("val") == "bullet" {
		return indent + "- "
	}
	counts := cmp.Or(l.counts[definition], new([listLevels]int))
	start := func(level int) int { return number(cmp.Or(levels[level].Get("start").Attr("val"), "1")) }
	if restart := l.instances[id].Get("lvlOverride/startOverride"); restart != nil && !l.started[id] {
		counts[level] = number(restart.Attr("val")) - start(level)
	}
	l.counts[definition], l.started[id] = counts, true
	counts[level]++
	clear(counts[level+1:])
	mark := levels[level].Get("lvlText").Attr("val")
	for i := range level + 1 {
		n := start(i) + max(counts[i], 1) - 1
		mark = strings.Replace(mark, "%"+strconv.Itoa(i+1), numeral(n, levels[i].Get("numFmt").Attr("val")), 1)
	}
	if mark == "" {
		return ""
	}
	return indent + mark + " "
}

func numeral(n int, format string) string {
	text := strconv.Itoa(n)
	switch {
	case format == "none":
		return ""
	case n < 1 || n > 89:
	case strings.HasSuffix(format, "Letter"):
		text = strings.Repeat(string(rune('a'+(n-1)%26)), (n-1)/26+1)
	case strings.HasSuffix(format, "Roman"):
		text = strings.Split(",x,xx,xxx,xl,l,lx,lxx,lxxx", ",")[n/10] +
			strings.Split(",i,ii,iii,iv,v,vi,vii,viii,ix", ",")[n%10]
	}
	if strings.HasPrefix(format, "upper") {
		return strings.ToUpper(text)
	}
	return text
}
