package mention

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// order is which of day and month a date in digits has first.
type order int

const (
	unknownOrder order = iota
	dayFirst
	monthFirst
)

// day is a date as it is written. A zero day stands for the whole month.
type day struct {
	year, month, day int
	// shortYear says that the century is missing, and slashed that day and month may be the other way round.
	shortYear, slashed bool
}

// months holds the names in English, German, French, Spanish, Italian and Dutch.
var months = tableOf(map[int]string{
	1:  "january januar jänner jän jan janvier janv enero ene gennaio gen januari",
	2:  "february februar feber feb febr février fevrier févr fév febrero febbraio februari",
	3:  "march märz maerz mar mär mrz mars marzo maart mrt",
	4:  "april apr avril avr abril abr aprile",
	5:  "may mai mayo maggio mag mei",
	6:  "june juni jun juin junio giugno giu",
	7:  "july juli jul juillet juil julio luglio lug",
	8:  "august aug août aout agosto ago augustus",
	9:  "september sep sept septembre septiembre setiembre settembre set",
	10: "october oktober oct okt octobre octubre ottobre ott",
	11: "november nov novembre noviembre",
	12: "december dezember dec dez décembre decembre déc diciembre dic dicembre",
})

var (
	rangeWords = setOf("- bis to till until through und and au al a tot t/m & ~")
	birthWords = setOf("geb geboren geburtsdatum geburtstag born birth birthday dob né née")
)

// dateForms are the spellings of a date, longest first. In a form,
//
//	d, m, y  are day, month and year in digits; Y is a year of four digits
//	n        is a month's name, with the dot of an abbreviation
//	o        is a day that may have an ordinal's ending
//	e, f, g  are the day and the month, in digits or by name, at which a range starts
//	~        joins the ends of a range
//	s        is a dash, slash or dot, the same throughout; _ is what may stand between words
//
// and any other character is itself.
var dateForms = strings.Fields(`Ysmsd Y年m月d日 Y년m월d일 Y年m月 Ysnsd
	e.f.~d.m.y e.f~d.m.y e.~d.m.y d.m.y dsmsy
	e_g~o_n_Y e~o_n_Y g_e~n_o_Y n_e~o_Y dsnsy o_n_y n_o_y
	g~n_Y n_Y m/Y m.Y Y-m o_n n_o d.m.`)

// dateMatch is a form that is being matched.
type dateMatch struct {
	day
	first day // the start of a range
	// i is the next token, and split the one that joins a range.
	start, i, split int
	separator       string
}

func (t *Text) readDate(i int) int {
	k := t.at(i)
	if k.class != digits && months[k.text] == 0 || k.class == digits && t.at(i-1).class == digits && k.gap == touching {
		return 0
	}
	for _, form := range dateForms {
		m := dateMatch{start: i, i: i}
		if !t.matchDate(&m, form) || !t.plausible(&m, form) {
			continue
		}
		if m.split == 0 {
			return t.add(Mention{Kind: Date, day: new(m.day)}, i, m.i)
		}
		first := m.first
		if first.year, first.shortYear = m.year, m.shortYear; first.month == 0 {
			first.month = m.month
		} else if first.month > m.month {
			first.year-- // The range crosses New Year.
		}
		t.add(Mention{Kind: Date, day: &first}, i, m.split)
		return t.add(Mention{Kind: Date, day: new(m.day)}, m.split+1, m.i)
	}
	return 0
}

