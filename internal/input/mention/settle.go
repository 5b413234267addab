package mention

import (
	"cmp"
	"math/big"
	"strings"
)

// settleNumbers gives the numbers their readings, once the whole text is known.
func (t *Text) settleNumbers() {
	t.decimal, t.moneyVotes = t.voteOnDecimals()
	t.applySignCells()
	t.shareScales()
	t.applyHeadings()
	for i := range t.mentions {
		if m := &t.mentions[i]; m.amount != nil {
			m.readings = t.readingsOf(m)
		}
	}
}

// voteOnDecimals returns the mark that starts decimals in the text, or else in the
// host's locale. Amounts outvote bare figures, which may be times or the numbers of sections.
// A figure that is no money has no vote against the text's language: German has "2.0 l" and "15.6 Zoll".
func (t *Text) voteOnDecimals() (mark string, byMoney bool) {
	strong, weak := votes[string]{}, votes[string]{}
	for _, m := range t.mentions {
		a := m.amount
		if a == nil || len(a.values) != 1 {
			continue
		}
		last := strings.LastIndexAny(a.numeral, ".,")
		if last < 0 {
			continue
		}
		decimal := a.numeral[last : last+1]
		several := strings.IndexAny(a.numeral, ".,") < last
		if strings.Count(a.numeral, decimal) > 1 {
			decimal = otherMark(decimal)
		}
		switch {
		case several || m.Currency != "" || a.scaled:
			strong[decimal], byMoney = strong[decimal]+1, true
		case decimal == otherMark(decimals[t.language]) && t.language != "":
		case m.Unit != "":
			strong[decimal]++
		case decimal == "," || len(a.numeral)-last == 3:
			weak[decimal]++
		}
	}
	switch {
	case len(strong) > 0:
		return strong.agreed(), byMoney
	case len(weak) > 0 && (t.locale.decimal == "" || weak[t.locale.decimal] == 0 && weak[","] > 0):
		return weak.agreed(), false
	}
	return t.locale.decimal, t.locale.decimal != ""
}

// decimals gives the mark that starts decimals in a language.
var decimals = map[string]string{"de": ",", "en": "."}

func otherMark(decimal string) string {
	if decimal == "." {
		return ","
	}
	return "."
}

// decimalIn returns the mark that starts decimals for a number such as "1.190", or "" if that stays open.
func (t *Text) decimalIn(m *Mention) string {
	a, next := m.amount, t.at(m.to)
	own := a.numeral[strings.IndexAny(a.numeral, ".,"):][:1]
	byLanguage := decimals[t.language]
	money := m.Currency != "" && !a.scaled && !strings.Contains("KWD BHD OMR JOD", m.Currency)
	switch {
	case t.decimal != "" && (t.moneyVotes || !money):
		return t.decimal
	case m.Unit == "%":
		return own
	case t.at(a.to).tight(",", ".") && t.at(a.to+1).tight("-"):
		return t.at(a.to).text
	case a.scaled && t.at(a.to).is("mio", "mrd", "millionen", "milliarden", "tsd", "teur"):
		return ","
	case a.scaled && byLanguage == "" && a.priced && m.Currency != "EUR":
		return "."
	case a.headed && a.factor == 1e3: // Thousands with three decimals would be no shorter.
		return otherMark(own)
	case a.scaled || a.headed && a.factor > 1:
		return byLanguage
	case money:
		return cmp.Or(t.decimalInMoney(m, own, byLanguage), t.decimal)
	case m.Unit == "" && next.near() && next.class == letters && len(next.text) > 3 && smallWords[next.text] == "":
		// Things are counted in whole numbers. German writes them with a capital, and English does not.
		if own == "." && next.capital() && !next.upper() && t.language != "en" ||
			own == "," && !next.capital() && t.language != "de" {
			return otherMark(own)
		}
	}
	return ""
}

