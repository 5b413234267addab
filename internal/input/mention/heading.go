package mention

import "strconv"

// heading is a scale that stands by itself, as in "in thousands" or a column "Umsatz (T€)".
type heading struct {
	at     int // its token
	factor int64
}

// unknownFactor stands for the scale of a heading in another language. No number under it is certain.
const unknownFactor = 1<<31 - 1

// headingAt returns the factor of a heading at a token that no number has taken, or 0.
func (t *Text) headingAt(i int) int64 {
	k, before, next := t.at(i), t.at(i-1), t.at(i+1)
	if found, ok := t.moneyAt(i); ok && found.factor > 1 && !k.taken {
		return found.factor
	}
	factor, after := scales[k.text], i+1
	isMoney := func(i int) bool { _, ok := t.moneyAt(i); return ok }
	afterMoney := k.near() && (k.class == digits || factor > 0 || letterScales[k.text] != 0) && isMoney(i-1)
	if t.saysThousands(i, afterMoney) {
		return 1e3
	}
	if next.tight(".") {
		after++
	}
	namesMoney := next.is("of", "von", "de", "di", "d") &&
		(currencies[t.at(i+2).text] != "" || currencies[t.at(i+3).text] != "" || t.at(i+2).is("u"))
	ofMoney := next.is("of", "de", "di", "d") && namesMoney && !before.taken && k.capital() // "Millions of dollars"
	switch {
	case k.taken:
		return 0
	case k.is("万") && before.is("百"):
		return 1e6
	case factor == 0 && (ofMoney || before.is("in", "en", "em", "w", "v", "i", "в", "(")) &&
		(isForeignScale(k.text) || k.is("miles") && next.is("de") || k.is("тыс", "млн", "млрд", "тысячах")):
		return unknownFactor
	case k.upper() && letterScales[k.text] > 0 && before.is("(") && next.is(")") &&
		(t.at(i+2).is(":") || t.lines[k.line].head):
		return unknownFactor
	case factor < 1e3 && afterMoney && !before.taken:
		return letterScales[k.text]
	case factor < 1e3:
		return 0
	case next.is("of", "von") && !namesMoney:
		return 0 // In thousands of homes.
	case before.is("in", "en", "(") || k.is("mio", "mrd", "tsd") && before.class != digits || afterMoney ||
		ofMoney || isMoney(after) && t.at(after).near(),
		before.is("|") && next.is("|") && (k.is("bn") || len(k.text) >= len("million")):
		return factor
	}
	return 0
}

// saysThousands reports whether the digits at i are a heading: "£'000", "in 1.000 Euro", "x € 1.000".
func (t *Text) saysThousands(i int, afterMoney bool) bool {
	k, before, end := t.at(i), t.at(i-1), i+1
	switch {
	case k.class != digits || t.at(i-2).class == digits && !t.at(i-1).ends():
		return false
	case k.is("000"):
		return before.is("'", "(", "in", "/") || afterMoney
	case k.is("1") && t.at(i+2).is("000"):
		end = i + 3
	case !k.is("1000"):
		return false
	}
	named := currencies[t.at(end).text] != ""
	if named {
		end++
	}
	l := &t.lines[k.line]
	aboveTable := l.head || i == l.from+1 && end == l.to && t.at(end).is("|")
	return (t.at(end).is(")") || t.at(end).ends() || named && before.is("in")) &&
		(before.is("in", "x", "×") || named && before.is("(") && !t.at(i-2).taken && t.at(end+1).ends() && l.table ||
			afterMoney && (t.at(i-2).is("x", "×", "in") || aboveTable))
}

// namesColumn reports whether the token at i is a year above a column: in a table's
// header, or on a line with the year before or after it.
func (t *Text) namesColumn(i int) bool {
	const reach = 12
	k := t.at(i)
	if !isYear(k.text) || t.at(i+1).tight(".", ",", "-") || t.at(i-1).is("-", "(") {
		return false
	}
	year, _ := strconv.Atoi(k.text)
	for j := i - reach; j <= i+reach; j++ {
		if t.at(j).line == k.line && t.at(j).is(strconv.Itoa(year-1), strconv.Itoa(year+1)) {
			return true
		}
	}
	return t.lines[k.line].head
}

// applyHeadings scales the numbers that a heading governs: those of its column, of
// its row or line, or else of the table or paragraph next to it. Further down in
// the same section, a figure may have the scale.
func (t *Text) applyHeadings() {
	headings, numbers := make([][]heading, len(t.lines)), make([][]*Mention, len(t.lines))
	found := false
	for i := range t.tokens {
		if factor := t.headingAt(i); factor > 0 {
			n := t.at(i).line
			headings[n], found = append(headings[n], heading{i, factor}), true
		}
	}
	if !found {
		return
	}
	for i := range t.mentions {
		m := &t.mentions[i]
		inCell := t.at(m.from-1).is("|") && t.at(m.to).is("|") && t.at(m.from).cell > 1
		if a := m.amount; a != nil && !a.scaled && m.Unit == "" && a.numeral != "" && t.headingAt(a.from) == 0 &&
			(!isYear(a.numeral) || inCell && !t.namesColumn(a.from)) {
			numbers[t.at(m.from).line] = append(numbers[t.at(m.from).line], m)
		}
	}
	var s scope
	for n := range t.lines {
		if last := len(numbers[n]) - 1; last >= 0 && (t.lines[n].head && s.factor == 0 ||
			len(headings[n]) > 0 && numbers[n][last].from < headings[n][0].at &&
				len(numbers[n][last].amount.numeral) <= 3) {
			for _, m := range numbers[n] { // As in "Table 3: Sales (in thousands)".
				for _, h := range headings[n][:min(len(headings[n]), 1)] {
					m.amount.head(h.factor, false)
				}
			}
			numbers[n] = nil
		}
		s.enter(t, n, headings[n], len(numbers[n]) > 0)
		counts := t.countCells(n)
		for _, m := range numbers[n] {
			s.apply(t, m, headings[n], counts)
		}
	}
	t.applyFootnotes(headings, numbers)
}