func (t *Text) matchDate(m *dateMatch, form string) bool {
	for at, part := range form {
		k := t.at(m.i)
		if m.i > m.start && k.gap > newLine && part != '_' {
			return false
		}
		ok := true
		switch part {
		case 'd':
			m.day.day, ok = t.smallNumber(m, 31)
		case 'o':
			m.day.day, ok = t.ordinal(m, true)
		case 'e':
			m.first.day, ok = t.ordinal(m, form[at+1] != '.')
		case 'm':
			m.month, ok = t.smallNumber(m, 31)
		case 'f':
			m.first.month, ok = t.smallNumber(m, 12)
		case 'n':
			m.month, ok = t.monthName(m, !strings.HasPrefix(form[at+1:], "s"))
		case 'g':
			m.first.month, ok = t.monthName(m, true)
		case 'y', 'Y':
			m.year, _ = strconv.Atoi(k.text)
			m.shortYear, m.i = len(k.text) == 2, m.i+1
			ok = k.class == digits && (len(k.text) == 4 && m.year >= 1000 || m.shortYear && part == 'y' && k.near())
		case '~':
			ok, m.split, m.i = rangeWords[k.text] || k.is("/"), m.i, m.i+1
			if t.at(m.i).is("zum") {
				m.i++
			}
		case 's':
			ok = k.is("-", "/", ".") && (m.separator == "" || m.separator == k.text) && k.gap == t.at(m.i+1).gap &&
				k.near()
			m.separator, m.i = k.text, m.i+1
		case '_':
			for n := 0; n < 2 && t.at(m.i).is(",", "of", "de", "del", "the", "day", "'") && t.at(m.i).near(); n++ {
				m.i++
			}
		default:
			ok, m.i = k.text == string(part) && k.near(), m.i+1
		}
		if !ok {
			return false
		}
	}
	return true
}

func (t *Text) smallNumber(m *dateMatch, most int) (int, bool) {
	k := t.at(m.i)
	if m.i++; k.class != digits || len(k.text) > 2 || k.gap > spaced && m.i-1 > m.start && t.at(m.i-2).is(".") {
		return 0, false
	}
	n, _ := strconv.Atoi(k.text)
	return n, 1 <= n && n <= most
}

func (t *Text) ordinal(m *dateMatch, ending bool) (int, bool) {
	n, ok := t.smallNumber(m, 31)
	k := t.at(m.i)
	if ending && (k.tight("st", "nd", "rd", "th", "er", "º", "°") || k.tight(".") && !t.at(m.i+1).tightDigits()) {
		m.i++
	}
	return n, ok
}

func (t *Text) monthName(m *dateMatch, dot bool) (int, bool) {
	k := t.at(m.i)
	if m.i++; dot && len(k.text) <= 5 && t.at(m.i).tight(".") {
		m.i++
	}
	return months[k.text], months[k.text] > 0
}

// plausible reports whether a form that matches is a date, and notes whether its order is open.
func (t *Text) plausible(m *dateMatch, form string) bool {
	last, next, after := t.at(m.i-1), t.at(m.i), t.at(m.i+1)
	if next.tight(".", "/", ":", "_") && after.tightDigits() && !t.startsDate(m.i+1) || next.tightDigits() ||
		next.glued() && last.class == digits && !next.is("t", "z") ||
		next.tight("-") && after.tightDigits() && !t.startsDate(m.i+1) && !t.at(m.i+2).tight(":") {
		return false // It is the start of an address, a version or a code: 10.1.12.31.
	}
	if form == "dsmsy" || form == "d.m.y" {
		m.slashed = form == "dsmsy" && m.separator != "."
		if m.month > 12 {
			m.month, m.day.day, m.slashed = m.day.day, m.month, false
			return m.valid() && (form == "dsmsy" && m.separator != "." || !m.shortYear)
		}
	}
	switch form {
	case "d.m.y": // 3.12.10 may be a version.
		return m.valid() && (!m.shortYear || !strings.HasPrefix(t.label(m.start), "v") || t.label(m.start) == "vom")
	case "o_n_y", "n_o_y":
		amount := next.tight(",") && after.tightDigits() || next.is("uhr", "h", "am", "pm")
		return m.valid() && (!m.shortYear || !amount)
	case "m/Y", "m.Y", "Y-m":
		return m.month <= 12 && isYear(strconv.Itoa(m.year)) && (form == "m/Y" || len(t.join(m.start, m.i)) == 7)
	case "o_n", "n_o": // Without a year, only a clear name makes a date.
		name := t.at(m.start)
		if form == "o_n" {
			name = t.at(m.start + 1)
			if t.at(m.start + 1).is(".") {
				name = t.at(m.start + 2)
			}
		}
		return name.capital() && t.at(m.start).line == last.line && (!next.tight(",") || !after.tightDigits())
	case "d.m.":
		return m.month <= 12 && len(t.spelled(m.start, m.i)) == len("09.04.") &&
			(t.language == "de" || t.at(m.start-1).is("am", "ab"))
	}
	return m.valid() && (m.split == 0 || m.first.month != 0 || m.first.day < m.day.day)
}

