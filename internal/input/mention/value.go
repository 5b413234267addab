package mention

import (
	"regexp"
	"slices"
	"strings"
	"time"
)

// Kind returns the kind of mention that a value is, such as Date for "9.4.2031".
func (v Value) Kind() Kind {
	if _, ok := v.number(); ok {
		return Number
	}
	if _, _, ok := v.moment(); ok {
		return Date
	}
	if _, m := v.read(); m != nil {
		return m.Kind
	}
	return Words
}

// Same reports whether two spellings are one value. Numbers, dates, times, phone numbers
// and addresses compare by what they mean, and a currency or unit counts if both have one.
// Text compares without case, spacing and punctuation. A spelling with two readings, such as
// "1.190", is the same as a certain one that is either.
func Same(a, b Value) bool {
	if strings.TrimSpace(a.Text) == strings.TrimSpace(b.Text) && a.Format == b.Format {
		return true
	}
	dateA, atA, okA := a.moment()
	dateB, atB, okB := b.moment()
	switch {
	case okA && okB:
		return sameClock(atA, atB, int(dateB.Sub(dateA).Hours()/24))
	case okA && atA.seconds() == 0:
		a = Value{Text: dateA.Format(time.DateOnly)}
	case okB && atB.seconds() == 0:
		b = Value{Text: dateB.Format(time.DateOnly)}
	}
	textA, x := a.typed()
	textB, y := b.typed()
	if x != nil && y != nil && x.Kind == y.Kind && x.Kind != Identifier {
		return sameMention(x, y) && (x.Unit == "" || y.Unit == "" || !differInCase(textA.unitOf(x), textB.unitOf(y)))
	}
	p, q := textA.whole(), textB.whole()
	if len(p.words) == 0 || p.key() != q.key() || x != nil && y != nil && x.isNegative() != y.isNegative() {
		return false
	}
	seamsP, seamsQ := p.seams(), q.seams()
	return (seamsP.accents == seamsQ.accents || seamsP.accents == "" || seamsQ.accents == "") &&
		p.keepsDecimals(seamsP, seamsQ) && q.keepsDecimals(seamsQ, seamsP)
}

// keepsDecimals reports whether digits are parted in theirs wherever p has decimals.
func (p passage) keepsDecimals(own, theirs seams) bool {
	for offset, n := range own.digits {
		if _, ok := theirs.digits[offset]; !ok && p.seam(n).decimal() && p.inNumber(n) {
			return false
		}
	}
	return true
}

func (m *Mention) isNegative() bool { return m.amount != nil && m.amount.sign == negative }

// typed is like read, but takes a numeric value as JSON has it.
func (v Value) typed() (*Text, *Mention) {
	own, m := v.read()
	if n, ok := v.number(); ok {
		m = &Mention{Kind: Number, Value: n, readings: []reading{{value: n}}}
	}
	return own, m
}

func sameMention(x, y *Mention) bool {
	switch {
	case x.Kind == Phone:
		return samePhone(x.Value, y.Value)
	case x.Kind == Time:
		return sameClock(x.clock, y.clock, 0)
	case x.amount != nil && y.amount != nil && x.amount.numeral != y.amount.numeral &&
		(isPadded(x.amount.numeral) || isPadded(y.amount.numeral)),
		x.Currency != "" && (y.Unit != "" || y.Currency != "" && !sameCurrency(x.Currency, y.Currency)),
		x.Unit != "" && (y.Currency != "" || y.Unit != "" && x.Unit != y.Unit):
		return false
	case x.Doubt != "" && y.Doubt == "":
		x, y = y, x
	case x.Doubt != "" || y.Doubt == "":
		return x.Value == y.Value
	}
	return slices.ContainsFunc(y.readings, func(r reading) bool { return r.value == x.Value })
}

func sameClock(a, b *clock, days int) bool {
	return a.states(b, days).support == States && b.states(a, -days).support == States
}

var weekday = regexp.MustCompile(`(?i)^(?:(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|sonnabend|` +
	`(?:mon|tues|wednes|thurs|fri|satur|sun)day|mo|di|mi|do|fr|sa|so|mon|tues?|wed|thu(?:rs?)?|fri|sat|sun)` +
	`\.?,?\s+(?:de[nr] )?`)

// CutWeekday returns a date without the weekday in front of it.
func CutWeekday(date string) string { return date[len(weekday.FindString(date)):] }

// Day reads a text that is one date with a day, a month and a year. It returns the likeliest
// reading in the form 2031-04-09, or "". It also says whether day and month may be the other
// way round, and whether the century is a guess.
func Day(text string) (date string, eitherOrder, shortYear bool) {
	const longest = 60
	if len(text) > longest {
		return "", false, false
	}
	_, m := Value{Text: text}.read()
	if m == nil || m.Kind != Date || m.day.day == 0 {
		return "", false, false
	}
	return m.Value, m.day.slashed && m.day.day <= 12 && m.day.day != m.day.month, m.day.shortYear
}

// OneDate returns text in the form 2031-04-09, if it is one date with one reading.
func OneDate(text string) (string, bool) {
	date, eitherOrder, shortYear := Day(text)
	if date == "" || eitherOrder || shortYear {
		return "", false
	}
	return date, true
}
