package mention

import "strings"

// sign is what the marks around a number say of its sign.
type sign int

const (
	positive sign = iota
	negative
	eitherSign
)

// isSide reports whether the token at i is the S or H that a German statement puts after an amount.
func (t *Text) isSide(i int, a *amount) bool {
	k := t.at(i)
	alone := !t.at(i+1).glued() && (!t.at(i+1).tight(".", "-", "/") || !t.at(i+2).alnum() || t.at(i+2).gap >= wide)
	return k.gap <= wide && alone && (k.raw == "S" || k.raw == "H" || k.is("soll", "haben") && k.capital()) &&
		(strings.ContainsAny(a.numeral, ",.") || i > a.to || a.priced)
}

// readSign sets the sign of the number whose tokens, with currency and unit, are from up
// to to. It returns these bounds with the marks of the sign.
func (t *Text) readSign(m *Mention, from, to int) (int, int) {
	a := m.amount
	figure := m.Currency != "" || strings.ContainsAny(a.numeral, ".,") // It looks like an amount, not a count.
	if inner := t.at(a.from - 1); from < a.from && inner.is("-") ||
		inner.is("(") && t.join(to, to+2) == "|)" { // Accounts may give the closing bracket a cell of its own.
		a.sign = negative
		return from, to
	}
	if open := t.bracket(a, from, to); open >= 0 {
		if a.sign = t.bracketSign(m, min(open, from), to+1, figure); a.sign == positive {
			return from, to
		}
		from, to = min(open, from), to+1
		if found, ok := t.moneyAt(to); ok && t.at(to).near() && m.Currency == "" && t.at(found.end).class != digits {
			m.Currency, a.factor, to = found.currency, a.factor*found.factor, found.end
		} else if s := t.scaleAt(to, a.priced); s.factor > 1 && !a.scaled {
			a.factor, a.scaled, to = s.factor, true, s.end
		}
		return from, to
	}
	if start, s := t.signBefore(from, figure || strings.HasPrefix(m.Unit, "°")); s != positive {
		a.sign = s
		return start, to
	}
	end, s := t.signAfter(m, to, figure)
	if found, ok := t.moneyAt(end); ok && end > to && m.Currency == "" && t.at(end).near() {
		m.Currency, a.factor, end = found.currency, a.factor*found.factor, found.end
	}
	a.sign = s
	return from, end
}

// bracket returns the bracket that opens before a number and closes right after it, or -1.
func (t *Text) bracket(a *amount, from, to int) int {
	for _, open := range []int{a.from - 1, from - 1} {
		if t.at(open).is("(") && t.at(to).is(")") && t.at(to).near() {
			return open
		}
	}
	return -1
}

// minusMarks are the bookkeepers' ways to write a minus in three tokens.
var minusMarks = setOf("./. -/- (-) (s) (soll) (dr)")

// balanceWords name amounts that may be negative.
var balanceWords = setOf(`loss losses deficit income profit result earnings balance net total discount refund adjustment
	expenses verlust fehlbetrag ergebnis gewinn saldo summe rabatt`)

// bracketSign tells the brackets of an account, which mean minus, from those of a remark.
func (t *Text) bracketSign(m *Mention, from, to int, figure bool) sign {
	before, next := t.at(from-1), t.at(to)
	column := t.at(from).gap == wide || before.is(":", "|", "=") || !t.at(from).is("(")
	switch {
	case isYear(m.amount.numeral) && m.Currency == "", m.Unit != "" && (m.Unit != "%" || !column):
		return positive
	case column && (figure || next.ends()), next.tight("%"):
		return negative
	case m.Currency == "" && next.is("(") && t.at(to+1).class == digits && !before.taken,
		m.Currency == "" && before.is(")") && before.taken && t.at(from).gap <= wide: // A row of such figures.
		return negative
	case !figure && (balanceWords[before.text] && next.ends() || t.at(from).near() && !before.taken &&
		next.class == digits && next.near() && t.at(to+1).ends()):
		return eitherSign
	case !figure:
		return positive
	case before.taken && m.Currency != "" && !m.amount.priced: // The same in another currency.
		return positive
	case balanceWords[before.text], m.Currency == "" && (next.ends() || next.is("(") || next.class == digits):
		return negative
	case next.ends() || before.is("of", "was", "von") || m.Currency == "":
		return eitherSign
	}
	return positive
}