// decimalInMoney knows that money has no three decimals, unless it is the price of a unit.
func (t *Text) decimalInMoney(m *Mention, own, byLanguage string) string {
	usual := byLanguage
	switch {
	case m.amount.priced && m.Currency != "EUR" && usual == "":
		usual = "."
	case !m.amount.priced && m.Currency == "EUR" && usual == "":
		usual = ","
	}
	next := t.at(m.to)
	switch {
	case next.near() && next.is("/", "je", "pro", "per"):
		return usual
	case usual == own:
		return "" // It may be the price of a unit after all, or a foreign spelling.
	}
	return otherMark(own)
}

// shareScales gives the start of a range the scale and currency of its end: "2 bis 3 Mio. Euro".
func (t *Text) shareScales() {
	for i := len(t.mentions) - 2; i >= 0; i-- {
		first, last := &t.mentions[i], &t.mentions[i+1]
		a, b, between := first.amount, last.amount, t.join(first.to, min(last.from, first.to+3))
		if a != nil && b != nil && t.at(last.from).near() && (between == "" || between == "und" || between == "and") &&
			(between == "" && first.Currency == "" && a.factor > b.factor && b.factor > 1 || // "1 Million 200 Tausend"
				first.Currency != "" && last.Unit == "ct" && !hasCents(a.numeral)) { // "3 Euro und 50 Cent"
			a.doubt, b.doubt = piece, piece
		}
		if a == nil || b == nil || a.scaled || first.Unit != "" || len(a.values) == 0 || len(b.values) == 0 ||
			t.at(last.from).gap > newLine || t.at(first.to).gap > spaced {
			continue
		}
		if !rangeWords[between] && !strings.Contains(" biszu auf oder or bzw. / ", " "+between+" ") {
			// In "12, 14 und 17 Mio." and "4,1 (3,8) Mrd.", the scale may be that of all.
			if (between == "," && last.to == b.to || between == "" && t.at(last.from).is("(")) && b.scaled &&
				first.to == a.to && !isYear(a.numeral) {
				a.other, a.scaled = max(b.factor, b.other), true
			}
			continue
		}
		if first.Currency == "" && !isYear(a.numeral) {
			first.Currency, first.Unit = last.Currency, last.Unit
		}
		if !b.scaled || isYear(a.numeral) || first.Currency != "" && !a.priced && first.to > a.to {
			continue
		}
		if a.values[0].Cmp(b.values[0]) < 0 {
			a.factor, a.other, a.scaled = b.factor, b.other, true
		} else if len(a.values) == 1 && len(a.numeral) <= 5 {
			a.other = b.factor // "Von 5 auf 3 Mio.", or "500 bis 2 Mio.".
		}
	}
}

func (t *Text) readingsOf(m *Mention) []reading {
	a := m.amount
	values, doubt := a.values, a.doubt
	if len(values) == 2 {
		switch decimal := t.decimalIn(m); {
		case decimal == "":
			doubt = "its mark may group thousands or start decimals"
		case strings.Contains(a.numeral, decimal):
			values = values[:1]
		default:
			values = values[1:]
		}
	}
	factors := []int64{a.factor}
	if a.other > 0 {
		factors, doubt = append(factors, a.other), "its scale is not clear"
	}
	switch a.sign {
	case negative:
		for i := range factors {
			factors[i] = -factors[i]
		}
	case eitherSign:
		factors, doubt = append(factors, -a.factor), "its sign is not clear"
	}
	var readings []reading
	for _, value := range values {
		for _, factor := range factors {
			n := new(big.Rat).Mul(value, big.NewRat(factor, 1))
			if readings = append(readings, reading{canonical(n), doubt}); m.Unit == "%" {
				readings = append(readings, reading{canonical(n.Mul(n, big.NewRat(1, 100))), doubt})
			}
		}
	}
	return readings
}

// canonical returns a number in decimals, or as a fraction if they would not end.
func canonical(n *big.Rat) string {
	if places, exact := n.FloatPrec(); exact {
		return n.FloatString(places)
	}
	return n.String()
}