// startsDate reports whether digits at i look like the start of a further date, as at the end of a range.
func (t *Text) startsDate(i int) bool {
	return t.at(i+1).tight("-", "/", ".") && t.at(i+2).tightDigits() &&
		(t.at(i+3).tight(t.at(i+1).text) || isYear(t.at(i+2).text))
}

func (d day) valid() bool {
	date := time.Date(d.year, time.Month(d.month), max(d.day, 1), 0, 0, 0, 0, time.UTC)
	return int(date.Month()) == d.month
}

func (d day) String() string {
	if d.day == 0 {
		return fmt.Sprintf("%04d-%02d", d.year, d.month)
	}
	return fmt.Sprintf("%04d-%02d-%02d", d.year, d.month, d.day)
}

func isYear(text string) bool { return len(text) == 4 && text >= "1900" && text < "2100" }

// settleDates gives the dates their readings. One 25/03/2031 puts the day first in all others.
func (t *Text) settleDates() {
	orders := votes[order]{}
	for _, m := range t.mentions {
		if m.day != nil && m.day.day > 12 && m.to-m.from == 5 && t.at(m.from+1).is("-", "/") &&
			len(t.at(m.from).text) <= 2 && t.at(m.from+2).class == digits {
			if m.day.slashed {
				orders[dayFirst]++
			} else {
				orders[monthFirst]++
			}
		}
	}
	for i := range t.tokens { // A form may also say "DD/MM/YYYY".
		if k := t.at(i); k.is("dd", "tt", "mm") && t.at(i+1).tight("/", "-") && !t.at(i-1).is("/", "-") {
			if k.is("mm") && t.at(i+2).is("dd") {
				orders[monthFirst]++
			} else if t.at(i + 2).is("mm") {
				orders[dayFirst]++
			}
		}
	}
	settled := orders.agreed()
	if len(orders) == 0 {
		settled = t.locale.order
	}
	for i := range t.mentions {
		m := &t.mentions[i]
		if m.day == nil || m.day.year == 0 && !m.day.shortYear {
			continue
		}
		days, doubt := []day{*m.day}, ""
		if turned := *m.day; turned.slashed && turned.day <= 12 && turned.day != turned.month {
			turned.day, turned.month = turned.month, turned.day
			switch settled {
			case monthFirst:
				days[0] = turned
			case unknownOrder:
				days, doubt = append(days, turned), "day and month may stand in either order"
			}
		}
		for _, d := range days {
			m.readings = append(m.readings, t.centuries(d, m.from, doubt)...)
		}
	}
}

// centuries returns the readings of a date whose year may lack its century.
func (t *Text) centuries(d day, at int, doubt string) []reading {
	if !d.shortYear {
		return []reading{{d.String(), doubt}}
	}
	const open = "the century is missing"
	likely, other := d, d
	if likely.year, other.year = 2000+d.year, 1900+d.year; d.year >= 70 {
		likely, other = other, likely
	}
	born := birthWords[t.label(at)] || birthWords[t.label(at-1)]
	if doubt == "" && d.year < 70 && (d.year >= 50 || born) {
		doubt = open
	}
	return []reading{{likely.String(), doubt}, {other.String(), open}}
}