// signBefore reads a minus before the token at i, and returns where it starts.
func (t *Text) signBefore(i int, figure bool) (int, sign) {
	k, dash, before := t.at(i), t.at(i-1), t.at(i-2)
	switch {
	case figure && k.gap == newLine && dash.is("-") && dash.gap == spaced && !dash.taken && !t.lines[k.line].table:
		return i - 1, eitherSign // The line may have been broken after its minus.
	case k.gap > wide || dash.taken:
		return i, positive
	case minusWords[dash.text], dash.is("△", "▲") && before.class == ideograph:
		return i - 1, negative
	case minusWords[before.text] && dash.is("von", "of", ":"):
		return i - 2, eitherSign
	case figure && dash.is("s", "soll") && (strings.HasSuffix(t.label(i-1), "saldo") || t.label(i-1) == "kontostand"):
		return i - 1, eitherSign
	case minusMarks[t.join(i-3, i)]:
		return i - 3, negative
	case !dash.is("-"):
		return i, positive
	case dash.gap == touching && (before.is("-") || before.taken):
		return i, positive // A rule of dashes, or a range.
	case dash.gap == touching && (before.alnum() || before.is(".", ")")) && dash.raw != "−":
		if figure && k.gap == touching {
			return i - 1, eitherSign
		}
		return i, positive
	case k.gap == touching, dash.raw == "−" && !before.taken, before.is(":", "|", "=", "(") && dash.gap < newLine:
		return i - 1, negative
	case !figure, before.taken && dash.near():
		return i, positive
	case dash.gap >= newLine: // A list's bullet, unless the amount is all that the line holds.
		l := t.lines[k.line]
		for j := i; j < min(l.to, i+12); j++ {
			if t.at(j).class == letters && currencies[t.at(j).text] == "" {
				return i, positive
			}
		}
	}
	return i - 1, eitherSign
}

// signAfter reads a minus, or a mark for debit or credit, at the token i. It returns its end.
func (t *Text) signAfter(m *Mention, i int, figure bool) (int, sign) {
	k, next := t.at(i), t.at(i+1)
	_, beforeMoney := t.moneyAt(i + 1)
	switch {
	case t.isSide(i, m.amount) && k.is("h", "haben"):
		return i + 1, positive
	case t.isSide(i, m.amount):
		if numeral := m.amount.numeral; strings.LastIndex(numeral, ".") == len(numeral)-3 && t.language != "de" {
			return i + 1, eitherSign // On an English receipt it names a tax rate.
		}
		return i + 1, negative
	case k.gap > wide:
		return i, positive
	case figure && k.upper() && k.is("d", "c") && next.ends():
		return i + 1, eitherSign
	case minusWords[k.text] && (next.ends() || next.is(".", ",")):
		return i + 1, negative
	case strings.Contains(" imminus imsoll belowzero unternull ", " "+k.text+next.text+" ") && next.near():
		return i + 2, negative
	case figure && k.is("dr", "debit", "db", "overdrawn") && (k.upper() || next.ends()):
		return i + 1, negative
	case figure && k.is("cr", "credit") && (k.upper() || next.ends()):
		return i + 1, eitherSign // A bank's credit is a plus, and an invoice's a minus.
	case figure && minusMarks[t.join(i, i+3)] && t.at(i+3).class != digits:
		return i + 3, negative
	case !k.is("-") || next.tight("-") || next.tightDigits(),
		m.amount.priced && beforeMoney && next.gap == touching: // As in "£45–£55".
		return i, positive
	case k.gap == touching && beforeMoney && next.near() && (figure || next.gap != touching):
		return i + 1, negative
	case k.gap == touching && (next.glued() || next.near() && conjunctions[next.text]):
		return i, positive // As in "15-köpfig" and "5- bis 7-jährig".
	case k.gap == touching && next.class == digits && next.near():
		return i + 1, eitherSign
	case k.gap == touching && (figure || next.ends() && !isYear(m.amount.numeral)):
		return i + 1, negative
	case figure && k.near() && (next.ends() || len(next.text) == 1 && next.alnum() && t.at(i+2).gap >= newLine):
		return i + 1, eitherSign // On a receipt, the class of its tax may follow.
	}
	return i, positive
}