// scope is what the headings above a line say.
type scope struct {
	// factor is that of the last heading that stood alone, and block the first block with numbers after it, or -1.
	factor int64
	block  int
	// level is that of the section in which that heading stands. It holds in the sections below it.
	level int
	// columns holds the factors of the present table's columns. A column of counts has 1.
	columns map[int32]int64
}

func (s *scope) enter(t *Text, n int, own []heading, hasNumbers bool) {
	l := &t.lines[n]
	if l.block == n {
		s.columns = nil
	}
	if l.section == n && l.level > 0 && l.level <= s.level && s.block >= 0 {
		s.factor = 0
	}
	if l.table && !hasNumbers && (l.block == n || len(own) > 0) {
		s.columns = t.countCells(n)
	}
	for _, h := range own {
		switch cell := t.at(h.at).cell; {
		case hasNumbers:
		case l.table && (cell > 1 || !t.at(l.from).is("|") && cell > 0):
			s.columns[cell] = h.factor
		default:
			s.factor, s.block, s.level = h.factor, -1, l.level
		}
	}
	if hasNumbers && s.block < 0 {
		s.block = l.block
	}
}

var (
	// countLabels name a row or column that a heading such as "in thousands" does not scale.
	countLabels = setOf("% anzahl stück menge pos headcount number eps quantity qty anhang fte")
	// thingLabels do so by themselves, but not in "Staff costs", and perhaps not in "Leistungen an Mitarbeiter".
	thingLabels = setOf("mitarbeiter mitarbeitende beschäftigte employees staff aktie share shares note notes")
	moneyLabels = setOf("cost costs expenses capital premium payable receivable benefits of")
)

// countCells returns a 1 for each cell of a line that speaks of counts or shares, and a 0 if it may.
func (t *Text) countCells(n int) map[int32]int64 {
	cells := map[int32]int64{}
	for i := t.lines[n].from; i < t.lines[n].to; i++ {
		k, before, next := t.at(i), t.at(i-1), t.at(i+1)
		alone := (k.ends() || before.class != letters) && (next.ends() || next.class != letters && !next.is("-"))
		switch {
		case k.taken:
		case countLabels[k.text], thingLabels[k.text] && (alone || before.is("per", "je", "pro")):
			cells[k.cell] = 1
		case thingLabels[k.text] && !moneyLabels[next.text]:
			cells[k.cell] = max(cells[k.cell], 0)
		}
	}
	return cells
}

func (s *scope) apply(t *Text, m *Mention, own []heading, counts map[int32]int64) {
	a, k := m.amount, t.at(m.from)
	l := &t.lines[k.line]
	next := t.at(m.to)
	figure := l.table || next.ends() || next.taken              // It does not stand in a sentence.
	counted := counts[0]+counts[1]+counts[2]+counts[k.cell] > 0 // Its row's label says so, or its own cell.
	switch {
	case len(own) > 0:
		// With several headings on a line, the nearest before it holds. Lines are short, or their headings few.
		h := own[0]
		for _, later := range own[:min(len(own), 16)] {
			if later.at < m.from {
				h = later
			}
		}
		a.head(h.factor, h.at < m.from && (figure || m.Currency == ""))
	case s.columns[k.cell] > 1:
		a.head(s.columns[k.cell], len(counts) == 0)
	case s.factor == 0 || s.columns[k.cell] == 1 || counted && (m.Currency == "" || hasCents(a.numeral)):
	case l.block == s.block:
		a.head(s.factor, figure && len(counts) == 0)
	case figure || m.Currency == "" && len(a.numeral) > 3:
		a.head(s.factor, false)
	}
}

// applyFootnotes lets a heading that stands alone under a table, with no figures after it, scale that table.
func (t *Text) applyFootnotes(headings [][]heading, numbers [][]*Mention) {
	for n := 1; n < len(t.lines); n++ {
		if len(headings[n]) == 0 || len(numbers[n]) > 0 || t.lines[n].table {
			continue
		}
		if n+1 < len(t.lines) && (t.lines[n+1].table || len(numbers[n+1]) > 0) {
			continue
		}
		for above := n - 1; above >= t.lines[n-1].block && len(headings[above]) == 0; above-- {
			for _, m := range numbers[above] {
				m.amount.head(headings[n][0].factor, false)
			}
		}
	}
}

// head gives a number the scale of a heading, for sure or as a second reading.
func (a *amount) head(factor int64, sure bool) {
	switch {
	case a.headed:
	case factor == unknownFactor:
		a.doubt = "a heading gives it a scale that is not understood"
	case sure && !isYear(a.numeral):
		a.factor = factor
	default:
		a.other = factor
	}
	a.headed = true
}
